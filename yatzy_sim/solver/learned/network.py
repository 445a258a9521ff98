"""`Network`: values that a small neural network estimates."""

import hashlib
import math
from typing import ClassVar

import numpy as np

from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import in_grid_form
from yatzy_sim.solver import ValuesKind
from yatzy_sim.solver.lane_kernels import WIDTH, lane_rows
from yatzy_sim.solver.learned import network_kernels
from yatzy_sim.solver.learned.features import features_of, input_count
from yatzy_sim.solver.learned.network_kernels import (
    FIRST_UNITS,
    SECOND_UNITS,
    Activity,
    Layers,
    Parts,
)
from yatzy_sim.solver.planner import Planner
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.lazy import lazy

_STATES_AT_ONCE = 32


class Network(Planner):
    """Learned values. `weights` has the `Layers`, whose output is in `unit`s of points."""

    kind: ClassVar[ValuesKind] = "learned"

    def __init__(self, rules: Rules, weights: Floats, unit: float) -> None:
        super().__init__(rules)
        self.weights, self.unit = aligned(*weights.shape), np.float32(unit)
        self.weights[:] = weights
        self._layers = layers_in(rules, self.weights)

    @lazy
    def digest(self) -> str:
        """A hash of the weights."""
        return hashlib.sha256(self.weights.tobytes()).hexdigest()[:16]

    def state_values(self, between_turns: Positions) -> Floats:
        rules, at = self.rules, in_grid_form(self.rules, between_turns)
        features, terms = features_of(rules), len(rules.as_grid.terms)
        parts = Parts(
            sums=aligned(1 + terms + len(rules.as_grid.columns), FIRST_UNITS),
            bases=np.empty(terms, np.float32),
            lines=features.start.copy(),
            inputs=aligned(WIDTH),
            is_open=aligned(_STATES_AT_ONCE),
        )
        room = parts, new_activity(_STATES_AT_ONCE)
        values = np.empty(len(at.hand), np.float32)
        network_kernels.estimate(
            rules.scoring, features, self._layers, self.unit, at, *room, values
        )
        return values


def _layer_shapes(rules: Rules) -> list[tuple[int, ...]]:
    first, turn_bias = (input_count(rules), FIRST_UNITS), (len(rules.boxes) + 1, FIRST_UNITS)
    return [first, turn_bias, (FIRST_UNITS, SECOND_UNITS), (SECOND_UNITS,), (SECOND_UNITS,)]


def weight_count(rules: Rules) -> int:
    return sum(map(math.prod, _layer_shapes(rules)))


def layers_in(rules: Rules, weights: Floats) -> Layers:
    """The parts of a flat array, which share its memory."""
    shapes = _layer_shapes(rules)
    parts = np.split(weights, np.cumsum(list(map(math.prod, shapes)))[:-1])
    return Layers._make(map(np.reshape, parts, shapes))


def new_activity(states: int) -> Activity:
    return Activity(aligned(states, FIRST_UNITS), aligned(states, SECOND_UNITS), aligned(states))


def aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line. Their number must be a multiple of `WIDTH`."""
    return lane_rows(math.prod(shape) // WIDTH).reshape(shape)
