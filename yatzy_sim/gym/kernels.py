"""The kernels of the environments: checking actions, and writing observations."""

from typing import NamedTuple

import numpy as np

from yatzy_sim.game.board_kernels import Tables, options_of, usable_in
from yatzy_sim.game.kernel_types import (
    ANNOUNCED,
    ENDED,
    FILLED,
    HAND,
    LIVE,
    ROLLS_LEFT,
    STEP,
    TOTAL,
    UNDECIDED,
)
from yatzy_sim.game.kernels import bonus_of
from yatzy_sim.support.arrays import Bools, Floats, Ints
from yatzy_sim.support.jit import inlined, kernel


class Scales(NamedTuple):
    """What brings a position's figures to the range from 0 to 1."""

    dice: Floats  # [hand]: its columns
    points: Floats  # [variant, hand, box of one column]: its share of the most that the box holds
    most_rolls: int
    longest_step: int  # of the bonus
    lowest_tallies: Ints  # these two are empty without a grid
    tally_ranges: Ints
    lead: float  # the lead that is shown as 0.75


@kernel
def screen_actions(masks: Bools, over: Bools, actions: Ints, illegal: Bools) -> int:
    """Mark and count the illegal actions, and replace those that are not to be taken with -1.

    If an action is out of range, return minus its row, less one.
    """
    count = 0
    for row, action in enumerate(actions):
        if not 0 <= action < masks.shape[1]:
            return -1 - row
        illegal[row] = not (over[row] or masks[row, action])
        actions[row] = -1 if over[row] or illegal[row] else action
        count += illegal[row]
    return count


@kernel
def mark_ended(fields: Ints, over: Bools, masks: Bools) -> None:
    """Add the finished games to those that are `over`. Those allow action 0, for sampling."""
    for row in range(len(over)):
        over[row] |= fields[row, 0, STEP] == ENDED
        for action in range(masks.shape[1] * over[row]):
            masks[row, action] = action == 0


@inlined
def _write_state(tables: Tables, scales: Scales, player: Ints, line: Floats) -> int:
    """Write the columns from the open boxes on, and return their number."""
    rows, tallies, needed, at = (
        len(tables.scoring.face),
        player[tables.tallies : tables.points],
        0,
        0,
    )
    for column, mask in enumerate(player[FILLED : tables.tallies]):
        needed += bonus_of(tables.scoring, tallies[column])[1]
        for box in range(rows):
            line[np.uint64(at + box)] = ~mask >> box & 1
        at += rows
    line[at] = player[ROLLS_LEFT] / scales.most_rolls
    line[at + 1] = needed / len(tables.columns.order) / scales.longest_step
    line[at + 2] = player[LIVE]
    if not len(scales.tally_ranges):
        return at + 3
    for tally, amount in enumerate(tallies):
        line[at + 3 + tally] = (amount - scales.lowest_tallies[tally]) / scales.tally_ranges[tally]
    at += 3 + len(tallies)
    line[at], line[at + 1] = player[ANNOUNCED] == UNDECIDED, player[ANNOUNCED] >= 0
    return at + 2


@kernel
def observe(tables: Tables, scales: Scales, fields: Ints, seats: Ints, lines: Floats) -> None:
    """Write what a player sees in each game. `fields` is as on `Boards`, up to the tallies."""
    rows, players = len(tables.scoring.face), fields.shape[1]
    for row, line in enumerate(lines):
        player, at = fields[row, seats[row]], scales.dice.shape[1]
        dice, (allowed, variant) = scales.dice[player[HAND]], options_of(tables, player)
        for index in range(at):
            line[index] = dice[index]
        points = scales.points[variant, player[HAND]]
        for column in range(len(tables.columns.order)):
            legal = usable_in(tables, player, column) & allowed
            for box in range(rows):
                line[np.uint64(at + box)] = points[box] * np.float32(legal >> box & 1)
            at += rows
        at += _write_state(tables, scales, player, line[at:])
        for later in range(1, players):
            other = fields[row, (seats[row] + later) % players]
            at += _write_state(tables, scales, other, line[at:]) + 1
            lead = player[TOTAL] - other[TOTAL]
            line[at - 1] = 0.5 + 0.5 * lead / (abs(lead) + scales.lead)
