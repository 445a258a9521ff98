"""The errors that are raised when a bot fails."""

from typing import ClassVar, Literal, Self

from yatzy_sim.support.errors import InputError

FailureKind = Literal["load", "exception", "illegal", "timeout", "crash", "budget"]


class StrategyError(Exception):
    """A bot failed to load, raised an exception, made an illegal move, hung or crashed.

    Attributes:
        name: The bot's name.
        kind: "load", "exception", "illegal", "timeout", "crash" or "budget".
        game: The number of the game that it failed in, or None if that is not known.
        command: A command that reproduces the failure, or None.
        exception_type: The class name of the exception that the bot raised in a move, such as
            "KeyError", or None.
    """

    name: str = ""
    kind: FailureKind = "load"
    game: int | None = None
    command: str | None = None
    exception_type: str | None = None
    what_happened: str = ""  # for a failure in a game: the message without how to reproduce it

    @classmethod
    def copy_of(cls, error: "StrategyError", message: str = "") -> Self:
        """Copy an error into this class, with a new message if one is given."""
        copy = cls(message or str(error))
        vars(copy).update(vars(error))
        return copy

    def without_game(self) -> Self:
        """Clear `game` and `command`, because any game of a batch may have caused the failure."""
        self.game = self.command = None
        return self


class UnusableBotError(InputError):
    """A bot has not failed, but is written in a way that would give wrong results."""


class NeedsTerminalError(StrategyError):
    """A bot in a worker process asked for the debugger or for input."""


class ProcessEndedError(StrategyError):
    """A bot's process hung, crashed or exited."""


class BadAnswerError(StrategyError):
    """A bot's method returned an invalid result. `action` follows the bot's name in the message."""

    action: ClassVar[str]


class ImpossibleValueError(BadAnswerError):
    """`ValueStrategy.value` did not return a finite number for each state."""

    action = "gave an impossible value"


class IllegalActionError(BadAnswerError):
    """A `PolicyStrategy` did not return a legal action."""

    action = "made an illegal move"


class InconsistentMoveError(StrategyError):
    """A bot that must decide by the position alone made different moves in the same position."""
