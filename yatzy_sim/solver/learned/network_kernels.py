"""The kernels that evaluate a network and train it.

They use no matrix library, whose rounding differs between machines. The positions are in the form
of a grid.
"""

from typing import NamedTuple

import numpy as np

from yatzy_sim.game.kernel_types import NO_TALLY, Positions, Scoring
from yatzy_sim.game.kernels import boxes_in, turns_played
from yatzy_sim.solver.lane_kernels import WIDTH, add, broadcast, load, multiply, store, total, where
from yatzy_sim.solver.learned.features import LEVELS, USUAL_LEVEL, Features
from yatzy_sim.solver.turn_kernels import larger
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int

FIRST_UNITS, SECOND_UNITS = 64, 32  # the kernels take the first as four vectors
UNCENTRED_INPUTS = 3  # the first inputs, which depend on the turn alone

_VECTORS = FIRST_UNITS // WIDTH
_ZERO = np.float32(0)
_HUBER = np.float32(
    0.03
)  # larger errors count as this, so that rare states do not drown the others


class Layers(NamedTuple):
    """A network's weights. Unit 0 of the first layer is linear, and goes straight to the output."""

    first: Floats  # [input, unit]
    turn_bias: Floats  # [turns played, unit]
    second: Floats  # [first unit, unit]
    second_bias: Floats
    output: Floats  # [second unit]


class Activity(NamedTuple):
    """What the layers compute for a batch of states, whose number is a multiple of four."""

    first: Floats  # [state, unit], rectified
    second: Floats  # [state, unit], rectified
    output: Floats  # [state]


class Parts(NamedTuple):
    """Room to work in. States that follow each other are mostly alike, so they share these."""

    sums: Floats  # [group, unit]: what the turn, each term and each column adds to the first layer
    bases: Floats  # [term]: its usual outlook
    lines: Ints  # [term, gauge]
    inputs: Floats  # of one group
    is_open: Floats  # [state in the batch]: 1, or 0 if its card is full


