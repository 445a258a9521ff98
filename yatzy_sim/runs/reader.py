"""A run folder as a reader sees it: which games it has, and their rows a window at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from yatzy_sim.runs.manifest import Manifest
from yatzy_sim.runs.parquet import ROW_GROUP, Columns, row_groups
from yatzy_sim.runs.parts import Part, find_parts, stray_files
from yatzy_sim.runs.ranges import gaps, shared
from yatzy_sim.support.errors import InputError

_WINDOW_ROWS = 2_000_000


class Reader:
    """Finds a run's parts, and reads the games that its entrants share."""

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
                command = manifest.command("--out", path) or "the call that made the run"
                raise InputError(
                    f"{damaged[0]} is damaged. Delete it to read the rest, or have its games "
                    f"played again by: {command}"
                )
        self.present = [
            place
            for place, record in enumerate(manifest.strategies)
            if self.parts[record.folder] and manifest.is_ranked(record)
        ]
        """The places of the entrants that have any games, and have not failed."""
        self.counted = list(
            dict.fromkeys(manifest.strategies[place].folder for place in self.present)
        )
        have = [[part.games for part in self.parts[folder]] for folder in self.counted]
        self.common = shared(have, manifest.games) if have else []
        """The games that all of those have."""
        self.games = sum(map(len, self.common))

    def missing(self, place: int) -> list[range]:
        record = self.manifest.strategies[place]
        return gaps((part.games for part in self.parts[record.folder]), record.games)

    def windows(self, names: Sequence[str]) -> Iterator[Columns]:
        """The common games in order, as an [entrant, game] array per column, in bounded memory."""
        players = len(self.manifest.strategies) if self.manifest.kind == "match" else 1
        cursors = [Cursor(self.parts[folder], names, players) for folder in self.counted]
        size = min(ROW_GROUP, _WINDOW_ROWS // max(len(self.present), 1))
        for games in self.common:
            for first in range(0, len(games), size):
                window = games[first : first + size]
                read = [cursor.read(window) for cursor in cursors]
                yield {name: np.concatenate([columns[name] for columns in read]) for name in names}


class Cursor:
    """Moves forward through one folder's parts, with one row group in memory."""

    def __init__(self, parts: list[Part], names: Sequence[str], players: int) -> None:
        self._groups = self._all_groups(parts, names, players)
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
        parts: list[Part], names: Sequence[str], players: int
    ) -> Iterator[tuple[range, Columns]]:
        for part in parts:
            first = part.games.start
            for group in row_groups(part.path, names):
                games = range(first, first + len(group[names[0]]) // players)
                yield games, {name: column.reshape(-1, players).T for name, column in group.items()}
                first = games.stop
