// Before a game: choosing the rules and the players, or going on with a game that is kept.

import { complain, make, show } from "./dom.js";
import { badge, dateWords, guideLink, menu, playerName } from "./pieces.js";
import { Screen, recall, remember } from "./screen.js";

const SETTING_UP =
  "Setting the table. The first game under new rules solves perfect play, which can take a minute.";

export class Lobby extends Screen {
  #isStarting = false;

  async load() {
    try {
      this.#accept(await this.ask("lobby", { wait: "Reading your games…" }));
    } catch (error) {
      this.fail(error);
    }
  }

  /** Show what a restarted server offers. Return true if that differs from what was shown. */
  async catchUp() {
    const facts = await this.ask("lobby").catch(() => null);
    if (!facts || JSON.stringify(facts) === JSON.stringify(this.facts)) return false;
    const isOtherOffer = this.offer !== offerIn(facts);
    this.#accept(facts);
    return isOtherOffer;
  }

  /** Show the games that others start, but not while a name is typed or a menu is open. */
  async follow() {
    if (!document.activeElement.matches("input, select") && !this.#isStarting) await this.catchUp();
  }

  #accept(facts) {
    if (this.hasLeft) return;
    const kept = recall("lobby");
    [this.facts, this.offer] = [facts, offerIn(facts)];
    this.choice = kept?.offer === this.offer ? kept.choice : defaultChoice(facts);
    complain();
    this.#draw();
  }

  #draw() {
    this.#isStarting = false;
    const title = make("h1", {}, make("img", { src: "page/icon.svg", alt: "" }), "Yatzy");
    const panels = [this.#newGame(), this.facts.games.length > 0 && this.#kept()];
    // A visitor has most likely come to join a game.
    show(make("div.lobby", {}, title, this.facts.is_host ? panels : panels.reverse()));
  }

