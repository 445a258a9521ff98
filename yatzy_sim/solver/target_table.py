"""The best chances of reaching targets, and the moves that have them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import take_rows
from yatzy_sim.solver import target_kernels as kernels
from yatzy_sim.solver.goals import goal_values
from yatzy_sim.solver.lane_kernels import WIDTH
from yatzy_sim.solver.layout import lay_out
from yatzy_sim.solver.target_layout import SURE, lay_out_targets
from yatzy_sim.support.arrays import Floats, Ints

_ONE_TARGET = np.empty((0, 0, WIDTH), np.float32)  # no weights


class Rival(NamedTuple):
    """Another player, between turns."""

    at: Positions
    behind: Ints  # [row]: its points to the best total among the rivals


class TargetTable:
    """For each state with at most `turns` to go, the best chance of every number of points."""

    def __init__(self, rules: Rules, turns: int, chances: Floats, seconds: float | None) -> None:
        self.rules, self.turns = rules, turns
        self.seconds = seconds  # how long solving took; None for a table from the cache
        self._arrays = rules.scoring, lay_out(rules), lay_out_targets(rules, turns, chances)
        self.longest_row = int(self._arrays[2].rows[:, 1].max())

    def state_chances(self, between_turns: Positions, firsts: Ints, count: int) -> Floats:
        """[row, k]: the best chance of at least `firsts[row] + k` more points."""
        found = np.empty((len(firsts), count), np.float32)
        kernels.read_chances(*self._arrays, between_turns, firsts.astype(np.int64), found)
        found /= SURE
        return found

    def action_chances(
        self, at: Positions, needed: Ints, rivals: Sequence[Rival] = (), *, rolling: bool
    ) -> Floats:
        """[row, action]: the best chance of `needed` more points, laid out as by `goal_values`.

        With `rivals` it is the chance of beating them all, where `needed` draws level with the
        best total so far. Each is taken to pass a score with the best chance that it has of that.
        """

        def price(some: Positions, rows: Ints, worth: Floats) -> None:
            weights = self._weigh_targets(rivals, rows) if rivals else _ONE_TARGET
            kernels.price_chances(
                *self._arrays, some, needed[rows].astype(np.int64), weights, rolling, worth
            )

        chances = goal_values(self.rules, at, price, rolling=rolling)
        chances /= SURE
        return chances

    def _weigh_targets(self, rivals: Sequence[Rival], rows: Ints) -> Floats:
        """[row, block, lane]: how much more of a win each point past a draw with the best is."""
        shape = len(rows), (self.longest_row + 1) // WIDTH + 2, WIDTH  # with a block to spare
        misses = np.full(shape, 0.5, np.float32)  # a tie is half a win
        for at, behind in rivals:
            firsts = behind[rows].astype(np.int64) - 1
            kernels.multiply_misses(*self._arrays, take_rows(at, rows), firsts, misses)
        weights = np.zeros_like(misses)
        np.subtract(misses.ravel()[2:], misses.ravel()[:-2], out=weights.ravel()[:-2])
        return weights
