// Practice: the positions in which a player lost most, one at a time, on the usual table.

import { card } from "./card.js";
import { complain, make, say, show } from "./dom.js";
import { Game } from "./game.js";
import { header, moveWords, percent, signed } from "./pieces.js";
import { PROGRESS_WAIT } from "./progress.js";
import { recall, remember } from "./screen.js";
import { noteChange } from "./taps.js";
import { tray } from "./tray.js";

const COMES_BACK_AFTER = 2; // other positions
const GONE = [400, 404, 409]; // the statuses for a position whose game is deleted or has changed
const SKIPPED = "That position is skipped, since its game has been changed or deleted.";

export class Practice extends Game {
  isPractice = true;
  #positions = [];
  #queue = []; // those that have not been answered rightly yet

  constructor(choice) {
    super("");
    this.choice = choice;
  }

  catchUp() {}

  async load() {
    try {
      const progress = await this.ask(`progress?of=${this.choice}`, { wait: PROGRESS_WAIT });
      const solved = recall("solved") ?? [];
      this.#positions = progress.practice ?? [];
      this.#queue = this.#positions.filter((position) => !solved.includes(position));
      await this.#next();
    } catch (error) {
      this.fail(error);
    }
  }

  async send(click, action, answer) {
    if (this.facts.verdict || click.detail > 1) return;
    const [position] = this.#queue;
    try {
      const path = `practice/${position}?version=${this.facts.version}`;
      const facts = await this.ask(path, { body: answer });
      if (this.hasLeft || this.facts.verdict) return;
      this.facts = facts;
    } catch (error) {
      if (this.hasLeft) return;
      if (GONE.includes(error.status)) {
        this.#queue = this.#queue.filter((one) => one !== position);
        return this.#next(SKIPPED);
      }
      const repeated = this.toRepeat(answer);
      const again = () => (repeated() ? this.send({}, action, repeated()) : complain());
      return complain(error.message, { "Try again": again });
    }
    this.#queue.shift();
    if (this.facts.verdict.is_right) remember("solved", [...(recall("solved") ?? []), position]);
    else this.#queue.splice(COMES_BACK_AFTER, 0, position);
    this.facts.turn.options = {};
    document.activeElement.blur();
    complain();
    noteChange();
    this.draw();
    say(document.querySelector(".answer").textContent);
  }

  draw() {
    const left = this.#queue.length;
    const back = make("a", { href: `#progress/${this.choice}` }, "Progress");
    const top = header("Practice", { "To do": left }, back);
    if (this.facts) return show(top, make("div.playing", {}, tray(this), card(this)));
    const again = () => {
      const others = (recall("solved") ?? []).filter((one) => !this.#positions.includes(one));
      remember("solved", others);
      this.load();
    };
    const hasAny = this.#positions.length > 0;
    const words = hasAny
      ? "No position is left to practise."
      : "There is no mistake to practise.";
    const button = make("button.primary", { onclick: again, "data-first": true }, "Start again");
    show(
      top,
      make("div.lobby", {}, make("section.panel", {}, make("p", {}, words), hasAny && button)),
    );
  }

  /** The verdict, and the reasons for the best move and for the player's. */
  answer() {
    const { is_right, moves } = this.facts.verdict;
    const row = (move, place) => {
      const endings = move.endings.map(([label, chance]) => `${label} ${percent(chance)}`);
      return make(
        "li",
        {},
        make("strong", {}, place ? "Yours: " : "Best: ", moveWords(move)),
        make("strong", {}, place ? signed(-move.loss, 1) : ""),
        make(
          "p",
          {},
          `${this.facts.values === "learned" ? "Learned values estimate" : "Expect"} ${move.value.toFixed(1)} in the end. `,
          endings.length > 0 && move.hold && `The likeliest endings of the turn are: ${endings.join(", ")}. `,
          move.bonus_chance != null && `The chance of the bonus is ${percent(move.bonus_chance)}.`,
        ),
      );
    };
    const next = (click) => click.detail > 1 || this.#next();
    return make(
      "div.answer",
      {},
      make("h2", {}, is_right ? "Right!" : "Not the best. This position will come back."),
      make("ul", {}, moves.map(row)),
      make(
        "div.buttons",
        {},
        make("button.primary", { onclick: next, "data-first": true }, "Next"),
      ),
    );
  }

  /** Show the first position that is still there, under any `notice`. */
  async #next(notice) {
    let facts = null;
    while (!facts && this.#queue.length) {
      const [position] = this.#queue;
      try {
        facts = await this.ask(`practice/${position}`);
      } catch (error) {
        if (!GONE.includes(error.status)) return this.fail(error);
        this.#queue = this.#queue.filter((one) => one !== position);
      }
    }
    if (this.hasLeft) return;
    complain(notice);
    noteChange();
    [this.facts, this.dice] = [facts, []];
    if (facts) this.layDice();
    for (const die of this.dice) die.held = false;
    this.draw();
  }
}
