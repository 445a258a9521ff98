"""Kernels for a `Planner`: listing the states that turns can end in, and reading their values.

The positions here are in the form of a grid, whatever the rules.
"""

from typing import NamedTuple

import numpy as np

from yatzy_sim.game.column_kernels import add_to_tallies, extra_times, hand_options, usable_rows
from yatzy_sim.game.kernel_types import UNDECIDED, ColumnScoring, Positions, Scoring
from yatzy_sim.game.kernels import boxes_in, extra_points
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.lookup_kernels import box_entries
from yatzy_sim.support.arrays import Bools, Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int

_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class Memo(NamedTuple):
    """The values after some turns. It has a line for each turn and each number of saved rolls."""

    keys: Ints  # [line]: the turn's `filled` and `upper`, and the rolls that it saves
    slots: Ints  # a hash table of line numbers plus 1, whose length is a power of two
    is_tallied: Bools  # [box]: true if it has a value for each entry, and otherwise it has one
    first: Ints  # [line, box]: where its values start
    values: Floats


@inlined
def are_equal(some: Ints, others: Ints) -> bool:
    differences = 0
    for index in range(len(some)):
        differences |= some[index] ^ others[index]
    return not differences


@kernel
def find_lines(memo: Memo, count: int, at: Positions, lines: Ints) -> int:
    """Fill in `lines[row, saved rolls]`. Return the new `count` of lines, or -1 if too many."""
    columns, last_slot = at.filled.shape[1], np.uint64(len(memo.slots) - 1)
    for row in range(len(lines)):
        for saved in range(min(at.rolls_left[row] + 1, lines.shape[1])):
            if count == len(memo.keys):
                return -1
            key, hashed = memo.keys[count], np.uint64(0)
            for column, mask in enumerate(at.filled[row]):
                key[column] = mask
            for tally, amount in enumerate(at.upper[row]):
                key[columns + tally] = amount
            key[-1] = saved
            for part in key:
                hashed = hashed * np.uint64(33) + np.uint64(part)
            slot = hashed * _HASH_FACTOR >> np.uint64(32) & last_slot
            while memo.slots[slot] and not are_equal(key, memo.keys[memo.slots[slot] - 1]):
                slot = slot + np.uint64(1) & last_slot
            if not memo.slots[slot]:
                count = memo.slots[slot] = count + 1
            lines[row, saved] = memo.slots[slot] - 1
    return count


@kernel
def list_next_states(
    scoring: Scoring,
    columns: ColumnScoring,
    table: TableArrays,
    memo: Memo,
    first_line: int,
    end_line: int,
    start: int,
    after: Positions,
) -> int:
    """Write and count the states after some lines. Their values are to go from `start` on."""
    count, width = 0, len(columns.order)
    for line in range(first_line, end_line):
        filled, tallies = memo.keys[line, :width], memo.keys[line, width:-1]
        for column in range(width):
            for row in boxes_in(usable_rows(scoring, columns, filled, UNDECIDED, column)):
                box = column * len(scoring.face) + plain_int(row)
                memo.first[line, box] = start + count
                for entry in box_entries(table, row):
                    for other, mask in enumerate(filled):
                        after.filled[count, other] = mask | (other == column) << plain_int(row)
                    new = after.upper[count]
                    add_to_tallies(columns, tallies, box, table.entry_points[entry], new)
                    after.live[count] = scoring.extra_yatzy > 0 and new[-1] == width
                    after.rolls_left[count] = memo.keys[line, -1]
                    count += 1
                    if not memo.is_tallied[box]:
                        break
    return count


@inlined
def _entry_value(
    columns: ColumnScoring,
    table: TableArrays,
    memo: Memo,
    line: int,
    box: int,
    row: np.uint64,
    entry: int,
) -> np.float32:
    """The points of an entry, plus the value of the state after it."""
    index = (
        memo.first[line, box] + (plain_int(entry) - table.first_entry[row]) * memo.is_tallied[box]
    )
    points = table.entry_points[entry] * columns.weight[box]
    return np.float32(np.float32(points) + memo.values[np.uint64(index)])


@kernel
def value_boxes(
    scoring: Scoring,
    columns: ColumnScoring,
    table: TableArrays,
    memo: Memo,
    at: Positions,
    lines: Ints,
    values: Floats,
) -> None:
    """Fill in `values[game, box]` for the legal boxes."""
    for game, hand in enumerate(at.hand):
        allowed, variant = hand_options(scoring, at, game)
        extra = extra_points(scoring, at.live[game], hand)
        line = lines[game, at.rolls_left[game] * scoring.saved_rolls]
        for column in range(len(columns.order)):
            usable = usable_rows(scoring, columns, at.filled[game], at.announced[game], column)
            for row in boxes_in(usable & allowed):
                box = column * len(scoring.face) + plain_int(row)
                entry = table.entry_of[variant, hand, row]
                paid = extra * extra_times(columns, column, table.entry_points[entry])
                value = _entry_value(columns, table, memo, line, box, row, entry)
                values[game, box] = value + np.float32(paid)


@kernel
def value_endings(
    scoring: Scoring,
    columns: ColumnScoring,
    table: TableArrays,
    memo: Memo,
    at: Positions,
    lines: Ints,
    endings: Floats,
) -> None:
    """Raise `endings` for `goal_values` to the value of each entry in the best usable column."""
    for game in range(len(endings)):
        for column in range(len(columns.order)):
            usable = usable_rows(scoring, columns, at.filled[game], at.announced[game], column)
            for saved in range(at.rolls_left[game] * scoring.saved_rolls + 1):
                line, ends = lines[game, saved], endings[game, saved]
                for row in boxes_in(usable):
                    box = column * len(scoring.face) + plain_int(row)
                    for entry in box_entries(table, row):
                        value = _entry_value(columns, table, memo, line, box, row, entry)
                        ends[0, entry] = max(ends[0, entry], value)
                        if at.live[game]:
                            times = extra_times(columns, column, table.entry_points[entry])
                            paid = value + np.float32(scoring.extra_yatzy * times)
                            ends[1, entry] = max(ends[1, entry], paid)
