"""Playing the games that a run lacks into its folder."""

import atexit
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game.rules_file import rules_words
from yatzy_sim.lineup.submissions import BOT_CAUSED_ERRORS, Unloaded
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.files import add_files
from yatzy_sim.plugins.sources import BotFile
from yatzy_sim.runs.identity import changes, written_files
from yatzy_sim.runs.manifest import (
    FORMAT_VERSION,
    MATCH_FOLDER,
    ContestRecord,
    EntrantRecord,
    Failure,
    Kind,
    Manifest,
    SweepRecord,
)
from yatzy_sim.runs.parts import Part, PlayedPart, play_part, stamp_of
from yatzy_sim.runs.resume import (
    StoredGroup,
    check_repeats,
    folder_name,
    merge,
    refuse_any,
    signs_of_change,
)
from yatzy_sim.runs.store import Log, Store, delete_run, gaps, open_store
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out, as_path
from yatzy_sim.support.numbers import timeout_words
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import command_line, counted, shell_words
from yatzy_sim.workers.context import Group, Setup
from yatzy_sim.workers.jobs import Executor, play_chunks
from yatzy_sim.workers.options import JobOptions
from yatzy_sim.workers.process import Budget
from yatzy_sim.workers.repeatability import (
    cache_advice,
    note_solitaire,
    play_sample,
    warn_of_faults,
)

_SLOW_SECONDS = 1.0  # for all of a bot's games, on one core

REPLACING_FOLDER = "replacing"


def play_run(
    kind: Kind,
    setup: Setup,
    games: int,
    out: Out,
    options: JobOptions,
    *,
    luck_adjust: bool = False,
    sweep: SweepRecord | None = None,
    contest: ContestRecord | None = None,
    unloaded: Sequence[Unloaded] = (),
) -> Path:
    """Play the games that the run in `out` lacks, and return its folder."""
    records = [entrant_record(kind, place, one, games) for place, one in enumerate(setup.entrants)]
    records += [
        _unloaded_record(place, one, games) for place, one in enumerate(unloaded, len(records))
    ]
    asked = Manifest(
        kind, setup.rules, setup.seed, luck_adjust, records, setup.optimum, sweep, contest
    )
    with (
        Executor(setup, options, play_part, checks=True) as executor,
        open_store(_temporary_folder() if out is None else as_path(out, "out")) as store,
    ):
        runner = Runner(executor, store, asked)
        runner.keep_logs()
        runner.adopt()
        if unloaded and not (contest and contest.keep_going):
            raise _first_of(unloaded)
        with telling_how_to_continue(asked, store, is_kept=out is not None):
            runner.play_missing(games)
            if contest and contest.replace_changed:
                replace_outdated(executor, runner, store, asked)
        if not contest:
            runner.suggest_caching(games)
        return store.path


@contextmanager
def telling_how_to_continue(asked: Manifest, store: Store, *, is_kept: bool) -> Iterator[None]:
    """Add to an error or to Ctrl-C where the finished games are, and how to go on."""
    try:
        yield
    except (KeyboardInterrupt, InputError, StrategyError) as error:
        command = asked.command("--out", store.path)
        how = f" To continue: {command or f'make the same call with out={str(store.path)!r}'}"
        if asked.contest and command:  # the command alone knows of its --csv and --feedback
            how = f" To continue, repeat the command with {shell_words('--out', store.path)}"
        note = f"The games that were finished are in {store.path}."
        worth_telling = is_kept and (isinstance(error, KeyboardInterrupt) or store.has_games())
        error.__notes__ = [note + how * (not isinstance(error, StrategyError))] * worth_telling
        raise


def entrant_record(kind: Kind, place: int, entrant: Entrant, games: int) -> EntrantRecord:
    own = entrant.submission or (isinstance(entrant.source, BotFile) and entrant.source)
    return EntrantRecord(
        name=entrant.name,
        parameters=entrant.values,
        identity=entrant.identity,
        summary=entrant.description.summary,
        argument=entrant.argument,
        folder=MATCH_FOLDER if kind == "match" else folder_name(place, entrant.name),
        games=games,
        code=entrant.source.code,
        data=entrant.source.data,
        files=dict(entrant.files),
        submission=str(own) if own else None,
    )


def _unloaded_record(place: int, unloaded: Unloaded, games: int) -> EntrantRecord:
    failure, own = Failure.of(unloaded.error), unloaded.submission
    record = EntrantRecord(failure.name, {}, "", "", None, folder_name(place, failure.name), games)
    return replace(record, failure=failure, submission=str(own) if own else None)


def _first_of(unloaded: Sequence[Unloaded]) -> StrategyError:
    names = ", ".join(one.error.name for one in unloaded)
    unloaded[0].error.add_note(f"Failed to load: {names}. To play the others, give --keep-going.")
    return unloaded[0].error


