"""Checking the content of a rules file, and converting it to `Rules`."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Any, Literal, NoReturn, cast, get_args

from yatzy_sim.game.columns import ALL_BOXES, Award, Column, Difference, Order
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import ROLL_COUNTERS_PER_TURN
from yatzy_sim.game.limits import MAX_DICE, MAX_POINTS, MAX_ROLLS
from yatzy_sim.game.rules import Joker, Rules
from yatzy_sim.game.scoring import (
    NEED_EXAMPLES,
    PAYMENT_EXAMPLES,
    Box,
    Steps,
    ambiguity_warning,
    read_need,
    read_payment,
)
from yatzy_sim.support.errors import InputError, quote, unknown
from yatzy_sim.support.text import plain_name

MAX_ROWS = 30  # the boxes of one column, so that a set of them fits an int32
MAX_BOXES, MAX_COLUMNS = 96, 24
MAX_TIMES = 10
MAX_STEPS, MAX_THRESHOLD = 30, 10_000
MAX_DIFFERENCE = 10_000
MAX_NEEDS = 20
MAX_ALIASES = 10
MAX_NAME = 40

# The other columns of a stored run.
RESERVED_NAMES = (
    "strategy", "game", "player", "seat", "total", "upper_total", "bonus", "extra_yatzy", "regret",
    "adjusted_total", "adjusted_win_share",
)  # fmt: skip

_KEYS = (
    "extends", "name", "dice", "rolls", "forced_order", "saved_rolls", "extra_yatzy", "joker",
    "bonus", "boxes", "columns", "fields", "difference", "awards",
)  # fmt: skip
_LOWER_KEYS = ("needs", "points", "shared_faces", "first_roll", "second_roll")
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
        boxes, labels, aliases = self._boxes(base.one_column)
        rules = Rules(
            name=self._name("name", top["name"]) if "name" in top else name,
            source=source,
            dice=self._number("dice", top.get("dice", base.dice), 1, MAX_DICE),
            definitions=boxes,
            bonus=self._bonus(base),
            forced_order=self._flag("forced_order", top.get("forced_order", base.forced_order)),
            saved_rolls=self._flag("saved_rolls", top.get("saved_rolls", base.saved_rolls)),
            extra_yatzy=self._number("extra_yatzy", top.get("extra_yatzy", base.extra_yatzy), 0),
            joker=self._joker(top.get("joker", base.joker)),
            rolls=self._number("rolls", top.get("rolls", base.rolls), 1, MAX_ROLLS),
            labels=tuple((box.name, labels[box.name]) for box in boxes if box.name in labels),
            aliases=tuple((box.name, one) for box in boxes for one in aliases.get(box.name, ())),
        )
        self._check_labels(rules)
        rules = replace(
            rules,
            columns=self._columns(base),
            difference=self._difference(base, rules.one_column),
            awards=self._awards(base, rules.one_column),
        )
        self._check_scores(rules)
        self._check_columns(rules)
        self._check_terms(rules)
        self._check_turns(rules)
        self._check_yatzy_box(rules)
        return rules

    def refuse(self, key: str, problem: str) -> NoReturn:
        raise InputError(f"{self.origin}: {key}: {problem}" if key else f"{self.origin}: {problem}")

    def _bonus(self, base: Rules) -> Steps:
        if "bonus" not in self.top:
            return base.bonus
        if self.top["bonus"] is False:
            return ()
        bonus = self._table("bonus", self.top["bonus"], ("threshold", "points", "steps"))
        if "steps" in bonus:
            if len(bonus) > 1:
                self.refuse("bonus", "Give `steps`, or else `threshold` and `points`.")
            return self._steps("bonus.steps", bonus["steps"])
        if len(base.bonus) > 1 and len(bonus) < 2:
            self.refuse(
                "bonus", "It has steps. Give new `steps`, or both `threshold` and `points`."
            )
        for threshold, points in base.bonus:
            bonus = {"threshold": threshold, "points": points} | bonus
        points = self._number("bonus.points", bonus.get("points"), 0)
        if not points:
            return ()
        return ((self._number("bonus.threshold", bonus.get("threshold"), 1), points),)

    def _steps(self, key: str, value: object) -> Steps:
        if not isinstance(value, dict) or not 1 <= len(value) <= MAX_STEPS:
            wanted = f"1 to {MAX_STEPS} thresholds with their points, as in {{ 63 = 35, 71 = 55 }}"
            self.refuse(key, f"Expected {wanted}, not {quote(value)}.")
        steps: dict[int, int] = {}
        for written, points in value.items():
            if (threshold := self._number(key, written, 0, MAX_THRESHOLD)) in steps:
                self.refuse(key, f"{threshold} is given twice.")
            steps[threshold] = self._number(f"{key}.{threshold}", points, -MAX_POINTS)
        return tuple(sorted(steps.items()))

    def _columns(self, base: Rules) -> tuple[Column, ...]:
        """The columns, or one for each field."""
        has_fields = base.complication == "fields"
        fields = self.top.get("fields", has_fields and len(base.columns))
        fields = 1 if fields is False else self._number("fields", fields, 1, MAX_COLUMNS)
        columns = {} if has_fields else {column.name: column for column in base.columns}
        for name, table in self._entries("columns", columns, ("order", "announce", "times")):
            key = f"columns.{self._name('columns', name)}"
            if not re.fullmatch(r"\w+", name):
                self.refuse(key, "Use only letters, digits and spaces in the name of a column.")
            table = columns.get(name, Column(name)).as_dict() | table
            if (order := plain_name(str(table["order"]))) not in (orders := ("free", "down", "up")):
                self.refuse(f"{key}.order", unknown("order", str(table["order"]), orders))
            announce = self._flag(f"{key}.announce", table["announce"])
            times = self._number(f"{key}.times", table["times"], 1, MAX_TIMES)
            columns[name] = Column(name, cast(Order, order), announce, times)
        if len(columns) > MAX_COLUMNS:
            self.refuse("columns", f"There can be {MAX_COLUMNS}, and not {len(columns)}.")
        if fields == 1:
            return tuple(columns.values())
        if columns:
            self.refuse("fields", "They take the place of columns. Set one of the two to false.")
        return tuple(Column(str(field + 1), "field") for field in range(fields))

    def _difference(self, base: Rules, rows: Rules) -> Difference | None:
        if (given := self.top.get("difference", {} if base.difference else False)) is False:
            return None
        table = base.difference._asdict() if base.difference else {}
        table |= self._table("difference", given, Difference._fields)
        if len(table) < len(Difference._fields):
            self.refuse("difference", "Name a box for each of `high`, `low` and `times`.")
        found = {key: self._row(f"difference.{key}", name, rows) for key, name in table.items()}
        if len(set(found.values())) < len(found):
            self.refuse("difference", "`high`, `low` and `times` must be three different boxes.")
        return Difference(**found)

    def _awards(self, base: Rules, rows: Rules) -> tuple[Award, ...]:
        awards = {award.row: award for award in base.awards}
        for name, table in self._entries("awards", awards, ("sum", "made")):
            key = f"awards.{name}"
            if len(table) != 1:
                self.refuse(key, "Give either `sum` or `made`, as in { sum = { 52 = 2 } }.")
            row = name if name == ALL_BOXES else self._row(key, name, rows)
            of: Literal["sum", "made"] = "sum" if "sum" in table else "made"
            awards[row] = Award(row, of, self._steps(f"{key}.{of}", table[of]))
        for row in awards.keys() - {ALL_BOXES, *rows.boxes}:
            self.refuse(f"awards.{row}", "Its box is removed, so set the award to false too.")
        return tuple(awards.values())

    def _entries(
        self, key: str, inherited: dict[str, Any], keys: Collection[str]
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        """The tables within a table. `false` removes one from those `inherited`, or all of them."""
        if (given := self.top.get(key, {})) is False:
            given = dict.fromkeys(inherited, False)
        for name, content in self._table(key, given).items():
            if name in _KEYS and name not in inherited and not isinstance(content, dict):
                self.refuse(f"{key}.{name}", _misplaced(name, ()))
            if content is not False:
                yield name, self._table(f"{key}.{name}", content, keys)
            elif not inherited.pop(name, None):
                self.refuse(key, unknown(key.removesuffix("s"), name, inherited))

    def _row(self, key: str, name: object, rows: Rules) -> str:
        if (index := rows.box_indexes.get(plain_name(self._text(key, name)))) is None:
            self.refuse(key, unknown("box", str(name), rows.boxes))
        return rows.boxes[index]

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
        if not 1 <= len(boxes) <= MAX_ROWS:
            self.refuse("boxes", f"A rule set has 1 to {MAX_ROWS} boxes, not {len(boxes)}.")
        return tuple(boxes.values()), labels, aliases

    def _aliases(self, key: str, value: object) -> list[str]:
        given = value if isinstance(value, list) else [value]
        if len(given) > MAX_ALIASES:
            self.refuse(key, f"A box has at most {MAX_ALIASES} aliases, not {len(given)}.")
        return [self._name(key, alias) for alias in given]

    def _box(self, key: str, box: Box, table: dict[str, Any]) -> Box:
        turn = self._number(f"{key}.from_turn", table.get("from_turn", box.from_turn), 1, MAX_ROWS)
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
            second_roll=self._number(f"{key}.second_roll", table["second_roll"], 0),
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
            name = plain_name(str(written))
            if keys and name not in keys:
                if hint := _misplaced(name, keys):
                    self.refuse(key, f"Unknown key {quote(written)}. {hint}")
                self.refuse(key, unknown("key", written, keys))
            if name in table:
                self.refuse(key, f"{quote(name)} is given twice.")
            table[name] = content
        return table

    def _number(self, key: str, value: object, lowest: int, highest: int = MAX_POINTS) -> int:
        if isinstance(value, float | str) and re.fullmatch(r"\s*-?\d{1,9}(\.0)?\s*", str(value)):
            value = int(float(value))
        if type(value) is not int or not lowest <= value <= highest:
            missing = "but it is missing (does the file lack `extends`?)"
            found = missing if value is None else f"not {quote(value)}"
            self.refuse(key, f"Expected a whole number from {lowest:,} to {highest:,}, {found}.")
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
        faces = [box.face for box in rules.definitions if box.face]
        for box in rules.definitions:
            key = f"boxes.{box.name}"
            if faces.count(box.face) > 1:
                self.refuse(f"{key}.face", f"Another box counts the {box.face}s too.")
            if not (most := _most_points(box, rules.dice, rules.joker != "none")):
                needs = " or ".join(box.needs)
                self.refuse(key, f"It can never score: {rules.dice} dice cannot show {needs}.")
            if most > MAX_POINTS:
                problem = f"It could pay {most:,}, and the limit is {MAX_POINTS:,}."
                self.refuse(f"{key}.points", problem)
            for roll in ("first_roll", "second_roll"):
                if getattr(box, roll) and rules.saved_rolls:  # the rolls left would not reveal it
                    self.refuse(f"{key}.{roll}", "It cannot be combined with `saved_rolls`.")
            if box.second_roll and rules.rolls == 1:
                self.refuse(f"{key}.second_roll", "A turn has only one roll.")
        if (highest := rules.highest_threshold) > (room := sum(faces) * rules.dice):
            key = "bonus.steps" if rules.bonus[1:] else "bonus.threshold"
            self.refuse(key, f"{highest} is out of reach: the upper boxes hold {room} at most.")

    def _check_columns(self, rules: Rules) -> None:
        if not rules.columns:
            return
        key, count = rules.complication, len(rules.boxes)
        if count > MAX_BOXES:
            self.refuse(key, f"They make {count} boxes in all, and the limit is {MAX_BOXES}.")
        if rules.forced_order:
            instead = 'Set it to false, and give a column `order = "down"`.'
            self.refuse("forced_order", f"It cannot be combined with {key}. {instead}")
        for box in rules.definitions:
            if box.from_turn > 1:
                self.refuse(f"boxes.{box.name}.from_turn", f"It cannot be combined with {key}.")
        is_bound = any(one.announce or one.order in ("down", "up") for one in rules.columns)
        if rules.joker == "forced" and is_bound:
            why = "A forced joker could need a box that an ordered or announced column forbids"
            self.refuse("joker", f'{why}. Use "free" or "none".')
        if (most := rules.most_rolls_left(count)) >= ROLL_COUNTERS_PER_TURN - 2:
            limit = ROLL_COUNTERS_PER_TURN - 3
            self.refuse("saved_rolls", f"{most} rolls could be left, and the limit is {limit}.")

    def _check_terms(self, rules: Rules) -> None:
        if not (grid := rules.grid):
            return
        others = {
            "bonus": rules.bonus,
            "difference": rules.difference,
            "extra_yatzy": rules.extra_yatzy,
            "times": any(column.times > 1 for column in rules.columns),
        }
        for key in (key for key, is_used in others.items() if is_used and rules.awards):
            self.refuse(
                "awards", f"They alone are the score, so `{key}` would not count. Remove it."
            )
        most = grid.amounts(rules.variant_points.max(axis=(0, 1))).clip(0).sum(axis=1).tolist()
        for term in grid.terms:
            if (
                not term.steps
                and (highest := most[term.tally] * most[term.factor]) > MAX_DIFFERENCE
            ):
                self.refuse(
                    "difference", f"It could pay {highest:,}, and the limit is {MAX_DIFFERENCE:,}."
                )
            if term.steps and (highest := term.steps[-1][0]) > most[term.tally]:
                key = term.name.replace("award_", "awards.", 1)
                self.refuse(key, f"{highest} is out of reach: the most is {most[term.tally]}.")
        names = [*rules.boxes, *grid.term_names]
        for name in names:
            if names.count(name) > 1 or name in set(RESERVED_NAMES) - set(grid.term_names):
                self.refuse("boxes", f"Two columns of the results would be named {name}.")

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
        taken = {name: name for name in rules.one_column.boxes}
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


@lru_cache(maxsize=256)  # each match of a league states the rules again
def _most_points(box: Box, dice: int, has_jokers: bool) -> int:
    """The most that a box can pay, or 0 if no ordinary hand scores in it."""
    hands, variants = hands_of(dice), product({False, has_jokers}, (1, 2))
    if not box.scores(hands).any():
        return 0
    return max(int(box.scores(hands, joker=joker, roll=roll).max()) for joker, roll in variants)
