"""Planning turns under any rules, given only a function for the value of a state.

All the columns score the dice alike, so a turn is planned as for one column: each way to end it is
worth what it is worth in the best column that may be used. An announcement is one more plan, in
which only that box may be used, and the first roll chooses among the plans.
"""

import threading
from collections.abc import Callable

import numpy as np

from yatzy_sim.game import engine
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import NO_BOX, UNDECIDED, Positions
from yatzy_sim.game.moves import announcements, first_box_action, hold_flags
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import (
    Decision,
    announceable,
    blank_positions,
    full_rows,
    in_grid_form,
    in_own_form,
    take_rows,
)
from yatzy_sim.solver import planner_kernels
from yatzy_sim.solver.goals.planning import Goal, best_actions, goal_values, hand_values, turn_luck
from yatzy_sim.solver.layout import lay_out_turn
from yatzy_sim.solver.planner_kernels import Memo
from yatzy_sim.solver.values import MoveValues, Values, compared_moves
from yatzy_sim.support.arrays import Bools, Floats, Ints
from yatzy_sim.support.lazy import lazy

# Takes [row, ...] expected points and the rows' numbers, and returns what those points are worth to
# the player. More points must never be worth less.
Worth = Callable[[Floats, Ints], Floats]

_MEMO_LINES, _USUAL_SAVED_COUNTS = 4_096, 16
_STATES_AT_ONCE = 60_000  # to limit the memory that a neural network needs
_VARIANCE_GAMES = 500


def _as_points(points: Floats, rows: Ints) -> Floats:
    return points


class Planner(Values):
    """Values that follow from `state_values`, which a subclass gives."""

    batch_size = 2_000  # so that the memo holds a turn of each game

    def __init__(self, rules: Rules, seconds: float | None = None) -> None:
        super().__init__(rules, seconds)
        self._next_states = _NextStates(rules)

    @lazy
    def expected_score(self) -> float:  # type: ignore[override]
        return float(self.state_values(blank_positions(self.rules, 1))[0])

    @lazy
    def variance(self) -> float:
        """Roughly the variance of the final score in its own play."""
        (cards,) = engine.play(self.rules, [self], 0, np.arange(_VARIANCE_GAMES))
        return float(cards.total().var())

    def box_values(self, at: Positions) -> Floats:
        values = np.full((len(at.hand), len(self.rules.boxes)), -np.inf, np.float32)
        self._look_up(planner_kernels.value_boxes, at, values)
        return values

    def action_values(self, at: Positions, worth: Worth = _as_points) -> Floats:
        hands, values = hands_of(self.rules.dice), self._distinct_action_values(at, worth)
        patterns = hands.pattern_of[at.hand[:, None], hands.lattice.hold_of[at.hand]]
        values[:, : patterns.shape[1]] = np.take_along_axis(values, patterns, axis=1)
        return values

    def optimal_actions(self, at: Positions, *, rolling: bool) -> Ints:
        if not rolling:
            return first_box_action(self.rules) + self.best_boxes(at)
        return best_actions(self.rules, self._distinct_action_values(at, _as_points))[0]

    def evaluate_actions(self, at: Positions, actions: Ints) -> MoveValues:
        values, rows = self.action_values(at), np.arange(len(actions))
        best, _ = best_actions(self.rules, values)
        return MoveValues(values[rows, actions], best, values[rows, best])

    def evaluate_moves(self, decision: Decision, moves: Ints) -> MoveValues:
        if decision.kind == "box":
            return self.evaluate_boxes(decision.positions, moves)
        return compared_moves(decision, self.action_values(decision.positions), moves)

    def evaluate_holds(self, at: Positions, holds: Ints) -> MoveValues:
        decision = Decision(self.rules, "hold", self._once_announced(at), np.arange(len(holds)))
        return self.evaluate_moves(decision, holds)

    def best_holds(self, at: Positions) -> Bools:
        return hold_flags(self.rules, self.optimal_actions(self._once_announced(at), rolling=True))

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
        """As `planning.turn_luck`, for turns that started `at` their first rolls."""
        rows, held, rolled = np.arange(len(at.hand)), held.copy(), rolled.copy()
        held[rows, at.rolls_left] = rolled[rows, at.rolls_left] = 0
        sums = turn_luck(self.rules, self._goal(at, rows, announced, worth), held, rolled)
        after_roll, sums[:, 0] = self.first_rolls(at, worth)
        sums[:, 1] += after_roll[rows, at.hand] - sums[:, 0]
        return sums

    def turn_errors(self, last_decision: Decision) -> Floats:
        at, rules = last_decision.positions, self.rules
        rolls = (at.rolls_left + last_decision.rolls_made).astype(np.int16)
        at = at._replace(announced=blank_positions(rules, len(rolls)).announced)
        _, planned = self.first_rolls(at._replace(rolls_left=rolls - 1))
        return planned - self.state_values(at._replace(rolls_left=rolls - rules.rolls))

    def first_rolls(self, at: Positions, worth: Worth = _as_points) -> tuple[Floats, Floats]:
        """[row, hand]: the value of each first roll with the best plan for it, and their mean."""
        rows, announced = self._plans(at)
        return hand_values(self.rules, self._goal(at, rows, announced, worth), rows, len(at.hand))

    def _once_announced(self, at: Positions) -> Positions:
        """The positions, with the best announcement in the turns that are yet to make one."""
        is_due = at.announced == UNDECIDED
        return at._replace(announced=np.where(is_due, self.best_announcements(at), at.announced))

    def _distinct_action_values(self, at: Positions, worth: Worth) -> Floats:
        """Like `action_values`, but only one of the actions that make the same hold has a value."""
        games, first_box = len(at.hand), first_box_action(self.rules)
        boxes = worth(self.box_values(at), np.arange(games))
        rows, announced = self._plans(at)
        planned = goal_values(self.rules, self._goal(at, rows, announced, worth), rolling=True)
        boxes[rows[games:], announced[games:]] = planned[games:].max(axis=1)
        return np.hstack([planned[:games, :first_box], boxes])

    def _plans(self, at: Positions) -> tuple[Ints, Ints]:
        """The row and the announcement of each plan. First comes the one that adds none."""
        rows, boxes = np.divmod(np.flatnonzero(announceable(self.rules, at)), len(self.rules.boxes))
        return np.append(np.arange(len(at.hand)), rows), np.append(at.announced.clip(NO_BOX), boxes)

    def _goal(self, at: Positions, rows: Ints, announced: Ints, worth: Worth) -> Goal:
        """The goal of some plans, as if they had one column."""
        plans = take_rows(at, rows)._replace(announced=announced.astype(np.int8))

        def evaluate(merged: Positions, some: Ints, endings: Floats) -> None:
            endings.fill(-np.inf)
            self._look_up(planner_kernels.value_endings, take_rows(plans, some), endings)
            endings[:] = worth(endings, rows[some])

        upper = np.zeros(len(rows), np.int16)
        return Goal(plans._replace(filled=full_rows(plans), upper=upper), evaluate)

    def _look_up(self, kernel: Callable[..., None], at: Positions, values: Floats) -> None:
        """Run a kernel that fills in `values[row]` from the states that the turn can end in."""
        rules, at = self.rules, in_grid_form(self.rules, at)
        tables = rules.scoring, rules.as_grid.scoring, lay_out_turn(rules)
        saved_counts = int(at.rolls_left.max(initial=0)) * rules.saved_rolls + 1
        size = len(self._next_states.memo.keys) // saved_counts // 2
        for first in range(0, len(values), size):
            some = Positions._make(field[first : first + size] for field in at)
            lines = self._next_states.lines_of(some, saved_counts, self.state_values)
            kernel(*tables, self._next_states.memo, some, lines, values[first : first + size])


