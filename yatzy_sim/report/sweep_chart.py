"""The chart of a sweep: a line for each row of its grid, or a heat map if there are many rows."""

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from yatzy_sim.bots.parameters import value_text
from yatzy_sim.report import canvas, layout
from yatzy_sim.report.data import Names, RunLike, as_run, mean_label, ranked_indexes, setting
from yatzy_sim.report.style import ACCENT, INK, LOOKS, em, printable
from yatzy_sim.runs.leaderboard import measure_in, winner_result
from yatzy_sim.runs.measure import SHOWN_TIMES
from yatzy_sim.runs.run import Run
from yatzy_sim.runs.standings import TOO_CLOSE, paired_differences
from yatzy_sim.support.arguments import shared_arguments
from yatzy_sim.support.arrays import Bools, Floats
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import decimals

_MAX_LINES = 5
_MAX_NAMED_ROWS = 42
_VALUE_LETTERS = 20
_RING = "\N{WHITE CIRCLE}"


@dataclass(frozen=True)
class Grid:
    """A sweep's means in rows and columns. The parameter with the most values runs across."""

    across: str
    columns: list[str]
    down: list[str]
    rows: list[tuple[str, ...]]
    means: Floats  # [row, column]: NaN where nothing was played
    best: tuple[int, int]
    ci95: Floats  # of the paired difference from the best; NaN for the best, or after one game
    too_close: Bools  # true where that interval includes zero


def sweep_grid(run: Run, names: Names = None) -> Grid:
    if not run.manifest.sweep:
        raise InputError(f"{run.path} is a {run.manifest.kind}, not a sweep.")
    axes = {key: _in_order(values) for key, values in run.manifest.sweep.grid.items()}
    across = max(axes, key=lambda key: len(axes[key]))
    down = [key for key in axes if key != across]
    rows = list(product(*(axes[key] for key in down)))
    ranking, indexes = ranked_indexes(run, names), {}
    # A continued run may hold bots from outside the grid, or two for a cell. The best wins.
    for index in reversed(ranking):
        record = run.manifest.strategies[index]
        point = {key: value_text(record.parameters.get(key)) for key in axes}
        if all(point[key] in values for key, values in axes.items()):
            cell = rows.index(tuple(point[key] for key in down)), axes[across].index(point[across])
            indexes[cell] = index
    if not indexes:
        raise InputError(f"{run.path} has no games to draw in its grid. {run.shortfall()}")
    cells = {cell: run.standings.judged(index) for cell, index in indexes.items()}
    best = min(indexes, key=lambda cell: ranking.index(indexes[cell]))

    means, ci95 = np.full((2, len(rows), len(axes[across])), np.nan)
    too_close = np.zeros(means.shape, bool)
    for cell, figures in cells.items():
        means[cell] = figures.sharpest_mean[0]
    others = [cell for cell in cells if cell != best]
    pairs = [(cells[cell].name, cells[best].name) for cell in others]
    for cell, gap in zip(others, paired_differences(run.standings, pairs), strict=True):
        ci95[cell], too_close[cell] = gap.ci95, gap.is_too_close
    times = SHOWN_TIMES[measure_in(run.manifest)]
    return Grid(across, axes[across], down, rows, times * means, best, times * ci95, too_close)


def _in_order(values: list[str]) -> list[str]:
    """The values in the order drawn: numbers ascend, and words stay as they were given."""
    with suppress(ValueError):
        return sorted(values, key=float)
    return values


@shared_arguments
def plot_sweep(
    run: RunLike,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    caption: bool = True,
    names: Names = None,
) -> Figure:
    """Draw the mean or the share of the win across a sweep's grid, and which points are worse.

    Each point is compared with the best on the same dice. The notes give the winner's score on
    fresh games.

    Raises:
        InputError: The run has no games, or is not a sweep.
    """
    run = as_run(run)
    grid = sweep_grid(run, names)
    winner = run.manifest.sweep.winner if run.manifest.sweep else None
    notes = [f"{setting(run)} A grid of {counted(grid.means.size, 'point')}."]
    if winner:
        games, result = counted(winner.games, "fresh game"), winner_result(run.manifest, winner)
        notes.append(f"Winner: {winner.name}. On {games} {result}.")
    height: float
    if len(grid.rows) <= _MAX_LINES:
        draw, height = _draw_lines, layout.PLOT_HEIGHT
        notes.append(
            "An error bar is the 95% interval of a point's difference from the best, on the same "
            "dice. A point whose error bar stays under the dashed line is worse than the best."
        )
    else:
        draw, height = _draw_cells, max(24, 1.8 * min(len(grid.rows), _MAX_NAMED_ROWS))
        notes.append(
            f"The best point is framed. {_RING} is {TOO_CLOSE}: the 95% interval of its difference "
            "from the best, on the same dice, includes zero. The other points are worse."
        )
    what, label = "Mean score", mean_label(run)
    if run.manifest.counts_wins:
        what = "Share of the win"
        label = f"{'Luck-adjusted share' if run.manifest.luck_adjust else 'Share'} of the win (%)"
    with layout.chart(ax, f"{what} across the grid", notes, height, title, caption) as ax:
        draw(ax, grid, label)
        ax.set_xlabel(printable(grid.across))
    return layout.figure_of(ax)


