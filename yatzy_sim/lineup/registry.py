"""Finding bots: in a file, or by name in `strategies/`, installed packages and plugin folders."""

import ast
import importlib
import os
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.parameters import Value
from yatzy_sim.bots.strategy import Bot
from yatzy_sim.players.error_messages import users_code
from yatzy_sim.players.heartbeat import Stage
from yatzy_sim.plugins.bundle import Bundle
from yatzy_sim.plugins.entrant import BUILT_IN, Entrant, describe
from yatzy_sim.plugins.files import authors_import_path, is_authors, is_result
from yatzy_sim.plugins.host import Host
from yatzy_sim.plugins.sources import (
    BUILT_IN_PACKAGE,
    BotFile,
    Installed,
    Source,
    bots_in,
    built_in_source,
)
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, time_limit
from yatzy_sim.support.arrays import is_list_like
from yatzy_sim.support.errors import InputError, choices_for, unknown
from yatzy_sim.support.files import as_path
from yatzy_sim.support.lazy import lazy
from yatzy_sim.support.paths import short_path
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import command_line, same_name, shell_words
from yatzy_sim.workers.launch import Sink, bot_launcher, discard
from yatzy_sim.workers.process import BotProcess

ENTRY_POINT_GROUP = "yatzy_sim.strategies"

Folders = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_Location = TypeVar("_Location")


