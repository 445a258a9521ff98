"""What actions are worth under optimal play, in the table's terms."""

import numpy as np

from yatzy_sim.game.actions import first_box_action
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.state import take_rows
from yatzy_sim.solver.hold_kernels import MAX_ROWS
from yatzy_sim.solver.value_table import MoveValues, ValueTable
from yatzy_sim.support.arrays import Floats, Ints


def optimal_actions(table: ValueTable, at: Positions, *, rolling: bool) -> Ints:
    """The best actions, by the quickest way. Unless `rolling`, the best boxes."""
    first_box, actions = first_box_action(table.rules), np.empty(len(at.hand), np.intp)
    bits = 1 << np.arange(table.rules.dice, dtype=np.uint8)
    actions[:] = table.best_holds(at).view(np.uint8) @ bits if rolling else first_box - 1
    stops = np.flatnonzero(actions == first_box - 1)
    actions[stops] = first_box + table.best_boxes(take_rows(at, stops))
    return actions


def judge_actions(table: ValueTable, at: Positions, actions: Ints) -> MoveValues:
    """What legal actions are worth, beside the best ones."""
    hands, first_box = hands_of(table.rules.dice), first_box_action(table.rules)
    boxes = table.judge_boxes(at, np.maximum(actions - first_box, 0))
    holds = table.judge_holds(at, hands.lattice.hold_of[at.hand, actions.clip(max=first_box - 1)])
    rolls_on = holds.best != at.hand
    return MoveValues(
        np.where(actions < first_box, holds.value, boxes.value),
        np.where(rolls_on, hands.pattern_of[at.hand, holds.best], first_box + boxes.best),
        np.where(rolls_on, holds.best_value, boxes.best_value),
    )


def action_values(table: ValueTable, at: Positions) -> Floats:
    """[row, action]: the value of every action; minus infinity if it is not legal."""
    hold_of, first_box = hands_of(table.rules.dice).lattice.hold_of, first_box_action(table.rules)
    values = np.full((len(at.hand), first_box), -np.inf, np.float32)
    rolling, size = np.flatnonzero(at.rolls_left), MAX_ROWS // first_box
    for first in range(0, len(rolling), size):
        rows = rolling[first : first + size]
        repeated, holds = take_rows(at, rows.repeat(first_box - 1)), hold_of[at.hand[rows], :-1]
        values[rows, :-1] = table.judge_holds(repeated, holds.ravel()).value.reshape(holds.shape)
    return np.hstack([values, table.box_values(at)])
