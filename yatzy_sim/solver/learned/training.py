"""Training a network on its own games.

Training goes in rounds. While the games of a round are played, in two halves, the network is fitted
to those of the rounds before. So the result does not depend on the number of cores. A draft in the
cache keeps the state after each round.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from itertools import pairwise

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.solver.lane_kernels import WIDTH
from yatzy_sim.solver.learned import network_kernels
from yatzy_sim.solver.learned.loading import NETWORK_FORMAT, StoredNetwork
from yatzy_sim.solver.learned.network import Network, aligned, layers_in, new_activity, weight_count
from yatzy_sim.solver.learned.network_kernels import UNCENTRED_INPUTS
from yatzy_sim.solver.learned.self_play import Samples, self_play
from yatzy_sim.solver.tables import read_values, table_path, write_values
from yatzy_sim.support.arrays import Floats, Ints

_ROUNDS, _SMALLEST_ROUND, _LARGEST_ROUND = 100, 20, 2_000  # the last two are games
_FIRST_GAMES = 128  # which an untrained network plays, to find the scale of the scores
_KEPT_HALVES = 8  # of rounds
_BATCH, _USES, _FEWEST_STEPS = 256, 10, 50  # a state is in about `_USES` batches
_FIRST_RATE = 0.0025  # Adam's, which falls to nothing
_FIRST_TRACE, _LAST_TRACE = 0.95, 0.5
_UNIT = 0.25  # of the standard deviation of those first scores

# By default, training may take so many steps of `_work_of_a_game`, or so many games.
_WORK, _MOST_GAMES = 1.4e9, 100_000


def default_games(rules: Rules) -> int:
    """How many games a minute or two allows on two cores. It has two significant digits."""
    return int(float(f"{min(_WORK / _work_of_a_game(rules), _MOST_GAMES):.2g}"))


def _work_of_a_game(rules: Rules) -> float:
    """A rough count of steps: valuing the states after each turn, and planning its rolls."""
    grid, holds = rules.as_grid, len(hands_of(rules.dice).holds)
    entries = np.array([len(np.unique(points)) for points in rules.variant_points.T])
    states = np.where(grid.is_tallied, entries, 1).sum() * (4 + len(grid.terms)) / 24
    plans = (rules.rolls + grid.announces.sum() / 2) * rules.rerolls() * holds / 80
    saving = 1 + rules.saved_rolls * (2 + len(rules.boxes) / 3) * rules.rerolls() / 2
    return float(len(rules.boxes) * (150 + (states + plans) * saving))


class Training:
    """A network that is to learn from so many games. It continues from its draft, if it has one."""

    def __init__(self, rules: Rules, games: int, seed: int) -> None:
        self._rules, self._seed = rules, seed
        rounds = max(min(_ROUNDS, games // _SMALLEST_ROUND), 2 * games // _LARGEST_ROUND, 1)
        growth = np.linspace(0, 1, rounds + 1) ** 1.5
        self._starts: list[int] = np.unique((games * growth).round().astype(int)).tolist()
        self.draft = table_path(rules, f"learning-{NETWORK_FORMAT}-{games}-{seed}")
        self._state = aligned(WIDTH + 3 * weight_count(rules))
        self._figures = self._state[:3]  # the rounds that are done, the unit, and the variance
        self._weights, self._mean, self._square = self._state[WIDTH:].reshape(3, -1)
        self._gradient, self._layers = aligned(len(self._weights)), layers_in(rules, self._weights)
        if (state := read_values(rules, self.draft, self._state.nbytes)) is not None:
            self._state[:] = state

    @property
    def games_played(self) -> int:
        return self._starts[int(self._figures[0])]

    def run(self, threads: Executor, advance: Callable[[int], object]) -> StoredNetwork:
        """Train to the end. `advance` is told of the games of each round."""
        kept: deque[Samples] = deque(maxlen=_KEPT_HALVES)
        if not self.games_played:
            self._start()
        for index, (first, end) in list(enumerate(pairwise(self._starts)))[int(self._figures[0]) :]:
            progress, middle = index / (len(self._starts) - 1), (first + end) // 2
            network = self._network()
            trace = _FIRST_TRACE + (_LAST_TRACE - _FIRST_TRACE) * progress
            fitting = threads.submit(self._fit, list(kept), index, _FIRST_RATE * (1 - progress))
            halves = filter(None, (range(first, middle), range(middle, end)))
            playing = [threads.submit(self_play, network, self._seed, one, trace) for one in halves]
            fitting.result()
            kept.extend(one.result() for one in playing)
            self._figures[::2] = index + 1, np.concatenate([one.totals for one in kept]).var()
            write_values(self._rules, self.draft, self._state)
            advance(end - first)
        return StoredNetwork.of(self._network(), self._starts[-1], float(self._figures[2]))

    def _network(self) -> Network:
        return Network(self._rules, self._weights, float(self._figures[1]))

    def _start(self) -> None:
        """Choose the unit and random weights, and fit them to the games of an empty network."""
        first = self_play(self._network(), self._seed, range(_FIRST_GAMES), 1)
        self._figures[1] = _UNIT * (first.totals.std() or 1)
        layers, random = self._layers, np.random.default_rng(self._seed)
        for layer in (layers.first, layers.second):
            layer[:] = random.normal(0, len(layer) ** -0.5, layer.shape)
        layers.first[:, 0], layers.output[:] = 0, random.normal(0, 0.02, layers.output.shape)
        layers.turn_bias[:-1] = -self._sums_of(first.inputs.mean(axis=1))
        self._square[:] = 1  # so that Adam's first steps are small
        self._fit([first], 0, _FIRST_RATE)

    def _fit(self, samples: Sequence[Samples], index: int, rate: float) -> None:
        """Take some steps toward the targets, with the inputs centred for each turn."""
        if not samples:
            return
        inputs = np.concatenate([one.inputs for one in samples], axis=1)
        targets = np.concatenate([one.targets for one in samples], axis=1) / self._figures[1]
        centres, bias = inputs.mean(axis=1), self._layers.turn_bias[:-1]
        centres[:, :UNCENTRED_INPUTS] = 0
        inputs -= centres[:, None]
        bias += self._sums_of(centres)
        games, random = targets.shape[1], np.random.default_rng([self._seed, index])
        inputs, targets = inputs.reshape(targets.size, -1), targets.ravel()
        active, errors = new_activity(_BATCH), new_activity(_BATCH)
        room = active, errors, layers_in(self._rules, self._gradient)

        def find_gradient(rows: Ints) -> None:
            batch = inputs.take(rows, axis=0), rows // games, targets.take(rows)
            network_kernels.find_gradient(self._layers, self._layers.second.T.copy(), *batch, *room)

        for turn in range(len(bias)):  # as play improves, the values rise faster than Adam follows
            find_gradient(rows := turn * games + random.integers(games, size=_BATCH))
            bias[turn, 0] += np.mean(targets[rows] - active.output)
        self._gradient[:] = 0
        steps = max(_USES * 2 * samples[-1].targets.size // _BATCH, _FEWEST_STEPS)
        moments = self._mean, self._square, np.float32(rate)
        for rows in random.integers(len(targets), size=(steps, _BATCH)):
            find_gradient(rows)
            network_kernels.adam_step(self._weights, self._gradient, *moments)
        bias -= self._sums_of(centres)

    def _sums_of(self, inputs: Floats) -> Floats:
        """[turn, unit]: what these inputs add to the first layer."""
        return np.asarray(np.einsum("ti,iu->tu", inputs, self._layers.first))
