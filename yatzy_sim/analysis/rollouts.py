"""`rollouts`: playing each legal move of a position to the end of the game, many times."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from yatzy_sim.analysis.evaluation import context_for
from yatzy_sim.bots.game import Game, start_at
from yatzy_sim.bots.view import View
from yatzy_sim.game import engine
from yatzy_sim.game.boards import Boards
from yatzy_sim.game.hands import Dice
from yatzy_sim.game.limits import MAX_ROLLOUTS, seed_number
from yatzy_sim.game.moves import action_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.lineup.entering import StrategyLike, enter
from yatzy_sim.plugins.host import Host
from yatzy_sim.support.arguments import whole_number
from yatzy_sim.support.statistics import mean_ci95, win_shares
from yatzy_sim.workers.context import JobContext, Setup

_LARGEST_BATCH = 60_000


@dataclass(frozen=True)
class Rollout:
    """How the games ended after one move, from `rollouts`.

    Attributes:
        move: The move, as in `Game.moves`.
        mean: The mean final score.
        ci95: Half the width of the 95% interval of `mean`, or None after a single game.
        win: With opponents, the share of the win, and otherwise None.
    """

    move: str | Dice
    mean: float
    ci95: float | None
    win: float | None = None


def rollouts(
    view: View, policy: StrategyLike = "bonus-pace", games: int = 1_000, seed: int = 0
) -> list[Rollout]:
    """Make each legal move, and let a bot play on to the end many times.

    Every move gets the same dice, so their differences are sharper than their intervals suggest.
    It plays on one core.

    Args:
        view: The position, such as the view of a `Strategy`.
        policy: The bot that plays on, also for any opponents: a name as on the command line, a
            class or an instance. A file or a program is loaded again in each call.
        games: How many games to play after each move, up to a million.
        seed: The dice follow this seed alone, and are unlike those of any real game.

    Returns:
        A result for each legal move, the highest mean first.

    Raises:
        InputError: An argument is wrong.
        StrategyError: The policy failed.

    Example:
        >>> from yatzy_sim import View, rollouts
        >>> view = View.of("66666", rolls_left=1, rules="yacht")
        >>> rollouts(view, policy="greedy", games=100)[0].move
        'yatzy'
    """
    games = whole_number(games, "The number of games", 1, MAX_ROLLOUTS)
    start, moves, seed = start_at(view), Game.at(view).moves, seed_number(seed)
    rules, seats = view.rules, len(start.fields)
    actions = np.array([action_of(rules, view.dice, move) for move in moves])
    sums = np.zeros((3, len(moves)))  # of the scores, of their squares, and of the wins
    with _playing(policy, rules) as context:
        size = max(min(context.batch_size((0,)), _LARGEST_BATCH) // len(moves), 1)
        for first in range(0, games, size):
            numbers = np.arange(first, min(first + size, games)).repeat(len(moves))
            boards = Boards(rules, len(numbers), seats)
            boards.seed(seed, imagined=True)
            boards.begin(np.arange(len(numbers)), numbers, start)
            boards.act(np.resize(actions, len(numbers)))
            cards = engine.play_on(boards.as_batch(), [context.player(0) for _ in range(seats)])
            totals = np.array([one.total() for one in cards], float)
            figures = np.array([totals[0], totals[0] ** 2, win_shares(totals)[0]])
            sums += figures.reshape(3, -1, len(moves)).sum(axis=1)
    means, _, wins = (sums / games).tolist()
    intervals = mean_ci95(games, *sums[:2]).tolist() if games > 1 else [None] * len(moves)
    results = map(Rollout, moves, means, intervals, wins if seats > 1 else [None] * len(moves))
    return sorted(results, key=lambda result: -result.mean)


@contextmanager
def _playing(policy: StrategyLike, rules: Rules) -> Iterator[JobContext]:
    """A context that has the policy as its one bot, which plays in this process if it can."""
    if isinstance(policy, str) and (context := _built_in(policy, rules)):
        yield context
    else:
        with context_for(policy, Setup(rules, 0, ()), is_lasting=True) as context:
            yield context


@lru_cache(maxsize=16)
def _built_in(name: str, rules: Rules) -> JobContext | None:
    """A lasting context for a built-in bot, so that a call costs no search and keeps its caches."""
    entrant = enter(name)
    if not entrant.is_built_in or entrant.paths:
        return None
    return JobContext(Setup.prepare(rules, 0, [entrant]), {0: Host(entrant.source)})
