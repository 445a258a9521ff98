"""The kernel that writes the part of an observation that depends on more than the hand."""

import numpy as np

from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import kernel, lowest_bit


@kernel
def finish_observations(
    boxes: int, threshold: int, most_rolls: int, at: Positions, legal: Ints, observations: Floats
) -> None:
    """Clear the columns of filled and illegal boxes, and fill in the last three columns."""
    first_open = observations.shape[1] - 3 - boxes
    for row, line in enumerate(observations):
        illegal = ~legal[row] & (1 << boxes) - 1
        while illegal:
            box = lowest_bit(illegal)
            illegal &= illegal - 1
            line[np.uint64(first_open - boxes + box)] = 0
            line[np.uint64(first_open + box)] = ~at.filled[row] >> box & 1
        line[-3] = at.rolls_left[row] / max(most_rolls, 1)
        line[-2] = max(threshold - at.upper[row], 0) / max(threshold, 1)
        line[-1] = at.live[row]
