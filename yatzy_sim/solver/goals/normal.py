"""The normal distribution, in arithmetic that every CPU rounds alike, unlike `erf` and `exp`."""

from typing import TypeVar

import numpy as np

from yatzy_sim.support.arrays import Floats

_Numbers = TypeVar("_Numbers", float, Floats)


def normal_chance(z: _Numbers) -> _Numbers:
    """The chance that a standard normal variable is below `z`, to within 0.001."""
    square = z * z
    odd = z * (0.8 + square * (0.113 + square * 0.022))
    chance: _Numbers = 0.5 + 0.5 * odd / np.sqrt(1 + odd * odd)
    return chance


def highest_of_normals(means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of the highest in each row of independent normal variables.

    This is Clark's method, which is exact for two, and treats the highest so far as normal too.
    """
    mean, variance = means[:, 0], variances[:, 0]
    for other, other_variance in zip(means.T[1:], variances.T[1:], strict=True):
        lead, spread = mean - other, np.sqrt(variance + other_variance + 1e-9)
        chance = normal_chance(lead / spread)
        slope = normal_chance(lead / spread + 0.05) - normal_chance(lead / spread - 0.05)
        density = spread * slope / 0.1
        above = lead * chance + density  # the highest, measured from `other`
        square = (lead**2 + variance) * chance + other_variance * (1 - chance) + lead * density
        mean, variance = other + above, np.maximum(square - above**2, 0)
    return mean, variance
