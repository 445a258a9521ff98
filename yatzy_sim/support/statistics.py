"""Means, confidence intervals and chances to win."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from yatzy_sim.support.arrays import Floats, Ints

Z95 = NormalDist().inv_cdf(0.975)
_TAIL = 8
_FEW_SERIES = 16
UNSEEN_SHARE = 0.5  # of the win: what one game that a sample has missed may differ by

Interval = Callable[[ArrayLike, ArrayLike, ArrayLike], Floats]  # of a count, a sum and squares


def sample_sd(count: ArrayLike, sums: ArrayLike, squares: ArrayLike) -> Floats:
    """The standard deviation of `count` values from their sum and sum of squares; 0 if just one."""
    spread = np.maximum(np.subtract(squares, np.square(sums) / count), 0)
    return np.asarray(np.sqrt(spread / np.maximum(np.subtract(count, 1), 1)))


def students_t(count: ArrayLike, z: float = Z95) -> Floats:
    """What takes the place of the normal quantile `z` for the mean of `count` values.

    It is exact for two and three values. For more it is Fisher's series, which for `Z95` is within
    0.2% at four values and 0.001% at ten.
    """
    freedom, inside = np.maximum(np.subtract(count, 1.0), 1), math.erf(z / math.sqrt(2))
    terms = [
        np.polyval([79, 776, 1482, -1920, -945], z**2) / 92160,
        np.polyval([3, 19, 17, -15], z**2) / 384,
        np.polyval([5, 16, 3], z**2) / 96,
        (z**2 + 1) / 4,
        1,
    ]
    series = z * np.polyval(np.array(terms, np.float64), 1 / freedom)
    series = np.where(freedom == 2, inside * math.sqrt(2 / (1 - inside**2)), series)
    return np.where(freedom == 1, math.tan(math.pi * inside / 2), series)


def mean_ci95(count: ArrayLike, sums: ArrayLike, squares: ArrayLike) -> Floats:
    """Half the width of the 95% interval of a mean, from the same sums as `sample_sd`.

    Scores are skewed, so with fewer than five games it must be a tenth wider than Student's.
    """
    factor = students_t(count) * np.where(np.less(count, 5), 1.1, 1)
    return np.asarray(factor * sample_sd(count, sums, squares) / np.sqrt(count))


def loss_ci95(count: ArrayLike, sums: ArrayLike, squares: ArrayLike) -> Floats:
    """`mean_ci95` for losses, which are never negative and have a long tail.

    A few games that miss the tail understate both the mean and its error. So the interval is
    widened where the error is large beside the mean. The coverage experiment sets the factor.
    """
    spread = np.square(sample_sd(count, sums, squares)) * np.subtract(count, 2)
    widening = _TAIL * spread / np.maximum(np.square(sums), 1e-30)
    return np.asarray(mean_ci95(count, sums, squares) * (1 + widening))


def difference_ci95(count: int, sd: float, unseen: float, z: float = Z95) -> float:
    """Half the width of the interval of a mean difference between two bots on the same dice.

    Similar bots differ in few games, and a sample with none of those games has no spread at all.
    So the sample is treated as having one more game, in which the bots differed by `unseen`.
    """
    return float(students_t(count, z)) * math.sqrt(count * sd**2 + unseen**2) / count


def adjusted_share_ci95(count: ArrayLike, sums: ArrayLike, squares: ArrayLike) -> Floats:
    """`mean_ci95` for shares of the win without the luck, with one more game that is far off."""
    one_more_game = students_t(count) * UNSEEN_SHARE / np.asarray(count)
    return np.asarray(np.hypot(mean_ci95(count, sums, squares), one_more_game).clip(max=1))


def share_ci95(count: ArrayLike, wins: ArrayLike, squares: ArrayLike | None = None) -> Floats:
    """Half the width of the 95% interval of a share. `squares` is needed if wins can be split.

    As Agresti and Coull propose, about two wins and two losses are added, so the interval holds
    near 0 and 1. It is then widened on one side, so that the share itself is in the middle.
    """
    more, added = np.add(count, Z95**2), Z95**2 / 2
    middle = np.add(wins, added) / more
    variance = np.add(wins if squares is None else squares, added) / more - middle**2
    shift = np.abs(middle - np.divide(wins, count))
    return np.asarray(shift + students_t(more) * np.sqrt(variance / more))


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
        # `@` starts threads, which for a few series only take the cores from other work.
        is_few = len(exact) <= _FEW_SERIES
        self._products += np.einsum("ag,bg->ab", exact, exact) if is_few else exact @ exact.T

    def merge(self, other: "RunningSums") -> None:
        self.count += other.count
        self._sums += other._sums
        self._products += other._products

    def mean(self, a: int, minus: int | None = None) -> float:
        return float(self._sums[a] - (0 if minus is None else self._sums[minus])) / self.count

    def sd(self, a: int, minus: int | None = None) -> float | None:
        if self.count < 2:
            return None
        squares = self._products[a, a]
        if minus is not None:
            squares += self._products[minus, minus] - 2 * self._products[a, minus]
        return float(sample_sd(self.count, self.count * self.mean(a, minus), squares))

    def ci95(self, a: int, method: Interval = mean_ci95) -> float | None:
        """Half the width of the 95% interval of a series' mean, or None after a single game."""
        sums = self._sums[a], self._products[a, a]
        return None if self.count < 2 else float(method(self.count, *sums))


def median(weights: Ints | Floats) -> float:
    """The median of the scores 0, 1, 2, ... that have these counts or chances."""
    below = np.cumsum(weights)
    half = below[-1] / 2
    return float(np.searchsorted(below, half) + np.searchsorted(below, half, "right")) / 2


def win_and_tie(a: Ints, b: Ints) -> tuple[float, float]:
    """The chances that a score from histogram `a` beats, and ties, an independent one from `b`."""
    first, second = a / a.sum(), b / b.sum()
    return float(first[1:] @ np.cumsum(second)[:-1]), float(first @ second)


def win_shares(totals: Ints) -> Floats:
    """[player, game]: each player's share of the win, from the totals. A tie splits the win."""
    won = totals == totals.max(axis=0)
    return np.asarray(won / won.sum(axis=0))


def count_scores(counts: Ints, scores: Ints) -> Ints:
    """Add [series, game] `scores` to the [series, score] histograms, and widen them if needed."""
    if (lacking := int(scores.max()) + 1 - counts.shape[1]) > 0:
        counts = np.pad(counts, ((0, 0), (0, lacking)))
    for series, values in enumerate(scores):
        counts[series] += np.bincount(values, minlength=counts.shape[1])
    return counts
