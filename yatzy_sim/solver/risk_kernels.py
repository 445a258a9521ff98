"""How widely the rest of a game spreads under optimal play, and the odds of passing a score."""

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.game.kernels import after_writing, first_box, options, usable_boxes
from yatzy_sim.solver.goal_kernels import entries_to_price
from yatzy_sim.solver.lane_kernels import WIDTH, if_greater, load, spread, store
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.lookup_kernels import find_row, find_state
from yatzy_sim.solver.plan_kernels import (
    Block,
    Workspace,
    fetch_entries,
    is_priced_anew,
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
        legal, pay = options(scoring, block[0], hand, saved)
        best, variance = spread(-1), spread(0)
        while legal:
            entry = table.entry_of[pay, hand, first_box(legal)]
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
                for rolls in range(most_saved(scoring, filled) + scoring.rolls):
                    if is_priced_anew(scoring, rolls):
                        _price_squares(scoring, table, means, squares, block, rolls, variances)
                    if rolls:
                        _follow_choices(lattice, means, squares)
                    else:
                        take_stops(lattice, means.stop, means.work)
                        take_stops(lattice, squares.stop, squares.work)
                    average_holds(lattice, means.work)
                    average_holds(lattice, squares.work)
                    saved = rolls + 1 - scoring.rolls
                    if saved >= 0:
                        lanes = squares.choice[0]
                        for lane in range(WIDTH):
                            lanes[lane] = max(squares.work[-1, lane] - means.work[-1, lane] ** 2, 0)
                        keep_lanes(scoring, table, block, saved, lanes, variances)


@inlined
def _odds(margin: float, variance: float) -> float:
    """From -1 to 1, shaped like the normal curve but made of operations that round alike on every
    CPU. A trace of the margin keeps play sensible when the outcome is as good as settled."""
    return float(margin / np.sqrt(margin * margin + 2.5 * variance + 0.01) + 1e-5 * margin)


@kernel
def price_odds(
    scoring: Scoring,
    table: TableArrays,
    variances: Floats,
    at: Positions,
    needed: Floats,
    unsettled: Floats,
    rolling: bool,
    worth: Floats,
) -> None:
    """Fill `worth`, as `goal_values` takes it, with the odds of a value above `needed`.

    `unsettled` is variance on top of the player's own, which is none if `variances` is empty.
    """
    for row in range(len(worth)):
        filled, upper, live = at.filled[row], at.upper[row], at.live[row]
        for saved in range(at.rolls_left[row] * scoring.saved_rolls + 1):
            usable = usable_boxes(scoring, filled)
            fetched, margin, variance = (-1, 0, False), 0.0, 0.0
            while usable:
                box = first_box(usable)
                usable &= usable - 1
                for entry in entries_to_price(scoring, table, at, row, box, rolling):
                    points = table.entry_points[np.uint64(entry)]
                    state = after_writing(scoring, filled, upper, live, box, points)
                    if state != fetched:
                        place, fetched = find_state(scoring, table, state, saved), state
                        margin = table.values[place] - needed[row]
                        variance = unsettled[row] + (variances[place] if len(variances) else 0)
                    worth[row, saved, 0, np.uint64(entry)] = _odds(margin + points, variance)
                    if live:
                        paid = points + scoring.extra_yatzy
                        worth[row, saved, 1, entry] = _odds(margin + paid, variance)
