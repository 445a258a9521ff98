"""A run's standings as the tables and text that people read."""

from itertools import pairwise, zip_longest

from yatzy_sim.runs.measure import Measure, against_text, figure_text
from yatzy_sim.runs.standings import TOO_CLOSE, Standings, paired_differences
from yatzy_sim.store.figures import Figures, Winner
from yatzy_sim.store.manifest import Manifest
from yatzy_sim.store.records import EntrantRecord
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
_ADJUSTED = "luck-adjusted"

_FOOTNOTES = {
    "*": "It does not repeat: it played the same dice differently a second time, so its\n"
    "figures can change from run to run. `yatzy-sim check` says more.",
    "+": "It consulted the optimal table or the learned values.",
}

_LEARNED = "\nThe luck was estimated by learned values. That does not bias the figures."

_WINS_LEGEND = "± is a 95% interval. A tie splits the win. Differences are on the same dice."

_RANKING_LEGEND = (
    '± is a 95% interval. "Wins" is against a random opponent who rolls other dice.\n'
    "The lead is measured on the same dice."
)


def player_names(manifest: Manifest) -> list[str]:
    """The bots' names. A bot that takes several seats gets a number for each."""
    names = [record.name for record in manifest.strategies]
    return [
        f"{name} #{names[: index + 1].count(name)}" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]


def leaderboard(manifest: Manifest, standings: Standings) -> list[Section]:
    games = max(figures.games for figures in standings.entrants)
    against = [record.name for record in manifest.opponents]
    is_one = manifest.kind == "match" or len(standings.entrants) - len(against) == 1
    each = ("" if is_one else " each") + against_text(against)
    title = f"{manifest.rules.name}, {counted(games, 'game')}{each}, seed {manifest.seed}"
    failures = "\n  ".join(["Failed:", *map(str, manifest.failures)])
    ranked = _ranked(manifest, standings) if standings.ranking else []
    return [title, *ranked, failures] if manifest.failures else [title, *ranked]


def is_crowded(manifest: Manifest, standings: Standings) -> bool:
    """True if there are too many bots to list every pair, so only a ranking is shown."""
    return len(standings.ranking) > _MOST_WITH_PAIRS and not manifest.sweep


def _ranked(manifest: Manifest, standings: Standings) -> list[Section]:
    names, footnote = _marked_names(manifest), _footnote(manifest)
    if manifest.kind == "match":
        legend = "± is a 95% interval. A tie splits the win."
        if manifest.luck_adjust:
            legend += " The shares in each seat are luck-adjusted."
        return [_match_table(names, standings, manifest.luck_adjust), legend + footnote]
    if manifest.opponents:
        return [*_sweep_of_wins(manifest, standings, names), _WINS_LEGEND + footnote]
    if is_crowded(manifest, standings):
        return [_ranking_table(names, standings, manifest.luck_adjust), _RANKING_LEGEND + footnote]

    sections: list[Section] = [_entrant_table(names, standings, manifest.luck_adjust)]
    legend = (
        "± is a 95% interval. Speed is games/s on one core, if the run was long enough to tell."
    )
    if standings.pairs:
        sections.append(pair_table(manifest, standings))
        legend += '\nDifferences are on the same dice. "Wins" assumes that each bot rolls its own.'
    return [*sections, *_winner_lines(manifest), legend + footnote]


def measure_in(manifest: Manifest) -> Measure:
    return "win" if manifest.counts_wins else "points"


def winner_result(manifest: Manifest, winner: Winner) -> str:
    """How a sweep's winner did in its fresh games, as in "it scores 148.2 ± 0.3"."""
    verb = "wins" if manifest.counts_wins else "scores"
    return f"it {verb} {figure_text(measure_in(manifest), *winner.sharpest_mean)}"


def _winner_lines(manifest: Manifest) -> list[str]:
    if not (manifest.sweep and (winner := manifest.sweep.winner)):
        return []
    values = ", ".join(map("=".join, winner.values.items()))
    return [
        f"Winner: {winner.name} ({values})\nOn {counted(winner.games, 'fresh game')} "
        f"(seed {winner.seed}) {winner_result(manifest, winner)}. "
        "Quote this figure.\nThe one in the table was the best of many, so it tends to be too high."
    ]


def _sweep_of_wins(manifest: Manifest, standings: Standings, names: list[str]) -> list[Section]:
    played = [one.name for index in standings.ranking if (one := standings.entrants[index]).games]
    gaps = paired_differences(standings, ((name, played[0]) for name in played[1:]))
    rows = [
        {
            "bot": names[index],
            **_win_columns(standings, index),
            "against the best": figure_text("win", gap.points, gap.ci95, "+") if gap else "",
            " ": TOO_CLOSE if gap and gap.is_too_close else "",
        }
        for index, gap in zip_longest(standings.ranking, [None, *gaps])
    ]
    return [_table(rows, manifest.luck_adjust), *_winner_lines(manifest)]


