"""The two-player game, solved exactly from a given position to its end.

A position between turns is each player's state, whose turn it is, and the deficit: how many points
one player is behind. A layer holds the positions after a certain number of turns. For each pair of
states it has a row with a share of the win for each deficit.

That is just a row of a target table, with the deficit as the target, so the same kernel plans it.
A row is stored as the player who has just moved sees it, which is how the turn before reads it.
Only what can be reached from the given position is solved, and only two layers are kept at a time.
"""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Standing
from yatzy_sim.solver.goals import duel_kernels as kernels
from yatzy_sim.solver.goals.duel_kernels import Layer, Reachable
from yatzy_sim.solver.goals.target_kernels import new_links
from yatzy_sim.solver.lane_kernels import WIDTH
from yatzy_sim.solver.layout import SURE, VALUE_BYTES, lay_out, most_to_come, states_at
from yatzy_sim.solver.plan_kernels import new_workspace
from yatzy_sim.support.arrays import Floats, Ints

_BLOCKS_A_TASK = 5_000  # a few hundredths of a second, so that Ctrl-C is not kept waiting
_START_BYTES = 8

_NO_STARTS = np.empty((0, 0), np.int64)


class Solved(NamedTuple):
    """The mover's share of the win before its first roll, and after each way to end the turn."""

    share: float
    endings: Floats  # [saved rolls, 1 if an extra Yatzy is paid, entry], as in `goal_values`
    seconds: float


class Duel:
    """The rest of a game of two players, laid out but not solved. Get one from `within`.

    Attributes:
        shares: How many positions it has.
        size: The bytes that solving takes.
    """

    def __init__(self, rules: Rules, sides: list[tuple[Reachable, Reachable]]) -> None:
        """`sides` has the mover and the waiting player of each layer."""
        self._rules, self._sides = rules, sides
        self._counts = [kernels.lay_out_rows(*side, _NO_STARTS) for side in sides]
        self.shares = sum(self._counts)
        sizes = [
            count * VALUE_BYTES + len(mover.lowest) * len(waiting.lowest) * _START_BYTES
            for count, (mover, waiting) in zip(self._counts, sides, strict=True)
        ]
        self.size = max(map(sum, pairwise(sizes)))
        self._blocks = self.shares / WIDTH + sum(map(_row_count, sides)) / 2

    @classmethod
    def within(
        cls,
        rules: Rules,
        mover: Standing,
        waiting: Standing,
        *,
        most_bytes: float = math.inf,
        most_steps: float = math.inf,
    ) -> "Duel | None":
        """The game in which `mover` starts a turn, or None if it is beyond one of the limits.

        A step is the work of one hold and one roll in a block of sixteen deficits.
        """
        most_blocks = most_steps / (len(hands_of(rules.dice).holds) * rules.rolls)
        players = [_reachable(rules, mover), _reachable(rules, waiting)]
        sides = [(next(players[0]), next(players[1]))]
        while sides[-1][0].at.filled[0] != rules.scoring.all_boxes:
            sides.append((sides[-1][1], next(players[(len(sides) - 1) % 2])))
            # Most games are far too large, and this shows it after only a few turns.
            if _row_count(sides[-1]) > min(most_blocks * 2, most_bytes / (WIDTH * VALUE_BYTES)):
                return None
        duel = cls(rules, sides)
        return duel if duel.size <= most_bytes and duel._blocks <= most_blocks else None

    def solve(self, jobs: int, advance: Callable[[int], object] = lambda shares: None) -> Solved:
        """Solve the layers from the last to the first. `advance` is told of the positions done."""
        layer = later = self._new_layer(len(self._sides) - 1)
        self._solve_part(layer, later, np.arange(0))  # compiles or loads the kernels
        started = time.perf_counter()
        with ThreadPoolExecutor(jobs) as threads:
            for number in reversed(range(len(self._sides))):
                later = layer  # this frees the layer after it, before the new one is made
                layer = self._new_layer(number)
                others = np.arange(len(layer.waiting.lowest))
                parts = math.ceil(len(layer.shares) / WIDTH / _BLOCKS_A_TASK)
                tasks = np.array_split(others, min(max(parts, jobs), len(others)))
                for done in threads.map(partial(self._solve_part, layer, later), tasks):
                    advance(len(layer.shares) * done // len(others))
        seconds = time.perf_counter() - started
        return Solved(1 - float(layer.shares[-1]) / SURE, self._endings(layer, later), seconds)

    def _new_layer(self, number: int) -> Layer:
        mover, waiting = self._sides[number]
        starts = np.empty((len(mover.lowest), len(waiting.lowest)), np.int64)
        count = kernels.lay_out_rows(mover, waiting, starts)
        return Layer(mover, waiting, starts, np.zeros(count, np.float32))

    def _solve_part(self, layer: Layer, later: Layer, others: Ints) -> int:
        rules = self._rules
        lattice, table = hands_of(rules.dice).lattice, lay_out(rules)
        scratch = new_workspace(lattice, table), new_links(rules)
        kernels.solve_layer(rules.scoring, lattice, table, *scratch, layer, later, others)
        return len(others)

    def _endings(self, first: Layer, second: Layer) -> Floats:
        links = new_links(self._rules)[: second.waiting.saved_counts]
        kernels.link_turn(first, second, 0, 0, first.waiting.saved_counts - 1, links)
        start, length, shift = np.moveaxis(links, 2, 0)[:, :, None]
        extras = np.arange(lay_out(self._rules).lives)[:, None] * self._rules.extra_yatzy
        shares = second.shares[start + np.clip(-shift - extras, 0, np.maximum(length - 1, 0))]
        return np.where(length > 0, shares / np.float32(SURE), -np.inf)


def _row_count(side: tuple[Reachable, Reachable]) -> int:
    return math.prod(len(player.lowest) * player.saved_counts for player in side)


def _reachable(rules: Rules, standing: Standing) -> Iterator[Reachable]:
    """The states that a player can be in now, after one more turn, after two, and so on."""
    table, at = lay_out(rules), standing.at
    lowest = highest = standing.total.astype(np.int64)
    saved_counts = int(at.rolls_left[0]) + 1
    while True:
        indices = np.full((len(lowest), len(table.entry_points)), -1, np.int32)
        gains, leads_to = np.zeros_like(indices), indices.copy()
        kernels.list_endings(rules.scoring, table, at, indices, gains)
        rows, entries = usable = np.nonzero(indices >= 0)
        later, leads_to[usable] = np.unique(indices[usable], return_inverse=True)
        to_come = most_to_come(rules, at.filled)
        yield Reachable(at, lowest, highest, to_come, saved_counts, leads_to, gains)

        least, most = np.full(len(later), np.iinfo(np.int32).max), np.zeros(len(later), np.int64)
        extras = at.live[rows] * rules.extra_yatzy
        np.minimum.at(least, leads_to[usable], lowest[rows] + gains[rows, entries])
        np.maximum.at(most, leads_to[usable], highest[rows] + gains[rows, entries] + extras)
        at, lowest, highest = states_at(rules, later), least, most
        saved_counts += rules.rerolls() * rules.saved_rolls
