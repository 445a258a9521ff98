"""Moves: the types `Hold`, `Score` and `Announce`, their text, and their numbers as actions.

An action is one number for any move of a position. With d dice, actions 0 to 2^d - 2 are holds, in
which bit i keeps the i-th lowest die. Action 2^d - 1 would keep every die, and is never legal.
Action 2^d + b scores the dice in box b. If that box is yet to be announced, it announces it.
Any other action then declines to announce.
"""

from dataclasses import dataclass

import numpy as np

from yatzy_sim.game.hands import Dice, faces, hands_of
from yatzy_sim.game.kernel_types import NO_BOX, Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Answer, Decision, announceable, announcers, box_flags, box_options
from yatzy_sim.support.arrays import Bools, Ints

ANNOUNCE = "announce "  # with a box's name after it, this is how that move is written


@dataclass(frozen=True)
class Hold:
    """Keep these dice and roll the others."""

    dice: Dice
    stops: bool  # true if every die is kept, which is how the engine ends a turn early

    def __str__(self) -> str:
        return move_text(self.dice)


@dataclass(frozen=True)
class Score:
    """Write these points in a box."""

    box: str
    points: int

    def __str__(self) -> str:
        return move_text(self.box)


@dataclass(frozen=True)
class Announce:
    """Say that this turn will end in this box, or with "" decline to announce one."""

    box: str

    def __str__(self) -> str:
        return ANNOUNCE + (self.box or "nothing")


Choice = Hold | Score | Announce


def move_text(move: str | Dice) -> str:
    """A box's name or a hold's faces as data files give it: "score fives" or "hold 5 5"."""
    return f"score {move}" if isinstance(move, str) else f"hold {faces(move)}"


def move_words(move: Choice, rules: Rules | None = None) -> str:
    """A move as a person would say it. With `rules`, a box is called by its label.

    Scoring zero is "scratch yatzy", and holding every die is "stop rolling".
    """
    if isinstance(move, Hold):
        return "stop rolling" if move.stops else str(move)
    if not move.box:
        return str(move)
    verb = "announce" if isinstance(move, Announce) else "score" if move.points else "scratch"
    return f"{verb} {rules.label(move.box) if rules else move.box}"


def first_box_action(rules: Rules) -> int:
    return 1 << rules.dice


def action_count(rules: Rules) -> int:
    return first_box_action(rules) + len(rules.boxes)


def action_of(rules: Rules, dice: Dice, move: str | Dice) -> int:
    """The action for a key of `Solution.move_values`. If a hold has several, the lowest."""
    if isinstance(move, str):
        return first_box_action(rules) + rules.box_number(move.removeprefix(ANNOUNCE))
    hands = hands_of(rules.dice)
    return int(hands.pattern_of[hands.number[dice], hands.number[move]])


def legal_actions(rules: Rules, at: Positions) -> Bools:
    """[row, action]: true if the action is legal. A box may be chosen after any roll."""
    from yatzy_sim.game import kernels

    legal = np.empty((len(at.hand), action_count(rules)), np.bool_)
    if not rules.grid:
        kernels.mark_actions(rules.scoring, at, legal)
        return legal
    holds, boxes = np.split(legal, [first_box_action(rules)], axis=1)
    holds[:], holds[:, -1] = ((at.rolls_left > 0) & ~announcers(rules, at)[1])[:, None], False
    boxes[:] = box_flags(rules, box_options(rules, at)[0])
    return legal


def why_illegal(rules: Rules, at: Positions, row: int, action: int) -> str:
    """The reason that an action is illegal in one of the positions."""
    box = action - first_box_action(rules)
    if not 0 <= action < action_count(rules):
        return f"the actions are 0 to {action_count(rules) - 1}"
    if box == -1:
        return "it would keep every die, and the way to stop is to choose a box"
    if box < 0 and announcers(rules, at)[1][row]:
        return "a box must be announced first, since no other is open"
    if box < 0:
        return "a box must be chosen" if at.rolls_left[row] else "it is a hold, and no roll is left"
    reason = "is filled" if box_flags(rules, at.filled)[row, box] else "the rules do not allow now"
    return f"it chooses {rules.boxes[box]}, which {reason}"


def hold_flags(rules: Rules, actions: Ints) -> Bools:
    """[row, die]: true for the dice that each action keeps. Choosing a box keeps them all."""
    return hands_of(rules.dice).flags(np.minimum(actions, first_box_action(rules) - 1))


def action_answer(decision: Decision, actions: Ints) -> Answer:
    """Convert one action for each row of a decision to the answer that the engine takes."""
    if decision.kind == "hold":
        return hold_flags(decision.rules, actions)
    if decision.kind == "announce":
        return announcements(decision.rules, decision.positions, actions)
    return actions - first_box_action(decision.rules)


def announcements(rules: Rules, at: Positions, actions: Ints) -> Ints:
    """[row]: the box that each action announces, or `NO_BOX`."""
    boxes = actions - first_box_action(rules)
    announces = announceable(rules, at)[np.arange(len(boxes)), boxes.clip(0)] & (boxes >= 0)
    return np.where(announces, boxes, NO_BOX)
