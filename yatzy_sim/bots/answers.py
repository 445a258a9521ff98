"""Reading a bot's answers, and saying what is wrong with them."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from itertools import compress, repeat
from numbers import Real
from typing import Any

import numpy as np

from yatzy_sim.bots.error_messages import ErrorWriter
from yatzy_sim.bots.view import View, ViewColumns
from yatzy_sim.game.hands import Dice, faces, hands_of
from yatzy_sim.game.state import Decision
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.errors import quote, unknown
from yatzy_sim.support.text import plain_name

_HOLD_WANTED = "the faces to keep, as in [5, 5]"


@cache
def _patterns_by_hold(dice: int) -> dict[Dice, dict[Dice, int]]:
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


def read_moves(
    decision: Decision, columns: ViewColumns, answers: list[Any], errors: ErrorWriter, method: str
) -> Ints:
    """[row]: the pattern of the dice to keep, or the box. Messages say that `method` answered."""
    carefully: Callable[[View, Any, str], int | str]
    if decision.kind == "hold":
        known = map(_patterns_by_hold(decision.rules.dice).__getitem__, columns.dice)
        quickly, carefully = map(dict.__getitem__, known, answers), _read_hold
    else:
        places = {box: place for place, box in enumerate(decision.rules.boxes)}
        quickly, carefully = map(places.__getitem__, answers), _read_box
    # All answers are looked up at once, and one by one only if some are in an unusual form.
    with suppress(KeyError, TypeError):
        return np.fromiter(quickly, np.intp, len(answers))
    moves = list(map(carefully, columns, answers, repeat(method)))
    for row, move in enumerate(moves):
        if isinstance(move, str):
            raise errors.error(decision, row, "made an illegal move", move)
    return np.array(moves, np.intp)


def _read_hold(view: View, hold: Any, method: str) -> int | str:
    """The pattern of the dice that an answer keeps, or what is wrong with the answer."""
    if isinstance(hold, Mapping):
        return _wrong(method, hold, f"{_HOLD_WANTED}, once for each die, and not a mapping")
    if type(hold) is not tuple:
        return _wrong(method, hold, _HOLD_WANTED)
    if not all(map(_is_small_number, hold)):
        return _wrong(method, list(hold), _HOLD_WANTED)
    pattern = _patterns_by_hold(len(view.dice))[view.dice].get(tuple(sorted(hold)))
    if pattern is not None:
        return pattern
    problem = f"it held {faces(hold[:20])}, but the dice are {faces(view.dice)}."
    if len(set(hold)) == len(hold) and set(hold) <= set(range(len(view.dice) + 1)):
        return f"{problem} A hold is {_HOLD_WANTED}, and not their positions."
    return problem


def _read_box(view: View, box: Any, method: str) -> int | str:
    """The place on the card that an answer names, or what is wrong with the answer."""
    if not isinstance(box, str):
        return _wrong(method, box, "the name of a box")
    place = view.rules.places.get(plain_name(box))
    return unknown("box", box, view.options) if place is None else place


def array_text(answer: Any) -> str:
    """What should have been an array, in a few words."""
    array = np.asarray(answer)
    return f"{array.dtype} of shape {array.shape}" if array.ndim else quote(answer)


def _wrong(method: str, answer: object, wanted: str) -> str:
    return f"{method} returned {quote(answer)}, but must return {wanted}."


def _is_small_number(die: Any) -> bool:
    is_number = type(die) is not bool and isinstance(die, Real)
    return is_number and bool(abs(die) < 100)
