"""Adding up the positions in which two moves stand against each other, by the moves' kinds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from yatzy_sim.analysis.move_kinds import kind_count, kinds_of
from yatzy_sim.analysis.position import Position
from yatzy_sim.analysis.steps import move_of
from yatzy_sim.game.hands import Dice
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision
from yatzy_sim.support.arrays import Bools, Floats, Ints

_CLEAR_POINTS = 2.0


class Case(NamedTuple):
    """One position, its two moves, and the points between them."""

    position: Position
    first: str | Dice
    second: str | Dice
    points: float


class Cell(NamedTuple):
    """All the positions with moves of two kinds."""

    is_marked: bool
    first: int
    second: int
    points: float
    times: int
    case: Case


class PairTotals:
    """Points, counts and a case for each pair of kinds. Marked positions are kept apart."""

    def __init__(self, rules: Rules) -> None:
        self._shape = 2, kind_count(rules), kind_count(rules)
        self._points = np.zeros(np.prod(self._shape))
        self._times = np.zeros(len(self._points), np.int64)
        self._cases: dict[int, Case] = {}

    def note(
        self, decision: Decision, first: Ints, second: Ints, points: Floats, marked: Bools
    ) -> None:
        """Add every row of a decision."""
        kinds = marked, kinds_of(decision, first), kinds_of(decision, second)
        cells, games = np.ravel_multi_index(kinds, self._shape), decision.games
        self._points += np.bincount(cells, points, len(self._points))
        self._times += np.bincount(cells, minlength=len(self._times))

        clarity = np.minimum(abs(points), _CLEAR_POINTS, dtype=np.float64)
        clearest = np.zeros(len(self._points))
        np.maximum.at(clearest, cells, clarity)
        rows = np.flatnonzero(clarity == clearest[cells])
        found, firsts = np.unique(cells[rows].astype(np.uint16), return_index=True)
        for cell, row in zip(found.tolist(), rows[firsts].tolist(), strict=True):
            if self._prefers(cell, float(points[row]), int(games[row])):
                moves = move_of(decision, int(first[row])), move_of(decision, int(second[row]))
                self._cases[cell] = Case(Position.at(decision, row), *moves, float(points[row]))

    def __iadd__(self, other: "PairTotals") -> "PairTotals":
        self._points += other._points
        self._times += other._times
        for cell, case in other._cases.items():
            if self._prefers(cell, case.points, case.position.game):
                self._cases[cell] = case
        return self

    def cells(self) -> Iterator[Cell]:
        """The cells that have any positions, those with the most points either way first."""
        for cell in sorted(self._cases, key=lambda cell: (-abs(self._points[cell]), cell)):
            marked, first, second = map(int, np.unravel_index(cell, self._shape))
            sums = float(self._points[cell]), int(self._times[cell])
            yield Cell(bool(marked), first, second, *sums, self._cases[cell])

    def _prefers(self, cell: int, points: float, game: int) -> bool:
        kept = self._cases.get(cell)
        return not kept or _rank(points, game) < _rank(kept.points, kept.position.game)


def _rank(points: float, game: int) -> tuple[float, int]:
    """The sort key of cases: the first clear one is typical, where the largest is a freak."""
    return -min(abs(points), _CLEAR_POINTS), game
