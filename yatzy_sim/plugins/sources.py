"""Where a bot's code comes from, in forms that another process can rebuild it from."""

import hashlib
import importlib
import inspect
import pickle
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

from yatzy_sim.bots.error_messages import users_code
from yatzy_sim.bots.parameters import Value, values_of
from yatzy_sim.bots.strategy import Bot
from yatzy_sim.plugins.importer import gather_sources, import_plugin
from yatzy_sim.support.errors import InputError

BUILT_IN_PACKAGE = "yatzy_sim.strategies"


@dataclass(frozen=True)
class BuiltIn:
    module: str
    class_name: str
    revision: int

    def load(self) -> type[Bot]:
        return _class_in(importlib.import_module(self.module), self.class_name)

    @property
    def identity(self) -> str:
        return f"{self.class_name} revision {self.revision}"


@dataclass(frozen=True)
class PluginFile:
    """A file and the modules that it imports from beside it, as they were when it was named."""

    folder: Path
    file: str
    sources: Mapping[str, bytes]
    class_name: str = ""

    @classmethod
    def read(cls, path: Path) -> "PluginFile":
        whole = path.resolve()
        with users_code(f"{path} cannot be loaded"):
            return cls(whole.parent, whole.name, gather_sources(whole))

    def module(self) -> ModuleType:
        with users_code(f"{self.folder / self.file} cannot be loaded"), redirect_stdout(sys.stderr):
            return import_plugin(self.folder, self.file, self.sources)

    def load(self) -> type[Bot]:
        return _class_in(self.module(), self.class_name)

    @property
    def identity(self) -> str:
        """The file's own name is left out, so that renaming it changes nothing."""
        named = {"" if path == self.file else path: text for path, text in self.sources.items()}
        return _digest(self.class_name, named)


@dataclass(frozen=True)
class Installed:
    """A class in an installed package. `root` is the folder that the package is imported from."""

    root: Path
    module: str
    class_name: str

    def load(self) -> type[Bot]:
        if str(self.root) not in sys.path:
            sys.path.insert(0, str(self.root))
        with users_code(f"{self.module} cannot be loaded"), redirect_stdout(sys.stderr):
            return _class_in(importlib.import_module(self.module), self.class_name)

    def files(self) -> dict[str, Path]:
        """All of its top-level package, or its one module."""
        top = self.root / self.module.partition(".")[0]
        paths = top.rglob("*") if top.is_dir() else [top.with_suffix(".py")]
        return {
            path.relative_to(self.root).as_posix(): path
            for path in paths
            if path.is_file() and "__pycache__" not in path.parts
        }

    @property
    def identity(self) -> str:
        code = {
            name: path.read_bytes() for name, path in self.files().items() if path.suffix == ".py"
        }
        return _digest(self.class_name, code)


@dataclass(frozen=True)
class Pickled:
    """An object handed over in Python."""

    data: bytes
    identity: str

    @classmethod
    def of(cls, bot: Bot) -> "Pickled":
        from yatzy_sim.plugins.by_value import pack

        try:
            return cls(*pack(bot))
        except Exception as error:
            raise InputError(
                f"{type(bot).__name__} cannot be sent to a worker process: {error}. Create such "
                "things in a functools.cached_property, or put the bot in a file and name that."
            ) from None

    def bot(self) -> Bot:
        with users_code("A bot cannot be rebuilt in its worker"):
            bot: Bot = pickle.loads(self.data)
        return bot

    def load(self) -> type[Bot]:
        return type(self.bot())


Source = BuiltIn | PluginFile | Installed | Pickled


def build(source: Source, values: Mapping[str, Value]) -> Bot:
    """A bot of its own for the caller, with these parameters."""
    given = source.bot() if isinstance(source, Pickled) else None
    if given is not None and values_of(given) == values:
        return given
    bot_class = source.load() if given is None else type(given)
    changed = {
        name: value for name, value in values.items() if value != getattr(bot_class, name, None)
    }
    with users_code(f"{bot_class.__name__} cannot be created"), redirect_stdout(sys.stderr):
        bot = bot_class(**changed)
    if given is not None:  # it keeps whatever else its author has set on it
        vars(bot).update({**vars(given), **vars(bot)})
    return bot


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


def shipped_source(bot_class: type[Bot]) -> Source:
    """For a class in `strategies/`. One that has no revision is somebody's plugin."""
    if "revision" in vars(bot_class):
        return BuiltIn(bot_class.__module__, bot_class.__name__, vars(bot_class)["revision"])
    return replace(PluginFile.read(Path(inspect.getfile(bot_class))), class_name=bot_class.__name__)


def installed_source(bot_class: type[Bot]) -> Installed:
    file = Path(inspect.getfile(bot_class))
    depth = bot_class.__module__.count(".") + (file.stem == "__init__")
    return Installed(file.parents[depth], bot_class.__module__, bot_class.__name__)


def _class_in(module: ModuleType, name: str) -> type[Bot]:
    found: type[Bot] = getattr(module, name)
    return found


def _digest(class_name: str, files: Mapping[str, bytes]) -> str:
    """Line ends are left out: a checkout on another system is the same bot."""
    code = sorted((path, text.replace(b"\r\n", b"\n")) for path, text in files.items())
    return hashlib.sha256(repr((class_name, code)).encode()).hexdigest()
