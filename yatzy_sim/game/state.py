"""The state of games in progress: cards, and the decisions that players are asked for."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from yatzy_sim.game.kernel_types import ROLL_COUNTERS_PER_TURN, Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.lazy import lazy

OPEN = -1  # stands for the points of a box that is not filled

DecisionKind = Literal["hold", "box"]

# For a hold, [row, die] flags on the dice of each sorted hand. For a box, [row] box indices.
Answer = Bools | Ints


class Standing(NamedTuple):
    """What matters of one player's cards for who wins, with a row for each game."""

    at: Positions
    total: Ints  # with the bonus, once it is earned


@dataclass(frozen=True, eq=False)
class Cards:
    """A snapshot of one seat's cards and dice in many games.

    The engine makes a new one for every move, so a snapshot never changes. It holds nothing from
    which future dice could be predicted.
    """

    rules: Rules
    numbers: Ints  # of the games
    seat: int
    choice_key: int  # seeds a bot's own random choices
    positions: Positions
    last_roll_counters: Ints  # the next roll's counter is this minus `positions.rolls_left`
    scored: Ints  # everything but the bonus
    written: Ints  # [box, game]: shared with later snapshots, so read only the filled boxes

    @classmethod
    def blank(cls, rules: Rules, numbers: Ints, seat: int = 0, choice_key: int = 0) -> "Cards":
        """Empty cards, before the first roll."""
        size = len(numbers)
        return cls(
            rules,
            numbers,
            seat,
            choice_key,
            Positions.blank(size),
            last_roll_counters=np.zeros(size, np.uint16),
            scored=np.zeros(size, np.int32),
            written=np.zeros((len(rules.boxes), size), np.int16),
        )

    def moved(self, positions: Positions, last_roll_counters: Ints, scored: Ints) -> "Cards":
        """A copy after a roll or a box. `dataclasses.replace` is too slow to call on every move."""
        same = self.rules, self.numbers, self.seat, self.choice_key
        return Cards(*same, positions, last_roll_counters, scored, self.written)

    @lazy
    def card(self) -> Ints:
        """[box, game]: the points written, and `OPEN` in the other boxes."""
        boxes = np.arange(len(self.written), dtype=np.int32)[:, None]
        return np.where(self.positions.filled >> boxes & 1, self.written, np.int16(OPEN))

    def bonus(self) -> Ints:
        earned = self.positions.upper >= self.rules.bonus_threshold
        return earned * np.int16(self.rules.bonus_points)

    def total(self) -> Ints:
        return self.scored + self.bonus()

    def standing(self, rows: Ints) -> Standing:
        return Standing(take_rows(self.positions, rows), self.total()[rows])


@dataclass(eq=False)
class Decision:
    """A request to one player for a hold or a box in many games, which may differ in turn."""

    rules: Rules
    kind: DecisionKind
    source: Positions
    rows: Ints  # the sorted indices in `source` of the games that need a move
    cards: Cards | None = None  # None where there are only positions, as in exact evaluation
    opponents: tuple[Cards, ...] = ()
    reads: set[str] = field(default_factory=set)  # the fields of the view that the bot has read

    def __len__(self) -> int:
        return len(self.rows)

    @lazy
    def positions(self) -> Positions:
        """The positions that are asked about."""
        asks_all = len(self) == len(self.source.hand)
        return self.source if asks_all else take_rows(self.source, self.rows)

    @lazy
    def turns(self) -> Ints:
        """[row]: the number of the turn, counted from 1."""
        return np.bitwise_count(self.positions.filled.view(np.uint32)) + np.uint8(1)

    @property
    def rolls_made(self) -> Ints:
        """[row]: how often the dice have been rolled in this turn."""
        assert self.cards
        counters = self.cards.last_roll_counters.take(self.rows)
        return counters % ROLL_COUNTERS_PER_TURN - self.positions.rolls_left

    @property
    def games(self) -> Ints:
        """[row]: the games' numbers."""
        assert self.cards
        return self.cards.numbers.take(self.rows)


def take_rows(positions: Positions, rows: Ints) -> Positions:
    """A copy of some of the positions."""
    from yatzy_sim.game import kernels

    taken = Positions._make(np.empty(len(rows), column.dtype) for column in positions)
    kernels.copy_rows(positions, rows, taken)
    return taken


def box_options(rules: Rules, at: Positions) -> tuple[Ints, Ints]:
    """For each position: a mask of its legal boxes, and `variant * hands + hand`.

    The second is its row in `scoring.points` with the first two axes flattened.
    """
    from yatzy_sim.game import kernels

    legal, indices = np.empty(len(at.hand), np.int32), np.empty(len(at.hand), np.intp)
    kernels.list_options(rules.scoring, at, legal, indices)
    return legal, indices
