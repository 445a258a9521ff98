"""Planning a turn from the table, and filling the table by such plans.

A plan covers sixteen neighbouring upper totals, one in each lane.
"""

from typing import NamedTuple

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Scoring
from yatzy_sim.game.kernels import (
    after_writing,
    extra_points,
    first_box,
    options,
    turns_played,
    usable_boxes,
)
from yatzy_sim.solver.lane_kernels import (
    WIDTH,
    Lanes,
    add,
    lane_rows,
    load,
    load_some,
    spread,
    store,
    where,
)
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.lookup_kernels import find_row
from yatzy_sim.solver.turn_kernels import average_holds, larger, largest, maximise_holds, take_stops
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int

Block = tuple[int, int, bool]  # the filled boxes, the first lane's upper total, extra Yatzy live


class Workspace(NamedTuple):
    """One thread's room for planning."""

    entries: Floats  # [entry, lane]: the value of writing it
    stop: Floats  # [hand, lane]: the value of its best box
    work: Floats  # [hold, lane]
    choice: Floats  # [hold, lane]


def new_workspace(lattice: Lattice, table: TableArrays) -> Workspace:
    holds = len(lattice.more)
    return Workspace(*map(lane_rows, (len(table.entry_points), lattice.hands, holds, holds)))


@inlined
def most_saved(scoring: Scoring, filled: int) -> int:
    """The rolls that can be in stock when a turn starts."""
    return turns_played(filled) * (scoring.rolls - 1) * scoring.saved_rolls


@inlined
def is_priced_anew(scoring: Scoring, rolls_left: int) -> bool:
    """May stopping with these rolls left be worth something else than with one fewer?"""
    return rolls_left in (0, scoring.paid_rolls_left) or scoring.saved_rolls


@inlined
def load_row(values: Floats, start: int, first: int, width: int) -> Lanes:
    """A row's values from column `first` on. Its two ends stand for all those beyond them."""
    before = (1 << min(max(-first, 0), WIDTH)) - 1
    within = (1 << min(max(width - first, 0), WIDTH)) - 1 - before
    ends = where(
        before, spread(values[np.uint64(start)]), spread(values[np.uint64(start + width - 1)])
    )
    return load_some(values, start + first, within, ends)


@inlined
def fetch_entries(
    scoring: Scoring,
    table: TableArrays,
    block: Block,
    saved: int,
    values: Floats,
    weight: int,
    entries: Floats,
) -> None:
    """For each entry: `weight` times its points, plus what `values` holds for the next state."""
    filled, first_upper, live = block
    usable = usable_boxes(scoring, filled)
    while usable:
        box = first_box(usable)
        usable &= usable - 1
        later, fetched = spread(0), (-1, 0, False)
        for entry in range(table.first_entry[box], table.first_entry[box + np.uint64(1)]):
            points = table.entry_points[entry]
            state = after_writing(scoring, filled, first_upper, live, box, points)
            if state != fetched:  # all entries of a lower box lead to the same state
                start, lowest, width = find_row(scoring, table, state[0], state[2], saved)
                later, fetched = load_row(values, start, state[1] - lowest, width), state
            store(entries, entry, add(spread(weight * points), later))


@inlined
def clear_entries(space: Workspace) -> None:
    for entry in range(len(space.entries)):
        store(space.entries, entry, spread(-np.inf))  # so that a filled box is never the best


@inlined
def take_best_entries(
    scoring: Scoring, table: TableArrays, space: Workspace, rolls_left: int
) -> None:
    """Fill `space.stop` from `space.entries`, as if there were no jokers or extra Yatzys."""
    # Most hands score nothing in most boxes, so all start at the best scratch and only hits count.
    scratch = spread(-np.inf)
    for box in range(len(scoring.face)):
        if table.rising_boxes >> box & 1:
            scratch = larger(scratch, load(space.entries, table.first_entry[box]))
    first = len(space.stop) * (rolls_left == scoring.paid_rolls_left)
    for hand in range(len(space.stop)):
        store(space.stop, hand, largest(scratch, space.entries, table.hits, first + hand))


@inlined
def best_legal_entry(
    scoring: Scoring, table: TableArrays, space: Workspace, filled: int, hand: int, rolls_left: int
) -> Lanes:
    legal, pay = options(scoring, filled, hand, rolls_left)
    best = spread(-np.inf)
    while legal:
        best = larger(best, load(space.entries, table.entry_of[pay, hand, first_box(legal)]))
        legal &= legal - 1
    return best


@kernel
def price_hands(
    scoring: Scoring, table: TableArrays, space: Workspace, block: Block, rolls_left: int
) -> None:
    """Fill `space.stop`: what each hand is worth if the turn ends with it."""
    filled, _, live = block
    clear_entries(space)
    fetch_entries(scoring, table, block, rolls_left, table.values, 1, space.entries)
    take_best_entries(scoring, table, space, rolls_left)
    for hand in table.yatzys:  # these may be jokers, and may earn extra
        best = best_legal_entry(scoring, table, space, filled, hand, rolls_left)
        store(space.stop, hand, add(best, spread(extra_points(scoring, live, hand))))


@inlined
def roll_once_more(lattice: Lattice, space: Workspace, rolls_left: int) -> None:
    """From the stops and holds with these rolls left, work out the holds with one more."""
    if rolls_left:
        maximise_holds(lattice, space.stop, space.work)
    else:
        take_stops(lattice, space.stop, space.work)
    average_holds(lattice, space.work)


@kernel
def add_roll(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    block: Block,
    rolls_left: int,
    is_maximised: np.bool_,
) -> None:
    """Take a plan one roll back: holds' values go in `space.work`, stopping's in `space.stop`."""
    if rolls_left == 1:
        price_hands(scoring, table, space, block, plain_int(0))
        take_stops(lattice, space.stop, space.work)
    elif not is_maximised:
        maximise_holds(lattice, space.stop, space.work)
    average_holds(lattice, space.work)
    # A turn's very first roll cannot be saved, and the table has no row for that many.
    can_be_left = rolls_left < most_saved(scoring, block[0]) + scoring.rolls
    if can_be_left and is_priced_anew(scoring, rolls_left):
        price_hands(scoring, table, space, block, rolls_left)


@inlined
def keep_lanes(
    scoring: Scoring, table: TableArrays, block: Block, saved: int, lanes: Floats, values: Floats
) -> None:
    start, lowest, width = find_row(scoring, table, block[0], block[2], saved)
    for lane in range(min(WIDTH, lowest + width - block[1])):
        values[start + block[1] - lowest + lane] = lanes[lane]


@kernel
def solve_states(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    sets: Ints,
    values: Floats,
) -> None:
    """Fill in the rows of these `sets` of boxes, from the rows of those with one box more.

    A turn is worth what holding nothing is worth with all its rolls left, so one climb through the
    rolls passes the value of every number of saved rolls on its way.
    """
    for filled in sets:
        _, lowest, width = find_row(scoring, table, filled, False, 0)
        for live in range(2 if filled & scoring.extra_box else 1):
            for first_upper in range(lowest, lowest + width, WIDTH):
                block = filled, first_upper, live == 1
                for rolls in range(1, most_saved(scoring, filled) + scoring.rolls + 1):
                    add_roll(scoring, lattice, table, space, block, rolls, np.bool_(False))
                    if rolls >= scoring.rolls:
                        keep_lanes(
                            scoring, table, block, rolls - scoring.rolls, space.work[-1], values
                        )
