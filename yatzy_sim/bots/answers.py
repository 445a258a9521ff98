"""Reading a bot's answers, and saying what is wrong with them."""

import reprlib
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np

from yatzy_sim.bots.view import View
from yatzy_sim.game.hands import Dice, faces, hands_of
from yatzy_sim.support.errors import unknown
from yatzy_sim.support.text import plain_name

_HOLD_WANTED = "the faces to keep, as in [5, 5]"


@cache
def patterns_by_hold(dice: int) -> dict[Dice, dict[Dice, int]]:
    """Hand -> sorted hold -> the pattern of the dice that it keeps."""
    hands = hands_of(dice)
    patterns = list(enumerate(hands.patterns.tolist()))
    return {
        hand: {tuple(compress(hand, flags)): pattern for pattern, flags in patterns}
        for hand in hands.hands
    }


def is_list_like(answer: object) -> bool:
    """Is it a series of items? A mapping is not: its keys alone would be another hold."""
    is_single = isinstance(answer, str | Mapping) or getattr(answer, "ndim", 1) == 0
    return isinstance(answer, Iterable) and not is_single


def read_hold(view: View, hold: Any) -> int | str:
    """The pattern of the dice that an answer keeps, or what is wrong with the answer."""
    if isinstance(hold, Mapping):
        return _wrong("choose_hold", hold, f"{_HOLD_WANTED}, once for each die, and not a mapping")
    if type(hold) is not tuple:
        return _wrong("choose_hold", hold, _HOLD_WANTED)
    if not all(map(_is_small_number, hold)):
        return _wrong("choose_hold", list(hold), _HOLD_WANTED)
    pattern = patterns_by_hold(len(view.dice))[view.dice].get(tuple(sorted(hold)))
    if pattern is not None:
        return pattern
    problem = f"it held {faces(hold[:20])}, but the dice are {faces(view.dice)}."
    if len(set(hold)) == len(hold) and set(hold) <= set(range(len(view.dice) + 1)):
        return f"{problem} choose_hold must return {_HOLD_WANTED}, and not their positions."
    return problem


def read_box(view: View, box: Any) -> int | str:
    """The place on the card that an answer names, or what is wrong with the answer."""
    if not isinstance(box, str):
        return _wrong("choose_box", box, "the name of a box")
    if (name := plain_name(box)) in view.rules.boxes:
        return view.rules.boxes.index(name)
    return unknown("box", box[:80], view.options)


def short_repr(answer: object) -> str:
    """Any answer in a few words, even one whose own `repr` fails."""
    try:
        return reprlib.repr(answer)
    except Exception:
        return f"a {type(answer).__name__} that cannot be shown"


def array_text(answer: Any) -> str:
    """What should have been an array, in a few words."""
    array = np.asarray(answer)
    return f"{array.dtype} of shape {array.shape}" if array.ndim else short_repr(answer)


def _wrong(method: str, answer: object, wanted: str) -> str:
    return f"{method} returned {short_repr(answer)}, but must return {wanted}."


def _is_small_number(die: Any) -> bool:
    is_number = type(die) is not bool and isinstance(die, Real)
    return is_number and bool(abs(die) < 100)
