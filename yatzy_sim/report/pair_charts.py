"""Charts of how the bots do against each other."""

import math
import os
from collections.abc import Sequence
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, SymmetricalLogLocator

from yatzy_sim.report import canvas, data, layout
from yatzy_sim.report.data import Names, RunLike, ShownEntrant
from yatzy_sim.report.style import (
    DIVERGING,
    INK,
    LETTER,
    LOOKS,
    MUTED,
    chart_width,
    em,
    house_style,
    small,
    whole_percent,
    wrapped,
)
from yatzy_sim.runs.leaderboard import measure_in
from yatzy_sim.runs.league_standings import League, load_league, rating_text
from yatzy_sim.runs.measure import Measure, figure_text
from yatzy_sim.runs.run import Run
from yatzy_sim.runs.standings import TOO_CLOSE, Difference, paired_differences
from yatzy_sim.store.figures import Wins
from yatzy_sim.store.league_file import Rating
from yatzy_sim.support.arguments import shared_arguments
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError, check_type

_MAX_FOR_ALL_PAIRS = 4
_MAX_LINEAR_RATIO = 30  # of the widest gap to the narrowest, above which a log scale is used
_MAX_NAMED_COLUMNS = 4
_MAX_FULL_ROWS = 14  # in a larger league, each bot gets one line
_BOUND_MARKERS = {None: "o", "at least": ">", "at most": "<"}
_SEAT_ROW = 0.6  # of the height of a player's own row


@shared_arguments
def plot_differences(
    run: RunLike,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    caption: bool = True,
    names: Names = None,
) -> Figure:
    """Draw how far each bot leads another on the same dice, with the 95% interval of the lead.

    Up to four bots are compared in all pairs, and more only with the next in the ranking.

    Raises:
        InputError: The run has no games, has a single bot or is a match.
    """
    run = data.as_run(run)
    bots = _bots_to_pair(run, names)
    measure = measure_in(run.manifest)
    every_pair = len(bots) <= _MAX_FOR_ALL_PAIRS
    pairs = list(combinations(bots, 2) if every_pair else pairwise(bots))
    leads = paired_differences(run.standings, [(a.figures.name, b.figures.name) for a, b in pairs])
    notes = [
        data.setting_and_selection(run, names),
        "A dot is one bot's lead over another on the same dice. Error bars and ± are 95% "
        f"intervals. A dot is hollow if its interval includes zero: {TOO_CLOSE}.",
    ]
    if not every_pair:
        notes[0] += " Each bot is compared with the next in the ranking."
    height = 4 * len(pairs) + 1
    with layout.chart(ax, "Which differences are real", notes, height, title, caption) as ax:
        is_log = _scale_axis(ax, leads)
        for row, ((leader, _), lead) in enumerate(zip(pairs, leads, strict=True)):
            _draw_lead(ax, row, lead, leader.look.colour, measure)
        canvas.mark_value(ax, 0, "no difference")
        labels = [f"{wrapped(a.name)}\n{wrapped(f'over {b.name}')}" for a, b in pairs]
        canvas.label_rows(ax, labels, range(len(pairs)))
        ax.grid(True, axis="y")
        kind = "Luck-adjusted lead" if run.manifest.luck_adjust else "Lead"
        what = "mean score (points)" if measure == "points" else "share of the win"
        scale = ", on a log scale away from zero" if is_log else ""
        ax.set(xlabel=f"{kind} in {what}{scale}", ylabel="Pair of bots")
        canvas.show_shares(ax.xaxis, measure)
        ax.set_ylim(len(pairs) - 0.4, -0.6)
    return layout.figure_of(ax)


def _bots_to_pair(run: Run, names: Names) -> list[ShownEntrant]:
    bots = data.shown_entrants(run, names)
    if run.manifest.kind == "match":
        raise InputError("This run is a match. plot_win_shares shows who won.")
    if len(bots) < 2:
        raise InputError("Charts of pairs need two bots that have games.")
    return bots


def _draw_lead(ax: Axes, row: int, lead: Difference, colour: str, measure: Measure) -> None:
    face = "white" if lead.is_too_close else colour
    sizes: dict[str, Any] = {"ms": em(0.8), "mew": em(0.16), "lw": em(0.2)}
    ax.errorbar(lead.points, row, xerr=lead.ci95, fmt="o", color=colour, mfc=face, **sizes)
    *parts, last = canvas.split_interval(figure_text(measure, *lead, sign="+"))
    if lead.is_too_close:
        canvas.note_row(ax, row, *parts, f"{last}\ntoo close", "to call", color=MUTED)
    else:
        canvas.note_row(ax, row, *parts, last, weight="bold")


