"""`league.json`, which holds a league's settings and its last standings."""

import os
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from yatzy_sim.store.migrations import migrate_league
from yatzy_sim.store.records import MANIFEST, Failure
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.stored_json import read_json, write_json

LEAGUE_FILE = "league.json"
MATCHES_FOLDER = "matches"
FORMAT_VERSION = 2

Bound = Literal["at least", "at most"] | None


@dataclass(frozen=True)
class Rating:
    """One bot's place in a league.

    Attributes:
        name: The bot's name.
        rating: Its rating on the Elo scale. A lead of 100 means about 64% of the wins.
        ci95: Half the width of the rating's 95% interval, or None if it is a bound.
        win_share: Its mean share of the wins against the other bots.
        bound: "at least" or "at most" if the bot is so far from the others that the games give only
            a bound for its rating, or else None.
        lead: Its lead over the next bot, or None for the last.
        lead_ci95: Half the width of the lead's 95% interval. It is None if the next bot hardly ever
            wins against this one, so that `lead` is the least that the lead can be.
    """

    name: str
    rating: float
    ci95: float | None
    win_share: float
    bound: Bound = None
    lead: float | None = None
    lead_ci95: float | None = None


@dataclass(frozen=True)
class Meeting:
    """The match of two bots of a league.

    Attributes:
        a: The first bot's name. `b` is the second's.
        win_share: The first bot's share of the wins, with a tie as half. If the league is
            luck-adjusted, so is this.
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


@dataclass
class LeagueRecord:
    """The content of `league.json`."""

    rules: str
    rules_digest: str
    seed: int
    store_code: bool = True
    luck_adjust: bool = False
    rerun_of: str | None = None  # the way to the league that this one plays again
    strategies: list[Rating] = field(default_factory=list)
    pairs: list[Meeting] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)

    def write(self, league: Path) -> None:
        write_json(league / LEAGUE_FILE, {"format_version": FORMAT_VERSION, **asdict(self)})


def is_league(folder: Path) -> bool:
    return os.path.isfile(folder / LEAGUE_FILE)  # noqa: PTH113 (Path's own can raise)


def read_league(league: Path) -> LeagueRecord:
    migrate = partial(migrate_league, league=league)
    record = read_json(league / LEAGUE_FILE, LeagueRecord, FORMAT_VERSION, migrate)
    # Each of these is joined to the league's path, so it must not lead out of the league.
    if not all(re.fullmatch(rf"{MATCHES_FOLDER}/[a-z0-9-]+", pair.run) for pair in record.pairs):
        raise InputError(f"{league / LEAGUE_FILE} is damaged: a `run` is no folder of a match.")
    return record


def matches_of(league: Path) -> Iterator[Path]:
    """The folders of a league's matches. Those that count for its standings come first."""
    rated = [league / pair.run for pair in read_league(league).pairs]
    others = sorted(file.parent for file in league.glob(f"{MATCHES_FOLDER}/*/{MANIFEST}"))
    return iter(dict.fromkeys([*rated, *others]))
