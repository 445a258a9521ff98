"""Means, confidence intervals and chances to win."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from yatzy_sim.support.arrays import Floats, Ints

Z95 = NormalDist().inv_cdf(0.975)


def sample_sd(count: ArrayLike, sums: ArrayLike, squares: ArrayLike) -> Floats:
    """The standard deviation of `count` values from their sum and sum of squares; 0 if just one."""
    spread = np.maximum(np.subtract(squares, np.square(sums) / count), 0)
    return np.asarray(np.sqrt(spread / np.maximum(np.subtract(count, 1), 1)))


def half_interval(count: ArrayLike, sums: ArrayLike, squares: ArrayLike) -> Floats:
    """Half the width of the 95% interval of a mean, from the same sums as `sample_sd`."""
    return np.asarray(Z95 * sample_sd(count, sums, squares) / np.sqrt(count))


def small_sample_ci95(count: int, total: float, squares: float) -> float:
    """`half_interval` by Student's t, which is wider for few values. This fit is within 2%."""
    widening = np.polyval([6.7, 1.65, 2.4, Z95], 1 / (count - 1)) / Z95
    return float(widening * half_interval(count, total, squares))


class RunningSums:
    """Running sums for several series of equal length, enough for any mean or paired difference."""

    def __init__(self, series: int) -> None:
        self.count = 0
        self._sums = np.zeros(series)
        self._products = np.zeros((series, series))

    def add(self, values: Ints | Floats) -> None:
        """Add [series, observation] `values`."""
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
        return float(sample_sd(self.count, self.count * self.mean(a, minus), squares))

    def ci95(self, a: int, minus: int | None = None) -> float | None:
        sd = self.sd(a, minus)
        return None if sd is None else Z95 * sd / math.sqrt(self.count)


def rate_ci95(rate: float, count: int) -> float:
    """Half the width of a rate's 95% interval. It is never zero, since it sets the digits shown."""
    return Z95 * math.sqrt(max(rate * (1 - rate), 1 / count) / count)


def median(weights: Ints | Floats) -> float:
    """The median of the scores 0, 1, 2, ... that have these counts or chances."""
    below = np.cumsum(weights)
    half = below[-1] / 2
    return float(np.searchsorted(below, half) + np.searchsorted(below, half, "right")) / 2


def win_and_tie(a: Ints, b: Ints) -> tuple[float, float]:
    """The chances that a score from histogram `a` beats, and ties, an independent one from `b`."""
    first, second = a / a.sum(), b / b.sum()
    return float(first[1:] @ np.cumsum(second)[:-1]), float(first @ second)


def highest_of_normals(means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of the highest in each row of independent normal variables.

    This is Clark's method, which is exact for two, and treats the highest so far as normal too.
    """
    mean, variance = means[:, 0], variances[:, 0]
    for other, other_variance in zip(means.T[1:], variances.T[1:], strict=True):
        lead, spread = mean - other, np.sqrt(variance + other_variance + 1e-9)
        chance = np.vectorize(math.erfc)(-lead / spread / math.sqrt(2)) / 2
        density = spread * np.exp(-((lead / spread) ** 2) / 2) / math.sqrt(2 * math.pi)
        above = lead * chance + density  # the highest, measured from `other`
        square = (lead**2 + variance) * chance + other_variance * (1 - chance) + lead * density
        mean, variance = other + above, np.maximum(square - above**2, 0)
    return mean, variance


def count_scores(counts: Ints, scores: Ints) -> Ints:
    """Add [series, game] `scores` to the [series, score] histograms, and widen them if needed."""
    counts = np.pad(counts, ((0, 0), (0, max(0, int(scores.max()) + 1 - counts.shape[1]))))
    for series, values in enumerate(scores):
        counts[series] += np.bincount(values, minlength=counts.shape[1])
    return counts
