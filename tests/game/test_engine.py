import random

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from random_rules import small_rules

from yatzy_sim import Strategy, load_rules
from yatzy_sim.game import engine
from yatzy_sim.game.rules_file import built_in_names
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.plugins.host import player_for


def erratic_hold(turn, dice, rolls_left):
    """Mostly go for a Yatzy, so that jokers occur. Sometimes hold nothing, or everything."""
    rng = random.Random(repr((turn, dice, rolls_left)))
    common = [die for die in dice if die == max(dice, key=dice.count)]
    return tuple(rng.choice([(), dice, [die for die in dice if rng.random() < 0.5], *[common] * 9]))


def erratic_box(turn, dice, options):
    rng = random.Random(repr((turn, dice, dict(options))))
    return "yatzy" if options.get("yatzy") else rng.choice(list(options))


class Erratic(Strategy):
    def __init__(self):
        self.logs = []

    def choose_hold(self, view):
        return self.note(view, erratic_hold(view.turn, view.dice, view.rolls_left))

    def choose_box(self, view):
        return self.note(view, erratic_box(view.turn, view.dice, view.options))

    def note(self, view, move):
        if not view.memory:
            self.logs.append(view.memory.setdefault("log", []))
        view.memory["log"].append((view.turn, view.dice, view.rolls_left, move))
        return move


def assert_plays_like_the_oracle(rules, games, seats=1):
    bots = [Erratic() for _ in range(seats)]
    cards = engine.play(
        rules, [player_for(bot, ErrorWriter("erratic")) for bot in bots], 7, np.arange(games)
    )
    for seat, (bot, card) in enumerate(zip(bots, cards, strict=True)):
        for game in range(games):
            moves, row = oracle.play(rules.as_dict(), erratic_hold, erratic_box, 7, game, seat)
            assert bot.logs[game] == moves
            assert card.card[:, game].tolist() == [row[box] for box in rules.boxes]
            assert (card.total()[game], card.bonus()[game]) == (row["total"], row["bonus"])
    return cards


@pytest.mark.parametrize("card", [name for name in built_in_names() if not load_rules(name).grid])
def test_whole_games_move_by_move(card):
    (games,) = assert_plays_like_the_oracle(load_rules(card), 150 if card == "yahtzee" else 10)
    extra_yatzys = games.scored - games.card.sum(axis=0)
    assert extra_yatzys.any() == (card == "yahtzee")


def test_each_seat_has_dice_of_its_own():
    first, second = assert_plays_like_the_oracle(load_rules(), 5, seats=2)
    assert not np.array_equal(first.card, second.card)


@settings(max_examples=60)
@given(small_rules())
def test_random_rule_sets(rules):
    assert_plays_like_the_oracle(rules, 12)


def test_every_turn_has_three_rolls_and_holding_nothing_rolls_every_die():
    seen = []

    class Nothing(Strategy):
        def choose_hold(self, view):
            seen.append((view.turn, view.rolls_left, view.dice))
            return []

        def choose_box(self, view):
            self.choose_hold(view)
            return view.open[0]

    engine.play(load_rules(), [player_for(Nothing(), ErrorWriter("nothing"))], 0, np.arange(1))
    assert seen == [
        (turn, 2 - roll, tuple(sorted(oracle.throw(0, 0, 0, turn, roll)[:5])))
        for turn in range(1, 16)
        for roll in range(3)
    ]
