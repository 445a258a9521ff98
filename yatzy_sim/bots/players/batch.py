"""Asking a `BatchStrategy`, checking the form of its answers, and finding the game that fails."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.bots.answers import array_text
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.heartbeat import Stage
from yatzy_sim.bots.players.base import BotPlayer, error_of_many, narrow_down, parts_of
from yatzy_sim.bots.strategy import BatchStrategy
from yatzy_sim.bots.views import Views
from yatzy_sim.game.state import Answer, Decision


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
        for part in parts_of(decision, self.bot.batch_size):
            try:
                given = self._ask(part, choose)
                answer = np.asarray(given)
            except BaseException as error:
                raise self._located(part, choose, error) from None
            shape = (len(part), *columns)
            if answer.shape != shape or answer.dtype.kind not in kinds:
                wanted = f"{'a bool' if columns else 'an integer'} array of shape {shape}"
                method = "choose_holds" if columns else "choose_boxes"
                problem = f"{method} returned {array_text(given)}, but must return {wanted}."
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

    def _located(
        self, decision: Decision, choose: Callable[[Views], Any], error: BaseException
    ) -> BaseException:
        """The error to raise for an exception: if possible, in one game that raises it alone."""

        def failure_in(part: Decision) -> Exception | SystemExit | None:
            try:
                self._ask(part, choose)
            except (Exception, SystemExit) as again:
                return again if type(again) is type(error) else None
            return None

        if isinstance(error, Exception | SystemExit):
            decision, error = narrow_down(decision, error, failure_in)
        written = self.errors.exception(decision, 0, error)
        if len(decision) > 1 and type(written) is StrategyError:
            return error_of_many(decision, written)
        return written
