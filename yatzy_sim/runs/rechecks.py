"""Playing a few of a run's stored games again: is it the same bot, and does it repeat?"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.harness.context import Party
from yatzy_sim.harness.executor import Executor
from yatzy_sim.harness.repeats import differing_players, play_sample, play_twice, sample_size
from yatzy_sim.plugins.authors_files import ChangedFileError, files_under, name_from
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.runs.identity import changed, changes, present_files, with_remedy
from yatzy_sim.runs.manifest import EntrantRecord
from yatzy_sim.runs.parts import Part
from yatzy_sim.runs.ranges import joined
from yatzy_sim.runs.reader import Cursor
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.log import log

_FILES_LOOKED_AT = 2_000


@dataclass
class StoredParty:
    """The entrants whose games share a folder, with their records and their sound parts."""

    party: Party
    records: list[EntrantRecord]
    parts: list[Part]
    near_misses: list[str] = field(default_factory=list)
    reads_position_only: bool = False
    reads_opponents: bool = False

    @property
    def folder(self) -> str:
        return self.records[0].folder


def check_repeats(executor: Executor, stored: StoredParty) -> None:
    """Record whether each bot repeats the games that it has just played."""
    entrants, differing = executor.setup.entrants, []
    if not all(entrants[place].is_built_in for place in stored.party):
        games, cards = _sample(executor, stored)
        try:
            sample = executor.workers.call(play_sample, stored.party, games[::-1], fresh=True)
            again, stored.near_misses, stored.reads_position_only, _ = sample
            differing = _at_fault(executor, differing_players(stored.party, cards, again), games)
        except (StrategyError, ChangedFileError) as error:
            name, problem = stored.records[0].name, str(error).partition("\n")[0]
            log.warning(f"Whether {name} repeats could not be checked: {problem}")
            return
    for place, record in zip(stored.party, stored.records, strict=True):
        record.repeatable = place not in differing and record.repeatable is not False


def signs_of_change(executor: Executor, stored: StoredParty) -> Iterator[str]:
    """Why these are not the bots that played the stored games. If they are, update the records."""
    party, workers = stored.party, executor.workers
    games, cards = _sample(executor, stored)
    again, stored.near_misses, *_ = workers.call(play_sample, party, games[::-1], fresh=True)
    players = list(zip(party, stored.records, strict=True))
    for place, record in players:
        for change in changes(record, executor.setup.entrants[place], workers.files[place]):
            yield with_remedy(record, change)

    differing = differing_players(party, cards, again)
    if differing and not any(record.repeatable is False for record in stored.records):
        # Either the bots play otherwise than they did, or they never play alike twice.
        erratic = differing_players(party, again, workers.call(play_sample, party, games).cards)
        at_fault = _at_fault(executor, erratic, games)
        for place, record in players:
            if place in at_fault:
                record.repeatable = False
            elif place in differing and not erratic:
                cause = _likely_cause(executor.setup.entrants[place], stored)
                yield with_remedy(record, changed(record, cause))
    # An object whose data differs may be another bot, or the same with a fuller cache.
    unsure = [
        record
        for place, record in players
        if record.data != executor.setup.entrants[place].source.data
        and (record.data or record.repeatable is not False)
    ]
    if unsure and not _replays_every_game(executor, stored):
        for record in unsure:
            yield with_remedy(record, changed(record, "in its code or in data that it uses"))
    for place, record in players:
        entrant = executor.setup.entrants[place]
        record.code, record.data = entrant.source.code, entrant.source.data
        record.files = present_files(record, entrant, workers.files[place])
        record.written = {}  # it may write them again, and be killed before that is noted
        if record.repeatable is None and not differing:
            record.repeatable = True


def _replays_every_game(executor: Executor, stored: StoredParty) -> bool:
    """True if the bots, as they are now, play all the stored games as they were played."""
    log.info(f"Playing the stored games of {stored.records[0].name} again, to see if it changed.")
    boxes = executor.setup.rules.boxes
    cursor = Cursor(stored.parts, boxes, len(stored.party))
    for part in stored.parts:
        columns = cursor.read(part.games)
        again = executor.workers.call(play_sample, stored.party, part.games).cards
        if not np.array_equal(again, np.stack([columns[box] for box in boxes], axis=1)):
            return False
    return True


def _at_fault(executor: Executor, differing: list[int], games: range) -> list[int]:
    """Of players whose cards differed, those that do so alone too: the others may just react."""
    users = [place for place in differing if not executor.setup.entrants[place].is_built_in]
    if len(users) < 2:
        return users
    return [place for place in users if not play_twice(executor, place, games)[0]] or users


def _sample(executor: Executor, stored: StoredParty) -> tuple[range, Ints]:
    """The last few stored games, and their [player, box, game] cards."""
    latest = joined(part.games for part in stored.parts)[-1]
    games = latest[-sample_size(len(latest), stored.records[0].games_per_second) :]
    parts = sorted(
        (part for part in stored.parts if part.games.stop > games.start),
        key=lambda part: part.games.start,
    )
    boxes = executor.setup.rules.boxes
    columns = Cursor(parts, boxes, len(stored.party)).read(games)
    return games, np.stack([columns[box] for box in boxes], axis=1)


def _likely_cause(entrant: Entrant, stored: StoredParty) -> str:
    """Compiled code and other processes open files unseen, so name those that are newer."""
    played, folder = stored.parts[-1].path.stat().st_mtime_ns, entrant.source.folder
    run = stored.parts[-1].path.absolute().parents[2]
    newer = [
        name_from(folder, path)
        for path in islice(files_under(folder), _FILES_LOOKED_AT)
        if not path.is_relative_to(run) and path.exists() and path.stat().st_mtime_ns > played
    ]
    cause = f"perhaps through {', '.join(newer[:5])}" if newer else "through a library or a setting"
    return f"for it now plays its stored games otherwise, {cause}"
