"""A stored run as a Python object, and its standings as a CSV file."""

import csv
import hashlib
import io
import os
import re
import warnings
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow.parquet as pq

from yatzy_sim.lineup.entering import original_entrant, stored_entrant
from yatzy_sim.lineup.registry import Registry
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.runs.leaderboard import leaderboard, measure_in
from yatzy_sim.runs.standings import Standings, compute_standings
from yatzy_sim.store.figures import Figures, figures_json, player_json
from yatzy_sim.store.folder import Reader, ranges_text
from yatzy_sim.store.manifest import Manifest, read_manifest
from yatzy_sim.store.records import EntrantRecord, Failure
from yatzy_sim.store.stored_bots import is_in_place
from yatzy_sim.support.errors import InputError, check_type, unknown
from yatzy_sim.support.files import as_path, cache_folder
from yatzy_sim.support.lazy import lazy
from yatzy_sim.support.outputs import check_unused, may_replace, write_output
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text_tables import Printable, Section

if TYPE_CHECKING:
    import pandas as pd

_ENCODING = "utf-8-sig"  # Excel needs the byte order mark to read UTF-8

# What a spreadsheet would take for a formula, a number, a truth value or a date.
_NOT_TEXT = re.compile(
    r"[\W\d_]|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d",
    re.IGNORECASE,
)


def load_run(path: str | os.PathLike[str]) -> "Run":
    """Open a stored run. If it lacks games, a warning says which.

    Args:
        path: The run's folder.

    Returns:
        The run.

    Raises:
        InputError: The folder is not a run, or is damaged.

    Example:
        >>> from yatzy_sim import load_run, tournament
        >>> _ = tournament("greedy", games=100, out="my-run")
        >>> len(load_run("my-run").games())
        100
    """
    folder = as_path(path, "A run")
    run = Run(folder, read_manifest(folder))
    if not run.finished:
        warnings.warn(run.shortfall(), stacklevel=2)
    if strays := run.reader.strays:
        more = f" and {len(strays) - 1} more" if len(strays) > 1 else ""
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
        """True if every bot has all its games, and a sweep's winner its fresh games too."""
        sweep = self.manifest.sweep
        return self.has_all_games and not (sweep and sweep.winner is None)

    @property
    def has_all_games(self) -> bool:
        """True if every bot has all its games, except those that have left a contest."""
        return not any(map(self.reader.missing, self._expected))

    @property
    def failures(self) -> list[Failure]:
        """The bots that have failed, each with `name`, `kind`, `game`, `message`, `command`."""
        return self.manifest.failures

    @property
    def _expected(self) -> list[int]:
        """The indexes of the bots that are meant to get all their games."""
        kept_going = self.manifest.contest and self.manifest.contest.keep_going
        return [
            index
            for index, one in enumerate(self.manifest.strategies)
            if not (one.withdrawn or one.is_opponent or (one.failure and kept_going))
        ]

    def summary(self) -> "pd.DataFrame":
        """A DataFrame with a row of figures for each bot that has not failed.

        The columns are the keys of `--json`. The figures are for the games that all bots have.
        """
        import pandas as pd

        return pd.DataFrame(self._entrants).drop(columns="by_seat", errors="ignore")

    def pairs(self) -> "pd.DataFrame":
        """A DataFrame of the pairs: the mean of `a` minus `b`, and how often `a` wins."""
        import pandas as pd

        blank = ["a", "b", "difference", "ci95", "win", "tie"]
        return pd.DataFrame(self._pairs or dict.fromkeys(blank, ()))

    def games(self, columns: list[str] | None = None) -> "pd.DataFrame":
        """A DataFrame of the stored rows, one for each bot and game. `columns` picks some."""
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
        """The run's figures, as `--json` prints them."""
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
            content["measure"] = measure_in(self.manifest)
            content["against"] = [record.name for record in self.manifest.opponents]
            content["winner"] = sweep.winner and figures_json(
                sweep.winner, self.manifest.luck_adjust
            )
        return content

    def sections(self) -> list[Section]:
        return [*filter(None, [self.shortfall()]), *leaderboard(self.manifest, self.standings)]

    def shortfall(self) -> str:
        """A note on why the figures use fewer games than were asked for, or "" if they do not."""
        records = self.manifest.strategies
        common = self.reader.games
        basis = f"The figures are for the {common:,} games that its bots share."
        command = self.manifest.command(self.path) or "the call that made it"
        if self.has_all_games and not self.finished:
            return (
                f"This sweep is unfinished: its winner lacks fresh games. To finish it: {command}"
            )
        if self.finished:
            evened = f"Continue it with --games {self.manifest.games} to even them out."
            return (
                ""
                if common == self.manifest.games or not self.reader.present
                else f"Some bots have fewer games. {basis} {evened}"
            )
        lacks = {
            records[index].folder: (records[index].name, self.reader.missing(index))
            for index in self._expected
        }
        who = [
            f"{name} is missing games {ranges_text(games)}"
            for name, games in lacks.values()
            if games
        ]
        more = "; and others" if who[3:] else ""
        drop = "To drop a bot, delete its folder under games/. " if len(lacks) > 1 else ""
        return (
            f"This run is unfinished: {'; '.join(who[:3])}{more}. {basis} "
            f"{drop}To finish it: {command}"
        )

    @lazy
    def standings(self) -> Standings:
        return compute_standings(self.reader)

    @property
    def _entrants(self) -> list[dict[str, Any]]:
        standings, adjusted = self.standings, self.manifest.luck_adjust
        if self.manifest.kind == "match":
            players = zip(standings.entrants, standings.wins, strict=True)
            return [player_json(index, *own, adjusted) for index, own in enumerate(players)]
        indexes = standings.ranking if self.manifest.sweep else sorted(standings.ranking)
        return [_bot_json(standings, index, adjusted) for index in indexes]

    @property
    def _pairs(self) -> list[dict[str, Any]]:
        return [figures_json(pair, self.manifest.luck_adjust) for pair in self.standings.pairs]


