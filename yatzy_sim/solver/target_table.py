"""The best chances of reaching targets, and the moves that have them."""

from collections.abc import Callable

import numpy as np

from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.solver import target_kernels as kernels
from yatzy_sim.solver.goals import goal_values
from yatzy_sim.solver.lane_kernels import WIDTH
from yatzy_sim.solver.layout import lay_out
from yatzy_sim.solver.target_layout import SURE, lay_out_targets
from yatzy_sim.support.arrays import Floats, Ints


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
        self,
        at: Positions,
        needed: Ints,
        weigh: Callable[[Ints], Floats] | None = None,
        *,
        rolling: bool,
    ) -> Floats:
        """[row, action]: the best chance of `needed` more points, laid out as by `goal_values`.

        For an uncertain target, `weigh(rows)[row, k]` says how likely `needed + k` are needed.
        """

        def price(some: Positions, rows: Ints, worth: Floats) -> None:
            weights = _in_blocks(weigh(rows) if weigh else np.empty((0, 0)))
            kernels.price_chances(
                *self._arrays, some, needed[rows].astype(np.int64), weights, worth
            )

        chances = goal_values(self.rules, at, price, rolling=rolling)
        chances /= SURE
        return chances


def _in_blocks(weights: Floats) -> Floats:
    """[row, block, lane], with a block to spare."""
    rows, count = weights.shape
    blocks = -(-count // WIDTH) + 1
    padded = np.zeros((rows, blocks * WIDTH), np.float32)
    padded[:, :count] = weights
    return padded.reshape(rows, blocks, WIDTH)
