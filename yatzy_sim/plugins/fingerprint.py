"""Hashes that tell whether a bot object from a script or a notebook has changed.

The pickled bytes cannot serve as a hash, because they differ from one process to the next.
"""

import copyreg
import dis
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from yatzy_sim.plugins.files import is_own_module

# What Python itself puts in a class. None of it changes how a bot plays.
_CLASS_BOOKKEEPING = {
    "__annotations__", "__annotate_func__", "__annotations_cache__", "__abstractmethods__",
    "__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__",
    "__static_attributes__", "_abc_impl", "_value2member_map_",
}  # fmt: skip


def code_hash(bot_class: type) -> str:
    """A hash of a class and of its author's functions, classes and constants that it uses."""
    return _Hasher(with_data=False).hash(bot_class)


def data_hash(thing: object, apart_from: object = None) -> str:
    """A hash of everything that an object holds, code included, except the object `apart_from`."""
    return _Hasher(with_data=True, apart_from=apart_from).hash(thing)


class _Hasher:
    """Walks through an object and everything that it refers to. It calls none of that code."""

    def __init__(self, *, with_data: bool, apart_from: object = None) -> None:
        self._with_data = with_data
        self._names_used: set[str] = set()
        self._module_members: list[tuple[str, Any]] = []  # those that are not hashed yet
        # The objects are kept, so that Python cannot give their ids to others.
        self._seen: dict[int, tuple[int, object]] = {id(apart_from): (0, apart_from)}

    def hash(self, thing: object) -> str:
        """Hash the object, and then those members of its modules that its code names."""
        digest = hashlib.sha256()
        self._add(thing, digest)
        while used := [one for one in self._module_members if one[0] in self._names_used]:
            waiting = self._module_members
            self._module_members = [one for one in waiting if one[0] not in self._names_used]
            self._add(tuple(used), digest)
        return digest.hexdigest()

    def _add(self, thing: Any, digest: Any) -> None:
        if type(thing) in (bytes, bytearray):
            digest.update(b"%d bytes," % len(thing))
            digest.update(thing)
        elif thing is None or type(thing) in (str, int, float, bool, complex):
            text = hex(thing) if type(thing) is int else repr(thing)
            digest.update(f"{text},".encode(errors="replace"))
        elif id(thing) in self._seen:
            digest.update(b"#%d," % self._seen[id(thing)][0])
        else:
            if not isinstance(thing, tuple | frozenset):  # Python shares equal ones at will
                self._seen[id(thing)] = len(self._seen), thing
            digest.update(b"(")
            for part in self._code_parts(thing) or self._data_parts(thing):
                self._add(part, digest)
            digest.update(b")")

    def _code_parts(self, thing: Any) -> list[Any] | None:
        """What a module, class or function consists of, or None for any other object."""
        if isinstance(thing, ModuleType):
            if is_own_module(thing.__name__):
                members = vars(thing).items()
                self._module_members += [one for one in members if not one[0].startswith("__")]
            return [thing.__name__]
        if isinstance(thing, type | FunctionType) and _is_from_library(thing):
            return [thing.__qualname__, thing.__module__.partition(".")[0]]
        if isinstance(thing, type):
            body = (one for one in vars(thing).items() if one[0] not in _CLASS_BOOKKEEPING)
            return [thing.__bases__, *body]
        if isinstance(thing, FunctionType):
            defaults = thing.__defaults__, tuple((thing.__kwdefaults__ or {}).items())
            return [thing.__code__, defaults, vars(thing), *self._outer_values(thing)]
        if isinstance(thing, CodeType):
            self._names_used.update(thing.co_names)
            # The names of the arguments count, because a caller may pass them by keyword.
            arguments = inspect.getargs(thing)
            return [thing.co_code, thing.co_names, thing.co_consts, *arguments.args]
        if isinstance(thing, MethodType):
            return [thing.__func__, thing.__self__]
        if isinstance(thing, functools.cached_property | property):
            return [thing.fget if isinstance(thing, property) else thing.func]
        if callable(thing) or isinstance(thing, classmethod):
            is_wrapper = inspect.getattr_static(thing, "__wrapped__", None) is not None
            return [getattr(thing, "__wrapped__")] if is_wrapper else None  # noqa: B009
        return None

    def _outer_values(self, function: FunctionType) -> Iterator[Any]:
        """The globals and closure variables that a function reads."""
        code = function.__code__
        # A variable that the function assigns, such as a counter, is data and not a constant.
        assigned = () if self._with_data else set(_names(code, "STORE_GLOBAL", "STORE_DEREF"))
        for name in dict.fromkeys(_names(code, "LOAD_GLOBAL", "LOAD_NAME")):
            if name in function.__globals__ and name not in assigned:
                yield name, function.__globals__[name]
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the cell is empty
                yield None if name in assigned else cell.cell_contents

    def _data_parts(self, thing: Any) -> Iterable[Any]:
        if isinstance(thing, Enum):
            return [type(thing), thing.name, thing.value]
        if type(thing) is tuple:
            return ["tuple", *thing]
        if isinstance(thing, frozenset) or (self._with_data and isinstance(thing, set)):
            return sorted(map(self._hash_of_item, thing))
        if not self._with_data:
            return [type(thing)]
        if type(thing) is list:
            return ["list", *thing]
        if type(thing) in (dict, MappingProxyType):
            return list(thing.items())
        if (torch := sys.modules.get("torch")) and isinstance(thing, torch.Tensor):
            # A pickled tensor includes its address in memory.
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

    def _hash_of_item(self, item: object) -> str:
        """The hash of an item of a set, which must not depend on the items before it."""
        digest, known = hashlib.sha256(), len(self._seen)
        self._add(item, digest)
        while len(self._seen) > known:
            self._seen.popitem()
        return digest.hexdigest()


def _is_from_library(thing: Any) -> bool:
    """True for a library's class or function, which is identified by its name alone."""
    module = getattr(thing, "__module__", None)
    if not isinstance(module, str) or module not in sys.modules or is_own_module(module):
        return False
    return isinstance(thing, type) or "<" not in thing.__qualname__


def _names(code: CodeType, *operations: str) -> Iterator[str]:
    """The names that these bytecode operations use, in a function and in those inside it."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in operations)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant, *operations)
