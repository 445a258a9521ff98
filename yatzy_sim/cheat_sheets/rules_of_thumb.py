"""Rules that a person can follow, such as "keep 2+2 alike if Full house is open".

A rule is a pattern with at most two conditions. A pattern picks a move from the dice, if it fits
them. Each pattern and condition can give itself in words, and as Python for a plain `Strategy`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import ClassVar, NamedTuple

import numpy as np

from yatzy_sim.bots.views import POSITION, Views, positions_of
from yatzy_sim.game.hands import FACES, Dice, hands_of
from yatzy_sim.game.kernel_types import BONUS_IN_PLAY, FEW_OPEN, FIRST_FACE, LAST_ROLL, MOST_FEW
from yatzy_sim.game.rules import Rules, box_label
from yatzy_sim.game.scoring import ANYTHING, EXACTLY, ONLY, ways_to_meet
from yatzy_sim.game.state import DecisionKind
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.text import counted

NO_FIT = -1
_PAIRS = {"2+2 alike": "two pairs", "2+2+2 alike": "three pairs"}

_FACE_SETS = 2 ** len(FACES)


def facts_of(views: Views) -> Ints:
    """[row]: everything that a condition can ask about, as the bits of one number."""
    from yatzy_sim.cheat_sheets.kernels import list_facts

    rules, facts = views.rules, np.empty(len(views), np.int64)
    list_facts(rules.scoring, dice_in_play(rules), positions_of(views, *POSITION), facts)
    return facts


class Condition(NamedTuple):
    """Something that is true or false of a position, whatever the dice are."""

    words: str
    code: str
    bit: int  # of the facts
    is_set: bool

    def holds_for(self, facts: Ints) -> Bools:
        return np.asarray(facts >> self.bit & 1 == self.is_set)


def conditions_of(rules: Rules, kind: DecisionKind = "hold") -> list[Condition]:
    """Every condition that makes sense for a decision, each before its opposite."""
    conditions: list[Condition] = []

    def add(bit: int, words: tuple[str, str], code: tuple[str, str]) -> None:
        conditions.extend(map(Condition, words, code, (bit, bit), (True, False)))

    yes, no = ("next", "not next") if rules.forced_order else ("open", "filled")
    for bit, box in enumerate(rules.boxes):
        label, field = box_label(rules, box), _usable_code(rules)
        words = f"{label} is {yes}", f"{label} is {no}"
        add(bit, words, (f"{literal(box)} in {field}", f"{literal(box)} not in {field}"))
    if kind == "hold" and rules.most_rolls_left(len(rules.boxes)) > 1:
        words = "one roll is left", "more than one roll is left"
        add(LAST_ROLL, words, ("view.rolls_left == 1", "view.rolls_left > 1"))
    if rules.bonus_points:
        test = f"0 < view.bonus_needed <= view.upper_room * {dice_in_play(rules)} / {rules.dice}"
        words = "the bonus is in play", "the bonus is not in play"
        add(BONUS_IN_PLAY, words, (test, f"not {test}"))
    for count in range(1, min(len(rules.boxes), MOST_FEW + 1)):
        turns = counted(count, "turn is", "turns are")
        words = f"at most {turns} left", f"more than {turns} left"
        tests = f"len(view.open) <= {count}", f"len(view.open) > {count}"
        add(FEW_OPEN + count, words, tests)
    return conditions


def dice_in_play(rules: Rules) -> int:
    """The bonus is in play if this many dice in each open upper box would still earn it."""
    return max(rules.dice - 1, 1)


def _usable_code(rules: Rules) -> str:
    return "view.options" if rules.forced_order else "view.open"


def literal(text: str) -> str:
    """Text as Python code, in double quotes if they can be had without escapes."""
    return repr(text) if set(text) & set("\"'\\") else f'"{text}"'


@dataclass(frozen=True)
class Pattern:
    """A way to pick a move from the dice."""

    kind: ClassVar[DecisionKind] = "box"

    def words(self, rules: Rules) -> str:
        """What to do, such as "keep 3 or more alike"."""
        raise NotImplementedError

    def code(self, rules: Rules) -> tuple[list[str], str, str]:
        """Python: the lines that prepare, a test of whether it fits, and the move."""
        raise NotImplementedError

    def actions(self, views: Views, facts: Ints) -> Ints:
        """[row]: the action that it picks, or `NO_FIT`."""
        raise NotImplementedError


@dataclass(frozen=True)
class HoldPattern(Pattern):
    """A pattern that picks the dice to keep."""

    kind: ClassVar[DecisionKind] = "hold"

    def keep(self, rules: Rules, dice: Dice, open_faces: Dice) -> Dice | None:
        """The dice to keep, or None. `open_faces` are the faces whose upper boxes are open."""
        raise NotImplementedError

    def is_shown_by(self, kept: Dice) -> bool:
        """True if these dice make a good example: they have what the words ask for, and no more."""
        return True

    def actions(self, views: Views, facts: Ints) -> Ints:
        faces = facts >> FIRST_FACE & _FACE_SETS - 1
        return np.asarray(hold_table(self, views.rules)[faces, views.hand])


@lru_cache(maxsize=1024)
def hold_table(pattern: HoldPattern, rules: Rules) -> Ints:
    """[open faces as bits, hand]: the pattern's hold as an action, or `NO_FIT`."""
    hands = hands_of(rules.dice)
    table = np.empty((_FACE_SETS, len(hands.hands)), np.int16)
    reads_boxes = isinstance(pattern, Alike) and pattern.is_open
    for hand, dice in enumerate(hands.hands):
        # Only the boxes of the faces that were rolled matter.
        sets = np.arange(_FACE_SETS) & sum({1 << die - 1 for die in dice}) * reads_boxes
        actions = np.full(_FACE_SETS, NO_FIT)
        for bits in set(sets.tolist()):
            kept = pattern.keep(rules, dice, tuple(die for die in dice if bits >> die - 1 & 1))
            if kept is not None:
                actions[bits] = hands.pattern_of[hand, hands.number[kept]]
        table[:, hand] = actions[sets]
    return table