class _NextStates(threading.local):
    """One thread's memo of the states that recent turns can end in, with their values.

    A turn has several decisions, and all of them need the same values.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules, grid = rules, rules.as_grid
        entries = np.tile(np.diff(lay_out_turn(rules).first_entry), len(grid.columns))
        self._most = int(np.where(grid.is_tallied, entries, 1).sum())  # states after one turn
        lines = _MEMO_LINES * (_USUAL_SAVED_COUNTS if rules.saved_rolls else 1)
        self.memo = Memo(
            keys=np.empty((lines, len(grid.columns) + len(grid.tallies) + 1), np.int32),
            slots=np.zeros(2 << lines.bit_length(), np.int32),
            is_tallied=grid.is_tallied,
            first=np.empty((lines, len(grid.boxes)), np.int32),
            values=np.empty(lines * self._most, np.float32),
        )
        self._lines = self._values = 0  # how many are in use
        self._after = in_grid_form(rules, blank_positions(rules, max(_STATES_AT_ONCE, self._most)))

    def lines_of(
        self, at: Positions, saved_counts: int, value: Callable[[Positions], Floats]
    ) -> Ints:
        """[row, saved rolls]: the memo's line for each turn. Missing states get their `value`."""
        lines = np.empty((len(at.hand), saved_counts), np.int32)
        known, self._lines = self._lines, 0  # so that the memo is emptied after an error
        count = planner_kernels.find_lines(self.memo, known, at, lines) if known else -1
        if count < 0:
            self.memo.slots[:] = known = self._values = 0
            count = planner_kernels.find_lines(self.memo, known, at, lines)
        rules, size = self._rules, len(self._after.hand) // self._most
        tables = rules.scoring, rules.as_grid.scoring, lay_out_turn(rules), self.memo
        for first in range(known, count, size):
            start, wanted = self._values, (first, min(first + size, count))
            found = planner_kernels.list_next_states(*tables, *wanted, start, self._after)
            states = Positions._make(field[:found] for field in self._after)
            self.memo.values[start : start + found] = value(in_own_form(rules, states))
            self._values += found
        self._lines = count
        return lines
