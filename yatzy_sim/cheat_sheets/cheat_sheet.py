"""Cheat sheets: playing by one, and its text file. docs/guide.md describes the file."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from yatzy_sim.bots.toolkit import best_boxes
from yatzy_sim.bots.views import Views, check_views, positions_of
from yatzy_sim.cheat_sheets.rules_of_thumb import (
    Alike,
    Condition,
    Faces,
    Groups,
    HoldPattern,
    LongestSequence,
    Made,
    PartOfStraight,
    RuleOfThumb,
    conditions_of,
    dice_in_play,
    facts_of,
    hold_table,
)
from yatzy_sim.game.hands import hands_of, with_digits
from yatzy_sim.game.kernel_types import BONUS_IN_PLAY
from yatzy_sim.game.moves import hold_flags
from yatzy_sim.game.rules import Rules, box_label
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.scoring import read_need, ways_to_meet
from yatzy_sim.support.arguments import shared_arguments, whole_number
from yatzy_sim.support.arrays import Bools, Floats, Ints
from yatzy_sim.support.errors import InputError, quote
from yatzy_sim.support.files import as_path, read_text
from yatzy_sim.support.lazy import lazy
from yatzy_sim.support.text import counted, plain_name

MAX_RULES = 60
MAX_NUMBER = 2_000

_STEPS_A_POINT = 4_096

_RULE = re.compile(r"(?i)(?:\d+[.)]|[-*])? ?((?:keep|hold|stop) .*)")
_END_OF_CONDITION = "(?:(?<=open)|(?<=filled)|(?<=next)|(?<=left)|(?<=play))"
_SYNONYMS = {
    "^hold ": "keep ",
    ",(?= )": "",
    "\u2013": "-",
    " of a kind$": " alike",
    "^keep (two|2) pairs": "keep 2+2 alike",
    "^keep (three|3) pairs": "keep 2+2+2 alike",
    r"^(keep \d or more) 6s": r"\1 alike of 6s or higher",
}
_WEIGHTS = ("upper weight", "bonus weight")
_EXAMPLES = (
    '"keep 2 or more alike of 4s or higher whose upper box is open", "keep the commonest face", '
    '"keep two pairs worth 18 or more", "keep 4 or more of 2-3-4-5-6", "keep 4 to 5 in a row", '
    '"keep every 5 and 6" or "stop when the dice score in Yatzy"'
)


@dataclass(frozen=True, repr=False)
class CheatSheet:
    """Ordered rules for the holds, and a par for each box. Get one from `load_sheet`.

    It prints as its text file.

    Attributes:
        rules: The rule set that it is played under.
    """

    rules: Rules
    hold_rules: tuple[RuleOfThumb, ...]
    pars: tuple[int, ...]
    upper_weight: float = 1  # multiplies an upper box's margin while the bonus is in play
    bonus_weight: float = 0  # is added to the margin of a box that earns the bonus

    def holds(self, views: Views) -> Bools:
        """(n, dice) the holds of the first rules that fit, as flags on `views.dice`."""
        from yatzy_sim.cheat_sheets.kernels import choose_holds

        self._check(views)
        holds = np.empty(len(views), np.int16)
        choose_holds(*self._hold_tables, facts_of(views), positions_of(views).hand, holds)
        return hold_flags(self.rules, holds)

    def boxes(self, views: Views) -> Ints:
        """(n,) the boxes that beat their pars by most, as indexes into `rules.boxes`."""
        self._check(views)
        return best_boxes(views, self.premiums, premium_rows(views))

    def __repr__(self) -> str:
        return "\n".join(self._lines()) + "\n"

    @lazy
    def premiums(self) -> Floats:
        """[row, box]: what turns a box's points into its margin. See `premium_rows`."""
        rules, is_upper = self.rules, self.rules.upper_faces > 0
        weights = np.where([[[[False]]], [[[True]]]] & is_upper, self.upper_weight, 1)
        needed = np.arange(_most_needed(rules) + 1)[:, None, None]
        earns_bonus = is_upper & (needed > 0) & (rules.points >= needed)
        margins = (rules.points - np.array(self.pars)) * weights + self.bonus_weight * earns_bonus
        # Equal margins must stay equal in float32, so each becomes a multiple of a power of two.
        margins = np.round(margins.round(9) * _STEPS_A_POINT) / _STEPS_A_POINT
        return np.asarray(margins - rules.points, np.float32).reshape(-1, len(rules.boxes))

    @property
    def box_rule(self) -> list[str]:
        """How to choose the box, in sentences."""
        rules = self.rules
        sentences = ["Use the box whose points beat its par by most, or fall short of it by least."]
        if self.upper_weight != 1:
            sentences.append(
                f"While the bonus is in play, multiply that difference by {self.upper_weight:g} "
                "for an upper box."
            )
        if self.bonus_weight:
            sentences.append(f"Add {self.bonus_weight:g} for a box that earns you the bonus.")
        sentences.append("In a tie, use the box that is higher on the card.")
        if rules.bonus_points:
            earned = "it" if len(rules.bonus) == 1 else "its next step"
            sentences.append(
                f"The bonus is in play if you have not earned {earned}, but would with "
                f"{counted(dice_in_play(rules), 'die', 'dice')} in each open upper box."
            )
        return sentences

    @lazy
    def _hold_tables(self) -> tuple[Ints, Bools, Ints]:
        """The rules as `sheet_kernels.choose_holds` takes them."""
        tests = np.zeros((len(self.hold_rules), 2), np.int64)
        tables = np.empty((64, len(self.rules.hands), len(tests)), np.int16)
        for index, (pattern, conditions, either) in enumerate(self.hold_rules):
            tables[:, :, index] = hold_table(pattern, self.rules)
            # "a or b" is tested as "not (not a and not b)".
            for one in conditions:
                tests[index] |= 1 << one.bit, (one.is_set != either) << one.bit
        return tests, np.array([rule.either for rule in self.hold_rules], np.bool_), tables

    def _check(self, views: Views) -> None:
        check_views(views)
        if views.rules.digest != self.rules.digest:
            raise InputError(f"This cheat sheet is for {self.rules.name}, not {views.rules.name}.")

    def _lines(self) -> Iterator[str]:
        yield f"# A cheat sheet for {self.rules.name}. You may edit it."
        yield "\n# After a roll, follow the first rule that fits. If none does, roll all the dice."
        for number, rule in enumerate(self.hold_rules, 1):
            yield f"{number}. {rule.sentence(self.rules)}"
        yield "\n# Use the box whose points beat its par by most, or fall short of it by least."
        for box, par in zip(self.rules.boxes, self.pars, strict=True):
            yield f"{box_label(self.rules, box)} = {par}"
        if self.rules.bonus_points:
            yield "\n# While the bonus is in play, multiply an upper box's difference by this."
            yield f"{_WEIGHTS[0]} = {self.upper_weight:g}"
            yield "# Add this for a box that earns you the bonus."
            yield f"{_WEIGHTS[1]} = {self.bonus_weight:g}"
            yield f"# {self.box_rule[-1]}"


