"""The chart of paired differences: which gaps in the ranking are more than luck."""

import math
from collections.abc import Sequence
from itertools import combinations, pairwise

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import SymmetricalLogLocator

from yatzy_sim.report.canvas import (
    chart,
    figure_of,
    label_rows,
    labels_height,
    mark_value,
    note_row,
)
from yatzy_sim.report.entrants import setting_and_selection, shown_entrants
from yatzy_sim.report.style import MUTED, look, wrapped
from yatzy_sim.runs.differences import TOO_CLOSE, Difference, paired_differences
from yatzy_sim.runs.run import Run
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text_tables import interval

_MOST_FOR_ALL_PAIRS = 4
_MOST_LINEAR_RATIO = 30  # of the widest gap to the narrowest, which is then about a dot wide


def plot_differences(run: Run, ax: Axes | None = None) -> Figure:
    """Draw how far each bot leads another on the same dice, with the 95% interval of the lead.

    Up to four bots are compared in all pairs, and more with their neighbours in the ranking.

    Args:
        run: A run, as `tournament`, `sweep` and `load_run` return it.
        ax: The axes to draw on; by default those of a new figure.

    Returns:
        The figure, which needs no display.

    Raises:
        InputError: The run has no games, has a single entrant or is a match.
    """
    bots = shown_entrants(run)
    if run.manifest.kind == "match":
        raise InputError(
            "The players of a match had different dice. plot_win_shares shows who won."
        )
    if len(bots) < 2:
        raise InputError("Differences need two entrants that have games.")
    every_pair = len(bots) <= _MOST_FOR_ALL_PAIRS
    pairs = list(combinations(bots, 2) if every_pair else pairwise(bots))
    leads = paired_differences(run.standings, [(a.name, b.name) for a, b in pairs])
    labels = [f"{wrapped(a.name)}\n{wrapped(f'over {b.name}', 37)}" for a, b in pairs]
    notes = [
        setting_and_selection(run) + " Each against the next in the ranking." * (not every_pair),
        "A dot is one bot's lead over another on the same dice. Its whisker and ± are the 95% "
        f"interval. A hollow dot's whisker reaches zero: {TOO_CLOSE}.",
    ]
    height = labels_height(labels, least=0) + 0.1 * len(pairs) + 1.2
    with chart(ax, "Which differences are real", notes, height) as ax:
        is_log = _scale_axis(ax, leads)
        for row, ((leader, _), lead) in enumerate(zip(pairs, leads, strict=True)):
            _draw_lead(ax, row, lead, look(leader.look).colour)
        mark_value(ax, 0, "no difference")
        label_rows(ax, labels, range(len(pairs)))
        ax.grid(True, axis="y")
        kind = "Luck-adjusted lead" if run.manifest.luck_adjust else "Lead"
        unit = "points, on a log scale away from zero" if is_log else "points"
        ax.set(xlabel=f"{kind} in mean score ({unit})", ylim=(len(pairs) - 0.4, -0.6))
    return figure_of(ax)


def _draw_lead(ax: Axes, row: int, lead: Difference, colour: str) -> None:
    face = "white" if lead.is_too_close else colour
    ax.errorbar(
        lead.points, row, xerr=lead.ci95, fmt="o", color=colour, mfc=face, ms=8, mew=1.6, lw=2
    )
    figure = interval(*lead, sign="+")
    if lead.is_too_close:
        verdict = "no game differs" if lead.ci95 == 0 else TOO_CLOSE
        note_row(ax, row, f"{figure}\n{verdict}", color=MUTED)
    else:
        note_row(ax, row, figure, weight="bold")


def _scale_axis(ax: Axes, leads: Sequence[Difference]) -> bool:
    """Use a log scale if a wide gap would press the narrow ones against zero, and say if so."""
    reaches = [lead.points + lead.ci95 for lead in leads if lead.ci95]
    if not reaches or max(reaches) <= _MOST_LINEAR_RATIO * min(reaches):
        return False
    linear = 10.0 ** round(math.log10(max(min(reaches), max(reaches) / 1000)))
    ax.set_xscale("symlog", linthresh=linear, linscale=0.6)
    ax.xaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=linear))
    ax.xaxis.set_major_formatter(lambda tick, _: f"{tick:g}".replace("-", "\N{MINUS SIGN}"))
    return True
