"""The words of a rules file: checking them, laying them over a parent's, and making `Rules`."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NoReturn, TypeVar, get_args

from yatzy_sim.game.boxes import NEED_EXAMPLES, Box, Payment, other_reading, read_need
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.limits import MAX_DICE
from yatzy_sim.game.rules import YATZY, Joker, Rules
from yatzy_sim.support.errors import InputError, unknown
from yatzy_sim.support.text import plain_name

MAX_BOXES = 30  # a set of boxes fits an int32
MAX_POINTS = 1_000  # a card full of them fits an int16
MAX_NEEDS = 20
MAX_NAME = 40

# The other columns of a stored run.
RESERVED_NAMES = (
    "strategy", "game", "player", "seat", "total", "upper_total", "bonus", "extra_yatzy", "regret",
)  # fmt: skip

_KEYS = (
    "extends", "name", "dice", "forced_order", "saved_rolls", "extra_yatzy", "joker", "bonus",
    "boxes",
)  # fmt: skip
_BOX_KEYS = ("face", "needs", "points", "shared_faces")
_PAYMENTS: tuple[Payment, ...] = ("used dice", "all dice")

_Choice = TypeVar("_Choice")


class RulesDocument:
    """The content of one rules file. Every complaint names `origin` and the key."""

    def __init__(self, content: object, origin: str) -> None:
        self.origin = origin
        self.warnings: list[str] = []
        self.top = self._table("", content, _KEYS)

    @property
    def extends(self) -> str | None:
        return self._text("extends", self.top["extends"]) if "extends" in self.top else None

    def rules(self, *, name: str, source: str, parent: Rules | None = None) -> Rules:
        """The rules that the file states, with `parent`'s wherever it is silent."""
        base, top = parent or Rules(name, source), self.top
        threshold, points = self._bonus(base)
        rules = Rules(
            name=self._name("name", top["name"]) if "name" in top else name,
            source=source,
            dice=self._number("dice", top.get("dice", base.dice), 1, MAX_DICE),
            definitions=self._boxes(base),
            bonus_threshold=threshold,
            bonus_points=points,
            forced_order=self._switch("forced_order", top.get("forced_order", base.forced_order)),
            saved_rolls=self._switch("saved_rolls", top.get("saved_rolls", base.saved_rolls)),
            extra_yatzy=self._number("extra_yatzy", top.get("extra_yatzy", base.extra_yatzy), 0),
            joker=self._choice("joker", top.get("joker", base.joker), get_args(Joker)),
        )
        self._check_playable(rules)
        return rules

    def refuse(self, key: str, problem: str) -> NoReturn:
        raise InputError(f"{self.origin}: {key}: {problem}" if key else f"{self.origin}: {problem}")

    def _bonus(self, base: Rules) -> tuple[int, int]:
        if "bonus" not in self.top:
            return base.bonus_threshold, base.bonus_points
        if self.top["bonus"] is False:
            return 0, 0
        bonus = self._table("bonus", self.top["bonus"], ("threshold", "points"))
        if base.bonus_points:
            bonus = {"threshold": base.bonus_threshold, "points": base.bonus_points} | bonus
        points = self._number("bonus.points", bonus.get("points"), 0)
        if not points:
            return 0, 0
        return self._number("bonus.threshold", bonus.get("threshold"), 1), points

    def _boxes(self, base: Rules) -> tuple[Box, ...]:
        boxes = {box.name: box for box in base.definitions}
        for name, content in self._table("boxes", self.top.get("boxes", {})).items():
            key = f"boxes.{self._name('boxes', name)}"
            if name in RESERVED_NAMES:
                self.refuse(key, "That name is taken by a column of the results. Choose another.")
            words = {} if content is False else self._table(key, content, _BOX_KEYS)
            if name not in boxes and not words.keys() & {"face", "needs"}:
                known = f"{unknown('box', name, base.boxes)} " if base.boxes else ""
                self.refuse(key, f"{known}A new box must have `needs` or `face`.")
            if content is False:
                del boxes[name]
            else:
                boxes[name] = self._box(key, boxes.get(name, Box(name)), words)
        if not 1 <= len(boxes) <= MAX_BOXES:
            self.refuse(
                "boxes", f"A card has 1 to {MAX_BOXES} boxes, and this one has {len(boxes)}."
            )
        return tuple(boxes.values())

    def _box(self, key: str, box: Box, words: dict[str, Any]) -> Box:
        if "face" in words or (box.face and "needs" not in words):
            if stray := sorted(words.keys() - {"face"}):
                self.refuse(f"{key}.{stray[0]}", "An upper box has a `face` and nothing else.")
            return Box(box.name, self._number(f"{key}.face", words.get("face", box.face), 1, 6))
        points = words.get("points", box.points)
        return replace(
            box,
            face=0,
            needs=self._needs(f"{key}.needs", words["needs"]) if "needs" in words else box.needs,
            points=self._choice(f"{key}.points", points, _PAYMENTS)
            if isinstance(points, str) and not points.strip().isdigit()
            else self._number(f"{key}.points", points, 1),
            shared_faces=self._switch(
                f"{key}.shared_faces", words.get("shared_faces", box.shared_faces)
            ),
        )

    def _needs(self, key: str, value: object) -> tuple[str, ...]:
        given = value if isinstance(value, list) else [value]
        if not 1 <= len(given) <= MAX_NEEDS:
            self.refuse(key, f"A box has 1 to {MAX_NEEDS} needs, and this one has {len(given)}.")
        needs = []
        for text in given:
            need = read_need(text) if isinstance(text, str) else None
            if need is None:
                self.refuse(key, f"Cannot read {text!r}. Write it like {NEED_EXAMPLES}.")
            if warning := other_reading(str(text)):
                self.warnings.append(f"{self.origin}: {key}: {warning}")
            needs.append(need)
        return tuple(needs)

    def _check_playable(self, rules: Rules) -> None:
        faces = [box.face for box in rules.definitions if box.face]
        for box in rules.definitions:
            if faces.count(box.face) > 1:
                self.refuse(f"boxes.{box.name}.face", f"Another box counts the {box.face}s too.")
            if not box.scores(hands_of(rules.dice)).any():
                needs = " or ".join(box.needs)
                self.refuse(
                    f"boxes.{box.name}",
                    f"It can never score: {rules.dice} dice cannot show {needs}.",
                )
        if rules.bonus_threshold > (most := sum(faces) * rules.dice):
            self.refuse(
                "bonus.threshold",
                f"{rules.bonus_threshold} is out of reach: the upper boxes hold {most} at most.",
            )
        all_alike = f"{rules.dice} alike"
        has_yatzy = any(
            box.name == YATZY and box.needs == (all_alike,) for box in rules.definitions
        )
        for key, used in (("joker", rules.joker != "none"), ("extra_yatzy", rules.extra_yatzy)):
            if used and not has_yatzy:
                self.refuse(key, f'This rule takes a box named `{YATZY}` that needs "{all_alike}".')

    def _table(self, key: str, value: object, keys: Collection[str] = ()) -> dict[str, Any]:
        if not isinstance(value, dict):
            self.refuse(key, f"Expected a table such as [{key or 'boxes'}], not {value!r}.")
        table: dict[str, Any] = {}
        for written, content in value.items():
            name = plain_name(written)
            if keys and name not in keys:
                misplaced = f" `{name}` belongs above the first [table]." if name in _KEYS else ""
                self.refuse(key, unknown("key", written, keys) + misplaced)
            if name in table:
                self.refuse(key, f"{name!r} is given twice.")
            table[name] = content
        return table

    def _number(self, key: str, value: object, lowest: int, highest: int = MAX_POINTS) -> int:
        if isinstance(value, float | str) and re.fullmatch(r"\s*\d{1,9}(\.0)?\s*", str(value)):
            value = int(float(value))
        if type(value) is not int or not lowest <= value <= highest:
            found = (
                "but it is missing (does the file lack `extends`?)"
                if value is None
                else f"not {value!r}"
            )
            self.refuse(key, f"Expected a whole number from {lowest} to {highest:,}, {found}.")
        return value

    def _switch(self, key: str, value: object) -> bool:
        if not isinstance(value, bool):
            self.refuse(key, f"Expected true or false, not {value!r}.")
        return value

    def _text(self, key: str, value: object) -> str:
        if not isinstance(value, str) or not value.strip():
            self.refuse(key, f"Expected text in quotes, not {value!r}.")
        return value.strip()

    def _name(self, key: str, value: object) -> str:
        name = self._text(key, value)
        if len(name) > MAX_NAME or not name.isprintable():
            self.refuse(key, f"A name has up to {MAX_NAME} printable characters, unlike {name!r}.")
        return name

    def _choice(self, key: str, value: object, choices: Collection[_Choice]) -> _Choice:
        by_name = {plain_name(str(choice)): choice for choice in choices}
        if plain_name(str(value)) not in by_name:
            self.refuse(key, unknown("value", str(value), map(str, choices)))
        return by_name[plain_name(str(value))]
