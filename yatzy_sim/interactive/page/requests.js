// Talking to the server.

const LOST =
  "The server does not answer. Your game is kept: start `yatzy-sim play --web` again, and go on.";

/** The server's answer. A failure is thrown with its message, and a `status` if the server gave it. */
export async function ask(path, body, method = body ? "POST" : "GET") {
  const headers = { "Content-Type": "application/json" };
  let response;
  try {
    response = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
  } catch {
    throw new Error(LOST);
  }
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(error), { status: response.status });
}
