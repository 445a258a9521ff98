"""An example of a `ValueStrategy`: it estimates what a card is worth, and rolls follow.

A box's par is its expected score, given how many spare turns there are in which to try for it.
"""

from functools import cache
from typing import ClassVar

import numpy as np

from yatzy_sim import Bools, Floats, Rules, States, ValueStrategy, plan_turn

_AWARDS_PER_POINT = 0.02


class Par(ValueStrategy):
    """Value each open box at its usual score, and the bonus by the chance of getting it."""

    patience: float = 0.23  # the share of the spare turns that are spent on trying for a box
    upper_patience: float = 0.05  # lower, since the upper boxes compete for the same rolls
    yatzy_patience: float = 0.6  # higher, since every turn that collects one face is a try
    bonus_patience: float = 0.47  # for the upper boxes, when estimating the chance of the bonus
    spread: float = 0.85  # the uncertainty of an upper box's score, in dice
    roll: float = 3.5  # what a saved roll is worth

    revision: ClassVar[int] = 1

    def value(self, states: States) -> Floats:
        rules, needed, faces = states.rules, states.bonus_needed, states.rules.upper_faces
        spare = np.where(rules.forced_order, 0, len(rules.boxes) - states.turn)

        def pars(boxes: Bools, patience: float) -> Floats:
            tries = patience * np.arange(len(rules.boxes))
            by_spare = [np.interp(tries, range(len(box)), box) for box in _by_tries(rules)]
            return np.asarray(np.vecdot(states.open, (np.transpose(by_spare) * boxes)[spare]))

        upper = faces > 0
        yatzy = ~upper & (np.count_nonzero(rules.points, axis=0) == 6)  # six hands score in it
        boxes = pars(upper, self.upper_patience) + pars(yatzy, self.yatzy_patience)
        boxes += pars(~upper & ~yatzy, self.patience)
        if any(name.startswith("award") for name in states.tallies):  # points count only for those
            return _AWARDS_PER_POINT * (boxes + sum(states.tallies.values()))
        lead = pars(upper, self.bonus_patience) - needed + 0.5
        chance = (1 + np.tanh(lead / (self.spread * np.sqrt(states.open @ faces**2 + 1)))) / 2
        bonus = rules.bonus_points * chance * (needed > 0) * (needed <= states.upper_room)
        return np.asarray(boxes + bonus + self.roll * states.saved_rolls)


@cache
def _by_tries(rules: Rules) -> Floats:
    """[box, n]: its expected score if the player may pass it up n times, hoping for better."""
    pars = np.zeros((len(rules.boxes), len(rules.boxes)))
    for box, n in np.ndindex(pars.shape):
        pars[box, n] = plan_turn(np.maximum(rules.points[:, box], pars[box, n - 1]), rules).expected
    return pars
