"""Playing for a score, not for the mean."""

from typing import ClassVar

from yatzy_sim import BatchStrategy, Bools, Ints, Views, solve


class Reach(BatchStrategy):
    """Make the move most likely to reach a target. If that is sure or lost, play like optimal."""

    target: int = 300

    revision: ClassVar[int] = 1
    needs_target_table: ClassVar[bool] = True

    def choose_holds(self, views: Views) -> Bools:
        return solve(views.rules, target=self.target).best_holds(views)

    def choose_boxes(self, views: Views) -> Ints:
        return solve(views.rules, target=self.target).best_boxes(views)
