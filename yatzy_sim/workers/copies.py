"""Checking that a copy of a bot, in a worker or on a cluster, plays like the original."""

import math
import pickle
import random
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing, redirect_stdout
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from yatzy_sim.bots.errors import NeedsTerminalError, ProcessEndedError, StrategyError
from yatzy_sim.game.engine import Watcher
from yatzy_sim.plugins.host import Host
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.runtime import log
from yatzy_sim.workers.context import Group, JobContext, Setup

if TYPE_CHECKING:
    from yatzy_sim.plugins.objects import BotObject

# Runs `job(context, group, *arguments)` in some process, and returns its result.
Call = Callable[..., Any]

_SECONDS = 0.02
_SECONDS_IN_DOUBT = 0.25  # a cache may differ in few entries, which it takes more games to meet

_SIZES = (1, 4, 15, 80, 400, 1_500, 8_000)


def plays_alike(copy: Call, original: Call, group: Group, seconds: float = _SECONDS) -> bool:
    """True if the first few games go the same way in both places, or fail in both."""
    try:
        cards = copy(trial_games, group, seconds).cards
    except (ProcessEndedError, NeedsTerminalError):
        return True  # The original must not hang or crash too. The run reports the failure.
    except StrategyError as error:
        return _cards(original, group, 1 + (error.game or 0)) is None
    again = _cards(original, group, cards.shape[1])
    return again is not None and np.array_equal(cards, again)


def _cards(call: Call, group: Group, games: int) -> Ints | None:
    """The cards of the first games, in the batches of a trial, or None if the bot fails."""
    try:
        cards: Ints = call(trial_games, group, math.inf, (), games).cards
    except StrategyError:
        return None
    return cards


def copy_works(setup: Setup, place: int, source: "BotObject", in_worker: Call) -> bool:
    """True if workers can play a bot object. If not, the user is told why, once."""
    if setup.rules.digest not in source.copy_works:
        problem = _problem_with_copy(setup, place, source, in_worker)
        source.copy_works[setup.rules.digest] = not problem
        if problem:
            log.warning(
                f"{setup.entrants[place].name} plays in this process, on one core and with no "
                f"time limit, because {problem}."
            )
    return source.copy_works[setup.rules.digest]


def _problem_with_copy(setup: Setup, place: int, source: "BotObject", in_worker: Call) -> str:
    if source.pickling_error:
        return f"it cannot be sent to a worker process ({source.pickling_error})"
    attributes = vars(source.loaded[0])
    before = set(attributes)
    with closing(Host(source)) as host, redirect_stdout(sys.stderr):

        def here(job: Call, *arguments: Any) -> Any:
            return job(JobContext(setup, {place: host}), *arguments)

        seconds = _SECONDS_IN_DOUBT if source.left_out else _SECONDS
        is_alike = plays_alike(in_worker, here, (place,), seconds)
    if is_alike:
        for name in attributes.keys() - before:  # the cached properties that these games filled
            del attributes[name]
        return ""
    causes = [f"the results that {name} has cached" for name in source.left_out[:3]]
    cause = " or ".join(causes) or "something that was set up in this process"
    return f"a copy of it in a worker process plays differently. The copy may lack {cause}"


class TrialGames(NamedTuple):
    """The cards of some trial games, and how fast they were played."""

    cards: Ints  # [box, game], from game 0
    games_per_second: float


def trial_games(
    context: JobContext,
    group: Group,
    seconds: float,
    watchers: Sequence[Watcher] = (),
    most: int | None = None,
) -> TrialGames:
    """Play ever more games until a step takes `seconds`; the first may take longer, to load."""
    cards = []
    for step, size in enumerate(_SIZES):
        first, started = sum(_SIZES[:step]), time.perf_counter()
        games = range(first, min(first + size, most or first + size))
        cards.append(cards_of_games(context, group, games, watchers))
        taken = time.perf_counter() - started
        if games.stop == most or (step and taken > seconds):
            break
    return TrialGames(np.hstack(cards), len(games) / taken)


def cards_of_games(
    context: JobContext, group: Group, games: range, watchers: Sequence[Watcher] = ()
) -> Ints:
    """[box, game]: the cards of a bot that plays alone."""
    return np.hstack([cards.card for _, (cards,) in context.play(group, games, watchers)])


def play_watching_generators(
    context: JobContext, group: Group, games: range
) -> tuple[Ints, list[str]]:
    """The cards of the games, and the global generators that playing them has moved."""
    before, cards = _global_generators(), cards_of_games(context, group, games)
    return cards, [name for name, state in _global_generators().items() if state != before[name]]


def _global_generators() -> dict[str, object]:
    """The states of the generators that no seed of ours controls."""
    return {
        "the global `random`": random.getstate(),
        "the global `numpy.random`": pickle.dumps(np.random.get_state()),
    }
