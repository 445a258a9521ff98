"""`rerun`: play a stored run anew from its folder, and compare the games."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.lineup.entering import stored_entrant
from yatzy_sim.lineup.records import MANIFEST, EntrantRecord
from yatzy_sim.lineup.registry import Registry
from yatzy_sim.lineup.stored_bots import COPY_MAY_LACK
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.runs.manifest import ContestRecord
from yatzy_sim.runs.run import Run, load_run
from yatzy_sim.runs.runner import play_run
from yatzy_sim.runs.store import Cursor
from yatzy_sim.runs.sweep import confirm_winner
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, JobOptions, shared_arguments
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out, as_path
from yatzy_sim.support.text import command_line, counted
from yatzy_sim.support.text_tables import Printable, Section
from yatzy_sim.workers.jobs import Workers


class Mismatch(NamedTuple):
    """How many games of an entrant, or of a match, came out differently, and the first of them."""

    name: str
    games: int
    first: int


@dataclass(frozen=True, repr=False)
class Rerun(Printable):
    """The result of `rerun`. It prints as the command's text.

    Attributes:
        run: The new run.
        original: The run that was played again.
        games: How many stored games were compared, over all entrants.
        differences: For each entrant whose games differ: its `name`, how many `games` differ, and
            the `first` of them.
        left_out: The names of the entrants that did not play, because they have failed, have left
            the contest or have no games.
    """

    run: Run
    original: Run
    games: int
    differences: list[Mismatch]
    left_out: list[str]

    @property
    def same(self) -> bool:
        """True if every game has the same points in every box as before."""
        return not self.differences

    def as_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        return {
            "same": self.same,
            "run": str(self.run.path),
            "games": self.games,
            "differences": [one._asdict() for one in self.differences],
            "left_out": self.left_out,
        }

    def sections(self) -> list[Section]:
        path = self.original.path
        lines = [f"Every game is the same as in {path}: {counted(self.games, 'game')} in all."]
        if self.differences:
            lines = [f"Some games are not the same as in {path}:"]
            lines += [
                f"  {one.name}: {counted(one.games, 'game')}, starting with game {one.first}"
                for one in self.differences
            ]
            lines.append(
                f"Such a bot may be random, or a library may have changed. {COPY_MAY_LACK}"
            )
        if self.left_out:
            names = ", ".join(self.left_out)
            lines.append(f"These entrants are not ranked in {path}, and did not play: {names}.")
        return [*self.run.sections(), "\n".join(lines)]


@shared_arguments
def rerun(
    run: Run | str | os.PathLike[str],
    *,
    out: Out = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    scheduler: str | None = None,
) -> Rerun:
    """Play a stored run anew, with the rules and the bots that it keeps, and compare the games.

    This runs the code in the run's folder, so use it only on a run that you trust.

    Args:
        run: A run, or its folder. It is not changed.
        out: A new folder for the new run. By default, one that lasts until Python exits.

    Returns:
        The new run, and whether its games are the same.

    Raises:
        InputError: The run is damaged, or a bot or a file is missing. The message names each.
        StrategyError: A bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import rerun, tournament
        >>> rerun(tournament("greedy", games=100, rules="yacht")).same
        True
    """
    old, options = (
        run if isinstance(run, Run) else load_run(run),
        JobOptions(jobs, timeout, scheduler),
    )
    if out is not None and os.path.lexists(as_path(out, "out") / MANIFEST):
        raise InputError(f"{out} holds a run already, and is left as it is. Choose another --out.")
    manifest = old.manifest
    records = [manifest.strategies[index] for index in old.reader.present]
    if not records:
        raise InputError(f"{old.path} has no games to play again.")
    entrants = _entrants(old.path, records, Registry(timeout=timeout))
    contest = manifest.contest and ContestRecord(has_folder=True, timeout=timeout)  # for its logs
    with_table = manifest.optimum is not None and (manifest.luck_adjust or contest is not None)
    workers = Workers(entrants, old.rules, old.seed, options, with_table=with_table)
    with _explaining_failures(), workers:
        path = play_run(
            workers,
            manifest.kind,
            [old.reader.parts[record.folder][-1].games.stop for record in records],
            out,
            luck_adjust=manifest.luck_adjust,
            sweep=manifest.sweep and replace(manifest.sweep, winner=None),
            contest=contest,
            store_code=manifest.store_code,
        )
    if manifest.sweep:
        confirm_winner(path, workers, is_kept=out is not None)

    new = load_run(path)
    folders = {one.folder: two for one, two in zip(records, new.manifest.strategies, strict=True)}
    mismatches = [_compare(old, folder, new, record) for folder, record in folders.items()]
    return Rerun(
        new,
        old,
        games=sum(len(part.games) for folder in folders for part in old.reader.parts[folder]),
        differences=[one for one in mismatches if one.games],
        left_out=[one.name for one in manifest.strategies if one not in records],
    )


@contextmanager
def _explaining_failures() -> Iterator[None]:
    try:
        yield
    except StrategyError as error:
        error.add_note(f"The bot did not fail in the stored run. {COPY_MAY_LACK}")
        raise


def _entrants(run: Path, records: list[EntrantRecord], registry: Registry) -> list[Entrant]:
    """Load the bots of the records, or raise one error that names all that is missing."""
    entrants, problems = [], []
    for record in records:
        try:
            entrants.append(replace(stored_entrant(run, record, registry), label=record.name))
        except InputError as error:
            problems.append(" ".join([str(error), *getattr(error, "__notes__", [])]))
    if problems and entrants:
        example = command_line("tournament", f"{run}@{entrants[0].name}")
        problems.append(f"The other bots can still play, as in: {example}")
    if problems:
        raise InputError("\n".join([f"{run} cannot be played again.", *dict.fromkeys(problems)]))
    return entrants


def _compare(old: Run, folder: str, new: Run, record: EntrantRecord) -> Mismatch:
    """Compare the games in a folder of the old run with those of a record of the new one."""
    players, columns = len(old.manifest.records_in(folder)), [*old.rules.boxes, "total"]
    before = Cursor(old.reader.parts[folder], columns, players)
    after = Cursor(new.reader.parts[record.folder], columns, players)
    count, first = 0, 0
    for part in old.reader.parts[folder]:
        a, b = before.read(part.games), after.read(part.games)
        differing = np.flatnonzero(np.any([a[name] != b[name] for name in columns], axis=(0, 1)))
        if len(differing) and not count:
            first = part.games[differing[0]]
        count += len(differing)
    return Mismatch(record.name if players == 1 else "the match", count, first)
