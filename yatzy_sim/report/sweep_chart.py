"""The chart of a sweep: a line for each row of its grid, or a heat map if the rows are many."""

import math
from collections.abc import Sequence

import numpy as np
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from yatzy_sim.report.canvas import chart, figure_of, heat_map, side_legend
from yatzy_sim.report.entrants import mean_label, setting
from yatzy_sim.report.grid import Grid, sweep_grid
from yatzy_sim.report.style import ACCENT, look, printable, wrapped
from yatzy_sim.runs.figures import Figures
from yatzy_sim.runs.run import Run
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import interval

_MOST_LINES = 5
_MOST_MARKED_POINTS = 32
_MOST_NAMED_ROWS = 42
_MOST_WRITTEN_COLUMNS = 16
_LETTERS_ACROSS = 60


def plot_sweep(run: Run, ax: Axes | None = None) -> Figure:
    """Draw the mean score at each point of a sweep's grid, and the winner's on fresh games.

    Args:
        run: A run, as `tournament`, `match`, `sweep` and `load_run` return it.
        ax: The axes to draw on; by default those of a new figure.

    Returns:
        The figure, which needs no display.

    Raises:
        InputError: The run has no games, or is no sweep.
    """
    grid = sweep_grid(run)
    winner = run.manifest.sweep.winner if run.manifest.sweep else None
    notes = [f"{setting(run)} {counted(grid.means.size, 'grid point')}."]
    if winner:
        notes.append(
            f"Winner: {winner.name}. On {counted(winner.games, 'fresh game')} it scores "
            f"{interval(*winner.sharpest_mean)}."
        )
        winner = winner if winner.name in grid.cells else None
    as_lines = len(grid.rows) <= _MOST_LINES
    height = 4.8 if as_lines else max(4.2, 1.3 + 0.25 * min(len(grid.rows), _MOST_NAMED_ROWS))
    with chart(ax, "Mean score across the grid", notes, height) as ax:
        (_draw_lines if as_lines else _draw_cells)(ax, grid, winner, mean_label(run))
        ax.set_xlabel(printable(grid.across))
    return figure_of(ax)


def _draw_lines(ax: Axes, grid: Grid, winner: Figures | None, label: str) -> None:
    places = np.arange(len(grid.columns))
    # A line stands for many bots, so it takes none of their colours.
    colours = sns.color_palette("mako", len(grid.rows) + 1)[: len(grid.rows)]
    entries: list[tuple[Artist, str]] = []
    for row, (means, ci95) in enumerate(zip(grid.means, grid.ci95, strict=True)):
        marker = look(row).marker if len(places) <= _MOST_MARKED_POINTS else None
        (line,) = ax.plot(places, means, color=colours[row], marker=marker, linewidth=1.8)
        ax.fill_between(places, means - ci95, means + ci95, color=colours[row], alpha=0.15, lw=0)
        values = ", ".join(map("{}={}".format, grid.down, grid.rows[row]))
        entries.append((line, wrapped(values, 26) or "mean and 95% interval"))
    if winner:
        cell = grid.cells[winner.name]
        mean, margin = winner.sharpest_mean
        assert mean is not None
        (ring,) = ax.plot(cell[1], grid.means[cell], "o", ms=15, mfc="none", mec=ACCENT, mew=1.8)
        fresh = ax.errorbar(
            cell[1], mean, margin, fmt="*", ms=12, color=ACCENT, capsize=4, zorder=3
        )
        entries += [
            (ring, "winner"),
            (fresh.lines[0], f"on fresh games:\n{interval(mean, margin)}"),
        ]
    _name_columns(ax, grid.columns, 0)
    room = max(0.3, 0.03 * len(places))
    ax.set(ylabel=label, xlim=(-room, len(places) - 1 + room))
    ax.margins(y=0.08)
    side_legend(ax, entries)


def _draw_cells(ax: Axes, grid: Grid, winner: Figures | None, label: str) -> None:
    roomy = len(grid.columns) <= _MOST_WRITTEN_COLUMNS and len(grid.rows) <= _MOST_NAMED_ROWS
    text = "{:.1f}" if len(grid.columns) <= 12 else "{:.0f}"
    heat_map(
        ax,
        grid.means,
        text.format if roomy else None,
        cmap="YlGnBu",
        linewidths=1 if roomy else 0,
        cbar=True,
        cbar_kws={"label": label, "aspect": 30, "pad": 0.01},
    )
    if len(grid.down) > 1:
        starts = [
            row for row in range(1, len(grid.rows)) if grid.rows[row][0] != grid.rows[row - 1][0]
        ]
        ax.hlines(starts, 0, len(grid.columns), color="white", linewidth=5)
    if winner:
        row, column = grid.cells[winner.name]
        frame = Rectangle((column, row), 1, 1, fill=False, edgecolor=ACCENT, linewidth=3, zorder=3)
        ax.add_patch(frame).set_clip_on(False)
    _name_columns(ax, grid.columns, 0.5)
    named = range(0, len(grid.rows), math.ceil(len(grid.rows) / _MOST_NAMED_ROWS))
    names = [", ".join(map(_shortened, grid.rows[row])) for row in named]
    ax.set_yticks(np.add(named, 0.5), names, rotation=0, size=9)
    ax.set_ylabel(wrapped(", ".join(grid.down), 44))


def _name_columns(ax: Axes, values: Sequence[str], offset: float) -> None:
    """Label the columns with every value if they fit, and with evenly chosen ones if not."""
    names = list(map(_shortened, values))
    step = math.ceil(len(names) * (max(map(len, names)) + 1) / _LETTERS_ACROSS)
    # Nobody can guess the word between two others, so words are slanted rather than left out.
    if step > 1 and len(names) <= 24:
        ax.set_xticks(
            np.arange(len(names)) + offset, names, rotation=45, ha="right", rotation_mode="anchor"
        )
    else:
        ax.set_xticks(np.arange(0, len(names), step) + offset, names[::step])


def _shortened(value: str) -> str:
    """The end of a long value, which is where paths differ."""
    return printable(value if len(value) <= 20 else f"…{value[-19:]}")
