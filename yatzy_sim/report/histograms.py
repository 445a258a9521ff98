"""A histogram for each bot, in rows on one scale."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from yatzy_sim.report.canvas import name_rows, note_row, rows_height
from yatzy_sim.report.entrants import ShownEntrant
from yatzy_sim.report.style import FAINT, INK, MUTED, look, tint
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.text import counted

_PEAK = 0.88  # of a row's height
_NAME_LEVEL = 0.15  # likewise: low, so that a name is not read together with the scale's label
_LEVEL_TYPE: dict[str, Any] = {
    "color": MUTED,
    "size": 8,
    "va": "center",
    "bbox": {"color": "white", "pad": 1},
}


def histograms_height(bots: Sequence[ShownEntrant]) -> float:
    return max(rows_height(bots, 0.6), min(2.0 + 0.6 * len(bots), 4.4)) + 1.1


def histograms_note(bots: Sequence[ShownEntrant], edges: Floats) -> str:
    note = (
        f"Height is the share of games, in bins of {counted(round(edges[1] - edges[0]), 'point')}."
    )
    return note + " The dark outline repeats the top row, for comparison." * (len(bots) > 1)


def draw_histograms(
    ax: Axes, bots: Sequence[ShownEntrant], edges: Floats, shares: Floats, remarks: Sequence[str]
) -> None:
    """Draw [bot, bin] `shares`, with a remark at the end of each bot's row."""
    floors = np.arange(len(bots), dtype=float)[::-1]
    scale = _PEAK / shares.max()
    for bot, floor, own, remark in zip(bots, floors, shares, remarks, strict=True):
        colour = look(bot.look).colour
        heights = floor + scale * own
        ax.stairs(heights, edges, baseline=floor, fill=True, fc=tint(colour), ec=colour, lw=1.1)
        if bot is not bots[0]:
            ax.stairs(floor + scale * shares[0], edges, baseline=floor, color=INK, linewidth=0.6)
        note_row(ax, floor + _NAME_LEVEL, remark, color=MUTED)
    _draw_levels(ax, floors, shares.max(), scale)
    name_rows(ax, [bot.name for bot in bots], floors + _NAME_LEVEL)
    ax.set_ylim(-0.03, len(bots))
    ax.margins(x=0.06)
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )


def _draw_levels(ax: Axes, floors: Floats, highest: float, scale: float) -> None:
    """A line at a round share in every row, which stands in for a y axis."""
    levels = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, highest)
    # Any higher, and it would seem to belong to the row above.
    share = max(level for level in levels if level <= 0.75 * highest)
    for level in floors + scale * share:
        ax.axhline(level, color=FAINT, linewidth=0.8, zorder=0.6)
        ax.text(
            0.005, level, f"{100 * share:g}%", transform=ax.get_yaxis_transform(), **_LEVEL_TYPE
        )
