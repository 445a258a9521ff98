"""The bots that the charts show, and the numbers that they draw."""

import math
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import reduce
from itertools import chain, compress
from weakref import WeakKeyDictionary

import numpy as np

from yatzy_sim.analysis.exact.distribution import Distribution
from yatzy_sim.game.columns import ALL_BOXES
from yatzy_sim.game.rules import Rules
from yatzy_sim.report.style import LOOKS, Look
from yatzy_sim.runs.leaderboard import player_names
from yatzy_sim.runs.measure import against_text
from yatzy_sim.runs.run import Run, load_run
from yatzy_sim.solver.tables import table_if_any
from yatzy_sim.store.figures import Figures
from yatzy_sim.store.parquet import Columns
from yatzy_sim.store.parts import MeanColumn, sharpest_column
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.errors import InputError, check_type, unknown
from yatzy_sim.support.statistics import count_scores, share_ci95, win_and_tie
from yatzy_sim.support.text import counted

Names = Collection[str] | Mapping[str, str] | None
RunLike = Run | str | os.PathLike[str]

_MAX_SHOWN = len(LOOKS)
_CHECKPOINTS = 200
_BIN_WIDTHS = (1, 2, 5, 10, 20, 50, 100, 200, 500)


@dataclass(frozen=True)
class ShownEntrant:
    """A bot as the charts draw it."""

    name: str
    index: int  # in the run's list of bots
    look: Look
    figures: Figures
    score_counts: Ints  # from the rules' lowest score up


def as_run(run: RunLike) -> Run:
    wanted = "a Run, as `tournament` and `load_run` return it, or its folder"
    check_type(run, Run | str | os.PathLike, "run", wanted)
    return run if isinstance(run, Run) else load_run(run)


def label_of(name: str, names: Names) -> str:
    """What a chart calls a bot."""
    return str(names[name]) if isinstance(names, Mapping) else name


def ranked_indexes(run: Run, names: Names = None) -> list[int]:
    """The indexes of the bots that have games, best first. `names` picks some of them."""
    indexes = [index for index in run.standings.ranking if run.standings.entrants[index].games]
    if not indexes:
        raise InputError(f"{run.path} has no games to draw. {run.shortfall()}")
    every = player_names(run.manifest)
    wanted = chosen([every[index] for index in indexes], names)
    return [index for index in indexes if every[index] in wanted]


def chosen(known: list[str], names: Names) -> list[str]:
    """The bots that `names` picks, which must all be `known`."""
    check_type(names, Collection | None, "names", "a list of the bots' names")
    wanted = known if names is None else [names] if isinstance(names, str) else list(names)
    if not wanted:
        raise InputError("names must name at least one bot.")
    for name in wanted:
        if name not in known:
            raise InputError(unknown("bot", name, known))
    return wanted


def shown_entrants(run: Run, names: Names = None) -> list[ShownEntrant]:
    """The best twelve, best first. Colours follow the order of entry, so a new seed keeps them."""
    picked, everyone = ranked_indexes(run, names), ranked_indexes(run)
    if names is not None and len(picked) > _MAX_SHOWN:
        raise InputError(f"This chart shows at most {_MAX_SHOWN} bots, not {len(picked)}.")
    indexes, every = picked[:_MAX_SHOWN], player_names(run.manifest)
    coloured = sorted(everyone if len(everyone) <= _MAX_SHOWN else indexes)
    return [
        ShownEntrant(
            label_of(every[index], names),
            index,
            LOOKS[coloured.index(index)],
            run.standings.entrants[index],
            run.standings.score_counts[run.reader.present.index(index)],
        )
        for index in indexes
    ]


