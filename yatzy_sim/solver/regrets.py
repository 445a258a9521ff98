"""Adding up what a game's moves lose, from which its luck-adjusted score follows."""

import numpy as np

from yatzy_sim.game.state import Decision
from yatzy_sim.solver.value_table import MoveValues, ValueTable
from yatzy_sim.support.arrays import Ints

# Pricing shares a plan among the games of a batch, as `optimal` does.
PRICED_BATCH = 240_000


class Regrets:
    """Sums, for each game of a chunk, how far its moves fell short of the best ones."""

    def __init__(self, table: ValueTable, games: range) -> None:
        self.table = table
        self._first = games.start
        self.sums = np.zeros(len(games))

    def __call__(self, decision: Decision, moves: Ints) -> None:
        self.note(decision, moves, self.table.judge(decision, moves))

    def note(self, decision: Decision, moves: Ints, values: MoveValues) -> None:
        self.sums[decision.games - self._first] += values.regret
