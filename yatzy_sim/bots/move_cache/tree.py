"""A tree of a bot's questions, with its moves at the leaves."""

import numpy as np

from yatzy_sim.bots.move_cache import kernels
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.arrays import Ints

MAX_SLOTS = 2**23  # of 16 bytes each

_MOST_LOAD = 0.7


class QuestionTree:
    """The moves for one kind of decision. It grows as needed, and starts anew when it is full."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules.scoring, rules.bonus_threshold
        self._edges: Ints = np.zeros((2**10, 2), np.int64)
        self._count = 0

    def find(self, at: Positions) -> Ints:
        """[row]: the move, or a negative number that stands for the branch which is missing."""
        found = np.empty(len(at.hand), np.int64)
        kernels.find_moves(*self._rules, self._edges, at, found)
        return found

    def add(self, at: Positions, asked: bytes, moves: Ints) -> None:
        """Remember moves. `asked` has the questions behind each, and after them an `END`."""
        self._make_room(len(asked))
        questions, on_path = np.frombuffer(asked, np.uint8), np.empty(kernels.QUESTIONS, np.bool_)
        self._count = kernels.add_moves(
            *self._rules, self._edges, self._count, at, questions, moves, on_path
        )

    def _make_room(self, more: int) -> None:
        if self._count + more > _MOST_LOAD * max(MAX_SLOTS, len(self._edges)):
            self._edges[:] = self._count = 0
        while self._count + more > _MOST_LOAD * len(self._edges):
            edges, self._edges = self._edges, np.zeros((2 * len(self._edges), 2), np.int64)
            kernels.copy_edges(edges, self._edges)
