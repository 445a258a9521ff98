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

# A turn has three steps: announcing, holding and choosing a box. A game's next step is numbered
# through the seats, so the second seat's hold is 4.
ANNOUNCING, HOLDING, SCORING = range(STEPS_PER_TURN := 3)
ENDED = np.uint8(255)

# The first fields of a seat on `Boards`. A game's next step is in seat 0, and the others are as in
# `Positions` and `Cards`.
STEP, HAND, ROLLS_LEFT, ANNOUNCED, LIVE, LAST_ROLL_COUNTER, SCORED, TOTAL, FILLED = range(9)

# What `Positions.announced` is, if it is no box: the player has declined, or is yet to say.
NO_BOX, UNDECIDED = -1, -2

ORDERS = ("free", "down", "up", "field")
FREE, DOWN, UP, FIELD = range(len(ORDERS))
NO_TALLY = -1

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
    """A rule set as kernels read it. With columns, this is one column of it."""

    points: Ints  # [variant, hand, box]: the variant is 1 for a joker, plus twice the `paid_roll`
    face: Ints  # [box]: 0 for a lower box
    own_box: Ints  # [hand]: for a Yatzy, the mask of its face's upper box; for other hands, -1
    all_boxes: int
    upper_boxes: int
    joker_box: int  # the Yatzy box's mask if the rules have jokers, else 0
    extra_box: int  # the Yatzy box's mask if the rules have extra Yatzys, else 0
    extra_yatzy: int
    bonus: (
        Ints  # [upper total]: the bonus, and the points that its next step needs; cut at the last
    )
    forced_joker: bool
    forced_order: bool
    saved_rolls: bool
    rolls: int
    paid_rolls: int  # 1 if a box pays more on the first roll, 2 if one does on the second, else 0
    opened: Ints  # [turn - 1]: a mask of the boxes allowed by then; it ends once all are allowed
    is_plain: bool  # true if any open box may be used, and its points depend only on the hand


class ColumnScoring(NamedTuple):
    """The columns and the terms of a rule set, as kernels read them. See `columns.py`."""

    order: Ints  # [column]: its index in ORDERS
    announces: Bools  # [column]
    times: Ints  # [column]
    weight: Ints  # [box]: how many times its points count
    signs: Ints  # [box, tally]: how its points count in the tally
    counts_made: Bools  # [tally]
    terms: Ints  # [term]: its tally, the tally that multiplies it or NO_TALLY, and its column
    pays: Ints  # [term, tally]: what its steps pay, cut at the highest threshold
    difference_rows: int  # a mask
    zero_earns_extra: bool  # true if an extra Yatzy is paid in a box that it scores nothing in


class Positions(NamedTuple):
    """Everything that the rest of a one-player game depends on, with a row for each game.

    With columns, `filled` is [row, column], and `upper` is [row, tally]: the upper total of each
    column, followed by the other tallies of the rules' `Grid`.
    """

    filled: Ints  # a mask of boxes
    upper: Ints  # the upper total
    live: Bools  # true if a Yatzy would now earn the extra points
    hand: Ints
    rolls_left: Ints  # between turns, the saved rolls
    announced: Ints  # the box that this turn must fill, NO_BOX or UNDECIDED

    @classmethod
    def blank(cls, size: int) -> "Positions":
        """The start of a game without columns."""
        types = (np.int32, np.int16, np.bool_, np.uint16, np.int16)
        return cls._make(
            [*(np.zeros(size, kind) for kind in types), np.full(size, NO_BOX, np.int8)]
        )


class RollState(NamedTuple):
    """The arrays of one seat that a roll changes."""

    hand: Ints
    rolls_left: Ints
    last_roll_counters: Ints
