"""Choosing and evaluating holds, and the kernels of the policy cache.

Here each lane has a different state, because the games of a batch seldom have neighbouring ones.
"""

from collections.abc import Iterator

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.game.kernels import (
    after_writing,
    boxes_in,
    extra_points,
    options,
    state_of,
    usable_boxes,
)
from yatzy_sim.solver.lane_kernels import WIDTH, add, broadcast, if_greater, load, store
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.lookup_kernels import find_state
from yatzy_sim.solver.plan_kernels import (
    Workspace,
    clear_entries,
    roll_once_more,
    stops_change,
    take_best_entries,
)
from yatzy_sim.solver.turn_kernels import average_holds, choose_holds, larger, take_stops
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int

# A sort key has a position's rolls left in its high bits, then its state, then its row. Sorting the
# keys brings together the positions that share a lane, and the lanes that share a plan.
_ROW_BITS = 22
_STATE_BITS = 32
MAX_ROWS = 2**_ROW_BITS

# The policy cache packs a position's best moves into a uint16, with a field of this many bits for
# each number of rolls left. Field 0 is the best box, and the others are patterns of dice to keep.
FIELD_BITS = 5
_IS_PLANNED = 2**15  # set in every packed move, so that 0 means "not planned yet"
UNPLANNED = np.uint16(2**FIELD_BITS)


@inlined
def _distinct_entries(scoring: Scoring, table: TableArrays, box: np.uint64) -> range:
    """The entries of a box that lead to different states. Any others lead where the last does."""
    first, end = plain_int(table.first_entry[box]), table.first_entry[box + np.uint64(1)]
    if scoring.upper_boxes >> box & 1:
        return range(first, end)
    return range(first, min(first + 1 + (scoring.extra_box >> box & 1), end))


@inlined
def _best_in_lane(
    scoring: Scoring,
    table: TableArrays,
    space: Workspace,
    filled: int,
    hand: int,
    saved: int,
    lane: int,
) -> tuple[np.float32, np.uint64]:
    """The value of a hand's best legal entry, and its box. A tie goes to the first box."""
    legal, variant = options(scoring, filled, hand, saved)
    best, chosen = np.float32(-np.inf), np.uint64(0)
    for box in boxes_in(legal):
        value = space.entries[table.entry_of[variant, hand, box], lane]
        best, chosen = max(best, value), box if value > best else chosen
    return best, chosen


@kernel
def _evaluate_stops(
    scoring: Scoring, table: TableArrays, space: Workspace, at: Positions, rows: Ints, saved: int
) -> None:
    """Fill `space.entries` and `space.stop`, with the state of one of these `rows` in each lane."""
    clear_entries(space)
    for lane, row in enumerate(rows):
        state = state_of(at, row)
        for box in boxes_in(usable_boxes(scoring, state[0])):
            for entry in _distinct_entries(scoring, table, box):
                later = after_writing(scoring, state, box, table.entry_points[np.uint64(entry)])
                value = table.values[find_state(scoring, table, later, saved)]
                space.entries[np.uint64(entry), lane] = value
    for box in boxes_in(scoring.all_boxes):
        distinct, values = _distinct_entries(scoring, table, box), broadcast(0)
        for entry in range(distinct.start, table.first_entry[box + np.uint64(1)]):
            values = load(space.entries, entry) if entry < distinct.stop else values
            store(space.entries, entry, add(broadcast(table.entry_points[entry]), values))
    take_best_entries(scoring, table, space, saved)
    for lane in range(len(rows) if scoring.joker_box or scoring.extra_box else 0):
        filled, _, live = state_of(at, rows[lane])
        for hand in table.yatzys:  # these may be jokers, and may earn extra
            best, _ = _best_in_lane(scoring, table, space, filled, hand, saved, lane)
            space.stop[hand, lane] = best + np.float32(extra_points(scoring, live, hand))


@kernel
def write_sort_keys(scoring: Scoring, table: TableArrays, at: Positions, sort_keys: Ints) -> None:
    for row in range(len(sort_keys)):
        state = plain_int(find_state(scoring, table, state_of(at, row), plain_int(0)))
        sort_keys[row] = (plain_int(at.rolls_left[row]) << _STATE_BITS | state) << _ROW_BITS | row


@inlined
def _members(sort_keys: Ints) -> Iterator[tuple[np.uint64, np.uint64]]:
    """The row and the lane of each position that a plan is for."""
    lane, state = -1, -1
    for key in sort_keys:
        lane += key >> _ROW_BITS != state
        state = key >> _ROW_BITS
        yield np.uint64(key % MAX_ROWS), np.uint64(lane)


