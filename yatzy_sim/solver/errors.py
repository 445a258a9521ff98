"""The error for work that needs a table which is not there."""

from yatzy_sim.support.errors import InputError


class NoTableError(InputError):
    """The table is too large to build unasked, or to build at all."""
