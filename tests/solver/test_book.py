import numpy as np
import pytest
from hypothesis import given, settings
from random_rules import small_rules

from yatzy_sim import load_rules
from yatzy_sim.game import engine
from yatzy_sim.plugins.blame import Blame
from yatzy_sim.plugins.seats import seat
from yatzy_sim.solver.tables import prices_for
from yatzy_sim.strategies import Optimal


class Comparer:
    """Many games at once are played from the book, and pricing always plans afresh."""

    def __init__(self, rules):
        self.prices = prices_for(rules)

    def see_holds(self, decision, holds):
        assert np.array_equal(holds, self.prices.judge_holds(decision.positions, holds).best)

    def see_boxes(self, decision, boxes):
        assert not self.prices.judge_boxes(decision.positions, boxes).regret.any()


def pages_written(rules):
    comparer = Comparer(rules)
    engine.play(rules, [seat(Optimal(), Blame("optimal"))], 0, np.arange(6_000), [comparer])
    return comparer.prices._book._written - 1 if comparer.prices._book else 0


@pytest.mark.parametrize("card", ["scandinavian", "yahtzee", "forced"])
def test_the_book_has_the_moves_of_a_fresh_plan(card):
    assert pages_written(load_rules(card)) > 0


@settings(max_examples=30)
@given(small_rules())
def test_random_rule_sets(rules):
    assert (pages_written(rules) == 0) == rules.saved_rolls
