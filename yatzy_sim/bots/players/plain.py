"""Asking a `Strategy` about one game after another, and checking the form of its answers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from yatzy_sim.bots.answers import is_list_like, read_moves
from yatzy_sim.bots.error_messages import ErrorWriter
from yatzy_sim.bots.heartbeat import MOST_ROWS, ROW, Heartbeat, Stage
from yatzy_sim.bots.players.base import BotPlayer, parts_of
from yatzy_sim.bots.strategy import Strategy
from yatzy_sim.bots.view import Notes, View, ViewColumns
from yatzy_sim.bots.views import Views
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.state import Answer, Decision
from yatzy_sim.support.arrays import Ints

_FINAL = (str, tuple)


class PlainPlayer(BotPlayer[Strategy]):
    """A `Strategy` as a loop over the rows of a decision."""

    def __init__(self, bot: Strategy, errors: ErrorWriter, heartbeat: Heartbeat) -> None:
        super().__init__(bot, errors, heartbeat)
        self.notes = Notes()

    def choose(self, decision: Decision) -> Answer:
        hands, moves = hands_of(decision.rules.dice), self.moves(decision)
        return hands.look_up(hands.patterns, moves) if decision.kind == "hold" else moves

    def moves(self, decision: Decision) -> Ints:
        """[row]: the pattern of the dice to keep, or the box."""
        choose = self.bot.choose_hold if decision.kind == "hold" else self.bot.choose_box
        parts = parts_of(decision, MOST_ROWS)
        return np.concatenate([self.ask(part, self.columns(part), choose) for part in parts])

    def columns(self, decision: Decision) -> ViewColumns:
        return ViewColumns(Views(decision), self.notes)

    def ask(self, decision: Decision, columns: ViewColumns, choose: Callable[[View], Any]) -> Ints:
        """The moves that `choose` makes when it is shown the decision through these `columns`."""
        answers = self._ask_each(decision, columns, choose)
        return read_moves(decision, columns, answers, self.errors, f"choose_{decision.kind}")

    def _ask_each(
        self, decision: Decision, columns: ViewColumns, choose: Callable[[View], Any]
    ) -> list[Any]:
        """Ask about each row. The loop is most of what a plain bot pays us, so it only asks."""
        cells = self.heartbeat.cells
        answers: list[Any] = []
        self.heartbeat.ask(decision, at_once=False)
        try:
            for cells[ROW], view in enumerate(columns):  # so the heartbeat always has the row
                answer = choose(view)
                # A list may be reused and a generator is still the bot's code, so both end here.
                if type(answer) is list or (type(answer) not in _FINAL and is_list_like(answer)):
                    answer = tuple(answer)
                answers.append(answer)
        except BaseException as error:
            raise self.errors.exception(decision, cells[ROW], error) from None
        finally:
            self.heartbeat.enter(Stage.OURS)
        return answers
