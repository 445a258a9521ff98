"""`league`: a match for every pair of bots, and ratings from their results.

A league's folder has `league.json`, and under `matches/` an ordinary run for each pair.
"""

import logging
import math
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, groupby
from pathlib import Path

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game.limits import LEAGUE_GAMES, MAX_LEAGUE, game_count, seed_number
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.lineup.entering import ChangedBotError, Lineup
from yatzy_sim.lineup.registry import Folders
from yatzy_sim.lineup.submissions import BOT_CAUSED_ERRORS, Field, as_failure, enter_field
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.objects import BotObject
from yatzy_sim.runs.api import check_lineup
from yatzy_sim.runs.league_standings import League, rate
from yatzy_sim.runs.measure import luck_values
from yatzy_sim.runs.runner import REPLACING_FOLDER, play_run
from yatzy_sim.store.folder import delete_run, locked_folder, replace_match
from yatzy_sim.store.league_file import (
    LEAGUE_FILE,
    MATCHES_FOLDER,
    LeagueRecord,
    is_league,
    read_league,
)
from yatzy_sim.store.manifest import read_manifest
from yatzy_sim.store.records import MANIFEST, Failure
from yatzy_sim.store.stored_bots import copies_note
from yatzy_sim.support.arguments import (
    DEFAULT_TIMEOUT,
    JobOptions,
    job_count,
    shared_arguments,
    time_limit,
)
from yatzy_sim.support.errors import InputError, WorkerError
from yatzy_sim.support.files import Out, as_path, remove_if_empty, temporary_folder
from yatzy_sim.support.runtime import log, progress_bar
from yatzy_sim.support.text import shell_words, slug
from yatzy_sim.workers.context import Setup
from yatzy_sim.workers.jobs import Workers

_NAME_LETTERS = 20  # in a match's folder, so that paths stay short enough for Windows


@shared_arguments
def league(
    strategies: Lineup,
    *,
    games: int = LEAGUE_GAMES,
    seed: int = 0,
    rules: RulesLike = None,
    out: Out = None,
    jobs: int | None = None,
    luck_adjust: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
    scheduler: str | None = None,
    keep_going: bool = False,
    replace_changed: bool = False,
    store_code: bool = True,
) -> League:
    """Play a match for every pair of 2 to 64 bots, and rate the bots by their wins.

    Args:
        strategies: A list of bots, or a dict from labels to bots. A bot is a name or file as on the
            command line, a class or an instance. A folder enters every submission in it.
        games: How many games each pair plays. The seats alternate.
        luck_adjust: Rate the bots by their wins with the luck of the dice taken out.
        out: The league's folder. The matches that it has already are kept, so only new bots
            and further games are played. By default, a folder that lasts until Python exits.
        keep_going: If a bot fails, list it in `failures`, and rate the others without it.
        replace_changed: Play the stored matches of a bot again if it has changed. The old games
            are deleted only when all the new ones are complete.

    Returns:
        The ratings, and the result of each pair.

    Raises:
        InputError: An argument is wrong, or `out` holds a different league.
        StrategyError: A bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import league
        >>> result = league(["greedy", "bonus-pace", "optimal"], games=1_000, rules="yacht")
        >>> [one.name for one in result.strategies]
        ['optimal', 'bonus-pace', 'greedy']
    """
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    options = JobOptions(jobs, time_limit(timeout), scheduler)
    field = enter_field(strategies, plugins, options.timeout, keep_going=keep_going)
    if not 2 <= (count := len(field.entrants) + len(field.unloaded)) <= MAX_LEAGUE:
        raise InputError(
            f"A league takes 2 to {MAX_LEAGUE} bots, not {count}. "
            "To continue a league or to add a bot to it, name its earlier bots too."
        )
    check_lineup(field.entrants, [one.error.name for one in field.unloaded])
    if keep_going:
        field.refuse_unfit(partial(Setup.prepare, rules, seed, jobs=jobs))
    elif field.unloaded:
        field.unloaded[0].error.add_note("To play the others, give --keep-going.")
        raise field.unloaded[0].error
    judged_by = luck_values(rules, luck_adjust, jobs)
    Setup.prepare(rules, seed, field.entrants, jobs)  # it may refuse

    path = temporary_folder("yatzy-sim-league-") if out is None else as_path(out, "out")
    record = LeagueRecord(rules.name, rules.digest, seed, store_code, luck_adjust)
    record.failures = [Failure.of(one.error) for one in field.unloaded]
    with locked_folder(path, "league", LEAGUE_FILE, partial(_check_settings, record, field)):
        # The last standings are kept, in case play stops.
        stored = read_league(path) if is_league(path) else replace(record, failures=[])
        if not is_league(path) or (stored.store_code and not store_code):
            replace(stored, store_code=store_code).write(path)
        record.store_code &= stored.store_code
        matches = _matches(path, field.entrants)
        try:
            workers = Workers([], rules, seed, options, judged_by=judged_by)
            _Season(workers, matches, games, record, replace_changed).play(keep_going)
        except (StrategyError, InputError, KeyboardInterrupt) as error:
            error.__notes__ = _how_to_continue(error, path) if out else []
            raise
        failed = {one.name for one in record.failures}
        names = [one.name for one in field.entrants if one.name not in failed]
        folders = [key for key, (a, b) in matches.items() if failed.isdisjoint([a.name, b.name])]
        _replace_staged(folders)
        bots = (bot for folder in folders for bot in read_manifest(folder).strategies)
        if out is not None and (note := copies_note(bots, "league")):
            log.info(note)
        return rate(path, rules, record, names, folders)