def _scale_axis(ax: Axes, leads: Sequence[Difference]) -> bool:
    """Switch to a log scale if a wide gap would hide the narrow ones. Return True if it did."""
    ends = [lead.points + lead.ci95 for lead in leads if lead.ci95]
    if not ends or max(ends) <= _MAX_LINEAR_RATIO * min(ends):
        return False
    linear = 10.0 ** round(math.log10(max(min(ends), max(ends) / 1000)))
    ax.set_xscale("symlog", linthresh=linear, linscale=0.6)
    ax.xaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=linear))
    ax.xaxis.set_major_formatter(lambda tick, _: f"{tick:g}".replace("-", "\N{MINUS SIGN}"))
    return True


@shared_arguments
def plot_win_chances(
    run: RunLike,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    caption: bool = True,
    names: Names = None,
) -> Figure:
    """Draw the chance that one bot outscores another, when each rolls its own dice.

    Raises:
        InputError: The run has no games, has a single bot or is a match.
    """
    run = data.as_run(run)
    bots = _bots_to_pair(run, names)
    notes = [
        data.setting_and_selection(run, names),
        "In one game, where each bot rolls its own dice. Blue is above 50%, and orange is below.",
    ]
    with layout.chart(ax, "Who beats whom", notes, 4 * len(bots) + 3, title, caption) as ax:
        rows = [bot.name for bot in bots]
        columns = [wrapped(name, round(0.5 * chart_width() / LETTER / len(bots))) for name in rows]
        if len(bots) > _MAX_NAMED_COLUMNS or any(column.count("\n") > 1 for column in columns):
            columns = [str(rank) for rank in range(1, len(bots) + 1)]
            rows = [f"{rank}. {name}" for rank, name in zip(columns, rows, strict=True)]
        chances = 100 * data.win_chances(bots)
        mesh = canvas.heat_map(ax, chances, cmap=DIVERGING, vmin=0, vmax=100)
        ax.set_xticks(np.arange(len(bots)) + 0.5, columns)
        canvas.name_heat_rows(ax, bots, rows)
        ax.set_xlabel("Opponent\nThe chance that the bot outscores it (%)")
        canvas.fill_cells(ax, mesh, chances, whole_percent)
    return layout.figure_of(ax)


@shared_arguments
def plot_win_shares(
    run: RunLike,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    caption: bool = True,
    names: Names = None,
) -> Figure:
    """Draw each player's share of a match's wins with its 95% interval, overall and by seat.

    The shares are luck-adjusted if the run is.

    Raises:
        InputError: The run has no games, or is not a match.
    """
    run = data.as_run(run)
    if run.manifest.kind != "match":
        raise InputError(f"{run.path} is not a match. plot_win_chances shows who beats whom.")
    bots = data.shown_entrants(run, names)
    seats = len(run.manifest.strategies)
    block = 1.7 + _SEAT_ROW * seats
    notes = [
        data.setting_and_selection(run, names),
        "A dark bar is a player's share of the wins, and a pale one is its share in one seat. "
        "Error bars and ± are 95% intervals. A tie splits the win.",
    ]
    height = 2.2 * block * len(bots)
    with layout.chart(ax, "Who wins", notes, height, title, caption) as ax:
        tops = block * np.arange(len(bots))
        for bot, top in zip(bots, tops, strict=True):
            colour, wins = bot.look.colour, run.standings.wins[bot.index]
            _share_bar(ax, top, wins, height=0.9, color=colour)
            canvas.note_row(ax, top, _share_text(wins), weight="bold")
            for seat, own in enumerate(wins.by_seat):
                row = top + 0.85 + _SEAT_ROW * seat
                _share_bar(ax, row, own, height=0.75 * _SEAT_ROW, color=colour, alpha=0.4)
                text = f"seat {seat}: {_share_text(own)}"
                canvas.note_row(ax, row, text, color=MUTED, size=small())
        canvas.mark_value(ax, 1 / seats, "even share")
        canvas.name_rows(ax, [bot.name for bot in bots], tops + _SEAT_ROW * seats / 2)
        adjusted = ", luck-adjusted" if run.manifest.luck_adjust else ""
        ax.set(
            xlabel=f"Share of games won{adjusted}",
            ylabel="Bot",
            ylim=(block * len(bots) - 0.8, -0.8),
        )
        ax.set_xlim(0, min(1, ax.get_xlim()[1]))
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.locator_params(axis="x", steps=[1, 2, 5, 10])
    return layout.figure_of(ax)


