"""Planning sixteen turns at once, a game in each lane, where no two games have the same goal."""

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.game.kernels import (
    after_writing,
    extra_points,
    first_box,
    options,
    options_at,
    usable_boxes,
)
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
    roll_once_more,
    take_best_entries,
)
from yatzy_sim.solver.turn_kernels import average_holds, choose_holds, larger, take_stops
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
