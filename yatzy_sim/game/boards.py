"""`Boards`: games that someone moves from outside, such as a learner, a search or a person.

A `Batch` is quickest when bots play many games in step. Here each game can be at any point, can
start again or be copied, and is changed in place by a single call of a kernel.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from yatzy_sim.game import board_kernels
from yatzy_sim.game.board_kernels import Games, Tables
from yatzy_sim.game.dice import game_keys, stream_key
from yatzy_sim.game.engine import Batch, Reject, decision_in, legal_moves, reject_box
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import (
    ANNOUNCED,
    ANNOUNCING,
    ENDED,
    FILLED,
    HAND,
    HOLDING,
    LAST_ROLL_COUNTER,
    LIVE,
    ROLL_COUNTERS_PER_TURN,
    ROLLS_LEFT,
    SCORED,
    STEP,
    STEPS_PER_TURN,
    TOTAL,
    UNDECIDED,
    Positions,
)
from yatzy_sim.game.moves import action_count
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Answer, Cards, Decision, filled_counts, in_grid_form, in_own_form
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.jit import bound


class Start(NamedTuple):
    """A position for games to start from."""

    fields: Ints  # [seat, field]
    seat: int  # that is to move
    has_rolled: bool

    @classmethod
    def of(
        cls,
        seats: Sequence[Cards],
        seat: int = 0,
        roll: Positions | None = None,
        *,
        row: int = 0,
        has_stopped: bool = False,
    ) -> "Start":
        """One game of some cards. `roll` has the hand, rolls left and announcement, if any."""
        rules, rows = seats[0].rules, np.array([row])
        fields = np.zeros((len(seats), _field_count(rules)), np.int32)
        for player, cards in zip(fields, seats, strict=True):
            at, total = cards.standing(rows)
            player[: -len(rules.boxes)] = packed(rules, at, total)[0]
            player[SCORED], player[-len(rules.boxes) :] = cards.scored[row], cards.written[:, row]
            player[LAST_ROLL_COUNTER] = int(filled_counts(at)[0]) * ROLL_COUNTERS_PER_TURN
        if roll:
            player, left = fields[seat], int(roll.rolls_left[0])
            player[[HAND, ROLLS_LEFT, ANNOUNCED]] = roll.hand[0], left, roll.announced[0]
            player[LAST_ROLL_COUNTER] += ROLL_COUNTERS_PER_TURN + max(left + 1, rules.rolls)
            is_undecided = roll.announced[0] == UNDECIDED
            kind = ANNOUNCING if is_undecided else HOLDING + (has_stopped or not left)
            fields[0, STEP] = STEPS_PER_TURN * seat + kind
        return cls(fields, seat, bool(roll))


@lru_cache(maxsize=16)
def new_game(rules: Rules, seats: int) -> Start:
    return Start.of([Cards.blank(rules, np.zeros(1, np.int64))] * seats)


def packed(rules: Rules, at: Positions, totals: Ints) -> Ints:
    """[row, field]: the fields of positions up to their tallies, without those of `Cards`."""
    at = in_grid_form(rules, at)
    fields = np.zeros((len(totals), _field_count(rules) - len(rules.boxes)), np.int32)
    fields[:, HAND], fields[:, ROLLS_LEFT], fields[:, TOTAL] = at.hand, at.rolls_left, totals
    fields[:, ANNOUNCED], fields[:, LIVE] = at.announced, at.live
    fields[:, FILLED:] = np.hstack([at.filled, at.upper])
    return fields


def positions_in(rules: Rules, fields: Ints) -> Positions:
    """The reverse of `packed`."""
    tallies = FILLED + len(rules.as_grid.columns)
    at = Positions(
        filled=fields[:, FILLED:tallies].copy(),
        upper=fields[:, tallies : tallies + len(rules.as_grid.tallies)].copy(),
        live=fields[:, LIVE].astype(np.bool_),
        hand=fields[:, HAND].astype(np.uint16),
        rolls_left=fields[:, ROLLS_LEFT].astype(np.int16),
        announced=fields[:, ANNOUNCED].astype(np.int8),
    )
    return in_own_form(rules, at)


def _field_count(rules: Rules) -> int:
    return FILLED + len(rules.as_grid.columns) + len(rules.as_grid.tallies) + len(rules.boxes)


def tables_of(rules: Rules) -> Tables:
    lattice = hands_of(rules.dice).lattice
    firsts = FILLED + len(rules.as_grid.columns), _field_count(rules) - len(rules.boxes)
    return Tables(rules.scoring, rules.as_grid.scoring, lattice, rules.announces, *firsts)


@lru_cache(maxsize=64)
def _with_tables(kernel: Callable[..., None], rules: Rules) -> Callable[..., None]:
    return bound(kernel, tables_of(rules))


class Boards:
    """Some games, each with a row. Call `seed` and then `begin` before any move."""

    def __init__(self, rules: Rules, size: int, seats: int) -> None:
        self.rules, self._actions = rules, action_count(rules)
        fields = np.zeros((size, seats, _field_count(rules)), np.int32)
        self.games = Games(fields, np.zeros(size, np.int64), np.zeros(seats, np.uint64))
        self._choice_keys = [0] * seats

    def copy(self) -> "Boards":
        twin, (fields, numbers, streams) = object.__new__(Boards), self.games
        twin.__dict__.update(self.__dict__, games=Games(fields.copy(), numbers.copy(), streams))
        return twin

    def seed(
        self, seed: int, seats: Sequence[int] | None = None, *, imagined: bool = False
    ) -> None:
        """Take the dice to come from a seed: those of its `seats`, or by default each seat's own.

        `imagined` dice are for a search. They are unlike those of any real game.
        """
        seats, kind = seats or range(len(self._choice_keys)), "imagined " * imagined
        streams = [stream_key(f"{kind}dice", seed, seat) for seat in seats]
        self.games = self.games._replace(streams=np.array(streams, np.uint64))
        self._choice_keys = [stream_key(f"{kind}choices", seed, one) for one in range(len(streams))]

    def begin(self, rows: Ints, numbers: Ints, start: Start | None = None) -> None:
        """Replace the games in `rows` with those of these `numbers`."""
        start = start or new_game(self.rules, len(self._choice_keys))
        self.games.fields[rows], self.games.numbers[rows] = start.fields, numbers
        if not start.has_rolled:
            self._run(board_kernels.start_turns, _as_int64(rows), start.seat)

    @property
    def steps(self) -> Ints:
        """[row]: the next step, as in `Batch`."""
        return self.games.fields[:, 0, STEP]

    def legal_actions(self) -> Bools:
        """[row, action]: true if the action is legal. A game that is over has none."""
        legal = np.zeros((len(self.games.numbers), self._actions), np.bool_)
        self._run(board_kernels.mark_actions, legal)
        return legal

    def act(self, actions: Ints) -> None:
        """Take an action in each game, or none where it is negative. The caller checks them."""
        self._run(board_kernels.act, _as_int64(actions))

    def decision(self, among: Bools | None = None) -> Decision | None:
        """As in `Batch`, the games with the lowest step: of all, or of those that `among` marks."""
        steps = self.steps if among is None else np.where(among, self.steps, ENDED)
        if (step := int(steps.min())) == ENDED:
            return None
        return decision_in(self.cards(), step, np.flatnonzero(steps == step))

    def answer(self, decision: Decision, answer: Answer, reject: Reject = reject_box) -> Ints:
        """Answer the latest decision, as `Batch` does."""
        moves = legal_moves(decision, answer, reject)
        self._run(board_kernels.answer, _as_int64(decision.rows), _as_int64(moves))
        return moves

    def cards(self) -> list[Cards]:
        """A snapshot of each seat."""
        rules, numbers = self.rules, self.games.numbers.copy()
        return [
            Cards(
                *(rules, numbers, seat, self._choice_keys[seat], positions_in(rules, fields)),
                last_roll_counters=fields[:, LAST_ROLL_COUNTER].astype(np.uint16),
                scored=fields[:, SCORED].copy(),
                written=fields[:, -len(rules.boxes) :].T.astype(np.int16, order="C"),
            )
            for seat, fields in enumerate(self.games.fields.swapaxes(0, 1))
        ]

    def as_batch(self) -> Batch:
        """The same games, for bots to play on."""
        keys = [game_keys(int(stream), self.games.numbers) for stream in self.games.streams]
        return Batch(self.cards(), keys, self.steps.astype(np.uint8))

    def _run(self, kernel: Callable[..., None], *arguments: object) -> None:
        _with_tables(kernel, self.rules)(self.games, *arguments)


def _as_int64(numbers: Ints) -> Ints:
    return np.ascontiguousarray(numbers, np.int64)
