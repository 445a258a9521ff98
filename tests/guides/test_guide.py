import json
import tomllib
from pathlib import Path

import pytest
from helpers import SMALL_RULES

from yatzy_sim import States, advise, exact, guide, load_rules, load_sheet, solve
from yatzy_sim.bots.toolkit import holds
from yatzy_sim.guides import facts, learning
from yatzy_sim.guides.page import _examples
from yatzy_sim.solver.tables import table_for

SMALL = tomllib.loads(SMALL_RULES)


@pytest.fixture
def _few_games(monkeypatch):
    monkeypatch.setattr(learning, "_ROUNDS", (500, 500))
    monkeypatch.setattr(learning, "_TRIAL_GAMES", 2_000)


@pytest.mark.usefixtures("_few_games")
@pytest.mark.slow
def test_the_command_writes_a_page_and_a_sheet_that_has_its_exact_mean(cli, write):
    rules = write("r.toml", SMALL_RULES.replace('"2 alike"', '"2 alike", label = "<b>Par"'))
    words = "guide", "--rules", rules, "--size", 3, "--out", "out", "--json"
    printed = json.loads(cli(*words).stdout)
    assert len(printed["sheet_rules"]) == 3 and min(printed["rule_gains"]) > 0
    assert printed["sheet_mean"] == pytest.approx(
        exact("sheet:file=out/sheet.txt", rules=rules).mean
    )
    assert 0.95 < printed["sheet_mean"] / printed["optimum"] < 1
    page = Path(printed["page"]).read_text("utf-8")
    assert "&lt;b&gt;Par" in page and "<b>Par" not in page and "://" not in page

    learned = load_sheet(printed["sheet"], rules)
    write("out/sheet.txt", "keep every 5")
    again = json.loads(cli(*words, "--jobs", 1).stdout)
    assert load_sheet(again["sheet"], rules) == learned
    assert Path("out/sheet.txt").read_text() == "keep every 5"


@pytest.mark.usefixtures("_few_games")
@pytest.mark.parametrize(
    "changes", [{"rolls": 1, "bonus": False}, {"forced_order": True, "saved_rolls": True}]
)
@pytest.mark.slow
def test_unusual_cards_get_a_guide(changes):
    made = guide(SMALL | changes, size=2)
    assert 0.8 < made.sheet_mean / made.optimum <= 1 + 1e-6 and made.page.is_file()


@pytest.mark.parametrize("card", ["scandinavian", "yacht"])
def test_the_first_opening_that_a_roll_has_is_its_best_move(card):
    rules = load_rules(card)
    openings = facts.openings(rules)
    for roll in rules.hands[::3]:
        first = next(one for one in openings if one.dice in holds(roll))
        assert first.move == advise(roll, rolls_left=2, rules=rules)[0].move
    assert sum(one.chance for one in openings) == pytest.approx(1)
    assert len(facts.by_case(openings)) <= 20


def test_the_odds_are_the_known_ones():
    odds = {one.box: one for one in facts.odds(load_rules())}
    assert (odds["yatzy"].one_roll, odds["yatzy"].turn) == pytest.approx((1 / 1296, 0.046029), 1e-4)
    assert (odds["sixes"].least, odds["chance"].mean) == pytest.approx((18, 70 / 3))


def test_the_worth_of_a_box_and_the_chance_of_the_bonus_agree_with_the_solver():
    rules = load_rules(SMALL)
    games = facts.OptimalGames(rules, table_for(rules), 0)
    for one in games.box_values():
        after = solve(rules).state_values(States.of({one.box: 0}, rules))[0]
        assert one.worth == pytest.approx(solve(rules).expected_score - after, abs=1e-4)
    chances = [row[0] for row in games.bonus_chances().chances if row[0] is not None]
    assert chances[0] > 0.8 and chances[0] > chances[-1] + 0.3


@pytest.mark.slow
def test_eight_rules_for_yahtzee_beat_the_best_published_list():
    rules = load_rules({"extends": "yahtzee", "joker": "free"})
    sheet = learning.learn_sheet(rules, table_for(rules), 8, 0, 1)
    scores = learning.scores_of(sheet, 1_000, 500_000)
    assert len(sheet.hold_rules) == 8 and scores.mean() - 3 * scores.std() / 500_000**0.5 > 243.18


def test_the_mean_of_a_box_has_its_first_roll_points():
    box = {"needs": "4 in a row", "points": 20, "first_roll": 10}
    rules = load_rules({"dice": 4, "boxes": {"st": box}})
    assert facts.odds(rules)[0].mean == pytest.approx(solve(rules).expected_score, abs=1e-4)
    assert facts.odds(rules)[0].mean == pytest.approx(7.34, abs=0.005)


def test_each_example_shows_its_own_rule(write):
    lines = [
        "2 or more 6s",
        "2 or more alike of 4s or higher",
        "2 alike",
        "3 alike",
        "every 5 and 6",
    ]
    sheet = load_sheet(write("sheet.txt", "\n".join(f"keep {line}" for line in lines)))
    kept = [[face for face, is_kept in roll if is_kept] for roll in _examples(sheet)]
    assert kept[:2] == [[6, 6], [4, 4]] and len(kept[3]) == 3 and set(kept[4]) == {5, 6}
    assert len(set(map(tuple, kept))) == 5


@pytest.mark.slow
def test_the_guide_lists_the_scoring():
    page = guide({"dice": 4, "boxes": {"pairs": {"needs": "2+2 alike"}}}, size=1).page
    assert "Needs two pairs. Scores the sum of those dice." in page.read_text("utf-8")
