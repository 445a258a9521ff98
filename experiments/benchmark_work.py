"""What the benchmark runs, and the checks of its answers."""

import json
import shutil
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import Any

from experiments.findings import HOUSE_RULES, KEEP_HIGH
from experiments.measure import Measured, measure

MANY = 20_000_000
PLAIN_GAMES, CACHED_GAMES, VALUE_GAMES, SAVED_GAMES = 200_000, 1_000_000, 10_000_000, 500_000
FIELD, FIELD_GAMES = 256, 500
SIZES = [100_000, 1_000_000, 10_000_000, 100_000_000]
BOTS = ["greedy", "bonus-pace", "optimal"]
RULE_LIST, SAVED_ROLLS = KEEP_HIGH.with_name("rule_list.py"), HOUSE_RULES / "saved-rolls.toml"
CARDS: list[str | Path] = [
    "scandinavian",
    "forced",
    "classic",
    "yahtzee",
    "yacht",
    SAVED_ROLLS,
    "maxi",
]
# Enough games to take a few seconds. Where rolls are saved, a bot that plans gets a tenth.
CARD_GAMES = {
    "greedy": 1_000_000,
    "bonus-pace": 1_000_000,
    "optimal": 200_000,
    "par": 200_000,
    "to-win": 60_000,
    "random": 5_000,
}

# Exact figures, which both sides must reach: see agreement, par, six_dice and targets in results/.
RIGHT = {
    "optimal": 248.4400,
    "greedy": 134.5394,
    "bonus-pace": 236.6274,
    "keep-high": 150.7042,
    "par": 246.3532,
    "rule-list": 224.0748,
    "optimal with saved rolls": 280.4109,
    "maxi": 496.633,
    "chance of 301": 0.13088,
}


