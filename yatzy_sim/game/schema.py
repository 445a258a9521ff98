"""Checking the content of a rules file, and converting it to `Rules`."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NoReturn, cast, get_args

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.limits import MAX_DICE, MAX_POINTS, MAX_ROLLS
from yatzy_sim.game.rules import Joker, Rules
from yatzy_sim.game.scoring import (
    NEED_EXAMPLES,
    PAYMENT_EXAMPLES,
    Box,
    ambiguity_warning,
    read_need,
    read_payment,
)
from yatzy_sim.support.errors import InputError, quote, unknown
from yatzy_sim.support.text import plain_name

MAX_BOXES = 30  # a set of boxes fits an int32
MAX_NEEDS = 20
MAX_ALIASES = 10
MAX_NAME = 40

# The other columns of a stored run.
RESERVED_NAMES = (
    "strategy", "game", "player", "seat", "total", "upper_total", "bonus", "extra_yatzy", "regret",
    "adjusted_win_share",
)  # fmt: skip

_KEYS = (
    "extends", "name", "dice", "rolls", "forced_order", "saved_rolls", "extra_yatzy", "joker",
    "bonus", "boxes",
)  # fmt: skip
_LOWER_KEYS = ("needs", "points", "shared_faces", "first_roll")
_BOX_KEYS = ("face", *_LOWER_KEYS, "from_turn", "label", "aliases")

_TAKEN = "That name is taken by a column of the results. Choose another."


class RulesDocument:
    """The content of one rules file. Every error message names `origin` and the faulty key."""

    def __init__(self, content: object, origin: str) -> None:
        self.origin = origin
        self.warnings: list[str] = []
        self.top = self._table("", content, _KEYS)

    @property
    def extends(self) -> str | None:
        return self._text("extends", self.top["extends"]) if "extends" in self.top else None

    def rules(self, *, name: str, source: str, parent: Rules | None = None) -> Rules:
        """The rules of the file. Keys that it leaves out have their values from `parent`."""
        base, top = parent or Rules(name, source), self.top
        threshold, points = self._bonus(base)
        boxes, labels, aliases = self._boxes(base)
        rules = Rules(
            name=self._name("name", top["name"]) if "name" in top else name,
            source=source,
            dice=self._number("dice", top.get("dice", base.dice), 1, MAX_DICE),
            definitions=boxes,
            bonus_threshold=threshold,
            bonus_points=points,
            forced_order=self._flag("forced_order", top.get("forced_order", base.forced_order)),
            saved_rolls=self._flag("saved_rolls", top.get("saved_rolls", base.saved_rolls)),
            extra_yatzy=self._number("extra_yatzy", top.get("extra_yatzy", base.extra_yatzy), 0),
            joker=self._joker(top.get("joker", base.joker)),
            rolls=self._number("rolls", top.get("rolls", base.rolls), 1, MAX_ROLLS),
            labels=tuple((box.name, labels[box.name]) for box in boxes if box.name in labels),
            aliases=tuple((box.name, one) for box in boxes for one in aliases.get(box.name, ())),
        )
        self._check_scores(rules)
        self._check_turns(rules)
        self._check_yatzy_box(rules)
        self._check_labels(rules)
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

    def _boxes(self, base: Rules) -> tuple[tuple[Box, ...], dict[str, str], dict[str, list[str]]]:
        """The boxes, and the labels and the aliases of those that have any."""
        boxes, labels = {box.name: box for box in base.definitions}, dict(base.labels)
        aliases = {box: [one for own, one in base.aliases if own == box] for box in base.boxes}
        for given, content in self._table("boxes", self.top.get("boxes", {})).items():
            key = f"boxes.{self._name('boxes', given)}"
            # An alias leaves its name free for a new box.
            is_whole = isinstance(content, dict) and {*map(plain_name, content)} & {"face", "needs"}
            known = (replace(base, aliases=()) if is_whole else base).box_indexes
            name = base.boxes[known[given]] if given in known else given
            if name in _KEYS and name not in boxes and not isinstance(content, dict):
                self.refuse(key, _misplaced(name, ()))
            if name in RESERVED_NAMES:
                self.refuse(key, _TAKEN)
            table = {} if content is False else self._table(key, content, _BOX_KEYS)
            if name not in boxes and not table.keys() & {"face", "needs"}:
                hint = f"{unknown('box', name, base.boxes)} " if base.boxes else ""
                self.refuse(key, f"{hint}A new box must have `needs` or `face`.")
            if "label" in table:
                labels[name] = self._name(f"{key}.label", table["label"])
                if plain_name(labels[name]) in RESERVED_NAMES:
                    self.refuse(f"{key}.label", _TAKEN)
            if "aliases" in table:
                aliases[name] = self._aliases(f"{key}.aliases", table["aliases"])
            if content is False:
                del boxes[name]
            else:
                boxes[name] = self._box(key, boxes.get(name, Box(name)), table)
        if not 1 <= len(boxes) <= MAX_BOXES:
            self.refuse("boxes", f"A rule set has 1 to {MAX_BOXES} boxes, not {len(boxes)}.")
        return tuple(boxes.values()), labels, aliases

    def _aliases(self, key: str, value: object) -> list[str]:
        given = value if isinstance(value, list) else [value]
        if len(given) > MAX_ALIASES:
            self.refuse(key, f"A box has at most {MAX_ALIASES} aliases, not {len(given)}.")
        return [self._name(key, alias) for alias in given]

    def _box(self, key: str, box: Box, table: dict[str, Any]) -> Box:
        turn = self._number(f"{key}.from_turn", table.get("from_turn", box.from_turn), 1, MAX_BOXES)
        if "face" in table or (box.face and "needs" not in table):
            if stray := table.keys() & _LOWER_KEYS:
                self.refuse(f"{key}.{min(stray)}", "An upper box scores only its `face`.")
            face = self._number(f"{key}.face", table.get("face", box.face), 1, 6)
            return Box(box.name, face, from_turn=turn)
        table = {name: getattr(box, name) for name in _LOWER_KEYS if name != "needs"} | table
        return Box(
            box.name,
            needs=self._needs(f"{key}.needs", table["needs"]) if "needs" in table else box.needs,
            points=self._points(f"{key}.points", table["points"]),
            shared_faces=self._flag(f"{key}.shared_faces", table["shared_faces"]),
            first_roll=self._number(f"{key}.first_roll", table["first_roll"], 0),
            from_turn=turn,
        )

    def _points(self, key: str, value: object) -> int | str:
        if not isinstance(value, str) or value.strip().isdigit():
            return self._number(key, value, 1)
        if (payment := read_payment(value)) is None:
            self.refuse(key, f"Cannot read {quote(value)}. Write it like {PAYMENT_EXAMPLES}.")
        return payment

    def _needs(self, key: str, value: object) -> tuple[str, ...]:
        given = value if isinstance(value, list) else [value]
        if not 1 <= len(given) <= MAX_NEEDS:
            self.refuse(key, f"A box has 1 to {MAX_NEEDS} needs, and this one has {len(given)}.")
        needs = []
        for text in given:
            need = read_need(text) if isinstance(text, str) else None
            if need is None:
                self.refuse(key, f"Cannot read {quote(text)}. Write it like {NEED_EXAMPLES}.")
            if warning := ambiguity_warning(str(text)):
                self.warnings.append(f"{self.origin}: {key}: {warning}")
            needs.append(need)
        return tuple(needs)

    def _table(self, key: str, value: object, keys: Collection[str] = ()) -> dict[str, Any]:
        if not isinstance(value, dict):
            self.refuse(key, f"Expected a table such as [{key or 'boxes'}], not {quote(value)}.")
        table: dict[str, Any] = {}
        for written, content in value.items():
            name = plain_name(written)
            if keys and name not in keys:
                if hint := _misplaced(name, keys):
                    self.refuse(key, f"Unknown key {quote(written)}. {hint}")
                self.refuse(key, unknown("key", written, keys))
            if name in table:
                self.refuse(key, f"{quote(name)} is given twice.")
            table[name] = content
        return table

    def _number(self, key: str, value: object, lowest: int, highest: int = MAX_POINTS) -> int:
        if isinstance(value, float | str) and re.fullmatch(r"\s*\d{1,9}(\.0)?\s*", str(value)):
            value = int(float(value))
        if type(value) is not int or not lowest <= value <= highest:
            missing = "but it is missing (does the file lack `extends`?)"
            found = missing if value is None else f"not {quote(value)}"
            self.refuse(key, f"Expected a whole number from {lowest} to {highest:,}, {found}.")
        return value

    def _flag(self, key: str, value: object) -> bool:
        if not isinstance(value, bool):
            self.refuse(key, f"Expected true or false, not {quote(value)}.")
        return value

    def _text(self, key: str, value: object) -> str:
        if not isinstance(value, str) or not value.strip():
            self.refuse(key, f"Expected text in quotes, not {quote(value)}.")
        return value.strip()

    def _name(self, key: str, value: object) -> str:
        name = self._text(key, value)
        if len(name) > MAX_NAME or not name.isprintable():
            self.refuse(key, f"Use up to {MAX_NAME} printable characters, not {quote(name)}.")
        return name

    def _joker(self, value: object) -> Joker:
        if (name := plain_name(str(value))) not in get_args(Joker):
            self.refuse("joker", unknown("value", str(value), get_args(Joker)))
        return cast(Joker, name)

    def _check_scores(self, rules: Rules) -> None:
        faces, hands = [box.face for box in rules.definitions if box.face], hands_of(rules.dice)
        for box in rules.definitions:
            key = f"boxes.{box.name}"
            if faces.count(box.face) > 1:
                self.refuse(f"{key}.face", f"Another box counts the {box.face}s too.")
            if not box.scores(hands).any():
                needs = " or ".join(box.needs)
                self.refuse(key, f"It can never score: {rules.dice} dice cannot show {needs}.")
            jokers = {False, rules.joker != "none"}
            most = max(box.scores(hands, joker=joker, first_roll=True).max() for joker in jokers)
            if most > MAX_POINTS:
                problem = f"It could pay {most:,}, and the limit is {MAX_POINTS:,}."
                self.refuse(f"{key}.points", problem)
            if box.first_roll and rules.saved_rolls:  # the rolls left would not reveal a first roll
                self.refuse(f"{key}.first_roll", "It cannot be combined with `saved_rolls`.")
        if rules.bonus_threshold > (room := sum(faces) * rules.dice):
            why = f"the upper boxes hold {room} at most"
            self.refuse("bonus.threshold", f"{rules.bonus_threshold} is out of reach: {why}.")

    def _check_turns(self, rules: Rules) -> None:
        boxes, why = list(rules.definitions), "the forced order comes to this box"
        if not rules.forced_order:
            boxes, why = sorted(boxes, key=lambda box: box.from_turn), "no other box is left"
        for turn, box in enumerate(boxes, 1):
            if box.from_turn > turn:
                problem = f"No box would be open in turn {turn}: {why}, and it opens in turn"
                self.refuse(f"boxes.{box.name}.from_turn", f"{problem} {box.from_turn}.")

    def _check_yatzy_box(self, rules: Rules) -> None:
        if rules.joker == "none" and not rules.extra_yatzy:
            return
        key = "extra_yatzy" if rules.joker == "none" else "joker"
        alike = [box.name for box in rules.definitions if box.needs_all_alike(rules.dice)]
        if not alike:
            self.refuse(key, f'This rule requires a box that needs "{rules.dice} alike".')
        if len(alike) > 1 and "yatzy" not in alike:
            self.refuse(key, f"{' and '.join(alike)} need all dice alike. Name one `yatzy`.")

    def _check_labels(self, rules: Rules) -> None:
        taken = {name: name for name in rules.boxes}
        for box, label in rules.labels:
            if (other := taken.setdefault(plain_name(label), box)) != box:
                self.refuse(f"boxes.{box}.label", f"{label!r} already names the box {other}.")
        taken = {}
        for box, alias in rules.aliases:
            if (other := taken.setdefault(plain_name(alias), box)) != box:
                self.refuse(f"boxes.{box}.aliases", f"{alias!r} is an alias of {other} too.")


def _misplaced(name: str, expected: Collection[str]) -> str:
    """A hint about where a key belongs that is in the wrong table, or "" if it is not a key."""
    if name == "name" and "label" in expected:
        return "To show a box by another name, give it a `label`."
    if name in _KEYS:
        return f"`{name}` belongs above the first [table]."
    return f"`{name}` belongs to a box, under [boxes]." if name in _BOX_KEYS else ""