def premium_rows(views: Views) -> Ints:
    """[row]: its row in `CheatSheet.premiums`, by the state of the bonus and the hand."""
    most, in_play = _most_needed(views.rules), facts_of(views) >> BONUS_IN_PLAY & 1
    situations = in_play * (most + 1) + np.minimum(views.bonus_needed, most)
    return np.asarray(situations * len(views.rules.hands) + views.hand)


def _most_needed(rules: Rules) -> int:
    """A number of upper points that no single box can give."""
    return min(int(rules.upper_faces.max()) * rules.dice, rules.highest_threshold) + 1


@shared_arguments
def load_sheet(file: str | os.PathLike[str], rules: RulesLike = None) -> CheatSheet:
    """Read a cheat sheet's text file, as the built-in bot `sheet` does.

    Args:
        file: A file that `guide` wrote, or that was written by hand.

    Returns:
        The cheat sheet, ready to choose moves.

    Raises:
        InputError: A line cannot be read, or names a box that the rule set lacks.
    """
    path, rules = as_path(file, "file"), load_rules(rules)
    rules.check_simple("A cheat sheet cannot play")
    hold_rules: list[RuleOfThumb] = []
    numbers: dict[str, float] = {}
    has_hash = any("#" in name for name in rules.box_indexes)
    for number, line in enumerate(read_text(path).split("\n"), 1):
        line = " ".join((line if has_hash else line.partition("#")[0]).split())
        try:
            is_par = plain_name(line.rpartition("=")[0]) in rules.box_indexes
            if not is_par and (found := _RULE.fullmatch(line)):
                hold_rules.append(_read_rule(rules, found[1].lower()))
                if len(hold_rules) > MAX_RULES:
                    raise InputError(f"A cheat sheet has at most {MAX_RULES} rules.")
            elif line and not line.startswith("#"):
                _read_number(rules, line, numbers)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not hold_rules and not numbers:
        raise InputError(f'{path} is empty. Write a rule in it, such as "keep every 5 and 6".')
    pars = tuple(int(numbers.get(box, 0)) for box in rules.boxes)
    weights = numbers.get(_WEIGHTS[0], 1), numbers.get(_WEIGHTS[1], 0)
    return CheatSheet(rules, tuple(hold_rules), pars, *weights)


def _read_number(rules: Rules, line: str, numbers: dict[str, float]) -> None:
    """Add a line such as "Chance = 20" or "upper weight = 2.5" to the `numbers`."""
    if not (found := re.fullmatch(r"(.+?) ?[=:] ?([^=:]*)", line)):
        raise InputError(
            f'Cannot read {quote(line)}. A line is a rule that starts with "keep" or "stop", or a '
            'par such as "Chance = 20".'
        )
    name, text = found.groups()
    # If a box has the name of a weight, the first such line is its par.
    index = rules.box_indexes.get(plain_name(name))
    is_par = index is not None and rules.boxes[index] not in numbers
    if (key := plain_name(name).replace("_", " ")) in _WEIGHTS and not is_par:
        is_number = re.fullmatch(r"\d{1,4}([.,]\d+)?", text)
        if not is_number or (value := float(text.replace(",", "."))) > MAX_NUMBER:
            raise InputError(f"The {key} must be from 0 to {MAX_NUMBER:,}, not {quote(text)}.")
    else:
        key = rules.boxes[rules.box_number(name)]
        value = whole_number(text, f"The par of {name}", -MAX_NUMBER, MAX_NUMBER)
    if key in numbers:
        raise InputError(f"{name} is given twice.")
    numbers[key] = value