@dataclass(frozen=True)
class Alike(HoldPattern):
    """Keep the most common face among those that qualify. A tie goes to the higher face."""

    least: int
    lowest: int = 1
    is_open: bool = False

    def words(self, rules: Rules) -> str:
        words = f"{self.least} or more alike" if self.least > 1 else "the commonest face"
        if self.lowest == 6:
            words = f"{self.least} or more 6s"
        elif self.lowest > 1:
            words += f" of {self.lowest}s or higher"
        if self.is_open:
            words += f" whose upper box is {'next' if rules.forced_order else 'open'}"
        return f"keep {words}"

    def keep(self, rules: Rules, dice: Dice, open_faces: Dice) -> Dice | None:
        faces = [face for face in (open_faces if self.is_open else dice) if face >= self.lowest]
        count, face = max(((dice.count(face), face) for face in faces), default=(0, 0))
        return (face,) * count if count >= self.least else None

    def is_shown_by(self, kept: Dice) -> bool:
        return len(kept) == max(self.least, 2) and self.lowest in (1, kept[0])

    def code(self, rules: Rules) -> tuple[list[str], str, str]:
        faces, lines = f"range({self.lowest}, 7)", []
        if self.is_open:
            boxes = {box.face: box.name for box in rules.definitions if box.face >= self.lowest}
            listed = ", ".join(f"{face}: {literal(box)}" for face, box in boxes.items())
            lines, faces = [f"upper = {{{listed}}}"], f"upper if upper[f] in {_usable_code(rules)}"
        lines.append(f"sets = [(view.counts[f], f) for f in {faces}]")
        lines.append("count, face = max(sets, default=(0, 0))")
        return lines, f"count >= {self.least}", "[face] * count"


@dataclass(frozen=True)
class Groups(HoldPattern):
    """Keep groups of equal dice, such as two pairs, if their sum is high enough."""

    sizes: tuple[int, ...]  # the largest first
    worth: int = 0

    def words(self, rules: Rules) -> str:
        groups = f"{'+'.join(map(str, self.sizes))} alike"
        words = f"keep {_PAIRS.get(groups, groups)}"
        return f"{words} worth {self.worth} or more" if self.worth else words

    def keep(self, rules: Rules, dice: Dice, open_faces: Dice) -> Dice | None:
        faces = sorted(FACES, key=lambda face: (dice.count(face), face), reverse=True)
        groups = zip(faces, self.sizes, strict=False)
        kept = sorted(
            face for face, size in groups if dice.count(face) >= size for _ in range(size)
        )
        return tuple(kept) if len(kept) == sum(self.sizes) and sum(kept) >= self.worth else None

    def code(self, rules: Rules) -> tuple[list[str], str, str]:
        lines = [
            "faces = sorted(view.counts, key=lambda f: (view.counts[f], f), reverse=True)",
            f"groups = [[f] * n for f, n in zip(faces, {self.sizes}) if view.counts[f] >= n]",
            "kept = [die for group in groups for die in group]",
        ]
        test = f"len(groups) == {len(self.sizes)}"
        return lines, f"{test} and sum(kept) >= {self.worth}" if self.worth else test, "kept"


