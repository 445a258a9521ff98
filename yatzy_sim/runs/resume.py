"""Deciding whether a command continues a stored run, and what the run then is."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from yatzy_sim.runs.manifest import EntrantRecord, Manifest
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text import slug

MATCH_FOLDER = "match"


def folder_name(place: int, name: str) -> str:
    return f"{place:03}-{slug(name)}"


def merge(
    stored: Manifest, asked: Manifest, has_games: Callable[[str], bool], where: object
) -> Manifest:
    """The stored run, extended by what is asked. Anything that would mix results is refused."""
    differences = list(_differences(stored, asked, has_games))
    if differences:
        raise InputError(
            f"{where} holds a different run: {'; '.join(differences)}. "
            "It is left as it was. Ask for the same to continue it, or choose another --out."
        )

    def renewed(old: EntrantRecord, new: EntrantRecord) -> EntrantRecord:
        if not has_games(old.folder):
            return replace(new, folder=old.folder)
        games = max(old.games, new.games)
        return replace(new, folder=old.folder, games=games, games_per_second=old.games_per_second)

    if asked.kind == "match":
        return replace(asked, strategies=list(map(renewed, stored.strategies, asked.strategies)))

    wanted = {record.name: record for record in asked.strategies}
    kept = [old for old in stored.strategies if old.name in wanted or has_games(old.folder)]
    records = [renewed(old, wanted.pop(old.name)) if old.name in wanted else old for old in kept]
    first_free = 1 + max(int(record.folder.partition("-")[0]) for record in stored.strategies)
    for place, new in enumerate(wanted.values(), first_free):
        records.append(replace(new, folder=folder_name(place, new.name)))
    return replace(asked, strategies=records, optimum=stored.optimum or asked.optimum)


def _differences(
    stored: Manifest, asked: Manifest, has_games: Callable[[str], bool]
) -> Iterator[str]:
    if stored.command_name != asked.command_name:
        yield f"it is a {stored.command_name}, not a {asked.command_name}"
        return
    if stored.seed != asked.seed:
        yield f"its seed is {stored.seed}, not {asked.seed}"
    if stored.rules != asked.rules:
        keys = _unequal(stored.rules.as_dict() | {"name": ""}, asked.rules.as_dict() | {"name": ""})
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
    by_name = {record.name: record for record in stored.strategies}
    for place, new in enumerate(asked.strategies):
        old = stored.strategies[place] if stored.kind == "match" else by_name.get(new.name)
        # A bot that failed before it stored a game may be mended and entered again.
        if old is not None and has_games(old.folder):
            yield from _changes(old, new)


def _changes(old: EntrantRecord, new: EntrantRecord) -> Iterator[str]:
    if old.identity != new.identity:
        yield (
            f"{old.name} has changed since it played there, in its code or in data that it uses "
            f"(to replace its games, delete games/{old.folder} there)"
        )
        return
    # A later release may give a built-in bot more parameters, whose defaults keep its play.
    for key in old.parameters.keys() & new.parameters.keys():
        then, now = old.parameters[key], new.parameters[key]
        if then != now and not isinstance(
            now, Path
        ):  # a file may move: the identity has its content
            yield f"{old.name} played there with {key}={then}, not {now}"


def _unequal(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key in {**old, **new}:
        a, b = old.get(key), new.get(key)
        if isinstance(a, dict) and isinstance(b, dict):
            yield from (f"{key}.{inner}" for inner in _unequal(a, b))
        elif a != b:
            yield key
