"""`run.json`: what a run is, so that it can be read, continued and reproduced."""

import json
import platform
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import load_rules
from yatzy_sim.game.schema import RulesDocument
from yatzy_sim.runs.figures import Winner
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import atomic_file
from yatzy_sim.support.text import command_line
from yatzy_sim.support.version import VERSION

FORMAT_VERSION = 1
MANIFEST = "run.json"

Kind = Literal["tournament", "match"]


@dataclass
class EntrantRecord:
    """One entrant."""

    name: str
    parameters: dict[str, Any]
    identity: str
    summary: str
    argument: str | None  # what names it on a command line; None for an object from Python
    folder: str  # under games/
    games: int  # how many it is meant to have
    games_per_second: float | None = None  # on one core


@dataclass
class SweepRecord:
    """What makes a tournament a sweep."""

    strategy: str | None  # as on a command line; None for an object from Python
    grid: dict[str, list[str]]
    winner: Winner | None = None


@dataclass
class Manifest:
    """What a run is: the content of its `run.json`."""

    kind: Kind
    rules: Rules
    seed: int
    luck_adjust: bool
    strategies: list[EntrantRecord]
    optimum: float | None = None
    sweep: SweepRecord | None = None
    versions: dict[str, str] = field(
        default_factory=lambda: {
            "yatzy-sim": VERSION,
            "python": platform.python_version(),
            "numpy": np.__version__,
        }
    )

    @property
    def games(self) -> int:
        return max(record.games for record in self.strategies)

    @property
    def command_name(self) -> str:
        return "sweep" if self.sweep else self.kind

    def command(self, *more: object) -> str | None:
        """The command that plays this run, unless a bot exists only as an object in Python."""
        bots = [record.argument for record in self.strategies]
        if None in bots:
            return None
        words: list[object] = [self.kind, *bots]
        if self.sweep and self.sweep.strategy:
            words = ["sweep", self.sweep.strategy]
            for key, values in self.sweep.grid.items():
                words += ["--param", f"{key}={','.join(values)}"]
        words += [] if self.rules == load_rules() else ["--rules", self.rules.source]
        words += ["--games", self.games, "--seed", self.seed]
        return command_line(*words, *(["--luck-adjust"] if self.luck_adjust else []), *more)

    def write(self, run: Path) -> None:
        content = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "seed": self.seed,
            "games": self.games,
            "luck_adjust": self.luck_adjust,
            "optimum": self.optimum,
            "strategies": list(map(asdict, self.strategies)),
            "sweep": self.sweep and asdict(self.sweep),
            "rules_source": self.rules.source,
            "rules": self.rules.as_dict(),
            "versions": self.versions,
        }
        with atomic_file(run / MANIFEST) as file:
            file.write(json.dumps(content, indent=2, default=Path.as_posix).encode() + b"\n")


def read_manifest(run: Path) -> Manifest:
    path = run / MANIFEST
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{run} is in run format {content['format_version']}, and this yatzy-sim "
                f"({VERSION}) reads up to format {FORMAT_VERSION}. Upgrade it to open the run."
            )
        rules = RulesDocument(content["rules"], f"{path} is damaged: rules")
        content["rules"] = rules.rules(name="", source=str(content["rules_source"]))
        manifest = msgspec.convert(content, Manifest)
        _check(manifest)
    except (FileNotFoundError, NotADirectoryError):
        found = f"it has no {MANIFEST}" if run.is_dir() else "there is no such folder"
        raise InputError(f"{run} is not a run: {found}.") from None
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path} is damaged: {error} is missing.") from None
    except (OSError, TypeError, ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is damaged: {error}.") from None
    return manifest


def _check(manifest: Manifest) -> None:
    if not manifest.strategies:
        raise ValueError("it lists no strategy")
    for record in manifest.strategies:
        # A folder is joined to the run's path, so it must not lead out of it.
        if not re.fullmatch(r"[a-z0-9-]+", record.folder):
            raise ValueError(f"the record of {record.name} is wrong")
