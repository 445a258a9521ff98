"""Where a bot's code comes from, and how it is imported.

Each way of loading a bot is a subclass of `Source`. A source is pickled and sent to a worker, where
`classes` runs the user's code.
"""

import ast
import importlib
import inspect
import os
import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.metadata import EntryPoint
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Self

from yatzy_sim.bots.parameters import Value
from yatzy_sim.bots.strategy import Bot, name_of
from yatzy_sim.players.error_messages import users_code
from yatzy_sim.players.program import Program
from yatzy_sim.plugins.files import FileWatcher, source_digest
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.paths import without_home
from yatzy_sim.support.text import shell_words

BUILT_IN_PACKAGE = "yatzy_sim.strategies"

# Every bot needs these modules. A file beside the bot, such as random.py, must not hide one.
_NEVER_HIDDEN = frozenset(sys.modules) | {"numba", "numpy", "yatzy_sim"}

EXEC = "exec:"
COMMAND_FILE = "command.txt"


@dataclass(frozen=True, kw_only=True)
class Source(ABC):
    """Where to load a bot from. Until `class_name` is set, it stands for all the bots there."""

    folder: Path  # the paths of the bot's files are relative to this
    class_name: str = ""
    # The author's modules as they were first loaded, so that an edit cannot disturb a run.
    modules: Mapping[str, bytes] = field(default_factory=dict, repr=False, compare=False)
    # A bot that is loaded from a `Bundle` has these there.
    working_folder: Path | None = None
    import_path: tuple[Path, ...] = ()

    @abstractmethod
    def __str__(self) -> str:
        """The name of the source in messages."""

    @abstractmethod
    def classes(self, watcher: FileWatcher) -> list[type[Bot]]:
        """Run the code, and return its bots' classes."""

    @property
    def code(self) -> str | None:
        """Text that changes when the bot's code changes. Its other files are hashed separately."""
        return self.class_name

    @property
    def identity(self) -> str:
        """Text that tells this bot's code from any other."""
        return str(self.code)

    @property
    def home(self) -> Path | None:
        """The file or folder that is the author's, even if it lies among installed packages."""
        return self.folder

    @property
    def contest_folder(self) -> Path | None:
        """For a submission, the folder of all the submissions."""
        return None

    def create(self, classes: list[type[Bot]], values: Mapping[str, Value]) -> Bot:
        """Create the bot with these parameter values, from what `classes` returned."""
        (bot_class,) = (found for found in classes if found.__name__ == self.class_name)
        with users_code(f"{self.class_name} cannot be created"):
            return bot_class(**values)

    def new_values(self, values: Mapping[str, Value]) -> Mapping[str, Value]:
        """The values that `create` really passes to the bot. An object has some already."""
        return values

    def python_code(self) -> list[bytes]:
        """The source code of the author's modules."""
        return list(self.modules.values())

    def outline(self) -> Self:
        """The source without its code, to send to a process that has loaded it already."""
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
    def name(self) -> str:
        return name_of(self.bot_class)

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
    depth: int | None = None  # in a contest, how many folders below the contest's it lies

    def __str__(self) -> str:
        return str(self.folder / self.file)

    def classes(self, watcher: FileWatcher) -> list[type[Bot]]:
        path = self.folder / self.file
        with users_code(f"{self} cannot be loaded"):
            if self.depth:  # a submission in a subfolder runs there, as it did for its author
                os.chdir(self.folder)
            code = self.modules.get(self.file) or path.read_bytes()
            return bots_in(import_file(path, code, self.contest_folder))

    @property
    def contest_folder(self) -> Path | None:
        return None if self.depth is None else (self.folder / self.file).parents[self.depth]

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
    """The public bot classes that a module defines itself, including abstract ones."""
    return [
        found
        for name, found in vars(module).items()
        if isinstance(found, type)
        and issubclass(found, Bot)
        and (found.__module__, found.__name__) == (module.__name__, name)
        and not name.startswith("_")
    ]


