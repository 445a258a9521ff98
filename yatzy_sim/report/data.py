"""The entrants that the charts show, and the numbers that they draw."""

import math
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from yatzy_sim.runs.figures import Figures
from yatzy_sim.runs.leaderboard import player_names
from yatzy_sim.runs.parquet import Columns
from yatzy_sim.runs.run import Run
from yatzy_sim.solver.tables import table_if_any
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.errors import InputError, check_type
from yatzy_sim.support.statistics import Z95, count_scores, half_interval, win_and_tie
from yatzy_sim.support.text import counted

MOST_SHOWN = 12

_CHECKPOINTS = 200
_BIN_WIDTHS = (1, 2, 5, 10, 20, 50, 100, 200, 500)


@dataclass(frozen=True)
class ShownEntrant:
    """An entrant as the charts draw it."""

    name: str
    place: int  # in the run
    look: int  # the number of its colour, marker and dashes
    figures: Figures
    score_counts: Ints


def check_run(run: Run) -> None:
    check_type(run, Run, "run", "a Run, as `tournament` and `load_run` return it")


def places_by_rank(run: Run) -> list[int]:
    """The places of the entrants that have games, best first."""
    places = [place for place in run.standings.ranking if run.standings.entrants[place].games]
    if not places:
        raise InputError(f"{run.path} has no games to draw. {run.shortfall()}")
    return places


def shown_entrants(run: Run) -> list[ShownEntrant]:
    """The best dozen, best first. Looks go by order of entry, so a new seed does not swap them."""
    check_run(run)
    names, places = player_names(run.manifest), places_by_rank(run)[:MOST_SHOWN]
    return [
        ShownEntrant(
            names[place],
            place,
            sorted(places).index(place),
            run.standings.entrants[place],
            run.standings.score_counts[run.reader.present.index(place)],
        )
        for place in places
    ]


def setting(run: Run) -> str:
    each = " each" if run.manifest.kind != "match" and len(run.reader.present) > 1 else ""
    unfinished = "" if run.finished else ", unfinished"
    games = counted(run.reader.games, "game")
    return f"{run.rules.name}, {games}{each}, seed {run.seed}{unfinished}."


def setting_and_selection(run: Run) -> str:
    """The setting, and who is left out of a chart of the entrants."""
    played, entered = len(run.reader.present), len(run.manifest.strategies)
    notes = [setting(run)]
    if played > MOST_SHOWN:
        notes.append(f"The best {MOST_SHOWN} of {played} entrants.")
    if played < entered:
        or_failure = ", failed or withdrawn" * bool(run.standings.unranked)
        notes.append(
            f"Not shown: {counted(entered - played, 'entrant')} with no games{or_failure}."
        )
    return " ".join(notes)


def mean_label(run: Run) -> str:
    return f"{'Luck-adjusted mean' if run.manifest.luck_adjust else 'Mean'} score (points)"


def optimum(run: Run) -> float | None:
    if run.manifest.optimum is not None:
        return run.manifest.optimum
    table = table_if_any(run.rules)
    return None if table is None else table.expected_score


def win_chances(bots: list[ShownEntrant]) -> Floats:
    """[a, b]: the chance that a outscores b, and NaN where they are the same."""
    chances = np.array(
        [[win_and_tie(a.score_counts, b.score_counts)[0] for b in bots] for a in bots]
    )
    np.fill_diagonal(chances, np.nan)
    return chances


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
