"""Numbering the states of rules with columns.

A state is the filled boxes, the tallies and any saved rolls. Each set of filled boxes has a slot,
whose number has a digit for each of the grid's chains: how many of its boxes are filled.

Within a slot, a state's number has a digit for each tally that matters: its class. Sums with the
same future are in one class, such as all the upper totals from which the bonus is out of reach, and
a tally whose term is settled has only one. The classes depend on how far each chain has got with
the boxes that matter, which is called the digit's stage.

A box such as Ones may count both in an upper total and as the factor of a difference. Most pairs of
those two sums cannot occur, so they share a digit.
"""

import math
from collections.abc import Iterator
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from yatzy_sim.game.columns import Grid
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.arrays import Bools, Ints, frozen

MAX_STATES = 20_000_000

_MAX_KEYS = 2 * MAX_STATES  # of one digit, in all its stages and before they are merged
_NEVER = 2**30  # a sum that no tally reaches


class StateIndex(NamedTuple):
    """The numbering as kernels read it. A stage has a line in `classes` and one in `sums`."""

    start: Ints  # [slot]: the number of its first state, and last the number of all states
    turns: Ints  # [slot]: how many boxes are filled
    place: Ints  # [box]: what filling it adds to the slot, its chain's length, and its index there
    digits: Ints  # [digit]: its two tallies, which may be one, and what the first counts in a key
    stage: Ints  # [slot, digit]
    lines: Ints  # [stage]: where the key 0 is in `classes`, its start in `sums`, and its classes
    classes: Ints  # [line + key]: the class of the sums that have this key
    sums: Ints  # [line + class]: the two sums that stand for it


class _Concern(NamedTuple):
    """What the rest of a game depends on, of one tally."""

    tally: int
    boxes: Bools  # once these are filled, its term is settled
    lowest: int  # the sums that must end below this are all alike
    highest: int  # and so are those from this one up
    lasts: bool = False  # true if it matters after its boxes are filled


def _digits(grid: Grid) -> list[list[_Concern]]:
    digits: dict[int, list[_Concern]] = {}
    for term in grid.terms:
        boxes = grid.tallies[term.tally].signs != 0
        if term.steps:
            thresholds = [threshold for threshold, _ in term.steps if threshold] or [0]
            digits[term.tally] = [_Concern(term.tally, boxes, thresholds[0], thresholds[-1])]
        else:
            boxes |= grid.tallies[term.factor].signs != 0
            digits[term.tally] = [_Concern(term.tally, boxes, 1, _NEVER)]
            digits.setdefault(term.column, []).append(_Concern(term.factor, boxes, 1, _NEVER))
    if grid.extra_row:
        last, every = len(grid.tallies) - 1, len(grid.columns)
        digits[last] = [_Concern(last, grid.tallies[last].signs != 0, every, every, lasts=True)]
    return list(digits.values())


class _Classes(NamedTuple):
    """The classes of one digit. A key numbers the pairs of its sums, from the lowest."""

    sums: Ints  # [key, tally]
    merged: Ints  # [stage, key]: the key that stands for its class
    is_class: Bools  # [stage, key]: true if it stands for a class that a game can reach


def _classes(chains: list[list[int]], amounts: Ints, digit: list[_Concern]) -> _Classes | None:
    """None if there are too many. `amounts[tally, way, box]` is what filling a box can add."""
    amounts = amounts[[concern.tally for concern in digit]]
    matters = np.any([concern.boxes for concern in digit], axis=0)
    own = list(filter(None, ([box for box in chain if matters[box]] for chain in chains)))
    least, most = amounts.min(axis=1).clip(max=0).sum(axis=1), amounts.max(axis=1).clip(0)
    shape = most.sum(axis=1) - least + 1
    if math.prod(len(chain) + 1 for chain in own) * math.prod(shape.tolist()) > _MAX_KEYS:
        return None
    sums = np.indices(shape.tolist()).reshape(len(digit), -1).T + least
    strides, reached = [shape[-1], 1][-len(digit) :], ~sums.any(axis=1)[None]
    for chain in own:
        steps = [reached]
        for box in chain:
            shifts = np.unique(np.dot(strides, amounts[:, :, box]))
            steps.append(reduce(np.logical_or, (np.roll(steps[-1], one, axis=1) for one in shifts)))
        reached = np.concatenate(steps)

    def to_come(by_box: Ints | Bools) -> Ints:
        return _by_slot(np.cumsum([0, *by_box[chain[::-1]]])[::-1] for chain in own)[:, None]

    merged = np.zeros(reached.shape, np.int32)
    for index, concern in enumerate(digit):
        kept = sums[:, index].clip(concern.lowest - 1 - to_come(most[index]), concern.highest)
        kept *= (to_come(concern.boxes) > 0) | concern.lasts
        merged += (kept - least[index]).clip(0, shape[index] - 1) * strides[index]
    stages, keys = np.nonzero(reached)
    is_class = np.zeros_like(reached)
    is_class[stages, merged[stages, keys]] = True
    return _Classes(sums, merged, is_class)