  /** Who takes a seat. The bot that was chosen is kept, but may not be able to play these rules. */
  #seated(seat) {
    const bots = this.facts.bots_for[this.choice.rules];
    return seat.bot && !bots.includes(seat.bot) ? { name: bots[0], bot: bots[0] } : seat;
  }

  /** A listener that changes the choice, and by default draws it. */
  #changing(change, draws = true) {
    return (event) => {
      change(event.target);
      remember("lobby", { offer: this.offer, choice: this.choice });
      if (draws) this.#draw();
    };
  }

  #newGame() {
    const { facts, choice } = this;
    const adding = (text, seat) => {
      const disabled = choice.seats.length >= facts.max_players;
      const onclick = this.#changing(() => choice.seats.push(seat));
      return make("button", { type: "button", "data-key": text, disabled, onclick }, `+ ${text}`);
    };
    const [bot] = facts.bots_for[choice.rules];
    const rulesMenu = menu(Object.keys(facts.rule_sets), choice.rules, {
      id: "rules",
      "data-key": "rules",
      onchange: this.#changing((select) => (choice.rules = select.value)),
    });
    const ownDice = make("input", {
      type: "checkbox",
      checked: choice.own_dice,
      onchange: this.#changing((input) => (choice.own_dice = input.checked), false),
    });
    const hasGuide = facts.guides.includes(choice.rules);
    return make(
      "form.panel",
      { onsubmit: (event) => this.#start(event) },
      make("h2", {}, make("label", { for: "rules" }, "Rules")),
      rulesMenu,
      make("p.muted", {}, facts.rule_sets[choice.rules]),
      hasGuide && make("p", {}, guideLink({ rules: choice.rules }, "How to play it well")),
      make("h2", {}, "Players"),
      make(
        "ol.seats",
        {},
        choice.seats.map((seat, place) => this.#seatRow(seat, place)),
      ),
      make(
        "div.buttons",
        {},
        adding("Person", { name: `Player ${choice.seats.length + 1}`, bot: null }),
        bot && adding("Bot", { name: bot, bot }),
      ),
      make("label.switch", {}, ownDice, "We roll our own dice"),
      make("button.primary", { "data-first": true }, "Start the game"),
    );
  }

  #seatRow(seat, place) {
    const { facts, choice } = this;
    const naming = { "data-key": `seat ${place}`, "aria-label": `Player ${place + 1}` };
    const { bot } = this.#seated(seat);
    const who = seat.bot
      ? menu(facts.bots_for[choice.rules], bot, {
          ...naming,
          onchange: this.#changing((select) => (seat.name = seat.bot = select.value)),
        })
      : make("input", {
          ...naming,
          value: seat.name,
          required: true,
          maxlength: facts.max_name,
          autocomplete: "off",
          oninput: this.#changing((input) => (seat.name = input.value), false),
        });
    const remove = {
      type: "button",
      "aria-label": `Remove player ${place + 1}`,
      disabled: choice.seats.length === 1,
      onclick: this.#changing(() => choice.seats.splice(place, 1)),
    };
    const standsIn = bot !== seat.bot && `It stands in for ${seat.bot} under these rules. `;
    const summary = bot && make("p.muted", {}, standsIn, facts.bots[bot]);
    return make("li", {}, badge(place), who, make("button.quiet", remove, "✕"), summary);
  }

  async #start(event) {
    event.preventDefault();
    event.target.querySelector(".primary").disabled = this.#isStarting = true;
    if (await this.catchUp())
      return complain("The server has been started with other settings. Check them, and start.");
    try {
      const body = { ...this.choice, seats: this.choice.seats.map((seat) => this.#seated(seat)) };
      const { key } = await this.ask("games", { body, wait: SETTING_UP });
      if (!this.hasLeft) location.hash = key;
    } catch (error) {
      if (this.hasLeft) return;
      this.#draw();
      complain(error.message);
    }
  }

  #kept() {
    const { games } = this.facts;
    const hasProgress = games.some((game) => game.costs && !game.round);
    const progress = hasProgress && make("a", { href: "#progress" }, "Progress and practice");
    return make(
      "section.panel",
      {},
      make("div.title", {}, make("h2", {}, this.facts.is_host ? "Your games" : "Join a game"), progress),
      make(
        "ul.kept",
        {},
        games.map((game) => this.#keptRow(game)),
      ),
    );
  }

  #keptRow({ key, date, is_damaged, rules, seats = [], helped, totals, costs, round }) {
    const scores = seats.map((seat, place) => `${playerName(seat)} ${totals[place]}`).join(", ");
    const title = is_damaged ? "A damaged game" : scores;
    const state = [dateWords(date, true), rules, round && `round ${round}`].filter(Boolean);
    const lost = seats.flatMap((seat, place) =>
      costs && !seat.bot
        ? `${costs[place].toFixed(1)}${helped.includes(seat.name) ? " with help" : ""}`
        : [],
    );
    const question = `Delete the game of ${state[0]} (${title})`;
    const onclick = async () => {
      if (!confirm(`${question}?`)) return;
      remember(`turn ${key}`, null);
      await this.ask(`games/${encodeURIComponent(key)}`, { method: "DELETE" }).then(
        () => this.load(),
        (error) => complain(error.message),
      );
    };
    return make(
      "li",
      {},
      make(
        "a",
        { href: `#${key}` },
        make("strong", {}, title),
        make("span.muted", {}, state.join(" · ")),
        // During a game, the cost would tell a player whether the last move was right.
        !round && lost.length > 0 && make("span.muted", {}, `Decisions cost ${lost.join(", ")}`),
      ),
      this.facts.is_host && make("button.quiet", { "aria-label": question, onclick }, "✕"),
    );
  }
}

/** What the server was started with. A choice that was made from another offer is not kept. */
function offerIn({ rule_sets, bots, seats, own_dice }) {
  return JSON.stringify([rule_sets, bots, seats, own_dice]);
}

function defaultChoice({ rule_sets, seats, own_dice }) {
  const named = seats.map((seat) => ({ ...seat, name: playerName(seat) }));
  return { rules: Object.keys(rule_sets)[0], seats: named, own_dice };
}
