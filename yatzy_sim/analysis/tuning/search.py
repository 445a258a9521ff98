"""The optimiser: CMA-ES for mixed variables, started again where it has nothing to go by."""

import math
from typing import Any

import numpy as np
from cmaes import CatCMAwM

from yatzy_sim.analysis.tuning.space import Choice, Number, Space
from yatzy_sim.game.dice import stream_key
from yatzy_sim.support.arrays import Floats

_SMALLEST_GENERATION = 8
_WIDEST = 16.0  # times the first steps
_COARSE_STEP = 10  # whole numbers with longer steps than this are searched as real ones
_MOST_WHOLE_NUMBERS = 1_000  # on either side of the start


class Search:
    """Proposes a generation of trials at a time. It depends only on the seed and their scores.

    Attributes:
        guess: The best guess so far: a mean of good trials, since one trial's score is noisy.
    """

    def __init__(self, space: Space, seed: int) -> None:
        self.guess: dict[str, Any] = {key: axis.start for key, axis in space.items()}
        self._seed, self._starts, self._width = seed, 0, 1.0
        self._numbers = {key: axis for key, axis in space.items() if isinstance(axis, Number)}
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
        if len(set(scores)) == 1 and scores[0] is not None:  # a plateau, as thresholds make
            self._width = min(2 * self._width, _WIDEST)
            self._optimiser = self._start()
            return
        trials = list(map(self._values, self._asked))
        played = {place: score for place, score in enumerate(scores) if score is not None}
        failed = [place for place in range(len(scores)) if place not in played]
        best_first = sorted(played, key=lambda place: -played[place])
        order = best_first + sorted(failed, key=lambda place: self._distance(trials[place]))
        self._optimiser.tell([(self._asked[place], rank) for rank, place in enumerate(order)])
        if best_first:
            self._guess_from([trials[place] for place in best_first[: len(scores) // 2]])
        if self._numbers and self._optimiser.should_stop():
            self._optimiser = self._start()

    def _guess_from(self, best_first: list[dict[str, Any]]) -> None:
        """Weigh the good trials as the optimiser does. For a choice, older ones count a little."""
        weights = np.log((len(best_first) + 0.5) / np.arange(1, len(best_first) + 1))
        for key, axis in self._numbers.items():
            mean = np.average([trial[key] for trial in best_first], weights=weights)
            self.guess = self.guess | {key: axis.rounded(float(mean))}
        for key, choice in self._choices.items():
            chosen = [choice.values.index(trial[key]) for trial in best_first]
            self._votes[key] = self._votes[key] / 2 + np.bincount(
                chosen, weights, len(choice.values)
            )
            self.guess = self.guess | {key: choice.values[self._votes[key].argmax()]}

    def _distance(self, trial: dict[str, Any]) -> float:
        numbers = self._numbers.items()
        return math.hypot(*((trial[key] - self.guess[key]) / axis.step for key, axis in numbers))

    def _start(self) -> CatCMAwM:
        """A new optimiser around the guess. To it, every number's first step is 1 long."""
        self._starts += 1
        numbers = self._reals | self._wholes
        return CatCMAwM(
            [(axis.low / axis.step, axis.high / axis.step) for axis in self._reals.values()]
            or None,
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
            for place, (key, axis) in enumerate(axes.items()):
                values[key] = axis.rounded(float(coordinates[place]) * axis.step)
        for place, (key, choice) in enumerate(self._choices.items()):
            values[key] = choice.values[asked.c[place].argmax()]
        return values


def _whole_numbers(axis: Number) -> Floats:
    low, high = axis.start - _MOST_WHOLE_NUMBERS, axis.start + _MOST_WHOLE_NUMBERS
    return np.arange(max(axis.low, low), min(axis.high, high) + 1, dtype=float)
