"""Planning a turn backward, one roll at a time, in sixteen lanes at once.

A plan starts from `stop`, the value of ending the turn with each hand. `work` has a row of lanes
for each hold, hands first. Each earlier roll takes two passes over `work`, in place:
`average_holds` gets the holds' values from the hands', and `maximise_holds` the reverse.
"""

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.game.kernels import options_at
from yatzy_sim.solver.lane_kernels import (
    WIDTH,
    Lanes,
    add,
    broadcast,
    divide,
    greatest,
    if_greater,
    load,
    load_some,
    store,
)
from yatzy_sim.support.arrays import Floats, Ints, Lists
from yatzy_sim.support.jit import inlined, kernel, lowest_bit


@inlined
def larger(best: Lanes, other: Lanes) -> Lanes:
    return if_greater(other, best, other, best)


@inlined
def largest(best: Lanes, rows: Floats, lists: Lists, which: int) -> Lanes:
    """The maximum of `best` and of the `rows` whose indices are in list number `which`."""
    chunk = np.uint64(lists.first[np.uint64(which)])
    while True:
        for item in range(4):
            best = larger(best, load(rows, lists.items[chunk + np.uint64(item)]))
        if not lists.goes_on[chunk]:
            return best
        chunk += np.uint64(4)


@inlined
def take_stops(lattice: Lattice, stop: Floats, work: Floats) -> None:
    for hand in range(lattice.hands):
        store(work, hand, load(stop, hand))


@kernel
def average_holds(lattice: Lattice, work: Floats) -> None:
    """Set each hold's value to the mean of the six holds that have one more die."""
    more = lattice.more
    for hold in range(lattice.hands, len(more)):
        low, high = load(work, more[hold, 0]), load(work, more[hold, 3])
        for face in range(1, 3):
            low = add(low, load(work, more[hold, face]))
            high = add(high, load(work, more[hold, face + 3]))
        # Multiplying by a rounded 1/6 would be faster, but would add 0.0006 to a game's value.
        store(work, hold, divide(add(low, high), broadcast(6)))


@kernel
def maximise_holds(lattice: Lattice, stop: Floats, work: Floats) -> None:
    """Set each hand's value to the best of stopping and of every hold that it contains."""
    for hold in range(len(lattice.more) - 1, -1, -1):
        own = load(stop, hold) if hold < lattice.hands else load(work, hold)
        store(work, hold, largest(own, work, lattice.fewer, hold))


@kernel
def choose_holds(lattice: Lattice, stop: Floats, work: Floats, choice: Floats) -> None:
    """Like `maximise_holds`, but also record the number of the best hold in `choice`.

    In a tie, a hold beats any part of itself, and dropping a lower die beats dropping a higher one.
    """
    for hold in range(len(lattice.more) - 1, -1, -1):
        best = load(stop, hold) if hold < lattice.hands else load(work, hold)
        chosen, chunk = broadcast(hold), np.uint64(lattice.fewer.first[np.uint64(hold)])
        while True:
            for item in range(4):
                part = lattice.fewer.items[chunk + np.uint64(item)]
                chosen = if_greater(load(work, part), best, load(choice, part), chosen)
                best = larger(best, load(work, part))
            if not lattice.fewer.goes_on[chunk]:
                break
            chunk += np.uint64(4)
        store(work, hold, best)
        store(choice, hold, chosen)


@kernel
def roll_back(
    lattice: Lattice,
    final: Floats,
    roll_cost: np.float32,
    stop: Floats,
    work: Floats,
    choice: Floats,
    values: Floats,
    holds: Ints,
) -> None:
    """Update `values[goal, hand]` for one more roll left, where stopping is worth `final`."""
    for first in range(0, len(final), WIDTH):
        lanes = min(WIDTH, len(final) - first)
        for lane in range(lanes):
            for hand in range(lattice.hands):
                stop[hand, lane] = final[first + lane, hand]
                work[hand, lane] = values[first + lane, hand] - roll_cost
        average_holds(lattice, work)
        choose_holds(lattice, stop, work, choice)
        for lane in range(lanes):
            for hand in range(lattice.hands):
                values[first + lane, hand] = work[hand, lane]
                holds[first + lane, hand] = choice[hand, lane]


@inlined
def _box_totals(points: Floats, scores: int, premiums: Floats, start: int, legal: int) -> Lanes:
    illegal = broadcast(-np.inf)
    totals = add(
        load_some(points, scores, legal, illegal), load_some(premiums, start, legal, broadcast(0))
    )
    return if_greater(totals, illegal, totals, illegal)  # this turns NaN into -inf


@kernel
def best_with_premium(
    scoring: Scoring, at: Positions, points: Floats, premiums: Floats, indices: Ints, boxes: Ints
) -> None:
    """Choose the legal box with the most points plus premium. A tie goes to the first box."""
    _, hands, width = points.shape
    for row in range(len(boxes)):
        legal, variant = options_at(scoring, at, row)
        scores, start = (variant * hands + at.hand[row]) * width, indices[row] * width
        top, best = greatest(_box_totals(points, scores, premiums, start, legal))
        if width > WIDTH:
            rest = _box_totals(points, scores + WIDTH, premiums, start + WIDTH, legal >> WIDTH)
            other, others = greatest(rest)
            best = best * (top >= other) | (others << WIDTH) * (other >= top)
        boxes[row] = lowest_bit(best & legal)
