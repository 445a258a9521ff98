"""A bot that plays to beat its opponents, even at the cost of its mean score."""

from typing import ClassVar

from yatzy_sim import BatchStrategy, Bools, Ints, Views, solve


class ToWin(BatchStrategy):
    """Take risks when behind and play safe when ahead. Without opponents, play like optimal."""

    revision: ClassVar[int] = 3
    needs_table: ClassVar[bool] = True

    def announce(self, views: Views) -> Ints:
        return solve(views.rules).best_announcements(views)

    def choose_holds(self, views: Views) -> Bools:
        return solve(views.rules).win_holds(views)

    def choose_boxes(self, views: Views) -> Ints:
        return solve(views.rules).win_boxes(views)
