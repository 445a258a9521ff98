"""Playing a chunk of games into the columns of a stored run."""

from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from yatzy_sim.bots.solution import consulted
from yatzy_sim.game.engine import Watcher
from yatzy_sim.game.state import Cards
from yatzy_sim.harness.context import JobContext, Party
from yatzy_sim.plugins.host import Host
from yatzy_sim.runs.columns import column_types
from yatzy_sim.runs.parquet import ROW_GROUP, Columns, encode
from yatzy_sim.runs.stamps import Stamp
from yatzy_sim.solver.regrets import PRICED_BATCH, Regrets
from yatzy_sim.solver.tables import table_for


class PlayedPart(NamedTuple):
    """What playing a chunk gives."""

    content: bytes
    used_solver: list[bool]  # for each player, so far
    reads_opponents: bool


def play_part(context: JobContext, party: Party, games: range, stamp: Stamp) -> PlayedPart:
    """A Parquet file with a row for each game and player, in that order."""
    priced = stamp.luck_adjust
    # A slice at a time, so that the same few megabytes serve a chunk of any size.
    size = PRICED_BATCH if priced else max(context.batch_size(party), ROW_GROUP) * len(party)
    slices = (games[first : first + size] for first in range(0, len(games), size))

    def final_stamp() -> bytes:
        bots = [
            replace(bot, files=dict(context.files(place)))
            for place, bot in zip(party, stamp.bots, strict=True)
        ]
        return msgspec.json.encode(
            replace(stamp, bots=bots, first_game=games[0], last_game=games[-1])
        )

    reads: set[str] = set()
    rows = (_play_rows(context, party, some, priced, reads) for some in slices)
    content = encode([bot.name for bot in stamp.bots], rows, final_stamp)
    return PlayedPart(
        content, [_used_solver(context, place) for place in party], "opponents" in reads
    )


def _used_solver(context: JobContext, place: int) -> bool:
    entrant = context.setup.entrants[place]
    if entrant.is_built_in:  # it may share this process
        return entrant.description.needs_table
    return context.at_host(place, _has_consulted)


def _has_consulted(host: Host) -> bool:
    return host.in_worker and consulted.is_set()  # in the user's process, anybody may have


def _play_rows(
    context: JobContext, party: Party, games: range, priced: bool, reads: set[str]
) -> Columns:
    types = column_types(context.rules, match=len(party) > 1, regret=priced)
    columns: Columns = {
        name: np.empty(len(games) * len(party), kind) for name, kind in types.items()
    }
    regrets = [Regrets(table_for(context.rules), games)] if priced else []
    watchers: list[Watcher] = [*regrets, lambda decision, moves: reads.update(decision.reads)]
    for seated, cards in context.play(party, games, watchers, PRICED_BATCH * priced):
        for player, card in zip(seated, cards, strict=True):
            first = (card.numbers[0] - games.start) * len(party) + party.index(player)
            facts = _facts(card) | {"player": player, "seat": card.seat}
            for name in columns.keys() & facts.keys():
                columns[name][first :: len(party) ** 2][: len(card.numbers)] = facts[name]
    if priced:
        columns["regret"] = regrets[0].sums
    return columns


def _facts(cards: Cards) -> dict[str, NDArray[Any] | int]:
    facts: dict[str, NDArray[Any] | int] = {
        "game": cards.numbers,
        "total": cards.total(),
        "upper_total": cards.positions.upper,
        "bonus": cards.bonus(),
        **dict(zip(cards.rules.boxes, cards.written, strict=True)),
    }
    if cards.rules.extra_yatzy:
        facts["extra_yatzy"] = cards.scored - cards.written.sum(axis=0, dtype=np.int32)
    return facts
