"""Trying a bot on as many games as fit in a moment."""

import pickle
import random
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from yatzy_sim.game.engine import Watcher
from yatzy_sim.harness.context import JobContext, Party
from yatzy_sim.support.arrays import Ints

_SIZES = (1, 4, 15, 80, 400, 1_500, 8_000)


class TrialGames(NamedTuple):
    """The cards of some trial games, and how fast they were played."""

    cards: Ints  # [box, game], from game 0
    games_per_second: float


def trial_games(
    context: JobContext,
    party: Party,
    seconds: float,
    watchers: Sequence[Watcher] = (),
    most: int | None = None,
) -> TrialGames:
    """Play ever more games until a step takes `seconds`; the first may take longer, to load."""
    cards = []
    for step, size in enumerate(_SIZES):
        first, started = sum(_SIZES[:step]), time.perf_counter()
        games = range(first, min(first + size, most or first + size))
        cards.append(cards_of_games(context, party, games, watchers))
        taken = time.perf_counter() - started
        if games.stop == most or (step and taken > seconds):
            break
    return TrialGames(np.hstack(cards), len(games) / taken)


def cards_of_games(
    context: JobContext, party: Party, games: range, watchers: Sequence[Watcher] = ()
) -> Ints:
    """[box, game]: the cards of a bot that plays alone."""
    return np.hstack([cards.card for _, (cards,) in context.play(party, games, watchers)])


def play_watching_generators(
    context: JobContext, party: Party, games: range
) -> tuple[Ints, list[str]]:
    """The cards of the games, and the global generators that playing them has moved."""
    before, cards = _global_generators(), cards_of_games(context, party, games)
    return cards, [name for name, state in _global_generators().items() if state != before[name]]


def _global_generators() -> dict[str, object]:
    """The states of the generators that no seed of ours controls."""
    return {
        "the global `random`": random.getstate(),
        "the global `numpy.random`": pickle.dumps(np.random.get_state()),
    }
