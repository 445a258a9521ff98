// One game as this tab knows it: the server's facts, and the dice that are picked but not yet sent.

import { card } from "./card.js";
import { complain, counted, make, say, show } from "./dom.js";
import { ending } from "./ending.js";
import { news } from "./news.js";
import { guideLink, header, moveWords, playerName } from "./pieces.js";
import { Screen, recall, remember } from "./screen.js";
import { noteChange } from "./taps.js";
import { tray } from "./tray.js";

const WAITS = {
  load: "Loading the game. The first game under new rules solves perfect play, which can take a minute.",
  bots: "A bot is thinking. It gets 30 seconds for a move.",
  hints: "The coach is working out the chances…",
  event: "Judging the game…",
};

export class Game extends Screen {
  facts = null;
  dice = []; // { face, held, isNew }, in their places on the table
  typed = []; // the faces of a real roll, as far as they are entered
  isStuck = false;
  showsRules = false;
  shownSeat = null; // with columns, whose card has been asked for
  #busy = false;
  #keysWaiting = []; // the next real roll, if it is typed while the server is still answering
  #undosWaiting = 0;

  constructor(key) {
    super();
    this.key = key;
    this.path = `games/${encodeURIComponent(key)}`;
  }

  get isBotsTurn() {
    return Boolean(this.facts.turn && this.facts.players[this.facts.turn.seat].bot);
  }

  get hasChart() {
    return Boolean(this.facts?.ending);
  }

  /** How many real dice the player has just rolled, and is to enter. */
  get toEnter() {
    const { turn, dice } = this.facts;
    return turn && !turn.dice && !this.isBotsTurn ? dice - turn.held.length : 0;
  }

  /** How many more faces make a roll: the dice that were rolled, or else the whole hand. */
  get missing() {
    const { length } = this.typed;
    return (length > this.toEnter ? this.facts.dice : this.toEnter) - length;
  }

  get canRoll() {
    const { turn } = this.facts;
    return turn?.rolls_left > 0 && !turn.must_announce && this.dice.some((die) => !die.held);
  }

  get hold() {
    return { kind: "hold", dice: this.dice.filter((die) => die.held).map((die) => die.face) };
  }

  async load() {
    await this.#request();
  }

