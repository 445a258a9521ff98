"""Where a bot's code comes from, in forms that its own process can load it from.

A new way of loading bots is a new `Source`.
"""

import importlib
import inspect
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import EntryPoint
from pathlib import Path
from types import ModuleType
from typing import Self

from yatzy_sim.bots.error_messages import users_code
from yatzy_sim.bots.parameters import Value
from yatzy_sim.bots.strategy import Bot
from yatzy_sim.plugins.authors_files import source_digest
from yatzy_sim.plugins.file_watcher import FileWatcher
from yatzy_sim.plugins.importing import import_file
from yatzy_sim.support.errors import InputError

BUILT_IN_PACKAGE = "yatzy_sim.strategies"


@dataclass(frozen=True, kw_only=True)
class Source(ABC):
    """The code of one bot, or before a class is chosen, of several."""

    folder: Path  # what the paths of its files start from
    class_name: str = ""
    # Its author's modules as they were when it was named, so that an edit cannot disturb a run.
    modules: Mapping[str, bytes] = field(default_factory=dict, repr=False, compare=False)

    @abstractmethod
    def __str__(self) -> str:
        """What a message calls it."""

    @abstractmethod
    def classes(self, watcher: FileWatcher) -> list[type[Bot]]:
        """Run the code, and return its bots' classes."""

    @property
    @abstractmethod
    def code(self) -> str:
        """Text that changes when the bot itself does, apart from the files that it uses."""

    @property
    def home(self) -> Path | None:
        """The file or folder that is its author's, even if it lies among installed packages."""
        return self.folder

    @property
    def data(self) -> str | None:
        """For a bot object, a hash of the data that it holds, such as its weights."""
        return None

    def create(self, classes: list[type[Bot]], values: Mapping[str, Value]) -> Bot:
        """A bot with these values, from what `classes` returned."""
        (bot_class,) = (found for found in classes if found.__name__ == self.class_name)
        with users_code(f"{self.class_name} cannot be created"):
            return bot_class(**values)

    def new_values(self, values: Mapping[str, Value]) -> Mapping[str, Value]:
        """Those of the values that `create` has to put into the bot."""
        return values

    def sweep_warnings(self, swept: Collection[str]) -> list[str]:
        """What its author should know before these parameters are varied."""
        return []

    def outline(self) -> Self:
        """The source without its bulk, for a process that has loaded it already."""
        return replace(self, modules={})


@dataclass(frozen=True, kw_only=True)
class BuiltIn(Source):
    """A released bot of `strategies/`."""

    module: str
    revision: int

    def __str__(self) -> str:
        return self.module

    def classes(self, watcher: FileWatcher) -> list[type[Bot]]:
        return [self.bot_class]

    @property
    def bot_class(self) -> type[Bot]:
        found: type[Bot] = getattr(importlib.import_module(self.module), self.class_name)
        return found

    @property
    def code(self) -> str:
        return f"{self.class_name} revision {self.revision}"

    @property
    def home(self) -> None:
        return None


@dataclass(frozen=True, kw_only=True)
class BotFile(Source):
    """A Python file."""

    file: str  # in the folder
    depth: int | None = None  # how far its folder lies below a folder of submissions, if it does

    def __str__(self) -> str:
        return str(self.folder / self.file)

    def classes(self, watcher: FileWatcher) -> list[type[Bot]]:
        path = self.folder / self.file
        shared = None if self.depth is None else path.parents[self.depth]
        with users_code(f"{self} cannot be loaded"):
            if self.depth:  # where its author has run it
                os.chdir(self.folder)
            module = import_file(path, self.modules.get(self.file) or path.read_bytes(), shared)
        return bots_in(module)

    @property
    def code(self) -> str:
        return f"{self.class_name} {source_digest(self.modules[self.file])}"


@dataclass(frozen=True, kw_only=True)
class Installed(Source):
    """An entry point of an installed package. The folder is the one that it is imported from."""

    entry_point: str  # "module" or "module:Class"
    origin: str

    def __str__(self) -> str:
        return f"{self.entry_point} of {self.origin}"

    def classes(self, watcher: FileWatcher) -> list[type[Bot]]:
        if str(self.folder) not in sys.path:
            sys.path.insert(0, str(self.folder))
        with users_code(f"{self} cannot be loaded"):
            loaded = EntryPoint("", self.entry_point, "").load()
        if inspect.ismodule(loaded):
            return bots_in(loaded)
        if not (isinstance(loaded, type) and issubclass(loaded, Bot)):
            raise InputError(f"{self} is no Strategy or BatchStrategy.")
        return [loaded]

    @property
    def code(self) -> str:
        return f"{self.class_name} of {self.entry_point}"

    @property
    def home(self) -> Path:
        top = self.folder / self.entry_point.partition(":")[0].partition(".")[0].strip()
        return top if top.is_dir() else top.with_suffix(".py")


def bots_in(module: ModuleType) -> list[type[Bot]]:
    """The public bot classes that a module itself defines, finished or not."""
    return [
        found
        for name, found in vars(module).items()
        if isinstance(found, type)
        and issubclass(found, Bot)
        and (found.__module__, found.__name__) == (module.__name__, name)
        and not name.startswith("_")
    ]


def built_in_source(bot_class: type[Bot]) -> BuiltIn | None:
    """The source of a class that is released in `strategies/`, which its revision marks."""
    if bot_class.__module__.rpartition(".")[0] != BUILT_IN_PACKAGE or "revision" not in vars(
        bot_class
    ):
        return None
    return BuiltIn(
        folder=Path(inspect.getfile(bot_class)).parent,
        class_name=bot_class.__name__,
        module=bot_class.__module__,
        revision=vars(bot_class)["revision"],
    )