def _marks(manifest: Manifest, record: EntrantRecord) -> list[str]:
    applies = {"*": record.repeatable is False, "+": record.used_solver and not record.is_built_in}
    return [mark for mark in applies if applies[mark] and manifest.is_ranked(record)]


def _marked_names(manifest: Manifest) -> list[str]:
    named = zip(player_names(manifest), manifest.strategies, strict=True)
    return [" ".join([name, *_marks(manifest, record)]) for name, record in named]


def _footnote(manifest: Manifest) -> str:
    marks = {mark for record in manifest.strategies for mark in _marks(manifest, record)}
    notes = [f"\n{mark} {_FOOTNOTES[mark]}" for mark in sorted(marks)]
    return "".join([_LEARNED if manifest.values == "learned" else "", *notes])


def _mean_columns(figures: Figures) -> dict[str, str]:
    columns = {"mean": interval(figures.mean, figures.ci95)}
    return columns | {_ADJUSTED: interval(figures.adjusted_mean, figures.adjusted_ci95)}


def _table(rows: list[dict[str, str]], luck_adjust: bool, text_columns: int = 1) -> TextTable:
    """A table whose header is the rows' keys. It has luck-adjusted figures only if the run does."""
    header = [key for key in rows[0] if luck_adjust or key != _ADJUSTED] if rows else []
    cells = [[row[key] for key in header] for row in rows]
    return TextTable([key.strip() for key in header], cells, text_columns)


def _entrant_table(names: list[str], standings: Standings, adjusted: bool) -> TextTable:
    rows = []
    for index in standings.ranking:
        one = standings.entrants[index]
        rows.append(
            {
                "bot": names[index],
                **_mean_columns(one),
                "SD": NO_FIGURE if one.sd is None else f"{one.sd:.{min(1, decimals(one.ci95))}f}",
                "median": NO_FIGURE if one.median is None else f"{one.median:g}",
                "bonus": percent(one.bonus_rate, one.games),
                "Yatzy": percent(one.yatzy_rate, one.games),
                "speed": rate_text(one.measured_speed),
            }
        )
    return _table(rows, adjusted)


def pair_table(manifest: Manifest, standings: Standings) -> TextTable:
    """The table of pairs, with the better bot first. A sweep lists only those with its best."""
    order = [standings.entrants[index].name for index in standings.ranking]
    games, rows = standings.entrants[standings.ranking[0]].games, []
    for pair in standings.pairs:
        a, b = sorted((pair.a, pair.b), key=order.index)
        sign = 1 if a == pair.a else -1
        win = pair.win if sign > 0 else max(0.0, 1 - pair.win - pair.tie)
        adjusted = None if pair.adjusted_difference is None else sign * pair.adjusted_difference
        row = {
            "bot": a,
            "against": b,
            "difference": interval(sign * pair.difference, pair.ci95, sign="+"),
            _ADJUSTED: interval(adjusted, pair.adjusted_ci95, sign="+"),
            "wins": percent(win, games),
            "ties": percent(pair.tie, games),
        }
        if not manifest.sweep or a == order[0]:
            rows.append(row)
    rows.sort(key=lambda row: (order.index(row["bot"]), order.index(row["against"])))
    return _table(rows, manifest.luck_adjust, text_columns=2)


def _match_table(names: list[str], standings: Standings, adjusted: bool) -> TextTable:
    rows = []
    for index in standings.ranking:
        seats = enumerate(standings.wins[index].by_seat)
        by_seat = {
            f"in seat {seat}": figure_text("win", *own.sharpest_share) for seat, own in seats
        }
        rows.append({"player": names[index], **_win_columns(standings, index), **by_seat})
    return _table(rows, adjusted)


def _win_columns(standings: Standings, index: int) -> dict[str, str]:
    figures, wins = standings.entrants[index], standings.wins[index]
    return {
        "wins": figure_text("win", wins.win_share, wins.ci95),
        _ADJUSTED: figure_text("win", wins.adjusted_win_share, wins.adjusted_ci95),
        "mean": interval(figures.mean, figures.ci95),
    }


def _ranking_table(names: list[str], standings: Standings, adjusted: bool) -> TextTable:
    rows, ranks = [], standings.ranks
    played = [one.name for index in ranks if (one := standings.entrants[index]).games]
    leads = paired_differences(standings, pairwise(played))
    for index, lead in zip_longest(ranks, leads):
        one = standings.entrants[index]
        rows.append(
            {
                "": str(ranks[index]),
                "bot": names[index],
                **_mean_columns(one),
                "wins": percent(one.field_win, one.games),
                "lead on the next": interval(*lead, sign="+") if lead else "",
                " ": TOO_CLOSE if lead and lead.is_too_close else "",
            }
        )
    return _table(rows, adjusted, text_columns=2)
