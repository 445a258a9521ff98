"""Pickling an object with its author's code as it is now, and giving that code its modules back.

A script has run already and a notebook has no file, so neither can be imported in a worker.
"""

import functools
import io
import marshal
import pickle
import sys
from abc import ABCMeta
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from yatzy_sim.bots.strategy import PLAYING, Bot
from yatzy_sim.plugins.authors_files import is_own_module
from yatzy_sim.plugins.file_watcher import FileWatcher
from yatzy_sim.plugins.fingerprint import (
    CACHED_FUNCTION,
    altered_results,
    fingerprint,
    late_imports,
    module_members,
)
from yatzy_sim.support.log import log

_MOST_SPARE_BYTES = 10_000_000

# In a worker: the author's modules that have been given back.
_restored: dict[str, ModuleType] = {}


@contextmanager
def without_plain_caches(bot: Bot) -> Iterator[None]:
    """Set aside the cached properties that a worker would make alike, or that cannot be sent."""
    aside = {PLAYING: vars(bot).pop(PLAYING)} if PLAYING in vars(bot) else {}
    try:
        for name, value in list(vars(bot).items()):
            cached = getattr(type(bot), name, None)
            if not isinstance(cached, functools.cached_property):
                continue
            if not _can_pickle(value):
                log.warning(f"{type(bot).__name__}.{name} cannot be sent, so workers make it anew.")
                aside[name] = vars(bot).pop(name)
                continue
            with suppress(Exception):
                if fingerprint(value, apart_from=bot) == fingerprint(
                    cached.func(bot), apart_from=bot
                ):
                    aside[name] = vars(bot).pop(name)
        yield
    finally:
        vars(bot).update(aside)


def take(*things: object) -> bytes:
    """A snapshot of some objects."""
    buffer = io.BytesIO()
    with _by_value():
        pickler = _Pickler(buffer)
        pickler.dump(things)
        pickler.dump(list(pickler.imported))
        named = [thing for thing in pickler.defined if _is_named(thing)]
        pickler.dump([(_Globals(sys.modules[thing.__module__]), thing) for thing in named])
        pickler.dump(_spare_classes(named))
    return buffer.getvalue()


def restore(snapshot: bytes, watcher: FileWatcher) -> Any:
    """The objects of a snapshot. This process's `__main__` becomes their script."""
    unpickler = pickle.Unpickler(io.BytesIO(snapshot))
    things, _, named, spares = (unpickler.load() for _ in range(4))
    for members, thing in named:  # so that pickles and process pools find them by name
        members[thing.__name__] = thing

    def spare_class(name: str) -> Any:
        if name not in spares:
            raise AttributeError(name)
        watcher.note(f"__main__.{name}", spares[name][0])
        return vars(sys.modules["__main__"]).setdefault(name, pickle.loads(spares[name][1]))

    vars(sys.modules["__main__"])["__getattr__"] = spare_class
    return things


class _Globals:
    """Stands for a module's own dict, which its functions share in the worker as they do here."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module

    def __reduce__(self) -> tuple[Any, ...]:
        return _module_dict, _whereabouts(self.module)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Also sends caches, file names for tracebacks, and which module each thing belongs to."""

    def __init__(self, file: Any) -> None:
        self.defined: list[Any] = []
        self.imported: list[ModuleType] = []  # inside functions, and loaded already
        super().__init__(file, pickle.HIGHEST_PROTOCOL)

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):
            return marshal.loads, (marshal.dumps(thing),)
        if isinstance(thing, functools.cached_property):
            return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
        if isinstance(thing, ModuleType) and is_own_module(thing.__name__):
            members = {name: value for name, value in module_members(thing) if _can_pickle(value)}
            return _module, _whereabouts(thing), members
        is_cached = isinstance(thing, CACHED_FUNCTION)
        if is_cached and (is_own_module(thing.__module__) or "<locals>" in thing.__qualname__):
            return _cached, (thing.__wrapped__, thing.cache_parameters(), altered_results(thing))
        reduced = super().reducer_override(thing)
        if isinstance(thing, type | FunctionType) and reduced is not NotImplemented:
            self.defined.append(thing)
        if isinstance(thing, ABCMeta) and reduced is not NotImplemented:
            return _concrete_class, reduced[:2], *reduced[2:]
        if isinstance(thing, FunctionType) and reduced is not NotImplemented:
            self.imported += late_imports(thing)
            module = sys.modules.get(thing.__globals__.get("__name__", ""))
            if module and vars(module) is thing.__globals__ and is_own_module(module.__name__):
                make, (code, _, *rest), *state = reduced
                return make, (code, _Globals(module), *rest), *state
        return reduced


