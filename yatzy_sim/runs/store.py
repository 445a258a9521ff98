"""A run folder as its one writer sees it."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from yatzy_sim.runs.folder_lock import locked_folder
from yatzy_sim.runs.manifest import MANIFEST, Manifest, read_manifest
from yatzy_sim.runs.parts import Part, find_parts, part_name
from yatzy_sim.support.files import atomic_file, writing_to
from yatzy_sim.support.log import log

_REMOVED = ".removed"


class Store:
    """A run's folder, open for writing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stored = read_manifest(path) if (path / MANIFEST).exists() else None
        self.writing = threading.Lock()
        self.is_open = True

    def has_games(self, folder: str = "*") -> bool:
        return any((self.path / "games").glob(f"{folder}/*.parquet"))

    def write_manifest(self, manifest: Manifest) -> None:
        with self.writing, writing_to(self.path):
            if self.is_open:
                (self.path / "games").mkdir(exist_ok=True)
                manifest.write(self.path)

    def find_parts(self, manifest: Manifest, folder: str) -> tuple[list[Part], list[Path]]:
        """A folder's sound parts and its damaged ones."""
        with writing_to(self.path):
            return find_parts(self.path, manifest, folder)

    def remove_damaged(self, path: Path) -> None:
        log.warning(f"{path} is damaged, so its games will be played again.")
        with writing_to(self.path):
            path.unlink()

    def remove(self, folder: str) -> None:
        """Remove a folder inside the run, if it is there. To a reader it goes all at once."""
        aside = self.path / _REMOVED
        with writing_to(self.path), suppress(FileNotFoundError):
            shutil.rmtree(aside, ignore_errors=True)
            (self.path / folder).rename(aside)
            shutil.rmtree(aside)

    def take_games(self, folder: str, source: Path) -> None:
        with writing_to(self.path):
            source.rename(self.path / "games" / folder)

    def add(self, folder: str, games: range, content: bytes) -> Path:
        path = self.path / "games" / folder / part_name(games, content)
        with self.writing, writing_to(self.path):
            if self.is_open:  # a thread that outlasts Ctrl-C must not write past the lock
                path.parent.mkdir(exist_ok=True)
                # The draft stays out of games/, where a reader might be listing files.
                with atomic_file(path, drafts=self.path) as file:
                    file.write(content)
        return path


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    """Become the one writer of a new or stored run."""
    with locked_folder(path, "run", MANIFEST, read_manifest):
        store = Store(path)
        try:
            yield store
        finally:
            with store.writing:
                store.is_open = False