@kernel
def evaluate_holds(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    at: Positions,
    sort_keys: Ints,
    lane_rows: Ints,
    holds: Ints,
    values: Floats,
    best_holds: Ints,
    best_values: Floats,
) -> None:
    """Find the best hold of each position, planning for sixteen different states at once.

    If `holds` is not empty, also fill in their `values` and the `best_values`. `lane_rows` is
    scratch space for a row of each lane.
    """
    end = 0
    while end < len(sort_keys):
        first, lanes, rolls_left = end, 0, sort_keys[end] >> _ROW_BITS + _STATE_BITS
        while lanes < WIDTH and end < len(sort_keys):
            if sort_keys[end] >> _ROW_BITS + _STATE_BITS != rolls_left:
                break
            lane_rows[lanes], state = sort_keys[end] % MAX_ROWS, sort_keys[end] >> _ROW_BITS
            lanes += 1
            while end < len(sort_keys) and sort_keys[end] >> _ROW_BITS == state:
                end += 1
        if rolls_left == 0:
            continue
        for rolls in range(rolls_left + 1):
            if stops_change(scoring, rolls):
                _evaluate_stops(scoring, table, space, at, lane_rows[:lanes], rolls)
            if rolls < rolls_left:
                roll_once_more(lattice, space, rolls)

        for row, lane in _members(sort_keys[first:end] if len(holds) else sort_keys[:0]):
            hold = holds[row]
            values[row] = (space.stop if hold < lattice.hands else space.work)[hold, lane]
        choose_holds(lattice, space.stop, space.work, space.choice)
        for row, lane in _members(sort_keys[first:end]):
            best_holds[row] = space.choice[at.hand[row], lane]
            if len(holds):
                best_values[row] = space.work[at.hand[row], lane]


@kernel
def read_moves(
    scoring: Scoring,
    table: TableArrays,
    plans: Ints,
    at: Positions,
    rolling: bool,
    states: Ints,
    moves: Ints,
) -> bool:
    """Look up each position's index in `states`, and its best hold if `rolling`, or else its box.

    Return true if every state was planned already. The others get the move `UNPLANNED`.
    """
    for row in range(len(moves)):
        states[row] = find_state(scoring, table, state_of(at, row), plain_int(0))
    for row in range(len(moves)):  # a loop this short lets the CPU overlap its cache misses
        moves[row] = plans[states[row], at.hand[row]]
    is_complete = True
    for row in range(len(moves)):
        packed, field = moves[row], np.uint16(at.rolls_left[row] * rolling)
        move = np.uint16(packed >> np.uint16(FIELD_BITS * field)) & np.uint16(2**FIELD_BITS - 1)
        moves[row] = move if packed else UNPLANNED
        is_complete &= packed != 0
    return is_complete


@inlined
def _choose_boxes(
    scoring: Scoring, table: TableArrays, space: Workspace, at: Positions, rows: Ints
) -> None:
    """Put the best box of each hand in `space.choice`. A tie goes to the first box."""
    for hand in range(len(space.stop)):
        best, chosen = broadcast(-np.inf), broadcast(0)
        for box in range(len(scoring.face)):
            value = load(space.entries, table.entry_of[0, hand, box])
            best, chosen = larger(best, value), if_greater(value, best, broadcast(box), chosen)
        store(space.choice, hand, chosen)
    for lane in range(len(rows) if scoring.joker_box else 0):
        for hand in table.yatzys:
            _, box = _best_in_lane(scoring, table, space, at.filled[rows[lane]], hand, 0, lane)
            space.choice[hand, lane] = box


@kernel
def write_plans(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    pattern_of: Ints,
    at: Positions,
    rows: Ints,
    packed: Ints,
    plans: Ints,
) -> None:
    """Plan the states of these `rows`, and write their best moves into `plans[state, hand]`.

    `packed[hand, lane]` is scratch space, so that other threads never read a half-written move.
    """
    for first in range(0, len(rows), WIDTH):
        lane_rows = rows[first : first + WIDTH]
        _evaluate_stops(scoring, table, space, at, lane_rows, plain_int(0))
        _choose_boxes(scoring, table, space, at, lane_rows)
        for hand in range(lattice.hands):
            for lane in range(WIDTH):
                packed[hand, lane] = _IS_PLANNED | np.int32(space.choice[hand, lane])
        take_stops(lattice, space.stop, space.work)
        for rolls in range(1, scoring.rolls):
            average_holds(lattice, space.work)
            choose_holds(lattice, space.stop, space.work, space.choice)
            for hand in range(lattice.hands):
                for lane in range(WIDTH):
                    pattern = pattern_of[hand, np.uint32(space.choice[hand, lane])]
                    packed[hand, lane] |= pattern << FIELD_BITS * rolls
        for lane, row in enumerate(lane_rows):
            state = find_state(scoring, table, state_of(at, row), plain_int(0))
            for hand in range(lattice.hands):
                plans[state, hand] = packed[hand, lane]
