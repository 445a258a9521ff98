"""Kernels for goals that differ from game to game, and for following optimal play.

When planning for a goal, each lane holds a different game.
"""

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.game.kernels import (
    after_writing,
    boxes_in,
    extra_points,
    options,
    options_at,
    state_of,
    usable_boxes,
)
from yatzy_sim.solver.goals.normal import normal_chance
from yatzy_sim.solver.lane_kernels import WIDTH, broadcast, if_greater, load, store
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.lookup_kernels import box_entries, find_state
from yatzy_sim.solver.plan_kernels import (
    Block,
    Workspace,
    clear_entries,
    evaluate_stops,
    fetch_entries,
    most_saved,
    roll_once_more,
    slot_states,
    stops_change,
    store_block,
    take_best_entries,
)
from yatzy_sim.solver.turn_kernels import average_holds, choose_holds, larger, take_stops
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int


@inlined
def possible_entries(
    scoring: Scoring, table: TableArrays, at: Positions, row: int, box: np.uint64, rolling: bool
) -> range:
    """The entries of a box that the turn can end with: all if `rolling`, else just the hand's."""
    if rolling:
        return range(plain_int(table.first_entry[box]), table.first_entry[box + np.uint64(1)])
    entry = plain_int(table.entry_of[options_at(scoring, at, row)[1], at.hand[row], box])
    return range(entry, entry + 1)


@inlined
def possible_saves(scoring: Scoring, at: Positions, row: int, rolling: bool) -> range:
    """How many rolls the turn can save: any number if `rolling`, else just those that are left."""
    most = at.rolls_left[row] * scoring.saved_rolls
    return range(0 if rolling else most, most + 1)


@inlined
def _ending(
    scoring: Scoring, at: Positions, row: int, hand: int, rolls_left: int
) -> tuple[int, np.uint8]:
    """The rolls saved by stopping with this hand, and whether it is paid an extra Yatzy."""
    saved = min(rolls_left, at.rolls_left[row]) * scoring.saved_rolls
    return saved, np.uint8(extra_points(scoring, at.live[row], hand) > 0)


@kernel
def value_boxes(
    scoring: Scoring, table: TableArrays, at: Positions, endings: Floats, values: Floats
) -> None:
    """Fill in `values[row, action]` for the legal boxes."""
    holds = np.uint64(values.shape[1] - len(scoring.face))
    for row, hand in enumerate(at.hand):
        legal, variant = options_at(scoring, at, row)
        saved, paid = _ending(scoring, at, row, hand, at.rolls_left[row])
        for box in boxes_in(legal):
            values[row, holds + box] = endings[row, saved, paid, table.entry_of[variant, hand, box]]


@inlined
def _load_stops(
    scoring: Scoring,
    table: TableArrays,
    space: Workspace,
    at: Positions,
    endings: Floats,
    first: int,
    rolls_left: int,
) -> None:
    """Fill `space.stop` for the games from row `first` on."""
    lanes = min(WIDTH, len(endings) - first)
    for lane in range(lanes):
        saved = min(rolls_left, at.rolls_left[first + lane]) * scoring.saved_rolls
        entries = endings[first + lane, saved, 0]
        for box in boxes_in(usable_boxes(scoring, at.filled[first + lane])):
            for entry in box_entries(table, box):
                space.entries[entry, lane] = entries[entry]
    take_best_entries(scoring, table, space, rolls_left)
    for lane in range(lanes if scoring.joker_box or scoring.extra_box else 0):
        for hand in table.yatzys:
            legal, variant = options(scoring, at.filled[first + lane], hand, rolls_left)
            saved, paid = _ending(scoring, at, first + lane, hand, rolls_left)
            best = np.float32(-np.inf)
            for box in boxes_in(legal):
                entry = table.entry_of[variant, hand, box]
                best = max(best, endings[first + lane, saved, paid, entry])
            space.stop[hand, lane] = best


@inlined
def _plan_roll(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    at: Positions,
    endings: Floats,
    first: int,
    rolls_left: int,
) -> None:
    """Extend the plans of the games from row `first` on by one roll. They start with none left."""
    if not rolls_left:
        clear_entries(space)
    if stops_change(scoring, rolls_left):
        _load_stops(scoring, table, space, at, endings, first, rolls_left)
    roll_once_more(lattice, space, rolls_left)


