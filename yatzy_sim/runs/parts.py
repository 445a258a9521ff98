"""The Parquet files of a run. A file's name says which games it holds, and its checksum."""

import re
import zlib
from pathlib import Path
from typing import NamedTuple

_NAME = re.compile(r"(\d+)-(\d+)\.([0-9a-f]{8})\.parquet")


class Part(NamedTuple):
    """One Parquet file of a run."""

    path: Path
    games: range


def part_name(games: range, content: bytes) -> str:
    return f"{games[0]:010}-{games[-1]:010}.{zlib.crc32(content):08x}.parquet"


def find_parts(folder: Path) -> tuple[list[Part], list[Path]]:
    """The sound parts in a folder, in order, and the parts that are damaged or repeat games."""
    sound: list[Part] = []
    damaged = []
    for path in sorted(folder.glob("*.parquet")):
        if named := _NAME.fullmatch(path.name):
            games = range(int(named[1]), int(named[2]) + 1)
            repeats = sound and games.start < sound[-1].games.stop
            if not repeats and zlib.crc32(path.read_bytes()) == int(named[3], 16):
                sound.append(Part(path, games))
            else:
                damaged.append(path)
    return sound, damaged
