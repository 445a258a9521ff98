"""Each player's share of the win through a finished game, for the page's chart."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from yatzy_sim.coach.judged_game import JudgedGame
from yatzy_sim.game.moves import Score
from yatzy_sim.game.state import OPEN, Cards
from yatzy_sim.solver.tables import target_table_for
from yatzy_sim.solver.values import Values
from yatzy_sim.solver.winning import endgame_turns, outlook
from yatzy_sim.support.arrays import Floats

_ROW = np.zeros(1, np.intp)  # the only row of a single game's cards


def win_chances(game: JudgedGame) -> list[list[float]]:
    """[seat][turns played]: the shares of the win. Those before the last are estimates."""
    assert game.values
    players = len(game.cards)
    rows: list[Floats] = [np.full(players, 1 / players)]
    for index, played in enumerate(game.played[:-1]):
        if not isinstance(played.choice, Score):
            continue
        if players == 2:  # the coach's own figure then gives both shares
            share = game.judged(index).win or 0.0
            rows.append(np.roll([share, 1 - share], played.seat))
        else:  # a decision has the cards between turns of everyone but its own player
            waiting = (*game.answered[index].opponents, *game.answered[index + 1].opponents)
            by_seat = {cards.seat: cards for cards in waiting}
            rows.append(_shares(game.values, [by_seat[seat] for seat in range(players)]))
    totals = np.array([cards.total()[0] for cards in game.cards])
    rows.append((totals == totals.max()) / np.sum(totals == totals.max()))
    return list(np.transpose(rows).tolist())


def _shares(values: Values, players: Sequence[Cards]) -> Floats:
    """[seat]: the share of the win between turns, if the final scores are independent."""
    at_least = _chances_of_at_least(values, players)
    exactly, below = at_least[:, :-1] - at_least[:, 1:], 1 - at_least[:, :-1]
    # To split ties, each player draws a lot between 0 and 1, and the higher lot wins. This
    # quadrature over the lot is exact.
    nodes, weights = np.polynomial.legendre.leggauss(len(players))
    beaten = below + (nodes[:, None, None] + 1) / 2 * exactly  # [lot, seat, score]
    shares = [
        weights / 2 @ np.delete(beaten, seat, axis=1).prod(axis=1) @ exactly[seat]
        for seat in range(len(players))
    ]
    return np.array(shares, np.float64).clip(0, 1)


def _chances_of_at_least(values: Values, players: Sequence[Cards]) -> Floats:
    """[seat, score]: the chance to end with at least that score. The last is out of reach."""
    rules, turns = values.rules, endgame_turns(values)
    if turns < 0:  # only the order of the scores matters, so they need not start from 0
        means, variances = (figures.T for figures in outlook(values, players, _ROW))
        reach = 6 * np.sqrt(variances) + 2
        return _normal_at_least(
            np.arange(int((means - reach).min()), (means + reach).max()), means, variances
        )
    totals = np.array([cards.total()[0] for cards in players])
    is_open = np.array([cards.card[:, 0] == OPEN for cards in players])
    best_points = rules.scoring.points.max(axis=(0, 1)).astype(np.int64) + rules.extra_yatzy
    highest = totals + is_open @ best_points + rules.scoring.bonus[-1, 0]
    scores = np.arange(highest.max() + 2)
    chances: Floats = np.ones((len(players), len(scores)))
    if is_open.sum(axis=1).max() <= turns:
        targets = target_table_for(rules, turns, allow_large=True)
        for row, cards, total in zip(chances, players, totals, strict=True):
            row[total:] = targets.state_chances(cards.positions, _ROW, len(scores) - total)[0]
    else:
        means, variances = (figures.T for figures in outlook(values, players, _ROW))
        chances = _normal_at_least(scores, means, variances)
    return np.where(scores <= totals[:, None], 1, chances * (scores <= highest[:, None]))


def _normal_at_least(scores: ArrayLike, means: Floats, variances: Floats) -> Floats:
    margins = np.subtract(scores, 0.5 + means) / np.sqrt(2 * variances + 1e-9)
    return np.asarray(np.vectorize(math.erfc)(margins) / 2)
