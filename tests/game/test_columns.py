"""The engine on rules with columns, against the slow oracle."""

import random

import column_oracle
import numpy as np
import pytest
from random_rules import random_grid, rules_from

from yatzy_sim import InputError, Strategy, View, load_rules
from yatzy_sim.game import engine
from yatzy_sim.game.state import positions_with
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.plugins.host import player_for


def erratic_announcement(turn, dice, boxes):
    return random.Random(repr((turn, dice))).choice([None] * 2 * len(boxes) + boxes)


def erratic_hold(turn, dice, rolls_left):
    """Mostly go for a Yatzy, so that jokers occur."""
    rng = random.Random(repr((turn, dice, rolls_left)))
    return rng.choice(
        [(), dice, *[tuple(one for one in dice if one == max(dice, key=dice.count))] * 9]
    )


def erratic_box(turn, dice, options):
    """Save the Yatzy boxes for a Yatzy."""
    made = [box for box, points in options.items() if "yatzy" in box and points]
    others = [box for box in options if "yatzy" not in box]
    return random.Random(repr((turn, dice))).choice(made or others or list(options))


class Erratic(Strategy):
    def __init__(self):
        self.logs = []

    def announce(self, view):
        ends = tuple(f"_{one.name}" for one in view.rules.columns if one.announce)
        boxes = [box for box in view.options if box.endswith(ends)]
        return self.note(view, erratic_announcement(view.turn, view.dice, boxes))

    def choose_hold(self, view):
        return self.note(view, erratic_hold(view.turn, view.dice, view.rolls_left))

    def choose_box(self, view):
        return self.note(view, erratic_box(view.turn, view.dice, view.options))

    def note(self, view, move):
        if not view.memory:
            self.logs.append(view.memory.setdefault("log", []))
        seen = view.turn, view.dice, view.rolls_left, dict(view.options), view.total
        view.memory["log"].append((*seen, move))
        return move


def assert_plays_like_the_oracle(rules, games, seats=1):
    bots, moves = (
        [Erratic() for _ in range(seats)],
        (erratic_announcement, erratic_hold, erratic_box),
    )
    players = [player_for(bot, ErrorWriter("erratic")) for bot in bots]
    for bot, cards in zip(bots, engine.play(rules, players, 7, np.arange(games)), strict=True):
        stored = dict(zip(rules.boxes, cards.card, strict=True)) | cards.terms()
        stored |= {"total": cards.total(), "extra_yatzy": cards.extra_yatzys()}
        for game in range(games):
            log, row = column_oracle.play(rules.as_dict(), *moves, 7, game, cards.seat)
            assert bot.logs[game] == log
            assert {name: one[game] for name, one in stored.items()} == {"extra_yatzy": 0} | row
        typed = positions_with(rules, cards.card.T)
        assert all(map(np.array_equal, typed[:3], cards.positions[:3]))
        assert cards.total().min() >= rules.lowest_score
    return cards


@pytest.mark.parametrize("name", ["yamb", "balut"])
def test_whole_games_move_by_move(name):
    assert_plays_like_the_oracle(load_rules(name), 3, seats=2)


def test_triple_yahtzee_with_jokers_and_extra_yatzys():
    rules = load_rules({"extends": "triple", "rolls": 6})
    assert set(assert_plays_like_the_oracle(rules, 6).extra_yatzys()) - {0, 100}


def test_96_boxes():
    rules = load_rules({"extends": "yacht", "columns": {f"c{one}": {} for one in range(8)}})
    assert len(rules.boxes) == 96
    assert_plays_like_the_oracle(rules, 1)


@pytest.mark.parametrize("seed", range(6))
def test_random_rules(seed):
    rng = random.Random(seed)
    for _ in range(15):
        rules = rules_from(random_grid(rng))
        assert rules_from(rules.as_dict()) == rules
        assert_plays_like_the_oracle(rules, 8)


