"""The protocol for programs: each line of JSON questions gets a line of JSON answers."""

import codecs
import json
from collections.abc import Iterable
from itertools import accumulate, cycle
from typing import Any

import msgspec
import numpy as np

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.strategy import cached_during_play
from yatzy_sim.bots.view import ViewColumns
from yatzy_sim.bots.views import Views, decision_of
from yatzy_sim.game.hands import FACES
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import OPEN, Answer, Decision
from yatzy_sim.players import adapters
from yatzy_sim.players.heartbeat import Stage
from yatzy_sim.players.program import Program, ProgramEndedError
from yatzy_sim.players.protocol_kernels import WORD, Pieces, write_json
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.text import counted

PROTOCOL = 1
MAX_ANSWER_BYTES = 1_000_000  # in one line

_BYTES_SHOWN = 60
_NOTHING = -1  # the code of the empty piece
_LONGEST_NUMBER = 21
_RANDOM_DIVISORS = 1000 ** np.arange(4, -1, -1)  # fifteen decimals, three at a time

# Inner arrays are decoded as tuples, so that a hold can be looked up in a dict.
_ANSWERS = msgspec.json.Decoder(
    list[tuple[Any, ...] | str | int | float | bool | dict[str, Any] | None]
)


class ProgramPlayer(adapters.BotPlayer[Program]):
    """Asks a `Program` for its moves, at most `batch_size` games at a time."""

    def answer(self, decision: Decision) -> Answer:
        parts = adapters.parts_of(decision, self.bot.batch_size)
        return adapters.as_answer(decision, np.concatenate([self._moves(part) for part in parts]))

    def _moves(self, decision: Decision) -> Ints:
        try:
            answers = self._answers(decision)
        except StrategyError as error:
            fewest, cause = adapters.narrow_down(decision, error, self._error_after_restart)
            raise (adapters.error_of_many(fewest, cause) if len(fewest) > 1 else cause) from None
        return adapters.read_moves(decision, ViewColumns(decision), answers, self.errors, "it")

    def _error_after_restart(self, decision: Decision) -> StrategyError | None:
        """Restart the program, ask it these questions, and return its error, if any."""
        self.bot.restart()
        talk = cached_during_play(self.bot, _Conversation, decision.rules)
        talk.unsent = greeting(decision.rules)
        try:
            self._answers(decision)
        except StrategyError as error:
            return error
        return None

    def _ask(self, decision: Decision) -> bytes:
        talk = cached_during_play(self.bot, _Conversation, decision.rules)
        lines, talk.unsent = (talk.unsent, talk.writer.line(Views(decision))), b""
        self.heartbeat.ask(decision, at_once=True)
        try:
            return self.bot.exchange(lines, MAX_ANSWER_BYTES)
        except ProgramEndedError as ending:
            how, hint = ending.args
            action = f"{how} with no answer"
            raise self.errors.error(decision, 0, action, hint, kind="crash") from None
        finally:
            self.heartbeat.enter(Stage.OURS)

    def _answers(self, decision: Decision) -> list[Any]:
        line = self._ask(decision)
        try:
            answers = _ANSWERS.decode(line)
        except (msgspec.MsgspecError, UnicodeError, RecursionError):
            start = line[:_BYTES_SHOWN].decode(errors="replace").strip()
            problem = (
                f"it wrote {start!r}, which is no JSON array. Only the answers may go to stdout: "
                "print anything else to stderr, and with npm use `npm start --silent`."
            )
            if len(line) >= MAX_ANSWER_BYTES - len(codecs.BOM_UTF8):
                problem = f"it wrote a line of over {MAX_ANSWER_BYTES:,} bytes, starting {start!r}."
        else:
            if len(answers) == len(decision):
                return answers
            given, asked = counted(len(answers), "answer"), counted(len(decision), "question")
            problem = f"it gave {given} to {asked}."
        raise self.errors.error(decision, 0, "broke the protocol", problem)


class _Conversation:
    """The question writer, and the first line (the rules) until it has been sent."""

    def __init__(self, rules: Rules) -> None:
        self.writer = QuestionWriter(rules)
        self.unsent = greeting(rules)


def greeting(rules: Rules) -> bytes:
    """The first line. With columns, its `boxes` are those of every column, as in the questions."""
    content = rules.as_dict()
    content["boxes"] = dict(zip(rules.boxes, cycle(content["boxes"].values())))
    return _json({"protocol": PROTOCOL, "rules": content}).encode() + b"\n"


