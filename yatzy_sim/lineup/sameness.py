"""Showing that a bot is the one that played a run's games, by playing those games again."""

import math
import threading
import time
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

import numpy as np

from yatzy_sim.store.folder import stored_points
from yatzy_sim.store.parts import Part
from yatzy_sim.store.records import EntrantRecord
from yatzy_sim.support.runtime import progress_bar
from yatzy_sim.support.statistics import RunningSums
from yatzy_sim.workers.context import Group, play_games
from yatzy_sim.workers.jobs import Workers

CHECK_SECONDS = 10.0  # of playing stored games again, where nothing gives cause for doubt

# A bot that does not repeat is judged by its mean, which chance alone hardly ever moves this far.
_MOST_STANDARD_ERRORS = 5.0
_FEWEST_GAMES = 10


def differing_players(
    workers: Workers,
    group: Group,
    records: Sequence[EntrantRecord],
    parts: Sequence[Part],
    seconds: float = CHECK_SECONDS,
) -> list[int]:
    """Play a folder's stored games again, and return the players that now play them differently.

    Each part is played whole, so that a batch bot gets the batches that it got at first. No part
    starts after `seconds`, or once every player is known to differ.
    """
    is_random = np.array([record.repeatable is False for record in records])
    differs, gains = np.zeros(len(group), np.bool_), RunningSums(len(group))
    lock, deadline = threading.Lock(), time.monotonic() + seconds

    def play(part: Part) -> None:
        points = workers.call(play_games, group, part.games)
        changes = points - stored_points([part], workers.setup.rules, len(group), part.games)
        if changes[~is_random].any():  # it may be random so seldom that no sample showed it
            again = workers.call(play_games, group, part.games)
            is_random[(points != again).any(axis=(1, 2))] = True
        with lock:
            differs[changes.any(axis=(1, 2))] = True
            gains.add(changes.sum(axis=1))
        advance(len(part.games))

    def is_due(part: Part) -> bool:
        return time.monotonic() < deadline and not (differs & ~is_random).all()

    with progress_bar("Checking", sum(len(part.games) for part in parts), "games") as advance:
        workers.run_tasks(partial(play, part) for part in takewhile(is_due, parts))
    players: list[int] = np.flatnonzero(differs).tolist()
    return [player for player in players if not is_random[player] or _has_moved(gains, player)]


def _has_moved(gains: RunningSums, player: int) -> bool:
    error = (gains.sd(player) or 0) / math.sqrt(gains.count)
    return gains.count >= _FEWEST_GAMES and abs(gains.mean(player)) > _MOST_STANDARD_ERRORS * error