class Benchmark:
    """The measurements of one run."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.environment = {"YATZY_SIM_CACHE": str(scratch / "cache")}
        self.figures: dict[str, list[float]] = defaultdict(list)
        self.peaks: dict[str, int] = defaultdict(int)

    def python(self, name: str, *words: object, status: int = 0, **environment: str) -> Measured:
        measured = measure(words, self.environment | environment, status)
        self.figures[name].append(measured.seconds)
        self.peaks[name] = max(self.peaks[name], measured.peak_bytes)
        print(f"{measured.seconds:8.2f} s  {name}", flush=True)
        return measured

    def ours(self, name: str, *words: object) -> Any:
        return json.loads(self.python(name, "-m", "yatzy_sim", *words, "--json").output)

    def tournament(self, name: str, games: int, *words: object, **environment: str) -> Measured:
        run = self.scratch / "run"
        shutil.rmtree(run, ignore_errors=True)
        command = ["-m", "yatzy_sim", "tournament", *words, "-n", games, "--out", run, "--json"]
        measured = self.python(name, *command, **environment)  # type: ignore[arg-type]
        for bot in json.loads(measured.output)["strategies"]:
            check_mean(name if name in RIGHT else bot["name"], bot)
        return measured

    def peer(self) -> None:
        peer = json.loads(self.python("peer", "-m", "experiments.peer_timing").output)
        check("optimal", peer["expected_score"], 0.001)
        self.figures["peer solve"].append(peer["seconds"])
        for bot in ("optimal", "keep-high"):
            check_mean(bot, peer[bot])
            self.figures[f"peer {bot}"].append(peer[bot]["rate"])

    def one_round(self) -> None:
        self.peer()
        solved = self.ours("solve command", "solve", "--force")
        check("optimal", solved["expected_score"], 0.001)
        self.figures["solve"].append(solved["seconds"])
        for bot in BOTS:
            self.tournament(bot, MANY, bot)
        self.tournament("keep-high", PLAIN_GAMES, KEEP_HIGH)
        check("optimal", self.ours("exact", "exact", "optimal")["mean"], 0.001)
        self.users_bots()
        self.tournament("optimal with saved rolls", SAVED_GAMES, "optimal", "--rules", SAVED_ROLLS)
        for _ in range(3):
            self.python("import pandas", "-c", "import pandas")
            self.python("help", "-m", "yatzy_sim", "--help")
            self.python("list", "-m", "yatzy_sim", "list")
            self.python("usage error", "-m", "yatzy_sim", "tournament", "gready", status=2)
            self.tournament("small", 1_000)
        cold = tempfile.mkdtemp(dir=self.scratch)
        first = self.tournament("first run", 1_000_000, YATZY_SIM_CACHE=cold, NUMBA_CACHE_DIR=cold)
        self.figures["silence"].append(first.longest_silence)

    def users_bots(self) -> None:
        """Measure the quick ways of writing a bot, each from a file of a user's."""
        par, cached = self.scratch / "par.py", self.scratch / "keep_high.py"
        par.write_text((KEEP_HIGH.parents[1] / "strategies" / "par.py").read_text("utf-8"), "utf-8")
        cached.write_text(f"{KEEP_HIGH.read_text('utf-8')}\n    cache_moves = True\n", "utf-8")
        self.tournament("par", VALUE_GAMES, par)
        check("par", self.ours("exact par", "exact", par)["mean"], 0.001)
        self.tournament("rule-list", CACHED_GAMES, RULE_LIST)
        self.tournament("cached keep-high", CACHED_GAMES, cached)
        calls = json.loads(self.python("calls", "-m", "experiments.evaluate_timing").output)
        for call, seconds in calls.items():
            self.figures[f"{call} call"].append(seconds)

    def once(self) -> None:
        """Measure what takes too long to repeat."""
        for bot in BOTS:
            self.tournament(f"{bot} on one core", SIZES[-2], bot, "-j", 1)
            for games in SIZES:
                self.tournament(f"{bot} {games}", games, bot)
                summary = (
                    f"import yatzy_sim; print(yatzy_sim.load_run({str(self.scratch / 'run')!r}))"
                )
                self.python(f"{bot} {games} summary", "-c", summary)
        self.python("report", "-m", "yatzy_sim", "report", self.scratch / "run")
        self.large_fields()
        check("rule-list", self.ours("exact rule-list", "exact", RULE_LIST)["mean"], 0.001)
        check("maxi", self.ours("maxi", "solve", "--rules", "maxi")["expected_score"], 0.005)
        self.every_card()

    def every_card(self) -> None:
        """Note each built-in bot's games a second on one core. `to-win` plays against `optimal`."""
        for card, (bot, games) in product(CARDS, CARD_GAMES.items()):
            if (bot, card) != ("par", "maxi"):
                is_slow = card in CARDS[-2:] and bot in ("optimal", "par", "to-win")
                words = ["match", bot, "optimal"] if bot == "to-win" else ["tournament", bot]
                run = Path(tempfile.mkdtemp(dir=self.scratch))
                options = ["-n", games // 10 if is_slow else games, "--rules", card, "--out", run]
                self.ours(f"{bot} on {Path(card).stem}", *words, *options)
                record = json.loads((run / "run.json").read_text("utf-8"))["strategies"][0]
                self.figures[f"{bot} {card} speed"].append(record["games_per_second"])

    def large_fields(self) -> None:
        """Measure runs in which every entrant needs processes of its own."""
        options = ["-n", FIELD_GAMES, "--out"]
        values = ",".join(map(str, range(FIELD)))
        grid = ["--param", f"threshold={values}"]
        self.ours("sweep", "sweep", KEEP_HIGH, *grid, *options, self.scratch / "sweep")
        files = [shutil.copy(KEEP_HIGH, self.scratch / f"bot_{n}.py") for n in range(FIELD)]
        self.ours("files", "tournament", *files, *options, self.scratch / "files")


def check(name: str, value: float, tolerance: float) -> None:
    if not abs(value - RIGHT[name]) <= tolerance:
        raise RuntimeError(f"Wrong answer for {name}: {value}, not {RIGHT[name]}.")


def check_mean(name: str, figures: dict[str, float]) -> None:
    check(name, figures["mean"], 4 * figures["sd"] / figures["games"] ** 0.5)
