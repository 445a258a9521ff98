"""Bringing one run's folder up to date: its stored games, its missing ones and its failures."""

import threading
from functools import partial

from yatzy_sim.harness.chunks import play_chunks
from yatzy_sim.harness.context import Party, Setup
from yatzy_sim.harness.executor import Executor
from yatzy_sim.harness.repeats import cache_advice, note_solitaire, play_sample, warn_of_faults
from yatzy_sim.plugins.authors_files import add_files
from yatzy_sim.plugins.budget import Budget
from yatzy_sim.runs.blame import failure_of
from yatzy_sim.runs.failures import Failure
from yatzy_sim.runs.identity import changes, written_files
from yatzy_sim.runs.logs import Log
from yatzy_sim.runs.manifest import (
    FORMAT_VERSION,
    ContestRecord,
    EntrantRecord,
    Manifest,
)
from yatzy_sim.runs.parts import Part
from yatzy_sim.runs.ranges import gaps
from yatzy_sim.runs.rechecks import StoredParty, check_repeats, signs_of_change
from yatzy_sim.runs.resume import merge, refuse_any
from yatzy_sim.runs.rows import PlayedPart, play_part
from yatzy_sim.runs.stamps import stamp_of
from yatzy_sim.runs.store import Store
from yatzy_sim.support.log import log
from yatzy_sim.support.text import counted

_SLOW_SECONDS = 1.0  # for all of a bot's games, on one core


