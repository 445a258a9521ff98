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
    stops_change,
    take_best_entries,
)
from yatzy_sim.solver.turn_kernels import (
    average_holds,
    choose_holds,
    larger,
    maximise_holds,
    take_stops,
)
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int

# Positions are put in order by sorting keys of the form `(state, rolls left, row)`, packed into an
# int64. The states are then sorted by keys of the form `(most rolls left, index of the first key)`.
_ROW_BITS = 22
_ROLL_BITS = 8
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
def _start_plan(
    scoring: Scoring, table: TableArrays, space: Workspace, at: Positions, rows: Ints
) -> int:
    """Give each lane the state of one of the `rows`. Return the number of `space.lookups`."""
    clear_entries(space)
    count = 0
    for lane, row in enumerate(rows):
        state = state_of(at, row)
        for box in boxes_in(usable_boxes(scoring, state[0])):
            for entry in _distinct_entries(scoring, table, box):
                later = after_writing(scoring, state, box, table.entry_points[np.uint64(entry)])
                index = find_state(scoring, table, later, plain_int(0))
                step = find_state(scoring, table, later, plain_int(1)) - index
                lookup = space.lookups[np.uint64(count)]
                lookup[0], lookup[1], lookup[2], lookup[3] = entry, lane, index, step
                count += 1
    return count


@kernel
def _evaluate_stops(
    scoring: Scoring,
    table: TableArrays,
    space: Workspace,
    at: Positions,
    rows: Ints,
    lookups: int,
    saved: int,
) -> None:
    """Fill `space.entries` and `space.stop` for a plan that `_start_plan` has started."""
    # A lane's state may be unable to save that many rolls. Its values are then never used.
    last = np.uint64(len(table.values) - 1)
    for lookup in space.lookups[:lookups]:  # a short loop lets the CPU overlap its cache misses
        index = min(lookup[2] + np.uint64(saved) * lookup[3], last)
        space.entries[lookup[0], lookup[1]] = table.values[index]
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
def write_position_keys(scoring: Scoring, table: TableArrays, at: Positions, keys: Ints) -> None:
    for row in range(len(keys)):
        state = plain_int(find_state(scoring, table, state_of(at, row), plain_int(0)))
        keys[row] = (state << _ROLL_BITS | at.rolls_left[row]) << _ROW_BITS | row


@inlined
def _unpack(key: int) -> tuple[int, int, np.uint64]:
    """The state, the rolls left and the row in a position's key."""
    rest = key >> _ROW_BITS
    return rest >> _ROLL_BITS, rest % 2**_ROLL_BITS, np.uint64(key % MAX_ROWS)


@kernel
def write_state_keys(position_keys: Ints, keys: Ints) -> int:
    """Write a key for each state among the sorted `position_keys`, and return their number."""
    count, first = 0, 0
    for index, key in enumerate(position_keys):
        state, rolls_left, _ = _unpack(key)
        if index + 1 == len(position_keys) or _unpack(position_keys[index + 1])[0] != state:
            keys[count] = rolls_left << _ROW_BITS | first
            count, first = count + 1, index + 1
    return count


@inlined
def _positions_with(
    position_keys: Ints, state_keys: Ints, rolls_left: int
) -> Iterator[tuple[np.uint64, int]]:
    """The row and the lane of each position of these states that has this many rolls left."""
    for lane, state_key in enumerate(state_keys):
        keys = position_keys[state_key % MAX_ROWS :]
        for key in keys:
            state, rolls, row = _unpack(key)
            if state != _unpack(keys[0])[0] or rolls > rolls_left:
                break
            if rolls == rolls_left:
                yield row, lane


@kernel
def evaluate_holds(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    at: Positions,
    position_keys: Ints,
    state_keys: Ints,
    holds: Ints,
    values: Floats,
    best_holds: Ints,
    best_values: Floats,
) -> None:
    """Find the best hold of each position, planning for sixteen states at once.

    A plan grows by one roll at a time, and on its way answers the positions with that many rolls
    left. If `holds` is not empty, this also fills in their `values` and the `best_values`.
    """
    for first in range(0, len(state_keys), WIDTH):
        states = state_keys[first : first + WIDTH]
        rows = space.rows[: len(states)]
        for lane, key in enumerate(states):
            rows[lane] = position_keys[key % MAX_ROWS] % MAX_ROWS
        lookups = _start_plan(scoring, table, space, at, rows)
        _evaluate_stops(scoring, table, space, at, rows, lookups, plain_int(0))
        take_stops(lattice, space.stop, space.work)
        for rolls_left in range(1, (states[-1] >> _ROW_BITS) + 1):
            average_holds(lattice, space.work)
            if stops_change(scoring, rolls_left):
                _evaluate_stops(scoring, table, space, at, rows, lookups, rolls_left)
            is_asked = False
            for row, lane in _positions_with(position_keys, states, rolls_left):
                is_asked = True
                if len(holds):
                    hold = holds[row]
                    values[row] = (space.stop if hold < lattice.hands else space.work)[hold, lane]
            if not is_asked:
                maximise_holds(lattice, space.stop, space.work)
                continue
            choose_holds(lattice, space.stop, space.work, space.choice)
            for row, lane in _positions_with(position_keys, states, rolls_left):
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
            _, best_box = _best_in_lane(scoring, table, space, at.filled[rows[lane]], hand, 0, lane)
            space.choice[hand, lane] = best_box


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
        lookups = _start_plan(scoring, table, space, at, lane_rows)
        _evaluate_stops(scoring, table, space, at, lane_rows, lookups, plain_int(0))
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
