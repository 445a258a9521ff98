"""The charts of a report, in order, each with a line on how to read it."""

from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.figure import Figure

from yatzy_sim.report.card_charts import plot_boxes, plot_scratches, plot_upper_totals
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


CHARTS = (
    Chart(
        plot_win_shares,
        "The strong bar is a player's share of all wins, and the pale bars are its share in each "
        "seat. Seat 0 moves first. A whisker clear of the dashed line means more than luck.",
        lambda run: run.manifest.kind == "match",
    ),
    Chart(
        plot_sweep,
        "Every point of the grid played the same dice, and the winner is marked in orange. Look "
        "for a broad top rather than a lone peak, and quote the figure from fresh games.",
        lambda run: bool(run.manifest.sweep),
    ),
    Chart(
        plot_means,
        "Further right is better. Whiskers are 95% intervals, and a marker may hide a narrow one. "
        "Where the card's optimum is known, the pale bar is the distance to it.",
    ),
    Chart(
        plot_distributions,
        "The higher the outline, the more games ended on that score. Separate humps come from "
        "large all-or-nothing prizes, such as a bonus or a Yatzy.",
    ),
    Chart(
        plot_score_chances,
        "Pick a score and read upwards for the chance of getting at least that much. Where two "
        "lines cross, the better bot depends on the score that you need.",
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
        lambda run: run.manifest.kind != "match" and len(run.reader.present) > 1,
    ),
    Chart(
        plot_convergence,
        "Each line is the mean of the games so far, inside its 95% interval. It takes a hundred "
        "times the games to make the interval ten times narrower.",
    ),
)