class Registry:
    """Finds bots by name or by file. Their code runs in a worker, never in this process."""

    def __init__(
        self, folders: Folders = (), timeout: float = DEFAULT_TIMEOUT, *, quiet: bool = False
    ) -> None:
        self.timeout, self._sink = time_limit(timeout), discard if quiet else None
        given: Any = folders if is_list_like(folders) else [folders]
        listed = filter(None, os.environ.get("YATZY_SIM_PLUGINS", "").split(os.pathsep))
        named = [as_path(folder, "plugins") for folder in (*given, *listed)]
        paths = [Path(os.path.expanduser(path)) for path in named]  # noqa: PTH111 (never raises)
        for path in paths:
            if not path.is_dir():
                raise InputError(f"There is no plugins folder {path}.")
        self._folders = list({path.resolve(): path for path in paths}.values())
        self._surveys: dict[tuple[Source, str | None], list[Entrant]] = {}
        self.broken: list[str] = []
        self.shared: set[Path] = set()  # the full paths of contests' folders
        self.restored: dict[str, Bundle] = {}  # so that each stored bot is restored once

    @lazy
    def everything(self) -> list[Entrant]:
        """Every bot that has a name. A broken plugin is reported and skipped."""
        return self._named(None)

    def shipped(self, wanted: str | None = None) -> list[Entrant]:
        """The bots of `strategies/`. With `wanted`, only files that may define it are loaded."""
        return self._gather(self._in_plugin, _python_files(_shipped_folder()), wanted)

    def knows(self, name: str) -> bool:
        """True if there is a bot of this name."""
        return any(same_name(bot.name, name) for bot in self._named(name))

    def find(self, name: str) -> Entrant:
        """The one bot of this name. Only the plugins that may define it are loaded."""
        matches = [bot for bot in self._named(name) if same_name(bot.name, name)]
        matches = matches or [bot for bot in self.everything if same_name(bot.name, name)]
        if not matches:
            hint = ""
            if os.path.isfile(f"{name}.py"):  # noqa: PTH113 (Path's own can raise)
                hint = f" For the file, write {name}.py."
            elif os.path.isfile(name):  # noqa: PTH113
                raise InputError(_what_the_file_is(name))
            elif is_result(Path(name)):
                raise InputError(
                    f"{name} is a folder of results, not a bot. Give it to `report`, or name "
                    f"one of its bots as {name}@NAME."
                )
            elif os.path.isdir(name):  # noqa: PTH112
                hint = " Only `tournament` and `check` take a folder of bots."
            elif "@" in name:
                hint = f" There is no run in the folder {name.partition('@')[0]}."
            elif "," in name:
                hint = " Give each bot on its own, without commas."
            raise InputError(unknown("bot", name, (bot.name for bot in self.everything)) + hint)
        check_distinct(matches)
        return matches[0]

    def find_in_file(self, file: str, class_name: str | None) -> Entrant:
        """The bot of this class in a file. With no class, the file must have exactly one bot."""
        path = Path(os.path.expanduser(file))  # noqa: PTH111 (Path's own can raise)
        if not os.path.isfile(path):  # noqa: PTH113
            nearby = [other.name for other in sorted(path.parent.glob("*.py"))][:20]
            hint = f" {choices_for(path.name, nearby)}" if nearby else ""
            raise InputError(f"There is no file {path}.{hint}")
        bots = {found.source.class_name: found for found in self.in_file(path, class_name or "")}
        if not bots:
            raise InputError(f"{path} defines no subclass of Strategy or BatchStrategy.")
        if class_name:
            if class_name not in bots:
                raise InputError(f"{path}: {unknown('class', class_name, bots)}")
            return bots[class_name]
        finished = [found for found in bots.values() if not found.description.is_abstract]
        if len(finished) > 1:
            targets = ", ".join(shell_words(found.target) for found in finished)
            raise InputError(f"{path} defines more than one bot. Choose from: {targets}.")
        return (finished or list(bots.values()))[-1]

    def _named(self, wanted: str | None) -> list[Entrant]:
        """The bots of each file and package that may define `wanted`; with None, of them all."""
        found = self.shipped(wanted)
        entry_points = list(metadata.entry_points(group=ENTRY_POINT_GROUP))
        if wanted and found:  # it is built in, so load only the packages that may use its name
            entry_points = [one for one in entry_points if same_name(one.attr or wanted, wanted)]
        found += self._gather(self._in_package, entry_points, wanted)
        files = [path for folder in self._folders for path in _python_files(folder)]
        return found + self._gather(self._in_plugin, files, wanted)

    def _gather(
        self,
        bots_at: Callable[[_Location, str | None], list[Entrant]],
        locations: list[_Location],
        wanted: str | None,
    ) -> list[Entrant]:
        gathered: list[Entrant] = []
        for location in locations:
            try:
                bots = [one for one in bots_at(location, wanted) if not one.description.is_abstract]
                for one in bots:
                    if one.description.problem and wanted is None:
                        raise InputError(one.description.problem)
                gathered += bots
            except (StrategyError, InputError) as error:
                if str(error) not in self.broken:
                    self.broken.append(str(error))
                    log.warning(f"Skipping a broken plugin. {error}")
        return gathered

    def _in_plugin(self, path: Path, wanted: str | None) -> list[Entrant]:
        with users_code(f"{path} cannot be loaded"):
            tree = ast.parse(path.read_bytes(), path)
        classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
        if wanted is not None and not any(same_name(node.name, wanted) for node in classes):
            return []
        if path.parent == _shipped_folder() and classes and all(map(_has_revision, classes)):
            module = importlib.import_module(f"{BUILT_IN_PACKAGE}.{path.stem}")
            sources = {one: built_in_source(one) for one in bots_in(module)}
            bots = [Entrant(describe(one), source) for one, source in sources.items() if source]
            return [replace(bot, origin=BUILT_IN, target=bot.name) for bot in bots]
        return self.in_file(path, wanted)

    def in_file(self, path: Path, wanted: str | None = "") -> list[Entrant]:
        """Every bot of a file, including abstract ones."""
        whole = path.resolve()
        depths = (depth for depth, folder in enumerate(whole.parents) if folder in self.shared)
        source = BotFile(folder=whole.parent, file=whole.name, depth=next(depths, None))
        bots, typed = self.survey(source, wanted), short_path(path)
        return [
            replace(
                bot,
                origin=str(path),
                target=f"{typed}:{bot.source.class_name}" if bots[1:] else typed,
            )
            for bot in bots
        ]

    def _in_package(self, entry_point: metadata.EntryPoint, wanted: str | None) -> list[Entrant]:
        origin = f"package {entry_point.dist.name if entry_point.dist else entry_point.module}"
        top = find_spec(entry_point.module.partition(".")[0])  # this imports nothing
        folders = [*(top.submodule_search_locations or []), top.origin] if top else []
        folder = Path(next(filter(None, folders), "missing")).absolute().parent
        source = Installed(folder=folder, entry_point=entry_point.value, origin=origin)
        return [replace(bot, origin=origin, target=bot.name) for bot in self.survey(source, wanted)]

    def survey(self, source: Source, wanted: str | None) -> list[Entrant]:
        """An `Entrant` for each bot of a source."""
        if (source, wanted) not in self._surveys:
            self._surveys[source, wanted] = _survey_in_worker(
                source, self.timeout, wanted, self._sink
            )
        return self._surveys[source, wanted]


