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

from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision
from yatzy_sim.plugins.blame import Blame
from yatzy_sim.plugins.strategy import BatchStrategy, Bot, Strategy, begin_play
from yatzy_sim.plugins.view import Notes, Sheet, View, view_at
from yatzy_sim.plugins.views import Views
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.errors import StrategyError, unknown
from yatzy_sim.support.text import faces

# A pulse is a few numbers, kept up to date around every call to a bot, from which another process
# can tell that the call is taking too long, or which call was the last.
Pulse = MutableSequence[int]
PULSE_SIZE = 6
BEATS, PLAYER, GAME, TURN, GAMES_AT_ONCE, INSIDE = range(PULSE_SIZE)
NO_GAME = -1

_Bot = TypeVar("_Bot", bound=Bot)


class Seat(Generic[_Bot]):
    """One bot in one batch of games."""

    def __init__(self, bot: _Bot, blame: Blame, pulse: Pulse, player: int) -> None:
        begin_play(bot)
        self.bot = bot
        self.blame = blame
        self.pulse = pulse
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
        raise self.blame.error(decision, row, "made an illegal move", problem)

    def _enter(self, decision: Decision, games_at_once: int) -> None:
        pulse = self.pulse
        pulse[BEATS] += 1
        pulse[PLAYER], pulse[TURN], pulse[GAMES_AT_ONCE] = self.player, decision.turn, games_at_once
        pulse[INSIDE] = 1

    @staticmethod
    def _game_numbers(decision: Decision, count: int) -> Ints:
        """Where there are no games, each row still gets a number of its own, below 0."""
        if decision.games is None:
            return NO_GAME - decision.rows[:count]
        return decision.games.numbers.take(decision.rows[:count])


class PlainSeat(Seat[Strategy]):
    """A `Strategy` as a loop over the rows of a decision."""

    def __init__(self, bot: Strategy, blame: Blame, pulse: Pulse, player: int) -> None:
        super().__init__(bot, blame, pulse, player)
        self.notes = Notes()

    def choose_holds(self, decision: Decision) -> Bools:
        sheet, holds = self._ask_each(decision, self.bot.choose_hold)
        known = map(_patterns_by_hold(decision.rules.dice).__getitem__, sheet.dice)
        patterns = self._read(decision, holds, map(dict.__getitem__, known, holds), _read_hold)
        return hands_of(decision.rules.dice).patterns.take(patterns, axis=0)

    def choose_boxes(self, decision: Decision) -> Ints:
        _, boxes = self._ask_each(decision, self.bot.choose_box)
        places = {box: place for place, box in enumerate(decision.rules.boxes)}
        return self._read(decision, boxes, map(places.__getitem__, boxes), _read_box)

    def _ask_each(
        self, decision: Decision, choose: Callable[[View], Any]
    ) -> tuple[Sheet, list[Any]]:
        """This loop is most of what a plain bot pays for the engine, so it only asks."""
        sheet, pulse = Sheet(Views(decision), self.notes), self.pulse
        games = self._game_numbers(decision, len(decision)).tolist()
        answers: list[Any] = []
        self._enter(decision, 1)
        try:
            for view, game in zip(sheet, games, strict=True):
                pulse[GAME] = game
                answer = choose(view)
                # A list may be reused and a generator is still the bot's code, so both end here.
                if type(answer) is list or not (isinstance(answer, str) or _is_no_hold(answer)):
                    answer = tuple(answer)
                answers.append(answer)
        except BaseException as error:
            raise self.blame.exception(decision, len(answers), error) from None
        finally:
            pulse[INSIDE] = 0
        return sheet, answers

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
                raise self.blame.error(decision, row, "made an illegal move", move)
            moves.append(move)
        return np.array(moves)


class BatchSeat(Seat[BatchStrategy]):
    """A `BatchStrategy`, asked about at most `batch_size` rows at a time."""

    def choose_holds(self, decision: Decision) -> Bools:
        return self._ask_all(decision, self.bot.choose_holds, "b", (decision.rules.dice,))

    def choose_boxes(self, decision: Decision) -> Ints:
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
                raise self._culprit(part, choose, error) from None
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
                raise self.blame.error(part, 0, "made an illegal move", problem)
            # A bot may hand back the same buffer each time.
            answers.append(answer if part is decision else answer.copy())
        return answers[0] if len(answers) == 1 else np.concatenate(answers)

    def _ask(self, decision: Decision, choose: Callable[[Views], Any]) -> Any:
        self.pulse[GAME] = int(self._game_numbers(decision, 1)[0])
        self._enter(decision, len(decision))
        try:
            return choose(Views(decision))
        finally:
            self.pulse[INSIDE] = 0

    def _culprit(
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
                blamed = self.blame.exception(decision, 0, error)
                note = (
                    f"It was asked about {len(decision):,} games at once, and fewer did not fail."
                )
                return (
                    StrategyError(f"{blamed}\n{note}")
                    if isinstance(blamed, StrategyError)
                    else blamed
                )
        return self.blame.exception(decision, 0, error)


def seat(
    bot: Bot, blame: Blame, pulse: Pulse | None = None, player: int = 0
) -> PlainSeat | BatchSeat:
    pulse = [0] * PULSE_SIZE if pulse is None else pulse
    if isinstance(bot, BatchStrategy):
        return BatchSeat(bot, blame, pulse, player)
    assert isinstance(bot, Strategy)
    return PlainSeat(bot, blame, pulse, player)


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
    """Its pattern, or what is wrong with it."""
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
    """Its place on the card, or what is wrong with it."""
    if not isinstance(box, str):
        return _wrong_type("choose_box", box, "the name of a box")
    return rules.boxes.index(box) if box in rules.boxes else unknown("box", box, rules.boxes)


def _wrong_type(method: str, answer: object, wanted: str) -> str:
    return f"{method} returned {reprlib.repr(answer)}, but must return {wanted}."
