"""Storing solved tables on disk. A damaged or outdated file is treated as missing."""

import mmap
import struct
import zlib
from pathlib import Path

import numpy as np

from yatzy_sim.game.rules import Rules
from yatzy_sim.solver.layout import VALUE_BYTES, value_count
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import NoTableError
from yatzy_sim.support.files import atomic_file, cache_folder

TABLE_FORMAT = 1  # raise it when the layout or the meaning of the values changes

# Above this a table is built only on request, and is shared by memory map rather than read.
LARGE_BYTES = 128_000_000
MAX_FREE_BOXES = 22  # without forced order, n boxes make 2**n slots

_HEADER = struct.Struct("<32sII24x")  # the rules' digest, the format, the values' CRC-32


def table_bytes(rules: Rules) -> int:
    return value_count(rules) * VALUE_BYTES


def is_within(rules: Rules, most_bytes: int) -> bool:
    """True if the rules have few enough boxes to solve, and a table of at most `most_bytes`."""
    has_few_boxes = len(rules.boxes) <= MAX_FREE_BOXES or rules.forced_order
    return has_few_boxes and table_bytes(rules) <= most_bytes


def check_listable(rules: Rules, refusal: str) -> None:
    """Raise an error that starts with `refusal` if the rules have too many states to list."""
    if not is_within(rules, LARGE_BYTES):
        raise NoTableError(
            f"{refusal} {rules.name}: it has {len(rules.boxes)} boxes and {value_count(rules):,} "
            f"states, and the limits are {MAX_FREE_BOXES} and {LARGE_BYTES // VALUE_BYTES:,}."
        )


def table_path(rules: Rules, kind: str = "table") -> Path:
    return cache_folder() / f"{kind}-{TABLE_FORMAT}-{rules.digest[:24]}.bin"


def read_values(rules: Rules, path: Path, size: int) -> Floats | None:
    try:
        with path.open("rb") as file:
            content = (
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                if size > LARGE_BYTES
                else file.read(_HEADER.size + size + 1)
            )
    except (OSError, ValueError):
        return None
    if len(content) != _HEADER.size + size:
        return None
    values = np.frombuffer(content, np.float32, offset=_HEADER.size)
    return values if content[: _HEADER.size] == _header(rules, values) else None


def write_values(rules: Rules, path: Path, values: Floats) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_file(path) as file:
        file.write(_header(rules, values))
        file.write(values.data)


def _header(rules: Rules, values: Floats) -> bytes:
    return _HEADER.pack(bytes.fromhex(rules.digest), TABLE_FORMAT, zlib.crc32(values.data))
