"""A folder as a line-up: each Python file or subfolder in it is somebody's submission."""

import ast
import sys
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.plugins.authors_files import MAX_FILES, files_under, is_result
from yatzy_sim.plugins.entering import MAX_LABEL, enter_one
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.programs import COMMAND_FILE, command_file
from yatzy_sim.plugins.registry import Found, Registry
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.log import log

MAX_SUBMISSIONS = 256

_LEFT_OUT = ("_", ".", "test_", "conftest.py")
_NOT_THE_AUTHORS = {"site-packages", "node_modules", "venv"}


class Submission:
    """One entry of a folder, under the name that it is entered by."""

    def __init__(self, path: Path, name: str, is_imported: bool = False) -> None:
        self.path, self._is_imported = path, is_imported
        letters = unicodedata.normalize("NFC", name)[:MAX_LABEL]
        self.name = "".join(letter if letter.isprintable() else "?" for letter in letters)
        self.to_check = path if path.is_file() or command_file(path) else path.parent
        """What to give `check`, to see why it does not load."""

    def enter(self, registry: Registry) -> Entrant | None:
        """Its one bot, or None if it is a helper of the others. Otherwise, raise an error."""
        if folder := _program_folder(self.path):
            target = str(folder)
        elif bots := self._bots(registry):
            if len(bots) > 1:
                names = ", ".join(f"{one.bot.source.class_name} in {one.origin}" for one in bots)
                raise InputError(f"{self.path} has more than one bot: {names}. Hand in one.")
            target = str(bots[0].target)
        elif self._is_imported:
            return None
        else:
            program = f", and no {COMMAND_FILE}" * self.path.is_dir()
            raise InputError(f"{self.path} has no bot: no subclass of a Strategy class{program}.")
        return replace(enter_one(target, registry, label=self.name), submission=self.path.resolve())

    def _bots(self, registry: Registry) -> list[Found]:
        """The finished bots, without those that only serve another; or else an unfinished one."""
        found, doubts = [], []
        for file in _python_files(self.path):
            is_main = file == self.path and not self._is_imported
            if is_main or _may_define_a_bot(file):
                try:
                    found += registry.in_file(file)
                except StrategyError as error:
                    self.to_check = file
                    if is_main or b"Strategy" in file.read_bytes():
                        raise
                    doubts.append(error)
        finished = [one for one in found if not one.bot.description.is_abstract]
        if not finished and not self._is_imported:
            for doubt in doubts:
                raise doubt
            return found[-1:]
        imported = {
            one.bot.source.folder / name
            for one in finished
            for name in one.bot.source.modules.keys() - {Path(one.origin).name}
        }
        imported = set(map(Path.resolve, imported))
        return [one for one in finished if Path(one.origin).resolve() not in imported] or finished


def submissions_in(folder: Path) -> list[Submission]:
    """The submissions and helper modules of a folder, by name. A program's folder is just one."""
    if file := command_file(folder):
        log.info(f"{folder} has a {file.name}, so it is one program.")
        return [Submission(folder, folder.resolve().name)]
    try:
        entries = [
            path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "__"))
        ]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None
    entries = [path for path in entries if not _is_results(path)]
    named = (path for path in entries if not path.name.startswith(_LEFT_OUT))
    handed_in = [path for path in named if path.is_dir() or path.suffix.lower() == ".py"]
    if not 1 <= len(handed_in) <= MAX_SUBMISSIONS:
        raise InputError(
            f"{folder} must hold 1 to {MAX_SUBMISSIONS} Python files or subfolders, "
            f"not {len(handed_in):,}."
        )
    if others := [path.name for path in entries if path not in handed_in]:
        log.info(f"Not entered, for their names: {', '.join(map(repr, others[:20]))}")
    stems = [path.name if path.is_dir() else path.stem for path in handed_in]
    imports = [set(_imports(path)) - sys.stdlib_module_names for path in handed_in]
    return [
        Submission(
            path,
            stem if stems.count(stem) == 1 else path.name,
            any(stem in names for names in imports if names is not own),
        )
        for path, stem, own in zip(handed_in, stems, imports, strict=True)
    ]


def _program_folder(path: Path) -> Path | None:
    """The folder with the command file: this one, or the only one inside it, as from a zip file."""
    inner = list(path.glob("[!._]*")) if path.is_dir() else []
    if command_file(path) or len(inner) != 1:
        return path if command_file(path) else None
    return _program_folder(inner[0])


def _is_results(path: Path) -> bool:
    """Is it a folder that a command of ours has made, or is about to fill?"""
    if not path.is_dir() or any(_python_files(path)) or command_file(path):
        return False
    return path.name == "results" or any(map(is_result, [path, *path.glob("*")]))


def _python_files(path: Path) -> Iterator[Path]:
    for file in islice(files_under(path), MAX_FILES):
        inner = file.relative_to(path).parts
        is_left_out = any(part.startswith(_LEFT_OUT) and part != "__init__.py" for part in inner)
        if file.suffix.lower() == ".py" and not is_left_out and _NOT_THE_AUTHORS.isdisjoint(inner):
            yield file


def _nodes(file: Path) -> list[ast.AST] | None:
    with (
        suppress(OSError, SyntaxError, ValueError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        return list(ast.walk(ast.parse(file.read_bytes())))
    return None


def _may_define_a_bot(file: Path) -> bool:
    """Has it a subclass, or a syntax error? Other files are not run, for they may be scripts."""
    nodes = _nodes(file)
    return nodes is None or any(isinstance(node, ast.ClassDef) and node.bases for node in nodes)


def _imports(path: Path) -> Iterator[str]:
    """The modules that a submission imports from outside itself."""
    files = list(_python_files(path))
    own = {part for file in files for part in file.relative_to(path).parts}
    for node in (node for file in files for node in _nodes(file) or ()):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None)
            for name in [module] if module else [alias.name for alias in node.names]:
                if own.isdisjoint({top := name.partition(".")[0], f"{top}.py"}):
                    yield top
