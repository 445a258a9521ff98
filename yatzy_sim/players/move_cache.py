"""The move cache, which speeds up a `Strategy` that sets `cache_moves = True`.

The bot gets views that record what it reads, as questions such as "is Chance open?". Its moves are
stored in a decision tree of those questions, so it is called only when the tree has no answer.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from yatzy_sim.bots.errors import InconsistentMoveError, StrategyError
from yatzy_sim.bots.strategy import Bot, begin_play, cached_during_play
from yatzy_sim.bots.view import View, ViewColumns, view_at
from yatzy_sim.bots.views import POSITION
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.moves import move_text
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision, take_rows
from yatzy_sim.players import move_cache_kernels as kernels
from yatzy_sim.players.adapters import PlainPlayer, parts_of
from yatzy_sim.players.heartbeat import MAX_ROWS
from yatzy_sim.players.stand_ins import Asked, BonusNeeded, Open, Options, StandIn, real
from yatzy_sim.support.arrays import Ints, is_list_like
from yatzy_sim.support.lazy import lazy

MAX_SLOTS = 2**23  # of 16 bytes each
_MAX_LOAD = 0.7

# Each decision spot-checks 16 moves, plus one per 1,000 moves, plus one per 50 new moves.
_BASE_CHECKS, _MOVES_PER_CHECK, _NEW_MOVES_PER_CHECK = 16, 1_000, 50

# The question to record when a toolkit function reads a part of the position.
_TOOLKIT_QUESTIONS = {
    "filled": kernels.FILLED,
    "upper": kernels.NEEDED,
    "live": kernels.LIVE,
    "rolls_left": kernels.ROLLS_LEFT,
}


class MoveCache:
    """The cached moves of one bot under one rule set."""

    def __init__(self, rules: Rules) -> None:
        self.trees = {"hold": QuestionTree(rules), "box": QuestionTree(rules)}
        self.asked: Asked = {}
        self.reads: set[str] = set()  # the parts of the position that any cached move depends on
        self.stand_ins = True
        self.rng = np.random.default_rng(0)


def allow_stand_ins(bot: Bot, rules: Rules, allowed: bool) -> None:
    """If `allowed` is false, give the bot real values instead of stand-ins until its play ends."""
    begin_play(bot)
    cached_during_play(bot, MoveCache, rules).stand_ins &= allowed


class CachedPlayer(PlainPlayer):
    """Looks up the moves of a `Strategy` in its cache, and calls the bot for the missing ones."""

    def moves(self, decision: Decision) -> Ints:
        if decision.rules.grid:  # the cache knows only one column, and the user has been told
            return super().moves(decision)
        if len(decision) == 1:  # as in a replay: a check would cost more than the cache saves
            return self._real_moves(decision)
        cache = cached_during_play(self.bot, MoveCache, decision.rules)
        tree, new = cache.trees[decision.kind], 0
        moves = tree.find(decision.positions)
        unknown = np.flatnonzero(moves < 0)
        while unknown.size:
            # Learn one row per missing branch. The other rows may still miss a deeper branch.
            firsts = np.sort(unknown[np.unique(moves[unknown], return_index=True)[1]])
            parts = parts_of(replace(decision, rows=decision.rows[firsts]), MAX_ROWS)
            moves[firsts] = np.concatenate([self._learn(cache, part) for part in parts])
            new += len(firsts)
            unknown = unknown[moves[unknown] < 0]
            moves[unknown] = tree.find(take_rows(decision.positions, unknown))
            unknown = unknown[moves[unknown] < 0]
        cache.reads |= decision.reads
        decision.reads |= cache.reads
        count = min(len(moves), _BASE_CHECKS)
        count += len(moves) // _MOVES_PER_CHECK + new // _NEW_MOVES_PER_CHECK
        rows = np.unique(cache.rng.integers(len(moves), size=count))
        self._check(replace(decision, rows=decision.rows[rows]), moves[rows])
        return moves

    def columns(self, decision: Decision) -> ViewColumns:
        """Ordinary views that show only the position."""
        return super().columns(replace(decision, cards=None))

    def _learn(self, cache: MoveCache, decision: Decision) -> Ints:
        """Ask the bot about every row, and remember its moves."""
        columns = WatchedColumns(decision, cache.asked, stand_ins=cache.stand_ins)
        choose = self._choose_hold if decision.kind == "hold" else self.bot.choose_box
        try:
            with self._position_only(decision):
                moves = self.ask(decision, columns, choose)
        except StrategyError:
            if not cache.stand_ins:
                raise
            cache.stand_ins = False  # some code takes only real tuples and ints, as json does
            return self._learn(cache, decision)
        cache.trees[decision.kind].add(decision.positions, bytes(columns.trace), moves)
        return moves

    def _choose_hold(self, view: View) -> Any:
        """Call the bot, and resolve stand-ins in its hold while reads still count for this view."""
        hold = self.bot.choose_hold(view)
        return tuple(map(real, hold)) if is_list_like(hold) else hold

    def _real_moves(self, decision: Decision) -> Ints:
        with self._position_only(decision):
            return super().moves(decision)

    def _check(self, decision: Decision, cached: Ints) -> None:
        """Call the bot with ordinary views, and raise if a move differs from the cached one."""
        moves = self._real_moves(decision)
        if (moves != cached).any():
            row = int(np.argmax(moves != cached))
            now, before = (_move_text(decision, row, int(some[row])) for some in (moves, cached))
            problem = (
                f"it chose to {now}, but earlier to {before} after reading the same values. "
                "It is random, keeps state, or can tell the stand-ins for view.open, view.options "
                "and view.bonus_needed from real values. Remove cache_moves."
            )
            error = self.errors.error(decision, row, "did not make its cached move", problem)
            raise InconsistentMoveError.copy_of(error)

    @contextmanager
    def _position_only(self, decision: Decision) -> Iterator[None]:
        """Raise if the bot reads more than the position, even if it catches the AttributeError."""
        where = ""
        try:
            yield
        except StrategyError as error:
            where = f"\n{error}"
            raise
        finally:
            if others := sorted(decision.reads.difference(POSITION)):
                fields = " and ".join(f"view.{field}" for field in others)
                refusal = StrategyError(
                    f"{self.errors.name} reads {fields}, which is more than the position, so its "
                    f"moves cannot be cached. Stop reading that, or remove cache_moves.{where}"
                )
                refusal.name, refusal.kind = self.errors.name, "illegal"
                raise refusal from None


def _move_text(decision: Decision, row: int, move: int) -> str:
    if decision.kind == "box":
        return move_text(decision.rules.boxes[move])
    dice = view_at(decision, row).dice
    return move_text(tuple(compress(dice, hands_of(len(dice)).patterns[move])))


class QuestionTree:
    """The cached holds, or the cached boxes. It grows as needed, and is emptied when it is full."""

    def __init__(self, rules: Rules) -> None:
        self._scoring = rules.scoring
        self._edges: Ints = np.zeros((2**10, 2), np.int64)
        self._count = 0

    def find(self, at: Positions) -> Ints:
        """[row]: the move, or a negative number that identifies the missing branch."""
        found = np.empty(len(at.hand), np.int64)
        kernels.find_moves(self._scoring, self._edges, at, found)
        return found

    def add(self, at: Positions, asked: bytes, moves: Ints) -> None:
        """Store moves. `asked` has each move's questions, followed by an `END`."""
        self._make_room(len(asked))
        questions, on_path = np.frombuffer(asked, np.uint8), np.empty(kernels.QUESTIONS, np.bool_)
        self._count = kernels.add_moves(
            self._scoring, self._edges, self._count, at, questions, moves, on_path
        )

    def _make_room(self, more: int) -> None:
        if self._count + more > _MAX_LOAD * max(MAX_SLOTS, len(self._edges)):
            self._edges[:] = self._count = 0
        while self._count + more > _MAX_LOAD * len(self._edges):
            edges, self._edges = self._edges, np.zeros((2 * len(self._edges), 2), np.int64)
            kernels.copy_edges(edges, self._edges)