  /** Show what another tab or a phone has done meanwhile. */
  async catchUp() {
    const facts = await this.ask(`${this.path}/version`).catch(() => null);
    if (facts?.version > this.facts?.version && !this.#busy && !this.hasLeft) await this.load();
  }

  follow() {
    return this.catchUp();
  }

  toggle(place) {
    if (this.#busy || !this.dice[place] || !this.facts.turn.rolls_left) return;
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
    else if (this.typed.length < this.facts.dice) this.typed.push(face);
    else return complain(`There are only ${this.facts.dice} dice. Erase one to change it.`);
    complain();
    // Enter must now take the roll, and not press whatever had the focus before.
    if (!document.activeElement.closest(".keypad")) document.activeElement.blur();
    this.draw();
    say(this.typed.join(" "));
  }

  enterRoll(click) {
    if (!this.missing) this.send(click, "event", { kind: "roll", dice: this.typed });
  }

  roll(click) {
    if (this.canRoll) this.send(click, "event", this.hold);
  }

  score(click, box) {
    this.send(click, "event", { kind: "score", box });
  }

  /** Every click counts, however quick. */
  undo() {
    if (this.#busy) this.#undosWaiting += 1;
    else this.#request({ version: this.facts.version, action: "undo" });
  }

  closeCoach() {
    delete this.facts.hints;
    noteChange();
    this.draw();
  }

  toggleRules() {
    this.showsRules = !this.showsRules;
    this.draw();
  }

  showCard(seat) {
    this.shownSeat = seat;
    noteChange();
    this.draw();
  }

  /** A function that gives the move to try again. If other dice are held by then, they count. */
  toRepeat(event) {
    const held = String(this.hold.dice);
    return () => {
      if (held === String(this.hold.dice)) return event;
      return event.kind === "hold" && this.canRoll ? this.hold : null;
    };
  }

  /** Ask the server for something, unless this is the second half of a double click. */
  send(click, action, event) {
    if (this.#busy || click.detail > 1) return;
    this.#request({ version: this.facts.version, action, event });
  }

  press(event) {
    const [key, focused] = [event.key.toLowerCase(), document.activeElement];
    const button = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}" i]:enabled`);
    const step = { arrowdown: 1, arrowup: -1 }[key];
    const choices = [...document.querySelectorAll(".coach .hint, .card .open button")];
    if (this.#busy && this.facts?.own_dice && /^([1-6]|backspace|enter)$/.test(key)) {
      this.#keysWaiting.push(key);
    } else if (["enter", " "].includes(key) && focused.matches(".card .open button") && !isInView(focused)) {
      bringIntoView(focused);
    } else if (button && (key !== "enter" || !focused.matches("a, button:not(.die)"))) {
      button.click();
    } else if (step && choices.length) {
      const at = choices.indexOf(focused);
      const chosen = choices.at(at < 0 ? Math.min(step, 0) : (at + step) % choices.length);
      chosen.focus({ preventScroll: true });
      bringIntoView(chosen);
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
    const entered = { version: facts.version, dice: this.dice, typed: this.typed };
    remember(`turn ${this.key}`, facts.turn && entered);
  }

  /** Lay out a new roll, with the dice that were held still held, and where they were. */
  layDice() {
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

  /** Send a wish, or with none fetch the game. Then let the bots move, if it is their turn. */
  async #request(wish, isRepeat = false) {
    this.#setBusy(true);
    complain();
    this.isStuck = false;
    try {
      do {
        const wait = WAITS[wish?.action] ?? WAITS.load;
        this.#accept(await this.ask(this.path, { body: wish, wait }));
      } while ((wish = this.#nextWish()));
    } catch (error) {
      this.#keysWaiting = [];
      await this.#explain(error, wish, isRepeat);
    }
    this.#undosWaiting = 0;
    this.#setBusy(false);
    for (const key of this.#keysWaiting.splice(0)) {
      if (this.hasLeft || this.#busy || !this.toEnter) break;
      if (key === "enter") this.enterRoll({});
      else this.type(Number(key) || null);
    }
  }

  #nextWish() {
    if (this.hasLeft) return null;
    const { version, can_undo } = this.facts;
    if (can_undo && this.#undosWaiting-- > 0) return { version, action: "undo" };
    this.#undosWaiting = 0;
    return this.isBotsTurn ? { version, action: "bots" } : null;
  }

  async #explain(error, wish, isRepeat) {
    if (this.hasLeft) return;
    if (!this.facts || error.status === 404) {
      this.facts = null;
      return this.fail(error);
    }
    if (error.status === 409) {
      await this.load();
      // A repeated move may have arrived the first time, and any phone may let the bots move.
      if (!isRepeat && !this.isStuck && wish.action !== "bots") complain(error.message);
      return;
    }
    if (error.status)
      await this.ask(this.path).then(
        (facts) => this.#accept(facts),
        () => {},
      );
    const choices = {};
    if (!error.status && wish?.event) {
      const repeated = this.toRepeat(wish.event);
      choices["Try again"] = () => {
        const event = repeated();
        this.#request(event ? { ...wish, event } : undefined, event === wish.event);
      };
    } else if (!error.status) {
      choices["Try again"] = () => this.#request(wish, true);
    } else if (this.isBotsTurn) {
      const { players, turn } = this.facts;
      const drop = (click) => this.send(click, "drop_bot");
      choices["Try again"] = () => this.load();
      if (players.length > 1) choices[`Go on without ${players[turn.seat].name}`] = drop;
    }
    this.isStuck = "Try again" in choices;
    this.draw();
    complain(error.message, choices);
  }

  #accept(facts) {
    if (this.hasLeft) return;
    const [isFirst, isNew] = [!this.facts, facts.version !== this.facts?.version];
    // An announcement leaves the dice on the table as they are.
    const keepsDice =
      facts.version === this.facts?.version + 1 && facts.turn?.announced && facts.turn.roll === 1 && this.facts.turn?.announceable.length > 0;
    this.facts = facts;
    if (isNew) {
      const entered = isFirst && recall(`turn ${this.key}`);
      if (!keepsDice) this.layDice();
      [this.typed, this.shownSeat] = [[], null];
      if (entered?.version === facts.version)
        [this.dice, this.typed] = [entered.dice, entered.typed];
      // The focus must not rest on a box, where the next Enter would score the new dice.
      if (document.activeElement.closest(".card, .coach")) document.activeElement.blur();
      say(this.#situation());
    }
    if (isNew || facts.hints) noteChange();
    this.draw();
    if (isNew && facts.ending) scrollTo(0, 0);
    if (facts.hints) document.querySelector(".coach .hint").focus();
    if (facts.warning) complain(facts.warning);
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
    const { rules_name, turn, rounds, titles, best, values } = this.facts;
    const save = { href: `${this.path}/game.txt`, download: "yatzy-game.txt", "data-key": "save" };
    return header(rules_name, { Round: turn && `${turn.round}/${rounds}`, Best: best }, [
      values === "exact" && !titles && guideLink({ game: this.key }, "Guide"),
      make("a", save, "Save"),
    ]);
  }

  #setBusy(busy) {
    this.#busy = busy;
    if (!this.hasLeft) document.querySelector("main").ariaBusy = busy;
  }
}

function takeFrom(faces, face) {
  const place = faces.indexOf(face);
  if (place >= 0) faces.splice(place, 1);
  return place >= 0;
}

function isInView(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}

/** Scroll to an element. The names cover the top of the card, and the tray may cover its bottom. */
function bringIntoView(element) {
  const tray = document.querySelector(".tray").getBoundingClientRect();
  const isOverCard = element.closest(".card")?.getBoundingClientRect().left < tray.right;
  const above = Math.max(
    ...["#problem", ".card thead"].map((one) => document.querySelector(one).offsetHeight),
  );
  element.style.scrollMargin = `${above + 8}px 0 ${isOverCard * tray.height + 8}px`;
  element.scrollIntoView({ block: "nearest" });
}
