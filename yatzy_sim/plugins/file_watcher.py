"""Noting, in a bot's own process, each file of its author's that it imports or opens."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from yatzy_sim.plugins.authors_files import (
    MAX_FILES,
    Files,
    file_digest,
    is_authors,
    library_folders,
    name_from,
    source_digest,
)

_REPLACING = os.O_TRUNC | os.O_APPEND | os.O_EXCL | os.O_WRONLY
_MOST_WRITTEN = MAX_FILES // 10  # a bot may log to a new file in every game

# For each audit event that names a file, which of its arguments does.
_EVENTS = {"open": 0, "import": 1, "ctypes.dlopen": 0, "sqlite3.connect": 0, "os.rename": 1}


class FileWatcher:
    """The files that one bot has used, by their paths from its `folder`."""

    def __init__(self, folder: Path, home: Path | None) -> None:
        # Finding these folders imports modules, so it must happen before any import is watched.
        library_folders()
        self.folder = folder
        self.home = home
        self.files: Files = {}
        self.sources: dict[str, bytes] = {}  # the modules among them, as they were imported
        self._unreported: list[tuple[str, str | None]] = []
        self._written: set[str] = set()
        self._writable: dict[str, Path] = {}  # only their content tells whether they were written
        self._busy = threading.local()

    def watch(self) -> None:
        """Note the files that this process opens, from now to its end."""
        sys.addaudithook(self._hear)

    @contextmanager
    def importing(self, sources: Mapping[str, bytes]) -> Iterator[None]:
        """Have the author's modules compiled from `sources`, or else from their files.

        Python would trust a .pyc file after an edit that keeps the size and the second.
        """
        usual: Callable[..., CodeType | None] = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, module: str) -> CodeType | None:
            path = Path(loader.path).absolute()
            if not is_authors(path, self.home):
                return usual(loader, module)
            name = name_from(self.folder, path)
            source = self.sources[name] = sources[name] if name in sources else path.read_bytes()
            self.note(name, source_digest(source))
            return compile(source, loader.path, "exec", dont_inherit=True)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
        try:
            yield
        finally:
            SourceFileLoader.get_code = usual  # type: ignore[method-assign]

    def note(self, name: str, digest: str | None) -> None:
        if self.files.get(name, "") not in (None, digest):
            self.files[name] = digest
            self._unreported.append((name, digest))

    def settle(self) -> None:
        """Take each writable file that has changed for one that the bot writes."""
        self._busy.now = True
        for name, path in list(self._writable.items()):
            logs = (Path(f"{path}-{kind}") for kind in ("wal", "journal"))  # a database's
            if any(log.exists() and log.stat().st_size for log in logs) or file_digest(
                path
            ) != self.files.get(name, ""):
                self._written.add(name)
                self.note(name, None)
                del self._writable[name]
        self._busy.now = False

    def news(self) -> list[tuple[str, str | None]]:
        """What was noted since the last call, in order."""
        self.settle()
        news, self._unreported = self._unreported, []
        return news

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or getattr(self._busy, "now", False):
            return
        self._busy.now = True  # hashing a file opens it too
        with suppress(TypeError, ValueError, OSError):  # a descriptor, or no path at all
            writable = event == "sqlite3.connect" or (event == "open" and arguments[2] & os.O_RDWR)
            written = event == "os.rename" or (event == "open" and arguments[2] & _REPLACING)
            self._use(os.fsdecode(arguments[_EVENTS[event]]), bool(written), bool(writable))
        self._busy.now = False

    def _use(self, given: str, written: bool, writable: bool) -> None:
        if not (found := _locate(given, os.getcwd(), self.folder, self.home)):  # noqa: PTH109
            return
        path, name = found
        if written:
            self._written.add(name)
            if name in self.files or len(self._written) <= _MOST_WRITTEN:
                self.note(name, None)
        # A module is left out, since a traceback reads it again, perhaps after an edit.
        elif not any(name in known for known in (self._written, self._writable, self.sources)):
            if digest := file_digest(path):
                self.note(name, digest)
            if writable and path.name != ":memory:":
                self._writable[name] = path


@lru_cache(maxsize=MAX_FILES)  # a bot may open a file at every move
def _locate(given: str, working: str, folder: Path, home: Path | None) -> tuple[Path, str] | None:
    """The path and the name of an author's file, from a path or a database's URI."""
    is_uri = given.startswith("file:")
    path = Path(working, given.removeprefix("file:").partition("?")[0] if is_uri else given)
    if ".." in path.parts:  # behind a link, it leads elsewhere than it reads
        path = path.parent.resolve() / path.name
    return (path, name_from(folder, path)) if is_authors(path, home) else None
