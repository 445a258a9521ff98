"""`league`: a match for every pair of bots, and ratings from their results.

A league's folder has `league.json`, and under `matches/` an ordinary run for each pair.
"""

import dataclasses
import logging
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game.limits import LEAGUE_GAMES, MAX_LEAGUE, game_count, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.lineup.entering import ChangedBotError, Lineup
from yatzy_sim.lineup.records import Failure
from yatzy_sim.lineup.registry import Folders
from yatzy_sim.lineup.submissions import Field, enter_field
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.runs.api import check_lineup
from yatzy_sim.runs.manifest import MATCH_FOLDER
from yatzy_sim.runs.ratings import GROUPS, PairResults, elo_ratings
from yatzy_sim.runs.run import load_run
from yatzy_sim.runs.runner import play_run
from yatzy_sim.runs.store import locked_folder, open_store
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, JobOptions, shared_arguments, time_limit
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out, as_path, temporary_folder
from yatzy_sim.support.runtime import log, progress_bar
from yatzy_sim.support.stored_json import read_json, write_json
from yatzy_sim.support.text import counted, shell_words, slug
from yatzy_sim.support.text_tables import Printable, Section, TextTable, interval
from yatzy_sim.workers.context import Setup
from yatzy_sim.workers.jobs import Workers

LEAGUE_FILE = "league.json"
FORMAT_VERSION = 1

_LISTS = ("strategies", "pairs", "failures")
_MOST_IN_PAIR_TABLE = 16
_NAME_LETTERS = 20  # in a match's folder, so that paths stay short enough for Windows


@dataclass(frozen=True)
class Rating:
    """One bot's place in a league.

    Attributes:
        name: The bot's name.
        rating: Its rating on the Elo scale. A lead of 100 means about 64% of the wins.
        ci95: Half the width of the rating's 95% interval.
        win_share: Its mean share of the wins against the other bots.
    """

    name: str
    rating: float
    ci95: float
    win_share: float


@dataclass(frozen=True)
class Meeting:
    """The match of two bots of a league.

    Attributes:
        a: The first bot's name. `b` is the second's.
        win_share: The first bot's share of the wins, with a tie as half.
        ci95: Half the width of its 95% interval, or None after one game.
        games: How many games they played.
        run: The match's folder, within the league's.
    """

    a: str
    b: str
    win_share: float
    ci95: float | None
    games: int
    run: str


@dataclass(frozen=True, repr=False)
class League(Printable):
    """The standings of a league, from `league`. It prints as the command's text.

    Attributes:
        path: Its folder. The matches were played under `rules`, with `seed`.
        strategies: The ratings, best first. Their mean is 0.
        pairs: The match of each pair of those bots.
        failures: The bots that failed, and are not rated.
    """

    path: Path
    rules: Rules
    seed: int
    strategies: list[Rating]
    pairs: list[Meeting]
    failures: list[Failure]

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        lists = {key: list(map(asdict, vars(self)[key])) for key in _LISTS}
        return {"run": str(self.path), "rules": self.rules.name, "seed": self.seed, **lists}

    @property
    def setting(self) -> str:
        fewest, *more = sorted({pair.games for pair in self.pairs}) or [0]
        games = f"{fewest:,} to {more[-1]:,} games" if more else counted(fewest, "game")
        return f"{self.rules.name}, {games} for each pair, seed {self.seed}"

    def shares(self) -> Floats:
        """[a, b]: one bot's share of the wins against another, in the order of the ratings."""
        names = [one.name for one in self.strategies]
        shares = np.full((len(names), len(names)), np.nan)
        for pair in self.pairs:
            a, b = names.index(pair.a), names.index(pair.b)
            shares[a, b], shares[b, a] = pair.win_share, 1 - pair.win_share
        return shares

    def sections(self) -> list[Section]:
        sections: list[Section] = [self.setting, *self._tables()] if self.pairs else []
        if not self.pairs:
            sections.append("Fewer than two bots can play, so there are no ratings.")
        if self.failures:
            sections.append("\n  ".join(["Failed:", *map(str, self.failures)]))
        return sections

    def _tables(self) -> list[Section]:
        ranks = [str(rank + 1) for rank in range(len(self.strategies))]
        rows = [
            [
                rank,
                one.name,
                interval(one.rating, one.ci95, sign="+"),
                f"{one.win_share:.1%}",
            ]
            for rank, one in zip(ranks, self.strategies, strict=True)
        ]
        ratings = TextTable(["", "strategy", "rating", "wins"], rows, text_columns=2)
        legend = "Ratings are on the Elo scale, and ± is a 95% interval. A tie splits the win."
        if len(rows) > _MOST_IN_PAIR_TABLE:
            return [ratings, f"{legend}\nThe table of pairs is in the chart, and in {LEAGUE_FILE}."]
        cells = [
            [*row[:2], *("" if np.isnan(share) else f"{share:.1%}" for share in shares)]
            for row, shares in zip(rows, self.shares(), strict=True)
        ]
        pairs = TextTable(["", "wins against", *ranks], cells, text_columns=2)
        return [ratings, pairs, legend]


@dataclass(frozen=True)
class _Settings:
    """What all the matches of a league share. `league.json` has this, and the last standings."""

    rules: str
    rules_digest: str
    seed: int
    strategies: list[Rating] = dataclasses.field(default_factory=list)


