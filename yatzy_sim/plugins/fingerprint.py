"""Telling whether an object from a script or a notebook has changed.

Pickled bytes will not do: they differ between processes, by ids and by the order of sets.
"""

import copyreg
import dis
import functools
import gc
import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from yatzy_sim.plugins.authors_files import is_own_module

CACHED_FUNCTION = type(functools.cache(len))

Call = tuple[tuple[Any, ...], tuple[tuple[str, Any], ...]]  # unnamed arguments, and keywords

_ANY_MEMBER = {"getattr", "vars", "globals", "__dict__"}  # code with these may use any name
_CLASS_TRIVIA = {
    "__annotations__", "__annotate_func__", "__annotations_cache__", "__abstractmethods__",
    "__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__",
    "_abc_impl", "_value2member_map_",
}  # fmt: skip


def fingerprint(thing: object, apart_from: object = None) -> str:
    """A hash of what an object holds and of its author's code in it, without one other object."""
    walk = _Walk(apart_from)
    digests = [walk.digest_of(thing)]
    while members := walk.take_named_members():
        digests.append(walk.digest_of(members))
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()


def module_members(module: ModuleType) -> list[tuple[str, Any]]:
    return [member for member in vars(module).items() if not member[0].startswith("__")]


def late_imports(function: FunctionType) -> list[ModuleType]:
    """The author's loaded modules that a function imports for itself."""
    names = {name for name in _operands(function.__code__, "IMPORT_NAME") if name}
    if (
        "globals" in _operands(function.__code__, "LOAD_GLOBAL")
        and function.__module__ != "__main__"
    ):
        names.add(function.__module__)  # it may look anything up there
    package = function.__globals__.get("__package__")
    tops = {name.partition(".")[0] for name in names} | {f"{package}.{name}" for name in names}
    return [
        sys.modules[name]
        for name in (sorted(sys.modules) if tops else [])
        if (name in tops or name.partition(".")[0] in tops) and is_own_module(name)
    ]


def altered_results(cached: Any) -> list[tuple[Call, Any]]:
    """A cached function's results, where they are no longer what the function returns."""
    # A cache has no public way to list its keys, but its dict is among what it refers to.
    tables = [part for part in gc.get_referents(cached) if type(part) is dict]
    keys = next((table for table in tables if table is not vars(cached)), {})
    walk, altered = _Walk(caches=False), []
    for unnamed, named in map(_call_of, list(keys)):
        with suppress(Exception):
            result = cached(*unnamed, **dict(named))
            if not isinstance(result, int | str):  # which nobody can change in place
                anew = cached.__wrapped__(*unnamed, **dict(named))
                if len(set(walk.unordered([result, anew]))) > 1:
                    altered.append(((unnamed, named), result))
    return altered


def _call_of(key: Any) -> Call:
    """The arguments in a cache's key, where a bare `object` comes before the keywords."""
    items = key if type(key) is tuple else (key,)
    mark = next((place for place, item in enumerate(items) if type(item) is object), len(items))
    return items[:mark], tuple(zip(items[mark + 1 :: 2], items[mark + 2 :: 2], strict=False))


