"""Loading a bot's code and creating the bot, in whichever process it is to play."""

import hashlib
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from yatzy_sim.bots.errors import UnusableBotError
from yatzy_sim.bots.parameters import Value, value_text
from yatzy_sim.bots.strategy import PLAYING, BatchStrategy, Bot, Strategy, caches_moves, end_play
from yatzy_sim.players.adapters import BatchPlayer, BotPlayer, PlainPlayer
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.players.heartbeat import Heartbeat, Stage
from yatzy_sim.players.program import Program
from yatzy_sim.plugins.files import FileWatcher, is_authors, is_own_module
from yatzy_sim.plugins.sources import Source
from yatzy_sim.support.files import cache_folder


class Host:
    """Loads one bot's code, creates the bot, and notes the files that it uses."""

    def __init__(self, source: Source, heartbeat: Heartbeat | None = None) -> None:
        """Make a host. It has a `heartbeat` in a worker, and none in the command's process."""
        self.source = source
        self.heartbeat = heartbeat or Heartbeat()
        self.watcher = FileWatcher(source.folder, source.home)
        self.players: dict[int, BotPlayer[Any]] = {}  # those that the command asks over its pipe
        self.in_worker = heartbeat is not None
        self._values: Mapping[str, Value] = {}
        self._bot: Bot | None = None
        self._was_playing = False  # true if a bot calls `evaluate` on itself

    def bot(self, values: Mapping[str, Value]) -> Bot:
        """The one bot of this host, which is created on first use."""
        if self._bot is None:
            self._bot = self._create(values)
            self._was_playing = PLAYING in vars(self._bot)
        return self._bot

    def player(self, values: Mapping[str, Value], errors: ErrorWriter) -> BotPlayer[Any]:
        """The bot as a player for a new batch of games."""
        errors = replace(errors, in_worker=self.in_worker)
        return player_for(self.bot(values), errors, self.heartbeat)

    def close(self) -> None:
        """End the bot's play. An object can then be changed again, and a program is stopped."""
        if self._bot is not None and not self._was_playing:
            end_play(self._bot)
        if isinstance(self._bot, Program):
            self._bot.stop()

    def load(self) -> list[type[Bot]]:
        if self.source.working_folder:
            os.chdir(self.source.working_folder)
        sys.path[:0] = map(str, self.source.import_path)
        with self.timed(Stage.IMPORTING):
            return self.source.classes(self.watcher)

    def _create(self, values: Mapping[str, Value]) -> Bot:
        """Load the code and create the bot, and check that it has taken the values."""
        self._values, started_in = values, Path.cwd()
        classes = self.load()
        # If the bot has changed the working folder, relative paths must keep their meaning.
        if Path.cwd() != started_in:
            values = {
                key: started_in / value if isinstance(value, Path) else value
                for key, value in values.items()
            }
        with self.timed(Stage.CREATING):
            bot = self.source.create(classes, values)
        for key, value in self.source.new_values(values).items():
            held = getattr(bot, key, None)
            if value_text(held) != value_text(value) and held != value:
                raise UnusableBotError(
                    f"{type(bot).__name__} did not take the value {key}={value_text(value)}: once "
                    f"it is created, it has {value_text(held)}. Its __init__ must hand the "
                    "parameters on to super().__init__(**values), and leave them as they are."
                )
        return bot

    @contextmanager
    def timed(self, stage: Stage) -> Iterator[None]:
        self.heartbeat.enter(stage)
        try:
            yield
        finally:
            self.heartbeat.enter(Stage.OURS)

    def numba_folder(self) -> Path:
        """A folder for numba's cache that is unique to this code, these values and its files."""
        read = sorted(file for file in self.watcher.files.items() if file[1])
        facts = self.source.class_name, sorted(self._values.items()), read
        return cache_folder() / "bots" / hashlib.sha256(repr(facts).encode()).hexdigest()[:24]


@contextmanager
def hosting(host: Host) -> Iterator[None]:
    """Keep the bot from running stale bytecode, or code that numba compiled for another bot."""
    with host.watcher.importing(host.source.modules), _own_numba_cache(host):
        yield


@contextmanager
def debugging(host: Host, values: Mapping[str, Value]) -> Iterator[None]:
    """Create the host's bot in the command's process, and afterwards undo what loading it did."""
    folder, path, modules = Path.cwd(), sys.path[:], dict(sys.modules)
    # A file imports its own modules, even if the caller has imported some of the same names.
    for name in list(filter(_is_authors_module, list(sys.modules))) if host.source.modules else []:
        del sys.modules[name]
    try:
        with hosting(host):
            host.bot(values)
            yield
    finally:
        host.close()
        added = sys.modules.keys() - modules.keys()
        for name in [name for name in added if _is_in_home(sys.modules[name], host.source)]:
            del sys.modules[name]  # the libraries that it has imported stay
        sys.modules.update(modules)
        sys.path[:] = path
        vars(sys.modules["__main__"]).pop("__getattr__", None)
        os.chdir(folder)


def _is_authors_module(name: str) -> bool:
    return name != "__main__" and is_own_module(name)


def _is_in_home(module: object, source: Source) -> bool:
    members = _members(module)
    places = [members["__file__"]] if members.get("__file__") else members.get("__path__", ())
    return any(is_authors(Path(place).absolute(), source.home) for place in places)


def _members(module: object) -> dict[str, Any]:
    """A module's namespace. `vars` could make a lazy module load itself."""
    is_module = issubclass(type(module), ModuleType)
    return object.__getattribute__(module, "__dict__") if is_module else {}


@contextmanager
def _own_numba_cache(host: Host) -> Iterator[None]:
    """Give each version of a bot a numba cache of its own, chosen when a function compiles.

    numba builds the values of globals into compiled code, but notices a change only in the
    function's own file.
    """
    if "numba" not in sys.modules:  # the bot is only being described
        yield
        return
    from numba.core.caching import Cache

    from yatzy_sim.support.jit import caching_in, load_or_miss

    load, save = Cache.load_overload, Cache.save_overload

    def load_own(cache: Any, *arguments: Any) -> Any:
        if is_authors(Path(cache._py_func.__code__.co_filename), host.source.home):
            with caching_in(host.numba_folder()):
                Cache.__init__(cache, cache._py_func)
            if not Path(cache.cache_path).is_relative_to(host.numba_folder()):
                cache.disable()
        return load_or_miss(load, cache, *arguments)

    def save_if_possible(cache: Any, *arguments: Any) -> None:
        with suppress(OSError):
            save(cache, *arguments)

    Cache.load_overload, Cache.save_overload = load_own, save_if_possible
    try:
        yield
    finally:
        Cache.load_overload, Cache.save_overload = load, save


def player_for(bot: Bot, errors: ErrorWriter, heartbeat: Heartbeat | None = None) -> BotPlayer[Any]:
    """The player through which the engine asks a bot for its moves, in one batch of games."""
    heartbeat = heartbeat or Heartbeat()
    if isinstance(bot, BatchStrategy):
        return BatchPlayer(bot, errors, heartbeat)
    if not isinstance(bot, Strategy):
        from yatzy_sim.players.protocol import ProgramPlayer

        assert isinstance(bot, Program)
        return ProgramPlayer(bot, errors, heartbeat)
    if caches_moves(bot):
        from yatzy_sim.players.move_cache import CachedPlayer

        return CachedPlayer(bot, errors, heartbeat)
    return PlainPlayer(bot, errors, heartbeat)
