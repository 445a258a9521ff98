"""The compiled steps of a game with columns: finding the legal boxes, and filling them.

The dice are rolled by the kernels of one column. `filled` is one game's mask of rows for each
column, and `tallies` its running sums.
"""

import numpy as np

from yatzy_sim.game.kernel_types import (
    DOWN,
    FIELD,
    NO_BOX,
    NO_TALLY,
    UP,
    ColumnScoring,
    Positions,
    Scoring,
)
from yatzy_sim.game.kernels import boxes_in, extra_points, options, usable_boxes
from yatzy_sim.support.arrays import Bools, Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int, zeros_in_front


@inlined
def full_rows(filled: Ints) -> int:
    """A mask of the rows that are filled in every column. Jokers depend on these alone."""
    full = -1
    for mask in filled:
        full &= mask
    return full


@inlined
def usable_rows(
    scoring: Scoring, columns: ColumnScoring, filled: Ints, announced: int, column: int
) -> int:
    """A mask of the rows of a column that this turn may fill with at least one hand."""
    usable, order = usable_boxes(scoring, plain_int(filled[column])), columns.order[column]
    if announced >= 0:
        row = announced - column * len(scoring.face)
        return 1 << row if 0 <= row < len(scoring.face) else 0
    if not usable or (announced == NO_BOX and columns.announces[column]):
        return 0
    if order == DOWN:
        return usable & -usable
    if order == UP:
        return 1 << 63 - zeros_in_front(usable)
    return usable & filled[column - 1] if order == FIELD and column else usable


@inlined
def hand_options(scoring: Scoring, at: Positions, row: int) -> tuple[int, np.uint8]:
    """A mask of the rows that the joker rule leaves to a game's hand, and its variant of points."""
    return options(scoring, full_rows(at.filled[row]), at.hand[row], at.rolls_left[row])


@inlined
def add_to_tallies(
    columns: ColumnScoring, before: Ints, box: int, points: int, after: Ints
) -> None:
    for tally, sign in enumerate(columns.signs[box]):
        amount = min(points, 1) if columns.counts_made[tally] else points
        after[tally] = before[tally] + sign * amount


@inlined
def extra_times(columns: ColumnScoring, column: int, points: int) -> int:
    """How many times an extra Yatzy counts if it writes these points in a column."""
    return plain_int(columns.times[column] * (points > 0 or columns.zero_earns_extra))


@inlined
def term_points(columns: ColumnScoring, filled: Ints, tallies: Ints, term: int) -> int:
    """What a term pays so far, before its column's multiplier."""
    tally, factor = max(tallies[columns.terms[term, 0]], 0), columns.terms[term, 1]
    if factor == NO_TALLY:
        return plain_int(columns.pays[term, min(tally, columns.pays.shape[1] - 1)])
    is_final = not columns.difference_rows & ~filled[columns.terms[term, 2]]
    return plain_int(tally * tallies[factor] * is_final)


@inlined
def all_terms(columns: ColumnScoring, filled: Ints, tallies: Ints) -> int:
    """What the terms add to the score so far."""
    total = 0
    for term in range(len(columns.terms)):
        total += columns.times[columns.terms[term, 2]] * term_points(columns, filled, tallies, term)
    return total


@kernel
def list_terms(columns: ColumnScoring, at: Positions, points: Ints) -> None:
    """Fill in `points[term, row]`."""
    for row in range(len(at.hand)):
        for term in range(len(points)):
            points[term, row] = term_points(columns, at.filled[row], at.upper[row], term)


@kernel
def add_terms(columns: ColumnScoring, at: Positions, points: Ints) -> None:
    for row in range(len(points)):
        points[row] = all_terms(columns, at.filled[row], at.upper[row])


@kernel
def list_full_rows(filled: Ints, full: Ints) -> None:
    for row in range(len(full)):
        full[row] = full_rows(filled[row])


@kernel
def list_options(
    scoring: Scoring, columns: ColumnScoring, at: Positions, legal: Ints, indices: Ints
) -> None:
    """Fill in a mask of `legal[row, column]`, and the index of each hand's points."""
    for row in range(len(legal)):
        allowed, variant = hand_options(scoring, at, row)
        indices[row] = variant * len(scoring.own_box) + at.hand[row]
        for column in range(legal.shape[1]):
            usable = usable_rows(scoring, columns, at.filled[row], at.announced[row], column)
            legal[row, column] = usable & allowed


@kernel
def find_announcers(
    scoring: Scoring, columns: ColumnScoring, at: Positions, may: Bools, must: Bools
) -> None:
    """Mark the games in which a box may be announced now, and those in which one must be."""
    for row in range(len(may)):
        may[row], must[row] = False, at.announced[row] < NO_BOX
        for column in range(len(columns.order) * must[row]):
            if at.filled[row, column] != scoring.all_boxes:
                may[row] |= columns.announces[column]
                must[row] &= columns.announces[column]


@kernel
def first_illegal(scoring: Scoring, columns: ColumnScoring, at: Positions, boxes: Ints) -> int:
    """The first row whose box may not be used, or -1."""
    for row, box in enumerate(boxes):
        if not 0 <= box < len(columns.weight):
            return row
        column, line = divmod(box, len(scoring.face))
        usable = usable_rows(scoring, columns, at.filled[row], at.announced[row], column)
        if not (usable & hand_options(scoring, at, row)[0]) >> line & 1:
            return row
    return -1


@kernel
def best_with_premium(
    scoring: Scoring,
    columns: ColumnScoring,
    at: Positions,
    premiums: Floats,
    lines: Ints,
    boxes: Ints,
) -> None:
    """Choose the legal box with the most points plus premium. A tie goes to the first box."""
    for row in range(len(boxes)):
        allowed, variant = hand_options(scoring, at, row)
        best, chosen = np.float32(-np.inf), -1
        for column in range(len(columns.order)):
            usable = usable_rows(scoring, columns, at.filled[row], at.announced[row], column)
            for line in boxes_in(usable & allowed):
                box = column * len(scoring.face) + plain_int(line)
                points = np.float32(scoring.points[variant, at.hand[row], line])
                value = points + premiums[lines[row], box]
                chosen = box if value > best or chosen < 0 else chosen
                best = value if value > best else best  # unlike `max`, this passes over NaN
        boxes[row] = chosen


@kernel
def end_turn(
    scoring: Scoring,
    columns: ColumnScoring,
    at: Positions,
    boxes: Ints,
    after: Positions,
    written: Ints,
    gained: Ints,
) -> None:
    """Compute the points `written`, the points `gained` without the terms, and the new states."""
    for row, box in enumerate(boxes):
        column, line = divmod(box, len(scoring.face))
        points = scoring.points[hand_options(scoring, at, row)[1], at.hand[row], line]
        extra = extra_points(scoring, at.live[row], at.hand[row])
        written[row] = points
        gained[row] = points * columns.weight[box] + extra * extra_times(columns, column, points)
        for other in range(len(columns.order)):
            after.filled[row, other] = at.filled[row, other] | (other == column) << line
        add_to_tallies(columns, at.upper[row], box, points, after.upper[row])
        after.live[row] = scoring.extra_yatzy > 0 and after.upper[row, -1] == len(columns.order)
        after.rolls_left[row] = at.rolls_left[row] * scoring.saved_rolls
