"""The identity that a bot had in run format 1, so that such a run can be continued."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path

from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.sources import BotFile, Installed


def old_identity(entrant: Entrant) -> str | None:
    """The identity, or None for an object from a script, whose old hash cannot be made again."""
    source = entrant.source
    if entrant.is_built_in:
        return entrant.identity
    if isinstance(source, BotFile):
        files = _imported_from_beside(source.folder, source.file)
        files[""] = files.pop(source.file)
    elif isinstance(source, Installed):
        paths = source.home.rglob("*.py") if source.home.is_dir() else [source.home]
        files = {path.relative_to(source.folder).as_posix(): path.read_bytes() for path in paths}
    else:
        return None
    code = sorted((name, text.replace(b"\r\n", b"\n")) for name, text in files.items())
    digest = hashlib.sha256(_hash(repr((source.class_name, code)).encode()).hex().encode())
    for key, path in entrant.values.items():
        if isinstance(path, Path):
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                if file.is_file():
                    name = file.relative_to(path).as_posix()
                    digest.update(f"{key} {name}".encode() + _hash(file.read_bytes()))
    return digest.hexdigest()


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _imported_from_beside(folder: Path, file: str) -> dict[str, bytes]:
    """The file, and all in its folder that its import statements name, by their paths there."""
    sources: dict[str, bytes] = {}
    waiting = [file]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name] = (folder / name).read_bytes()
            for parts in _imports(sources[name], name.split("/")[:-1]):
                stems = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
                nearby = (stem + end for stem in stems for end in (".py", "/__init__.py"))
                waiting += [other for other in nearby if (folder / other).is_file()]
    return sources


def _imports(source: bytes, package: list[str]) -> Iterator[list[str]]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # so it has changed, which its hash will show
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, start = getattr(node, "level", 0), []
            if isinstance(node, ast.ImportFrom):
                start = package[: len(package) - level + 1] if level else []
                start += node.module.split(".") if node.module else []
            for alias in node.names:
                parts = [*start, *alias.name.split(".")]
                if level or parts[0] not in {*sys.stdlib_module_names, "yatzy_sim"}:
                    yield parts
