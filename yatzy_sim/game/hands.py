"""Hands and holds: reading them, numbering them, and the tables that lead from one to another.

A hold is a sorted tuple of the dice that are kept, and a hand is a hold of every die. Holds are
numbered from the largest to the empty one, so a hand has the same number as the hold that keeps all
of it. A pattern is a hold as a bit mask: bit i keeps die i of a sorted hand.
"""

import operator
import re
from collections.abc import Iterable
from functools import cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from yatzy_sim.game.kernel_types import Lattice
from yatzy_sim.game.limits import MAX_DICE
from yatzy_sim.support.arrays import Bools, Floats, Ints, frozen, lists_of, read_only
from yatzy_sim.support.errors import InputError, check_type, quote
from yatzy_sim.support.lazy import lazy

FACES = (1, 2, 3, 4, 5, 6)

Dice = tuple[int, ...]

# A phone may add one of the two invisible marks, which choose how a picture is drawn.
_PICTURES_OF_DICE = str.maketrans("⚀⚁⚂⚃⚄⚅", "123456", "\ufe0e\ufe0f")


class Hands:
    """The hands and holds of a number of dice. They do not depend on any other rule."""

    def __init__(self, dice: int) -> None:
        self.dice = dice
        self.holds: tuple[Dice, ...] = tuple(
            hold
            for size in range(dice, -1, -1)
            for hold in combinations_with_replacement(FACES, size)
        )
        self.hands = tuple(hold for hold in self.holds if len(hold) == dice)
        self.number = {hold: number for number, hold in enumerate(self.holds)}

    @lazy
    def faces(self) -> Ints:
        """[hand, die]: the faces, sorted."""
        return frozen(np.array(self.hands, np.int16))

    @lazy
    def counts(self) -> Ints:
        """[hold, face - 1]: how many dice show the face."""
        return frozen(np.array([list(map(hold.count, FACES)) for hold in self.holds], np.int16))

    @lazy
    def patterns(self) -> Bools:
        """[pattern, die]: true if the pattern keeps the die."""
        return frozen(np.arange(2**self.dice)[:, None] >> np.arange(self.dice) & 1 == 1)

    @lazy
    def pattern_of(self) -> Ints:
        """[hand, hold]: a pattern that keeps that hold, where there is one."""
        table = np.zeros((len(self.hands), len(self.holds)), np.uint8)
        for pattern in reversed(range(2**self.dice)):
            table[np.arange(len(self.hands)), self.lattice.hold_of[:, pattern]] = pattern
        return frozen(table)

    def kept_dice(self, hands: Ints, holds: Ints) -> Bools:
        """[row, die]: true for the dice of each hand that its hold keeps."""
        patterns = self.pattern_of.take(hands.astype(np.int32) * len(self.holds) + holds)
        return self.flags(patterns)

    def flags(self, patterns: Ints) -> Bools:
        """[row, die]: `self.patterns[patterns]`, but faster."""
        from yatzy_sim.game import kernels

        kept = np.empty((len(patterns), self.dice), np.bool_)
        kernels.unpack_patterns(
            self.hands[0], patterns.astype(np.uint8), kept.ravel().view(np.uint8)
        )
        return kept

    def look_up(self, table: Bools, indices: Ints) -> Bools:
        """[row, die]: `table[indices]` for a table of flags on dice, but faster."""
        from yatzy_sim.game import kernels

        kept = np.empty((len(indices), self.dice), np.bool_)
        flat = read_only(table.ravel().view(np.uint8))
        indices = read_only(np.ascontiguousarray(indices))
        if not kernels.copy_flags(self.hands[0], flat, indices, kept.ravel().view(np.uint8)):
            raise IndexError(f"The table has lines 0 to {len(table) - 1}.")
        return kept

    def chances(self, hold: int) -> tuple[Ints, Floats]:
        """The hands that a hold can become in one roll, and the chance of each."""
        lattice = self.lattice
        throws = np.bincount(lattice.thrown[lattice.first_way[hold] :][: lattice.ways[hold]])
        return lattice.outcome[lattice.first_outcome[hold] :][: len(throws)], throws / throws.sum()

    @lazy
    def lattice(self) -> Lattice:
        # A hold's code has one digit for each face's count, so adding two codes joins two holds.
        digit = (MAX_DICE + 2) ** np.arange(6)
        codes = self.counts @ digit
        by_code = np.argsort(codes)

        def find(wanted: Ints) -> Ints:
            return by_code.take(np.searchsorted(codes[by_code], wanted), mode="clip")

        sizes = self.counts.sum(axis=1)
        rolled = self.dice - sizes
        of_size = [np.flatnonzero(sizes == size) for size in range(self.dice + 1)]
        throws = [np.zeros(1, np.int64)]
        for _ in range(self.dice):
            throws.append((throws[-1][:, None] + digit).ravel())
        thrown = [find(throw) - of_size[size][0] for size, throw in enumerate(throws)]
        outcomes = [code + codes[of_size[size]] for code, size in zip(codes, rolled, strict=True)]
        fewer = find(codes[:, None] - digit)

        def starts(lists: list[Ints]) -> Ints:
            return np.cumsum([0, *map(len, lists)])

        def small(table: Ints) -> Ints:
            return frozen(table.astype(np.uint16))

        def large(table: Ints) -> Ints:
            return frozen(table.astype(np.uint32))

        return Lattice(
            hands=len(self.hands),
            more=small(find(codes[:, None] + digit)),
            fewer=lists_of(fewer, self.counts > 0, np.arange(len(codes))),
            hold_of=small(find(digit[self.faces - 1] @ self.patterns.T)),
            ways=large(6**rolled),
            first_way=large(starts(thrown)[rolled]),
            thrown=small(np.concatenate(thrown)),
            first_outcome=large(starts(outcomes)),
            outcome=small(find(np.concatenate(outcomes))),
        )


@cache
def hands_of(dice: int) -> Hands:
    return Hands(dice)


def faces(dice: Iterable[object]) -> str:
    """Dice as text, such as "2 5 5" or "nothing"."""
    return " ".join(map(str, dice)) or "nothing"


def with_digits(text: str) -> str:
    """The text with a digit in place of each picture of a die, such as ⚄."""
    return text.translate(_PICTURES_OF_DICE)


def read_dice(dice: Iterable[int] | str) -> Dice:
    """Sorted faces, from numbers or from text such as 22555, 2 2 5 5 5 or ⚁⚁⚄⚄⚄."""
    check_type(dice, Iterable, "The dice", 'a list of faces, or text such as "22555"')
    given: Iterable[Any] = (
        re.sub(r"[\s,-]+", "", with_digits(dice)) if isinstance(dice, str) else dice
    )
    read = []
    for die in given:
        try:
            face = int(with_digits(die)) if isinstance(die, str) else operator.index(die)
        except (TypeError, ValueError):
            face = 0
        if face not in FACES:
            shown = die if isinstance(die, str | int) else quote(die)
            raise InputError(f"A die shows 1 to 6, not {shown}.")
        read.append(face)
    return tuple(sorted(read))
