"""A run's figures, from one pass over its rows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from yatzy_sim.store.figures import Figures, Pair, Wins
from yatzy_sim.store.folder import Reader
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.statistics import (
    RunningSums,
    count_scores,
    difference_ci95,
    loss_ci95,
    median,
    share_ci95,
    win_and_tie,
)

TOO_CLOSE = "too close to call"


@dataclass
class Standings:
    """The figures of a run's bots, in their order, on the games that all of them have."""

    score_counts: Ints  # [bot that has games, final score]: how many games ended so
    entrants: list[Figures]
    pairs: list[Pair] = field(default_factory=list)  # of a tournament
    wins: list[Wins] = field(default_factory=list)  # of a match
    unranked: set[int] = field(default_factory=set)  # indexes of the failed and the withdrawn

    @property
    def ranking(self) -> list[int]:
        """The indexes of the bots, best first: by wins in a match, or else by mean score."""

        def score(index: int) -> float:
            best = (
                self.wins[index].win_share if self.wins else self.entrants[index].sharpest_mean[0]
            )
            return -math.inf if best is None else best

        ranked = (index for index in range(len(self.entrants)) if index not in self.unranked)
        return sorted(ranked, key=score, reverse=True)

    @property
    def ranks(self) -> dict[int, int]:
        """Each bot's rank from 1, by its index. Bots with the same mean share one."""
        means = [self.entrants[index].sharpest_mean[0] for index in self.ranking]
        return {
            index: means.index(mean) + 1 for index, mean in zip(self.ranking, means, strict=True)
        }


class _Tally:
    """The sums that the figures come from."""

    def __init__(self, reader: Reader) -> None:
        manifest, size = reader.manifest, len(reader.present)
        is_match = manifest.kind == "match"
        self.totals, self.regrets, self.wins = (
            RunningSums(size),
            RunningSums(size),
            RunningSums(size),
        )
        self.counts: Ints = np.zeros((size, 1), np.int64)
        self.hits = {"bonus": np.zeros(size)} if manifest.rules.bonus_points else {}
        self.yatzy_box = manifest.rules.yatzy_box or ""
        self.hits |= {self.yatzy_box: np.zeros(size)} if self.yatzy_box else {}
        self.seat_wins = [
            [RunningSums(1) for _ in range(size)] for _ in range(size if is_match else 0)
        ]

        extras = ["seat"] if is_match else ["regret"] if manifest.luck_adjust else []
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
    rows = {index: row for row, index in enumerate(reader.present)} if tally.totals.count else {}
    entrants = [
        Figures(
            name=record.name,
            games_per_second=record.games_per_second,
            repeatable=record.repeatable,
            used_solver=record.used_solver,
        )
        for record in manifest.strategies
    ]
    for index, row in rows.items():
        entrants[index] = _figures(entrants[index], tally, row, manifest.optimum)
    if manifest.kind == "match":
        wins = [_wins(tally.wins, index) for index in range(len(entrants))]
        for player, by_seat in zip(wins, tally.seat_wins, strict=False):
            player.by_seat = [_wins(seat, 0) for seat in by_seat]
        return Standings(tally.counts, entrants, wins=wins)
    pairs = [
        _pair(entrants[a].name, entrants[b].name, tally, rows[a], rows[b])
        for a, b in combinations(rows, 2)
    ]
    for index, row in rows.items() if pairs else ():
        others = tally.counts.sum(axis=0) - tally.counts[row]
        entrants[index].field_win, _ = win_and_tie(tally.counts[row], others)
    unranked = {
        index for index, record in enumerate(manifest.strategies) if not manifest.is_ranked(record)
    }
    return Standings(tally.counts, entrants, pairs, unranked=unranked)


def _figures(blank: Figures, tally: _Tally, row: int, optimum: float | None) -> Figures:
    figures = replace(
        blank,
        games=tally.totals.count,
        mean=tally.totals.mean(row),
        ci95=tally.totals.ci95(row),
        sd=tally.totals.sd(row),
        median=median(tally.counts[row]),
        bonus_rate=tally.rate("bonus", row),
        yatzy_rate=tally.rate(tally.yatzy_box, row),
    )
    if tally.regrets.count and optimum is not None:
        # The optimum minus a game's regret has the same mean as its score, but varies far less.
        figures.adjusted_mean = optimum - tally.regrets.mean(row)
        figures.adjusted_ci95 = tally.regrets.ci95(row, loss_ci95)
    return figures


def _pair(first: str, second: str, tally: _Tally, a: int, b: int) -> Pair:
    def ci95(sums: RunningSums) -> float | None:
        sd, unseen = sums.sd(a, b), max(tally.totals.sd(one) or 0 for one in (a, b))
        return None if sd is None else difference_ci95(sums.count, sd, unseen)

    chances = win_and_tie(tally.counts[a], tally.counts[b])
    pair = Pair(first, second, tally.totals.mean(a, b), ci95(tally.totals), *chances)
    if tally.regrets.count:
        pair.adjusted_difference = tally.regrets.mean(b, a)
        pair.adjusted_ci95 = ci95(tally.regrets)
    return pair


def _wins(shares: RunningSums, row: int) -> Wins:
    return Wins(
        shares.count, shares.mean(row) if shares.count else None, shares.ci95(row, share_ci95)
    )


class Difference(NamedTuple):
    """One bot's mean minus another's on the same dice. It is luck-adjusted if the run is."""

    points: float
    ci95: float | None  # None after a single game

    @property
    def is_too_close(self) -> bool:
        """True if the games do not show which of the two is better."""
        return self.ci95 is None or abs(self.points) <= self.ci95


def paired_differences(standings: Standings, names: Iterable[tuple[str, str]]) -> list[Difference]:
    """For each pair of names, the first bot's mean minus the second's."""
    known = {}
    for pair in standings.pairs:
        points, ci95 = pair.difference, pair.ci95
        if pair.adjusted_difference is not None:
            points, ci95 = pair.adjusted_difference, pair.adjusted_ci95
        known[pair.a, pair.b] = Difference(points, ci95)
        known[pair.b, pair.a] = Difference(-points, ci95)
    return [known[pair] for pair in names]
