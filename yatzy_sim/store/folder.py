"""A run's folder on disk: locking it, writing to it, and reading its games."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from yatzy_sim.game.rules import Rules
from yatzy_sim.store.manifest import MATCH_FOLDER, Manifest, read_manifest
from yatzy_sim.store.parquet import ROW_GROUP, Columns, row_groups
from yatzy_sim.store.parts import Part, find_parts, named_games, part_files, part_name, stray_files
from yatzy_sim.store.records import MANIFEST
from yatzy_sim.store.stored_bots import copy_stored_files, remove_unused
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import atomic_file, check_not_a_file, remove_if_empty, writing_to
from yatzy_sim.support.paths import with_relative_paths
from yatzy_sim.support.runtime import log
from yatzy_sim.support.statistics import win_shares

LOCK = ".lock"
_ATTRIBUTES = ".gitattributes"
_KEEP_BYTES = (
    b"# Git must not change the line ends of these files, whose hashes are checked.\n* -text\n"
)
_HARMLESS = (LOCK, _ATTRIBUTES, ".draft-", ".DS_Store", "Thumbs.db", "desktop.ini")

LOGS = "logs"
MAX_LOG_BYTES = 100_000

_ENDING_BYTES = 2_000
_CUT = b"\n[It printed more, which was left out.]\n"

WINS = "share of the win"

_WINDOW_ROWS = 2_000_000
_STRETCH_GAMES = 16 * ROW_GROUP  # the same on every machine, so that sums are rounded alike


@contextmanager
def locked_folder(
    path: Path, kind: str, file: str, read: Callable[[Path], object]
) -> Iterator[None]:
    """Lock a folder for writing. It must be new, empty, or hold a `file` that `read` accepts."""
    with writing_to(path):
        check_not_a_file(path)
        if (path / file).exists():
            read(path)  # check it first, so that no lock file is left in a stranger's folder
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


class Store:
    """A run's folder, open for writing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stored = read_manifest(path) if (path / MANIFEST).exists() else None
        self.writing = threading.Lock()
        self.is_open = True

    def has_games(self) -> bool:
        return any((self.path / "games").glob("*/*.parquet"))

    def games_in(self, folder: str) -> int:
        """How many games the parts in a folder hold, by their names."""
        return sum(len(named_games(path)) for path in part_files(self.path, folder))

    def write_manifest(self, manifest: Manifest) -> None:
        with self.writing, writing_to(self.path):
            if self.is_open:  # a thread that outlasts Ctrl-C must not write without the lock
                (self.path / "games").mkdir(exist_ok=True)
                manifest.write(self.path)
                if not os.path.lexists(self.path / _ATTRIBUTES):
                    with atomic_file(self.path / _ATTRIBUTES) as file:
                        file.write(_KEEP_BYTES)

    def find_parts(self, manifest: Manifest, folder: str) -> tuple[list[Part], list[Path]]:
        """A folder's sound parts and its damaged ones."""
        with writing_to(self.path):
            return find_parts(self.path, manifest, folder)

    def remove_damaged(self, path: Path) -> None:
        log.warning(f"{path} is damaged, so its games will be played again.")
        with writing_to(self.path):
            path.unlink()

    def remove_games(self, folder: str) -> None:
        """Delete a bot's parts. Any other file in its folder stays."""
        with writing_to(self.path):
            for path in part_files(self.path, folder):
                path.unlink()
        remove_if_empty(self.path / "games" / folder)

    def take_games(self, folder: str, other: "Store", other_folder: str) -> None:
        """Move a bot's parts here from another run."""
        with writing_to(self.path):
            (self.path / "games" / folder).mkdir(exist_ok=True)
            for path in part_files(other.path, other_folder):
                path.rename(self.path / "games" / folder / path.name)

    def add(self, folder: str, games: range, content: bytes) -> Path:
        path = self.path / "games" / folder / part_name(games, content)
        with self.writing, writing_to(self.path):
            path.parent.mkdir(exist_ok=True)
            # The draft stays out of games/, where a reader might be listing files.
            with atomic_file(path, drafts=self.path) as file:
                file.write(content)
        return path


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    """Lock a new or stored run, and open it for writing."""
    with locked_folder(path, "run", MANIFEST, read_manifest):
        store = Store(path)
        try:
            yield store
        finally:
            with store.writing:
                store.is_open = False


