"""Print, as JSON, how long warm calls to `evaluate` and `tournament` take for one batch bot."""

import json
from functools import partial
from statistics import median
from timeit import repeat

import numpy as np

from yatzy_sim import BatchStrategy, Bools, Ints, Views, evaluate, tournament

GAMES = 1_000


class HighBatch(BatchStrategy):
    """`keep-high` as a batch bot."""

    def choose_holds(self, views: Views) -> Bools:
        return views.dice >= 5

    def choose_boxes(self, views: Views) -> Ints:
        return np.asarray(np.where(views.legal, views.points, -1).argmax(axis=1))


if __name__ == "__main__":
    bot = HighBatch()
    seconds = {}
    for play, calls in ((evaluate, 100), (tournament, 5)):
        call = partial(play, bot, games=GAMES)
        seconds[play.__name__] = median(repeat(call, number=1, repeat=1 + calls)[1:])
    assert evaluate(bot, games=GAMES).mean == tournament(bot, games=GAMES).summary()["mean"][0]
    print(json.dumps(seconds))