def _check_settings(asked: LeagueRecord, field: Field, path: Path) -> None:
    stored = read_league(path)
    if (stored.rules_digest, stored.seed) != (asked.rules_digest, asked.seed):
        raise InputError(
            f"{path} holds a league of {stored.rules} with seed {stored.seed}. Give the same "
            "rules and seed to continue it, or choose another --out."
        )
    if stored.luck_adjust != asked.luck_adjust:
        raise InputError(
            f"{path} was played {'with' if stored.luck_adjust else 'without'} --luck-adjust. Do "
            "the same to continue it, or choose another --out."
        )
    named = {one.name for one in field.entrants} | {one.error.name for one in field.unloaded}
    if absent := [one.name for one in stored.strategies if one.name not in named]:
        log.warning(
            f"Not named, and so not rated now: {', '.join(absent)}. Their matches are kept."
        )


def _matches(path: Path, entrants: Sequence[Entrant]) -> dict[Path, tuple[Entrant, Entrant]]:
    """Each pair by its folder. Stored matches come first."""

    def folder_of(a: Entrant, b: Entrant) -> Path:
        checksum = zlib.crc32(ascii([a.name, b.name]).encode())  # names may have the same slug
        names = "-v-".join(slug(one.name)[:_NAME_LETTERS] for one in (a, b))
        return path / MATCHES_FOLDER / f"{names}-{checksum:08x}"

    # A bot's first match takes longer, because it is checked, so the first matches share no bot.
    pairs = [*zip(entrants[::2], entrants[1::2], strict=False), *combinations(entrants, 2)]
    pairs = [(b, a) if folder_of(b, a).exists() else (a, b) for a, b in pairs]
    pairs.sort(key=lambda pair: not folder_of(*pair).exists())
    return {folder_of(*pair): pair for pair in pairs}


