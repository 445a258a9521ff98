import json

import gymnasium
import pytest
from helpers import ROOT
from hypothesis import given, settings
from policies import YATZY, Linear, episodes_of
from random_rules import small_rules

from yatzy_sim import View, advise, evaluate, exact, load_rules, review, solve, tournament
from yatzy_sim.solver.tables import table_path

LABELLED = 'extends = "yacht"\n[boxes]\nfull_house = { label = "Kåk på 5" }\n'
FIRST_ROLL = "".join(
    f"{box}.first_roll = 5\n"
    for box in ("full_house", "four_of_a_kind", "small_straight", "large_straight")
)


@pytest.mark.parametrize(
    ("card", "change", "optimum"),
    [
        ("yacht", "rolls = 1", 80.2800),
        ("yacht", "rolls = 2", 125.8995),
        ("yacht", "rolls = 4", 202.2509),
        ("yacht", "rolls = 5", 229.8654),
        ("yacht", 'boxes.yatzy.points = "all dice + 40"', 169.7573),
        ("yacht", 'boxes.chance.points = "all dice x 2"', 191.0947),
        ("yacht", f"[boxes]\n{FIRST_ROLL}", 168.8419),
        ("yacht", 'boxes.high = { needs = "total 25 or more", points = 30 }', 196.4992),
        ("yacht", "boxes.chance.from_turn = 8", 165.0364),
        pytest.param("scandinavian", "boxes.chance.from_turn = 8", 247.693, marks=pytest.mark.slow),
    ],
)
def test_known_optima(write, card, change, optimum):
    rules = write("house.toml", f'extends = "{card}"\n{change}')
    assert solve(rules).expected_score == pytest.approx(optimum, abs=0.0005)


@pytest.mark.slow
@settings(max_examples=12)
@given(small_rules())
def test_every_bot_and_tool_works_with_random_rules(rules):
    optimum = solve(rules).expected_score
    for bot in ("greedy", "bonus-pace", "par", "optimal", "random", "reach:target=20"):
        played = evaluate(bot, games=200, rules=rules, luck_adjust=True)
        assert played.adjusted_mean <= optimum + 1e-3
        assert abs(played.mean - played.adjusted_mean) <= 3 * (played.ci95 + played.adjusted_ci95)
    assert evaluate("to-win", games=200, rules=rules, against=["optimal"]).mean > 0.4
    assert exact("optimal", rules=rules, jobs=1).mean == pytest.approx(optimum, abs=1e-3)
    assert review("optimal", games=20, rules=rules, jobs=1).loss < 1e-3

    rolls_left = rules.rolls - 1
    values = [advise(hand, rolls_left=rolls_left, rules=rules)[0].value for hand in rules.hands]
    assert min(values) <= optimum <= max(values)

    envs = gymnasium.make_vec(YATZY, 3, rules=rules, strict=True)
    totals = evaluate(Linear(), games=6, rules=rules).totals.tolist()
    assert episodes_of(envs, Linear().choose_actions, 0, 6) == [(one, one) for one in totals]


@pytest.mark.slow
def test_the_yatzy_box_may_have_any_name(write):
    rules = write(
        "kniffel.toml",
        """
        extends = "yahtzee"
        [boxes]
        yatzy = false
        chance = false
        Kniffel = { needs = "5 alike", points = 50 }
        chance_too = { needs = "anything" }
        """,
    )
    assert solve(rules).expected_score == pytest.approx(254.5877, abs=0.0002)
    ours, theirs = (
        tournament("optimal", games=500, rules=card).summary() for card in (rules, "yahtzee")
    )
    assert ours["yatzy_rate"][0] == theirs["yatzy_rate"][0] > 0


def test_generala_pays_more_for_a_served_hand():
    rules = ROOT / "experiments" / "rules" / "generala.toml"
    served, made = (View.of("13456", rolls_left=left, rules=rules).options for left in (2, 1))
    assert (served["escalera"], made["escalera"], served["full"]) == (25, 20, 0)


def test_a_label_changes_neither_the_names_nor_the_table(write):
    rules = load_rules(write("labelled.toml", LABELLED))
    assert rules.boxes == load_rules("yacht").boxes
    assert table_path(rules) == table_path(load_rules("yacht"))
    first = tournament("greedy", games=20, rules="yacht", out="run").games()
    assert tournament("greedy", games=30, rules=rules, out="run").games()[:20].equals(first)


@pytest.mark.parametrize(
    "words",
    [
        ("rules", "labelled.toml"),
        ("advise", "22555", "--rolls-left", 0, "--rules", "labelled.toml"),
        ("replay", "greedy", "--game", 0, "--rules", "labelled.toml"),
        ("review", "greedy", "-n", 200, "--jobs", 1, "--rules", "labelled.toml"),
    ],
    ids=lambda words: words[0],
)
def test_a_label_is_shown(cli, write, words):
    write("labelled.toml", LABELLED)
    shown = cli(*words).stdout
    assert "Kåk på 5" in shown
    assert words[0] == "rules" or not {"score full_house", "scratch full_house"} & {
        " ".join(pair) for pair in zip(shown.split(), shown.split()[1:], strict=False)
    }


def test_a_label_can_be_typed(cli, write):
    rules = write("labelled.toml", LABELLED)
    words = "advise", "22555", "--rolls-left", 0, "--rules", rules, "--json", "--card"
    by_label, by_name = (cli(*words, f"{box}=19").stdout for box in ("KÅK PÅ 5", "full_house"))
    assert json.loads(by_label) == json.loads(by_name)
    assert "You wrote" not in cli("play", "--rules", rules, "--seed", 1, typed="quit\n").stdout
    assert "Kåk på 5" in cli("play", "--rules", rules, "--seed", 1, typed="kåk på 5\nquit\n").stdout
