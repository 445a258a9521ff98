"""The best holds for any values given to final hands."""

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.solver import turn_kernels
from yatzy_sim.solver.lane_kernels import lane_rows
from yatzy_sim.support.arrays import Floats, Ints


def roll_back(rules: Rules, final: Floats, reached: Floats, roll_cost: float = 0.0) -> Ints:
    """Give `reached[goal, hand]` one more roll to get to `final`, and return the best holds."""
    lattice = hands_of(rules.dice).lattice
    stop, work, choice = (lane_rows(len(lattice.more)) for _ in range(3))
    best = np.empty(final.shape, np.uint16)
    turn_kernels.roll_back(lattice, final, np.float32(roll_cost), stop, work, choice, reached, best)
    return best


def best_holds_for(rules: Rules, at: Positions, final: Floats) -> Ints:
    """The best holds for the `final` values of hands, which have one line, or one per row."""
    rows, chosen, reached = np.arange(len(at.hand)), at.hand.copy(), final.copy()
    is_shared = len(reached) < len(rows)
    for rolls in range(1, at.rolls_left.max() + 1):
        # Saved rolls differ widely, so games drop out as their own are used up.
        if not (is_shared or (going_on := at.rolls_left[rows] >= rolls).all()):
            rows, reached, final = rows[going_on], reached[going_on], final[going_on]
        best = roll_back(rules, final, reached)
        due = np.flatnonzero(at.rolls_left[rows] == rolls)
        chosen[rows[due]] = best[due % len(best), at.hand[rows[due]]]
    return chosen
