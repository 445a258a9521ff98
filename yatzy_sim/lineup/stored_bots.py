"""The copies of its bots that a run keeps: storing a bot's files, and restoring them to play.

Each file is stored as `RUN/bots/HASH`, so equal files are stored once. To play, a bot's files are
restored into a temporary folder that mirrors the disk they came from, so relative paths still work.
"""

import hashlib
import os
import posixpath
import re
import shutil
import sys
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.parameters import Value
from yatzy_sim.game.schema import RulesDocument
from yatzy_sim.lineup.records import MANIFEST, EntrantRecord, RunOutline, StoredBot
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.files import file_digest, is_authors
from yatzy_sim.plugins.sources import BotFile, Command, Installed, Source
from yatzy_sim.support.arguments import JobOptions
from yatzy_sim.support.errors import InputError, quote
from yatzy_sim.support.files import (
    atomic_file,
    relative_path,
    remove_if_empty,
    temporary_folder,
    writing_to,
)

BOTS_FOLDER = "bots"
MAX_STORED_BYTES = 100_000_000  # for one bot

COPY_MAY_LACK = (
    "A run's copy of a bot lacks the files that the bot writes, only looks for, opens from "
    "compiled code, or had not yet needed. To store such files, name them in a `Path` parameter."
)

_HASH = re.compile("[0-9a-f]{64}")

# Where each restored path was at first, so that a run of a restored bot records the same places.
_originals: dict[Path, str] = {}


def store_bot(run: Path, record: EntrantRecord, entrant: Entrant) -> StoredBot | None:
    """Copy the files in the record into the run. A built-in bot or an object has none to copy."""
    source = entrant.source
    if not isinstance(source, BotFile | Installed | Command):
        return None
    paths = {key: path.absolute() for key, path in entrant.paths.items()}
    stored, room = [], MAX_STORED_BYTES
    may_store = _storable(source, paths.values())
    for name in sorted(record.files, key=lambda name: name not in source.modules):  # code first
        if (digest := record.files[name]) and may_store(name):
            size = _store_file(run, digest, source.modules.get(name, source.folder / name), room)
            if size is not None:
                stored.append(name)
                room -= size
    used = {name: Path(os.path.normpath(source.folder / name)) for name in record.files}
    # A restored bot is recorded at its original place, unless it now uses files from elsewhere.
    is_restored = all(used[name] in _originals for name, one in record.files.items() if one)
    place = _original if is_restored else Path.as_posix
    import_path = source.import_path or [Path(entry).absolute() for entry in sys.path]
    code = [used[name] for name in stored if _is_code(name)]
    return StoredBot(
        class_name=source.class_name,
        folder=place(source.folder),
        working_folder=place(source.working_folder or Path.cwd()),
        import_path=[
            place(folder)
            for folder in import_path
            if is_authors(folder) and any(file.is_relative_to(folder) for file in code)
        ],
        paths={key: place(path) for key, path in paths.items()},
        files=stored,
        file=source.file if isinstance(source, BotFile) else None,
        depth=source.depth if isinstance(source, BotFile) else None,
        entry_point=source.entry_point if isinstance(source, Installed) else None,
        command=_relative_words(source, stored) if isinstance(source, Command) else None,
    )


def _storable(source: Source, parameters: Iterable[Path]) -> Callable[[str], bool]:
    """A test of whether a bot's file may be stored: it must really lie in one of the bot's folders.

    For Python files, the folders of the modules that it imports count too. Hidden files never pass.
    """
    for_data = {path.resolve() for path in (source.folder, *parameters)}
    for_code = for_data | {(source.folder / name).resolve().parent for name in source.modules}
    if isinstance(source, BotFile) and source.depth is not None:
        for_code.add((source.folder / source.file).parents[source.depth])

    def may_store(name: str) -> bool:
        real = (source.folder / name).resolve()
        return not _is_hidden(*name.split("/"), real.name) and any(
            real.is_relative_to(folder) and not _is_hidden(*real.relative_to(folder).parts)
            for folder in (for_code if _is_code(name) else for_data)
        )

    return may_store


