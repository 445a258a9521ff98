"""What every kind of bot has as the engine's player."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Generic, NoReturn, TypeVar

from yatzy_sim.bots.error_messages import ErrorWriter
from yatzy_sim.bots.heartbeat import Heartbeat
from yatzy_sim.bots.strategy import Bot, begin_play
from yatzy_sim.game.state import Answer, Decision

_Bot = TypeVar("_Bot", bound=Bot)


class BotPlayer(ABC, Generic[_Bot]):
    """One bot in one batch of games."""

    def __init__(self, bot: _Bot, errors: ErrorWriter, heartbeat: Heartbeat) -> None:
        begin_play(bot)
        self.bot = bot
        self.errors = errors
        self.heartbeat = heartbeat

    @abstractmethod
    def choose(self, decision: Decision) -> Answer:
        """A move for each row."""

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        self.errors.reject_box(decision, row, box)


def parts_of(decision: Decision, size: int) -> Iterator[Decision]:
    if len(decision) <= size:
        yield decision
    else:
        for first in range(0, len(decision), size):
            yield replace(decision, rows=decision.rows[first : first + size])
