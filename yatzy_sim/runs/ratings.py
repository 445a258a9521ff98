"""Ratings on the Elo scale, fitted to the results of pairs by the Bradley-Terry model."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.statistics import Z95

# All pairs play the same dice, so their results are not independent. Games with different numbers
# are. The intervals therefore come from groups of games: game g is in group g % GROUPS.
GROUPS = 1_000

_ELO_PER_LOG_ODDS = 400 / math.log(10)
_MOST_STEPS = 200


class PairResults(NamedTuple):
    """The games of two players, which are given by their indexes."""

    a: int
    b: int
    games: Floats  # [group]
    wins: Floats  # [group]: those of `a`, with a tie as half


def elo_ratings(players: int, pairs: Sequence[PairResults]) -> tuple[Floats, Floats]:
    """The most likely ratings, with a mean of 0, and half the widths of their 95% intervals.

    Each pair is credited with one more game, a tie, so that a player who never wins has a rating.
    """
    signs = np.zeros((len(pairs), players))  # `signs @ ratings` is each pair's difference
    for row, pair in enumerate(pairs):
        signs[row, [pair.a, pair.b]] = 1, -1
    games, wins = np.array([(pair.games, pair.wins) for pair in pairs]).swapaxes(0, 1)
    all_games, all_wins = games.sum(axis=1) + 1, wins.sum(axis=1) + 0.5

    ratings = np.zeros(players)
    for _ in range(_MOST_STEPS):  # Newton's method
        chances = 1 / (1 + np.exp(-signs @ ratings))
        information = signs.T * (all_games * chances * (1 - chances)) @ signs
        # Adding a constant to all ratings changes nothing. The added matrix rules that out.
        inverse = np.linalg.inv(information + 1 / players) - 1 / players
        step = inverse @ signs.T @ (all_wins - all_games * chances)
        ratings += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break

    # This is the sandwich estimate. The added ties vary as the toss of a coin does.
    surprises = signs.T @ (wins - games * (wins.sum(axis=1) / games.sum(axis=1))[:, None])
    covariance = inverse @ (surprises @ surprises.T + signs.T @ signs / 4) @ inverse
    return _ELO_PER_LOG_ODDS * ratings, _ELO_PER_LOG_ODDS * Z95 * np.sqrt(covariance.diagonal())
