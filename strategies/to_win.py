"""Playing for the win, not for the mean. It is also the example of reading opponents."""

from typing import ClassVar

import numpy as np

from yatzy_sim import BatchStrategy, Bools, Floats, Ints, Views, solve


class ToWin(BatchStrategy):
    """Take risks when behind and bank points when ahead. Alone, play like optimal."""

    revision: ClassVar[int] = 1
    needs_table: ClassVar[bool] = True

    def choose_holds(self, views: Views) -> Bools:
        if not views.opponents:
            return solve(views.rules).best_holds(views)
        return solve(views.rules).chase_holds(views, *score_to_beat(views))

    def choose_boxes(self, views: Views) -> Ints:
        if not views.opponents:
            return solve(views.rules).best_boxes(views)
        return solve(views.rules).chase_boxes(views, *score_to_beat(views))


def score_to_beat(views: Views) -> tuple[Floats, Floats]:
    """The mean and the variance of the final score of the opponent who is best placed."""
    means, variances = solve(views.rules).opponent_outlook(views)
    leader = np.arange(len(views)), means.argmax(axis=1)
    return means[leader], variances[leader]
