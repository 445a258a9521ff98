"""Rules with columns: the grid of their boxes, and the terms that make up their score.

A row is one of the boxes in a rules file, and each column has a box for each row. The boxes are
numbered down the first column, then down the second, and so on.

A term is a part of the score that no single box decides: a bonus, a difference or an award. Each
depends on one or two tallies. A tally is a running sum of the points in some boxes, such as the
upper total of one column. The filled boxes and the tallies are all that the rest of a game depends
on, so they are what the engine keeps and what the solver tells apart.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from yatzy_sim.game.kernel_types import NO_TALLY, ORDERS, ColumnScoring
from yatzy_sim.game.scoring import Box, Steps, paid_by
from yatzy_sim.support.arrays import Bools, Ints, frozen
from yatzy_sim.support.lazy import lazy
from yatzy_sim.support.text import counted, listed

ALL_BOXES = "total"  # the award that is about every box

Order = Literal["free", "down", "up", "field"]


@dataclass(frozen=True)
class Column:
    """One column of a rule set, or one of the fields of its boxes.

    Attributes:
        name: What its boxes' names end in, such as "down" in `ones_down`.
        order: "free", "down" if it is filled from the top, or "up". It is "field" if each of its
            boxes must wait for the one in the column before.
        announce: True if its boxes must be announced after the first roll.
        times: How many times its total counts.
    """

    name: str
    order: Order = "free"
    announce: bool = False
    times: int = 1

    def named(self, what: str, separator: str = "_") -> str:
        """The name of a box or a term in this column."""
        return f"{what}{separator}{self.name}" if self.name else what

    def as_dict(self) -> dict[str, Any]:
        """The column as a table of a rules file."""
        return {"order": self.order, "announce": self.announce, "times": self.times}


class Difference(NamedTuple):
    """Each column scores (high - low) x times, or 0 if that is negative. These are rows' names."""

    high: str
    low: str
    times: str


class Award(NamedTuple):
    """Steps on the sum of a row's boxes, or on how many of them are not zero."""

    row: str  # or `ALL_BOXES`
    of: Literal["sum", "made"]
    steps: Steps


class Tally(NamedTuple):
    """A running sum over a card."""

    name: str
    signs: Ints  # [box]: 1 if its points are added, -1 if they are subtracted, and otherwise 0
    counts_made: bool = False  # if true, a box that has scored counts as 1


class Term(NamedTuple):
    """A part of the score: `steps` on a tally, or else the product of two once they are final."""

    name: str
    tally: int
    steps: Steps = ()
    factor: int = NO_TALLY
    column: int = 0


