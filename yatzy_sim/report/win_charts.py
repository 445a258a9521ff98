"""Charts of who wins."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from yatzy_sim.report.canvas import (
    chart,
    figure_of,
    heat_map,
    mark_value,
    name_heat_rows,
    name_rows,
    note_row,
    rows_height,
)
from yatzy_sim.report.entrants import check_run, setting_and_selection, shown_entrants, win_chances
from yatzy_sim.report.style import DIVERGING, INK, MUTED, look, whole_percent, wrapped
from yatzy_sim.runs.figures import Wins
from yatzy_sim.runs.run import Run
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text_tables import interval

_MOST_NAMED_COLUMNS = 4
_SEAT_ROW = 0.6  # of the height of a player's own row


def plot_win_chances(run: Run, ax: Axes | None = None) -> Figure:
    """Draw the chance that one bot outscores another, when each has dice of its own.

    Args:
        run: A run, as `tournament`, `match`, `sweep` and `load_run` return it.
        ax: The axes to draw on; by default those of a new figure.

    Returns:
        The figure, which needs no display.

    Raises:
        InputError: The run has no games, has a single entrant or is a match.
    """
    bots = shown_entrants(run)
    if run.manifest.kind == "match":
        raise InputError("The players of a match shared a table. plot_win_shares shows who won.")
    if len(bots) < 2:
        raise InputError("Chances to win need two entrants that have games.")
    names = [bot.name for bot in bots]
    columns = [wrapped(name, 60 // len(bots)) for name in names]
    if len(bots) > _MOST_NAMED_COLUMNS or any(column.count("\n") > 1 for column in columns):
        columns = [str(rank) for rank in range(1, len(bots) + 1)]
        names = [f"{rank}. {name}" for rank, name in zip(columns, names, strict=True)]
    height = rows_height(bots, 0.55) + 1.5
    notes = [
        setting_and_selection(run),
        "In one game, with dice of one's own. Blue is better than even, and orange is worse.",
    ]
    with chart(ax, "Who beats whom", notes, height) as ax:
        chances = 100 * win_chances(bots)
        heat_map(
            ax, chances, lambda win: f"{whole_percent(win)}%", cmap=DIVERGING, vmin=0, vmax=100
        )
        ax.set_xticks(np.arange(len(bots)) + 0.5, columns)
        name_heat_rows(ax, bots, names)
        ax.set_xlabel("The chance that the row's bot outscores the column's")
    return figure_of(ax)


def plot_win_shares(run: Run, ax: Axes | None = None) -> Figure:
    """Draw each player's share of a match's wins with its 95% interval, overall and by seat.

    Args:
        run: A run, as `tournament`, `match`, `sweep` and `load_run` return it.
        ax: The axes to draw on; by default those of a new figure.

    Returns:
        The figure, which needs no display.

    Raises:
        InputError: The run has no games, or is no match.
    """
    check_run(run)
    if run.manifest.kind != "match":
        raise InputError(f"{run.path} is not a match. plot_win_chances shows who beats whom.")
    bots = shown_entrants(run)
    block = 1.7 + _SEAT_ROW * len(bots)
    notes = [
        setting_and_selection(run),
        "A strong bar is a player's share of the wins, and a pale one is its share in one seat. "
        "Whiskers and ± are 95% intervals. A tie splits the win.",
    ]
    with chart(ax, "Who wins", notes, max(0.3 * block * len(bots), rows_height(bots)) + 1.2) as ax:
        tops = block * np.arange(len(bots))
        for bot, top in zip(bots, tops, strict=True):
            colour, wins = look(bot.look).colour, run.standings.wins[bot.place]
            _share_bar(ax, top, wins, height=0.9, color=colour)
            note_row(ax, top, _share_text(wins), weight="bold")
            for seat, own in enumerate(wins.by_seat):
                row = top + 0.85 + _SEAT_ROW * seat
                _share_bar(ax, row, own, height=0.75 * _SEAT_ROW, color=colour, alpha=0.4)
                note_row(ax, row, f"seat {seat}: {_share_text(own)}", color=MUTED, size=8.5)
        mark_value(ax, 1 / len(bots), "even share")
        name_rows(ax, [bot.name for bot in bots], tops)
        ax.set(xlabel="Share of games won", ylim=(block * len(bots) - 0.8, -0.8))
        ax.set_xlim(0, min(1, ax.get_xlim()[1]))
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.locator_params(axis="x", steps=[1, 2, 5, 10])
    return figure_of(ax)


def _share_bar(ax: Axes, row: float, wins: Wins, **style: Any) -> None:
    if wins.win_share is not None:
        whisker = {"ecolor": INK, "elinewidth": 1, "capsize": 2}
        ax.barh(row, wins.win_share, xerr=wins.ci95, error_kw=whisker, linewidth=0, **style)


def _share_text(wins: Wins) -> str:
    share, ci95 = wins.in_percent
    return interval(share, ci95 or None, unit="%")  # no wins at all is not a precise zero
