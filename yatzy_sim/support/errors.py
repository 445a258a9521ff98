"""The error for bad input, and help with spelling."""

import difflib
from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """What was asked for cannot be done: a bad name, number, file or folder."""


def unknown(kind: str, word: str, choices: Iterable[str]) -> str:
    """A message that `word` is no known `kind`, with the nearest spelling and the choices."""
    known = list(choices)
    if not known:
        return f"Unknown {kind} {word!r}: there are none."
    return f"Unknown {kind} {word!r}. {choices_for(word, known)}"


def choices_for(word: str, known: Sequence[str]) -> str:
    """The choices that a mistaken `word` has, after its nearest spelling among them."""
    nearest = difflib.get_close_matches(word.lower(), known, n=1, cutoff=0.6)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}Choose from: {', '.join(known)}."
