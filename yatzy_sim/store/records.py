"""What a run records about a bot, and telling whether it is still the one recorded."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from yatzy_sim.bots.errors import FailureKind, StrategyError
from yatzy_sim.plugins.bundle import Layout
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.files import MAX_FILES, Files, file_digest, files_under
from yatzy_sim.plugins.sources import BotFile, Command
from yatzy_sim.support.paths import (
    follow,
    full_path,
    relative_path,
    short_path,
    with_relative_paths,
    without_home,
)
from yatzy_sim.support.text import listed

MANIFEST = "run.json"

# The size and times of each file near a bot, or None if there are too many files to list.
Listing = dict[str, str] | None

_MOST_STORED, _MOST_LISTED = 10_000, 300  # characters of a message


@dataclass(frozen=True)
class Failure:
    """How a bot failed. It is one entry of `failures` in `--json`."""

    name: str
    kind: FailureKind
    game: int | None
    message: str
    command: str | None = None  # a command that shows the failure again

    @classmethod
    def of(cls, error: StrategyError) -> "Failure":
        message = with_relative_paths(str(error)).encode(errors="replace").decode()
        if len(message) > _MOST_STORED:
            message = f"{message[: _MOST_STORED // 2]}\n...\n{message[-_MOST_STORED // 2 :]}"
        command = error.command and without_home(error.command)
        return cls(error.name, error.kind, error.game, message, command)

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
class StoredBot(Layout):
    """How to load the copy of a bot that a run keeps."""

    class_name: str
    paths: dict[str, str]  # for each `Path` parameter, the way to it from the bot's folder
    files: list[str]  # those of the record's `files` that are stored
    # A bot has a Python file, an entry point, a command or the name of a built-in bot.
    file: str | None = None
    depth: int | None = None  # as in `BotFile`
    entry_point: str | None = None
    command: list[str] | None = None
    built_in: str | None = None


@dataclass
class EntrantRecord:
    """What a run stores about one bot."""

    name: str
    parameters: dict[str, Any]
    identity: str
    summary: str
    argument: str | None  # what names it on a command line; None for an object from Python
    folder: str  # under games/
    games: int  # how many it is meant to have
    games_per_second: float | None = None  # on one core
    repeatable: bool | None = None  # None until some of its games have been played again
    code: str | None = None  # as in `Source`; None if only playing can show that it is the same
    files: Files = field(default_factory=dict)
    surroundings: str | None = None  # see `surroundings_hash`
    unstamped_parts: list[str] = field(default_factory=list)  # parts that were stored in format 1
    failure: Failure | None = None
    used_solver: bool | None = None  # None until it has played
    seconds: float = 0.0  # how much of its budget it has used
    submission: str | None = None  # the file or folder that its author handed in
    withdrawn: bool = False  # true if its submission has left the contest's folder
    stored: StoredBot | None = None  # None for a bot that is not stored
    is_opponent: bool = False  # of each point of a sweep, in whose folder its games are
    weights: str | None = None  # the hash of the learned values that it played by

    @property
    def is_built_in(self) -> bool:
        return bool(re.fullmatch(r"\w+ revision \d+", self.code or ""))

    @property
    def submission_path(self) -> Path | None:
        return follow(Path.cwd(), self.submission) if self.submission else None


def entrant_record(entrant: Entrant, folder: str, games: int) -> EntrantRecord:
    """The record of a bot that has not played yet."""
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
        files=dict(entrant.files),
        weights=entrant.weights,
        submission=short_path(str(own)) if own and not entrant.is_stored else None,
    )


def changes(record: EntrantRecord, entrant: Entrant, used: Files | None = None) -> Iterator[str]:
    """Each way in which a bot is known to differ from the recorded bot, as a sentence.

    `used` is the files that the bot used when it played stored games again, if it has.
    """
    source = entrant.source
    if record.code not in (None, source.code):
        yield changed(record, f"in {source.file}" if isinstance(source, BotFile) else "in its code")
    elif names := _changed_files(record, entrant, entrant.files if used is None else used):
        yield changed(record, f"in {listed(names)}")
    if change := other_weights(record, entrant):
        yield change
    # A later release may add parameters to a built-in bot. Their defaults keep its old play.
    for key in record.parameters.keys() & entrant.values.keys():
        then, now = record.parameters[key], entrant.values[key]
        if then != now and not isinstance(now, Path):  # a file may move, as only its content counts
            yield f"{record.name} played there with {key}={then}, not {now}"


def changed(record: EntrantRecord, how: str = "and now plays its stored games differently") -> str:
    return f"{record.name} has changed since it played there, {how}"


def other_weights(record: EntrantRecord, entrant: Entrant) -> str:
    """The change of a bot of a set-up, if it now has other learned values, or else ""."""
    if None in (record.weights, entrant.weights) or record.weights == entrant.weights:
        return ""
    return changed(record, f"in its learned weights, from {record.weights} to {entrant.weights}")


def _changed_files(record: EntrantRecord, entrant: Entrant, used: Files) -> list[str]:
    """The recorded files whose content has changed, and the used ones whose content is new."""
    edited = [
        name
        for name, digest in record.files.items()
        if digest and _digest_now(entrant, name, used) not in (None, digest)
    ]
    known = {None, *record.files.values()}
    new = [name for name, one in used.items() if name not in record.files and one not in known]
    return edited + (new if record.code else [])


def present_files(record: EntrantRecord, entrant: Entrant, used: Files) -> Files:
    """The files to record from now on: the recorded ones that are still there, and the new."""
    return used | {
        name: digest
        for name, digest in record.files.items()
        if digest in (None, _digest_now(entrant, name, used))
    }


def _digest_now(entrant: Entrant, name: str, used: Files) -> str | None:
    return used[name] if name in used else file_digest(follow(entrant.source.folder, name))


def doubt(record: EntrantRecord, entrant: Entrant, used: Files, listing: Listing) -> str:
    """Why a bot with no known `changes` may still not be the recorded one, or "" if it is."""
    if record.code is None:
        return "no hash can show that it is the same bot"
    if entrant.is_built_in:
        return ""
    is_now_read = any(used.get(name) for name, digest in record.files.items() if digest is None)
    if is_now_read or present_files(record, entrant, used) != record.files:
        return "the files that it uses are not as they were"
    if not record.surroundings or record.surroundings != surroundings_hash(listing, record.files):
        return "it may read a file near it that has changed"
    return ""


def list_surroundings(entrant: Entrant) -> Listing:
    """The files in a bot's folder and in the working folder, which it may use without being seen.

    Python files are left out, unless the bot is a program, because every import is seen.
    """
    source = entrant.source
    if entrant.is_stored or entrant.is_built_in or source.code is None:
        return {}  # a copy has only the files that its run knows, and the others need no listing
    folders = [source.home or source.folder, *filter(entrant.is_around, entrant.paths.values())]
    folders += [] if entrant.submission else [Path.cwd()]
    found = (files_under(one, with_libraries=False) for one in {*map(full_path, folders)})
    files = list(islice(chain.from_iterable(found), MAX_FILES + 1))
    listing = {}
    for file in files:
        if file.suffix != ".py" or isinstance(source, Command):
            with suppress(OSError):
                status = file.stat()
                listing[relative_path(source.folder, file)] = (
                    f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                )
    return None if len(files) > MAX_FILES else listing


def surroundings_hash(listing: Listing, known: Files) -> str | None:
    """A hash of the names, sizes and times of the listed files that a bot is not known to use."""
    if listing is None:
        return None
    unknown = sorted(file for file in listing.items() if file[0] not in known)
    return hashlib.sha256(ascii(unknown).encode()).hexdigest()