def _bot_json(standings: Standings, index: int, luck_adjust: bool) -> dict[str, Any]:
    """A bot's figures. If its mean is a share of the win, its plain wins and its score follow."""
    figures = figures_json(standings.judged(index), luck_adjust)
    if standings.wins:
        wins, score = standings.wins[index].win_share, standings.entrants[index].mean
        figures |= {"measure": "win", "win_share": wins, "mean_score": score}
    return figures


def recorded_entrant(run: Run, record: EntrantRecord, registry: Registry) -> Entrant:
    """The bot of a record: from its own files if they are unchanged, or else the run's copy."""
    if record.submission_path and run.manifest.contest and run.manifest.contest.has_folder:
        registry.shared.add(record.submission_path.parent)
    if record.stored and is_in_place(record):
        with suppress(InputError):  # a file may have been added to its folder
            return replace(original_entrant(run.path, record, registry), label=record.name)
    if record.stored:
        log.info(f"This is the copy of {record.name} that {run.path} keeps.")
    return replace(stored_entrant(run.path, record, registry), label=record.name)


def write_csv(run: Run | str | os.PathLike[str], file: str | os.PathLike[str]) -> Path:
    """Write a row for each bot of a tournament: those that are ranked, then those that failed.

    Args:
        run: A run, or its folder.
        file: Where to write. It must be new, or one that this function wrote and nobody has edited.

    Returns:
        The path of the file.

    Raises:
        InputError: The run is damaged or is a match, or the file cannot or may not be written.
    """
    check_replaceable(file)
    run = run if isinstance(run, Run) else load_run(run)
    if run.manifest.kind == "match":
        raise InputError(f"{run.path} is a match, and only tournaments have such a table.")
    standings, adjusted = run.standings, run.manifest.luck_adjust
    rows = [
        {"rank": rank, "status": "ok" if run.finished else "unfinished"}
        | _bot_json(standings, index, adjusted)
        for index, rank in standings.ranks.items()
    ]
    rows += [{"name": one.name, "status": one.kind, "reason": one.reason} for one in run.failures]
    writer = csv.DictWriter(text := io.StringIO(), _columns(adjusted, rows))
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    content, note = text.getvalue().encode(_ENCODING, errors="replace"), _last_csv(Path(file))
    path = write_output(Path(file), content, _read_if_any(note))
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(content)
    return path


def check_replaceable(file: str | os.PathLike[str]) -> None:
    """Refuse to overwrite a file, unless it is as `write_csv` left it."""
    path = as_path(file, "file")
    if not may_replace(path, _read_if_any(_last_csv(path))):
        check_unused(file, "--csv")


def _last_csv(path: Path) -> Path:
    """Where the cache keeps what was last written to `path`. A CSV has no room for a signature."""
    return cache_folder() / "csv" / hashlib.sha256(bytes(path.absolute())).hexdigest()


def _read_if_any(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes()
    return b""


def _columns(luck_adjust: bool, rows: list[dict[str, Any]]) -> list[str]:
    figures = figures_json(Figures(name=""), luck_adjust)
    return list(dict.fromkeys(["rank", "name", "status", *figures, *chain(*rows), "reason"]))


def _cell(value: object) -> object:
    """A cell's value. Text gets an apostrophe in front if a spreadsheet would misread it."""
    return f"'{value}" if isinstance(value, str) and _NOT_TEXT.match(value) else value
