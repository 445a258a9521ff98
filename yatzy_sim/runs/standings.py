"""A run's figures, from one pass over its rows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import chain, combinations, product
from typing import Any, NamedTuple

import numpy as np

from yatzy_sim.game.scoring import paid_by
from yatzy_sim.store.figures import Figures, Pair, Wins
from yatzy_sim.store.folder import WINS, Reader
from yatzy_sim.store.parquet import Columns
from yatzy_sim.store.parts import ADJUSTED_WINS, sharpest_column
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.runtime import on_all_cores
from yatzy_sim.support.statistics import (
    UNSEEN_SHARE,
    RunningSums,
    adjusted_share_ci95,
    count_scores,
    difference_ci95,
    median,
    share_ci95,
    win_and_tie,
)

TOO_CLOSE = "too close to call"


@dataclass
class Standings:
    """The figures of a run's bots, in their order, on the games that all of them have."""

    score_counts: (
        Ints  # [bot that has games, final score less the rules' lowest]: how many games ended so
    )
    entrants: list[Figures]
    pairs: list[Pair] = field(default_factory=list)  # of a tournament
    wins: list[Wins] = field(default_factory=list)  # of a match, or of a sweep with opponents
    unranked: set[int] = field(default_factory=set)  # indexes of the failed and the withdrawn

    @property
    def ranking(self) -> list[int]:
        """The indexes of the bots, best first: by wins if they have opponents, or else by mean."""
        ranked = (index for index in range(len(self.entrants)) if index not in self.unranked)
        return sorted(ranked, key=self._merit, reverse=True)

    @property
    def ranks(self) -> dict[int, int]:
        """Each bot's rank from 1, by its index. Bots with the same figure share one."""
        merits = list(map(self._merit, self.ranking))
        return {
            index: merits.index(merit) + 1
            for index, merit in zip(self.ranking, merits, strict=True)
        }

    def judged(self, index: int) -> Figures:
        """A bot's figures. If it has opponents, its mean is its share of the win."""
        figures = self.entrants[index]
        if not self.wins:
            return figures
        wins = self.wins[index]
        mean, ci95 = wins.sharpest_share
        figures = replace(figures, mean=mean, ci95=ci95, sd=None, median=None, field_win=None)
        figures.adjusted_mean, figures.adjusted_ci95 = wins.adjusted_win_share, wins.adjusted_ci95
        return figures

    def _merit(self, index: int) -> float:
        mean, _ = self.judged(index).sharpest_mean
        return -math.inf if mean is None else mean


class _WinSums:
    """The sums of some bots' shares of the win, as they were and without the luck."""

    def __init__(self, bots: int) -> None:
        self.raw, self.adjusted = RunningSums(bots), RunningSums(bots)

    def add(self, window: Columns, chosen: Any = ...) -> None:
        for sums, column in ((self.raw, WINS), (self.adjusted, ADJUSTED_WINS)):
            if column in window:
                sums.add(np.atleast_2d(window[column][chosen]))

    def wins(self, row: int) -> Wins:
        if not (count := self.raw.count):
            return Wins(0, None, None)
        wins = Wins(count, self.raw.mean(row), self.raw.ci95(row, share_ci95))
        if self.adjusted.count:
            wins.adjusted_win_share = min(max(self.adjusted.mean(row), 0), 1)
            wins.adjusted_ci95 = self.adjusted.ci95(row, adjusted_share_ci95)
        return wins


