"""Cards side by side, and rules that are given as a dict."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL_RULES

from yatzy_sim import (
    InputError,
    advise,
    compare_rules,
    exact,
    load_rules,
    tournament,
)
from yatzy_sim.support.text import shell_words

FAMILY = {
    "extends": "scandinavian",
    "boxes": {
        "full_house": {"points": 25},
        "three_of_a_kind": {"points": "all dice"},
        "small_straight": {"needs": "4 in a row", "points": 15},
    },
}


@pytest.fixture
def small(write):
    return write("small.toml", SMALL_RULES)


@pytest.mark.slow
def test_a_familys_card(cli):
    printed = json.loads(cli("rules", "scandinavian", json.dumps(FAMILY), "--json").stdout)
    usual, family = printed["cards"]
    assert family["expected_score"] == pytest.approx(268.15, abs=0.005)
    assert family["difference"] == pytest.approx(268.15 - 248.44, abs=0.01)
    assert usual["bonus_rate"] == pytest.approx(exact("optimal").bonus_rate, abs=1e-5)
    assert 0 < family["cost_of_not_adapting"] < family["difference"]


def test_the_figures_agree_with_exact_evaluation(small):
    first = load_rules(small)
    vary = {"boxes.yatzy.points": np.array([20, 90])}
    base, same, richer = compare_rules(small, vary=vary).cards
    assert vars(same) == vars(base) | {"name": "boxes.yatzy.points=20"}
    assert (base.difference, base.openings_changed, base.cost_of_not_adapting) == (0, 0, 0)

    changed = load_rules({"extends": small, "boxes": {"yatzy": {"points": 90}}})
    best = exact("optimal", rules=changed)
    assert richer.expected_score == pytest.approx(best.mean, abs=1e-4)
    assert richer.bonus_rate == pytest.approx(best.bonus_rate, abs=1e-6)
    # Playing as before gets each Yatzy of the old card, for 70 points more.
    games = tournament("optimal", rules=small, games=400_000).games()
    unadapted = (games["total"] + 70 * (games["yatzy"] > 0)).mean()
    assert richer.cost_of_not_adapting == pytest.approx(best.mean - unadapted, abs=0.25)
    assert richer.cost_of_not_adapting > 20 * richer.ci95

    assert richer.openings_changed == len(richer.openings) > 0
    for opening in richer.openings:
        was, now = (advise(opening.dice, rolls_left=2, rules=one)[0] for one in (first, changed))
        assert (opening.was, opening.now) == (str(was), str(now)) and was.move != now.move


@pytest.mark.parametrize(
    ("change", "has_cost", "has_openings"),
    [
        ("bonus.threshold=15", True, True),
        ("bonus=false", True, True),
        ("rolls=2", True, True),
        ("extra_yatzy=50", True, True),
        ("rolls=4", False, True),
        ("saved_rolls=true", False, True),
        ("forced_order=TRUE", False, True),
        ("boxes.pair=false", False, True),
        ("boxes.twos.face=3", False, True),
        ("dice=4", False, False),
    ],
)
def test_the_cost_is_null_where_the_advice_cannot_be_followed(
    cli, small, change, has_cost, has_openings
):
    _, card = json.loads(cli("rules", small, "--vary", change, "--json").stdout)["cards"]
    assert (card["cost_of_not_adapting"] is not None) == has_cost
    assert (card["openings_changed"] is not None) == has_openings
    assert (card["bonus_rate"] is None) == (change == "bonus=false")


def test_the_text_has_a_row_for_each_combination(cli, small):
    text = cli("rules", small, "--vary", "bonus.points=5,40", "--vary", "rolls=2,3").stdout
    assert [line.split("  ")[0] for line in text.splitlines()[1:6]] == [
        "small",
        *(f"bonus.points={points}, rolls={rolls}" for points in (5, 40) for rolls in (2, 3)),
    ]
    assert "The openings that change most under bonus.points=40, rolls=3" in text


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--vary bonus.pionts=3", "Did you mean 'points'?"),
        ("--vary boxes.twoz.face=3", "Did you mean 'twos'?"),
        ("--vary bonus.points=many", "Expected a whole number"),
        ("--vary bonus.points", "Write it as key=a,b,c"),
        ("--vary bonus=false --vary bonus.points=3", "must be a table"),
        (f"--vary bonus.points={','.join(map(str, range(40)))}", "2 to 32 rule sets, not 41"),
        ("yacht maxi", "yatzy-sim solve --rules maxi"),
    ],
)
def test_a_comparison_that_is_refused(cli, words, expected):
    assert expected in cli("rules", *words.split(), status=2).stderr


def test_cards_of_one_name_are_told_apart_by_their_files(write):
    files = [write(name, f'name = "ours"\n{SMALL_RULES}') for name in ("a.toml", "b.toml")]
    assert [card.name for card in compare_rules(files).cards] == files


def test_a_dict_is_a_card_that_printed_commands_can_name(cli, small):
    rules = load_rules({"extends": Path(small), "bonus": {"points": 99}})
    assert rules.bonus_points == 99 and load_rules(rules.as_dict()) == rules
    run = tournament("greedy", rules=rules, games=5, out="run")
    assert shell_words("--rules", rules.source) in run.manifest.command(run.path)
    words = ["greedy", "--rules", rules.source, "-n", 6, "--out", "run"]
    assert "Continuing run" in cli("tournament", *words).stderr
    with pytest.raises(InputError, match="Did you mean 'dice'"):
        load_rules({"dise": 5})


def test_a_notebook_shows_advice_and_a_card_as_tables():
    moves = advise("22555", rolls_left=1, rules="yacht")
    assert isinstance(moves, list) and repr(moves) == repr(list(moves))
    assert moves._repr_html_().count("<tr>") == 2 * (len(moves) + 1)  # values, and reasons
    rules = load_rules({"dice": 2, "boxes": {"<b>": {"needs": "2 alike"}}})
    assert "&lt;b&gt;" in rules._repr_html_() and "<table>" in rules._repr_html_()


@pytest.mark.parametrize(
    "more", [{}, {"saved_rolls": True}, {"extra_yatzy": 30, "joker": "forced"}, {"rolls": 1}]
)
def test_the_bonus_rate_is_exact_where_a_fraction_of_a_point_changes_the_play(more):
    boxes = {"twos": {"face": 2}, "sixes": {"face": 6}, "yatzy": {"needs": "3 alike", "points": 20}}
    rules = {"dice": 3, "bonus": {"threshold": 16, "points": 10}, "boxes": boxes} | more
    rate = compare_rules([rules], vary={"bonus.points": [11]}).cards[0].bonus_rate
    assert rate == pytest.approx(exact("optimal", rules=rules).bonus_rate, abs=1e-6)
    assert more or rate == pytest.approx(0.3379, abs=5e-5)
