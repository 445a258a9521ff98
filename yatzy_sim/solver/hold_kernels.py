"""Choosing and pricing holds with no stored policy: games that need the same plan share it."""

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.solver.lane_kernels import WIDTH
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.lookup_kernels import find_block, find_column, find_row
from yatzy_sim.solver.plan_kernels import Workspace, add_roll
from yatzy_sim.solver.turn_kernels import choose_holds
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import kernel, plain_int

# A sort key is the plan that a position needs, and below that its row: sorted, they form groups.
_ROW_BITS = 22
_ROLL_BITS = 8
MAX_ROWS = 2**_ROW_BITS


@kernel
def write_sort_keys(scoring: Scoring, table: TableArrays, at: Positions, sort_keys: Ints) -> None:
    for row in range(len(sort_keys)):
        slot, block, _ = find_block(scoring, table, at.filled[row], at.upper[row])
        plan = (slot * 2 + at.live[row]) * 16 + block << _ROLL_BITS | at.rolls_left[row]
        sort_keys[row] = plan << _ROW_BITS | row


@kernel
def judge_holds(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    at: Positions,
    sort_keys: Ints,
    holds: Ints,
    values: Floats,
    best_holds: Ints,
    best_values: Floats,
) -> None:
    """Plan each group's turn once, and read off each member's best hold.

    Groups that differ only in their rolls left follow each other, and share one climb through them.
    If there are any `holds`, also give their `values`, and the best holds' values.
    """
    end, planned, rolls_planned = 0, -1, 0
    while end < len(sort_keys):
        first = end
        while end < len(sort_keys) and sort_keys[end] >> _ROW_BITS == sort_keys[first] >> _ROW_BITS:
            end += 1
        row = sort_keys[first] % MAX_ROWS
        if at.rolls_left[row] == 0:
            continue
        _, lowest, width = find_row(scoring, table, at.filled[row], False, 0)
        first_upper = lowest + find_column(at.upper[row], lowest, width) // WIDTH * WIDTH
        lanes = min(WIDTH, lowest + width - first_upper)
        block = plain_int(at.filled[row]), first_upper, at.live[row]
        if planned != sort_keys[first] >> _ROW_BITS + _ROLL_BITS:
            planned, rolls_planned = sort_keys[first] >> _ROW_BITS + _ROLL_BITS, 0
        for rolls in range(rolls_planned + 1, at.rolls_left[row] + 1):
            # The group before has had the best holds chosen, which takes the maxima too.
            add_roll(
                scoring, lattice, table, space, block, rolls, np.bool_(rolls == rolls_planned + 1)
            )
        rolls_planned = at.rolls_left[row]

        for key in sort_keys[first:end] if len(holds) else sort_keys[:0]:
            member = np.uint64(key % MAX_ROWS)
            hold, lane = holds[member], np.uint64(find_column(at.upper[member], first_upper, lanes))
            values[member] = (space.stop if hold < lattice.hands else space.work)[hold, lane]
        choose_holds(lattice, space.stop, space.work, space.choice)
        for key in sort_keys[first:end]:
            member = np.uint64(key % MAX_ROWS)
            hand, lane = (
                at.hand[member],
                np.uint64(find_column(at.upper[member], first_upper, lanes)),
            )
            best_holds[member] = space.choice[hand, lane]
            if len(holds):
                best_values[member] = space.work[hand, lane]
