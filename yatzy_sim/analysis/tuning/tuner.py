"""Running a search: generation after generation, then a play-off, then fresh games."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from yatzy_sim.analysis.tuning.journal import Journal
from yatzy_sim.analysis.tuning.search import Search
from yatzy_sim.analysis.tuning.space import Space
from yatzy_sim.analysis.tuning.trials import Trial, TrialPlayer, Values, typed
from yatzy_sim.analysis.tuning.tuning import Generation
from yatzy_sim.game.limits import MAX_SEED
from yatzy_sim.support.log import log
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import interval

_SECONDS_BETWEEN_NEWS = 10.0
_FAILURES_TOLD = 5
# The longer the search, the more games measure its result.
_FEWEST_BLOCKS, _TRIALS_A_BLOCK, _MOST_BLOCKS = 4, 30, 20
_HASTY_BLOCKS = 2


class Tuner:
    """One search, which can be finished wherever it is stopped."""

    def __init__(
        self, player: TrialPlayer, space: Space, journal: Journal, folder: Path | None
    ) -> None:
        self._player, self._journal, self._folder = player, journal, folder
        self._search = Search(space, player.setup.seed)
        self._stored = {_key(one.first_game, one.values): one for one in journal.trials}
        self._start = self._search.guess
        self._star = self._start  # the best trial of the latest generation
        self._failures_told, self._last_news = 0, time.monotonic()
        self.generations: list[Generation] = []

    @property
    def trials(self) -> int:
        return sum(len(generation.trials) for generation in self.generations)

    def search(self, most_trials: int, deadline: float) -> None:
        """Play generations, each on new dice, until the trials or the time run out."""
        while self.trials < most_trials:
            guess, candidates = self._search.guess, self._search.ask()
            wanted = [guess, *candidates[: most_trials - self.trials]]
            played = self._recall_or_play(wanted, deadline)
            if len(played) < 2:
                return
            self.generations.append(Generation(played[0], played[1:]))
            self._star = wanted[_best_of(played)]
            if len(played) <= len(candidates):
                return
            self._search.tell([trial.mean for trial in played[1:]])

    def finish(self, *, in_haste: bool) -> tuple[Values, Trial]:
        """Let the likeliest values play off, and measure the winner on the next seed's games."""
        player, finalists = self._player, [self._start, self._search.guess, self._star]
        blocks = min(_FEWEST_BLOCKS + self.trials // _TRIALS_A_BLOCK, _MOST_BLOCKS)
        games = player.block * (_HASTY_BLOCKS if in_haste else blocks)
        first = self._next_games().start
        played = player.play(finalists, range(first, first + (games + 1) // 2), "Playing off")
        winner = finalists[_best_of(played)]
        fresh = replace(player.setup, seed=(player.setup.seed + 1) % (MAX_SEED + 1))
        player = replace(player, setup=fresh, skips_failures=False)
        (trial,) = player.play([winner], range(games), "Fresh games")
        return winner, trial

    def _next_games(self) -> range:
        block = self._player.block
        return range(len(self.generations) * block, (len(self.generations) + 1) * block)

    def _recall_or_play(self, wanted: Sequence[Values], deadline: float) -> list[Trial]:
        """A generation's trials, from the journal where it has them, as far as there is time."""
        games = self._next_games()
        keys = [_key(games.start, typed(values)) for values in wanted]
        missing = {
            key: one for key, one in zip(keys, wanted, strict=True) if key not in self._stored
        }
        if missing and time.monotonic() < deadline:
            self._tell_news()
            played = self._player.play(list(missing.values()), games, self._status(), deadline)
            self._stored |= zip(missing, played, strict=False)
            self._journal.trials += played
            if self._folder:
                self._journal.write(self._folder)
            self._tell_failures(played)
        return [self._stored[key] for key in takewhile(self._stored.__contains__, keys)]

    def _status(self) -> str:
        if not self.generations[1:]:
            return "Tuning"
        guess = self.generations[-1].guess
        gain = interval(guess.gain, guess.gain_ci95, sign="+")
        return f"{gain} points after {counted(self.trials, 'trial')}"

    def _tell_news(self) -> None:
        if self.generations[1:] and time.monotonic() - self._last_news > _SECONDS_BETWEEN_NEWS:
            log.info(self._status())
            self._last_news = time.monotonic()

    def _tell_failures(self, trials: list[Trial]) -> None:
        """Tell of the first failure in full, and of the next few in a line."""
        for failure in filter(None, (trial.failure for trial in trials)):
            if self._failures_told < _FAILURES_TOLD:
                text = failure.partition("\n")[0] if self._failures_told else failure
                log.warning(f"A trial is skipped: {text}")
            elif self._failures_told == _FAILURES_TOLD:
                log.warning("More trials are skipped. --json lists them all.")
            self._failures_told += 1


def _key(first_game: int, values: dict[str, str]) -> tuple[object, ...]:
    return first_game, *sorted(values.items())


def _best_of(trials: Sequence[Trial]) -> int:
    """The place of the trial with the highest mean; of equals, the first."""
    means = [-math.inf if trial.mean is None else trial.mean for trial in trials]
    return means.index(max(means))
