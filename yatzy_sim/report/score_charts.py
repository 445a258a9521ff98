"""Charts of the final scores."""

import os
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from yatzy_sim.analysis.exact.distribution import Distribution
from yatzy_sim.report import canvas, data, layout
from yatzy_sim.report.data import Names, RunLike, ShownEntrant
from yatzy_sim.report.style import FAINT, INK, LOOKS, MUTED, em, small, tint
from yatzy_sim.runs.leaderboard import player_names
from yatzy_sim.runs.run import Run
from yatzy_sim.runs.standings import paired_differences
from yatzy_sim.support.arguments import shared_arguments
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.errors import check_type
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import decimals, interval

_MAX_ERROR_BARS = 60
_MAX_ERROR_BARS_PER_BOT = 12
_MAX_STEPS_LABELLED = 8
_MEAN_WIDTH = 3.6  # ems
_ABOVE: dict[str, Any] = {
    "xytext": (0, 6),
    "textcoords": "offset points",
    "ha": "center",
    "weight": "bold",
    "bbox": {"color": "white", "pad": 0.5},
}

# These two are fractions of the height of a histogram's row.
_PEAK = 0.88
_NAME_LEVEL = 0.25  # low, to keep the name away from the label of the scale line
_LEVEL_FONT: dict[str, Any] = {
    "color": MUTED,
    "va": "center",
    "bbox": {"color": "white", "pad": 1},
}


@shared_arguments
def plot_means(
    run: RunLike,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    caption: bool = True,
    names: Names = None,
) -> Figure:
    """Draw each bot's mean score with its 95% interval, against the optimum if that is known.

    The means are luck-adjusted if the run is.

    Raises:
        InputError: The run has no games.

    Example:
        >>> from yatzy_sim import plot_means, tournament
        >>> run = tournament("greedy", games=100, rules="yacht")
        >>> plot_means(run).savefig("means.png")
    """
    run = data.as_run(run)
    bots, best = data.shown_entrants(run, names), data.optimum(run)
    key = "Markers are means. Error bars (if wide enough to see) and ± are 95% intervals."
    if best is not None:
        key += " The dashed line is the expected score of optimal play."
    if run.standings.pairs:
        key += " Bots whose error bars overlap may still differ: see the paired differences."
    notes = [data.setting_and_selection(run, names), key]
    with layout.chart(ax, "Mean score", notes, 3.4 * len(bots) + 1, title, caption) as ax:
        for row, bot in enumerate(bots):
            mean, ci95 = bot.figures.sharpest_mean
            assert mean is not None
            canvas.draw_mean(ax, row, mean, ci95, bot.look)
        if best is not None:
            canvas.mark_value(ax, best, f"optimum {best:.2f}")
        canvas.name_rows(ax, [bot.name for bot in bots], range(len(bots)))
        ax.grid(True, axis="y")
        ax.set(xlabel=data.mean_label(run), ylabel="Bot", ylim=(len(bots) - 0.4, -0.6))
    return layout.figure_of(ax)


@shared_arguments
def plot_history(
    run: RunLike,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    caption: bool = True,
    names: Names = None,
) -> Figure:
    """Draw the mean scores in the order of entry. For the versions of a bot, that is its history.

    Raises:
        InputError: The run has no games.
    """
    run = data.as_run(run)
    indexes, every = sorted(data.ranked_indexes(run, names)), player_names(run.manifest)
    labels, best = [data.label_of(every[index], names) for index in indexes], data.optimum(run)
    figures = [run.standings.entrants[index].sharpest_mean for index in indexes]
    means, margins = np.array(figures, float).T
    key = "The bots are in the order in which they joined. Error bars are 95% intervals."
    has_steps = bool(run.standings.pairs) and 1 < len(labels) <= _MAX_STEPS_LABELLED
    if has_steps:
        key += " With each name is its gain over the one before, on the same dice."
    notes = [data.setting(run), key]
    with layout.chart(
        ax, "From version to version", notes, layout.PLOT_HEIGHT, title, caption
    ) as ax:
        ax.errorbar(
            range(len(means)), means, margins, marker="o", color=LOOKS[0].colour, lw=em(0.2)
        )
        if best is not None:
            ax.axhline(best, color=INK, linestyle=(0, (4, 3)), linewidth=em(0.1))
            canvas.note_row(ax, best, f"optimum\n{best:.2f}")
        ax.set(xlabel="Bot, in the order of entry", ylabel=data.mean_label(run))
        ax.set_xlim(-0.5, len(means) - 0.5)
        steps = [(every[b], every[a]) for a, b in pairwise(indexes) if has_steps]
        gains = [interval(*gain, sign="+") for gain in paired_differences(run.standings, steps)]
        canvas.name_columns(ax, labels, remarks=["", *gains] if gains else [])
        if layout.plot_width(ax) >= _MEAN_WIDTH * len(labels):
            for index, (mean, margin) in enumerate(zip(means, np.nan_to_num(margins), strict=True)):
                ax.annotate(f"{mean:.1f}", (index, mean + margin), **_ABOVE)
        ax.margins(y=0.12)
        ax.grid(False, axis="x")
    return layout.figure_of(ax)


