"""When a comparison looks at its results, and what it may conclude from them."""

import math
from statistics import NormalDist
from typing import Literal

Verdict = Literal["a", "b", "equal", "undecided"]

FIRST_LOOK = 250

_GROWTH = 1.5
_ERROR_RATE = 0.05  # of all the looks together


def looks(most_games: int) -> list[int]:
    """The numbers of games after which to look."""
    counts = [FIRST_LOOK]
    while counts[-1] < most_games:
        counts.append(round(counts[-1] * _GROWTH))
    return [*counts[:-1], most_games]


def half_width(games: int, sd: float, unseen: float, look_count: int) -> float:
    """Half the width of an interval that, 95% of the time, is right at every one of the looks.

    Like bots differ in few games, and a sample that has none of those has no spread at all. So it
    counts as having had one more, in which they differed by `unseen`.
    """
    z = NormalDist().inv_cdf(1 - _ERROR_RATE / 2 / look_count)
    students_t = z * (1 + (z**2 + 1) / (4 * (games - 1)))  # to the first order
    return students_t * math.sqrt(games * sd**2 + unseen**2) / games


def verdict_on(difference: float, ci95: float | None, margin: float) -> Verdict:
    if ci95 is None:
        return "undecided"
    if abs(difference) > ci95:
        return "a" if difference > 0 else "b"
    return "equal" if abs(difference) + ci95 < margin else "undecided"
