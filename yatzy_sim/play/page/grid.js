// The score card of rules with columns: one player's rows and cells, as the server lists them.

import { make } from "./dom.js";
import { badge, playerName } from "./pieces.js";

export function grid(game, rulesButton) {
  const { titles, notes, players, turn } = game.facts;
  const person = Math.max(
    players.findIndex((player) => !player.bot),
    0,
  );
  const seat = game.shownSeat ?? (turn && !game.isBotsTurn ? turn.seat : person);
  const row = (line) => {
    const spare = titles.length - line.cells.length;
    const cells = line.cells.map((one, place) =>
      make("td", { colspan: !place && spare > 0 && spare + 1 }, cell(game, seat, one)),
    );
    const look = line.kind === "box" ? "open" : line.kind;
    const title = make("th", { scope: "row", title: line.rule || null }, line.label);
    return [make(`tr.${look}`, {}, title, cells), game.showsRules && line.rule !== "" && rule(line.rule)];
  };
  const rule = (text) => make("tr.rule", {}, make("td", { colspan: titles.length + 1 }, text));
  const heads = titles.map((title) => make("th", { scope: "col", title }, title));
  const table = make(
    "table",
    { "aria-label": `The score card of ${playerName(players[seat])}` },
    make("thead", {}, make("tr", {}, make("td", {}, rulesButton), heads)),
    make("tbody", {}, game.showsRules && notes !== "" && rule(notes), players[seat].lines.map(row)),
  );
  const look = `section.card.grid.panel.${titles.length > 5 ? "wide" : ""}`;
  return make(look, {}, players[1] && tabs(game, seat), table);
}

function tabs(game, shown) {
  const tab = (player, seat) =>
    make(
      "button",
      {
        "aria-pressed": String(seat === shown),
        "data-key": `card ${seat}`,
        onclick: () => game.showCard(seat),
      },
      badge(seat),
      make("span.name", {}, playerName(player)),
      make("strong", {}, player.total),
    );
  const label = { role: "group", "aria-label": "Whose card to show" };
  return make("div.tabs", label, game.facts.players.map(tab));
}

function cell(game, seat, { figure, box, label }) {
  const { turn, players } = game.facts;
  if (seat !== turn?.seat || !box || !Object.hasOwn(turn.options, box)) {
    const isLatest = turn && box && players[seat].last?.box === box;
    return make(`span.${isLatest ? "latest" : ""}.${figure ? "" : "muted"}`, {}, figure);
  }
  const points = turn.options[box];
  const [look, words, text, kind] = turn.announceable.includes(box)
    ? ["announce", `Announce ${label}`, "Say", "announce"]
    : [points ? "" : "nothing", `Score ${points} in ${label}`, points, "score"];
  const onclick = (click) => game.send(click, "event", { kind, box });
  return make(`button.${look}`, { "aria-label": words, "data-key": `box ${box}`, onclick }, text);
}
