"""Moves in words, and as actions: one number for any move of a position.

With d dice, actions 0 to 2^d - 2 are holds, in which bit i keeps the i-th lowest die. Action
2^d - 1 would keep them all, and is never legal. Action 2^d + b writes the dice in box b.
"""

import numpy as np

from yatzy_sim.game.hands import Dice, faces, hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Answer, Decision
from yatzy_sim.support.arrays import Bools, Ints


def move_text(move: str | Dice) -> str:
    """A box's name or a hold's faces as a move, such as "score fives" or "hold 5 5"."""
    return f"score {move}" if isinstance(move, str) else f"hold {faces(move)}"


def move_of_text(text: str) -> str | Dice:
    """The box's name or the hold's faces that `move_text` has put into words."""
    verb, _, rest = text.partition(" ")
    return rest if verb == "score" else tuple(int(face) for face in rest if face.isdigit())


def first_box_action(rules: Rules) -> int:
    return 1 << rules.dice


def action_count(rules: Rules) -> int:
    return first_box_action(rules) + len(rules.boxes)


def action_of(rules: Rules, dice: Dice, move: str | Dice) -> int:
    """A box's name or a hold's faces as an action; of several for one hold, the lowest."""
    if isinstance(move, str):
        return first_box_action(rules) + rules.box_number(move)
    hands = hands_of(rules.dice)
    return int(hands.pattern_of[hands.number[dice], hands.number[move]])


def legal_actions(rules: Rules, at: Positions) -> Bools:
    """[row, action]: may it be made? A box may be chosen after any roll."""
    from yatzy_sim.game import kernels

    legal = np.empty((len(at.hand), action_count(rules)), np.bool_)
    kernels.mark_actions(rules.scoring, at, legal)
    return legal


def why_illegal(rules: Rules, at: Positions, row: int, action: int) -> str:
    """What is wrong with an action that is not legal in one of the positions."""
    box = action - first_box_action(rules)
    if not 0 <= action < action_count(rules):
        return f"the actions are 0 to {action_count(rules) - 1}"
    if box == -1:
        return "it would keep every die, and the way to stop is to choose a box"
    if box < 0:
        return "it is a hold, and no roll is left" if not at.rolls_left[row] else "a box is due"
    reason = "is filled" if at.filled[row] >> box & 1 else "the rules do not allow now"
    return f"it chooses {rules.boxes[box]}, which {reason}"


def hold_flags(rules: Rules, actions: Ints) -> Bools:
    """[row, die]: the dice that actions keep. To the engine, a box starts by keeping them all."""
    hands = hands_of(rules.dice)
    return hands.look_up(hands.patterns, np.minimum(actions, first_box_action(rules) - 1))


def action_answer(decision: Decision, actions: Ints) -> Answer:
    """An action for each row of a decision, as the engine takes them."""
    if decision.kind == "hold":
        return hold_flags(decision.rules, actions)
    return actions - first_box_action(decision.rules)
