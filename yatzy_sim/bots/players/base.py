"""What every kind of bot has as the engine's player."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Generic, NoReturn, TypeVar

from yatzy_sim.bots.error_messages import ErrorWriter
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.heartbeat import Heartbeat
from yatzy_sim.bots.strategy import Bot, begin_play
from yatzy_sim.game.state import Answer, Decision

_Bot = TypeVar("_Bot", bound=Bot)
_Error = TypeVar("_Error", bound=BaseException)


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


def narrow_down(
    decision: Decision, error: _Error, failure_in: Callable[[Decision], _Error | None]
) -> tuple[Decision, _Error]:
    """Halve a decision for as long as a half fails too. Return what is left, and its error."""
    while len(decision) > 1:
        for half in parts_of(decision, (len(decision) + 1) // 2):
            if (again := failure_in(half)) is not None:
                decision, error = half, again
                break
        else:
            break
    return decision, error


def error_of_many(decision: Decision, error: StrategyError) -> StrategyError:
    """The error of a decision that could not be narrowed down to one game."""
    note = f"It was asked about {len(decision):,} games at once, and fewer did not fail."
    return StrategyError.retelling(error, f"{error}\n{note}").in_no_known_game()
