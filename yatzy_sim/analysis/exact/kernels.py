"""The kernels of `exact`, which carry probabilities through a roll and on to the next turn."""

from typing import NamedTuple

import numpy as np

from yatzy_sim.game.kernel_types import Lattice, Positions, Scoring
from yatzy_sim.game.kernels import extra_points, options_at
from yatzy_sim.support.arrays import Bools, Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int


class ScoreChances(NamedTuple):
    """The chance of reaching each state with each score. Each state has a slice of `chances`."""

    lowest: Ints  # [state]: the score of the first chance in its slice
    start: Ints  # [state + 1]: where its slice starts
    chances: Floats


class Links(NamedTuple):
    """The endings that lead from one turn's states to the next's. A class of states shares them."""

    state_class: Ints  # [state]
    upper: Ints  # [state]
    first: Ints  # [class + 1]: where its endings start
    row: Ints  # [ending]: the next state, apart from its upper total
    upper_gain: Ints  # [ending]
    gain: Ints  # [ending]
    chance: Floats  # [ending]
    totals: int  # how many upper totals a row has; the last one stands for all higher ones


class Situations(NamedTuple):
    """The positions that turns can be in after some roll, and the chance of each."""

    at: Positions
    state: Ints  # the index of the state that its turn started from
    chance: Floats


@inlined
def _fill(column: Ints | Bools, first: np.uint64, beyond: np.uint64, value: int) -> None:
    """Do `column[first:beyond] = value` in a way that compiles to vector instructions."""
    for row in range(first, beyond):
        column[row] = value


@kernel
def roll_forward(lattice: Lattice, states: Positions, held: Floats, rolled: Situations) -> int:
    """Empty `held[state, hold]` into the situations after a roll. Return how many there are."""
    count = np.uint64(0)
    for state, line in enumerate(held):
        for hold in range(len(line) - 1, lattice.hands - 1, -1):
            if line[hold]:  # add one die at a time, until the hand is complete
                share, line[hold] = line[hold] / 6, 0
                for face in range(6):
                    line[lattice.more[hold, face]] += share
        first = count
        for hand in range(lattice.hands):
            chance, line[hand] = line[hand], 0
            rolled.at.hand[count], rolled.chance[count] = hand, chance
            count += np.uint64(chance > 0)
        _fill(rolled.state, first, count, state)
        _fill(rolled.at.filled, first, count, states.filled[state])
        _fill(rolled.at.upper, first, count, states.upper[state])
        _fill(rolled.at.live, first, count, states.live[state])
        _fill(rolled.at.rolls_left, first, count, states.rolls_left[state])
    return plain_int(count)


@kernel
def add_holds(lattice: Lattice, asked: Situations, holds: Ints, held: Floats) -> None:
    """Add the chance of each situation in which the bot rolls again to `held[state, hold]`."""
    for row in range(len(holds)):
        held[asked.state[row], holds[row]] += asked.chance[row] * (holds[row] >= lattice.hands)


@kernel
def add_endings(
    scoring: Scoring, entry_of: Ints, asked: Situations, rows: Ints, boxes: Ints, ended: Floats
) -> None:
    """Add the chances of the `rows` to `ended[state, whether an extra Yatzy is paid, entry]`."""
    at = asked.at
    for index in range(len(rows)):
        row = np.uint64(rows[index])
        pay = options_at(scoring, at, row)[1]
        entry = entry_of[pay, at.hand[row], np.uint64(boxes[index])]
        paid = np.uint8(extra_points(scoring, at.live[row], at.hand[row]) > 0)
        ended[asked.state[row], paid, entry] += asked.chance[row]


@inlined
def _target(links: Links, state: int, ending: int) -> int:
    upper = min(links.upper[state] + links.upper_gain[ending], links.totals - 1)
    target: int = links.row[ending] * links.totals + upper
    return target


@kernel
def measure_scores(now: ScoreChances, links: Links, lowest: Ints, beyond: Ints) -> None:
    """Find the range of scores, from `lowest` up to `beyond`, of each state of the next turn."""
    for state in range(len(now.lowest)):
        length, state_class = now.start[state + 1] - now.start[state], links.state_class[state]
        for ending in range(links.first[state_class], links.first[state_class + 1]):
            target, score = _target(links, state, ending), now.lowest[state] + links.gain[ending]
            lowest[target] = min(lowest[target], score)
            beyond[target] = max(beyond[target], score + length)


@kernel
def push_scores(now: ScoreChances, links: Links, rows: Bools, then: ScoreChances) -> None:
    """Add the chances in `now` to the next turn's chances in `then`, for the marked `rows` only."""
    for state in range(len(now.lowest)):
        chances, state_class = (
            now.chances[now.start[state] : now.start[state + 1]],
            links.state_class[state],
        )
        for ending in range(links.first[state_class], links.first[state_class + 1]):
            if rows[links.row[ending]]:
                target, chance = _target(links, state, ending), links.chance[ending]
                score = now.lowest[state] + links.gain[ending]
                pushed = then.chances[then.start[target] + score - then.lowest[target] :]
                for step in range(len(chances)):
                    pushed[step] += chance * chances[step]