@kernel
def _product(left: Floats, right: Floats, result: Floats) -> None:
    """The matrix product, in tiles of 4 rows by 32 columns. `left` may be a transposed view."""
    width = right.shape[1] // WIDTH
    for row in range(0, len(left), 4):
        for at in range(0, width, 2):
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = broadcast(0)
            for inner in range(len(right)):
                low, high = load(right, inner * width + at), load(right, inner * width + at + 1)
                a, b = broadcast(left[row, inner]), broadcast(left[row + 1, inner])
                c, d = broadcast(left[row + 2, inner]), broadcast(left[row + 3, inner])
                a0, a1 = add(a0, multiply(a, low)), add(a1, multiply(a, high))
                b0, b1 = add(b0, multiply(b, low)), add(b1, multiply(b, high))
                c0, c1 = add(c0, multiply(c, low)), add(c1, multiply(c, high))
                d0, d1 = add(d0, multiply(d, low)), add(d1, multiply(d, high))
            for index, lanes in enumerate((a0, a1, b0, b1, c0, c1, d0, d1)):
                store(result, (row + index // 2) * width + at + index % 2, lanes)


@inlined
def _finish(layers: Layers, active: Activity) -> None:
    """Compute the output. `active.first` must hold the first layer's sums, not yet rectified."""
    for state in range(len(active.output)):
        active.output[state] = active.first[state, 0]
        store(
            active.first,
            state * _VECTORS,
            where(1, broadcast(0), load(active.first, state * _VECTORS)),
        )
        for at in range(state * _VECTORS, (state + 1) * _VECTORS):
            store(active.first, at, larger(broadcast(0), load(active.first, at)))
    _product(active.first, layers.second, active.second)
    for state in range(len(active.output)):
        weighed = broadcast(0)
        for part in range(SECOND_UNITS // WIDTH):
            at = state * (SECOND_UNITS // WIDTH) + part
            lanes = larger(
                broadcast(0), add(load(active.second, at), load(layers.second_bias, part))
            )
            weighed = add(weighed, multiply(lanes, load(layers.output, part)))
            store(active.second, at, lanes)
        active.output[state] += total(weighed)


@inlined
def _turns_played(at: Positions, row: int) -> int:
    turns = 0
    for column in range(at.filled.shape[1]):
        turns += turns_played(plain_int(at.filled[np.uint64(row), column]))
    return turns


@inlined
def _turn_inputs(scoring: Scoring, at: Positions, row: int, turns: int, inputs: Floats) -> None:
    boxes, saved = len(scoring.face) * at.filled.shape[1], at.rolls_left[row]
    inputs[0], inputs[1], inputs[2] = 1, turns / boxes, 1 / max(boxes - turns, 1)
    inputs[3] = at.live[row]
    inputs[4] = at.upper[row, -1] if scoring.extra_yatzy else 0
    inputs[5], inputs[6], inputs[7] = (
        saved / 8,
        saved / (saved + 2),
        saved / (saved + 2 * (boxes - turns) + 1),
    )


@inlined
def _find_gauges(features: Features, at: Positions, row: int, term: int, lines: Ints) -> None:
    """Set `lines[term, gauge]` to the line of outlooks for the open boxes and a tally of 0."""
    rows = features.place.shape[2] // at.filled.shape[1]
    first, second = features.start[term, 0], features.start[term, 1]
    for column in range(at.filled.shape[1]):
        for open_row in boxes_in(features.boxes[term, column] & ~at.filled[row, column]):
            box = np.uint64(column * rows) + open_row
            first, second = (
                first + features.place[term, 0, box],
                second + features.place[term, 1, box],
            )
    lines[term, 0], lines[term, 1] = first, second


@inlined
def _term_inputs(
    features: Features, at: Positions, row: int, term: int, lines: Ints, inputs: Floats
) -> np.float32:
    """Fill in the inputs of a term, and return its usual outlook."""
    first, second = features.tally[term, 0], features.tally[term, 1]
    gauge = features.outlooks[np.uint64(lines[term, 0] + at.upper[row, first])]
    factor = features.outlooks[
        np.uint64(lines[term, 1] + at.upper[row, second] * (second != NO_TALLY))
    ]
    for level in range(LEVELS - 1):
        step = gauge[level + 1] * factor[level + 1] - gauge[level] * factor[level]
        inputs[level] = step * features.scale[term]
    return np.float32(gauge[USUAL_LEVEL] * factor[USUAL_LEVEL])


@kernel
def describe(
    scoring: Scoring, features: Features, at: Positions, lines: Ints, inputs: Floats, bases: Floats
) -> None:
    """Fill in `inputs[row]`, which must be zeros, and `bases[row]`: the terms' usual outlooks."""
    terms, rows = len(features.scale), len(scoring.face)
    for row, line in enumerate(inputs):
        _turn_inputs(scoring, at, row, _turns_played(at, row), line)
        bases[row] = 0
        for term in range(terms):
            _find_gauges(features, at, row, term, lines)
            bases[row] += _term_inputs(features, at, row, term, lines, line[LEVELS * (1 + term) :])
        for column, mask in enumerate(at.filled[row]):
            for box in boxes_in(scoring.all_boxes & ~mask):
                line[LEVELS * (1 + terms) + column * rows + plain_int(box)] = 1


@inlined
def _weigh(layers: Layers, inputs: Floats, group: int, size: int, sums: Floats) -> None:
    """Set `sums[group]` to what one group of inputs adds to each unit of the first layer."""
    a = b = c = d = broadcast(0)
    for index in range(size):
        at, value = (group * LEVELS + index) * _VECTORS, broadcast(inputs[index])
        a, b = (
            add(a, multiply(value, load(layers.first, at))),
            add(b, multiply(value, load(layers.first, at + 1))),
        )
        c, d = (
            add(c, multiply(value, load(layers.first, at + 2))),
            add(d, multiply(value, load(layers.first, at + 3))),
        )
    for index, lanes in enumerate((a, b, c, d)):
        store(sums, group * _VECTORS + index, lanes)


@inlined
def _weigh_boxes(layers: Layers, boxes: int, first_input: int, group: int, sums: Floats) -> None:
    """Like `_weigh`, for the flags of a mask of open boxes."""
    for at in range(_VECTORS):
        store(sums, group * _VECTORS + at, broadcast(0))
    for box in boxes_in(boxes):
        for at in range(_VECTORS):
            weights = load(layers.first, (first_input + plain_int(box)) * _VECTORS + at)
            store(sums, group * _VECTORS + at, add(load(sums, group * _VECTORS + at), weights))


@inlined
def _add_groups(layers: Layers, turns: int, sums: Floats, first: Floats, state: int) -> None:
    """Add up the first layer of one state."""
    bias, at = layers.turn_bias, turns * _VECTORS
    a, b, c, d = load(bias, at), load(bias, at + 1), load(bias, at + 2), load(bias, at + 3)
    for at in range(0, sums.size // WIDTH, _VECTORS):
        a, b = add(a, load(sums, at)), add(b, load(sums, at + 1))
        c, d = add(c, load(sums, at + 2)), add(d, load(sums, at + 3))
    for index, lanes in enumerate((a, b, c, d)):
        store(first, state * _VECTORS + index, lanes)


@inlined
def _follow_card(
    scoring: Scoring, features: Features, layers: Layers, at: Positions, row: int, parts: Parts
) -> int:
    """Update the `parts` that depend on the open boxes. Return a mask of the terms that changed."""
    terms = len(features.scale)
    changed = 0 if row else (1 << terms) - 1
    here, before = np.uint64(row), np.uint64(max(row - 1, 0))
    for tally, mask in enumerate(features.terms_of):
        changed |= mask * (at.upper[here, tally] != at.upper[before, tally])
    for column in range(at.filled.shape[1]):
        moved = at.filled[here, column] ^ at.filled[before, column] if row else -1
        if moved:
            flags = LEVELS * (1 + terms) + column * len(scoring.face)
            open_rows = scoring.all_boxes & ~at.filled[here, column]
            _weigh_boxes(layers, open_rows, flags, 1 + terms + column, parts.sums)
            for term in range(terms):
                if moved & features.boxes[term, column]:
                    changed |= 1 << term
                    _find_gauges(features, at, row, term, parts.lines)
    return changed


@kernel
def estimate(
    scoring: Scoring,
    features: Features,
    layers: Layers,
    unit: np.float32,
    at: Positions,
    parts: Parts,
    active: Activity,
    values: Floats,
) -> None:
    """Fill in the `values` of states. A full card is worth exactly what its terms pay."""
    boxes, turn_key = len(scoring.face) * at.filled.shape[1], (-1, -1, -1)
    for first in range(0, len(values), len(active.output)):
        end = min(first + len(active.output), len(values))
        for row in range(first, end):
            for term in boxes_in(_follow_card(scoring, features, layers, at, row, parts)):
                asked = row, plain_int(term), parts.lines, parts.inputs
                parts.bases[term] = _term_inputs(features, at, *asked)
                _weigh(layers, parts.inputs, 1 + plain_int(term), LEVELS - 1, parts.sums)
            turns = _turns_played(at, row)
            yatzys = at.upper[row, -1] if scoring.extra_yatzy else 0
            if turn_key != (turns, plain_int(at.rolls_left[row]), plain_int(yatzys)):
                turn_key = turns, plain_int(at.rolls_left[row]), plain_int(yatzys)
                _turn_inputs(scoring, at, row, turns, parts.inputs)
                _weigh(layers, parts.inputs, 0, LEVELS, parts.sums)
            _add_groups(layers, turns, parts.sums, active.first, row - first)
            base = _ZERO
            for outlook in parts.bases:
                base += outlook
            values[row], parts.is_open[row - first] = base, turns < boxes
        _finish(layers, active)
        for state in range(end - first):
            values[first + state] += unit * active.output[state] * parts.is_open[state]


@kernel
def find_gradient(
    layers: Layers,
    second_transposed: Floats,
    inputs: Floats,
    turns: Ints,
    targets: Floats,
    active: Activity,
    errors: Activity,
    gradient: Layers,
) -> None:
    """Fill in the `gradient` of a batch's Huber loss. It must be zeros."""
    _product(inputs, layers.first, active.first)
    for state, turn in enumerate(turns):
        for unit in range(FIRST_UNITS):
            active.first[state, unit] += layers.turn_bias[turn, unit]
    _finish(layers, active)
    for state, target in enumerate(targets):
        error = errors.output[state] = min(max(active.output[state] - target, -_HUBER), _HUBER)
        for unit in range(SECOND_UNITS):
            passed = error * layers.output[unit] if active.second[state, unit] > 0 else _ZERO
            errors.second[state, unit] = passed
            gradient.second_bias[unit] += passed
            gradient.output[unit] += error * active.second[state, unit]
    _product(active.first.T, errors.second, gradient.second)
    _product(errors.second, second_transposed, errors.first)
    for state, turn in enumerate(turns):
        for unit in range(FIRST_UNITS):
            errors.first[state, unit] *= active.first[state, unit] > 0
        errors.first[state, 0] += errors.output[state]
        for unit in range(FIRST_UNITS):
            gradient.turn_bias[turn, unit] += errors.first[state, unit]
    _product(inputs.T, errors.first, gradient.first)


@kernel
def adam_step(
    weights: Floats, gradient: Floats, mean: Floats, square: Floats, rate: np.float32
) -> None:
    """Move the weights against the gradient, and clear it."""
    for index in range(len(weights)):
        slope = gradient[index] + np.float32(1e-12)  # so that no mean decays to a slow denormal
        mean[index] += np.float32(0.1) * (slope - mean[index])
        square[index] += np.float32(0.005) * (slope * slope - square[index])
        weights[index] -= rate * mean[index] / (np.sqrt(square[index]) + np.float32(1e-5))
        gradient[index] = 0
