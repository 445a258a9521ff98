// What every screen does: asking the server, explaining a wait or a failure, and remembering input.

import { complain, make, show } from "./dom.js";

const LOST =
  "The server does not answer. Your games are kept: start `yatzy-sim play --web` again, and go on.";
const PATIENCE_MS = 700;

export class Screen {
  hasLeft = false;

  leave() {
    this.hasLeft = true;
    explainWait("");
  }

  /** The server's answer. If it is slow, `wait` says why. A failure may have a `status`. */
  async ask(path, { body, method = body ? "POST" : "GET", wait = "" } = {}) {
    const headers = { "Content-Type": "application/json" };
    const timer = wait && setTimeout(() => this.hasLeft || explainWait(wait), PATIENCE_MS);
    let response;
    try {
      response = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
    } catch {
      throw new Error(LOST);
    } finally {
      clearTimeout(timer);
      if (wait && !this.hasLeft) explainWait("");
    }
    if (response.ok) return response.json();
    const { error } = await response.json().catch(() => ({ error: response.statusText }));
    throw Object.assign(new Error(error), { status: response.status });
  }

  /** Show why the screen could not be loaded. */
  fail(error) {
    if (this.hasLeft) return;
    show(location.hash !== "" && make("p.lobby", {}, make("a", { href: "#" }, "To your games")));
    complain(error.message, { "Try again": () => this.load() });
  }
}

function explainWait(text) {
  document.getElementById("waiting").textContent = text;
}

/** What the browser has kept under a name. A browser that refuses to keep things has nothing. */
export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(name));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    if (value == null) localStorage.removeItem(name);
    else localStorage.setItem(name, JSON.stringify(value));
  } catch {}
}
