"""Charts of the boxes: points per box, upper totals and scratched boxes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import AsinhNorm, ListedColormap
from matplotlib.figure import Figure

from yatzy_sim.game.rules import box_label
from yatzy_sim.report import canvas, data, layout
from yatzy_sim.report.data import Names, RunLike, ShownEntrant
from yatzy_sim.report.score_charts import draw_histograms, histograms_height, histograms_note
from yatzy_sim.report.style import DIVERGING, FAINT, SHADES, is_narrow, whole_percent
from yatzy_sim.runs.run import Run
from yatzy_sim.support.arguments import shared_arguments
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text_tables import percent

_SCRATCHES = "Games with a zero in the box (%)"
_GAPS = "Points per game: the first bot's mean, and the others' difference from it"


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
    boxes, means = (
        [box_label(run.rules.one_column, name) for name in tally.sources],
        tally.source_means,
    )
    notes = _notes(run, names, bots, "Orange is fewer points than the best bot, and blue is more.")
    if run.rules.awards:
        notes.append("The points are awards.")
    elif run.rules.columns:
        notes.append("Each figure is the sum over the columns.")
    with layout.chart(
        ax, "Where the points come from", notes, _height(bots, boxes), title, caption
    ) as ax:
        if len(bots) == 1:
            canvas.draw_bars(ax, boxes, means[0], "{:.1f}".format, bots[0].look.colour)
            ax.set(xlabel="Mean points per game", ylabel="Box")
        else:
            _draw_gaps(ax, bots, boxes, means)
    return layout.figure_of(ax)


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
    notes += ["Each column of a game counts as one."] * bool(rules.columns)
    with layout.chart(ax, usual, notes, histograms_height(bots), title, caption) as ax:
        draw_histograms(ax, bots, edges, shares, remarks)
        ax.set_xlabel("Upper total (points)")
        if rules.bonus_points:
            canvas.mark_value(ax, threshold - 0.5, f"bonus from {threshold}")
    return layout.figure_of(ax)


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
    boxes = [box_label(run.rules.one_column, box) for box in run.rules.one_column.boxes]
    notes = _notes(run, names, bots, "The darker a cell, the more often the box ends at zero.")
    notes += ["Each figure is the mean over the columns."] * bool(run.rules.columns)
    with layout.chart(
        ax, "How often each box is scratched", notes, _height(bots, boxes), title, caption
    ) as ax:
        if len(bots) == 1:
            canvas.draw_bars(ax, boxes, rates[0], "{:.1f}%".format, bots[0].look.colour)
            ax.set(xlabel=_SCRATCHES, ylabel="Box")
        else:
            rates = _name_cells(ax, bots, boxes, _SCRATCHES)(rates)
            mesh = canvas.heat_map(ax, rates, cmap=SHADES, vmin=0, vmax=100)
            canvas.fill_cells(ax, mesh, rates, whole_percent)
    return layout.figure_of(ax)


def _notes(run: Run, names: Names, bots: Sequence[ShownEntrant], colours: str) -> list[str]:
    """The lines under the title: a single bot's name, or what a heat map's `colours` mean."""
    setting = data.setting_and_selection(run, names)
    return [bots[0].name, setting] if len(bots) == 1 else [setting, colours]


def _height(bots: Sequence[ShownEntrant], boxes: Sequence[str]) -> float:
    return 1.9 * len(boxes) if len(bots) == 1 else 3.8 * len(bots)


def _draw_gaps(ax: Axes, bots: Sequence[ShownEntrant], boxes: Sequence[str], means: Floats) -> None:
    gaps, best = means - means[0], np.full_like(means, np.nan)
    best[0], gaps[0] = means[0], np.nan
    texts = [[_points_text(gap, "+") for gap in row] for row in gaps]
    texts[0] = list(map(_points_text, means[0]))
    turn = _name_cells(ax, bots, boxes, _GAPS)
    canvas.heat_map(ax, turn(best), cmap=ListedColormap([FAINT]))
    # The colour scale is nonlinear, because gaps in the bonus are far larger than in the boxes.
    widest = max(float(np.nanmax(abs(gaps))), 1.0)
    norm = AsinhNorm(widest / 4, -widest, widest)
    mesh = canvas.heat_map(ax, turn(gaps), cmap=DIVERGING, norm=norm)
    if not canvas.write_cells(ax, turn(np.array(texts)).tolist()):
        canvas.colour_bar(ax, mesh)
        ax.set_xlabel(ax.get_xlabel().replace(_GAPS, "Points per game more than the first bot"))


def _points_text(points: float, sign: str = "") -> str:
    decimals = 1 if abs(points) < 9.95 else 0
    return f"{points:{sign}z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def _name_cells(
    ax: Axes, bots: Sequence[ShownEntrant], boxes: Sequence[str], meaning: str
) -> Callable[[Any], Any]:
    """Label a heat map, and return a function that turns [bot, box] values to match.

    The boxes run across, but in a narrow chart they run down.
    """
    if is_narrow():
        canvas.name_rows(ax, boxes, np.arange(len(boxes)) + 0.5)
        ax.set(xlabel=f"Bot\n{meaning}", ylabel="Box")
        canvas.name_columns(ax, [bot.name for bot in bots], 0.5)
        return np.transpose
    canvas.name_heat_rows(ax, bots)
    ax.set_xlabel(f"Box\n{meaning}")
    canvas.name_columns(ax, boxes, 0.5)
    return np.asarray
