"""Asking a program about many games in one line, and checking the form of its answers."""

import codecs
from typing import Any

import msgspec
import numpy as np

from yatzy_sim.bots.answers import read_moves
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.heartbeat import Stage
from yatzy_sim.bots.players.base import BotPlayer, error_of_many, narrow_down, parts_of
from yatzy_sim.bots.programs.program import Program, ProgramEndedError
from yatzy_sim.bots.programs.questions import QuestionWriter, greeting
from yatzy_sim.bots.strategy import kept_in_play
from yatzy_sim.bots.view import Notes, ViewColumns
from yatzy_sim.bots.views import Views
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Answer, Decision
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.text import counted

MAX_ANSWER_BYTES = 1_000_000  # in one line

_BYTES_SHOWN = 60

# Any array of JSON, but with its own arrays as tuples, which holds are looked up as.
_ANSWERS = msgspec.json.Decoder(
    list[tuple[Any, ...] | str | int | float | bool | dict[str, Any] | None]
)


class _Conversation:
    """What lasts for as long as the program plays."""

    def __init__(self, rules: Rules) -> None:
        self.writer = QuestionWriter(rules)
        self.unsent = greeting(rules)


class ProgramPlayer(BotPlayer[Program]):
    """A `Program`, asked about at most `batch_size` rows at a time."""

    def choose(self, decision: Decision) -> Answer:
        moves = np.concatenate(list(map(self._moves, parts_of(decision, self.bot.batch_size))))
        hands = hands_of(decision.rules.dice)
        return hands.look_up(hands.patterns, moves) if decision.kind == "hold" else moves

    def _moves(self, decision: Decision) -> Ints:
        views = Views(decision)
        try:
            answers = self._answers(decision, self._ask(decision, views))
        except StrategyError as error:
            fewest, cause = narrow_down(decision, error, self._failure_afresh)
            raise (error_of_many(fewest, cause) if len(fewest) > 1 else cause) from None
        return read_moves(decision, ViewColumns(views, Notes()), answers, self.errors, "it")

    def _failure_afresh(self, decision: Decision) -> StrategyError | None:
        """How a new process of the program fails at these questions, if it does."""
        self.bot.restart()
        kept_in_play(self.bot, _Conversation, decision.rules).unsent = greeting(decision.rules)
        try:
            self._answers(decision, self._ask(decision, Views(decision)))
        except StrategyError as error:
            return error
        return None

    def _ask(self, decision: Decision, views: Views) -> bytes:
        talk = kept_in_play(self.bot, _Conversation, decision.rules)
        lines, talk.unsent = (talk.unsent, talk.writer.line(views)), b""
        self.heartbeat.ask(decision, at_once=True)
        try:
            return self.bot.exchange(lines, MAX_ANSWER_BYTES)
        except ProgramEndedError as ending:
            action, hint = f"{ending.args[0]} with no answer", ending.args[1]
            raise self.errors.error(decision, 0, action, hint, kind="crash") from None
        finally:
            self.heartbeat.enter(Stage.OURS)

    def _answers(self, decision: Decision, line: bytes) -> list[Any]:
        try:
            answers = _ANSWERS.decode(line)
        except (msgspec.MsgspecError, UnicodeError, RecursionError):
            start = line[:_BYTES_SHOWN].decode(errors="replace").strip()
            problem = (
                f"it wrote {start!r}, which is no JSON array. Only the answers may go to stdout: "
                "print anything else to stderr, and with npm use `npm start --silent`."
            )
            if len(line) >= MAX_ANSWER_BYTES - len(codecs.BOM_UTF8):
                problem = f"it wrote a line of over {MAX_ANSWER_BYTES:,} bytes, from {start!r} on."
        else:
            if len(answers) == len(decision):
                return answers
            problem = (
                f"it gave {counted(len(answers), 'answer')} to "
                f"{counted(len(decision), 'question')}."
            )
        raise self.errors.error(decision, 0, "broke the protocol", problem)
