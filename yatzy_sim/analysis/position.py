"""A position from a bot's game, as an example for its author."""

from dataclasses import dataclass

from yatzy_sim.bots.view import View, view_at
from yatzy_sim.game.hands import Dice, faces
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import rules_words
from yatzy_sim.game.state import Decision
from yatzy_sim.support.text import command_line, counted


@dataclass(frozen=True)
class Position:
    """Where a move was made, with the `advise` command that prices every move there."""

    game: int
    turn: int
    dice: Dice
    rolls_left: int
    card: dict[str, int]
    upper_total: int
    command: str

    @staticmethod
    def at(decision: Decision, row: int) -> "Position":
        view, rules = view_at(decision, row), decision.rules
        card = ",".join(f"{box}={points}" for box, points in view.card.items())
        command = command_line(
            *("advise", "".join(map(str, view.dice)), "--rolls-left", view.rolls_left),
            *(["--card", card] if card else []),
            *rules_words(rules),
        )
        facts = view.turn, view.dice, view.rolls_left, dict(view.card), view.upper_total
        return Position(int(decision.games[row]), *facts, command)

    def view(self, rules: Rules) -> View:
        return View.of(self.dice, card=self.card, rolls_left=self.rolls_left, rules=rules)

    def lines(self, rules: Rules, remark: str) -> list[str]:
        """The card, the dice with a `remark` on the move, and the command."""
        unfilled = [rules.label(box) for box in rules.boxes if box not in self.card]
        card = f"open: {', '.join(unfilled)}"
        if len(self.card) < len(unfilled):
            card = f"filled: {', '.join(map(rules.label, self.card)) or 'nothing'}"
        upper = f", upper total {self.upper_total} of {rules.bonus_threshold}"
        return [
            f"Game {self.game}, turn {self.turn}{upper * bool(rules.bonus_points)}; {card}",
            f"{faces(self.dice)}, {counted(self.rolls_left, 'roll')} left: {remark}",
            self.command,
        ]
