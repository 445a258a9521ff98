"""The arguments that many functions share: how they are checked, and how they are described."""

import inspect
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from numbers import Real
from typing import Any, TypeVar

from yatzy_sim.support.errors import InputError, quote

DEFAULT_TIMEOUT = 120.0
DEFAULT_MAX_MINUTES = 120.0
MAX_JOBS = 1024

_FOREVER = 1e9  # seconds; it replaces infinity, which JSON cannot store
_SUFFIXES = {"k": "e3", "m": "e6", "b": "e9"}

SHARED_ARGUMENTS = {
    "strategy": "A bot: its name or file as on the command line, its class, or an instance.",
    "games": "How many games to play. They are numbered from 0.",
    "seed": "The seed of the dice. The same seed always gives the same dice.",
    "rules": "A built-in name, a rules file, a dict or a `Rules`. By default, `scandinavian`.",
    "jobs": "How many cores to use. By default, all of them.",
    "luck_adjust": "Also estimate each mean or share of the win without the luck of the dice.",
    "against": "Up to five opponents. A bot is then judged by its share of the win.",
    "timeout": "The most seconds that one call to a user's bot may take.",
    "plugins": "Folders of Python files whose bots can then be given by name.",
    "scheduler": "The address of a Dask scheduler, whose workers then play the games.",
    "store_code": "Keep a copy of each bot's code and data in the run, so that it can play again.",
    "title": "A title to use in place of the chart's own.",
    "caption": "If false, the notes and the chart's own title are left out.",
    "names": "The bots to draw, or a dict from their names to labels. By default, the best 12.",
    "run": "A run, as `tournament`, `match`, `sweep` and `load_run` return it, or its folder.",
    "ax": "The matplotlib axes to draw on. By default, those of a new figure.",
}

_Function = TypeVar("_Function", bound=Callable[..., Any])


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


@dataclass(frozen=True)
class JobOptions:
    """The cores, the time limit of one call to a bot, and the Dask scheduler, if there is one."""

    jobs: int | None = None
    timeout: float = DEFAULT_TIMEOUT
    scheduler: str | None = None
    quiet: bool = False  # true to throw away what the bots print

    def __post_init__(self) -> None:
        time_limit(self.timeout)
        if self.jobs is not None:
            job_count(self.jobs)


def shared_arguments(function: _Function) -> _Function:
    """Add to a function's docstring the shared arguments that its "Args:" section leaves out.

    The function of a chart also gets its "Returns:" section.
    """
    text = inspect.getdoc(function) or ""
    start, own, rest = re.findall(r"(?s)(.*?)(?:\n\nArgs:\n(.*?))?(\n\n[A-Z]\w+:\n.*|$)", text)[0]
    described = dict(re.findall(r"(?ms)^    (\w+): (.*?)(?=\n    \w|\Z)", own))
    lines = [
        f"    {name}: {(SHARED_ARGUMENTS | described)[name]}"
        for name in inspect.signature(function).parameters
        if name in SHARED_ARGUMENTS | described
    ]
    if function.__name__.startswith("plot_"):
        lines += ["", "Returns:", "    The figure, which needs no display."]
    function.__doc__ = "\n".join([start, "", "Args:", *lines]) + rest
    return function
