"""Optimal moves that have been worked out once, kept in memory for every thread to look up.

Nothing is planned until a game gets there, and a page then covers every hand in a block of sixteen
states. On the usual card a long run fills about 550 MB, and plays twice as fast for it.
"""

import threading
from itertools import accumulate

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import take_rows
from yatzy_sim.solver.hold_kernels import (
    FIELD_BITS,
    find_entries,
    find_pages,
    read_entries,
    write_pages,
)
from yatzy_sim.solver.lane_kernels import WIDTH
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.plan_kernels import new_workspace
from yatzy_sim.support.arrays import Ints

MAX_BYTES = 800_000_000

_FIELD = 2**FIELD_BITS - 1
_CHAPTERS = 31  # a prime, so that sets of boxes spread evenly over them


def _pages_by_slot(table: TableArrays) -> Ints:
    return -(-table.rows[:, 2].astype(np.int64) // WIDTH) * table.lives


def fits_a_book(rules: Rules, table: TableArrays) -> bool:
    size = int(_pages_by_slot(table).sum()) * len(rules.hands) * WIDTH * 2
    has_one_best_box = not rules.saved_rolls and rules.scoring.paid_rolls_left < 0
    fits_an_entry = rules.dice <= FIELD_BITS and rules.rolls * FIELD_BITS <= 16
    return has_one_best_box and fits_an_entry and size <= MAX_BYTES


class PolicyCache:
    """The optimal moves of the states that games have reached, a page for each block of states.

    The pages lie in chapters, each with its own lock, so that threads plan side by side.
    """

    def __init__(self, rules: Rules, table: TableArrays) -> None:
        self._rules = rules
        self._table = table
        self._blocks = -(-int(table.rows[:, 2].max()) // WIDTH)
        pages = _pages_by_slot(table)
        sizes = [int(pages[chapter::_CHAPTERS].sum()) for chapter in range(_CHAPTERS)]
        # Page 0 stands for "not yet written". Pages take no memory until they are.
        self._pages = np.empty((1 + sum(sizes), len(rules.hands), WIDTH), np.uint16)
        self._page_of = np.zeros(len(table.rows) * table.lives * self._blocks, np.uint32)
        self._next_page = list(accumulate(sizes, initial=1))
        self._locks = [threading.Lock() for _ in sizes]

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
        pages, lacking = np.empty_like(block_numbers), np.empty(len(lanes), np.intp)
        while count := find_pages(self._page_of, block_numbers, pages, lacking):
            self._write(at, block_numbers, lacking[:count])
        entries = np.empty(len(block_numbers), np.uint16)
        read_entries(self._pages, pages, lanes, at.hand, entries)
        return entries

    def _write(self, at: Positions, block_numbers: Ints, rows: Ints) -> None:
        """Plan the pages that these `rows` lack, in free chapters first."""
        hands = hands_of(self._rules.dice)
        scoring, space = self._rules.scoring, new_workspace(hands.lattice, self._table)
        missing, firsts = np.unique(block_numbers[rows], return_index=True)
        chapters = missing // (self._table.lives * self._blocks) % _CHAPTERS
        waiting = set(chapters.tolist())
        while waiting:
            chapter = min(waiting, key=lambda chapter: self._locks[chapter].locked())
            waiting.remove(chapter)
            with self._locks[chapter]:
                due = (chapters == chapter) & (self._page_of[missing] == 0)
                states = take_rows(at, rows[firsts[due]])
                first = self._next_page[chapter]
                pages = self._pages[first : first + len(states.hand)]
                write_pages(
                    scoring, hands.lattice, self._table, space, hands.pattern_of, states, pages
                )
                self._next_page[chapter] += len(pages)
                # Only now may other threads find them.
                self._page_of[missing[due]] = np.arange(first, first + len(pages))
