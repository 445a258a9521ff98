"""Deciding what becomes of a stored run when a command continues it.

First some facts are gathered about each stored bot, as `Findings`: from its files, and by
playing its games again. `plan_run` is a pure function from those facts to a `Plan`.
`runner.py` then carries the plan out.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from yatzy_sim.lineup.sameness import CHECK_SECONDS, differing_players
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.files import Files
from yatzy_sim.runs.measure import against_text
from yatzy_sim.solver.tables import solve_command
from yatzy_sim.store.folder import joined, stored_points
from yatzy_sim.store.manifest import ContestRecord, Manifest, folder_name
from yatzy_sim.store.parts import Part
from yatzy_sim.store.records import (
    EntrantRecord,
    Failure,
    Listing,
    changed,
    changes,
    doubt,
    present_files,
)
from yatzy_sim.support.paths import without_home
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import counted
from yatzy_sim.workers.context import Group
from yatzy_sim.workers.jobs import Workers
from yatzy_sim.workers.repeatability import Repeats, check_repeats, sample_size, unrepeatable


class Action(Enum):
    """What becomes of one bot."""

    KEEP = auto()  # its stored games count, and it plays any that it lacks
    VERIFY = auto()  # some of its games must be played again before this can be decided
    REPLACE = auto()  # it has changed, and plays all its games again
    REFUSE = auto()  # it has changed, so the run is left as it is
    FAILED = auto()  # it does not play
    LEAVE = auto()  # it is not named this time, and keeps the games that it has
    WITHDRAW = auto()  # the same, but it has just left a contest and is no longer ranked


@dataclass(frozen=True)
class Findings:
    """What is known about a bot that has stored games."""

    changes: Sequence[str] = ()  # how it differs from the bot that played them
    games: float = math.inf  # how many games it has, if it is not named this time
    has_left: bool = False  # its submission is no longer among the bots
    failure: Failure | None = None  # how it failed when it played stored games again
    files: Files | None = None  # the files that it uses; None until it has played games again
    repeatable: bool | None = None
    doubt: str = ""  # why all its games must be played again, although no change is known


class Plan(NamedTuple):
    """The run as it is to be, what becomes of each bot by name, and any reasons to refuse."""

    manifest: Manifest
    actions: dict[str, Action]
    refusals: list[str]


def plan_run(stored: Manifest | None, asked: Manifest, findings: Mapping[str, Findings]) -> Plan:
    """Plan how the `stored` run becomes the one that is `asked` for.

    `findings` has an entry for each stored bot that has games, and for no other.
    """
    if stored and stored.sweep and not findings:  # it has no games to lose
        stored = None
    if stored and (differences := list(_differences(stored, asked))):
        return Plan(stored, {}, differences)
    old_records = stored.strategies if stored else []
    wanted = {record.name: record for record in asked.strategies}
    decided = [
        _decide(old, wanted.get(old.name), findings.get(old.name), asked)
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
        manifest.store_code = stored.store_code and asked.store_code
        manifest.optimum, manifest.values = stored.optimum or asked.optimum, stored.values
        if manifest.sweep and stored.sweep and _points(manifest) == _points(stored):
            manifest.sweep = replace(manifest.sweep, winner=stored.sweep.winner)
    refusals = [
        f"{change} (its games are in games/{'*' if record.is_opponent else record.folder})"
        for action, record in decided
        if action is Action.REFUSE
        for change in findings[record.name].changes
    ]
    return Plan(manifest, {record.name: action for action, record in decided}, refusals)


def _decide(
    old: EntrantRecord, new: EntrantRecord | None, found: Findings | None, asked: Manifest
) -> tuple[Action, EntrantRecord]:
    """The action for a stored bot, and its record from now on. `new` is how it is asked for."""
    contest = asked.contest or ContestRecord()
    if new is None:
        # The figures use the games that all bots have, so one with fewer would cut them short.
        is_out = found and (found.has_left or found.games < asked.games)
        if is_out and contest.has_folder and not old.withdrawn:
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
    record.code, record.files = new.code, dict(found.files)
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
    if (against := [one.name for one in stored.opponents]) != [one.name for one in asked.opponents]:
        yield f"it was played{against_text(against) or ' without --against'}"
        return
    if stored.luck_adjust != asked.luck_adjust:
        yield f"it was played {'with' if stored.luck_adjust else 'without'} --luck-adjust"
    elif stored.has_regrets and (stored.values, asked.values) == ("exact", "learned"):
        yield f"its luck was taken out by the table, so first run: {solve_command(asked.rules)}"

    names = [record.name for record in stored.strategies]
    if stored.kind == "match" and names != [record.name for record in asked.strategies]:
        yield f"its players are {', '.join(names)}"
        return
    renamed = {without_home(name) for name in names} - set(names)
    if twice := renamed.intersection(record.name for record in asked.strategies):
        yield f"it has {min(twice)} under a name with the full path, which you can give as RUN@NAME"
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
    stored: Manifest, entrants: Sequence[Entrant], games_in: Callable[[str], int]
) -> dict[str, Findings]:
    """What can be found out about the stored bots from files alone, without playing."""
    by_name = {entrant.name: entrant for entrant in entrants}
    folders = {entrant.submission.parent for entrant in entrants if entrant.submission}
    findings = {}
    for record in stored.strategies:
        played_in = stored.strategies if record.is_opponent else [record]
        if not (games := sum(games_in(one.folder) for one in played_in)):
            continue
        if entrant := by_name.get(record.name):
            findings[record.name] = Findings(list(changes(record, entrant)))
        else:
            # If its file is still in the folder, it has another name now or has become a helper.
            own = record.submission_path
            has_left = own is not None and (own.parent in folders or not own.exists())
            findings[record.name] = Findings(games=games, has_left=has_left)
    return findings


@dataclass
class StoredGroup:
    """The bots whose games share a folder of the run, and what is known about them."""

    group: Group
    records: list[EntrantRecord]
    parts: list[Part]
    listings: list[Listing]  # of the files near each bot, before it played

    @property
    def folder(self) -> str:
        return self.records[0].folder

    def play_last_games(self, workers: Workers) -> tuple[range, Repeats]:
        """Play a sample of the last stored games again, and compare them with the stored ones."""
        latest = joined(part.games for part in self.parts)[-1]
        games = latest[-sample_size(len(latest), self.records[0].games_per_second) :]
        points = stored_points(self.parts, workers.setup.rules, len(self.group), games)
        return games, check_repeats(workers, self.group, games, points)


def inspect_play(workers: Workers, stored: StoredGroup) -> dict[str, Findings]:
    """What can be found out about a group's bots by playing a few stored games again."""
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
    for index, record, listing in zip(stored.group, stored.records, stored.listings, strict=True):
        entrant, used = workers.setup.entrants[index], workers.backend.used[index].hashes
        repeatable = record.repeatable
        if index in erratic:
            repeatable = False
        elif repeatable is None and stored.parts and not differing:
            repeatable = True
        found_changes = list(changes(record, entrant, used)) if stored.parts else []
        if has_changed_play and index in differing and not found_changes:
            found_changes.append(changed(record))
        if stored.parts and repeatable is False and record.code is None:
            found_changes.append(
                f"{record.name} does not repeat its games, so nothing can show that it is the bot "
                "that played there"
            )
        findings[record.name] = Findings(
            found_changes,
            files=present_files(record, entrant, used),
            repeatable=repeatable,
            doubt=doubt(record, entrant, used, listing) if stored.parts else "",
        )
    return findings


