"""The error for a bot that fails."""

from typing import ClassVar, Literal, Self

from yatzy_sim.support.errors import InputError

FailureKind = Literal["load", "exception", "illegal", "timeout", "crash", "budget"]


class StrategyError(Exception):
    """A strategy failed to load, raised an exception, made an illegal move, hung or crashed.

    Attributes:
        name: The bot's name.
        kind: "load", "exception", "illegal", "timeout", "crash" or "budget".
        game: The game that it failed in, or None if it was in none.
        command: What shows the failure again, if that is known.
    """

    name: str = ""
    kind: FailureKind = "load"
    game: int | None = None
    command: str | None = None

    @classmethod
    def retelling(cls, error: "StrategyError", message: str = "") -> Self:
        """An error of this class about the same failure, perhaps in other words."""
        retold = cls(message or str(error))
        vars(retold).update(vars(error))
        return retold

    def in_no_known_game(self) -> Self:
        """The error, for a failure in any one of many games that were asked about at once."""
        self.game = self.command = None
        return self


class UnusableBotError(InputError):
    """A bot has not failed, but is made in a way that would give wrong figures."""


class NeedsTerminalError(StrategyError):
    """A bot in a worker process asked for the debugger or for input."""


class ProcessEndedError(StrategyError):
    """A bot's process hung, crashed or exited."""


class BadAnswerError(StrategyError):
    """The one method of a bot that has only one returned what it must not."""

    deed: ClassVar[str]


class ImpossibleValueError(BadAnswerError):
    """A `ValueStrategy` returned something that is no value."""

    deed = "gave an impossible value"


class IllegalActionError(BadAnswerError):
    """A `PolicyStrategy` returned something that is no legal action."""

    deed = "made an illegal move"


class TwoAnswersError(StrategyError):
    """A bot that must decide by the position alone made two moves in one position."""
