"""Reading text files, writing files atomically, and finding the user's cache and data folders.

A draft is the temporary file that an atomic write renames once it is complete.
"""

import atexit
import errno
import itertools
import math
import os
import re
import shutil
import socket
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from yatzy_sim.support.errors import InputError, quote

DRAFT_PREFIX = ".draft-yatzy-sim-"
MAX_FILE_BYTES = 65_536

Out = str | os.PathLike[str] | None

_DRAFT = re.compile(rf"{re.escape(DRAFT_PREFIX)}([0-9a-f]{{8}})-(\d{{1,9}})-[0-9a-f]{{16}}")
_ABANDONED_AFTER = 7 * 24 * 3600  # seconds
_RETRY_SECONDS = (0, 0.02, 0.1, 0.3, 0.5, 1)
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # the last accepts any bytes

_own_drafts: set[Path] = set()


@contextmanager
def atomic_file(path: Path, drafts: Path | None = None) -> Iterator[BinaryIO]:
    """A file that appears at `path` only once it is complete and on the disk."""
    draft = _new_draft(drafts or path.parent)
    clear_drafts(draft.parent)
    _own_drafts.add(draft)
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()
        _own_drafts.discard(draft)


def _new_draft(folder: Path) -> Path:
    return folder / f"{DRAFT_PREFIX}{_machine()}-{os.getpid()}-{os.urandom(8).hex()}"


def _replace(draft: Path, path: Path) -> None:
    """Rename a draft. Windows refuses while a program, such as a virus scanner, has either open."""
    for pause in _RETRY_SECONDS:
        time.sleep(pause)
        with suppress(PermissionError):
            draft.replace(path)
            return
    cause = f"{path.name} is open in another program, or is read-only. Close it, and try again"
    raise PermissionError(errno.EACCES, cause)


def remove_own_drafts() -> None:
    """Remove the files that this process is still writing, before it exits abruptly."""
    for draft in list(_own_drafts):
        with suppress(OSError):
            draft.unlink()


def clear_drafts(folder: Path) -> None:
    """Remove the drafts that killed processes have left in a folder.

    A process on another machine cannot be seen, so its draft stays until it is a week old.
    """
    with suppress(OSError):
        for draft in folder.glob(f"{DRAFT_PREFIX}*"):
            if named := _DRAFT.fullmatch(draft.name):
                import psutil

                is_killed = named[1] == _machine() and not psutil.pid_exists(int(named[2]))
                if is_killed or time.time() - draft.stat().st_mtime > _ABANDONED_AFTER:
                    draft.unlink(missing_ok=True)


def _machine() -> str:
    """A short name for this machine, or container, within which process ids are unique."""
    namespace = Path("/proc/self/ns/pid")
    container = namespace.stat().st_ino if namespace.exists() else 0
    return f"{zlib.crc32(f'{socket.gethostname()} {container}'.encode()):08x}"


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Convert a failure to write, such as a full disk, to an `InputError` that names the path."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror or error}.") from None


def as_path(value: object, name: str) -> Path:
    """An argument as a path. `name` is what an error calls the argument."""
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise InputError(f"{name} must be a path, not {quote(value)}.")
    return Path(value)


def check_not_a_file(folder: Path) -> None:
    with writing_to(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, and --out needs a folder.")


def check_writable(folder: Path) -> None:
    """Create the folder if needed, and raise `InputError` unless a file can be written in it."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        # `tempfile` is no use here: on Windows, it tries a folder that is denied for ever.
        (draft := _new_draft(folder)).touch()
        draft.unlink()


def new_folder(parent: Path, kind: str) -> Path:
    """Create a new folder whose name is `kind` and the current time."""
    name = f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}"
    with writing_to(parent):
        parent.mkdir(parents=True, exist_ok=True)
        for attempt in itertools.count(1):
            path = parent / (name if attempt == 1 else f"{name}-{attempt}")
            try:
                path.mkdir()
                break
            except FileExistsError:
                continue
    return path


def temporary_folder(prefix: str) -> Path:
    """Create a folder that lasts until Python exits."""
    path = tempfile.mkdtemp(prefix=prefix)
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return Path(path)


def cache_folder() -> Path:
    if chosen := os.environ.get("YATZY_SIM_CACHE"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_cache_path

    return user_cache_path("yatzy-sim", appauthor=False)


def data_folder() -> Path:
    """The folder for data that must not be lost when someone deletes the cache."""
    from platformdirs import user_data_path

    chosen = os.environ.get("YATZY_SIM_DATA") or user_data_path("yatzy-sim", appauthor=False)
    return Path(chosen).expanduser().absolute()


def read_text(path: Path, most_bytes: int = MAX_FILE_BYTES) -> str:
    """Read a text file that a user wrote, in any of the common encodings."""
    from charset_normalizer import from_bytes  # slow to import, and built-in rules do not need it

    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > most_bytes:
        raise InputError(f"{path} is too large: the limit is {most_bytes:,} bytes.")
    # These options turn off guessing from the content, which misreads a euro sign or a BOM.
    readings = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )
    text = str(readings.best())
    return text.replace("\r\n", "\n").replace("\r", "\n")
