"""The optimal table of rules with columns."""

import numpy as np

from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import blank_positions
from yatzy_sim.solver.columns import lookup_kernels
from yatzy_sim.solver.columns.states import state_index
from yatzy_sim.solver.planner import Planner
from yatzy_sim.support.arrays import Floats, Ints


class ColumnTable(Planner):
    """Exact values for rules with a grid.

    The table leaves out what the terms have paid so far, so that states which differ only in that
    are one.
    """

    def __init__(self, rules: Rules, values: Floats, seconds: float | None = None) -> None:
        super().__init__(rules, seconds)
        index = state_index(rules)
        assert index
        self._index, self._values = index, values

    def state_values(self, between_turns: Positions) -> Floats:
        numbers = np.empty(len(between_turns.hand), np.intp)
        lookup_kernels.find_states(self.rules.scoring, self._index, between_turns, numbers)
        return self._values.take(numbers) + self.earned(between_turns)

    def solve(self, numbers: Ints, values: Floats) -> None:
        """Fill in the `values` of these states. Those with one more box must be solved already."""
        at = blank_positions(self.rules, len(numbers))
        slots = np.searchsorted(self._index.start, numbers.astype(np.int32), "right") - 1
        lookup_kernels.list_states(self.rules.scoring, self._index, slots, numbers, at)
        at.rolls_left[:] += self.rules.rerolls()
        values[numbers] = self.first_rolls(at)[1] - self.earned(at)
