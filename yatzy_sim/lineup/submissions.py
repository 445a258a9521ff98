"""The line-up of a contest: folders of submissions, and the bots that fail to load."""

import ast
import os
import sys
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, count, islice
from pathlib import Path

from yatzy_sim.bots.errors import StrategyError, UnusableBotError
from yatzy_sim.lineup.entering import (
    MAX_LABEL,
    Lineup,
    StrategyLike,
    enter_one,
    labelled,
    named_by_file,
)
from yatzy_sim.lineup.programs import command_file
from yatzy_sim.lineup.registry import Folders, Registry
from yatzy_sim.lineup.specs import read_spec
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.files import MAX_FILES, files_under, is_result
from yatzy_sim.plugins.sources import COMMAND_FILE
from yatzy_sim.support.errors import InputError, NoTableError, WorkerError
from yatzy_sim.support.paths import short_path, with_relative_paths, without_home
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import command_line, printable

# These are not `StrategyError`s, but a single bot can cause them.
BOT_CAUSED_ERRORS = NoTableError, UnusableBotError, WorkerError

MAX_SUBMISSIONS = 256

_LEFT_OUT = ("_", ".", "test_", "conftest.py")
_NOT_THE_AUTHORS = {"site-packages", "node_modules", "venv"}


def as_failure(error: Exception, name: str) -> StrategyError:
    """One of the `BOT_CAUSED_ERRORS` as a failure of the named bot, so that others may play on."""
    failure = StrategyError(f"{name} cannot play: {error}")
    failure.name, failure.kind = name, "exception"
    return failure


@dataclass(frozen=True)
class Unloaded:
    """A submission that failed to load."""

    error: StrategyError
    submission: Path | None


@dataclass
class Field:
    """The bots of a tournament, and the submissions that failed to load."""

    entrants: list[Entrant] = field(default_factory=list)
    unloaded: list[Unloaded] = field(default_factory=list)
    has_folder: bool = False
    words: list[str] | None = None  # the line-up on a command line, if it can be typed

    def refuse(
        self,
        name: str,
        error: Exception,
        to_check: str | os.PathLike[str] | None,
        submission: Path | None,
    ) -> None:
        failure = StrategyError(with_relative_paths(str(error), *filter(None, [submission])))
        failure.name = name
        failure.command = command_line("check", short_path(to_check)) if to_check else None
        self.unloaded.append(Unloaded(failure, submission))

    def refuse_unfit(self, prepare: Callable[[list[Entrant]], object]) -> None:
        """Move to `unloaded` the bots that need a table which `prepare` cannot build."""
        for entrant in list(self.entrants):
            try:
                prepare([entrant])
            except NoTableError as error:
                self.entrants.remove(entrant)
                self.refuse(entrant.name, error, None, entrant.submission)


def enter_field(strategies: Lineup, plugins: Folders, timeout: float, *, keep_going: bool) -> Field:
    """Enter some bots and folders of submissions.

    A submission that fails to load is listed in `unloaded`, and raises no error. With `keep_going`,
    the same goes for a file that is named.
    """
    given = labelled(strategies)
    folders = [None if label else folder_of(bot, plugins) for label, bot in given]
    entered = Field(has_folder=any(folders))
    registry = Registry(plugins, timeout, quiet=keep_going or entered.has_folder)
    for (label, bot), folder in zip(given, folders, strict=True):
        if folder:
            _enter_folder(entered, folder, registry)
            continue
        try:
            entered.entrants.append(enter_one(bot, registry, label=label))
        except (StrategyError, InputError) as error:
            spec = read_spec(os.fspath(bot)) if isinstance(bot, str | os.PathLike) else None
            if not (keep_going and spec and spec.file and os.path.isfile(spec.file)):  # noqa: PTH113
                raise
            name = label or spec.label or short_path(Path(spec.file).with_suffix(""))
            entered.refuse(name, error, str(bot), Path(spec.file).resolve())
    entered.entrants = named_by_file(entered.entrants)
    _number_namesakes(entered)
    texts = [
        os.fspath(bot) for label, bot in given if isinstance(bot, str | os.PathLike) and not label
    ]
    if len(texts) == len(given):
        entered.words = [without_home(short_path(text)) for text in texts]
    return entered


