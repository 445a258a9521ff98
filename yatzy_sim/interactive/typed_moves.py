"""Reading a move as a person types it."""

import re

from yatzy_sim.bots.view import View
from yatzy_sim.game.hands import Dice
from yatzy_sim.game.rules import read_dice
from yatzy_sim.support.errors import InputError, unknown
from yatzy_sim.support.text import plain_name

_ROLL_ALL = ("r", "roll", "nothing", "none")


def read_move(text: str, view: View) -> Dice | str:
    """A hold such as "555" or "hold 5 5 5", "roll", or a box by the start of its name.

    Whether the move is legal is for the game to say.
    """
    whole = plain_name(text)
    if whole in view.rules.places and not (whole.isdigit() and view.rolls_left):
        return _box(whole, view)
    if scored := re.fullmatch(r"(?:score|scratch)_(.+)", whole):
        return _box(scored[1], view)
    word = re.sub(r"^(hold|keep)_|^h_?(?=\d)", "", whole)
    if word in _ROLL_ALL:
        return ()
    if re.fullmatch(r"[,_]*\d[\d,_]*", word):
        return read_dice(word.replace("_", ""))
    if word != whole:
        raise InputError("Type the faces to hold, as in: hold 55")
    return _box(word, view)


def _box(word: str, view: View) -> str:
    rules = view.rules
    spellings = [word] if word in rules.places else rules.places
    places = {rules.places[name] for name in spellings if name.startswith(word)}
    named = [rules.boxes[place] for place in sorted(places)]
    legal = [box for box in named if box in view.options]
    if len(legal) == 1:
        return legal[0]
    if legal:
        raise InputError(f"Which one: {' or '.join(map(rules.label, legal))}?")
    if not named:
        guess = unknown("box", word, map(rules.label, view.options)).partition(" Choose from")[0]
        raise InputError(f"{guess} The first letters of an open box are enough.")
    return named[0]
