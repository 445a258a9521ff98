"""Checking that a copy of a bot, in a worker or on a cluster, plays like the original."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, redirect_stdout
from dataclasses import replace
from typing import Any

import numpy as np

from yatzy_sim.bots.errors import NeedsTerminalError, ProcessEndedError, StrategyError
from yatzy_sim.game.rules import Rules
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.host import Host
from yatzy_sim.plugins.objects import BotObject, cached_properties
from yatzy_sim.plugins.sources import Source
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import listed
from yatzy_sim.workers.context import Group, JobContext, Setup, trial_games

# Runs `job(context, group, *arguments)` in some process, and returns its result.
Call = Callable[..., Any]

_SECONDS = 0.02
_SECONDS_IN_DOUBT = 0.25  # a table may differ in few entries, which it takes more games to meet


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


def copy_works(setup: Setup, index: int, in_worker: Call) -> bool:
    """True if workers can play a bot object. If not, the user is told why, once."""
    source = setup.entrants[index].source
    assert isinstance(source, BotObject)
    verdicts = source.original.copy_works
    if setup.rules.digest not in verdicts:
        problem = source.original.problem or _difference_in_play(setup, index, source, in_worker)
        verdicts[setup.rules.digest] = not problem
        if problem:
            log.warning(
                f"{setup.entrants[index].name} plays in this process, on one core and with no "
                f"time limit, because {problem}."
            )
    return verdicts[setup.rules.digest]


def _difference_in_play(setup: Setup, index: int, source: BotObject, in_worker: Call) -> str:
    attributes = vars(source.original.bot)
    before = set(attributes)
    with _playing_here(setup, index, source) as here:
        if not plays_alike(in_worker, here, (index,)):
            return "a copy of it in a worker process plays differently"
    # Undo what these games have cached, so that the object can be copied whole next time too.
    for name in attributes.keys() - before:
        del attributes[name]
    for function in source.original.caches:
        function.cache_clear()
    return ""


def to_vary(entrant: Entrant, rules: Rules, seed: int) -> Entrant:
    """The entrant for `sweep` or `tune`. An object is refused if its copies would be other bots."""
    source, entrant = entrant.source, replace(entrant, label=None)
    if not isinstance(source, BotObject):
        return entrant
    if entrant.description.has_constructor and not source.is_class:
        raise InputError(
            f"{source} has an __init__ of its own, which may use the parameters, so an instance "
            f"cannot be given other values. Pass the class itself: {source}, not {source}(...)."
        )
    anew = replace(source, is_varied=True)
    assert source.original.bot is not None
    cached = cached_properties(source.original.bot)
    cached += [one.__name__ for one in source.original.caches if one.cache_info().currsize]
    if cached and not source.is_class:
        setup = Setup.prepare(rules, seed, [entrant])
        with _playing_here(setup, 0, anew) as copy, _playing_here(setup, 0, source) as original:
            if not plays_alike(copy, original, (0,), _SECONDS_IN_DOUBT):
                raise InputError(
                    f"{source} cannot be given other values: it then computes {listed(cached)} "
                    "anew, and plays differently. Keep trained weights in an ordinary attribute."
                )
    return replace(entrant, source=anew)


@contextmanager
def _playing_here(setup: Setup, index: int, source: Source) -> Iterator[Call]:
    with closing(Host(source)) as host, redirect_stdout(sys.stderr):
        yield lambda job, *arguments: job(JobContext(setup, {index: host}), *arguments)
