"""A bot as the engine's player: asking it, and checking the form of its answers."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Generic, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.bots.answers import is_list_like, patterns_by_hold, read_box, read_hold, short_repr
from yatzy_sim.bots.error_messages import ErrorWriter
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.heartbeat import MOST_ROWS, ROW, Heartbeat, Stage
from yatzy_sim.bots.strategy import BatchStrategy, Bot, Strategy, begin_play
from yatzy_sim.bots.view import Notes, View, ViewColumns
from yatzy_sim.bots.views import Views, decision_of
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.state import Answer, Decision
from yatzy_sim.support.arrays import Bools, Ints

_FINAL = (str, tuple)

_Bot = TypeVar("_Bot", bound=Bot)


class BotPlayer(Generic[_Bot]):
    """One bot in one batch of games."""

    def __init__(self, bot: _Bot, errors: ErrorWriter, heartbeat: Heartbeat) -> None:
        begin_play(bot)
        self.bot = bot
        self.errors = errors
        self.heartbeat = heartbeat

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        self.errors.reject_box(decision, row, box)


class PlainPlayer(BotPlayer[Strategy]):
    """A `Strategy` as a loop over the rows of a decision."""

    def __init__(self, bot: Strategy, errors: ErrorWriter, heartbeat: Heartbeat) -> None:
        super().__init__(bot, errors, heartbeat)
        self.notes = Notes()

    def choose(self, decision: Decision) -> Answer:
        choose = self._holds if decision.kind == "hold" else self._boxes
        answers: list[NDArray[Any]] = [choose(part) for part in _parts(decision, MOST_ROWS)]
        return np.concatenate(answers)

    def _holds(self, decision: Decision) -> Bools:
        columns, holds = self._ask_each(decision, self.bot.choose_hold)
        known = map(patterns_by_hold(decision.rules.dice).__getitem__, columns.dice)
        patterns = self._read(columns, holds, map(dict.__getitem__, known, holds), read_hold)
        return hands_of(decision.rules.dice).patterns.take(patterns, axis=0)

    def _boxes(self, decision: Decision) -> Ints:
        columns, boxes = self._ask_each(decision, self.bot.choose_box)
        places = {box: place for place, box in enumerate(decision.rules.boxes)}
        return self._read(columns, boxes, map(places.__getitem__, boxes), read_box)

    def _ask_each(
        self, decision: Decision, choose: Callable[[View], Any]
    ) -> tuple[ViewColumns, list[Any]]:
        """Ask about each row. The loop is most of what a plain bot pays us, so it only asks."""
        columns, cells = ViewColumns(Views(decision), self.notes), self.heartbeat.cells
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
        return columns, answers

    def _read(
        self,
        columns: ViewColumns,
        answers: list[Any],
        quickly: Iterator[int],
        carefully: Callable[[View, Any], int | str],
    ) -> Ints:
        """Look all answers up at once. If one is not in its usual form, read them one by one."""
        with suppress(KeyError, TypeError):
            return np.fromiter(quickly, np.intp, len(answers))
        moves = list(map(carefully, columns, answers))
        for row, move in enumerate(moves):
            if isinstance(move, str):
                decision = decision_of(columns.views)
                raise self.errors.error(decision, row, "made an illegal move", move)
        return np.array(moves)


class BatchPlayer(BotPlayer[BatchStrategy]):
    """A `BatchStrategy`, asked about at most `batch_size` rows at a time."""

    def choose(self, decision: Decision) -> Answer:
        if decision.kind == "hold":
            return self._ask_all(decision, self.bot.choose_holds, "b", (decision.rules.dice,))
        return self._ask_all(decision, self.bot.choose_boxes, "iu", ())

    def _ask_all(
        self,
        decision: Decision,
        choose: Callable[[Views], Any],
        kinds: str,
        columns: tuple[int, ...],
    ) -> NDArray[Any]:
        answers: list[NDArray[Any]] = []
        for part in _parts(decision, self.bot.batch_size):
            try:
                given = self._ask(part, choose)
                answer = np.asarray(given)
            except BaseException as error:
                raise self._narrow_down(part, choose, error) from None
            shape = (len(part), *columns)
            if answer.shape != shape or answer.dtype.kind not in kinds:
                found = (
                    f"{answer.dtype} of shape {answer.shape}" if answer.ndim else short_repr(given)
                )
                wanted = f"{'a bool' if columns else 'an integer'} array of shape {shape}"
                method = "choose_holds" if columns else "choose_boxes"
                problem = f"{method} returned {found}, but must return {wanted}."
                raise self.errors.error(part, 0, "made an illegal move", problem)
            # A bot may hand back the same buffer each time.
            answers.append(answer if part is decision else answer.copy())
        return answers[0] if len(answers) == 1 else np.concatenate(answers)

    def _ask(self, decision: Decision, choose: Callable[[Views], Any]) -> Any:
        self.heartbeat.ask(decision, at_once=True)
        try:
            return choose(Views(decision))
        finally:
            self.heartbeat.enter(Stage.OURS)

    def _narrow_down(
        self, decision: Decision, choose: Callable[[Views], Any], error: BaseException
    ) -> BaseException:
        """Narrow an exception down, half by half, to one game that raises it alone."""
        while len(decision) > 1 and isinstance(error, Exception | SystemExit):
            for half in _parts(decision, (len(decision) + 1) // 2):
                try:
                    self._ask(half, choose)
                except (Exception, SystemExit) as again:
                    if type(again) is type(error):
                        decision, error = half, again
                        break
            else:
                written = self.errors.exception(decision, 0, error)
                note = (
                    f"It was asked about {len(decision):,} games at once, and fewer did not fail."
                )
                return (
                    StrategyError(f"{written}\n{note}")
                    if type(written) is StrategyError
                    else written
                )
        return self.errors.exception(decision, 0, error)


def player_for(
    bot: Bot, errors: ErrorWriter, heartbeat: Heartbeat | None = None
) -> PlainPlayer | BatchPlayer:
    """A bot as the engine's player, for one batch of games."""
    if isinstance(bot, BatchStrategy):
        return BatchPlayer(bot, errors, heartbeat or Heartbeat())
    assert isinstance(bot, Strategy)
    return PlainPlayer(bot, errors, heartbeat or Heartbeat())


def _parts(decision: Decision, size: int) -> Iterator[Decision]:
    if len(decision) <= size:
        yield decision
    else:
        for first in range(0, len(decision), size):
            yield replace(decision, rows=decision.rows[first : first + size])
