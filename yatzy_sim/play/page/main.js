// Choosing the screen. The address names it, so that a reload comes back to it.

import { complain, show } from "./dom.js";
import { Game } from "./game.js";
import { Lobby } from "./lobby.js";
import { Practice } from "./practice.js";
import { Progress } from "./progress.js";
import { noteChange } from "./taps.js";

const SCREENS = new Map([
  ["", Lobby],
  ["progress", Progress],
  ["practice", Practice],
]);

const FOLLOW_MS = 500;

let screen = null;

async function route() {
  screen?.leave();
  complain();
  show(); // if the new screen cannot be loaded, the old one must not stay
  const [name, argument = ""] = location.hash.slice(1).split("/");
  screen = SCREENS.has(name) ? new (SCREENS.get(name))(argument) : new Game(name);
  await screen.load();
  noteChange();
  scrollTo(0, 0);
}

/** With phones at the table, keep showing what the others do. */
async function follow() {
  if (screen?.facts?.is_shared && !document.hidden) await screen.follow?.();
  setTimeout(follow, FOLLOW_MS);
}

addEventListener("hashchange", route);
addEventListener("focus", () => screen.catchUp?.());
follow();
addEventListener("resize", () => screen.hasChart && screen.draw());
addEventListener("keydown", (event) => {
  // A key that is held down must not make move after move.
  if (screen.press && event.repeat && /^(Enter|[ a-z])$/i.test(event.key)) event.preventDefault();
  else if (!event.ctrlKey && !event.metaKey && !event.altKey) screen.press?.(event);
});
// A button that was clicked has the focus without showing it, so Enter would press it again.
addEventListener(
  "click",
  (click) => screen.press && click.detail > 0 && document.activeElement.blur(),
  { capture: true },
);
route();
