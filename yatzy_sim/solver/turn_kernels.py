"""Working one roll backward, for sixteen sets of values at once.

`work` has a row per hold, and the hands come first. Both steps are short passes over the lattice
of holds, in place.
"""

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.game.kernels import options_at
from yatzy_sim.solver.lane_kernels import (
    WIDTH,
    Lanes,
    add,
    divide,
    greatest,
    if_greater,
    load,
    load_some,
    spread,
    store,
)
from yatzy_sim.support.arrays import Floats, Ints, Lists
from yatzy_sim.support.jit import inlined, kernel, lowest_bit


@inlined
def larger(best: Lanes, other: Lanes) -> Lanes:
    return if_greater(other, best, other, best)


@inlined
def largest(best: Lanes, rows: Floats, lists: Lists, which: int) -> Lanes:
    """The maximum of `best` and of the `rows` that one of the `lists` names."""
    four = np.uint64(lists.first[np.uint64(which)])
    while True:
        for item in range(4):
            best = larger(best, load(rows, lists.items[four + np.uint64(item)]))
        if not lists.goes_on[four]:
            return best
        four += np.uint64(4)


@inlined
def take_stops(lattice: Lattice, stop: Floats, work: Floats) -> None:
    for hand in range(lattice.hands):
        store(work, hand, load(stop, hand))


@kernel
def average_holds(lattice: Lattice, work: Floats) -> None:
    """Work out the holds' values from the hands': each is the mean of six with one more die."""
    more = lattice.more
    for hold in range(lattice.hands, len(more)):
        low, high = load(work, more[hold, 0]), load(work, more[hold, 3])
        for face in range(1, 3):
            low = add(low, load(work, more[hold, face]))
            high = add(high, load(work, more[hold, face + 3]))
        # Multiplying by a rounded sixth instead would add 0.0006 to a whole game.
        store(work, hold, divide(add(low, high), spread(6)))


@kernel
def maximise_holds(lattice: Lattice, stop: Floats, work: Floats) -> None:
    """Work out the hands' values from the holds': the best of stopping and of every hold."""
    for hold in range(len(lattice.more) - 1, -1, -1):
        own = load(stop, hold) if hold < lattice.hands else load(work, hold)
        store(work, hold, largest(own, work, lattice.fewer, hold))


@kernel
def choose_holds(lattice: Lattice, stop: Floats, work: Floats, choice: Floats) -> None:
    """`maximise_holds`, which also notes the best hold's number in `choice`.

    Of equal holds, one beats any part of itself, and dropping a lower die beats dropping a higher.
    """
    for hold in range(len(lattice.more) - 1, -1, -1):
        best = load(stop, hold) if hold < lattice.hands else load(work, hold)
        chosen, four = spread(hold), np.uint64(lattice.fewer.first[np.uint64(hold)])
        while True:
            for item in range(4):
                part = lattice.fewer.items[four + np.uint64(item)]
                chosen = if_greater(load(work, part), best, load(choice, part), chosen)
                best = larger(best, load(work, part))
            if not lattice.fewer.goes_on[four]:
                break
            four += np.uint64(4)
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
    """Give `values[goal, hand]` one more roll in which to reach `final[goal, hand]`."""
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
def _worth(points: Floats, scores: int, premiums: Floats, line: int, legal: int) -> Lanes:
    nothing = spread(-np.inf)
    worth = add(
        load_some(points, scores, legal, nothing), load_some(premiums, line, legal, spread(0))
    )
    return if_greater(worth, nothing, worth, nothing)  # a NaN counts for nothing too


@kernel
def best_with_premium(
    scoring: Scoring, at: Positions, points: Floats, premiums: Floats, lines: Ints, boxes: Ints
) -> None:
    """The legal box with the most points plus premium; of equals, the first on the card."""
    _, hands, width = points.shape
    for row in range(len(boxes)):
        legal, pay = options_at(scoring, at, row)
        scores, line = (pay * hands + at.hand[row]) * width, lines[row] * width
        top, best = greatest(_worth(points, scores, premiums, line, legal))
        if width > WIDTH:
            rest = _worth(points, scores + WIDTH, premiums, line + WIDTH, legal >> WIDTH)
            other, others = greatest(rest)
            best = best * (top >= other) | (others << WIDTH) * (other >= top)
        boxes[row] = lowest_bit(best & legal)
