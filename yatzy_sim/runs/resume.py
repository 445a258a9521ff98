"""Deciding whether a command continues a stored run, and what the run then is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.runs.identity import changes, with_remedy
from yatzy_sim.runs.manifest import EntrantRecord, Manifest
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.log import log
from yatzy_sim.support.text import slug

_MOST_TOLD = 8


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
