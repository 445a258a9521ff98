"""Stores each of the page's games in a file, so that it survives a restart of the server."""

import secrets
import threading
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from yatzy_sim.coach.game_record import Record
from yatzy_sim.play.best_scores import name_old_score
from yatzy_sim.play.session import Session
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import check_writable, writing_to
from yatzy_sim.support.stored_json import write_json

MAX_GAMES = 100
BOT_SECONDS = 30.0  # for one move

NO_SUCH_GAME = "That game is not here. It may have been deleted."

_IDLE_SESSIONS = 3  # are kept, so that their bots stay loaded


class NoSuchGameError(InputError):
    """A game has been deleted, or never existed."""


class Listed(NamedTuple):
    """A stored game. Its record has a summary, or is None if the file is damaged."""

    key: str
    date: float  # in seconds since 1970
    record: Record | None


class StoredGames:
    """A folder of games. Every request reads the files, so several servers can share them.

    Each game has its own lock, so that a slow bot keeps no other game waiting.
    """

    def __init__(self, folder: Path, bots: Mapping[str, Entrant]) -> None:
        check_writable(folder / ".locks")
        self._folder, self._bots = folder, bots
        self._idle: dict[str, Session] = {}  # the least recently used first
        self._idle_lock = threading.Lock()
        self.in_play: set[str] = (
            set()
        )  # the games that this server has started, or opened unfinished

    def listing(self, keys: Container[str] | None = None) -> list[Listed]:
        """Every game, or those with these keys, the newest first."""
        found = []
        for key, file in self._files().items():
            if keys is not None and key not in keys:
                continue
            with suppress(OSError):  # it may have been deleted just now
                date = file.stat().st_mtime
                try:
                    record = Record.read(file)
                    record.summary = record.summary or Session(record, {}).summary()
                    name_old_score(record)
                    found.append(Listed(key, record.started or date, record))
                except InputError:
                    found.append(Listed(key, date, None))
        return sorted(found, key=lambda one: -one.date)

    def record(self, key: str) -> Record:
        if not (file := self._files().get(key)):
            raise NoSuchGameError(NO_SUCH_GAME)
        return Record.read(file)

    def add(self, record: Record) -> str:
        """Keep a new game if it can be played, and return its key."""
        if len(self._files()) >= MAX_GAMES:
            raise InputError(f"There is room for {MAX_GAMES} games. Delete an old one.")
        session, key = Session(record, self._bots, BOT_SECONDS), secrets.token_hex(8)
        session.start_bots()
        self.store(key, session)
        self._put_aside(key, session)
        self.in_play.add(key)
        return key

    @contextmanager
    def open(self, key: str) -> Iterator[Session]:
        """Lock a game and yield its session. After an error, the game is stored."""
        self.record(key)  # so that only the key of a real game names a lock
        with self._lock(key):
            record = self.record(key)
            with self._idle_lock:
                session = self._idle.pop(key, None)
            if not session or session.record != record:
                if session:
                    session.close()
                session = Session(record, self._bots, BOT_SECONDS)
            if not session.game.is_over:
                self.in_play.add(key)
            try:
                yield session
            except Exception:
                self.store(key, session)  # a bot that fails may have made some moves
                raise
            finally:
                self._put_aside(key, session)

    def store(self, key: str, session: Session) -> None:
        """Write a game that is new or open, unless its file has it as it is."""
        file = self._folder / f"{key}.json"
        if not file.exists() or Record.read(file) != session.record:
            session.save()
            session.record.summary = session.summary()
            write_json(file, asdict(session.record))

    def delete(self, key: str) -> None:
        if file := self._files().get(key):
            with self._lock(key) as lock, writing_to(self._folder):
                file.unlink(missing_ok=True)
            with suppress(OSError):
                Path(lock.lock_file).unlink()

    def close(self) -> None:
        for session in list(self._idle.values()):
            session.close()

    def _files(self) -> dict[str, Path]:
        return {file.stem: file for file in self._folder.glob("*.json")}

    def _lock(self, key: str) -> FileLock:
        return FileLock(self._folder / ".locks" / key)

    def _put_aside(self, key: str, session: Session) -> None:
        with self._idle_lock:
            self._idle[key] = session
            if len(self._idle) > _IDLE_SESSIONS:
                self._idle.pop(next(iter(self._idle))).close()