def inspect_all_games(
    workers: Workers, stored: StoredGroup, findings: Mapping[str, Findings], games: int
) -> dict[str, Findings]:
    """Play a group's stored games again, and return new findings for any bot that has changed.

    With a doubt, every game is played. Without one, users' bots still play for a few seconds if
    they are to get more games, since a library or a distant file may have changed.
    """
    own = {record.name: findings[record.name] for record in stored.records}
    doubted = {name: found.doubt for name, found in own.items() if found.doubt}
    count = sum(len(part.games) for part in stored.parts)
    may_mix = count < games and not all(record.is_built_in for record in stored.records)
    if not (doubted or may_mix) or any(one.changes or one.failure for one in own.values()):
        return {}
    for name, reason in list(doubted.items())[:1]:
        log.info(f"Playing the {counted(count, 'stored game')} of {name} again, since {reason}.")
    records = [replace(one, repeatable=own[one.name].repeatable) for one in stored.records]
    seconds = math.inf if doubted else CHECK_SECONDS
    differing = differing_players(workers, stored.group, records, stored.parts, seconds)
    # In a match, a bot that is beyond doubt may merely react to one that has changed.
    to_blame = [player for player in differing if records[player].name in doubted] or differing
    return {
        records[player].name: replace(own[records[player].name], changes=[changed(records[player])])
        for player in to_blame
    }
