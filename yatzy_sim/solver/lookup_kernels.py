"""Reading the optimal table: finding a state's index, and the value of filling each box."""

import numpy as np

from yatzy_sim.game.kernel_types import Positions, Scoring, State
from yatzy_sim.game.kernels import (
    after_writing,
    boxes_in,
    extra_points,
    options_at,
    state_of,
    usable_boxes,
)
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, lowest_bit, plain_int

UNKNOWN, WANTED, KNOWN = range(3)  # the status of a state's value in a `GuessedTable`


@inlined
def find_slot(scoring: Scoring, filled: int) -> np.uint32:
    return np.uint32(lowest_bit(filled + 1) if scoring.forced_order else filled)


@inlined
def find_row(
    scoring: Scoring, table: TableArrays, filled: int, live: bool, saved: int
) -> tuple[int, int, int]:
    """The index where a row of values starts, its lowest upper total, and its length."""
    slot = find_slot(scoring, filled)
    width = table.rows[slot, 2]
    before = saved * scoring.saved_rolls * table.lives + live
    return table.rows[slot, 0] + before * width, table.rows[slot, 1], width


@inlined
def find_column(upper: int, lowest: int, width: int) -> int:
    return min(max(upper - lowest, 0), width - 1)


@inlined
def find_state(scoring: Scoring, table: TableArrays, state: State, saved: int) -> np.uint64:
    filled, upper, live = state
    start, lowest, width = find_row(scoring, table, filled, live, saved)
    return np.uint64(start + find_column(upper, lowest, width))


@inlined
def box_entries(table: TableArrays, box: np.uint64) -> range:
    return range(table.first_entry[box], table.first_entry[box + np.uint64(1)])


@inlined
def _box_value(
    scoring: Scoring, table: TableArrays, at: Positions, row: int, variant: np.uint8, box: np.uint64
) -> np.float32:
    points = scoring.points[variant, at.hand[row], box]
    state = after_writing(scoring, state_of(at, row), box, points)
    later = table.values[find_state(scoring, table, state, at.rolls_left[row])]
    # Add in the same order as `evaluate_stops`, so that the two agree to the last bit.
    extra = np.float32(extra_points(scoring, at.live[row], at.hand[row]))
    return np.float32(np.float32(points) + later + extra)


@kernel
def value_boxes(scoring: Scoring, table: TableArrays, at: Positions, values: Floats) -> None:
    """Fill in `values[row, box]` for the legal boxes."""
    for row in range(len(values)):
        legal, variant = options_at(scoring, at, row)
        for box in boxes_in(legal):
            values[row, box] = _box_value(scoring, table, at, row, variant, box)


@kernel
def choose_boxes(scoring: Scoring, table: TableArrays, at: Positions, boxes: Ints) -> None:
    """Choose the legal box with the highest value. A tie goes to the first box."""
    for row in range(len(boxes)):
        legal, variant = options_at(scoring, at, row)
        best, chosen = np.float32(-np.inf), np.uint64(0)
        for box in boxes_in(legal):
            value = _box_value(scoring, table, at, row, variant, box)
            best, chosen = max(best, value), box if value > best else chosen
        boxes[row] = chosen


@kernel
def find_states(scoring: Scoring, table: TableArrays, at: Positions, indices: Ints) -> None:
    for row in range(len(indices)):
        indices[row] = find_state(scoring, table, state_of(at, row), at.rolls_left[row])


@kernel
def mark_wanted(
    scoring: Scoring, table: TableArrays, at: Positions, covered: Ints, status: Ints
) -> bool:
    """Mark the unknown states that these turns can end in as WANTED. True if there are any.

    `covered[state]` is how many counts of saved rolls (0, 1, ...) were already handled for it.
    """
    any_wanted = False
    for row in range(len(at.hand)):
        state = state_of(at, row)
        index = find_state(scoring, table, state, plain_int(0))
        for saved in range(covered[index], at.rolls_left[row] * scoring.saved_rolls + 1):
            covered[index] = saved + 1
            for box in boxes_in(usable_boxes(scoring, at.filled[row])):
                for entry in box_entries(table, box):
                    after = after_writing(scoring, state, box, table.entry_points[entry])
                    later = find_state(scoring, table, after, saved)
                    if status[later] == UNKNOWN:
                        status[later], any_wanted = WANTED, True
    return any_wanted
