"""Writing files whole or not at all, and the user's cache and data folders."""

import itertools
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from yatzy_sim.support.errors import InputError

DRAFT_PREFIX = ".draft-"

Out = str | os.PathLike[str] | None


@contextmanager
def atomic_file(path: Path, drafts: Path | None = None) -> Iterator[BinaryIO]:
    """A file that appears at `path` only once it is complete and on the disk."""
    draft = (drafts or path.parent) / f"{DRAFT_PREFIX}{os.getpid()}-{os.urandom(8).hex()}"
    clear_drafts(draft.parent)
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def clear_drafts(folder: Path) -> None:
    """Remove the drafts that killed processes have left in a folder."""
    with suppress(OSError):
        for draft in folder.glob(f"{DRAFT_PREFIX}*"):
            import psutil

            writer = re.match(r"(\d{1,9})-", draft.name.removeprefix(DRAFT_PREFIX))
            if not (writer and psutil.pid_exists(int(writer[1]))):
                draft.unlink(missing_ok=True)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn a failure to write, such as a full disk, into a message that names the place."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror or error}.") from None


def check_not_a_file(folder: Path) -> None:
    with writing_to(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, and --out needs a folder.")


def check_unused(file: str | os.PathLike[str], option: str = "--out") -> None:
    if not os.fspath(file).strip():
        raise InputError(f"{option} needs the name of a file.")
    if os.path.lexists(file):
        raise InputError(f"{file} exists already, and is left as it is. Choose another {option}.")


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """An `atomic_file` that replaces nothing, in a folder that is made if need be."""
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(path) as file:
            yield file
            check_unused(path)


def check_writable(folder: Path) -> None:
    """Make the folder if need be, and see that it takes a file."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


def write_own_text(path: Path, text: str, before: str) -> Path:
    """Write over what was written `before`. If anything else is there, take a name like a-2.txt."""
    is_own = before and path.is_file() and path.read_bytes() == before.encode()
    if is_own and text == before:
        return path
    others = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    if not is_own and os.path.lexists(path):
        path = next(other for other in others if not os.path.lexists(other))
    with atomic_file(path) as file:
        file.write(text.encode())
    return path


def new_folder(parent: Path, kind: str) -> Path:
    """Create a folder that nobody else has, named for the time."""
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


def cache_folder() -> Path:
    if chosen := os.environ.get("YATZY_SIM_CACHE"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_cache_path

    return user_cache_path("yatzy-sim", appauthor=False)


def data_folder() -> Path:
    """For what must outlast the cache, which people feel free to delete."""
    from platformdirs import user_data_path

    chosen = os.environ.get("YATZY_SIM_DATA") or user_data_path("yatzy-sim", appauthor=False)
    return Path(chosen).expanduser().absolute()
