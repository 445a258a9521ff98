"""Writing the files that users get, without ever replacing one that they wrote or edited."""

import itertools
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import as_path, atomic_file, writing_to
from yatzy_sim.support.runtime import log

_SIGNED = (".html", ".svg", ".png", ".pdf")  # readers of these ignore a comment at the end


def may_replace(path: Path, *own: bytes) -> bool:
    """True if writing to `path` destroys nothing of a user's. Every output is subject to this.

    That is so if there is no file, if it holds one of our `own` contents, or if it ends with our
    signature, which shows that nobody has renamed or edited it since it was written.
    """
    if not os.path.lexists(path):
        return True
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            content = path.read_bytes()
            body = content.rpartition(b"\n<!--")[0]
            return (bool(content) and content in own) or content == _signed(path, body)
    return False


def _signed(path: Path, content: bytes) -> bytes:
    checksum = zlib.crc32(os.fsencode(path.name) + content)
    return content + b"\n<!-- Written by yatzy-sim: %08x -->\n" % checksum


def write_output(path: Path, content: bytes, before: bytes = b"") -> Path:
    """Write a file for the user, and return its path. `before` is what was last written there.

    If the file that is there may not be replaced, the new one gets another name, such as a-2.txt.
    """
    others = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    with writing_to(path):
        free = path
        if not may_replace(path, content, before):
            free = next(other for other in others if may_replace(other, content))
            log.info(f"{path} is not as yatzy-sim wrote it, so it is kept. See {free.name}.")
        free.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(free) as file:
            file.write(_signed(free, content) if free.suffix in _SIGNED else content)
    return free


def check_unused(file: str | os.PathLike[str], option: str = "--out") -> None:
    as_path(file, option.lstrip("-"))
    if not os.fspath(file).strip():
        raise InputError(f"{option} needs the name of a file.")
    if os.path.lexists(file):
        raise InputError(f"{file} exists already, and is left as it is. Choose another {option}.")


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """An `atomic_file` that refuses to overwrite a file, and creates its folder if needed."""
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(path) as file:
            yield file
            check_unused(path)
