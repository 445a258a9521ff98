"""A bot that plays at random, as the lowest baseline."""

from typing import ClassVar

from yatzy_sim import Strategy, View


class Random(Strategy):
    """Keep each die on the toss of a coin, and pick any legal box."""

    revision: ClassVar[int] = 1

    # Of `rng`'s methods, only `random` is promised to give the same numbers in every Python.
    def choose_hold(self, view: View) -> list[int]:
        return [die for die in view.dice if view.rng.random() < 0.5]

    def choose_box(self, view: View) -> str:
        boxes = list(view.options)
        return boxes[int(view.rng.random() * len(boxes))]
