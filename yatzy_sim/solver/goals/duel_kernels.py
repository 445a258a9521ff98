"""The kernels of the exact two-player game. `duel` explains its layers and rows."""

from typing import NamedTuple

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.game.kernels import boxes_in, state_of, usable_boxes
from yatzy_sim.solver.goals.target_kernels import gain_of, solve_rows
from yatzy_sim.solver.layout import SURE, TableArrays
from yatzy_sim.solver.lookup_kernels import box_entries, find_state
from yatzy_sim.solver.plan_kernels import Workspace
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int


class Reachable(NamedTuple):
    """The states that one player can be in after a certain number of turns."""

    at: Positions
    lowest: Ints  # [state]: the lowest total with which it can be reached
    highest: Ints
    to_come: Ints  # [state]: the most points that can follow
    saved_counts: int  # each state stands for 0, 1, ... saved rolls: this many counts
    leads_to: Ints  # [state, entry]: the index of the state after the turn, or -1
    gains: Ints  # [state, entry]: the points gained, with any bonus


class Layer(NamedTuple):
    """The positions in which `mover` starts a turn, and `waiting` has just ended one."""

    mover: Reachable
    waiting: Reachable
    starts: Ints  # [mover's state, waiting player's state]: where their rows start in `shares`
    shares: Floats


@kernel
def list_endings(
    scoring: Scoring, table: TableArrays, at: Positions, indices: Ints, gains: Ints
) -> None:
    """For each state and usable entry: the next state's index in the table, and the gain."""
    for row in range(len(indices)):
        state = state_of(at, row)
        for box in boxes_in(usable_boxes(scoring, state[0])):
            for entry in box_entries(table, box):
                later, gains[row, entry] = gain_of(scoring, state, box, table.entry_points[entry])
                indices[row, entry] = find_state(scoring, table, later, plain_int(0))


@inlined
def _deficits(own: Reachable, state: int, other: Reachable, other_state: int) -> tuple[int, int]:
    """The first of the deficits that can occur and do not decide the game, and their number."""
    won, lost = -other.to_come[other_state] - 1, own.to_come[state] + 1
    first = min(max(other.lowest[other_state] - own.highest[state], won), lost)
    last = min(max(other.highest[other_state] - own.lowest[state], won), lost)
    return first, last - first + 1


@kernel
def lay_out_rows(mover: Reachable, waiting: Reachable, starts: Ints) -> int:
    """Return how many shares a layer has. Also fill in its `starts`, unless that is empty."""
    count = 0
    for state in range(len(mover.lowest)):
        for other in range(len(waiting.lowest)):
            if len(starts):
                starts[state, other] = count
            length = _deficits(mover, state, waiting, other)[1]
            count += length * mover.saved_counts * waiting.saved_counts
    return count


@kernel
def link_turn(
    layer: Layer, later: Layer, state: int, other: int, other_saved: int, links: Ints
) -> None:
    """Fill in the `links` from the mover's turn to its rows in the next layer."""
    mover, moved = layer.mover, later.waiting
    first, _ = _deficits(mover, state, layer.waiting, other)
    for entry, after in enumerate(mover.leads_to[state]):
        if after >= 0:
            later_first, length = _deficits(moved, after, layer.waiting, other)
            start = later.starts[other, after] + other_saved * moved.saved_counts * length
            shift = mover.gains[state, entry] + later_first - first
            for saved in range(moved.saved_counts):
                links[saved, entry] = start + saved * length, length, shift


@kernel
def solve_layer(
    scoring: Scoring,
    lattice: Lattice,
    table: TableArrays,
    space: Workspace,
    links: Ints,
    layer: Layer,
    later: Layer,
    others: Ints,
) -> None:
    """Solve the rows of a layer in which the waiting player is in one of the states `others`."""
    mover, waiting, shares = layer.mover, layer.waiting, layer.shares
    for other in others:
        for index in range(len(mover.lowest)):
            state, start = state_of(mover.at, index), layer.starts[index, other]
            first, length = _deficits(mover, index, waiting, other)
            step = waiting.saved_counts * length
            end = start + mover.saved_counts * step
            if state[0] == scoring.all_boxes:  # the game is over
                for column in range(end - start):
                    shares[start + column] = SURE * (1 - np.sign(first + column % length)) / 2
            else:
                for saved in range(waiting.saved_counts):
                    link_turn(layer, later, index, other, saved, links)
                    rows = start + saved * length, step, mover.saved_counts, length
                    solve_rows(
                        scoring, lattice, table, space, state, links, later.shares, rows, shares
                    )
            for row in range(start, end, length):
                _turn_around(shares[row : row + length])


@inlined
def _turn_around(row: Floats) -> None:
    """Turn one player's shares by its deficit into the other player's, by that player's deficit."""
    for low in range((len(row) + 1) // 2):
        high = len(row) - 1 - low
        row[low], row[high] = SURE - row[high], SURE - row[low]
