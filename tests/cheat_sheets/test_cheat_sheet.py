"""Cheat sheets: their rules, their files, and the bot `sheet`."""

import textwrap
from fractions import Fraction
from itertools import compress, product
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, means

from yatzy_sim import InputError, Views, evaluate, load_rules, load_sheet, rerun, tournament
from yatzy_sim.analysis.review.suggestions import box_patterns
from yatzy_sim.bots.view import ViewColumns
from yatzy_sim.cheat_sheets.cheat_sheet import CheatSheet
from yatzy_sim.cheat_sheets.rules_of_thumb import (
    NO_FIT,
    Made,
    RuleOfThumb,
    conditions_of,
    facts_of,
    hold_patterns,
)
from yatzy_sim.game import engine
from yatzy_sim.game.moves import action_of, hold_flags
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.plugins.host import player_for
from yatzy_sim.strategies import Random

ODD = {
    "dice": 4,
    "saved_rolls": True,
    "bonus": {"threshold": 20, "points": 15},
    "boxes": {
        "fours": {"face": 4, "label": "Keep = Fyror & sånt"},
        "sixes": {"face": 6},
        "low": {"needs": "total 9 or less", "points": 15, "label": "Low or #1"},
        "odd": {"needs": "4-6-6", "label": 'It\'s "odd" and rare'},
        "pairs": {"needs": "exactly 2+2 alike"},
    },
}
CARDS = ["scandinavian", "forced", pytest.param(ODD, id="odd")]


def some_rules(rules, patterns, kind):
    """Every pattern, with conditions that are picked in turn."""
    conditions = conditions_of(rules, kind)
    for index, pattern in enumerate(patterns):
        pair = conditions[index % len(conditions)], conditions[(index + 7) % len(conditions)]
        yield RuleOfThumb(pattern, pair[: index % 3], either=index % 6 == 2)


def decisions_in(rules, kind):
    found = []
    bot = player_for(Random(), ErrorWriter("random"))
    engine.play(rules, [bot], 0, np.arange(12), [lambda decision, moves: found.append(decision)])
    return [decision for decision in found if decision.kind == kind][::3]


@pytest.mark.parametrize("card", CARDS)
@pytest.mark.parametrize(("kind", "patterns"), [("hold", hold_patterns), ("box", box_patterns)])
def test_a_rules_python_makes_the_moves_that_were_measured(card, kind, patterns):
    rules, fits = load_rules(card), 0
    asked = [(Views(one), list(ViewColumns(one))) for one in decisions_in(rules, kind)]
    for rule in some_rules(rules, patterns(rules), kind):
        exec(f"def pasted(view):\n{textwrap.indent(rule.code(rules), '    ')}", names := {})
        for views, plain in asked:
            for view, action in zip(plain, rule.actions(views, facts_of(views)), strict=True):
                if (move := names["pasted"](view)) is not None:
                    move = move if kind == "box" else tuple(sorted(move))
                    fits += 1
                assert action == (NO_FIT if move is None else action_of(rules, view.dice, move))
    assert fits > 100


@pytest.mark.parametrize("card", CARDS)
def test_a_sheet_is_read_as_it_was_written_and_follows_its_first_rule_that_fits(card):
    rules = load_rules(card)
    every = list(some_rules(rules, hold_patterns(rules), "hold"))
    asked = list(map(Views, decisions_in(rules, "hold")))
    for first in range(7):
        sheet = CheatSheet(rules, tuple(every[first::7]), tuple(range(len(rules.boxes))), 2.5, 5)
        Path("sheet.txt").write_text(str(sheet), "utf-8")
        assert load_sheet("sheet.txt", rules) == sheet
        for views in asked:
            actions = np.array([one.actions(views, facts_of(views)) for one in sheet.hold_rules])
            first_fit = actions[(actions != NO_FIT).argmax(axis=0), np.arange(len(views))]
            assert np.array_equal(sheet.holds(views), hold_flags(rules, first_fit.clip(0)))


@pytest.mark.parametrize(
    ("dice", "card", "box"),
    [
        ("44412", "", "fours"),  # 3 x (12 - 10) beats the 3 over par of three of a kind
        ("44412", "fives=0,sixes=0", "three_of_a_kind"),  # the bonus is not in play
        ("12346", "ones=2,twos=6,threes=9,fives=20,sixes=24", "fours"),  # it earns the bonus
    ],
)
def test_the_box_is_the_one_that_beats_its_par_by_most(write, dice, card, box):
    pars = [
        f"{name} = 30" for name in load_rules().boxes if name not in ("fours", "three_of_a_kind")
    ]
    lines = [*pars, "Fours = 10", "three of a kind: 9", "Upper weight = 3", "bonus_weight = 20"]
    views = Views.of(dice, card=card)
    assert views.rules.boxes[load_sheet(write("s.txt", "\n".join(lines))).boxes(views)[0]] == box


