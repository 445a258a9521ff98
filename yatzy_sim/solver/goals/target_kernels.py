"""Solving and reading a target table. It is planned like the optimal table, a target per lane.

A state has a row of chances, one for each number of points needed. A turn's row follows from the
rows of the states in which it can end. `links[saved rolls, entry]` says where those are, as the
row's start, its length, and by how many columns the entry's points shift it.
"""

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring, State
from yatzy_sim.game.kernels import after_writing, bonus_of, boxes_in, state_of, usable_boxes
from yatzy_sim.game.rules import Rules
from yatzy_sim.solver.goals.goal_kernels import possible_entries, possible_saves
from yatzy_sim.solver.lane_kernels import WIDTH, add, broadcast, load, multiply, store
from yatzy_sim.solver.layout import SURE, TableArrays, TargetArrays, lay_out
from yatzy_sim.solver.lookup_kernels import box_entries, find_slot, find_state
from yatzy_sim.solver.plan_kernels import (
    Workspace,
    best_legal_entry,
    clear_entries,
    load_row,
    most_saved,
    roll_once_more,
    slot_states,
    stops_change,
    take_best_entries,
)
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int


def new_links(rules: Rules) -> Ints:
    """Room for the links of any turn. A length of 0 marks an entry that has no link."""
    saved_counts = rules.most_rolls_left(len(rules.boxes)) * rules.saved_rolls + 1
    return np.zeros((saved_counts, len(lay_out(rules).entry_points), 3), np.int64)


@inlined
def _find_chances(
    scoring: Scoring, table: TableArrays, targets: TargetArrays, state: State, saved: int
) -> tuple[int, int]:
    """The index where a state's row of chances starts, and its length."""
    slot = find_slot(scoring, state[0])
    before = plain_int(find_state(scoring, table, state, saved)) - table.rows[slot, 0]
    return targets.rows[slot, 0] + before * targets.rows[slot, 1], targets.rows[slot, 1]


@inlined
def gain_of(scoring: Scoring, state: State, box: np.uint64, points: int) -> tuple[State, int]:
    """The state after writing `points` in `box`, and the points gained, including any bonus."""
    later = after_writing(scoring, state, box, points)
    return later, points + bonus_of(scoring, later[1])[0] - bonus_of(scoring, state[1])[0]


@kernel
def _fetch_chances(
    scoring: Scoring,
    table: TableArrays,
    space: Workspace,
    filled: int,
    links: Ints,
    later: Floats,
    first: int,
) -> None:
    """Set each entry to its chances of reaching the sixteen targets from `first` up."""
    for box in boxes_in(usable_boxes(scoring, filled)):
        for entry in box_entries(table, box):
            start, length, shift = links[entry, 0], links[entry, 1], links[entry, 2]
            store(space.entries, entry, load_row(later, start, first - shift, length))


@kernel
def solve_rows(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    state: State,
    links: Ints,
    later: Floats,
    rows: tuple[int, int, int, int],
    chances: Floats,
) -> None:
    """Plan a state's turn from the `later` chances, and write a row for each count of saved rolls.

    `rows` has the start of the first row in `chances`, the step to the next, their number and their
    length. They must hold zeros.
    """
    (filled, _, live), (start, step, count, length) = state, rows
    clear_entries(space)
    for first in range(0, length, WIDTH):
        for rolls in range(count - 1 + scoring.rolls):
            if stops_change(scoring, rolls):
                own = links[rolls * scoring.saved_rolls]
                _fetch_chances(scoring, table, space, filled, own, later, first)
                take_best_entries(scoring, table, space, rolls)
                if live:
                    fewer = first - scoring.extra_yatzy
                    _fetch_chances(scoring, table, space, filled, own, later, fewer)
                for hand in table.yatzys:
                    best = best_legal_entry(scoring, table, space, filled, hand, rolls)
                    store(space.stop, hand, best)
            roll_once_more(lattice, space, rolls)
            saved = rolls + 1 - scoring.rolls
            for lane in range(min(WIDTH, length - first) if saved >= 0 else 0):
                chances[start + saved * step + first + lane] = space.work[-1, lane]
        if not space.work[-1, WIDTH - 1]:  # all higher targets are impossible too
            break


