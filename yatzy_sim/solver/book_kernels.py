"""Writing and reading the pages of a `Book`."""

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.game.kernels import first_box, options
from yatzy_sim.solver.lane_kernels import WIDTH, if_greater, load, spread, store
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.lookup_kernels import find_block
from yatzy_sim.solver.plan_kernels import Workspace, price_hands
from yatzy_sim.solver.turn_kernels import average_holds, choose_holds, larger, take_stops
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int

# An entry has a field for each number of rolls left: the box for none, else the dice to keep.
FIELD_BITS = 5


@kernel
def find_entries(
    scoring: Scoring,
    table: TableArrays,
    blocks: int,
    at: Positions,
    block_numbers: Ints,
    lanes: Ints,
) -> None:
    """Find the block and lane of each position. A row of the table has up to `blocks` blocks."""
    for row in range(len(block_numbers)):
        slot, block, lanes[row] = find_block(scoring, table, at.filled[row], at.upper[row])
        block_numbers[row] = (slot * table.lives + at.live[row]) * blocks + block


@kernel
def find_pages(page_of: Ints, block_numbers: Ints, numbers: Ints, lacking: Ints) -> int:
    """Find the pages' `numbers`. Count the rows `lacking` one, but not two alike in a row."""
    count, last = 0, -1
    for row in range(len(numbers)):
        numbers[row] = page_of[block_numbers[row]]
        if not numbers[row] and block_numbers[row] != last:
            lacking[count], last = row, block_numbers[row]
            count += 1
    return count


@kernel
def read_entries(pages: Ints, numbers: Ints, lanes: Ints, hands: Ints, entries: Ints) -> None:
    """Look the entries up. So short a loop has many of its reads from memory under way at once."""
    for row in range(len(entries)):
        entries[row] = pages[numbers[row], hands[row], lanes[row]]


@inlined
def _choose_boxes(scoring: Scoring, table: TableArrays, space: Workspace, filled: int) -> None:
    for hand in range(len(space.stop)):
        legal, pay = options(scoring, filled, hand, 0)
        best, chosen = spread(-1), spread(0)
        while legal:
            box = first_box(legal)
            legal &= legal - 1
            value = load(space.entries, table.entry_of[pay, hand, box])
            best, chosen = larger(best, value), if_greater(value, best, spread(box), chosen)
        store(space.choice, hand, chosen)


@kernel
def write_pages(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    pattern_of: Ints,
    at: Positions,
    pages: Ints,
) -> None:
    """Fill a page for the block of each position."""
    for row, page in enumerate(pages):
        slot, place, _ = find_block(scoring, table, at.filled[row], at.upper[row])
        block = plain_int(at.filled[row]), table.rows[slot, 1] + place * WIDTH, at.live[row]
        price_hands(scoring, table, space, block, plain_int(0))
        _choose_boxes(scoring, table, space, block[0])
        for hand in range(lattice.hands):
            for lane in range(WIDTH):
                page[hand, lane] = np.int32(space.choice[hand, lane])
        take_stops(lattice, space.stop, space.work)
        for rolls in range(1, scoring.rolls):
            average_holds(lattice, space.work)
            choose_holds(lattice, space.stop, space.work, space.choice)
            for hand in range(lattice.hands):
                for lane in range(WIDTH):
                    pattern = pattern_of[hand, np.uint32(space.choice[hand, lane])]
                    page[hand, lane] |= pattern << FIELD_BITS * rolls
