"""Where each state's value stands in the table.

A state is (filled boxes, saved rolls, extra Yatzy live, upper total) at the start of a turn. Its
value is the points still to be written plus the bonus, which the table pays at the end of the game.

Each set of filled boxes has rows of upper totals. A row leaves out the totals that cannot occur,
and keeps one entry for all that can no longer reach the bonus and one for all that have.
"""

from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from yatzy_sim.game.rules import Rules
from yatzy_sim.support.arrays import Floats, Ints, Lists, frozen, lists_of

VALUE_BYTES = 4


class TableArrays(NamedTuple):
    """The table as kernels read it."""

    values: Floats
    rows: Ints  # [slot]: (first value, lowest upper total, totals in a row)
    lives: int  # rows for each number of saved rolls
    # What a hand can put in a box, once each, so that a turn prices it once and not once a hand.
    entry_of: Ints  # [pay, hand, box]
    entry_points: Ints  # [entry]
    first_entry: Ints  # [box]: its lowest entry
    rising_boxes: int  # a mask of those in which more points are sure to be no worse
    # [hand, and again for a paid first roll]: its entries, but for the lowest of the rising boxes
    hits: Lists
    yatzys: Ints  # the hands of one face


def filled_sets(rules: Rules) -> Ints:
    """[slot]: every set of boxes that can be filled."""
    if rules.forced_order:
        return (1 << np.arange(len(rules.boxes) + 1)) - 1
    return np.arange(1 << len(rules.boxes))


def value_count(rules: Rules) -> int:
    """The size of the table, found without listing sets of boxes: there may be a billion."""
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
    """[slot]: how many values it has."""
    return _sizes(rules, filled_sets(rules))[2]


def blank_values(rules: Rules) -> Floats:
    """Zeros for every state, but for the full card's: there the bonus is left to pay."""
    values = np.zeros(value_count(rules), np.float32)
    _, (width,), (size,) = _sizes(rules, np.array([rules.scoring.all_boxes]))
    values[-size:].reshape(-1, width)[:, -1] = rules.bonus_points
    return values


@lru_cache(maxsize=8)
def lay_out(rules: Rules, *, guessed: bool = False) -> TableArrays:
    """The table without its values. If those are `guessed`, a better state may be worth less."""
    scoring = rules.scoring
    rising = scoring.all_boxes & ~((scoring.upper_boxes | scoring.extra_box) * guessed)
    is_rising = rising >> np.arange(len(rules.boxes)) & 1 == 1
    lowest, widths, sizes = _sizes(rules, filled_sets(rules))
    points = scoring.points
    entry_of = np.empty(points.shape, np.uint16)
    entry_points: list[int] = []
    first_entry = [0]
    for box in range(len(rules.boxes)):
        distinct, places = np.unique(points[:, :, box], return_inverse=True)
        entry_of[:, :, box] = places.reshape(len(points), -1) + len(entry_points)
        entry_points += distinct.tolist()
        first_entry.append(len(entry_points))
    no_joker = np.concatenate(entry_of[::2])
    return TableArrays(
        values=frozen(np.empty(0, np.float32)),
        rows=frozen(np.column_stack([sizes.cumsum() - sizes, lowest, widths]).astype(np.int32)),
        lives=_lives(rules),
        entry_of=frozen(entry_of),
        entry_points=frozen(np.array(entry_points, np.int16)),
        first_entry=frozen(np.array(first_entry, np.uint16)),
        rising_boxes=rising,
        hits=lists_of(no_joker, (no_joker > first_entry[:-1]) | ~is_rising, no_joker[:, 0]),
        yatzys=frozen(np.flatnonzero(scoring.own_box >= 0)),
    )


def _sizes(rules: Rules, filled: Ints) -> tuple[Ints, Ints, Ints]:
    """For each set of boxes: its lowest upper total, the totals in a row, and all its values."""
    reached = np.zeros(len(filled), np.int64)
    for box in np.flatnonzero(rules.upper_faces):
        reached += (filled >> box & 1) * int(rules.upper_faces[box]) * rules.dice
    to_come = int(rules.upper_faces.sum()) * rules.dice - reached
    lowest = np.maximum(rules.bonus_threshold - to_come - 1, 0)
    widths = np.minimum(reached, rules.bonus_threshold) - lowest + 1
    return lowest, widths, widths * _rows(rules, _turns_played(filled))


def _turns_played(filled: Ints) -> Ints:
    return np.bitwise_count(filled).astype(np.int64)


def _rows(rules: Rules, turns_played: Ints) -> Ints:
    return (turns_played * rules.rerolls() * rules.saved_rolls + 1) * _lives(rules)


def _lives(rules: Rules) -> int:
    return 2 if rules.extra_yatzy else 1
