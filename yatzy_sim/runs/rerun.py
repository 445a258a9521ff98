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
from yatzy_sim.lineup.registry import Registry
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.runs.league import each_warning_once
from yatzy_sim.runs.league_standings import League, load_league, rate
from yatzy_sim.runs.measure import luck_values
from yatzy_sim.runs.run import Run, load_run
from yatzy_sim.runs.runner import play_run
from yatzy_sim.runs.sweep import confirm_winner
from yatzy_sim.store.folder import Cursor, locked_folder
from yatzy_sim.store.league_file import LEAGUE_FILE, is_league, read_league
from yatzy_sim.store.manifest import ContestRecord, read_manifest
from yatzy_sim.store.records import MANIFEST, EntrantRecord, other_weights
from yatzy_sim.store.stored_bots import HOW_TO_DECLARE
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, JobOptions, shared_arguments
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out, as_path, temporary_folder
from yatzy_sim.support.paths import relative_path
from yatzy_sim.support.text import command_line, counted
from yatzy_sim.support.text_tables import Printable, Section
from yatzy_sim.workers.jobs import Workers

_MAY_LACK = f"It may also depend on a file that the run has not copied. {HOW_TO_DECLARE}"


class Mismatch(NamedTuple):
    """How many games of a bot, or of a match, came out differently, and the first of them."""

    name: str
    games: int
    first: int


@dataclass(frozen=True, repr=False)
class Rerun(Printable):
    """The result of `rerun`. It prints as the command's text.

    Attributes:
        run: The new run, or the new league.
        original: The run or the league that was played again.
        games: How many stored games were compared, over all bots.
        differences: For each bot whose games differ: its `name`, how many `games` differ, and
            the `first` of them.
        left_out: The names of the bots that did not play, because they have failed, have left
            the contest or have no games.
    """

    run: Run | League
    original: Run | League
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
            lines.append(f"Such a bot may be random, or a library may have changed. {_MAY_LACK}")
        if self.left_out:
            names = ", ".join(self.left_out)
            lines.append(f"These bots are not ranked in {path}, and did not play: {names}.")
        return [*self.run.sections(), "\n".join(lines)]


@shared_arguments
def rerun(
    run: Run | League | str | os.PathLike[str],
    *,
    out: Out = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    scheduler: str | None = None,
) -> Rerun:
    """Play a stored run anew, with the rules and the bots that it keeps, and compare the games.

    This runs the code in the run's folder, so use it only on a run that you trust.

    Args:
        run: A run or a league, or its folder. It is not changed.
        out: A new folder for the new run, or that of an unfinished rerun, which is continued. By
            default, a folder that lasts until Python exits.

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
    options, registry = JobOptions(jobs, timeout, scheduler), Registry(timeout=timeout)
    old = run.path if isinstance(run, Run | League) else as_path(run, "A run")
    new = None if out is None else as_path(out, "out")
    if new is not None:
        _check_is_free(new, old)
    if is_league(old):
        return _rerun_league(load_league(old), new, options, registry)
    return _rerun_run(load_run(old), new, options, registry)


def _check_is_free(new: Path, old: Path) -> None:
    """Refuse a folder that holds results, unless those are from playing the same ones again."""
    if is_league(new) or os.path.lexists(new / MANIFEST):
        stored = read_league(new) if is_league(new) else read_manifest(new)
        if stored.rerun_of != relative_path(new, old):
            raise InputError(
                f"{new} holds a run already, and is left as it is. Choose another --out."
            )


def _rerun_league(old: League, out: Path | None, options: JobOptions, registry: Registry) -> Rerun:
    """Play again each match that counts for a league's standings, and rate the bots anew."""
    path = out or temporary_folder("yatzy-sim-league-")
    record = replace(read_league(old.path), strategies=[], pairs=[], failures=[])
    record.rerun_of = relative_path(path, old.path)
    with locked_folder(path, "league", LEAGUE_FILE, read_league), each_warning_once():
        record.write(path)
        try:
            matches = [
                _rerun_run(load_run(old.path / pair.run), path / pair.run, options, registry)
                for pair in old.pairs
            ]
        except KeyboardInterrupt as error:
            again = command_line("rerun", old.path, "--out", path)
            error.__notes__ = [f"The finished games are kept. To continue: {again}"] if out else []
            raise
        names, folders = [one.name for one in old.strategies], [one.run.path for one in matches]
        return Rerun(
            rate(path, old.rules, record, names, folders),
            old,
            games=sum(one.games for one in matches),
            differences=[difference for one in matches for difference in one.differences],
            left_out=[one.name for one in old.failures],
        )


def _rerun_run(old: Run, out: Path | None, options: JobOptions, registry: Registry) -> Rerun:
    manifest = old.manifest
    records = [manifest.strategies[index] for index in old.reader.present]
    if not records:
        raise InputError(f"{old.path} has no games to play again.")
    entrants = _entrants(old.path, [*records, *manifest.opponents], registry)
    entrants, against = entrants[: len(records)], entrants[len(records) :]
    contest = manifest.contest and ContestRecord(
        has_folder=True, timeout=options.timeout
    )  # for logs
    judged_by = luck_values(old.rules, manifest.luck_adjust, options.jobs)
    if contest is not None and manifest.optimum is not None:
        judged_by = "exact"
    workers = Workers(entrants, old.rules, old.seed, options, judged_by=judged_by, against=against)
    for record, entrant in zip(
        [*records, *manifest.opponents], workers.setup.entrants, strict=True
    ):
        if change := other_weights(record, entrant):
            raise InputError(f"{old.path} cannot be played again.\n{change}.")
    games = [old.reader.parts[record.folder][-1].games.stop for record in records]
    with _explaining_failures(), workers:
        path = play_run(
            workers,
            manifest.kind,
            games + [max(games)] * len(against),
            out,
            luck_adjust=manifest.luck_adjust,
            sweep=manifest.sweep and replace(manifest.sweep, winner=None),
            contest=contest,
            store_code=manifest.store_code,
            rerun_of=None if out is None else relative_path(out, old.path),
        )
    if manifest.sweep:
        confirm_winner(path, workers, is_kept=out is not None)

    new = load_run(path)
    folders = {one.folder: two for one, two in zip(records, new.manifest.strategies, strict=False)}
    mismatches = [_compare(old, folder, new, record) for folder, record in folders.items()]
    return Rerun(
        new,
        old,
        games=sum(len(part.games) for folder in folders for part in old.reader.parts[folder]),
        differences=[one for one in mismatches if one.games],
        left_out=[
            one.name for one in manifest.strategies if one not in records + manifest.opponents
        ],
    )


@contextmanager
def _explaining_failures() -> Iterator[None]:
    try:
        yield
    except StrategyError as error:
        error.add_note(
            f"The bot did not fail in the stored run, so a library may have changed. {_MAY_LACK}"
        )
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
    return Mismatch(" v ".join(one.name for one in old.manifest.records_in(folder)), count, first)
