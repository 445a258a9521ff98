"""What positions and moves are worth, by the optimal table or by a bot's guesses."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.moves import first_box_action
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision, take_rows
from yatzy_sim.solver import hold_kernels, lookup_kernels
from yatzy_sim.solver.hold_kernels import MAX_ROWS
from yatzy_sim.solver.layout import blank_values, lay_out, states_at
from yatzy_sim.solver.lookup_kernels import KNOWN, UNKNOWN, WANTED, mark_wanted
from yatzy_sim.solver.plan_kernels import new_workspace
from yatzy_sim.solver.policy_cache import PolicyCache, fits_a_book
from yatzy_sim.solver.storage import check_listable
from yatzy_sim.support.arrays import Bools, Floats, Ints, read_only

_WORTH_A_BOOK = 4_096  # games at once; a short run would not use its pages again

# Pricing shares a plan among the games of a batch, as `optimal` does.
REGRET_BATCH = 240_000


class MoveValues(NamedTuple):
    """For each of some moves: its value, the best move in its place, and that move's value."""

    value: Floats
    best: Ints
    best_value: Floats

    @property
    def regret(self) -> Floats:
        return self.best_value - self.value


class ValueTable:
    """The values of one rule set's states, and the questions that they answer."""

    def __init__(
        self, rules: Rules, values: Floats, seconds: float | None = None, *, guessed: bool = False
    ) -> None:
        self.rules = rules
        self.seconds = seconds  # how long solving took; None for a table from the cache
        self.expected_score = float(values[0])
        self.arrays = lay_out(rules, guessed=guessed)._replace(values=values)
        self._book: PolicyCache | None = None

    def keep_policy_cache(self) -> None:
        """Remember planned turns from now on, which pays where threads share the table."""
        if not self._book and fits_a_book(self.rules, self.arrays):
            with suppress(MemoryError):
                self._book = PolicyCache(self.rules, self.arrays)

    def judge(self, decision: Decision, moves: Ints) -> MoveValues:
        """What the moves that answer a decision are worth, beside the best ones."""
        judge = self.judge_holds if decision.kind == "hold" else self.judge_boxes
        return judge(decision.positions, moves)

    def best_holds(self, at: Positions) -> Bools:
        """[row, die]: the dice that are best kept. With no roll left, every die."""
        hands = hands_of(self.rules.dice)
        if self._book and len(at.hand) >= _WORTH_A_BOOK:
            return hands.look_up(hands.patterns, self._book.best_patterns(at))
        return hands.kept_dice(at.hand, self.judge_holds(at, np.empty(0, np.uint16)).best)

    def judge_holds(self, at: Positions, holds: Ints) -> MoveValues:
        """The values of holds. Holding every die ends the turn, and is worth the best box."""
        assert len(at.hand) <= hold_kernels.MAX_ROWS
        scoring, lattice = self.rules.scoring, hands_of(self.rules.dice).lattice
        sort_keys = np.empty(len(at.hand), np.int64)
        hold_kernels.write_sort_keys(scoring, self.arrays, at, sort_keys)
        sort_keys.sort()
        value, best_value = np.empty((2, len(holds)), np.float32)
        best, space = at.hand.copy(), new_workspace(lattice, self.arrays)
        hold_kernels.judge_holds(
            scoring, lattice, self.arrays, space, at, sort_keys, holds, value, best, best_value
        )
        return MoveValues(value, best, best_value)

    def best_boxes(self, at: Positions) -> Ints:
        """[row]: the best box; of equals, the first on the card."""
        if self._book and len(at.hand) >= _WORTH_A_BOOK:
            return self._book.best_boxes(at)
        boxes = np.empty(len(at.hand), np.int64)
        lookup_kernels.choose_boxes(self.rules.scoring, self.arrays, at, boxes)
        return boxes

    def judge_boxes(self, at: Positions, boxes: Ints) -> MoveValues:
        values, rows = self.box_values(at), np.arange(len(boxes))
        best = values.argmax(axis=1)
        return MoveValues(values[rows, boxes], best, values[rows, best])

    def box_values(self, at: Positions) -> Floats:
        """[row, box]: the value of writing there; minus infinity if not legal."""
        values = np.full((len(at.hand), len(self.rules.boxes)), -np.inf, np.float32)
        lookup_kernels.value_boxes(self.rules.scoring, self.arrays, at, values)
        return values

    def earned(self, at: Positions) -> Floats:
        """The bonus where it is earned, which the table counts as still to come."""
        return (at.upper >= self.rules.bonus_threshold) * np.float32(self.rules.bonus_points)

    def find_states(self, between_turns: Positions) -> Ints:
        """The places of states in the table."""
        places = np.empty(len(between_turns.hand), np.intp)
        lookup_kernels.find_states(self.rules.scoring, self.arrays, between_turns, places)
        return places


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


class Regrets:
    """Sums, for each game of a chunk, how far its moves fell short of the best ones."""

    def __init__(self, table: ValueTable, games: range) -> None:
        self.table = table
        self._first = games.start
        self.sums = np.zeros(len(games))

    def __call__(self, decision: Decision, moves: Ints) -> None:
        self.note(decision, moves, self.table.judge(decision, moves))

    def note(self, decision: Decision, moves: Ints, values: MoveValues) -> None:
        self.sums[decision.games - self._first] += values.regret


class GuessedTable(ValueTable):
    """Plays as the optimal table does, in the positions that it has been made to `cover`."""

    def __init__(self, rules: Rules) -> None:
        check_listable(rules, "A ValueStrategy cannot play")
        self._values = blank_values(rules)
        super().__init__(rules, read_only(self._values), guessed=True)
        self._covered = np.zeros(len(self._values), np.uint8)
        self._status = np.zeros(len(self._values), np.uint8)
        self._status[self.arrays.rows[-1, 0] :] = KNOWN  # the full card

    def cover(self, at: Positions, guess: Callable[[Positions], Floats], at_once: int) -> None:
        """Get the values that these turns need from `guess`, which leaves out an earned bonus."""
        try:
            if mark_wanted(self.rules.scoring, self.arrays, at, self._covered, self._status):
                wanted = np.flatnonzero(self._status == WANTED)
                for places in np.split(wanted, range(at_once, len(wanted), at_once)):
                    states = states_at(self.rules, places)
                    self._values[places] = guess(states) + self.earned(states)
                    self._status[places] = KNOWN
        except BaseException:  # fewer games are asked again, to find the one that fails
            self._covered[:] = 0
            self._status[self._status == WANTED] = UNKNOWN
            raise
