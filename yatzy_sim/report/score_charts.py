"""Charts of the final scores."""

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from yatzy_sim.report.canvas import (
    bot_legend,
    chart,
    figure_of,
    line_style,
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
from yatzy_sim.report.histograms import draw_histograms, histograms_height
from yatzy_sim.report.style import FAINT, look
from yatzy_sim.report.tallies import chances_to_reach, histogram, tallies
from yatzy_sim.runs.run import Run
from yatzy_sim.support.text_tables import interval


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
    notes = [f"{setting_and_selection(run)} ± is a 95% interval."]
    with chart(ax, "Mean score", notes, rows_height(bots, 0.48) + 1.2) as ax:
        for row, bot in enumerate(bots):
            mean, ci95 = bot.figures.sharpest_mean
            assert mean is not None
            colour, marker, _ = look(bot.look)
            ax.errorbar(
                mean, row, xerr=ci95, color=colour, marker=marker, markersize=9, linewidth=2
            )
            note_row(ax, row, interval(mean, ci95), weight="bold")
            if best is not None:
                ax.hlines(row, mean, best, color=colour, alpha=0.22, linewidth=7, zorder=1)
        if best is None:
            ax.hlines(range(len(bots)), *ax.get_xlim(), color=FAINT, linewidth=0.8, zorder=0)
        else:
            mark_value(ax, best, f"optimum {best:.2f}")
        name_rows(ax, [bot.name for bot in bots], range(len(bots)))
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
    notes = [setting_and_selection(run)]
    with chart(ax, "How the scores are spread", notes, histograms_height(bots)) as ax:
        draw_histograms(ax, bots, edges, shares, medians)
        ax.set_xlabel("Final score (points)")
    return figure_of(ax)


def plot_score_chances(run: Run, ax: Axes | None = None) -> Figure:
    """Draw each bot's chance of reaching at least each score.

    Args:
        run: A run, as `tournament`, `match`, `sweep` and `load_run` return it.
        ax: The axes to draw on; by default those of a new figure.

    Returns:
        The figure, which needs no display.

    Raises:
        InputError: The run has no games.
    """
    bots = shown_entrants(run)
    lowest = min(int(np.flatnonzero(bot.score_counts)[0]) for bot in bots)
    notes = [setting_and_selection(run)]
    with chart(ax, "The chance of reaching a score", notes, plot_height(bots)) as ax:
        for bot in reversed(bots):
            chances = chances_to_reach(bot.score_counts)
            scores = np.arange(max(0, lowest - 10), len(chances))
            sns.lineplot(x=scores, y=chances[scores], estimator=None, ax=ax, **line_style(bot))
        ax.set(xlabel="Final score (points)", ylabel="Games with at least this score")
        ax.set_ylim(-0.01, 1.02)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        bot_legend(ax, bots)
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
    notes = [f"{setting_and_selection(run)} Bands are 95% intervals."]
    with chart(ax, "How the means settle", notes, plot_height(bots)) as ax:
        for bot, mean, margin in zip(bots, means, ci95, strict=True):
            colour, marker, _ = look(bot.look)
            sns.lineplot(x=games, y=mean, estimator=None, ax=ax, **line_style(bot))
            ax.plot(games[-1], mean[-1], color=colour, marker=marker)
            opacity = 0.18 if len(bots) <= 4 else 0.07
            ax.fill_between(games, mean - margin, mean + margin, color=colour, alpha=opacity, lw=0)
        ax.set(xscale="log", xlabel="Games played (log scale)", ylabel=mean_label(run))
        ticks = [10**power for power in range(19) if games[0] <= 10**power <= games[-1]]
        ax.set_xticks(ticks, list(map(_short_count, ticks)))
        ax.xaxis.set_minor_locator(NullLocator())
        bot_legend(ax, bots)
    return figure_of(ax)


def _short_count(count: int) -> str:
    """As `--games` would take it."""
    for size, suffix in ((1_000_000, "M"), (1_000, "k")):
        if count >= size:
            return f"{count // size}{suffix}"
    return str(count)
