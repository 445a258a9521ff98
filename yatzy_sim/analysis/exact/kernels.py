"""Pushing probability forward: through a roll, and from one turn's states to the next's."""

from typing import NamedTuple

import numpy as np

from yatzy_sim.game.kernel_types import Lattice
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel


class ScoreChances(NamedTuple):
    """For each state, the chance of being there with each score: a run of `chances`."""

    lowest: Ints  # [state]: the score that its run starts at
    start: Ints  # [state + 1]
    chances: Floats


class Links(NamedTuple):
    """How turns end. The states of a group end theirs alike."""

    group: Ints  # [state]
    upper: Ints  # [state]
    first: Ints  # [group + 1]: where its endings start
    row: Ints  # [ending]: the next state, but for its upper total
    upper_gain: Ints  # [ending]
    gain: Ints  # [ending]
    chance: Floats  # [ending]
    totals: int  # how many upper totals a row has; the last stands for all higher ones


@kernel
def roll_forward(lattice: Lattice, chances: Floats) -> None:
    """Hand each hold's share of `chances[group, hold]` down, a die at a time, to the hands."""
    for line in chances:
        for hold in range(len(line) - 1, lattice.hands - 1, -1):
            if line[hold]:
                for face in range(6):
                    line[lattice.more[hold, face]] += line[hold] / 6


@inlined
def _target(links: Links, state: int, ending: int) -> int:
    upper = min(links.upper[state] + links.upper_gain[ending], links.totals - 1)
    target: int = links.row[ending] * links.totals + upper
    return target


@kernel
def measure_scores(now: ScoreChances, links: Links, lowest: Ints, beyond: Ints) -> None:
    """The range of scores that each next state can be reached with."""
    for state in range(len(now.lowest)):
        length, group = now.start[state + 1] - now.start[state], links.group[state]
        for ending in range(links.first[group], links.first[group + 1]):
            target, score = _target(links, state, ending), now.lowest[state] + links.gain[ending]
            lowest[target] = min(lowest[target], score)
            beyond[target] = max(beyond[target], score + length)


@kernel
def push_scores(now: ScoreChances, links: Links, then: ScoreChances) -> None:
    for state in range(len(now.lowest)):
        chances, group = now.chances[now.start[state] : now.start[state + 1]], links.group[state]
        for ending in range(links.first[group], links.first[group + 1]):
            target, score = _target(links, state, ending), now.lowest[state] + links.gain[ending]
            place, chance = then.start[target] + score - then.lowest[target], links.chance[ending]
            for step in range(len(chances)):
                then.chances[np.uint64(place + step)] += chance * chances[step]
