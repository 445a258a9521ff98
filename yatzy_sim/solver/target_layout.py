"""Where each state's chances stand in a target table.

A state has a row, with the best chance of at least t more points in column t. Those include the
bonus unless it is earned. A row runs from a sure 0 points to an impossible number, so that its ends
stand for all beyond them. The states are in the order of the optimal table. A table for the last
`turns` alone has empty rows for the earlier states.
"""

from typing import NamedTuple

import numpy as np

from yatzy_sim.game.rules import Rules
from yatzy_sim.solver.layout import VALUE_BYTES, filled_sets, state_counts
from yatzy_sim.support.arrays import Floats, Ints, frozen

# Chances are stored times this, which is exact, and keeps the tiny ones from being slow denormals.
SURE = 2.0**100


class TargetArrays(NamedTuple):
    """A target table as kernels read it."""

    chances: Floats
    rows: Ints  # [slot]: (first chance, chances in a row)
    threshold: int
    bonus: int


def bytes_by_turns(rules: Rules) -> Ints:
    """[turns]: the size of the table for that many last turns."""
    sizes = state_counts(rules) * _row_lengths(rules) * VALUE_BYTES
    return np.bincount(_turns_left(rules), sizes).astype(np.int64).cumsum()


def lay_out_targets(rules: Rules, turns: int, chances: Floats) -> TargetArrays:
    lengths = _row_lengths(rules) * (_turns_left(rules) <= turns)
    sizes = state_counts(rules) * lengths
    rows = frozen(np.column_stack([sizes.cumsum() - sizes, lengths]))
    return TargetArrays(chances, rows, rules.bonus_threshold, rules.bonus_points)


def blank_chances(rules: Rules, turns: int) -> Floats:
    """Zeros for every state, but a full card is sure of 0 more points."""
    chances = np.zeros(bytes_by_turns(rules)[turns] // VALUE_BYTES, np.float32)
    chances[-2 * state_counts(rules)[-1] :: 2] = SURE
    return chances


def _row_lengths(rules: Rules) -> Ints:
    scoring, unfilled = rules.scoring, ~filled_sets(rules)
    most = _turns_left(rules) * rules.extra_yatzy
    most += (unfilled & scoring.upper_boxes != 0) * rules.bonus_points
    for box, best in enumerate(scoring.points.max(axis=(0, 1)).tolist()):
        most += (unfilled >> box & 1) * best
    return most + 2


def _turns_left(rules: Rules) -> Ints:
    return len(rules.boxes) - np.bitwise_count(filled_sets(rules)).astype(np.int64)
