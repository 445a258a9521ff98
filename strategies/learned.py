"""A bot that plays nearly perfectly under rules that are too large to solve."""

from typing import ClassVar

from yatzy_sim import BatchStrategy, Bools, Ints, Views, load_learned


class Learned(BatchStrategy):
    """Make the move with the highest expected final score, by the values from `learn`."""

    revision: ClassVar[int] = 1
    needs_learned_values: ClassVar[bool] = True

    def announce(self, views: Views) -> Ints:
        return load_learned(views.rules).best_announcements(views)

    def choose_holds(self, views: Views) -> Bools:
        return load_learned(views.rules).best_holds(views)

    def choose_boxes(self, views: Views) -> Ints:
        return load_learned(views.rules).best_boxes(views)
