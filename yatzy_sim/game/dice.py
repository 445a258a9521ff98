"""The keys from which dice, and a bot's own random choices, are drawn.

Every draw is a pure function of (seed, game, seat, turn, roll), so results cannot depend on how
games are shared out, and any game replays alone. Changing anything here changes every stored seed.
"""

import hashlib

import numpy as np

from yatzy_sim.game.kernel_types import Keys
from yatzy_sim.support.arrays import Floats, Ints


def stream_key(purpose: str, seed: int, seat: int) -> int:
    """The key of a seat's dice or choices. It is a one-way hash, so neither tells of the other."""
    digest = hashlib.sha256(f"{purpose} {seed} {seat}".encode()).digest()
    return int.from_bytes(digest[:8], "little")


def game_keys(stream: int, numbers: Ints) -> Keys:
    from yatzy_sim.game import kernels

    keys = np.empty(len(numbers), np.uint64)
    kernels.key_games(np.uint64(stream), numbers, keys)
    return keys


def uniforms(keys: Keys, moments: Ints, count: int) -> Floats:
    """[game, count]: numbers from 0 to 1 for each key at its moment."""
    from yatzy_sim.game import kernels

    drawn = np.empty((len(keys), count))
    kernels.draw_uniforms(keys, moments, drawn)
    return drawn
