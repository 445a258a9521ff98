"""Finding bots by name: in `strategies/`, in installed packages, and in plugin folders."""

import importlib
import inspect
import os
import pkgutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from yatzy_sim.bots.error_messages import users_code
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.parameters import as_json, parameters_of, show
from yatzy_sim.bots.strategy import Bot, name_of, summary_of
from yatzy_sim.plugins.rehearsal import rehearse
from yatzy_sim.plugins.sources import (
    BUILT_IN_PACKAGE,
    PluginFile,
    Source,
    bots_in,
    installed_source,
    shipped_source,
)
from yatzy_sim.support.errors import InputError, unknown
from yatzy_sim.support.lazy import lazy
from yatzy_sim.support.log import log
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT, time_limit
from yatzy_sim.support.text import plain_name

ENTRY_POINT_GROUP = "yatzy_sim.strategies"

Folders = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Found:
    bot_class: type[Bot]
    source: Source
    origin: str
    target: str | None  # how a command line names it, without `--plugins`

    @property
    def name(self) -> str:
        return name_of(self.bot_class)

    def as_dict(self) -> dict[str, Any]:
        parameters = [
            {"name": name, "type": parameter.kind_name, "default": as_json(parameter.default)}
            for name, parameter in parameters_of(self.bot_class).items()
        ]
        summary = summary_of(self.bot_class)
        return {
            "name": self.name,
            "summary": summary,
            "origin": self.origin,
            "parameters": parameters,
        }

    def listing(self) -> str:
        """What `list` prints."""
        lines = [f"  {self.name} ({self.origin})", *textwrap.wrap(summary_of(self.bot_class), 74)]
        for name, parameter in parameters_of(self.bot_class).items():
            default = (
                " (required)" if parameter.default is None else f" = {show(parameter.default)}"
            )
            lines.append(f"{name}: {parameter.kind_name}{default}")
        return "\n      ".join(lines)


class Registry:
    """Every bot that has a name. Nothing is imported until one is asked for."""

    def __init__(self, folders: Folders = (), timeout: float = DEFAULT_TIMEOUT) -> None:
        self.timeout = time_limit(timeout)
        given = [folders] if isinstance(folders, str | os.PathLike) else folders
        listed = filter(None, os.environ.get("YATZY_SIM_PLUGINS", "").split(os.pathsep))
        paths = [Path(os.path.expanduser(folder)) for folder in (*given, *listed)]  # noqa: PTH111
        for path in paths:
            if not path.is_dir():
                raise InputError(f"There is no plugins folder {path}.")
        self._folders = list({path.resolve(): path for path in paths}.values())
        self.broken: list[str] = []

    @lazy
    def everything(self) -> list[Found]:
        """A broken plugin is reported, and hides no other."""
        found: list[Found] = []
        for load in self._loaders():
            try:
                bots = [bot for bot in load() if not inspect.isabstract(bot.bot_class)]
                for bot in bots:
                    parameters_of(bot.bot_class)
                found += bots
            except (StrategyError, InputError) as error:
                self.broken.append(str(error))
                log.warning(f"Skipping a broken plugin. {error}")
        return found

    def find(self, name: str) -> Found:
        matches = [bot for bot in self.everything if _same(bot.name, name)]
        if not matches:
            hint = ""
            if os.path.isfile(f"{name}.py"):  # noqa: PTH113 (Path's own can raise)
                hint = f" For the file, write {name}.py."
            elif os.path.isdir(name):  # noqa: PTH112
                hint = " That is a folder: name a bot, or its file."
            elif "," in name:
                hint = " Put spaces between strategies."
            raise InputError(
                unknown("strategy", name, (bot.name for bot in self.everything)) + hint
            )
        if len(matches) > 1:
            origins = " and ".join(bot.origin for bot in matches)
            raise InputError(
                f"More than one strategy is called {matches[0].name}: {origins}. "
                "Rename a class, or name the one that you want by its file."
            )
        return matches[0]

    def _loaders(self) -> Iterator[Callable[[], list[Found]]]:
        for module in pkgutil.iter_modules(importlib.import_module(BUILT_IN_PACKAGE).__path__):
            yield partial(_shipped, f"{BUILT_IN_PACKAGE}.{module.name}")
        for entry_point in metadata.entry_points(group=ENTRY_POINT_GROUP):
            yield partial(_installed, entry_point)
        for folder in self._folders:
            for path in sorted(folder.iterdir()):
                if path.suffix.lower() == ".py" and not path.name.startswith(("_", ".", "test_")):
                    yield partial(bots_in_file, path, self.timeout)


def bots_in_file(path: Path, timeout: float) -> list[Found]:
    plugin = PluginFile.read(path)
    rehearse(plugin, timeout)
    classes = bots_in(plugin.module())
    return [
        Found(
            bot_class,
            replace(plugin, class_name=bot_class.__name__),
            str(path),
            f"{path}:{bot_class.__name__}" if len(classes) > 1 else str(path),
        )
        for bot_class in classes
    ]


def _shipped(module_name: str) -> list[Found]:
    with users_code(f"{module_name} cannot be loaded"), redirect_stdout(sys.stderr):
        module = importlib.import_module(module_name)
    return [Found(bot, shipped_source(bot), "built in", name_of(bot)) for bot in bots_in(module)]


def _installed(entry_point: metadata.EntryPoint) -> list[Found]:
    origin = f"package {entry_point.dist.name if entry_point.dist else entry_point.module}"
    with (
        users_code(f"{entry_point.value} of {origin} cannot be loaded"),
        redirect_stdout(sys.stderr),
    ):
        loaded = entry_point.load()
    classes = bots_in(loaded) if inspect.ismodule(loaded) else [loaded]
    if not all(isinstance(bot, type) and issubclass(bot, Bot) for bot in classes):
        raise InputError(f"{entry_point.value} of {origin} is no Strategy or BatchStrategy.")
    return [Found(bot, installed_source(bot), origin, name_of(bot)) for bot in classes]


def _same(name: str, typed: str) -> bool:
    return plain_name(name).replace("_", "") == plain_name(typed).replace("_", "")
