"""A bot that is written as a policy: from the environment's observations to its actions."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from yatzy_sim.bots.errors import IllegalActionError
from yatzy_sim.bots.strategy import BatchStrategy
from yatzy_sim.bots.views import POSITION, Views, positions_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.moves import first_box_action, hold_flags, legal_actions, why_illegal
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import take_rows
from yatzy_sim.gym.observations import Observations, observe
from yatzy_sim.support.arrays import Bools, Ints, array_text


class PolicyStrategy(BatchStrategy):
    """A bot that plays by a trained policy. Subclass it, and write `choose_actions`.

    Parameters work as in `Strategy`.
    """

    batch_size: ClassVar[int] = 8_192  # it bounds the memory of a network's layers

    @abstractmethod
    def choose_actions(self, observations: Observations, masks: Bools) -> Ints:
        """(n,) an action for each line of `observations`, among those that are true in `masks`."""

    def choose_holds(self, views: Views) -> Bools:
        """The holds that the policy names, and every die where it names a box."""
        rules, at = views.rules, positions_of(views, *POSITION)
        return hold_flags(rules, _ask(self, rules, at, legal_actions(rules, at)))

    def choose_boxes(self, views: Views) -> Ints:
        """The boxes that the policy names."""
        rules, at = views.rules, positions_of(views, *POSITION)
        first_box, masks = first_box_action(rules), legal_actions(rules, at)
        actions = _ask(self, rules, at, masks)
        # A random policy that has just stopped may now name a hold. Asked again for a box alone,
        # it gives each box the chance that it has in the environment.
        if len(rows := np.flatnonzero(actions < first_box)):
            masks[:, :first_box] = False
            actions[rows] = _ask(self, rules, take_rows(at, rows), masks[rows])
        return actions - first_box


def _ask(bot: PolicyStrategy, rules: Rules, at: Positions, masks: Bools) -> Ints:
    given = bot.choose_actions(observe(rules, at), masks.copy())
    actions, (rows, count) = np.asarray(given), masks.shape
    if actions.shape != (rows,) or actions.dtype.kind not in "iu":
        raise IllegalActionError(
            f"choose_actions returned {array_text(given)}, "
            f"but must return an integer array of shape {(rows,)}."
        )
    actions = actions.astype(np.intp)
    in_range = (actions >= 0) & (actions < count)
    for row in np.flatnonzero(~(in_range & masks[np.arange(rows), actions * in_range]))[:1]:
        raise IllegalActionError(
            f"choose_actions returned {actions[row]}, which its mask rules out: "
            f"{why_illegal(rules, at, row, actions[row])}."
        )
    return actions