def _by_slot(digits: Iterator[Ints]) -> Ints:
    """[slot]: the sum of a number for each chain, from those numbers by the chain's progress."""
    sums = np.zeros(1, np.int32)
    for numbers in digits:
        sums = np.add.outer(numbers.astype(np.int32), sums).ravel()
    return sums


def _stages(chains: list[list[int]], boxes: Bools) -> Ints:
    """[slot]: the stage of a digit that these boxes matter to."""
    progress = [np.cumsum([0, *boxes[chain]]) for chain in chains]
    strides = np.cumprod([1, *(one[-1] + 1 for one in progress)])
    return _by_slot(map(np.multiply, progress, strides))


def _length(arrays: list[Ints]) -> int:
    return sum(map(len, arrays))


@lru_cache(maxsize=4)
def state_index(rules: Rules) -> StateIndex | None:
    """The numbering of the states, or None if there are more than `MAX_STATES`."""
    grid = rules.grid
    assert grid
    chains = [list(range(len(grid.boxes)))] if rules.forced_order else grid.chains
    strides = [math.prod(len(one) + 1 for one in chains[:end]) for end in range(len(chains) + 1)]
    if strides[-1] > MAX_STATES:
        return None
    turns = _by_slot(np.arange(len(chain) + 1) for chain in chains)
    sizes = turns.astype(np.int64) * rules.rerolls() * rules.saved_rolls + 1
    amounts = grid.amounts(rules.variant_points.reshape(-1, len(grid.boxes)))
    digits, stages, lines, classes, sums = (list[Ints]() for _ in range(5))
    for digit in _digits(grid):
        if not (found := _classes(chains, amounts, digit)):
            return None
        stage = _stages(chains, np.any([concern.boxes for concern in digit], axis=0))
        counts = found.is_class.sum(axis=1)
        sizes *= counts[stage]
        if sizes.sum() > MAX_STATES:
            return None
        stride = (np.ptp(found.sums[:, -1]) + 1) * (len(digit) - 1)
        digits.append(np.array([digit[0].tally, digit[-1].tally, stride]))
        stages.append(stage + _length(lines))
        zeros = np.arange(len(counts)) * len(found.sums) + found.sums.any(axis=1).argmin()
        starts = zeros + _length(classes), counts.cumsum() - counts + _length(sums)
        lines.append(np.transpose([*starts, counts]))
        numbers = (found.is_class.cumsum(axis=1, dtype=np.int32) - 1).clip(0)
        classes.append(np.take_along_axis(numbers, found.merged, axis=1).ravel())
        sums.append(found.sums[np.nonzero(found.is_class)[1]][:, [0, -1]])
    place = np.empty((len(grid.boxes), 3), np.int64)
    for chain, stride in zip(chains, strides, strict=False):
        place[chain] = [(stride, len(chain), index) for index in range(len(chain))]
    tables = (
        *(np.cumsum(np.append(0, sizes)), turns, place, np.reshape(digits, (-1, 3))),
        np.reshape(stages, (-1, len(turns))).T,
        np.vstack([np.empty((0, 3)), *lines]),
        np.concatenate([np.empty(0, np.int32), *classes]),
        np.vstack([np.empty((0, 2)), *sums]),
    )
    return StateIndex._make(frozen(table.astype(np.int32)) for table in tables)


def states_by_turn(index: StateIndex) -> Iterator[Ints]:
    """The numbers of the states that the last turn starts from, then the one before, and so on."""
    turns = index.turns.astype(np.uint8).repeat(np.diff(index.start))
    return (np.flatnonzero(turns == played) for played in reversed(range(index.turns[-1])))