def exact_entrants(results: Sequence[Distribution], names: Names) -> list[ShownEntrant]:
    """What `exact` has returned, as bots that have played a million ideal games."""
    wanted = chosen([result.name for result in results], names)
    if len(results) > _MAX_SHOWN:
        raise InputError(f"This chart shows at most {_MAX_SHOWN} bots, not {len(results)}.")
    counts = np.zeros((len(results), 1 + max(max(one.distribution) for one in results)))
    for row, result in zip(counts, results, strict=True):
        row[list(result.distribution)] = list(result.distribution.values())
    bots = [
        ShownEntrant(
            label_of(one.name, names),
            index,
            LOOKS[index],
            Figures(name=one.name, mean=one.mean, median=one.median),
            (counts[index] * 1_000_000).round().astype(np.int64),
        )
        for index, one in enumerate(results)
        if one.name in wanted
    ]
    return sorted(bots, key=lambda bot: -results[bot.index].mean)


def setting(run: Run) -> str:
    """A line with the run's rules, number of games and seed."""
    each = " each" if run.manifest.kind != "match" and len(run.reader.present) > 1 else ""
    unfinished = "" if run.finished else ", unfinished"
    games = counted(run.reader.games, "game")
    each += against_text([record.name for record in run.manifest.opponents])
    return f"{run.rules.name}, {games}{each}, seed {run.seed}{unfinished}."


def setting_and_selection(run: Run, names: Names = None) -> str:
    """The `setting`, and which bots a chart leaves out."""
    played, entered = (
        len(run.reader.present),
        len(run.manifest.strategies) - len(run.manifest.opponents),
    )
    notes = [setting(run)]
    if names is not None:
        return notes[0]
    if played > _MAX_SHOWN:
        notes.append(f"The best {_MAX_SHOWN} of {played} bots.")
    if played < entered:
        why = "with no games, failed or withdrawn" if run.standings.unranked else "with no games"
        notes.append(f"Not shown: {counted(entered - played, 'bot')} {why}.")
    return " ".join(notes)


def mean_label(run: Run) -> str:
    return f"{'Luck-adjusted mean' if run.manifest.has_regrets else 'Mean'} score (points)"


def optimum(run: Run) -> float | None:
    if run.manifest.optimum is not None:
        return run.manifest.optimum
    table = table_if_any(run.rules)
    return None if table is None else table.expected_score


def win_chances(bots: list[ShownEntrant]) -> Floats:
    """[a, b]: the chance that a outscores b, and NaN where they are the same."""
    counts = [bot.score_counts for bot in bots]
    chances = np.array([[win_and_tie(a, b)[0] for b in counts] for a in counts])
    np.fill_diagonal(chances, np.nan)
    return chances


class RunningMeans:
    """The running mean of each series, at checkpoints that are evenly spaced on a log scale."""

    def __init__(self, series: int, games: int, column: MeanColumn) -> None:
        self._column = column  # which the values come from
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
        return np.asarray(self._column.base + self._column.sign * self._sums[0] / self.games)

    @property
    def ci95(self) -> Floats:
        """[series, checkpoint]: half the width of its interval, and 0 after a single game."""
        return self._column.ci95(self.games, *self._sums)


class Tallies:
    """The sums that charts need. Every array has a row for each bot shown, best first."""

    def __init__(self, run: Run, indexes: list[int]) -> None:
        rules, games = run.rules, run.reader.games
        sources, rows = _sources(rules), _by_row(rules, rules.one_column.boxes)
        self.sources = list(sources)
        """Everything that adds to the total. With columns, each is summed over them."""
        self.upper_counts: Ints = np.zeros((len(indexes), 1), np.int64)
        score = sharpest_column(run.manifest)
        self.running = RunningMeans(len(indexes), games, score)

        points, zeros = (np.zeros((len(indexes), len(one))) for one in (sources, rows))
        upper = _by_row(rules, (box.name for box in rules.definitions if box.face)).values()
        wanted = dict.fromkeys([*rules.boxes, *chain(*sources.values()), score.name])
        for window in _windows(run, indexes, list(wanted)):
            for place, names in enumerate(sources.values()):
                points[:, place] += sum(window[name].sum(axis=1, dtype=np.int64) for name in names)
            for place, names in enumerate(rows.values()):
                zeros[:, place] += sum((window[name] == 0).sum(axis=1) for name in names) / len(
                    names
                )
            for column in zip(*upper, strict=True):
                totals = reduce(np.add, (window[name] for name in column))
                self.upper_counts = count_scores(self.upper_counts, totals)
            self.running.add(window[score.name])
        self.source_means: Floats = points / games
        self.scratch_rates: Floats = zeros / games