class _Tally:
    """The sums that the figures come from, over a stretch of the games."""

    def __init__(self, reader: Reader, stretch: range) -> None:
        manifest, size = reader.manifest, len(reader.present)
        seats = size if manifest.kind == "match" else 0
        self.totals, self.adjusted, self.wins = RunningSums(size), RunningSums(size), _WinSums(size)
        self.seat_wins = [[_WinSums(1) for _ in range(seats)] for _ in range(seats)]
        self.counts: Ints = np.zeros((size, 1), np.int64)
        self.rules = rules = manifest.rules
        self.column = sharpest_column(manifest)
        # A box or a bonus is a hit if it differs from an empty card's, which may be a penalty.
        blank = dict.fromkeys(rules.bonus_names, int(paid_by(rules.bonus, 0)))
        self.hits = {name: np.zeros(size) for name in (*rules.bonus_names, *rules.yatzy_boxes)}

        extras = [WINS, "seat"] if manifest.counts_wins else []
        if manifest.luck_adjust:
            extras.append(self.column.name if manifest.has_regrets else ADJUSTED_WINS)
        for window in reader.windows(["total", *self.hits, *extras], stretch):
            self.totals.add(window["total"])
            self.counts = count_scores(self.counts, window["total"] - rules.lowest_score)
            for column, hits in self.hits.items():
                hits += [
                    np.count_nonzero(points != blank.get(column, 0)) for points in window[column]
                ]
            if manifest.has_regrets:
                self.adjusted.add(window[self.column.name])
            self.wins.add(window)
            for player, seat in product(range(seats), repeat=2):
                self.seat_wins[player][seat].add(window, (player, window["seat"][player] == seat))

    def merge(self, other: "_Tally") -> "_Tally":
        for sums, more in zip(self._running_sums(), other._running_sums(), strict=True):
            sums.merge(more)
        for column, hits in self.hits.items():
            hits += other.hits[column]
        narrow, self.counts = sorted([self.counts, other.counts], key=np.shape)
        self.counts[:, : narrow.shape[1]] += narrow
        return self

    def _running_sums(self) -> list[RunningSums]:
        wins = [self.wins, *chain(*self.seat_wins)]
        return [self.totals, self.adjusted, *chain(*((one.raw, one.adjusted) for one in wins))]

    def rate(self, columns: list[str], row: int) -> float | None:
        hits = [float(self.hits[column][row]) for column in columns]
        return sum(hits) / len(hits) / self.totals.count if hits else None


def compute_standings(reader: Reader) -> Standings:
    tallies = on_all_cores(partial(_Tally, reader), reader.stretches())
    manifest, tally = reader.manifest, reduce(_Tally.merge, tallies, _Tally(reader, range(0)))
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
        entrants[index] = _figures(entrants[index], tally, row)
    wins = [Wins(0, None, None) for _ in entrants] if manifest.counts_wins else []
    for index, row in rows.items() if wins else ():
        wins[index] = tally.wins.wins(row)
    if manifest.kind == "match":
        for player, by_seat in zip(wins, tally.seat_wins, strict=False):
            player.by_seat = [seat.wins(0) for seat in by_seat]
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
    return Standings(tally.counts, entrants, pairs, wins, unranked)


def _figures(blank: Figures, tally: _Tally, row: int) -> Figures:
    figures = replace(
        blank,
        games=tally.totals.count,
        mean=tally.totals.mean(row),
        ci95=tally.totals.ci95(row),
        sd=tally.totals.sd(row),
        median=median(tally.counts[row]) + tally.rules.lowest_score,
        bonus_rate=tally.rate(tally.rules.bonus_names, row),
        yatzy_rate=tally.rate(tally.rules.yatzy_boxes, row),
    )
    if tally.adjusted.count:
        figures.adjusted_mean = tally.column.base + tally.column.sign * tally.adjusted.mean(row)
        figures.adjusted_ci95 = tally.adjusted.ci95(row, tally.column.ci95)
    return figures


def _pair(first: str, second: str, tally: _Tally, a: int, b: int) -> Pair:
    """The difference of two bots: in wins if they have opponents, or else in points."""

    def lead(sums: RunningSums, sign: int = 1) -> tuple[float, float | None]:
        sd, unseen = sums.sd(a, b), max(tally.totals.sd(one) or 0 for one in (a, b))
        unseen = UNSEEN_SHARE if wins.raw.count else unseen
        ci95 = None if sd is None else difference_ci95(sums.count, sd, unseen)
        return sign * sums.mean(a, b), ci95

    wins, chances = tally.wins, win_and_tie(tally.counts[a], tally.counts[b])
    if wins.adjusted.count:
        return Pair(first, second, *lead(wins.adjusted), *chances, *lead(wins.adjusted))
    pair = Pair(first, second, *lead(wins.raw if wins.raw.count else tally.totals), *chances)
    if tally.adjusted.count:
        pair.adjusted_difference, pair.adjusted_ci95 = lead(tally.adjusted, tally.column.sign)
    return pair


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
