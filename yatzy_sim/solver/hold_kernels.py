"""Choosing and evaluating holds, and keeping the best ones in the policy cache."""

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.game.kernels import first_box, options
from yatzy_sim.solver.lane_kernels import WIDTH, if_greater, load, spread, store
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.lookup_kernels import find_block, find_column, find_row
from yatzy_sim.solver.plan_kernels import Workspace, add_roll, price_hands
from yatzy_sim.solver.turn_kernels import average_holds, choose_holds, larger, take_stops
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int

# A sort key is the plan that a position needs, and below that its row: sorted, they form groups.
_ROW_BITS = 22
_ROLL_BITS = 8
MAX_ROWS = 2**_ROW_BITS

# An entry has a field for each number of rolls left: the box for none, else the dice to keep.
FIELD_BITS = 5


@kernel
def write_sort_keys(scoring: Scoring, table: TableArrays, at: Positions, sort_keys: Ints) -> None:
    for row in range(len(sort_keys)):
        slot, block, _ = find_block(scoring, table, at.filled[row], at.upper[row])
        plan = (slot * 2 + at.live[row]) * 16 + block << _ROLL_BITS | at.rolls_left[row]
        sort_keys[row] = plan << _ROW_BITS | row


@kernel
def judge_holds(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    at: Positions,
    sort_keys: Ints,
    holds: Ints,
    values: Floats,
    best_holds: Ints,
    best_values: Floats,
) -> None:
    """Plan each group's turn once, and read off each member's best hold.

    Groups that differ only in their rolls left follow each other, and share one climb through them.
    If there are any `holds`, also give their `values`, and the best holds' values.
    """
    end, planned, rolls_planned = 0, -1, 0
    while end < len(sort_keys):
        first = end
        while end < len(sort_keys) and sort_keys[end] >> _ROW_BITS == sort_keys[first] >> _ROW_BITS:
            end += 1
        row = sort_keys[first] % MAX_ROWS
        if at.rolls_left[row] == 0:
            continue
        _, lowest, width = find_row(scoring, table, at.filled[row], False, 0)
        first_upper = lowest + find_column(at.upper[row], lowest, width) // WIDTH * WIDTH
        lanes = min(WIDTH, lowest + width - first_upper)
        block = plain_int(at.filled[row]), first_upper, at.live[row]
        if planned != sort_keys[first] >> _ROW_BITS + _ROLL_BITS:
            planned, rolls_planned = sort_keys[first] >> _ROW_BITS + _ROLL_BITS, 0
        for rolls in range(rolls_planned + 1, at.rolls_left[row] + 1):
            # The group before has had the best holds chosen, which takes the maxima too.
            add_roll(
                scoring, lattice, table, space, block, rolls, np.bool_(rolls == rolls_planned + 1)
            )
        rolls_planned = at.rolls_left[row]

        for key in sort_keys[first:end] if len(holds) else sort_keys[:0]:
            member = np.uint64(key % MAX_ROWS)
            hold, lane = holds[member], np.uint64(find_column(at.upper[member], first_upper, lanes))
            values[member] = (space.stop if hold < lattice.hands else space.work)[hold, lane]
        choose_holds(lattice, space.stop, space.work, space.choice)
        for key in sort_keys[first:end]:
            member = np.uint64(key % MAX_ROWS)
            hand, lane = (
                at.hand[member],
                np.uint64(find_column(at.upper[member], first_upper, lanes)),
            )
            best_holds[member] = space.choice[hand, lane]
            if len(holds):
                best_values[member] = space.work[hand, lane]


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
