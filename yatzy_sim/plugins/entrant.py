"""`Entrant`: a bot with its parameter values and its name."""

import hashlib
import inspect
import os
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any, Literal, get_args

from yatzy_sim.bots.parameters import (
    Parameter,
    Value,
    as_json,
    find_parameter,
    parameters_of,
    value_text,
)
from yatzy_sim.bots.strategy import (
    BatchStrategy,
    Bot,
    Strategy,
    ValueStrategy,
    caches_moves,
    games_at_once,
    name_of,
    summary_of,
)
from yatzy_sim.plugins.files import MAX_FILES, Files, file_digest, files_under
from yatzy_sim.plugins.sources import BuiltIn, Source
from yatzy_sim.support.errors import InputError, quote
from yatzy_sim.support.lazy import lazy
from yatzy_sim.support.paths import full_path, relative_path

BUILT_IN = "built in"  # the origin of the bots in `strategies/`


class BotKind(Enum):
    """How a bot is asked for its moves."""

    PLAIN = auto()  # a `Strategy`
    CACHED = auto()  # a `Strategy` with `cache_moves`
    BATCH = auto()  # a `BatchStrategy`
    VALUE = auto()  # a `ValueStrategy`
    PROGRAM = auto()

    @classmethod
    def of(cls, bot_class: type[Bot]) -> "BotKind":
        if issubclass(bot_class, Strategy):
            return cls.CACHED if caches_moves(bot_class) else cls.PLAIN
        if issubclass(bot_class, BatchStrategy):
            return cls.VALUE if issubclass(bot_class, ValueStrategy) else cls.BATCH
        return cls.PROGRAM

    @property
    def is_plain(self) -> bool:
        """True if the bot is asked about one game at a time."""
        return self in (BotKind.PLAIN, BotKind.CACHED)


@dataclass(frozen=True)
class Description:
    """What the command knows about a bot's class. It is plain data, and needs no user's code."""

    name: str
    class_name: str
    summary: str
    parameters: Mapping[str, Parameter]
    kind: BotKind
    is_abstract: bool
    has_constructor: bool  # true if the class defines an `__init__` of its own
    needs_table: bool
    needs_target_table: bool
    needs_learned_values: bool
    batch_size: int
    problem: str  # why the bot cannot play; empty if it can

    def as_dict(self, origin: str) -> dict[str, Any]:
        """What `list --json` prints."""
        parameters = [
            {"name": name, "type": parameter.kind_name, "default": as_json(parameter.default)}
            for name, parameter in self.parameters.items()
        ]
        return {
            "name": self.name,
            "summary": self.summary,
            "origin": origin,
            "parameters": parameters,
        }

    def listing(self, origin: str) -> str:
        """What `list` prints."""
        lines = [f"  {self.name} ({origin})", *textwrap.wrap(self.summary, 74)]
        for name, parameter in self.parameters.items():
            default = (
                " (required)"
                if parameter.default is None
                else f" = {value_text(parameter.default)}"
            )
            lines.append(f"{name}: {parameter.kind_name}{default}")
        return "\n      ".join(lines)


def describe(bot_class: type[Bot], example: Bot | None = None) -> Description:
    """Describe a bot's class.

    An `example` is a bot that was created with no arguments. Its values are taken as the defaults,
    because a constructor may change those that the class declares.
    """
    parameters, problem = {}, ""
    try:
        for name, parameter in parameters_of(bot_class).items():
            default = parameter.default if example is None else _held(example, parameter)
            choices = tuple(map(_plain, parameter.choices))
            kind = Literal[choices] if choices else parameter.kind
            parameters[name] = replace(parameter, kind=kind, default=_plain(default))
        _check(bot_class)
    except InputError as error:
        problem = str(error)
    return Description(
        name=name_of(bot_class),
        class_name=bot_class.__name__,
        summary=summary_of(bot_class),
        parameters=parameters,
        kind=BotKind.of(bot_class),
        is_abstract=inspect.isabstract(bot_class),
        has_constructor=bot_class.__init__ is not Bot.__init__,
        needs_table=bool(bot_class.needs_table or bot_class.needs_target_table),
        needs_target_table=bool(bot_class.needs_target_table),
        needs_learned_values=bool(bot_class.needs_learned_values),
        batch_size=1 if problem else games_at_once(bot_class),
        problem=problem,
    )


