"""The values of rules without a grid, from the optimal table or from a table of estimates."""

from contextlib import suppress

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import NO_BOX, Positions
from yatzy_sim.game.moves import first_box_action
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import take_rows
from yatzy_sim.solver import hold_kernels, lookup_kernels
from yatzy_sim.solver.hold_kernels import FIELD_BITS
from yatzy_sim.solver.layout import TableArrays, lay_out
from yatzy_sim.solver.plan_kernels import new_workspace
from yatzy_sim.solver.values import MoveValues, Values
from yatzy_sim.support.arrays import Bools, Floats, Ints

_MIN_CACHED_BATCH = 4_096  # games in a batch; a smaller run would rarely reuse a plan

MAX_BYTES = 800_000_000


class ValueTable(Values):
    """A table of the value of every state, for rules without a grid."""

    batch_size = 240_000  # it is large because games in a batch share plans

    def __init__(
        self, rules: Rules, values: Floats, seconds: float | None = None, *, guessed: bool = False
    ) -> None:
        super().__init__(rules, seconds)
        self.expected_score = float(values[0])
        self.arrays = lay_out(rules, guessed=guessed)._replace(values=values)
        self._policy: PolicyCache | None = None

    def keep_policy_cache(self) -> None:
        """Turn on the policy cache if the rules allow. It pays off when threads share the table."""
        if not self._policy and can_cache_policy(self.rules, self.arrays):
            with suppress(MemoryError):
                self._policy = PolicyCache(self.rules, self.arrays)

    def best_holds(self, at: Positions) -> Bools:
        hands = hands_of(self.rules.dice)
        if self._policy and len(at.hand) >= _MIN_CACHED_BATCH:
            return hands.flags(self._policy.best_patterns(at))
        return hands.kept_dice(at.hand, self.evaluate_holds(at, np.empty(0, np.uint16)).best)

    def evaluate_holds(self, at: Positions, holds: Ints) -> MoveValues:
        assert len(at.hand) <= hold_kernels.MAX_ROWS
        scoring, lattice = self.rules.scoring, hands_of(self.rules.dice).lattice
        position_keys, state_keys = np.empty((2, len(at.hand)), np.int64)
        hold_kernels.write_position_keys(scoring, self.arrays, at, position_keys)
        position_keys.sort()
        state_keys = state_keys[: hold_kernels.write_state_keys(position_keys, state_keys)]
        state_keys.sort()
        value, best_value = np.empty((2, len(holds)), np.float32)
        best, space = at.hand.copy(), new_workspace(lattice, self.arrays)
        asked = at, position_keys, state_keys, holds
        hold_kernels.evaluate_holds(
            scoring, lattice, self.arrays, space, *asked, value, best, best_value
        )
        return MoveValues(value, best, best_value)

    def best_boxes(self, at: Positions) -> Ints:
        if self._policy and len(at.hand) >= _MIN_CACHED_BATCH:
            return self._policy.best_boxes(at)
        boxes = np.empty(len(at.hand), np.int64)
        lookup_kernels.choose_boxes(self.rules.scoring, self.arrays, at, boxes)
        return boxes

    def box_values(self, at: Positions) -> Floats:
        values = np.full((len(at.hand), len(self.rules.boxes)), -np.inf, np.float32)
        lookup_kernels.value_boxes(self.rules.scoring, self.arrays, at, values)
        return values

    def best_announcements(self, at: Positions) -> Ints:
        return np.full(len(at.hand), NO_BOX)

    def state_values(self, between_turns: Positions) -> Floats:
        return self.arrays.values[self.find_states(between_turns)]

    def find_states(self, between_turns: Positions) -> Ints:
        """The indices of these states in the table."""
        indices = np.empty(len(between_turns.hand), np.intp)
        lookup_kernels.find_states(self.rules.scoring, self.arrays, between_turns, indices)
        return indices

    def optimal_actions(self, at: Positions, *, rolling: bool) -> Ints:
        first_box, actions = first_box_action(self.rules), np.empty(len(at.hand), np.intp)
        bits = 1 << np.arange(self.rules.dice, dtype=np.uint8)
        actions[:] = self.best_holds(at).view(np.uint8) @ bits if rolling else first_box - 1
        stops = np.flatnonzero(actions == first_box - 1)
        actions[stops] = first_box + self.best_boxes(take_rows(at, stops))
        return actions

    def evaluate_actions(self, at: Positions, actions: Ints) -> MoveValues:
        hands, first_box = hands_of(self.rules.dice), first_box_action(self.rules)
        boxes = self.evaluate_boxes(at, np.maximum(actions - first_box, 0))
        holds = self.evaluate_holds(
            at, hands.lattice.hold_of[at.hand, actions.clip(max=first_box - 1)]
        )
        rolls_on = holds.best != at.hand
        return MoveValues(
            np.where(actions < first_box, holds.value, boxes.value),
            np.where(rolls_on, hands.pattern_of[at.hand, holds.best], first_box + boxes.best),
            np.where(rolls_on, holds.best_value, boxes.best_value),
        )

    def action_values(self, at: Positions) -> Floats:
        hold_of, first_box = hands_of(self.rules.dice).lattice.hold_of, first_box_action(self.rules)
        values = np.full((len(at.hand), first_box), -np.inf, np.float32)
        rolling, size = np.flatnonzero(at.rolls_left), hold_kernels.MAX_ROWS // first_box
        for first in range(0, len(rolling), size):
            rows = rolling[first : first + size]
            repeated, holds = take_rows(at, rows.repeat(first_box - 1)), hold_of[at.hand[rows], :-1]
            values[rows, :-1] = self.evaluate_holds(repeated, holds.ravel()).value.reshape(
                holds.shape
            )
        return np.hstack([values, self.box_values(at)])


