"""The baseline that strategy guides measure against."""

from functools import cache
from typing import ClassVar, Literal

import numpy as np

from yatzy_sim import BatchStrategy, Bools, Ints, Rules, Views, best_boxes, look_up_holds


class Greedy(BatchStrategy):
    """Hold the most common face, use every roll, and take the most points."""

    face_ties: Literal["low", "high"] = "low"
    box_ties: Literal["first", "last"] = "last"

    revision: ClassVar[int] = 1
    batch_size: ClassVar[int] = 120_000  # large batches make threads wait less for the GIL

    def choose_holds(self, views: Views) -> Bools:
        return look_up_holds(views, _most_common(views.rules, self.face_ties))

    def choose_boxes(self, views: Views) -> Ints:
        # These premiums differ by less than one point, so they only break ties.
        later = np.arange(len(views.rules.boxes)) / 128
        return best_boxes(views, later if self.box_ties == "last" else -later)


@cache
def _most_common(rules: Rules, ties: str) -> Bools:
    """[hand, die]: the dice that show the hand's most common face."""
    hands = [hand if ties == "low" else hand[::-1] for hand in rules.hands]
    return np.array([[die == max(hand, key=hand.count) for die in sorted(hand)] for hand in hands])
