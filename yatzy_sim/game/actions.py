"""Moves in words, and as actions: one number for any move of a position.

With d dice, actions 0 to 2^d - 2 are holds, in which bit i keeps the i-th lowest die. Action
2^d - 1 would keep them all, and is never legal. Action 2^d + b writes the dice in box b.
"""

import numpy as np

from yatzy_sim.game.hands import Dice, faces
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.arrays import Bools


def move_text(move: str | Dice) -> str:
    """A box's name or a hold's faces as a move, such as "score fives" or "hold 5 5"."""
    return f"score {move}" if isinstance(move, str) else f"hold {faces(move)}"


def first_box_action(rules: Rules) -> int:
    return 1 << rules.dice


def legal_actions(rules: Rules, at: Positions) -> Bools:
    """[row, action]: may it be made? A box may be chosen after any roll."""
    from yatzy_sim.game import kernels

    first_box, rows = first_box_action(rules), len(at.hand)
    boxes, jokers = np.empty(rows, np.int32), np.empty(rows, np.uint8)
    kernels.list_options(rules.scoring, at, boxes, jokers)
    legal = np.zeros((rows, first_box + len(rules.boxes)), np.bool_)
    legal[:, : first_box - 1] = at.rolls_left[:, None] > 0
    legal[:, first_box:] = boxes[:, None] >> np.arange(len(rules.boxes), dtype=np.int32) & 1
    return legal
