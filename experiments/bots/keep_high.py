"""The README's ten-line bot, which stands for plain Python in the experiments."""

from yatzy_sim import Strategy, View


class KeepHigh(Strategy):
    """Hold the high dice and take the most points."""

    threshold: int = 5

    def choose_hold(self, view: View) -> list[int]:
        return [die for die in view.dice if die >= self.threshold]

    def choose_box(self, view: View) -> str:
        return max(view.options, key=lambda box: view.options[box])
