"""For `tune`: playing trials, and storing them so that a search can be continued."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from yatzy_sim.analysis.evaluation import play_scores
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.parameters import Value, show
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.files import Files, add_files
from yatzy_sim.runs.identity import changed, changes, present_files
from yatzy_sim.runs.manifest import EntrantRecord
from yatzy_sim.runs.store import locked_folder
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import atomic_file, writing_to
from yatzy_sim.support.runtime import progress_bar
from yatzy_sim.support.statistics import Moments
from yatzy_sim.workers.context import Setup
from yatzy_sim.workers.jobs import Executor
from yatzy_sim.workers.options import JobOptions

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

    setup: Setup  # of the bot as it was given
    options: JobOptions
    block: int
    files: Files  # that the bot has used
    skips_failures: bool = True  # of the candidates

    def play(
        self, candidates: Sequence[Values], games: range, title: str, deadline: float = math.inf
    ) -> list[Trial]:
        """The candidates' trials, in order, as far as they were started before the deadline."""
        (given,) = self.setup.entrants
        variants = [given, *map(given.with_values, candidates)]
        # Whole numbers and choices often give the same bot twice.
        keys = [tuple(variant.values.values()) for variant in variants]
        entrants = dict(zip(keys, variants, strict=True))
        setup = replace(self.setup, entrants=tuple(entrants.values()))
        outcomes = dict(zip(entrants, self._play_all(setup, games, title, deadline), strict=False))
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
        values = self.setup.entrants[0].read_values(stored.values)
        games = range(stored.first_game, stored.first_game + stored.games)
        return self.play([values], games, "Playing a stored trial again")[0].mean == stored.mean

    def _play_all(
        self, setup: Setup, games: range, title: str, deadline: float
    ) -> list[Floats | StrategyError]:
        """Each entrant's scores, or its failure. A failure of the first is always raised."""
        outcomes: list[Floats | StrategyError] = []
        with (
            Executor(setup, self.options, play_scores) as executor,
            progress_bar(title, len(setup.entrants) * len(games), "games") as advance,
        ):

            def play(place: int, first: int) -> None:
                block, scores = games[first : first + self.block], outcomes[place]
                try:
                    if not isinstance(scores, StrategyError):
                        played = executor.call(play_scores, (place,), block)
                        scores[first : first + self.block] = played[1]
                except StrategyError as error:
                    if place == 0 or not self.skips_failures:
                        raise
                    outcomes[place] = error
                advance(len(block))

            def tasks() -> Iterator[Callable[[], None]]:
                for place in range(len(setup.entrants)):
                    if time.monotonic() < deadline:
                        outcomes.append(np.empty(len(games)))
                        for first in range(0, len(games), self.block):
                            yield partial(play, place, first)

            executor.drain(tasks())
            for files in executor.workers.files:
                add_files(self.files, files, setup.entrants[0].name)
        return outcomes


@dataclass
class Journal:
    """What is searched, and what has been found."""

    bot: EntrantRecord
    settings: dict[str, str]  # all else that the trials depend on
    trials: list[Trial] = field(default_factory=list)
    format_version: int = FORMAT_VERSION

    def write(self, folder: Path) -> None:
        with writing_to(folder), atomic_file(folder / JOURNAL) as file:
            file.write(msgspec.json.encode(self, enc_hook=Path.as_posix))


@dataclass
class _Version:
    format_version: int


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
                differences = [changed(stored.bot, "in its code or in data that it uses")]
            if differences:
                raise InputError(
                    f"{folder} holds a different tuning: {'; '.join(differences)}. It is left as "
                    "it was. Ask for the same to continue it, or choose another --out."
                )
            journal.trials = stored.trials
            journal.bot.files |= present_files(stored.bot, bot, journal.bot.files)
        yield


def read_journal(folder: Path) -> Journal:
    path = folder / JOURNAL
    try:
        content = path.read_bytes()
        if msgspec.json.decode(content, type=_Version).format_version > FORMAT_VERSION:
            raise InputError(f"{path} is from a later yatzy-sim. Upgrade to continue it.")
        return msgspec.json.decode(content, type=Journal)
    except (OSError, UnicodeError, msgspec.MsgspecError) as error:
        raise InputError(f"{path} is damaged: {error}.") from None
