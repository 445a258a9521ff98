"""A decision as the line of JSON that a program is sent."""

import json
from collections.abc import Iterable

import numpy as np

from yatzy_sim.bots.programs.kernels import write_json
from yatzy_sim.bots.views import Views, decision_of
from yatzy_sim.game.hands import FACES
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import OPEN
from yatzy_sim.support.arrays import Bools, Ints

PROTOCOL = 1

_NOTHING = -1  # the code of the empty piece
_LONGEST_NUMBER = 21
_RANDOM_PLACES = 1000 ** np.arange(4, -1, -1)  # fifteen decimals, three at a time


def greeting(rules: Rules) -> bytes:
    return _json({"protocol": PROTOCOL, "rules": rules.as_dict()}).encode() + b"\n"


class QuestionWriter:
    """Makes a row of codes for each question, which a kernel turns into text: see `write_json`."""

    def __init__(self, rules: Rules) -> None:
        self._codes: dict[str, int] = {"": _NOTHING}
        self._pieces = np.zeros(0, np.uint8), np.zeros(1, np.int64)
        self._names = self._table(f"{_json(box)}," for box in rules.boxes)
        self._keys = self._table(f"{_json(box)}:" for box in rules.boxes)
        self._triples = self._table(f"{number:03}" for number in range(1000))
        self._switches = self._table(("false,", "true,"))
        self._hands = self._table(
            f',"dice":{_json(hand)},"counts":{_json({face: hand.count(face) for face in FACES})},'
            for hand in rules.hands
        )

    def line(self, views: Views) -> bytes:
        others, decision = views.opponents, decision_of(views)
        decimals = (views.random() * 1e15).astype(np.int64) // _RANDOM_PLACES % 1000
        parts: list[str | Ints] = [
            *(f'{{"ask":"{decision.kind}","game":', decision.games),
            *('"random":0.', self._triples[decimals], self._hands[views.hand]),
            *('"rolls_left":', views.rolls_left, '"turn":', views.turn),
            *('"open":[', np.where(views.open, self._names, _NOTHING)),
            *('],"options":{', self._entries(views.legal, views.points)),
            *('},"bonus_needed":', views.bonus_needed, '"upper_room":', views.upper_room),
            *('"extra_yatzy_live":', self._switches[views.extra_yatzy_live.astype(np.intp)]),
            *self._card(views.card, views.upper_total, views.total),
            '"opponents":[',
        ]
        for seat in range(len(others)):
            facts = (fact[:, seat] for fact in (others.card, others.upper_total, others.total))
            parts += ["{", *self._card(*facts), "},"]
        columns = [
            np.full(len(views), self._code(part)) if isinstance(part, str) else part
            for part in (*parts, "]},")
        ]
        return b"[%b]\n" % self._text(np.column_stack(columns))[:-1]

    def _card(self, card: Ints, upper_total: Ints, total: Ints) -> list[str | Ints]:
        written = self._entries(card != OPEN, card)
        return ['"card":{', written, '},"upper_total":', upper_total, '"total":', total]

    def _entries(self, shown: Bools, points: Ints) -> Ints:
        """[row, 2 * boxes]: the name and the points of each box that is shown."""
        pairs = np.where(shown, self._keys, _NOTHING), np.where(shown, points, _NOTHING)
        return np.stack(pairs, axis=2).reshape(len(shown), -1)

    def _table(self, pieces: Iterable[str]) -> Ints:
        return np.array(list(map(self._code, pieces)))

    def _code(self, piece: str) -> int:
        return self._codes.setdefault(piece, ~len(self._codes))

    def _text(self, codes: Ints) -> bytes:
        if len(self._pieces[1]) <= len(self._codes):
            letters = np.frombuffer("".join(self._codes).encode(), np.uint8)
            self._pieces = letters, np.cumsum([0, *map(len, self._codes)])
        longest = max(_LONGEST_NUMBER, np.diff(self._pieces[1]).max())
        text = np.empty(codes.size * longest, np.uint8)  # only the pages that are written count
        return text[: write_json(codes.ravel(), *self._pieces, text)].tobytes()


def _json(value: object) -> str:
    """Compact, and in ASCII, so that a piece has as many bytes as letters."""
    return json.dumps(value, separators=(",", ":"))
