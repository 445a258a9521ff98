"""Playing whatever a run is missing, into its folder."""

import atexit
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.harness.chunks import play_chunks
from yatzy_sim.harness.context import Party, Setup
from yatzy_sim.harness.executor import Executor
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.harness.repeats import cache_advice, warn_of_faults
from yatzy_sim.plugins.authors_files import add_files
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.runs.identity import written_files
from yatzy_sim.runs.manifest import (
    FORMAT_VERSION,
    MATCH_FOLDER,
    EntrantRecord,
    Kind,
    Manifest,
    SweepRecord,
)
from yatzy_sim.runs.parts import Part
from yatzy_sim.runs.ranges import gaps
from yatzy_sim.runs.rechecks import StoredParty, check_repeats, signs_of_change
from yatzy_sim.runs.resume import folder_name, merge, refuse_any
from yatzy_sim.runs.rows import play_part
from yatzy_sim.runs.stamps import stamp_of
from yatzy_sim.runs.store import Store, open_store
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out
from yatzy_sim.support.log import log
from yatzy_sim.support.text import counted

_SLOW_SECONDS = 1.0  # for all of a bot's games, on one core


def play_run(
    kind: Kind,
    setup: Setup,
    games: int,
    out: Out,
    options: JobOptions,
    *,
    luck_adjust: bool = False,
    sweep: SweepRecord | None = None,
) -> Path:
    """Play the games that the run in `out` lacks, and return its folder."""
    records = [
        entrant_record(kind, place, entrant, games) for place, entrant in enumerate(setup.entrants)
    ]
    asked = Manifest(kind, setup.rules, setup.seed, luck_adjust, records, setup.optimum, sweep)
    with (
        Executor(setup, options, play_part, checks=True) as executor,
        open_store(_temporary_folder() if out is None else Path(out)) as store,
    ):
        manifest = asked
        if store.stored:
            manifest = merge(store.stored, asked, setup.entrants, store.has_games, store.path)
        runner = _Runner(executor, store, manifest)
        runner.adopt()
        with telling_how_to_continue(asked, store, is_kept=out is not None):
            runner.play_missing(games)
        runner.warn()
        runner.advise(games)
        return store.path


@contextmanager
def telling_how_to_continue(asked: Manifest, store: Store, *, is_kept: bool) -> Iterator[None]:
    """Add to an error or to Ctrl-C where the finished games are, and how to go on."""
    try:
        yield
    except (KeyboardInterrupt, InputError, StrategyError) as error:
        command = asked.command("--out", store.path)
        how = f" To continue: {command or f'make the same call with out={str(store.path)!r}'}"
        note = f"The games that were finished are in {store.path}."
        worth_telling = is_kept and (isinstance(error, KeyboardInterrupt) or store.has_games())
        error.__notes__ = [note + how * (not isinstance(error, StrategyError))] * worth_telling
        raise