def _held(bot: Bot, parameter: Parameter) -> Any:
    """The value of a parameter in a bot, or the default if the bot holds something else there."""
    held = getattr(bot, parameter.name, None)
    with suppress(InputError):
        return parameter.checked(held)
    return held if type(held) in get_args(Value) else parameter.default


def _plain(value: Any) -> Any:
    return value.value if isinstance(value, Enum) else value


def _check(bot_class: type[Bot]) -> None:
    if missing := sorted(bot_class.__abstractmethods__):
        raise InputError(f"The class {bot_class.__name__} must define {' and '.join(missing)}.")
    plain, batch = ("choose_hold", "choose_box"), ("choose_holds", "choose_boxes")
    called, unused = (batch, plain) if issubclass(bot_class, BatchStrategy) else (plain, batch)
    for method, stray in zip(called, unused, strict=True):
        if stray in vars(bot_class) and method not in vars(bot_class):
            kind = "BatchStrategy" if called is batch else "Strategy"
            raise InputError(
                f"{bot_class.__name__} is a {kind}, so {stray} would never be called. Define "
                f"{method}."
            )
    if type(bot_class.batch_size) is not int or bot_class.batch_size < 1:
        raise InputError(
            f"batch_size must be a whole number above 0, not {quote(bot_class.batch_size)}."
        )


