"""Playing to win against opponents, and playing to pass a score.

A game has three stages. Early turns maximise the expected score. Middle turns estimate the chance
to win from each player's mean and variance. The last turns use a target table.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Cards, Decision, take_rows
from yatzy_sim.solver import goal_kernels as kernels
from yatzy_sim.solver.goals import Rival, best_actions, goal_values, likeliest_actions
from yatzy_sim.solver.layout import bytes_by_turns
from yatzy_sim.solver.plan_kernels import new_workspace
from yatzy_sim.solver.tables import target_table_for, turns_backward
from yatzy_sim.solver.value_table import ValueTable, optimal_actions
from yatzy_sim.support.arrays import Floats, Ints

# With more states than this, exact variances would take minutes. Each open box is then assumed to
# have a standard deviation of this share of a box's mean score, as it has in smaller rule sets.
_MOST_VARIANCES = 4_000_000
_SPREAD_OF_A_BOX = 0.6

# The endgame is as many turns as a target table of this size covers, which takes seconds to build.
_ENDGAME_BYTES = 40_000_000

# The middle stage starts when this share of the turns is left. An earlier start gains few wins.
_MIDDLE_SHARE = 0.35


class Risk:
    """The variance of every state under optimal play, and the moves that it suggests."""

    def __init__(self, table: ValueTable) -> None:
        self._table = table
        rules, arrays = table.rules, table.arrays
        lattice = hands_of(rules.dice).lattice
        exact = len(arrays.values) <= _MOST_VARIANCES
        self._variances = np.zeros(len(arrays.values) if exact else 0, np.float32)
        self._box_variance = 0.0
        if exact:
            spaces = new_workspace(lattice, arrays), new_workspace(lattice, arrays)
            for sets in turns_backward(rules):
                kernels.solve_variances(
                    rules.scoring, lattice, arrays, *spaces, sets, self._variances
                )
        else:
            self._box_variance = (_SPREAD_OF_A_BOX * table.expected_score / len(rules.boxes)) ** 2

    def state_variances(self, between_turns: Positions) -> Floats:
        if len(self._variances):
            return self._variances.take(self._table.find_states(between_turns))
        return self._open_boxes(between_turns) * self._box_variance

    def chase(self, at: Positions, needed: Floats, variance: Floats, *, rolling: bool) -> Ints:
        """The actions most likely to beat a score with the mean `needed` and this `variance`."""
        rules, arrays = self._table.rules, self._table.arrays
        unsettled = variance + (self._open_boxes(at) - 1) * self._box_variance

        def evaluate(some: Positions, rows: Ints, endings: Floats) -> None:
            goal = needed[rows], unsettled[rows]
            kernels.evaluate_odds(
                rules.scoring, arrays, self._variances, some, *goal, rolling, endings
            )

        return best_actions(rules, goal_values(rules, at, evaluate, rolling=rolling))[0]

    def _open_boxes(self, at: Positions) -> Floats:
        return len(self._table.rules.boxes) - np.bitwise_count(at.filled).astype(np.float64)


@lru_cache(maxsize=2)
def risk_of(table: ValueTable) -> Risk:
    return Risk(table)


def winning_actions(table: ValueTable, decision: Decision, *, rolling: bool) -> Ints:
    """[row]: the action most likely to win against the decision's opponents."""
    cards, rules, rows = decision.cards, table.rules, decision.rows
    assert cards
    played = [np.bitwise_count(one.positions.filled[rows]) for one in decision.opponents]
    most_left = len(rules.boxes) - np.min([decision.turns, *played], axis=0)
    is_late = most_left <= endgame_turns(rules)
    is_early = ~is_late & (most_left > _MIDDLE_SHARE * len(rules.boxes))
    actions = np.empty(len(rows), np.intp)
    if is_early.any():
        at = take_rows(cards.positions, rows[is_early])
        actions[is_early] = optimal_actions(table, at, rolling=rolling)
    for wanted, choose in ((~is_early & ~is_late, _by_outlook), (is_late, _by_distributions)):
        if wanted.any():
            actions[wanted] = choose(table, cards, decision.opponents, rows[wanted], rolling)
    return actions


@lru_cache(maxsize=8)
def endgame_turns(rules: Rules) -> int:
    return max(int(np.sum(bytes_by_turns(rules) <= _ENDGAME_BYTES)) - 1, 1)


def outlook(table: ValueTable, opponents: Sequence[Cards], rows: Ints) -> tuple[Floats, Floats]:
    """[row, opponent]: the mean and the variance of its final score under optimal play."""
    means, variances = np.empty((2, len(rows), len(opponents)))
    for index, cards in enumerate(opponents):
        at = take_rows(cards.positions, rows)
        means[:, index] = cards.scored[rows] + table.arrays.values[table.find_states(at)]
        variances[:, index] = risk_of(table).state_variances(at)
    return means, variances


def _by_outlook(
    table: ValueTable, cards: Cards, opponents: Sequence[Cards], rows: Ints, rolling: bool
) -> Ints:
    """Try to beat the opponent with the highest expected final score."""
    means, variances = outlook(table, opponents, rows)
    leader = np.arange(len(rows)), means.argmax(axis=1)
    at, needed = take_rows(cards.positions, rows), means[leader] - cards.scored[rows]
    return risk_of(table).chase(at, needed, variances[leader], rolling=rolling)


def _by_distributions(
    table: ValueTable, cards: Cards, opponents: Sequence[Cards], rows: Ints, rolling: bool
) -> Ints:
    """Maximise the chance to win, weighting each target by how likely it is to be needed."""
    targets = target_table_for(table.rules, endgame_turns(table.rules), allow_large=True)
    totals = [other.total()[rows] for other in opponents]
    best, at = np.max(totals, axis=0), take_rows(cards.positions, rows)
    rivals = [
        Rival(take_rows(other.positions, rows), best - total)
        for other, total in zip(opponents, totals, strict=True)
    ]
    chances = targets.action_chances(at, best - cards.total()[rows], rivals, rolling=rolling)
    return likeliest_actions(table, at, chances, rolling=rolling)
