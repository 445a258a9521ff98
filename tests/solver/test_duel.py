"""The exact game of two players."""

import json
import random

import numpy as np
import oracle
import pytest
from hypothesis import given, settings, strategies as st
from random_rules import small_rules

from yatzy_sim import InputError, View, Views, advise, solve
from yatzy_sim.coach.judged_game import Event, JudgedGame
from yatzy_sim.coach.move_values import win_shares
from yatzy_sim.game.moves import Hold

FIVE_BOXES = {
    "bonus": {"threshold": 33, "points": 20},
    "boxes": {
        "fives": {"face": 5},
        "sixes": {"face": 6},
        "full_house": {"needs": "3+2 alike"},
        "chance": {"needs": "anything", "points": "all dice"},
        "yatzy": {"needs": "5 alike", "points": 50},
    },
}


def random_endgame(rules, seed):
    """A game of random moves that is stopped when three or four turns are left in all."""
    game, pick = JudgedGame(rules, seed, [False, False], None), random.Random(seed)
    for _ in range(2 * len(rules.boxes) - (3 if rules.saved_rolls else pick.choice([3, 4]))):
        while game.view.rolls_left and pick.random() < 0.8:
            game.take(Event("hold", game.view.dice[1:]))
        game.take(Event("score", box=pick.choice(list(game.view.options))))
    if game.view.rolls_left and pick.random() < 0.5:
        game.take(Event("hold"))
    return game


@pytest.mark.parametrize("examples", [3, pytest.param(20, marks=pytest.mark.slow)])
def test_it_agrees_with_a_plain_recursion_under_every_rule(examples):
    @settings(max_examples=examples)
    @given(small_rules().filter(lambda rules: rules.rolls <= 3), st.integers(0, 999))
    def check(rules, seed):
        game = random_endgame(rules, seed)
        view, (other,) = game.view, game.view.opponents
        waiting = dict(other.card), int(game.cards[1 - game.player].positions.rolls_left[0])
        waiting = waiting[0], waiting[1] * rules.saved_rolls
        position = view.dice, view.rolls_left, dict(view.card), waiting, view.total - other.total
        shares, is_exact = win_shares(view)
        found = {
            move.dice if isinstance(move, Hold) else move.box: share
            for move, share in shares.items()
        }
        assert is_exact
        assert found == pytest.approx(oracle.win_shares(rules.as_dict(), *position), abs=1e-5)

    check()


@pytest.mark.parametrize(
    ("dice", "rolls_left", "card", "opponent", "best"),
    [
        ("11116", 1, "open=yatzy,upper=63,total=220", "open=,total=250", {"1 1 1 1": 0.16667}),
        (
            "23466",
            2,
            "open=ones+chance+yatzy,upper=63,total=200",
            "open=twos+full_house+large_straight,upper=63,total=210",
            {"6 6": 0.38035, "4 6 6": 0.36834},
        ),
        (
            "25566",
            2,
            "open=ones+fives+sixes+full_house+yatzy,upper=27,total=120",
            "open=twos+threes+fours+small_straight+chance,upper=36,total=132",
            {"6 6": 0.35682, "5 5": 0.34046},
        ),
    ],
)
def test_known_endgames(cli, dice, rolls_left, card, opponent, best):
    words = "advise", dice, "--rolls-left", rolls_left, "--card", card, "--opponent", opponent
    printed = json.loads(cli(*words, "--json").stdout)
    found = {one["move"].removeprefix("hold "): one["win"] for one in printed["options"]}
    assert list(found)[: len(best)] == list(best) and printed["exact"] is True
    assert {move: found[move] for move in best} == pytest.approx(best, abs=1e-4)
    assert printed["win"] == max(found.values())


def test_a_whole_small_card_is_solved_once(cli):
    solved = solve(FIVE_BOXES, players=2, force=True)
    assert solved.win == pytest.approx(0.492645, abs=1e-4) and solved.seconds
    again = solve(FIVE_BOXES, players=2)
    assert (again.win, again.seconds) == (solved.win, None)