@kernel
def value_holds(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    pattern_of: Ints,
    at: Positions,
    endings: Floats,
    values: Floats,
) -> None:
    """Fill in `values[row, action]` once for each hold. `at` must be sorted by rolls left."""
    for first in range(0, len(endings), WIDTH):
        end = min(first + WIDTH, len(endings))
        for rolls_left in range(at.rolls_left[end - 1]):
            _plan_roll(scoring, lattice, table, space, at, endings, first, rolls_left)
            for row in range(first, end):
                if at.rolls_left[row] == rolls_left + 1:
                    for hold in lattice.hold_of[at.hand[row], :-1]:
                        action = pattern_of[at.hand[row], hold]
                        values[row, action] = space.work[hold, np.uint64(row - first)]


@kernel
def add_luck(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    at: Positions,
    endings: Floats,
    held: Ints,
    rolled: Ints,
    sums: Floats,
) -> None:
    """Fill in `sums[row]` as `turn_luck` returns it. `at` must be sorted by rolls left."""
    for first in range(0, len(endings), WIDTH):
        end = min(first + WIDTH, len(endings))
        for rolls_left in range(at.rolls_left[end - 1] + 1):
            _plan_roll(scoring, lattice, table, space, at, endings, first, rolls_left)
            for row in range(first, end):
                if rolls_left <= at.rolls_left[row]:
                    values = space.work[:, np.uint64(row - first)]
                    sums[row, 0] = values[-1]
                    sums[row, 1] += values[rolled[row, rolls_left]] - values[held[row, rolls_left]]


@kernel
def value_hands(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    at: Positions,
    endings: Floats,
    owners: Ints,
    values: Floats,
) -> None:
    """Raise `values[owners[row], hand]` to the hand's value. `at` must be sorted by rolls left."""
    for first in range(0, len(endings), WIDTH):
        end = min(first + WIDTH, len(endings))
        for rolls_left in range(at.rolls_left[end - 1] + 1):
            _plan_roll(scoring, lattice, table, space, at, endings, first, rolls_left)
            for row in range(first, end):
                line, lane = values[owners[row]], np.uint64(row - first)
                for hand in range(lattice.hands * (rolls_left == at.rolls_left[row])):
                    line[hand] = max(line[hand], space.work[hand, lane])


@kernel
def average_hands(lattice: Lattice, space: Workspace, values: Floats, means: Floats) -> None:
    """Find the mean of `values[row, hand]` over a roll of all the dice."""
    for first in range(0, len(means), WIDTH):
        lanes = min(WIDTH, len(means) - first)
        for lane in range(lanes):
            for hand in range(lattice.hands):
                space.work[hand, lane] = values[first + lane, hand]
        average_holds(lattice, space.work)
        for lane in range(lanes):
            means[first + lane] = space.work[-1, lane]


@kernel
def pick_actions(values: Floats, holds: int, actions: Ints, runners_up: Floats) -> None:
    """Find each row's best action, and the value of the second best.

    A tie goes to the first box, or else to the hold with the highest dice.
    """
    for row, line in enumerate(values):
        best, second, chosen = np.float32(-np.inf), np.float32(-np.inf), 0
        for index in range(len(line)):
            action = holds + index if holds + index < len(line) else len(line) - 1 - index
            value = line[np.uint64(action)]
            chosen = action if value > best else chosen
            best, second = max(best, value), max(second, min(best, value))
        actions[row], runners_up[row] = chosen, second


@kernel
def _follow_boxes(
    scoring: Scoring,
    table: TableArrays,
    means: Workspace,
    other: Workspace,
    block: Block,
    saved: int,
    followed: Floats,
) -> None:
    """Fill both workspaces' `stop`: the mean and what is `followed`, after each best box."""
    evaluate_stops(scoring, table, means, block, saved)
    fetch_entries(scoring, table, block, saved, followed, 0, other.entries)
    for hand in range(len(means.stop)):
        legal, variant = options(scoring, block[0], hand, saved)
        best, after = broadcast(-1), broadcast(0)
        for box in boxes_in(legal):
            entry = table.entry_of[variant, hand, box]
            after = if_greater(load(means.entries, entry), best, load(other.entries, entry), after)
            best = larger(best, load(means.entries, entry))
        store(other.stop, hand, after)


