import sys

import yatzy_sim


class ScriptBot(yatzy_sim.Strategy):
    """Hold the sixes, and take the most points."""

    def choose_hold(self, view):
        return [die for die in view.dice if die == 6]

    def choose_box(self, view):
        return max(view.options, key=view.options.get)


yatzy_sim.tournament([ScriptBot(), "greedy"], games=int(sys.argv[1]), out=sys.argv[2])
