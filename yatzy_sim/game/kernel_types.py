"""The game's tables and positions, as named tuples of arrays that numba kernels can read.

A comment such as "[hand, box]" names the axes of an array. A mask has one bit for each box.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.support.arrays import Bools, Ints, Lists

Keys = NDArray[np.uint64]
State = tuple[int, int, bool]  # `filled`, `upper` and `live`, as in `Positions`

# The roll counter numbers the rolls of a game: turn * 256 + the rolls already made in that turn. A
# roll's dice depend only on the game's key and this counter, and not on earlier moves.
ROLL_COUNTERS_PER_TURN = 256  # more than a turn can have, even with saved rolls

# A game's next step is 2 * seat for a hold, 2 * seat + 1 for a box, or this if the game is over.
ENDED = np.uint8(255)

# The facts that a cheat sheet asks about are the bits of one number. Bit b says that box b is open.
FIRST_FACE = 30  # six bits: the upper box of that face is open
LAST_ROLL = 36
BONUS_IN_PLAY = 37
FEW_OPEN = 38  # bit FEW_OPEN + n is set if at most n boxes are open
MOST_FEW = 24


class Lattice(NamedTuple):
    """Tables that link holds and hands. They are unsigned, so numba skips its negative check."""

    hands: int
    more: Ints  # [hold, face - 1]: the hold with one more die
    fewer: Lists  # [hold]: the holds with one die fewer, the lowest die dropped first
    hold_of: Ints  # [hand, pattern]: the hold that keeps the dice whose bits are set
    ways: Ints  # [hold]: 6 ** (dice to roll)
    first_way: Ints  # where its throws start in `thrown`
    thrown: Ints  # [first_way + ordered throw]: the number of that throw once it is sorted
    first_outcome: Ints  # where its hands start in `outcome`
    outcome: Ints  # [first_outcome + sorted throw]: the hand that results


class Scoring(NamedTuple):
    """A rule set as kernels read it."""

    points: Ints  # [variant, hand, box]: the variant is 1 for a joker, plus 2 for a first roll
    face: Ints  # [box]: 0 for a lower box
    own_box: Ints  # [hand]: for a Yatzy, the mask of its face's upper box; for other hands, -1
    all_boxes: int
    upper_boxes: int
    joker_box: int  # the Yatzy box's mask if the rules have jokers, else 0
    extra_box: int  # the Yatzy box's mask if the rules have extra Yatzys, else 0
    extra_yatzy: int
    bonus_threshold: int
    bonus_points: int
    forced_joker: bool
    forced_order: bool
    saved_rolls: bool
    rolls: int
    paid_rolls_left: int  # the rolls left after a first roll if a box pays more for one, else -1
    opened: Ints  # [turn - 1]: a mask of the boxes allowed by then; it ends once all are allowed
    is_plain: bool  # true if any open box may be used, and its points depend only on the hand


class Positions(NamedTuple):
    """Everything that the rest of a one-player game depends on, with a row for each game."""

    filled: Ints  # a mask of boxes
    upper: Ints  # the upper total
    live: Bools  # true if a Yatzy would now earn the extra points
    hand: Ints
    rolls_left: Ints  # between turns, the saved rolls

    @classmethod
    def blank(cls, size: int) -> "Positions":
        types = (np.int32, np.int16, np.bool_, np.uint16, np.int16)
        return cls._make(np.zeros(size, kind) for kind in types)


class RollState(NamedTuple):
    """The arrays of one seat that a roll changes."""

    hand: Ints
    rolls_left: Ints
    last_roll_counters: Ints
