"""A heuristic that a person could follow: beat par, and keep pace with the bonus."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import ClassVar

import numpy as np

from yatzy_sim import (
    BatchStrategy,
    Bools,
    Floats,
    Ints,
    Rules,
    TurnPlan,
    Views,
    best_boxes,
    look_up_holds,
    plan_turn,
)


class BonusPace(BatchStrategy):
    """Play for the box that promises most above its par, and keep pace with the bonus."""

    patience: float = 0.12
    """A box's par is what it would give with this share of the turns left spent waiting for it."""
    upper_patience: float = 0.15
    """The same for upper boxes, which compete with each other for the same good rolls."""
    pace: float = 2.8
    """While the bonus is in reach, an upper point earns this many times its share of it."""
    reach: float = 0.8
    """The bonus is in reach while it needs at most this share of the room in the upper boxes."""
    fallback: float = 2.4
    """A miss is expected to cost no more than this, since another box can take the dice."""
    roll_cost: float = 4.5
    """Where rolls can be saved, what one is worth."""

    revision: ClassVar[int] = 1
    batch_size: ClassVar[int] = 120_000  # threads then wait less for the interpreter lock

    def choose_holds(self, views: Views) -> Bools:
        premiums, holds = self._playbook(views.rules)
        lines = self._lines(views, np.minimum(views.rolls_left, _horizon(views.rules)))
        goals = best_boxes(views, premiums, lines)
        return look_up_holds(views, holds, lines * premiums.shape[1] + goals)

    def choose_boxes(self, views: Views) -> Ints:
        premiums, _ = self._playbook(views.rules)
        return best_boxes(views, premiums, self._lines(views, 0))

    def _playbook(self, rules: Rules) -> tuple[Floats, Bools]:
        # The cache is keyed on the values and not on the bot, whose parameters can be changed.
        return _playbook(
            rules, self.patience, self.upper_patience, self.pace, self.fallback, self.roll_cost
        )

    def _lines(self, views: Views, rolls_left: Ints | int) -> Ints:
        """Where each game's situation stands in the playbook."""
        chasing = (views.bonus_needed > 0) & (views.bonus_needed <= self.reach * views.upper_room)
        page = ((views.turn - 1) * 2 + chasing) * (_horizon(views.rules) + 1) + rolls_left
        return page * len(views.rules.hands) + views.hand


def _horizon(rules: Rules) -> int:
    """The rolls to plan for. A larger stock of saved ones is played like this many."""
    return 8 if rules.saved_rolls else rules.rolls - 1


@lru_cache(maxsize=32)
def _playbook(
    rules: Rules,
    patience: float,
    upper_patience: float,
    pace: float,
    fallback: float,
    roll_cost: float,
) -> tuple[Floats, Bools]:
    """For each turn, chasing or not, rolls left, hand and box: its premium, and the dice to hold.

    Points plus premium is how far above its par a box can be expected to end.
    """
    turns = boxes = len(rules.boxes)
    shape = (turns, 2, _horizon(rules) + 1, len(rules.hands), boxes)
    premiums, holds = np.empty(shape, np.float32), np.empty((*shape, rules.dice), np.bool_)
    roll_cost *= rules.saved_rolls
    plan_for = partial(plan_turn, rules=rules, rolls_left=_horizon(rules), roll_cost=roll_cost)
    share = rules.bonus_points / max(rules.bonus_threshold, 1)
    for chasing, box in np.ndindex(2, boxes):
        points, is_upper = rules.points[:, box], rules.upper_faces[box] > 0
        worth = points * (1 + pace * share * chasing * is_upper)
        waits = (upper_patience if is_upper else patience) * np.arange(turns)[::-1]
        for turn, par in enumerate(_pars(worth, waits, plan_for)):
            gain = np.maximum(worth - par, -fallback) if turn < turns - 1 else worth - par
            plan = plan_for(gain)
            premiums[turn, chasing, :, :, box] = plan.value - points
            premiums[turn, chasing, 0, :, box] = worth - par - points
            holds[turn, chasing, :, :, box] = plan.hold
    return premiums.reshape(-1, boxes), holds.reshape(-1, rules.dice)


def _pars(worth: Floats, waits: Floats, plan_for: Callable[[Floats], TurnPlan]) -> Floats:
    """What a box gives to a player who may turn it down `waits` times in the hope of better."""
    pars = [plan_for(worth).expected]
    while len(pars) - 1 < min(waits.max(), len(waits)):
        pars.append(plan_for(np.maximum(worth, pars[-1])).expected)
    return np.interp(waits, np.arange(len(pars)), pars)
