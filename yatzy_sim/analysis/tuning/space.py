"""The parameters to tune, and the values that each may take."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from yatzy_sim.bots.answers import is_list_like
from yatzy_sim.bots.parameters import Parameter, Value, find_parameter, show
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.support.errors import InputError, quote

# Texts as for --param; or name -> None, such a text's range or values, (low, high), or a list.
Params = Iterable[str] | Mapping[str, object]

MAX_NUMBER = 10**15

_SHARE_OF_VALUE = 0.3
_SHARE_OF_RANGE = 0.25


@dataclass(frozen=True)
class Number:
    """A whole or real number."""

    start: float
    is_whole: bool
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low}..{self.high}" if self._has_range else "any"

    @property
    def step(self) -> float:
        """How far the first trials are from the start, as a standard deviation."""
        if self._has_range:
            return _SHARE_OF_RANGE * (self.high - self.low + self.is_whole)
        return max(_SHARE_OF_VALUE * abs(self.start), self.is_whole) or 1.0

    def rounded(self, number: float) -> float:
        """The nearest value with no more digits than matter, so that it is pasted as it played."""
        digits = 2 - math.floor(math.log10(self.step))
        value = round(number) if self.is_whole else round(number, digits) + 0.0  # never -0.0
        return min(max(value, self.low), self.high)

    @property
    def _has_range(self) -> bool:
        return self.high < MAX_NUMBER


@dataclass(frozen=True)
class Choice:
    """One of several values, in no order."""

    start: Value
    values: tuple[Value, ...]

    def __str__(self) -> str:
        return ",".join(map(show, self.values))


Space = dict[str, Number | Choice]


def read_space(bot: Entrant, params: Params) -> Space:
    """The parameters that are asked for under their own names, or if none is, every number."""
    space: Space = {}
    for key, wanted in _entries(params) or [(key, None) for key in _numeric(bot)]:
        parameter = find_parameter(bot.description.parameters, key)
        if parameter.name in space:
            raise InputError(f"The parameter {parameter.name} is given twice.")
        space[parameter.name] = _axis(bot, parameter, wanted)
    return space


def _entries(params: Params) -> list[tuple[str, object]]:
    if isinstance(params, Mapping):
        return list(params.items())
    texts = list(params) if is_list_like(params) else [params]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"The parameters to tune must be texts or a dict, not {quote(params)}.")
    parts = (str(text).partition("=") for text in texts)
    return [(key, wanted if equals else None) for key, equals, wanted in parts]


def _numeric(bot: Entrant) -> list[str]:
    parameters = bot.description.parameters
    if numeric := [key for key, one in parameters.items() if one.kind in (int, float)]:
        return numeric
    how = "A parameter is an annotated field of the class, as in `risk: float = 0.5`."
    if parameters:
        how = f"None of its parameters is a number. Name one with --param: {', '.join(parameters)}."
    raise InputError(f"{bot.name} has nothing to tune. {how}")


def _axis(bot: Entrant, parameter: Parameter, wanted: object) -> Number | Choice:
    name, start = parameter.name, bot.values[parameter.name]
    is_number = parameter.kind in (int, float)
    if isinstance(wanted, str):
        wanted = tuple(wanted.split("..", 1)) if is_number and ".." in wanted else wanted.split(",")
    if wanted is None and is_number:
        return _number(parameter, start)
    if wanted is None:
        wanted = (False, True) if parameter.kind is bool else parameter.choices
    given = wanted if isinstance(wanted, Iterable) else [wanted]
    values = [bot.read_values({name: value})[name] for value in given]
    if is_number and isinstance(wanted, tuple) and len(values) == 2:
        return _number(parameter, start, *values)
    if len(set(values)) < 2:
        forms = f"a range, as in {name}=0..10, or " * is_number
        raise InputError(f"To tune {name}, give it {forms}at least two values, as in {name}=A,B.")
    return Choice(start if start in values else values[0], tuple(dict.fromkeys(values)))


def _number(parameter: Parameter, start: Value, *ends: Value) -> Number:
    given: list[Any] = [parameter.checked(start), *ends]
    if max(map(abs, given)) >= MAX_NUMBER:
        raise InputError(f"{parameter.name} can be tuned only within ±{MAX_NUMBER:g}.")
    first, low, high = given if ends else (given[0], -MAX_NUMBER, MAX_NUMBER)
    if low >= high:
        raise InputError(
            f"The range {parameter.name}={low}..{high} is empty. Write it as LOW..HIGH, with LOW "
            "below HIGH."
        )
    return Number(min(max(first, low), high), parameter.kind is int, low, high)
