"""Planning turns from the table: to fill it, to choose moves and to price them.

A plan covers sixteen neighbouring upper totals, one in each lane.
"""

from typing import NamedTuple

import numpy as np

from yatzy_sim.game.hands import Lattice
from yatzy_sim.game.kernels import after_writing, extra_points, first_box, options, usable_boxes
from yatzy_sim.game.rules import ROLLS_A_TURN, Scoring
from yatzy_sim.game.state import Positions
from yatzy_sim.solver.lane_kernels import WIDTH, add, lane_rows, load, spread, store
from yatzy_sim.solver.layout import Table
from yatzy_sim.solver.turn_kernels import average_holds, choose_holds, larger, maximise_holds
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, lowest_bit

_REROLLS = ROLLS_A_TURN - 1

# A ticket is the plan that a position needs, and below that its row: sorted, they form groups.
ROW_BITS = 22
_ROW = 2**ROW_BITS - 1


class Desk(NamedTuple):
    """One thread's room for planning."""

    entries: Floats  # [entry, lane]: the value of writing it
    stop: Floats  # [hand, lane]: the value of its best box
    work: Floats  # [hold, lane]
    choice: Floats  # [hold, lane]


def new_desk(lattice: Lattice, table: Table) -> Desk:
    holds = len(lattice.more)
    return Desk(*map(lane_rows, (len(table.entry_points), lattice.hands, holds, holds)))


@inlined
def _row(
    scoring: Scoring, table: Table, filled: int, live: bool, saved: int
) -> tuple[int, int, int]:
    """Where a row of values starts, its lowest upper total, and its length."""
    slot = np.uint64(lowest_bit(filled + 1) if scoring.forced_order else filled)
    width = table.index[slot, 2]
    before = saved * scoring.saved_rolls * table.lives + live
    return table.index[slot, 0] + before * width, table.index[slot, 1], width


@inlined
def _column(upper: int, lowest: int, width: int) -> int:
    return min(max(upper - lowest, 0), width - 1)


@inlined
def _state_value(
    scoring: Scoring, table: Table, filled: int, upper: int, live: bool, saved: int
) -> float:
    start, lowest, width = _row(scoring, table, filled, live, saved)
    value: float = table.values[np.uint64(start + _column(upper, lowest, width))]
    return value


@inlined
def _box_value(
    scoring: Scoring, table: Table, at: Positions, row: int, joker: np.uint8, box: np.uint64
) -> np.float32:
    """Adds in the order that `_price_hands` does, so that the two agree to the last bit."""
    points = scoring.points[joker, at.hand[row], box]
    filled, upper, live = after_writing(
        scoring, at.filled[row], at.upper[row], at.live[row], box, points
    )
    return np.float32(points) + _state_value(
        scoring, table, filled, upper, live, at.rolls_left[row]
    )


@kernel
def _price_hands(
    scoring: Scoring,
    table: Table,
    desk: Desk,
    filled: int,
    first_upper: int,
    live: bool,
    saved: int,
) -> None:
    """Fill `desk.stop`: what each hand is worth if the turn ends with it."""
    usable = usable_boxes(scoring, filled)
    while usable:
        box = first_box(usable)
        usable &= usable - 1
        later, fetched = spread(0), (-1, 0, False)
        for entry in range(table.first_entry[box], table.first_entry[box + np.uint64(1)]):
            points = table.entry_points[entry]
            state = after_writing(scoring, filled, first_upper, live, box, points)
            if state != fetched:  # all entries of a lower box lead to the same state
                start, lowest, width = _row(scoring, table, state[0], state[2], saved)
                for lane in range(WIDTH):
                    column = _column(state[1] + lane, lowest, width)
                    desk.entries[entry, lane] = table.values[np.uint64(start + column)]
                later, fetched = load(desk.entries, entry), state
            store(desk.entries, entry, add(spread(points), later))

    for hand in range(len(desk.stop)):
        legal, joker = options(scoring, filled, hand)
        best = spread(0)
        while legal:
            best = larger(best, load(desk.entries, table.entry_of[joker, hand, first_box(legal)]))
            legal &= legal - 1
        store(desk.stop, hand, add(best, spread(extra_points(scoring, live, hand))))


@kernel
def _add_roll(
    scoring: Scoring,
    lattice: Lattice,
    table: Table,
    desk: Desk,
    state: tuple[int, int, bool],
    rolls_left: int,
) -> None:
    """Take a plan to `rolls_left`: the holds' values in `desk.work`, and stopping's in `desk.stop`."""
    filled, first_upper, live = state
    if rolls_left == 1:
        _price_hands(scoring, table, desk, filled, first_upper, live, np.int64(0))
        for hand in range(lattice.hands):
            store(desk.work, hand, load(desk.stop, hand))
    else:
        maximise_holds(lattice, desk.stop, desk.work)
    average_holds(lattice, desk.work)
    # A turn's very first roll cannot be saved, and the table has no row for that many.
    if scoring.saved_rolls and rolls_left <= _REROLLS * (_count_boxes(filled) + 1):
        _price_hands(scoring, table, desk, filled, first_upper, live, rolls_left)


@inlined
def _count_boxes(boxes: int) -> int:
    count = 0
    while boxes:
        boxes &= boxes - 1
        count += 1
    return count


