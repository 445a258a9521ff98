"""Playing a chunk of games into the columns of a stored run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision, Games
from yatzy_sim.harness.bench import Bench, Party
from yatzy_sim.harness.parquet import ROW_GROUP, Columns, encode
from yatzy_sim.solver.prices import Prices, Verdicts
from yatzy_sim.solver.tables import prices_for
from yatzy_sim.support.arrays import Ints

# Pricing shares a plan among the games of a batch, as `optimal` does.
PRICED_BATCH = 240_000


class Regrets:
    """Sums, for each game of a chunk, how far its moves fell short of the best ones."""

    def __init__(self, prices: Prices, games: range) -> None:
        self.prices = prices
        self._first = games.start
        self.sums = np.zeros(len(games))

    def see_holds(self, decision: Decision, holds: Ints) -> None:
        self.note(decision, holds, self.prices.judge_holds(decision.positions, holds))

    def see_boxes(self, decision: Decision, boxes: Ints) -> None:
        self.note(decision, boxes, self.prices.judge_boxes(decision.positions, boxes))

    def note(self, decision: Decision, moves: Ints, verdicts: Verdicts) -> None:
        assert decision.games is not None
        self.sums[decision.games.numbers[decision.rows] - self._first] += verdicts.regret


def column_types(rules: Rules, *, match: bool, regret: bool) -> dict[str, type[np.generic]]:
    """The columns after `strategy`, in order."""
    types: dict[str, type[np.generic]] = {"game": np.int64}
    types |= dict.fromkeys(("player", "seat") if match else (), np.int16)
    types |= {"total": np.int32, **dict.fromkeys(("upper_total", "bonus", *rules.boxes), np.int16)}
    types |= {"extra_yatzy": np.int16} if rules.extra_yatzy else {}
    return types | ({"regret": np.float64} if regret else {})


def play_part(bench: Bench, party: Party, games: range, priced: bool) -> bytes:
    """A Parquet file with a row for each game and player, in that order."""
    # A slice at a time, so that the same few megabytes serve a chunk of any size.
    size = PRICED_BATCH if priced else max(bench.batch_size(party), ROW_GROUP) * len(party)
    slices = (games[first : first + size] for first in range(0, len(games), size))
    names = [bench.setup.entrants[player].name for player in party]
    return encode(names, (_play_rows(bench, party, some, priced) for some in slices))


def _play_rows(bench: Bench, party: Party, games: range, priced: bool) -> Columns:
    types = column_types(bench.rules, match=len(party) > 1, regret=priced)
    columns: Columns = {
        name: np.empty(len(games) * len(party), kind) for name, kind in types.items()
    }
    regrets = [Regrets(prices_for(bench.rules), games)] if priced else []
    for seated, cards in bench.play(party, games, regrets, PRICED_BATCH * priced):
        for player, card in zip(seated, cards, strict=True):
            first = (card.numbers[0] - games.start) * len(party) + party.index(player)
            facts = _facts(card) | {"player": player, "seat": card.seat}
            for name in columns.keys() & facts.keys():
                columns[name][first :: len(party) ** 2][: len(card.numbers)] = facts[name]
    if priced:
        columns["regret"] = regrets[0].sums
    return columns


def _facts(games: Games) -> dict[str, NDArray[Any] | int]:
    facts: dict[str, NDArray[Any] | int] = {
        "game": games.numbers,
        "total": games.total(),
        "upper_total": games.positions.upper,
        "bonus": games.bonus(),
        **dict(zip(games.rules.boxes, games.card, strict=True)),
    }
    if games.rules.extra_yatzy:
        facts["extra_yatzy"] = games.scored - games.card.sum(axis=0, dtype=np.int32)
    return facts
