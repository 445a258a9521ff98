"""A bot that is given as a Python object, from a script or a notebook.

Workers get a copy, made with cloudpickle. A copy can lack something, such as the contents of a
`functools.cache`, so it is compared with the object before play: see `workers/copies.py`.
"""

import copy
import functools
import inspect
import io
import marshal
import pickle
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Self

import cloudpickle

from yatzy_sim.bots.error_messages import exception_text, users_code
from yatzy_sim.bots.parameters import Value, parameters_of, values_of
from yatzy_sim.bots.strategy import PLAYING, Arguments, Bot, arguments_of, set_attribute
from yatzy_sim.plugins.files import FileWatcher, is_own_module
from yatzy_sim.plugins.fingerprint import code_hash, data_hash
from yatzy_sim.plugins.sources import Source
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.system import portable_path

_CACHED_FUNCTION = type(functools.cache(len))

_BY_HAND = "Make each point yourself, and give them to `tournament`."


@dataclass(frozen=True)
class Altered:
    """An attribute that differs from what the constructor makes: it was set, trained or random."""

    usual: str | None  # the hash of what the constructor makes; None if that is random
    made_from: frozenset[str]  # the parameters that the constructor read just before setting it


@dataclass(frozen=True)
class Recipe:
    """How to make a bot object again with other parameter values, for `sweep` and `tune`.

    The constructor is called again. Any attribute that was set or trained since is then copied.
    """

    arguments: Arguments
    altered: dict[str, Altered]
    reads_parameters: bool = False  # true if the constructor reads any parameter

    @classmethod
    def of(cls, bot: Bot, *, is_new: bool) -> "Recipe":
        has_constructor = type(bot).__init__ is not Bot.__init__
        arguments = arguments_of(bot) if has_constructor else ((), values_of(bot))
        if is_new:
            return cls(arguments, {})
        try:
            first = _hashes(_fill_caches_like(bot, _construct(type(bot), arguments, {})))
            again, made_from = _construct_watching(bot, arguments)
        except Exception as error:
            raise InputError(
                f"{type(bot).__name__} cannot be swept, since calling its constructor again fails: "
                f"{exception_text(error)}. {_BY_HAND}"
            ) from None
        second = _hashes(again)
        altered = {
            name: Altered(
                first.get(name) if first.get(name) == second.get(name) else None,
                made_from.get(name, frozenset()),
            )
            for name, present in _hashes(bot).items()
            if present != first.get(name)
        }
        takes = parameters_of(type(bot)).keys() & inspect.signature(type(bot).__init__).parameters
        return cls(arguments, altered, bool(takes or any(made_from.values())))

    def vary(self, original: Bot, changes: Mapping[str, Value]) -> Bot:
        """A new bot that is like the original, except for these parameter values."""
        name = type(original).__name__
        with users_code(f"{name} cannot be created"):
            bot = _construct(type(original), self.arguments, changes)
        present = _attributes(original)
        for attribute, altered in self.altered.items():
            if attribute in changes or self._is_made_anew(attribute, changes):
                continue
            if altered.usual and altered.usual != data_hash(getattr(bot, attribute, None), bot):
                raise InputError(
                    f"{name} cannot be swept: its constructor makes {attribute} from "
                    f"{', '.join(changes)}, but {attribute} has been changed since. {_BY_HAND}"
                )
            set_attribute(bot, attribute, present[attribute])
        return bot

    def warnings(self, name: str, swept: Collection[str]) -> Iterator[str]:
        """A warning for each attribute that may not suit other values of the parameters."""
        for attribute in sorted(self.altered.keys() - set(swept)):
            if self._is_made_anew(attribute, swept):
                yield (
                    f"{name}.{attribute} is made from a parameter of the sweep, so each point "
                    "makes its own, without any training that it has had."
                )
            elif self.altered[attribute].usual or self.reads_parameters:
                yield (
                    f"Every point of the sweep takes {name}.{attribute} as it is now. If that "
                    "depends on the parameters, as a memo does, sweep a new instance."
                )

    def _is_made_anew(self, attribute: str, swept: Collection[str]) -> bool:
        altered = self.altered[attribute]
        return altered.usual is None and not altered.made_from.isdisjoint(swept)


@dataclass(frozen=True, kw_only=True)
class LiveObject(Source):
    """A bot object that is played in this process, as it is, and never copied."""

    bot: Bot

    def __str__(self) -> str:
        return type(self.bot).__name__

    def classes(self, watcher: FileWatcher) -> list[type[Bot]]:
        return []

    def create(self, classes: list[type[Bot]], values: Mapping[str, Value]) -> Bot:
        return self.bot