class _Season:
    """Plays the games that a league's matches lack, with a match on each core."""

    def __init__(
        self,
        workers: Workers,
        matches: dict[Path, tuple[Entrant, Entrant]],
        games: int,
        record: LeagueRecord,
        may_replace: bool,
    ) -> None:
        self._workers, self._matches, self._games = workers, matches, games
        self._record, self._may_replace = record, may_replace
        self._cores = job_count(workers.options.jobs)
        self._speeds: dict[str, float] = {}  # of a match in which each bot was seen to repeat
        # A user's object need not be safe for threads, and a cluster shares out the games itself.
        has_object = any(isinstance(one.source, BotObject) for one in chain(*matches.values()))
        self._at_once = 1 if has_object or workers.options.scheduler else self._cores

    def play(self, keep_going: bool) -> None:
        """With `keep_going`, add any failures to the record.

        They are taken in the order of the matches, so the same bots fail on any number of cores.
        """
        # The stored matches are finished first, so that a changed bot plays no new one.
        stages = [list(folders) for _, folders in groupby(self._matches, Path.exists)]
        with (
            each_warning_once(),
            progress_bar("League", len(self._matches), "matches") as advance,
            ThreadPoolExecutor(self._at_once) as threads,
            self._workers,
        ):
            play_all = threads.map if self._at_once > 1 else map
            for folders in stages:
                errors = play_all(self._attempt, folders, range(len(folders), 0, -1))
                for folder, error in zip(folders, errors, strict=True):
                    if error and self._counts(folder):
                        if not (keep_going and error.name):
                            raise error
                        if not isinstance(error, StrategyError):
                            error = as_failure(error, error.name)
                        self._record.failures.append(Failure.of(error))
                    advance(1)

    def _counts(self, folder: Path) -> bool:
        """True unless one of the match's bots has failed."""
        failed = {one.name for one in self._record.failures}
        return failed.isdisjoint(one.name for one in self._matches[folder])

    def _attempt(self, folder: Path, left: int) -> StrategyError | InputError | WorkerError | None:
        """Play a match, and return a bot's error. The last few that are `left` share all cores."""
        jobs = math.ceil(self._cores / min(left, self._at_once))
        try:
            if self._counts(folder):
                with self._workers.with_entrants(self._matches[folder], jobs) as workers:
                    played = self._play_match(workers, folder)
                for bot in read_manifest(played).strategies:
                    if bot.games_per_second and bot.repeatable:
                        self._speeds.setdefault(bot.name, bot.games_per_second)
        except (StrategyError, *BOT_CAUSED_ERRORS) as error:
            return error
        return None

    def _play_match(self, workers: Workers, folder: Path) -> Path:
        """Play the games that a match lacks, or if a bot has changed, all in another folder."""
        staged, games, record = _staged(folder), self._games, self._record
        # At worst, this match takes as long as the two earlier ones together.
        speed = min(self._speeds.get(one.name, 0) for one in self._matches[folder]) / 2
        play = partial(play_run, workers, "match", proven_speed=speed)
        play = partial(play, luck_adjust=record.luck_adjust, store_code=record.store_code)
        try:
            play(games, folder)
        except ChangedBotError:
            if not self._may_replace:
                raise
            games = max(games, read_manifest(folder).games)
            try:
                return play(games, staged)
            except ChangedBotError:  # it has changed again since that was begun
                delete_run(staged)
                return play(games, staged)
        delete_run(staged)  # the bot may have been changed back
        return folder


def _staged(folder: Path) -> Path:
    """Where a match is played again, until all the new games of its changed bot are complete."""
    return folder.parents[1] / REPLACING_FOLDER / folder.name


def _replace_staged(folders: list[Path]) -> None:
    for folder in folders:
        if (_staged(folder) / MANIFEST).exists():
            replace_match(folder, _staged(folder))
        remove_if_empty(_staged(folder).parent)


def _how_to_continue(error: BaseException, path: Path) -> list[str]:
    again = f"repeat the command with {shell_words('--out', path)}"
    if name := isinstance(error, (StrategyError, *BOT_CAUSED_ERRORS)) and error.name:
        return [f"To rate the other bots without {name}, {again} --keep-going"]
    if isinstance(error, ChangedBotError):
        return ["To play all of that bot's matches again, give `league` --replace-changed."]
    return [f"The finished games are kept. To continue, {again}"]


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Leave out the matches' notes, and repeats of a warning, which would come for every pair."""
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        is_shown = record.levelno > logging.INFO and record.getMessage() not in seen
        seen.add(record.getMessage())
        return is_shown

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)