@pytest.mark.parametrize(
    ("rules", "dice", "points"),
    [
        ("kismet", "11662", {"two_pairs": 16, "flush": 0}),
        ("kismet", "11552", {"two_pairs": 0}),
        ("kismet", "33331", {"two_pairs": 13, "four_of_a_kind": 38}),
        ("kismet", "22255", {"flush": 35, "full_house": 31, "colour_house": 36}),
        ("kismet", "22266", {"flush": 0, "full_house": 33, "colour_house": 0}),
        ("kismet", "44444", {"flush": 35, "full_house": 35, "colour_house": 40, "kismet": 70}),
        ("yamb", "12345", {"straight_up": 35, "max_free": 15}),
        ("yamb", "23456", {"straight_down": 45}),
        ("yamb", "66665", {"trips_free": 28, "poker_free": 64}),
        ("yamb", "66666", {"full_free": 0, "yamb_announced": 80}),
        ("yamb", "66655", {"full_free": 58}),
        ("balut", "23456", {"straight_1": 20, "choice_4": 20}),
        ("balut", "33333", {"full_house_2": 0, "balut_3": 35}),
    ],
)
def test_the_boxes_of_the_built_in_games(rules, dice, points):
    assert {box: load_rules(rules).score(box, dice) for box in points} == points


def test_a_perfect_game_of_balut_scores_29_and_an_empty_card_minus_2():
    rules = load_rules("balut")
    card = dict(zip(rules.boxes, rules.points.max(axis=0).tolist(), strict=True))
    assert View.of("11111", rules=rules, opponents=[card]).opponents[0].total == 29
    assert View.of("11111", rules=rules).total == rules.lowest_score == -2


def test_an_extra_yatzy_in_triple_needs_all_three_boxes_and_a_joker_all_three_upper_boxes():
    names = ("single", "double", "triple")
    yatzys, sixes = (
        {f"{row}_{name}": points for name in names}
        for row, points in (("yatzy", 50), ("sixes", 18))
    )

    def view(card, without=None):
        return View.of(
            "66666", rules="triple", card={box: card[box] for box in card if box != without}
        )

    assert view(yatzys).extra_yatzy_live and not view(yatzys, "yatzy_double").extra_yatzy_live
    assert not view(yatzys | {"yatzy_single": 0}).extra_yatzy_live
    assert view(yatzys | sixes).options["large_straight_double"] == 40
    for box in ("yatzy_double", "sixes_single"):
        assert view(yatzys | sixes, box).options["large_straight_double"] == 0


def test_a_view_has_each_columns_totals():
    card = {"ones_down": 4, "twos_down": 6, "ones_free": 3, "max_free": 27, "min_free": 8}
    view = View.of("12345", card=card, rules="yamb")
    assert vars(view.columns["down"]) == {
        "upper_total": 10,
        "bonus_needed": 50,
        "upper_room": 90,
        "total": 10,
    }
    assert view.columns["free"].total == 3 + 19 * 3
    assert (view.upper_total, view.bonus_needed, view.total) == (13, 227, 70)
    assert not View.of("12345").columns


@pytest.mark.parametrize("announced", [{}, {"announced": "none"}, {"announced": "poker_announced"}])
def test_a_view_prints_as_the_call_that_makes_it(announced):
    view = View.of("12345", card={"ones_down": 4} | announced, rules="yamb")
    again = eval(repr(view))
    assert (again.options, again.announced) == (view.options, view.announced)
    assert (
        len(view.options)
        == {None: 28, "none": 15, "poker_announced": 1}[announced.get("announced")]
    )


