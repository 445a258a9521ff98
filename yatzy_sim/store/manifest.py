"""`run.json`, which describes a run so that it can be read, continued and played again."""

import os
import platform
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from yatzy_sim.game.limits import MAX_GAMES, MAX_SEED
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import rules_arguments
from yatzy_sim.game.schema import RulesDocument
from yatzy_sim.solver import ValuesKind
from yatzy_sim.store.figures import Winner
from yatzy_sim.store.league_file import MATCHES_FOLDER, is_league
from yatzy_sim.store.migrations import migrate_run
from yatzy_sim.store.records import MANIFEST, EntrantRecord, Failure
from yatzy_sim.store.stored_bots import argument_in
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, timeout_arguments
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.paths import follow, short_path
from yatzy_sim.support.stored_json import read_json, write_json
from yatzy_sim.support.text import command_line, slug
from yatzy_sim.support.version import VERSION

FORMAT_VERSION = 4
MATCH_FOLDER = "match"

Kind = Literal["tournament", "match"]


def folder_name(number: int, name: str) -> str:
    """The folder of a bot's games, such as 000-greedy."""
    return f"{number:03}-{slug(name)}"


@dataclass(frozen=True)
class ContestRecord:
    """The settings of a contest, which is a tournament with a folder or one of these options."""

    lineup: list[str] | None = None  # as on a command line
    keep_going: bool = False
    budget: float | None = None
    replace_changed: bool = False
    has_folder: bool = False
    timeout: float = DEFAULT_TIMEOUT

    @property
    def options(self) -> list[str]:
        words = ["--keep-going"] if self.keep_going else []
        if self.budget:
            words += ["--budget", f"{self.budget:g}"]
        words += timeout_arguments(self.timeout)
        return [*words, "--replace-changed"] if self.replace_changed else words


@dataclass
class SweepRecord:
    """The settings and the winner of a sweep."""

    strategy: str | None  # as on a command line; None for an object from Python
    grid: dict[str, list[str]]
    winner: Winner | None = None

    @property
    def options(self) -> list[str]:
        axes = (f"{key}={','.join(values)}" for key, values in self.grid.items())
        return [word for axis in axes for word in ("--param", axis)]


@dataclass
class Manifest:
    """The content of a run's `run.json`."""

    kind: Kind
    rules: Rules
    seed: int
    luck_adjust: bool
    strategies: list[EntrantRecord]
    optimum: float | None = None
    sweep: SweepRecord | None = None
    contest: ContestRecord | None = None
    versions: dict[str, str] = field(
        default_factory=lambda: {
            "yatzy-sim": VERSION,
            "python": platform.python_version(),
            "numpy": np.__version__,
        }
    )
    store_code: bool = True
    rerun_of: str | None = None  # the way to the run that this one plays again
    values: ValuesKind = "exact"  # those that take the luck out, if the run is luck-adjusted

    @property
    def games(self) -> int:
        return max(record.games for record in self.strategies)

    @property
    def command_name(self) -> str:
        return "sweep" if self.sweep else self.kind

    @property
    def failures(self) -> list[Failure]:
        return [record.failure for record in self.strategies if record.failure]

    @property
    def opponents(self) -> list[EntrantRecord]:
        return [record for record in self.strategies if record.is_opponent]

    @property
    def counts_wins(self) -> bool:
        """True if the bots play against each other, and not alone."""
        return self.kind == "match" or bool(self.opponents)

    @property
    def has_regrets(self) -> bool:
        """True if the luck is taken out of the points. Otherwise it may be out of the wins."""
        return self.luck_adjust and not self.counts_wins

    def is_ranked(self, record: EntrantRecord) -> bool:
        """True if the bot's games count. In a match they always do, as all play each game."""
        return self.kind == "match" or not (
            record.failure or record.withdrawn or record.is_opponent
        )

    def records_in(self, folder: str) -> list[EntrantRecord]:
        """The records of the bots whose games are in a folder, in the order of their rows."""
        own = [one for one in self.strategies if one.folder == folder and not one.is_opponent]
        return [*own, *self.opponents]

    def command(self, out: Path) -> str | None:
        """The command that continues this run in `out`, or None if a bot is a Python object."""
        original, out = self.rerun_of and follow(out, self.rerun_of), Path(short_path(out))
        if original:
            return command_line("rerun", short_path(original), "--out", out)
        contest = self.contest or ContestRecord()
        bots = [*(contest.lineup or (argument_in(out, record) for record in self.strategies))]
        if None in bots:
            return None
        words: list[object] = [self.kind, *bots]
        if self.sweep and self.sweep.strategy:
            words = ["sweep", self.sweep.strategy, *self.sweep.options]
            for record in self.opponents:
                words += ["--against", argument_in(out, record)]
        words += rules_arguments(self.rules)
        words += ["--games", self.games, "--seed", self.seed]
        if self.luck_adjust and not self.opponents:
            words.append("--luck-adjust")
        return command_line(*words, *contest.options, "--out", out)

    def write(self, run: Path) -> None:
        content = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "seed": self.seed,
            "games": self.games,
            "luck_adjust": self.luck_adjust,
            "values": self.values,
            "optimum": self.optimum,
            "store_code": self.store_code,
            "rerun_of": self.rerun_of,
            "strategies": list(map(asdict, self.strategies)),
            "sweep": self.sweep and asdict(self.sweep),
            "contest": self.contest and asdict(self.contest),
            "rules_source": short_path(self.rules.source),
            "rules": self.rules.as_dict(),
            "versions": self.versions,
        }
        write_json(run / MANIFEST, content)