def _read_rule(rules: Rules, text: str) -> RuleOfThumb:
    """Read a rule. A box's label may hold "if" or "or", or end with a dot, so each cut is tried."""
    errors = []
    for sentence in dict.fromkeys([text.removesuffix("."), text]):
        for pattern, conditions, either in _cuts(sentence):
            try:
                read = _read_pattern(rules, pattern)
                tests = tuple(_read_condition(rules, one) for one in conditions)
            except InputError as error:
                errors.append(error)
                continue
            if len({one.bit for one in tests}) < len(tests):
                raise InputError("The two conditions are about the same thing.")
            return RuleOfThumb(read, tests, either)
    if len(re.findall(rf"{_END_OF_CONDITION},? (and|or) ", text)) > 1:
        raise InputError("A rule has at most two conditions.")
    raise errors[0]


def _cuts(sentence: str) -> Iterator[tuple[str, list[str], bool]]:
    """Each way to cut a rule into its pattern and conditions, and whether "or" joins those."""
    for cut in re.finditer(",? if ", sentence):
        pattern, rest = sentence[: cut.start()], sentence[cut.end() :]
        for join in re.finditer(rf"{_END_OF_CONDITION},? (and|or) ", rest):
            yield pattern, [rest[: join.start()], rest[join.end() :]], join[1] == "or"
        yield pattern, [rest], False
    yield sentence, [], False


def _read_condition(rules: Rules, text: str) -> Condition:
    known = {plain_name(one.words): one for one in conditions_of(rules)}
    if plain_name(text) not in known and (found := re.fullmatch(r"(.+) is (open|filled)", text)):
        if re.search(" (or|and) ", found[1]) and plain_name(found[1]) not in rules.box_indexes:
            raise InputError(f'Write "is {found[2]}" after each of the two boxes.')
        text = f"{box_label(rules, rules.boxes[rules.box_number(found[1])])} is {found[2]}"
    if condition := known.get(plain_name(text)):
        return condition
    by_kind = {re.sub(r"\d+ turns? \w+", "", one.words): one.words for one in known.values()}
    first, second, *_ = words = list(by_kind.values())
    examples = '", "'.join([first, second, *words[2 * len(rules.boxes) :]])
    raise InputError(f'{quote(text)} is no condition on {rules.name}. Write one like "{examples}".')


def _read_pattern(rules: Rules, text: str) -> HoldPattern:
    typed, text = text, text if text.startswith("stop") else with_digits(text)
    for synonym, usual in _SYNONYMS.items():
        text = re.sub(synonym, usual, text) if not text.startswith("stop") else text

    def alike(least: str, lowest: str, is_open: str) -> HoldPattern:
        return Alike(int(least or 1), int(lowest or 1), bool(is_open))

    def groups(sizes: str, worth: str) -> HoldPattern:
        return Groups(tuple(sorted(map(int, sizes.split("+")), reverse=True)), int(worth or 0))

    def part(least: str, need: str) -> HoldPattern | None:
        need = str(read_need(need))
        ways = ways_to_meet(need, hands_of(rules.dice), False)
        return PartOfStraight(need, int(least or len(min(ways)))) if ways else None

    def made(least: str, box: str) -> HoldPattern:
        return Made(rules.boxes[rules.box_number(box)], int(least or 1))

    forms: dict[str, Callable[..., HoldPattern | None]] = {
        r"keep (?:the commonest face|([1-8]) (?:or more )?alike)"
        r"(?: of ([1-6])s or higher)?( whose upper box is (?:open|next))?": alike,
        r"keep ([1-8](?: ?\+ ?[1-8]){1,5}) alike(?: worth (\d\d?) or more)?": groups,
        r"keep (?:([1-8]) (?:or more )?of )?([1-6](?:-[1-6]){1,7}|[1-6] in a row)": part,
        r"keep ([1-6]) to ([1-6]) in a row": lambda least, most: LongestSequence(
            int(least), int(most)
        ),
        r"keep every ((?:[1-6] )*(?:and )?[1-6])": lambda faces: Faces(
            tuple(sorted({*map(int, re.findall(r"\d", faces))}))
        ),
        r"stop when the dice score(?: (\d{1,4}) or more)? in (.+)": made,
    }
    for form, make in forms.items():
        if found := re.fullmatch(form, text):
            pattern = make(*found.groups(""))
            if pattern is None or hold_table(pattern, rules).max() < 0:
                raise InputError(f"No roll on {rules.name} fits {quote(typed)}.")
            return pattern
    raise InputError(f"Cannot read {quote(typed)}. Write a pattern like {_EXAMPLES}.")
