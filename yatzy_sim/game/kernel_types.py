"""The game's tables and positions, in the form in which kernels read them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.support.arrays import Bools, Ints, Lists

Keys = NDArray[np.uint64]

# A moment numbers a roll of a game: its turn times this, plus the rolls made before it in the turn.
ROLL_COUNTERS_PER_TURN = 256  # saved rolls never reach it

# A game's next step is twice the seat to move, plus one if a box is to be chosen; or this.
ENDED = np.uint8(255)


class Lattice(NamedTuple):
    """The ways between holds and hands. Unsigned indices spare numba a check for negative ones."""

    hands: int
    more: Ints  # [hold, face - 1]: the hold with one more die
    fewer: Lists  # [hold]: the holds with one die fewer, the lowest die dropped first
    hold_of: Ints  # [hand, pattern]: the hold that keeps the dice whose bits are set
    ways: Ints  # [hold]: 6 ** (dice to roll)
    first_way: Ints  # [hold]: where `thrown` lists its ways
    thrown: Ints  # which multiset each ordered throw is
    first_outcome: Ints  # [hold]: where `outcome` lists its hands
    outcome: Ints  # the hand that a hold and a thrown multiset make


class Scoring(NamedTuple):
    """A rule set as kernels read it. A set of boxes is a mask with one bit per box."""

    points: Ints  # [pay, hand, box]. The pay is 1 for a joker, plus 2 for a paid first roll
    face: Ints  # [box]: 0 for a lower box
    own_box: Ints  # [hand]: for a Yatzy, the mask of its face's upper box; for other hands, -1
    all_boxes: int
    upper_boxes: int
    joker_box: int  # the Yatzy box if filling it turns on jokers, else 0
    extra_box: int  # the Yatzy box if scoring in it turns on extra Yatzys, else 0
    extra_yatzy: int
    forced_joker: bool
    forced_order: bool
    saved_rolls: bool
    rolls: int
    paid_rolls_left: int  # those after a first roll if any box pays more for one, else -1
    opened: Ints  # [turn - 1]: the boxes that may be used by then, up to the turn when all may
    is_plain: bool  # any open box may be used, and pays by the hand alone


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


class Throws(NamedTuple):
    """What rolling changes in one seat's games."""

    hand: Ints
    rolls_left: Ints
    last_roll_counters: Ints
