"""The games that a network learns from, and the targets that they give its states.

A state's target is what the plan of its turn expects, so it has none of that turn's luck. To that
comes a fading share of what the later plans expect beyond the network's estimates, as in TD(λ).

Each game is played with its own carelessness. Most are played almost perfectly, and a few badly,
so that the network also knows the positions that people ask about.
"""

from typing import NamedTuple

import numpy as np

from yatzy_sim.game.engine import Batch
from yatzy_sim.game.moves import announcements, first_box_action
from yatzy_sim.game.state import Answer, Decision, in_grid_form
from yatzy_sim.solver.learned import network_kernels
from yatzy_sim.solver.learned.features import features_of, input_count
from yatzy_sim.solver.learned.network import Network
from yatzy_sim.support.arrays import Floats, Ints

_LEAST_CARELESS, _MOST_CARELESS = 0.004, 1.0  # how far a box is misjudged, in the network's units
_EARLY_STOPS = 0.075  # the chance of stopping at a hold, for each unit of carelessness


class Samples(NamedTuple):
    """The states of some games."""

    inputs: Floats  # [turn, game, input]
    targets: Floats  # [turn, game]: in points, and less the terms' usual outlooks
    totals: Ints  # the final scores of the more careful half of the games


def self_play(network: Network, seed: int, games: range, trace: float) -> Samples:
    """Play games, and give each of their states a target. `trace` is the λ of TD(λ)."""
    rules, random = network.rules, np.random.default_rng([seed, games.start])
    batch, shape = Batch.new(rules, seed, np.array(games)), (len(rules.boxes), len(games))
    features, inputs = features_of(rules), np.zeros((*shape, input_count(rules)), np.float32)
    bases, targets, estimates = np.zeros((3, *shape), np.float32)
    ranks = np.sort(random.random(len(games)))
    carelessness = _LEAST_CARELESS * (_MOST_CARELESS / _LEAST_CARELESS) ** ranks**4
    for turn in range(len(rules.boxes)):
        at = batch.cards[0].positions
        state = at._replace(rolls_left=at.rolls_left - np.int16(rules.rerolls()))
        described = in_grid_form(rules, state), features.start.copy(), inputs[turn], bases[turn]
        network_kernels.describe(rules.scoring, features, *described)
        targets[turn], estimates[turn] = network.first_rolls(at)[1], network.state_values(state)
        while decision := batch.decision():
            batch.answer(decision, _moves(network, decision, carelessness[decision.rows], random))
            if decision.kind == "box":
                break
    for turn in reversed(range(len(rules.boxes) - 1)):
        targets[turn] += trace * (targets[turn + 1] - estimates[turn + 1])
    return Samples(inputs, targets - bases, batch.cards[0].total()[: -(-len(games) // 2)])


def _moves(
    network: Network, decision: Decision, carelessness: Floats, random: np.random.Generator
) -> Answer:
    """The moves of players who misjudge each box, and who sometimes stop rolling too soon."""
    rules, at = network.rules, decision.positions
    if decision.kind == "hold":
        stops = random.random(len(decision)) < _EARLY_STOPS * carelessness
        return network.best_holds(at) | stops[:, None]
    errors = random.standard_normal((len(decision), len(rules.boxes)), np.float32)
    errors *= network.unit * carelessness[:, None]
    if decision.kind == "box":
        return np.asarray((network.box_values(at) + errors).argmax(axis=1))
    values = network.action_values(at)
    values[:, first_box_action(rules) :] += errors
    return announcements(rules, at, values.argmax(axis=1))
