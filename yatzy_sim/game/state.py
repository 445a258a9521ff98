"""Games in progress, as arrays with one entry per game."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from yatzy_sim.game.rules import Rules
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.lazy import lazy

OPEN = -1  # on a card, in place of points


class Positions(NamedTuple):
    """All that the rest of a solitaire game depends on."""

    filled: Ints  # a mask of boxes
    upper: Ints  # the upper total
    live: Bools  # would a Yatzy now earn the extra points?
    hand: Ints
    rolls_left: Ints  # between turns, the saved rolls

    @classmethod
    def blank(cls, size: int) -> "Positions":
        types = (np.int32, np.int16, np.bool_, np.uint16, np.int16)
        return cls._make(np.zeros(size, kind) for kind in types)

    def take(self, rows: Ints) -> "Positions":
        from yatzy_sim.game import kernels

        taken = Positions._make(np.empty(len(rows), column.dtype) for column in self)
        kernels.copy_rows(self, rows, taken)
        return taken


class Games:
    """One seat's cards in many games. The dice still to come are not here, but in the engine."""

    def __init__(self, rules: Rules, numbers: Ints, seat: int = 0, choice_key: int = 0) -> None:
        self.rules = rules
        self.numbers = numbers
        self.seat = seat
        self.choice_key = choice_key  # seeds a bot's own random choices
        self.positions = Positions.blank(len(numbers))
        self.card = np.full((len(rules.boxes), len(numbers)), OPEN, np.int16)
        self.scored = np.zeros(len(numbers), np.int32)  # everything but the bonus

    def bonus(self) -> Ints:
        earned = self.positions.upper >= self.rules.bonus_threshold
        return earned * np.int16(self.rules.bonus_points)

    def total(self) -> Ints:
        return self.scored + self.bonus()


@dataclass(eq=False)
class Decision:
    """A question to one player, about some of the games at once."""

    rules: Rules
    source: Positions
    rows: Ints  # which of `source` are asked about, in rising order
    turn: int  # from 1
    roll: int = 0  # for a hold, the rolls made this turn; for a box, 0
    games: Games | None = None  # None where there are only positions, as in exact evaluation
    opponents: tuple[Games, ...] = ()
    reads: set[str] = field(default_factory=set)  # what the player has looked at

    def __len__(self) -> int:
        return len(self.rows)

    @lazy
    def positions(self) -> Positions:
        return self.source if len(self) == len(self.source.hand) else self.source.take(self.rows)
