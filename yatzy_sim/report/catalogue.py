"""The charts of a report, in order, each with a line on how to read it."""

from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.figure import Figure

from yatzy_sim.report.card_charts import plot_boxes, plot_scratches, plot_upper_totals
from yatzy_sim.report.difference_chart import plot_differences
from yatzy_sim.report.score_charts import (
    plot_convergence,
    plot_distributions,
    plot_means,
    plot_score_chances,
)
from yatzy_sim.report.sweep_chart import plot_sweep
from yatzy_sim.report.win_charts import plot_win_chances, plot_win_shares
from yatzy_sim.runs.run import Run


@dataclass(frozen=True)
class Chart:
    """One chart of the report: what draws it, how to read it, and which runs it suits."""

    plot: Callable[[Run], Figure]
    reading: str
    suits: Callable[[Run], bool] = lambda run: True

    @property
    def name(self) -> str:
        """The name of its files."""
        return self.plot.__name__.removeprefix("plot_")


def _has_pairs(run: Run) -> bool:
    return bool(run.standings.pairs)


CHARTS = (
    Chart(
        plot_win_shares,
        "The strong bar is a player's share of all wins, and the pale bars are its share in each "
        "seat. Seat 0 moves first. A whisker clear of the dashed line means more than luck.",
        lambda run: run.manifest.kind == "match",
    ),
    Chart(
        plot_sweep,
        "Every point of the grid played the same dice, and the best is marked in orange. Any point "
        "that is too close to call may be as good. Look for a broad top rather than a lone peak, "
        "and quote the figure from fresh games.",
        lambda run: bool(run.manifest.sweep),
    ),
    Chart(
        plot_means,
        "Further right is better. Each interval is that of one bot's mean, taken alone. With few "
        "games, luck can carry a mean past the optimum.",
    ),
    Chart(
        plot_differences,
        "Both bots of a pair played the same dice, so the luck that they shared cancels. A whisker "
        "clear of the dashed line means more than luck. A close call needs more games.",
        _has_pairs,
    ),
    Chart(
        plot_distributions,
        "The higher the shape, the more games ended on that score. Separate humps come from "
        "large all-or-nothing prizes, such as a bonus or a Yatzy.",
    ),
    Chart(
        plot_score_chances,
        "Pick a score and read upwards for the chance of getting at least that much. Where two "
        "lines cross by more than their whiskers, the better bot depends on the score you need.",
    ),
    Chart(
        plot_boxes,
        "These are the best bot's mean points in each box. Any other bot has a row of differences "
        "from them: orange where it scores less, and blue where it scores more.",
    ),
    Chart(
        plot_upper_totals,
        "This is the sum of the upper boxes. On a card with a bonus, games to the right of the "
        "dashed line earn it, and a bot that plays for it piles up just past the line.",
        lambda run: bool(run.rules.upper_faces.any()),
    ),
    Chart(
        plot_scratches,
        "Each figure is the percentage of games that ended with a zero in that box. Good bots "
        "scratch too, but they choose boxes that are cheap or seldom made.",
    ),
    Chart(
        plot_win_chances,
        "Read along a row for that bot's chance of outscoring each other one, on dice of its own. "
        "Blue is better than even. Opposite cells fall short of 100% by the ties.",
        _has_pairs,
    ),
    Chart(
        plot_convergence,
        "Each line is the mean of the games so far. It takes a hundred "
        "times the games to make its interval ten times narrower.",
    ),
)