def _draw_lines(ax: Axes, grid: Grid, label: str) -> None:
    ticks = np.arange(len(grid.columns))
    # The lines are shifted a little, so that no error bar hides another.
    shifts = 0.08 * (np.arange(len(grid.rows)) - (len(grid.rows) - 1) / 2)
    # A line stands for many bots, so it does not use the bots' colours.
    colours = sns.color_palette("mako", len(grid.rows) + 1)[: len(grid.rows)]
    size = em(min(0.65, max(0.3, 22 / len(ticks))))
    entries: list[tuple[Artist, str]] = []
    for row, (means, ci95) in enumerate(zip(grid.means, grid.ci95, strict=True)):
        x, close = ticks + shifts[row], grid.too_close[row]
        style: dict[str, Any] = {"color": colours[row], "marker": LOOKS[row].marker, "ms": size}
        (line,) = ax.plot(x, means, **style)
        ax.vlines(x, means - ci95, means + ci95, color=colours[row], linewidth=size / 6)
        ax.plot(x[close], means[close], linestyle="", mfc="white", zorder=3, **style)
        values = ", ".join(map("{}={}".format, grid.down, grid.rows[row]))
        entries.append((line, values or "mean"))
    (row, column), top = grid.best, grid.means[grid.best]
    level = ax.axhline(top, color=ACCENT, linestyle=(0, (4, 3)), linewidth=1, zorder=1.9)
    (ring,) = ax.plot(
        column + shifts[row], top, "o", ms=em(1.5), mfc="none", mec=ACCENT, mew=em(0.18)
    )
    entries += [(ring, "the best point"), (level, f"its mean, {top:.{_decimals(grid)}f}")]
    if grid.too_close.any():
        hollow = Line2D([], [], color=INK, marker="o", mfc="white", ls="")
        entries.append((hollow, "too close to call"))
    room = max(0.3, 0.03 * len(ticks))
    ax.set(ylabel=label, xlim=(-room, len(ticks) - 1 + room))
    ax.margins(y=0.08)
    canvas.add_legend(ax, entries)
    canvas.name_columns(ax, list(map(_shortened, grid.columns)))


def _draw_cells(ax: Axes, grid: Grid, label: str) -> None:
    canvas.colour_bar(ax, canvas.heat_map(ax, grid.means, cmap="YlGnBu"), label)
    if len(grid.down) > 1:
        starts = [
            row for row in range(1, len(grid.rows)) if grid.rows[row][0] != grid.rows[row - 1][0]
        ]
        ax.hlines(starts, 0, len(grid.columns), color="white", lw=em(0.5))
    frame = Rectangle(grid.best[::-1], 1, 1, fill=False, ec=ACCENT, lw=em(0.3), zorder=3)
    ax.add_patch(frame).set_clip_on(False)
    named = range(0, len(grid.rows), math.ceil(len(grid.rows) / _MAX_NAMED_ROWS))
    names = [", ".join(map(_shortened, grid.rows[row])) for row in named]
    canvas.name_rows(ax, names, np.add(named, 0.5))
    ax.set_ylabel(printable(", ".join(grid.down)))
    canvas.name_columns(ax, list(map(_shortened, grid.columns)), 0.5)
    figures = np.char.mod(f"%.{_decimals(grid)}f", grid.means)
    texts = np.char.add(np.where(grid.too_close, f"{_RING} ", ""), figures)
    if len(grid.rows) > _MAX_NAMED_ROWS or not canvas.write_cells(ax, texts.tolist()):
        rows, columns = np.argwhere(grid.too_close).T + 0.5
        room = min(layout.plot_width(ax) / len(grid.columns), _MAX_NAMED_ROWS / len(grid.rows))
        ax.plot(columns, rows, "o", ms=em(0.7 * min(1, room)), mfc="white", mec=INK, mew=0.5)


def _decimals(grid: Grid) -> int:
    """Enough decimals to tell the best mean from every mean that is significantly worse."""
    gaps = grid.means[grid.best] - grid.means[~grid.too_close]
    return max([1, *map(decimals, gaps[gaps > 0])])


def _shortened(value: str) -> str:
    return canvas.shortened(value, _VALUE_LETTERS)
