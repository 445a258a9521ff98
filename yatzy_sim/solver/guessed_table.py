"""A table that is filled by guesses, and only as far as games lead."""

from collections.abc import Callable

import numpy as np

from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.solver.cache import check_listable
from yatzy_sim.solver.guess_kernels import KNOWN, UNKNOWN, WANTED, mark_wanted
from yatzy_sim.solver.layout import blank_values
from yatzy_sim.solver.state_lists import states_at
from yatzy_sim.solver.value_table import ValueTable
from yatzy_sim.support.arrays import Floats, read_only


class GuessedTable(ValueTable):
    """Plays as the optimal table does, in the positions that it has been made to `cover`."""

    def __init__(self, rules: Rules) -> None:
        check_listable(rules, "A ValueStrategy cannot play")
        self._values = blank_values(rules)
        super().__init__(rules, read_only(self._values), guessed=True)
        self._covered = np.zeros(len(self._values), np.uint8)
        self._status = np.zeros(len(self._values), np.uint8)
        self._status[self.arrays.rows[-1, 0] :] = KNOWN  # the full card

    def cover(self, at: Positions, guess: Callable[[Positions], Floats], at_once: int) -> None:
        """Get the values that these turns need from `guess`, which leaves out an earned bonus."""
        try:
            if mark_wanted(self.rules.scoring, self.arrays, at, self._covered, self._status):
                wanted = np.flatnonzero(self._status == WANTED)
                for places in np.split(wanted, range(at_once, len(wanted), at_once)):
                    states = states_at(self.rules, places)
                    self._values[places] = guess(states) + self.earned(states)
                    self._status[places] = KNOWN
        except BaseException:  # fewer games are asked again, to find the one that fails
            self._covered[:] = 0
            self._status[self._status == WANTED] = UNKNOWN
            raise
