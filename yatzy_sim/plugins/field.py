"""Entering the field of a contest, in which a bot that does not load need not stop the others."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path

from yatzy_sim.bots.errors import StrategyError, UnusableBotError
from yatzy_sim.plugins.entering import Lineup, StrategyLike, enter_one, labelled, named_by_file
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.registry import Folders, Registry
from yatzy_sim.plugins.spec import read_spec
from yatzy_sim.plugins.submissions import submissions_in
from yatzy_sim.solver.errors import NoTableError
from yatzy_sim.support.errors import InputError, WorkerError
from yatzy_sim.support.log import log
from yatzy_sim.support.text import command_line

# Errors that are no `StrategyError`, although one bot brings them about.
BOT_CAUSED_ERRORS = NoTableError, UnusableBotError, WorkerError


@dataclass(frozen=True)
class Unloaded:
    """An entrant that cannot play at all."""

    error: StrategyError
    submission: Path | None


@dataclass
class Field:
    """The entrants of a line-up, and those that failed to load."""

    entrants: list[Entrant] = field(default_factory=list)
    unloaded: list[Unloaded] = field(default_factory=list)
    has_folder: bool = False
    words: list[str] | None = None  # the line-up as a command has it, if one can

    def refuse(
        self, name: str, error: Exception, to_check: object, submission: Path | None
    ) -> None:
        failure = StrategyError(str(error))
        failure.name = name
        failure.command = command_line("check", to_check) if to_check else None
        self.unloaded.append(Unloaded(failure, submission))

    def refuse_unfit(self, prepare: Callable[[list[Entrant]], object]) -> None:
        """Take out the bots that need a table which `prepare` cannot give them."""
        for entrant in list(self.entrants):
            try:
                prepare([entrant])
            except NoTableError as error:
                self.entrants.remove(entrant)
                self.refuse(entrant.name, error, None, entrant.submission)


def enter_field(strategies: Lineup, plugins: Folders, timeout: float, *, keep_going: bool) -> Field:
    """Enter strategies and folders of submissions.

    A submission that fails to load is only noted. With `keep_going`, so is a file that is named.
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
            name = label or spec.label or Path(spec.file).with_suffix("").as_posix()
            entered.refuse(name, error, bot, Path(spec.file).resolve())
    entered.entrants = named_by_file(entered.entrants)
    _number_namesakes(entered)
    texts = [
        os.fspath(bot) for label, bot in given if isinstance(bot, str | os.PathLike) and not label
    ]
    entered.words = texts if len(texts) == len(given) else None
    return entered


def folder_of(strategy: StrategyLike, plugins: Folders) -> Path | None:
    """The folder of submissions that is named, if one is. A bot's name means the bot."""
    text = os.fspath(strategy) if isinstance(strategy, str | os.PathLike) else ""
    path = os.path.expanduser(text)  # noqa: PTH111 (Path's own can raise)
    is_folder = os.path.isdir(path) and not Registry(plugins).knows(text)  # noqa: PTH112
    return Path(path) if is_folder else None


def _enter_folder(entered: Field, folder: Path, registry: Registry) -> None:
    registry.shared.add(folder.resolve())
    for submission in submissions_in(folder):
        try:
            if entrant := submission.enter(registry):
                entered.entrants.append(entrant)
            else:
                log.info(f"Not entered, being a helper: {submission.path.name!r}")
        except (StrategyError, InputError, OSError) as error:
            entered.refuse(submission.name, error, submission.to_check, submission.path.resolve())


def _number_namesakes(entered: Field) -> None:
    """Tell apart the submissions whose names are taken, since those are not the host's choice."""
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
