"""Converting between the states of rules with columns and their numbers."""

from yatzy_sim.game.kernel_types import Positions, Scoring
from yatzy_sim.game.kernels import boxes_in
from yatzy_sim.solver.columns.states import StateIndex
from yatzy_sim.solver.planner_kernels import are_equal
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int


@inlined
def _find_slot(scoring: Scoring, index: StateIndex, filled: Ints) -> int:
    slot = 0
    for column, mask in enumerate(filled):
        for line in boxes_in(plain_int(mask)):
            slot += index.place[column * len(scoring.face) + plain_int(line), 0]
    return slot


@inlined
def _saved_counts(scoring: Scoring, index: StateIndex, slot: int) -> int:
    return plain_int(index.turns[slot] * (scoring.rolls - 1) * scoring.saved_rolls + 1)


@inlined
def _find_state(scoring: Scoring, index: StateIndex, slot: int, tallies: Ints) -> int:
    """The number of the state that has saved no roll. Those that have come next."""
    number = 0
    for digit, stage in enumerate(index.stage[slot]):
        first, second, stride = (
            index.digits[digit, 0],
            index.digits[digit, 1],
            index.digits[digit, 2],
        )
        key = index.lines[stage, 0] + tallies[first] * stride + tallies[second]
        number = number * index.lines[stage, 2] + index.classes[key]
    return plain_int(index.start[slot] + number * _saved_counts(scoring, index, slot))


@kernel
def find_states(scoring: Scoring, index: StateIndex, at: Positions, numbers: Ints) -> None:
    slot = 0
    for row in range(len(numbers)):
        if not (row and are_equal(at.filled[row], at.filled[row - 1])):
            slot = _find_slot(scoring, index, at.filled[row])
        state = _find_state(scoring, index, slot, at.upper[row])
        numbers[row] = state + at.rolls_left[row] * scoring.saved_rolls


@kernel
def list_states(
    scoring: Scoring, index: StateIndex, slots: Ints, numbers: Ints, at: Positions
) -> None:
    """The reverse of `find_states`. `at` must be blank."""
    for row, slot in enumerate(slots):
        if row and slot == slots[row - 1]:
            for column, mask in enumerate(at.filled[row - 1]):
                at.filled[row, column] = mask
        else:
            for box, place in enumerate(index.place):
                column, line = divmod(box, len(scoring.face))
                at.filled[row, column] |= (slot // place[0] % (place[1] + 1) > place[2]) << line
        rest = numbers[row] - index.start[slot]
        rest, at.rolls_left[row] = divmod(rest, _saved_counts(scoring, index, slot))
        for digit in range(len(index.digits) - 1, -1, -1):
            stage = index.stage[slot, digit]
            rest, own = divmod(rest, index.lines[stage, 2])
            for side in range(2):
                at.upper[row, index.digits[digit, side]] = index.sums[
                    index.lines[stage, 1] + own, side
                ]
        at.live[row] = scoring.extra_yatzy > 0 and at.upper[row, -1] == at.filled.shape[1]