def _by_row(rules: Rules, rows: Iterable[str]) -> dict[str, list[str]]:
    """The names that each of these boxes or terms has in the columns."""
    return {row: rules.names_in_columns(row) for row in rows}


def _sources(rules: Rules) -> dict[str, list[str]]:
    """The parts of the score, each with the columns of a run that add up to it."""
    if rules.awards:
        awarded = [award.row for award in rules.awards]
        return {"all_the_boxes" if row == ALL_BOXES else row: [f"award_{row}"] for row in awarded}
    rows = compress(rules.one_column.boxes, rules.grid.adds_points) if rules.grid else rules.boxes
    terms = {"bonus": rules.bonus, "difference": rules.difference}
    sources = _by_row(rules, [*rows, *(name for name, is_used in terms.items() if is_used)])
    if rules.grid and rules.grid.multiplied:
        sources["multipliers"] = list(rules.grid.multiplied)
    return sources | ({"extra_yatzy": ["extra_yatzy"]} if rules.extra_yatzy else {})


_tallied: WeakKeyDictionary[Run, dict[str, Tallies]] = WeakKeyDictionary()


def tallies(run: Run, bots: Sequence[ShownEntrant]) -> Tallies:
    """The tallies of some of a run's bots, computed once for all their charts."""
    indexes, known = [bot.index for bot in bots], _tallied.setdefault(run, {})
    if (key := str(indexes)) not in known:
        known[key] = Tallies(run, indexes)
    return known[key]


def _windows(run: Run, indexes: list[int], columns: list[str]) -> Iterator[Columns]:
    """Read only these bots' rows, in windows. Reading a whole sweep would take gigabytes."""
    records = run.manifest.strategies
    folders = {records[index].folder for index in indexes}
    reader = copy(run.reader)
    reader.counted = [folder for folder in reader.counted if folder in folders]
    read = [index for index in reader.present if records[index].folder in folders]
    rows = [read.index(index) for index in indexes]
    for window in reader.windows(columns):
        yield {name: values[rows] for name, values in window.items()}


def histogram(counts: Ints, boundary: int = 0) -> tuple[Floats, Floats]:
    """Bin [series, score] counts. Return the bin edges and the [series, bin] shares of the games.

    Every bin spans the same number of scores, and no bin straddles `boundary`.
    """
    scores = np.flatnonzero(counts.sum(axis=0))
    low, high = int(scores[0]), int(scores[-1])
    max_bins = np.clip(3 * math.cbrt(counts[0].sum()), 20, 130)  # more would show mostly noise
    width = next((w for w in _BIN_WIDTHS if (high - low) / w <= max_bins), 1000)
    first = low - (low - boundary) % width
    edges = np.arange(first, high + width + 1, width) - 0.5
    binned = [np.histogram(scores, edges, weights=row[scores])[0] for row in counts]
    return edges, np.array(binned) / counts.sum(axis=1, keepdims=True)


def chances_to_reach(counts: Ints) -> Floats:
    """[series, score]: the share of games with at least that score. The last column is 0."""
    at_least = counts[:, ::-1].cumsum(axis=1)[:, ::-1]
    return np.pad(at_least / at_least[:, :1], ((0, 0), (0, 1)))


def share_bounds(shares: Floats, games: int) -> tuple[Floats, Floats]:
    """The lower and the upper ends of the shares' 95% intervals."""
    margins = share_ci95(games, shares * games)
    return np.maximum(shares - margins, 0), np.minimum(shares + margins, 1)