@dataclass(frozen=True, kw_only=True)
class BotObject(Source):
    """A bot object, and the pickled copy of it that workers get."""

    values: Mapping[str, Value]  # of its parameters
    code_hash: str
    data_hash: str
    pickled: bytes = field(repr=False)
    pickling_error: str  # why `pickled` is empty, if it is
    left_out: tuple[str, ...]  # the cached functions whose results the copy lacks
    # The bot and its recipe. In a worker this is empty until the copy is unpickled.
    loaded: list[Any] = field(default_factory=list, repr=False, compare=False)
    # Whether the copy was seen to play like the object, by the digest of the rules.
    copy_works: dict[str, bool] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, bot: Bot, values: Mapping[str, Value], recipe: Recipe | None) -> "BotObject":
        """Copy the bot as it is now. A sweep needs a `recipe` to make it with other values."""
        pickler, problem = _Pickler(), ""
        try:
            pickled = pickler.dumps([bot, recipe])
        except Exception as error:
            pickled, problem = b"", exception_text(error)
        file = getattr(sys.modules.get(type(bot).__module__), "__file__", None)
        return cls(
            folder=Path(file).resolve().parent if file else Path.cwd(),
            class_name=type(bot).__name__,
            values=values,
            code_hash=code_hash(type(bot)),
            data_hash=data_hash(bot),
            pickled=pickled,
            pickling_error=problem,
            left_out=tuple(pickler.filled_caches),
            loaded=[bot, recipe],
        )

    def __str__(self) -> str:
        return self.class_name

    def __getstate__(self) -> dict[str, Any]:
        """Pickle without the object itself, which only the process that gave it can play."""
        return vars(self) | {"loaded": []}

    def classes(self, watcher: FileWatcher) -> list[type[Bot]]:
        if not self.loaded:
            with users_code(f"{self} cannot be unpickled in its worker"):
                self.loaded.extend(pickle.loads(self.pickled))
        return [type(self.loaded[0])]

    @property
    def code(self) -> str:
        return f"{self.class_name} {self.code_hash}"

    @property
    def data(self) -> str:
        return self.data_hash

    def create(self, classes: list[type[Bot]], values: Mapping[str, Value]) -> Bot:
        bot: Bot = self.loaded[0]
        recipe: Recipe | None = self.loaded[1]
        if not (changes := self.new_values(values)):
            return bot
        if recipe:
            return recipe.vary(bot, changes)
        bot = copy.copy(bot)
        for key, value in changes.items():
            set_attribute(bot, key, value)
        return bot

    def outline(self) -> Self:
        return replace(self, pickled=b"")

    def sweep_warnings(self, swept: Collection[str]) -> list[str]:
        return list(self.loaded[1].warnings(self.class_name, swept)) if self.loaded[1] else []

    def new_values(self, values: Mapping[str, Value]) -> Mapping[str, Value]:
        return {key: value for key, value in values.items() if value != self.values.get(key)}


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles the author's code as it is in memory, since a worker cannot import a notebook."""

    def __init__(self) -> None:
        self.filled_caches: list[str] = []
        self._buffer = io.BytesIO()
        super().__init__(self._buffer, pickle.HIGHEST_PROTOCOL)

    def dumps(self, thing: object) -> bytes:
        already = cloudpickle.list_registry_pickle_by_value()
        modules = [
            module
            for name, module in list(sys.modules.items())
            if is_own_module(name) and module.__name__ == name and name not in already
        ]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            self.dump(thing)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
        return self._buffer.getvalue()

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):  # cloudpickle drops the file name, which tracebacks need
            return marshal.loads, (marshal.dumps(thing),)
        if isinstance(thing, Path):
            return portable_path(thing)
        if isinstance(thing, functools.cached_property):  # it holds a lock in Python 3.11
            return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
        if isinstance(thing, ModuleType) and is_own_module(thing.__name__):
            # The members come after the module, so that modules may refer to each other.
            members = {key: one for key, one in vars(thing).items() if key != "__builtins__"}
            return _empty_module, (thing.__name__,), members
        is_cached = isinstance(thing, _CACHED_FUNCTION)
        if is_cached and (is_own_module(thing.__module__) or "<locals>" in thing.__qualname__):
            if thing.cache_info().currsize:
                self.filled_caches.append(thing.__qualname__)
            return _with_empty_cache, (thing.__wrapped__, thing.cache_parameters())
        return super().reducer_override(thing)


def _empty_module(name: str) -> ModuleType:
    return ModuleType(name)


def _with_empty_cache(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


def _construct(bot_class: type[Bot], arguments: Arguments, changes: Mapping[str, Value]) -> Bot:
    unnamed, named = list(arguments[0]), dict(arguments[1])
    names = list(inspect.signature(bot_class.__init__).parameters)[1 : 1 + len(unnamed)]
    for key, value in changes.items():
        if key in names:
            unnamed[names.index(key)] = value
        else:
            named[key] = value
    return bot_class(*unnamed, **named)


def _construct_watching(bot: Bot, arguments: Arguments) -> tuple[Bot, dict[str, frozenset[str]]]:
    """Construct the bot again, and note which parameters are read before each attribute is set."""
    bot_class: Any = type(bot)
    parameters, read, made_from = parameters_of(bot_class), set[str](), {}

    def get(self: Bot, name: str) -> Any:
        if name in parameters and sys._getframe(1).f_code is not Bot.__init__.__code__:
            read.add(name)
        return bot_class.__getattribute__(self, name)

    def set_(self: Bot, name: str, value: object) -> None:
        made_from[name] = frozenset(read)
        read.clear()
        bot_class.__setattr__(self, name, value)

    hooks = {"__getattribute__": get, "__setattr__": set_, "__module__": bot_class.__module__}
    watched = _construct(type(bot_class.__name__, (bot_class,), hooks), arguments, {})
    for name in vars(bot):
        if isinstance(cached := getattr(bot_class, name, None), cached_property):
            read.clear()
            with suppress(Exception):
                vars(watched)[name] = cached.func(watched)
            made_from[name] = frozenset(read)
    return watched, made_from


def _fill_caches_like(original: Bot, new: Bot) -> Bot:
    """Compute in the new bot the cached properties that the original has computed."""
    for name in vars(original):
        if isinstance(getattr(type(new), name, None), cached_property):
            with suppress(Exception):
                getattr(new, name)
    return new


def _attributes(bot: Bot) -> dict[str, Any]:
    """The bot's attributes, including those in slots."""
    state: Any = object.__getstate__(bot)
    return {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else state or {}


def _hashes(bot: Bot) -> dict[str, str]:
    return {
        name: data_hash(value, apart_from=bot)
        for name, value in _attributes(bot).items()
        if name != PLAYING
    }
