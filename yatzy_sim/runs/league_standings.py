"""A league's standings: computing them from its matches, and showing them."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from yatzy_sim.game.rules import Rules
from yatzy_sim.runs.ratings import GROUPS, Results, elo_ratings, with_less_luck
from yatzy_sim.runs.run import load_run
from yatzy_sim.runs.standings import TOO_CLOSE
from yatzy_sim.store.folder import WINS
from yatzy_sim.store.league_file import (
    LEAGUE_FILE,
    MATCHES_FOLDER,
    LeagueRecord,
    Meeting,
    Rating,
    read_league,
)
from yatzy_sim.store.manifest import read_manifest
from yatzy_sim.store.parts import ADJUSTED_WINS
from yatzy_sim.store.records import Failure
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import Printable, Section, TextTable, interval

_LISTS = ("strategies", "pairs", "failures")
_MOST_IN_PAIR_TABLE = 16


@dataclass(frozen=True, repr=False)
class League(Printable):
    """The standings of a league, from `league`. It prints as the command's text.

    Attributes:
        path: Its folder. The matches were played under `rules`, with `seed`.
        strategies: The ratings, best first. The mean of those that are not bounds is 0.
        pairs: The match of each pair of those bots.
        failures: The bots that failed, and are not rated.
        luck_adjusted: True if the luck of the dice is taken out of the ratings and the shares.
    """

    path: Path
    rules: Rules
    seed: int
    strategies: list[Rating]
    pairs: list[Meeting]
    failures: list[Failure]
    luck_adjusted: bool = False

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        lists = {key: list(map(asdict, vars(self)[key])) for key in _LISTS}
        for last in lists["strategies"][-1:]:
            del last["lead"], last["lead_ci95"]
        setting = {"rules": self.rules.name, "seed": self.seed, "luck_adjusted": self.luck_adjusted}
        return {"run": str(self.path), **setting, **lists}

    @property
    def setting(self) -> str:
        fewest, *more = sorted({pair.games for pair in self.pairs}) or [0]
        games = f"{fewest:,} to {more[-1]:,} games" if more else counted(fewest, "game")
        adjusted = ", luck-adjusted" if self.luck_adjusted else ""
        return f"{self.rules.name}, {games} for each pair, seed {self.seed}{adjusted}"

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
            [rank, one.name, rating_text(one), f"{one.win_share:.1%}", *_lead_cells(one)]
            for rank, one in zip(ranks, self.strategies, strict=True)
        ]
        header = ["", "bot", "rating", "wins", "lead over next", "more than luck"]
        ratings = TextTable(header, rows, text_columns=2)
        legend = "Ratings are on the Elo scale, and ± is a 95% interval. A tie splits the win."
        if any(one.bound for one in self.strategies):
            legend += "\nWhere one side hardly ever wins, the games give only a bound."
        if len(rows) > _MOST_IN_PAIR_TABLE:
            return [ratings, f"{legend}\nThe table of pairs is in the chart, and in {LEAGUE_FILE}."]
        cells = [
            [*row[:2], *("" if np.isnan(share) else f"{share:.1%}" for share in shares)]
            for row, shares in zip(rows, self.shares(), strict=True)
        ]
        pairs = TextTable(["", "wins against", *ranks], cells, text_columns=2)
        return [ratings, pairs, legend]


def rating_text(bot: Rating) -> str:
    if bot.bound or not bot.ci95:
        return f"{bot.bound or ''} {bot.rating:+z.0f}".strip()
    return interval(bot.rating, bot.ci95, sign="+")


def _lead_cells(bot: Rating) -> list[str]:
    if bot.lead is None:
        return ["", ""]
    shown = interval(bot.lead, bot.lead_ci95) if bot.lead_ci95 else f"at least {bot.lead:z.0f}"
    return [shown, "yes" if bot.lead > (bot.lead_ci95 or 0) else TOO_CLOSE]


def load_league(path: Path) -> League:
    """The standings that a league had when it was last played to its end."""
    record = read_league(path)
    if not record.pairs:
        raise InputError(
            f"The league in {path} has no ratings. To finish it, repeat the command that made it."
        )
    rules = read_manifest(path / record.pairs[0].run).rules
    if record.strategies[0].lead is None:  # format 1 has no leads or bounds
        names, folders = [one.name for one in record.strategies], [one.run for one in record.pairs]
        record.strategies, record.pairs = _standings(names, [path / one for one in folders])
    return _league(path, rules, record)


def _league(path: Path, rules: Rules, record: LeagueRecord) -> League:
    standings = record.strategies, record.pairs, record.failures
    return League(path, rules, record.seed, *standings, record.luck_adjust)


def rate(
    path: Path, rules: Rules, record: LeagueRecord, names: list[str], folders: list[Path]
) -> League:
    """Rate the named bots by these matches, and store the standings in the league's file."""
    record.strategies, record.pairs = _standings(names, folders)
    record.write(path)
    return _league(path, rules, record)


def _standings(names: list[str], folders: list[Path]) -> tuple[list[Rating], list[Meeting]]:
    """Read the matches, and return the ratings, best first, and the result of each pair."""
    if not folders:
        return [], []
    (games, wins, adjusted), meetings = np.zeros((3, len(names), len(names), GROUPS)), []
    for folder in folders:
        run = load_run(folder)
        a, b = (names.index(record.name) for record in run.manifest.strategies)
        column = ADJUSTED_WINS if run.manifest.luck_adjust else WINS
        for window in run.reader.windows(["game", WINS, column]):
            groups = window["game"][0] % GROUPS
            games[a, b] += np.bincount(groups, minlength=GROUPS)
            wins[a, b] += np.bincount(groups, window[WINS][0], GROUPS)
            adjusted[a, b] += np.bincount(groups, window[column][0], GROUPS)
        games[b, a], wins[b, a] = games[a, b], games[a, b] - wins[a, b]
        adjusted[b, a] = games[a, b] - adjusted[a, b]
        count, place = int(games[a, b].sum()), f"{MATCHES_FOLDER}/{folder.name}"
        share, ci95 = run.standings.wins[0].sharpest_share
        assert share is not None
        meetings.append(Meeting(names[a], names[b], share, ci95, count, place))
    results = with_less_luck(Results(games, wins), adjusted)
    return elo_ratings(names, results), sorted(meetings, key=lambda one: one.run)
