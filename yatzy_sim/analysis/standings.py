"""A run's figures, from one pass over its rows."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from yatzy_sim.analysis.statistics import Moments, count_scores, median, win_and_tie
from yatzy_sim.game.rules import YATZY
from yatzy_sim.harness.reader import Reader
from yatzy_sim.support.arrays import Ints

Figures = dict[str, Any]


@dataclass
class Standings:
    """Plain values, as `--json` prints them. A figure that does not exist is None."""

    score_counts: Ints  # [entrant that has games, total]
    entrants: list[Figures]  # in the order of the run
    pairs: list[Figures] = field(default_factory=list)


class _Tally:
    def __init__(self, reader: Reader) -> None:
        manifest, size = reader.manifest, len(reader.present)
        is_match = manifest.kind == "match"
        self.totals, self.regrets, self.wins = Moments(size), Moments(size), Moments(size)
        self.counts: Ints = np.zeros((size, 1), np.int64)
        self.hits = {"bonus": np.zeros(size)} if manifest.rules.bonus_points else {}
        self.hits |= {YATZY: np.zeros(size)} if YATZY in manifest.rules.boxes else {}
        self.seat_wins = [[Moments(1) for _ in range(size)] for _ in range(size * is_match)]

        extras = ["regret"] * manifest.luck_adjust + ["seat"] * is_match
        for window in reader.windows(["total", *self.hits, *extras]):
            self.totals.add(window["total"])
            self.counts = count_scores(self.counts, window["total"])
            for column, hits in self.hits.items():
                hits += [np.count_nonzero(points) for points in window[column]]
            if manifest.luck_adjust:
                self.regrets.add(window["regret"])
            if is_match:
                self._add_wins(window["total"], window["seat"])

    def _add_wins(self, totals: Ints, seats: Ints) -> None:
        won = totals == totals.max(axis=0)
        shares = won / won.sum(axis=0)  # a tie splits the win
        self.wins.add(shares)
        for player, by_seat in enumerate(self.seat_wins):
            for seat, wins in enumerate(by_seat):
                wins.add(shares[player, seats[player] == seat][None])

    def rate(self, column: str, row: int) -> float | None:
        return float(self.hits[column][row]) / self.totals.count if column in self.hits else None


def compute_standings(reader: Reader) -> Standings:
    manifest, tally = reader.manifest, _Tally(reader)
    rows = {place: row for row, place in enumerate(reader.present)} if tally.totals.count else {}
    blank = dict.fromkeys(("mean", "ci95", "sd", "median", "bonus_rate", "yatzy_rate"))
    blank |= dict.fromkeys(("adjusted_mean", "adjusted_ci95") if manifest.luck_adjust else ())
    entrants = [
        {"name": record.name, "games": tally.totals.count if place in rows else 0}
        | blank
        | (_figures(tally, rows[place], manifest.optimum) if place in rows else {})
        | {"games_per_second": record.games_per_second}
        for place, record in enumerate(manifest.strategies)
    ]
    if manifest.kind == "match":
        players = [_as_player(tally, place, figures) for place, figures in enumerate(entrants)]
        return Standings(tally.counts, players)
    pairs = [
        {"a": entrants[a]["name"], "b": entrants[b]["name"]} | _comparison(tally, rows[a], rows[b])
        for a, b in combinations(rows, 2)
    ]
    return Standings(tally.counts, entrants, pairs)


def _figures(tally: _Tally, row: int, optimum: float | None) -> Figures:
    figures = {
        "mean": tally.totals.mean(row),
        "ci95": tally.totals.ci95(row),
        "sd": tally.totals.sd(row),
        "median": median(tally.counts[row]),
        "bonus_rate": tally.rate("bonus", row),
        "yatzy_rate": tally.rate(YATZY, row),
    }
    if tally.regrets.count and optimum is not None:
        # The optimum less a game's regret has the same mean as its score, with far less luck in it.
        figures["adjusted_mean"] = optimum - tally.regrets.mean(row)
        figures["adjusted_ci95"] = tally.regrets.ci95(row)
    return figures


def _comparison(tally: _Tally, a: int, b: int) -> Figures:
    win, tie = win_and_tie(tally.counts[a], tally.counts[b])
    figures = {
        "difference": tally.totals.mean(a, b),
        "ci95": tally.totals.ci95(a, b),
        "win": win,
        "tie": tie,
    }
    if tally.regrets.count:
        figures["adjusted_difference"] = tally.regrets.mean(b, a)
        figures["adjusted_ci95"] = tally.regrets.ci95(b, a)
    return figures


def _as_player(tally: _Tally, player: int, figures: Figures) -> Figures:
    """In a match `ci95` belongs to the share of wins."""

    def share(wins: Moments, row: int) -> Figures:
        return {"win_share": wins.mean(row) if wins.count else None, "ci95": wins.ci95(row)}

    seats = tally.seat_wins[player] if tally.seat_wins else []
    by_seat = [
        {"seat": seat, "games": wins.count, **share(wins, 0)} for seat, wins in enumerate(seats)
    ]
    rest = {"mean_ci95" if key == "ci95" else key: value for key, value in figures.items()}
    return {
        "name": figures["name"],
        "player": player,
        **share(tally.wins, player),
        **rest,
        "by_seat": by_seat,
    }
