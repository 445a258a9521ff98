"""What positions and moves are worth under optimal play.

A value is the table's: the points still to be written plus the bonus, earned already or not.
Adding `Games.scored` gives the expected final score.
"""

from typing import NamedTuple

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Positions
from yatzy_sim.solver import hold_kernels, lookup_kernels
from yatzy_sim.solver.book import Book, fits_a_book
from yatzy_sim.solver.layout import lay_out
from yatzy_sim.solver.plan_kernels import new_desk
from yatzy_sim.support.arrays import Bools, Floats, Ints

_WORTH_A_BOOK = 4_096  # games at once; a short run would not use its pages again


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

    # Threads share a book. Worker processes turn this off, since each would fill its own.
    keep_books = True

    def __init__(self, rules: Rules, values: Floats, seconds: float | None = None) -> None:
        self.rules = rules
        self.seconds = seconds  # how long solving took; None for a table from the cache
        self.expected_score = float(values[0])
        self.table = lay_out(rules, values)
        self._book = (
            Book(rules, self.table)
            if Prices.keep_books and fits_a_book(rules, self.table)
            else None
        )

    def best_holds(self, at: Positions) -> Bools:
        """[row, die]. With no roll left, every die."""
        hands = hands_of(self.rules.dice)
        if self._book and len(at.hand) >= _WORTH_A_BOOK:
            return hands.look_up(hands.patterns, self._book.best_patterns(at))
        return hands.kept_dice(at.hand, self.judge_holds(at, np.empty(0, np.uint16)).best)

    def judge_holds(self, at: Positions, holds: Ints) -> Verdicts:
        """Holding every die ends the turn, and so is worth what the best box is."""
        assert len(at.hand) <= hold_kernels.MAX_ROWS
        scoring, lattice = self.rules.scoring, hands_of(self.rules.dice).lattice
        tickets = np.empty(len(at.hand), np.int64)
        hold_kernels.write_tickets(scoring, self.table, at, tickets)
        tickets.sort()
        value, best_value = np.empty((2, len(holds)), np.float32)
        best, desk = at.hand.copy(), new_desk(lattice, self.table)
        hold_kernels.judge_holds(
            scoring, lattice, self.table, desk, at, tickets, holds, value, best, best_value
        )
        return Verdicts(value, best, best_value)

    def best_boxes(self, at: Positions) -> Ints:
        """Of equal boxes, the first on the card."""
        if self._book and len(at.hand) >= _WORTH_A_BOOK:
            return self._book.best_boxes(at)
        boxes: Ints = self.box_values(at).argmax(axis=1)
        return boxes

    def judge_boxes(self, at: Positions, boxes: Ints) -> Verdicts:
        values, rows = self.box_values(at), np.arange(len(boxes))
        best = values.argmax(axis=1)
        return Verdicts(values[rows, boxes], best, values[rows, best])

    def box_values(self, at: Positions) -> Floats:
        """[row, box], and minus infinity where the box is not legal."""
        values = np.full((len(at.hand), len(self.rules.boxes)), -np.inf, np.float32)
        lookup_kernels.value_boxes(self.rules.scoring, self.table, at, values)
        return values

    def find_states(self, between_turns: Positions) -> Ints:
        """Their places in the table."""
        places = np.empty(len(between_turns.hand), np.intp)
        lookup_kernels.find_states(self.rules.scoring, self.table, between_turns, places)
        return places
