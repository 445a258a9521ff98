// The score card: a column for each player, and a preview in each box that the dice may go in.

import { make } from "./dom.js";
import { grid } from "./grid.js";
import { badge, playerName } from "./pieces.js";

export function card(game) {
  if (game.facts.titles) return grid(game, rulesButton(game));
  const { boxes, players, turn, bonus, has_extra_yatzy, has_saved_rolls } = game.facts;
  const cell = (tag, place) => `${tag}.${place === turn?.seat && players[1] ? "current" : ""}`;
  const sums = (look, title, figure) =>
    make(
      `tr.${look}`,
      {},
      make("th", { scope: "row" }, title),
      players.map((player, place) => make(cell("td", place), {}, figure(player))),
    );
  const heads = players.map((player, place) =>
    make(
      cell("th", place),
      { scope: "col", title: player.name },
      badge(place),
      make("span.name", {}, playerName(player)),
      make("span.short", { "aria-hidden": "true" }, shortName(players, player)),
    ),
  );
  const rows = (upper) =>
    boxes.filter((box) => box.is_upper === upper).map((box) => boxRow(game, box, cell));
  const table = make(
    `table.of-${players.length}`,
    { "aria-label": "The score card" },
    make("thead", {}, make("tr", {}, make("td", {}, rulesButton(game)), heads)),
    make(
      "tbody",
      {},
      rows(true),
      bonus !== "" && sums("sum", "Upper total", (player) => player.upper_total),
      bonus !== "" && sums("sum", `Bonus ${bonus}`, bonusFigure),
      rows(false),
      has_extra_yatzy && sums("sum", "Extra Yatzys", (player) => player.extra_yatzy),
      sums("total", "Total", (player) => player.total),
      has_saved_rolls && sums("sum", "Saved rolls", (player) => player.saved_rolls),
    ),
  );
  return make("section.card.panel", {}, table);
}

function rulesButton(game) {
  const attributes = { "aria-expanded": String(game.showsRules), "data-key": "rules" };
  const words = game.showsRules ? "Hide scoring" : "Show scoring";
  return make("button.quiet", { ...attributes, onclick: () => game.toggleRules() }, words);
}

function boxRow(game, box, cell) {
  const { players, turn } = game.facts;
  const offer = pointsIn(turn?.options ?? {}, box);
  const cells = players.map((player, place) => {
    const points = pointsIn(player.card, box);
    if (place !== turn?.seat || offer == null) {
      const isLatest = turn && player.last?.box === box.name;
      return make(
        cell("td", place),
        {},
        make(`span.${isLatest ? "latest" : ""}.${points ? "" : "muted"}`, {}, points),
      );
    }
    const attributes = {
      "aria-label": `Score ${offer} in ${box.label}`,
      "data-key": `box ${box.name}`,
    };
    return make(cell("td", place), {}, make(`button.${offer ? "" : "nothing"}`, attributes, offer));
  });
  const title = make("th", { scope: "row", title: box.rule }, box.label);
  const row =
    offer == null
      ? make("tr", {}, title, cells)
      : make("tr.open", { onclick: (click) => game.score(click, box.name) }, title, cells);
  const rule = make("tr.rule", {}, make("td", { colspan: players.length + 1 }, box.rule));
  return [row, game.showsRules && rule];
}

/** A box may be called anything, even "constructor". */
function pointsIn(boxes, box) {
  return Object.hasOwn(boxes, box.name) ? boxes[box.name] : null;
}

function bonusFigure({ bonus, lead, pace }) {
  if (lead == null || bonus) return make(`span.${bonus ? "" : "muted"}`, { title: pace }, bonus);
  const attributes = { title: pace, role: "img", "aria-label": pace };
  const side = lead < 0 ? "behind" : "ahead";
  return make(`span.lead.${side}`, attributes, lead ? `${Math.abs(lead)} ${side}` : "on pace");
}

/** A name for a narrow column. If another starts the same way, it shows where they first differ. */
function shortName(players, player) {
  const letters = (one) =>
    [...new Intl.Segmenter().segment(playerName(one))].map((at) => at.segment);
  const [own, others] = [letters(player), players.filter((one) => one !== player).map(letters)];
  const shared = (other) => [...own, null].findIndex((letter, at) => letter !== other[at]);
  const differs = Math.min(Math.max(0, ...others.map(shared)), own.length - 1);
  if (own.length <= 5) return own.join("");
  if (differs < 4) return `${own.slice(0, 4).join("")}…`;
  return `${own.slice(0, 2).join("")}…${own.slice(differs, differs + 2).join("")}`;
}