def delete_run(path: Path) -> None:
    """Delete the files of the run in a folder, if there is one. Any other file stays."""
    if not (path / MANIFEST).exists():
        return
    with open_store(path) as store:
        for record in store.stored.strategies if store.stored else ():
            store.remove_games(record.folder)
        remove_unused(path, [])
    with suppress(OSError):
        if (path / _ATTRIBUTES).read_bytes() == _KEEP_BYTES:
            (path / _ATTRIBUTES).unlink()
    with writing_to(path):
        for name in (MANIFEST, LOCK):
            (path / name).unlink(missing_ok=True)
    remove_if_empty(path / "games")
    remove_if_empty(path)


def replace_match(path: Path, staged: Path) -> None:
    """Replace a stored match with a finished one from another folder, and delete that folder."""
    with open_store(path) as store, open_store(staged) as new:
        assert new.stored
        # The match is sound after each of these steps. At worst it lacks games.
        with writing_to(path):
            copy_stored_files(staged, path)
        store.remove_games(MATCH_FOLDER)
        store.write_manifest(new.stored)
        store.take_games(MATCH_FOLDER, new, MATCH_FOLDER)
        remove_unused(path, new.stored.strategies)
    delete_run(staged)


class Log:
    """The log of what one bot prints, up to a limit. Errors in writing it are ignored."""

    def __init__(self, run: Path, folder: str) -> None:
        self.path = run.absolute() / LOGS / f"{folder}.log"
        self._lock = threading.Lock()
        self._is_full = False

    def __call__(self, printed: bytes) -> None:
        if self._is_full:
            return
        printed = with_relative_paths(printed.decode(errors="replace")).encode(errors="replace")
        with self._lock, suppress(OSError):
            self.path.parent.mkdir(exist_ok=True)
            with self.path.open("ab") as file:
                room = MAX_LOG_BYTES - file.tell()
                self._is_full = len(printed) >= room
                if room > 0:
                    file.write(printed[:room] + _CUT if self._is_full else printed)

    def ending(self) -> str:
        with suppress(OSError):
            return self.path.read_bytes()[-_ENDING_BYTES:].decode(errors="replace")
        return ""

    def clear(self) -> None:
        with suppress(OSError):
            self.path.unlink()


