// One game as this tab knows it: the server's facts, and the dice that are picked but not yet sent.

import { card } from "./card.js";
import { complain, counted, make, say, show } from "./dom.js";
import { ending } from "./ending.js";
import { news } from "./news.js";
import { moveWords, playerName } from "./pieces.js";
import { ask } from "./requests.js";
import { tray } from "./tray.js";

const DOUBLE_TAP_MS = 350;

export class Game {
  facts = null;
  dice = []; // { face, held, isNew }, in their places on the table
  typed = []; // the faces of a real roll, as far as they are entered
  isStuck = false;
  #busy = false;
  #left = false;
  #sentAt = 0;

  constructor(key) {
    this.path = `/games/${encodeURIComponent(key)}`;
  }

  get isBotsTurn() {
    return Boolean(this.facts.turn && this.facts.players[this.facts.turn.seat].bot);
  }

  /** How many real dice the player is to enter now. */
  get toEnter() {
    const { turn, dice } = this.facts;
    return turn && !turn.dice && !this.isBotsTurn ? dice - turn.held.length : 0;
  }

  get canRoll() {
    return this.facts.turn?.rolls_left > 0 && this.dice.some((die) => !die.held);
  }

  async load() {
    await this.#request();
  }

  /** Show what another tab has done meanwhile. */
  async catchUp() {
    const facts = await ask(this.path).catch(() => null);
    if (facts?.version > this.facts?.version && !this.#busy) await this.load();
  }

  leave() {
    this.#left = true;
  }

  toggle(place) {
    if (!this.dice[place] || !this.facts.turn.rolls_left) return;
    this.dice[place].held = !this.dice[place].held;
    this.draw();
    say(this.#situation());
  }

  pick(faces) {
    const wanted = [...faces];
    for (const die of this.dice) die.held = takeFrom(wanted, die.face);
    this.draw();
    say(this.#situation());
  }

  type(face) {
    if (!face) this.typed.pop();
    else if (this.typed.length < this.toEnter) this.typed.push(face);
    this.draw();
    say(this.typed.join(" "));
  }

  enterRoll(click) {
    if (this.typed.length !== this.toEnter) return;
    this.send(click, "event", { kind: "roll", dice: this.typed });
  }

  roll(click) {
    const dice = this.dice.filter((die) => die.held).map((die) => die.face);
    if (this.canRoll) this.send(click, "event", { kind: "hold", dice });
  }

  score(click, box) {
    this.send(click, "event", { kind: "score", box });
  }

  /** Ask the server for something, unless this is the second half of a double click. */
  send(click, action, event) {
    const isTapAgain =
      click.pointerType === "touch" && click.timeStamp - this.#sentAt < DOUBLE_TAP_MS;
    if (this.#busy || click.detail > 1 || isTapAgain) return;
    this.#sentAt = click.timeStamp;
    this.#request({ version: this.facts.version, action, event });
  }

  press(event) {
    const key = event.key.toLowerCase();
    const button = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}" i]:enabled`);
    const step = { arrowdown: 1, arrowup: -1 }[key];
    const boxes = [...document.querySelectorAll(".card button")];
    if (button && (key !== "enter" || !document.activeElement.matches("a, button:not(.die)"))) {
      button.click();
    } else if (step && boxes.length) {
      const at = boxes.indexOf(document.activeElement);
      boxes.at(at < 0 ? Math.min(step, 0) : (at + step) % boxes.length).focus();
    } else {
      return;
    }
    event.preventDefault();
  }

  draw() {
    const { facts } = this;
    const table = facts.turn ? [tray(this), card(this), news(facts)] : [ending(this), card(this)];
    show(this.#header(), make(`div.${facts.turn ? "playing" : "ended"}`, {}, table));
    for (const die of this.dice) die.isNew = false;
  }

  /** Send a wish, or with none fetch the game. Then let the bots move, if it is their turn. */
  async #request(wish) {
    this.#setBusy(true);
    complain();
    this.isStuck = false;
    try {
      this.#accept(await ask(this.path, wish));
      if (this.isBotsTurn && !this.#left) {
        wish = { version: this.facts.version, action: "bots" };
        this.#accept(await ask(this.path, wish));
      }
    } catch (error) {
      await this.#explain(error, wish);
    }
    this.#setBusy(false);
  }

  async #explain(error, wish) {
    if (this.#left) return;
    if (error.status === 409) await this.load();
    else if (error.status && wish)
      await ask(this.path).then(
        (facts) => this.#accept(facts),
        () => {},
      );
    const canRetry = !error.status || (this.facts && this.isBotsTurn);
    this.isStuck = Boolean(canRetry);
    if (this.facts) this.draw();
    else show(make("p.lobby", {}, make("a", { href: "#" }, "To your games")));
    complain(error.message, canRetry ? () => this.load() : null);
  }

  #accept(facts) {
    if (this.#left) return;
    const isNew = facts.version !== this.facts?.version;
    this.facts = facts;
    if (isNew) {
      this.#layDice();
      this.typed = [];
      // The focus must not rest on a box, where the next Enter would score the new dice.
      if (document.activeElement.closest(".card")) document.activeElement.blur();
      say(this.#situation());
    }
    this.draw();
    if (facts.hints) document.querySelector(".coach button").focus();
    if (facts.warning) complain(facts.warning);
  }

  /** Lay out a new roll, with the dice that were held still held, and where they were. */
  #layDice() {
    const { turn } = this.facts;
    const [held, rolled] = [[...(turn?.held ?? [])], [...(turn?.dice ?? [])]];
    if (!turn?.dice) {
      this.dice = [];
      return;
    }
    for (const face of held) takeFrom(rolled, face);
    const stayed = turn.dice.map((_, place) => {
      const die = this.dice[place];
      return die?.held && takeFrom(held, die.face) ? die : null;
    });
    this.dice = stayed.map(
      (die) =>
        die ??
        (held.length ? { face: held.shift(), held: true } : { face: rolled.shift(), isNew: true }),
    );
  }

  #situation() {
    const { turn, players, ending } = this.facts;
    if (!turn) return ending.verdict;
    const dice = this.dice.map((die) => `${die.face}${die.held ? " held" : ""}`).join(", ");
    const roll = turn.dice ? `${dice}. ${counted(turn.rolls_left, "roll")} left.` : "";
    const before = players.at(turn.seat - 1);
    const news =
      turn.roll === 1 && before.last ? `${before.name}: ${moveWords(before.last)}. ` : "";
    return `${news}${playerName(players[turn.seat])}, round ${turn.round}, roll ${turn.roll}. ${roll}`;
  }

  #header() {
    const { card, turn, boxes, best } = this.facts;
    const fact = (name, value) => make("span", {}, make("span.muted", {}, `${name} `), value);
    return make(
      "header",
      {},
      make("h1", {}, card),
      make(
        "p",
        {},
        turn && fact("Round", `${turn.round}/${boxes.length}`),
        best != null && fact("Best", best),
      ),
      make(
        "nav",
        {},
        make(
          "a",
          { href: `${this.path}/game.txt`, download: "yatzy-game.txt", "data-key": "save" },
          "Save",
        ),
        make("a", { href: "#", "data-key": "games" }, "Games"),
      ),
    );
  }

  #setBusy(busy) {
    this.#busy = busy;
    document.querySelector("main").ariaBusy = busy;
  }
}

function takeFrom(faces, face) {
  const place = faces.indexOf(face);
  if (place >= 0) faces.splice(place, 1);
  return place >= 0;
}
