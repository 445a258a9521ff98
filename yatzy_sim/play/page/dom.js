// Making and showing elements. Text only ever becomes text nodes, so a name cannot be markup.

import { noteChange } from "./taps.js";

const SVG_TAGS = new Set(["svg", "g", "line", "polyline", "circle", "text", "title", "svg:a"]);

/** An element. `tag` may have classes, as in "p.muted". Attributes like `onclick` are listeners. */
export function make(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = SVG_TAGS.has(name)
    ? document.createElementNS("http://www.w3.org/2000/svg", name.replace("svg:", ""))
    : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value);
  }
  if (classes.length) element.classList.add(...classes.filter(Boolean));
  element.append(...present(children));
  return element;
}

/** Replace the screen. The focus stays on its `data-key`, or else goes to `data-first`. */
export function show(...children) {
  const main = document.querySelector("main");
  const key = document.activeElement.dataset?.key;
  main.replaceChildren(...present(children));
  const kept = [...main.querySelectorAll("[data-key]:not(:disabled)")].find(
    (element) => element.dataset.key === key,
  );
  (kept ?? main.querySelector("[data-first]"))?.focus({ preventScroll: true });
}

/** Tell a screen reader. */
export function say(text) {
  document.getElementById("spoken").textContent = text;
}

/** Show a problem above the screen, with a button for each of the `choices`. No text clears it. */
export function complain(text, choices = {}) {
  const [first, ...details] = text?.split("\n") ?? [];
  const parts = [
    make(
      "div",
      {},
      make("p", {}, first),
      details.length > 0 && make("pre", {}, details.join("\n")),
    ),
    ...Object.entries(Object.keys(choices).length ? choices : { Close: () => complain() }).map(
      ([words, onclick]) => make("button", { onclick }, words),
    ),
  ];
  if (text) noteChange();
  document.getElementById("problem").replaceChildren(...(text ? parts : []));
}

export function counted(number, one, many = `${one}s`) {
  return `${number} ${number === 1 ? one : many}`;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child !== false && child != null);
}