@shared_arguments
def plot_distributions(
    run: RunLike | Distribution | Sequence[Distribution],
    ax: Axes | None = None,
    *,
    title: str | None = None,
    caption: bool = True,
    names: Names = None,
) -> Figure:
    """Draw a histogram of each bot's final scores.

    Args:
        run: A run or its folder, or what `exact` has returned, or a list of such exact results.

    Raises:
        InputError: The run has no games.
    """
    lowest = 0
    if isinstance(run, Run | str | os.PathLike):
        run = data.as_run(run)
        lowest = run.rules.lowest_score
        bots, setting = data.shown_entrants(run, names), data.setting_and_selection(run, names)
    else:
        results = list(run) if isinstance(run, list | tuple) and run else [run]
        for result in results:
            check_type(result, Distribution, "run", "a Run, or what `exact` returns")
        exact = cast(list[Distribution], results)
        bots = data.exact_entrants(exact, names)
        setting = f"{', '.join(dict.fromkeys(one.rules.name for one in exact))}, computed exactly."
    edges, shares = data.histogram(np.array([bot.score_counts for bot in bots]))
    medians = [f"median {bot.figures.median:g}" for bot in bots]
    notes = [setting, histograms_note(bots, edges)]
    with layout.chart(
        ax, "How the scores are spread", notes, histograms_height(bots), title, caption
    ) as ax:
        draw_histograms(ax, bots, edges + lowest, shares, medians)
        ax.set_xlabel("Final score (points)")
    return layout.figure_of(ax)


@shared_arguments
def plot_score_chances(
    run: RunLike,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    caption: bool = True,
    names: Names = None,
) -> Figure:
    """Draw each bot's chance of reaching at least each score, with 95% intervals.

    Raises:
        InputError: The run has no games.
    """
    run = data.as_run(run)
    bots = data.shown_entrants(run, names)
    chances = data.chances_to_reach(np.array([bot.score_counts for bot in bots]))
    lowest = min(int(np.flatnonzero(bot.score_counts)[0]) for bot in bots)
    scores = np.arange(max(0, lowest - 10), chances.shape[1])
    chances, scores = chances[:, scores], scores + run.rules.lowest_score
    lows, highs = data.share_bounds(chances, run.reader.games)
    widest = 100 * float((highs - lows).max()) / 2
    notes = [
        data.setting_and_selection(run, names),
        "Error bars are 95% intervals, staggered to avoid overlap. The widest at any score is "
        f"±{widest:.{decimals(widest)}f} percentage points.",
    ]
    with layout.chart(
        ax, "The chance of reaching a score", notes, layout.PLOT_HEIGHT, title, caption
    ) as ax:
        marked = _error_bar_indexes(scores, len(bots))
        canvas.draw_curves(ax, bots, scores, chances, (lows, highs), marked)
        ax.set(xlabel="Final score (points)", ylabel="Games with at least this score")
        ax.set_ylim(-0.01, 1.02)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return layout.figure_of(ax)