class _Walk:
    """Hashes objects depth first, and an object that comes again by its number."""

    def __init__(self, apart_from: object = None, *, caches: bool = True) -> None:
        self._caches = caches
        self._names: set[str] = set()  # that the code so far uses
        self._members: list[tuple[str, Any]] = []  # of the modules so far, and not yet hashed
        self._sets = [
            member
            for name in list(sys.modules)
            if is_own_module(name)
            for _, member in module_members(sys.modules[name])
            if isinstance(member, set | frozenset)
        ]
        self._seen: dict[int, tuple[int, object]] = {id(apart_from): (0, apart_from)}

    def digest_of(self, thing: object) -> str:
        digest = hashlib.sha256()
        self._add(thing, digest)
        return digest.hexdigest()

    def take_named_members(self) -> list[tuple[str, Any]]:
        """Those members of the author's modules that the code may use, each once."""
        any_name = not _ANY_MEMBER.isdisjoint(self._names)
        named = [member for member in self._members if any_name or member[0] in self._names]
        self._members = [one for one in self._members if not (any_name or one[0] in self._names)]
        return named

    def _add(self, thing: Any, digest: Any) -> None:
        if type(thing) in (bytes, bytearray):
            digest.update(b"%d bytes," % len(thing))
            digest.update(thing)
        elif thing is None or type(thing) in (str, int, float, bool, complex):
            digest.update(
                f"{hex(thing) if type(thing) is int else thing!r},".encode(errors="replace")
            )
        elif id(thing) in self._seen:
            digest.update(b"#%d," % self._seen[id(thing)][0])
        else:
            if not isinstance(thing, tuple | frozenset):  # whether those are shared is chance
                self._seen[id(thing)] = len(self._seen), thing  # kept, so that no id comes twice
            digest.update(b"(")
            for part in self._code_parts(thing) or self._data_parts(thing):
                self._add(part, digest)
            digest.update(b")")

    def _code_parts(self, thing: Any) -> list[Any] | None:
        if isinstance(thing, ModuleType):
            self._members += module_members(thing) if is_own_module(thing.__name__) else []
            return [thing.__name__]
        if isinstance(thing, type | FunctionType) and _is_importable(thing):
            return [thing.__qualname__, thing.__module__.partition(".")[0]]
        if isinstance(thing, type):
            body = [member for member in vars(thing).items() if member[0] not in _CLASS_TRIVIA]
            return [thing.__bases__, body]
        if isinstance(thing, FunctionType):
            names = dict.fromkeys(_operands(thing.__code__, "LOAD_GLOBAL", "LOAD_NAME"))
            used = [(name, thing.__globals__[name]) for name in names if name in thing.__globals__]
            defaults = thing.__defaults__, thing.__kwdefaults__
            return [
                thing.__code__,
                defaults,
                _closure(thing),
                used,
                vars(thing),
                late_imports(thing),
            ]
        if isinstance(thing, CodeType):
            self._names.update(thing.co_names)
            return [thing.co_code, thing.co_names, thing.co_consts]
        if isinstance(thing, MethodType):
            return [thing.__func__, thing.__self__]
        if isinstance(thing, functools.cached_property | property):
            return [thing.fget if isinstance(thing, property) else thing.func]
        if isinstance(thing, CACHED_FUNCTION) and self._caches and not _is_importable(thing):
            return [thing.__wrapped__, altered_results(thing)]
        if callable(thing) or isinstance(thing, classmethod):
            wrapped = inspect.getattr_static(thing, "__wrapped__", None)
            return None if wrapped is None else [getattr(thing, "__wrapped__")]  # noqa: B009
        return None

    def _data_parts(self, thing: Any) -> Iterable[Any]:
        if type(thing) in (list, tuple):
            return [type(thing).__name__, *thing]
        if type(thing) in (dict, MappingProxyType):
            # One that was made by a loop over a set has its order by chance.
            is_from_set = any(
                len(keys) == len(thing) and keys == thing.keys() for keys in self._sets
            )
            return self.unordered(thing.items()) if is_from_set else list(thing.items())
        if isinstance(thing, set | frozenset):
            return self.unordered(thing)
        if isinstance(thing, Enum):
            return [type(thing), thing.name, thing.value]
        if (torch := sys.modules.get("torch")) and isinstance(thing, torch.Tensor):
            dense = thing.detach().cpu().to_dense().contiguous()
            return [str(dense.dtype), tuple(dense.shape), dense.view(-1).view(torch.uint8).numpy()]
        try:
            reducer: Any = copyreg.dispatch_table.get(type(thing))
            reduced = reducer(thing) if reducer else thing.__reduce_ex__(4)
        except Exception:  # such as a lock, which holds no data
            return [type(thing)]
        if isinstance(reduced, str):
            return [reduced]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def unordered(self, things: Iterable[Any]) -> list[str]:
        """The sorted hashes of things, each taken as if it came first."""
        digests, known = [], len(self._seen)
        for thing in things:
            digests.append(self.digest_of(thing))
            while len(self._seen) > known:
                self._seen.popitem()
        return sorted(digests)


def _is_importable(thing: Any) -> bool:
    """Is it a library's class or function, which its name stands for?"""
    module = getattr(thing, "__module__", None)
    if not isinstance(module, str) or module not in sys.modules or is_own_module(module):
        return False
    return isinstance(thing, type) or "<" not in thing.__qualname__


def _closure(function: FunctionType) -> list[Any]:
    contents = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it is empty
            contents.append(cell.cell_contents)
    return contents


def _operands(code: CodeType, *operations: str) -> Iterator[str]:
    """The names that these operations use, in a function and in those within it."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in operations)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _operands(constant, *operations)
