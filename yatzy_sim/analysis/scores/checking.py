"""Checking the cards of a log against the rules, and adding them up."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from yatzy_sim.analysis.scores.cells import EMPTY
from yatzy_sim.analysis.scores.shapes import BONUS, EXTRA, SUMS, TOTAL, UPPER, Log, Problem
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Cards, positions_with
from yatzy_sim.support.arrays import Bools, Floats, Ints
from yatzy_sim.support.errors import quote
from yatzy_sim.support.text import counted, listed

MOST_PROBLEMS = 1_000  # of each kind, that are listed


class Checked(NamedTuple):
    """What the cards of a log are worth."""

    has_played: Bools  # [card]: false if it has only dashes
    totals: Floats  # [card]: the right total, or NaN if the card does not count
    has_boxes: Bools  # [card]: true if it counts, and its boxes are known
    cards: Cards  # those that have boxes
    problems: list[Problem]
    unlisted: int  # further problems


def check_log(log: Log, rules: Rules) -> Checked:
    return _Checker(log, rules).checked()


class _Checker:
    def __init__(self, log: Log, rules: Rules) -> None:
        self._log, self._rules, self._boxes = log, rules, len(rules.boxes)
        self._problems, self._unlisted = [*log.problems], 0
        self._numbers = np.where(log.cells.is_dash, 0, log.cells.numbers).astype(np.float32)[
            log.codes
        ]
        self._labels = [*map(rules.label, rules.boxes), *SUMS]

    def checked(self) -> Checked:
        log, boxes, numbers = self._log, self._boxes, self._numbers
        is_written = log.codes != EMPTY
        has_played = (is_written & ~log.cells.is_dash[log.codes]).any(axis=1)
        is_written &= has_played[:, None]
        is_written[:, TOTAL] &= ~log.cells.is_dash[log.codes[:, TOTAL]]
        is_unreadable = is_written & np.isnan(numbers)
        self._note(is_unreadable, "unreadable", self._unreadable)
        has_some = is_written[:, :boxes].any(axis=1)
        is_impossible = is_written & ~is_unreadable & ~self._are_possible(has_some)
        self._note(is_impossible, "impossible", self._impossible)
        is_whole = np.where(has_some, is_written[:, :boxes].all(axis=1), is_written[:, TOTAL])
        last = np.arange(numbers.shape[1]) == log.rows.argmax(axis=1)[:, None]
        self._note(last & (has_played & ~is_whole)[:, None], "unfinished", self._unfinished)

        is_wrong = is_unreadable | is_impossible
        has_boxes = is_whole & has_some & ~is_wrong[:, :boxes].any(axis=1) & ~is_wrong[:, EXTRA]
        totals = np.where(is_whole & ~has_some & ~is_wrong[:, TOTAL], numbers[:, TOTAL], np.nan)
        cards = self._cards(numbers[has_boxes])
        totals[has_boxes] = cards.total()
        self._check_sums(has_boxes, cards, is_written & ~is_wrong)
        problems = sorted(self._problems, key=lambda problem: problem.row)
        return Checked(has_played, totals.astype(float), has_boxes, cards, problems, self._unlisted)

    def _are_possible(self, has_boxes: Bools) -> Bools:
        """[card, item]. The sums of a card with boxes are checked later, against those."""
        rules, numbers = self._rules, self._numbers
        possible = np.ones(numbers.shape, np.bool_)
        for box in range(self._boxes):
            possible[:, box] = np.isin(numbers[:, box], rules.possible_points[box])
        lowest, highest = score_range(rules)
        totals, extra = numbers[:, TOTAL], numbers[:, EXTRA]
        possible[:, TOTAL] = has_boxes | ((lowest <= totals) & (totals <= highest))
        possible[:, EXTRA] = (extra == 0) | (
            self._can_be_extra(numbers, extra) if rules.extra_yatzy else False
        )
        return possible

    def _can_be_extra(self, numbers: Floats, points: Floats) -> Bools:
        """[card]: true if extra Yatzys can have earned these points."""
        rules = self._rules
        has_no_zero = (numbers[:, list(map(rules.boxes.index, rules.yatzy_boxes))] != 0).all(axis=1)
        sums = rules.extra_yatzy * np.arange(_most_extras(rules) + 1)
        return np.asarray(has_no_zero & np.isin(points, sums))

    def _cards(self, numbers: Floats) -> Cards:
        """Whole cards. Extra Yatzys that have no column show in the total."""
        rules, written = self._rules, numbers[:, : self._boxes].astype(np.int16)
        cards = replace(
            Cards.blank(rules, np.arange(len(written))),
            positions=positions_with(rules, written)
            if len(written)
            else Cards.blank(rules, np.arange(0)).positions,
            scored=written @ rules.as_grid.scoring.weight,
            written=written.T,
        )
        beyond = numbers[:, TOTAL] - cards.total()
        unstated = np.where(self._can_be_extra(numbers, beyond), beyond, 0)
        extra = np.where(np.isnan(numbers[:, EXTRA]), unstated, numbers[:, EXTRA])
        return replace(cards, scored=cards.scored + extra.astype(int))

    def _check_sums(self, has_boxes: Bools, cards: Cards, is_stated: Bools) -> None:
        right = np.full(self._numbers.shape, np.nan, np.float32)
        right[has_boxes, TOTAL] = cards.total()
        if not self._rules.grid:
            right[has_boxes, UPPER], right[has_boxes, BONUS] = cards.positions.upper, cards.bonus()

        def describe(card: int, item: int) -> str:
            stated, found = self._numbers[card, item], right[card, item]
            return f"The {self._labels[item]} says {stated:.0f}, but the boxes give {found:.0f}."

        self._note(is_stated & ~np.isnan(right) & (right != self._numbers), "sum", describe)

    def _note(self, flags: Bools, kind: str, describe: Callable[[int, int], str]) -> None:
        log, found = self._log, np.argwhere(flags)
        self._unlisted += len(found[MOST_PROBLEMS:])
        for card, item in found[:MOST_PROBLEMS].tolist():
            row, name = int(log.rows[card, item]), log.names[log.players[card]]
            self._problems.append(Problem(row, name, kind, describe(card, item)))

    def _text(self, card: int, item: int) -> str:
        return self._log.cells.texts[int(self._log.codes[card, item])]

    def _unreadable(self, card: int, item: int) -> str:
        return f"{quote(self._text(card, item))} for {self._labels[item]} is not a whole number."

    def _impossible(self, card: int, item: int) -> str:
        return f"{self._text(card, item)} is impossible for {self._labels[item]}."

    def _unfinished(self, card: int, item: int) -> str:
        empty = np.flatnonzero(self._log.codes[card, : self._boxes] == EMPTY)
        names = listed([self._labels[box] for box in empty], 3)
        count = counted(len(empty), "empty box", "empty boxes")
        return f"The card is unfinished, with {count}: {names}."


def score_range(rules: Rules) -> tuple[int, int]:
    """Two scores between which every game ends."""
    grid = rules.as_grid
    least, most = np.transpose([(points[0], points[-1]) for points in rules.possible_points])
    highest = np.maximum(grid.amounts(least), grid.amounts(most)).sum(axis=1).tolist()
    terms = sum(
        grid.columns[term.column].times
        * (
            max(0, *dict(term.steps).values())
            if term.steps
            else highest[term.tally] * highest[term.factor]
        )
        for term in grid.terms
    )
    extras = rules.extra_yatzy * _most_extras(rules)
    weight = grid.scoring.weight
    return int(weight @ least) + rules.lowest_score, int(weight @ most) + terms + extras


def _most_extras(rules: Rules) -> int:
    """How many times the points of an extra Yatzy can be paid."""
    times: Ints = rules.as_grid.times
    return int(times.sum() - times[list(map(rules.boxes.index, rules.yatzy_boxes))].sum())