@shared_arguments
def plot_convergence(
    run: RunLike,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    caption: bool = True,
    names: Names = None,
) -> Figure:
    """Draw how each bot's mean settles, and its 95% interval narrows, as games accumulate.

    Raises:
        InputError: The run has no games.
    """
    run = data.as_run(run)
    bots = data.shown_entrants(run, names)
    running = data.tallies(run, bots).running
    # The intervals of the first few games are so wide that they would flatten all the rest.
    shown = running.games >= (10 if running.games[-1] >= 100 else 1)
    games, means, ci95 = running.games[shown], running.means[:, shown], running.ci95[:, shown]
    notes = [
        data.setting_and_selection(run, names),
        "Lines are running means. Error bars are 95% intervals, staggered to avoid overlap.",
    ]
    with layout.chart(ax, "How the means settle", notes, layout.PLOT_HEIGHT, title, caption) as ax:
        marked = _error_bar_indexes(np.log(games), len(bots))
        canvas.draw_curves(ax, bots, games, means, (means - ci95, means + ci95), marked)
        ax.set(xscale="log", xlabel="Games played (log scale)", ylabel=data.mean_label(run))
        ticks = [10**power for power in range(19) if games[0] <= 10**power <= games[-1]]
        ax.set_xticks(ticks, list(map(_short_count, ticks)))
        ax.xaxis.set_minor_locator(NullLocator())
    return layout.figure_of(ax)


def _error_bar_indexes(x: Ints | Floats, bots: int) -> Ints:
    """The indices of evenly spread points of an ascending `x`."""
    count = min(_MAX_ERROR_BARS, _MAX_ERROR_BARS_PER_BOT * bots)
    return np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], count)))


def _short_count(count: int) -> str:
    """A count as `--games` accepts it, such as 10k or 1M."""
    for size, suffix in ((1_000_000, "M"), (1_000, "k")):
        if count >= size:
            return f"{count // size}{suffix}"
    return str(count)


def histograms_height(bots: Sequence[ShownEntrant]) -> float:
    return max(4.4 * len(bots), min(15 + 4.4 * len(bots), 32))


def histograms_note(bots: Sequence[ShownEntrant], edges: Floats) -> str:
    width = counted(round(edges[1] - edges[0]), "point")
    note = f"Height is the share of games, in bins of {width}."
    if len(bots) > 1:
        note += " The dark outline repeats the top row, for comparison."
    return note


def draw_histograms(
    ax: Axes, bots: Sequence[ShownEntrant], edges: Floats, shares: Floats, remarks: Sequence[str]
) -> None:
    """Draw [bot, bin] `shares`, with a remark at the end of each bot's row."""
    floors = np.arange(len(bots), dtype=float)[::-1]
    scale = _PEAK / shares.max()
    for bot, floor, own, remark in zip(bots, floors, shares, remarks, strict=True):
        colour = bot.look.colour
        heights = floor + scale * own
        ax.stairs(
            heights, edges, baseline=floor, fill=True, fc=tint(colour), ec=colour, lw=em(0.11)
        )
        if bot is not bots[0]:
            ax.stairs(floor + scale * shares[0], edges, baseline=floor, color=INK, lw=em(0.06))
        canvas.note_row(ax, floor + _NAME_LEVEL, *remark.split(maxsplit=1), color=MUTED)
    _draw_levels(ax, floors, shares.max(), scale)
    canvas.name_rows(ax, [bot.name for bot in bots], floors + _NAME_LEVEL)
    ax.set(ylabel="Share of games", ylim=(-0.03, len(bots)))
    ax.margins(x=0.06)
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )


def _draw_levels(ax: Axes, floors: Floats, highest: float, scale: float) -> None:
    """Draw a scale line at a round percentage in every row, instead of a y axis."""
    levels = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, highest)
    # A higher line would seem to belong to the row above.
    share = max(level for level in levels if level <= 0.75 * highest)
    for level in floors + scale * share:
        ax.axhline(level, color=FAINT, linewidth=0.8, zorder=0.6)
        text = f"{100 * share:g}%"
        ax.text(0.005, level, text, transform=ax.get_yaxis_transform(), size=small(), **_LEVEL_FONT)
