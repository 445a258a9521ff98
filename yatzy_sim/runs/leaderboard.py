"""A run's standings, laid out for people."""

from itertools import pairwise, zip_longest

from yatzy_sim.runs.manifest import EntrantRecord, Manifest
from yatzy_sim.runs.standings import TOO_CLOSE, Standings, paired_differences
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import (
    NO_FIGURE,
    Section,
    TextTable,
    decimals,
    interval,
    percent,
    rate_text,
)

_MOST_WITH_PAIRS = 8

_FOOTNOTES = {
    "*": "It does not repeat: games that it played again went otherwise, so its figures can\n"
    "change from run to run. `yatzy-sim check` says more.",
    "+": "It consulted the optimal table.",
}

LEAGUE_LEGEND = (
    "± is a 95% interval. Wins are against one of the others, with dice of one's own.\n"
    "The lead is on the same dice."
)


def player_names(manifest: Manifest) -> list[str]:
    """A name each, also for a bot that takes several seats."""
    names = [record.name for record in manifest.strategies]
    return [
        f"{name} #{names[: place + 1].count(name)}" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]


def leaderboard(manifest: Manifest, standings: Standings) -> list[Section]:
    games = max(figures.games for figures in standings.entrants)
    each = "" if manifest.kind == "match" or len(standings.entrants) == 1 else " each"
    title = f"{manifest.rules.name}, {counted(games, 'game')}{each}, seed {manifest.seed}"
    failures = "\n  ".join(["Failed:", *map(str, manifest.failures)])
    ranked = _ranked(manifest, standings) if standings.ranking else []
    return [title, *ranked, *[failures] * bool(manifest.failures)]


def is_league(manifest: Manifest, standings: Standings) -> bool:
    """Are there too many entrants to list their pairs? A sweep lists only those with its best."""
    return len(standings.ranking) > _MOST_WITH_PAIRS and not manifest.sweep


def _ranked(manifest: Manifest, standings: Standings) -> list[Section]:
    names, footnote = _marked_names(manifest), _footnote(manifest)
    if manifest.kind == "match":
        legend = "± is a 95% interval. A tie splits the win."
        return [_match_table(names, standings), legend + footnote]
    if is_league(manifest, standings):
        return [league_table(names, standings, manifest.luck_adjust), LEAGUE_LEGEND + footnote]

    sections: list[Section] = [_entrant_table(names, standings, manifest.luck_adjust)]
    legend = (
        "± is a 95% interval. Speed is games/s on one core, if the run was long enough to tell."
    )
    if standings.pairs:
        sections.append(pair_table(manifest, standings))
        legend += "\nDifferences are on the same dice; wins are with dice of one's own."
    if manifest.sweep and (winner := manifest.sweep.winner):
        values = ", ".join(map("=".join, winner.values.items()))
        sections.append(
            f"Winner: {winner.name} ({values})\nOn {counted(winner.games, 'fresh game')} "
            f"(seed {winner.seed}) it scores "
            f"{interval(*winner.sharpest_mean)}. "
            "Quote this figure:\nthe one above is flattered by having been picked."
        )
    return [*sections, legend + footnote]


def _marks(manifest: Manifest, record: EntrantRecord) -> list[str]:
    is_consulting = record.used_solver and not record.is_built_in
    marks = ["*"] * (record.repeatable is False) + ["+"] * bool(is_consulting)
    return marks if manifest.is_ranked(record) else []


def _marked_names(manifest: Manifest) -> list[str]:
    named = zip(player_names(manifest), manifest.strategies, strict=True)
    return [" ".join([name, *_marks(manifest, record)]) for name, record in named]


def _footnote(manifest: Manifest) -> str:
    marks = {mark for record in manifest.strategies for mark in _marks(manifest, record)}
    return "".join(f"\n{mark} {_FOOTNOTES[mark]}" for mark in sorted(marks))


def _entrant_table(names: list[str], standings: Standings, adjusted: bool) -> TextTable:
    header = [
        "strategy",
        "mean",
        *["luck-adjusted"] * adjusted,
        "SD",
        "median",
        "bonus",
        "Yatzy",
        "speed",
    ]
    rows = []
    for place in standings.ranking:
        row = standings.entrants[place]
        rows.append(
            [
                names[place],
                interval(row.mean, row.ci95),
                *([interval(row.adjusted_mean, row.adjusted_ci95)] if adjusted else []),
                NO_FIGURE if row.sd is None else f"{row.sd:.{min(1, decimals(row.ci95))}f}",
                NO_FIGURE if row.median is None else f"{row.median:g}",
                percent(row.bonus_rate, row.games),
                percent(row.yatzy_rate, row.games),
                rate_text(row.measured_speed),
            ]
        )
    return TextTable(header, rows)


def pair_table(manifest: Manifest, standings: Standings) -> TextTable:
    """The table of pairs, the better of each first. A sweep compares with its best alone."""
    order = [standings.entrants[place].name for place in standings.ranking]
    games, rows = standings.entrants[standings.ranking[0]].games, []
    for pair in standings.pairs:
        a, b = sorted((pair.a, pair.b), key=order.index)
        sign = 1 if a == pair.a else -1
        win = pair.win if sign > 0 else max(0.0, 1 - pair.win - pair.tie)
        differences = [interval(sign * pair.difference, pair.ci95, sign="+")]
        if pair.adjusted_difference is not None:
            adjusted = sign * pair.adjusted_difference
            differences.append(interval(adjusted, pair.adjusted_ci95, sign="+"))
        if not manifest.sweep or a == order[0]:
            rows.append([a, b, *differences, percent(win, games), percent(pair.tie, games)])
    rows.sort(key=lambda row: (order.index(row[0]), order.index(row[1])))
    header = [
        "strategy",
        "against",
        "difference",
        *["luck-adjusted"] * manifest.luck_adjust,
        "wins",
        "ties",
    ]
    return TextTable(header, rows, text_columns=2)


def _match_table(names: list[str], standings: Standings) -> TextTable:
    rows = []
    for place in standings.ranking:
        figures, wins = standings.entrants[place], standings.wins[place]
        share, *by_seat = (interval(*own.in_percent, unit="%") for own in (wins, *wins.by_seat))
        rows.append([names[place], share, interval(figures.mean, figures.ci95), *by_seat])
    seats = [f"in seat {seat}" for seat in range(len(standings.wins[0].by_seat))]
    return TextTable(["player", "wins", "mean", *seats], rows)


def league_table(names: list[str], standings: Standings, adjusted: bool) -> TextTable:
    rows, ranks = [], standings.ranks
    played = [one.name for place in ranks if (one := standings.entrants[place]).games]
    leads = paired_differences(standings, pairwise(played))
    for place, lead in zip_longest(ranks, leads):
        row = standings.entrants[place]
        rows.append(
            [
                str(ranks[place]),
                names[place],
                interval(row.mean, row.ci95),
                *[interval(row.adjusted_mean, row.adjusted_ci95)] * adjusted,
                percent(row.field_win, row.games),
                interval(*lead, sign="+") if lead else "",
                TOO_CLOSE if lead and lead.is_too_close else "",
            ]
        )
    header = ["", "strategy", "mean", *["luck-adjusted"] * adjusted, "wins", "lead on the next", ""]
    return TextTable(header, rows, text_columns=2)
