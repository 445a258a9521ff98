"""The keys from which dice, and a bot's own random choices, are drawn.

Every draw is a pure function of (seed, game, seat, turn, roll), so results cannot depend on how
games are shared out, and any game replays alone. Changing anything here changes every stored seed.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.support.arrays import Floats, Ints

Keys = NDArray[np.uint64]


def stream_key(purpose: str, seed: int, seat: int) -> int:
    """A one-way hash: nearby seeds share nothing, and a bot's key says nothing of the dice."""
    digest = hashlib.sha256(f"{purpose} {seed} {seat}".encode()).digest()
    return int.from_bytes(digest[:8], "little")


def game_keys(stream: int, numbers: Ints) -> Keys:
    from yatzy_sim.game import kernels

    keys = np.empty(len(numbers), np.uint64)
    kernels.key_games(np.uint64(stream), numbers, keys)
    return keys


def moment(turn: int, roll: int) -> int:
    """One number for each roll of a game. Saved rolls never reach 256."""
    return turn * 256 + roll


def uniforms(keys: Keys, turn: int, roll: int, count: int) -> Floats:
    from yatzy_sim.game import kernels

    drawn = np.empty((len(keys), count))
    kernels.draw_uniforms(keys, moment(turn, roll), drawn)
    return drawn
