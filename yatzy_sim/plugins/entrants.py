"""An entrant: a bot with its parameters and its name, ready to be sent to any worker."""

import hashlib
import inspect
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from yatzy_sim.bots.parameters import Value, find_parameter, parameters_of, show, values_of
from yatzy_sim.bots.strategy import BatchStrategy, Bot, name_of, summary_of
from yatzy_sim.plugins.registry import Folders, Found, Registry, bots_in_file
from yatzy_sim.plugins.sources import (
    BUILT_IN_PACKAGE,
    BuiltIn,
    Pickled,
    Source,
    build,
    shipped_source,
)
from yatzy_sim.plugins.spec import Spec, read_spec
from yatzy_sim.support.errors import InputError, unknown
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT

MAX_LABEL = 200
MAX_DATA_FILES = 10_000

StrategyLike = str | os.PathLike[str] | Bot | type[Bot]
Lineup = Iterable[StrategyLike] | Mapping[str, StrategyLike] | StrategyLike


@dataclass(frozen=True)
class Entrant:
    bot_name: str
    class_name: str
    label: str | None
    source: Source
    target: str | None  # how a command line names the bot, if it can
    values: Mapping[str, Value]
    defaults: Mapping[str, Value | None]
    summary: str
    is_batch: bool
    needs_table: bool
    moved: Mapping[str, Path] = field(default_factory=dict)  # its files, on another machine

    @property
    def name(self) -> str:
        return self.label or self.bot_name + self._settings

    @property
    def spec(self) -> str | None:
        """What to type for this bot with these parameters."""
        return self.target and self.target + self._settings

    @property
    def code(self) -> str:
        """What to write in Python for this bot with these parameters."""
        values = ", ".join(f"{key}={value!r}" for key, value in self._changed.items())
        return repr(self.spec) if self.spec else f"{self.class_name}({values})"

    @property
    def is_trusted(self) -> bool:
        """Built-in batch bots neither hang nor crash, and leave the interpreter lock free."""
        return self.is_batch and isinstance(self.source, BuiltIn)

    @property
    def _changed(self) -> dict[str, Value]:
        return {key: value for key, value in self.values.items() if value != self.defaults[key]}

    @property
    def _settings(self) -> str:
        settings = ",".join(f"{key}={show(value)}" for key, value in self._changed.items())
        return settings and f":{settings}"

    def build(self) -> Bot:
        return build(self.source, {**self.values, **self.moved})

    def read_values(self, given: Mapping[str, object]) -> dict[str, Value]:
        """Check parameters for this bot, given as values or as they would be typed."""
        with _naming(self.bot_name):
            return _read(self.source.load(), given)

    def with_values(self, values: Mapping[str, Value]) -> "Entrant":
        return replace(self, values={**self.values, **values})

    def data_files(self) -> dict[str, dict[str, Path]]:
        """For each `Path` parameter, the files that it names, by their paths within it."""
        found = {}
        for key, path in self.values.items():
            if isinstance(path, Path):
                inside = (
                    list(islice(path.rglob("*"), MAX_DATA_FILES + 1)) if path.is_dir() else [path]
                )
                if len(inside) > MAX_DATA_FILES:
                    raise InputError(
                        f"{self.bot_name}: {path} holds more than {MAX_DATA_FILES:,} files."
                    )
                found[key] = {
                    file.relative_to(path).as_posix(): file
                    for file in sorted(inside)
                    if file.is_file()
                }
        return found

    def identity(self) -> str:
        """Changes when the bot's code or data does."""
        if isinstance(self.source, BuiltIn):
            return self.source.identity
        digest = hashlib.sha256(self.source.identity.encode())
        for key, files in self.data_files().items():
            for name, path in files.items():
                try:
                    with path.open("rb") as file:
                        digest.update(
                            f"{key} {name}".encode() + hashlib.file_digest(file, "sha256").digest()
                        )
                except OSError as error:
                    raise InputError(
                        f"{self.bot_name}: cannot read {path}: {error.strerror}."
                    ) from None
        return digest.hexdigest()


def enter_all(
    strategies: Lineup, plugins: Folders = (), timeout: float = DEFAULT_TIMEOUT
) -> list[Entrant]:
    """Entrants for a list of strategies, or for a mapping from labels to strategies."""
    registry = Registry(plugins, timeout)
    if isinstance(strategies, Mapping):
        return [
            replace(_enter(bot, registry), label=_label(label)) for label, bot in strategies.items()
        ]
    if isinstance(strategies, str) or not isinstance(strategies, Iterable):
        return [_enter(strategies, registry)]
    return [_enter(strategy, registry) for strategy in strategies]