def _is_hidden(*parts: str) -> bool:
    return any(part.startswith(".") and part != ".." for part in parts)


def _is_code(name: str) -> bool:
    return name.lower().endswith(".py")


def _store_file(run: Path, digest: str, file: Path | bytes, room: int) -> int | None:
    """Store a file, and return its size. Return None if it is too large, or has changed."""
    copy = run / BOTS_FOLDER / digest
    if file_digest(copy) == digest:
        return size if (size := copy.stat().st_size) <= room else None
    content = b""
    with suppress(OSError):
        if isinstance(file, bytes) or file.stat().st_size <= room:
            content = file if isinstance(file, bytes) else file.read_bytes()
    # The hash of Python code is that of its text with LF line ends.
    for version in (content, content.replace(b"\r\n", b"\n")):
        if hashlib.sha256(version).hexdigest() == digest:
            with writing_to(run):
                copy.parent.mkdir(exist_ok=True)
                with atomic_file(copy, drafts=run) as written:
                    written.write(version)
            return len(version)
    return None


def _relative_words(source: Command, stored: list[str]) -> list[str]:
    """A program's command, with a relative path for each stored file that has an absolute one."""
    names = {word: relative_path(source.folder, source.folder / word) for word in source.words}
    return [
        f"./{names[word]}" if Path(word).is_absolute() and names[word] in stored else word
        for word in source.words
    ]


def _original(path: Path) -> str:
    return _originals.get(path, path.as_posix())


def unstored_files(record: EntrantRecord) -> list[str]:
    """The files that a stored bot reads, and of which the run has only the hash."""
    stored = set(record.stored.files if record.stored else ())
    return [name for name, digest in record.files.items() if digest and name not in stored]


def remove_unused(run: Path, records: Iterable[EntrantRecord]) -> None:
    """Delete the stored files that no entrant uses any more, such as those of a replaced bot."""
    used = {one.files.get(name) for one in records if one.stored for name in one.stored.files}
    for path in (run / BOTS_FOLDER).glob("*"):
        if _HASH.fullmatch(path.name) and path.name not in used:
            with suppress(OSError):
                path.unlink()
    remove_if_empty(run / BOTS_FOLDER)


def is_in_place(record: EntrantRecord) -> bool:
    """True if a stored bot's `argument` still names its original files, and none has changed."""
    assert record.stored
    if "@" in (record.argument or "") or Path(record.stored.working_folder) != Path.cwd():
        return False
    folder = Path(record.stored.folder)
    return all(one in (None, file_digest(folder / name)) for name, one in record.files.items())


def argument_in(run: Path, record: EntrantRecord) -> str | None:
    """What names a run's entrant on a command line: its stored copy, if the original has changed.

    A bot that has failed keeps its own name, so that it can be mended.
    """
    if record.stored and not record.failure and not is_in_place(record):
        return f"{run}@{record.name}"
    return record.argument


def check_copy(copy: Entrant, scores: list[int], run: RunOutline, timeout: float) -> None:
    """Warn unless a restored bot plays the run's first games as it did then."""
    from yatzy_sim.workers.context import play_games
    from yatzy_sim.workers.jobs import Workers

    rules = RulesDocument(run.rules, MANIFEST).rules(name="", source=MANIFEST)
    options, games = JobOptions(1, timeout, quiet=True), range(len(scores))
    with suppress(StrategyError), Workers([copy], rules, run.seed, options) as workers:
        if workers.backend.call(play_games, (0,), games).sum(axis=(0, 1)).tolist() == scores:
            return
    warnings.warn(
        f"{copy.target} does not play as it did in that run. {COPY_MAY_LACK}", stacklevel=2
    )


