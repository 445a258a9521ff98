from pathlib import Path

import limits

from yatzy_sim import Strategy


class FileBot(Strategy):
    """Hold the dice between two limits, and take the most points."""

    highest: Path = Path("bots/highest.txt")

    def choose_hold(self, view):
        return [die for die in view.dice if limits.LOWEST <= die <= int(self.highest.read_text())]

    def choose_box(self, view):
        return max(view.options, key=view.options.get)
