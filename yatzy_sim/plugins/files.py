"""Telling which files are a bot author's own, and noting those that a bot uses.

A bot counts as changed if one of these files changes, and they are what a cluster is sent. Only
the files that Python opens can be noted, and not those that compiled code or a program opens.
"""

import glob
import hashlib
import os
import stat
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from yatzy_sim.bots.errors import UnusableBotError
from yatzy_sim.support.files import cache_folder
from yatzy_sim.support.paths import full_path, relative_path
from yatzy_sim.support.system import system_folders

MAX_FILES = 10_000

# For each file, its path from the bot's folder and its SHA-256. The hash is None if the bot writes
# the file itself.
Files = dict[str, str | None]

_INSTALLED = {"site-packages", "dist-packages"}
_BOOKKEEPING = ("__pycache__", ".egg-info", ".dist-info")
_CLUTTER = ("__pycache__", "Thumbs.db", "desktop.ini")

_RESULT_FILES = ("run.json", "league.json", "tune.json")

_REPLACING = os.O_TRUNC | os.O_APPEND | os.O_EXCL | os.O_WRONLY
_MOST_WRITTEN = MAX_FILES // 10  # a bot may log to a new file in every game

# The audit events that name a file, each with the index of that argument.
_EVENTS = {"open": 0, "import": 1, "ctypes.dlopen": 0}


class ChangedFileError(UnusableBotError):
    """A file changed while a bot that reads it was playing."""


def is_authors(path: Path, home: Path | None = None) -> bool:
    """True if a file belongs to neither Python, a library nor the system.

    A file under the bot's `home` is the author's even if that folder lies among the libraries.
    """
    if any(part.endswith(_BOOKKEEPING) for part in path.parts):
        return False
    if home and home.name not in _INSTALLED and path.is_relative_to(home):
        return not _INSTALLED.intersection(path.relative_to(home).parts) and not any(
            path.is_relative_to(folder) and folder.is_relative_to(home) and folder != home
            for folder in library_folders()
        )
    in_library = any(map(path.is_relative_to, library_folders()))
    return not in_library and not _INSTALLED.intersection(path.parts)


def is_own_module(name: str | None) -> bool:
    """True for the running script, and for a loaded Python module that is not a library's."""
    module = sys.modules.get(name or "")
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return name == "__main__" or (isinstance(file, str) and _is_own_file(str(name), file))


@cache
def _is_own_file(module: str, file: str) -> bool:
    path = Path(file).absolute()
    if path.suffix != ".py" or not is_authors(path):
        return False
    # `pip install --target` can put a library anywhere, but always with a record beside it.
    top = module.partition(".")[0]
    beside = [folder.parent for folder in path.parents if folder.name == top] or [path.parent]
    return not any(beside[-1].glob(f"{glob.escape(top)}-*.dist-info"))


@cache
def library_folders() -> list[Path]:
    """The folders of Python, of the system and of this package, which hold no author's files."""
    package = Path(__file__).parents[1]
    strategies = package / "strategies"
    return [
        *(Path(sysconfig.get_path(kind)) for kind in ("stdlib", "platstdlib")),
        *system_folders(),
        package,
        strategies if strategies.is_dir() else package.with_name("strategies"),  # as in a checkout
        cache_folder(),
    ]


def authors_import_path() -> tuple[Path, ...]:
    """The folders of `sys.path` that hold no libraries."""
    folders = dict.fromkeys(full_path(Path(entry)) for entry in sys.path)
    return tuple(filter(is_authors, folders))


def source_digest(source: bytes) -> str:
    """The hash of Python code. Line ends do not count, since git changes them between systems."""
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()


def file_digest(path: Path) -> str | None:
    """The hash of a file as it is now, or None if there is no such file to read."""
    try:
        status = path.stat()
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return _digest(path, version) if stat.S_ISREG(status.st_mode) else None
    except (OSError, ValueError):
        return None


@lru_cache(maxsize=MAX_FILES)
def _digest(path: Path, version: object) -> str:
    if path.suffix.lower() == ".py":
        return source_digest(path.read_bytes())
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_under(path: Path, *, with_libraries: bool = True) -> Iterator[Path]:
    """The file, or all those in the folder, except hidden files, clutter and folders of results."""

    def is_left_out(folder: Path) -> bool:
        is_library = folder.name == "node_modules" or os.path.exists(folder / "pyvenv.cfg")  # noqa: PTH110
        return is_result(folder) or (is_library and not with_libraries)

    if path.is_file():
        yield path
    for folder, inner, names in os.walk(path, followlinks=True):
        inner[:] = [name for name in _visible(inner) if not is_left_out(Path(folder, name))]
        yield from (Path(folder, name) for name in _visible(names))


