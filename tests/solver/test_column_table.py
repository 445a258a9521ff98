"""Exact play on rules with columns."""

import random
from pathlib import Path

import column_oracle
import numpy as np
import pytest
from helpers import slow_case
from random_rules import random_grid, rules_from

from yatzy_sim import InputError, View, advise, evaluate, load_rules, outcomes, solve
from yatzy_sim.game import engine
from yatzy_sim.solver.columns.states import state_index
from yatzy_sim.solver.tables import table_for
from yatzy_sim.solver.values import Regrets

RULES = Path(__file__).parents[1] / "column_rules"
ONLY_FREE = {"extends": "yamb", "columns": dict.fromkeys(["down", "up", "announced"], False)}


@pytest.mark.parametrize(
    ("rules", "optimum"),
    [
        ("kismet", 315.1800),
        ({"extends": "kismet", "boxes": {"straight": {"points": 40}}}, 322.1887),
        ({"extends": "balut", "awards": False}, 433.3471),
        (RULES / "tiny_up.toml", 8.323905),
        (RULES / "tiny_down.toml", 11.282133),
        (RULES / "tiny_three.toml", 35.527915),
        slow_case(RULES / "announced.toml", 160.0198),
        slow_case(RULES / "four_columns.toml", 510.5940),
        slow_case(RULES / "doubled.toml", 446.1624),
        slow_case(ONLY_FREE, 292.5062),
    ],
)
def test_the_optima_of_a_separate_solver(rules, optimum):
    assert solve(rules).expected_score == pytest.approx(optimum, abs=0.001)


def small_random_rules(seed, count):
    """Those whose every card the oracle can try in about a second."""
    rng = random.Random(seed)
    while count:
        rules = rules_from(random_grid(rng))
        ways = [len(np.unique(points)) + 1 for points in rules.variant_points.T]
        if np.prod(ways) * len(rules.hands) * (1 + 5 * rules.saved_rolls) < 60_000:
            count -= 1
            yield rules


@pytest.mark.parametrize("seed", [0, 1, *map(slow_case, range(2, 12))])
def test_random_rules_have_the_oracles_optimum_and_optimal_play_has_no_regret(seed):
    for rules in small_random_rules(seed, 6):
        table = table_for(rules)
        assert table.expected_score == pytest.approx(
            column_oracle.best_mean(rules.as_dict()), abs=2e-4
        )
        regrets = Regrets(table, range(2_000))
        (cards,) = engine.play(rules, [table], 0, np.arange(2_000), [regrets])
        assert not regrets.sums.any()
        assert abs(cards.total().mean() - table.expected_score) <= 0.01 + cards.total().std() / 10


@pytest.mark.parametrize("rules", ["tiny_three.toml", "tiny_up.toml"])
def test_the_optimum_less_the_regret_is_a_weak_bots_mean(rules):
    found = evaluate("greedy", rules=RULES / rules, games=40_000, luck_adjust=True)
    assert abs(found.mean - found.adjusted_mean) < 2 * (found.ci95 + found.adjusted_ci95)
    assert found.adjusted_mean < solve(RULES / rules).expected_score - 1


@pytest.mark.parametrize("rules", ["yamb", "triple", "balut", RULES / "half_balut.toml"])
def test_rules_with_too_many_states_are_refused(rules):
    with pytest.raises(InputError, match=r"beyond the solver.*more than 20,000,000 states"):
        solve(rules, allow_large=True)


def test_states_with_the_same_future_are_merged():
    assert state_index(load_rules({"extends": "balut", "awards": False})).start[-1] == 5**7
    assert state_index(load_rules(RULES / "doubled.toml")).start[-1] < 1.2 * 1_500_000


def test_advice_has_the_announcements_and_their_mean_is_the_optimum():
    rules = load_rules(RULES / "tiny_three.toml")
    best = {dice: advise(dice, rolls_left=2, rules=rules)[0] for dice in rules.hands}
    mean = sum(chance * best[dice].value for dice, chance in outcomes((), rules).items())
    assert mean == pytest.approx(35.527915, abs=1e-4)
    dice = next(dice for dice, move in best.items() if move.move == "announce sixes_announced")
    after = advise(dice, rolls_left=2, rules=rules, card="announced=sixes_announced")
    assert after[0].value == best[dice].value


def test_where_a_box_must_be_announced_no_other_move_has_a_value():
    rules = load_rules(RULES / "tiny_three.toml")
    view = View.of("16", rules=rules, card="ones_down=0,sixes_down=0,ones_up=0,sixes_up=0")
    assert set(solve(rules).move_values(view)) == {
        "announce ones_announced",
        "announce sixes_announced",
    }
