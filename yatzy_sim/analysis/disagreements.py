"""Finding the kinds of move in which two bots differ, for `compare`."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from yatzy_sim.analysis.mistakes import Case, Cell, ExamplePosition, Judge, PairTotals
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.coach.judged_game import ROUNDING
from yatzy_sim.game import engine
from yatzy_sim.game.moves import move_words
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision
from yatzy_sim.plugins.entrant import BotKind
from yatzy_sim.runs.measure import (
    SHOWN_TIMES,
    Measure,
    measure_of,
)
from yatzy_sim.support.arrays import Ints
from yatzy_sim.workers.context import Group, JobContext, place_of
from yatzy_sim.workers.jobs import Workers
from yatzy_sim.workers.repeatability import fields_read

_MOST_SEARCHED = 20_000  # games in which to find disagreements
_GAMES_WATCHED = 250  # to find out whether a bot uses `view.memory`


@dataclass(frozen=True)
class Fork(ExamplePosition):
    """A position in which two bots make different moves."""

    a_move: str
    b_move: str
    points: float | None  # the value of a's move minus that of b's; None without values
    remark: str  # both moves and which is better, as they are printed


@dataclass(frozen=True)
class Disagreement:
    """A kind of move that a makes where b makes another kind, with an example."""

    a_move: str
    b_move: str
    points: float | None  # what a gains by it per game; None without values
    times: float  # occurrences per game
    example: Fork


def find_disagreements(workers: Workers, games: int) -> tuple[list[Disagreement], bool]:
    """The kinds of disagreement, and whether only the first one of each game is counted.

    After a disagreement, one bot is asked about a game that it would not have played. A bot that
    remembers its earlier moves would then answer from a wrong memory.
    """
    games = min(games, _MOST_SEARCHED)
    if not any(_may_use_memory(workers, index) for index in (0, 1)):
        with suppress(StrategyError):  # a bot may rely on its own earlier moves in other ways too
            return _kinds(workers, games, first_only=False), False
    return _kinds(workers, games, first_only=True), True


def _may_use_memory(workers: Workers, index: int) -> bool:
    reads = workers.call(fields_read, workers.setup.group_of(index), range(_GAMES_WATCHED))
    return "memory" in reads or workers.setup.entrants[index].kind is BotKind.PROGRAM


def _kinds(workers: Workers, games: int, *, first_only: bool) -> list[Disagreement]:
    """Have each bot play half of the games, while the other is asked about the same positions."""
    rules = workers.setup.rules
    measure = measure_of(workers.setup) if workers.setup.judged_by else None
    halves = range(games // 2), range(games // 2, games)
    totals = [PairTotals(rules) for _ in halves]

    def lead(leader: int) -> None:
        arguments = halves[leader], leader, first_only
        totals[leader] = workers.backend.call(
            _play_shadowed, (0, 1, *workers.setup.opponents), *arguments
        )

    workers.run_tasks(partial(lead, leader) for leader in (0, 1) if halves[leader])
    totals[0] += totals[1]
    groups = totals[0].grouped(lambda cell: (cell.first, cell.second))
    found = [_disagreement(rules, cells, games, measure) for cells in groups]
    return sorted(found, key=lambda kind: (-abs(kind.points or 0), -kind.times))


def _disagreement(
    rules: Rules, cells: list[Cell], games: int, measure: Measure | None
) -> Disagreement:
    """`measure` is None if there are no values to judge the moves by."""
    a, b = cells[0].first, cells[0].second
    return Disagreement(
        a_move=str(a),
        b_move=f"{b}, but of other faces" if a == b else str(b),
        points=sum(cell.points for cell in cells) / games / SHOWN_TIMES[measure]
        if measure
        else None,
        times=sum(cell.times for cell in cells) / games,
        example=_fork(rules, cells[0].case, measure),
    )


def _fork(rules: Rules, case: Case, measure: Measure | None) -> Fork:
    a, b = move_words(case.first, rules), move_words(case.second, rules)
    better, worse = (a, b) if case.points >= 0 else (b, a)
    if not measure:
        remark = f"{a}, against {b}"
    elif abs(case.points) <= ROUNDING:
        remark = f"{better} is as good as {worse}"
    else:
        remark = f"{better} beats {worse} by {abs(case.points):.2f}"
        remark += "% of the win" if measure == "win" else ""
    position = replace(case.position, command="") if rules.grid and not measure else case.position
    return Fork(
        **vars(position),
        a_move=move_words(case.first),
        b_move=move_words(case.second),
        points=case.points / SHOWN_TIMES[measure] if measure else None,
        remark=remark,
    )


def _play_shadowed(
    context: JobContext, group: Group, games: range, leader: int, first_only: bool
) -> PairTotals:
    shadow = _Shadow(context, group[1 - leader], "win" if group[2:] else "points", first_only)
    list(context.play((group[leader], *group[2:]), games, [shadow], batch_size=len(games)))
    return shadow.totals


class _Shadow:
    """Watches a bot's games, and asks another bot for its move in each position."""

    def __init__(self, context: JobContext, index: int, measure: Measure, first_only: bool) -> None:
        self.totals = PairTotals(context.rules)  # a's move against b's; marked if b's is better
        self._new_player, self._is_b = partial(context.player, index), index == 1
        self._judge = Judge(context.setup.values, measure) if context.setup.judged_by else None
        self._first_only = first_only
        self._first_game = -1  # of the present batch

    def __call__(self, decision: Decision, moves: Ints) -> None:
        assert decision.cards
        if place_of(decision):
            return
        if (numbers := decision.cards.numbers)[0] != self._first_game:
            self._first_game, self._player = numbers[0], self._new_player()
            self._disagreed = np.zeros(len(numbers), np.bool_)  # the last time that it was asked
        # After an early stop, a bot that would have rolled on is not asked for a box.
        stopped = (decision.kind == "box") & (decision.positions.rolls_left > 0)
        asked = ~(self._disagreed[decision.rows] & (stopped | self._first_only))
        if not asked.any():
            return
        decision, made = replace(decision, rows=decision.rows[asked], reads=set()), moves[asked]
        own = engine.legal_moves(decision, self._player.choose(decision), self._player.reject_box)
        differs = self._disagreed[decision.rows] = own != made
        if not differs.any():
            return
        decision = replace(decision, rows=decision.rows[differs])
        a, b = (made[differs], own[differs]) if self._is_b else (own[differs], made[differs])
        points = np.zeros(len(decision))
        if self._judge:
            points += (
                self._judge.evaluate_moves(decision, a).value
                - self._judge.evaluate_moves(decision, b).value
            )
        self.totals.note(decision, a, b, points, points < 0)
