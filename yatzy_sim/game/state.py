"""Games in progress, and the questions that they put to a player."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from yatzy_sim.game.kernel_types import MOMENTS_A_TURN, Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.lazy import lazy

OPEN = -1  # on a card, in place of points

DecisionKind = Literal["hold", "box"]

# For a hold, [row, die] flags on the dice of each sorted hand. For a box, [row] places on the card.
Answer = Bools | Ints


@dataclass(frozen=True, eq=False)
class Cards:
    """One seat's cards in many games, as they are at one moment.

    The engine makes new cards for every move, so whoever keeps these keeps their facts. The dice
    still to come are not here.
    """

    rules: Rules
    numbers: Ints  # of the games
    seat: int
    choice_key: int  # seeds a bot's own random choices
    positions: Positions
    last_moments: Ints  # less the rolls left, they are the moments of the next roll
    scored: Ints  # everything but the bonus
    written: Ints  # [box, game]: later cards share it, so only the filled boxes count

    @classmethod
    def blank(cls, rules: Rules, numbers: Ints, seat: int = 0, choice_key: int = 0) -> "Cards":
        """The cards before the first roll."""
        size = len(numbers)
        return cls(
            rules,
            numbers,
            seat,
            choice_key,
            Positions.blank(size),
            last_moments=np.zeros(size, np.uint16),
            scored=np.zeros(size, np.int32),
            written=np.zeros((len(rules.boxes), size), np.int16),
        )

    def moved(self, positions: Positions, last_moments: Ints, scored: Ints) -> "Cards":
        """The cards after a roll or a box. `dataclasses.replace` is too slow for every move."""
        same = self.rules, self.numbers, self.seat, self.choice_key
        return Cards(*same, positions, last_moments, scored, self.written)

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


@dataclass(eq=False)
class Decision:
    """A question to one player, about some of the games at once. They may be in different turns."""

    rules: Rules
    kind: DecisionKind
    source: Positions
    rows: Ints  # which of `source` are asked about, in rising order
    cards: Cards | None = None  # None where there are only positions, as in exact evaluation
    opponents: tuple[Cards, ...] = ()
    reads: set[str] = field(default_factory=set)  # what the player has looked at

    def __len__(self) -> int:
        return len(self.rows)

    @lazy
    def positions(self) -> Positions:
        """The positions that are asked about."""
        asks_all = len(self) == len(self.source.hand)
        return self.source if asks_all else take_rows(self.source, self.rows)

    @lazy
    def turns(self) -> Ints:
        """[row], from 1."""
        return np.bitwise_count(self.positions.filled.view(np.uint32)) + np.uint8(1)

    @property
    def rolls_made(self) -> Ints:
        """[row]: how often the dice have been rolled in this turn."""
        assert self.cards
        return self.cards.last_moments.take(self.rows) % MOMENTS_A_TURN - self.positions.rolls_left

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
    """For each position: the mask of its legal boxes, and its line of the flattened points."""
    from yatzy_sim.game import kernels

    legal, lines = np.empty(len(at.hand), np.int32), np.empty(len(at.hand), np.intp)
    kernels.list_options(rules.scoring, at, legal, lines)
    return legal, lines
