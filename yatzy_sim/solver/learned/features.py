"""What a network is told about a state. It all follows from the rules.

The inputs are a flag for each open box, a few numbers about the turn, and an outlook for each term.
An outlook is what the term is expected to pay at eight levels of skill: if each of its open boxes
were the best of 1/4, 1/2, 1, 2, 4, 8, 16 or 64 turns that are played for that box alone. The
network gets the steps from one level to the next, which vanish once the term is settled, and its
result is added to one of the levels.

The figures must be the same on every machine. So they come from kernels, arithmetic and square
roots alone, and never from a matrix product or a power.
"""

import math
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import NO_TALLY
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.scoring import paid_by
from yatzy_sim.solver.goals.goal_kernels import average_hands
from yatzy_sim.solver.goals.planning import roll_back
from yatzy_sim.solver.layout import lay_out_turn
from yatzy_sim.solver.plan_kernels import new_workspace
from yatzy_sim.support.arrays import Floats, Ints, frozen

LEVELS = 8
USUAL_LEVEL = 2  # the best of one turn

_MOST_EXACT = 200_000  # outlooks of one tally
_LARGEST_STEP = 2.0  # of an outlook, as an input


class Features(NamedTuple):
    """The outlooks as kernels read them. A term's outlook is the product of its two gauges.

    A gauge is a table of outlooks by its tally and its open boxes.
    """

    tally: Ints  # [term, gauge], or NO_TALLY where a term has no second gauge
    start: Ints  # [term, gauge]: the line for a tally of 0 and no open box
    place: Ints  # [term, gauge, box]: what the box adds to that line while it is open
    boxes: Ints  # [term, column]: a mask of the boxes that it depends on
    terms_of: Ints  # [tally]: a mask of the terms that depend on it
    scale: Floats  # [term]: turns a step in points into an input
    outlooks: Floats  # [line, level]


class _Spread(NamedTuple):
    """What a box adds to a tally."""

    amounts: Ints
    chances: Floats  # [amount, level]


class _Gauge(NamedTuple):
    """One gauge, with its lines numbered from 0."""

    zero: int  # the line of a tally of 0
    place: Ints
    outlooks: Floats


