"""`PolicyStrategy`: a bot that maps the environment's observations to its actions."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np

from yatzy_sim.bots.errors import IllegalActionError
from yatzy_sim.bots.strategy import BatchStrategy
from yatzy_sim.bots.views import POSITION, Views, decision_of, positions_of
from yatzy_sim.game.kernel_types import NO_BOX, UNDECIDED, Positions
from yatzy_sim.game.moves import (
    announcements,
    first_box_action,
    hold_flags,
    legal_actions,
    why_illegal,
)
from yatzy_sim.gym.observations import Observations, observe
from yatzy_sim.support.arrays import Bools, Ints, array_text


class PolicyStrategy(BatchStrategy):
    """A bot that plays by a trained policy. Subclass it, and write `choose_actions`.

    It plays the same games as the policy does in the environment. Parameters work as in `Strategy`.
    Keep no state in it, because it is asked again after it stops early or declines to announce.

    Example:
        >>> from yatzy_sim import evaluate, gym
        >>> class FirstLegal(gym.PolicyStrategy):
        ...     def choose_actions(self, observations, masks):
        ...         return masks.argmax(axis=1)
        >>> evaluate(FirstLegal(), games=3, rules="yacht").totals.tolist()
        [63, 98, 20]
    """

    batch_size: ClassVar[int] = 8_192  # limits the memory that a network's layers take

    opponent_count: ClassVar[int] = 0
    """Set it to the number of opponents that the policy was trained with, so that it sees them."""

    @abstractmethod
    def choose_actions(self, observations: Observations, masks: Bools) -> Ints:
        """Return (n,) actions, one for each row of `observations`, that are true in `masks`."""

    def announce(self, views: Views) -> Ints:
        """The boxes that the policy announces."""
        at = positions_of(views)
        return announcements(views.rules, at, _ask(self, views, legal_actions(views.rules, at)))

    def choose_holds(self, views: Views) -> Bools:
        """The holds that the policy chooses. Where it chooses a box, every die is held."""
        masks = legal_actions(views.rules, positions_of(views))
        return hold_flags(views.rules, _ask(self, views, masks))

    def choose_boxes(self, views: Views) -> Ints:
        """The boxes that the policy chooses."""
        first_box, decision = first_box_action(views.rules), decision_of(views)
        masks = legal_actions(views.rules, decision.positions)
        actions = _ask(self, views, masks)
        # A random policy that has just stopped rolling may now choose a hold. Asking again with
        # only boxes allowed gives each box the same chance as in the environment.
        if len(rows := np.flatnonzero(actions < first_box)):
            masks[:, :first_box] = False
            again = Views(replace(decision, rows=decision.rows[rows]))
            actions[rows] = _ask(self, again, masks[rows])
        return actions - first_box


def _opponents(bot: PolicyStrategy, views: Views) -> list[tuple[Positions, Ints]]:
    """The opponents that the bot sees, as `observe` takes them."""
    if not bot.opponent_count:
        return []
    if len(views.opponents) != bot.opponent_count:
        raise ValueError(
            f"opponent_count is {bot.opponent_count}, so the policy can play only in a match of "
            f"{bot.opponent_count + 1} players, and this game has {len(views.opponents) + 1}."
        )
    decision = decision_of(views)
    others = (cards.standing(decision.rows) for cards in decision.opponents)
    return [(other.at, views.total - other.total) for other in others]


def _ask(bot: PolicyStrategy, views: Views, masks: Bools) -> Ints:
    rules, at = views.rules, positions_of(views, *POSITION)
    if rules.announces:  # in the environment, the move that is asked for here is what declines
        is_first = (at.announced == NO_BOX) & (decision_of(views).rolls_made == 1)
        at = at._replace(announced=np.where(is_first, UNDECIDED, at.announced))
    observations = observe(rules, at, _opponents(bot, views))
    try:
        given = bot.choose_actions(observations, masks.copy())
    except Exception as error:
        if not bot.opponent_count and (count := len(decision_of(views).opponents)):
            error.add_note(f"If it was trained with opponents, set opponent_count = {count} in it.")
        raise
    actions, (rows, count) = np.asarray(given), masks.shape
    if actions.shape != (rows,) or actions.dtype.kind not in "iu":
        raise IllegalActionError(
            f"choose_actions returned {array_text(given)}, "
            f"but must return an integer array of shape {(rows,)}."
        )
    actions = actions.astype(np.intp)
    in_range = (actions >= 0) & (actions < count)
    legal = in_range & masks[np.arange(rows), np.where(in_range, actions, 0)]
    if not legal.all():
        row = int(legal.argmin())
        raise IllegalActionError(
            f"choose_actions returned {actions[row]}, which its mask rules out: "
            f"{why_illegal(rules, at, row, actions[row])}."
        )
    return actions