@dataclass(frozen=True)
class PartOfStraight(HoldPattern):
    """Keep the dice that belong to a straight, or to another list of faces."""

    need: str  # as a box states it: "2-3-4-5-6" or "4 in a row"
    least: int

    def words(self, rules: Rules) -> str:
        is_whole = self.least == len(self._ways(rules)[0])
        return f"keep {self.need}" if is_whole else f"keep {self.least} or more of {self.need}"

    def keep(self, rules: Rules, dice: Dice, open_faces: Dice) -> Dice | None:
        parts = (
            [die for place, die in enumerate(way) if way[:place].count(die) < dice.count(die)]
            for way in self._ways(rules)
        )
        return tuple(kept) if len(kept := max(parts, key=len)) >= self.least else None

    def is_shown_by(self, kept: Dice) -> bool:
        return len(kept) == self.least

    def code(self, rules: Rules) -> tuple[list[str], str, str]:
        ways = self._ways(rules)
        part = "[f for f in way if f in view.dice]"
        if len(set(ways[0])) < len(ways[0]):
            part = "[f for f in set(way) for _ in range(min(way.count(f), view.counts[f]))]"
        lines = [f"ways = {ways}", f"kept = max(({part} for way in ways), key=len)"]
        return lines, f"len(kept) >= {self.least}", "kept"

    def _ways(self, rules: Rules) -> list[Dice]:
        return sorted(ways_to_meet(self.need, hands_of(rules.dice), False), reverse=True)


@dataclass(frozen=True)
class LongestSequence(HoldPattern):
    """Keep the longest run of faces, up to `most` of them. A tie goes to the higher run."""

    least: int
    most: int

    def words(self, rules: Rules) -> str:
        return f"keep {self.least} to {self.most} in a row"

    def keep(self, rules: Rules, dice: Dice, open_faces: Dice) -> Dice | None:
        return next((run for run in self._runs() if set(run) <= set(dice)), None)

    def code(self, rules: Rules) -> tuple[list[str], str, str]:
        sizes = f"range({self.most}, {self.least - 1}, -1)"
        runs = (
            f"runs = [range(top - n + 1, top + 1) for n in {sizes} for top in range(6, n - 1, -1)]"
        )
        return (
            [runs, "runs = [run for run in runs if set(run) <= set(view.dice)]"],
            "runs",
            "list(runs[0])",
        )

    def _runs(self) -> Iterator[Dice]:
        for size in range(self.most, self.least - 1, -1):
            yield from (FACES[first : first + size] for first in range(6 - size, -1, -1))


@dataclass(frozen=True)
class Faces(HoldPattern):
    """Keep every die that shows one of the faces. It always fits, even if that keeps none."""

    faces: Dice

    def words(self, rules: Rules) -> str:
        *others, last = map(str, self.faces)
        return f"keep every {', '.join(others)} and {last}" if others else f"keep every {last}"

    def keep(self, rules: Rules, dice: Dice, open_faces: Dice) -> Dice | None:
        return tuple(die for die in dice if die in self.faces)

    def is_shown_by(self, kept: Dice) -> bool:
        return set(kept) == set(self.faces)

    def code(self, rules: Rules) -> tuple[list[str], str, str]:
        return [], "", f"[die for die in view.dice if die in {self.faces}]"


@dataclass(frozen=True)
class Made(HoldPattern):
    """Stop rolling if the dice score at least `least` in a box."""

    box: str
    least: int = 1

    def words(self, rules: Rules) -> str:
        points = f" {self.least} or more" if self.least > 1 else ""
        return f"stop when the dice score{points} in {box_label(rules, self.box)}"

    def keep(self, rules: Rules, dice: Dice, open_faces: Dice) -> Dice | None:
        return dice if rules.score(self.box, dice) >= self.least else None

    def code(self, rules: Rules) -> tuple[list[str], str, str]:
        test = f"view.rules.score({literal(self.box)}, view.dice) >= {self.least}"
        return [], test, "list(view.dice)"


