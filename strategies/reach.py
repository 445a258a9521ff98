"""A bot that maximises its chance of reaching a target score."""

from typing import Any, ClassVar

from yatzy_sim import BatchStrategy, Bools, InputError, Ints, Views, solve


class Reach(BatchStrategy):
    """Maximise the chance of a target score. Once that is certain or lost, play like optimal."""

    target: int = 300

    revision: ClassVar[int] = 1
    needs_target_table: ClassVar[bool] = True

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        if not 0 <= self.target <= 100_000:
            raise InputError(f"target must be from 0 to 100,000, not {self.target}.")

    def choose_holds(self, views: Views) -> Bools:
        return solve(views.rules, target=self.target).best_holds(views)

    def choose_boxes(self, views: Views) -> Ints:
        return solve(views.rules, target=self.target).best_boxes(views)
