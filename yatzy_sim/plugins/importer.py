"""Importing a plugin file, with the modules beside it, apart from every other folder's.

Each folder becomes a private package, and a plugin's `import helpers` is led into it. So two
versions of a bot can each have their own `helpers.py`, in one process.
"""

import ast
import builtins
import hashlib
import importlib
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from yatzy_sim.support.files import cache_folder

_PREFIX = "_yatzy_plugin_"


def gather_sources(file: Path) -> dict[str, bytes]:
    """The file and all that it imports from beside it, by path within its folder."""
    folder = file.parent
    sources: dict[str, bytes] = {}
    waiting = [file.name]
    while waiting:
        path = waiting.pop()
        if path not in sources:
            sources[path] = (folder / path).read_bytes()
            for parts in _imports(sources[path], folder / path, path.split("/")[:-1]):
                stems = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
                nearby = (stem + end for stem in stems for end in (".py", "/__init__.py"))
                waiting += [other for other in nearby if (folder / other).is_file()]
    return sources


def import_plugin(folder: Path, file: str, sources: Mapping[str, bytes]) -> ModuleType:
    """Run a plugin from `sources`, whatever the files in `folder` have become since."""
    package = _PREFIX + hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
    _FINDER.offer(package, folder, sources)
    if len(sources) > 1 and str(folder) not in sys.path:
        sys.path.append(str(folder))  # `pickle` looks classes up by their plain module names
    with _own_numba_cache(needed=any(b"numba" in source for source in sources.values())):
        return importlib.import_module(f"{package}.{_module_name(file)}")


class _Finder:
    """The import system's finder and loader for the private packages."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[Path, bytes]] = {}

    def offer(self, package: str, folder: Path, sources: Mapping[str, bytes]) -> None:
        files = {
            f"{package}.{_module_name(path)}": (folder / path, text)
            for path, text in sources.items()
        }
        if any(self._files.get(name, file) != file for name, file in files.items()):
            for name in [name for name in sys.modules if name.startswith(package)]:
                del sys.modules[name]
        self._files |= files
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(_PREFIX) or not self._has(name):
            return None
        file = self._files[name][0] if name in self._files else None
        is_package = file is None or file.name == "__init__.py"
        spec = ModuleSpec(name, self, origin=file and str(file), is_package=is_package)  # type: ignore[arg-type]
        spec.has_location = file is not None
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in self._files:
            file, source = self._files[module.__name__]
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
            exec(compile(source, file, "exec", dont_inherit=True), vars(module))

    def _has(self, name: str) -> bool:
        return name in self._files or any(other.startswith(f"{name}.") for other in self._files)

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        package = str((globals or {}).get("__name__")).partition(".")[0]
        top = name.partition(".")[0]
        if level or _is_never_beside(top) or not self._has(f"{package}.{top}"):
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{package}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{package}.{top}"]


_FINDER = _Finder()


def _module_name(path: str) -> str:
    return path.removesuffix("/__init__.py").rsplit(".", 1)[0].replace(".", "_").replace("/", ".")


def _is_never_beside(module: str) -> bool:
    """A bot called `random.py`, or a checkout of this package, hides neither."""
    return module in sys.stdlib_module_names or module == "yatzy_sim"


def _imports(source: bytes, file: Path, package: list[str]) -> Iterator[list[str]]:
    """The dotted names that a module may import, inside its functions too."""
    for node in ast.walk(ast.parse(source, file)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start, relative = [], False
            if isinstance(node, ast.ImportFrom):
                relative = node.level > 0
                start = package[: len(package) - node.level + 1] if relative else []
                start += node.module.split(".") if node.module else []
            for alias in node.names:
                parts = [*start, *alias.name.split(".")]
                if relative or not _is_never_beside(parts[0]):
                    yield parts


@contextmanager
def _own_numba_cache(*, needed: bool) -> Iterator[None]:
    """numba's cache records a module's name, and a private one would spoil a plain import."""
    if not needed:
        yield
        return
    from numba import config

    usual = config.CACHE_DIR
    config.CACHE_DIR = str(cache_folder() / "plugins")
    try:
        yield
    finally:
        config.CACHE_DIR = usual
