"""Ratings on the Elo scale, fitted to the results of pairs by the Bradley-Terry model.

If some players hardly ever beat the others, no games say how far behind they are. The players are
therefore split into tiers, and each tier is fitted on its own. The largest has ordinary ratings,
and the others have bounds.
"""

import math
from collections.abc import Sequence
from itertools import combinations, pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from yatzy_sim.store.league_file import Bound, Rating
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.statistics import share_ci95, students_t

# All pairs play the same dice, so their results are not independent. Games with different numbers
# are. The intervals therefore come from groups of games: game g is in group g % GROUPS.
GROUPS = 1_000

_ELO_PER_LOG_ODDS = 400 / math.log(10)
_MOST_STEPS = 200
_FEW_WINS, _FEW_SHARE = 4, 0.01  # one tier has at most so many of the wins against a higher one


class Results(NamedTuple):
    """The games of every pair of players."""

    games: Floats  # [a, b, group]
    wins: Floats  # [a, b, group]: those of a, with a tie as half

    def among(self, first: Sequence[int], second: Sequence[int]) -> "Results":
        return Results(self.games[np.ix_(first, second)], self.wins[np.ix_(first, second)])

    @property
    def shares(self) -> Floats:
        """[a, b]: a's share of the wins against b, or 0 if they have not met."""
        return np.asarray(self.wins.sum(axis=2) / np.maximum(self.games.sum(axis=2), 1))


def with_less_luck(plain: Results, adjusted_wins: Floats) -> Results:
    """The results to rate. A one-sided pair keeps its plain wins, which vary less than adjusted."""
    is_one_sided = np.abs(plain.shares - 0.5) > 0.5 - _FEW_SHARE
    wins = np.where(is_one_sided[:, :, None], plain.wins, adjusted_wins)
    shares = Results(plain.games, wins).shares
    excess = shares - shares.clip(0, 1)  # without the luck, a share can pass 0 or 1
    return Results(plain.games, wins - plain.games * excess[:, :, None])


class _Tier(NamedTuple):
    """Players whose distances from each other are known, best first."""

    players: list[int]
    ratings: Floats  # in log-odds, with a mean of 0
    covariance: Floats
    groups: int  # how many groups of games it comes from

    def error(self, weights: Floats) -> float:
        """The standard error of a weighted sum of the ratings."""
        return math.sqrt(max(float(weights @ self.covariance @ weights), 0))

    def ci95(self, weights: Floats, weakest_link: float) -> float:
        """Half the width, in Elo, of the 95% interval of such a sum.

        The log of a count of few wins is skewed. The interval is widened to its longer side, by
        the standard error of the least certain lead that the sum depends on.
        """
        width = float(students_t(self.groups)) * self.error(weights) * (1 + weakest_link / 2)
        return _ELO_PER_LOG_ODDS * width


def elo_ratings(names: Sequence[str], results: Results) -> list[Rating]:
    """The ratings of the named players, best first."""
    tiers = [_fit(players, results) for players in _split(list(range(len(names))), results)]
    middle = (len(tiers) - 1) / 2
    main = max(range(len(tiers)), key=lambda one: (len(tiers[one].players), -abs(one - middle)))
    levels = -np.cumsum([0, *(_least_gap(*pair, results) for pair in pairwise(tiers))])
    is_duel = len(tiers) == len(names) == 2  # neither bot is then more certain than the other
    levels -= levels.mean() if is_duel else levels[main]

    shares = results.shares.sum(axis=1) / (len(names) - 1)
    values = _ELO_PER_LOG_ODDS * np.concatenate(
        [tier.ratings + level for tier, level in zip(tiers, levels, strict=True)]
    )
    leads, ratings = [*(-np.diff(values)).tolist(), None], list[Rating]()
    for number, tier in enumerate(tiers):
        side = number - (middle if is_duel else main)
        bound: Bound = None if side == 0 else "at least" if side < 0 else "at most"
        picks = np.eye(len(tier.players))
        steps = picks[:-1] - picks[1:]  # the weights of each lead
        weakest_link = max(map(tier.error, steps), default=0)  # it moves the mean, and so everyone
        for player, own, step in zip_longest(tier.players, picks, steps):
            rating = Rating(
                name=names[player],
                rating=float(values[len(ratings)]),
                ci95=None if bound else tier.ci95(own, weakest_link),
                win_share=float(shares[player]),
                bound=bound,
                lead=leads[len(ratings)],
                lead_ci95=None if step is None else tier.ci95(step, tier.error(step)),
            )
            ratings.append(rating)
    return ratings


def _split(players: list[int], results: Results) -> list[list[int]]:
    """The players in tiers, best first. A tier wins next to nothing against those before it."""
    order = np.argsort(-results.among(players, players).shares.sum(axis=1), kind="stable")
    players = [players[index] for index in order]
    for cut in range(1, len(players)):
        across = results.among(players[cut:], players[:cut])
        few = min(_FEW_WINS, math.floor(_FEW_SHARE * across.games.sum()))
        if across.wins.sum() < few + 0.5:  # without the luck, wins are no whole numbers
            return _split(players[:cut], results) + _split(players[cut:], results)
    return [players]


def _fit(players: list[int], results: Results) -> _Tier:
    """The most likely ratings of one tier, from its games alone."""
    size, own = len(players), results.among(players, players)
    if size == 1:
        return _Tier(players, np.zeros(1), np.zeros((1, 1)), GROUPS)
    first, second = np.array(list(combinations(range(size), 2))).T
    signs = (
        np.eye(size)[first] - np.eye(size)[second]
    )  # `signs @ ratings` is each pair's difference
    games, wins = own.games[first, second], own.wins[first, second]

    ratings = np.zeros(size)
    for _ in range(_MOST_STEPS):  # Newton's method
        chances = 1 / (1 + np.exp(-signs @ ratings))
        one_game = chances * (1 - chances)  # its variance
        information = signs.T * (games.sum(axis=1) * one_game) @ signs
        # Adding a constant to all ratings changes nothing. The added matrix rules that out.
        inverse = np.linalg.inv(information + 1 / size) - 1 / size
        step = inverse @ signs.T @ (wins.sum(axis=1) - games.sum(axis=1) * chances)
        ratings += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break

    # This is the sandwich estimate. Each pair gets the variance of one more game, since a few games
    # may all go the same way.
    surprises = signs.T @ (wins - games * own.shares[first, second, None])
    covariance = inverse @ (surprises @ surprises.T + signs.T * one_game @ signs) @ inverse
    order, groups = np.argsort(-ratings, kind="stable"), int(games.any(axis=0).sum())
    ranked = [players[index] for index in order]
    return _Tier(ranked, ratings[order], covariance[np.ix_(order, order)], groups)


def _least_gap(upper: _Tier, lower: _Tier, results: Results) -> float:
    """The least distance between two tiers' means, in log-odds, that explains the few wins."""
    across = results.among(lower.players, upper.players)
    # One lucky game may be won against every opponent, so the matches count as a single one.
    share, games = float(across.shares.mean()), across.games.sum(axis=2).min()
    highest = min(share + float(share_ci95(games, share * games)), 0.99)
    gaps = np.linspace(-10, 40, 5001)[:, None, None]
    chances = 1 / (1 + np.exp(gaps + upper.ratings - lower.ratings[:, None]))
    return float(gaps[chances.mean(axis=(1, 2)) >= highest].max(initial=-10))
