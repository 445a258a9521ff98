// After the last box: the winner, what decisions cost and luck gave, and the worst moves.

import { chart } from "./chart.js";
import { counted, make } from "./dom.js";
import { botsMoves } from "./news.js";
import { badge, moveWords, playerName, signed, smallDice } from "./pieces.js";
import { undo } from "./tray.js";

export function ending(game) {
  const { verdict, best_note, optimum, results, seed, wins } = game.facts.ending;
  const lines = (values) =>
    results.map((result, place) => ({ name: playerName(result), values: values(result, place) }));
  const label = "Rounds played";
  const ranked = [...results.entries()].sort(([, a], [, b]) => b.total - a.total);
  const reviewed = ranked.filter(([, result]) => !result.is_bot || result.worst.length);
  const isLearned = game.facts.values === "learned";
  const bestPlay = isLearned ? "learned play" : "optimal play";
  const note = optimum
    ? `Each score is the ${optimum.toFixed(1)} that ${bestPlay} averages, less what the decisions cost, plus luck.` +
      (isLearned ? " All three are estimates." : "")
    : `The moves are not evaluated. ${game.facts.no_values_reason}`;
  return make(
    "div.ending",
    {},
    make(
      "section.panel",
      {},
      make("h2.verdict", { tabindex: -1, "data-first": true }, verdict),
      best_note && make("p", {}, best_note),
      botsMoves(game.facts.players, 0),
      standings(ranked, optimum),
      make("p.muted", {}, note, seed && ` For the same dice again: --seed ${seed}`),
      make("div.buttons", {}, make("a.primary", { href: "#" }, "New game"), undo(game)),
      optimum && progressLinks(game),
    ),
    make(
      "section.panel",
      {},
      make("h2", {}, optimum ? "The final score to expect" : "The score so far"),
      chart(
        lines((result) => result.course),
        { label: optimum ? `${label} (dashed: ${bestPlay})` : label, dashed: optimum },
      ),
    ),
    wins &&
      make(
        "section.panel.wins",
        {},
        make("h2", {}, "The estimated chance of winning, in percent"),
        chart(
          lines((_, place) => wins[place].map((share) => 100 * share)),
          { label, every: results.length, ticks: [0, 25, 50, 75, 100] },
        ),
      ),
    optimum &&
      reviewed.length > 0 &&
      make("section.panel", {}, make("h2", {}, "The worst moves"), reviewed.map(worstMoves)),
  );
}

function progressLinks({ key, facts }) {
  const people = [...facts.players.entries()].filter(([, player]) => !player.bot);
  const link = ([place, player]) => {
    const words = `Progress and practice${people[1] ? ` for ${playerName(player)}` : ""}`;
    return make("li", {}, make("a", { href: `#progress/${key}:${place}` }, words));
  };
  return make("ul", {}, people.map(link));
}

function standings(ranked, optimum) {
  const titles = ["Player", "Score", ...(optimum ? ["Decisions", "Luck"] : [])];
  const row = ([place, result]) => {
    // The luck is found from the rounded figures, so that they add up to the score.
    const luck = optimum && result.total - optimum.toFixed(1) + Number(result.cost.toFixed(1));
    const figures = [result.total, ...(optimum ? [signed(-result.cost, 1), signed(luck, 1)] : [])];
    const name = make("span.player", {}, badge(place), make("span.name", {}, playerName(result)));
    return make(
      "tr",
      {},
      make("th", { scope: "row" }, name),
      figures.map((figure) => make("td", {}, figure)),
    );
  };
  return make(
    "table.standings",
    { "aria-label": "The result" },
    make(
      "thead",
      {},
      make(
        "tr",
        {},
        titles.map((title) => make("th", { scope: "col" }, title)),
      ),
    ),
    make("tbody", {}, ranked.map(row)),
  );
}

function worstMoves([place, result]) {
  const row = (step) =>
    make(
      "li",
      {},
      make("span.muted", {}, `Round ${step.turn}`),
      make("span", {}, smallDice(step.dice)),
      make("span.muted", {}, `${counted(step.rolls_left, "roll")} left`),
      make("span.muted", {}, "Played"),
      make("span", {}, moveWords(step.move)),
      make("strong.behind", {}, signed(-step.loss, 1)),
      make("span.muted", {}, "Better"),
      make("span.better", {}, moveWords(step.best)),
    );
  return make(
    "details",
    { open: !result.is_bot },
    make(
      "summary",
      {},
      make("span.player", {}, badge(place), make("span.name", {}, playerName(result))),
    ),
    result.worst.length ? make("ul", {}, result.worst.map(row)) : make("p", {}, "No mistakes."),
  );
}
