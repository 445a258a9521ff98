"""The Parquet files of a run. A file's name says which games it holds, and its checksum."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from yatzy_sim.runs.columns import column_types
from yatzy_sim.runs.manifest import Manifest
from yatzy_sim.runs.parquet import Footer, first_names, read_footer
from yatzy_sim.runs.stamps import Stamp, stamp_differences, stamp_of
from yatzy_sim.support.errors import InputError

_NAME = re.compile(r"(\d+)-(\d+)\.([0-9a-f]{8})\.parquet")


class Part(NamedTuple):
    """One Parquet file of a run."""

    path: Path
    games: range


def part_name(games: range, content: bytes) -> str:
    return f"{games[0]:010}-{games[-1]:010}.{zlib.crc32(content):08x}.parquet"


def part_files(run: Path, folder: str) -> list[Path]:
    """The files in an entrant's folder that are named as parts, in the order of their games."""
    files = (run / "games" / folder).glob("*.parquet")
    return sorted(path for path in files if _NAME.fullmatch(path.name))


def find_parts(run: Path, manifest: Manifest, folder: str) -> tuple[list[Part], list[Path]]:
    """The sound parts of a folder in order, and the damaged ones. A foreign part is refused."""
    sound: list[Part] = []
    damaged, wanted = [], stamp_of(manifest, folder)
    for path in part_files(run, folder):
        named = _NAME.fullmatch(path.name)
        assert named
        part, content = Part(path, range(int(named[1]), int(named[2]) + 1)), path.read_bytes()
        is_whole, footer = zlib.crc32(content) == int(named[3], 16), read_footer(content)
        # A foreign part that was saved over one of the run's own has the wrong checksum too.
        if footer and (stamp := _stamp_in(footer)):
            reasons = stamp_differences(stamp, wanted, part.games)
        else:
            reasons = _unstamped_faults(part, footer, manifest) if footer and is_whole else iter(())
        if reason := next(reasons, None):
            raise InputError(
                f"{path} does not belong to this run: {reason}. "
                "Move it away, or put run.json right. Nothing has been changed."
            )
        if not (footer and is_whole):
            damaged.append(path)
            continue
        if sound and part.games.start < sound[-1].games.stop:
            raise InputError(
                f"{path} repeats games of {sound[-1].path.name}, so one of them does not belong to "
                "this run. Move that away. Nothing has been changed."
            )
        sound.append(part)
    return sound, damaged


def stray_files(run: Path, manifest: Manifest) -> list[Path]:
    """What lies under `games/` and is no part of the run, but would be read by other programs."""
    folders = {record.folder for record in manifest.strategies}
    strays = []
    for entry in _visible(run / "games"):
        if entry.name in folders and entry.is_dir():
            strays += [path for path in _visible(entry) if not _NAME.fullmatch(path.name)]
        elif entry.is_file() or _visible(entry):
            strays.append(entry)
    return strays


def _visible(folder: Path) -> list[Path]:
    """The entries that Parquet readers look at: those with no dot or underscore in front."""
    return sorted(folder.glob("[!._]*"))


def _stamp_in(footer: Footer) -> Stamp | None:
    with suppress(msgspec.MsgspecError, UnicodeError):
        return msgspec.json.decode(footer.stamp or b"", type=Stamp)
    return None


def _unstamped_faults(part: Part, footer: Footer, manifest: Manifest) -> Iterator[str]:
    """Why a part that has no stamp cannot be one that the run got in format 1."""
    records = manifest.records_in(part.path.parent.name)
    if manifest.format_version > 1 and part.path.name not in records[0].unstamped_parts:
        yield "it does not say what played it"
    if ("regret" in footer.columns) != manifest.luck_adjust:
        yield f"it was played {'without' if manifest.luck_adjust else 'with'} `luck_adjust`"
    types = column_types(
        manifest.rules, match=manifest.kind == "match", regret=manifest.luck_adjust
    )
    if footer.columns != ["strategy", *types]:
        yield "its columns are those of other `rules`, or of another `kind` of run"
    if footer.rows != len(part.games) * len(records):
        yield "it holds other games than its name says"
    if (names := first_names(part.path, len(records))) != [record.name for record in records]:
        yield f"it was played under the `name` {', '.join(names)}"
