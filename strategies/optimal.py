"""The bot with the highest possible mean score."""

from typing import ClassVar

from yatzy_sim import BatchStrategy, Bools, Ints, Views, solve


class Optimal(BatchStrategy):
    """Make the move with the highest expected final score, from the solver's table."""

    revision: ClassVar[int] = 1
    needs_table: ClassVar[bool] = True
    # The more games at once, the more of them share a plan of the turn.
    batch_size: ClassVar[int] = 240_000

    def announce(self, views: Views) -> Ints:
        return solve(views.rules).best_announcements(views)

    def choose_holds(self, views: Views) -> Bools:
        return solve(views.rules).best_holds(views)

    def choose_boxes(self, views: Views) -> Ints:
        return solve(views.rules).best_boxes(views)
