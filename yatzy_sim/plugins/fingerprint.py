"""Telling whether a bot from a script or a notebook has changed."""

import dis
import functools
import hashlib
import inspect
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from yatzy_sim.plugins.importer import gather_sources

_CLASS_TRIVIA = {
    "__annotations__", "__annotate_func__", "__annotations_cache__", "__abstractmethods__",
    "__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__",
    "_abc_impl",
}  # fmt: skip


class Fingerprint:
    """What an object does and holds, without the names and ids that change with each process."""

    def __init__(self, own_modules: set[str], home: Path, dumps: Callable[[object], bytes]) -> None:
        self.digest = hashlib.sha256()
        self._own = own_modules
        self._home = home
        self._dumps = dumps
        self._seen: dict[int, tuple[int, object]] = {}  # kept alive, so that no id is used twice

    def add(self, thing: Any) -> None:
        if isinstance(thing, str | bytes | int | float | None):
            self.digest.update(f"{thing!r},".encode())
        elif id(thing) in self._seen:
            self.digest.update(b"#%d," % self._seen[id(thing)][0])
        else:
            if not isinstance(thing, tuple | frozenset):  # whether those are shared is chance
                self._seen[id(thing)] = len(self._seen), thing
            self.digest.update(b"(")
            for part in self._parts(thing):
                self.add(part)
            self.digest.update(b")")

    def _parts(self, thing: Any) -> Iterable[Any]:
        if isinstance(thing, ModuleType):
            members = vars(thing).items() if thing.__name__ in self._own else ()
            return [thing.__name__, *(item for item in members if not item[0].startswith("__"))]
        if isinstance(thing, type | FunctionType) and thing.__module__ not in self._own:
            return [thing.__module__, thing.__qualname__, getattr(thing, "__wrapped__", None)]
        if isinstance(thing, type):
            body = (item for item in vars(thing).items() if item[0] not in _CLASS_TRIVIA)
            return [thing.__bases__, *body]
        if isinstance(thing, FunctionType):
            known = thing.__globals__
            used = [(name, known[name]) for name in _names(thing.__code__) if name in known]
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, used]
        if isinstance(thing, CodeType):
            return [thing.co_code, thing.co_names, thing.co_consts, *self._late_imports(thing)]
        if isinstance(thing, functools.cached_property | property):
            return [thing.fget if isinstance(thing, property) else thing.func]
        if inspect.getattr_static(thing, "__wrapped__", None) is not None:
            return [thing.__wrapped__]
        if isinstance(thing, dict):
            return thing.items()
        if isinstance(thing, set | frozenset):
            return sorted(thing, key=repr)
        if isinstance(thing, list | tuple):
            return thing
        if type(thing).__module__ in self._own:
            return [type(thing), thing.__getstate__()]
        return [self._dumps(thing)]

    def _late_imports(self, code: CodeType) -> Iterator[dict[str, bytes]]:
        """What a function imports for itself, a worker reads from the files."""
        for step in dis.get_instructions(code):
            if step.opname == "IMPORT_NAME" and step.argval:
                top = self._home / step.argval.partition(".")[0]
                files = sorted(top.rglob("*.py")) if top.name != "yatzy_sim" else []
                yield {file.name: file.read_bytes() for file in files}
                if top.with_suffix(".py").is_file():
                    yield gather_sources(top.with_suffix(".py"))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
