"""One box of a score card: what it needs, and what it pays for each hand."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from yatzy_sim.game.hands import FACES, Dice, Hands
from yatzy_sim.game.limits import MAX_DICE
from yatzy_sim.support.arrays import Ints

Payment = int | Literal["used dice", "all dice"]

ANYTHING = "anything"
NEED_EXAMPLES = '"3 alike", "3+2 alike", "1-2-3-4-5", "4 in a row" or "anything"'


def read_need(text: str) -> str | None:
    """The standard spelling of what a box needs, or None if `text` says no such thing."""
    packed = re.sub(r"[\s_,-]+", "", text.lower())
    if packed == ANYTHING:
        return ANYTHING
    if found := re.fullmatch(r"([1-9](?:\+[1-9])*)alike|([1-9](?:\+[1-9])+)", packed):
        return "+".join(sorted((found[1] or found[2]).split("+"), reverse=True)) + " alike"
    if found := re.fullmatch(r"([1-9])inarow", packed):
        return f"{found[1]} in a row"
    if re.fullmatch(r"[1-6]{2,}", packed):
        return "-".join(sorted(packed))
    return None


def other_reading(text: str) -> str | None:
    """A warning about a need of two faces that looks like a range or a total, such as "1-5"."""
    found = re.fullmatch(r"\s*([1-6])(\s*-\s*)?([1-6])\s*", text)
    if not found:
        return None
    first, last = int(found[1]), int(found[3])
    if not found[2] and int(found[0]) <= 6 * MAX_DICE:
        other = (
            'For a total, list the hands that make it: 13 with three dice starts ["1-6-6", "2-5-6"]'
        )
    elif found[2] and abs(last - first) > 1:
        run = range(min(first, last), max(first, last) + 1)
        other = f'For every face between them, write "{"-".join(map(str, run))}"'
    else:
        return None
    return (
        f'"{text}" is read as two dice, a {first} and a {last}. {other}. '
        f'If two dice are meant, write "{first},{last}".'
    )


@dataclass(frozen=True)
class Box:
    """One box. An upper one has a `face`; a lower one pays `points` for one of its `needs`."""

    name: str
    face: int = 0
    needs: tuple[str, ...] = ()
    points: Payment = "used dice"
    shared_faces: bool = False

    def scores(self, hands: Hands, *, joker: bool = False) -> Ints:
        """[hand]: the points. As a `joker`, a hand of one face counts as fitting any need."""
        counts = hands.counts[: len(hands.hands)]
        if self.face:
            return counts[:, self.face - 1] * self.face
        scores = np.zeros(len(counts), np.int16)
        for used in {dice for need in self.needs for dice in self._ways(need, hands.dice)}:
            fits = (counts >= hands.counts[hands.number[used]]).all(axis=1)
            paid = np.full(len(counts), sum(used))
            if joker:
                fits, paid = counts.max(axis=1) == hands.dice, hands.faces[:, 0] * len(used)
            if isinstance(self.points, int):
                paid[:] = self.points
            elif self.points == "all dice" or not used:
                paid = hands.faces.sum(axis=1)
            scores = np.maximum(scores, fits * paid)
        return scores

    def _ways(self, need: str, dice: int) -> set[Dice]:
        """Every set of at most `dice` dice that meets a need with none to spare."""
        ways: set[Dice] = {()}
        if need.endswith(" in a row"):
            length = int(need[0])
            ways = {FACES[first : first + length] for first in range(7 - length)}
        elif need.endswith(" alike"):
            for size in map(int, need.removesuffix(" alike").split("+")):
                ways = {
                    tuple(sorted(way + (face,) * size))
                    for way in ways
                    for face in FACES
                    if len(way) + size <= dice and (self.shared_faces or face not in way)
                }
        elif need != ANYTHING:
            ways = {tuple(map(int, need.split("-")))}
        return {way for way in ways if len(way) <= dice}