def test_a_file_as_people_save_it():
    text = "# mine\r\n 1) HOLD  two pairs worth 18 or more IF two_pairs is open. # why\r\n\r\n"
    Path("s.txt").write_text(
        f"{text}- Keep every 6, 5\r\nupper weight = 2,5", "utf-8-sig", newline=""
    )
    sheet = load_sheet("s.txt")
    kept = [list(compress(dice, sheet.holds(Views.of(dice))[0])) for dice in ("14455", "33556")]
    assert (kept, sheet.upper_weight) == ([list("4455"), list("556")], 2.5)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("keep a full house", "Cannot read 'keep a full house'. Write a pattern like"),
        ("keep 6 or more alike", "No roll on scandinavian fits"),
        ("keep 1-2-3-4-5-6", "No roll on scandinavian fits"),
        ("keep two pairs if Ful house is open", "Did you mean 'full_house'"),
        ("keep two pairs if it rains", "'it rains' is no condition"),
        ("keep two pairs if ones is open or twos is open or chance is open", "at most two"),
        ("keep two pairs if ones is open and ones is filled", "about the same thing"),
        ("keep two pairs if ones or twos is open", 'Write "is open" after each'),
        ("Chance = 2.5", "The par of Chance must be a whole number"),
        ("upper weight = lots", "must be from 0 to 2,000"),
        ("ones = 2", "ones is given twice"),
        ("roll again", 'A line is a rule that starts with "keep"'),
    ],
)
def test_a_mistake_is_reported_with_its_line(write, line, complaint):
    with pytest.raises(InputError, match=rf"s\.txt, line 3: .*{complaint}"):
        load_sheet(write("s.txt", f"# mine\nOnes = 3\n{line}\n"))


def test_the_bot_plays_its_file_and_changes_with_it(cli, write):
    bot = f"sheet:file={write('s.txt', 'keep every 5 and 6')}"
    assert means(tournament(bot, games=500, out="run")) == [148.768]  # as `HighDice` does
    write("s.txt", "keep every 6")
    assert "has changed" in cli("tournament", bot, "--out", "run", "-n", 500, status=2).stderr
    assert rerun("run").same
    write("s.txt", "keep evry 6")
    assert "s.txt, line 1: Cannot read" in cli("tournament", bot, status=2).stderr


def test_the_published_sheet_scores_what_it_should():
    file = ROOT / "results" / "cheat_sheet.txt"
    result = evaluate(f"sheet:file={file}", games=5_000, luck_adjust=True)
    assert len(load_sheet(file).hold_rules) == 12
    assert result.adjusted_mean - result.adjusted_ci95 > 236


@pytest.mark.parametrize("weight", ["1.2", "0.7", "2.35"])
def test_a_tie_goes_to_the_higher_box_whatever_the_weight(write, weight):
    rules, ties = load_rules(), 0
    views = Views.of("11255", card=dict.fromkeys(rules.boxes[6:13], 0))
    for par, other in product(range(-40, 9), range(-60, 14)):
        if (10 - par) * Fraction(weight) == 14 - other:
            pars = dict.fromkeys(rules.boxes, 99) | {"fives": par, "chance": other}
            sheet = CheatSheet(rules, (), tuple(pars.values()), float(weight))
            assert rules.boxes[sheet.boxes(views)[0]] == "fives"
            ties += 1
    assert ties


@pytest.mark.parametrize(
    "label",
    [
        "Left or right",
        "Upper weight",
        "What if not",
        "Sm. str.",
        "Open and shut",
        "Keep 5",
        "a = b",
    ],
)
def test_a_sheet_with_any_label_is_read_as_it_was_written(write, label):
    rules = load_rules({"extends": "classic", "boxes": {"yatzy": {"label": label}}})
    own = [one for one in conditions_of(rules) if label in one.words]
    tests = [(), (own[0],), (own[1], conditions_of(rules)[0]), (conditions_of(rules)[-1], own[0])]
    lines = [
        RuleOfThumb(Made("yatzy"), some, either)
        for some in tests
        for either in {False, len(some) > 1}
    ]
    sheet = CheatSheet(rules, tuple(lines), tuple(range(13)), 1.5, 3)
    assert load_sheet(write("sheet.txt", str(sheet)), rules) == sheet