def is_result(folder: Path) -> bool:
    """True for the folder of a run, a league or a tuning, which is known by its JSON file."""
    for name in _RESULT_FILES:
        with suppress(OSError, ValueError):
            if b'"format_version"' in (folder / name).read_bytes():
                return True
    return False


def _visible(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith(".") and name not in _CLUTTER)


def add_files(known: Files, seen: Mapping[str, str | None], bot: str) -> None:
    """Add the files that a bot has just read to those known, and refuse any that has changed."""
    for name, digest in seen.items():
        before = known.setdefault(name, digest)
        if digest is None:
            known[name] = None
        elif before not in (None, digest):
            raise ChangedFileError(
                f"{name} changed while {bot} was playing, so play stops before two bots get mixed."
            )
    if len(known) > MAX_FILES:
        raise UnusableBotError(f"{bot} uses more than {MAX_FILES:,} files, which is the limit.")


class UsedFile(NamedTuple):
    """One file that a bot has used, as its worker reports it."""

    name: str
    digest: str | None
    is_module: bool


@dataclass
class UsedFiles:
    """The files that a bot has used so far, and which of them it has imported."""

    hashes: Files = field(default_factory=dict)
    modules: set[str] = field(default_factory=set)

    def add(self, file: UsedFile, bot: str) -> None:
        add_files(self.hashes, {file.name: file.digest}, bot)
        if file.is_module:
            self.modules.add(file.name)


class FileWatcher:
    """Notes the files that one bot imports or opens, by their paths from its `folder`."""

    def __init__(self, folder: Path, home: Path | None) -> None:
        # Finding these folders imports modules, so it must happen before any import is watched.
        library_folders()
        self.folder = folder
        self.home = home
        self.files: Files = {}
        self.sources: dict[str, bytes] = {}  # the code of its modules, as it was imported
        self._unreported: list[UsedFile] = []
        self._written: set[str] = set()
        self._busy = threading.local()

    def watch_opens(self) -> None:
        """Note the files that this process opens from now on. This cannot be undone."""
        sys.addaudithook(self._hear)

    @contextmanager
    def importing(self, sources: Mapping[str, bytes]) -> Iterator[None]:
        """Compile the author's modules from `sources`, or else from their files, never from .pyc.

        Python would trust a stale .pyc file after an edit that keeps the size and the second.
        """
        usual: Callable[..., CodeType | None] = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, module: str) -> CodeType | None:
            path = Path(loader.path).absolute()
            if not is_authors(path, self.home):
                return usual(loader, module)
            name = relative_path(self.folder, path)
            source = self.sources[name] = sources[name] if name in sources else path.read_bytes()
            self._note(name, source_digest(source), is_module=True)
            return compile(source, loader.path, "exec", dont_inherit=True)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
        try:
            yield
        finally:
            SourceFileLoader.get_code = usual  # type: ignore[method-assign]

    def news(self) -> list[UsedFile]:
        """The files that have been noted since the last call, in order."""
        news, self._unreported = self._unreported, []
        return news

    def _note(self, name: str, digest: str | None, *, is_module: bool = False) -> None:
        if self.files.get(name, "") is not None and (
            is_module or self.files.get(name, "") != digest
        ):
            self.files[name] = digest
            self._unreported.append(UsedFile(name, digest, is_module))

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or getattr(self._busy, "now", False):
            return
        self._busy.now = True  # hashing a file opens it too
        with suppress(TypeError, ValueError, OSError):  # the argument may not be a path
            flags = arguments[2] if event == "open" else os.O_RDONLY
            self._use(os.fsdecode(arguments[_EVENTS[event]]), flags)
        self._busy.now = False

    def _use(self, given: str, flags: int) -> None:
        if not (found := _locate(given, os.getcwd(), self.folder, self.home)):  # noqa: PTH109
            return
        path, name = found
        if flags & _REPLACING:
            self._written.add(name)
            if name in self.files or len(self._written) <= _MOST_WRITTEN:
                self._note(name, None)
        # A module is not hashed again, because a traceback may read it after an edit.
        elif not (flags & os.O_RDWR or name in self._written or name in self.sources) and (
            digest := file_digest(path)
        ):
            self._note(name, digest)


@lru_cache(maxsize=MAX_FILES)  # a bot may open a file at every move
def _locate(given: str, working: str, folder: Path, home: Path | None) -> tuple[Path, str] | None:
    """The full path and the key of a file, or None if it is not the author's."""
    if given == os.devnull:
        return None
    path = Path(working, given)
    if ".." in path.parts:  # after a link, ".." leads to the parent of the link's target
        path = path.parent.resolve() / path.name
    return (path, relative_path(folder, path)) if is_authors(path, home) else None
