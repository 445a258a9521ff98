"""Planning turns from the value of a state alone, as value bots and learned values do."""

from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL_RULES, slow_case
from hypothesis import given, settings
from random_rules import small_rules

from yatzy_sim import States, StrategyError, ValueStrategy, evaluate, load_rules, solve
from yatzy_sim.game import engine
from yatzy_sim.game.state import take_rows
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.plugins.host import player_for
from yatzy_sim.solver import planner
from yatzy_sim.solver.tables import table_for
from yatzy_sim.strategies import Random

RULES = Path(__file__).parents[1] / "column_rules"


class Copying(planner.Planner):
    def state_values(self, between_turns):
        return table_for(self.rules).state_values(between_turns)


class Perfect(ValueStrategy):
    def value(self, states):
        assert states.open.any(axis=1).all()
        return solve(states.rules).state_values(states)


def check_against_the_table(rules, games):
    table, copy = table_for(rules), Copying(rules)

    def check(decision, moves):
        at = decision.positions
        np.testing.assert_allclose(copy.action_values(at), table.action_values(at), atol=2e-3)
        if decision.kind == "box":
            assert abs(copy.turn_errors(decision)).max() < 2e-3
            first = take_rows(at, np.arange(1))
            assert (copy.box_values(first) == copy.box_values(at)[:1]).all()

    engine.play(rules, [player_for(Random(), ErrorWriter("random"))], 0, np.arange(games), [check])


@settings(max_examples=25)
@given(small_rules())
def test_the_values_of_states_give_the_tables_values_of_moves(rules):
    check_against_the_table(rules, 40)


def test_a_memo_that_overflows_changes_no_value(monkeypatch, write):
    monkeypatch.setattr(planner, "_MEMO_LINES", 16)
    check_against_the_table(
        load_rules({"extends": write("small.toml", SMALL_RULES), "saved_rolls": True}), 200
    )
    check_against_the_table(load_rules("yahtzee"), 20)


@pytest.mark.parametrize("rules", ["tiny_three.toml", slow_case("announced.toml")])
def test_a_perfect_value_bot_is_optimal_with_columns(rules):
    found = evaluate(Perfect(), 300, rules=RULES / rules, luck_adjust=True)
    assert found.adjusted_mean == pytest.approx(solve(RULES / rules).expected_score, abs=1e-3)


@pytest.mark.parametrize("rules", ["maxi", "triple", "yamb", "balut"])
def test_a_value_bot_plays_rules_that_have_no_table(rules):
    par, greedy = (evaluate(bot, 60, rules=rules) for bot in ("par", "greedy"))
    assert par.mean - par.ci95 > greedy.mean + greedy.ci95


def test_a_failing_value_bot_names_a_state_of_large_rules():
    class Broken(ValueStrategy):
        def value(self, states):
            return np.where(states.turn == 4, np.nan, 0)

    with pytest.raises(StrategyError, match=r"(?s)game 0.*turn 3.*returned nan.*turn=4"):
        evaluate(Broken(), 5, rules="balut")


def test_states_have_the_sums_of_the_terms():
    card = {"ones_down": 3, "max_free": 26, "min_free": 8, "sixes_free": 24}
    states = States.of(card, "yamb")
    sums = {name: int(tally[0]) for name, tally in states.tallies.items() if tally[0]}
    assert sums == {"upper_down": 3, "times_down": 3, "upper_free": 24, "gap_free": 18}
    assert (states.upper_total[0], states.bonus_needed[0], states.turn[0]) == (27, 213, 5)
    assert not States.of().tallies