def _share_bar(ax: Axes, row: float, wins: Wins, **style: Any) -> None:
    share, ci95 = wins.sharpest_share
    if share is not None:
        error_bar = {"ecolor": INK, "elinewidth": em(0.1), "capsize": em(0.2)}
        ax.barh(row, share, xerr=ci95, error_kw=error_bar, linewidth=0, **style)


def _share_text(wins: Wins) -> str:
    return figure_text("win", *wins.sharpest_share)


@shared_arguments
def plot_league(
    league: League | str | os.PathLike[str],
    *,
    title: str | None = None,
    caption: bool = True,
    names: Names = None,
) -> Figure:
    """Draw a league's ratings with their 95% intervals, beside each pair's share of the wins.

    Args:
        league: What `league` returned, or the league's folder.
        names: The bots to draw, or a dict from their names to labels. By default, all of them.

    Raises:
        InputError: The league has no ratings, because too many of its bots failed.
    """
    check_type(league, League | str | os.PathLike, "league", "a League, or its folder")
    league = league if isinstance(league, League) else load_league(Path(league))
    if not league.pairs:
        raise InputError("The league has no ratings to draw.")
    everyone = [bot.name for bot in league.strategies]
    wanted = data.chosen(everyone, names)
    places = [place for place, name in enumerate(everyone) if name in wanted]
    bots, ranks = [league.strategies[place] for place in places], [str(one + 1) for one in places]
    notes = [
        f"{league.setting}. Error bars and ± are 95% intervals.",
        "A square is its row's share of the wins against its column. Blue is above 50%, and "
        "orange is below.",
    ]
    if any(bot.bound for bot in bots):
        notes[0] += " A triangle is a bound, and points to where the rating lies."
    labels = [f"{place + 1}. {data.label_of(everyone[place], names)}" for place in places]
    with house_style():
        ratings, shares = layout.new_panels([10, 17])
        _draw_ratings(ratings, bots, labels)
        _draw_shares(shares, 100 * league.shares()[np.ix_(places, places)], ranks)
        height = layout.compact(3 * min(len(bots), _MAX_FULL_ROWS))
        layout.finish({ratings: height, shares: height}, "The league", notes, title, caption)
    return layout.figure_of(ratings)


def _draw_ratings(ax: Axes, bots: Sequence[Rating], labels: Sequence[str]) -> None:
    middles = np.arange(len(bots)) + 0.5
    # A far-off bound would squeeze the other ratings together, so it is drawn nearer to them.
    ends = [
        one.rating + side * one.ci95
        for one in bots
        if one.ci95 and not one.bound
        for side in (-1, 1)
    ]
    low, high = (min(ends), max(ends)) if ends else (-math.inf, math.inf)
    room = high - low
    for middle, bot in zip(middles, bots, strict=True):
        marker, colour = _BOUND_MARKERS[bot.bound], LOOKS[0].colour
        lowest = low - room if bot.bound == "at most" else -math.inf
        highest = high + room if bot.bound == "at least" else math.inf
        place = np.clip(bot.rating, lowest, highest)
        ax.errorbar(place, middle, xerr=bot.ci95, fmt=marker, color=colour)
        canvas.note_row(ax, middle, rating_text(bot), size=small())
    shown = list(map(wrapped, labels))
    if len(bots) > _MAX_FULL_ROWS:
        shown = [one.partition("\n")[0] for one in shown]
    canvas.label_rows(ax, shown, middles)
    ax.grid(True, axis="y")
    ax.locator_params(axis="x", nbins=3)
    ax.set(xlabel="Rating (Elo)", ylabel="Bot", ylim=(len(bots), 0))
    ax.margins(x=0.1)


def _draw_shares(ax: Axes, shares: Floats, ranks: Sequence[str]) -> None:
    mesh = canvas.heat_map(ax, shares, cmap=DIVERGING, vmin=0, vmax=100)
    middles = np.arange(len(ranks)) + 0.5
    canvas.label_rows(ax, ranks, middles)
    ax.set_xticks(middles, ranks)
    ax.set(xlabel="Wins against the bot of this rank (%)", ylabel="Rank")
    canvas.fill_cells(ax, mesh, shares, whole_percent)
