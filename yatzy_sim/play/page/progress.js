// One player's finished games under one rule set: what their decisions cost over time, and their habits.

import { chart } from "./chart.js";
import { complain, counted, make, show } from "./dom.js";
import { dateWords, header, menu, smallDice } from "./pieces.js";
import { Screen } from "./screen.js";

export const PROGRESS_WAIT = "Going through your games…";

export class Progress extends Screen {
  constructor(choice) {
    super();
    this.choice = choice; // as it is in the address
  }

  get hasChart() {
    return Boolean(this.facts?.games);
  }

  async load() {
    try {
      this.facts = await this.ask(`progress?of=${this.choice}`, { wait: PROGRESS_WAIT });
    } catch (error) {
      return this.fail(error);
    }
    if (this.hasLeft) return;
    complain();
    this.draw();
  }

  draw() {
    const { games } = this.facts;
    const parts = games ? [this.#costs(), this.#habits(), this.#games()] : this.#whose();
    show(header("Progress", {}, []), make("div.lobby", {}, parts));
  }

  #whose() {
    const { choices } = this.facts;
    if (!choices.length)
      return make("p.panel", {}, "Finish a game, and your progress will show here.");
    const row = (choice) =>
      make("li", {}, make("a", { href: `#progress/${encodeURIComponent(choice)}` }, choice));
    const list = make("ul.kept", {}, choices.map(row));
    return make("section.panel", {}, make("h2", {}, "Whose progress?"), list);
  }

  #costs() {
    const { choices, choice, games } = this.facts;
    const onchange = (event) =>
      (location.hash = `progress/${encodeURIComponent(event.target.value)}`);
    const costs = games.map((game) => game.cost);
    const points = games.map((game) => ({
      href: `#${game.key}`,
      title: `${dateWords(game.date, true)}: ${gameWords(game)}`,
      isApart: game.is_helped,
    }));
    return make(
      "section.panel",
      {},
      menu(choices, choice, { "aria-label": "The player and the rules", onchange }),
      make("h2", {}, "What your decisions cost"),
      make("p", {}, trendWords(games.filter((game) => !game.is_helped))),
      chart([{ name: "Cost", values: costs }], { label: "Game", first: 1, lowest: 0, points }),
      make(
        "p.muted",
        {},
        "Lower is better. Luck plays no part in it, and perfect play costs 0. ",
        this.facts.values === "learned" && "The costs are estimates, from learned values. ",
        "Each point opens its game. ",
        games.some((game) => game.is_helped) &&
          "A ring is a game with the coach or undo, which does not count.",
      ),
    );
  }

  #habits() {
    const { choice, recent, habits, practice, games } = this.facts;
    const row = ({ habit, loss, count, when, example }) => {
      const { key, turn, dice, rolls_left, move, best } = example;
      const date = dateWords(games.find((game) => game.key === key).date);
      return make(
        "li",
        {},
        make("strong", {}, habit),
        make(
          "p",
          {},
          `You did this ${count === 2 ? "twice" : `${count} times`}. It costs ${loss.toFixed(1)} points a game`,
          when && `, mostly ${when}`,
          ".",
        ),
        make(
          "p.muted",
          {},
          [`In round ${turn} of `, make("a", { href: `#${key}` }, `your game on ${date}`)],
          [", you had ", smallDice(dice), ` with ${counted(rolls_left, "roll")} left. `],
          ["You chose to ", toDo(move, dice), ". It was better to ", toDo(best, dice)],
          `, by ${example.loss.toFixed(1)} points.`,
        ),
      );
    };
    const link = make("a.primary", { href: `#practice/${encodeURIComponent(choice)}` }, "Practise");
    const last = `your last ${recent > 1 ? `${recent} games` : "game"} without help`;
    const none = recent
      ? `You repeated no mistake in ${last}.`
      : "Your habits show after a game without help.";
    return make(
      "section.panel",
      {},
      make("h2", {}, "Your costliest habits", habits.length > 0 && `, in ${last}`),
      habits.length ? make("ol.habits", {}, habits.map(row)) : make("p", {}, none),
      practice.length > 0 && make("div.buttons", {}, link),
    );
  }

  #games() {
    const row = (game, place) => {
      const title = make("strong", {}, `Game ${place + 1}, ${dateWords(game.date, true)}`);
      const words = make("span.muted", {}, gameWords(game));
      return make("li", {}, make("a", { href: `#${game.key}` }, title, words));
    };
    const list = make("ul.kept", {}, this.facts.games.map(row).reverse());
    return make("section.panel", {}, make("h2", {}, "The games"), list);
  }
}

function trendWords(games) {
  if (!games.length) return "You have not finished a game without help yet.";
  const mean = (key) => games.reduce((sum, game) => sum + game[key], 0) / games.length;
  return [
    `In ${counted(games.length, "game")} without help since ${dateWords(games[0].date)}, `,
    `you scored ${mean("total").toFixed(0)} on average, `,
    `and your decisions cost ${mean("cost").toFixed(1)} a game.`,
  ];
}

function gameWords({ total, cost, is_helped }) {
  const help = is_helped ? " with help" : "";
  return `You scored ${total}${help}, and your decisions cost ${cost.toFixed(1)}.`;
}

/** A move as it follows "to" in a sentence. */
function toDo({ hold, label, points }, dice) {
  if (!hold) return points ? `score ${points} in ${label}` : `scratch ${label}`;
  if (hold.length === dice.length) return "stop rolling";
  return hold.length ? ["keep ", smallDice(hold)] : "roll all the dice";
}
