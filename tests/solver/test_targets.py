import json
import pickle

import numpy as np
import oracle
import pytest
from helpers import SMALL_RULES
from hypothesis import given, settings
from random_rules import rules_from, small_rules

from yatzy_sim import (
    InputError,
    States,
    View,
    Views,
    advise,
    evaluate,
    exact,
    load_rules,
    solve,
    tournament,
)
from yatzy_sim.solver import tables
from yatzy_sim.solver.tables import table_path

LAST_IS_CHANCE = {box: 0 for box in load_rules("yacht").boxes if box != "chance"}
EVERYTHING = {
    "dice": 3,
    "saved_rolls": True,
    "extra_yatzy": 30,
    "joker": "forced",
    "bonus": {"threshold": 12, "points": 15},
    "boxes": {
        "twos": {"face": 2},
        "fives": {"face": 5},
        "run": {"needs": "3 in a row", "points": 12},
        "yatzy": {"needs": "3 alike", "points": 20},
    },
}


def assert_equals_brute_force(rules):
    (ours,) = solve(rules, target=1).state_chances(States.of({}, rules=rules))
    assert ours == pytest.approx(oracle.best_chances(rules.as_dict(), len(ours)), rel=1e-4, abs=0)
    assert ours[-1] == 0


@pytest.mark.slow
@settings(max_examples=12)
@given(small_rules())
def test_random_rule_sets_against_brute_force(rules):
    assert_equals_brute_force(rules)


@pytest.mark.parametrize("rolls", [1, pytest.param(3, marks=pytest.mark.slow)])
def test_a_bonus_jokers_and_saved_rolls_against_brute_force(rolls):
    assert_equals_brute_force(rules_from(EVERYTHING | {"rolls": rolls}))


@pytest.mark.parametrize(
    ("target", "chance"), [pytest.param(150, 0.73914, marks=pytest.mark.slow), (200, 0.21806)]
)
def test_reach_has_the_known_chance_when_solved_and_when_played(cli, target, chance):
    solved = json.loads(cli("solve", "--rules", "yacht", "--target", target, "--json").stdout)
    assert solved["chance"] == pytest.approx(chance, abs=1e-5)
    totals = evaluate(f"reach:target={target}", games=20_000, rules="yacht").totals
    assert abs(np.mean(totals >= target) - chance) < 4 * (chance * (1 - chance) / 20_000) ** 0.5


@pytest.mark.parametrize("target", [25, 60, 95])
def test_reach_has_its_chance_with_a_bonus_jokers_and_saved_rolls(target):
    rules = rules_from(EVERYTHING)
    chance = solve(rules, target=target).chance
    bold, plain = (
        np.mean(evaluate(bot, games=40_000, rules=rules).totals >= target)
        for bot in (f"reach:target={target}", "optimal")
    )
    assert abs(bold - chance) < 4 * (chance * (1 - chance) / 40_000) ** 0.5
    assert plain < bold


@pytest.mark.parametrize("target", [0, 400])
def test_a_target_that_is_sure_or_lost_is_played_for_the_mean(target):
    bold, plain = (
        evaluate(bot, games=500, rules="yacht").totals
        for bot in (f"reach:target={target}", "optimal")
    )
    assert bold.tolist() == plain.tolist()


def test_advice_is_ranked_by_chance_and_then_by_mean(cli):
    """With one roll left and three sixes held, 29 needs 11 or more from two dice: 3 in 36."""
    moves = advise("55666", rolls_left=1, card=LAST_IS_CHANCE, rules="yacht", target=29)
    assert [(move.move, move.chance) for move in moves[:2]] == [
        ("hold 5 6 6 6", pytest.approx(1 / 6)),
        ("hold 6 6 6", pytest.approx(3 / 36)),
    ]
    lost = [move for move in moves if move.chance == 0]
    assert lost[0].move == "score chance" and lost[0].loss == 0
    card = ",".join(f"{box}=0" for box in LAST_IS_CHANCE)
    words = "advise", "55666", "--rolls-left", 1, "--card", card, "--rules", "yacht", "--target", 29
    assert json.loads(cli(*words, "--json").stdout)["options"][0]["chance"] == moves[0].chance
    assert "16.667%" in cli(*words).stdout


def test_a_bot_can_give_each_game_its_own_target():
    views = Views.of("55666", rolls_left=1, card=LAST_IS_CHANCE, rules="yacht")
    solution = solve("yacht", target=28)
    assert views.dice[solution.best_holds(views)].tolist() == [5, 5, 6, 6, 6]
    assert views.dice[solution.best_holds(views, [30])].tolist() == [6, 6, 6]
    with pytest.raises(InputError, match="one for each game"):
        solution.best_holds(views, [30, 31])
    view = View.of("55666", rolls_left=1, card=LAST_IS_CHANCE, rules="yacht")
    assert pickle.loads(pickle.dumps(solve("yacht", target=30))).best_hold(view) == (6, 6, 6)


@pytest.mark.parametrize("target", [-1, 2.5, "many", True, 10**9])
def test_a_target_is_a_possible_score(target):
    with pytest.raises(InputError, match="target"):
        solve("yacht", target=target)


def test_reach_names_a_bad_target(cli):
    refusal = cli("tournament", "reach:target=-5", "--rules", "yacht", status=2).stderr
    assert "reach: target must be from 0 to 100,000, not -5" in refusal


@pytest.mark.parametrize(
    "words", [("tournament", "reach"), ("advise", "12345", "--rolls-left", 2, "--target", 300)]
)
def test_a_large_table_is_built_only_on_request(cli, words):
    refusal = cli(*words, status=2).stderr
    assert "922 MB" in refusal and "yatzy-sim solve --rules scandinavian --target" in refusal


def test_a_table_that_cannot_fit_is_refused_at_once(cli):
    assert "the limit is 8.0 GB" in cli("solve", "--rules", "maxi", "--target", 5, status=2).stderr


def test_a_table_is_cached_checked_and_alike_on_any_cores(write, monkeypatch):
    monkeypatch.setattr(tables, "LARGE_BYTES", 1_000)
    rules = load_rules(write("small.toml", SMALL_RULES))

    def solve_again(jobs):
        tables._loaded.clear()
        return solve(rules, target=30, allow_large=True, jobs=jobs)

    chance, path = solve_again(1).chance, table_path(rules, "targets-4")
    intact = path.read_bytes()
    assert solve_again(1).seconds is None
    tables._loaded.clear()  # Windows cannot write to a file that is mapped
    path.write_bytes(intact[:99] + bytes([intact[99] ^ 1]) + intact[100:])
    assert solve_again(3).chance == chance and path.read_bytes() == intact
    tables._loaded.clear()


def test_exact_says_why_it_cannot_judge_reach(write):
    rules = write("small.toml", SMALL_RULES)
    assert tournament("reach:target=30", games=50, rules=rules).finished
    with pytest.raises(InputError, match="total"):
        exact("reach:target=30", rules=rules)
