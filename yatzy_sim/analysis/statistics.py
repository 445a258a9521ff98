"""Means, intervals and chances to win."""

import math
from statistics import NormalDist

import numpy as np

from yatzy_sim.support.arrays import Floats, Ints

Z95 = NormalDist().inv_cdf(0.975)


class Moments:
    """Running sums for several series of equal length, enough for any mean or paired difference."""

    def __init__(self, series: int) -> None:
        self.count = 0
        self._sums = np.zeros(series)
        self._products = np.zeros((series, series))

    def add(self, values: Ints | Floats) -> None:
        """`values` is [series, observation]."""
        exact = values.astype(np.float64)
        self.count += exact.shape[1]
        self._sums += exact.sum(axis=1)
        self._products += exact @ exact.T

    def mean(self, a: int, minus: int | None = None) -> float:
        return float(self._sums[a] - (0 if minus is None else self._sums[minus])) / self.count

    def sd(self, a: int, minus: int | None = None) -> float | None:
        if self.count < 2:
            return None
        squares = self._products[a, a]
        if minus is not None:
            squares += self._products[minus, minus] - 2 * self._products[a, minus]
        return math.sqrt(max(squares - self.count * self.mean(a, minus) ** 2, 0) / (self.count - 1))

    def ci95(self, a: int, minus: int | None = None) -> float | None:
        sd = self.sd(a, minus)
        return None if sd is None else Z95 * sd / math.sqrt(self.count)


def rate_ci95(rate: float, count: int) -> float:
    """Never zero, even for a rate of 0 or 1: it decides how many digits are shown."""
    return Z95 * math.sqrt(max(rate * (1 - rate), 1 / count) / count)


def median(weights: Ints | Floats) -> float:
    """Of the scores 0, 1, 2, ... with these counts or chances."""
    below = np.cumsum(weights)
    return (
        float(
            np.searchsorted(below, below[-1] / 2) + np.searchsorted(below, below[-1] / 2, "right")
        )
        / 2
    )


def win_and_tie(a: Ints, b: Ints) -> tuple[float, float]:
    """From two counts of scores. Opponents roll their own dice, so the games are not paired."""
    first, second = a / a.sum(), b / b.sum()
    return float(first[1:] @ np.cumsum(second)[:-1]), float(first @ second)


def count_scores(counts: Ints, scores: Ints) -> Ints:
    """Add [series, game] `scores` to [series, score] `counts`, which grow to fit them."""
    counts = np.pad(counts, ((0, 0), (0, max(0, int(scores.max()) + 1 - counts.shape[1]))))
    for series, values in enumerate(scores):
        counts[series] += np.bincount(values, minlength=counts.shape[1])
    return counts
