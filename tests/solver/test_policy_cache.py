import numpy as np
import pytest
from hypothesis import given, settings
from random_rules import small_rules

from yatzy_sim import load_rules
from yatzy_sim.game import engine
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.plugins.host import player_for
from yatzy_sim.solver.tables import table_for
from yatzy_sim.strategies import Optimal


class Comparer:
    """Checks moves from the policy cache against `judge`, which never uses the cache."""

    def __init__(self, rules):
        self.table = table_for(rules)
        self.table.keep_policy_cache()

    def __call__(self, decision, moves):
        values = self.table.evaluate_moves(decision, moves)
        assert not values.regret.any()
        assert decision.kind == "box" or np.array_equal(moves, values.best)


def plans_cached(rules):
    comparer = Comparer(rules)
    engine.play(
        rules, [player_for(Optimal(), ErrorWriter("optimal"))], 0, np.arange(6_000), [comparer]
    )
    return np.count_nonzero(comparer.table._policy._plans[:, 0]) if comparer.table._policy else 0


@pytest.mark.parametrize(
    "card", [pytest.param("scandinavian", marks=pytest.mark.slow), "yahtzee", "forced"]
)
def test_cached_moves_equal_newly_planned_ones(card):
    assert plans_cached(load_rules(card)) > 0


@settings(max_examples=30)
@given(small_rules())
def test_random_rule_sets(rules):
    first_roll = any(box.first_roll for box in rules.definitions)
    assert (plans_cached(rules) == 0) == (
        rules.saved_rolls or first_roll or rules.rolls not in (2, 3)
    )
