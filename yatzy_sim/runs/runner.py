"""Playing the games that a run lacks into its folder. `play_run` has the steps in order."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import repeat
from pathlib import Path

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game.rules_file import rules_arguments
from yatzy_sim.lineup.entering import ChangedBotError
from yatzy_sim.lineup.submissions import BOT_CAUSED_ERRORS, Unloaded, as_failure
from yatzy_sim.plugins.files import ChangedFileError, add_files
from yatzy_sim.runs.resume import (
    Action,
    Findings,
    Plan,
    StoredGroup,
    failed_in_play,
    inspect_all_games,
    inspect_files,
    inspect_play,
    plan_run,
)
from yatzy_sim.store.folder import Log, Store, delete_run, gaps, open_store
from yatzy_sim.store.manifest import (
    MATCH_FOLDER,
    ContestRecord,
    Kind,
    Manifest,
    SweepRecord,
    folder_name,
)
from yatzy_sim.store.parts import Part, PlayedPart, Stamp, play_part, stamp_of
from yatzy_sim.store.records import (
    EntrantRecord,
    Failure,
    Listing,
    entrant_record,
    list_surroundings,
    surroundings_hash,
)
from yatzy_sim.store.stored_bots import copies_note, remove_unused, store_bot
from yatzy_sim.support.arguments import timeout_arguments
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out, as_path, temporary_folder
from yatzy_sim.support.paths import short_path
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import command_line, counted, shell_words
from yatzy_sim.workers.context import Group, play_games
from yatzy_sim.workers.jobs import Chunk, Work, Workers
from yatzy_sim.workers.process import Budget
from yatzy_sim.workers.repeatability import (
    note_solitaire,
    start_checker,
    suggest_caching,
    unrepeatable,
    warn_of_faults,
)
from yatzy_sim.workers.scoring import Handicaps

REPLACING_FOLDER = "replacing"

CheckReads = Callable[[int, set[str]], None]

_SLOW_SECONDS = 1.0  # a bot whose games take longer on one core is told how to be faster
_WARM_UP_GAMES = 16
_MOST_REFUSALS_TOLD = 8


def play_run(
    workers: Workers,
    kind: Kind,
    games: int | Sequence[int],
    out: Out,
    *,
    luck_adjust: bool = False,
    sweep: SweepRecord | None = None,
    contest: ContestRecord | None = None,
    unloaded: Sequence[Unloaded] = (),
    store_code: bool = True,
    rerun_of: str | None = None,
    check_reads: CheckReads = lambda index, reads: None,
    proven_speed: float = 0,
) -> Path:
    """Play the games that the run in `out` lacks, and return its folder.

    `games` is how many it is to have: one number, or one for each bot. `check_reads` gets a bot's
    index and the fields that it has read, before a chunk of its games is stored. A `proven_speed`
    says that the bots have just been seen to repeat their games, and to play so many a second.
    """
    setup, counts = workers.setup, repeat(games) if isinstance(games, int) else iter(games)
    records = [
        entrant_record(
            one, MATCH_FOLDER if kind == "match" else folder_name(index, one.name), count
        )
        for index, (one, count) in enumerate(zip(setup.entrants, counts, strict=False))
    ]
    for index in setup.opponents:
        records[index].is_opponent = True
    for one in unloaded:
        name, own = one.error.name, short_path(one.submission) if one.submission else None
        blank = EntrantRecord(name, {}, "", "", None, folder_name(len(records), name), next(counts))
        records.append(replace(blank, failure=Failure.of(one.error), submission=own))
    asked = Manifest(
        kind, setup.rules, setup.seed, luck_adjust, records, setup.optimum, sweep, contest
    )
    asked.store_code, asked.rerun_of = store_code, rerun_of
    asked.values = setup.judged_by if luck_adjust and setup.judged_by else "exact"

    workers.backend.preload(play_part)
    if not proven_speed:
        start_checker(workers)
    path = temporary_folder("yatzy-sim-run-") if out is None else as_path(out, "out")
    with open_store(path) as store:
        runner = Runner(workers, store, asked, check_reads)
        runner.resume()
        if unloaded and not (contest and contest.keep_going):
            names, error = ", ".join(one.error.name for one in unloaded), unloaded[0].error
            error.add_note(f"Failed to load: {names}. To play the others, give --keep-going.")
            raise error
        with telling_how_to_continue(asked, store, is_kept=out is not None):
            runner.play_missing(proven_speed)
            if contest and contest.replace_changed:
                runner.replace_changed()
        remove_unused(store.path, runner.manifest.strategies)
        played = [
            one for one in runner.manifest.strategies if one.name in {new.name for new in records}
        ]
        if out is not None and (note := copies_note(played, "run")):
            log.info(note)
        return store.path


class Runner:
    """Brings one run's folder up to date: `resume`, then `play_missing`, then `replace_changed`."""

    def __init__(
        self, workers: Workers, store: Store, asked: Manifest, check_reads: CheckReads
    ) -> None:
        self._workers, self._store, self._asked = workers, store, asked
        self._check_reads = check_reads
        self._contest = asked.contest or ContestRecord()
        self._manifest_lock = threading.Lock()
        self._listed: dict[int, Listing] = {}
        self._speeds: dict[Group, float] = {}
        self._reads: dict[Group, set[str]] = defaultdict(set)

    def resume(self, *, keeps_logs: bool = True) -> None:
        """Decide what becomes of the stored games. The folder changes only if none is refused."""
        workers, store, stored = self._workers, self._store, self._store.stored
        findings = inspect_files(stored, workers.setup.entrants, store.games_in) if stored else {}
        plan = self._plan(findings)
        folders = dict.fromkeys(record.folder for record in plan.manifest.strategies)
        found = {folder: store.find_parts(plan.manifest, folder) for folder in folders}
        self._groups = {
            group: StoredGroup(group, records, found[records[0].folder][0], self._listings(group))
            for group, records in self._records_by_group(plan).items()
        }
        if keeps_logs and (self._contest.keep_going or self._contest.has_folder):
            for (index,), one in self._groups.items():
                workers.backend.logs[index] = Log(store.path, one.folder)
        unverified = [
            one
            for one in self._groups.values()
            if plan.actions[one.records[0].name] is Action.VERIFY
        ]
        workers.run_tasks(partial(self._verify, one, findings) for one in unverified)
        self._plan(findings)  # it may refuse the run before more games are played
        for one in unverified:
            with self._noting_failure(one, findings):
                _add_findings(
                    findings, inspect_all_games(workers, one, findings, self._asked.games)
                )

        self.manifest, self._actions, _ = plan = self._plan(findings)
        for group, records in self._records_by_group(plan).items():
            self._groups[group].records = records
        for record in self.manifest.strategies:
            if self._actions[record.name] is Action.WITHDRAW:
                log.info(f"{record.name} has left, so it is no longer ranked. Its games are kept.")
        store.write_manifest(self.manifest)
        for one in self._playing():
            for damaged in found[one.folder][1]:
                store.remove_damaged(damaged)

    def _listings(self, group: Group) -> list[Listing]:
        """The files near each of a group. The points of a sweep share one listing."""
        entrants = self._workers.setup.members(group)
        for one in entrants:
            if id(one.source) not in self._listed:
                self._listed[id(one.source)] = list_surroundings(one)
        return [self._listed[id(one.source)] for one in entrants]

    def _plan(self, findings: dict[str, Findings]) -> Plan:
        plan = plan_run(self._store.stored, self._asked, findings)
        if reasons := list(dict.fromkeys(plan.refusals))[:_MOST_REFUSALS_TOLD]:
            kind, remedy = InputError, "Use the same settings to continue it"
            if Action.REFUSE in plan.actions.values():
                kind, remedy = ChangedBotError, "To replace those games, delete them"
                if not self._asked.counts_wins:
                    remedy += " or give `tournament` --replace-changed"
            raise kind(
                f"{self._store.path} holds a different run: {'; '.join(reasons)}. It is left as "
                f"it was. {remedy}. For a new run, choose another --out."
            )
        return plan

    def _records_by_group(self, plan: Plan) -> dict[Group, list[EntrantRecord]]:
        records = plan.manifest.strategies
        if self._asked.kind == "match":
            return {tuple(range(len(records))): records}
        asked = {record.name for record in self._asked.strategies}
        by_name = {record.name: record for record in records if record.name in asked}
        setup = self._workers.setup
        groups = (
            setup.group_of(index)
            for index, one in enumerate(setup.entrants)
            if one.name in by_name and index not in setup.opponents
        )
        return {group: [by_name[one.name] for one in setup.members(group)] for group in groups}

    def _verify(self, stored: StoredGroup, findings: dict[str, Findings]) -> None:
        """Play some of a group's stored games again, and add what that shows to the `findings`."""
        record = stored.records[0]
        game = record.failure.game if record.failure and failed_in_play(record) else None
        with self._noting_failure(stored, findings):
            _add_findings(findings, inspect_play(self._workers, stored))
            if self._contest.keep_going and game is not None and not findings[record.name].changes:
                # Try the game that it failed in at once, in place of playing up to it.
                self._workers.call(play_games, stored.group, range(game, game + 1))

    @contextmanager
    def _noting_failure(self, stored: StoredGroup, findings: dict[str, Findings]) -> Iterator[None]:
        """With --keep-going, add a failure in playing stored games to the `findings`."""
        try:
            yield
        except Exception as error:
            failure = self._failure_of(error, stored.group)
            if not (failure and self._contest.keep_going):
                raise
            findings[stored.records[0].name] = Findings(failure=failure)

    def _playing(self) -> list[StoredGroup]:
        """The groups that play: those that are not being replaced, and have not failed."""
        return [
            one
            for one in self._groups.values()
            if self._actions[one.records[0].name] is Action.KEEP
            and not any(record.failure for record in one.records)
        ]

    def play_missing(self, proven_speed: float = 0) -> None:
        """Play the games that are asked for and not yet stored, and check that the bots repeat."""
        workers, store, manifest = self._workers, self._store, self.manifest
        games, wanted = self._asked.games, {one.name: one.games for one in self._asked.strategies}
        for one in self._playing():
            self._store_bots(one)
        store.write_manifest(manifest)
        self._set_budgets()
        work = [
            Work(one.group, missing, self._part_arguments(one), proven_speed)
            for one in self._playing()
            if (missing := gaps((part.games for part in one.parts), wanted[one.records[0].name]))
        ]
        if store.has_games():
            left = sum(len(gap) for one in work for gap in one.games)
            more = f" It keeps all its {manifest.games:,} games." if games < manifest.games else ""
            log.info(f"Continuing {store.path}: {counted(left, 'game')} to play.{more}")

        workers.run_tasks(self._warm_ups(work))
        workers.map_games(play_part, work, self._keep, survives=self._survives)
        workers.run_tasks(
            partial(self._check_repeats, one, is_proven=bool(proven_speed))
            for one in self._playing()
            if one.group in self._speeds
        )
        for stored in self._playing():
            self._note_files(stored)
        store.write_manifest(manifest)
        self._advise(games)

    def _part_arguments(self, stored: StoredGroup) -> tuple[Stamp, Handicaps]:
        handicaps = self._workers.handicaps(stored.group) if self.manifest.luck_adjust else ()
        return stamp_of(self.manifest, stored.folder), handicaps

    def _warm_ups(self, work: list[Work]) -> Iterator[partial[None]]:
        """Have each built-in bot play a little, so that compiling is not counted in its speed."""

        def warm_up(one: Work) -> None:
            with suppress(StrategyError):  # it fails in the run too, which records that
                self._workers.call(play_part, one.group, range(_WARM_UP_GAMES), *one.arguments)

        setup = self._workers.setup
        built_in = (one for one in work if setup.plays_on_thread(one.group))
        by_code = {setup.entrants[one.group[0]].source.code: one for one in built_in}
        return (partial(warm_up, one) for one in by_code.values())

    def _keep(self, chunk: Chunk[PlayedPart]) -> None:
        self._check_reads(chunk.group[0], chunk.result.reads)
        stored = self._groups[chunk.group]
        # The fastest chunk tells a bot's speed best, since the first ones pay for loading it.
        speed = max(self._speeds.get(chunk.group, 0), len(chunk.games) / chunk.seconds)
        self._speeds[chunk.group] = speed
        self._reads[chunk.group] |= chunk.result.reads
        with self._manifest_lock:
            is_news = self._note_files(stored) | self._note_seconds(stored)
            for record, used_solver in zip(stored.records, chunk.result.used_solver, strict=True):
                used_solver |= bool(record.used_solver)
                is_news |= used_solver != record.used_solver
                record.used_solver, record.games_per_second = used_solver, round(speed, 3)
            if is_news:  # it is stored before the games that depend on it
                self._store.write_manifest(self.manifest)
        path = self._store.add(stored.folder, chunk.games, chunk.result.content)
        stored.parts.append(Part(path, chunk.games))

    def _note_files(self, stored: StoredGroup) -> bool:
        """Add to the records the files that their bots have read. True if any of them is new."""
        before = [dict(record.files) for record in stored.records]
        for index, record in zip(stored.group, stored.records, strict=True):
            add_files(record.files, dict(self._workers.backend.used[index].hashes), record.name)
        is_news = before != [record.files for record in stored.records]
        if is_news:
            self._store_bots(stored)
        return is_news

    def _store_bots(self, stored: StoredGroup) -> None:
        """Record what a group's bots are known to use, and copy the files that are declared."""
        for index, record, listing in zip(
            stored.group, stored.records, stored.listings, strict=True
        ):
            if record.code and not record.is_built_in:
                record.surroundings = surroundings_hash(listing, record.files)
            self._store_bot(record, index)

    def _store_bot(self, record: EntrantRecord, index: int) -> None:
        entrant, used = self._workers.setup.entrants[index], self._workers.backend.used[index]
        record.stored = store_bot(
            self._store.path, record, entrant, set(used.modules), may_add=self.manifest.store_code
        )

    def _note_seconds(self, stored: StoredGroup) -> bool:
        """Add to the record how much of its budget the bot has used. True if it has one."""
        if budget := self._workers.backend.budgets.get(stored.group[0]):
            stored.records[0].seconds = round(budget.used, 3)
        return budget is not None

    def _set_budgets(self) -> None:
        """Give each user's bot its budget. One that has used that much already has failed."""
        for stored in self._playing():
            if self._contest.budget and not (record := stored.records[0]).is_built_in:
                budget = Budget(self._contest.budget, record.seconds)
                self._workers.backend.budgets[stored.group[0]] = budget
                if budget.is_spent and not self._survives(stored.group, budget.error(record.name)):
                    raise budget.error(record.name)

    def _survives(self, group: Group, error: Exception) -> bool:
        """Store a bot's failure. True if the others play on."""
        if not (failure := self._failure_of(error, group)):
            return False
        stored = self._groups[group]
        record = next(one for one in stored.records if one.name == failure.name)
        with self._manifest_lock:
            # Several chunks may fail at once. The same failure is kept whichever comes first.
            record.failure = min(failure, record.failure or failure, key=Failure.precedence)
            self._note_seconds(stored)
            self._store.write_manifest(self.manifest)
        return self._contest.keep_going

    def _failure_of(self, error: Exception, group: Group) -> Failure | None:
        """An error as the failure of one of the group, or None if none of them is to blame."""
        entrants, asked = self._workers.setup.members(group), self._asked
        if self._contest.keep_going and isinstance(error, BOT_CAUSED_ERRORS):
            error = as_failure(error, entrants[0].name)
        if not isinstance(error, StrategyError):
            return None
        entrant = next((one for one in entrants if one.name == error.name), entrants[0])
        failure = replace(Failure.of(error), name=entrant.name)
        # The command is usually a replay. That has no time limit, so it cannot show a timeout.
        if len(group) > 1 or not entrant.spec or (failure.command and failure.kind != "timeout"):
            return failure
        words = ["check", entrant.spec]
        if failure.kind == "budget":
            words = ["tournament", entrant.spec, "--budget", f"{self._contest.budget:g}"]
        games = max(asked.games, self._groups[group].records[0].games)
        words += ["--games", str(games), "--seed", str(asked.seed), *rules_arguments(asked.rules)]
        command = command_line(*words, *timeout_arguments(self._workers.options.timeout))
        return replace(failure, command=command)

    def _check_repeats(self, stored: StoredGroup, *, is_proven: bool) -> None:
        """Record whether each bot repeats the games that it has just played."""
        differing, entrants = [], self._workers.setup.members(stored.group)
        if not (is_proven or all(entrant.is_built_in for entrant in entrants)):
            try:
                games, found = stored.play_last_games(self._workers)
                differing = unrepeatable(self._workers, found, games)
            except (StrategyError, ChangedFileError) as error:
                name, problem = stored.records[0].name, str(error).partition("\n")[0]
                log.warning(f"Whether {name} repeats could not be checked: {problem}")
                return
        for index, record in zip(stored.group, stored.records, strict=True):
            record.repeatable = index not in differing and record.repeatable is not False

    def _advise(self, games: int) -> None:
        """Warn of the bots' faults, and tell their authors what would suit the bots better."""
        playing, entrants = self._playing(), self._workers.setup.entrants
        erratic = [bot.name for one in playing for bot in one.records if bot.repeatable is False]
        indexes = (index for one in playing for index in one.group)
        warn_of_faults(self._workers.setup, indexes, erratic)
        alone = [one for one in playing if len(one.group) == 1 and one.group in self._reads]
        note_solitaire((entrants[one.group[0]], self._reads[one.group]) for one in alone)
        if not self._asked.contest:
            slow = (
                (entrants[one.group[0]], self._reads[one.group])
                for one in alone
                if one.records[0].repeatable and games > _SLOW_SECONDS * self._speeds[one.group]
            )
            suggest_caching(self._workers.setup.rules, slow)

    def replace_changed(self) -> None:
        """Play the changed bots in a run of their own, and then swap their new games in.

        One that now fails keeps its old games, but is not ranked.
        """
        store, manifest, folder = self._store, self.manifest, self._store.path / REPLACING_FOLDER
        old = {one.name: one for one in self._outdated()}
        indexes = {one.name: index for index, one in enumerate(self._workers.setup.entrants)}
        games = max(manifest.games, self._asked.games)
        records = [replace(one, games=games) for one in self._asked.strategies if one.name in old]
        if records:
            log.info(f"Playing again from the start: {', '.join(one.name for one in records)}.")
            for record in old.values():
                Log(store.path, record.folder).clear()
            with open_store(folder) as staging:
                asked = replace(self._asked, strategies=records, store_code=False)
                staged = self._staging_runner(staging, asked)
                new = [one for one in staged.manifest.strategies if one.name in old]
                try:
                    staged.play_missing()
                finally:
                    for record in new:
                        old[record.name].failure = record.failure or old[record.name].failure
                    store.write_manifest(manifest)
                # The run is sound after each of these steps. At worst a bot lacks games.
                for record in (one for one in new if not one.failure):
                    target = old[record.name].folder
                    store.remove_games(target)
                    index = manifest.strategies.index(old.pop(record.name))
                    manifest.strategies[index] = moved = replace(record, folder=target)
                    self._store_bot(moved, indexes[moved.name])
                    store.write_manifest(manifest)
                    store.take_games(target, staging, record.folder)
        if not old:
            delete_run(folder)

    def _outdated(self) -> list[EntrantRecord]:
        return [
            one for one in self.manifest.strategies if self._actions[one.name] is Action.REPLACE
        ]

    def _staging_runner(self, staging: Store, asked: Manifest) -> "Runner":
        """A runner that continues the new games, but drops those of a bot that changed again."""
        while True:
            runner = Runner(self._workers, staging, asked, self._check_reads)
            runner.resume(keeps_logs=False)
            if not runner._outdated():
                return runner
            for record in runner._outdated():
                staging.remove_games(record.folder)


def _add_findings(findings: dict[str, Findings], new: dict[str, Findings]) -> None:
    """An opponent is in many groups, and a change that one of them has shown must not be lost."""
    for name, found in new.items():
        if not findings.get(name, found).changes or found.changes:
            findings[name] = found


@contextmanager
def telling_how_to_continue(asked: Manifest, store: Store, *, is_kept: bool) -> Iterator[None]:
    """Add a note to an error or to Ctrl-C: where the finished games are, and how to go on."""
    try:
        yield
    except (KeyboardInterrupt, InputError, StrategyError) as error:
        note = f"The games that were finished are in {store.path}."
        command = asked.command(store.path)
        if isinstance(error, StrategyError):
            pass  # the bot has to be mended first
        elif not command:
            note += f" To continue: make the same call with out={str(store.path)!r}"
        elif asked.contest:  # the run does not know of any --csv and --feedback
            note += f" To continue, repeat the command with {shell_words('--out', store.path)}"
        else:
            note += f" To continue: {command}"
        has_games = isinstance(error, KeyboardInterrupt) or store.has_games()
        error.__notes__ = [note] if is_kept and has_games else []
        raise
