import oracle
import pytest
from helpers import ROOT
from hypothesis import given, settings
from random_rules import rules_from, small_rules

from yatzy_sim import evaluate, exact, solve
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.solver.tables import table_for
from yatzy_sim.solver.winning import risk_of

HOUSE = ROOT / "experiments" / "rules"
SLOW = pytest.mark.slow


@pytest.mark.parametrize(
    ("rules", "optimum"),
    [
        ("scandinavian", 248.4400),
        pytest.param(HOUSE / "single-pair.toml", 248.6329, marks=SLOW),
        pytest.param(HOUSE / "either-straight.toml", 247.6294, marks=SLOW),
        pytest.param(HOUSE / "flat-full-house.toml", 251.9139, marks=SLOW),
        ("forced", 150.2168),
        ("classic", 245.8708),
        pytest.param(HOUSE / "free-joker.toml", 254.5896, marks=SLOW),
        ("yahtzee", 254.5877),
        ("yacht", 166.9551),
    ],
)
def test_published_optima_and_the_engine_agree_with_the_solver(rules, optimum):
    assert solve(rules).expected_score == pytest.approx(optimum, abs=0.0002)
    totals = evaluate("optimal", games=10_000, rules=rules).totals
    assert abs(totals.mean() - optimum) < 4 * totals.std(ddof=1) / len(totals) ** 0.5


@pytest.mark.slow
def test_the_free_joker_has_its_published_spread():
    result = exact("optimal", rules=HOUSE / "free-joker.toml")
    assert (result.mean, result.sd) == pytest.approx((254.5896, 59.6117), abs=0.0002)
    assert (result.median, round(result.bonus_rate, 4)) == (248, 0.6812)
    variance = risk_of(table_for(result.rules)).state_variances(Positions.blank(1))
    assert variance[0] ** 0.5 == pytest.approx(result.sd, abs=0.001)


@pytest.mark.parametrize("examples", [8, pytest.param(40, marks=SLOW)])
def test_random_rule_sets_against_brute_force(examples):
    @settings(max_examples=examples)
    @given(small_rules())
    def check(rules):
        optimum = oracle.best_mean(rules.as_dict())
        assert solve(rules).expected_score == pytest.approx(optimum, abs=1e-4)

    check()


@pytest.mark.slow
@pytest.mark.parametrize("saved_rolls", [False, True])
def test_six_dice_against_brute_force(saved_rolls):
    boxes = {"fours": {"face": 4}, "villa": {"needs": "3+3 alike"}, "sixes": {"face": 6}}
    bonus = {"threshold": 34, "points": 20}
    rules = rules_from({"dice": 6, "saved_rolls": saved_rolls, "bonus": bonus, "boxes": boxes})
    optimum = oracle.best_mean(rules.as_dict())
    assert solve(rules).expected_score == pytest.approx(optimum, abs=1e-4)
    played = exact("optimal", rules=rules)
    assert played.mean == pytest.approx(optimum, abs=1e-4)
    variance = risk_of(table_for(rules)).state_variances(Positions.blank(1))
    assert variance[0] ** 0.5 == pytest.approx(played.sd, abs=0.01)


def test_the_number_of_cores_changes_no_value():
    tables = [
        table_for(solve("classic").rules, force=True, jobs=jobs).arrays.values for jobs in (1, 3)
    ]
    assert tables[0].tobytes() == tables[1].tobytes()
