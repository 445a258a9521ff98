"""Playing a few games again, to see whether a bot repeats and asks for boxes that exist."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from yatzy_sim.bots.box_names import NameWatcher
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.strategy import Strategy
from yatzy_sim.bots.views import POSITION
from yatzy_sim.game import engine
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.host import Host, player_for
from yatzy_sim.plugins.sources import Command
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.runtime import log
from yatzy_sim.workers.context import Group, JobContext, Setup
from yatzy_sim.workers.jobs import Executor

ROUNDING_ADVICE = "A float32 network rounds by the size of the batch: run it in float64."

_MOST_GAMES = 1_000
_USUAL_GAMES = 32


class Sample(NamedTuple):
    """What a few games showed."""

    cards: Ints  # [player, box, game], in rising order of games whichever way they were played
    near_misses: list[str]  # warnings about boxes that were asked for in vain
    reads_position_only: bool  # it is known only of a bot that plays alone
    reads_opponents: bool


def sample_size(games: int, games_per_second: float | None) -> int:
    """How many games to play again: a fiftieth, or a few dozen if that takes about a second."""
    quick = min(_USUAL_GAMES, int(games_per_second or _USUAL_GAMES))
    return min(games, _MOST_GAMES, max(games // 50, quick, 2))


def play_sample(context: JobContext, group: Group, games: range) -> Sample:
    played = np.empty((len(group), len(context.rules.boxes), len(games)), np.int16)
    reads: set[str] = set()
    watchers = [lambda decision, moves: reads.update(decision.reads)]
    for seated, seats in context.play(group, games, watchers):
        for place, cards in zip(seated, seats, strict=True):
            played[group.index(place)][:, cards.numbers - min(games)] = cards.written
    position_only = len(group) == 1 and reads.issubset(POSITION)
    return Sample(
        played, near_misses(context, group, games[:2]), position_only, "opponents" in reads
    )


def differing_players(group: Group, cards: Ints, again: Ints) -> list[int]:
    """The places of the players whose cards are not the same both times."""
    return [place for place, a, b in zip(group, cards, again, strict=True) if (a != b).any()]


def near_misses(context: JobContext, group: Group, games: range = range(2)) -> list[str]:
    """A warning for each box that a plain bot asks for by a name which is only nearly right."""
    found = []
    for place in group:
        entrant = context.setup.entrants[place]
        if not entrant.is_built_in and not entrant.description.is_batch:
            found += context.at_host(place, _watch_names, context.setup.alone(place), games)
    return found


def warn_of_faults(unrepeatable: Iterable[str], near_misses: Iterable[str]) -> None:
    """Warn of the bots, by name, that do not repeat, and of boxes that are asked for in vain."""
    for name in dict.fromkeys(unrepeatable):
        warnings.warn(
            f"{name} does not repeat: games that it played again went otherwise, so its figures "
            "can change with --jobs and from run to run. It keeps state between games, has "
            "randomness of its own, or loops over a set. Keep notes on a game in view.memory, and "
            f"draw from view.rng or views.random(k). {ROUNDING_ADVICE}",
            stacklevel=2,
        )
    for warning in dict.fromkeys(near_misses):
        warnings.warn(warning, stacklevel=2)


def cache_advice(entrants: Iterable[Entrant]) -> str:
    """A line for those of these bots that `cache_moves` is for. They read the position alone."""
    names = {
        entrant.label or entrant.bot_name: None
        for entrant in entrants
        if not (entrant.description.is_batch or entrant.description.caches_moves)
    }
    reads = "reads" if len(names) == 1 else "read"
    return (
        f"{', '.join(names)} {reads} only the position: for more speed in long runs, "
        "put `cache_moves = True` in the class."
    ) * bool(names)


def note_solitaire(entrants: Iterable[Entrant]) -> None:
    """Say that these bots, which read their opponents' cards, had no opponents."""
    # A program is sent every fact, so there is no telling what it reads.
    python_bots = (one for one in entrants if not isinstance(one.source, Command))
    for name in dict.fromkeys(one.label or one.bot_name for one in python_bots):
        log.warning(
            f"Note: {name} reads its opponents' cards, but here every bot plays alone. "
            "To see it play against others, use `match`."
        )


def play_twice(executor: Executor, place: int, games: range) -> tuple[bool, list[str]]:
    """Whether an entrant repeats these games when it plays alone, and its near misses."""
    first = executor.call(play_sample, (place,), games)
    again = executor.workers.call(play_sample, (place,), games[::-1], fresh=True)
    return np.array_equal(first.cards, again.cards), first.near_misses


def warn_unless_repeatable(executor: Executor, place: int, games: int) -> None:
    """Play a few of a user's bot's `games` twice, and warn of its faults."""
    entrant = executor.setup.entrants[place]
    if not entrant.is_built_in:
        repeats, near_misses = play_twice(executor, place, range(sample_size(games, None)))
        warn_of_faults([] if repeats else [entrant.name], near_misses)
    if executor.workers.call(play_sample, (place,), range(1)).reads_opponents:
        note_solitaire([entrant])


def _watch_names(host: Host, setup: Setup, games: range) -> list[str]:
    (entrant,) = setup.entrants
    bot = host.bot(entrant.arguments)
    assert isinstance(bot, Strategy)
    watcher, errors = NameWatcher(bot), replace(setup.errors(0, None), in_worker=True)
    with suppress(StrategyError):  # it has played these games, so that is the watching's fault
        player = player_for(watcher, errors, host.heartbeat)
        engine.play(setup.rules, [player], setup.seed, np.array(games))
    return [
        f"{entrant.label or entrant.bot_name} asks for the box {asked!r}, which {setup.rules.name} "
        f"does not have, so it never gets it. Did you mean {meant!r}?"
        for asked, meant in watcher.near_misses(setup.rules).items()
    ]
