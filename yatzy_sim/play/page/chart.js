// A line chart. With several lines, each is a player's and ends in that seat's badge.

import { make } from "./dom.js";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM, BADGE] = [250, 40, 34, 14, 36, 9];

/**
 * `lines` have a `name` and `values`. The axis below counts from `first`, once in `every` values.
 * A single line may have `points`, each with an `href`, a `title`, and `isApart` to be off the line.
 */
export function chart(lines, { label, first = 0, every = 1, lowest, ticks, dashed, points = [] }) {
  const width = Math.max(Math.min(innerWidth - 56, 500), 260); // about its size on the screen, so that type stays legible
  const values = lines.flatMap((line) => line.values);
  const last = lines[0].values.length - 1;
  ticks ??= roundTicks(lowest ?? Math.min(...values), Math.max(...values));
  const x = (step) => LEFT + (width - LEFT - RIGHT) * (last ? step / last : 0.5);
  const y = (value) =>
    TOP + ((HEIGHT - TOP - BOTTOM) * (ticks.at(-1) - value)) / (ticks.at(-1) - ticks[0]);
  const across = (look, value) =>
    make(`line.${look}`, { x1: LEFT, x2: width - RIGHT, y1: y(value), y2: y(value) });
  const ends = spreadOut(lines.map((line) => y(line.values.at(-1))));
  const badge = (value, place) => [
    make("line", { x1: x(last), y1: y(value), x2: x(last) + 20, y2: ends[place] }),
    make("circle", { cx: x(last) + 20, cy: ends[place], r: BADGE }),
    make("text", { x: x(last) + 20, y: ends[place] }, place + 1),
  ];
  const dot = (value, step) => {
    const [at, point] = [{ cx: x(step), cy: y(value) }, points[step]];
    if (!point) return make("circle", { ...at, r: 3 });
    return make(
      "svg:a",
      { href: point.href },
      make("title", {}, point.title),
      make("circle.target", { ...at, r: 14 }),
      make(`circle.${point.isApart ? "apart" : ""}`, { ...at, r: 4 }),
    );
  };
  const corner = (value, step) => (points[step]?.isApart ? [] : `${x(step)},${y(value)}`);
  const drawn = ({ values }, place) =>
    make(
      `g.seat-${place}`,
      {},
      make("polyline", { points: values.flatMap(corner).join(" ") }),
      lines.length > 1 ? badge(values.at(-1), place) : values.map(dot),
    );
  const words = lines.map((line) => `${line.name}: ${line.values.map(Math.round).join(", ")}.`);
  const count = last / every;
  const gap = count < 8 ? 1 : count % 3 || count > 21 ? 5 * Math.ceil(count / 40) : 3;
  const marked = Array.from({ length: count + 1 }, (_, step) => first + step).filter(
    (number) => number % gap === 0,
  );
  const role = points.length ? "group" : "img"; // an image would hide its links
  return make(
    "svg.chart",
    { viewBox: `0 0 ${width} ${HEIGHT}`, role, "aria-label": words.join(" ") },
    ticks.map((tick) => [
      across("grid", tick),
      make("text.tick", { x: LEFT - 6, y: y(tick) }, tick),
    ]),
    marked.map((number) =>
      make("text", { x: x((number - first) * every), y: HEIGHT - BOTTOM + 12 }, number),
    ),
    make("text", { x: width / 2, y: HEIGHT - 8 }, label),
    dashed && across("optimum", dashed),
    lines.map(drawn),
  );
}

function roundTicks(lowest, highest) {
  const least = Math.max(highest - lowest, 5) / 5;
  const step = [1, 2, 5, 10]
    .map((size) => size * 10 ** Math.floor(Math.log10(least)))
    .find((size) => size >= least);
  const first = Math.floor(lowest / step);
  return Array.from(
    { length: Math.floor(highest / step) - first + 2 },
    (_, tick) => (first + tick) * step,
  );
}

/** The heights, moved apart so that no badge hides another. */
function spreadOut(heights) {
  const order = [...heights.keys()].sort((a, b) => heights[a] - heights[b]);
  const moved = [...heights];
  let above = -Infinity;
  for (const [rank, place] of order.entries()) {
    const lowest = HEIGHT - BOTTOM - (order.length - 1 - rank) * (2 * BADGE + 1);
    above = moved[place] = Math.min(Math.max(heights[place], above + 2 * BADGE + 1), lowest);
  }
  return moved;
}
