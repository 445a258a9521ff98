"""Finding the states whose values a guessed table still lacks."""

import numpy as np

from yatzy_sim.game.kernel_types import Positions, Scoring
from yatzy_sim.game.kernels import after_writing, first_box, usable_boxes
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.lookup_kernels import find_state
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.jit import kernel, plain_int

UNKNOWN, WANTED, KNOWN = range(3)


@kernel
def mark_wanted(
    scoring: Scoring, table: TableArrays, at: Positions, covered: Ints, status: Ints
) -> bool:
    """Mark the unknown states that these turns can end in, and say whether there are any.

    `covered[state]` counts the stocks of saved rolls, from none, that were marked from it before.
    """
    any_wanted = False
    for row in range(len(at.hand)):
        filled, upper, live = at.filled[row], at.upper[row], at.live[row]
        place = find_state(scoring, table, (filled, upper, live), plain_int(0))
        for saved in range(covered[place], at.rolls_left[row] * scoring.saved_rolls + 1):
            covered[place], usable = saved + 1, usable_boxes(scoring, filled)
            while usable:
                box = first_box(usable)
                usable &= usable - 1
                for entry in range(table.first_entry[box], table.first_entry[box + np.uint64(1)]):
                    points = table.entry_points[entry]
                    state = after_writing(scoring, filled, upper, live, box, points)
                    later = find_state(scoring, table, state, saved)
                    if status[later] == UNKNOWN:
                        status[later], any_wanted = WANTED, True
    return any_wanted
