"""Planning a turn from the optimal table, and solving the table with such plans.

Here a plan covers one block: sixteen neighbouring upper totals, one in each lane. Games are played
with the plans of `hold_kernels`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Scoring, State
from yatzy_sim.game.kernels import (
    after_writing,
    boxes_in,
    extra_points,
    options,
    paid_roll,
    turns_played,
    usable_boxes,
)
from yatzy_sim.solver.lane_kernels import (
    WIDTH,
    Lanes,
    add,
    broadcast,
    lane_rows,
    load,
    load_some,
    store,
    where,
)
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.lookup_kernels import box_entries, find_row
from yatzy_sim.solver.turn_kernels import average_holds, larger, largest, maximise_holds, take_stops
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel

Block = State  # a block is known by the state of its first lane


class Workspace(NamedTuple):
    """One thread's scratch arrays for planning."""

    entries: Floats  # [entry, lane]: the value of ending the turn with it
    stop: Floats  # [hand, lane]: the value of its best box
    work: Floats  # [hold, lane]: its value
    choice: Floats  # [hold, lane]: the number of the best hold within it
    # The other two are for plans whose lanes have different states.
    rows: Ints  # [lane]: a position that has its state
    # The values that the plan reads from the table. For each: its entry, its lane, its index with
    # no rolls saved, and how much each saved roll adds to that index.
    lookups: Ints


def new_workspace(lattice: Lattice, table: TableArrays) -> Workspace:
    entries, holds = len(table.entry_points), len(lattice.more)
    return Workspace(
        entries=lane_rows(entries),
        stop=lane_rows(lattice.hands),
        work=lane_rows(holds),
        choice=lane_rows(holds),
        rows=np.empty(WIDTH, np.intp),
        lookups=np.empty((entries * WIDTH, 4), np.uint32),
    )


@inlined
def most_saved(scoring: Scoring, filled: int) -> int:
    """The most rolls that can have been saved when a turn starts."""
    return turns_played(filled) * (scoring.rolls - 1) * scoring.saved_rolls


@inlined
def stops_change(scoring: Scoring, rolls_left: int) -> bool:
    """True if stopping with these rolls left may have another value than with one roll fewer."""
    return not rolls_left or paid_roll(scoring, rolls_left) > 0 or scoring.saved_rolls


@inlined
def load_row(values: Floats, start: int, first: int, width: int) -> Lanes:
    """Sixteen values of a row, from column `first`. Columns out of range repeat the end values."""
    before = (1 << min(max(-first, 0), WIDTH)) - 1
    within = (1 << min(max(width - first, 0), WIDTH)) - 1 - before
    ends = where(
        before, broadcast(values[np.uint64(start)]), broadcast(values[np.uint64(start + width - 1)])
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
    """Set each entry to `weight` times its points, plus the next state's item in `values`."""
    for box in boxes_in(usable_boxes(scoring, block[0])):
        later, fetched = broadcast(0), (-1, 0, False)
        for entry in box_entries(table, box):
            points = table.entry_points[entry]
            state = after_writing(scoring, block, box, points)
            if state != fetched:  # all entries of a lower box lead to the same state
                start, lowest, width = find_row(scoring, table, state[0], state[2], saved)
                later, fetched = load_row(values, start, state[1] - lowest, width), state
            store(entries, entry, add(broadcast(weight * points), later))


@inlined
def clear_entries(space: Workspace) -> None:
    for entry in range(len(space.entries)):
        store(space.entries, entry, broadcast(-np.inf))  # so that a filled box is never the best


@inlined
def take_best_entries(
    scoring: Scoring, table: TableArrays, space: Workspace, rolls_left: int
) -> None:
    """Fill `space.stop` from `space.entries`, as if there were no jokers or extra Yatzys."""
    # Most hands score 0 in most boxes, so start from the best 0 and check only the other entries.
    scratch = broadcast(-np.inf)
    for box in range(len(scoring.face)):
        if table.rising_boxes >> box & 1:
            scratch = larger(scratch, load(space.entries, table.first_entry[box]))
    first = len(space.stop) * paid_roll(scoring, rolls_left)
    for hand in range(len(space.stop)):
        store(space.stop, hand, largest(scratch, space.entries, table.hits, first + hand))


@inlined
def best_legal_entry(
    scoring: Scoring, table: TableArrays, space: Workspace, filled: int, hand: int, rolls_left: int
) -> Lanes:
    legal, variant = options(scoring, filled, hand, rolls_left)
    best = broadcast(-np.inf)
    for box in boxes_in(legal):
        best = larger(best, load(space.entries, table.entry_of[variant, hand, box]))
    return best


@kernel
def evaluate_stops(
    scoring: Scoring, table: TableArrays, space: Workspace, block: Block, rolls_left: int
) -> None:
    """Fill `space.stop` with the value of ending the turn with each hand."""
    filled, _, live = block
    clear_entries(space)
    fetch_entries(scoring, table, block, rolls_left, table.values, 1, space.entries)
    take_best_entries(scoring, table, space, rolls_left)
    for hand in table.yatzys:  # these may be jokers, and may earn extra
        best = best_legal_entry(scoring, table, space, filled, hand, rolls_left)
        store(space.stop, hand, add(best, broadcast(extra_points(scoring, live, hand))))


@inlined
def roll_once_more(lattice: Lattice, space: Workspace, rolls_left: int) -> None:
    """From the values with `rolls_left`, compute the holds' values with one more roll left."""
    if rolls_left:
        maximise_holds(lattice, space.stop, space.work)
    else:
        take_stops(lattice, space.stop, space.work)
    average_holds(lattice, space.work)


@inlined
def store_block(
    scoring: Scoring, table: TableArrays, block: Block, saved: int, lanes: Floats, values: Floats
) -> None:
    """Copy a block's `lanes` to their columns in `values`."""
    start, lowest, width = find_row(scoring, table, block[0], block[2], saved)
    for lane in range(min(WIDTH, lowest + width - block[1])):
        values[start + block[1] - lowest + lane] = lanes[lane]


@inlined
def slot_states(scoring: Scoring, table: TableArrays, filled: int, step: int) -> Iterator[State]:
    """The states with these `filled` boxes, at every `step` upper totals."""
    _, lowest, width = find_row(scoring, table, filled, False, 0)
    for live in range(2 if filled & scoring.extra_box else 1):
        for upper in range(lowest, lowest + width, step):
            yield filled, upper, live == 1


@kernel
def solve_states(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    sets: Ints,
    values: Floats,
) -> None:
    """Solve the slots of these `sets` of boxes. Slots with one more box must be solved already.

    A state's value is that of the empty hold with all the turn's rolls left. Adding one roll at a
    time therefore gives the value for every number of saved rolls in a single loop.
    """
    for filled in sets:
        for block in slot_states(scoring, table, filled, WIDTH):
            for rolls_left in range(most_saved(scoring, filled) + scoring.rolls):
                if stops_change(scoring, rolls_left):
                    evaluate_stops(scoring, table, space, block, rolls_left)
                roll_once_more(lattice, space, rolls_left)
                saved = rolls_left + 1 - scoring.rolls
                if saved >= 0:
                    store_block(scoring, table, block, saved, space.work[-1], values)
