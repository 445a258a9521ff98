"""Playing for the win: for the mean, then by means and variances, and last by distributions."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Cards, Decision, take_rows
from yatzy_sim.solver.action_values import optimal_actions
from yatzy_sim.solver.goals import likeliest_actions
from yatzy_sim.solver.risk import risk_of
from yatzy_sim.solver.tables import target_table_for
from yatzy_sim.solver.target_layout import bytes_by_turns
from yatzy_sim.solver.target_table import Rival
from yatzy_sim.solver.value_table import ValueTable
from yatzy_sim.support.arrays import Floats, Ints

# The endgame is as many turns as a target table of this size covers, which takes seconds to build.
_ENDGAME_BYTES = 40_000_000

# Heeding the score before this share of the game is left takes long, and hardly wins any more.
_CHASED_SHARE = 0.35


def winning_actions(table: ValueTable, decision: Decision, *, rolling: bool) -> Ints:
    """[row]: the action most likely to win against the decision's opponents."""
    cards, rules, rows = decision.cards, table.rules, decision.rows
    assert cards
    played = [np.bitwise_count(one.positions.filled[rows]) for one in decision.opponents]
    most_left = len(rules.boxes) - np.min([decision.turns, *played], axis=0)
    is_late = most_left <= endgame_turns(rules)
    is_early = ~is_late & (most_left > _CHASED_SHARE * len(rules.boxes))
    actions = np.empty(len(rows), np.intp)
    for wanted, choose in (
        (is_early, _by_mean),
        (~is_early & ~is_late, _by_outlook),
        (is_late, _by_distributions),
    ):
        if wanted.any():
            actions[wanted] = choose(table, cards, decision.opponents, rows[wanted], rolling)
    return actions


@lru_cache(maxsize=8)
def endgame_turns(rules: Rules) -> int:
    return max(int(np.sum(bytes_by_turns(rules) <= _ENDGAME_BYTES)) - 1, 1)


def outlook(table: ValueTable, opponents: Sequence[Cards], rows: Ints) -> tuple[Floats, Floats]:
    """[row, opponent]: the mean and the variance of its final score under optimal play."""
    means, variances = np.empty((2, len(rows), len(opponents)))
    for place, cards in enumerate(opponents):
        at = take_rows(cards.positions, rows)
        means[:, place] = cards.scored[rows] + table.arrays.values[table.find_states(at)]
        variances[:, place] = risk_of(table).state_variances(at)
    return means, variances


def _by_mean(
    table: ValueTable, cards: Cards, opponents: Sequence[Cards], rows: Ints, rolling: bool
) -> Ints:
    return optimal_actions(table, take_rows(cards.positions, rows), rolling=rolling)


def _by_outlook(
    table: ValueTable, cards: Cards, opponents: Sequence[Cards], rows: Ints, rolling: bool
) -> Ints:
    """Chase the opponent who is best placed."""
    means, variances = outlook(table, opponents, rows)
    leader = np.arange(len(rows)), means.argmax(axis=1)
    at, needed = take_rows(cards.positions, rows), means[leader] - cards.scored[rows]
    return risk_of(table).chase(at, needed, variances[leader], rolling=rolling)


def _by_distributions(
    table: ValueTable, cards: Cards, opponents: Sequence[Cards], rows: Ints, rolling: bool
) -> Ints:
    """Play for every score that may turn out to be needed, each as much as it is likely to."""
    targets = target_table_for(table.rules, endgame_turns(table.rules), allow_large=True)
    totals = [other.total()[rows] for other in opponents]
    best, at = np.max(totals, axis=0), take_rows(cards.positions, rows)
    rivals = [
        Rival(take_rows(other.positions, rows), best - total)
        for other, total in zip(opponents, totals, strict=True)
    ]
    chances = targets.action_chances(at, best - cards.total()[rows], rivals, rolling=rolling)
    return likeliest_actions(table, at, chances, rolling=rolling)
