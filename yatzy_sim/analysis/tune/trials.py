"""Playing the trials of `tune`, and storing them so that a search can be continued."""

import math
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
from yatzy_sim.workers.context import Group, Scores, score_games
from yatzy_sim.workers.jobs import Chunk, Chunking, Work, Workers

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
    skips_failures: bool = True  # if false, a candidate's failure is raised

    def play(
        self, candidates: Sequence[Values], games: range, title: str, deadline: float = math.inf
    ) -> list[Trial]:
        """Return a trial for each candidate, in order, up to the last one started in time."""
        (given,) = self.workers.setup.entrants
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
                both = RunningSums(2)
                both.add(np.array([scores, scores - np.asarray(played[0])]))
                trials.append(trial(both.mean(0), both.ci95(0), both.mean(1), both.ci95(1)))
        return trials

    def repeats(self, stored: Sequence[Trial]) -> bool:
        """True if the bot, as it is now, gets the same mean in every one of the stored trials."""
        (bot,) = self.workers.setup.entrants
        for first, generation in groupby(stored, key=lambda trial: trial.first_game):
            trials = [trial for trial in generation if not trial.failure]
            values = [bot.read_values(trial.values) for trial in trials]
            again = self.play(values, range(first, first + self.chunk_size), "Checking")
            if [trial.mean for trial in again] != [trial.mean for trial in trials]:
                return False
        return True

    def _play_all(
        self, entrants: list[Entrant], games: range, title: str, deadline: float
    ) -> list[Floats | StrategyError]:
        """The scores or the failure of each bot that was started before the deadline."""
        outcomes: dict[int, Floats | StrategyError] = {}

        def keep(chunk: Chunk[Scores]) -> None:
            scores = outcomes.setdefault(chunk.group[0], np.empty(len(games)))
            if not isinstance(scores, StrategyError):
                first = chunk.games.start - games.start
                scores[first : first + len(chunk.games)] = chunk.result.adjusted

        def survives(group: Group, error: Exception) -> bool:
            """True if the error only ends one trial. The original bot, index 0, must not fail."""
            if not (isinstance(error, StrategyError) and group[0] and self.skips_failures):
                return False
            outcomes[group[0]] = error
            return True

        work = [Work((index,), [games]) for index in range(len(entrants))]
        chunking = Chunking(self.chunk_size, is_fixed=True, deadline=deadline)
        with self.workers.with_entrants(entrants, self.seed) as workers:
            workers.map_games(
                score_games, work, keep, title=title, chunking=chunking, survives=survives
            )
        for used in workers.backend.used:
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
            stored, (bot,) = read_journal(folder), player.workers.setup.entrants
            differences = list(changes(stored.bot, bot))
            for key, asked in journal.settings.items():
                if stored.settings.get(key) != asked:
                    differences.append(f"it has `{key}` {stored.settings.get(key)}, not {asked}")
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
    (bot,) = player.workers.setup.entrants
    if not (reason := doubt(stored.bot, bot, player.files, player.listing)):
        return []
    log.info(f"Playing the stored trials of {bot.name} again, since {reason}.")
    return [] if player.repeats(stored.trials) else [changed(stored.bot)]


def read_journal(folder: Path) -> Journal:
    return read_json(folder / JOURNAL, Journal, FORMAT_VERSION, migrate_tuning)
