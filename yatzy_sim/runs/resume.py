"""Deciding whether a command continues a stored run, and what the run then is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.files import ChangedFileError, files_under, name_from
from yatzy_sim.runs.identity import changed, changes, present_files, with_remedy
from yatzy_sim.runs.manifest import EntrantRecord, Manifest
from yatzy_sim.runs.parts import Part
from yatzy_sim.runs.store import Cursor, joined
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import slug
from yatzy_sim.workers.context import Group
from yatzy_sim.workers.jobs import Executor
from yatzy_sim.workers.repeatability import differing_players, play_sample, play_twice, sample_size

_MOST_TOLD = 8

_FILES_LOOKED_AT = 2_000


def folder_name(place: int, name: str) -> str:
    return f"{place:03}-{slug(name)}"


def merge(
    stored: Manifest,
    asked: Manifest,
    entrants: Sequence[Entrant],
    has_games: Callable[[str], bool],
    where: Path,
) -> Manifest:
    """The stored run, extended by what is asked. Anything that would mix results is refused.

    A bot that is to be replaced, or that no longer loads, keeps the record of its stored games.
    """
    changed = _changed_bots(stored, entrants, has_games)
    may_replace = bool(asked.contest and asked.contest.replace_changed)
    refusals = [] if may_replace else [text for texts in changed.values() for text in texts]
    refuse_any(where, [*_differences(stored, asked)] or refusals)

    def renewed(old: EntrantRecord, new: EntrantRecord) -> EntrantRecord:
        if not has_games(old.folder):
            return replace(new, folder=old.folder)
        old = replace(old, withdrawn=False)
        if new.failure or changed.get(old.name):
            return replace(old, failure=new.failure or old.failure)
        games = max(old.games, new.games)
        return replace(
            old,
            parameters=new.parameters,
            summary=new.summary,
            argument=new.argument,
            games=games,
            submission=new.submission,
        )

    folders = {entrant.submission.parent for entrant in entrants if entrant.submission}

    def left_out(old: EntrantRecord) -> EntrantRecord:
        own = Path(old.submission) if old.submission else None
        # A file that is still in the folder now goes by another name, or has become a helper.
        is_gone = own and (own.parent in folders or not own.exists())
        if is_gone and asked.contest and asked.contest.has_folder and not old.withdrawn:
            log.info(f"{old.name} is no longer entered, so it is not ranked. Its games are kept.")
            return replace(old, withdrawn=True, failure=None)
        return old

    asked = replace(asked, format_version=stored.format_version)  # until its parts are listed
    if asked.kind == "match":
        return replace(asked, strategies=list(map(renewed, stored.strategies, asked.strategies)))

    wanted = {record.name: record for record in asked.strategies}
    kept = [old for old in stored.strategies if old.name in wanted or has_games(old.folder)]
    records = [
        renewed(old, wanted.pop(old.name)) if old.name in wanted else left_out(old) for old in kept
    ]
    first_free = 1 + max(int(record.folder.partition("-")[0]) for record in stored.strategies)
    for place, new in enumerate(wanted.values(), first_free):
        records.append(replace(new, folder=folder_name(place, new.name)))
    merged = replace(asked, strategies=records, optimum=stored.optimum or asked.optimum)
    if merged.sweep and stored.sweep and _points(merged) == _points(stored):
        merged.sweep = replace(merged.sweep, winner=stored.sweep.winner)
    return merged


def refuse_any(where: Path, differences: Iterable[str]) -> None:
    """Refuse to continue a run if it differs in any way from what is asked."""
    if listed := list(dict.fromkeys(differences)):
        raise InputError(
            f"{where} holds a different run: {'; '.join(listed[:_MOST_TOLD])}. "
            "It is left as it was. Ask for the same to continue it, or choose another --out."
        )


def _differences(stored: Manifest, asked: Manifest) -> Iterator[str]:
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


def _changed_bots(
    stored: Manifest, entrants: Sequence[Entrant], has_games: Callable[[str], bool]
) -> dict[str, list[str]]:
    """By name, how each entrant has changed. One that failed before it stored a game is free to."""
    by_name = {entrant.name: entrant for entrant in entrants}
    return {
        old.name: [with_remedy(old, change) for change in changes(old, by_name[old.name])]
        for old in stored.strategies
        if old.name in by_name and has_games(old.folder)
    }


def _points(manifest: Manifest) -> list[tuple[str, str, int]]:
    """All that a sweep's winner depends on."""
    return [(record.name, record.identity, record.games) for record in manifest.strategies]