@dataclass(frozen=True, eq=False)
class Grid:
    """The boxes and the terms of rules with columns. Rules with only terms have one column."""

    rows: Sequence[Box]
    columns: Sequence[Column]
    bonus: Steps
    difference: Difference | None
    awards: Sequence[Award]
    extra_row: str | None  # the Yatzy box, if there are extra Yatzys

    @lazy
    def boxes(self) -> tuple[str, ...]:
        return tuple(column.named(row.name) for column in self.columns for row in self.rows)

    @lazy
    def announces(self) -> Bools:
        """[box]: true if it must be announced."""
        return frozen(np.repeat([column.announce for column in self.columns], len(self.rows)))

    @lazy
    def times(self) -> Ints:
        """[box]: the multiplier of its column."""
        return frozen(np.repeat([column.times for column in self.columns], len(self.rows)))

    @lazy
    def adds_points(self) -> Bools:
        """[box]: true if its points are part of the score, and are not only recorded for a term."""
        recorded = self.difference[:2] if self.difference else ()
        return frozen((self.boxes_of(*recorded) == 0) & (not self.awards))

    @lazy
    def is_tallied(self) -> Bools:
        """[box]: true if its points count in a tally, and so matter to the rest of the game."""
        return frozen(np.any([tally.signs for tally in self.tallies], axis=0))

    @lazy
    def chains(self) -> list[list[int]]:
        """The boxes, in lists that must be filled in order. A free box has a list of its own."""
        numbers = np.arange(len(self.boxes)).reshape(len(self.columns), -1)
        if self.columns[0].order == "field":
            return list(numbers.T.tolist())
        chains = []
        for column, boxes in zip(self.columns, numbers.tolist(), strict=True):
            in_order = boxes[::-1] if column.order == "up" else boxes
            chains += [[box] for box in boxes] if column.order == "free" else [in_order]
        return chains

    def boxes_of(self, *rows: str, column: int | None = None) -> Ints:
        """[box]: 1 for the boxes of these rows, in one column or in all."""
        in_column = [column in (None, index) for index in range(len(self.columns))]
        return np.outer(in_column, [row.name in rows for row in self.rows]).ravel().astype(np.int8)

    @property
    def tallies(self) -> list[Tally]:
        """Each column's upper total, then what the terms need, and last the Yatzys that scored."""
        return self._tallies_and_terms[0]

    @property
    def terms(self) -> list[Term]:
        return self._tallies_and_terms[1]

    @lazy
    def _tallies_and_terms(self) -> tuple[list[Tally], list[Term]]:
        upper, columns = [row.name for row in self.rows if row.face], list(enumerate(self.columns))
        tallies = [
            Tally(column.named("upper"), self.boxes_of(*upper, column=index))
            for index, column in columns
        ]
        terms = [
            Term(column.named("bonus"), index, self.bonus, column=index)
            for index, column in columns
            if self.bonus
        ]
        for index, column in columns if self.difference else ():
            high, low, times = (self.boxes_of(row, column=index) for row in self.difference or ())
            gap = len(tallies)
            terms.append(Term(column.named("difference"), gap, factor=gap + 1, column=index))
            tallies += [Tally(column.named("gap"), high - low), Tally(column.named("times"), times)]
        for award in self.awards:
            rows = [row.name for row in self.rows if award.row in (row.name, ALL_BOXES)]
            terms.append(Term(f"award_{award.row}", len(tallies), award.steps))
            tallies.append(Tally(f"award_{award.row}", self.boxes_of(*rows), award.of == "made"))
        if self.extra_row:
            tallies.append(Tally("yatzys", self.boxes_of(self.extra_row), counts_made=True))
        return tallies, terms

    @lazy
    def multiplied(self) -> dict[str, int]:
        """The index of each column that counts more than once, by the name of what that adds."""
        columns = enumerate(self.columns)
        return {column.named("multiplier"): index for index, column in columns if column.times > 1}

    @property
    def term_names(self) -> list[str]:
        """What a run stores of the score besides the boxes and the extra Yatzys."""
        return [*(term.name for term in self.terms), *self.multiplied]

    def amounts(self, written: Ints) -> Ints:
        """[tally, ..., box]: what these points in each box add to each tally."""
        return np.array(
            [(written > 0 if made else written) * signs for _, signs, made in self.tallies],
            np.int32,
        )

    @lazy
    def scoring(self) -> ColumnScoring:
        """The grid as kernels read it."""
        sums = np.arange(
            1 + max((term.steps[-1][0] for term in self.terms if term.steps), default=0)
        )
        terms = [(term.tally, term.factor, term.column) for term in self.terms]
        in_difference = self.boxes_of(*self.difference or (), column=0)
        return ColumnScoring(
            order=frozen(np.array([ORDERS.index(column.order) for column in self.columns])),
            announces=frozen(np.array([column.announce for column in self.columns])),
            times=frozen(np.array([column.times for column in self.columns])),
            weight=frozen(self.times * self.adds_points),
            signs=frozen(np.transpose([tally.signs for tally in self.tallies])),
            counts_made=frozen(np.array([tally.counts_made for tally in self.tallies])),
            terms=frozen(np.array(terms, np.int64).reshape(-1, 3)),
            pays=frozen(
                np.array([paid_by(term.steps, sums) for term in self.terms], np.int16).reshape(
                    -1, len(sums)
                )
            ),
            difference_rows=sum(1 << int(row) for row in np.flatnonzero(in_difference)),
            zero_earns_extra=not self.columns[0].name,
        )

    def notes(self, labels: Mapping[str, str]) -> Iterator[str]:
        """The rules of the columns and the terms, in sentences. `labels` has each row's label."""
        if self.columns[0].order == "field":
            yield f"Each box has {len(self.columns)} fields, which are filled in order."
        elif self.columns[0].name:
            names = listed((column.name for column in self.columns), len(self.columns))
            yield f"Each box appears once in each of the columns: {names}."
        yield from column_notes(self.columns)
        if self.difference:
            high, low, times = map(labels.__getitem__, self.difference)
            yield (
                f"Each column scores ({high} - {low}) x {times}, or 0 if that is negative. "
                f"{high} and {low} add no points of their own."
            )
        if self.awards:
            yield "The awards alone are the score."
        for award in self.awards:
            what = labels.get(award.row, "all the boxes")
            yield f"The award for {what} is {award_rule(award)}."


def column_notes(columns: Sequence[Column]) -> list[str]:
    """A sentence for each thing that is special about one of the columns."""
    return [f"The column {one.name} {rule}." for one in columns for rule in _column_rules(one)]


def _column_rules(column: Column) -> Iterator[str]:
    """What is special about a column, as in "is filled from the top"."""
    if column.order in ("down", "up"):
        yield f"is filled from the {'top' if column.order == 'down' else 'bottom'}"
    if column.announce:
        yield "takes only a box that was announced after the first roll"
    if column.times > 1:
        yield f"counts {column.times} times"


def award_rule(award: Award) -> str:
    """An award in words, as in "2 for a sum of at least 52"."""
    (first, points), *others = award.steps
    fields = counted(first, "field that is", "fields that are")
    needs = f"a sum of at least {first}" if award.of == "sum" else f"at least {fields} not zero"
    return ", ".join([f"{points} for {needs}", *(f"{more} for {least}" for least, more in others)])
