"""Checking that a copy of a bot, in a worker or on a cluster, plays like the original."""

import math
import sys
from collections.abc import Callable
from contextlib import closing, redirect_stdout
from typing import TYPE_CHECKING, Any

import numpy as np

from yatzy_sim.bots.errors import NeedsTerminalError, ProcessEndedError, StrategyError
from yatzy_sim.plugins.host import Host
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.runtime import log
from yatzy_sim.workers.context import Group, JobContext, Setup, trial_games

if TYPE_CHECKING:
    from yatzy_sim.plugins.objects import BotObject

# Runs `job(context, group, *arguments)` in some process, and returns its result.
Call = Callable[..., Any]

_SECONDS = 0.02
_SECONDS_IN_DOUBT = 0.25  # a cache may differ in few entries, which it takes more games to meet


def plays_alike(copy: Call, original: Call, group: Group, seconds: float = _SECONDS) -> bool:
    """True if the first few games go the same way for the copy and the original, or both fail."""
    try:
        trial = copy(trial_games, group, seconds)
    except (ProcessEndedError, NeedsTerminalError):
        return True  # The original must not hang or crash too. The run reports the failure.
    except StrategyError as error:
        return _points(original, group, 1 + (error.game or 0)) is None
    again = _points(original, group, len(trial.games))
    return again is not None and np.array_equal(trial.points, again)


def _points(call: Call, group: Group, games: int) -> Ints | None:
    """The points of the first games, in the batches of a trial, or None if the bot fails."""
    try:
        points: Ints = call(trial_games, group, math.inf, games).points
    except StrategyError:
        return None
    return points


def copy_works(setup: Setup, index: int, source: "BotObject", in_worker: Call) -> bool:
    """True if workers can play a bot object. If not, the user is told why, once."""
    if setup.rules.digest not in source.copy_works:
        problem = _problem_with_copy(setup, index, source, in_worker)
        source.copy_works[setup.rules.digest] = not problem
        if problem:
            log.warning(
                f"{setup.entrants[index].name} plays in this process, on one core and with no "
                f"time limit, because {problem}."
            )
    return source.copy_works[setup.rules.digest]


def _problem_with_copy(setup: Setup, index: int, source: "BotObject", in_worker: Call) -> str:
    if source.pickling_error:
        return f"it cannot be sent to a worker process ({source.pickling_error})"
    attributes = vars(source.loaded[0])
    before = set(attributes)
    with closing(Host(source)) as host, redirect_stdout(sys.stderr):

        def here(job: Call, *arguments: Any) -> Any:
            return job(JobContext(setup, {index: host}), *arguments)

        seconds = _SECONDS_IN_DOUBT if source.left_out else _SECONDS
        is_alike = plays_alike(in_worker, here, (index,), seconds)
    if is_alike:
        for name in attributes.keys() - before:  # the cached properties that these games filled
            del attributes[name]
        return ""
    causes = [f"the results that {name} has cached" for name in source.left_out[:3]]
    cause = " or ".join(causes) or "something that was set up in this process"
    return f"a copy of it in a worker process plays differently. The copy may lack {cause}"
