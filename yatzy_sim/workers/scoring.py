"""The jobs that score games, in points or in wins, with the luck of the dice taken out.

A bot that plays alone is scored in points. The first bot of a larger group is scored by its share
of the win.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import starmap
from typing import NamedTuple

import numpy as np

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game.engine import Watcher
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.limits import MAX_GAMES
from yatzy_sim.game.state import Cards, Decision, filled_counts
from yatzy_sim.solver.values import Regrets, Values
from yatzy_sim.solver.winning import win_luck
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.statistics import win_shares
from yatzy_sim.workers.context import Group, JobContext, Setup, place_of

# For each bot of a group, the points that it usually loses in a turn against optimal play.
Handicaps = tuple[float, ...]

_HANDICAP_GAMES = range(
    MAX_GAMES - 30, MAX_GAMES
)  # no run gets so far, so their dice are their own


class Scores(NamedTuple):
    """How a bot did in each game."""

    totals: Ints
    raw: Floats  # its total, or its share of the win
    adjusted: Floats  # the same without the luck, or as it was if the set-up has no values
    reads: set[str]  # the fields of their views that the bots read


def score_games(
    context: JobContext,
    group: Group,
    games: range,
    handicaps: Handicaps = (),
    watchers: Sequence[Watcher] = (),
) -> Scores:
    """Play the games, and score the first bot. Its wins are adjusted if there are `handicaps`."""
    setup, totals = context.setup, np.empty((len(group), len(games)), np.int32)
    regrets = luck = None
    if handicaps:
        luck = WinLuck(setup.values, games, handicaps)
    elif setup.judged_by and len(group) == 1:
        regrets = Regrets(setup.values, games)
    watchers = [*watchers, luck] if luck else watchers
    for seated, seats in context.play(group, games, watchers, regrets=regrets):
        for index, cards in zip(seated, seats, strict=True):
            totals[group.index(index), cards.numbers - games.start] = cards.total()
    adjusted = raw = win_shares(totals)[0] if group[1:] else totals[0].astype(float)
    if luck:
        adjusted = raw - luck.sums[0]
    elif regrets:
        adjusted = regrets.adjusted
    return Scores(totals[0], raw, adjusted, context.reads)


def find_handicaps(call: Callable[..., Handicaps], setup: Setup, group: Group) -> Handicaps:
    """Measure a group's bots in a few games. `call` runs a job, as `Workers.call` does.

    Without this, a weak bot would seem to start level with a strong one, and its early rolls to
    matter far more than they do. There are none for a bot alone, or without values.
    """
    if len(group) == 1 or not setup.judged_by:
        return ()
    try:
        return call(_usual_losses, group)
    except StrategyError:  # any handicaps will do, and the real games show a failure better
        return (0,) * len(group)


def _usual_losses(context: JobContext, group: Group) -> Handicaps:
    values, losses = context.setup.values, np.zeros(len(group))

    def add_losses(decision: Decision, moves: Ints) -> None:
        losses[place_of(decision)] += values.evaluate_moves(decision, moves).regret.sum(dtype=float)

    list(context.play(group, _HANDICAP_GAMES, [add_losses]))
    return tuple((losses / len(_HANDICAP_GAMES) / len(context.rules.boxes)).tolist())


class WinLuck:
    """A watcher that sums what the dice add to each bot's share of each game's win.

    It notes the rolls of a turn, and plans that turn once when the box is chosen. What the bot that
    rolls gains, the others lose in proportion to their shares.
    """

    def __init__(self, values: Values, games: range, handicaps: Handicaps) -> None:
        self.sums = np.zeros((len(handicaps), len(games)))  # [place in the group, game]
        self._shares = np.full(self.sums.shape, 1 / len(handicaps))
        self._values, self._first, self._handicaps = values, games.start, handicaps
        self._start: Decision | None = None  # the first decision of the present turn

    def __call__(self, decision: Decision, moves: Ints) -> None:
        at, rows = decision.positions, decision.rows
        lattice = hands_of(decision.rules.dice).lattice
        if self._start is None:
            self._start, shape = decision, (2, len(rows), at.rolls_left.max() + 1)
            self._announced = moves if decision.kind == "announce" else at.announced
            self._held, self._rolled = np.zeros(shape, np.uint16)
            self._held[rows, at.rolls_left] = len(lattice.more) - 1  # nothing
        self._rolled[rows, at.rolls_left] = at.hand
        if decision.kind == "hold":
            rolls_on = moves >= lattice.hands
            self._held[rows[rolls_on], at.rolls_left[rolls_on] - 1] = moves[rolls_on]
        elif decision.kind == "box":
            self._add_turn(self._start)
            self._start = None

    def _add_turn(self, start: Decision) -> None:
        place, columns = place_of(start), start.games - self._first
        path = self._announced, self._held, self._rolled
        found = win_luck(self._values, self._handicapped(start), *path)
        (before, luck), others = found.T, self._shares[:, columns]
        others[place] = 0
        others /= others.sum(axis=0)
        self.sums[:, columns] -= others * luck
        self.sums[place, columns] += luck
        share = np.clip(before + luck, 1e-6, 1 - 1e-6)
        self._shares[:, columns] = others * (1 - share)
        self._shares[place, columns] = share

    def _handicapped(self, start: Decision) -> Decision:
        """The decision, with each score less the points that its bot is likely to lose yet."""
        assert start.cards

        def lowered(seats_later: int, cards: Cards) -> Cards:
            turns = len(start.rules.boxes) - int(filled_counts(cards.positions)[0])
            handicap = self._handicaps[(place_of(start) + seats_later) % len(self._handicaps)]
            scored = cards.scored - round(handicap * (turns - (seats_later == 0)))
            return cards.moved(cards.positions, cards.last_roll_counters, scored)

        own, *others = starmap(lowered, enumerate((start.cards, *start.opponents)))
        return replace(start, cards=own, opponents=tuple(others))
