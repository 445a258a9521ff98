"""Choosing and evaluating holds, and the kernels of the policy cache."""

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.game.kernels import boxes_in, options
from yatzy_sim.solver.lane_kernels import WIDTH, broadcast, if_greater, load, store
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.lookup_kernels import find_block, find_column, find_row
from yatzy_sim.solver.plan_kernels import Workspace, add_roll, evaluate_stops
from yatzy_sim.solver.turn_kernels import average_holds, choose_holds, larger, take_stops
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int

# A sort key has a position's block in its high bits, then its rolls left, then its row. Sorting the
# keys brings together the positions that can share a plan.
_ROW_BITS = 22
_ROLL_BITS = 8
MAX_ROWS = 2**_ROW_BITS

# The policy cache packs a position's best moves into a uint16, with a field of this many bits for
# each number of rolls left. Field 0 is the best box, and the others are patterns of dice to keep.
FIELD_BITS = 5


@kernel
def write_sort_keys(scoring: Scoring, table: TableArrays, at: Positions, sort_keys: Ints) -> None:
    for row in range(len(sort_keys)):
        slot, block, _ = find_block(scoring, table, at.filled[row], at.upper[row])
        plan = (slot * 2 + at.live[row]) * 16 + block << _ROLL_BITS | at.rolls_left[row]
        sort_keys[row] = plan << _ROW_BITS | row


@kernel
def evaluate_holds(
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
    """Find the best hold of each position, planning once for all that share a block.

    Within a block the positions are sorted by rolls left, so the plan is extended as it goes. If
    `holds` is not empty, also fill in their `values` and the `best_values`.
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
            # `choose_holds` has already maximised the plan if it was used for fewer rolls left.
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
            hand = at.hand[member]
            lane = np.uint64(find_column(at.upper[member], first_upper, lanes))
            best_holds[member] = space.choice[hand, lane]
            if len(holds):
                best_values[member] = space.work[hand, lane]


@kernel
def find_blocks(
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
def find_plans(plan_of: Ints, block_numbers: Ints, numbers: Ints, unplanned: Ints) -> int:
    """Look up each row's plan number. List the rows that have none, and return their count.

    A row is not listed if it has the same block as the row that was listed last.
    """
    count, last = 0, -1
    for row in range(len(numbers)):
        numbers[row] = plan_of[block_numbers[row]]
        if not numbers[row] and block_numbers[row] != last:
            unplanned[count], last = row, block_numbers[row]
            count += 1
    return count


@kernel
def read_moves(plans: Ints, numbers: Ints, lanes: Ints, hands: Ints, moves: Ints) -> None:
    """Read the packed moves. The loop is kept short so that the CPU overlaps its cache misses."""
    for row in range(len(moves)):
        moves[row] = plans[numbers[row], hands[row], lanes[row]]


@inlined
def _choose_boxes(scoring: Scoring, table: TableArrays, space: Workspace, filled: int) -> None:
    for hand in range(len(space.stop)):
        legal, variant = options(scoring, filled, hand, 0)
        best, chosen = broadcast(-1), broadcast(0)
        for box in boxes_in(legal):
            value = load(space.entries, table.entry_of[variant, hand, box])
            best, chosen = larger(best, value), if_greater(value, best, broadcast(box), chosen)
        store(space.choice, hand, chosen)


@kernel
def write_plans(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    pattern_of: Ints,
    at: Positions,
    plans: Ints,
) -> None:
    """Plan the block of each position, and pack its best moves into `plans[row]`."""
    for row, plan in enumerate(plans):
        slot, number, _ = find_block(scoring, table, at.filled[row], at.upper[row])
        block = plain_int(at.filled[row]), table.rows[slot, 1] + number * WIDTH, at.live[row]
        evaluate_stops(scoring, table, space, block, plain_int(0))
        _choose_boxes(scoring, table, space, block[0])
        for hand in range(lattice.hands):
            for lane in range(WIDTH):
                plan[hand, lane] = np.int32(space.choice[hand, lane])
        take_stops(lattice, space.stop, space.work)
        for rolls in range(1, scoring.rolls):
            average_holds(lattice, space.work)
            choose_holds(lattice, space.stop, space.work, space.choice)
            for hand in range(lattice.hands):
                for lane in range(WIDTH):
                    pattern = pattern_of[hand, np.uint32(space.choice[hand, lane])]
                    plan[hand, lane] |= pattern << FIELD_BITS * rolls
