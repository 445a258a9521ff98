"""Checking that a copy of a bot, in a worker or on a cluster, plays like the original."""

import inspect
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
from yatzy_sim.plugins.objects import BotObject, Original, cached_properties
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
        if problem and source.is_varied:
            _refuse_shared_memory(setup, index, source, problem)
        verdicts[setup.rules.digest] = not problem
        if problem:
            log.warning(
                f"{setup.entrants[index].name} plays in this process, on one core and with no "
                f"time limit, because {problem}."
            )
    return verdicts[setup.rules.digest]


def _difference_in_play(setup: Setup, index: int, source: BotObject, in_worker: Call) -> str:
    with _leaving_no_trace(source.original), _playing_here(setup, index, source) as here:
        is_alike = plays_alike(in_worker, here, (index,))
    return "" if is_alike else "a copy of it in a worker process plays differently"


def _refuse_shared_memory(setup: Setup, index: int, source: BotObject, problem: str) -> None:
    """Refuse to play several sets of values in this process, if they could share notes."""
    with _leaving_no_trace(source.original) as changed, _playing_here(setup, index, source) as here:
        _points(here, (index,), 2)
    if changed:
        raise InputError(
            f"{source} changes a variable outside itself as it plays, so each set of values needs "
            f"a process of its own. It cannot have one, because {problem}."
        )


def to_vary(entrant: Entrant, rules: Rules, seed: int) -> Entrant:
    """The bot for `sweep` or `tune`. An object is refused if its copies would be other bots."""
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
    for name, held in vars(source.original.bot).items() if not source.is_class else ():
        used = inspect.getclosurevars(held)[:2] if inspect.isfunction(held) else ()
        if any(one is source.original.bot for scope in used for one in scope.values()):
            raise InputError(
                f"{source} cannot be given other values: its function {name} would still use the "
                "old ones. Make it a method."
            )
    cached = cached_properties(source.original.bot)
    cached += [one.__name__ for one in source.original.caches if one.cache_info().currsize]
    if cached and not source.is_class:
        setup = Setup.prepare(rules, seed, [entrant])
        with (
            _leaving_no_trace(source.original),
            _playing_here(setup, 0, anew) as copy,
            _playing_here(setup, 0, source) as original,
        ):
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


@contextmanager
def _leaving_no_trace(original: Original) -> Iterator[list[Any]]:
    """Undo what play changes in a bot and its variables, so that no copy starts with our memos.

    Afterwards, the list holds the parts that had changed.
    """
    saved, changed = [(part, _content(part)) for part in original.parts], list[Any]()
    empty = [one for one in original.caches if not one.cache_info().currsize]
    try:
        yield changed
    finally:
        for function in empty:
            function.cache_clear()
        for part, before in saved:
            if _marks(now := _content(part)) != _marks(before):
                changed.append(part)
                _put_back(part, now, before)


def _content(part: Any) -> Any:
    """A shallow copy of a part of a bot. For a class, that is its ordinary attributes."""
    if isinstance(part, type):
        return {name: one for name, one in vars(part).items() if not name.startswith("__")}
    return part.copy()


def _marks(content: Any) -> object:
    """What differs between two shallow copies if the part has changed between them."""
    if isinstance(content, np.ndarray):
        return content.tobytes()
    if isinstance(content, set):
        return content
    return list(map(id, [*content, *content.values()] if isinstance(content, dict) else content))


def _put_back(part: Any, now: Any, before: Any) -> None:
    if isinstance(part, type):
        for name in now.keys() | before.keys():
            setattr(part, name, before[name]) if name in before else delattr(part, name)
    elif isinstance(part, dict):
        for key in now.keys() - before.keys():
            del part[key]
        for key, value in before.items():
            part[key] = value
    elif isinstance(part, set):
        part ^= now ^ before
    else:
        part[... if isinstance(part, np.ndarray) else slice(None)] = before
