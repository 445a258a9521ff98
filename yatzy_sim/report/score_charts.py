"""Charts of the final scores."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from yatzy_sim.report.canvas import (
    chart,
    draw_curves,
    figure_of,
    mark_value,
    name_rows,
    note_row,
    plot_height,
    rows_height,
)
from yatzy_sim.report.entrants import (
    mean_label,
    optimum,
    setting_and_selection,
    shown_entrants,
)
from yatzy_sim.report.histograms import draw_histograms, histograms_height, histograms_note
from yatzy_sim.report.style import look
from yatzy_sim.report.tallies import chances_to_reach, histogram, tallies, wilson_bounds
from yatzy_sim.runs.run import Run
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.text_tables import decimals, interval

_MOST_WHISKERS = 60
_MOST_WHISKERS_A_BOT = 12


def plot_means(run: Run, ax: Axes | None = None) -> Figure:
    """Draw each bot's mean score with its 95% interval, against the optimum if that is known.

    Args:
        run: A run, as `tournament`, `match`, `sweep` and `load_run` return it.
        ax: The axes to draw on; by default those of a new figure.

    Returns:
        The figure, which needs no display.

    Raises:
        InputError: The run has no games.
    """
    bots, best = shown_entrants(run), optimum(run)
    key = (
        "A marker is a bot's mean. Its whisker, if wide enough to see, and ± are the 95% interval."
    )
    if best is not None:
        key += " The dashed line is the mean of perfect play in the long run."
    if run.standings.pairs:
        key += " Bots whose whiskers overlap may still differ: see the paired differences."
    notes = [setting_and_selection(run), key]
    with chart(ax, "Mean score", notes, rows_height(bots, 0.48) + 1.2) as ax:
        for row, bot in enumerate(bots):
            mean, ci95 = bot.figures.sharpest_mean
            assert mean is not None
            colour, marker, _ = look(bot.look)
            ax.errorbar(mean, row, xerr=ci95, color=colour, marker=marker, markersize=8, lw=2)
            note_row(ax, row, interval(mean, ci95), weight="bold")
        if best is not None:
            mark_value(ax, best, f"optimum {best:.2f}")
        name_rows(ax, [bot.name for bot in bots], range(len(bots)))
        ax.grid(True, axis="y")
        ax.set(xlabel=mean_label(run), ylim=(len(bots) - 0.4, -0.6))
    return figure_of(ax)


def plot_distributions(run: Run, ax: Axes | None = None) -> Figure:
    """Draw a histogram of each bot's final scores.

    Args:
        run: A run, as `tournament`, `match`, `sweep` and `load_run` return it.
        ax: The axes to draw on; by default those of a new figure.

    Returns:
        The figure, which needs no display.

    Raises:
        InputError: The run has no games.
    """
    bots = shown_entrants(run)
    edges, shares = histogram(np.array([bot.score_counts for bot in bots]))
    medians = [f"median {bot.figures.median:g}" for bot in bots]
    notes = [setting_and_selection(run), histograms_note(bots, edges)]
    with chart(ax, "How the scores are spread", notes, histograms_height(bots)) as ax:
        draw_histograms(ax, bots, edges, shares, medians)
        ax.set_xlabel("Final score (points)")
    return figure_of(ax)


def plot_score_chances(run: Run, ax: Axes | None = None) -> Figure:
    """Draw each bot's chance of reaching at least each score, with 95% intervals.

    Args:
        run: A run, as `tournament`, `match`, `sweep` and `load_run` return it.
        ax: The axes to draw on; by default those of a new figure.

    Returns:
        The figure, which needs no display.

    Raises:
        InputError: The run has no games.
    """
    bots = shown_entrants(run)
    chances = chances_to_reach(np.array([bot.score_counts for bot in bots]))
    lowest = min(int(np.flatnonzero(bot.score_counts)[0]) for bot in bots)
    scores = np.arange(max(0, lowest - 10), chances.shape[1])
    chances = chances[:, scores]
    lows, highs = wilson_bounds(chances, run.reader.games)
    widest = 100 * float((highs - lows).max()) / 2
    notes = [
        setting_and_selection(run),
        "Whiskers are 95% intervals, drawn for each bot in turn. The widest at any score is "
        f"±{widest:.{decimals(widest)}f} percentage points.",
    ]
    with chart(ax, "The chance of reaching a score", notes, plot_height(bots)) as ax:
        draw_curves(ax, bots, scores, chances, lows, highs, _whisker_places(scores, len(bots)))
        ax.set(xlabel="Final score (points)", ylabel="Games with at least this score")
        ax.set_ylim(-0.01, 1.02)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return figure_of(ax)


def plot_convergence(run: Run, ax: Axes | None = None) -> Figure:
    """Draw how each bot's mean settles, and its 95% interval narrows, as games accumulate.

    Args:
        run: A run, as `tournament`, `match`, `sweep` and `load_run` return it.
        ax: The axes to draw on; by default those of a new figure.

    Returns:
        The figure, which needs no display.

    Raises:
        InputError: The run has no games.
    """
    bots, running = shown_entrants(run), tallies(run).running
    # The intervals of the first few games are so wide that they would flatten all the rest.
    shown = running.games >= (10 if running.games[-1] >= 100 else 1)
    games, means, ci95 = running.games[shown], running.means[:, shown], running.ci95[:, shown]
    notes = [
        setting_and_selection(run),
        "A line is a bot's mean so far. Whiskers are 95% intervals, drawn for each bot in turn.",
    ]
    with chart(ax, "How the means settle", notes, plot_height(bots)) as ax:
        places = _whisker_places(np.log(games), len(bots))
        draw_curves(ax, bots, games, means, means - ci95, means + ci95, places)
        ax.set(xscale="log", xlabel="Games played (log scale)", ylabel=mean_label(run))
        ticks = [10**power for power in range(19) if games[0] <= 10**power <= games[-1]]
        ax.set_xticks(ticks, list(map(_short_count, ticks)))
        ax.xaxis.set_minor_locator(NullLocator())
    return figure_of(ax)


def _whisker_places(x: Ints | Floats, bots: int) -> Ints:
    """The indices of evenly spread points of an ascending `x`."""
    count = min(_MOST_WHISKERS, _MOST_WHISKERS_A_BOT * bots)
    return np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], count)))


def _short_count(count: int) -> str:
    """As `--games` would take it."""
    for size, suffix in ((1_000_000, "M"), (1_000, "k")):
        if count >= size:
            return f"{count // size}{suffix}"
    return str(count)
