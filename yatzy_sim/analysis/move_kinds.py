"""Sorting moves into kinds that an author can recognise in their own code.

A hold's kind is its shape. A box's is the box, and whether it is scratched.
"""

from functools import cache

import numpy as np

from yatzy_sim.bots.views import Views
from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision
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
STOP = len(_SHAPES) - 1


def kind_count(rules: Rules) -> int:
    return len(_SHAPES) + 2 * len(rules.boxes)


def kinds_of(decision: Decision, moves: Ints) -> Ints:
    """[row]: the kind of each move."""
    if decision.kind == "hold":
        return _shapes(decision.rules.dice).take(moves)
    scratched = Views(decision).points[np.arange(len(moves)), moves] == 0
    kinds: Ints = len(_SHAPES) + 2 * moves + scratched
    return kinds


def is_hold(kind: int) -> bool:
    return kind <= STOP


def is_scratch(kind: int) -> bool:
    return not is_hold(kind) and (kind - len(_SHAPES)) % 2 == 1


def object_of(rules: Rules, kind: int) -> str:
    """What is held or filled, such as "a pair" or "full house"."""
    if is_hold(kind):
        return _SHAPES[kind]
    box = rules.boxes[(kind - len(_SHAPES)) // 2]
    return rules.label(box, box.replace("_", " "))


def kind_text(rules: Rules, kind: int) -> str:
    """A kind as a move, such as "hold a pair" or "scratch yatzy"."""
    verb = "hold" if is_hold(kind) else "scratch" if is_scratch(kind) else "score"
    return "stop rolling" if kind == STOP else f"{verb} {object_of(rules, kind)}"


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