def folder_of(strategy: StrategyLike, plugins: Folders) -> Path | None:
    """The folder of submissions that is named, or None. The name of a bot comes first."""
    text = os.fspath(strategy) if isinstance(strategy, str | os.PathLike) else ""
    path = os.path.expanduser(text)  # noqa: PTH111 (Path's own can raise)
    is_folder = os.path.isdir(path) and not is_result(Path(path))  # noqa: PTH112
    is_folder = is_folder and not Registry(plugins).knows(text)
    return Path(path) if is_folder else None


def _enter_folder(entered: Field, folder: Path, registry: Registry) -> None:
    registry.shared.add(folder.resolve())
    for submission in submissions_in(folder):
        try:
            if entrant := submission.enter(registry):
                entered.entrants.append(entrant)
            else:
                log.info(
                    f"{submission.path.name!r} is not entered: it is a helper that others import."
                )
        except (StrategyError, InputError, OSError) as error:
            entered.refuse(submission.name, error, submission.to_check, submission.path.resolve())


def _number_namesakes(entered: Field) -> None:
    """Add a number to each submission whose name is taken, since the host did not choose those."""
    taken = {entrant.name for entrant in entered.entrants if not entrant.submission}

    def numbered(name: str) -> str:
        names = chain([name], (f"{name} #{number}" for number in count(2)))
        taken.add(free := next(one for one in names if one not in taken))
        return free

    entered.entrants = [
        replace(one, label=numbered(one.name)) if one.submission else one
        for one in entered.entrants
    ]
    for unloaded in entered.unloaded:
        unloaded.error.name = numbered(unloaded.error.name)


class Submission:
    """One file or subfolder in a contest's folder."""

    def __init__(self, path: Path, name: str, is_imported: bool = False) -> None:
        self.path, self._is_imported = path, is_imported
        self.name = printable(unicodedata.normalize("NFC", name)[:MAX_LABEL])
        self.to_check = path if path.is_file() or command_file(path) else path.parent
        """The path to give to `check` to see why it does not load."""

    def enter(self, registry: Registry) -> Entrant | None:
        """The `Entrant` for its one bot, or None if it is only a helper that others import."""
        if folder := _program_folder(self.path):
            target = str(folder)
        elif bots := self._bots(registry):
            if len(bots) > 1:
                names = ", ".join(f"{one.source.class_name} in {one.origin}" for one in bots)
                raise InputError(f"{self.path} has more than one bot: {names}. Hand in one.")
            target = str(bots[0].target)
        elif self._is_imported:
            return None
        else:
            program = f", and no {COMMAND_FILE}" if self.path.is_dir() else ""
            raise InputError(f"{self.path} has no bot: no subclass of a Strategy class{program}.")
        return replace(enter_one(target, registry, label=self.name), submission=self.path.resolve())

    def _bots(self, registry: Registry) -> list[Entrant]:
        """Its bots, except those that another of them imports. If all are abstract, the last."""
        found, errors = [], []
        for file in _python_files(self.path):
            is_main = file == self.path and not self._is_imported
            if is_main or _may_define_a_bot(file):
                try:
                    found += registry.in_file(file)
                except StrategyError as error:
                    self.to_check = file
                    if is_main or b"Strategy" in file.read_bytes():
                        raise
                    errors.append(error)
        finished = [one for one in found if not one.description.is_abstract]
        if not finished and not self._is_imported:
            if errors:
                raise errors[0]
            return found[-1:]
        imported = {
            one.source.folder / name
            for one in finished
            for name in one.source.modules.keys() - {Path(one.origin).name}
        }
        imported = set(map(Path.resolve, imported))
        return [one for one in finished if Path(one.origin).resolve() not in imported] or finished


def submissions_in(folder: Path) -> list[Submission]:
    """The submissions and helpers in a folder, sorted. A program's folder is one submission."""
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
        log.info(f"Not entered, because of their names: {', '.join(map(repr, others[:20]))}")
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
    """The folder with the command file: this one, or the only one inside, as from a zip file."""
    inner = list(path.glob("[!._]*")) if path.is_dir() else []
    if command_file(path) or len(inner) != 1:
        return path if command_file(path) else None
    return _program_folder(inner[0])


def _is_results(path: Path) -> bool:
    """True for a folder of our results, including one that the present command is about to fill."""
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
    """True if a file has a subclass or a syntax error. Others may be scripts, and are not run."""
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