@dataclass(frozen=True)
class Entrant:
    """A bot with its parameter values and its name, ready to be sent to any worker."""

    description: Description
    source: Source
    loaded_files: Files = field(default_factory=dict)  # the files that loading it reads
    libraries: frozenset[str] = frozenset()  # those that may be imported before it is loaded
    import_path: tuple[Path, ...] = ()  # the author's folders that it imports from
    origin: str = ""  # where it was found, for `list` and for messages
    target: str | None = None  # what names the bot on a command line, if anything does
    given: Mapping[str, Value] = field(default_factory=dict)
    file_name: str | None = None  # its name if another file has a bot of the same name
    variable: str | None = None  # what to call an object in a line of Python
    label: str | None = None
    # The real paths of those `Path` parameters whose files lie somewhere else than they say.
    located: Mapping[str, Path] = field(default_factory=dict)
    submission: Path | None = None  # in a contest, the file or folder that was handed in
    is_stored: bool = False  # true for the copy that a run keeps
    withheld: frozenset[Path] = frozenset()  # a copy's files of which its run has only a hash
    weights: str | None = None  # in a set-up, the hash of the learned values that it plays by

    @property
    def bot_name(self) -> str:
        """Its name without a label or parameters."""
        return self.file_name or self.description.name

    @property
    def kind(self) -> BotKind:
        return self.description.kind

    @property
    def name(self) -> str:
        return self.label or self.bot_name + self._settings

    @property
    def spec(self) -> str | None:
        """What names this bot with these parameters on a command line, if anything does."""
        return self.target and self.target + self._settings

    @property
    def argument(self) -> str | None:
        """The same as `spec`, with the label in front if there is one that can be typed."""
        can_be_typed = (
            self.label and self.label == self.label.strip() and not {*"=:"} & {*self.label}
        )
        is_needed = self.label != self.description.name + self._settings or self.submission
        return self.spec and (
            f"{self.label}={self.spec}" if can_be_typed and is_needed else self.spec
        )

    @property
    def expression(self) -> str:
        """What to write in Python for this bot with these parameters."""
        values = ", ".join(f"{key}={value!r}" for key, value in self._changed.items())
        if self.spec:
            return repr(self.spec)
        return self.variable or f"{self.description.class_name}({values})"

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.source, BuiltIn)

    @property
    def sheet_file(self) -> Path | None:
        """The cheat sheet that it follows, if it is the built-in bot `sheet`."""
        return self.paths.get("file") if self.is_built_in else None

    @property
    def plays_on_thread(self) -> bool:
        """True for a built-in batch bot, which needs no worker process.

        Such a bot never hangs or crashes, and it releases the interpreter lock. A value bot needs a
        worker so that its large table is freed, and a bot with a file so that the file is watched.
        """
        return self.is_built_in and self.kind is BotKind.BATCH and not self.paths

    @property
    def values(self) -> dict[str, Value]:
        """The value of every parameter, defaults included."""
        values = {key: self.given.get(key, one.default) for key, one in self._parameters.items()}
        return {key: value for key, value in values.items() if value is not None}

    @property
    def arguments(self) -> dict[str, Value]:
        """The keyword arguments that the bot is created with."""
        return {**self.given, **self.located}

    @property
    def paths(self) -> dict[str, Path]:
        """Where the file or folder of each `Path` parameter really is."""
        values = {**self.values, **self.located}
        return {key: value for key, value in values.items() if isinstance(value, Path)}

    @lazy
    def files(self) -> Files:
        """The files that loading it reads, and those that its `Path` parameters name."""
        files = dict(self.loaded_files)
        for path in filterfalse(self.is_around, self.paths.values()):
            inside = list(islice(files_under(path), MAX_FILES + 1))
            if len(inside) > MAX_FILES:
                raise InputError(f"{self.bot_name}: {path} holds more than {MAX_FILES:,} files.")
            for file in inside:
                if digest := file_digest(file):
                    files.setdefault(relative_path(self.source.folder, file), digest)
        return files

    def is_around(self, path: Path) -> bool:
        """True for a folder such as ".", which holds far more than the data of this bot."""
        folders = self.source.folder, self.source.working_folder or Path.cwd()
        return any(folder.is_relative_to(full_path(path).resolve()) for folder in folders)

    @property
    def identity(self) -> str:
        """A hash of the bot's code, files and weights. For most built-in bots, their revision."""
        if self.is_built_in and not (self.files or self.weights):
            return self.source.identity
        parts = [self.source.identity, *sorted(filter(None, [*self.files.values(), self.weights]))]
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()

    def read_values(self, given: Mapping[str, object]) -> dict[str, Value]:
        """Check parameters for this bot, given as values or as they would be typed."""
        values = {}
        with naming(self.bot_name):
            for key, value in given.items():
                one = find_parameter(self._parameters, key)
                read = one.parsed(value) if isinstance(value, str) else one.checked(value)
                if isinstance(read, Path) and not os.path.exists(read):  # noqa: PTH110
                    raise InputError(f"{one.name}: there is no file {read}.")
                values[one.name] = read
            chosen = {**self.values, **values}
            if isinstance(self.source, BuiltIn) and chosen.keys() == self._parameters.keys():
                self.source.bot_class(**chosen)  # its constructor checks the ranges
        return values

    def with_values(self, values: Mapping[str, Value]) -> "Entrant":
        located = {key: path for key, path in self.located.items() if key not in values}
        return replace(self, given={**self.given, **values}, located=located)

    @property
    def _parameters(self) -> Mapping[str, Parameter]:
        return self.description.parameters

    @property
    def _changed(self) -> dict[str, Value]:
        # A path that is given to a stored bot names a new file, even if it is spelt as before.
        return {
            key: value
            for key, value in self.values.items()
            if value != self._parameters[key].default
            or (self.is_stored and isinstance(self.given.get(key), Path))
        }

    @property
    def _settings(self) -> str:
        settings = ",".join(f"{key}={value_text(value)}" for key, value in self._changed.items())
        return settings and f":{settings}"


@contextmanager
def naming(bot: str) -> Iterator[None]:
    """Put the bot's name in front of the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{bot}: {error}") from None
