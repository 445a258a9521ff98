"""The numbers behind the charts that the standings lack, from one pass over the rows."""

import math
from collections.abc import Iterator
from copy import copy
from weakref import WeakKeyDictionary

import numpy as np

from yatzy_sim.report.entrants import shown_entrants
from yatzy_sim.runs.parquet import Columns
from yatzy_sim.runs.run import Run
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.statistics import Z95, count_scores, half_interval

_CHECKPOINTS = 200
_BIN_WIDTHS = (1, 2, 5, 10, 20, 50, 100, 200, 500)


class RunningMeans:
    """The mean of each series so far, at numbers of games that spread evenly on a log scale."""

    def __init__(self, series: int, games: int) -> None:
        self.games: Ints = np.unique(np.geomspace(1, games, _CHECKPOINTS).round().astype(np.int64))
        self._seen = 0
        self._latest = np.zeros((2, series))  # the sums of the values, and of their squares
        self._sums = np.zeros((2, series, len(self.games)))

    def add(self, values: Ints | Floats) -> None:
        """Add [series, game] `values`."""
        due = (self.games > self._seen) & (self.games <= self._seen + values.shape[1])
        exact = values.astype(np.float64)
        for power, terms in enumerate((exact, exact**2)):
            sums = self._latest[power, :, None] + terms.cumsum(axis=1)
            self._sums[power][:, due] = sums[:, self.games[due] - self._seen - 1]
            self._latest[power] = sums[:, -1]
        self._seen += values.shape[1]

    @property
    def means(self) -> Floats:
        """[series, checkpoint]: the mean so far."""
        return np.asarray(self._sums[0] / self.games)

    @property
    def ci95(self) -> Floats:
        """[series, checkpoint]: half the width of its interval, and 0 after a single game."""
        return half_interval(self.games, *self._sums)


class Tallies:
    """The sums that charts need. Every array has a row for each entrant shown, best first."""

    def __init__(self, run: Run) -> None:
        rules, games = run.rules, run.reader.games
        places = [bot.place for bot in shown_entrants(run)]
        extras = ["bonus"] * bool(rules.bonus_points) + ["extra_yatzy"] * bool(rules.extra_yatzy)
        self.sources = [*rules.boxes, *extras]
        """Everything that adds to the total."""
        self.upper_counts: Ints = np.zeros((len(places), 1), np.int64)
        self.running = RunningMeans(len(places), games)

        points = np.zeros((len(places), len(self.sources)))
        zeros = np.zeros_like(points)
        ceiling = run.manifest.optimum if run.manifest.luck_adjust else None
        score = "total" if ceiling is None else "regret"
        for window in _windows(run, places, [*self.sources, "upper_total", score]):
            for column, source in enumerate(self.sources):
                points[:, column] += window[source].sum(axis=1, dtype=np.int64)
                zeros[:, column] += (window[source] == 0).sum(axis=1)
            self.upper_counts = count_scores(self.upper_counts, window["upper_total"])
            self.running.add(window[score] if ceiling is None else ceiling - window[score])
        self.source_means: Floats = points / games
        self.scratch_rates: Floats = zeros[:, : len(rules.boxes)] / games


_tallied: WeakKeyDictionary[Run, Tallies] = WeakKeyDictionary()


def tallies(run: Run) -> Tallies:
    """A run's tallies, computed once for all its charts."""
    if run not in _tallied:
        _tallied[run] = Tallies(run)
    return _tallied[run]


def _windows(run: Run, places: list[int], columns: list[str]) -> Iterator[Columns]:
    """The run's windows for `places` alone, since every box of a whole sweep fills gigabytes."""
    records = run.manifest.strategies
    folders = {records[place].folder for place in places}
    reader = copy(run.reader)
    reader.counted = [folder for folder in reader.counted if folder in folders]
    rows = [sorted(places).index(place) for place in places]
    for window in reader.windows(columns):
        yield {name: values[rows] for name, values in window.items()}


def histogram(counts: Ints, boundary: int = 0) -> tuple[Floats, Floats]:
    """Edges, and [series, bin] shares of the games, from [series, score] counts.

    Every bin holds equally many whole scores, and none has scores on both sides of `boundary`.
    """
    scores = np.flatnonzero(counts.sum(axis=0))
    low, high = int(scores[0]), int(scores[-1])
    most_bins = np.clip(3 * math.cbrt(counts[0].sum()), 20, 130)  # more would show mostly noise
    width = next((w for w in _BIN_WIDTHS if (high - low) / w <= most_bins), 1000)
    first = low - (low - boundary) % width
    edges = np.arange(first, high + width + 1, width) - 0.5
    binned = [np.histogram(scores, edges, weights=row[scores])[0] for row in counts]
    return edges, np.array(binned) / counts.sum(axis=1, keepdims=True)


def chances_to_reach(counts: Ints) -> Floats:
    """[series, score]: the share of games with at least that score, up to one that none reached."""
    at_least = counts[:, ::-1].cumsum(axis=1)[:, ::-1]
    return np.pad(at_least / at_least[:, :1], ((0, 0), (0, 1)))


def wilson_bounds(shares: Floats, games: int) -> tuple[Floats, Floats]:
    """The ends of the shares' 95% Wilson intervals, which have a width also at 0 and 1."""
    prior = Z95**2 / games
    middle = (shares + prior / 2) / (1 + prior)
    reach = np.sqrt(prior * shares * (1 - shares) + prior**2 / 4) / (1 + prior)
    return middle - reach, middle + reach
