"""Becoming the one writer of a folder of results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import check_not_a_file, writing_to

LOCK = ".lock"
_HARMLESS = (LOCK, ".draft-", ".DS_Store", "Thumbs.db", "desktop.ini")


@contextmanager
def locked_folder(
    path: Path, kind: str, file: str, read: Callable[[Path], object]
) -> Iterator[None]:
    """Lock a folder that is new, empty, or a `kind` of result whose `file` passes `read(path)`."""
    with writing_to(path):
        check_not_a_file(path)
        if (path / file).exists():
            read(path)  # before the lock file is put among somebody else's things
        elif path.is_dir():
            _check_empty(path, kind)
        path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path / LOCK, timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another command is writing to {path}. Let it finish, or choose another --out."
            ) from None
    try:
        yield
    finally:
        lock.release()


def _check_empty(path: Path, kind: str) -> None:
    for entry in sorted(path.iterdir()):
        unused = entry.name == "games" and entry.is_dir() and not any(entry.iterdir())
        if not unused and not entry.name.startswith(_HARMLESS):
            raise InputError(
                f"{path} is not a {kind}, and holds other things, such as {entry.name}. "
                "Choose a new or empty folder for --out."
            )
