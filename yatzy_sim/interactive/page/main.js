// Choosing the screen. The address names the game, so that a reload comes back to it.

import { complain } from "./dom.js";
import { Game } from "./game.js";
import { showLobby } from "./lobby.js";

let game = null;

async function route() {
  game?.leave();
  complain();
  const key = location.hash.slice(1);
  game = key ? new Game(key) : null;
  await (game ? game.load() : showLobby());
  scrollTo(0, 0);
}

addEventListener("hashchange", route);
addEventListener("focus", () => game?.catchUp());
addEventListener("resize", () => game?.facts?.ending && game.draw());
addEventListener("keydown", (event) => {
  // A key that is held down must not make move after move.
  if (game && event.repeat && /^(Enter|[ a-z])$/i.test(event.key)) event.preventDefault();
  else if (!event.ctrlKey && !event.metaKey && !event.altKey) game?.press(event);
});
route();
