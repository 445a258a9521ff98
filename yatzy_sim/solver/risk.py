"""Playing to pass a score, which takes each state's variance as well as its mean."""

from functools import lru_cache

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.solver import risk_kernels as kernels
from yatzy_sim.solver.goals import best_actions, goal_values
from yatzy_sim.solver.induction import turns_backward
from yatzy_sim.solver.plan_kernels import new_workspace
from yatzy_sim.solver.value_table import ValueTable
from yatzy_sim.support.arrays import Floats, Ints

# Working out more variances than this would take minutes. Each open box then counts alike, with a
# standard deviation of this share of a box's mean score, as on the smaller cards.
_MOST_VARIANCES = 4_000_000
_SPREAD_OF_A_BOX = 0.6


class Risk:
    """The variance of every state under optimal play, and the moves that it suggests."""

    def __init__(self, table: ValueTable) -> None:
        self._table = table
        rules, arrays = table.rules, table.arrays
        lattice = hands_of(rules.dice).lattice
        exact = len(arrays.values) <= _MOST_VARIANCES
        self._variances = np.zeros(len(arrays.values) * exact, np.float32)
        self._box_variance = (
            0.0 if exact else (_SPREAD_OF_A_BOX * table.expected_score / len(rules.boxes)) ** 2
        )
        means, squares = new_workspace(lattice, arrays), new_workspace(lattice, arrays)
        for sets in turns_backward(rules) if exact else ():
            kernels.solve_variances(
                rules.scoring, lattice, arrays, means, squares, sets, self._variances
            )

    def state_variances(self, between_turns: Positions) -> Floats:
        if len(self._variances):
            return self._variances.take(self._table.find_states(between_turns))
        return self._open_boxes(between_turns) * self._box_variance

    def chase(self, at: Positions, needed: Floats, variance: Floats, *, rolling: bool) -> Ints:
        """The actions most likely to lead to a value above `needed`, which has that `variance`."""
        rules, arrays = self._table.rules, self._table.arrays
        unsettled = variance + (self._open_boxes(at) - 1) * self._box_variance

        def price(some: Positions, rows: Ints, worth: Floats) -> None:
            goal = needed[rows], unsettled[rows]
            kernels.price_odds(rules.scoring, arrays, self._variances, some, *goal, rolling, worth)

        return best_actions(rules, goal_values(rules, at, price, rolling=rolling))[0]

    def _open_boxes(self, at: Positions) -> Floats:
        return len(self._table.rules.boxes) - np.bitwise_count(at.filled).astype(np.float64)


@lru_cache(maxsize=2)
def risk_of(table: ValueTable) -> Risk:
    return Risk(table)
