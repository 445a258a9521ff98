"""What a box needs of the dice (such as "3 alike"), what it pays ("all dice"), and steps."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from yatzy_sim.game.hands import FACES, Dice, Hands
from yatzy_sim.game.limits import MAX_DICE
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.text import listed, plain_name

ANYTHING = "anything"
EXACTLY, ONLY = "exactly ", "only "
NEED_EXAMPLES = (
    '"3 alike", "exactly 4 alike", "3+2 alike", "1-2-3-4-5", "4 in a row", "only 1,6", '
    '"total 13", "total 25 or more" or "anything"'
)

PAYMENT_EXAMPLES = '25, "used dice", "all dice", "all dice + 50" or "all dice x 2"'

_PAYMENT = re.compile(r"(used|all)_dice(?:_?[x*\u00d7]_?([1-9][0-9]{0,3}))?(?:_?\+_?([0-9]{1,4}))?")

# Rising thresholds, each with its points. The highest threshold that a sum reaches is paid.
Steps = tuple[tuple[int, int], ...]


def paid_by(steps: Steps, sums: ArrayLike) -> Ints:
    """What the steps pay for each of these sums."""
    paid, before = np.zeros(np.shape(sums), np.int16), 0
    for threshold, points in steps:
        paid += np.greater_equal(sums, threshold) * np.int16(points - before)
        before = points
    return paid


def needed_for(steps: Steps, sums: Ints) -> Ints:
    """What each of these sums is short of its next threshold, and 0 after the last."""
    *lower, (highest, _) = steps or ((0, 0),)
    needed = np.maximum(highest - sums, 0)
    for threshold, _ in reversed(lower):
        needed = np.where(sums < threshold, threshold - sums, needed)
    return needed


def steps_text(steps: Steps) -> str:
    """Steps in words, as in "35 from 63 and 55 from 71"."""
    return listed((f"{points} from {threshold}" for threshold, points in steps), len(steps))


def short_steps_text(steps: Steps) -> str:
    """Steps for a title, as in "35 at 63 / 55 at 71"."""
    return " / ".join(f"{points} at {threshold}" for threshold, points in steps)


def read_need(text: str) -> str | None:
    """The standard spelling of what a box needs, or None if `text` cannot be read."""
    packed = re.sub(r"[\s_,-]+", "", text.lower())
    if packed == ANYTHING:
        return ANYTHING
    if found := re.fullmatch(r"(exactly)?([1-9](?:\+[1-9])*)alike|([1-9](?:\+[1-9])+)", packed):
        groups = "+".join(sorted((found[2] or found[3]).split("+"), reverse=True))
        return f"{EXACTLY if found[1] else ''}{groups} alike"
    if found := re.fullmatch(r"([1-9])inarow", packed):
        return f"{found[1]} in a row"
    if found := re.fullmatch(r"only([1-6]+)", packed):
        return ONLY + ",".join(sorted(set(found[1])))
    total = r"\s*total\s*([0-9]{1,3})(?:\s*or\s*(more|less))?\s*"
    if found := re.fullmatch(total, text.lower().replace("_", " ")):
        return f"total {int(found[1])}{f' or {found[2]}' if found[2] else ''}"
    if re.fullmatch(r"[1-6]{2,}", packed):
        return "-".join(sorted(packed))
    return None


def ambiguity_warning(text: str) -> str | None:
    """A warning if a need of two faces, such as "1-5" or "13", looks like a range or a total."""
    found = re.fullmatch(r"\s*([1-6])(\s*-\s*)?([1-6])\s*", text)
    if not found:
        return None
    first, last = int(found[1]), int(found[3])
    if not found[2] and int(found[0]) <= 6 * MAX_DICE:
        other = f'For a total, write "total {found[0].strip()}"'
    elif found[2] and abs(last - first) > 1:
        run = range(min(first, last), max(first, last) + 1)
        other = f'For every face between them, write "{"-".join(map(str, run))}"'
    else:
        return None
    return (
        f'"{text}" is read as two dice, a {first} and a {last}. {other}. '
        f'If two dice are meant, write "{first},{last}".'
    )


def ways_to_meet(need: str, hands: Hands, shared_faces: bool) -> set[Dice]:
    """Every smallest set of dice that meets a need and fits in a hand."""
    ways: set[Dice] = {()}
    if need.startswith("total "):
        total = int(need.split()[1])
        lowest = 0 if need.endswith("less") else total
        highest = 6 * hands.dice if need.endswith("more") else total
        ways = {hand for hand in hands.hands if lowest <= sum(hand) <= highest}
    elif need.startswith(ONLY):
        ways = {hand for hand in hands.hands if all(str(die) in need for die in hand)}
    elif need.endswith(" in a row"):
        length = int(need[0])
        ways = {FACES[first : first + length] for first in range(7 - length)}
    elif need.endswith(" alike"):
        for size in map(int, need.split()[-2].split("+")):
            ways = {
                tuple(sorted(way + (face,) * size))
                for way in ways
                for face in FACES
                if len(way) + size <= hands.dice and (shared_faces or face not in way)
            }
    elif need != ANYTHING:
        ways = {tuple(map(int, need.split("-")))}
    return {way for way in ways if len(way) <= hands.dice}


def read_payment(text: str) -> str | None:
    """The standard spelling of points such as "all dice x 2", or None if `text` cannot be read."""
    if re.search(r"-\s*\d", text) or not (parts := _payment_parts(text)):  # no negative numbers
        return None
    which, times, plus = parts
    product = f"{which} dice x {times}" if times > 1 else f"{which} dice"
    return f"{product} + {plus}" if plus else product


def _payment_parts(text: str) -> tuple[str, int, int] | None:
    """Split a payment into the dice that count ("used" or "all"), a factor, and points to add."""
    found = _PAYMENT.fullmatch(plain_name(text))
    return found and (found[1], int(found[2] or 1), int(found[3] or 0))


@dataclass(frozen=True)
class Box:
    """One box. An upper one has a `face`; a lower one pays `points` for one of its `needs`."""

    name: str
    face: int = 0
    needs: tuple[str, ...] = ()
    points: int | str = "used dice"
    shared_faces: bool = False
    first_roll: int = 0
    second_roll: int = 0
    from_turn: int = 1

    def scores(self, hands: Hands, *, joker: bool = False, roll: int = 0) -> Ints:
        """[hand]: the points after that `roll`. With `joker`, one face alone meets every need."""
        counts = hands.counts[: len(hands.hands)]
        if self.face:
            return counts[:, self.face - 1] * self.face
        which, times, plus = _payment_parts(str(self.points)) or ("all", 0, int(self.points))
        scores, totals = np.zeros(len(counts), np.int64), hands.faces.sum(axis=1)
        for need in self.needs:
            for used in ways_to_meet(need, hands, self.shared_faces):
                wanted = hands.counts[hands.number[used]]
                may_exceed = (wanted == 0) | (not need.startswith(EXACTLY))
                fits = ((counts == wanted) | (counts > wanted) & may_exceed).all(axis=1)
                counted = np.full(len(counts), sum(used))
                if joker:
                    fits = counts.max(axis=1) == hands.dice
                    counted = totals // hands.dice * len(used)
                counted = totals if which == "all" or not used else counted
                scores = np.maximum(scores, fits * (counted * times + plus))
        return scores + (scores > 0) * {1: self.first_roll, 2: self.second_roll}.get(roll, 0)

    def needs_all_alike(self, dice: int) -> bool:
        return {need.removeprefix(EXACTLY) for need in self.needs} == {f"{dice} alike"}

    def as_dict(self) -> dict[str, Any]:
        """The box as a table of a rules file. Rare keys are left out if they have their default."""
        lower = {
            "needs": list(self.needs),
            "points": self.points,
            "shared_faces": self.shared_faces,
        }
        return (
            ({"face": self.face} if self.face else lower)
            | ({"first_roll": self.first_roll} if self.first_roll else {})
            | ({"second_roll": self.second_roll} if self.second_roll else {})
            | ({"from_turn": self.from_turn} if self.from_turn > 1 else {})
        )
