"""`Game`, and asking a batch bot about one view."""

import copy
import pickle
import random

import numpy as np
import pytest
from helpers import slow_case
from hypothesis import given, settings
from random_rules import random_grid, rules_from, small_rules

from yatzy_sim import Game, InputError, Strategy, View, evaluate, load_rules, solve, strategies
from yatzy_sim.game import engine
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.plugins.host import player_for


class Noting(Strategy):
    """Plays at random, and notes each position with its move."""

    def __init__(self):
        self.seen, self.pick = [], random.Random(0)

    def noted(self, view, move):
        self.seen.append((view, move))
        return move

    def announce(self, view):
        box = self.pick.choice(list(view.options))
        if not view.rules.grid.announces[view.rules.boxes.index(box)]:
            return None
        return self.noted(view, f"announce {box}").split()[1]

    def choose_hold(self, view):
        return self.noted(view, [die for die in view.dice if self.pick.random() < 0.7])

    def choose_box(self, view):
        return self.noted(view, self.pick.choice(list(view.options)))


def facts(view):
    others = [(dict(one.card), one.total) for one in view.opponents]
    return view.dice, view.rolls_left, dict(view.card), view.total, view.announced, others


def check_against_a_batch(rules, players):
    bot = Noting()
    seats = [player_for(bot, ErrorWriter("noting"))] * players
    cards = engine.play(rules, seats, 5, np.arange(1))
    game = Game(rules, 5, players)
    for view, move in bot.seen:
        assert facts(game.view) == facts(view) == facts(Game.at(view).view)
        assert Game.at(view).totals == np.roll(game.totals, -game.player).tolist()
        game.play(move)
    assert game.is_over and game.moves == [] and game.totals == [one.total()[0] for one in cards]


@settings(max_examples=40)
@given(small_rules())
def test_it_is_the_engines_game(rules):
    check_against_a_batch(rules, 1 + len(rules.boxes) % 3)


def test_it_is_the_engines_game_with_columns_and_six_players():
    rng = random.Random(0)
    for _ in range(30):
        check_against_a_batch(rules_from(random_grid(rng)), rng.randint(1, 3))
    for rules in ("yamb", "triple", "balut", "maxi"):
        check_against_a_batch(load_rules(rules), 6 if rules == "maxi" else 1)


@settings(max_examples=15)
@given(small_rules())
def test_its_moves_are_those_of_the_solver(rules):
    pick = random.Random(0)
    for one in (rules, rules_from(random_grid(random.Random(len(rules.boxes))))):
        game = Game(one)
        while not game.is_over:
            assert sorted(game.moves, key=str) == sorted(solve(one).move_values(game.view), key=str)
            game.play(pick.choice(game.moves))


def dice_to_come(game):
    found = []
    while not game.is_over:
        game.play(game.moves[-1] if () not in game.moves else ())
        found += [] if game.is_over else [game.view.dice]
    return found


def test_a_copy_rolls_the_same_dice_unless_it_has_a_seed():
    game = Game("yacht", seed=0)
    game.view.memory["note"] = [1]
    twins = [game.copy(), copy.copy(game), copy.deepcopy(game), pickle.loads(pickle.dumps(game))]
    others = [game.copy(seed=0), game.copy(seed=1), Game.at(game.view, seed=0)]
    twins[0].view.memory["note"].append(2)
    assert game.view.memory == {"note": [1]}
    real, imagined = dice_to_come(game), list(map(dice_to_come, others))
    assert all(dice_to_come(twin) == real for twin in twins)
    assert real != imagined[0] == imagined[2] != imagined[1]


def test_a_game_from_a_view_depends_on_no_real_dice():
    views = [Game(seed=seed) for seed in (1, 2)]
    for game in views:
        game.play((), dice="12345")
    first, second = (dice_to_come(Game.at(game.view, seed=7)) for game in views)
    assert first == second == dice_to_come(Game.at(View.of("12345", rolls_left=1), seed=7))


def test_a_game_ends_with_the_round_whoever_it_starts_with():
    cards = ["open=ones+twos,total=100", "open=ones,total=90"]
    game = Game.at(View.of("22222", card=cards[0], opponents=cards[::-1], rules="yacht"))
    order = []
    while not game.is_over:
        order.append(game.player)
        game.play(game.moves[0])
    assert order == [0, 1, 2, 0, 1]
    with pytest.raises(InputError, match="opponent 1 has 12"):
        Game.at(View.of("22222", card=cards[0], opponents=[{}], rules="yacht"))


@pytest.mark.parametrize(
    ("before", "move", "dice", "complaint"),
    [
        ([], (6,), None, "cannot hold 6: the dice are 1 2 2 5 5"),
        ([], (7,), None, "A die shows 1 to 6"),
        ([], 5, None, "must be the faces to hold, or the name of a box"),
        ([], None, None, "must be the faces to hold"),
        ([], "fivs_free", None, "fives"),
        ([], "fives", None, "Which one: fives_free or fives_announced"),
        ([], "twos_down", None, "allow only ones_down"),
        ([], "announce twos_free", None, "can only announce"),
        ([], (5, 5), (1, 2, 3, 4, 5), "5 5 was kept, but is not among"),
        ([], (5, 5), (5, 5), "played with 5 dice"),
        ([], "announce twos_announced", (1, 2, 3, 4, 5), "was kept"),
        ([()], "announce twos_announced", None, "No box can be announced now"),
        ([()], "twos_announced", None, "had to be announced"),
        ([(), ()], (), None, "No roll is left"),
        ([(1, 2, 2, 5, 5)], (), None, "Every die was held"),
        (["ones_free"], "ones_free", None, "filled already"),
    ],
)
def test_an_illegal_move_changes_nothing(before, move, dice, complaint):
    game = Game.at(View.of("12255", rules="yamb"))
    for one in before:
        game.play(one)
    twin = game.copy()
    with pytest.raises(InputError, match=complaint):
        game.play(move, dice)
    assert (facts(game.view), game.moves) == (facts(twin.view), twin.moves)
    assert dice_to_come(game) == dice_to_come(twin)


def test_given_dice_and_the_end_of_the_game():
    game = Game.at(View.of("12255", card="open=fives+chance,total=100", rules="yacht"))
    game.play([5, 5], dice="55551")
    game.play("Fives", dice=[6] * 5)
    with pytest.raises(InputError, match="ends the game"):
        game.play("chance", dice="11111")
    game.play("chance")
    assert game.totals == [150] and "over" in repr(game)
    for use in (lambda: game.view, lambda: game.play(()), lambda: game.play("chance")):
        with pytest.raises(InputError, match="The game is over"):
            use()


def test_a_view_is_its_own_copy():
    view = View.of("12255")
    assert view.options and copy.deepcopy([view])[0] is copy.copy(view) is view


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("Greedy", "yamb"),
        ("BonusPace", "yamb"),
        ("Random", "yacht"),
        *((name, "yacht") for name in ("Par", "Optimal")),
        slow_case("Reach", "yacht"),
        slow_case("Learned", "yamb"),
        slow_case("Par", "maxi"),
    ],
)
def test_a_plain_bot_can_fall_back_on_any_built_in_bot(name, rules):
    other = getattr(strategies, name)()

    class Leaning(Strategy):
        def announce(self, view):
            return other.announce(view)

        def choose_hold(self, view):
            return other.choose_hold(view)

        def choose_box(self, view):
            return other.choose_box(view)

    own, theirs = (evaluate(bot, 2, rules=rules).totals.tolist() for bot in (Leaning, type(other)))
    assert own == theirs