@dataclass
class _OtherKeys:
    """The keys that `run.json` must have, beyond the required fields of a `Manifest`."""

    format_version: int
    games: int
    rules: dict[str, Any]
    rules_source: str


def read_manifest(run: Path) -> Manifest:
    """Read the `run.json` of a run's folder."""
    path = run / MANIFEST
    if not os.path.lexists(path):
        if is_league(run):
            raise InputError(
                f"{run} is a league. Each of its matches is a run in {run / MATCHES_FOLDER}."
            )
        found = f"it has no {MANIFEST}" if os.path.isdir(run) else "there is no such folder"  # noqa: PTH112
        raise InputError(f"{run} is not a run: {found}.")

    def with_rules(content: dict[str, Any]) -> dict[str, Any]:
        other = msgspec.convert(content, _OtherKeys)
        document = RulesDocument(other.rules, f"{path} is damaged: rules")
        rules = document.rules(name="", source=other.rules_source)
        return migrate_run(content, run) | {"rules": rules}

    manifest = read_json(path, Manifest, FORMAT_VERSION, with_rules)
    if problem := next(_problems(manifest), None):
        raise InputError(f"{path} is damaged: {problem}.")
    return manifest


def _problems(manifest: Manifest) -> Iterator[str]:
    """Each thing that is wrong with a manifest whose values all have the right types."""
    if not manifest.strategies:
        yield "`strategies` is empty"
    if not 0 <= manifest.seed <= MAX_SEED:
        yield "`seed` is out of range"
    if manifest.luck_adjust and manifest.values == "exact" and manifest.optimum is None:
        yield "`luck_adjust` is true, but the run has no `optimum`"
    if manifest.opponents and manifest.kind == "match":
        yield "`is_opponent` is true in a match"
    if manifest.sweep and not (manifest.sweep.grid and all(manifest.sweep.grid.values())):
        yield "`sweep.grid` is empty"
    for index, record in enumerate(manifest.strategies):
        key, earlier = f"strategies[{index}]", manifest.strategies[:index]
        if (record.folder == MATCH_FOLDER) != (manifest.kind == "match"):
            yield f"`kind` is {manifest.kind}, but `{key}.folder` is {record.folder}"
        # The folder is joined to the run's path, so it must not lead out of the run.
        if not re.fullmatch(rf"\d+-[a-z0-9-]+|{MATCH_FOLDER}", record.folder):
            yield f"`{key}.folder` is no folder of games"
        if not 1 <= record.games <= MAX_GAMES:
            yield f"`{key}.games` is out of range"
        if manifest.kind != "match":
            if any(other.folder == record.folder for other in earlier):
                yield f"`{key}.folder` is another bot's too"
            if any(other.name == record.name for other in earlier):
                yield f"`{key}.name` is another bot's too"
