"""What positions and moves are worth under optimal play.

A value is the table's: the points still to be written plus the bonus, earned already or not.
Adding `Games.scored` gives the expected final score.
"""

from typing import NamedTuple

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Positions
from yatzy_sim.solver import table_kernels as kernels
from yatzy_sim.solver.layout import lay_out
from yatzy_sim.support.arrays import Floats, Ints


class Verdicts(NamedTuple):
    """For each of some moves: its value, the best move in its place, and that move's value."""

    value: Floats
    best: Ints
    best_value: Floats

    @property
    def regret(self) -> Floats:
        return self.best_value - self.value


class Prices:
    """One card's solved table, and the questions that it answers."""

    def __init__(self, rules: Rules, values: Floats, seconds: float | None = None) -> None:
        self.rules = rules
        self.seconds = seconds  # how long solving took; None for a table from the cache
        self.expected_score = float(values[0])
        self._table = lay_out(rules, values)
        self._lattice = hands_of(rules.dice).lattice

    def best_holds(self, at: Positions) -> Ints:
        return self.judge_holds(at, np.empty(0, np.uint16)).best

    def judge_holds(self, at: Positions, holds: Ints) -> Verdicts:
        """Holding every die ends the turn, and so is worth what the best box is."""
        value, best_value = np.empty((2, len(holds)), np.float32)
        best = at.hand.copy()
        desk = kernels.new_desk(self._lattice, self._table)
        kernels.judge_holds(
            self.rules.scoring, self._lattice, self._table, desk, at, self._tickets(at),
            holds, value, best, best_value,
        )  # fmt: skip
        return Verdicts(value, best, best_value)

    def best_boxes(self, at: Positions) -> Ints:
        boxes = np.empty(len(at.hand), np.int64)
        kernels.choose_boxes(self.rules.scoring, self._table, at, boxes)
        return boxes

    def judge_boxes(self, at: Positions, boxes: Ints) -> Verdicts:
        values, rows = self.box_values(at), np.arange(len(boxes))
        best = values.argmax(axis=1)
        return Verdicts(values[rows, boxes], best, values[rows, best])

    def box_values(self, at: Positions) -> Floats:
        """[row, box], and minus infinity where the box is not legal."""
        values = np.full((len(at.hand), len(self.rules.boxes)), -np.inf, np.float32)
        kernels.value_boxes(self.rules.scoring, self._table, at, values)
        return values

    def hand_values(self, at: Positions) -> Floats:
        """[row, hand]: the value of ending the turn with each hand."""
        values = np.empty((len(at.hand), self._lattice.hands), np.float32)
        desk = kernels.new_desk(self._lattice, self._table)
        kernels.value_hands(self.rules.scoring, self._table, desk, at, self._tickets(at), values)
        return values

    def state_values(self, between_turns: Positions) -> Floats:
        values = np.empty(len(between_turns.hand), np.float32)
        kernels.value_states(self.rules.scoring, self._table, between_turns, values)
        return values

    def _tickets(self, at: Positions) -> Ints:
        tickets = np.empty(len(at.hand), np.int64)
        kernels.write_tickets(self.rules.scoring, self._table, at, tickets)
        tickets.sort()
        return tickets
