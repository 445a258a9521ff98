"""A bot that is written as one function: what a position between turns is worth."""

from abc import abstractmethod
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from yatzy_sim.bots.answers import array_text
from yatzy_sim.bots.errors import ImpossibleValueError
from yatzy_sim.bots.states import States, describe_state
from yatzy_sim.bots.strategy import BatchStrategy, kept_in_play
from yatzy_sim.bots.views import POSITION, Views, positions_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from yatzy_sim.solver.guessed_table import GuessedTable

_MOST_STATES = 60_000  # in one call, which bounds the memory of a network's layers
_LARGEST_VALUE = 1e30  # so that no sum in float32 overflows


class ValueStrategy(BatchStrategy):
    """A bot that guesses what states are worth. Subclass it, and write `value`.

    It makes the move with the most points, bonus included, plus value, and plans its rolls exactly.
    Parameters work as in `Strategy`.
    """

    # The more games at once, the more of them share a plan of the turn.
    batch_size: ClassVar[int] = 960_000

    @abstractmethod
    def value(self, states: States) -> Floats:
        """(n,) the points still to come from each state, without the bonus once it is earned."""

    def choose_holds(self, views: Views) -> Bools:
        """The holds that lead to the most points plus value, on average."""
        return _table_for(self, views).best_holds(positions_of(views))

    def choose_boxes(self, views: Views) -> Ints:
        """The boxes with the most points plus value; of equals, the first on the card."""
        return _table_for(self, views).best_boxes(positions_of(views))


def _table_for(bot: ValueStrategy, views: Views) -> "GuessedTable":
    """The bot's values of at least the states that these turns can end in."""
    from yatzy_sim.solver.guessed_table import GuessedTable

    table, guess = kept_in_play(bot, GuessedTable, views.rules), partial(_guess, bot, views.rules)
    table.cover(positions_of(views, *POSITION), guess, min(bot.batch_size, _MOST_STATES))
    return table


def _guess(bot: ValueStrategy, rules: Rules, positions: Positions) -> Floats:
    states = States(rules, positions)
    given = bot.value(states)
    values = np.asarray(given)
    if values.shape != (len(states),) or values.dtype.kind not in "biuf":
        raise ImpossibleValueError(
            f"value returned {array_text(given)}, but must return numbers of shape "
            f"{(len(states),)}.\nThe first state: {describe_state(states, 0)}"
        )
    values = np.where(np.ma.getmask(given), np.nan, values.astype(float))
    for row in np.flatnonzero(~(np.abs(values) < _LARGEST_VALUE))[:1]:
        raise ImpossibleValueError(
            f"value returned {values[row]}, but must return finite numbers, within "
            f"±{_LARGEST_VALUE:g}.\nThe state: {describe_state(states, row)}"
        )
    return values
