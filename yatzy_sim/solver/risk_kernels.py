"""How widely the rest of a game spreads under optimal play, and the odds of passing a score."""

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.game.kernels import extra_points, first_box, options, usable_boxes
from yatzy_sim.game.rules import REROLLS, ROLLS_A_TURN
from yatzy_sim.solver.lane_kernels import WIDTH, if_greater, load, spread, store
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.lookup_kernels import find_next, find_row
from yatzy_sim.solver.plan_kernels import (
    Block,
    Workspace,
    fetch_entries,
    keep_lanes,
    most_saved,
    price_hands,
)
from yatzy_sim.solver.turn_kernels import average_holds, choose_holds, larger, take_stops
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel


@kernel
def _price_squares(
    scoring: Scoring,
    table: TableArrays,
    means: Workspace,
    squares: Workspace,
    block: Block,
    saved: int,
    variances: Floats,
) -> None:
    """Fill both workspaces' `stop`: the mean, and the mean square, of each hand's best box."""
    price_hands(scoring, table, means, block, saved)
    fetch_entries(scoring, table, block, saved, variances, 0, squares.entries)
    for hand in range(len(means.stop)):
        legal, joker = options(scoring, block[0], hand)
        best, variance = spread(-1), spread(0)
        while legal:
            entry = table.entry_of[joker, hand, first_box(legal)]
            legal &= legal - 1
            variance = if_greater(
                load(means.entries, entry), best, load(squares.entries, entry), variance
            )
            best = larger(best, load(means.entries, entry))
        store(squares.stop, hand, variance)
        for lane in range(WIDTH):
            squares.stop[hand, lane] += means.stop[hand, lane] * means.stop[hand, lane]


@inlined
def _follow_choices(lattice: Lattice, means: Workspace, squares: Workspace) -> None:
    """Give each hand the mean square of the hold that is best by its mean."""
    choose_holds(lattice, means.stop, means.work, means.choice)
    take_stops(lattice, squares.stop, squares.work)
    for hand in range(lattice.hands):
        for lane in range(WIDTH):
            squares.work[hand, lane] = squares.work[np.uint32(means.choice[hand, lane]), lane]


@kernel
def solve_variances(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    means: Workspace,
    squares: Workspace,
    sets: Ints,
    variances: Floats,
) -> None:
    """The solver's climb through the rolls again, carrying mean squares beside the means."""
    for filled in sets:
        _, lowest, width = find_row(scoring, table, filled, False, 0)
        for live in range(2 if filled & scoring.extra_box else 1):
            for first_upper in range(lowest, lowest + width, WIDTH):
                block = filled, first_upper, live == 1
                for rolls in range(most_saved(scoring, filled) + REROLLS + 1):
                    if rolls == 0 or scoring.saved_rolls:
                        _price_squares(scoring, table, means, squares, block, rolls, variances)
                    if rolls:
                        _follow_choices(lattice, means, squares)
                    else:
                        take_stops(lattice, means.stop, means.work)
                        take_stops(lattice, squares.stop, squares.work)
                    average_holds(lattice, means.work)
                    average_holds(lattice, squares.work)
                    if rolls + 1 >= ROLLS_A_TURN:
                        lanes = squares.choice[0]
                        for lane in range(WIDTH):
                            lanes[lane] = max(squares.work[-1, lane] - means.work[-1, lane] ** 2, 0)
                        keep_lanes(scoring, table, block, rolls - REROLLS, lanes, variances)


@inlined
def _odds(margin: float, variance: float) -> float:
    """From -1 to 1, shaped like the normal curve but made of operations that round alike on every
    CPU. A trace of the margin keeps play sensible when the outcome is as good as settled."""
    return float(margin / np.sqrt(margin * margin + 2.5 * variance + 0.01) + 1e-5 * margin)


@kernel
def chase(
    scoring: Scoring,
    table: TableArrays,
    variances: Floats,
    at: Positions,
    needed: Floats,
    unsettled: Floats,
    entries: Floats,
    odds: Floats,
    boxes: Ints,
) -> None:
    """The `odds[row, hand]` of a value above `needed`, and the best box for the actual hand.

    `unsettled` is variance on top of the player's own, which is none if `variances` is empty.
    """
    for row in range(len(odds)):
        usable = usable_boxes(scoring, at.filled[row])
        while usable:
            box = first_box(usable)
            usable &= usable - 1
            for entry in range(table.first_entry[box], table.first_entry[box + np.uint64(1)]):
                points = table.entry_points[entry]
                place = find_next(scoring, table, at, row, box, points)
                margin = points + table.values[place] - needed[row]
                variance = unsettled[row] + (variances[place] if len(variances) else 0)
                entries[0, entry] = _odds(margin, variance)
                entries[1, entry] = (
                    _odds(margin + scoring.extra_yatzy, variance) if at.live[row] else 0
                )

        for hand in range(odds.shape[1]):
            legal, joker = options(scoring, at.filled[row], hand)
            paid_extra = np.uint8(extra_points(scoring, at.live[row], hand) > 0)
            best_box, best = np.uint64(0), np.float32(-np.inf)
            while legal:
                box = first_box(legal)
                legal &= legal - 1
                value = entries[paid_extra, table.entry_of[joker, hand, box]]
                best_box = box if value > best else best_box
                best = max(best, value)
            odds[row, hand] = best
            if hand == at.hand[row]:
                boxes[row] = best_box
