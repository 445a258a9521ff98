import sys

import yatzy_sim


class TunedBot(yatzy_sim.Strategy):
    """Hold the high dice, and take the most points."""

    lowest: int = 4

    def choose_hold(self, view):
        return [die for die in view.dice if die >= self.lowest]

    def choose_box(self, view):
        return max(view.options, key=view.options.get)


yatzy_sim.tune(TunedBot(), trials=int(sys.argv[1]), games=50, rules="yacht", out=sys.argv[2])