@contextmanager
def _by_value() -> Iterator[None]:
    """Have cloudpickle send the author's classes and functions, and not just their names."""
    already = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if is_own_module(name) and module.__name__ == name and name not in already
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


class _Sink:
    """A file that forgets what it is given, and fails beyond a size."""

    def __init__(self, room: float) -> None:
        self.room = room

    def write(self, data: Any) -> None:
        self.room -= memoryview(data).nbytes
        if self.room < 0:
            raise OverflowError


class _TrialPickler(_Pickler):
    """Takes modules for granted, since each sends only those of its members that can be sent."""

    def reducer_override(self, thing: Any) -> Any:
        return (str, ()) if isinstance(thing, ModuleType) else super().reducer_override(thing)


def _can_pickle(thing: object, room: float = float("inf")) -> bool:
    with suppress(Exception), _by_value():
        _TrialPickler(_Sink(room)).dump(thing)
        return True
    return False


def _is_named(thing: Any) -> bool:
    """Is it what its module calls by its name?"""
    module = sys.modules.get(thing.__module__)
    return is_own_module(thing.__module__) and vars(module).get(thing.__name__) is thing


def _spare_classes(sent: list[Any]) -> dict[str, tuple[str, bytes]]:
    """The script's other classes with their fingerprints, in case saved weights name one."""
    spares = {}
    for name, thing in list(vars(sys.modules["__main__"]).items()):
        is_spare = isinstance(thing, type) and thing.__module__ == "__main__" and thing not in sent
        if is_spare and _can_pickle(thing, _MOST_SPARE_BYTES):
            buffer = io.BytesIO()
            _Pickler(buffer).dump(thing)
            spares[name] = fingerprint(thing), buffer.getvalue()
    return spares


def _whereabouts(module: ModuleType) -> tuple[str, dict[str, Any]]:
    facts = {key: vars(module).get(key) for key in ("__file__", "__package__", "__path__")}
    return module.__name__, {
        key: list(fact) if key == "__path__" else fact for key, fact in facts.items() if fact
    }


def _module(name: str, facts: dict[str, Any]) -> ModuleType:
    """In a worker, the module that stands for one of the author's."""
    if name == "__main__":
        if Path(facts.get("__file__", "")).is_file():  # a pool's new interpreters run the script
            vars(sys.modules[name]).update(facts)
        return sys.modules[name]
    if name not in _restored:
        module = sys.modules[name] = _restored[name] = ModuleType(name)
        vars(module).update(facts, __getattr__=functools.partial(_member_from_file, name))
    return _restored[name]


def _module_dict(name: str, facts: dict[str, Any]) -> dict[str, Any]:
    return vars(_module(name, facts))


def _member_from_file(name: str, member: str) -> Any:
    """A member that the snapshot lacks, from the module's file. What was sent stays."""
    members = vars(_restored[name])
    if member.startswith("__"):
        raise AttributeError(member)
    del members["__getattr__"]
    sent = dict(members)
    exec(SourceFileLoader(name, members["__file__"]).get_code(name) or "", members)
    members.update(sent)
    return getattr(_restored[name], member)


def _concrete_class(make: Any, arguments: tuple[Any, ...]) -> Any:
    """A class that may have instances before it has its methods, which may refer to one."""
    skeleton = make(*arguments)
    skeleton.__abstractmethods__ = frozenset()
    return skeleton


def _cached(function: Any, options: dict[str, Any], altered: list[tuple[Any, Any]]) -> Any:
    """A cached function with an empty cache, but for the results that were changed in place."""

    results = functools.cache(lambda: dict(altered))  # its keys may not be whole yet

    @functools.wraps(function)
    def remembering(*unnamed: Any, **named: Any) -> Any:
        call = unnamed, tuple(named.items())
        return results()[call] if call in results() else function(*unnamed, **named)

    return functools.lru_cache(**options)(remembering if altered else function)