class _Runner:
    """Brings one run's folder up to date."""

    def __init__(self, executor: Executor, store: Store, manifest: Manifest) -> None:
        self._executor, self._store, self._manifest = executor, store, manifest
        self._lock = threading.Lock()
        self._largest_chunk: dict[Party, int] = {}
        folders = dict.fromkeys(record.folder for record in manifest.strategies)
        self._found = {folder: store.find_parts(manifest, folder) for folder in folders}
        self._parties = {
            party: StoredParty(party, records, self._found[records[0].folder][0])
            for party, records in _parties(executor.setup, manifest).items()
        }

    def adopt(self) -> None:
        """Refuse the stored games unless these entrants played them. Only then change the run."""
        executor, store, manifest, found = self._executor, self._store, self._manifest, self._found
        signs: list[str] = []
        executor.drain(
            partial(signs.extend, signs_of_change(executor, stored))
            for stored in self._parties.values()
            if stored.parts
        )
        refuse_any(store.path, sorted(signs))

        if manifest.format_version == 1:
            for record in manifest.strategies:
                record.unstamped_parts = [part.path.name for part in found[record.folder][0]]
        manifest.format_version = FORMAT_VERSION
        store.describe(manifest)
        for stored in self._parties.values():
            for path in found[stored.folder][1]:
                store.remove_damaged(path)

    def play_missing(self, games: int) -> None:
        """Play what the entrants lack of the first `games` games, and see whether they repeat."""
        executor, store, manifest = self._executor, self._store, self._manifest
        missing = {
            party: gaps((part.games for part in stored.parts), games)
            for party, stored in self._parties.items()
        }
        if store.has_games():
            left = sum(len(gap) for gaps_of_one in missing.values() for gap in gaps_of_one)
            more = f" It remains a run of {manifest.games:,}." if games < manifest.games else ""
            log.info(f"Continuing {store.path}: {counted(left, 'game')} to play.{more}")

        stamps = {party: (stamp_of(manifest, one.folder),) for party, one in self._parties.items()}
        play_chunks(executor, missing, self._keep, play_part, stamps.__getitem__)
        played = [stored for party, stored in self._parties.items() if missing[party]]
        executor.drain(partial(check_repeats, executor, stored) for stored in played)
        for stored in self._parties.values():
            self._note_files(stored)
            for place, record in zip(stored.party, stored.records, strict=True):
                record.written = written_files(record, executor.setup.entrants[place])
        store.describe(manifest)

    def warn(self) -> None:
        """Warn of the bots that do not repeat, or that ask for boxes which are not there."""
        parties = self._parties.values()
        warn_of_faults(
            (one.name for stored in parties for one in stored.records if one.repeatable is False),
            (warning for stored in parties for warning in stored.near_misses),
        )

    def advise(self, games: int) -> None:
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

    def _keep(self, party: Party, chunk: range, content: bytes, seconds: float) -> None:
        stored = self._parties[party]
        with self._lock:
            # The largest chunk tells a bot's speed best: the first pay for loading and compiling.
            if len(chunk) >= self._largest_chunk.get(party, 0):
                self._largest_chunk[party] = len(chunk)
                for record in stored.records:
                    record.games_per_second = round(len(chunk) / seconds, 3)
            if self._note_files(stored):  # before the games that depend on them are there
                self._store.describe(self._manifest)
        stored.parts.append(Part(self._store.add(stored.folder, chunk, content), chunk))

    def _note_files(self, stored: StoredParty) -> bool:
        """Add to the records what their bots have read by now, and say whether any of it is new."""
        before = [dict(record.files) for record in stored.records]
        for place, record in zip(stored.party, stored.records, strict=True):
            add_files(record.files, dict(self._executor.workers.files[place]), record.name)
        return before != [record.files for record in stored.records]


def _parties(setup: Setup, manifest: Manifest) -> dict[Party, list[EntrantRecord]]:
    """Who is to play together, and their records. A stored entrant may be left out."""
    if manifest.kind == "match":
        return {tuple(range(len(manifest.strategies))): manifest.strategies}
    by_name = {record.name: record for record in manifest.strategies}
    return {(place,): [by_name[entrant.name]] for place, entrant in enumerate(setup.entrants)}


def entrant_record(kind: Kind, place: int, entrant: Entrant, games: int) -> EntrantRecord:
    label = f"{entrant.label}=" if entrant.label else ""
    return EntrantRecord(
        name=entrant.name,
        parameters=entrant.values,
        identity=entrant.identity,
        summary=entrant.description.summary,
        argument=entrant.spec and label + entrant.spec,
        folder=MATCH_FOLDER if kind == "match" else folder_name(place, entrant.name),
        games=games,
        code=entrant.source.code,
        files=dict(entrant.files),
    )


def _temporary_folder() -> Path:
    path = tempfile.mkdtemp(prefix="yatzy-sim-run-")
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return Path(path)
