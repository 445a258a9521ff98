"""Telling whether an entrant is still the bot that played a run's stored games."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from yatzy_sim.plugins.authors_files import Files, file_digest
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.sources import BotFile
from yatzy_sim.runs.format_1 import old_identity
from yatzy_sim.runs.manifest import EntrantRecord

_SOMEWHERE = "in its code or in data that it uses"


def changes(record: EntrantRecord, entrant: Entrant, read: Files | None = None) -> Iterator[str]:
    """How the entrant is not the recorded bot. `read` is what it used in some stored games."""
    # Version 1.1 hashed objects in another way. Their stored games are played again instead.
    has_old_hash = entrant.source.data and record.argument is None and not record.data
    if record.code is None and old_identity(entrant) is None:
        yield (
            f"{record.name} was stored by version 1.0 as an object from Python, so whether it is "
            "the same bot can no longer be verified"
        )
    elif record.code is None and old_identity(entrant) != record.identity:
        yield changed(record, _SOMEWHERE)
    elif record.code is not None and record.code != entrant.source.code and not has_old_hash:
        source = entrant.source
        yield changed(record, f"in {source.file}" if isinstance(source, BotFile) else _SOMEWHERE)
    elif record.code is not None and (names := _changed_files(record, entrant, read)):
        yield changed(record, f"in {', '.join(names[:5])}{' and more' * (len(names) > 5)}")
    # A later release may give a built-in bot more parameters, whose defaults keep its play.
    for key in record.parameters.keys() & entrant.values.keys():
        then, now = record.parameters[key], entrant.values[key]
        if then != now and not isinstance(now, Path):  # a file may move: its content counts
            yield f"{record.name} played there with {key}={then}, not {now}"


def changed(record: EntrantRecord, where: str) -> str:
    return f"{record.name} has changed since it played there, {where}"


def present_files(record: EntrantRecord, entrant: Entrant, read: Files) -> Files:
    """The record's files under the names that they have now, with those that are new."""
    kept = {
        name: digest
        for name, digest in record.files.items()
        if digest is None or digest == _digest_now(entrant, name, read)
    }
    return read | kept


def written_files(record: EntrantRecord, entrant: Entrant) -> Files:
    """The files that the bot has written, as they are now."""
    names = (name for name, digest in record.files.items() if digest is None)
    return {name: file_digest(entrant.source.folder / name) for name in names}


def with_remedy(record: EntrantRecord, change: str) -> str:
    """A change, and how to have the run take the bot as it is now."""
    remedy = f"delete games/{record.folder} there, or in a tournament give --replace-changed"
    return f"{change} (to replace its games, {remedy})"


def _changed_files(record: EntrantRecord, entrant: Entrant, read: Files | None) -> list[str]:
    """The files that differ, are gone or are new. One that has only moved is none of these."""
    now = entrant.files if read is None else read
    arrived = {name: digest for name, digest in now.items() if digest and name not in record.files}
    changed_names = []
    for name, digest in record.files.items():
        present = _digest_now(entrant, name, now)
        if digest is None:  # the bot has written it, so it counts only if it is now just read
            differs = bool(now.get(name)) and record.written.get(name) not in (None, present)
        elif present is None:  # until the bot has played, it may yet turn up elsewhere
            differs = read is not None and digest not in arrived.values()
        else:
            differs = present != digest and now.get(name, "") is not None
        changed_names += [name] if differs else []
    left = [digest for name, digest in record.files.items() if name not in now]
    return changed_names + [name for name, digest in arrived.items() if digest not in left]


def _digest_now(entrant: Entrant, name: str, read: Mapping[str, str | None]) -> str | None:
    return read.get(name) or file_digest(entrant.source.folder / name)