@shared_arguments
def league(
    strategies: Lineup,
    *,
    games: int = LEAGUE_GAMES,
    seed: int = 0,
    rules: RulesLike = None,
    out: Out = None,
    jobs: int | None = None,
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
        out: The league's folder. The matches that it has already are kept, so only new entrants
            and further games are played. By default, a folder that lasts until Python exits.
        keep_going: If a bot fails, list it in `failures`, and rate the others without it.
        replace_changed: Play the stored matches of a bot again if it has changed.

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
    Setup.prepare(rules, seed, field.entrants, jobs)  # refuse now if a table cannot be had

    path = temporary_folder("yatzy-sim-league-") if out is None else as_path(out, "out")
    settings = _Settings(rules.name, rules.digest, seed)
    failures = {one.error.name: Failure.of(one.error) for one in field.unloaded}
    with locked_folder(path, "league", LEAGUE_FILE, partial(_check_settings, settings, field)):
        header = {"format_version": FORMAT_VERSION, **asdict(settings)}
        with Workers([], rules, seed, options) as workers, _each_warning_once():
            if not (path / LEAGUE_FILE).exists():  # keep the last standings, in case play stops
                write_json(path / LEAGUE_FILE, header)
            matches = _matches(path, field.entrants)
            with progress_bar("League", len(matches), "matches") as advance:
                for folder, pair in matches.items():
                    try:
                        if failures.keys().isdisjoint(one.name for one in pair):
                            _play(workers, pair, games, folder, replace_changed, store_code)
                    except (StrategyError, InputError, KeyboardInterrupt) as error:
                        if not (keep_going and isinstance(error, StrategyError) and error.name):
                            error.__notes__ = _how_to_continue(error, path) if out else []
                            raise
                        failures[error.name] = Failure.of(error)
                    advance(1)
        names = [one.name for one in field.entrants if one.name not in failures]
        folders = [key for key, pair in matches.items() if {pair[0].name, pair[1].name} <= {*names}]
        result = League(path, rules, seed, *_standings(names, folders), list(failures.values()))
        write_json(path / LEAGUE_FILE, header | {key: result.as_dict()[key] for key in _LISTS})
    return result


def _check_settings(asked: _Settings, field: Field, path: Path) -> None:
    stored = read_json(path / LEAGUE_FILE, _Settings, FORMAT_VERSION)
    if (stored.rules_digest, stored.seed) != (asked.rules_digest, asked.seed):
        raise InputError(
            f"{path} holds a league of {stored.rules} with seed {stored.seed}. Give the same "
            "rules and seed to continue it, or choose another --out."
        )
    named = {one.name for one in field.entrants} | {one.error.name for one in field.unloaded}
    if absent := [one.name for one in stored.strategies if one.name not in named]:
        log.warning(
            f"Not named, and so not rated now: {', '.join(absent)}. Their matches are kept."
        )


def _matches(path: Path, entrants: Sequence[Entrant]) -> dict[Path, tuple[Entrant, Entrant]]:
    """Each pair by its folder. Stored matches come first, so that a changed bot is found early."""

    def folder_of(a: Entrant, b: Entrant) -> Path:
        checksum = zlib.crc32(ascii([a.name, b.name]).encode())  # names may have the same slug
        names = "-v-".join(slug(one.name)[:_NAME_LETTERS] for one in (a, b))
        return path / "matches" / f"{names}-{checksum:08x}"

    pairs = [(b, a) if folder_of(b, a).exists() else (a, b) for a, b in combinations(entrants, 2)]
    pairs.sort(key=lambda pair: not folder_of(*pair).exists())
    return {folder_of(*pair): pair for pair in pairs}


def _play(
    league_workers: Workers,
    pair: Sequence[Entrant],
    games: int,
    folder: Path,
    replace_changed: bool,
    store_code: bool,
) -> None:
    """Play the games that a pair's match lacks."""
    with league_workers.with_entrants(pair, league_workers.setup.seed) as workers:
        try:
            play_run(workers, "match", games, folder, store_code=store_code)
        except ChangedBotError:
            if not replace_changed:
                raise
            with open_store(folder) as store:
                store.remove_games(MATCH_FOLDER)
            play_run(workers, "match", games, folder, store_code=store_code)


def _how_to_continue(error: BaseException, path: Path) -> list[str]:
    again = f"repeat the command with {shell_words('--out', path)}"
    if isinstance(error, StrategyError):
        return [f"To rate the other bots without it, {again} --keep-going"]
    if isinstance(error, ChangedBotError):
        return ["To play all of that bot's matches again, give `league` --replace-changed."]
    return [f"The finished games are kept. To continue, {again}"]


@contextmanager
def _each_warning_once() -> Iterator[None]:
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


def _standings(names: list[str], folders: list[Path]) -> tuple[list[Rating], list[Meeting]]:
    """Read the matches, and return the ratings, best first, and the result of each pair."""
    if not folders:
        return [], []
    results, meetings = [], []
    for folder in folders:
        run = load_run(folder)
        a, b = (record.name for record in run.manifest.strategies)
        games, wins = np.zeros((2, GROUPS))
        for window in run.reader.windows(["game", "total"]):
            groups, (first, second) = window["game"][0] % GROUPS, window["total"]
            games += np.bincount(groups, minlength=GROUPS)
            wins += np.bincount(groups, (np.sign(first - second) + 1) / 2, GROUPS)
        results.append(PairResults(names.index(a), names.index(b), games, wins))
        share, count = float(wins.sum() / games.sum()), int(games.sum())
        place = f"matches/{folder.name}"
        meetings.append(Meeting(a, b, share, run.standings.wins[0].ci95, count, place))
    shares = np.zeros(len(names))
    for one, meeting in zip(results, meetings, strict=True):
        shares[[one.a, one.b]] += np.array([meeting.win_share, 1 - meeting.win_share])
    columns = *elo_ratings(len(names), results), shares / (len(names) - 1)
    ratings = map(Rating, names, *(column.tolist() for column in columns))
    return sorted(ratings, key=lambda one: -one.rating), sorted(meetings, key=lambda one: one.run)