def test_a_large_card_is_refused(cli):
    assert "too large" in cli("solve", "--players", 2, status=2).stderr
    assert "from 1 to 2" in cli("solve", "--players", 3, status=2).stderr


def test_the_largest_endgame_of_four_boxes_each_is_exact_even_in_a_replay():
    card = "open=threes+fours+fives+sixes,upper=9,total=150"
    view = View.of("12356", card=card, opponents=[card])
    assert win_shares(view).is_exact


@pytest.mark.parametrize("opponents", [1, 2, 5])
def test_an_early_position_is_estimated_and_says_so(opponents):
    advice = advise("22555", rolls_left=1, rules="yacht", opponents=[""] * opponents)
    assert advice.exact is False and "estimated share" in str(advice.table())
    assert advice.win == pytest.approx(1 / (1 + opponents), abs=0.03)
    views = Views.of("22555", rolls_left=1, rules="yacht", opponents=[""] * opponents)
    assert solve("yacht").win_chances(views) == pytest.approx([advice.win])


def test_the_estimate_is_close_to_the_exact_share():
    errors = []
    for total in range(170, 250, 10):
        card, other = f"open=ones+chance+yatzy,upper=63,total={total}", "open=twos+one_pair+chance"
        position = {"card": card, "rolls_left": 2, "opponents": [f"{other},upper=63,total=200"]}
        estimate = solve().win_chances(Views.of("23466", **position))[0]
        errors.append(estimate - advise("23466", **position).win)
    assert 0 < np.abs(errors).max() < 0.02
    assert solve().win_chances(Views.of("23466")).tolist() == [1]


@pytest.mark.parametrize(
    ("card", "opponents", "complaint"),
    [
        ("open=yatzy,total=220", [""], "You have 1 open box, but opponent 1 has 15"),
        ("", ["ones=3,twos=6"], "has 15 if it moves after you in this round, and 14 if"),
        ("open=yatzy,total=220", ["open=yatzy,total=999"], "Opponent 1: total=999 is impossible"),
        ("open=ones+yatzy,total=220", [], "Add the points in the upper boxes"),
        ("open=ones,upper=101,total=220", [], "upper=101 is impossible"),
        ("open=ones,upper=63,total=100", [], "total=100 is impossible"),
        ("open=ones", [], "Add the score so far"),
        ("open=ones+ones,upper=9,total=99", [], "given twice"),
        ("open=ones,ones=2,upper=9,total=99", [], "both open and filled"),
        ("open=yahtzy,total=99", [], "Did you mean 'yatzy'"),
        ("total=99", [], "goes with a list of the open boxes"),
        ("", [""] * 6, "6 players"),
    ],
)
def test_impossible_cards_are_refused(card, opponents, complaint):
    with pytest.raises(InputError, match=complaint):
        advise("12345", rolls_left=1, card=card, opponents=opponents)


def test_what_is_left_of_a_card_can_be_written_in_several_ways():
    cards = [
        "open=ones+chance+yatzy,upper=60,total=192",
        " Total = 192, OPEN = Ones, Chance, Yatzy, upper=60 ",
        {"open": ["ones", "chance", "yatzy"], "upper": 60, "total": 192},
    ]
    first, *others = (advise("11156", rolls_left=1, card=card) for card in cards)
    assert all(one == first for one in others)
    view = View.of("11156", card=cards[0])
    assert (view.open, view.upper_total, view.total) == (("ones", "chance", "yatzy"), 60, 192)


def test_the_last_turn_of_many_players_is_exact_and_splits_a_tie():
    others = ["open=none,total=206", "open=none,total=206", "open=none,total=150"]
    advice = advise("12346", rolls_left=1, card="open=chance,total=190", opponents=others)
    shares = {move.move: move.win for move in advice}
    assert advice.exact and advice[0].bonus_chance is None
    assert (shares["score chance"], shares["hold 2 3 4 6"]) == pytest.approx((1 / 3, 16 / 18))