def _temporary_folder() -> Path:
    path = tempfile.mkdtemp(prefix="yatzy-sim-run-")
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return Path(path)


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
        self._speeds: dict[Group, float] = {}
        folders = dict.fromkeys(record.folder for record in manifest.strategies)
        self._found = {folder: store.find_parts(manifest, folder) for folder in folders}
        self._groups = {
            group: StoredGroup(group, records, self._found[records[0].folder][0])
            for group, records in _groups(executor.setup, manifest, asked).items()
        }
        self.outdated: list[EntrantRecord] = []

    def keep_logs(self) -> None:
        """In a contest, have what the bots print go to the run's logs."""
        if self._contest.keep_going or self._contest.has_folder:
            for (place,), stored in self._groups.items():
                self._executor.workers.logs[place] = Log(self._store.path, stored.folder)

    def adopt(self) -> None:
        """Refuse the stored games unless these entrants played them. Only then change the run."""
        store, manifest, found = self._store, self.manifest, self._found
        signs: list[str] = []
        self._executor.drain(partial(self._examine, one, signs) for one in [*self._groups.values()])
        refuse_any(store.path, sorted(signs))

        if manifest.format_version == 1:
            for record in manifest.strategies:
                record.unstamped_parts = [part.path.name for part in found[record.folder][0]]
        manifest.format_version = FORMAT_VERSION
        store.write_manifest(manifest)
        for stored in self._groups.values():
            for path in found[stored.folder][1]:
                store.remove_damaged(path)

    def play_missing(self, games: int) -> None:
        """Play what the entrants lack of the first `games` games, and see whether they repeat."""
        executor, store, manifest = self._executor, self._store, self.manifest
        self._set_budgets()
        missing = {
            one.group: gaps((part.games for part in one.parts), games) for one in self._sound()
        }
        if store.has_games():
            left = sum(len(gap) for gaps_of_one in missing.values() for gap in gaps_of_one)
            more = f" It remains a run of {manifest.games:,}." if games < manifest.games else ""
            log.info(f"Continuing {store.path}: {counted(left, 'game')} to play.{more}")

        stamps = {group: (stamp_of(manifest, one.folder),) for group, one in self._groups.items()}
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
            partial(check_repeats, executor, one) for one in self._sound() if missing[one.group]
        )
        for stored in self._sound():
            self._note_files(stored)
            for place, record in zip(stored.group, stored.records, strict=True):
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
            self._executor.setup.entrants[one.group[0]]
            for one in self._sound()
            if one.reads_opponents and manifest.kind != "match"
        )

    def suggest_caching(self, games: int) -> None:
        """Say which slow bots could have their moves cached."""
        advice = cache_advice(
            self._executor.setup.entrants[place]
            for stored in self._groups.values()
            for place, record in zip(stored.group, stored.records, strict=True)
            if stored.reads_position_only and record.repeatable
            if games > _SLOW_SECONDS * (record.games_per_second or games)
        )
        if advice:
            log.info(advice)

    def _sound(self) -> list[StoredGroup]:
        return [
            one
            for one in self._groups.values()
            if not any(record.failure for record in one.records)
        ]

    def _examine(self, stored: StoredGroup, signs: list[str]) -> None:
        """Decide what becomes of a group's stored games and failure, or add to the `signs`."""
        executor, contest, record = self._executor, self._contest, stored.records[0]
        failure, entrant = record.failure, executor.setup.entrants[stored.group[0]]
        stays_failed = failure and failure.kind not in ("load", "budget") and contest.keep_going
        if not stored.parts or (stays_failed and not contest.replace_changed):
            return
        try:
            if contest.replace_changed:
                # Not to the end of the signs, where the record is brought up to date.
                if any(changes(record, entrant)) or any(signs_of_change(executor, stored)):
                    self.outdated.append(record)
                    del self._groups[stored.group]
                    return
            else:
                signs += signs_of_change(executor, stored)
            if stays_failed and failure and failure.game is not None:  # no need to play up to it
                executor.workers.call(
                    play_sample, stored.group, range(failure.game, failure.game + 1)
                )
        except Exception as error:
            record.failure = failure_of(error, stored.group, executor, self.manifest)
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
                self._executor.workers.budgets[stored.group[0]] = budget
                if budget.is_spent and not self._survives(stored.group, budget.error(record.name)):
                    raise budget.error(record.name)

    def _survives(self, group: Group, error: Exception) -> bool:
        """Store an entrant's failure, and say whether the others play on."""
        if not (failure := failure_of(error, group, self._executor, self.manifest)):
            return False
        stored = self._groups[group]
        record = next(one for one in stored.records if one.name == failure.name)
        with self._lock:
            # Chunks may fail side by side: take the same failure whichever comes first.
            record.failure = min(failure, record.failure or failure, key=Failure.precedence)
            self._note_seconds(stored)
            self._store.write_manifest(self.manifest)
        return self._contest.keep_going

    def _keep(self, group: Group, chunk: range, played: PlayedPart, seconds: float) -> None:
        stored = self._groups[group]
        with self._lock:
            # The fastest chunk tells a bot's speed best: the first ones pay for loading it.
            self._speeds[group] = max(self._speeds.get(group, 0), len(chunk) / seconds)
            stored.reads_opponents |= played.reads_opponents
            for record in stored.records:
                record.games_per_second = round(self._speeds[group], 3)
            news = [self._note_files(stored), self._note_seconds(stored)]
            for record, used in zip(stored.records, played.used_solver, strict=True):
                news.append(record.used_solver != (used := used or bool(record.used_solver)))
                record.used_solver = used
            if any(news):  # before the games that depend on them are there
                self._store.write_manifest(self.manifest)
        stored.parts.append(Part(self._store.add(stored.folder, chunk, played.content), chunk))

    def _note_seconds(self, stored: StoredGroup) -> bool:
        """Note what has been used of a budget, and say whether there is one."""
        if budget := self._executor.workers.budgets.get(stored.group[0]):
            stored.records[0].seconds = round(budget.used, 3)
        return budget is not None

    def _note_files(self, stored: StoredGroup) -> bool:
        """Add to the records what their bots have read by now, and say whether any of it is new."""
        before = [dict(record.files) for record in stored.records]
        for place, record in zip(stored.group, stored.records, strict=True):
            add_files(record.files, dict(self._executor.workers.files[place]), record.name)
        return before != [record.files for record in stored.records]