class Runner:
    """Brings one run's folder up to date.

    Attributes:
        outdated: After `adopt`, the records of the bots that are to be replaced. They play nothing.
    """

    def __init__(self, executor: Executor, store: Store, asked: Manifest) -> None:
        manifest = asked
        if store.stored:
            manifest = merge(
                store.stored, asked, executor.setup.entrants, store.has_games, store.path
            )
        self._executor, self._store, self.manifest = executor, store, manifest
        self._contest = asked.contest or ContestRecord()
        self._lock = threading.Lock()
        self._speeds: dict[Party, float] = {}
        folders = dict.fromkeys(record.folder for record in manifest.strategies)
        self._found = {folder: store.find_parts(manifest, folder) for folder in folders}
        self._parties = {
            party: StoredParty(party, records, self._found[records[0].folder][0])
            for party, records in _parties(executor.setup, manifest, asked).items()
        }
        self.outdated: list[EntrantRecord] = []

    def keep_logs(self) -> None:
        """In a contest, have what the bots print go to the run's logs."""
        if self._contest.keep_going or self._contest.has_folder:
            for (place,), stored in self._parties.items():
                self._executor.workers.logs[place] = Log(self._store.path, stored.folder)

    def adopt(self) -> None:
        """Refuse the stored games unless these entrants played them. Only then change the run."""
        store, manifest, found = self._store, self.manifest, self._found
        signs: list[str] = []
        self._executor.drain(
            partial(self._examine, one, signs) for one in [*self._parties.values()]
        )
        refuse_any(store.path, sorted(signs))

        if manifest.format_version == 1:
            for record in manifest.strategies:
                record.unstamped_parts = [part.path.name for part in found[record.folder][0]]
        manifest.format_version = FORMAT_VERSION
        store.write_manifest(manifest)
        for stored in self._parties.values():
            for path in found[stored.folder][1]:
                store.remove_damaged(path)

    def play_missing(self, games: int) -> None:
        """Play what the entrants lack of the first `games` games, and see whether they repeat."""
        executor, store, manifest = self._executor, self._store, self.manifest
        self._set_budgets()
        missing = {
            one.party: gaps((part.games for part in one.parts), games) for one in self._sound()
        }
        if store.has_games():
            left = sum(len(gap) for gaps_of_one in missing.values() for gap in gaps_of_one)
            more = f" It remains a run of {manifest.games:,}." if games < manifest.games else ""
            log.info(f"Continuing {store.path}: {counted(left, 'game')} to play.{more}")

        stamps = {party: (stamp_of(manifest, one.folder),) for party, one in self._parties.items()}
        play_chunks(
            executor,
            missing,
            self._keep,
            play_part,
            stamps.__getitem__,
            survives=self._survives,
            timed=True,
        )
        executor.drain(
            partial(check_repeats, executor, one) for one in self._sound() if missing[one.party]
        )
        for stored in self._sound():
            self._note_files(stored)
            for place, record in zip(stored.party, stored.records, strict=True):
                record.written = written_files(record, executor.setup.entrants[place])
        store.write_manifest(manifest)
        warn_of_faults(
            (
                one.name
                for stored in self._sound()
                for one in stored.records
                if one.repeatable is False
            ),
            (warning for stored in self._sound() for warning in stored.near_misses),
        )

        note_solitaire(
            self._executor.setup.entrants[one.party[0]]
            for one in self._sound()
            if one.reads_opponents and manifest.kind != "match"
        )

    def suggest_caching(self, games: int) -> None:
        """Say which slow bots could have their moves cached."""
        advice = cache_advice(
            self._executor.setup.entrants[place]
            for stored in self._parties.values()
            for place, record in zip(stored.party, stored.records, strict=True)
            if stored.reads_position_only and record.repeatable
            if games > _SLOW_SECONDS * (record.games_per_second or games)
        )
        if advice:
            log.info(advice)

    def _sound(self) -> list[StoredParty]:
        return [
            one
            for one in self._parties.values()
            if not any(record.failure for record in one.records)
        ]

    def _examine(self, stored: StoredParty, signs: list[str]) -> None:
        """Decide what becomes of a party's stored games and failure, or add to the `signs`."""
        executor, contest, record = self._executor, self._contest, stored.records[0]
        failure, entrant = record.failure, executor.setup.entrants[stored.party[0]]
        stays_failed = failure and failure.kind not in ("load", "budget") and contest.keep_going
        if not stored.parts or (stays_failed and not contest.replace_changed):
            return
        try:
            if contest.replace_changed:
                # Not to the end of the signs, where the record is brought up to date.
                if any(changes(record, entrant)) or any(signs_of_change(executor, stored)):
                    self.outdated.append(record)
                    del self._parties[stored.party]
                    return
            else:
                signs += signs_of_change(executor, stored)
            if stays_failed and failure and failure.game is not None:  # no need to play up to it
                executor.workers.call(
                    play_sample, stored.party, range(failure.game, failure.game + 1)
                )
        except Exception as error:
            record.failure = failure_of(error, stored.party, executor, self.manifest)
            if not (record.failure and contest.keep_going):
                raise
        else:
            for one in stored.records:
                one.failure = None

    def _set_budgets(self) -> None:
        """Give each user's bot its budget. One that has used that much already has failed."""
        for stored in self._sound() if self._contest.budget else ():
            if not (record := stored.records[0]).is_built_in:
                budget = Budget(self._contest.budget or 0, record.seconds)
                self._executor.workers.budgets[stored.party[0]] = budget
                if budget.is_spent and not self._survives(stored.party, budget.error(record.name)):
                    raise budget.error(record.name)

    def _survives(self, party: Party, error: Exception) -> bool:
        """Store an entrant's failure, and say whether the others play on."""
        if not (failure := failure_of(error, party, self._executor, self.manifest)):
            return False
        stored = self._parties[party]
        record = next(one for one in stored.records if one.name == failure.name)
        with self._lock:
            # Chunks may fail side by side: take the same failure whichever comes first.
            record.failure = min(failure, record.failure or failure, key=Failure.precedence)
            self._note_seconds(stored)
            self._store.write_manifest(self.manifest)
        return self._contest.keep_going

    def _keep(self, party: Party, chunk: range, played: PlayedPart, seconds: float) -> None:
        stored = self._parties[party]
        with self._lock:
            # The fastest chunk tells a bot's speed best: the first ones pay for loading it.
            self._speeds[party] = max(self._speeds.get(party, 0), len(chunk) / seconds)
            stored.reads_opponents |= played.reads_opponents
            for record in stored.records:
                record.games_per_second = round(self._speeds[party], 3)
            news = [self._note_files(stored), self._note_seconds(stored)]
            for record, used in zip(stored.records, played.used_solver, strict=True):
                news.append(record.used_solver != (used := used or bool(record.used_solver)))
                record.used_solver = used
            if any(news):  # before the games that depend on them are there
                self._store.write_manifest(self.manifest)
        stored.parts.append(Part(self._store.add(stored.folder, chunk, played.content), chunk))

    def _note_seconds(self, stored: StoredParty) -> bool:
        """Note what has been used of a budget, and say whether there is one."""
        if budget := self._executor.workers.budgets.get(stored.party[0]):
            stored.records[0].seconds = round(budget.used, 3)
        return budget is not None

    def _note_files(self, stored: StoredParty) -> bool:
        """Add to the records what their bots have read by now, and say whether any of it is new."""
        before = [dict(record.files) for record in stored.records]
        for place, record in zip(stored.party, stored.records, strict=True):
            add_files(record.files, dict(self._executor.workers.files[place]), record.name)
        return before != [record.files for record in stored.records]


def _parties(setup: Setup, manifest: Manifest, asked: Manifest) -> dict[Party, list[EntrantRecord]]:
    """Who is to play together, and their records. A stored entrant may be left out."""
    if manifest.kind == "match":
        return {tuple(range(len(manifest.strategies))): manifest.strategies}
    wanted = {record.name for record in asked.strategies}
    by_name = {record.name: record for record in manifest.strategies if record.name in wanted}
    entrants = enumerate(setup.entrants)
    return {(place,): [by_name[one.name]] for place, one in entrants if one.name in by_name}
