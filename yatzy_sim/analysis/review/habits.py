"""Sorting mistakes into habits that an author can recognise in their own code."""

from functools import cache

import numpy as np

from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.arrays import Ints

_SHAPES = (
    "nothing",
    "one die",
    "a pair",
    "two pairs",
    "three or more alike",
    "part of a straight",
    "unmatched dice",
    "a set with other dice",
    "every die",
)
_STOP = len(_SHAPES) - 1
_HOLD_HABITS = len(_SHAPES) ** 2


def habit_count(rules: Rules) -> int:
    return _HOLD_HABITS + 2 * len(rules.boxes)


def hold_habits(rules: Rules, held: Ints, best: Ints) -> Ints:
    """The habit of each hold, by its shape and that of the best one."""
    shapes = _shapes(rules.dice)
    return shapes.take(held) * len(_SHAPES) + shapes.take(best)


def box_habits(chosen: Ints, points: Ints) -> Ints:
    """The habit of each choice of a box, by the box and whether it was scratched."""
    habits: Ints = _HOLD_HABITS + 2 * chosen + (points == 0)
    return habits


def habit_text(rules: Rules, habit: int) -> str:
    if habit >= _HOLD_HABITS:
        box, scratched = divmod(habit - _HOLD_HABITS, 2)
        return (
            f"{'Scratches' if scratched else 'Uses'} {rules.boxes[box]} when another box is better"
        )
    held, best = divmod(habit, len(_SHAPES))
    if held == _STOP:
        return f"Stops rolling when holding {_SHAPES[best]} is better"
    if best == _STOP:
        return f"Rolls on with {_SHAPES[held]} when it should stop and score"
    if held == best:
        return f"Holds {_SHAPES[held]}, but of the wrong faces"
    return f"Holds {_SHAPES[held]} when holding {_SHAPES[best]} is better"


@cache
def _shapes(dice: int) -> Ints:
    return np.array([_SHAPES.index(_shape(hold, dice)) for hold in hands_of(dice).holds])


def _shape(hold: Dice, dice: int) -> str:
    groups = sorted(map(hold.count, set(hold)))
    if len(hold) == dice:
        return "every die"
    if len(groups) <= 1:
        return ("nothing", "one die", "a pair", "three or more alike")[min(len(hold), 3)]
    if groups == [2, 2]:
        return "two pairs"
    if groups[-1] > 1:
        return "a set with other dice"
    return "part of a straight" if len(hold) >= 3 and hold[-1] - hold[0] <= 4 else "unmatched dice"
