"""A stored run, as Python sees it."""

import os
import warnings
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow.parquet as pq

from yatzy_sim.runs.failures import Failure
from yatzy_sim.runs.figures import figures_json, player_json
from yatzy_sim.runs.leaderboard import leaderboard
from yatzy_sim.runs.manifest import Manifest, read_manifest
from yatzy_sim.runs.ranges import ranges_text
from yatzy_sim.runs.reader import Reader
from yatzy_sim.runs.standings import Standings, compute_standings
from yatzy_sim.support.errors import InputError, check_type, unknown
from yatzy_sim.support.files import as_path
from yatzy_sim.support.lazy import lazy
from yatzy_sim.support.text_tables import Printable, Section

if TYPE_CHECKING:
    import pandas as pd


def load_run(path: str | os.PathLike[str]) -> "Run":
    """Open a stored run. One that lacks games gives a warning.

    Args:
        path: The run's folder.

    Returns:
        The run.

    Raises:
        InputError: The folder is no run, or is damaged.
    """
    folder = as_path(path, "A run")
    run = Run(folder, read_manifest(folder))
    if not run.finished:
        warnings.warn(run.shortfall(), stacklevel=2)
    if strays := run.reader.strays:
        more = f" and {len(strays) - 1} more" * (len(strays) > 1)
        warnings.warn(
            f"{strays[0]}{more} is no part of this run. It is not counted here, but pandas and "
            "other readers of games/ would count its games too. Move it away.",
            stacklevel=2,
        )
    return run


class Run(Printable):
    """A stored tournament, sweep or match. It prints as its leaderboard.

    Attributes:
        rules: The rules that it was played under.
        seed: The seed of its dice.
    """

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self._given_path, self._folder = path, path.absolute()
        self.rules = manifest.rules
        self.seed = manifest.seed
        self.manifest = manifest
        self.reader = Reader(path.absolute(), manifest)

    @property
    def path(self) -> Path:
        """The run's folder: as it was given, or in full if the working folder has since changed."""
        return self._given_path if self._given_path.absolute() == self._folder else self._folder

    @property
    def finished(self) -> bool:
        """Does every entrant have all its games, and a sweep's winner its fresh ones too?"""
        sweep = self.manifest.sweep
        return self.has_all_games and not (sweep and sweep.winner is None)

    @property
    def has_all_games(self) -> bool:
        """Does every entrant have all its games? One that has left a contest needs none."""
        return not any(map(self.reader.missing, self._expected))

    @property
    def failures(self) -> list[Failure]:
        """The entrants that have failed, each with `name`, `kind`, `game`, `message`, `command`."""
        return self.manifest.failures

    @property
    def _expected(self) -> list[int]:
        """The places of the entrants that are meant to get all their games."""
        kept_going = self.manifest.contest and self.manifest.contest.keep_going
        records = enumerate(self.manifest.strategies)
        return [
            place for place, one in records if not (one.withdrawn or (one.failure and kept_going))
        ]

    def summary(self) -> "pd.DataFrame":
        """A row of figures for each entrant that has not failed, on the games that all have."""
        import pandas as pd

        return pd.DataFrame(self._entrants).drop(columns="by_seat", errors="ignore")

    def pairs(self) -> "pd.DataFrame":
        """A row for each pair of a tournament: `a` minus `b`, and the chance that `a` wins."""
        import pandas as pd

        blank = ["a", "b", "difference", "ci95", "win", "tie"]
        return pd.DataFrame(self._pairs or dict.fromkeys(blank, ()))

    def games(self, columns: list[str] | None = None) -> "pd.DataFrame":
        """Every stored row in memory, one for each entrant and game, with all or some `columns`."""
        import pandas as pd

        files = [str(part.path) for parts in self.reader.parts.values() for part in parts]
        if not files:
            return pd.DataFrame()
        stored = pq.read_schema(files[0]).names
        check_type(columns, list | tuple | None, "columns", "a list of names")
        for column in columns or ():
            if column not in stored:
                raise InputError(unknown("column", column, stored))
        rows: pd.DataFrame = pq.read_table(files, columns=columns, partitioning=None).to_pandas()
        return rows

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        content: dict[str, Any] = {
            "run": str(self.path),
            "rules": self.rules.name,
            "seed": self.seed,
            "finished": self.finished,
            "failures": list(map(asdict, self.failures)),
        }
        if self.manifest.kind == "match":
            return content | {"players": self._entrants}
        content |= {"strategies": self._entrants, "pairs": self._pairs}
        if sweep := self.manifest.sweep:
            content["winner"] = sweep.winner and figures_json(
                sweep.winner, self.manifest.luck_adjust
            )
        return content

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
        return [*filter(None, [self.shortfall()]), *leaderboard(self.manifest, self.standings)]

    def shortfall(self) -> str:
        """Why the figures rest on fewer games than the run names, or nothing if they do not."""
        records = self.manifest.strategies
        common = self.reader.games
        basis = f"The figures are for the {common:,} games that its entrants share."
        command = self.manifest.command("--out", self.path) or "the call that made it"
        if self.has_all_games and not self.finished:
            return (
                f"This sweep is unfinished: its winner lacks fresh games. To finish it: {command}"
            )
        if self.finished:
            evened = f"Continue it with --games {self.manifest.games} to even them out."
            return (
                ""
                if common == self.manifest.games or not self.reader.present
                else f"Some entrants have fewer games. {basis} {evened}"
            )
        lacks = {
            records[place].folder: (records[place].name, self.reader.missing(place))
            for place in self._expected
        }
        who = [
            f"{name} is missing games {ranges_text(games)}"
            for name, games in lacks.values()
            if games
        ]
        more = "; and others" if who[3:] else ""
        drop = "To drop an entrant, delete its folder under games/. " * (len(lacks) > 1)
        return (
            f"This run is unfinished: {'; '.join(who[:3])}{more}. {basis} "
            f"{drop}To finish it: {command}"
        )

    @lazy
    def standings(self) -> Standings:
        return compute_standings(self.reader)

    @property
    def _entrants(self) -> list[dict[str, Any]]:
        standings = self.standings
        if standings.wins:
            return list(map(player_json, count(), standings.entrants, standings.wins))
        places = standings.ranking if self.manifest.sweep else sorted(standings.ranking)
        return [
            figures_json(standings.entrants[place], self.manifest.luck_adjust) for place in places
        ]

    @property
    def _pairs(self) -> list[dict[str, Any]]:
        return [figures_json(pair, self.manifest.luck_adjust) for pair in self.standings.pairs]
