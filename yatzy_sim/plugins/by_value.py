"""Sending a bot that was defined in a script or a notebook to another process."""

import functools
import io
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from yatzy_sim.plugins.fingerprint import Fingerprint

_CACHED_FUNCTION = type(functools.cache(len))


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
        fingerprint = Fingerprint(names, _home(type(bot)), _dumps)
        fingerprint.add(bare)
        return _dumps(bare), fingerprint.digest.hexdigest()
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


def _home(bot_class: type) -> Path:
    file = getattr(sys.modules.get(bot_class.__module__), "__file__", None)
    return Path(file).resolve().parent if file else Path.cwd()


def _authors_modules(bot_class: type) -> list[ModuleType]:
    """The class's module and the loaded modules that lie beside it, unless they are installed."""
    home = _home(bot_class)
    if home.is_relative_to(sys.base_prefix) or {"site-packages", "dist-packages"} & set(home.parts):
        return []

    def lies_beside(name: str, module: ModuleType) -> bool:
        path, top = vars(module).get("__file__"), name.partition(".")[0]
        if not isinstance(path, str) or not path.endswith(".py") or top == "yatzy_sim":
            return False
        place = Path(path).resolve()
        beside = place == home / f"{top}.py" or place.is_relative_to(home / top)
        return name == bot_class.__module__ or beside

    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType) and module.__name__ == name and lies_beside(name, module)
    ]
