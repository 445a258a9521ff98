"""The back and forth of a game in the terminal."""

import textwrap

import click

from yatzy_sim.analysis.advice import moves_in
from yatzy_sim.bots.view import Opponent, View, view_at
from yatzy_sim.game.hands import Dice
from yatzy_sim.interactive.best_scores import best_score, keep_best_score
from yatzy_sim.interactive.screens import all_cards, final_screen, turn_screen
from yatzy_sim.interactive.session import Session
from yatzy_sim.interactive.typed_moves import read_move
from yatzy_sim.support.errors import InputError

_HINTS = 3
_COMMANDS = "hint, cards, quit"


class TerminalGame:
    """Shows a session in the terminal, and reads the person's moves."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._rules = session.setup.rules
        self._names = ["you", *(opponent.name for opponent in session.setup.entrants)]
        self._best = best_score(self._rules)

    def run(self) -> None:
        try:
            while decision := self._session.decision:
                self._session.move(self._ask(view_at(decision), int(decision.rolls_made[0])))
        except EOFError:
            click.echo("\nYou left the game.")
            return
        outcome = self._session.outcome()
        click.clear()
        click.echo(final_screen(outcome, self._names, self._best))
        click.echo(f"\nFor the same dice again: --seed {self._session.setup.seed}")
        keep_best_score(self._rules, outcome.totals[0])

    def _ask(self, view: View, roll: int) -> Dice | str:
        how = (
            "Type the dice to hold (as in 55), roll, or a box"
            if view.rolls_left
            else "Type a box, or its first letters"
        )
        message = f"{how}. Also: {_COMMANDS}."
        screen = "\n".join([turn_screen(view, roll, self._best), *self._news(view)])
        while True:
            click.clear()
            click.echo(f"{screen}\n{textwrap.fill(message, 79)}")
            typed = input("> ").strip()
            if typed.lower() in ("q", "quit", "exit"):
                raise EOFError
            if typed.lower() in ("?", "h", "hint"):
                message = self._hint(view)
            elif typed.lower() == "cards":
                self._show_cards(view)
            elif typed.lower() in ("", "help"):
                message = f"{how}. Also: {_COMMANDS}."
            else:
                try:
                    return read_move(typed, view)
                except InputError as mistake:
                    message = str(mistake)

    def _news(self, view: View) -> list[str]:
        """Each opponent's score, and with few of them what they last wrote."""
        last = {step.seat: step for step in self._session.steps if step.points is not None}
        scores = []
        for seat, opponent in enumerate(view.opponents, 1):
            move = ""
            if step := last.get(seat):
                move = f" ({step.points} in {self._rules.label(step.move.removeprefix('score '))})"
            scores.append(
                f"{self._names[seat]} {opponent.total}{move if len(view.opponents) <= 2 else ''}"
            )
        return ["", *textwrap.wrap(", ".join(scores), 79)]

    def _hint(self, view: View) -> str:
        if self._session.table is None:
            return "There are no hints without this card's table. `yatzy-sim solve` builds it."
        best, *others = moves_in(view)[:_HINTS]
        costs = "".join(f"; {move} costs {move.loss:.1f}" for move in others)
        return f"Hint: {best}, for {best.value:.1f} in the end{costs}."

    def _show_cards(self, view: View) -> None:
        players: list[View | Opponent] = [view, *view.opponents]
        click.clear()
        click.echo(
            all_cards(
                self._rules,
                self._names,
                [one.card for one in players],
                [one.total for one in players],
            )
        )
        input("Press Enter to go on. ")
