"""A bot that is given as a Python object or class, from a script or a notebook.

Workers get a copy, made with cloudpickle. An object that cannot be copied whole plays in the
user's process instead: see `workers/copies.py`.
"""

import copy
import dis
import functools
import hashlib
import inspect
import io
import marshal
import pickle
import sys
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, Self

import numpy as np

from yatzy_sim.bots.parameters import Value
from yatzy_sim.bots.strategy import Bot, set_attribute
from yatzy_sim.players.error_messages import exception_text, users_code
from yatzy_sim.plugins.files import FileWatcher, is_own_module
from yatzy_sim.plugins.sources import Source
from yatzy_sim.support.system import portable_path

_CACHED_FUNCTION = type(functools.cache(len))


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


@dataclass
class Original:
    """A bot object, and what is known about copying it. Only the user's process has all of it."""

    bot: Bot | None
    caches: list[Any] = field(default_factory=list)  # the cached functions that it uses
    parts: list[Any] = field(default_factory=list)  # the dicts, lists and so on that it may change
    problem: str = ""  # why it cannot be copied whole, if it cannot
    # Whether workers may play the copy, by the digest of the rules.
    copy_works: dict[str, bool] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class BotObject(Source):
    """A bot object, and the pickled copy of it that workers get."""

    values: Mapping[str, Value]  # of its parameters
    is_class: bool  # true if the user gave its class, and we created the object
    is_varied: bool = False  # true in a sweep, where even the object's own values get a new bot
    pickled: bytes = field(repr=False)
    original: Original = field(repr=False, compare=False)

    @classmethod
    def of(cls, bot: Bot, values: Mapping[str, Value], *, is_class: bool) -> "BotObject":
        """Copy the bot as it is now."""
        original, pickled = Original(bot), b""
        try:
            pickled = _pickled(original)
        except Exception as error:
            original.problem = _unsendable(error)
        file = getattr(sys.modules.get(type(bot).__module__), "__file__", None)
        return cls(
            folder=Path(file).resolve().parent if file else Path.cwd(),
            class_name=type(bot).__name__,
            values=values,
            is_class=is_class,
            pickled=b"" if original.problem else pickled,
            original=original,
        )

    def __str__(self) -> str:
        return self.class_name

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"original": Original(None)}

    def classes(self, watcher: FileWatcher) -> list[type[Bot]]:
        if self.original.bot is None:
            with users_code(f"{self} cannot be unpickled in its worker"):
                self.original.bot = pickle.loads(self.pickled)
        return [type(self.original.bot)]

    @property
    def code(self) -> None:
        """None, because only playing can show that an object is the same as an earlier one."""
        return None

    @property
    def identity(self) -> str:
        """A hash that tells objects apart. It differs from one process to the next."""
        return hashlib.sha256(self.pickled or b"%d" % id(self.original.bot)).hexdigest()

    def create(self, classes: list[type[Bot]], values: Mapping[str, Value]) -> Bot:
        assert self.original.bot is not None
        if not ((changes := self.new_values(values)) or self.is_varied):
            return self.original.bot
        with users_code(f"{self} cannot be created"):
            return classes[0](**changes) if self.is_class else varied(self.original.bot, changes)

    def outline(self) -> Self:
        return replace(self, pickled=b"")

    def new_values(self, values: Mapping[str, Value]) -> Mapping[str, Value]:
        return {key: value for key, value in values.items() if value != self.values.get(key)}

    def python_code(self) -> list[bytes]:
        with suppress(OSError, TypeError):  # a class that was typed at the prompt has no source
            return [textwrap.dedent(inspect.getsource(type(self.original.bot))).encode()]
        return []


def cached_properties(bot: Bot) -> list[str]:
    """The names of the cached properties that a bot has computed."""
    kinds = {name: getattr(type(bot), name, None) for name in vars(bot)}
    return [name for name, kind in kinds.items() if isinstance(kind, functools.cached_property)]


def varied(original: Bot, changes: Mapping[str, Value]) -> Bot:
    """A copy of a bot with other parameter values. It computes its cached properties anew."""
    bot = copy.copy(original)
    copies = {id(original): bot}  # so that a method that it holds is bound to the copy
    for name in cached_properties(bot):
        del vars(bot)[name]
    for name, value in vars(bot).items():
        with suppress(TypeError):  # what cannot be copied, such as a lock, is shared
            vars(bot)[name] = copy.deepcopy(value, copies)
    for key, value in changes.items():
        set_attribute(bot, key, value)
    return bot


def _pickled(original: Original) -> bytes:
    """Pickle a bot with its author's code as that is in memory. Note what the copy would lack."""
    import cloudpickle

    kind = type(original.bot)
    is_there = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind

    def is_own(name: str) -> bool:
        """True also for the module of the bot's class, even if it is in an installed package."""
        is_home = is_there and name == kind.__module__ and not name.startswith("yatzy_sim.")
        return is_home or is_own_module(name)

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, thing: Any) -> Any:
            if isinstance(thing, CodeType):
                for name in filter(is_own, _names(thing, "IMPORT_NAME")):
                    original.problem = f"it imports {name} during play, and a copy would do so anew"
                # cloudpickle drops the file name, which tracebacks need.
                return marshal.loads, (marshal.dumps(thing),)
            if isinstance(thing, Path):
                return portable_path(thing)
            if isinstance(thing, functools.cached_property):  # it holds a lock in Python 3.11
                return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
            if isinstance(thing, ModuleType) and is_own(thing.__name__):
                # The members come after the module, so that modules may refer to each other.
                members = {key: one for key, one in vars(thing).items() if key != "__builtins__"}
                return _empty_module, (thing.__name__,), members
            is_cached = isinstance(thing, _CACHED_FUNCTION)
            if is_cached and (is_own(thing.__module__) or "<locals>" in thing.__qualname__):
                original.caches.append(thing)
                if thing.cache_info().currsize:
                    original.problem = f"a copy would lack what {thing.__qualname__} has cached"
                return _with_empty_cache, (thing.__wrapped__, thing.cache_parameters())
            if isinstance(thing, type | FunctionType):
                return super().reducer_override(thing)
            try:
                reduce = self.dispatch_table.get(type(thing))
                return reduce(thing) if reduce else thing.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
            except Exception as error:  # go on, so that all the bot's other parts are found
                original.problem = _unsendable(error)
                return object, ()

    already = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if is_own(name) and module.__name__ == name and name not in already
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        (pickler := Pickler(pickled := io.BytesIO(), pickle.HIGHEST_PROTOCOL)).dump(original.bot)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    for _, thing in pickler.memo.copy().values():
        owner = thing if isinstance(thing, type | FunctionType) else type(thing)
        if isinstance(thing, dict | list | set | np.ndarray):
            original.parts.append(thing)
        elif thing is original.bot or is_own(owner.__module__):
            original.parts.append(_variables(thing))
    return pickled.getvalue()


def _variables(thing: Any) -> Any:
    """What holds the variables that a class, a function or an object may set."""
    if isinstance(thing, FunctionType) and any(_names(thing.__code__, "STORE_GLOBAL")):
        return thing.__globals__
    return thing if isinstance(thing, type) else getattr(thing, "__dict__", {})


def _unsendable(error: Exception) -> str:
    return f"it cannot be sent to a worker process ({exception_text(error)})"


def _names(code: CodeType, operation: str) -> Iterator[str]:
    """The names on which a function's code does an operation, such as importing them."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == operation)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner, operation)


def _empty_module(name: str) -> ModuleType:
    return ModuleType(name)


def _with_empty_cache(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)