@pytest.mark.parametrize(
    ("rules", "card", "message"),
    [
        ("yamb", "twos_down=4", "twos_down cannot be filled while ones_down is open"),
        ("yamb", "poker_up=0", "poker_up cannot be filled while yamb_up is open"),
        ("balut", "fours_2=4", "fours_2 cannot be filled while fours_1 is open"),
        ("yamb", "announced=ones_free", "announced=ones_free is impossible"),
        ("yamb", "open=ones_free,total=100", "has columns, so open does not say enough"),
        ("yamb", "total=100", "has columns, so total does not say enough"),
        ("yamb", "ones=3", "Unknown box 'ones'"),
        (
            {"extends": "yamb", "columns": dict.fromkeys(["down", "up", "free"], False)},
            "",
            "must have announced",
        ),
    ],
)
def test_impossible_cards_are_refused(rules, card, message):
    with pytest.raises(InputError, match=message):
        View.of("12345", card=card, rules=rules, rolls_left=1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"fields": 2}, "fields: They take the place of columns"),
        ({"columns": {"side": False}}, "Unknown column 'side'"),
        ({"columns": {"up": {"order": "sideways"}}}, "columns.up.order: Unknown order"),
        ({"columns": {"up": {"times": 0}}}, "columns.up.times: Expected a whole number from 1"),
        ({"columns": {"up": {"anounce": True}}}, "Did you mean 'announce'"),
        ({"columns": {"up": True}}, "Expected a table"),
        ({"columns": {"=up": {}}}, "only letters, digits"),
        ({"columns": {"dice": 6}}, "`dice` belongs above"),
        ({"columns": {f"c{one}": {} for one in range(4)}}, "104 boxes in all, and the limit is 96"),
        ({"forced_order": True}, "forced_order: It cannot be combined with columns"),
        ({"joker": "forced"}, "A forced joker could need a box"),
        ({"boxes": {"full": {"from_turn": 3}}}, "from_turn: It cannot be combined with columns"),
        ({"boxes": {"max": False}}, "difference.high: Unknown box 'max'"),
        ({"boxes": {"difference": {"needs": "anything"}}}, "would be named difference_down"),
        ({"difference": {"low": "max"}}, "three different boxes"),
        ({"boxes": {"max": {"points": 999}}, "difference": {"times": "sixes"}}, "could pay 29,970"),
        ({"bonus": {"steps": {"60": 30, "106": 50}}}, "bonus.steps: 106 is out of reach"),
        ({"bonus": {"steps": {"sixty": 30}}}, "bonus.steps: Expected a whole number"),
        ({"bonus": {"steps": {"60": 30, "060": 40}}}, "60 is given twice"),
        ({"bonus": {"steps": {}}}, "Expected 1 to 30 thresholds"),
        ({"bonus": {"steps": {"60": 30}, "points": 5}}, "Give `steps`, or else"),
        ({"extends": "kismet", "bonus": {"points": 5}}, "It has steps"),
        ({"awards": {"ones": {"sum": {"9": 1}}}}, "`bonus` would not count"),
        ({"extends": "yacht", "difference": {"high": "ones"}}, "Name a box for each"),
        ({"extends": "balut", "fields": 2}, "awards.fours: 52 is out of reach: the most is 40"),
        ({"extends": "balut", "awards": {"fours": {}}}, "either `sum` or `made`"),
        ({"extends": "balut", "awards": {"fors": {"sum": {"1": 1}}}}, "Did you mean 'fours'"),
        ({"extends": "balut", "boxes": {"choice": False}}, "set the award to false too"),
        ({"rolls": 6, "saved_rolls": True}, "260 rolls could be left"),
        ({"rolls": 1, "boxes": {"full": {"second_roll": 5}}}, "only one roll"),
    ],
)
def test_a_file_that_makes_no_sense_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        load_rules({"extends": "yamb"} | content)


def test_false_removes_a_column_the_difference_or_awards():
    rules = load_rules({"extends": "yamb", "columns": {"up": False}, "difference": False})
    assert [one.name for one in rules.columns] == [
        "down",
        "free",
        "announced",
    ] and not rules.difference
    assert not load_rules({"extends": "yamb", "columns": False, "difference": False}).grid
    assert not load_rules({"extends": "balut", "awards": False, "fields": False}).grid
    assert len(load_rules({"extends": "balut", "awards": {"total": False}}).awards) == 7


def test_an_opponent_has_no_announcement():
    with pytest.raises(InputError, match="Opponent 1: Only the player who is to move"):
        View.of("12345", rules="yamb", opponents=["announced=none"])
