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
  if (!move.hold) return move.points ? `${move.points} in ${move.label}` : `Scratch ${move.label}`;
  return move.hold.length ? ["Keep ", smallDice(move.hold)] : "Roll all the dice";
}

export function signed(number, digits = 0) {
  const size = Math.abs(number).toFixed(digits);
  return Number(size) ? `${number < 0 ? "−" : "+"}${size}` : size;
}