def can_cache_policy(rules: Rules, table: TableArrays) -> bool:
    """True if the best moves of these rules can be packed into a uint16, and fit in memory."""
    size = len(table.values) * len(rules.hands) * 2
    has_one_best_box = not rules.saved_rolls and not rules.scoring.paid_rolls
    fits_15_bits = rules.dice <= FIELD_BITS and rules.rolls * FIELD_BITS <= 15
    return has_one_best_box and fits_15_bits and size <= MAX_BYTES


class PolicyCache:
    """The best moves for every hand, in the states that games have reached so far.

    Threads share it without a lock. Two may plan the same state, and then write the same moves.
    """

    def __init__(self, rules: Rules, table: TableArrays) -> None:
        self._rules = rules
        self._table = table
        # The system commits memory only as plans are written.
        self._plans = np.zeros((len(table.values), len(rules.hands)), np.uint16)

    def best_boxes(self, at: Positions) -> Ints:
        return self._moves(at, rolling=False)

    def best_patterns(self, at: Positions) -> Ints:
        """[row]: the dice to keep, as a bit mask."""
        patterns = self._moves(at, rolling=True)
        if not at.rolls_left.min():
            patterns[at.rolls_left == 0] = 2**self._rules.dice - 1
        return patterns

    def _moves(self, at: Positions, *, rolling: bool) -> Ints:
        states, moves = np.empty(len(at.hand), np.uint32), np.empty(len(at.hand), np.uint16)
        cache = self._rules.scoring, self._table, self._plans
        if not hold_kernels.read_moves(*cache, at, rolling, states, moves):
            rows = np.flatnonzero(moves == hold_kernels.UNPLANNED)
            self._plan(at, rows[np.unique(states[rows], return_index=True)[1]])
            moves[rows] = self._moves(take_rows(at, rows), rolling=rolling)
        return moves

    def _plan(self, at: Positions, rows: Ints) -> None:
        scoring, hands, table = self._rules.scoring, hands_of(self._rules.dice), self._table
        space = new_workspace(hands.lattice, table)
        packed = np.empty(space.stop.shape, np.uint16)
        hold_kernels.write_plans(
            scoring, hands.lattice, table, space, hands.pattern_of, at, rows, packed, self._plans
        )
