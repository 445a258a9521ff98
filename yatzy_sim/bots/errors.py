"""The error for a bot that fails."""


class StrategyError(Exception):
    """A strategy raised an exception, made an illegal move, hung or crashed."""