def input_count(rules: Rules) -> int:
    """The inputs are those of the turn, those of each term, and then the boxes'."""
    return LEVELS * (1 + len(rules.as_grid.terms)) + -(-len(rules.boxes) // 4) * 4


@lru_cache(maxsize=8)
def features_of(rules: Rules) -> Features:
    grid = rules.as_grid
    tallies = np.array([(term.tally, term.factor) for term in grid.terms], int).reshape(-1, 2)
    start, place = np.zeros(tallies.shape, int), np.zeros((*tallies.shape, len(grid.boxes)), int)
    tables: list[Floats] = [np.ones((1, LEVELS))]  # line 0 is the gauge of NO_TALLY
    scales = np.empty(len(tallies), np.float32)
    for index, term in enumerate(grid.terms):
        gauges = [_gauge(rules, term.tally, term.steps, grid.columns[term.column].times)]
        gauges += [] if term.factor == NO_TALLY else [_gauge(rules, term.factor, (), 1)]
        largest_step, highest = 0.0, 1.0  # of the product of the gauges
        for side, (zero, places, outlooks) in enumerate(gauges):
            start[index, side], place[index, side] = zero + sum(map(len, tables)), places
            tables.append(outlooks)
            own_step = highest * abs(np.diff(outlooks)).max()
            largest_step, highest = max(largest_step * outlooks.max(), own_step), outlooks.max()
        scales[index] = _LARGEST_STEP / (largest_step or 1)
    matters = place.any(axis=1).reshape(len(tallies), len(grid.columns), len(grid.rows))
    depends = (tallies[:, :, None] == np.arange(len(grid.tallies))).any(axis=1)
    boxes = matters @ (1 << np.arange(len(grid.rows)))
    terms_of = (1 << np.arange(len(tallies))) @ depends
    arrays = tallies, start, place, boxes, terms_of, scales, np.vstack(tables, dtype=np.float32)
    return Features._make(map(frozen, arrays))


def _gauge(rules: Rules, tally: int, steps: Sequence[tuple[int, int]], times: int) -> _Gauge:
    """The outlooks of a tally that pays by `steps`, or that counts itself if it is positive."""
    grid = rules.as_grid
    _, signs, counts_made = grid.tallies[tally]
    spreads = {
        box: _spread(rules, box % len(grid.rows), int(signs[box]), counts_made)
        for box in np.flatnonzero(signs).tolist()
    }
    least = sum(min(one.amounts[0], 0) for one in spreads.values())
    sums = np.arange(least, 1 + sum(max(one.amounts[-1], 0) for one in spreads.values()))
    pays = paid_by(tuple(steps), sums) if steps else sums.clip(0)
    outlooks = np.tile(times * pays[:, None].astype(float), (1, 1, LEVELS))  # [stage, sum, level]
    chains = [[box for box in chain[::-1] if box in spreads] for chain in grid.chains]
    place = np.zeros(len(grid.boxes), int)
    if math.prod(len(chain) + 1 for chain in chains) * len(sums) > _MOST_EXACT:
        # Too many sets of boxes can be open. So each box counts as its mean plus a typical spread.
        means = {box: round(_mean(one, one.amounts)) for box, one in spreads.items()}
        variance = sum(_mean(one, (one.amounts - means[box]) ** 2) for box, one in spreads.items())
        reach = round(math.sqrt(3 * variance / len(spreads)))
        amounts = np.arange(-reach, reach + 1)
        spreads = dict.fromkeys(spreads, _at_levels(amounts, (reach - amounts + 1) / len(amounts)))
        chains, place[list(means)] = [list(spreads)], list(means.values())
    for chain in chains:
        place[chain] += len(outlooks) * len(sums)
        stages = [outlooks]
        for box in chain:
            stages.append(_before(stages[-1], spreads[box]))
        outlooks = np.concatenate(stages)
    return _Gauge(-least, place, outlooks.reshape(-1, LEVELS))


def _before(outlooks: Floats, spread: _Spread) -> Floats:
    """The outlooks [stage, sum, level] while one more box is open."""
    sums = np.arange(outlooks.shape[1])
    ways = zip(*spread, strict=True)
    parts = (
        chances * outlooks.take(sums + amount, axis=1, mode="clip") for amount, chances in ways
    )
    return np.asarray(reduce(np.add, parts))


def _mean(spread: _Spread, figures: Ints) -> float:
    return math.fsum(spread.chances[:, USUAL_LEVEL] * figures)


@lru_cache(maxsize=64)
def _spread(rules: Rules, row: int, sign: int, counts_made: bool) -> _Spread:
    """What a box adds to a tally, if each amount is reached as often as a turn can reach it."""
    points = rules.scoring.points[:, :, row]
    by_variant = sign * (points > 0 if counts_made else points).astype(int)
    amounts, by_hand = np.unique(by_variant), by_variant[0]
    is_reached = (by_hand >= amounts[:, None]).astype(np.float32)
    chances, reaching = is_reached.copy(), np.empty(len(amounts), np.float32)
    for _ in range(rules.rerolls()):
        roll_back(rules, is_reached, chances)
    lattice = hands_of(rules.dice).lattice
    average_hands(lattice, new_workspace(lattice, lay_out_turn(rules)), chances, reaching)
    return _at_levels(amounts, reaching.astype(float))


def _at_levels(amounts: Ints, reaching: Floats) -> _Spread:
    """The spread at each level, from the chance of reaching each amount in one turn."""
    missing = [np.sqrt(np.sqrt(np.append(1 - reaching, 1).clip(0)))]
    for _ in range(LEVELS):
        missing.append(missing[-1] * missing[-1])
    del missing[-2]  # the best of 32 is too close to its neighbours
    return _Spread(amounts, np.diff(missing).T)
