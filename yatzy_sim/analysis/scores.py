"""Playing games for their scores alone, as comparing and tuning do."""

from collections.abc import Sequence

import numpy as np

from yatzy_sim.game.rules import Rules
from yatzy_sim.harness.context import JobContext, Party, Setup
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.solver.regrets import PRICED_BATCH, Regrets
from yatzy_sim.solver.tables import table_for, table_if_any
from yatzy_sim.support.arrays import Floats


def scored_setup(rules: Rules, seed: int, entrants: Sequence[Entrant], jobs: int | None) -> Setup:
    """A set-up that is priced if the table can be had."""
    table = table_if_any(rules, "Raw scores are used, which takes many more games.", jobs)
    return Setup.prepare(rules, seed, entrants, jobs, priced=table is not None)


def play_scores(context: JobContext, party: Party, games: range) -> Floats:
    """[2, game]: the totals, and the scores, which are luck-adjusted if the set-up is priced."""
    optimum = context.setup.optimum
    regrets = [] if optimum is None else [Regrets(table_for(context.rules), games)]
    played = context.play(party, games, regrets, PRICED_BATCH * len(regrets))
    totals = np.concatenate([cards.total() for _, (cards,) in played])
    return np.array([totals, totals if optimum is None else optimum - regrets[0].sums], float)
