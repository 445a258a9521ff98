"""Shared memory that records what a bot is doing, for reporting a hang or a crash."""

import mmap
from enum import IntEnum

import numpy as np

from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Cards, Decision

MAX_ROWS = 2_048  # the most positions that a heartbeat holds
CALLS, STAGE, ROW, GAMES_AT_ONCE, STACK_WANTED = range(5)  # indexes into `Heartbeat.cells`

_CELLS = 5
_MOST_NUMBERS = 128  # for a game's number and its position, which is longest with many columns
_NO_GAME = -1

HEARTBEAT_BYTES = 8 * (_CELLS + _MOST_NUMBERS * MAX_ROWS)


class Stage(IntEnum):
    """Which code is running. The timeout applies only to the bot's code."""

    OURS = 0
    IMPORTING = 1
    CREATING = 2
    CHOOSING = 3


class Heartbeat:
    """Counters that change with every call to a bot, and the positions that it is asked about."""

    def __init__(self, memory: mmap.mmap | None = None) -> None:
        shared = memoryview(bytearray(8 * _CELLS) if memory is None else memory).cast("q")
        self._is_shared = memory is not None
        self.cells = shared[:_CELLS]
        self._asked = np.asarray(shared[_CELLS:]).reshape(-1, MAX_ROWS)

    def enter(self, stage: Stage) -> None:
        self.cells[CALLS] += 1
        self.cells[STAGE] = stage

    def ask(self, decision: Decision, *, at_once: bool) -> None:
        """Record the positions of the coming calls, or only the first if they go `at_once`."""
        if not self._is_shared:
            return
        count = 1 if at_once else len(decision)
        games = decision.cards.numbers.take(decision.rows[:count]) if decision.cards else _NO_GAME
        self._asked[0, :count] = games
        numbers = np.column_stack([field[:count] for field in decision.positions])
        self._asked[1 : 1 + numbers.shape[1], :count] = numbers.T
        self.cells[ROW], self.cells[GAMES_AT_ONCE] = 0, len(decision) if at_once else 1
        self.enter(Stage.CHOOSING)

    def last_asked(self, rules: Rules, *, with_game: bool) -> Decision:
        """The position of the latest call, with its game's number if it has one."""
        game, *values = self._asked[:, self.cells[ROW]].tolist()
        cards = Cards.blank(rules, np.array([game]))
        for field in cards.positions:
            field.ravel()[:], values = values[: field.size], values[field.size :]
        known = cards if with_game and game != _NO_GAME else None
        return Decision(rules, "hold", cards.positions, np.zeros(1, np.intp), known)
