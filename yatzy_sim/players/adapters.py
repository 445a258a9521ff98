"""Players: the adapters through which the engine calls a bot, and which check its answers."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import compress, repeat
from numbers import Real
from operator import getitem
from typing import Any, Generic, NoReturn, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.strategy import BatchStrategy, Bot, Strategy, begin_play, can_announce
from yatzy_sim.bots.view import Notes, View, ViewColumns, as_views
from yatzy_sim.bots.views import Views, positions_of
from yatzy_sim.game.hands import faces, hands_of
from yatzy_sim.game.kernel_types import NO_BOX
from yatzy_sim.game.state import Answer, Decision, announceable, announcers
from yatzy_sim.players.error_messages import ErrorWriter, users_code
from yatzy_sim.players.heartbeat import MAX_ROWS, ROW, Heartbeat, Stage
from yatzy_sim.support.arrays import Ints, array_text, is_list_like
from yatzy_sim.support.errors import quote, unknown
from yatzy_sim.support.text import plain_name

_Bot = TypeVar("_Bot", bound=Bot)
_Error = TypeVar("_Error", bound=BaseException)

_METHODS = {"announce": "announce", "hold": "choose_hold", "box": "choose_box"}
_BATCH_METHODS = {"announce": "announce", "hold": "choose_holds", "box": "choose_boxes"}
_IMMUTABLE = (str, tuple)
_HOLD_WANTED = "the faces to keep, as in [5, 5]"


class BotPlayer(ABC, Generic[_Bot]):
    """One bot in one batch of games."""

    def __init__(self, bot: _Bot, errors: ErrorWriter, heartbeat: Heartbeat) -> None:
        begin_play(bot)
        self.bot = bot
        self.errors = errors
        self.heartbeat = heartbeat
        self.notes = Notes()

    def __deepcopy__(self, memo: object) -> Self:
        """A player of the same bot, with its own copy of the bot's notes on the games."""
        import cloudpickle  # unlike `deepcopy`, it can copy a view's read-only mappings

        twin = copy.copy(self)
        with users_code(f"The view.memory of {self.errors.name} cannot be copied"):
            twin.notes = cloudpickle.loads(cloudpickle.dumps(self.notes))
        return twin

    def choose(self, decision: Decision) -> Answer:
        """Return a move for each row of the decision."""
        if decision.kind != "announce":
            return self.answer(decision)
        boxes, (may, must) = (
            np.full(len(decision), NO_BOX),
            announcers(decision.rules, decision.positions),
        )
        if can_announce(self.bot) and may.any():
            boxes[may] = self.answer(replace(decision, rows=decision.rows[may]))
        if (due := must & (boxes == NO_BOX)).any():
            boxes[due] = self.answer(replace(decision, kind="box", rows=decision.rows[due]))
        return boxes

    @abstractmethod
    def answer(self, decision: Decision) -> Answer:
        """Call the bot's method for this kind of decision."""

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        self.errors.reject_box(decision, row, box)


class PlainPlayer(BotPlayer[Strategy]):
    """Calls a `Strategy` once for each row of a decision."""

    def answer(self, decision: Decision) -> Answer:
        return as_answer(decision, self.moves(decision))

    def moves(self, decision: Decision) -> Ints:
        """[row]: the bit pattern of the dice to keep, or the index of the box."""
        choose = getattr(self.bot, _METHODS[decision.kind])
        parts = parts_of(decision, MAX_ROWS)
        return np.concatenate([self.ask(part, self.columns(part), choose) for part in parts])

    def columns(self, decision: Decision) -> ViewColumns:
        return ViewColumns(decision, self.notes)

    def ask(self, decision: Decision, columns: ViewColumns, choose: Callable[[View], Any]) -> Ints:
        """Call `choose` on each view of `columns`, and return the moves.

        This is a plain bot's hot loop, so the answers are checked only after it.
        """
        cells = self.heartbeat.cells
        answers: list[Any] = []
        self.heartbeat.ask(decision, at_once=False)
        try:
            for cells[ROW], view in enumerate(columns):  # so the heartbeat always has the row
                answer = choose(view)
                # Copy it now: the bot may reuse a list, and a generator runs the bot's code.
                if type(answer) is list or (
                    type(answer) not in _IMMUTABLE and is_list_like(answer)
                ):
                    answer = tuple(answer)
                answers.append(answer)
        except BaseException as error:
            raise self.errors.exception(decision, cells[ROW], error) from None
        finally:
            self.heartbeat.enter(Stage.OURS)
        return read_moves(decision, columns, answers, self.errors, _METHODS[decision.kind])


class BatchPlayer(BotPlayer[BatchStrategy]):
    """Calls a `BatchStrategy` with at most `batch_size` rows at a time."""

    def answer(self, decision: Decision) -> Answer:
        answers: list[NDArray[Any]] = []
        for part in parts_of(decision, self.bot.batch_size):
            try:
                given = self._ask(part)
                answer = np.asarray(given)
            except BaseException as error:
                raise self._locate_error(part, error) from None
            if part.kind == "hold":
                wanted, kinds = "a bool", "b"
                shape: tuple[int, ...] = len(part), part.rules.dice
            else:
                wanted, kinds = "an integer", "iu"
                shape = (len(part),)
            if answer.shape != shape or answer.dtype.kind not in kinds:
                problem = (
                    f"{_BATCH_METHODS[part.kind]} returned {array_text(given)}, "
                    f"but must return {wanted} array of shape {shape}."
                )
                raise self.errors.error(part, 0, "made an illegal move", problem)
            # A bot may hand back the same buffer each time.
            answers.append(answer if part is decision else answer.copy())
        return answers[0] if len(answers) == 1 else np.concatenate(answers)

    def _ask(self, decision: Decision) -> Any:
        choose = getattr(self.bot, _BATCH_METHODS[decision.kind])
        self.heartbeat.ask(decision, at_once=True)
        try:
            return choose(Views(decision))
        finally:
            self.heartbeat.enter(Stage.OURS)

    def _locate_error(self, decision: Decision, error: BaseException) -> BaseException:
        """Return the error for an exception, narrowed down to one game if possible."""

        def failure_in(part: Decision) -> Exception | SystemExit | None:
            try:
                self._ask(part)
            except (Exception, SystemExit) as again:
                return again if type(again) is type(error) else None
            return None

        if isinstance(error, Exception | SystemExit):
            decision, error = narrow_down(decision, error, failure_in)
        written = self.errors.exception(decision, 0, error)
        if len(decision) > 1 and type(written) is StrategyError:
            return error_of_many(decision, written)
        return written