def check_distinct(bots: list[Entrant]) -> None:
    """Refuse two bots of one name."""
    for bot in bots:
        if len(alike := [other for other in bots if same_name(other.name, bot.name)]) > 1:
            origins = " and ".join(other.origin for other in alike)
            raise InputError(
                f"More than one bot is called {bot.name}: {origins}. "
                "Rename a class, or name the one that you want by its file."
            )


def _what_the_file_is(file: str) -> str:
    """The message for a file that is named as a bot, but is no Python file."""
    suffix = Path(file).suffix.lower()
    if suffix == ".toml":
        return f"{file} is a rules file, not a bot. Give it as {shell_words('--rules', file)}."
    if suffix == ".txt":
        command = command_line("replay", file)
        return (
            f"{file} is a text file, not a bot. If it is a cheat sheet, name it as "
            f"{shell_words(f'sheet:file={file}')}. If it is a game, review it with: {command}"
        )
    return (
        f"{file} is not a Python file. If it is a program, name the command that starts it, as in "
        '"exec:node bot.js". If it is a game file, give it to `replay`.'
    )


def _shipped_folder() -> Path:
    return Path(importlib.import_module(BUILT_IN_PACKAGE).__path__[0])


def _python_files(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() == ".py" and not path.name.startswith(("_", ".", "test_"))
    ]


def _has_revision(definition: ast.ClassDef) -> bool:
    lines = (
        ast.unparse(line)
        for line in definition.body
        if isinstance(line, ast.AnnAssign | ast.Assign)
    )
    return any(line.startswith(("revision:", "revision =")) for line in lines)


def _survey_in_worker(
    source: Source, timeout: float, wanted: str | None, sink: Sink | None
) -> list[Entrant]:
    """Load a source in a worker, and return an `Entrant` for each of its bots.

    The bot that is `wanted` by name is also created, to learn its defaults. "" wants them all.
    """
    with (
        bot_launcher() as launcher,
        closing(BotProcess(launcher, source, timeout, sink=sink)) as process,
    ):
        return process.call(_survey, wanted)


def try_creating(source: Source, values: Mapping[str, Value], timeout: float) -> None:
    """Create the bot in a worker, so that any error in that is raised before games are played."""
    with (
        bot_launcher() as launcher,
        closing(BotProcess(launcher, source, timeout, sink=discard)) as process,
    ):
        process.call(_create, values)


def _create(host: Host, values: Mapping[str, Value]) -> None:
    host.bot(values)


def _survey(host: Host, wanted: str | None) -> list[Entrant]:
    before, threads, environment = set(sys.modules), threading.active_count(), dict(os.environ)
    classes = host.load()
    files, modules = dict(host.watcher.files), dict(host.watcher.sources)
    # A library must not be imported early if the bot sets variables for it, or starts threads.
    may_preload = os.environ == environment and threading.active_count() == threads
    libraries = frozenset(filter(_is_library, sys.modules.keys() - before) if may_preload else ())
    return [
        Entrant(
            describe(found, _example(host, found, wanted)),
            replace(host.source, class_name=found.__name__, modules=modules),
            files,
            libraries,
            authors_import_path(),
        )
        for found in classes
    ]


def _example(host: Host, bot_class: type[Bot], wanted: str | None) -> Bot | None:
    """A bot created with no arguments, if it has a constructor that may change its defaults."""
    is_wanted = wanted is not None and (not wanted or same_name(wanted, bot_class.__name__))
    if is_wanted and bot_class.__init__ is not Bot.__init__:
        with suppress(Exception, SystemExit), host.timed(Stage.CREATING):
            return bot_class()
    return None


def _is_library(name: str) -> bool:
    file = getattr(sys.modules[name], "__file__", None)
    return "." not in name and isinstance(file, str) and not is_authors(Path(file))
