"""The values that a `ValueStrategy` guesses.

Where the states can be listed, each guess is kept in a table, and is asked for only once. Otherwise
it is kept for a turn.
"""

from collections.abc import Callable

import numpy as np

from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import filled_counts, take_rows
from yatzy_sim.solver.layout import LARGE_BYTES, blank_values, is_within, states_at
from yatzy_sim.solver.lookup_kernels import KNOWN, UNKNOWN, WANTED, mark_wanted
from yatzy_sim.solver.planner import Planner
from yatzy_sim.solver.value_table import ValueTable
from yatzy_sim.support.arrays import Floats, Ints, read_only


class _Guesser:
    """Set `guess`, which gives the points to come, and the most states that it takes `at_once`."""

    guess: Callable[[Positions], Floats]
    at_once: int

    def _parts(self, numbers: Ints) -> list[Ints]:
        return [numbers[one : one + self.at_once] for one in range(0, len(numbers), self.at_once)]


class GuessedTable(ValueTable, _Guesser):
    """Call `cover` on positions before playing them."""

    def __init__(self, rules: Rules) -> None:
        self._values = blank_values(rules)
        super().__init__(rules, read_only(self._values), guessed=True)
        self._covered = np.zeros(len(self._values), np.uint8)
        self._status = np.zeros(len(self._values), np.uint8)
        self._status[self.arrays.rows[-1, 0] :] = KNOWN  # a full card

    def cover(self, at: Positions) -> None:
        """Guess the missing values that these turns need, and add any earned bonus."""
        try:
            if mark_wanted(self.rules.scoring, self.arrays, at, self._covered, self._status):
                for indices in self._parts(np.flatnonzero(self._status == WANTED)):
                    states = states_at(self.rules, indices)
                    self._values[indices] = self.guess(states) + self.earned(states)
                    self._status[indices] = KNOWN
        except BaseException:  # reset, because the caller retries to find the game that fails
            self._covered[:] = 0
            self._status[self._status == WANTED] = UNKNOWN
            raise


class GuessingPlanner(Planner, _Guesser):
    def state_values(self, between_turns: Positions) -> Floats:
        values = self.earned(between_turns)
        for rows in self._parts(
            np.flatnonzero(filled_counts(between_turns) < len(self.rules.boxes))
        ):
            values[rows] += self.guess(take_rows(between_turns, rows))
        return values


def guessed_values(rules: Rules) -> GuessedTable | GuessingPlanner:
    return (GuessedTable if is_within(rules, LARGE_BYTES) else GuessingPlanner)(rules)
