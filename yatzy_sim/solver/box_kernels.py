"""Picking the best legal box, with a box in each lane: no branch waits for a comparison."""

import numpy as np

from yatzy_sim.game.kernel_types import Positions, Scoring
from yatzy_sim.game.kernels import options_at
from yatzy_sim.solver.lane_kernels import WIDTH, Lanes, add, greatest, if_greater, load_some, spread
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, lowest_bit


@inlined
def _worth(points: Floats, scores: int, premiums: Floats, line: int, legal: int) -> Lanes:
    nothing = spread(-np.inf)
    worth = add(
        load_some(points, scores, legal, nothing), load_some(premiums, line, legal, spread(0))
    )
    return if_greater(worth, nothing, worth, nothing)  # a NaN counts for nothing too


@kernel
def best_with_premium(
    scoring: Scoring, at: Positions, points: Floats, premiums: Floats, lines: Ints, boxes: Ints
) -> None:
    """The legal box with the most points plus premium; of equals, the first on the card."""
    _, hands, width = points.shape
    for row in range(len(boxes)):
        legal, pay = options_at(scoring, at, row)
        scores, line = (pay * hands + at.hand[row]) * width, lines[row] * width
        top, best = greatest(_worth(points, scores, premiums, line, legal))
        if width > WIDTH:
            rest = _worth(points, scores + WIDTH, premiums, line + WIDTH, legal >> WIDTH)
            other, others = greatest(rest)
            best = best * (top >= other) | (others << WIDTH) * (other >= top)
        boxes[row] = lowest_bit(best & legal)
