// The small things that several screens show: dice, players and moves.

import { make } from "./dom.js";

const PIPS = { 1: "e", 2: "cg", 3: "ceg", 4: "acgi", 5: "acegi", 6: "acdfgi" }; // of a 3 by 3 grid

/** A die, as an element of the given `tag`. With no face it is blank. */
export function die(tag, face, attributes = {}) {
  const pips = [...(PIPS[face] ?? "")].map((place) => make(`i.${place}`));
  return make(`${tag}.die.${face ? "" : "blank"}`, attributes, pips);
}

export function smallDice(faces) {
  const label = { role: "img", "aria-label": faces.join(" ") };
  return make(
    "span.small-dice",
    label,
    faces.map((face) => die("span", face)),
  );
}

/** A seat's number in its colour. */
export function badge(place) {
  return make(`span.badge.seat-${place}`, { "aria-hidden": "true" }, place + 1);
}

export function playerName({ name }) {
  return name === "you" ? "You" : name;
}

export function moveWords(move) {
  if (move.hold) return move.hold.length ? ["Keep ", smallDice(move.hold)] : "Roll all the dice";
  if (move.announce) return `Announce ${move.label}`;
  const words = move.points ? `${move.points} in ${move.label}` : `Scratch ${move.label}`;
  return move.extra ? `${words}, and ${move.extra} extra` : words;
}

export function signed(number, digits = 0) {
  const size = Math.abs(number).toFixed(digits);
  return Number(size) ? `${number < 0 ? "−" : "+"}${size}` : size;
}

/** A chance. One that is not certain is never shown as 0% or 100%. */
export function percent(chance, digits = 0) {
  const [shown, least] = [100 * chance, 10 ** -digits];
  if (0 < shown && shown < least) return `<${least}%`;
  return 100 - least < shown && shown < 100 ? `>${100 - least}%` : `${shown.toFixed(digits)}%`;
}

export function dateWords(seconds, withTime = false) {
  const time = withTime ? { timeStyle: "short" } : {};
  return new Date(1000 * seconds).toLocaleString(undefined, { dateStyle: "medium", ...time });
}

export function menu(names, chosen, attributes) {
  const option = (name) => make("option", { value: name, selected: name === chosen }, name);
  return make("select", attributes, names.map(option));
}

export function guideLink(query, words) {
  return make("a", { href: `guide?${new URLSearchParams(query)}`, target: "_blank" }, words);
}

/** The line at the top of a screen: its title, its figures by name, and its links. */
export function header(title, figures, links) {
  const figure = ([name, value]) =>
    value != null && make("span", {}, make("span.muted", {}, `${name} `), value);
  return make(
    "header",
    {},
    make("h1", {}, title),
    make("p", {}, Object.entries(figures).map(figure)),
    make("nav", {}, links, make("a", { href: "#", "data-key": "games" }, "Games")),
  );
}
