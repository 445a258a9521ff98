"""Playing the trials of `tune`, and storing them so that a search can be continued."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import groupby, takewhile
from pathlib import Path

import numpy as np

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.parameters import Value, value_text
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.files import Files, add_files
from yatzy_sim.runs.measure import MeanScore, check_plays_for_points
from yatzy_sim.store.folder import locked_folder
from yatzy_sim.store.migrations import migrate_tuning
from yatzy_sim.store.records import (
    EntrantRecord,
    Listing,
    changed,
    changes,
    doubt,
    present_files,
    surroundings_hash,
)
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.runtime import log
from yatzy_sim.support.statistics import RunningSums
from yatzy_sim.support.stored_json import read_json, write_json
from yatzy_sim.workers.context import Group
from yatzy_sim.workers.jobs import Chunk, Chunking, Work, Workers
from yatzy_sim.workers.scoring import Handicaps, Scores, score_games

Values = dict[str, Value]

JOURNAL = "tune.json"
FORMAT_VERSION = 2


@dataclass(frozen=True)
class Trial:
    """How one set of values scored. If the bot failed with them, it has no figures."""

    values: dict[str, str]  # as they are written on a command line
    first_game: int
    games: int
    mean: float | None = None
    ci95: float | None = None
    gain: float | None = None  # over the original bot, on the same dice
    gain_ci95: float | None = None
    failure: str | None = None


def as_texts(values: Values) -> dict[str, str]:
    return {key: value_text(value) for key, value in values.items()}


@dataclass(frozen=True)
class TrialPlayer:
    """Plays trials in chunks of a fixed size, so that no result depends on the number of cores."""

    workers: Workers  # for the original bot
    seed: int
    chunk_size: int
    files: Files  # the files that the bot has read
    listing: Listing  # of the files near the bot, before it played
    handicaps: Handicaps  # of the original bot, so that all trials are adjusted alike
    command: list[str | None]  # as `check_plays_for_points` takes it
    skips_failures: bool = True  # if false, a candidate's failure is raised

    def play(
        self, candidates: Sequence[Values], games: range, title: str, deadline: float = math.inf
    ) -> list[Trial]:
        """Return a trial for each candidate, in order, up to the last one started in time."""
        given = self.workers.setup.entrants[0]
        variants = [given, *map(given.with_values, candidates)]
        # Whole numbers and choices often give the same bot twice.
        keys = [tuple(variant.values.values()) for variant in variants]
        entrants = dict(zip(keys, variants, strict=True))
        played = self._play_all(list(entrants.values()), games, title, deadline)
        outcomes = dict(zip(entrants, played, strict=False))
        trials = []
        for values, key in zip(candidates, keys[1:], strict=True):
            if key not in outcomes:
                break
            trial = partial(Trial, as_texts(values), games.start, len(games))
            scores = outcomes[key]
            if isinstance(scores, StrategyError):
                trials.append(trial(failure=str(scores)))
            else:
                own, gains = MeanScore(self.workers.setup).add(scores), RunningSums(1)
                gains.add((scores - np.asarray(played[0]))[None])
                trials.append(trial(own.mean, own.ci95, gains.mean(0), gains.ci95(0)))
        return trials

    def repeats(self, stored: Sequence[Trial]) -> bool:
        """True if the bot, as it is now, gets the same mean in every one of the stored trials."""
        bot = self.workers.setup.entrants[0]
        for first, generation in groupby(stored, key=lambda trial: trial.first_game):
            trials = [trial for trial in generation if not trial.failure]
            values = [bot.read_values(trial.values) for trial in trials]
            again = self.play(values, range(first, first + self.chunk_size), "Checking")
            now, then = ([trial.mean for trial in some] for some in (again, trials))
            if not np.allclose(np.array(now, float), np.array(then, float), rtol=0, atol=1e-9):
                return False
        return True

    def _play_all(
        self, entrants: list[Entrant], games: range, title: str, deadline: float
    ) -> list[Floats | StrategyError]:
        """The scores or the failure of each bot that was started before the deadline."""
        outcomes: dict[int, Floats | StrategyError] = {}

        def keep(chunk: Chunk[Scores]) -> None:
            check_plays_for_points(workers.setup, chunk.group[0], chunk.result.reads, self.command)
            scores = outcomes.setdefault(chunk.group[0], np.empty(len(games)))
            if not isinstance(scores, StrategyError):
                first = chunk.games.start - games.start
                scores[first : first + len(chunk.games)] = chunk.result.adjusted

        def survives(group: Group, error: Exception) -> bool:
            """True if the error only ends one trial. The original bot, index 0, must not fail."""
            if not (isinstance(error, StrategyError) and group[0] and self.skips_failures):
                return False
            if error.name != entrants[group[0]].name:  # an opponent has failed
                return False
            outcomes[group[0]] = error
            return True

        chunking = Chunking(self.chunk_size, is_fixed=True, deadline=deadline)
        with self.workers.with_entrants(entrants, seed=self.seed) as workers:
            groups = map(workers.setup.group_of, range(len(entrants)))
            work = [Work(group, [games], (self.handicaps,)) for group in groups]
            workers.map_games(
                score_games, work, keep, title=title, chunking=chunking, survives=survives
            )
        for used in workers.backend.used[: len(entrants)]:
            add_files(self.files, used.hashes, entrants[0].name)
        return [outcomes[index] for index in takewhile(outcomes.__contains__, range(len(entrants)))]


@dataclass
class Journal:
    """The stored form of a search: the bot, the settings and the trials so far."""

    bot: EntrantRecord
    settings: dict[str, str]  # everything else that the trials depend on
    trials: list[Trial] = field(default_factory=list)
    format_version: int = FORMAT_VERSION

    def write(self, folder: Path, listing: Listing) -> None:
        """Write the file. `listing` is of the files near the bot, before it played."""
        if self.bot.code and not self.bot.is_built_in:
            self.bot.surroundings = surroundings_hash(listing, self.bot.files)
        write_json(folder / JOURNAL, asdict(self))


@contextmanager
def continuing(folder: Path, journal: Journal, player: TrialPlayer) -> Iterator[None]:
    """Lock a folder and load its trials into the journal. Refuse a folder of another search."""
    with locked_folder(folder, "tuning", JOURNAL, read_journal):
        if (folder / JOURNAL).exists():
            stored, bot = read_journal(folder), player.workers.setup.entrants[0]
            differences = list(changes(stored.bot, bot))
            for key in journal.settings | stored.settings:
                then, asked = (one.settings.get(key, "unset") for one in (stored, journal))
                if then != asked:
                    differences.append(f"it has `{key}` {then}, not {asked}")
            if not differences:
                differences = _changes_in_play(stored, player)
            if differences:
                raise InputError(
                    f"{folder} holds a different tuning: {'; '.join(differences)}. It is left as "
                    "it was. Use the same settings to continue it, or choose another --out."
                )
            journal.trials = stored.trials
            journal.bot.files |= present_files(stored.bot, bot, journal.bot.files)
        yield


def _changes_in_play(stored: Journal, player: TrialPlayer) -> list[str]:
    """If the bot may have changed unseen, play the stored trials again to find out."""
    bot = player.workers.setup.entrants[0]
    setup, reason = player.workers.setup, doubt(stored.bot, bot, player.files, player.listing)
    change = changed(stored.bot)
    if not all(one.is_built_in for one in setup.members(setup.opponents)):
        reason = reason or "an opponent may read a file that has changed"
        change = f"{bot.name} or an opponent now plays the stored trials differently"
    if not reason:
        return []
    log.info(f"Playing the stored trials of {bot.name} again, since {reason}.")
    return [] if player.repeats(stored.trials) else [change]


def read_journal(folder: Path) -> Journal:
    return read_json(folder / JOURNAL, Journal, FORMAT_VERSION, migrate_tuning)


def was_unadjusted(folder: Path | None) -> bool:
    """True if the folder holds a search that was begun before its rules had a table."""
    if not folder or not os.path.isfile(folder / JOURNAL):  # noqa: PTH113 (Path's own can raise)
        return False
    return read_journal(folder).settings.get("luck_adjust") == value_text(False)
