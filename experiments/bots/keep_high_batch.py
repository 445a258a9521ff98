"""`keep-high` as a batch bot. It makes the same moves as keep_high.py."""

import numpy as np

from yatzy_sim import BatchStrategy, Bools, Ints, Views


class KeepHighBatch(BatchStrategy):
    """Hold the high dice and take the most points."""

    def choose_holds(self, views: Views) -> Bools:
        return views.dice >= 5

    def choose_boxes(self, views: Views) -> Ints:
        return np.asarray(np.where(views.legal, views.points, -1).argmax(axis=1))
