"""Deciding what becomes of a stored run when a command continues it.

First some facts are gathered about each stored entrant, as `Findings`: from its files, and by
playing a few of its games again. `plan_run` is a pure function from those facts to a `Plan`.
`runner.py` then carries the plan out.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from yatzy_sim.lineup.records import EntrantRecord, Failure, changed, changes, present_files
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.files import Files, files_under
from yatzy_sim.runs.manifest import ContestRecord, Manifest, folder_name
from yatzy_sim.runs.parts import Part
from yatzy_sim.runs.store import Cursor, joined
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.files import relative_path
from yatzy_sim.support.runtime import log
from yatzy_sim.workers.context import Group, play_games
from yatzy_sim.workers.jobs import Workers
from yatzy_sim.workers.repeatability import Repeats, check_repeats, sample_size, unrepeatable

_FILES_LOOKED_AT = 2_000


class Action(Enum):
    """What becomes of one entrant."""

    KEEP = auto()  # its stored games count, and it plays any that it lacks
    VERIFY = auto()  # some of its games must be played again before this can be decided
    REPLACE = auto()  # it has changed, and plays all its games again
    REFUSE = auto()  # it has changed, so the run is left as it is
    FAILED = auto()  # it does not play
    LEAVE = auto()  # it is not named this time, and keeps the games that it has
    WITHDRAW = auto()  # the same, but it has just left a contest and is no longer ranked


@dataclass(frozen=True)
class Findings:
    """What is known about an entrant that has stored games."""

    changes: Sequence[str] = ()  # how it differs from the bot that played them
    has_left: bool = False  # its submission is no longer among the entrants
    failure: Failure | None = None  # how it failed when it played stored games again
    files: Files | None = None  # the files that it uses; None until it has played games again
    repeatable: bool | None = None


class Plan(NamedTuple):
    """The run as it is to be, what becomes of each entrant by name, and any reasons to refuse."""

    manifest: Manifest
    actions: dict[str, Action]
    refusals: list[str]


def plan_run(stored: Manifest | None, asked: Manifest, findings: Mapping[str, Findings]) -> Plan:
    """Plan how the `stored` run becomes the one that is `asked` for.

    `findings` has an entry for each stored entrant that has games, and for no other.
    """
    if stored and (differences := list(_differences(stored, asked))):
        return Plan(stored, {}, differences)
    old_records = stored.strategies if stored else []
    wanted = {record.name: record for record in asked.strategies}
    decided = [
        _decide(old, wanted.get(old.name), findings.get(old.name), asked.contest or ContestRecord())
        for old in old_records
        if old.name in wanted or old.name in findings
    ]
    added = [new for new in asked.strategies if all(new.name != old.name for old in old_records)]
    if stored and added:
        first_free = 1 + max(int(old.folder.partition("-")[0]) for old in old_records)
        added = [
            replace(new, folder=folder_name(number, new.name))
            for number, new in enumerate(added, first_free)
        ]
    decided += [(Action.FAILED if new.failure else Action.KEEP, new) for new in added]

    manifest = replace(asked, strategies=[record for _, record in decided])
    if stored:
        # The format stays the old one until the runner has listed the parts that have no stamp.
        manifest.format_version = stored.format_version
        manifest.store_code = stored.store_code and asked.store_code
        manifest.optimum = stored.optimum or asked.optimum
        if manifest.sweep and stored.sweep and _points(manifest) == _points(stored):
            manifest.sweep = replace(manifest.sweep, winner=stored.sweep.winner)
    refusals = [
        f"{change} (its games are in games/{record.folder})"
        for action, record in decided
        if action is Action.REFUSE
        for change in findings[record.name].changes
    ]
    return Plan(manifest, {record.name: action for action, record in decided}, refusals)


def _decide(
    old: EntrantRecord, new: EntrantRecord | None, found: Findings | None, contest: ContestRecord
) -> tuple[Action, EntrantRecord]:
    """The action for a stored entrant, and its record from now on. `new` is how it is asked for."""
    if new is None:
        if found and found.has_left and contest.has_folder and not old.withdrawn:
            return Action.WITHDRAW, replace(old, withdrawn=True, failure=None)
        return Action.LEAVE, old
    if found is None:  # it has no games, so it is free to change
        return Action.FAILED if new.failure else Action.KEEP, replace(new, folder=old.folder)

    record = replace(old, withdrawn=False)
    if new.failure:
        return Action.FAILED, replace(record, failure=new.failure)
    if found.changes:
        return Action.REPLACE if contest.replace_changed else Action.REFUSE, record
    record.parameters, record.summary = new.parameters, new.summary
    if not (old.stored and f"@{old.name}" in (new.argument or "")):  # keep the way to its original
        record.argument, record.submission = new.argument, new.submission
    record.games = max(old.games, new.games)
    if found.failure:
        return Action.FAILED, replace(record, failure=found.failure)
    if found.files is None:
        stays_failed = failed_in_play(old) and contest.keep_going and not contest.replace_changed
        return Action.FAILED if stays_failed else Action.VERIFY, record
    record.code, record.data, record.files = new.code, new.data, dict(found.files)
    record.written = {}  # the bot may write these files again, and be killed before that is noted
    return Action.KEEP, replace(record, repeatable=found.repeatable, failure=None)


def failed_in_play(record: EntrantRecord) -> bool:
    """True if the bot failed in a way that it would repeat, unlike a lack of time or a library."""
    return record.failure is not None and record.failure.kind not in ("load", "budget")


def _points(manifest: Manifest) -> list[tuple[str, str, int]]:
    """Everything that the winner of a sweep depends on."""
    return [(record.name, record.identity, record.games) for record in manifest.strategies]


def _differences(stored: Manifest, asked: Manifest) -> Iterator[str]:
    """The settings in which the two runs differ, so that their games must not be mixed."""
    if stored.command_name != asked.command_name:
        yield f"it is a {stored.command_name}, not a {asked.command_name}"
        return
    if stored.seed != asked.seed:
        yield f"its seed is {stored.seed}, not {asked.seed}"
    if stored.rules != asked.rules:
        keys = _unequal(stored.rules.unnamed().as_dict(), asked.rules.unnamed().as_dict())
        shown = ", ".join(list(keys)[:4]) or "the order of the boxes"
        yield f"its rules ({stored.rules.name}) differ from these ({asked.rules.name}) in {shown}"
    if stored.luck_adjust != asked.luck_adjust:
        yield f"it was played {'with' if stored.luck_adjust else 'without'} --luck-adjust"

    names = [record.name for record in stored.strategies]
    if stored.kind == "match" and names != [record.name for record in asked.strategies]:
        yield f"its players are {', '.join(names)}"
        return
    if stored.sweep and (dropped := set(names) - {record.name for record in asked.strategies}):
        yield f"its grid also has {min(dropped)}, and a sweep can only grow"


def _unequal(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key in {**old, **new}:
        a, b = old.get(key), new.get(key)
        if isinstance(a, dict) and isinstance(b, dict):
            yield from (f"{key}.{inner}" for inner in _unequal(a, b))
        elif a != b:
            yield key


def inspect_files(
    stored: Manifest, entrants: Sequence[Entrant], has_games: Callable[[str], bool]
) -> dict[str, Findings]:
    """What can be found out about the stored entrants from files alone, without playing."""
    by_name = {entrant.name: entrant for entrant in entrants}
    folders = {entrant.submission.parent for entrant in entrants if entrant.submission}
    findings = {}
    for record in stored.strategies:
        if not has_games(record.folder):
            continue
        if entrant := by_name.get(record.name):
            findings[record.name] = Findings(list(changes(record, entrant)))
        else:
            # If its file is still in the folder, it has another name now or has become a helper.
            own = Path(record.submission) if record.submission else None
            has_left = own is not None and (own.parent in folders or not own.exists())
            findings[record.name] = Findings(has_left=has_left)
    return findings


@dataclass
class StoredGroup:
    """The entrants whose games share a folder of the run, and what is known about them."""

    group: Group
    records: list[EntrantRecord]
    parts: list[Part]
    repeats: Repeats | None = None  # from the latest time that they played stored games again

    @property
    def folder(self) -> str:
        return self.records[0].folder

    def play_last_games(self, workers: Workers) -> tuple[range, Repeats]:
        """Play a sample of the last stored games again, and compare them with the stored ones."""
        latest = joined(part.games for part in self.parts)[-1]
        games = latest[-sample_size(len(latest), self.records[0].games_per_second) :]
        self.repeats = check_repeats(workers, self.group, games, self.points(workers, games))
        return games, self.repeats

    def points(self, workers: Workers, games: range) -> Ints:
        """The stored points of some games, as [player, box, game]."""
        boxes = workers.setup.rules.boxes
        parts = [part for part in self.parts if part.games.stop > games.start]
        parts.sort(key=lambda part: part.games.start)
        columns = Cursor(parts, boxes, len(self.group)).read(games)
        return np.stack([columns[box] for box in boxes], axis=1)


def inspect_play(workers: Workers, stored: StoredGroup) -> dict[str, Findings]:
    """What can be found out about a group's entrants by playing stored games again."""
    differing: list[int] = []
    erratic: list[int] = []
    has_changed_play = False
    if stored.parts:
        games, found = stored.play_last_games(workers)
        differing = found.differing
        if differing and all(record.repeatable is not False for record in stored.records):
            # Either the bots play differently now, or they never play the same way twice.
            twice = check_repeats(workers, stored.group, games)
            erratic, has_changed_play = unrepeatable(workers, twice, games), not twice.differing

    findings = {}
    for index, record in zip(stored.group, stored.records, strict=True):
        entrant, read = workers.setup.entrants[index], workers.backend.files[index]
        repeatable = record.repeatable
        if index in erratic:
            repeatable = False
        elif repeatable is None and stored.parts and not differing:
            repeatable = True
        found_changes = list(changes(record, entrant, read)) if stored.parts else []
        if has_changed_play and index in differing:
            found_changes.append(changed(record, _likely_cause(entrant, stored.parts[-1])))
        # An object with other data may be another bot, or the same one with a fuller memo. Version
        # 1.1 stored no hash of the data, and one of its bots that does not repeat is trusted.
        is_unsure = record.data != entrant.source.data and (record.data or repeatable is not False)
        if is_unsure and not found_changes and not _repeats_every_game(workers, stored):
            found_changes.append(changed(record))
        files = present_files(record, entrant, read)
        findings[record.name] = Findings(found_changes, files=files, repeatable=repeatable)
    return findings


def _repeats_every_game(workers: Workers, stored: StoredGroup) -> bool:
    log.info(f"Playing the stored games of {stored.records[0].name} again, to see if it changed.")
    return all(
        np.array_equal(
            workers.call(play_games, stored.group, part.games), stored.points(workers, part.games)
        )
        for part in stored.parts
    )


def _likely_cause(entrant: Entrant, last: Part) -> str:
    """Name the files that are newer than the games, since compiled code can open files unseen."""
    played, folder = last.path.stat().st_mtime_ns, entrant.source.folder
    newer = [
        relative_path(folder, path)
        for path in islice(files_under(folder), _FILES_LOOKED_AT)
        if path.exists() and path.stat().st_mtime_ns > played
    ]
    cause = f"perhaps through {', '.join(newer[:5])}" if newer else "through a library or a setting"
    return f"and now plays its stored games differently, {cause}"
