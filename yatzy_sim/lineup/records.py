"""What a run records about an entrant, and telling whether a bot is still the one recorded."""

import ast
import hashlib
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from yatzy_sim.bots.errors import FailureKind, StrategyError
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.files import Files, file_digest
from yatzy_sim.plugins.sources import BotFile, Installed
from yatzy_sim.support.stored_json import read_json

MANIFEST = "run.json"
FORMAT_VERSION = 3

_SOMEWHERE = "in its code or in data that it uses"
_MOST_STORED, _MOST_LISTED = 10_000, 300  # characters of a message


@dataclass(frozen=True)
class Failure:
    """How an entrant failed. It is one entry of `failures` in `--json`."""

    name: str
    kind: FailureKind
    game: int | None
    message: str
    command: str | None = None  # a command that shows the failure again

    @classmethod
    def of(cls, error: StrategyError) -> "Failure":
        message = str(error).encode(errors="replace").decode()
        if len(message) > _MOST_STORED:
            message = f"{message[: _MOST_STORED // 2]}\n...\n{message[-_MOST_STORED // 2 :]}"
        return cls(error.name, error.kind, error.game, message, error.command)

    def precedence(self) -> tuple[bool, int]:
        """A sort key: earlier games first. A spent budget is last, since a hang also spends it."""
        return self.kind == "budget", self.game or 0

    @property
    def reason(self) -> str:
        """The first line of the message, without control characters."""
        line = self.message.partition("\n")[0]
        shown = "".join(letter if letter.isprintable() else " " for letter in line[:_MOST_LISTED])
        return f"{shown}..." if len(line) > _MOST_LISTED else shown

    def __str__(self) -> str:
        lines = [f"{self.name} ({self.kind})", self.reason, self.command]
        return "\n    ".join(filter(None, lines))


@dataclass(frozen=True)
class StoredBot:
    """How to load the copy of a bot that a run keeps. The paths are those of the original disk."""

    class_name: str
    folder: str
    working_folder: str
    import_path: list[str]
    paths: dict[str, str]  # the full path of each `Path` parameter
    files: list[str]  # those of the record's `files` that are stored
    # A bot has a Python file, an entry point or a command.
    file: str | None = None
    depth: int | None = None  # as in `BotFile`
    entry_point: str | None = None
    command: list[str] | None = None


@dataclass
class EntrantRecord:
    """What a run stores about one entrant."""

    name: str
    parameters: dict[str, Any]
    identity: str
    summary: str
    argument: str | None  # what names it on a command line; None for an object from Python
    folder: str  # under games/
    games: int  # how many it is meant to have
    games_per_second: float | None = None  # on one core
    repeatable: bool | None = None  # None until some of its games have been played again
    code: str | None = None  # `identity` is made from this, `data` and `files`; None in format 1
    data: str | None = None  # the hash of a bot object's data; version 1.1 stored none
    files: Files = field(default_factory=dict)
    written: Files = field(default_factory=dict)  # the files it writes, as it last left them
    unstamped_parts: list[str] = field(default_factory=list)  # parts that were stored in format 1
    failure: Failure | None = None
    used_solver: bool | None = None  # None until it has played
    seconds: float = 0.0  # how much of its budget it has used
    submission: str | None = None  # the file or folder that its author handed in
    withdrawn: bool = False  # true if its submission has left the contest's folder
    stored: StoredBot | None = None  # None before format 3, and for a bot that is not stored
    first_scores: list[int] = field(default_factory=list)  # to check the copy, without any bonus

    @property
    def is_built_in(self) -> bool:
        """True for a built-in bot, whose identity is its code (a revision), and not a hash."""
        return self.identity == self.code


@dataclass
class RunOutline:
    """The part of `run.json` that is needed to find and check one of a run's bots."""

    seed: int
    rules: dict[str, Any]
    strategies: list[EntrantRecord]


def read_outline(run: Path) -> RunOutline:
    return read_json(run / MANIFEST, RunOutline, FORMAT_VERSION)


def entrant_record(entrant: Entrant, folder: str, games: int) -> EntrantRecord:
    """The record of an entrant that has not played yet."""
    own = entrant.submission or (isinstance(entrant.source, BotFile) and entrant.source)
    return EntrantRecord(
        name=entrant.name,
        parameters=entrant.values,
        identity=entrant.identity,
        summary=entrant.description.summary,
        argument=entrant.argument,
        folder=folder,
        games=games,
        code=entrant.source.code,
        data=entrant.source.data,
        files=dict(entrant.files),
        submission=str(own) if own and not entrant.is_stored else None,
    )


