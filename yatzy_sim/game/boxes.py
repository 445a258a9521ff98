"""One box of a score card, and what it pays for each hand."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from yatzy_sim.game.hands import Hands
from yatzy_sim.game.needs import EXACTLY, ways_to_meet
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.text import plain_name

PAYMENT_EXAMPLES = '25, "used dice", "all dice", "all dice + 50" or "all dice x 2"'

_PAYMENT = re.compile(r"(used|all)_dice(?:_?[x*\u00d7]_?([1-9][0-9]{0,3}))?(?:_?\+_?([0-9]{1,4}))?")


def read_payment(text: str) -> str | None:
    """The standard spelling of points that depend on the dice, or None if `text` is no such."""
    if re.search(r"-\s*\d", text) or not (parts := _payment_parts(text)):  # nothing is negative
        return None
    which, times, plus = parts
    return f"{which} dice{f' x {times}' * (times > 1)}{f' + {plus}' * (plus > 0)}"


def _payment_parts(text: str) -> tuple[str, int, int] | None:
    """Which dice count, what their sum is multiplied by, and what is added then."""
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
    from_turn: int = 1

    def scores(self, hands: Hands, *, joker: bool = False, first_roll: bool = False) -> Ints:
        """[hand]: the points. As a `joker`, a hand of one face counts as fitting any need."""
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
                    fits, counted = (
                        counts.max(axis=1) == hands.dice,
                        totals // hands.dice * len(used),
                    )
                counted = totals if which == "all" or not used else counted
                scores = np.maximum(scores, fits * (counted * times + plus))
        return scores + (scores > 0) * self.first_roll * first_roll

    def needs_all_alike(self, dice: int) -> bool:
        return {need.removeprefix(EXACTLY) for need in self.needs} == {f"{dice} alike"}

    def as_dict(self) -> dict[str, Any]:
        """The box in the words of a rules file. Rarer keys are left out unless they are used."""
        lower = {
            "needs": list(self.needs),
            "points": self.points,
            "shared_faces": self.shared_faces,
        }
        return (
            ({"face": self.face} if self.face else lower)
            | ({"first_roll": self.first_roll} if self.first_roll else {})
            | ({"from_turn": self.from_turn} if self.from_turn > 1 else {})
        )