def _groups(setup: Setup, manifest: Manifest, asked: Manifest) -> dict[Group, list[EntrantRecord]]:
    """Who is to play together, and their records. A stored entrant may be left out."""
    if manifest.kind == "match":
        return {tuple(range(len(manifest.strategies))): manifest.strategies}
    wanted = {record.name for record in asked.strategies}
    by_name = {record.name: record for record in manifest.strategies if record.name in wanted}
    entrants = enumerate(setup.entrants)
    return {(place,): [by_name[one.name]] for place, one in entrants if one.name in by_name}


def replace_outdated(executor: Executor, runner: Runner, store: Store, asked: Manifest) -> None:
    """Give the outdated entrants new games. One that fails keeps its old ones, unranked."""
    manifest, outdated = runner.manifest, {record.name: record for record in runner.outdated}
    games = max(manifest.games, asked.games)
    records = [replace(one, games=games) for one in asked.strategies if one.name in outdated]
    if records:
        log.info(f"Playing anew: {', '.join(record.name for record in records)}.")
        for old in outdated.values():
            Log(store.path, old.folder).clear()
        with open_store(store.path / REPLACING_FOLDER) as staging:
            staged = _staging_runner(executor, staging, replace(asked, strategies=records))
            try:
                staged.play_missing(games)
            finally:
                news = [new for new in staged.manifest.strategies if new.name in outdated]
                for new in (new for new in news if new.failure):
                    outdated[new.name].failure = new.failure
                    store.write_manifest(manifest)
            for new in (new for new in news if not new.failure):
                _swap(store, manifest, outdated[new.name], staging, new)
    if not any(old.failure for old in manifest.strategies if old.name in outdated):
        delete_run(store.path / REPLACING_FOLDER)


def _staging_runner(executor: Executor, staging: Store, asked: Manifest) -> Runner:
    """A runner that continues the new games, or begins again for a bot that has changed again."""
    runner = Runner(executor, staging, asked)
    runner.adopt()
    if runner.outdated:
        for record in runner.outdated:
            staging.remove_games(record.folder)
        runner = Runner(executor, staging, asked)
        runner.adopt()
    return runner


def _swap(
    store: Store, manifest: Manifest, old: EntrantRecord, staging: Store, new: EntrantRecord
) -> None:
    """Swap in steps, after each of which the run is sound: at worst an entrant lacks games."""
    store.remove_games(old.folder)
    manifest.strategies[manifest.strategies.index(old)] = replace(new, folder=old.folder)
    store.write_manifest(manifest)
    store.take_games(old.folder, staging, new.folder)


def failure_of(
    error: Exception, group: Group, executor: Executor, manifest: Manifest
) -> Failure | None:
    """The failure of one of the group, or None if the error is none of theirs."""
    contest = manifest.contest or ContestRecord()
    entrants = [executor.setup.entrants[place] for place in group]
    if contest.keep_going and isinstance(error, BOT_CAUSED_ERRORS):
        error = StrategyError(f"{entrants[0].name} cannot play: {error}")
        error.kind = "exception"
    if not isinstance(error, StrategyError):
        return None
    entrant = next((one for one in entrants if one.name == error.name), entrants[0])
    failure = replace(Failure.of(error), name=entrant.name)
    # A replay has no time limit, so it would not show that one was broken.
    if len(group) > 1 or not entrant.spec or (failure.command and failure.kind != "timeout"):
        return failure
    words = ["check", entrant.spec]
    if failure.kind == "budget":
        words = ["tournament", entrant.spec, "--budget", f"{contest.budget:g}"]
    words += ["--games", str(manifest.games), "--seed", str(manifest.seed)]
    words += [*rules_words(manifest.rules), *timeout_words(executor.options.timeout)]
    return replace(failure, command=command_line(*words))
