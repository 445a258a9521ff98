"""Where two bots play differently: one plays, and the other is asked what it would do."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from yatzy_sim.analysis.advice import said, spoken_move
from yatzy_sim.analysis.move_kinds import kind_text
from yatzy_sim.analysis.move_pairs import Case, Cell, PairTotals
from yatzy_sim.analysis.position import Position
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game import engine
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision
from yatzy_sim.harness.context import JobContext, Party
from yatzy_sim.harness.executor import Executor
from yatzy_sim.plugins.programs import Command
from yatzy_sim.solver.tables import table_for
from yatzy_sim.support.arrays import Ints

_MOST_GAMES = 20_000
_GAMES_WATCHED = 250


@dataclass(frozen=True)
class Fork(Position):
    """A position in which two bots make different moves."""

    a_move: str
    b_move: str
    points: float | None
    """What a's move is worth more than b's, or None without the table."""


@dataclass(frozen=True)
class Disagreement:
    """One kind of move of a's against one of b's, with a case of it."""

    a_move: str
    b_move: str
    points: float | None
    """What a gains by it in a game, or None without the table."""
    times: float
    """Occurrences a game."""
    example: Fork


def find_disagreements(executor: Executor, games: int) -> tuple[list[Disagreement], bool]:
    """The kinds of disagreement, the weightiest first, and whether only each game's first counts.

    After its first, one of the bots is in a game that is not its own, where its notes are wrong.
    """
    games = min(games, _MOST_GAMES)
    if not any(executor.workers.call(_may_keep_notes, (place,)) for place in (0, 1)):
        with suppress(StrategyError):  # it may count on its own past in other ways
            return _kinds(executor, games, until_parted=False), False
    return _kinds(executor, games, until_parted=True), True


def _may_keep_notes(context: JobContext, party: Party) -> bool:
    reads: set[str] = set()
    list(context.play(party, range(_GAMES_WATCHED), [lambda asked, _: reads.update(asked.reads)]))
    return "memory" in reads or isinstance(context.setup.entrants[party[0]].source, Command)


def _kinds(executor: Executor, games: int, *, until_parted: bool) -> list[Disagreement]:
    totals = _both_ways(executor, games, until_parted=until_parted)
    grouped: dict[tuple[int, int], list[Cell]] = defaultdict(list)
    for cell in totals.cells():
        grouped[cell.first, cell.second].append(cell)
    rules, priced = executor.setup.rules, executor.setup.optimum is not None
    found = [
        Disagreement(
            kind_text(rules, a),
            kind_text(rules, b) + ", of other faces" * (a == b),
            sum(cell.points for cell in cells) / games if priced else None,
            sum(cell.times for cell in cells) / games,
            _fork(rules, cells[0].case, priced),
        )
        for (a, b), cells in grouped.items()
    ]
    return sorted(found, key=lambda kind: (-abs(kind.points or 0), -kind.times))


def _both_ways(executor: Executor, games: int, *, until_parted: bool) -> PairTotals:
    """Have each bot lead half of the games."""
    halves = range(games // 2), range(games // 2, games)
    totals = [PairTotals(executor.setup.rules) for _ in halves]

    def lead(leader: int) -> None:
        arguments = halves[leader], leader, until_parted
        totals[leader] = executor.workers.call(_play_shadowed, (0, 1), *arguments)

    executor.drain(partial(lead, leader) for leader in (0, 1) if halves[leader])
    totals[0] += totals[1]
    return totals[0]


def _fork(rules: Rules, case: Case, priced: bool) -> Fork:
    view = case.position.view(rules)
    a, b = (said(spoken_move(move, view), view.dice) for move in (case.first, case.second))
    return Fork(**vars(case.position), a_move=a, b_move=b, points=case.points if priced else None)


def _play_shadowed(
    context: JobContext, party: Party, games: range, leader: int, until_parted: bool
) -> PairTotals:
    shadow = _Shadow(context, party[1 - leader], games, until_parted)
    list(context.play((party[leader],), games, [shadow], len(games)))
    return shadow.totals


class _Shadow:
    """Watches one batch of a bot's games, and puts its decisions to another bot."""

    def __init__(self, context: JobContext, place: int, games: range, until_parted: bool) -> None:
        self.totals = PairTotals(context.rules)  # a's move against b's; marked if b's is better
        self._player, self._is_b = context.player(place), place == 1
        self._table = None if context.setup.optimum is None else table_for(context.rules)
        self._until_parted = until_parted
        self._has_parted = np.zeros(len(games), np.bool_)  # at its latest question

    def __call__(self, decision: Decision, moves: Ints) -> None:
        # A box after an early stop is no question for a bot that would have rolled on.
        stopped = (decision.kind == "box") & (decision.positions.rolls_left > 0)
        asked = ~(self._has_parted[decision.rows] & (stopped | self._until_parted))
        if not asked.any():
            return
        decision, made = replace(decision, rows=decision.rows[asked], reads=set()), moves[asked]
        own = engine.legal_moves(decision, self._player.choose(decision), self._player.reject_box)
        differs = self._has_parted[decision.rows] = own != made
        if differs.any():
            a, b = (made, own) if self._is_b else (own, made)
            self._note(replace(decision, rows=decision.rows[differs]), a[differs], b[differs])

    def _note(self, decision: Decision, a: Ints, b: Ints) -> None:
        points = np.zeros(len(decision))
        if self._table:
            points += self._table.judge(decision, a).value - self._table.judge(decision, b).value
        self.totals.note(decision, a, b, points, points < 0)