class QuestionWriter:
    """Encodes questions as rows of integer codes, which `write_json` turns into text."""

    def __init__(self, rules: Rules) -> None:
        self._codes: dict[str, int] = {"": _NOTHING}
        self._pieces, self._buffer = _packed([]), np.empty(0, np.uint8)
        self._rows = np.empty((0, 0), np.int64)
        self._names = self._table(f"{_json(box)}," for box in rules.boxes)
        self._announced = np.append(self._names, self._code("null,"))
        # [box, points + 1]. The first column, for `OPEN`, stays empty.
        self._entries = np.full((len(rules.boxes), rules.variant_points.max() + 2), _NOTHING)
        for index, box in enumerate(rules.boxes):
            for points in {0, *rules.variant_points[:, :, index].ravel().tolist()}:
                self._entries[index, points + 1] = self._code(f"{_json(box)}:{points},")
        self._triples = self._table(f"{number:03}" for number in range(1000))
        self._switches = self._table(("false,", "true,"))
        self._hands = self._table(
            f',"dice":{_json(hand)},"counts":{_json({face: hand.count(face) for face in FACES})},'
            for hand in rules.hands
        )

    def line(self, views: Views) -> memoryview:
        """The line of questions, in a buffer that the next call overwrites."""
        others, decision = views.opponents, decision_of(views)
        decimals = (views.random() * 1e15).astype(np.int64) // _RANDOM_DIVISORS % 1000
        parts: list[str | Ints] = [
            *(f'{{"ask":"{decision.kind}","game":', decision.games),
            *('"random":0.', self._triples[decimals], self._hands[views.hand]),
            *('"rolls_left":', views.rolls_left, '"turn":', views.turn),
            *('"open":[', np.where(views.open, self._names, _NOTHING)),
            *('],"options":{', self._boxes(np.where(views.legal, views.points, OPEN))),
            *('},"bonus_needed":', views.bonus_needed, '"upper_room":', views.upper_room),
            *('"extra_yatzy_live":', self._switches[views.extra_yatzy_live.astype(np.intp)]),
            *self._columns(views),
            *self._card(views.card, views.upper_total, views.total),
            '"opponents":[',
        ]
        for seat in range(len(others)):
            card = others.card[:, seat], others.upper_total[:, seat], others.total[:, seat]
            parts += ["{", *self._card(*card), "},"]
        return self._text(len(views), [*parts, "]},"])

    def _card(self, card: Ints, upper_total: Ints, total: Ints) -> list[str | Ints]:
        boxes = '"card":{', self._boxes(card), '},"upper_total":', upper_total
        return [*boxes, '"total":', *self._signed(total)]

    def _columns(self, views: Views) -> list[str | Ints]:
        """The fields that only rules with columns have."""
        if not views.rules.columns:
            return []
        parts: list[str | Ints] = ['"announced":', self._announced[views.announced], '"columns":{']
        for index, column in enumerate(views.rules.columns):
            parts.append(f"{_json(column.name)}:{{")
            for name, figures in vars(views.columns).items():
                parts += [f'"{name}":', *self._signed(figures[:, index])]
            parts.append("},")
        return [*parts, "},"]

    def _signed(self, numbers: Ints) -> list[Ints]:
        """The codes of numbers that may be negative, as a code itself is only for a piece."""
        if numbers.min() >= 0:
            return [numbers]
        return [np.where(numbers < 0, self._code("-"), _NOTHING), abs(numbers)]

    def _boxes(self, points: Ints) -> Ints:
        """[row, box]: the code of the box's name and points, or of nothing if they are `OPEN`."""
        lines = np.arange(1, self._entries.size, self._entries.shape[1])
        entries: Ints = self._entries.take(points + lines)
        return entries

    def _table(self, pieces: Iterable[str]) -> Ints:
        return np.array(list(map(self._code, pieces)))

    def _code(self, piece: str) -> int:
        return self._codes.setdefault(piece, ~len(self._codes))

    def _text(self, rows: int, parts: list[str | Ints]) -> memoryview:
        """Write a JSON array with an item per row. A part is fixed text, or columns of codes."""
        columns = [
            self._code(one) if isinstance(one, str) else one.reshape(rows, -1) for one in parts
        ]
        edges = [0, *accumulate(1 if isinstance(one, int) else one.shape[1] for one in columns)]
        # Both arrays are reused, because allocating memory costs more than filling it.
        if len(self._rows) < rows or self._rows.shape[1] != edges[-1]:
            self._rows = np.empty((rows, edges[-1]), np.int64)
        for column, first, end in zip(columns, edges, edges[1:], strict=False):
            self._rows[:rows, first:end] = column
        if len(self._pieces.length) < len(self._codes):
            self._pieces = _packed([piece.encode() for piece in self._codes])
        room = rows * edges[-1] * max(_LONGEST_NUMBER, self._pieces.length.max())
        if len(self._buffer) <= room + WORD:  # only the pages that are written take memory
            self._buffer = np.empty(room + WORD + 1, np.uint8)
        text = self._buffer
        word_at = np.ndarray((room,), np.uint64, text, offset=1, strides=(1,))
        end = write_json(self._rows[:rows].ravel(), self._pieces, text[1:], word_at)
        text[[0, end, end + 1]] = list(b"[]\n")  # around the items, and over their last comma
        return text[: end + 2].data


def _packed(pieces: list[bytes]) -> Pieces:
    padded = [piece + bytes(-len(piece) % WORD) for piece in pieces]
    return Pieces(
        np.frombuffer(b"".join(padded), np.uint64),
        np.cumsum([0, *map(len, padded)]) // WORD,
        np.array(list(map(len, pieces)), np.int64),
        np.array([piece.startswith((b"]", b"}")) for piece in pieces], np.uint8),
    )


def _json(value: object) -> str:
    """Compact ASCII JSON, which is the quickest for a program to parse."""
    return json.dumps(value, separators=(",", ":"))