def built_in_source(bot_class: type[Bot]) -> BuiltIn | None:
    """The source of a bot that its `revision` identifies, or None for any other class."""
    is_shipped = bot_class.__module__.rpartition(".")[0] == BUILT_IN_PACKAGE
    if not is_shipped or "revision" not in vars(bot_class):
        return None
    return BuiltIn(
        folder=Path.cwd(),
        class_name=bot_class.__name__,
        module=bot_class.__module__,
        revision=vars(bot_class)["revision"],
    )


def import_file(path: Path, source: bytes, shared: Path | None = None) -> ModuleType:
    """Import a file as Python would run it: with its folder first on the path, and in its package.

    A contest's `shared` folder comes last, so that one student's file cannot hide a library from
    another.
    """
    packages = _packages_above(path, source)
    roots = [path.parent, *(package.parent for package in packages[:1])]
    roots = [root for root in roots if root != shared]
    sys.path[:] = [*map(str, roots), *sys.path, *([str(shared)] if shared else [])]
    if path.is_relative_to(Path.cwd()):  # as for `python -m bots.mine`
        sys.path.append(str(Path.cwd()))
    for root in roots:
        _uncover(root)
    prefix = ""
    for package in packages:
        prefix = _load(prefix, package / "__init__.py", package.name).__name__ + "."
    return _load(prefix, path, path.stem)


def _packages_above(path: Path, source: bytes) -> list[Path]:
    """The packages around a file, outermost first, by `__init__.py` or by its relative imports."""
    nodes = ast.walk(ast.parse(source, path))
    depth = max((node.level for node in nodes if isinstance(node, ast.ImportFrom)), default=0)
    while depth < len(path.parents) and (path.parents[depth] / "__init__.py").is_file():
        depth += 1
    return list(path.parents[:depth])[::-1]


def _uncover(folder: Path) -> None:
    """Unload any module that we have imported, if the author has one of the same name."""
    for entry in os.listdir(folder) if folder.is_dir() else []:  # noqa: PTH208 (much quicker)
        name = entry.removesuffix(".py")
        is_covered = name in sys.modules and name not in _NEVER_HIDDEN
        if is_covered and (name != entry or (folder / name / "__init__.py").is_file()):
            for loaded in [key for key in sys.modules if key.partition(".")[0] == name]:
                del sys.modules[loaded]


def _load(prefix: str, file: Path, stem: str) -> ModuleType:
    name = prefix + stem.replace(".", "_")
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(file):
            return sys.modules[name]
        name += "_"
    spec: ModuleSpec | None = ModuleSpec(name, None, is_package=True)
    if file.name != "__init__.py" or file.is_file():
        spec = spec_from_file_location(name, file, loader=SourceFileLoader(name, str(file)))
    assert spec
    if spec.submodule_search_locations is not None:
        spec.submodule_search_locations = [str(file.parent)]
    module = sys.modules[name] = module_from_spec(spec)
    # Weights that were pickled while the file ran as a script name their class in `__main__`.
    vars(sys.modules["__main__"])["__getattr__"] = partial(_member, module)
    if spec.origin and spec.loader:
        spec.loader.exec_module(module)
    if prefix:
        setattr(sys.modules[prefix[:-1]], name.removeprefix(prefix), module)
    return module


def _member(module: ModuleType, name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(module, name)


@dataclass(frozen=True, kw_only=True)
class Command(Source):
    """A program, given as the words of the command that starts it in the folder."""

    words: tuple[str, ...]
    first_code: str | None = None  # of a run's copy, in whose words the paths may have changed

    def __str__(self) -> str:
        return shell_words(*map(without_home, self.words))

    def classes(self, watcher: FileWatcher) -> list[type[Bot]]:
        return [Program]

    @property
    def code(self) -> str:
        # `shlex` quotes in the same way on every system.
        return self.first_code or EXEC + without_home(shlex.join(self.words))

    def create(self, classes: list[type[Bot]], values: Mapping[str, Value]) -> Bot:
        return Program(self.words, self.folder)
