"""The layout of the solver's tables: which index holds the value of which state.

A state is a game between two turns: its filled boxes, upper total, saved rolls, and whether extra
Yatzys are live. Its value is the expected score still to come, with the bonus paid at the end.

The optimal table is one flat float32 array. Each set of filled boxes has a slot. A slot has a row
for each number of saved rolls and each value of `live`, and a row has a column for each upper
total. Totals that have earned the whole bonus share the last column, and totals that can no longer
earn any share the first. A block is sixteen neighbouring columns, which are solved together.

A target table lists the states in the same order, but has a row of chances for each one: the best
chance of at least 0, 1, 2, ... more points.

An entry is one possible end of a turn: a box and the points written in it. Many hands share an
entry, so a turn evaluates each entry once. Rules with columns have these entries too, but number
their states in another way: see `columns/states.py`.
"""

from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.scoring import paid_by
from yatzy_sim.game.state import take_rows
from yatzy_sim.support.arrays import Bools, Floats, Ints, Lists, frozen, lists_of

VALUE_BYTES = 4

# Chances are stored multiplied by this power of two, because denormal floats are slow.
SURE = 2.0**100

# Above this a table is built only on request, and is shared by memory map rather than read.
LARGE_BYTES = 128_000_000
MAX_FREE_BOXES = 22  # without forced order, n boxes make 2**n slots


class TableArrays(NamedTuple):
    """The optimal table as kernels read it."""

    values: Floats
    rows: Ints  # [slot]: (index of its first value, lowest upper total, columns)
    lives: int  # the values of `live`: 2 if the rules have extra Yatzys, else 1
    entry_of: Ints  # [variant, hand, box]
    entry_points: Ints  # [entry]
    first_entry: Ints  # [box]: its lowest entry
    rising_boxes: int  # a mask of the boxes in which more points are never worse
    # [hand, then again for each paid roll]: its entries, except the lowest entry of a rising box
    hits: Lists
    yatzys: Ints  # the hands of one face


def filled_sets(rules: Rules) -> Ints:
    """[slot]: every set of boxes that can be filled."""
    if rules.forced_order:
        return (1 << np.arange(len(rules.boxes) + 1)) - 1
    return np.arange(1 << len(rules.boxes))


def value_count(rules: Rules) -> int:
    """The number of values in the table. It avoids listing the slots, which may be a billion."""
    if rules.forced_order:
        return int(state_counts(rules).sum())
    upper_sets = np.zeros(1, np.int64)
    for box in np.flatnonzero(rules.upper_faces):
        upper_sets = np.concatenate([upper_sets, upper_sets | 1 << box])
    _, widths, _ = _sizes(rules, upper_sets)
    lower = int((rules.upper_faces == 0).sum())
    return sum(
        comb(lower, filled) * int((widths * _rows(rules, _turns_played(upper_sets) + filled)).sum())
        for filled in range(lower + 1)
    )


def state_counts(rules: Rules) -> Ints:
    """[slot]: the number of states in it."""
    return _sizes(rules, filled_sets(rules))[2]


def blank_values(rules: Rules) -> Floats:
    """An unsolved table: all zeros, except that a full card is worth its bonus."""
    values = np.zeros(value_count(rules), np.float32)
    (lowest,), (width,), (size,) = _sizes(rules, np.array([rules.scoring.all_boxes]))
    values[-size:].reshape(-1, width)[:] = paid_by(rules.bonus, lowest + np.arange(width))
    return values


@lru_cache(maxsize=8)
def lay_out(rules: Rules, *, guessed: bool = False) -> TableArrays:
    """The table without its values. Pass `guessed` if a better state may get a lower value."""
    lowest, widths, sizes = _sizes(rules, filled_sets(rules))
    rows = np.column_stack([sizes.cumsum() - sizes, lowest, widths])
    return lay_out_turn(rules, guessed=guessed)._replace(rows=frozen(rows.astype(np.int32)))


@lru_cache(maxsize=8)
def lay_out_turn(rules: Rules, *, guessed: bool = True) -> TableArrays:
    """Only the entries, which is all that planning a turn needs. Any rules have them."""
    scoring, rows = rules.scoring, len(rules.definitions)
    is_rising = ~(rules.as_grid.is_tallied[:rows] & guessed)
    points = scoring.points
    entry_of = np.empty(points.shape, np.uint16)
    entry_points: list[int] = []
    first_entry = [0]
    for box in range(rows):
        distinct, indices = np.unique(points[:, :, box], return_inverse=True)
        entry_of[:, :, box] = indices.reshape(len(points), -1) + len(entry_points)
        entry_points += distinct.tolist()
        first_entry.append(len(entry_points))
    no_joker = np.concatenate(entry_of[::2])
    return TableArrays(
        values=frozen(np.empty(0, np.float32)),
        rows=frozen(np.empty((0, 3), np.int32)),
        lives=_lives(rules),
        entry_of=frozen(entry_of),
        entry_points=frozen(np.array(entry_points, np.int16)),
        first_entry=frozen(np.array(first_entry, np.uint16)),
        rising_boxes=int(is_rising @ (1 << np.arange(rows))),
        hits=lists_of(no_joker, (no_joker > first_entry[:-1]) | ~is_rising, no_joker[:, 0]),
        yatzys=frozen(np.flatnonzero(scoring.own_box >= 0)),
    )


