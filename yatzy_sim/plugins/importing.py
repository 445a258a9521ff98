"""Importing a bot's file as Python would, with the ordinary import system."""

import ast
import os
import sys
from functools import partial
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

# What any bot has loaded by the time it has `Strategy`. Plain Python would break down if a file
# beside the bot, such as a bot called random.py, hid one of these.
_NEVER_HIDDEN = frozenset(sys.modules) | {"numba", "numpy", "yatzy_sim"}


def import_file(path: Path, source: bytes, shared: Path | None = None) -> ModuleType:
    """Import a file with its folder first on the path, and within its package if it has one.

    A folder that is `shared` with others comes last, so that their files hide no library.
    """
    packages = _packages_above(path, source)
    roots = [path.parent, *(package.parent for package in packages[:1])]
    roots = [root for root in roots if root != shared]
    sys.path[:] = [*map(str, roots), *sys.path, *([str(shared)] if shared else [])]
    if path.is_relative_to(Path.cwd()):  # as for `python -m bots.mine`
        sys.path.append(str(Path.cwd()))
    for root in roots:
        _uncover(root)
    prefix = ""
    for package in packages:
        prefix = _load(prefix, package / "__init__.py", package.name).__name__ + "."
    return _load(prefix, path, path.stem)


def _packages_above(path: Path, source: bytes) -> list[Path]:
    """The folders, outermost first, that have an `__init__.py` or that relative imports reach."""
    nodes = ast.walk(ast.parse(source, path))
    depth = max((node.level for node in nodes if isinstance(node, ast.ImportFrom)), default=0)
    while depth < len(path.parents) and (path.parents[depth] / "__init__.py").is_file():
        depth += 1
    return list(path.parents[:depth])[::-1]


def _uncover(folder: Path) -> None:
    """Forget the modules that only we have loaded, where the author has one of the same name."""
    for entry in os.listdir(folder) if folder.is_dir() else []:  # noqa: PTH208 (much quicker)
        name = entry.removesuffix(".py")
        is_covered = name in sys.modules and name not in _NEVER_HIDDEN
        if is_covered and (name != entry or (folder / name / "__init__.py").is_file()):
            for loaded in [key for key in sys.modules if key.partition(".")[0] == name]:
                del sys.modules[loaded]


def _load(prefix: str, file: Path, stem: str) -> ModuleType:
    name = prefix + stem.replace(".", "_")
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(file):
            return sys.modules[name]
        name += "_"
    spec: ModuleSpec | None = ModuleSpec(name, None, is_package=True)
    if file.name != "__init__.py" or file.is_file():
        spec = spec_from_file_location(name, file, loader=SourceFileLoader(name, str(file)))
    assert spec
    if spec.submodule_search_locations is not None:
        spec.submodule_search_locations = [str(file.parent)]
    module = sys.modules[name] = module_from_spec(spec)
    # Weights that were pickled while the file ran as a script name their class in `__main__`.
    vars(sys.modules["__main__"])["__getattr__"] = partial(_member, module)
    if spec.origin and spec.loader:
        spec.loader.exec_module(module)
    if prefix:
        setattr(sys.modules[prefix[:-1]], name.removeprefix(prefix), module)
    return module


def _member(module: ModuleType, name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(module, name)
