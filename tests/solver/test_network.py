"""The network of learned values: its inputs, its two ways of computing, and its shipped weights."""

import os
import random

import numpy as np
import pytest
from helpers import run_script, slow_case
from random_rules import random_grid, rules_from

from yatzy_sim import evaluate, load_rules
from yatzy_sim.game import engine
from yatzy_sim.game.state import OPEN, filled_counts, in_grid_form, positions_with, take_rows
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.plugins.host import player_for
from yatzy_sim.solver.learned import network_kernels
from yatzy_sim.solver.learned.features import features_of, input_count
from yatzy_sim.solver.learned.loading import SHIPPED
from yatzy_sim.solver.learned.network import Network, layers_in, weight_count
from yatzy_sim.strategies import Random


def described(rules, at):
    inputs = np.zeros((len(at.hand), input_count(rules)), np.float32)
    bases, features = np.zeros(len(inputs), np.float32), features_of(rules)
    network_kernels.describe(
        rules.scoring, features, in_grid_form(rules, at), features.start.copy(), inputs, bases
    )
    return inputs, bases


def some_rules():
    rng = random.Random(0)
    yield from map(
        load_rules, ("yamb", "balut", "triple", "maxi", "yahtzee", "yacht", "forced", "kismet")
    )
    yield from (rules_from(random_grid(rng)) for _ in range(15))


def test_playing_and_training_see_one_network_whatever_the_order_of_the_states():
    rng = np.random.default_rng(0)
    for rules in some_rules():
        network, seen = Network(rules, rng.normal(0, 0.2, weight_count(rules)), 3), []
        bot, layers = player_for(Random(), ErrorWriter("")), layers_in(rules, network.weights)
        watcher = lambda decision, moves: seen.append(decision.positions)  # noqa: B023, E731
        (cards,) = engine.play(rules, [bot], 0, np.arange(5), [watcher])
        at = seen[0]._make(map(np.concatenate, zip(*seen, strict=True)))
        inputs, bases = described(rules, at)
        first = inputs @ layers.first + layers.turn_bias[filled_counts(at)]
        second = first[:, 1:].clip(0) @ layers.second[1:] + layers.second_bias
        expected = bases + 3 * (first[:, 0] + second.clip(0) @ layers.output)
        values, order = network.state_values(at), rng.permutation(len(inputs))
        np.testing.assert_allclose(values, expected, rtol=1e-4, atol=1e-3)
        assert (network.state_values(take_rows(at, order)) == values[order]).all()
        assert (network.state_values(cards.positions) == cards.total() - cards.scored).all()


def test_an_outlook_is_what_a_term_pays_after_one_turn_for_each_box():
    rules = load_rules({"bonus": {"threshold": 30, "points": 100}, "boxes": {"sixes": {"face": 6}}})
    _, (base,) = described(rules, positions_with(rules, np.array([[OPEN]])))
    assert base == pytest.approx(100 * (1 - (5 / 6) ** 3) ** 5, rel=1e-4)


@pytest.mark.parametrize(
    ("rules", "least"),
    [
        ("balut", 10.43),
        slow_case("triple", 1745),
        slow_case("yamb", 1134),
        slow_case("maxi", 491.7),
    ],
)
def test_the_shipped_weights_are_small_and_strong(rules, least):
    found = evaluate("learned", 1_000, rules=rules, luck_adjust=True)
    assert found.adjusted_mean - found.adjusted_ci95 > least
    assert abs(found.mean - found.adjusted_mean) < 2 * found.ci95
    assert (SHIPPED / f"{rules}.bin").stat().st_size < 1_000_000


@pytest.mark.slow
def test_a_processor_without_wide_vectors_plays_the_same_games(write):
    def script():
        from yatzy_sim import evaluate

        for rules in ("yamb", "balut"):
            found = evaluate("learned", 100, rules=rules, luck_adjust=True)
            print(found.totals.tolist(), round(found.adjusted_mean, 9))

    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": "kernels"}
    write("games.py", script)
    assert run_script("games.py", env=os.environ | plain) == run_script("games.py")
