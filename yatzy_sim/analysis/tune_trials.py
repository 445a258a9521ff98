"""For `tune`: playing trials, and storing them so that a search can be continued."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.parameters import Value, show
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.files import Files, add_files
from yatzy_sim.runs.identity import changed, changes, present_files
from yatzy_sim.runs.manifest import EntrantRecord
from yatzy_sim.runs.store import locked_folder
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.statistics import Moments
from yatzy_sim.support.stored_json import read_json, write_json
from yatzy_sim.workers.context import Group, Scores, score_games
from yatzy_sim.workers.jobs import Chunk, Chunking, Work, Workers

Values = dict[str, Value]

JOURNAL = "tune.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Trial:
    """How one set of values scored. If the bot failed with them, it has no figures."""

    values: dict[str, str]  # as they would be typed
    first_game: int
    games: int
    mean: float | None = None
    ci95: float | None = None
    gain: float | None = None  # over the bot as it was given, on the same dice
    gain_ci95: float | None = None
    failure: str | None = None


def typed(values: Values) -> dict[str, str]:
    return {key: show(value) for key, value in values.items()}


@dataclass(frozen=True)
class TrialPlayer:
    """Plays each trial in processes of its own, and in blocks that no number of cores changes."""

    workers: Workers  # of the bot as it was given
    seed: int
    block: int
    files: Files  # that the bot has used
    skips_failures: bool = True  # of the candidates

    def play(
        self, candidates: Sequence[Values], games: range, title: str, deadline: float = math.inf
    ) -> list[Trial]:
        """The candidates' trials, in order, as far as they were started before the deadline."""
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
            blank, scores = Trial(typed(values), games.start, len(games)), outcomes[key]
            if isinstance(scores, StrategyError):
                trials.append(replace(blank, failure=str(scores)))
                continue
            moments = Moments(2)
            before = outcomes[keys[0]]
            assert not isinstance(before, StrategyError)
            moments.add(np.array([scores, scores - before]))
            figures = moments.mean(0), moments.ci95(0), moments.mean(1), moments.ci95(1)
            trials.append(Trial(blank.values, games.start, len(games), *figures))
        return trials

    def repeats(self, stored: Trial) -> bool:
        """True if the bot, as it is now, gets the same mean as it did in a stored trial."""
        values = self.workers.setup.entrants[0].read_values(stored.values)
        games = range(stored.first_game, stored.first_game + stored.games)
        return self.play([values], games, "Playing a stored trial again")[0].mean == stored.mean

    def _play_all(
        self, entrants: list[Entrant], games: range, title: str, deadline: float
    ) -> list[Floats | StrategyError]:
        """The scores or the failure of each entrant that was started before the deadline."""
        outcomes: dict[int, Floats | StrategyError] = {}

        def keep(chunk: Chunk[Scores]) -> None:
            scores = outcomes.setdefault(chunk.group[0], np.empty(len(games)))
            if not isinstance(scores, StrategyError):
                first = chunk.games.start - games.start
                scores[first : first + len(chunk.games)] = chunk.result.adjusted

        def survives(group: Group, error: Exception) -> bool:
            """The bot as it was given, which is the first entrant, must not fail."""
            if not (isinstance(error, StrategyError) and group[0] and self.skips_failures):
                return False
            outcomes[group[0]] = error
            return True

        work = [Work((index,), [games]) for index in range(len(entrants))]
        chunking = Chunking(self.block, is_fixed=True, deadline=deadline)
        with self.workers.with_entrants(entrants, self.seed) as workers:
            workers.map_games(
                score_games, work, keep, title=title, chunking=chunking, survives=survives
            )
        for files in workers.backend.files:
            add_files(self.files, files, entrants[0].name)
        return [outcomes[index] for index in takewhile(outcomes.__contains__, range(len(entrants)))]


@dataclass
class Journal:
    """What is searched, and what has been found."""

    bot: EntrantRecord
    settings: dict[str, str]  # all else that the trials depend on
    trials: list[Trial] = field(default_factory=list)
    format_version: int = FORMAT_VERSION

    def write(self, folder: Path) -> None:
        write_json(folder / JOURNAL, asdict(self))


@contextmanager
def continuing(
    folder: Path, journal: Journal, bot: Entrant, repeats: Callable[[Trial], bool]
) -> Iterator[None]:
    """Lock a folder, and give the journal any trials that the same search has stored there."""
    with locked_folder(folder, "tuning", JOURNAL, read_journal):
        if (folder / JOURNAL).exists():
            stored = read_journal(folder)
            differences = [
                f"it has `{key}` {stored.settings.get(key)}, not {asked}"
                for key, asked in journal.settings.items()
                if stored.settings.get(key) != asked
            ]
            differences = [*changes(stored.bot, bot), *differences]
            # An object whose data differs may be another bot, or the same with a fuller cache.
            is_unsure = not differences and stored.bot.data != bot.source.data
            if is_unsure and not all(map(repeats, stored.trials[:1])):
                differences = [changed(stored.bot)]
            if differences:
                raise InputError(
                    f"{folder} holds a different tuning: {'; '.join(differences)}. It is left as "
                    "it was. Ask for the same to continue it, or choose another --out."
                )
            journal.trials = stored.trials
            journal.bot.files |= present_files(stored.bot, bot, journal.bot.files)
        yield


def read_journal(folder: Path) -> Journal:
    return read_json(folder / JOURNAL, Journal, FORMAT_VERSION)
