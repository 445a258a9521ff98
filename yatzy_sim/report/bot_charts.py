"""The charts of one bot's review and of its tuning."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from yatzy_sim.analysis.review.result import Review
from yatzy_sim.analysis.tune.tuning import Tuning
from yatzy_sim.game.rules import box_label
from yatzy_sim.report import layout
from yatzy_sim.report.canvas import add_legend, draw_bars, show_shares
from yatzy_sim.report.style import (
    ACCENT,
    INK,
    LOOKS,
    MUTED,
    em,
    house_style,
    is_narrow,
    printable,
    small,
)
from yatzy_sim.runs.measure import figure_text
from yatzy_sim.support.arguments import shared_arguments
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError, check_type
from yatzy_sim.support.text import counted

_HABITS_DRAWN = 8
_DECISION_COLOURS = {
    "first_hold": "#0072B2",
    "later_holds": "#56B4E9",
    "box": "#E69F00",
    "announcement": "#009E73",
}
_BOXES_DRAWN = 20
_LOSS = {"points": "Points lost per game", "win": "Share of the win given away"}
_MAX_ERROR_BARS = 60


@shared_arguments
def plot_review(
    review: Review,
    axes: Sequence[Axes] | None = None,
    *,
    title: str | None = None,
    caption: bool = True,
) -> Figure:
    """Draw a bot's costliest habits, its loss by turn, and its loss by box chosen.

    Args:
        review: What `review` returned.
        axes: Three axes to draw on, which get no title or caption. By default, a new figure's.

    Raises:
        InputError: `axes` does not hold three axes.
    """
    check_type(review, Review, "review", "a Review, as `review` returns it")
    check_type(axes, Collection | None, "axes", "a list of three Axes")
    if axes is not None and len(axes) != 3:
        raise InputError(f"A review is drawn on three axes, not {len(axes)}.")
    for ax in () if axes is None else axes:
        check_type(ax, Axes, "Each of the axes", "the Axes of a matplotlib figure")
    if axes is None:
        return _review_figure(review, title, caption)
    for ax, draw in zip(axes, (_draw_habits, _draw_turns, _draw_boxes), strict=True):
        with layout.borrowed(ax):
            draw(ax, review)
    return layout.figure_of(ax)


def _review_figure(review: Review, title: str | None, caption: bool) -> Figure:
    lost = "the points are lost" if review.measure == "points" else "the win is given away"
    notes = [" ".join([review.verdict, *review.notes]), f"{review.setting}."]
    with house_style():
        habits, turns, boxes = layout.new_panels([1], [3, 2])
        _draw_boxes(boxes, review)
        _draw_turns(turns, review)
        heights = {habits: _draw_habits(habits, review), turns: 10 if is_narrow() else 18, boxes: 3}
        layout.finish(heights, f"Where {lost}", notes, title, caption)
    return layout.figure_of(habits)


def _draw_habits(ax: Axes, review: Review) -> float:
    """Draw the costliest habits, and return the height to ask for."""
    worst = review.worst[:_HABITS_DRAWN]
    ax.set_title("The habits that cost most", weight="bold")
    if not worst:
        ax.text(0, 0.5, "It made no mistakes.", transform=ax.transAxes)
        ax.set_axis_off()
        return 3
    losses = [habit.loss for habit in worst]
    draw_bars(ax, [""] * len(worst), losses, review.loss_text, MUTED, thickness=0.26)
    show_shares(ax.xaxis, review.measure)
    ax.set(xlabel=_LOSS[review.measure], ylabel="Habit", ylim=(len(worst) - 0.6, -0.9))
    ax.grid(False)
    # A habit is a whole sentence, so it is written above its bar.
    width, tallest = layout.plot_width(ax), 0.0
    for row, habit in enumerate(worst):
        text = ax.text(0, row - 0.2, printable(habit.habit), va="bottom", in_layout=False)
        layout.wrap(text, width - 1)
        tallest = max(tallest, layout.size_of(text)[1])
    return (len(worst) + 0.3) * (1.3 * tallest + 1.6)


def _draw_turns(ax: Axes, review: Review) -> None:
    turns = np.arange(1, len(review.by_turn) + 1)
    below = np.zeros(len(turns))
    kinds = ["box"] if review.boxes_only else list(review.by_decision)
    for decision in kinds:
        colour = _DECISION_COLOURS[decision]
        losses = [turn[decision] for turn in review.by_turn_and_decision]
        label = f"{decision.replace('_', ' ')} {review.loss_text(review.by_decision[decision])}"
        ax.bar(turns, losses, bottom=below, color=colour, linewidth=0, label=label)
        below += losses
    ax.set_title("By turn and kind of decision", weight="bold")
    step = 1 + len(turns) // (10 if is_narrow() else 16)
    show_shares(ax.yaxis, review.measure)
    ax.set(xlabel="Turn", ylabel=_LOSS[review.measure], xticks=turns[::step])
    ax.set_ylim(0, (1.3 if kinds[3:] else 1.2) * (below.max() or 1))
    ax.grid(False, axis="x")
    if is_narrow():
        add_legend(ax, list(zip(*ax.get_legend_handles_labels(), strict=True)))
    else:
        gaps: dict[str, Any] = {"handlelength": 0.9, "handletextpad": 0.4, "columnspacing": 1}
        ax.legend(loc="upper left", ncols=2 if kinds[3:] else 3, fontsize=small(), **gaps)


def _draw_boxes(ax: Axes, review: Review) -> None:
    boxes = sorted(review.by_box, key=lambda box: -review.by_box[box])[:_BOXES_DRAWN]
    losses = [review.by_box[box] for box in boxes]
    labels = [box_label(review.rules, box) for box in boxes]
    draw_bars(ax, labels, losses, review.loss_text, _DECISION_COLOURS["box"])
    some = f", the worst {len(boxes)}" if len(boxes) < len(review.by_box) else ""
    ax.set_title(f"By box chosen{some}", weight="bold")
    ax.tick_params(axis="y", labelsize=small())
    show_shares(ax.xaxis, review.measure)
    ax.set(xlabel=_LOSS[review.measure], ylabel="Box")


@shared_arguments
def plot_tuning(
    tuning: Tuning, ax: Axes | None = None, *, title: str | None = None, caption: bool = True
) -> Figure:
    """Draw each trial's gain, the best guess as the search goes, and the result in fresh games.

    Args:
        tuning: What `tune` returned.

    Raises:
        InputError: The search was stopped before its first trials.
    """
    check_type(tuning, Tuning, "tuning", "a Tuning, as `tune` returns it")
    if not tuning.generations:
        raise InputError("The search has no trials to draw.")
    trials = [trial for generation in tuning.generations for trial in generation.trials]
    gains = np.array([trial.gain for trial in trials], float)
    notes = [
        tuning.conclusion(),
        f"{tuning.rules.name}, {counted(trials[0].games, 'game')} per trial, seed {tuning.seed}. "
        "Error bars are 95% intervals.",
    ]
    with layout.chart(ax, "How the search went", notes, layout.PLOT_HEIGHT, title, caption) as ax:
        ax.axhline(0, color=INK, linewidth=1)
        entries = _draw_guesses(ax, tuning)
        lowest = _lowest_shown(ax, gains)
        for shown, marker, label in (
            (gains >= lowest, "o", "one trial"),
            (gains < lowest, "v", "a trial below the chart"),
            (np.isnan(gains), "x", "the bot failed"),
        ):
            if shown.any():
                numbers, heights = 1 + np.flatnonzero(shown), np.fmax(gains[shown], lowest)
                ms = em(0.3 if marker == "o" else 0.5)
                (dots,) = ax.plot(numbers, heights, marker, color=MUTED, alpha=0.5, ms=ms, zorder=1)
                entries.append((dots, label))
        unit = "points" if tuning.measure == "points" else "wins"
        adjusted = "Luck-adjusted gain" if tuning.luck_adjusted else "Gain"
        ax.set(xlabel="Trials", ylabel=f"{adjusted} over the starting values ({unit})")
        show_shares(ax.yaxis, tuning.measure)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        add_legend(ax, entries)
    return layout.figure_of(ax)


def _draw_guesses(ax: Axes, tuning: Tuning) -> list[tuple[Artist, str]]:
    guesses = [generation.guess for generation in tuning.generations]
    before = np.cumsum([0, *(len(generation.trials) for generation in tuning.generations[:-1])])
    gains, margins = np.array([(guess.gain, guess.gain_ci95) for guess in guesses], float).T
    every = math.ceil(len(guesses) / _MAX_ERROR_BARS)
    line = ax.errorbar(
        before,
        gains,
        margins,
        errorevery=every,
        color=LOOKS[0].colour,
        lw=em(0.2),
        elinewidth=em(0.1),
    )
    result = ax.errorbar(
        tuning.trials, tuning.gain, tuning.gain_ci95, fmt="*", ms=em(1.4), color=ACCENT, zorder=3
    )
    return [
        (line.lines[0], "the best guess, on fresh games"),
        (
            result.lines[0],
            f"the result: {figure_text(tuning.measure, tuning.gain, tuning.gain_ci95, '+')}",
        ),
    ]


def _lowest_shown(ax: Axes, gains: Floats) -> float:
    """The bottom of the y axis. It cuts off the worst trials, which would flatten the rest."""
    known = gains[~np.isnan(gains)]
    low = min(ax.dataLim.y0, np.quantile(known, 0.1) if known.size else 0)
    return float(low - 0.1 * ((ax.dataLim.y1 - low) or 1))
