"""Writing the part of an observation that depends on more than the hand."""

import numpy as np

from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import kernel, lowest_bit


@kernel
def write_cards(
    boxes: int, threshold: int, most_rolls: int, at: Positions, legal: Ints, observations: Floats
) -> None:
    """Mend `observations[row]`, which have every box open and legal, and fill the last columns."""
    first_open = observations.shape[1] - 3 - boxes
    for row, line in enumerate(observations):
        barred = ~legal[row] & (1 << boxes) - 1
        while barred:
            box = lowest_bit(barred)
            barred &= barred - 1
            line[np.uint64(first_open - boxes + box)] = 0
            line[np.uint64(first_open + box)] = ~at.filled[row] >> box & 1
        line[-3] = at.rolls_left[row] / max(most_rolls, 1)
        line[-2] = max(threshold - at.upper[row], 0) / max(threshold, 1)
        line[-1] = at.live[row]
