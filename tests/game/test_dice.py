import math

import numpy as np
import oracle
import pytest

from yatzy_sim.game import kernels
from yatzy_sim.game.dice import game_keys, stream_key, uniforms
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import RollState

GAMES = 400_000


def hands(dice, seed=0, first_game=0, seat=0, turn=1, roll=0, games=GAMES):
    keys = game_keys(stream_key("dice", seed, seat), np.arange(first_game, first_game + games))
    before = RollState(*(np.ones(games, kind) for kind in (np.uint16, np.int16, np.uint16)))
    before.last_roll_counters[:] = turn * 256 + roll + 1
    after, rolls = RollState._make(map(np.empty_like, before)), np.empty_like(keys)
    everyone, due = np.ones(games, bool), np.zeros(games, np.uint8)
    nothing = np.full(games, hands_of(dice).number[()], np.uint16)
    kernels.reroll(hands_of(dice).lattice, keys, rolls, everyone, before, after, nothing, due)
    return after.hand.astype(int)


def chances(dice):
    by_hand = dict(oracle.rolled((), dice))
    return np.array([by_hand[hand] for hand in hands_of(dice).hands])


def deviations(outcomes, expected):
    """Chi-squared, in standard deviations from its mean."""
    counts, freedom = np.bincount(outcomes, minlength=len(expected)), len(expected) - 1
    squares = (counts - len(outcomes) * expected) ** 2 / (len(outcomes) * expected)
    return abs(squares.sum() - freedom) / math.sqrt(2 * freedom)


@pytest.mark.parametrize("dice", [1, 5, 6])
def test_hands_come_as_often_as_they_should(dice):
    assert deviations(hands(dice, games=3_000_000), chances(dice)) < 4


@pytest.mark.parametrize("other", ["seed", "first_game", "seat", "roll", "turn"])
def test_neighbours_are_independent(other):
    pairs = hands(2) * 21 + hands(2, **{other: 2 if other == "turn" else 1})
    assert deviations(pairs, np.outer(chances(2), chances(2)).ravel()) < 4


def test_neighbouring_seeds_share_no_games():
    keys = [game_keys(stream_key("dice", seed, 0), np.arange(100_000)) for seed in (0, 1, 2)]
    assert len(np.unique(keys)) == 300_000


# (seed, game, seat, turn, roll)
PINNED = {
    (0, 0, 0, 1, 0): "43452521",
    (0, 0, 0, 1, 1): "36251653",
    (0, 1, 0, 15, 2): "26443555",
    (1, 0, 0, 1, 0): "31642653",
    (0, 0, 1, 1, 0): "26336613",
    (2**64 - 1, 9999999999, 5, 20, 40): "51556135",
    (0, 1031075, 0, 1, 0): "33342136",  # an uneven draw, which is drawn again
}


@pytest.mark.parametrize(("where", "faces"), PINNED.items())
def test_a_seed_keeps_its_dice(where, faces):
    """These may never change: every stored run depends on them."""
    assert "".join(map(str, oracle.throw(*where))) == faces
    for dice in range(1, 9):
        (hand,) = hands(dice, *where, games=1)
        assert hands_of(dice).hands[hand] == tuple(sorted(map(int, faces[:dice])))


def test_a_bots_uniforms_are_uniform_and_apart_from_the_dice():
    drawn = uniforms(
        game_keys(stream_key("choices", 0, 0), np.arange(GAMES)), np.full(GAMES, 256), 2
    )
    assert drawn.min() >= 0 and drawn.max() < 1
    cells = (drawn * 6).astype(int) @ [36, 6] + hands(1)
    assert deviations(cells, np.full(216, 1 / 216)) < 4
