"""Wherever a person types a box or dice, the names of printed sheets and pictures of dice work."""

import pytest

from yatzy_sim import InputError, View, advise, load_rules, load_sheet, replay
from yatzy_sim.play.terminal import read_move

NAMES = [
    ("yahtzee", "Yahtzee", "yatzy"),
    ("yahtzee", "Aces", "ones"),
    ("yahtzee", "3 of a kind", "three_of_a_kind"),
    ("yahtzee", "Sm. straight", "small_straight"),
    ("yahtzee", "LG STRAIGHT", "large_straight"),
    ("scandinavian", "2 pairs", "two_pairs"),
    ("yacht", "Choice", "chance"),
    ("yacht", "Yacht", "yatzy"),
]


@pytest.mark.parametrize(("rules", "typed", "box"), NAMES)
def test_a_printed_name_is_read_everywhere(write, rules, typed, box):
    card, points = load_rules(rules), load_rules(rules).score(box, "11234")
    assert box not in View.of("11234", card=f"{typed}={points}", rules=rules).open
    assert read_move(typed, View.of("11234", rules=rules)).box == box
    game = replay(write("game.txt", f"rules: {rules}\n1 1 2 3 4 {typed}"))
    assert game.steps[-1].move == f"score {box}"
    sheet = load_sheet(write("sheet.txt", f"keep 2 alike if {typed} is open\n{typed} = 7"), rules)
    assert sheet.pars[card.boxes.index(box)] == 7
    assert sheet.hold_rules[0].conditions[0].bit == card.boxes.index(box)
    changed = load_rules({"extends": rules, "boxes": {typed: {"label": "Mine"}}})
    assert changed.label(box) == "Mine" and changed == card and changed.digest == card.digest


def test_a_box_of_ones_own_comes_before_an_alias():
    rules = load_rules({"extends": "yacht", "boxes": {"choice": {"needs": "2 alike"}}})
    assert rules.boxes[rules.box_number("Choice")] == "choice" and "chance" in rules.boxes
    assert read_move("l", View.of("11234", rules="yacht")).box == "large_straight"
    assert load_rules(rules.as_dict()).aliases == rules.aliases
    with pytest.raises(InputError, match="'Aces' is an alias of ones too"):
        load_rules({"extends": "yacht", "boxes": {"twos": {"aliases": "Aces"}}})


def test_pictures_of_dice_are_read_everywhere(write):
    assert advise("⚁⚁⚄⚄⚄", rolls_left=1) == advise("22555", rolls_left=1)
    view = View.of("⚁\ufe0f ⚁ ⚄ ⚄ ⚄")
    assert read_move("⚄⚄", view).dice == read_move("keep ⚄ ⚄", view).dice == (5, 5)
    text = "1. Anna: ⚀⚁⚄⚄⚅ keep ⚄⚄ ⚀⚄⚄⚄⚅ fives\nErik: final ⚁⚂⚃⚄⚅ large straight"
    assert replay(write("game.txt", text)).totals == [15, 20]
    assert "Keep every 5 and 6" in str(load_sheet(write("sheet.txt", "keep every ⚄ and ⚅")))
