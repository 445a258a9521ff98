"""What positions and moves are worth under optimal play.

A value is the table's: the points still to be written plus the bonus, earned already or not.
Adding `Cards.scored` gives the expected final score.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision
from yatzy_sim.solver import hold_kernels, lookup_kernels
from yatzy_sim.solver.book import Book, fits_a_book
from yatzy_sim.solver.layout import lay_out
from yatzy_sim.solver.plan_kernels import new_workspace
from yatzy_sim.support.arrays import Bools, Floats, Ints

_WORTH_A_BOOK = 4_096  # games at once; a short run would not use its pages again


class MoveValues(NamedTuple):
    """For each of some moves: its value, the best move in its place, and that move's value."""

    value: Floats
    best: Ints
    best_value: Floats

    @property
    def regret(self) -> Floats:
        return self.best_value - self.value


class ValueTable:
    """The values of one rule set's states, and the questions that they answer."""

    def __init__(
        self, rules: Rules, values: Floats, seconds: float | None = None, *, guessed: bool = False
    ) -> None:
        self.rules = rules
        self.seconds = seconds  # how long solving took; None for a table from the cache
        self.expected_score = float(values[0])
        self.arrays = lay_out(rules, guessed=guessed)._replace(values=values)
        self._book: Book | None = None

    def keep_book(self) -> None:
        """Remember planned turns from now on, which pays where threads share the table."""
        if not self._book and fits_a_book(self.rules, self.arrays):
            with suppress(MemoryError):
                self._book = Book(self.rules, self.arrays)

    def judge(self, decision: Decision, moves: Ints) -> MoveValues:
        """What the moves that answer a decision are worth, beside the best ones."""
        judge = self.judge_holds if decision.kind == "hold" else self.judge_boxes
        return judge(decision.positions, moves)

    def best_holds(self, at: Positions) -> Bools:
        """[row, die]: the dice that are best kept. With no roll left, every die."""
        hands = hands_of(self.rules.dice)
        if self._book and len(at.hand) >= _WORTH_A_BOOK:
            return hands.look_up(hands.patterns, self._book.best_patterns(at))
        return hands.kept_dice(at.hand, self.judge_holds(at, np.empty(0, np.uint16)).best)

    def judge_holds(self, at: Positions, holds: Ints) -> MoveValues:
        """The values of holds. Holding every die ends the turn, and is worth the best box."""
        assert len(at.hand) <= hold_kernels.MAX_ROWS
        scoring, lattice = self.rules.scoring, hands_of(self.rules.dice).lattice
        sort_keys = np.empty(len(at.hand), np.int64)
        hold_kernels.write_sort_keys(scoring, self.arrays, at, sort_keys)
        sort_keys.sort()
        value, best_value = np.empty((2, len(holds)), np.float32)
        best, space = at.hand.copy(), new_workspace(lattice, self.arrays)
        hold_kernels.judge_holds(
            scoring, lattice, self.arrays, space, at, sort_keys, holds, value, best, best_value
        )
        return MoveValues(value, best, best_value)

    def best_boxes(self, at: Positions) -> Ints:
        """[row]: the best box; of equals, the first on the card."""
        if self._book and len(at.hand) >= _WORTH_A_BOOK:
            return self._book.best_boxes(at)
        boxes = np.empty(len(at.hand), np.int64)
        lookup_kernels.choose_boxes(self.rules.scoring, self.arrays, at, boxes)
        return boxes

    def judge_boxes(self, at: Positions, boxes: Ints) -> MoveValues:
        values, rows = self.box_values(at), np.arange(len(boxes))
        best = values.argmax(axis=1)
        return MoveValues(values[rows, boxes], best, values[rows, best])

    def box_values(self, at: Positions) -> Floats:
        """[row, box]: the value of writing there; minus infinity if not legal."""
        values = np.full((len(at.hand), len(self.rules.boxes)), -np.inf, np.float32)
        lookup_kernels.value_boxes(self.rules.scoring, self.arrays, at, values)
        return values

    def earned(self, at: Positions) -> Floats:
        """The bonus where it is earned, which the table counts as still to come."""
        return (at.upper >= self.rules.bonus_threshold) * np.float32(self.rules.bonus_points)

    def find_states(self, between_turns: Positions) -> Ints:
        """The places of states in the table."""
        places = np.empty(len(between_turns.hand), np.intp)
        lookup_kernels.find_states(self.rules.scoring, self.arrays, between_turns, places)
        return places