def _unequal(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key in {**old, **new}:
        a, b = old.get(key), new.get(key)
        if isinstance(a, dict) and isinstance(b, dict):
            yield from (f"{key}.{inner}" for inner in _unequal(a, b))
        elif a != b:
            yield key


@dataclass
class StoredGroup:
    """The entrants whose games share a folder, with their records and their sound parts."""

    group: Group
    records: list[EntrantRecord]
    parts: list[Part]
    near_misses: list[str] = field(default_factory=list)
    reads_position_only: bool = False
    reads_opponents: bool = False

    @property
    def folder(self) -> str:
        return self.records[0].folder


def check_repeats(executor: Executor, stored: StoredGroup) -> None:
    """Record whether each bot repeats the games that it has just played."""
    entrants, differing = executor.setup.entrants, []
    if not all(entrants[place].is_built_in for place in stored.group):
        games, cards = _sample(executor, stored)
        try:
            sample = executor.workers.call(play_sample, stored.group, games[::-1], fresh=True)
            again, stored.near_misses, stored.reads_position_only, _ = sample
            differing = _at_fault(executor, differing_players(stored.group, cards, again), games)
        except (StrategyError, ChangedFileError) as error:
            name, problem = stored.records[0].name, str(error).partition("\n")[0]
            log.warning(f"Whether {name} repeats could not be checked: {problem}")
            return
    for place, record in zip(stored.group, stored.records, strict=True):
        record.repeatable = place not in differing and record.repeatable is not False


def signs_of_change(executor: Executor, stored: StoredGroup) -> Iterator[str]:
    """Why these are not the bots that played the stored games. If they are, update the records."""
    group, workers = stored.group, executor.workers
    games, cards = _sample(executor, stored)
    again, stored.near_misses, *_ = workers.call(play_sample, group, games[::-1], fresh=True)
    players = list(zip(group, stored.records, strict=True))
    for place, record in players:
        for change in changes(record, executor.setup.entrants[place], workers.files[place]):
            yield with_remedy(record, change)

    differing = differing_players(group, cards, again)
    if differing and not any(record.repeatable is False for record in stored.records):
        # Either the bots play otherwise than they did, or they never play alike twice.
        erratic = differing_players(group, again, workers.call(play_sample, group, games).cards)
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


def _replays_every_game(executor: Executor, stored: StoredGroup) -> bool:
    """True if the bots, as they are now, play all the stored games as they were played."""
    log.info(f"Playing the stored games of {stored.records[0].name} again, to see if it changed.")
    boxes = executor.setup.rules.boxes
    cursor = Cursor(stored.parts, boxes, len(stored.group))
    for part in stored.parts:
        columns = cursor.read(part.games)
        again = executor.workers.call(play_sample, stored.group, part.games).cards
        if not np.array_equal(again, np.stack([columns[box] for box in boxes], axis=1)):
            return False
    return True


def _at_fault(executor: Executor, differing: list[int], games: range) -> list[int]:
    """Of players whose cards differed, those that do so alone too: the others may just react."""
    users = [place for place in differing if not executor.setup.entrants[place].is_built_in]
    if len(users) < 2:
        return users
    return [place for place in users if not play_twice(executor, place, games)[0]] or users


def _sample(executor: Executor, stored: StoredGroup) -> tuple[range, Ints]:
    """The last few stored games, and their [player, box, game] cards."""
    latest = joined(part.games for part in stored.parts)[-1]
    games = latest[-sample_size(len(latest), stored.records[0].games_per_second) :]
    parts = sorted(
        (part for part in stored.parts if part.games.stop > games.start),
        key=lambda part: part.games.start,
    )
    boxes = executor.setup.rules.boxes
    columns = Cursor(parts, boxes, len(stored.group)).read(games)
    return games, np.stack([columns[box] for box in boxes], axis=1)


def _likely_cause(entrant: Entrant, stored: StoredGroup) -> str:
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
