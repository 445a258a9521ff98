"""A heuristic that a person could follow: beat par, and keep pace with the bonus."""

from typing import ClassVar

from yatzy_sim import BatchStrategy, Bools, Ints, Views, best_boxes


class BonusPace(BatchStrategy):
    """Play for the box that promises most above its par, and keep pace with the bonus."""

    par: float = 1.0
    upper_par: float = 1.0
    chance_par: float = 1.0
    pace: float = 1.0
    revision: ClassVar[int] = 1

    def choose_holds(self, views: Views) -> Bools:
        return views.dice > 4

    def choose_boxes(self, views: Views) -> Ints:
        return best_boxes(views)