@inlined
def _follow_holds(lattice: Lattice, means: Workspace, other: Workspace) -> None:
    """Give each hand the `other` value of the hold that is best by its mean."""
    choose_holds(lattice, means.stop, means.work, means.choice)
    take_stops(lattice, other.stop, other.work)
    for hand in range(lattice.hands):
        for lane in range(WIDTH):
            other.work[hand, lane] = other.work[np.uint32(means.choice[hand, lane]), lane]


@kernel
def follow_optimal_play(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    means: Workspace,
    other: Workspace,
    sets: Ints,
    is_variance: bool,
    followed: Floats,
) -> None:
    """Like `solve_states`, but give each state the mean of what is `followed` at the game's end.

    With `is_variance`, give it the variance of its points instead, by following their mean square.
    """
    square = np.float32(is_variance)
    for filled in sets:
        for block in slot_states(scoring, table, filled, WIDTH):
            for rolls in range(most_saved(scoring, filled) + scoring.rolls):
                if stops_change(scoring, rolls):
                    _follow_boxes(scoring, table, means, other, block, rolls, followed)
                    for hand in range(len(means.stop) * is_variance):
                        for lane in range(WIDTH):
                            stop = means.stop[hand, lane]
                            other.stop[hand, lane] += stop * stop
                if rolls:
                    _follow_holds(lattice, means, other)
                else:
                    take_stops(lattice, means.stop, means.work)
                    take_stops(lattice, other.stop, other.work)
                average_holds(lattice, means.work)
                average_holds(lattice, other.work)
                saved = rolls + 1 - scoring.rolls
                if saved >= 0:
                    lanes, mean = other.choice[0], means.work[-1]
                    for lane in range(WIDTH):
                        lanes[lane] = max(other.work[-1, lane] - square * mean[lane] ** 2, 0)
                    store_block(scoring, table, block, saved, lanes, followed)


_normal_chance = inlined(normal_chance)


@inlined
def _odds(margin: float, variance: float, as_chance: bool) -> float:
    """The chance to win by the normal distribution, or a score from -1 to 1 of a similar shape.

    The score's small linear term keeps play sensible when the game is all but decided.
    """
    if as_chance:
        return float(_normal_chance(margin / np.sqrt(variance + 0.005)))
    return float(margin / np.sqrt(margin * margin + 2.5 * variance + 0.01) + 1e-5 * margin)


@kernel
def evaluate_odds(
    scoring: Scoring,
    table: TableArrays,
    variances: Floats,
    at: Positions,
    needed: Floats,
    unsettled: Floats,
    as_chance: bool,
    rolling: bool,
    endings: Floats,
) -> None:
    """Fill `endings` for `goal_values` with the `_odds` of a value above `needed`.

    `unsettled` is added to the player's own variance, which counts as 0 if `variances` is empty.
    """
    for row in range(len(endings)):
        state = state_of(at, row)
        filled, _, live = state
        for saved in possible_saves(scoring, at, row, rolling):
            fetched, margin, variance = (-1, 0, False), 0.0, 0.0
            for box in boxes_in(usable_boxes(scoring, filled)):
                for entry in possible_entries(scoring, table, at, row, box, rolling):
                    points = table.entry_points[np.uint64(entry)]
                    later = after_writing(scoring, state, box, points)
                    if later != fetched:
                        index, fetched = find_state(scoring, table, later, saved), later
                        margin = table.values[index] - needed[row]
                        variance = unsettled[row] + (variances[index] if len(variances) else 0)
                    odds = _odds(margin + points, variance, as_chance)
                    endings[row, saved, 0, np.uint64(entry)] = odds
                    if live:
                        paid = points + scoring.extra_yatzy
                        endings[row, saved, 1, entry] = _odds(margin + paid, variance, as_chance)
