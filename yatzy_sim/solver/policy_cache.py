"""The policy cache: optimal moves that are kept in memory, and shared by all threads.

A plan holds the best moves for every hand and number of rolls left in one block of sixteen states.
It is computed when a game first reaches the block. With the default rules, a long run fills about
550 MB and plays twice as fast.
"""

import threading
from itertools import accumulate

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import take_rows
from yatzy_sim.solver import hold_kernels as kernels
from yatzy_sim.solver.hold_kernels import FIELD_BITS
from yatzy_sim.solver.lane_kernels import WIDTH
from yatzy_sim.solver.layout import TableArrays
from yatzy_sim.solver.plan_kernels import new_workspace
from yatzy_sim.support.arrays import Ints

MAX_BYTES = 800_000_000

_FIELD_MASK = 2**FIELD_BITS - 1
_SHARDS = 31  # a prime, so that the slots spread evenly over the shards


def _plans_by_slot(table: TableArrays) -> Ints:
    return -(-table.rows[:, 2].astype(np.int64) // WIDTH) * table.lives


def can_cache_policy(rules: Rules, table: TableArrays) -> bool:
    """True if the best moves of these rules can be packed into a uint16, and fit in memory."""
    size = int(_plans_by_slot(table).sum()) * len(rules.hands) * WIDTH * 2
    has_one_best_box = not rules.saved_rolls and rules.scoring.paid_rolls_left < 0
    fits_16_bits = rules.dice <= FIELD_BITS and rules.rolls * FIELD_BITS <= 16
    return has_one_best_box and fits_16_bits and size <= MAX_BYTES


class PolicyCache:
    """The plans of the blocks that games have reached so far.

    The slots are divided among shards, each with its own lock, so that threads can plan at once.
    """

    def __init__(self, rules: Rules, table: TableArrays) -> None:
        self._rules = rules
        self._table = table
        self._blocks = -(-int(table.rows[:, 2].max()) // WIDTH)
        plans = _plans_by_slot(table)
        sizes = [int(plans[shard::_SHARDS].sum()) for shard in range(_SHARDS)]
        # Plan 0 means "not planned yet". The system commits memory only as plans are written.
        self._plans = np.empty((1 + sum(sizes), len(rules.hands), WIDTH), np.uint16)
        self._plan_of = np.zeros(len(table.rows) * table.lives * self._blocks, np.uint32)
        self._next_plan = list(accumulate(sizes, initial=1))
        self._locks = [threading.Lock() for _ in sizes]

    def best_boxes(self, at: Positions) -> Ints:
        return self._moves(at) & np.uint16(_FIELD_MASK)

    def best_patterns(self, at: Positions) -> Ints:
        """[row]: the dice to keep, as a bit mask."""
        patterns: Ints = self._moves(at) >> at.rolls_left.view(np.uint16) * FIELD_BITS & _FIELD_MASK
        if not at.rolls_left.all():
            patterns[at.rolls_left == 0] = 2**self._rules.dice - 1
        return patterns

    def _moves(self, at: Positions) -> Ints:
        numbers, lanes = np.empty(len(at.hand), np.uint32), np.empty(len(at.hand), np.uint8)
        kernels.find_blocks(self._rules.scoring, self._table, self._blocks, at, numbers, lanes)
        plans, unplanned = np.empty_like(numbers), np.empty(len(lanes), np.intp)
        while count := kernels.find_plans(self._plan_of, numbers, plans, unplanned):
            self._write(at, numbers, unplanned[:count])
        moves = np.empty(len(numbers), np.uint16)
        kernels.read_moves(self._plans, plans, lanes, at.hand, moves)
        return moves

    def _write(self, at: Positions, numbers: Ints, rows: Ints) -> None:
        """Compute the missing plans of these `rows`, starting with shards that are not locked."""
        hands = hands_of(self._rules.dice)
        scoring, space = self._rules.scoring, new_workspace(hands.lattice, self._table)
        missing, firsts = np.unique(numbers[rows], return_index=True)
        shards = missing // (self._table.lives * self._blocks) % _SHARDS
        waiting = set(shards.tolist())
        while waiting:
            shard = min(waiting, key=lambda shard: self._locks[shard].locked())
            waiting.remove(shard)
            with self._locks[shard]:
                needed = (shards == shard) & (self._plan_of[missing] == 0)
                states = take_rows(at, rows[firsts[needed]])
                first = self._next_plan[shard]
                plans = self._plans[first : first + len(states.hand)]
                kernels.write_plans(
                    scoring, hands.lattice, self._table, space, hands.pattern_of, states, plans
                )
                self._next_plan[shard] += len(plans)
                # Publish the plans last, because other threads read them without a lock.
                self._plan_of[missing[needed]] = np.arange(first, first + len(plans))
