"""Which files are a bot author's own, and what they hold."""

import glob
import hashlib
import os
import stat
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from itertools import filterfalse
from pathlib import Path
from types import ModuleType

from yatzy_sim.bots.errors import UnusableBotError
from yatzy_sim.support.files import cache_folder

MAX_FILES = 10_000

# A file's path from the bot's folder -> its SHA-256, or None for one that the bot writes itself.
Files = dict[str, str | None]

_INSTALLED = {"site-packages", "dist-packages"}
_BOOKKEEPING = ("__pycache__", ".egg-info", ".dist-info")
_CLUTTER = ("__pycache__", "Thumbs.db", "desktop.ini")
_SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share", "/var/cache", "~/.cache")

# What the files that we write have near their start or end.
_RESULT_MARKS = {
    ".csv": b"rank,name,status,games,mean,ci95",
    ".parquet": b"yatzy_sim",
    ".png": b"yatzy-sim",
    ".svg": b"yatzy-sim",
}
_MARK_WITHIN = 2_000  # bytes


class ChangedFileError(UnusableBotError):
    """A bot has read two versions of one file in a run."""


def is_authors(path: Path, home: Path | None = None) -> bool:
    """Is the file neither Python's, a library's nor the system's? A bot's `home` may lie there."""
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
    """Is it the script, or a loaded module of Python code that is no library's?"""
    module = sys.modules.get(name or "")
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return name == "__main__" or (isinstance(file, str) and _is_own_file(str(name), file))


@cache
def _is_own_file(module: str, file: str) -> bool:
    path = Path(file).absolute()
    if path.suffix != ".py" or not is_authors(path):
        return False
    # `pip install --target` leaves a library anywhere, but with its record beside it.
    top = module.partition(".")[0]
    beside = [folder.parent for folder in path.parents if folder.name == top] or [path.parent]
    return not any(beside[-1].glob(f"{glob.escape(top)}-*.dist-info"))


@cache
def library_folders() -> list[Path]:
    """The folders of Python, of the system and of this package, which hold no author's files."""
    package = Path(__file__).parents[1]
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    return [
        *(Path(sysconfig.get_path(kind)) for kind in ("stdlib", "platstdlib")),
        *(prefix / part for prefix in prefixes for part in ("bin", "lib", "share", "ssl")),
        *(Path(os.path.expanduser(folder)) for folder in _SYSTEM),  # noqa: PTH111 (never raises)
        package,
        *[package.with_name("strategies")] * (not (package / "strategies").is_dir()),  # a checkout
        cache_folder(),
    ]


def name_from(folder: Path, path: Path) -> str:
    """What a file is called in `Files`. Links are not followed, so that a new target shows."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def source_digest(source: bytes) -> str:
    """The hash of Python code, less its line ends: a checkout on another system is the same bot."""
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


def files_under(path: Path) -> Iterator[Path]:
    """The file, or all those in the folder, except hidden files, clutter and our own results."""
    if path.is_file():
        yield path
    for folder, inner, names in os.walk(path, followlinks=True):
        inner[:] = [name for name in _visible(inner) if not is_result(Path(folder, name))]
        files = (Path(folder, name) for name in _visible(names))
        yield from filterfalse(is_result, files)


def is_result(path: Path) -> bool:
    """True for a run, tuning, chart, table of standings or file of moves that we have written."""
    with suppress(OSError):
        if path.is_dir():
            is_run = (path / "run.json").is_file() and (path / "games").is_dir()
            return is_run or ((path / "tune.json").is_file() and (path / ".lock").is_file())
        if path.suffix.lower() in _RESULT_MARKS and path.is_file():
            with path.open("rb") as file:
                start = file.read(_MARK_WITHIN)
                file.seek(max(0, path.stat().st_size - _MARK_WITHIN))
                return _RESULT_MARKS[path.suffix.lower()] in start + file.read()
    return False


def _visible(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith(".") and name not in _CLUTTER)


def add_files(known: Files, seen: Mapping[str, str | None], bot: str) -> None:
    """Add what a bot has just read to what it had read before, which must agree."""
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
