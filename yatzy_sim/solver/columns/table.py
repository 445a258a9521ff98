"""The optimal table of rules with columns, and planning their turns.

All the columns score the dice alike, so a turn is planned as for one column: each way to end it is
worth what it is worth in the best column that may be used. An announcement is one more plan, in
which only that box may be used, and the first roll chooses among the plans.
"""

from collections.abc import Callable

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import NO_BOX, UNDECIDED, Positions
from yatzy_sim.game.moves import announcements, first_box_action
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision, announceable, blank_positions, full_rows, take_rows
from yatzy_sim.solver.columns import lookup_kernels
from yatzy_sim.solver.columns.states import state_index
from yatzy_sim.solver.goals import Goal, best_actions, goal_values, hand_values, turn_luck
from yatzy_sim.solver.value_table import MoveValues, ValueTable, compared_moves
from yatzy_sim.support.arrays import Bools, Floats, Ints

# Takes [row, ...] expected points and the rows' numbers, and returns what those points are worth to
# the player. More points must never be worth less.
Worth = Callable[[Floats, Ints], Floats]


def _as_points(points: Floats, rows: Ints) -> Floats:
    return points


class ColumnTable(ValueTable):
    """A `ValueTable` for rules with a grid."""

    def __init__(self, rules: Rules, values: Floats, seconds: float | None = None) -> None:
        super().__init__(rules, values, seconds)
        index = state_index(rules)
        assert rules.grid and index
        self._index, self._columns = index, rules.grid.scoring
        self.expected_score += float(self.earned(blank_positions(rules, 1))[0])

    def keep_policy_cache(self) -> None:
        """There is none, because few games share a state."""

    def find_states(self, between_turns: Positions) -> Ints:
        numbers = np.empty(len(between_turns.hand), np.intp)
        lookup_kernels.find_states(self.rules.scoring, self._index, between_turns, numbers)
        return numbers

    def state_values(self, between_turns: Positions) -> Floats:
        return super().state_values(between_turns) + self.earned(between_turns)

    def box_values(self, at: Positions) -> Floats:
        values = np.full((len(at.hand), len(self.rules.boxes)), -np.inf, np.float32)
        self._look_up(lookup_kernels.value_boxes, at, values)
        return values

    def action_values(self, at: Positions, worth: Worth = _as_points) -> Floats:
        hands, first_box = hands_of(self.rules.dice), first_box_action(self.rules)
        everyone = np.arange(len(at.hand))
        boxes = worth(self.box_values(at), everyone)
        rows, announced = self._plans(at)
        planned = goal_values(self.rules, self._goal(at, rows, announced, worth), rolling=True)
        is_free = announced == at.announced[rows].clip(NO_BOX)
        boxes[rows[~is_free], announced[~is_free]] = planned[~is_free].max(axis=1)
        patterns = hands.pattern_of[at.hand[:, None], hands.lattice.hold_of[at.hand]]
        holds = np.take_along_axis(planned[is_free, :first_box], patterns, axis=1)
        return np.hstack([holds, boxes])

    def optimal_actions(self, at: Positions, *, rolling: bool) -> Ints:
        if not rolling:
            return first_box_action(self.rules) + self.best_boxes(at)
        return best_actions(self.rules, self.action_values(at))[0]

    def evaluate_actions(self, at: Positions, actions: Ints) -> MoveValues:
        values, rows = self.action_values(at), np.arange(len(actions))
        best, _ = best_actions(self.rules, values)
        return MoveValues(values[rows, actions], best, values[rows, best])

    def evaluate_moves(self, decision: Decision, moves: Ints) -> MoveValues:
        if decision.kind == "box":
            return self.evaluate_boxes(decision.positions, moves)
        return compared_moves(decision, self.action_values(decision.positions), moves)

    def evaluate_holds(self, at: Positions, holds: Ints) -> MoveValues:
        """Where a turn is yet to announce, this assumes the best announcement."""
        announced = np.where(at.announced == UNDECIDED, self.best_announcements(at), at.announced)
        decision = Decision(
            self.rules, "hold", at._replace(announced=announced), np.arange(len(holds))
        )
        return self.evaluate_moves(decision, holds)

    def best_holds(self, at: Positions) -> Bools:
        return hands_of(self.rules.dice).kept_dice(at.hand, self.evaluate_holds(at, at.hand).best)

    def best_boxes(self, at: Positions) -> Ints:
        return np.asarray(self.box_values(at).argmax(axis=1))

    def best_announcements(self, at: Positions) -> Ints:
        boxes = np.full(len(at.hand), NO_BOX, np.int8)
        if len(rows := np.flatnonzero(at.announced == UNDECIDED)):
            some = take_rows(at, rows)
            boxes[rows] = announcements(self.rules, some, self.optimal_actions(some, rolling=True))
        return boxes

    def turn_luck(
        self, at: Positions, announced: Ints, held: Ints, rolled: Ints, worth: Worth
    ) -> Floats:
        """As `goals.turn_luck`, for turns that started `at` their first rolls."""
        rows, held, rolled = np.arange(len(at.hand)), held.copy(), rolled.copy()
        held[rows, at.rolls_left] = rolled[rows, at.rolls_left] = 0
        sums = turn_luck(self.rules, self._goal(at, rows, announced, worth), held, rolled)
        after_roll, sums[:, 0] = self._first_rolls(at, worth)
        sums[:, 1] += after_roll[rows, at.hand] - sums[:, 0]
        return sums

    def solve(self, numbers: Ints, values: Floats) -> None:
        """Fill in the `values` of these states. Those with one more box must be solved already."""
        at = blank_positions(self.rules, len(numbers))
        slots = np.searchsorted(self._index.start, numbers.astype(np.int32), "right") - 1
        lookup_kernels.list_states(self.rules.scoring, self._index, slots, numbers, at)
        at.rolls_left[:] += self.rules.rerolls()
        values[numbers] = self._first_rolls(at, _as_points)[1] - self.earned(at)

    def _first_rolls(self, at: Positions, worth: Worth) -> tuple[Floats, Floats]:
        """[row, hand]: the value of each first roll with the best plan for it, and their mean."""
        rows, announced = self._plans(at)
        return hand_values(self.rules, self._goal(at, rows, announced, worth), rows, len(at.hand))

    def _plans(self, at: Positions) -> tuple[Ints, Ints]:
        """The row and the announcement of each plan. First comes the one that adds none."""
        rows, boxes = np.nonzero(announceable(self.rules, at))
        return np.append(np.arange(len(at.hand)), rows), np.append(at.announced.clip(NO_BOX), boxes)

    def _goal(self, at: Positions, rows: Ints, announced: Ints, worth: Worth) -> Goal:
        """The goal of some plans, as if they had one column."""
        plans = take_rows(at, rows)._replace(announced=announced.astype(np.int8))

        def evaluate(merged: Positions, some: Ints, endings: Floats) -> None:
            endings.fill(-np.inf)
            self._look_up(lookup_kernels.value_endings, take_rows(plans, some), endings)
            endings[:] = worth(endings, rows[some])

        upper = np.zeros(len(rows), np.int16)
        return Goal(plans._replace(filled=full_rows(plans), upper=upper), evaluate)

    def _look_up(self, kernel: Callable[..., None], at: Positions, values: Floats) -> None:
        tables = self.rules.scoring, self._columns, self._index, self.arrays
        kernel(*tables, at, blank_positions(self.rules, 1), values)
