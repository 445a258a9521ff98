"""Asking a plain bot only about what it has not met, and checking that this is right."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from yatzy_sim.bots.answers import is_list_like
from yatzy_sim.bots.errors import StrategyError, TwoAnswersError
from yatzy_sim.bots.heartbeat import MOST_ROWS
from yatzy_sim.bots.move_cache.stand_ins import Asked, real
from yatzy_sim.bots.move_cache.tree import QuestionTree
from yatzy_sim.bots.move_cache.watched_view import WatchedColumns
from yatzy_sim.bots.players.base import parts_of
from yatzy_sim.bots.players.plain import PlainPlayer
from yatzy_sim.bots.strategy import Bot, begin_play, kept_in_play
from yatzy_sim.bots.view import View, ViewColumns, view_at
from yatzy_sim.bots.views import POSITION
from yatzy_sim.game.actions import move_text
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision, take_rows
from yatzy_sim.support.arrays import Ints

# How many of a decision's moves are checked: a few, and one in so many of all and of the new ones.
_FEW, _OF_ALL, _OF_NEW = 16, 1_000, 50


class MoveCache:
    """What is remembered of one bot under one set of rules."""

    def __init__(self, rules: Rules) -> None:
        self.trees = {"hold": QuestionTree(rules), "box": QuestionTree(rules)}
        self.asked: Asked = {}
        self.reads: set[str] = set()  # the parts of the position that any cached move depends on
        self.stand_ins = True
        self.rng = np.random.default_rng(0)


def allow_stand_ins(bot: Bot, rules: Rules, allowed: bool) -> None:
    """Unless they are `allowed`, give the bot real values for the rest of its play."""
    begin_play(bot)
    kept_in_play(bot, MoveCache, rules).stand_ins &= allowed


class CachedPlayer(PlainPlayer):
    """A `Strategy` whose moves depend on the position alone."""

    def moves(self, decision: Decision) -> Ints:
        if len(decision) == 1:  # as in a replay: a check would cost more than the cache saves
            return self._real_moves(decision)
        cache = kept_in_play(self.bot, MoveCache, decision.rules)
        tree, new = cache.trees[decision.kind], 0
        moves = tree.find(decision.positions)
        unknown = np.flatnonzero(moves < 0)
        while unknown.size:
            # One row for each missing branch. The others may then lack a branch further down.
            firsts = np.sort(unknown[np.unique(moves[unknown], return_index=True)[1]])
            parts = parts_of(replace(decision, rows=decision.rows[firsts]), MOST_ROWS)
            moves[firsts] = np.concatenate([self._learn(cache, part) for part in parts])
            new += len(firsts)
            unknown = unknown[moves[unknown] < 0]
            moves[unknown] = tree.find(take_rows(decision.positions, unknown))
            unknown = unknown[moves[unknown] < 0]
        cache.reads |= decision.reads
        decision.reads |= cache.reads
        count = min(len(moves), _FEW) + len(moves) // _OF_ALL + new // _OF_NEW
        rows = np.unique(cache.rng.integers(len(moves), size=count))
        self._check(replace(decision, rows=decision.rows[rows]), moves[rows])
        return moves

    def columns(self, decision: Decision) -> ViewColumns:
        """Real views, of the position alone."""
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
        """The bot's hold, with any stand-in in it read while that still counts for this view."""
        hold = self.bot.choose_hold(view)
        return tuple(map(real, hold)) if is_list_like(hold) else hold

    def _real_moves(self, decision: Decision) -> Ints:
        with self._position_only(decision):
            return super().moves(decision)

    def _check(self, decision: Decision, cached: Ints) -> None:
        """Ask the bot again, with real views."""
        moves = self._real_moves(decision)
        for row in np.flatnonzero(moves != cached)[:1]:
            now, before = (_move_text(decision, row, int(some[row])) for some in (moves, cached))
            problem = (
                f"it chose to {now}, but to {before} where all that it read was the same. "
                "It is random, keeps state, or can tell the stand-ins for view.open, view.options "
                "and view.bonus_needed from real values. Take cache_moves away."
            )
            error = self.errors.error(decision, row, "did not make its cached move", problem)
            raise TwoAnswersError.retelling(error)

    @contextmanager
    def _position_only(self, decision: Decision) -> Iterator[None]:
        """Refuse a bot that reads more meanwhile, even if it catches the error that it gets."""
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
                    f"moves cannot be cached. Do without that, or take cache_moves away.{where}"
                )
                refusal.name, refusal.kind = self.errors.name, "illegal"
                raise refusal from None


def _move_text(decision: Decision, row: int, move: int) -> str:
    if decision.kind == "box":
        return move_text(decision.rules.boxes[move])
    dice = view_at(decision, row).dice
    return move_text(tuple(compress(dice, hands_of(len(dice)).patterns[move])))
