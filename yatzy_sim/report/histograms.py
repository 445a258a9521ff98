"""A histogram for each bot: laid over each other if they are few, and in rows if they are many."""

from collections.abc import Sequence

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from yatzy_sim.report.canvas import bot_legend, name_rows, note_row, plot_height, rows_height
from yatzy_sim.report.entrants import ShownEntrant
from yatzy_sim.report.style import MUTED, look
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.text import counted

_MOST_OVERLAID = 4
_PEAK = 0.92  # of a row's height


def histograms_height(bots: Sequence[ShownEntrant]) -> float:
    return plot_height(bots) if len(bots) <= _MOST_OVERLAID else rows_height(bots, 0.55) + 1.1


def draw_histograms(
    ax: Axes, bots: Sequence[ShownEntrant], edges: Floats, shares: Floats, remarks: Sequence[str]
) -> None:
    """Draw [bot, bin] `shares`, with a remark beside each bot's name."""
    label = f"Share of games, in bins of {counted(round(edges[1] - edges[0]), 'point')}"
    if len(bots) <= _MOST_OVERLAID:
        _overlay(ax, bots, edges, shares)
        bot_legend(ax, bots, remarks)
        ax.set_ylabel(label)
    else:
        _stack(ax, bots, edges, shares, remarks)
        ax.set_ylabel(f"{label} (highest: {shares.max():.1%})")
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )


def _overlay(ax: Axes, bots: Sequence[ShownEntrant], edges: Floats, shares: Floats) -> None:
    for bot, weights in reversed(list(zip(bots, shares, strict=True))):
        colour = look(bot.look).colour
        sns.histplot(
            x=edges[:-1] + 0.5,
            weights=weights,
            bins=edges.tolist(),
            element="step",
            color=colour,
            edgecolor=colour,
            alpha=0.2,
            linewidth=1.6,
            ax=ax,
        )
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0 if shares.max() > 0.03 else 1))
    ax.grid(False, axis="x")


def _stack(
    ax: Axes, bots: Sequence[ShownEntrant], edges: Floats, shares: Floats, remarks: Sequence[str]
) -> None:
    floors = np.arange(len(bots), dtype=float)[::-1]
    heights = shares / shares.max() * _PEAK
    for bot, floor, height, remark in zip(bots, floors, heights, remarks, strict=True):
        colour = look(bot.look).colour
        ax.stairs(floor + height, edges, baseline=floor, fill=True, color=colour, alpha=0.55, lw=0)
        ax.stairs(floor + height, edges, baseline=floor, color=colour, linewidth=1)
        note_row(ax, floor + 0.3, remark, color=MUTED)
    name_rows(ax, [bot.name for bot in bots], floors + 0.3)
    ax.set_ylim(-0.1, len(bots))
