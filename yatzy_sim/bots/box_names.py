"""Detects misspelt box names in a bot, such as `"fullhouse" in view.open`, which is never true."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from yatzy_sim.bots.strategy import Strategy
from yatzy_sim.bots.view import View
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import built_in_names, load_rules
from yatzy_sim.support.text import plain_name


class NameWatcher(Strategy):
    """Wraps a bot, and records each name that it looks up in a view or compares with a box."""

    def __init__(self, bot: Strategy) -> None:
        self._bot = bot
        self._asked: set[str] = set()

    def choose_hold(self, view: View) -> Iterable[int]:
        return self._bot.choose_hold(self._watched(view))

    def choose_box(self, view: View) -> str:
        box = self._bot.choose_box(self._watched(view))
        return str(box) if isinstance(box, _Name) else box

    def near_misses(self, rules: Rules) -> dict[str, str]:
        """Map each misspelt name to the likely box. Names from other rule sets are not reported."""
        return {
            name: nearest
            for name in sorted(self._asked.difference(rules.boxes))
            for nearest in difflib.get_close_matches(plain_name(name), rules.boxes, n=1)
            if nearest not in self._asked
            and not any(name in load_rules(other).boxes for other in built_in_names())
        }

    def _watched(self, view: View) -> View:
        vars(view).update(
            open=tuple(_Name.of(box, self._asked) for box in view.open),
            options=_Boxes(view.options, self._asked),
            card=_Boxes(view.card, self._asked),
        )
        return view


def _record(name: object, asked: set[str]) -> None:
    if type(name) is str:  # the bot's own text, and not a name that it took from a view
        asked.add(name)


class _Name(str):
    """A box's name that records what it is compared with."""

    asked: set[str]

    @classmethod
    def of(cls, box: str, asked: set[str]) -> "_Name":
        name = cls(box)
        name.asked = asked
        return name

    def __eq__(self, other: object) -> bool:
        _record(other, self.asked)
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class _Boxes(Mapping[str, int]):
    """A mapping from boxes to points that records the keys that are looked up."""

    def __init__(self, points: Mapping[str, int], asked: set[str]) -> None:
        self._points = points
        self._asked = asked

    def __getitem__(self, box: Any) -> int:
        _record(box, self._asked)
        return self._points[str(box)]

    def __iter__(self) -> Iterator[str]:
        return (_Name.of(box, self._asked) for box in self._points)

    def __len__(self) -> int:
        return len(self._points)