def parts_of(decision: Decision, size: int) -> Iterator[Decision]:
    """Split a decision into parts of at most `size` rows."""
    if len(decision) <= size:
        yield decision
    else:
        for first in range(0, len(decision), size):
            yield replace(decision, rows=decision.rows[first : first + size])


def narrow_down(
    decision: Decision, error: _Error, failure_in: Callable[[Decision], _Error | None]
) -> tuple[Decision, _Error]:
    """Halve a failing decision while one half still fails. Return the last part and its error."""
    while len(decision) > 1:
        for half in parts_of(decision, (len(decision) + 1) // 2):
            if (again := failure_in(half)) is not None:
                decision, error = half, again
                break
        else:
            break
    return decision, error


def error_of_many(decision: Decision, error: StrategyError) -> StrategyError:
    """Add a note to the error of a decision that could not be narrowed down to one game."""
    note = f"It was asked about {len(decision):,} games at once, and did not fail on fewer."
    return StrategyError.copy_of(error, f"{error}\n{note}").without_game()


def as_answer(decision: Decision, moves: Ints) -> Answer:
    """Convert the moves of `read_moves` for the engine, which takes a hold as a flag per die."""
    return hands_of(decision.rules.dice).flags(moves) if decision.kind == "hold" else moves


def read_moves(
    decision: Decision, columns: ViewColumns, answers: list[Any], errors: ErrorWriter, method: str
) -> Ints:
    """Convert answers to bit patterns of held dice, or to box indexes. Errors name `method`."""
    quickly: Iterator[Any]
    carefully: Callable[[View, Any, str], int | str]
    if decision.kind == "hold":
        known = _patterns_by_hold(decision.rules.dice).take(decision.positions.hand).tolist()
        quickly, carefully = map(getitem, known, answers), _read_hold
    else:
        indexes: dict[str | None, int] = {
            box: index for index, box in enumerate(decision.rules.boxes)
        }
        indexes |= {None: NO_BOX} if decision.kind == "announce" else {}
        quickly, carefully = map(indexes.__getitem__, answers), _read_box
    # All answers are looked up at once, and one by one only if some are in an unusual form.
    with suppress(KeyError, TypeError):
        return np.fromiter(quickly, np.intp, len(answers))
    moves = list(map(carefully, columns, answers, repeat(method)))
    for row, move in enumerate(moves):
        if isinstance(move, str):
            raise errors.error(decision, row, "made an illegal move", move)
    return np.array(moves, np.intp)


@cache
def _patterns_by_hold(dice: int) -> NDArray[np.object_]:
    """[hand]: a dict from each sorted hold to the pattern of the dice that it keeps."""
    hands = hands_of(dice)
    patterns = list(enumerate(hands.patterns.tolist()))
    return np.array(
        [
            {tuple(compress(hand, flags)): pattern for pattern, flags in patterns}
            for hand in hands.hands
        ]
    )


def _read_hold(view: View, hold: Any, method: str) -> int | str:
    """The bit pattern of the dice that an answer keeps, or a message if it is invalid."""
    if isinstance(hold, Mapping):
        return _wrong(method, hold, f"{_HOLD_WANTED}, once for each die, and not a mapping")
    if type(hold) is not tuple:
        return _wrong(method, hold, _HOLD_WANTED)
    if not all(map(_is_small_number, hold)):
        return _wrong(method, list(hold), _HOLD_WANTED)
    hand = hands_of(len(view.dice)).number[view.dice]
    pattern: int | None = _patterns_by_hold(len(view.dice))[hand].get(tuple(sorted(hold)))
    if pattern is not None:
        return pattern
    problem = f"it held {faces(hold[:20])}, but the dice are {faces(view.dice)}."
    if len(set(hold)) == len(hold) and set(hold) <= set(range(len(view.dice) + 1)):
        return f"{problem} A hold is {_HOLD_WANTED}, and not their positions."
    return problem


def _read_box(view: View, box: Any, method: str) -> int | str:
    """The index of the box that an answer names, or a message if it is invalid."""
    if method == "announce" and not isinstance(box, str):
        return NO_BOX if box is None else _wrong(method, box, "the name of a box, or None")
    if not isinstance(box, str):
        return _wrong(method, box, "the name of a box")
    index = view.rules.box_indexes.get(plain_name(box))
    if index is not None:
        return index
    rules, at = view.rules, positions_of(as_views(view))
    is_announcing = method == "announce"
    return unknown(
        "box",
        box,
        compress(rules.boxes, announceable(rules, at)[0]) if is_announcing else view.options,
    )


def _wrong(method: str, answer: object, wanted: str) -> str:
    return f"{method} returned {quote(answer)}, but must return {wanted}."


def _is_small_number(die: Any) -> bool:
    is_number = type(die) is not bool and isinstance(die, Real)
    return is_number and bool(abs(die) < 100)
