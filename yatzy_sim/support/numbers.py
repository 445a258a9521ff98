"""Reading and checking numeric arguments, such as counts, numbers of jobs and timeouts."""

import operator
import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from numbers import Real
from typing import Any

from yatzy_sim.support.errors import InputError, quote

DEFAULT_TIMEOUT = 120.0
DEFAULT_MAX_MINUTES = 120.0
MAX_JOBS = 1024

_FOREVER = 1e9  # seconds; it replaces infinity, which JSON cannot store
_SUFFIXES = {"k": "e3", "m": "e6", "b": "e9"}


class DefaultInt(int):
    """Marks a default value, to tell it apart from the same number passed by the caller."""


def whole_number(value: object, what: str, lowest: int, highest: int) -> int:
    """`value` as an int within limits. Text may be written like 1_000_000, 1e6, 1M or 50k."""
    number = _exact_number(value)
    if number is None or not lowest <= number <= highest or number % 1:
        raise InputError(
            f"{what} must be a whole number from {lowest:,} to {highest:,}, not {quote(value)}."
        )
    return int(number)


def _exact_number(value: Any) -> Decimal | None:
    if isinstance(value, bool):
        return None
    with suppress(TypeError):
        return Decimal(operator.index(value))
    text = str(value).strip().lower()
    if re.fullmatch(r"\d{1,3}(,\d{3})+", text):
        text = text.replace(",", "")
    if text[-1:] in _SUFFIXES:
        text = text[:-1] + _SUFFIXES[text[-1]]
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def job_count(jobs: object) -> int:
    """How many cores to use: by default, all that are available to this process."""
    if jobs is None:
        from joblib import cpu_count

        return int(cpu_count())
    return whole_number(jobs, "The number of jobs", 1, MAX_JOBS)


def positive_number(value: object, what: str, unit: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) > 0:
        raise InputError(f"{what} must be a number of {unit} above 0, not {quote(value)}.")
    return float(value)


def share(value: object, what: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{what} must be a number from 0 to 1, not {quote(value)}.")
    return float(value)


def time_limit(seconds: object, what: str = "The timeout") -> float:
    return min(positive_number(seconds, what, "seconds"), _FOREVER)


def timeout_arguments(seconds: float) -> list[str]:
    """The command-line arguments that set this timeout: none for the default."""
    return [] if seconds == DEFAULT_TIMEOUT else ["--timeout", f"{seconds:g}"]
