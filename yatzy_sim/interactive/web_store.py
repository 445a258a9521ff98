"""Stores each of the page's games in a file, so that it survives a restart of the server."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import msgspec
from filelock import FileLock

from yatzy_sim.interactive.session import FORMAT_VERSION, Record, Session
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import check_writable, writing_to
from yatzy_sim.support.stored_json import read_json, write_json

MAX_GAMES = 100
BOT_SECONDS = 30.0  # for one move


class NoSuchGameError(InputError):
    """A game has been deleted, or never existed."""


class StoredGames:
    """A folder of games. Every request reads the files, so several servers can share them."""

    def __init__(self, folder: Path, bots: Mapping[str, Entrant]) -> None:
        check_writable(folder)
        self._folder, self._bots = folder, bots
        self._lock = FileLock(folder / ".lock")
        self._latest: Session | None = None  # kept, so that its bots stay loaded

    def records(self) -> dict[str, Record]:
        """The games that can be read, the most recently played first."""
        found = []
        for key, file in self._files().items():
            with suppress(InputError, OSError):
                found.append(
                    (file.stat().st_mtime_ns, key, read_json(file, Record, FORMAT_VERSION))
                )
        return {key: record for _, key, record in sorted(found, reverse=True)}

    def add(self, record: Record) -> str:
        """Keep a new game if it can be played, and return its key."""
        with self._lock:
            if len(self.records()) >= MAX_GAMES:
                raise InputError(f"There is room for {MAX_GAMES} games. Delete an old one.")
            session, key = self._session(record), secrets.token_hex(8)
            session.start_bots()
            self._write(key, session)
        return key

    @contextmanager
    def open(self, key: str) -> Iterator[Session]:
        """Lock a game and yield its session. Any change to it is stored, even after an error."""
        with self._lock:
            if not (file := self._files().get(key)):
                raise NoSuchGameError("That game is not here. It may have been deleted.")
            session = self._session(read_json(file, Record, FORMAT_VERSION))
            before = msgspec.json.encode(session.record)
            try:
                yield session
            finally:
                if msgspec.json.encode(session.record) != before:
                    self._write(key, session)

    def delete(self, key: str) -> None:
        with self._lock, writing_to(self._folder):
            if file := self._files().get(key):
                file.unlink()

    def close(self) -> None:
        if self._latest:
            self._latest.close()

    def _files(self) -> dict[str, Path]:
        return {file.stem: file for file in self._folder.glob("*.json")}

    def _write(self, key: str, session: Session) -> None:
        session.save()
        write_json(self._folder / f"{key}.json", asdict(session.record))

    def _session(self, record: Record) -> Session:
        if not self._latest or self._latest.record != record:
            self.close()
            self._latest = Session(record, self._bots, BOT_SECONDS)
        return self._latest
