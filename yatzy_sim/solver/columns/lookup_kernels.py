"""Reading the table of rules with columns: a state's number, and the values of a turn's ends.

Here too, a value counts what the terms have paid so far as still to come. The table leaves that
out, so that states which differ only in it are one.
"""

import numpy as np

from yatzy_sim.game.column_kernels import (
    add_to_tallies,
    all_terms,
    extra_times,
    hand_options,
    usable_rows,
)
from yatzy_sim.game.kernel_types import ColumnScoring, Positions, Scoring
from yatzy_sim.game.kernels import boxes_in, extra_points
from yatzy_sim.solver.columns.states import StateIndex
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.lookup_kernels import box_entries
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int


@inlined
def _find_slot(scoring: Scoring, index: StateIndex, filled: Ints) -> int:
    slot = 0
    for column, mask in enumerate(filled):
        for line in boxes_in(plain_int(mask)):
            slot += index.place[column * len(scoring.face) + plain_int(line), 0]
    return slot


@inlined
def _saved_counts(scoring: Scoring, index: StateIndex, slot: int) -> int:
    return plain_int(index.turns[slot] * (scoring.rolls - 1) * scoring.saved_rolls + 1)


@inlined
def _find_state(scoring: Scoring, index: StateIndex, slot: int, tallies: Ints) -> int:
    """The number of the state that has saved no roll. Those that have come next."""
    number = 0
    for digit, stage in enumerate(index.stage[slot]):
        first, second, stride = (
            index.digits[digit, 0],
            index.digits[digit, 1],
            index.digits[digit, 2],
        )
        key = index.lines[stage, 0] + tallies[first] * stride + tallies[second]
        number = number * index.lines[stage, 2] + index.classes[key]
    return plain_int(index.start[slot] + number * _saved_counts(scoring, index, slot))


@kernel
def find_states(scoring: Scoring, index: StateIndex, at: Positions, numbers: Ints) -> None:
    for row in range(len(numbers)):
        state = _find_state(
            scoring, index, _find_slot(scoring, index, at.filled[row]), at.upper[row]
        )
        numbers[row] = state + at.rolls_left[row] * scoring.saved_rolls


@kernel
def list_states(
    scoring: Scoring, index: StateIndex, slots: Ints, numbers: Ints, at: Positions
) -> None:
    """The reverse of `find_states`. `at` must be blank."""
    for row, slot in enumerate(slots):
        if row and slot == slots[row - 1]:
            for column, mask in enumerate(at.filled[row - 1]):
                at.filled[row, column] = mask
        else:
            for box, place in enumerate(index.place):
                column, line = divmod(box, len(scoring.face))
                at.filled[row, column] |= (slot // place[0] % (place[1] + 1) > place[2]) << line
        rest = numbers[row] - index.start[slot]
        rest, at.rolls_left[row] = divmod(rest, _saved_counts(scoring, index, slot))
        for digit in range(len(index.digits) - 1, -1, -1):
            stage = index.stage[slot, digit]
            rest, own = divmod(rest, index.lines[stage, 2])
            for side in range(2):
                at.upper[row, index.digits[digit, side]] = index.sums[
                    index.lines[stage, 1] + own, side
                ]
        at.live[row] = scoring.extra_yatzy > 0 and at.upper[row, -1] == at.filled.shape[1]


@inlined
def _fill_box(at: Positions, row: int, column: int, line: np.uint64, after: Positions) -> None:
    for other, mask in enumerate(at.filled[row]):
        after.filled[0, other] = mask | (other == column) << plain_int(line)


@inlined
def _after_writing(
    scoring: Scoring,
    columns: ColumnScoring,
    index: StateIndex,
    tallies: Ints,
    slot: int,
    box: int,
    points: int,
    after: Positions,
) -> tuple[int, int]:
    """The next state, and the points with all the terms. `after` must have the box filled."""
    add_to_tallies(columns, tallies, box, points, after.upper[0])
    state = _find_state(scoring, index, slot + index.place[box, 0], after.upper[0])
    return state, points * columns.weight[box] + all_terms(columns, after.filled[0], after.upper[0])


@kernel
def value_boxes(
    scoring: Scoring,
    columns: ColumnScoring,
    index: StateIndex,
    table: TableArrays,
    at: Positions,
    after: Positions,
    values: Floats,
) -> None:
    """Fill in `values[row, box]` for the legal boxes. `after` is one position to work in."""
    for row, hand in enumerate(at.hand):
        slot = _find_slot(scoring, index, at.filled[row])
        allowed, variant = hand_options(scoring, at, row)
        extra = extra_points(scoring, at.live[row], hand)
        saved = at.rolls_left[row] * scoring.saved_rolls
        for column in range(len(columns.order)):
            usable = usable_rows(scoring, columns, at.filled[row], at.announced[row], column)
            for line in boxes_in(usable & allowed):
                box = column * len(scoring.face) + plain_int(line)
                points = scoring.points[variant, hand, line]
                _fill_box(at, row, column, line, after)
                state, gain = _after_writing(
                    scoring, columns, index, at.upper[row], slot, box, points, after
                )
                gain += extra * extra_times(columns, column, points)
                values[row, box] = np.float32(gain) + table.values[state + saved]


@kernel
def value_endings(
    scoring: Scoring,
    columns: ColumnScoring,
    index: StateIndex,
    table: TableArrays,
    at: Positions,
    after: Positions,
    endings: Floats,
) -> None:
    """Raise `endings` for `goal_values` to the value of each entry in the best usable column."""
    for row in range(len(endings)):
        slot = _find_slot(scoring, index, at.filled[row])
        for column in range(len(columns.order)):
            usable = usable_rows(scoring, columns, at.filled[row], at.announced[row], column)
            for line in boxes_in(usable):
                box = column * len(scoring.face) + plain_int(line)
                _fill_box(at, row, column, line, after)
                for entry in box_entries(table, line):
                    points = table.entry_points[entry]
                    state, gain = _after_writing(
                        scoring, columns, index, at.upper[row], slot, box, points, after
                    )
                    for paid in range(1 + at.live[row]):
                        gain += paid * scoring.extra_yatzy * extra_times(columns, column, points)
                        for saved in range(at.rolls_left[row] * scoring.saved_rolls + 1):
                            value = np.float32(gain) + table.values[state + saved]
                            endings[row, saved, paid, entry] = max(
                                endings[row, saved, paid, entry], value
                            )
