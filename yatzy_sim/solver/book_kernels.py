"""Writing and reading the pages of a `Book`."""

import numpy as np

from yatzy_sim.game.hands import Lattice
from yatzy_sim.game.kernels import first_box, options
from yatzy_sim.game.rules import REROLLS, Scoring
from yatzy_sim.game.state import Positions
from yatzy_sim.solver.lane_kernels import WIDTH, if_greater, load, spread, store
from yatzy_sim.solver.layout import Table
from yatzy_sim.solver.lookup_kernels import find_block
from yatzy_sim.solver.plan_kernels import Desk, price_hands
from yatzy_sim.solver.turn_kernels import average_holds, choose_holds, larger, take_stops
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int

# An entry has a field for each number of rolls left: the box for none, else the dice to keep.
FIELD_BITS = 5


@kernel
def find_entries(
    scoring: Scoring, table: Table, blocks: int, at: Positions, chapters: Ints, lanes: Ints
) -> None:
    """A chapter numbers a block of states, of which a row of the table has up to `blocks`."""
    for row in range(len(chapters)):
        slot, block, lanes[row] = find_block(scoring, table, at.filled[row], at.upper[row])
        chapters[row] = (slot * table.lives + at.live[row]) * blocks + block


@kernel
def read_entries(pages: Ints, numbers: Ints, lanes: Ints, hands: Ints, entries: Ints) -> None:
    """So short a loop has many of its reads from memory under way at once."""
    for row in range(len(entries)):
        entries[row] = pages[numbers[row], hands[row], lanes[row]]


@inlined
def _choose_boxes(scoring: Scoring, table: Table, desk: Desk, filled: int) -> None:
    for hand in range(len(desk.stop)):
        legal, joker = options(scoring, filled, hand)
        best, chosen = spread(-1), spread(0)
        while legal:
            box = first_box(legal)
            legal &= legal - 1
            value = load(desk.entries, table.entry_of[joker, hand, box])
            best, chosen = larger(best, value), if_greater(value, best, spread(box), chosen)
        store(desk.choice, hand, chosen)


@kernel
def write_pages(
    scoring: Scoring,
    lattice: Lattice,
    table: Table,
    desk: Desk,
    pattern_of: Ints,
    at: Positions,
    pages: Ints,
) -> None:
    """Fill a page for the block of each position."""
    for row, page in enumerate(pages):
        slot, place, _ = find_block(scoring, table, at.filled[row], at.upper[row])
        block = plain_int(at.filled[row]), table.rows[slot, 1] + place * WIDTH, at.live[row]
        price_hands(scoring, table, desk, block, plain_int(0))
        _choose_boxes(scoring, table, desk, block[0])
        for hand in range(lattice.hands):
            for lane in range(WIDTH):
                page[hand, lane] = np.int32(desk.choice[hand, lane])
        take_stops(lattice, desk.stop, desk.work)
        for rolls in range(1, REROLLS + 1):
            average_holds(lattice, desk.work)
            choose_holds(lattice, desk.stop, desk.work, desk.choice)
            for hand in range(lattice.hands):
                for lane in range(WIDTH):
                    pattern = pattern_of[hand, np.uint32(desk.choice[hand, lane])]
                    page[hand, lane] |= pattern << FIELD_BITS * rolls
