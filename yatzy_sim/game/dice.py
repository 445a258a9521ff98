"""Random keys for the dice, and for a bot's own random choices.

Every draw is a pure function of (seed, game, seat, turn, roll). Results therefore do not depend on
which worker plays a game, and any game can be replayed alone. Do not change how keys are made:
stored runs depend on it.
"""

import hashlib

import numpy as np

from yatzy_sim.game.kernel_types import Keys
from yatzy_sim.support.arrays import Floats, Ints


def stream_key(purpose: str, seed: int, seat: int) -> int:
    """The key of a seat's "dice" or "choices". It is a hash, so neither reveals the other."""
    digest = hashlib.sha256(f"{purpose} {seed} {seat}".encode()).digest()
    return int.from_bytes(digest[:8], "little")


def game_keys(stream: int, numbers: Ints) -> Keys:
    from yatzy_sim.game import kernels

    keys = np.empty(len(numbers), np.uint64)
    kernels.key_games(np.uint64(stream), numbers, keys)
    return keys


def uniforms(keys: Keys, roll_counters: Ints, count: int) -> Floats:
    """[game, count]: random numbers from 0 to 1, fixed by each game's key and roll counter."""
    from yatzy_sim.game import kernels

    drawn = np.empty((len(keys), count))
    kernels.draw_uniforms(keys, roll_counters, drawn)
    return drawn