class Reader:
    """Finds a run's parts, and reads the games that its bots share."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        self.strays = stray_files(path, manifest)
        self.parts: dict[str, list[Part]] = {}
        for folder in dict.fromkeys(record.folder for record in manifest.strategies):
            try:
                self.parts[folder], damaged = find_parts(path, manifest, folder)
            except OSError as error:
                raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
            if damaged:
                command = manifest.command(path) or "the call that made the run"
                raise InputError(
                    f"{damaged[0]} is damaged. Delete it to read the rest, or have its games "
                    f"played again by: {command}"
                )
        self.present = [
            index
            for index, record in enumerate(manifest.strategies)
            if self.parts[record.folder] and manifest.is_ranked(record)
        ]
        """The indexes of the bots that have any games and have not failed."""
        self.counted = list(
            dict.fromkeys(manifest.strategies[index].folder for index in self.present)
        )
        have = [[part.games for part in self.parts[folder]] for folder in self.counted]
        self.common = shared(have, manifest.games) if have else []
        """The ranges of games that all those bots have."""
        self.games = sum(map(len, self.common))

    def missing(self, index: int) -> list[range]:
        record = self.manifest.strategies[index]
        return gaps((part.games for part in self.parts[record.folder]), record.games)

    def stretches(self) -> list[range]:
        """The common games, in pieces that can be read at the same time on different cores."""
        return [piece for games in self.common for piece in _cut(games, _STRETCH_GAMES)]

    def windows(self, names: Sequence[str], stretch: range | None = None) -> Iterator[Columns]:
        """Read the common games, or one stretch, in windows: a [bot, game] array for each column.

        `WINS` is no stored column, but can be read like one. A sweep's opponents are left out.
        """
        stored = list(dict.fromkeys("total" if name == WINS else name for name in names))
        players = len(self.manifest.records_in(self.counted[0])) if self.counted else 1
        own = slice(players - len(self.manifest.opponents))
        size = min(ROW_GROUP, _WINDOW_ROWS // max(len(self.present), 1))
        for games in self.common if stretch is None else [stretch]:
            cursors = [
                Cursor(self.parts[one], stored, players, games.start) for one in self.counted
            ]
            for window in _cut(games, size):
                read = [cursor.read(window) for cursor in cursors]
                for columns in read if WINS in names else ():
                    columns[WINS] = win_shares(columns["total"])
                yield {name: np.concatenate([one[name][own] for one in read]) for name in names}


def _cut(games: range, size: int) -> Iterator[range]:
    return (games[first : first + size] for first in range(0, len(games), size))


class Cursor:
    """Reads one folder's games in rising order from `start`, with one row group in memory."""

    def __init__(
        self, parts: list[Part], names: Sequence[str], players: int, start: int = 0
    ) -> None:
        self._groups = self._all_groups(parts, names, players, start)
        self._games = range(0)
        self._columns: Columns = {}

    def read(self, window: range) -> Columns:
        pieces = []
        while window:
            while self._games.stop <= window.start:
                self._games, self._columns = next(self._groups)
            piece = slice(window.start - self._games.start, window.stop - self._games.start)
            pieces.append({name: column[:, piece] for name, column in self._columns.items()})
            window = range(self._games.stop, window.stop)
        return {
            name: np.concatenate([piece[name] for piece in pieces], axis=1)
            for name in self._columns
        }

    @staticmethod
    def _all_groups(
        parts: list[Part], names: Sequence[str], players: int, start: int
    ) -> Iterator[tuple[range, Columns]]:
        for path, held in (part for part in parts if part.games.stop > start):
            for rows, group in row_groups(path, names, (start - held.start) * players):
                games = held[rows.start // players : rows.stop // players]
                yield games, {name: column.reshape(-1, players).T for name, column in group.items()}


def stored_points(parts: Iterable[Part], rules: Rules, players: int, games: range) -> Ints:
    """The points of some of a folder's games, as [player, box, game]."""
    in_order = sorted(parts, key=lambda one: one.games.start)
    columns = Cursor(in_order, rules.boxes, players, games.start).read(games)
    return np.stack([columns[box] for box in rules.boxes], axis=1)


def joined(ranges: Iterable[range]) -> list[range]:
    result: list[range] = []
    for games in sorted(filter(None, ranges), key=lambda games: games.start):
        if result and games.start <= result[-1].stop:
            result[-1] = range(result[-1].start, max(result[-1].stop, games.stop))
        else:
            result.append(games)
    return result


def gaps(ranges: Iterable[range], games: int) -> list[range]:
    """The ranges among the first `games` games that `ranges` leave out."""
    edges = [
        0,
        *(min(edge, games) for have in joined(ranges) for edge in (have.start, have.stop)),
        games,
    ]
    return list(filter(None, map(range, edges[::2], edges[1::2])))


def shared(sets: Iterable[Iterable[range]], games: int) -> list[range]:
    """The ranges among the first `games` games that are in every one of the `sets`."""
    return gaps((gap for ranges in sets for gap in gaps(ranges, games)), games)


def ranges_text(ranges: list[range]) -> str:
    shown = [
        f"{games[0]:,} to {games[-1]:,}" if len(games) > 1 else f"{games[0]:,}"
        for games in ranges[:3]
    ]
    return ", ".join(shown) + (" and more" if ranges[3:] else "")