def changes(record: EntrantRecord, entrant: Entrant, read: Files | None = None) -> Iterator[str]:
    """Each way in which an entrant differs from the recorded bot, as a sentence.

    `read` is the files that the entrant used when it played stored games again, if it has.
    """
    # Version 1.1 hashed objects in another way. Their stored games are played again instead.
    has_old_hash = entrant.source.data and record.argument is None and not record.data
    if record.code is None and old_identity(entrant) is None:
        yield (
            f"{record.name} was stored by version 1.0 as an object from Python, so whether it is "
            "the same bot can no longer be verified"
        )
    elif record.code is None and old_identity(entrant) != record.identity:
        yield changed(record)
    elif record.code is not None and record.code != entrant.source.code and not has_old_hash:
        source = entrant.source
        yield changed(record, f"in {source.file}" if isinstance(source, BotFile) else _SOMEWHERE)
    elif record.code is not None and (names := _changed_files(record, entrant, read)):
        yield changed(record, f"in {', '.join(names[:5])}{' and more' if names[5:] else ''}")
    # A later release may add parameters to a built-in bot. Their defaults keep its old play.
    for key in record.parameters.keys() & entrant.values.keys():
        then, now = record.parameters[key], entrant.values[key]
        if then != now and not isinstance(now, Path):  # a file may move, as only its content counts
            yield f"{record.name} played there with {key}={then}, not {now}"


def changed(record: EntrantRecord, where: str = _SOMEWHERE) -> str:
    return f"{record.name} has changed since it played there, {where}"


def present_files(record: EntrantRecord, entrant: Entrant, read: Files) -> Files:
    """The files to record from now on: the recorded ones that are still there, and the new."""
    kept = {
        name: digest
        for name, digest in record.files.items()
        if digest is None or digest == _digest_now(entrant, name, read)
    }
    return read | kept


def written_files(record: EntrantRecord, entrant: Entrant) -> Files:
    """The present hashes of the files that the bot writes."""
    names = (name for name, digest in record.files.items() if digest is None)
    return {name: file_digest(entrant.source.folder / name) for name in names}


def _changed_files(record: EntrantRecord, entrant: Entrant, read: Files | None) -> list[str]:
    """The files that have changed, gone or appeared. A file that has only moved is not listed."""
    now = entrant.files if read is None else read
    arrived = {name: digest for name, digest in now.items() if digest and name not in record.files}
    changed_names = []
    for name, digest in record.files.items():
        present = _digest_now(entrant, name, now)
        if digest is None:  # the bot wrote it, so it counts only if the bot now merely reads it
            differs = bool(now.get(name)) and record.written.get(name) not in (None, present)
        elif present is None:  # it may have moved, which shows only once the bot has played
            differs = read is not None and digest not in arrived.values()
        else:
            differs = present != digest and now.get(name, "") is not None
        changed_names += [name] if differs else []
    left = [digest for name, digest in record.files.items() if name not in now]
    return changed_names + [name for name, digest in arrived.items() if digest not in left]


def _digest_now(entrant: Entrant, name: str, read: Mapping[str, str | None]) -> str | None:
    return read.get(name) or file_digest(entrant.source.folder / name)


def old_identity(entrant: Entrant) -> str | None:
    """The identity as run format 1 computed it. For a bot object that cannot be done, so None."""
    source = entrant.source
    if entrant.is_built_in:
        return entrant.identity
    if isinstance(source, BotFile):
        files = _imported_from_beside(source.folder, source.file)
        files[""] = files.pop(source.file)
    elif isinstance(source, Installed):
        paths = source.home.rglob("*.py") if source.home.is_dir() else [source.home]
        files = {path.relative_to(source.folder).as_posix(): path.read_bytes() for path in paths}
    else:
        return None
    code = sorted((name, text.replace(b"\r\n", b"\n")) for name, text in files.items())
    digest = hashlib.sha256(_hash(repr((source.class_name, code)).encode()).hex().encode())
    for key, path in entrant.values.items():
        if isinstance(path, Path):
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                if file.is_file():
                    name = file.relative_to(path).as_posix()
                    digest.update(f"{key} {name}".encode() + _hash(file.read_bytes()))
    return digest.hexdigest()


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _imported_from_beside(folder: Path, file: str) -> dict[str, bytes]:
    """The code of a file and of the modules beside it that it imports, by their paths."""
    sources: dict[str, bytes] = {}
    waiting = [file]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name] = (folder / name).read_bytes()
            for parts in _imports(sources[name], name.split("/")[:-1]):
                stems = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
                nearby = (stem + end for stem in stems for end in (".py", "/__init__.py"))
                waiting += [other for other in nearby if (folder / other).is_file()]
    return sources


def _imports(source: bytes, package: list[str]) -> Iterator[list[str]]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # the file has changed, and its hash will show that
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, start = getattr(node, "level", 0), []
            if isinstance(node, ast.ImportFrom):
                start = package[: len(package) - level + 1] if level else []
                start += node.module.split(".") if node.module else []
            for alias in node.names:
                parts = [*start, *alias.name.split(".")]
                if level or parts[0] not in {*sys.stdlib_module_names, "yatzy_sim"}:
                    yield parts
