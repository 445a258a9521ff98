"""The error for a bot that fails."""


class StrategyError(Exception):
    """A strategy raised an exception, made an illegal move, hung or crashed."""


class NeedsTerminalError(StrategyError):
    """A bot in a worker process asked for the debugger or for input."""

    bot = ""  # its name


class ProcessEndedError(StrategyError):
    """A bot's process hung, crashed or exited."""


class ImpossibleValueError(StrategyError):
    """A `ValueStrategy` returned something that is no value."""


class TwoAnswersError(StrategyError):
    """A bot that must decide by the position alone made two moves in one position."""
