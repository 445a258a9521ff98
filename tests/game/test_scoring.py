import oracle
import pytest

from yatzy_sim import View, load_rules
from yatzy_sim.game.rules_file import built_in_names

OFTEN_WRONG = [
    ("scandinavian", "22555", {"full_house": 19, "chance": 19, "three_of_a_kind": 15, "fives": 15}),
    ("scandinavian", "22555", {"two_pairs": 14, "one_pair": 10, "twos": 4}),
    ("scandinavian", "66612", {"three_of_a_kind": 18}),
    ("classic", "66612", {"three_of_a_kind": 21}),
    *(
        ("scandinavian", dice, {"four_of_a_kind": 20, "two_pairs": 0, "full_house": 0})
        for dice in ("55551", "55515", "55155", "51555", "15555")
    ),
    ("scandinavian", "44444", {"yatzy": 50, "four_of_a_kind": 16, "one_pair": 8}),
    ("scandinavian", "44444", {"two_pairs": 0, "full_house": 0}),
    ("scandinavian", "12245", {"two_pairs": 0}),
    ("scandinavian", "12346", {"small_straight": 0, "large_straight": 0, "chance": 16}),
    ("classic", "12334", {"small_straight": 30}),
    ("scandinavian", "12334", {"small_straight": 0}),
    ("yahtzee", "33333", {"full_house": 0}),
    (
        "maxi",
        "336666",
        {"two_pairs": 18, "three_pairs": 0, "full_house": 24, "villa": 0, "tower": 30},
    ),
    ("maxi", "222555", {"two_pairs": 14, "full_house": 19, "villa": 21, "tower": 0}),
    ("maxi", "666666", {"yatzy": 100, "two_pairs": 0, "three_pairs": 0}),
    ("maxi", "666666", {"full_house": 0, "villa": 0, "tower": 0}),
]


@pytest.mark.parametrize(("card", "dice", "scores"), OFTEN_WRONG)
def test_hands_that_are_often_scored_wrongly(card, dice, scores):
    options = View.of(dice, rules=card).options
    assert {box: options[box] for box in scores} == scores
    assert {box: load_rules(card).score(box, dice) for box in scores} == scores


@pytest.mark.parametrize("card", built_in_names())
def test_every_hand_in_every_box(card):
    rules = load_rules(card)
    boxes = [*rules.as_dict()["boxes"].values()] * (len(rules.columns) or 1)
    assert rules.points.tolist() == [
        [oracle.score(box, hand) for box in boxes] for hand in rules.hands
    ]


@pytest.mark.parametrize(
    ("card", "highest"), [("scandinavian", 374), ("forced", 374), ("classic", 375), ("yacht", 297)]
)
def test_highest_game(card, highest):
    rules = load_rules(card)
    assert rules.points.max(axis=0).sum() + rules.bonus_points == highest


def test_highest_game_with_extra_yatzys():
    card, total = {"yatzy": 50}, 50 + 35
    for box in load_rules("yahtzee").boxes:
        if box != "yatzy":
            view = View.of([min(len(card), 6)] * 5, card=card, rules="yahtzee")
            card[box] = view.options[box]
            total += card[box] + 100 * view.extra_yatzy_live
    assert total == 1575


@pytest.mark.parametrize(("ones", "bonus"), [(2, 0), (3, 50)])
def test_exactly_the_threshold_earns_the_bonus(ones, bonus):
    card = {"ones": ones, "twos": 6, "threes": 9, "fours": 12, "fives": 15, "sixes": 18}
    view = View.of("12345", card=card)
    assert (view.total, view.bonus_needed) == (60 + ones + bonus, 3 - ones)


LOWER_FULL = dict.fromkeys(load_rules("yahtzee").boxes[6:], 0) | {"chance": 5}


@pytest.mark.parametrize(
    ("joker", "card", "expected"),
    [
        ("forced", {"yatzy": 0}, {"threes": 15}),
        (
            "forced",
            {"yatzy": 50, "threes": 9},
            {"ones": None, "full_house": 25, "large_straight": 40},
        ),
        ("forced", {**LOWER_FULL, "threes": 9}, {"ones": 0, "sixes": 0}),
        ("free", {"yatzy": 50}, {"ones": 0, "threes": 15, "full_house": 0, "chance": 15}),
        ("free", {"yatzy": 0, "threes": 9}, {"ones": 0, "full_house": 25, "small_straight": 30}),
    ],
)
def test_jokers(write, joker, card, expected):
    rules = write("joker.toml", f'extends = "yahtzee"\njoker = "{joker}"')
    options = View.of("33333", card=card, rules=rules).options
    assert {box: options.get(box) for box in expected} == expected
    assert (len(options) == 1) == (expected == {"threes": 15})