@kernel
def solve_states(
    scoring: Scoring, lattice: Lattice, table: Table, desk: Desk, sets: Ints, values: Floats
) -> None:
    """Fill in the rows of these `sets` of boxes, from the rows of those with one box more.

    A turn is worth what holding nothing is worth with all its rolls left, so one climb through the
    rolls passes the value of every number of saved rolls on its way.
    """
    nothing = len(desk.work) - 1
    for filled in sets:
        most_saved = _REROLLS * _count_boxes(filled) * scoring.saved_rolls
        for lives in range(2 if filled & scoring.extra_box else 1):
            live = lives == 1
            _, lowest, width = _row(scoring, table, filled, live, 0)
            for first in range(0, width, WIDTH):
                for rolls in range(1, most_saved + ROLLS_A_TURN + 1):
                    _add_roll(scoring, lattice, table, desk, (filled, lowest + first, live), rolls)
                    if rolls >= ROLLS_A_TURN:
                        start = _row(scoring, table, filled, live, rolls - ROLLS_A_TURN)[0] + first
                        for lane in range(min(WIDTH, width - first)):
                            values[start + lane] = desk.work[nothing, lane]


@kernel
def write_tickets(scoring: Scoring, table: Table, at: Positions, tickets: Ints) -> None:
    for row in range(len(tickets)):
        _, lowest, width = _row(scoring, table, at.filled[row], False, 0)
        block = _column(at.upper[row], lowest, width) // WIDTH
        plan = ((at.filled[row] * 2 + at.live[row]) * 16 + block) * 64 + at.rolls_left[row]
        tickets[row] = plan << ROW_BITS | row


@inlined
def _group(
    scoring: Scoring, table: Table, at: Positions, tickets: Ints, first: int
) -> tuple[int, int, int, int]:
    """For the group that starts at `first`: its end, a member, its first upper total, its lanes."""
    end = first + 1
    while end < len(tickets) and tickets[end] >> ROW_BITS == tickets[first] >> ROW_BITS:
        end += 1
    row = tickets[first] & _ROW
    _, lowest, width = _row(scoring, table, at.filled[row], False, 0)
    first_upper = lowest + _column(at.upper[row], lowest, width) // WIDTH * WIDTH
    return end, row, first_upper, min(WIDTH, lowest + width - first_upper)


@kernel
def judge_holds(
    scoring: Scoring,
    lattice: Lattice,
    table: Table,
    desk: Desk,
    at: Positions,
    tickets: Ints,
    holds: Ints,
    values: Floats,
    best_holds: Ints,
    best_values: Floats,
) -> None:
    """Plan each group's turn once, and read off each member's best hold.

    If there are any `holds`, also give their `values`, and the best holds' values.
    """
    first = 0
    while first < len(tickets):
        end, row, first_upper, lanes = _group(scoring, table, at, tickets, first)
        if at.rolls_left[row] == 0:
            first = end
            continue
        state = (np.int64(at.filled[row]), first_upper, at.live[row])
        for rolls in range(1, at.rolls_left[row] + 1):
            _add_roll(scoring, lattice, table, desk, state, rolls)
        if len(holds):
            for ticket in tickets[first:end]:
                member = np.uint64(ticket & _ROW)
                hold, lane = holds[member], _column(at.upper[member], first_upper, lanes)
                values[member] = (desk.stop if hold < lattice.hands else desk.work)[hold, lane]
        choose_holds(lattice, desk.stop, desk.work, desk.choice)
        for ticket in tickets[first:end]:
            member = np.uint64(ticket & _ROW)
            hand, column = at.hand[member], np.uint64(_column(at.upper[member], first_upper, lanes))
            best_holds[member] = desk.choice[hand, column]
            if len(holds):
                best_values[member] = desk.work[hand, column]
        first = end


@kernel
def value_hands(
    scoring: Scoring, table: Table, desk: Desk, at: Positions, tickets: Ints, values: Floats
) -> None:
    """`values[row, hand]`: the worth of each hand's best box, were the turn to end with it."""
    first = 0
    while first < len(tickets):
        end, row, first_upper, lanes = _group(scoring, table, at, tickets, first)
        filled, saved = np.int64(at.filled[row]), np.int64(at.rolls_left[row])
        _price_hands(scoring, table, desk, filled, first_upper, at.live[row], saved)
        for ticket in tickets[first:end]:
            lane = _column(at.upper[ticket & _ROW], first_upper, lanes)
            for hand in range(len(desk.stop)):
                values[ticket & _ROW, hand] = desk.stop[hand, lane]
        first = end


@kernel
def choose_boxes(scoring: Scoring, table: Table, at: Positions, boxes: Ints) -> None:
    """The best box; of equals, the first on the card."""
    for row in range(len(boxes)):
        legal, joker = options(scoring, at.filled[row], at.hand[row])
        best_box, best = np.uint64(0), np.float32(-1)
        while legal:
            box = first_box(legal)
            legal &= legal - 1
            value = _box_value(scoring, table, at, row, joker, box)
            best_box = box if value > best else best_box
            best = max(best, value)
        boxes[row] = best_box


@kernel
def value_boxes(scoring: Scoring, table: Table, at: Positions, values: Floats) -> None:
    """`values[row, box]` for the legal boxes."""
    for row in range(len(values)):
        legal, joker = options(scoring, at.filled[row], at.hand[row])
        extra = np.float32(extra_points(scoring, at.live[row], at.hand[row]))
        while legal:
            box = first_box(legal)
            legal &= legal - 1
            values[row, box] = _box_value(scoring, table, at, row, joker, box) + extra


@kernel
def value_states(scoring: Scoring, table: Table, at: Positions, values: Floats) -> None:
    for row in range(len(values)):
        values[row] = _state_value(
            scoring, table, at.filled[row], at.upper[row], at.live[row], at.rolls_left[row]
        )
