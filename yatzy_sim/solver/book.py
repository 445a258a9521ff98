"""Optimal moves that have been worked out once, kept in memory for every thread to look up.

Nothing is planned until a game gets there, and a page then covers every hand in a block of sixteen
states. On the usual card a long run fills about 550 MB, and plays twice as fast for it.
"""

import threading

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import take_rows
from yatzy_sim.solver.book_kernels import FIELD_BITS, find_entries, read_entries, write_pages
from yatzy_sim.solver.lane_kernels import WIDTH
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.plan_kernels import new_workspace
from yatzy_sim.support.arrays import Ints

MAX_BYTES = 800_000_000

_FIELD = 2**FIELD_BITS - 1


def page_count(table: TableArrays) -> int:
    return int((-(-table.rows[:, 2] // WIDTH)).sum()) * table.lives


def fits_a_book(rules: Rules, table: TableArrays) -> bool:
    size = page_count(table) * len(rules.hands) * WIDTH * 2
    return not rules.saved_rolls and rules.dice <= FIELD_BITS and size <= MAX_BYTES


class Book:
    """The optimal moves of the states that games have reached, a page for each block of states."""

    def __init__(self, rules: Rules, table: TableArrays) -> None:
        self._rules = rules
        self._table = table
        self._blocks = -(-int(table.rows[:, 2].max()) // WIDTH)
        # Page 0 stands for "not yet written". Pages take no memory until they are.
        self._pages = np.empty((1 + page_count(table), len(rules.hands), WIDTH), np.uint16)
        self._page_of = np.zeros(len(table.rows) * table.lives * self._blocks, np.uint32)
        self._written = 1
        self._writing = threading.Lock()

    def best_boxes(self, at: Positions) -> Ints:
        return self._entries(at) & np.uint16(_FIELD)

    def best_patterns(self, at: Positions) -> Ints:
        """Which dice to keep, as bits."""
        patterns: Ints = self._entries(at) >> at.rolls_left.view(np.uint16) * FIELD_BITS & _FIELD
        if not at.rolls_left.all():
            patterns[at.rolls_left == 0] = 2**self._rules.dice - 1
        return patterns

    def _entries(self, at: Positions) -> Ints:
        block_numbers, lanes = np.empty(len(at.hand), np.uint32), np.empty(len(at.hand), np.uint8)
        find_entries(self._rules.scoring, self._table, self._blocks, at, block_numbers, lanes)
        pages = self._page_of.take(block_numbers)
        if not pages.all():
            self._write(at, block_numbers)
            pages = self._page_of.take(block_numbers)
        entries = np.empty(len(block_numbers), np.uint16)
        read_entries(self._pages, pages, lanes, at.hand, entries)
        return entries

    def _write(self, at: Positions, block_numbers: Ints) -> None:
        hands = hands_of(self._rules.dice)
        with self._writing:
            rows = np.flatnonzero(self._page_of.take(block_numbers) == 0)
            missing, firsts = np.unique(block_numbers[rows], return_index=True)
            numbers = range(self._written, self._written + len(missing))
            write_pages(
                self._rules.scoring,
                hands.lattice,
                self._table,
                new_workspace(hands.lattice, self._table),
                hands.pattern_of,
                take_rows(at, rows[firsts]),
                self._pages[numbers.start : numbers.stop],
            )
            self._written = numbers.stop
            self._page_of[missing] = numbers  # only now may other threads find them
