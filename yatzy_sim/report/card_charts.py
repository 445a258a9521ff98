"""Charts of the card: points per box, upper totals and scratched boxes."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import AsinhNorm
from matplotlib.figure import Figure

from yatzy_sim.game.rules import box_label
from yatzy_sim.report import canvas, data
from yatzy_sim.report.data import Names, RunLike, ShownEntrant
from yatzy_sim.report.score_charts import draw_histograms, histograms_height, histograms_note
from yatzy_sim.report.style import DIVERGING, FAINT, SHADES, whole_percent, wrapped
from yatzy_sim.runs.run import Run
from yatzy_sim.support.arguments import shared_arguments
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text_tables import percent

_BOX_NAME_WIDTH = 24


@shared_arguments
def plot_boxes(
    run: RunLike,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    caption: bool = True,
    names: Names = None,
) -> Figure:
    """Draw the best bot's mean points in each box and bonus, and how far the others are from them.

    Raises:
        InputError: The run has no games.
    """
    run = data.as_run(run)
    bots = data.shown_entrants(run, names)
    tally = data.tallies(run, bots)
    boxes, means = [box_label(run.rules, name) for name in tally.sources], tally.source_means
    notes = _notes(run, names, bots, "Orange is fewer points than the top row, and blue is more.")
    with canvas.chart(
        ax, "Where the points come from", notes, _height(bots, boxes), title, caption
    ) as ax:
        if len(bots) == 1:
            canvas.draw_bars(ax, boxes, means[0], "{:.1f}".format, bots[0].look.colour)
            ax.set_xlabel("Mean points per game")
        else:
            _draw_gaps(ax, means)
            _name_cells(ax, bots, boxes)
            ax.set_xlabel("Points per game: the top row's mean, and the others' difference from it")
    return canvas.figure_of(ax)


@shared_arguments
def plot_upper_totals(
    run: RunLike,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    caption: bool = True,
    names: Names = None,
) -> Figure:
    """Draw a histogram of each bot's upper total, against the threshold of any bonus.

    Raises:
        InputError: The run has no games, or its rules have no upper boxes.
    """
    run = data.as_run(run)
    bots, rules = data.shown_entrants(run, names), run.rules
    if not rules.upper_faces.any():
        raise InputError(f"{rules.name} has no upper boxes, so there is no upper total to draw.")
    counts, threshold = data.tallies(run, bots).upper_counts, rules.bonus_threshold
    edges, shares = data.histogram(counts, threshold)
    if rules.bonus_points:
        usual = "The upper total and the bonus"
        remarks = [f"bonus {percent(bot.figures.bonus_rate, bot.figures.games)}" for bot in bots]
    else:
        usual = "The upper total"
        remarks = [f"mean {np.average(range(len(row)), weights=row):.1f}" for row in counts]
    notes = [data.setting_and_selection(run, names), histograms_note(bots, edges)]
    with canvas.chart(ax, usual, notes, histograms_height(bots), title, caption) as ax:
        draw_histograms(ax, bots, edges, shares, remarks)
        ax.set_xlabel("Upper total (points)")
        if rules.bonus_points:
            canvas.mark_value(ax, threshold - 0.5, f"bonus from {threshold}")
    return canvas.figure_of(ax)


@shared_arguments
def plot_scratches(
    run: RunLike,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    caption: bool = True,
    names: Names = None,
) -> Figure:
    """Draw how often each bot ends with a zero in each box.

    Raises:
        InputError: The run has no games.
    """
    run = data.as_run(run)
    bots = data.shown_entrants(run, names)
    rates = 100 * data.tallies(run, bots).scratch_rates
    boxes = [box_label(run.rules, box) for box in run.rules.boxes]
    notes = _notes(run, names, bots, "The darker a cell, the more often the box ends at zero.")
    with canvas.chart(
        ax, "How often each box is scratched", notes, _height(bots, boxes), title, caption
    ) as ax:
        if len(bots) == 1:
            canvas.draw_bars(ax, boxes, rates[0], "{:.1f}%".format, bots[0].look.colour)
        else:
            canvas.heat_map(ax, rates, whole_percent, cmap=SHADES, vmin=0, vmax=100)
            _name_cells(ax, bots, boxes)
        ax.set_xlabel("Games with a zero in the box (%)")
    return canvas.figure_of(ax)


def _notes(run: Run, names: Names, bots: Sequence[ShownEntrant], colours: str) -> list[str]:
    """The lines under the title: a single bot's name, or what a heat map's `colours` mean."""
    setting = data.setting_and_selection(run, names)
    return [bots[0].name, setting] if len(bots) == 1 else [setting, colours]


def _height(bots: Sequence[ShownEntrant], boxes: Sequence[str]) -> float:
    if len(bots) == 1:
        return 0.26 * len(boxes) + 1
    return canvas.rows_height(bots, 0.5) + 0.9 + 0.06 * min(_BOX_NAME_WIDTH, max(map(len, boxes)))


def _draw_gaps(ax: Axes, means: Floats) -> None:
    gaps, best = means - means[0], np.full_like(means, np.nan)
    best[0], gaps[0] = means[0], np.nan
    canvas.heat_map(ax, best, _points_text, cmap=[FAINT])
    # The colour scale is nonlinear, because gaps in the bonus are far larger than in the boxes.
    widest = max(float(np.nanmax(abs(gaps))), 1.0)
    signed = partial(_points_text, sign="+")
    canvas.heat_map(ax, gaps, signed, cmap=DIVERGING, norm=AsinhNorm(widest / 4, -widest, widest))


def _points_text(points: float, sign: str = "") -> str:
    decimals = 1 if abs(points) < 9.95 else 0
    return f"{points:{sign}z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def _name_cells(ax: Axes, bots: Sequence[ShownEntrant], boxes: Sequence[str]) -> None:
    names = [wrapped(box, _BOX_NAME_WIDTH) for box in boxes]
    # Slanted names are easier to read, but they collide if they take several lines.
    slant = 90 if any("\n" in name for name in names) else 45
    ax.set_xticks(np.arange(len(boxes)) + 0.5, names, size=9, rotation=slant)
    if slant == 45:
        for label in ax.get_xticklabels():
            label.set(ha="right", rotation_mode="anchor")
    canvas.name_heat_rows(ax, bots)
