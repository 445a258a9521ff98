"""Planning sixteen turns at once, a game in each lane, where no two games have the same goal."""

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.game.kernels import extra_points, first_box, options, options_at
from yatzy_sim.solver.lane_kernels import WIDTH
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.plan_kernels import (
    Workspace,
    is_priced_anew,
    roll_once_more,
    take_best_entries,
)
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int


@inlined
def entries_to_price(
    scoring: Scoring, table: TableArrays, at: Positions, row: int, box: np.uint64, rolling: bool
) -> range:
    """The entries of a box that the turn may end with. Only the hand's own, unless `rolling`."""
    if rolling:
        return range(plain_int(table.first_entry[box]), table.first_entry[box + np.uint64(1)])
    entry = plain_int(table.entry_of[options_at(scoring, at, row)[1], at.hand[row], box])
    return range(entry, entry + 1)


@inlined
def _ending(
    scoring: Scoring, at: Positions, row: int, hand: int, rolls_left: int
) -> tuple[int, np.uint8]:
    """The rolls saved by stopping with this hand, and whether it is paid an extra Yatzy."""
    saved = min(rolls_left, at.rolls_left[row]) * scoring.saved_rolls
    return saved, np.uint8(extra_points(scoring, at.live[row], hand) > 0)


@kernel
def value_boxes(
    scoring: Scoring, table: TableArrays, at: Positions, worth: Floats, values: Floats
) -> None:
    """Fill in `values[row, action]` for the legal boxes."""
    holds = np.uint64(values.shape[1] - len(scoring.face))
    for row, hand in enumerate(at.hand):
        legal, pay = options_at(scoring, at, row)
        saved, paid = _ending(scoring, at, row, hand, at.rolls_left[row])
        while legal:
            box = first_box(legal)
            legal &= legal - 1
            values[row, holds + box] = worth[row, saved, paid, table.entry_of[pay, hand, box]]


@inlined
def _price_hands(
    scoring: Scoring,
    table: TableArrays,
    space: Workspace,
    at: Positions,
    worth: Floats,
    first: int,
    rolls_left: int,
) -> None:
    """Fill `space.stop` for the games from row `first` on."""
    lanes = min(WIDTH, len(worth) - first)
    for lane in range(lanes):
        entries = worth[first + lane, rolls_left * scoring.saved_rolls, 0]
        for entry in range(len(entries)):
            space.entries[entry, lane] = entries[entry]
    take_best_entries(scoring, table, space, rolls_left)
    for lane in range(lanes if scoring.joker_box or scoring.extra_box else 0):
        for hand in table.yatzys:
            legal, pay = options(scoring, at.filled[first + lane], hand, rolls_left)
            saved, paid = _ending(scoring, at, first + lane, hand, rolls_left)
            best = np.float32(-np.inf)
            while legal:
                entry = table.entry_of[pay, hand, first_box(legal)]
                best = max(best, worth[first + lane, saved, paid, entry])
                legal &= legal - 1
            space.stop[hand, lane] = best


@kernel
def value_holds(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    pattern_of: Ints,
    at: Positions,
    worth: Floats,
    values: Floats,
) -> None:
    """Fill in `values[row, action]` for one action of each hold. The rolls left must be rising."""
    for first in range(0, len(worth), WIDTH):
        end = min(first + WIDTH, len(worth))
        for rolls_left in range(at.rolls_left[end - 1]):
            if is_priced_anew(scoring, rolls_left):
                _price_hands(scoring, table, space, at, worth, first, rolls_left)
            roll_once_more(lattice, space, rolls_left)
            for row in range(first, end):
                if at.rolls_left[row] == rolls_left + 1:
                    for hold in lattice.hold_of[at.hand[row], :-1]:
                        action = pattern_of[at.hand[row], hold]
                        values[row, action] = space.work[hold, np.uint64(row - first)]


@kernel
def pick_actions(values: Floats, holds: int, actions: Ints, runners_up: Floats) -> None:
    """Note each row's best action, and the value of the next best.

    Of equals it takes the first box, or else the hold of the highest dice.
    """
    for row, line in enumerate(values):
        best, second, chosen = np.float32(-np.inf), np.float32(-np.inf), 0
        for place in range(len(line)):
            action = holds + place if holds + place < len(line) else len(line) - 1 - place
            value = line[np.uint64(action)]
            chosen = action if value > best else chosen
            best, second = max(best, value), max(second, min(best, value))
        actions[row], runners_up[row] = chosen, second