class Mirror:
    """A stored bot's files, restored into a temporary folder that lasts until Python exits."""

    def __init__(self, run: Path, record: EntrantRecord) -> None:
        assert record.stored
        self._run, self._record, self._stored = run, record, record.stored
        self._root = temporary_folder("yatzy-sim-").resolve()
        with writing_to(self._root):
            for folder in (self._stored.folder, self._stored.working_folder):
                self._mirrored(folder).mkdir(parents=True, exist_ok=True)
            problems = list(filter(None, map(self._restore, record.files)))
        if problems:
            more = " There are more." if problems[5:] else ""
            raise InputError(f"{record.name} cannot be restored. {' '.join(problems[:5])}{more}")

    def source(self) -> Source:
        """Where to load the bot from."""
        stored, folder = self._stored, self._mirrored(self._stored.folder)
        working_folder = self._mirrored(stored.working_folder)
        if stored.command:
            return Command(folder=folder, words=tuple(stored.command), first_code=self._record.code)
        if stored.entry_point:
            source: Source = Installed(
                folder=folder, entry_point=stored.entry_point, origin="a run"
            )
        elif stored.file in self._record.files:
            self._mirrored(stored.folder, *[".."] * min(stored.depth or 0, 999))  # to check it
            source = BotFile(folder=folder, file=str(stored.file), depth=stored.depth)
        else:
            raise self._damaged("it names no file to load")
        import_path = (*map(self._mirrored, stored.import_path), working_folder)
        return replace(source, working_folder=working_folder, import_path=import_path)

    def as_recorded(self, found: Entrant, record: EntrantRecord) -> Entrant:
        """Give the restored bot a record's name, and its parameter values as the defaults."""
        assert record.stored
        located = {key: self._mirrored(path) for key, path in record.stored.paths.items()}
        plain = {key: one for key, one in record.parameters.items() if key not in located}
        values: dict[str, Value] = found.read_values(plain)
        given = {key: one for key, one in values.items() if one != found.values.get(key)}
        values |= {key: Path(record.parameters.get(key, "")) for key in located}
        parameters = {
            key: replace(parameter, default=values.get(key, parameter.default))
            for key, parameter in found.description.parameters.items()
        }
        description = replace(found.description, name=record.name, parameters=parameters)
        return replace(found, description=description, given=given, located=located, is_stored=True)

    def _restore(self, name: str) -> str:
        """Copy one file into the mirror. Return a sentence about what is wrong, or ""."""
        stored, digest = self._stored, self._record.files[name]
        target = self._mirrored(stored.folder, name)
        target.parent.mkdir(parents=True, exist_ok=True)
        if digest is None:  # the bot writes this file
            return ""
        if not _HASH.fullmatch(digest):
            raise self._damaged(f"{quote(digest)} is no hash")
        # A file that was not stored may be where it was, or have moved with the working folder.
        original = Path(os.path.normpath(Path(stored.folder, name)))
        places = [original, Path(relative_path(Path(stored.working_folder), original))]
        problem = f"Its file {original} is not stored in the run, and is gone or has changed."
        if name in stored.files:
            places = [copy := self._run / BOTS_FOLDER / digest]
            problem = (
                f"Its stored {name} is {'damaged' if copy.exists() else 'missing'}: {copy}. If you "
                "have the original, continue the run with it, which stores it again."
            )
        for place in places:
            if file_digest(place) == digest:
                shutil.copyfile(place, target)
                target.chmod(0o700)  # it may be a program
                return ""
        return problem

    def _mirrored(self, *parts: str) -> Path:
        """Where a path of the original disk is in the mirror. A drive becomes a folder."""
        original = ""
        for part in parts:
            original = part if re.match("/|[A-Za-z]:/", part) else posixpath.join(original, part)
        inside = re.sub("^([A-Za-z]):", r"\1", original).lstrip("/")
        path = Path(os.path.normpath(self._root / inside))
        if "\0" in inside or not path.is_relative_to(self._root):
            raise self._damaged(f"the path {quote(original)} leads outside its copy")
        _originals[path] = posixpath.normpath(original)
        return path

    def _damaged(self, problem: str) -> InputError:
        return InputError(f"{self._run / MANIFEST} is damaged at {self._record.name}: {problem}.")
