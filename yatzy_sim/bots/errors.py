"""The error for a bot that fails."""


class StrategyError(Exception):
    """A strategy raised an exception, made an illegal move, hung or crashed."""


class NeedsTerminalError(StrategyError):
    """A bot in a worker process asked for the debugger or for input."""

    bot = ""  # its name


class ProcessEndedError(StrategyError):
    """A bot's process hung, crashed or exited."""
