// Where a turn is played: the dice, the buttons and the coach.

import { counted, make } from "./dom.js";
import { badge, die, moveWords, playerName, signed } from "./pieces.js";

export function tray(game) {
  const { turn, players, hints } = game.facts;
  const player = players[turn.seat];
  const rolls = `Roll ${turn.roll} · ${turn.rolls_left ? `${turn.rolls_left} left` : "the last"}`;
  const body = game.isBotsTurn ? waiting(game) : game.toEnter ? entering(game) : choosing(game);
  return make(
    "section.tray",
    { "aria-label": "The dice" },
    make(
      "h2",
      {},
      badge(turn.seat),
      make("span.name", {}, playerName(player)),
      !player.bot && make("span.rolls", {}, rolls),
    ),
    body,
    hints && coach(game),
    !player.bot &&
      make("p.pace", {}, [`Total ${player.total}`, player.pace].filter(Boolean).join(" · ")),
  );
}

function choosing(game) {
  const { turn, has_table, own_dice } = game.facts;
  const dice = game.dice.map(({ face, held, isNew }, place) =>
    die(`button.${isNew && !own_dice ? "rolled" : ""}`, face, {
      "aria-label": `Die ${place + 1} shows ${face}`,
      "aria-pressed": String(Boolean(held && turn.rolls_left)),
      "aria-disabled": !turn.rolls_left && "true",
      "aria-keyshortcuts": place + 1,
      "data-key": `die ${place}`,
      "data-first": place === 0,
      onclick: () => game.toggle(place),
    }),
  );
  const free = game.dice.filter((one) => !one.held).length;
  const words = game.canRoll ? `Roll ${counted(free, "die", "dice")}` : "Choose a box";
  const roll = button("primary", words, "r", game.canRoll, (click) => game.roll(click));
  const hints = button("", "Coach", "c", true, (click) => game.send(click, "hints"));
  return [
    make("div.dice", {}, dice),
    make("div.buttons", {}, roll, has_table && hints, undo(game)),
  ];
}

function entering(game) {
  const { typed, toEnter } = game;
  const faces = [...game.facts.turn.held, ...typed];
  const label = { role: "img", "aria-label": `The dice so far: ${faces.join(" ") || "none"}` };
  const slots = Array.from({ length: game.facts.dice }, (_, place) =>
    die(`span.${place < game.facts.turn.held.length ? "held" : ""}`, faces[place]),
  );
  const keys = [1, 2, 3, 4, 5, 6].map((face) =>
    die("button", face, {
      "aria-label": `Enter a ${face}`,
      "aria-keyshortcuts": face,
      "data-key": `face ${face}`,
      onclick: () => game.type(face),
    }),
  );
  const missing = toEnter - typed.length;
  const words = missing ? `Enter ${counted(missing, "die", "dice")}` : "Use these dice";
  return [
    make("div.dice", { ...label, tabindex: -1, "data-first": true }, slots),
    make("div.keypad", {}, keys),
    make(
      "div.buttons",
      {},
      button("primary", words, "Enter", !missing, (click) => game.enterRoll(click)),
      button("", "Erase", "Backspace", typed.length > 0, () => game.type(null)),
      undo(game),
    ),
  ];
}

function waiting(game) {
  const blanks = Array.from({ length: game.facts.dice }, () => die("span", 0));
  const words = game.isStuck ? "The bot has not moved" : "The bot is playing…";
  return [
    make("div.dice", {}, blanks),
    make("div.buttons", {}, make("button.primary", { disabled: true }, words), undo(game)),
  ];
}

export function undo(game) {
  return button("", "Undo", "u", game.facts.can_undo, (click) => game.send(click, "undo"));
}

function button(look, words, key, enabled, onclick) {
  const attributes = { "aria-keyshortcuts": key, "data-key": key, title: `Key: ${key}` };
  return make(`button.${look}`, { ...attributes, disabled: !enabled, onclick }, words);
}

function coach(game) {
  const row = (hint, place) => {
    const onclick = (click) => (hint.hold ? game.pick(hint.hold) : game.score(click, hint.box));
    return make(
      "button",
      { "data-key": `hint ${place}`, onclick },
      make("span", {}, moveWords(hint)),
      make("span", {}, hint.value.toFixed(1)),
      make("span.loss", {}, place ? signed(-hint.loss, 1) : "best"),
    );
  };
  const caption = make("p", {}, "The best moves, with the final score to expect");
  return make(
    "div.coach",
    { role: "group", "aria-label": "The coach" },
    caption,
    game.facts.hints.map(row),
  );
}
