"""The error for bad input, and help with spelling."""

import difflib
import reprlib
from collections.abc import Iterable, Sequence
from typing import Any

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 70
_SHORT.maxlevel = 2


class InputError(ValueError):
    """What was asked for cannot be done: a bad name, number, file or folder."""


class WorkerError(RuntimeError):
    """This package's own code failed in a worker process. The message has the traceback."""


def quote(value: object) -> str:
    """A value as Python would show it, cut to less than a line, for an error message."""
    try:
        return " ".join(_SHORT.repr(value).split("\n"))
    except Exception:  # an object's own `__repr__` may fail
        return f"a {type(value).__name__} that cannot be shown"


def check_type(value: object, kind: Any, name: str, wanted: str) -> None:
    """Refuse an argument of the wrong type, as in "run must be a Run, not 3"."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {wanted}, not {quote(value)}.")


def unknown(kind: str, word: str, choices: Iterable[str]) -> str:
    """A message that `word` is no known `kind`, with the nearest spelling and the choices."""
    known = list(choices)
    if not known:
        return f"Unknown {kind} {quote(word)}: there are none."
    return f"Unknown {kind} {quote(word)}. {choices_for(word, known)}"


def choices_for(word: str, known: Sequence[str]) -> str:
    """The choices that a mistaken `word` has, after its nearest spelling among them."""
    nearest = difflib.get_close_matches(str(word)[:200].lower(), known, n=1, cutoff=0.6)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}Choose from: {', '.join(known)}."


class NoTableError(InputError):
    """The table is too large to build unasked, or to build at all."""
