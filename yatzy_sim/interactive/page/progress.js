// One player's finished games on one card: what their decisions cost over time, and their habits.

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
    const none = make("p.panel", {}, "Finish a game, and your progress will show here.");
    const parts = this.facts.games ? [this.#costs(), this.#habits()] : none;
    show(header("Progress", {}, []), make("div.lobby", {}, parts));
  }

  #costs() {
    const { choices, choice, games } = this.facts;
    const onchange = (event) =>
      (location.hash = `progress/${encodeURIComponent(event.target.value)}`);
    const mean = (key) => games.reduce((sum, game) => sum + game[key], 0) / games.length;
    const costs = games.map((game) => game.cost);
    return make(
      "section.panel",
      {},
      menu(choices, choice, { "aria-label": "The player and the card", onchange }),
      make("h2", {}, "What your decisions cost"),
      make(
        "p",
        {},
        `In ${counted(games.length, "game")} since ${dateWords(games[0].date)}, you scored `,
        `${mean("total").toFixed(0)} on average, and your decisions cost ${mean("cost").toFixed(1)} a game.`,
      ),
      chart([{ name: "Cost", values: costs }], { label: "Game", first: 1, lowest: 0 }),
      make("p.muted", {}, "Lower is better. Luck plays no part in it, and perfect play costs 0."),
    );
  }

  #habits() {
    const { choice, recent, habits, practice } = this.facts;
    const row = ({ habit, loss, when, dice, remark }) =>
      make(
        "li",
        {},
        make("strong", {}, habit),
        make("p", {}, `It costs ${loss.toFixed(1)} points a game`, when && `, mostly ${when}`, "."),
        make("p.muted", {}, smallDice(dice), ` ${remark}`),
      );
    const link = make("a.primary", { href: `#practice/${encodeURIComponent(choice)}` }, "Practise");
    return make(
      "section.panel",
      {},
      make(
        "h2",
        {},
        `Your costliest habits, in the last ${recent > 1 ? `${recent} games` : "game"}`,
      ),
      habits.length
        ? make("ol.habits", {}, habits.map(row))
        : make("p", {}, "You made no mistakes."),
      practice.length > 0 && make("div.buttons", {}, link),
    );
  }
}
