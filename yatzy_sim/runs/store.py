"""A run folder as its one writer sees it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from yatzy_sim.runs.folder_lock import LOCK, locked_folder
from yatzy_sim.runs.manifest import MANIFEST, Manifest, read_manifest
from yatzy_sim.runs.parts import Part, find_parts, part_files, part_name
from yatzy_sim.support.files import atomic_file, remove_if_empty, writing_to
from yatzy_sim.support.log import log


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

    def remove_games(self, folder: str) -> None:
        """Delete an entrant's parts. Any other file in its folder stays."""
        with writing_to(self.path):
            for path in part_files(self.path, folder):
                path.unlink()
        remove_if_empty(self.path / "games" / folder)

    def take_games(self, folder: str, other: "Store", other_folder: str) -> None:
        """Move an entrant's parts here from another run."""
        with writing_to(self.path):
            (self.path / "games" / folder).mkdir(exist_ok=True)
            for path in part_files(other.path, other_folder):
                path.rename(self.path / "games" / folder / path.name)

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


def delete_run(path: Path) -> None:
    """Delete the files of the run in a folder, if there is one. Any other file stays."""
    if not (path / MANIFEST).exists():
        return
    with open_store(path) as store:
        for record in store.stored.strategies if store.stored else ():
            store.remove_games(record.folder)
    with writing_to(path):
        for name in (MANIFEST, LOCK):
            (path / name).unlink(missing_ok=True)
    remove_if_empty(path / "games")
    remove_if_empty(path)
