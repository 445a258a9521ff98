"""A small value network in NumPy, and the bot that plays by it."""

from itertools import pairwise

import numpy as np

from yatzy_sim import Floats, States, ValueStrategy

HIDDEN = (96, 48)
POINTS = 100  # in one unit of the network's output


def features(states: States) -> Floats:
    """(n, boxes + 6) the open boxes, the turn, and how the bonus and extra Yatzys stand."""
    rules, needed, room = states.rules, states.bonus_needed, states.upper_room
    threshold = max(rules.bonus_threshold, 1)
    at_stake = (needed > 0) & (needed <= room)
    behind_pace = needed - room * threshold / max(rules.dice * rules.upper_faces.sum(), 1)
    columns = [
        states.turn / len(rules.boxes),
        at_stake,
        at_stake * needed / threshold,
        at_stake * behind_pace / 10,
        at_stake * needed / np.maximum(room, 1),
        states.extra_yatzy_live,
    ]
    return np.column_stack([states.open, *columns]).astype(np.float32)


class Network:
    """Layers of rectified units, which Adam fits to targets by least squares."""

    def __init__(self, inputs: int, random: np.random.Generator) -> None:
        # The last row of a layer is its biases.
        self.layers = [
            np.vstack([random.normal(0, rows**-0.5, (rows, units)), np.zeros(units)]).astype("f4")
            for rows, units in pairwise((inputs, *HIDDEN, 1))
        ]
        self._moments = [np.zeros((2, *layer.shape), np.float32) for layer in self.layers]

    def __call__(self, inputs: Floats) -> Floats:
        return self._activations(inputs)[-1][:, 0] * POINTS

    def learn(self, inputs: Floats, targets: Floats, rate: float) -> None:
        """Take one step toward the targets."""
        *seen, output = self._activations(inputs)
        error = (output - targets[:, None] / POINTS) / len(inputs)
        for layer, (mean, square) in zip(self.layers[::-1], self._moments[::-1], strict=True):
            below = seen.pop()
            gradient = np.vstack([below.T @ error, error.sum(axis=0)])
            error = error @ layer[:-1].T * (below > 0)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer -= rate * mean / (np.sqrt(square) + 1e-8)

    def _activations(self, inputs: Floats) -> list[Floats]:
        found = [inputs]
        for layer in self.layers:
            sums = found[-1] @ layer[:-1] + layer[-1]
            found.append(sums if layer is self.layers[-1] else np.maximum(sums, 0, out=sums))
        return found


class Learner(ValueStrategy):
    """Plan each turn toward what a network says that the states after it are worth."""

    def __init__(self, network: Network) -> None:
        self.network = network

    def value(self, states: States) -> Floats:
        return self.network(features(states))
