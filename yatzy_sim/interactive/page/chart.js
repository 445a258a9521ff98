// A line for each player through the game, each ending in its seat's badge.

import { make } from "./dom.js";
import { playerName } from "./pieces.js";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM, BADGE] = [250, 34, 34, 14, 36, 9];

export function chart(results, optimum) {
  const width = Math.max(Math.min(innerWidth - 56, 500), 260); // about its size on the screen, so that type stays legible
  const values = results.flatMap((result) => result.course);
  const rounds = results[0].course.length - 1;
  const ticks = roundTicks(Math.min(...values), Math.max(...values));
  const x = (round) => LEFT + ((width - LEFT - RIGHT) * round) / rounds;
  const y = (value) =>
    TOP + ((HEIGHT - TOP - BOTTOM) * (ticks.at(-1) - value)) / (ticks.at(-1) - ticks[0]);
  const across = (look, value) =>
    make(`line.${look}`, { x1: x(0), x2: x(rounds), y1: y(value), y2: y(value) });
  const ends = spreadOut(results.map((result) => y(result.total)));
  const line = (result, place) =>
    make(
      `g.seat-${place}`,
      {},
      make("polyline", {
        points: result.course.map((value, round) => `${x(round)},${y(value)}`).join(" "),
      }),
      make("line", { x1: x(rounds), y1: y(result.total), x2: x(rounds) + 20, y2: ends[place] }),
      make("circle", { cx: x(rounds) + 20, cy: ends[place], r: BADGE }),
      make("text", { x: x(rounds) + 20, y: ends[place] }, place + 1),
    );
  const words = results.map(
    (result) => `${playerName(result)}: ${result.course.map(Math.round).join(", ")}.`,
  );
  const marked = [...Array(rounds + 1).keys()].filter(
    (round) => rounds < 8 || round % (rounds % 3 ? 5 : 3) === 0,
  );
  return make(
    "svg.chart",
    { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": words.join(" ") },
    ticks.map((tick) => [
      across("grid", tick),
      make("text.tick", { x: LEFT - 6, y: y(tick) }, tick),
    ]),
    marked.map((round) => make("text", { x: x(round), y: HEIGHT - BOTTOM + 12 }, round)),
    make(
      "text",
      { x: x(rounds / 2), y: HEIGHT - 8 },
      `Rounds played${optimum ? " (dashed: the optimal average)" : ""}`,
    ),
    optimum && across("optimum", optimum),
    results.map(line),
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
