"""The kernel that writes the part of an observation that depends on more than the hand."""

import numpy as np

from yatzy_sim.game.kernel_types import Positions, Scoring
from yatzy_sim.game.kernels import bonus_of, boxes_in
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import kernel


@kernel
def finish_observations(
    scoring: Scoring,
    threshold: int,
    most_rolls: int,
    at: Positions,
    legal: Ints,
    observations: Floats,
) -> None:
    """Clear the columns of filled and illegal boxes, and fill in the last three columns."""
    boxes = len(scoring.face)
    first_open = np.uint64(observations.shape[1] - 3 - boxes)
    first_points = first_open - np.uint64(boxes)
    for row, line in enumerate(observations):
        for box in boxes_in(~legal[row] & (1 << boxes) - 1):
            line[first_points + box] = 0
            line[first_open + box] = ~at.filled[row] >> box & 1
        line[-3] = at.rolls_left[row] / max(most_rolls, 1)
        line[-2] = bonus_of(scoring, at.upper[row])[1] / max(threshold, 1)
        line[-1] = at.live[row]
