"""Seating a bot at the engine: asking it, checking the form of its answers, and blaming it."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import compress
from numbers import Real
from typing import Any, Generic, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.bots.error_messages import ErrorWriter
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.strategy import BatchStrategy, Bot, Strategy, begin_play
from yatzy_sim.bots.view import Notes, View, ViewColumns, view_at
from yatzy_sim.bots.views import Views
from yatzy_sim.game.hands import Dice, faces, hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Answer, Decision
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.errors import unknown

# A heartbeat is a few numbers, kept up to date around every call to a bot, from which another
# process can tell that the call is taking too long, or which call was the last.
Heartbeat = MutableSequence[int]
HEARTBEAT_SIZE = 6
BEATS, PLAYER, GAME, TURN, GAMES_AT_ONCE, INSIDE = range(HEARTBEAT_SIZE)
NO_GAME = -1

_Bot = TypeVar("_Bot", bound=Bot)


class BotPlayer(Generic[_Bot]):
    """One bot in one batch of games."""

    def __init__(self, bot: _Bot, errors: ErrorWriter, heartbeat: Heartbeat, player: int) -> None:
        begin_play(bot)
        self.bot = bot
        self.errors = errors
        self.heartbeat = heartbeat
        self.player = player

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        view = view_at(decision, row)
        boxes = view.rules.boxes
        if not 0 <= box < len(boxes):
            problem = f"it chose box {box}, but the boxes are numbered 0 to {len(boxes) - 1}."
        elif boxes[box] not in view.open:
            problem = f"it chose {boxes[box]}, which is already filled."
        else:
            rule = "the forced order" if view.rules.forced_order else "the joker rule"
            problem = f"it chose {boxes[box]}, but {rule} allows only {', '.join(view.options)}."
        raise self.errors.error(decision, row, "made an illegal move", problem)

    def _enter(self, decision: Decision, games_at_once: int) -> None:
        heartbeat = self.heartbeat
        turn = int(decision.source.filled[decision.rows[0]]).bit_count() + 1
        heartbeat[BEATS] += 1
        heartbeat[PLAYER], heartbeat[TURN], heartbeat[GAMES_AT_ONCE] = (
            self.player,
            turn,
            games_at_once,
        )
        heartbeat[INSIDE] = 1

    @staticmethod
    def _game_numbers(decision: Decision, count: int) -> Ints:
        """The games of the first rows. Without games, each row gets its own number below 0."""
        if decision.cards is None:
            return NO_GAME - decision.rows[:count]
        return decision.cards.numbers.take(decision.rows[:count])


class PlainPlayer(BotPlayer[Strategy]):
    """A `Strategy` as a loop over the rows of a decision."""

    def __init__(
        self, bot: Strategy, errors: ErrorWriter, heartbeat: Heartbeat, player: int
    ) -> None:
        super().__init__(bot, errors, heartbeat, player)
        self.notes = Notes()

    def choose(self, decision: Decision) -> Answer:
        return self._holds(decision) if decision.kind == "hold" else self._boxes(decision)

    def _holds(self, decision: Decision) -> Bools:
        columns, holds = self._ask_each(decision, self.bot.choose_hold)
        known = map(_patterns_by_hold(decision.rules.dice).__getitem__, columns.dice)
        patterns = self._read(decision, holds, map(dict.__getitem__, known, holds), _read_hold)
        return hands_of(decision.rules.dice).patterns.take(patterns, axis=0)

    def _boxes(self, decision: Decision) -> Ints:
        _, boxes = self._ask_each(decision, self.bot.choose_box)
        places = {box: place for place, box in enumerate(decision.rules.boxes)}
        return self._read(decision, boxes, map(places.__getitem__, boxes), _read_box)

    def _ask_each(
        self, decision: Decision, choose: Callable[[View], Any]
    ) -> tuple[ViewColumns, list[Any]]:
        """Ask about each row. The loop is most of what a plain bot pays us, so it only asks."""
        columns, heartbeat = ViewColumns(Views(decision), self.notes), self.heartbeat
        games = self._game_numbers(decision, len(decision)).tolist()
        answers: list[Any] = []
        self._enter(decision, 1)
        try:
            for view, game in zip(columns, games, strict=True):
                heartbeat[GAME] = game
                answer = choose(view)
                # A list may be reused and a generator is still the bot's code, so both end here.
                if type(answer) is list or not (isinstance(answer, str) or _is_no_hold(answer)):
                    answer = tuple(answer)
                answers.append(answer)
        except BaseException as error:
            raise self.errors.exception(decision, len(answers), error) from None
        finally:
            heartbeat[INSIDE] = 0
        return columns, answers

    def _read(
        self,
        decision: Decision,
        answers: list[Any],
        quickly: Iterator[int],
        carefully: Callable[[Rules, Dice, Any], int | str],
    ) -> Ints:
        """Look all answers up at once. If one is not in its usual form, read them one by one."""
        with suppress(KeyError, TypeError):
            return np.fromiter(quickly, np.intp, len(answers))
        moves = []
        for row, (hand, answer) in enumerate(
            zip(decision.positions.hand.tolist(), answers, strict=True)
        ):
            move = carefully(decision.rules, decision.rules.hands[hand], answer)
            if isinstance(move, str):
                raise self.errors.error(decision, row, "made an illegal move", move)
            moves.append(move)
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
                    f"{answer.dtype} of shape {answer.shape}"
                    if answer.ndim
                    else reprlib.repr(given)
                )
                wanted = f"{'a bool' if columns else 'an integer'} array of shape {shape}"
                method = "choose_holds" if columns else "choose_boxes"
                problem = f"{method} returned {found}, but must return {wanted}."
                raise self.errors.error(part, 0, "made an illegal move", problem)
            # A bot may hand back the same buffer each time.
            answers.append(answer if part is decision else answer.copy())
        return answers[0] if len(answers) == 1 else np.concatenate(answers)

    def _ask(self, decision: Decision, choose: Callable[[Views], Any]) -> Any:
        self.heartbeat[GAME] = int(self._game_numbers(decision, 1)[0])
        self._enter(decision, len(decision))
        try:
            return choose(Views(decision))
        finally:
            self.heartbeat[INSIDE] = 0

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
                    if isinstance(written, StrategyError)
                    else written
                )
        return self.errors.exception(decision, 0, error)


def player_for(
    bot: Bot, errors: ErrorWriter, heartbeat: Heartbeat | None = None, player: int = 0
) -> PlainPlayer | BatchPlayer:
    heartbeat = [0] * HEARTBEAT_SIZE if heartbeat is None else heartbeat
    if isinstance(bot, BatchStrategy):
        return BatchPlayer(bot, errors, heartbeat, player)
    assert isinstance(bot, Strategy)
    return PlainPlayer(bot, errors, heartbeat, player)


def _parts(decision: Decision, size: int) -> Iterator[Decision]:
    if len(decision) <= size:
        yield decision
    else:
        for first in range(0, len(decision), size):
            yield replace(decision, rows=decision.rows[first : first + size])


@cache
def _patterns_by_hold(dice: int) -> dict[Dice, dict[Dice, int]]:
    hands = hands_of(dice)
    patterns = list(enumerate(hands.patterns.tolist()))
    return {
        hand: {tuple(compress(hand, flags)): pattern for pattern, flags in patterns}
        for hand in hands.hands
    }


def _is_no_hold(answer: object) -> bool:
    return not isinstance(answer, Iterable) or getattr(answer, "ndim", 1) == 0


def _read_hold(rules: Rules, dice: Dice, hold: Any) -> int | str:
    """The pattern of the dice that a bot's answer keeps, or what is wrong with the answer."""
    if type(hold) is not tuple or any(
        type(die) is bool or not isinstance(die, (int, Real)) for die in hold
    ):
        shown = list(hold) if type(hold) is tuple else hold
        return _wrong_type("choose_hold", shown, "the faces to keep, as in [5, 5]")
    pattern = _patterns_by_hold(rules.dice)[dice].get(tuple(sorted(hold)))
    return (
        f"it held {faces(hold[:20])}, but the dice are {faces(dice)}."
        if pattern is None
        else pattern
    )


def _read_box(rules: Rules, dice: Dice, box: Any) -> int | str:
    """The place on the card that a bot's answer names, or what is wrong with the answer."""
    if not isinstance(box, str):
        return _wrong_type("choose_box", box, "the name of a box")
    return rules.boxes.index(box) if box in rules.boxes else unknown("box", box, rules.boxes)


def _wrong_type(method: str, answer: object, wanted: str) -> str:
    return f"{method} returned {reprlib.repr(answer)}, but must return {wanted}."