def enter(
    strategy: StrategyLike, plugins: Folders = (), timeout: float = DEFAULT_TIMEOUT
) -> Entrant:
    return _enter(strategy, Registry(plugins, timeout))


def _enter(strategy: object, registry: Registry) -> Entrant:
    if isinstance(strategy, str | os.PathLike):
        spec = read_spec(os.fspath(strategy))
        found = (
            registry.find(spec.name)
            if spec.name is not None
            else _find_in_file(spec, registry.timeout)
        )
        with _naming(found.name):
            _check_class(found.bot_class)
            values = _read(found.bot_class, spec.settings)
            for name, parameter in parameters_of(found.bot_class).items():
                if name not in values and parameter.default is None:
                    raise InputError(
                        f"{name} has no default. Give it one, as in {found.target}:{name}=..."
                    )
        entrant = _entrant(found, values)
        return entrant if spec.label is None else replace(entrant, label=_label(spec.label))

    bot_class = strategy if isinstance(strategy, type) else type(strategy)
    if not issubclass(bot_class, Bot):
        raise InputError(
            f"{strategy!r} is no strategy. Give a name, a file, or a Strategy or BatchStrategy."
        )
    with _naming(name_of(bot_class)):
        _check_class(bot_class)
        bot = strategy if isinstance(strategy, Bot) else bot_class()
    if bot_class.__module__.startswith(f"{BUILT_IN_PACKAGE}."):
        return _entrant(
            Found(bot_class, shipped_source(bot_class), "", name_of(bot_class)), values_of(bot)
        )
    return _entrant(Found(bot_class, Pickled.of(bot), "", None), values_of(bot))


def _entrant(found: Found, values: Mapping[str, Value]) -> Entrant:
    """The bot itself is created only where it plays, under the time limit."""
    defaults = {name: field.default for name, field in parameters_of(found.bot_class).items()}
    return Entrant(
        bot_name=found.name,
        class_name=found.bot_class.__name__,
        label=None,
        source=found.source,
        target=found.target,
        values={name: value for name, value in {**defaults, **values}.items() if value is not None},
        defaults=defaults,
        summary=summary_of(found.bot_class),
        is_batch=issubclass(found.bot_class, BatchStrategy),
        needs_table=found.bot_class.needs_table,
    )


def _find_in_file(spec: Spec, timeout: float) -> Found:
    path = Path(os.path.expanduser(str(spec.file)))  # noqa: PTH111 (Path's own can raise)
    if not os.path.isfile(path):  # noqa: PTH113
        nearby = [file.name for file in sorted(path.parent.glob("*.py"))][:20]
        raise InputError(
            f"There is no file {path}."
            + (f" {unknown('file', path.name, nearby)}" if nearby else "")
        )
    bots = {bot.bot_class.__name__: bot for bot in bots_in_file(path, timeout)}
    if not bots:
        raise InputError(f"{path} defines no subclass of Strategy or BatchStrategy.")
    if spec.class_name:
        if spec.class_name not in bots:
            raise InputError(f"{path}: {unknown('class', spec.class_name, bots)}")
        return bots[spec.class_name]
    finished = [bot for bot in bots.values() if not inspect.isabstract(bot.bot_class)]
    if len(finished) > 1:
        targets = ", ".join(str(bot.target) for bot in finished)
        raise InputError(f"{path} defines more than one strategy. Choose from: {targets}.")
    return (finished or list(bots.values()))[-1]


def _check_class(bot_class: type[Bot]) -> None:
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
            f"batch_size must be a whole number above 0, not {bot_class.batch_size!r}."
        )


def _read(bot_class: type[Bot], given: Mapping[str, object]) -> dict[str, Value]:
    values = {}
    for key, value in given.items():
        parameter = find_parameter(bot_class, key)
        read = parameter.parsed(value) if isinstance(value, str) else parameter.checked(value)
        if isinstance(read, Path) and not os.path.exists(read):  # noqa: PTH110
            raise InputError(f"{parameter.name}: there is no file {read}.")
        values[parameter.name] = read
    return values


def _label(label: object) -> str:
    if not isinstance(label, str) or not 0 < len(label) <= MAX_LABEL or not label.isprintable():
        raise InputError(f"A label has 1 to {MAX_LABEL} printable characters, unlike {label!r}.")
    return label


@contextmanager
def _naming(bot: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{bot}: {error}") from None
