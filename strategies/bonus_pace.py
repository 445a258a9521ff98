"""A heuristic that a person could follow. A box's par is what it can expect to score later."""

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
    """Aim for the box that can beat its usual score by most, and keep pace with the bonus."""

    patience: float = 0.12
    """A box's par is its expected score if this share of the remaining turns is spent on it."""
    upper_patience: float = 0.15
    """The same for upper boxes, which compete with each other for the same good rolls."""
    pace: float = 2.8
    """While the bonus is in reach, an upper point also earns this many times its share of it."""
    reach: float = 0.8
    """The bonus is in reach while it needs at most this share of the upper points left."""
    fallback: float = 2.4
    """The most that missing a box is assumed to cost, since another box can take the dice."""
    roll_cost: float = 4.5
    """The points that a saved roll is worth, if the rules allow saving rolls."""

    revision: ClassVar[int] = 1
    batch_size: ClassVar[int] = 120_000  # large batches make threads wait less for the GIL

    def announce(self, views: Views) -> Ints:
        rules, (goals, _) = views.rules, self._goals(views)
        needs_it = np.array([column.announce for column in rules.columns])
        is_safe = views.points[np.arange(len(views)), goals] > 0  # no other box could take a miss
        return np.where(needs_it[goals // len(rules.one_column.boxes)] & is_safe, goals, -1)

    def choose_holds(self, views: Views) -> Bools:
        (goals, indices), (premiums, holds) = self._goals(views), self._tables(views.rules)
        return look_up_holds(views, holds, indices * premiums.shape[1] + goals)

    def choose_boxes(self, views: Views) -> Ints:
        premiums, _ = self._tables(views.rules)
        return best_boxes(views, premiums, self._indices(views, 0))

    def _goals(self, views: Views) -> tuple[Ints, Ints]:
        """The box that each game aims for, and the index of its situation."""
        indices = self._indices(views, np.minimum(views.rolls_left, _horizon(views.rules)))
        return best_boxes(views, self._tables(views.rules)[0], indices), indices

    def _tables(self, rules: Rules) -> tuple[Floats, Bools]:
        # The cache is keyed on the values and not on the bot, whose parameters can be changed.
        return _tables(
            rules, self.patience, self.upper_patience, self.pace, self.fallback, self.roll_cost
        )

    def _indices(self, views: Views, rolls_left: Ints | int) -> Ints:
        """The index of each game's situation in the tables from `_tables`."""
        chasing = (views.bonus_needed > 0) & (views.bonus_needed <= self.reach * views.upper_room)
        situation = ((views.turn - 1) * 2 + chasing) * (_horizon(views.rules) + 1) + rolls_left
        return situation * len(views.rules.hands) + views.hand


def _horizon(rules: Rules) -> int:
    """The number of rolls to plan for. More saved rolls than this are played like this many."""
    return 8 if rules.saved_rolls else rules.rolls - 1


@lru_cache(maxsize=32)
def _tables(
    rules: Rules,
    patience: float,
    upper_patience: float,
    pace: float,
    fallback: float,
    roll_cost: float,
) -> tuple[Floats, Bools]:
    """For each turn, bonus in reach or not, rolls left, hand and box: a premium and a hold.

    The points plus the premium are how far above its par the box is expected to end.
    """
    turns = boxes = len(rules.boxes)
    shape = (turns, 2, _horizon(rules) + 1, len(rules.hands), boxes)
    premiums, holds = np.empty(shape, np.float32), np.empty((*shape, rules.dice), np.bool_)
    roll_cost = roll_cost if rules.saved_rolls else 0.0
    plan_for = partial(plan_turn, rules=rules, rolls_left=_horizon(rules), roll_cost=roll_cost)
    share = rules.bonus_points / max(rules.bonus_threshold, 1)
    weights = _weights(rules)
    for chasing, box in np.ndindex(2, boxes):
        points, is_upper = rules.points[:, box], rules.upper_faces[box] > 0
        worth = points * (1 + pace * share * chasing * is_upper) * weights[box]
        waits = (upper_patience if is_upper else patience) * np.arange(turns)[::-1]
        for turn, par in enumerate(_pars(worth, waits, plan_for)):
            gain = np.maximum(worth - par, -fallback) if turn < turns - 1 else worth - par
            plan = plan_for(gain)
            premiums[turn, chasing, :, :, box] = plan.value - points
            premiums[turn, chasing, 0, :, box] = worth - par - points
            holds[turn, chasing, :, :, box] = plan.hold
    return premiums.reshape(-1, boxes), holds.reshape(-1, rules.dice)


def _weights(rules: Rules) -> Floats:
    """[box]: what a point in it is worth. That of a box in a difference is a rough guess."""
    by_row = {}
    if rules.difference:
        by_row = dict(zip(rules.difference, (3.0, -3.0, 4.0), strict=True))
    times = [column.times for column in rules.columns] or [1]
    return np.outer(times, [by_row.get(box, 1.0) for box in rules.one_column.boxes]).ravel()


def _pars(worth: Floats, waits: Floats, plan_for: Callable[[Floats], TurnPlan]) -> Floats:
    """A box's expected score if the player may pass it up `waits` times, hoping for better."""
    pars = [plan_for(worth).expected]
    while len(pars) - 1 < min(waits.max(), len(waits)):
        pars.append(plan_for(np.maximum(worth, pars[-1])).expected)
    return np.interp(waits, np.arange(len(pars)), pars)