class WatchedColumns(ViewColumns):
    """Views that record what is read. After iteration, `trace` has each view's questions."""

    def __init__(self, decision: Decision, asked: Asked, *, stand_ins: bool) -> None:
        """All decisions share one `asked`, because a bot's own cache may keep an old stand-in."""
        super().__init__(replace(decision, cards=None))
        self.asked, self.stand_ins, self.trace = asked, stand_ins, bytearray()
        self.boxes = {box: index for index, box in enumerate(self.rules.boxes)}
        self._toolkit_reads: set[str] = set()

    def __iter__(self) -> Iterator[View]:
        asked, trace, toolkit_reads = self.asked, self.trace, self._toolkit_reads
        pays_for_rolls = self.rules.scoring.paid_rolls > 0
        for view in self.views_of(WatchedView):
            asked.clear()
            if pays_for_rolls:  # the points of the dice then depend on it
                asked[kernels.ROLLS_LEFT] = None
            yield view
            while toolkit_reads:
                self.decision.reads.add(part := toolkit_reads.pop())
                asked[_TOOLKIT_QUESTIONS[part]] = None
            trace.extend(asked)
            trace.append(kernels.END)

    def one_row(self, row: int) -> Decision:
        return replace(super().one_row(row), reads=self._toolkit_reads)


def _recording_property(field: str, question: int) -> Any:
    read = vars(View)[field].fget

    def record(view: "WatchedView") -> Any:
        view._columns.asked[question] = None
        return read(view)

    return property(record)


def _stand_in_property(field: str, stand_in_class: type[StandIn]) -> Any:
    read = vars(View)[field].__get__

    def stand_in(view: "WatchedView") -> Any:
        columns = view._columns
        made = stand_in_class(read(view), columns.asked, columns.boxes, vars(view))
        return made if columns.stand_ins else real(made)

    stand_in.__name__ = field
    return lazy(stand_in)


class WatchedView(View):
    """A view that records what is read from it. The dice always count as read."""

    _columns: WatchedColumns

    rolls_left = _recording_property("rolls_left", kernels.ROLLS_LEFT)
    turn = _recording_property("turn", kernels.TURN)
    upper_room = _recording_property("upper_room", kernels.UPPER_ROOM)
    extra_yatzy_live = _recording_property("extra_yatzy_live", kernels.LIVE)
    open = _stand_in_property("open", Open)
    options = _stand_in_property("options", Options)
    bonus_needed = _stand_in_property("bonus_needed", BonusNeeded)
