// Where a turn is played: the dice, the buttons and the coach.

import { counted, make } from "./dom.js";
import { botsMoves } from "./news.js";
import { badge, die, moveWords, playerName, signed } from "./pieces.js";

export function tray(game) {
  const { turn, players, hints, verdict } = game.facts;
  const player = players[turn.seat];
  const rolls = `Roll ${turn.roll} · ${turn.rolls_left ? `${turn.rolls_left} left` : "the last"}`;
  const help = player.help.length > 0 && `used ${player.help.join(" and ")}, so no best score`;
  const status = [`Total ${player.total}`, player.pace, help];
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
    turn.roll === 1 && botsMoves(players, turn.seat),
    game.isPractice &&
      !verdict &&
      make("p.note", {}, "Which move gives the most points in the end?"),
    body,
    turn.note && make("p.note", {}, turn.note),
    hints && coach(game),
    verdict && game.answer(),
    !player.bot && make("p.pace", {}, status.filter(Boolean).join(" · ")),
  );
}

function choosing(game) {
  const { turn, has_coach, own_dice, verdict } = game.facts;
  const dice = game.dice.map(({ face, held, isNew }, place) =>
    die(`button.${isNew && !own_dice ? "rolled" : ""}`, face, {
      "aria-label": `Die ${place + 1} shows ${face}`,
      "aria-pressed": String(Boolean(held && turn.rolls_left)),
      "aria-disabled": !turn.rolls_left && "true",
      "aria-keyshortcuts": place + 1,
      "data-key": `die ${place}`,
      "data-first": place === 0 && !verdict,
      onclick: () => game.toggle(place),
    }),
  );
  const free = game.dice.filter((one) => !one.held).length;
  const instead = turn.must_announce ? "Announce a box" : "Choose a box";
  const words = game.canRoll ? `Roll ${counted(free, "die", "dice")}` : instead;
  const roll = button("primary", words, "r", game.canRoll, (click) => game.roll(click));
  const hints = button("", "Coach", "c", true, (click) => game.send(click, "hints"));
  return [
    make("div.dice", {}, dice),
    !verdict && make("div.buttons", {}, roll, has_coach && hints, !game.isPractice && undo(game)),
  ];
}

function entering(game) {
  const { typed, toEnter, missing } = game;
  const held = typed.length > toEnter ? [] : game.facts.turn.held; // more faces are the whole hand
  const faces = [...held, ...typed];
  const label = { role: "img", "aria-label": `The dice so far: ${faces.join(" ") || "none"}` };
  const slots = Array.from({ length: game.facts.dice }, (_, place) =>
    die(`span.${place < held.length ? "held" : ""}`, faces[place]),
  );
  const keys = [1, 2, 3, 4, 5, 6].map((face) =>
    die("button", face, {
      "aria-label": `Enter a ${face}`,
      "aria-keyshortcuts": face,
      "data-key": `face ${face}`,
      onclick: () => game.type(face),
    }),
  );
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
  return button("", "Undo", "u", game.facts.can_undo, () => game.undo());
}

function button(look, words, key, enabled, onclick) {
  const attributes = { "aria-keyshortcuts": key, "data-key": key, title: `Key: ${key}` };
  return make(`button.${look}`, { ...attributes, disabled: !enabled, onclick }, words);
}

function coach(game) {
  const { hints } = game.facts;
  const isForWin = hints[0].win != null;
  const row = (hint, place) => {
    const event = { kind: hint.announce ? "announce" : "score", box: hint.box };
    const onclick = (click) => (hint.hold ? game.pick(hint.hold) : game.send(click, "event", event));
    const cost = place ? signed(-hint.loss, 1) : "best";
    return make(
      "button.hint",
      { "data-key": `hint ${place}`, onclick },
      make("span", {}, moveWords(hint)),
      make("span", {}, hint.value.toFixed(1)),
      make("span.loss", {}, isForWin ? hint.win_text : cost),
    );
  };
  const chance = hints[0].win_text?.startsWith("~") ? "estimated chance" : "chance";
  const isLearned = game.facts.values === "learned";
  const title = isForWin
    ? `Best moves: ${isLearned ? "estimated score" : "score to expect"}, and ${chance} to win`
    : `The best moves, with the ${isLearned ? "estimated final score" : "final score to expect"}`;
  const close = { "aria-label": "Close the coach", "aria-keyshortcuts": "Escape" };
  const forPoints = hints.find((hint) => !hint.loss);
  const isGamble = isForWin && hints[0].loss >= 0.05;
  return make(
    "div.coach",
    { role: "group", "aria-label": "The coach" },
    hints.map(row),
    make(
      "div.title",
      {},
      make("p", {}, title),
      make("button.quiet", { ...close, onclick: () => game.closeCoach() }, "✕"),
    ),
    isGamble &&
      make(
        "p.note",
        {},
        "The best move for the win is not the best for points, which is: ",
        moveWords(forPoints),
      ),
  );
}