def hold_patterns(rules: Rules) -> list[HoldPattern]:
    """The patterns that suit what the rule set's boxes need. No two of them play alike."""
    patterns = [one for box in rules.definitions for one in _patterns_for(rules, box.needs)]
    has_upper = bool(rules.upper_faces.any())
    if has_upper or any(need.endswith("alike") for box in rules.definitions for need in box.needs):
        grid = product({False, has_upper}, FACES, range(rules.dice, 0, -1))
        patterns += [Alike(least, lowest, is_open) for is_open, lowest, least in grid]
    for box, points in zip(rules.boxes, rules.points.T, strict=True):
        steps = thresholds(points[points > 0]) if rules.saved_rolls else [1]
        patterns += [Made(box, least) for least in steps if points.min() < least]
    distinct: dict[bytes, HoldPattern] = {}
    for pattern in patterns:
        distinct.setdefault(hold_table(pattern, rules).tobytes(), pattern)
    return list(distinct.values())


def _patterns_for(rules: Rules, needs: tuple[str, ...]) -> Iterator[HoldPattern]:
    hands = hands_of(rules.dice)
    for need in needs:
        if need == ANYTHING or need.startswith("total "):
            yield from (Faces(FACES[first:]) for first in range(2, 6))
            yield from (Faces(FACES[:count]) for count in range(1, 4) if need != ANYTHING)
        elif need.startswith(ONLY):
            yield Faces(tuple(face for face in FACES if str(face) in need))
        elif need.endswith(" alike"):
            sizes = map(int, need.removeprefix(EXACTLY).split()[0].split("+"))
            for smaller in product(*([0, *range(2, size + 1)] for size in sizes)):
                groups = tuple(sorted(filter(None, smaller), reverse=True))
                if len(groups) > 1:
                    kept = ways_to_meet(f"{'+'.join(map(str, groups))} alike", hands, False)
                    sums = thresholds(np.array(list(map(sum, kept))))
                    yield from (Groups(groups, worth) for worth in [0, *sums[1:]])
        elif ways := sorted(ways_to_meet(need, hands, False)):
            size, parts = len(ways[0]), {need: len(ways[0])}
            for way, length in product(ways, range(size, 1, -1)):
                for first in range(size - length + 1):
                    parts["-".join(map(str, way[first : first + length]))] = length
            if ways[0] == tuple(range(ways[0][0], ways[0][0] + size)):
                yield from (LongestSequence(least, size) for least in range(size - 1, 1, -1))
            for part, length in parts.items():
                yield from (
                    PartOfStraight(part, least) for least in range(length, max(length - 3, 1), -1)
                )


def thresholds(points: Ints) -> list[int]:
    """A few thresholds that divide these points, starting with 1, which all of them reach."""
    distinct = np.unique(points)
    return [1, *distinct[1:][:: len(distinct) // 8 + 1].tolist()]


class RuleOfThumb(NamedTuple):
    """A pattern, and the conditions under which it applies: all of them, or `either` of two."""

    pattern: Pattern
    conditions: tuple[Condition, ...] = ()
    either: bool = False

    def sentence(self, rules: Rules) -> str:
        words = self.pattern.words(rules)
        tests = (" or " if self.either else " and ").join(one.words for one in self.conditions)
        return words[0].upper() + words[1:] + (f", if {tests}" if tests else "")

    def code(self, rules: Rules) -> str:
        """Lines for the top of `choose_hold` or `choose_box`, without their indentation."""
        lines, fits, move = self.pattern.code(rules)
        tests = [one.code for one in self.conditions]
        if self.either:
            tests = [f"({' or '.join(tests)})" if fits else " or ".join(tests)]
        test = " and ".join(filter(None, [fits, *tests]))
        return "\n".join([*lines, f"if {test}:\n    return {move}" if test else f"return {move}"])

    def actions(self, views: Views, facts: Ints) -> Ints:
        """[row]: the action that it picks, or `NO_FIT`."""
        met = [one.holds_for(facts) for one in self.conditions]
        applies = np.any(met, axis=0) if self.either else np.all(met, axis=0)
        return np.where(applies, self.pattern.actions(views, facts), NO_FIT)
