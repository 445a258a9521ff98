"""Playing for a goal that differs from game to game, such as a score to reach."""

import math
from collections.abc import Callable

import numpy as np

from yatzy_sim.game.actions import action_count, first_box_action
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import take_rows
from yatzy_sim.solver import goal_kernels
from yatzy_sim.solver.action_values import action_values, optimal_actions
from yatzy_sim.solver.lane_kernels import WIDTH
from yatzy_sim.solver.layout import lay_out
from yatzy_sim.solver.plan_kernels import new_workspace
from yatzy_sim.solver.value_table import ValueTable
from yatzy_sim.support.arrays import Bools, Floats, Ints

# Is given some of the positions and their rows, and says what their turns' endings are worth by
# filling in `worth[row, saved rolls, paid an extra Yatzy?, entry]` for the usable boxes.
Price = Callable[[Positions, Ints, Floats], None]

_WORTHS_AT_ONCE = 250_000  # they fit a core's cache

# Equal chances differ by float32's rounding.
_AS_LIKELY = 1 - 5e-7


def goal_values(rules: Rules, at: Positions, price: Price, *, rolling: bool) -> Floats:
    """[row, action]: the worth of each legal box, and if `rolling` of one action for each hold.

    The other actions have minus infinity.
    """
    hands, table = hands_of(rules.dice), lay_out(rules, guessed=True)
    space, order = new_workspace(hands.lattice, table), np.argsort(at.rolls_left, kind="stable")
    stocks = int(at.rolls_left.max(initial=0)) * rules.saved_rolls + 1
    shape = stocks, table.lives, len(table.entry_points)
    values = np.empty((len(order), action_count(rules)), np.float32)
    size = max(_WORTHS_AT_ONCE // math.prod(shape), WIDTH)
    for first in range(0, len(order), size):
        rows = order[first : first + size]
        some, worth = take_rows(at, rows), np.full((len(rows), *shape), -np.inf, np.float32)
        found = np.full((len(rows), values.shape[1]), -np.inf, np.float32)
        price(some, rows, worth)
        goal_kernels.value_boxes(rules.scoring, table, some, worth, found)
        if rolling:
            goal_kernels.value_holds(
                rules.scoring, hands.lattice, table, space, hands.pattern_of, some, worth, found
            )
        values[rows] = found
    return values


def best_actions(rules: Rules, values: Floats) -> tuple[Ints, Floats]:
    """The actions of the highest value, and the values of the next best."""
    actions, runners_up = np.empty(len(values), np.intp), np.empty(len(values), np.float32)
    goal_kernels.pick_actions(values, first_box_action(rules), actions, runners_up)
    return actions, runners_up


def likeliest_actions(table: ValueTable, at: Positions, chances: Floats, *, rolling: bool) -> Ints:
    """The action with the best chance; of equals, the one with the highest mean."""
    actions, runners_up = best_actions(table.rules, chances)
    enough = chances[np.arange(len(actions)), actions] * _AS_LIKELY
    rows = np.flatnonzero(runners_up >= enough)
    actions[rows] = optimal_actions(table, take_rows(at, rows), rolling=rolling)
    rows = rows[chances[rows, actions[rows]] < enough[rows]]  # optimal would give up some chance
    means = action_values(table, take_rows(at, rows))
    means[chances[rows] < enough[rows, None]] = -np.inf
    actions[rows], _ = best_actions(table.rules, means)
    return actions


def are_likeliest(chances: Floats) -> Bools:
    """[row, action]: is its chance as good as the row's best?"""
    least: Floats = chances.max(axis=1, keepdims=True) * _AS_LIKELY
    return chances >= least