def _sizes(rules: Rules, filled: Ints) -> tuple[Ints, Ints, Ints]:
    """For each set of filled boxes: its lowest upper total, and how many columns and states."""
    reached = np.zeros(len(filled), np.int64)
    for box in np.flatnonzero(rules.upper_faces):
        reached += (filled >> box & 1) * int(rules.upper_faces[box]) * rules.dice
    to_come = int(rules.upper_faces.sum()) * rules.dice - reached
    lowest = np.maximum(rules.bonus_threshold - to_come - 1, 0)
    widths = np.minimum(reached, rules.highest_threshold) - lowest + 1
    return lowest, widths, widths * _rows(rules, _turns_played(filled))


def _turns_played(filled: Ints) -> Ints:
    return np.bitwise_count(filled).astype(np.int64)


def _rows(rules: Rules, turns_played: Ints) -> Ints:
    return (turns_played * rules.rerolls() * rules.saved_rolls + 1) * _lives(rules)


def _lives(rules: Rules) -> int:
    return 2 if rules.extra_yatzy else 1


def states_at(rules: Rules, indices: Ints) -> Positions:
    """The states at these indices of the table."""
    table, states = lay_out(rules), Positions.blank(len(indices))
    slots = np.searchsorted(table.rows[:, 0], indices, "right") - 1
    start, lowest, width = table.rows.take(slots, axis=0).T
    row, column = np.divmod(indices - start, width)
    states.filled[:], states.upper[:] = filled_sets(rules)[slots], lowest + column
    states.rolls_left[:], states.live[:] = np.divmod(row, table.lives)
    return states


def reachable_states(rules: Rules, sets: Ints | None = None) -> Positions:
    """Every unfinished state that a game can reach, or only those with these `sets` of boxes."""
    table = lay_out(rules)
    starts = table.rows[:, 0]
    wanted = np.isin(filled_sets(rules)[:-1], filled_sets(rules) if sets is None else sets)
    wanted &= rules.can_be_filled(filled_sets(rules)[:-1])
    indices = np.flatnonzero(wanted.repeat(np.diff(starts)))
    states = states_at(rules, indices)
    upper_sets, which = np.unique(states.filled & rules.scoring.upper_boxes, return_inverse=True)
    totals = np.array([_upper_totals(rules, filled) for filled in upper_sets.tolist()])
    can_be_live = states.filled & rules.scoring.extra_box != 0
    reachable = totals[which, states.upper] & (can_be_live | ~states.live)
    return take_rows(states, np.flatnonzero(reachable))


def _upper_totals(rules: Rules, filled: int) -> Bools:
    """[total]: true if these upper boxes can give it, with totals merged as in the table."""
    totals, room = np.zeros(1, np.int64), 0
    for box, face in enumerate(rules.upper_faces.tolist()):
        if filled >> box & 1:
            totals = np.unique(totals[:, None] + face * np.arange(rules.dice + 1))
        else:
            room += face * rules.dice
    lowest, highest = rules.bonus_threshold - room - 1, rules.highest_threshold
    return np.isin(np.arange(highest + 1), totals.clip(lowest, highest))


class TargetArrays(NamedTuple):
    """A target table as kernels read it."""

    chances: Floats
    rows: Ints  # [slot]: (index of its first chance, chances for each state)


def bytes_by_turns(rules: Rules) -> Ints:
    """[n]: the size of a target table that covers the last n turns."""
    sizes = state_counts(rules) * _row_lengths(rules) * VALUE_BYTES
    return np.bincount(_turns_left(rules), sizes).astype(np.int64).cumsum()


def lay_out_targets(rules: Rules, turns: int, chances: Floats) -> TargetArrays:
    lengths = _row_lengths(rules) * (_turns_left(rules) <= turns)
    sizes = state_counts(rules) * lengths
    rows = frozen(np.column_stack([sizes.cumsum() - sizes, lengths]))
    return TargetArrays(chances, rows)


def blank_chances(rules: Rules, turns: int) -> Floats:
    """An unsolved target table: all zeros, except that a full card is sure of 0 more points."""
    chances = np.zeros(bytes_by_turns(rules)[turns] // VALUE_BYTES, np.float32)
    chances[-2 * state_counts(rules)[-1] :: 2] = SURE
    return chances


def _row_lengths(rules: Rules) -> Ints:
    return most_to_come(rules, filled_sets(rules)) + 2


def most_to_come(rules: Rules, filled: Ints) -> Ints:
    """For each set of filled boxes: a number of further points that no game can exceed."""
    scoring, unfilled = rules.scoring, ~filled.astype(np.int64)
    most = (len(rules.boxes) - _turns_played(filled)) * rules.extra_yatzy
    most += (unfilled & scoring.upper_boxes != 0) * scoring.bonus[-1, 0]
    for box, best in enumerate(scoring.points.max(axis=(0, 1)).tolist()):
        most += (unfilled >> box & 1) * best
    return most


def _turns_left(rules: Rules) -> Ints:
    return len(rules.boxes) - _turns_played(filled_sets(rules))


def table_bytes(rules: Rules) -> int:
    return value_count(rules) * VALUE_BYTES


def is_within(rules: Rules, most_bytes: int) -> bool:
    """True if the rules have one column of few enough boxes, and a table within `most_bytes`."""
    has_few_boxes = len(rules.boxes) <= MAX_FREE_BOXES or rules.forced_order
    return not rules.grid and has_few_boxes and table_bytes(rules) <= most_bytes