@kernel
def solve_chances(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    targets: TargetArrays,
    space: Workspace,
    links: Ints,
    sets: Ints,
    chances: Floats,
) -> None:
    """Solve the slots of these `sets` of boxes. Slots with one more box must be solved already."""
    for filled in sets:
        count = most_saved(scoring, filled) + 1
        for state in slot_states(scoring, table, filled, 1):
            for box in boxes_in(usable_boxes(scoring, filled)):
                for entry in box_entries(table, box):
                    later, gain = gain_of(scoring, state, box, table.entry_points[entry])
                    for saved in range(count + (scoring.rolls - 1) * scoring.saved_rolls):
                        row = _find_chances(scoring, table, targets, later, saved)
                        links[saved, entry] = (*row, plain_int(gain))
            start, length = _find_chances(scoring, table, targets, state, plain_int(0))
            step = _find_chances(scoring, table, targets, state, plain_int(1))[0] - start
            rows = start, step, count, length
            solve_rows(scoring, lattice, table, space, state, links, targets.chances, rows, chances)


@kernel
def read_chances(
    scoring: Scoring,
    table: TableArrays,
    targets: TargetArrays,
    at: Positions,
    firsts: Ints,
    found: Floats,
) -> None:
    """Fill `found[row, k]` with the state's chance of at least `firsts[row] + k` more points."""
    for row, line in enumerate(found):
        state = state_of(at, row)
        start, length = _find_chances(scoring, table, targets, state, at.rolls_left[row])
        for k in range(len(line)):
            line[k] = targets.chances[np.uint64(start + min(max(firsts[row] + k, 0), length - 1))]


@kernel
def multiply_misses(
    scoring: Scoring,
    table: TableArrays,
    targets: TargetArrays,
    at: Positions,
    firsts: Ints,
    misses: Floats,
) -> None:
    """Multiply `misses[row, block, lane]` by the chances of missing targets from `firsts` on."""
    for row, blocks in enumerate(misses):
        state = state_of(at, row)
        start, length = _find_chances(scoring, table, targets, state, at.rolls_left[row])
        for block in range(min(len(blocks), -((firsts[row] - length) // WIDTH))):
            reached = load_row(targets.chances, start, firsts[row] + block * WIDTH, length)
            missed = add(broadcast(1), multiply(reached, broadcast(-1 / SURE)))
            store(blocks, block, multiply(load(blocks, block), missed))


@inlined
def _weighted(chances: Floats, start: int, first: int, length: int, weights: Floats) -> np.float32:
    """The sum of a row's chances from column `first` on, weighted by `weights[block, lane]`.

    The last block of `weights` is used as scratch space.
    """
    sums = broadcast(0)
    for block in range(min(len(weights) - 1, -((first - length) // WIDTH))):
        some = load_row(chances, start, first + block * WIDTH, length)
        sums = add(sums, multiply(some, load(weights, block)))
    store(weights, len(weights) - 1, sums)
    total = np.float32(0)
    last = np.uint64(len(weights) - 1)
    for lane in range(0, WIDTH, 4):  # four at a time, so that the CPU can overlap the additions
        low = weights[last, lane] + weights[last, lane + 1]
        total += low + (weights[last, lane + 2] + weights[last, lane + 3])
    return total


@kernel
def evaluate_chances(
    scoring: Scoring,
    table: TableArrays,
    targets: TargetArrays,
    at: Positions,
    needed: Ints,
    weights: Floats,
    rolling: bool,
    endings: Floats,
) -> None:
    """Fill `endings` for `goal_values` with the chances of `needed` more points.

    If `weights` is not empty, use a weighted sum over the targets from `needed` up.
    """
    for row in range(len(endings)):
        state = state_of(at, row)
        for box in boxes_in(usable_boxes(scoring, state[0])):
            for entry in possible_entries(scoring, table, at, row, box, rolling):
                later, gain = gain_of(scoring, state, box, table.entry_points[entry])
                for saved in possible_saves(scoring, at, row, rolling):
                    start, length = _find_chances(scoring, table, targets, later, saved)
                    for paid in range(1 + at.live[row]):
                        first = needed[row] - gain - paid * scoring.extra_yatzy
                        endings[row, saved, paid, entry] = (
                            _weighted(targets.chances, start, first, length, weights[row])
                            if len(weights)
                            else targets.chances[start + min(max(first, 0), length - 1)]
                        )
