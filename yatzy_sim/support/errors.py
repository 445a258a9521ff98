"""The package's basic exceptions, and helpers that word their messages."""

import difflib
import reprlib
from collections.abc import Iterable, Sequence
from typing import Any

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 70
_SHORT.maxlevel = 2


class InputError(ValueError):
    """An argument or input is wrong, such as a bad name, number, file or folder."""

    name: str = ""  # of the bot whose play has caused it, if one has


class NoTableError(InputError):
    """The solver's table is too large to build automatically, or too large to build at all."""


class WorkerError(RuntimeError):
    """This package's own code failed in a worker process. The message has the traceback."""

    name: str = ""  # of the bot that the worker was hosting


def quote(value: object) -> str:
    """The `repr` of a value, shortened to less than a line, for an error message."""
    try:
        if hasattr(value, "_repr_html_") and "\n" in repr(value):  # it prints as a table
            return f"a {type(value).__name__}"
        return " ".join(_SHORT.repr(value).split("\n"))
    except Exception:  # an object's own `__repr__` may fail
        return f"a {type(value).__name__} that cannot be shown"


def check_type(value: object, kind: Any, name: str, wanted: str) -> None:
    """Refuse an argument of the wrong type, as in "run must be a Run, not 3"."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {wanted}, not {quote(value)}.")


def unknown(kind: str, word: str, choices: Iterable[str]) -> str:
    """A message such as "Unknown box 'fvies'. Did you mean 'fives'? Choose from: ..."."""
    known = list(choices)
    if not known:
        return f"Unknown {kind} {quote(word)}: there are none."
    return f"Unknown {kind} {quote(word)}. {choices_for(word, known)}"


def choices_for(word: str, known: Sequence[str]) -> str:
    """A message that suggests the nearest spelling of `word`, and lists the `known` choices."""
    return f"{did_you_mean(word, known)} Choose from: {', '.join(known)}.".lstrip()


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The question "Did you mean 'x'?" for the nearest `known` word, or "" if none is close."""
    nearest = difflib.get_close_matches(str(word)[:200].lower(), known, n=1, cutoff=0.6)
    return f"Did you mean {nearest[0]!r}?" if nearest else ""
