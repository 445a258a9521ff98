"""Running the benchmark's commands: their times are collected, and their answers are checked."""

import json
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

from experiments.benchmark.measure import measure

ROUNDS = 3

# Exact figures, which both sides must reach: see optimum, built_in_bots and winning in results/.
RIGHT = {
    "optimal": 248.4400,
    "greedy": 134.5394,
    "bonus-pace": 236.6274,
    "keep-high": 150.7042,
    "par": 246.3532,
    "rule-list": 224.0748,
    "free column": 292.5062,
    "maxi": 496.633,
    "chance of 301": 0.13088,
    "endgame": 0.35682,
}


class Commands:
    """The commands of one benchmark run. Each has a name, and one name may be run several times."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.out = scratch / "out"
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self._peak_bytes: dict[str, int] = defaultdict(int)
        self._games: dict[str, int] = {}

    def python(self, name: str, *words: object, environment: dict[str, str] | None = None) -> str:
        """Run Python with these arguments, and return its output."""
        cache = {"YATZY_SIM_CACHE": str(self.scratch / "cache")}
        measured = measure(words, cache | (environment or {}))
        self.seconds[name].append(measured.seconds)
        self._peak_bytes[name] = max(self._peak_bytes[name], measured.peak_bytes)
        print(f"{measured.seconds:8.2f} s  {name}", file=sys.stderr, flush=True)
        return measured.output

    def peer(self) -> Any:
        """Run yatzy-solver, and return what `peer_timing.py` has measured."""
        return json.loads(self.python("peer", "-m", "experiments.benchmark.peer_timing"))

    def run(self, name: str, *words: object, environment: dict[str, str] | None = None) -> Any:
        """Run a command of yatzy-sim, and return its JSON."""
        command = "-m", "yatzy_sim", *words, "--json"
        return json.loads(self.python(name, *command, environment=environment))

    def write(self, name: str, *words: object, environment: dict[str, str] | None = None) -> Any:
        """Run a command that writes a folder. It replaces the folder of the command before."""
        shutil.rmtree(self.out, ignore_errors=True)
        return self.run(name, *words, "--out", self.out, environment=environment)

    def play(
        self, name: str, games: int, *words: object, environment: dict[str, str] | None = None
    ) -> Any:
        """Run a command that plays this many games."""
        self._games[name] = games
        return self.write(name, *words, "--games", games, environment=environment)

    def tournament(self, name: str, games: int, bot: str, *words: object) -> None:
        """Play one bot under the Scandinavian rules. `bot` is the name of its mean in `RIGHT`."""
        (figures,) = self.play(name, games, "tournament", *words)["strategies"]
        check_mean(bot, figures)

    def time(self, name: str) -> str:
        """The median time, with the range if there were several runs."""
        seconds = self.seconds[name]
        extremes = f" ({rounded(min(seconds))} to {rounded(max(seconds))})" if seconds[1:] else ""
        return f"{rounded(median(seconds))} s{extremes}"

    def ratio(self, name: str, other: str) -> float:
        """How many times as long the first command takes, by the medians."""
        return median(self.seconds[name]) / median(self.seconds[other])

    def rate(self, name: str) -> str:
        """The games a second, or nothing if the command did not count its games."""
        games = self._games.get(name)
        return rounded(games / median(self.seconds[name])) if games else ""

    def memory(self, name: str) -> str:
        return f"{rounded(self._peak_bytes[name] / 1e6)} MB"


def rounded(number: float) -> str:
    """A number to three significant digits, such as "1,230,000" or "0.0123"."""
    return f"{float(f'{number:.3g}'):,.10g}"


def check(name: str, value: float, tolerance: float) -> None:
    if not abs(value - RIGHT[name]) <= tolerance:
        raise RuntimeError(f"Wrong answer for {name}: {value}, not {RIGHT[name]}.")


def check_mean(name: str, figures: dict[str, float]) -> None:
    check(name, figures["mean"], 4 * figures["sd"] / figures["games"] ** 0.5)
