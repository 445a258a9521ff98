"""A bot that is given as a Python object, from a script or a notebook.

Workers get a copy, made with cloudpickle. A copy can lack something, such as the contents of a
`functools.cache`, so it is compared with the object before play: see `harness/copies.py`.
"""

import copy
import functools
import io
import marshal
import pickle
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Self

import cloudpickle

from yatzy_sim.bots.error_messages import exception_text, users_code
from yatzy_sim.bots.parameters import Value
from yatzy_sim.bots.strategy import Bot, set_attribute
from yatzy_sim.plugins.authors_files import is_own_module
from yatzy_sim.plugins.file_watcher import FileWatcher
from yatzy_sim.plugins.fingerprint import code_hash, data_hash
from yatzy_sim.plugins.recipes import Recipe
from yatzy_sim.plugins.sources import Source

_CACHED_FUNCTION = type(functools.cache(len))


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
