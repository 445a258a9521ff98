"""Sending a bot that was defined in a script or a notebook, and telling whether it has changed."""

import functools
import hashlib
import inspect
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

_CACHED_FUNCTION = type(functools.cache(len))
_CLASS_TRIVIA = {
    "__annotations__", "__annotate_func__", "__annotations_cache__", "__abstractmethods__",
    "__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__",
    "_abc_impl",
}  # fmt: skip


def pack(bot: object) -> tuple[bytes, str]:
    """The bot as bytes that need none of its author's modules, and a hash of its code and data."""
    bare = object.__new__(type(bot))
    vars(bare).update(
        (name, value)
        for name, value in vars(bot).items()
        if not isinstance(getattr(type(bot), name, None), functools.cached_property)
    )
    modules = _authors_modules(type(bot))
    registered = [
        module
        for module in modules
        if module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    ]
    for module in registered:
        cloudpickle.register_pickle_by_value(module)
    try:
        names = {"__main__", type(bot).__module__, *(module.__name__ for module in modules)}
        digest = hashlib.sha256()
        for piece in _pieces(bare, names, {}):
            digest.update(piece)
        return _dumps(bare), digest.hexdigest()
    finally:
        for module in registered:
            cloudpickle.unregister_pickle_by_value(module)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Also sends the two caches that bots are told to use, empty."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, functools.cached_property):
            return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
        if isinstance(thing, _CACHED_FUNCTION):
            by_value = thing.__module__ in {
                "__main__",
                *cloudpickle.list_registry_pickle_by_value(),
            }
            if by_value or "<locals>" in thing.__qualname__:
                return _cached, (thing.__wrapped__, thing.cache_parameters())
        return super().reducer_override(thing)


def _cached(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


def _dumps(thing: object) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer).dump(thing)
    return buffer.getvalue()


def _authors_modules(bot_class: type) -> list[ModuleType]:
    """The class's module and the loaded modules that lie beside it, unless they are installed."""
    file = getattr(sys.modules.get(bot_class.__module__), "__file__", None)
    home = Path(file).resolve().parent if file else Path.cwd()
    if home.is_relative_to(sys.base_prefix) or {"site-packages", "dist-packages"} & set(home.parts):
        return []

    def lies_beside(name: str, module: ModuleType) -> bool:
        path, top = vars(module).get("__file__"), name.partition(".")[0]
        if not isinstance(path, str) or not path.endswith(".py") or top == "yatzy_sim":
            return False
        return name == bot_class.__module__ or any(
            path.startswith(str(folder / top)) for folder in {home, Path(file or home / "x").parent}
        )

    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType) and module.__name__ == name and lies_beside(name, module)
    ]


def _pieces(thing: Any, own: set[str], seen: dict[int, object]) -> Iterator[bytes]:
    """What `thing` does and holds, without the file names and ids that differ between sessions."""
    parts: list[Any]
    if isinstance(thing, str | bytes | int | float | None):
        yield repr(thing).encode()
        return
    if id(thing) in seen and not isinstance(thing, tuple | frozenset):
        return
    seen[id(thing)] = thing  # kept alive, so that its id is not used again
    if isinstance(thing, ModuleType):
        file = thing.__file__ if thing.__name__ in own and hasattr(thing, "__file__") else None
        parts = [Path(file).read_bytes() if file else thing.__name__]
    elif isinstance(thing, type | FunctionType) and thing.__module__ not in own:
        parts = [thing.__module__, thing.__qualname__, getattr(thing, "__wrapped__", None)]
    elif isinstance(thing, type):
        parts = [thing.__bases__, {k: v for k, v in vars(thing).items() if k not in _CLASS_TRIVIA}]
    elif isinstance(thing, FunctionType):
        used = {
            name: thing.__globals__[name]
            for name in _names(thing.__code__)
            if name in thing.__globals__
        }
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        parts = [thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, used]
    elif isinstance(thing, CodeType):
        parts = [thing.co_code, thing.co_names, thing.co_consts]
    elif isinstance(thing, functools.cached_property | property):
        parts = [thing.fget if isinstance(thing, property) else thing.func]
    elif inspect.getattr_static(thing, "__wrapped__", None) is not None:
        parts = [thing.__wrapped__]
    elif isinstance(thing, dict):
        parts = [*thing.items()]
    elif isinstance(thing, set | frozenset):
        parts = sorted(thing, key=repr)
    elif isinstance(thing, list | tuple):
        parts = [*thing]
    elif type(thing).__module__ in own:
        parts = [type(thing), thing.__getstate__()]
    else:
        parts = [_dumps(thing)]
    yield b"("
    for part in parts:
        yield from _pieces(part, own, seen)
        yield b","
    yield b")"


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
