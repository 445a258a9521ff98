"""Charts of how the card gets filled."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import AsinhNorm
from matplotlib.figure import Figure

from yatzy_sim.analysis.run import Run
from yatzy_sim.analysis.tables import percent
from yatzy_sim.report.canvas import (
    chart,
    draw_bars,
    figure_of,
    heat_map,
    mark_value,
    name_heat_rows,
    rows_height,
)
from yatzy_sim.report.histograms import draw_histograms, histograms_height
from yatzy_sim.report.lineup import Contender, contenders, setting_and_selection
from yatzy_sim.report.style import DIVERGING, FAINT, SHADES, look, whole_percent, wrapped
from yatzy_sim.report.tallies import histogram, tallies
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError

_BOX_NAME_WIDTH = 24


def plot_boxes(run: Run, ax: Axes | None = None) -> Figure:
    """The best bot's mean points in each box and bonus, and how far each other bot is from them."""
    bots, tally = contenders(run), tallies(run)
    boxes, means = tally.sources, tally.source_means
    with chart(ax, "Where the points come from", _notes(run, bots), _height(bots, boxes)) as ax:
        if len(bots) == 1:
            draw_bars(ax, boxes, means[0], "{:.1f}".format, look(bots[0].look).colour)
            ax.set_xlabel("Mean points a game")
        else:
            _draw_gaps(ax, means)
            _name_cells(ax, bots, boxes)
            ax.set_xlabel(
                "Points a game: the top row's mean, and each other row's difference from it"
            )
    return figure_of(ax)


def plot_upper_totals(run: Run, ax: Axes | None = None) -> Figure:
    """A histogram of each bot's upper total, against the threshold of the bonus if there is one."""
    rules, bots = run.rules, contenders(run)
    if not rules.upper_faces.any():
        raise InputError(f"{rules.name} has no upper boxes, so there is no upper total to draw.")
    counts = tallies(run).upper_counts
    edges, shares = histogram(counts, rules.bonus_threshold)
    if rules.bonus_points:
        title = "The upper total and the bonus"
        remarks = [
            f"bonus {percent(bot.figures['bonus_rate'], bot.figures['games'])}" for bot in bots
        ]
    else:
        title = "The upper total"
        remarks = [f"mean {np.average(range(len(row)), weights=row):.1f}" for row in counts]
    with chart(ax, title, [setting_and_selection(run)], histograms_height(bots)) as ax:
        draw_histograms(ax, bots, edges, shares, remarks)
        ax.set_xlabel("Upper total (points)")
        if rules.bonus_points:
            mark_value(ax, rules.bonus_threshold - 0.5, f"bonus from {rules.bonus_threshold}")
    return figure_of(ax)


def plot_scratches(run: Run, ax: Axes | None = None) -> Figure:
    """How often each bot ends with a zero in each box."""
    bots, boxes, rates = contenders(run), run.rules.boxes, 100 * tallies(run).scratch_rates
    with chart(
        ax, "How often each box is scratched", _notes(run, bots), _height(bots, boxes)
    ) as ax:
        if len(bots) == 1:
            draw_bars(ax, boxes, rates[0], "{:.1f}%".format, look(bots[0].look).colour)
        else:
            heat_map(ax, rates, whole_percent, cmap=SHADES, vmin=0, vmax=100)
            _name_cells(ax, bots, boxes)
        ax.set_xlabel("Games with a zero in the box (%)")
    return figure_of(ax)


def _notes(run: Run, bots: Sequence[Contender]) -> list[str]:
    """A single bot's bars are named for the boxes, so its own name goes in the heading."""
    return [bots[0].name] * (len(bots) == 1) + [setting_and_selection(run)]


def _height(bots: Sequence[Contender], boxes: Sequence[str]) -> float:
    if len(bots) == 1:
        return 0.26 * len(boxes) + 1
    return rows_height(bots, 0.5) + 0.9 + 0.06 * min(_BOX_NAME_WIDTH, max(map(len, boxes)))


def _draw_gaps(ax: Axes, means: Floats) -> None:
    gaps, best = means - means[0], np.full_like(means, np.nan)
    best[0], gaps[0] = means[0], np.nan
    heat_map(ax, best, _points(""), cmap=[FAINT])
    # The bonus dwarfs the boxes, so the shade grows ever more slowly with the gap.
    reach = max(float(np.nanmax(abs(gaps))), 1.0)
    heat_map(ax, gaps, _points("+"), cmap=DIVERGING, norm=AsinhNorm(reach / 4, -reach, reach))


def _points(sign: str) -> Callable[[float], str]:
    return lambda points: f"{points:{sign}z.{1 if abs(points) < 9.95 else 0}f}".replace(
        "-", "\N{MINUS SIGN}"
    )


def _name_cells(ax: Axes, bots: Sequence[Contender], boxes: Sequence[str]) -> None:
    names = [wrapped(box, _BOX_NAME_WIDTH) for box in boxes]
    # Slanted names are easier to read, but they collide if they take several lines.
    slant = 90 if any("\n" in name for name in names) else 45
    ax.set_xticks(np.arange(len(boxes)) + 0.5, names, size=9, rotation=slant)
    if slant == 45:
        for label in ax.get_xticklabels():
            label.set(ha="right", rotation_mode="anchor")
    name_heat_rows(ax, bots)
