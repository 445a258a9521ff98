"""`Rules`: a rule set, the scoring tables that are computed from it, and its description."""

import hashlib
import json
import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from yatzy_sim.game.box_words import needs_text, payment_text
from yatzy_sim.game.columns import Award, Column, Difference, Grid
from yatzy_sim.game.hands import Dice, faces, hands_of, read_dice
from yatzy_sim.game.kernel_types import Scoring
from yatzy_sim.game.limits import USUAL_ROLLS
from yatzy_sim.game.scoring import Box, Steps, needed_for, paid_by, short_steps_text, steps_text
from yatzy_sim.support.arrays import Bools, Floats, Ints, frozen
from yatzy_sim.support.errors import InputError, NoTableError, unknown
from yatzy_sim.support.lazy import lazy
from yatzy_sim.support.text import counted, plain_name

if TYPE_CHECKING:
    from yatzy_sim.support.text_tables import Section

Joker = Literal["none", "forced", "free"]

JOKERS = {
    "forced": "must go in the upper box of its face if that is open; else in any open lower box, "
    "which pays in full; else in an upper box, for zero",
    "free": "may go in any open box, and a lower box pays in full "
    "if the upper box of its face is filled",
}

_NEEDS_WIDTH = 36


@dataclass(frozen=True, repr=False)
class Rules:
    """A rule set: the dice, the boxes and how they are played. Get one from `load_rules`.

    Two rule sets are equal if they differ only in name, labels and aliases. A method that is given
    an unknown box or impossible dice raises `InputError`.

    Attributes:
        name: What the rules are called in results.
        dice: The number of dice.
        rolls: The number of rolls in a turn.
        bonus: Pairs of an upper total and the bonus that it earns. The highest reached is paid.
        columns: The columns or the fields, if there are any.
        difference: The names of the boxes `high`, `low` and `times` of any difference, or None.
        forced_order: True if the boxes must be filled from top to bottom.
        saved_rolls: True if unused rolls are kept for later turns.
        extra_yatzy: The points for each Yatzy after the Yatzy box has scored.
        joker: How a Yatzy is played once the Yatzy box is filled: "none", "forced" or "free".

    Example:
        >>> from yatzy_sim import load_rules
        >>> load_rules("scandinavian").score("full_house", [2, 2, 5, 5, 5])
        19
    """

    name: str = field(compare=False)
    source: str = field(compare=False)  # the built-in name or the path, as `--rules` takes it
    dice: int = 5
    definitions: tuple[Box, ...] = ()  # the boxes of one column
    bonus: Steps = ()
    forced_order: bool = False
    saved_rolls: bool = False
    extra_yatzy: int = 0
    joker: Joker = "none"
    rolls: int = USUAL_ROLLS
    columns: tuple[Column, ...] = ()
    difference: Difference | None = None
    awards: tuple[Award, ...] = ()
    labels: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # (box, its label)
    aliases: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # (box, another name)

    def __repr__(self) -> str:
        return f"load_rules({self.source!r})"

    def _repr_html_(self) -> str:
        from yatzy_sim.support.text_tables import sections_html

        return sections_html(rules_sections(self))

    def __hash__(self) -> int:
        # Bots key caches on the rules at every move, so this has to be quick.
        return hash(self.digest)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, tuple(getattr(self, part.name) for part in fields(self))

    @lazy
    def boxes(self) -> tuple[str, ...]:
        """The names of the boxes from top to bottom. With columns, one column follows another."""
        return self.grid.boxes if self.grid else tuple(box.name for box in self.definitions)

    @property
    def bonus_threshold(self) -> int:
        """The upper total that earns the bonus or its first step, or 0 if there is no bonus."""
        return next((threshold for threshold, _ in self.bonus if threshold), 0)

    @property
    def highest_threshold(self) -> int:
        return max(dict(self.bonus), default=0)

    @lazy
    def bonus_points(self) -> int:
        """The points that reaching `bonus_threshold` adds, or 0 if there is no bonus."""
        return int(np.diff(paid_by(self.bonus, [0, self.bonus_threshold]))[0])

    @property
    def bonus_names(self) -> list[str]:
        """What a run calls the bonus of each column."""
        return self.names_in_columns("bonus") if self.bonus else []

    def names_in_columns(self, name: str) -> list[str]:
        """What a row of boxes or a term is called in each column."""
        return [column.named(name) for column in self._every_column]

    @property
    def _every_column(self) -> tuple[Column, ...]:
        """The columns, or one without a name if the rules have none."""
        return self.columns or (Column(""),)

    @lazy
    def complication(self) -> str:
        """What a mask of boxes and a rising upper total cannot describe, or else ""."""
        paid = [0, *(points for _, points in self.bonus)]
        found = {
            "fields": bool(self.columns) and self.columns[0].order == "field",
            "columns": self.columns,
            "a difference": self.difference,
            "awards": self.awards,
            "a bonus that does not simply rise from zero": paid != sorted(set(paid))
            or 0 in dict(self.bonus),
        }
        return next((name for name, is_there in found.items() if is_there), "")

    @lazy
    def grid(self) -> Grid | None:
        """The columns and the terms, or None if the rules have no `complication`."""
        return self.as_grid if self.complication else None

    @lazy
    def as_grid(self) -> Grid:
        """The `grid`, also for rules that need none. See `state.in_grid_form`."""
        extra_row = self.one_column.yatzy_box if self.extra_yatzy else None
        terms = self.bonus, self.difference, self.awards
        return Grid(self.definitions, self._every_column, *terms, extra_row)

    @lazy
    def one_column(self) -> "Rules":
        """The same boxes in a single column, with their plain names and no terms."""
        if not self.complication:
            return self
        return replace(self, bonus=(), columns=(), difference=None, awards=())

    @lazy
    def announces(self) -> bool:
        return any(column.announce for column in self.columns)

    def check_simple(self, refusal: str) -> None:
        """Refuse rules with a `grid`. `refusal` starts the message, as in "X cannot play"."""
        if self.grid:
            raise NoTableError(f"{refusal} {self.name}, because it has {self.complication}.")

    @lazy
    def lowest_score(self) -> int:
        """A score that no game falls below, which is 0 unless a step takes points away."""
        if not self.grid:
            return 0
        return sum(
            self.grid.columns[term.column].times * min([0, *dict(term.steps).values()])
            for term in self.grid.terms
        )

    @lazy
    def yatzy_box(self) -> str | None:
        """The name of the box that counts for jokers and the Yatzy rate, or None.

        It is the box that needs all dice alike. If several or none do, a box named `yatzy` is used.
        With columns, it is that box of the first column.
        """
        return next(iter(self.yatzy_boxes), None)

    @lazy
    def yatzy_boxes(self) -> list[str]:
        """The Yatzy box of each column."""
        alike = [box.name for box in self.definitions if box.needs_all_alike(self.dice)]
        rows = ["yatzy"] if "yatzy" in (alike or self.one_column.boxes) else alike[:1]
        return self.names_in_columns(rows[0]) if rows else []

    @lazy
    def hands(self) -> tuple[Dice, ...]:
        """Every hand as a sorted tuple, in the order of `views.hand` and the rows of `points`."""
        return hands_of(self.dice).hands

    @lazy
    def points(self) -> Ints:
        """[hand, box]: what each hand scores in each box, ignoring jokers and first-roll points."""
        plain: Ints = self.variant_points[0]
        return plain

    @lazy
    def variant_points(self) -> Ints:
        """`scoring.points`, with the boxes of every column."""
        return frozen(np.tile(self.scoring.points, len(self._every_column)))

    @lazy
    def possible_points(self) -> list[list[int]]:
        """[box]: the points that it can hold, lowest first. Only a Yatzy can be a joker."""
        plain, jokers = (
            self.variant_points[::2],
            self.variant_points[1::2, self.scoring.own_box >= 0],
        )
        return [
            np.union1d(plain[..., box], jokers[..., box]).tolist() for box in range(len(self.boxes))
        ]

    @lazy
    def float_points(self) -> Floats:
        """`scoring.points` as float32, for vector code."""
        return frozen(self.scoring.points.astype(np.float32))

    @lazy
    def upper_faces(self) -> Ints:
        """[box]: the face that an upper box counts, and 0 for a lower box."""
        return frozen(np.tile(self.scoring.face, len(self._every_column)))

    def score(self, box: str, dice: Iterable[int] | str) -> int:
        """The points that `dice` score in `box`, ignoring jokers and first-roll points."""
        return int(self.points[self.hand_number(dice), self.box_number(box)])

    def box_number(self, box: str) -> int:
        """The index in `boxes` of a name, label or alias, in any case and with any separators."""
        if (index := self.box_indexes.get(plain_name(str(box)))) is None:
            raise InputError(unknown("box", box, map(self.label, self.boxes)))
        return index

    @lazy
    def box_indexes(self) -> dict[str, int]:
        """The index of each box, keyed by the `plain_name` of its aliases, name and label."""
        undotted = [(box, alias.replace(".", "")) for box, alias in self.aliases]
        own = [(box.name, box.name) for box in self.definitions]
        names = self._in_columns([*self.aliases, *undotted, *own, *self.labels])
        return {plain_name(label): self.boxes.index(box) for box, label in names}

    def _in_columns(self, names: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
        """Pairs of a box and a name for it in every column, from such pairs for the rows."""
        for (row, name), column in product(names, self._every_column):
            yield column.named(row), column.named(name, " ")

    def label(self, box: str, otherwise: str | None = None) -> str:
        """The label to show for a box. If it has none, `otherwise` if given, or else its name."""
        return dict(self._in_columns(self.labels)).get(str(box), otherwise or box)

    def rerolls(self) -> int:
        """The number of rolls in a turn after the first."""
        return self.rolls - 1

    def most_rolls_left(self, turn: int) -> int:
        """The most rolls that can be left after the first roll of a turn, saved ones included."""
        return self.rerolls() * (turn if self.saved_rolls else 1)

    def can_be_filled(self, sets: Ints) -> Bools:
        """For each mask of boxes: true if `from_turn` lets a game fill those boxes first."""
        turns, possible = np.bitwise_count(sets).astype(int), np.ones(len(sets), np.bool_)
        for before, opened in enumerate(self.scoring.opened[:-1].tolist(), 1):
            possible &= np.bitwise_count(sets & ~opened) <= np.maximum(turns - before, 0)
        return possible

    def hand_number(self, dice: Iterable[int] | str) -> int:
        """The index of `dice` in `hands`. The dice may be in any order."""
        hand = read_dice(dice)
        if len(hand) != self.dice:
            wanted = counted(self.dice, "die", "dice")
            raise InputError(f"{self.name} is played with {wanted}, not {len(hand)}.")
        return hands_of(self.dice).number[hand]

    def as_dict(self) -> dict[str, Any]:
        """Every rule, with the keys of a rules file that has no `extends`."""
        boxes = {box.name: box.as_dict() for box in self.definitions}
        for box, label in self.labels:
            boxes[box]["label"] = label
        for box, alias in self.aliases:
            boxes[box].setdefault("aliases", []).append(alias)
        bonus: dict[str, Any] = {"threshold": self.bonus_threshold, "points": self.bonus_points}
        if self.bonus != ((self.bonus_threshold, self.bonus_points),) or self.bonus_points < 1:
            bonus = {"steps": _steps_table(self.bonus)}
        has_fields = self.complication == "fields"
        rare = {
            "fields": has_fields and len(self.columns),
            "columns": not has_fields and {one.name: one.as_dict() for one in self.columns},
            "difference": self.difference and self.difference._asdict(),
            "awards": {one.row: {one.of: _steps_table(one.steps)} for one in self.awards},
        }
        return {
            "name": self.name,
            "dice": self.dice,
            **({"rolls": self.rolls} if self.rolls != USUAL_ROLLS else {}),
            "forced_order": self.forced_order,
            "saved_rolls": self.saved_rolls,
            "extra_yatzy": self.extra_yatzy,
            "joker": self.joker,
            "bonus": bonus if self.bonus else False,
            "boxes": boxes,
            **{key: content for key, content in rare.items() if content},
        }

    @lazy
    def digest(self) -> str:
        """A hash of every rule, but not of the name, the labels or the aliases."""
        return hashlib.sha256(json.dumps(self.unnamed().as_dict()).encode()).hexdigest()

    def unnamed(self) -> "Rules":
        """The same rules with no name, labels or aliases."""
        return replace(self, name="", labels=(), aliases=())

    @lazy
    def scoring(self) -> Scoring:
        """The rules as kernels read them."""
        hands = hands_of(self.dice)
        paid_rolls = max(2 if box.second_roll else bool(box.first_roll) for box in self.definitions)
        last_opening = max(box.from_turn for box in self.definitions)
        opened = [
            sum(1 << index for index, box in enumerate(self.definitions) if box.from_turn <= turn)
            for turn in range(1, last_opening + 1)
        ]
        points = [
            [box.scores(hands, joker=joker, roll=roll) for box in self.definitions]
            for roll in range(paid_rolls + 1)
            for joker in (False, self.joker != "none")
        ]
        upper = {box.face: 1 << index for index, box in enumerate(self.definitions) if box.face}
        own_box = [upper.get(hand[0], 0) if hand[0] == hand[-1] else -1 for hand in self.hands]
        yatzy_box = 1 << self.boxes.index(self.yatzy_box) if self.yatzy_box else 0
        totals = np.arange(self.highest_threshold + 1)
        bonus = paid_by(self.bonus, totals), needed_for(self.bonus, totals)
        return Scoring(
            points=frozen(np.array(points, np.int16).swapaxes(1, 2)),
            face=frozen(np.array([box.face for box in self.definitions], np.int16)),
            own_box=frozen(np.array(own_box, np.int32)),
            all_boxes=(1 << len(self.definitions)) - 1,
            upper_boxes=sum(upper.values()),
            joker_box=yatzy_box if self.joker != "none" else 0,
            extra_box=yatzy_box if self.extra_yatzy else 0,
            extra_yatzy=self.extra_yatzy,
            bonus=frozen(np.column_stack(bonus)),
            forced_joker=self.joker == "forced",
            forced_order=self.forced_order,
            saved_rolls=self.saved_rolls,
            rolls=self.rolls,
            paid_rolls=int(paid_rolls),
            opened=frozen(np.array(opened, np.int32)),
            is_plain=self.joker == "none" and not (self.forced_order or paid_rolls or opened[1:]),
        )


def _steps_table(steps: Steps) -> dict[str, int]:
    return {str(threshold): points for threshold, points in steps}


@lru_cache(maxsize=8)
def _unpickled(*values: Any) -> Rules:
    """Rebuild pickled rules. It is cached so that a worker computes their tables only once."""
    return Rules(*values)


def rules_summary(rules: Rules) -> str:
    """The rules in one line."""
    specials = {
        f"{counted(rules.rolls, 'roll')} a turn": rules.rolls != USUAL_ROLLS,
        "forced order": rules.forced_order,
        "saved rolls": rules.saved_rolls,
        "extra Yatzys": rules.extra_yatzy,
        f"{rules.joker} joker": rules.joker != "none",
        "a difference": rules.difference,
        "awards": rules.awards,
    }
    bonus = f"bonus {short_steps_text(rules.bonus)}" if rules.bonus else "no bonus"
    size = [counted(rules.dice, "die", "dice"), counted(len(rules.definitions), "box", "boxes")]
    if rules.columns:
        size[1] += f" in {counted(len(rules.columns), rules.complication.removesuffix('s'))}"
    return ", ".join([*size, bonus, *(name for name, used in specials.items() if used)])


def box_label(rules: Rules, name: str) -> str:
    """A box's label, or else its name as a score sheet prints it, such as "Three of a kind"."""
    label = " ".join("Yatzy" if word == "yatzy" else word for word in name.split("_"))
    return rules.label(name, label[:1].upper() + label[1:])


def rules_sections(rules: Rules) -> list["Section"]:
    """The rules in full: a summary, a table of the boxes, and notes on how turns are played."""
    from yatzy_sim.support.text_tables import TextTable

    rows = []
    for box, points in zip(rules.definitions, rules.scoring.points[::2].max(axis=0).T, strict=True):
        best = f"{points.max()} for {faces(rules.hands[points.argmax()])}"
        label = rules.one_column.label(box.name)
        title = label if label == box.name else f"{label} ({box.name})"
        needs, *more = textwrap.wrap(needs_text(box), _NEEDS_WIDTH, break_on_hyphens=False)
        rows += [[title, needs, payment_text(box), best], *(["", line, "", ""] for line in more)]
    table = TextTable(["box", "needs", "scores", "at best"], rows, text_columns=4)
    notes = [textwrap.fill(note, 79) for note in rules_notes(rules, rules.one_column.label)]
    return [f"{rules.name}: {rules_summary(rules)}", table, "\n".join(notes)]


def rules_notes(rules: Rules, label_of: Callable[[str], str]) -> Iterator[str]:
    """How turns are played, in sentences."""
    rolls, yatzy = counted(rules.rolls, "roll"), label_of(rules.one_column.yatzy_box or "")
    yield f"A turn has {rolls}, and fills one box, for zero if the dice do not fit."
    if rules.saved_rolls:
        yield "Rolls that are not used are saved for later turns."
    if rules.forced_order:
        yield "The boxes are filled from top to bottom."
    if rules.grid:
        yield from rules.grid.notes({box.name: label_of(box.name) for box in rules.definitions})
    own, everywhere = (" in a column", " in every column") if rules.columns else ("", "")
    if len(rules.bonus) > 1:
        yield f"The bonus for the upper total{own} is {steps_text(rules.bonus)}."
    elif rules.bonus:
        ((threshold, points),) = rules.bonus
        yield f"An upper total of {threshold}{own} earns a bonus of {points}."
    if rules.extra_yatzy:
        times = " if it scores, as many times as its column counts" if rules.columns else ""
        earns = f"each further Yatzy earns {rules.extra_yatzy} points{times}"
        yield f"Once {yatzy} has scored{everywhere}, {earns}."
    if rules.joker in JOKERS:
        how = JOKERS[rules.joker] + (everywhere if rules.joker == "free" else "")
        yield f"Once {yatzy} is filled{everywhere}, a Yatzy is a joker. It {how}."
