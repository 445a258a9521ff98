"""The search space of `tune`, and the optimiser that picks values from it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from cmaes import CatCMAwM

from yatzy_sim.bots.parameters import Parameter, Value, find_parameter, value_text
from yatzy_sim.game.dice import stream_key
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.support.arrays import Floats, is_list_like
from yatzy_sim.support.errors import InputError, quote

# Texts as for --param, or a dict from names to None, a text, a tuple (low, high) or a list.
Params = Iterable[str] | Mapping[str, object]

MAX_NUMBER = 10**15
_SHARE_OF_VALUE = 0.3  # the first step of a number that has no range
_SHARE_OF_RANGE = 0.25  # the first step of a number that has one
_SMALLEST_GENERATION = 8
_WIDEST = 16.0  # on a plateau, the steps grow to at most this many times the first step
_COARSE_STEP = 10  # a whole number with a step this long is searched as a real number
_MOST_WHOLE_NUMBERS = 1_000  # on each side of the starting value


@dataclass(frozen=True)
class NumberRange:
    """The range to search for a parameter that is a whole or a real number."""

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
        """Round a number to the digits that matter, so that the printed value is the one played."""
        digits = 2 - math.floor(math.log10(self.step))
        value = round(number) if self.is_whole else round(number, digits) + 0.0  # never -0.0
        return min(max(value, self.low), self.high)

    @property
    def _has_range(self) -> bool:
        return self.high < MAX_NUMBER


@dataclass(frozen=True)
class Choice:
    """The values to try for a parameter, which have no order."""

    start: Value
    values: tuple[Value, ...]

    def __str__(self) -> str:
        return ",".join(map(value_text, self.values))


Space = dict[str, NumberRange | Choice]


def read_space(bot: Entrant, params: Params) -> Space:
    """The range or the choices of each parameter in `params`, or by default of every number."""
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
        raise InputError(f"The parameters to tune must be strings or a dict, not {quote(params)}.")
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


def _axis(bot: Entrant, parameter: Parameter, wanted: object) -> NumberRange | Choice:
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
        forms = f"a range, as in {name}=0..10, or " if is_number else ""
        raise InputError(f"To tune {name}, give it {forms}at least two values, as in {name}=A,B.")
    return Choice(start if start in values else values[0], tuple(dict.fromkeys(values)))


def _number(parameter: Parameter, start: Value, *ends: Value) -> NumberRange:
    given: list[Any] = [parameter.checked(start), *ends]
    if max(map(abs, given)) >= MAX_NUMBER:
        raise InputError(f"{parameter.name} can be tuned only within ±{MAX_NUMBER:g}.")
    first, low, high = given if ends else (given[0], -MAX_NUMBER, MAX_NUMBER)
    if low >= high:
        raise InputError(
            f"The range {parameter.name}={low}..{high} is empty. Write it as LOW..HIGH, with LOW "
            "below HIGH."
        )
    return NumberRange(min(max(first, low), high), parameter.kind is int, low, high)


class Search:
    """Proposes one generation of trials at a time. They depend only on the seed and the scores.

    `guess` is the best guess so far. It is a mean of good trials, because one score is noisy.
    """

    def __init__(self, space: Space, seed: int) -> None:
        self.guess: dict[str, Any] = {key: axis.start for key, axis in space.items()}
        self._seed, self._starts, self._width = seed, 0, 1.0
        self._numbers = {key: axis for key, axis in space.items() if isinstance(axis, NumberRange)}
        self._choices = {key: axis for key, axis in space.items() if isinstance(axis, Choice)}
        self._wholes = {
            key: axis
            for key, axis in self._numbers.items()
            if axis.is_whole and axis.step < _COARSE_STEP
        }
        self._reals = {key: axis for key, axis in self._numbers.items() if key not in self._wholes}
        self._votes = {key: np.zeros(len(axis.values)) for key, axis in self._choices.items()}
        self._asked: list[Any] = []
        self._optimiser = self._start()

    def ask(self) -> list[dict[str, Any]]:
        self._asked = [self._optimiser.ask() for _ in range(self._optimiser.population_size)]
        return list(map(self._values, self._asked))

    def tell(self, scores: list[float | None]) -> None:
        """Learn from the scores of the whole generation, with None where the bot failed."""
        if len(set(scores)) == 1 and scores[0] is not None:  # a plateau, so take longer steps
            self._width = min(2 * self._width, _WIDEST)
            self._optimiser = self._start()
            return
        trials = list(map(self._values, self._asked))
        played = {index: score for index, score in enumerate(scores) if score is not None}
        failed = [index for index in range(len(scores)) if index not in played]
        best_first = sorted(played, key=lambda index: -played[index])
        order = best_first + sorted(failed, key=lambda index: self._distance(trials[index]))
        self._optimiser.tell([(self._asked[index], rank) for rank, index in enumerate(order)])
        if best_first:
            self._guess_from([trials[index] for index in best_first[: len(scores) // 2]])
        if self._numbers and self._optimiser.should_stop():
            self._optimiser = self._start()

    def _guess_from(self, best_first: list[dict[str, Any]]) -> None:
        """Average the good trials with the optimiser's weights. They vote on each choice."""
        weights = np.log((len(best_first) + 0.5) / np.arange(1, len(best_first) + 1))
        for key, axis in self._numbers.items():
            mean = np.average([trial[key] for trial in best_first], weights=weights)
            self.guess = self.guess | {key: axis.rounded(float(mean))}
        for key, choice in self._choices.items():
            chosen = [choice.values.index(trial[key]) for trial in best_first]
            votes = np.bincount(chosen, weights, len(choice.values))
            self._votes[key] = self._votes[key] / 2 + votes  # earlier generations count less
            self.guess = self.guess | {key: choice.values[self._votes[key].argmax()]}

    def _distance(self, trial: dict[str, Any]) -> float:
        numbers = self._numbers.items()
        return math.hypot(*((trial[key] - self.guess[key]) / axis.step for key, axis in numbers))

    def _start(self) -> CatCMAwM:
        """Start a new optimiser at the guess. Each number is scaled so that its first step is 1."""
        self._starts += 1
        numbers = self._reals | self._wholes
        bounds = [(axis.low / axis.step, axis.high / axis.step) for axis in self._reals.values()]
        return CatCMAwM(
            bounds or None,
            [_whole_numbers(axis) / axis.step for axis in self._wholes.values()] or None,
            [len(axis.values) for axis in self._choices.values()] or None,
            population_size=max(_SMALLEST_GENERATION, 4 + int(3 * math.log(len(self.guess)))),
            mean=np.array([self.guess[key] / axis.step for key, axis in numbers.items()]),
            sigma=self._width,
            cov=np.eye(len(numbers)),
            seed=stream_key("tuning", self._seed, self._starts) % 2**32,
        )

    def _values(self, asked: Any) -> dict[str, Any]:
        values = dict(self.guess)
        for axes, coordinates in ((self._reals, asked.x), (self._wholes, asked.z)):
            for index, (key, axis) in enumerate(axes.items()):
                values[key] = axis.rounded(float(coordinates[index]) * axis.step)
        for index, (key, choice) in enumerate(self._choices.items()):
            values[key] = choice.values[asked.c[index].argmax()]
        return values


def _whole_numbers(axis: NumberRange) -> Floats:
    low, high = axis.start - _MOST_WHOLE_NUMBERS, axis.start + _MOST_WHOLE_NUMBERS
    return np.arange(max(axis.low, low), min(axis.high, high) + 1, dtype=float)
