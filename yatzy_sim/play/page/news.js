// What the other players did in their last turns.

import { make } from "./dom.js";
import { badge, moveWords, playerName, smallDice } from "./pieces.js";

const TIP = "Click a die to hold it, and a box to score it. The coach's help sets no best score.";
const KEYS =
  "Keys: 1 holds the leftmost die, 2 the next, and so on. R rolls, ↑ ↓ and Enter score, C asks the coach, and U undoes.";

/** One line about the bots that have moved just before a seat's turn. */
export function botsMoves(players, seat) {
  const moves = [];
  for (let back = 1; back <= players.length; back++) {
    const player = players.at(seat - back);
    if (!player.bot || !player.last) break;
    moves.unshift(`${player.name}: ${moveWords(player.last)}`);
  }
  return moves.length > 0 && make("p.bots-moves", {}, `Last turn of ${moves.join(" · ")}`);
}

export function news({ players, turn }) {
  const places = players.map((_, step) => (turn.seat + step) % players.length).slice(1);
  const rows = places
    .filter((place) => players[place].last)
    .map((place) => row(players[place], place));
  const tip = turn.dice && turn.round === 1 && TIP;
  return make(
    "section.news",
    { "aria-label": "The last turns" },
    rows.length > 0 && make("ul.panel", {}, rows),
    tip && make("p.muted", {}, tip, " ", make("span.keys", {}, KEYS)),
  );
}

function row(player, place) {
  const { last } = player;
  const holds = last.holds.map((hold) => hold.join(" ") || "nothing").join(", then ");
  return make(
    "li",
    {},
    badge(place),
    make("strong.name", {}, playerName(player)),
    make("span", {}, moveWords(last)),
    make("span.muted.holds", {}, holds ? `Kept ${holds}` : "On the first roll"),
    smallDice(last.dice),
  );
}
