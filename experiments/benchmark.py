"""Our speed and memory beside yatzy-solver's, taking turns in one run."""

import json
import platform
import shutil
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from joblib import cpu_count

from experiments.benchmark_chart import draw
from experiments.findings import KEEP_HIGH, RESULTS, page, save, table
from experiments.measure import Measured, measure

REPEATS = 3
MANY = 20_000_000
PLAIN_GAMES = 200_000
FIELD, FIELD_GAMES = 256, 500
SIZES = [100_000, 1_000_000, 10_000_000, 100_000_000]
BOTS = ["greedy", "bonus-pace", "optimal"]

# Exact means, which both sides must reach: see results/agreement.md and results/six_dice.md.
RIGHT = {
    "optimal": 248.4400,
    "greedy": 134.5394,
    "bonus-pace": 236.6274,
    "keep-high": 150.7042,
    "maxi": 496.633,
}


class Benchmark:
    """The measurements of one run, and the tables made from them."""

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
            check_mean(bot["name"], bot)
        return measured

    def one_round(self) -> None:
        peer = json.loads(self.python("peer", "-m", "experiments.peer_timing").output)
        check("optimal", peer["expected_score"], 0.001)
        self.figures["peer solve"].append(peer["seconds"])
        for bot in ("optimal", "keep-high"):
            check_mean(bot, peer[bot])
            self.figures[f"peer {bot}"].append(peer[bot]["rate"])

        solved = self.ours("solve command", "solve", "--force")
        check("optimal", solved["expected_score"], 0.001)
        self.figures["solve"].append(solved["seconds"])
        for bot in BOTS:
            self.tournament(bot, MANY, bot)
        self.tournament("keep-high", PLAIN_GAMES, KEEP_HIGH)
        check("optimal", self.ours("exact", "exact", "optimal")["mean"], 0.001)
        for _ in range(3):
            self.python("import pandas", "-c", "import pandas")
            self.python("help", "-m", "yatzy_sim", "--help")
            self.python("list", "-m", "yatzy_sim", "list")
            self.python("usage error", "-m", "yatzy_sim", "tournament", "gready", status=2)
            self.tournament("small", 1_000)
        cold = tempfile.mkdtemp(dir=self.scratch)
        first = self.tournament("first run", 1_000_000, YATZY_SIM_CACHE=cold, NUMBA_CACHE_DIR=cold)
        self.figures["silence"].append(first.longest_silence)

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
        check("maxi", self.ours("maxi", "solve", "--rules", "maxi")["expected_score"], 0.005)

    def large_fields(self) -> None:
        """Measure runs in which every entrant needs processes of its own."""
        options = ["-n", FIELD_GAMES, "--out"]
        values = ",".join(map(str, range(FIELD)))
        grid = ["--param", f"threshold={values}"]
        self.ours("sweep", "sweep", KEEP_HIGH, *grid, *options, self.scratch / "sweep")
        files = [shutil.copy(KEEP_HIGH, self.scratch / f"bot_{n}.py") for n in range(FIELD)]
        self.ours("files", "tournament", *files, *options, self.scratch / "files")

    def spread(self, name: str, unit: str = " s", digits: str = ".2f") -> str:
        values = self.figures[name]
        extremes = f" ({min(values):{digits}} to {max(values):{digits}})" if values[1:] else ""
        return f"{median(values):{digits}}{unit}{extremes}"

    def targets(self) -> str:
        took = {name: median(values) for name, values in self.figures.items()}
        rows = []

        def add(
            work: str, name: str, ratio: float, target: float, unit: str, memory: float = 0
        ) -> None:
            at_least = unit.startswith("times")
            peak = self.peaks["solve command" if name == "solve" else name]
            met = (ratio >= target if at_least else ratio <= target) and (
                not memory or peak <= memory * 1e9
            )
            wanted = f"{'at least' if at_least else 'at most'} {target:g}"
            wanted += f", in {memory:g} GB" if memory else ""
            reached = f"{ratio:.3g} {unit}"
            rows.append(
                [
                    work,
                    self.spread(name),
                    megabytes(peak),
                    reached,
                    wanted,
                    "yes" if met else "**no**",
                ]
            )

        add("The solve alone", "solve", took["peer solve"] / took["solve"], 30, "times as fast")
        rate = "times the peer's rate"
        for bot, target, memory in (
            ("optimal", 150, 1.5),
            ("greedy", 350, 0),
            ("bonus-pace", 150, 0),
        ):
            add(
                f"`{bot}`, {MANY:,} games",
                bot,
                MANY / took[bot] / took["peer optimal"],
                target,
                rate,
                memory,
            )
        plain = PLAIN_GAMES / took["keep-high"] / took["peer keep-high"]
        add(
            f"`keep-high`, plain Python, {PLAIN_GAMES:,} games",
            "keep-high",
            plain,
            5,
            "times its rate as the peer's policy",
        )
        for work, name, target, memory in (
            ("`exact optimal`", "exact", 10, 0),
            ("The `maxi` solve, whole command", "maxi", 40, 6),
            ("The first `make run`, with empty caches", "first run", 4, 0),
        ):
            add(work, name, took[name] / took["peer solve"], target, "peer solves", memory)
        for work, name, target in (
            ("`--help`", "help", 1),
            ("`list`", "list", 1),
            ("A misspelt strategy", "usage error", 1),
            ("The default tournament, 1,000 games", "small", 4),
        ):
            add(work, name, took[name] / took["import pandas"], target, "pandas imports")
        return table(["Work", "Time", "Peak memory", "Ratio", "Target", "Met"], rows)

    def yardsticks(self) -> str:
        rows = [
            ["The peer's `Solver.build`", self.spread("peer solve")],
            ["The peer's `simulate`, optimal", self.spread("peer optimal", " games/s", ",.0f")],
            [
                "The peer's `simulate`, `keep-high` as `policy=`",
                self.spread("peer keep-high", " games/s", ",.0f"),
            ],
            ["The peer's peak memory", megabytes(self.peaks["peer"])],
            ['`python -c "import pandas"`', self.spread("import pandas")],
            ["The longest silence of our first run", self.spread("silence")],
        ]
        return table(["Yardstick", "Measured"], rows)

    def rate(self, name: str, games: int) -> float:
        return games / self.figures[name][0]

    def scaling(self) -> list[str]:
        sizes = []
        for bot, games in product(BOTS, SIZES):
            name = f"{bot} {games}"
            rate, summary = f"{self.rate(name, games):,.0f}", f"{name} summary"
            playing = self.spread(name), rate, megabytes(self.peaks[name])
            reading = self.spread(summary), megabytes(self.peaks[summary])
            sizes.append([f"`{bot}`", f"{games:,}", *playing, *reading])
        cores = []
        for bot in BOTS:
            one, every = (
                self.rate(f"{bot} {name}", SIZES[-2]) for name in ("on one core", SIZES[-2])
            )
            cores.append([f"`{bot}`", f"{one:,.0f}", f"{every:,.0f}", f"{every / one:.2f}"])
        fields = [
            [f"{FIELD} {what}", self.spread(name), megabytes(self.peaks[name])]
            for name, what in (("sweep", "points of a sweep"), ("files", "files"))
        ]
        return [
            "## From few games to many",
            "One run each. The summary is `load_run` and its leaderboard, in a process of its own.",
            table(
                ["Bot", "Games", "Time", "Games/s", "Peak memory", "Summary", "Its memory"], sizes
            ),
            f"`report` on the last of these runs takes {self.spread('report')} "
            f"and {megabytes(self.peaks['report'])}.",
            "## From one core to all",
            table(["Bot", "Games/s on 1 core", f"On {cpu_count()}", "Gain"], cores),
            "## Large fields",
            f"`keep-high`, {FIELD_GAMES} games each.",
            table(["Entrants", "Time", "Peak memory"], fields),
        ]


def check(name: str, value: float, tolerance: float) -> None:
    if not abs(value - RIGHT[name]) <= tolerance:
        raise RuntimeError(f"Wrong answer for {name}: {value}, not {RIGHT[name]}.")


def check_mean(name: str, figures: dict[str, float]) -> None:
    check(name, figures["mean"], 4 * figures["sd"] / figures["games"] ** 0.5)


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    vectors = " with AVX-512" if any("avx512f" in line for line in lines) else ""
    return (
        f"{cpu_count()} cores of {names[0] if names else platform.processor()}{vectors}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, Python "
        f"{platform.python_version()}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        bench = Benchmark(Path(folder))
        bench.tournament("warm-up", 1_000, *BOTS, KEEP_HIGH)
        bench.ours("warm-up", "exact", "optimal", "--rules", "yacht")
        for _ in range(REPEATS):
            bench.one_round()
        bench.once()
    rates = {bot: [bench.rate(f"{bot} {games}", games) for games in SIZES] for bot in BOTS}
    draw(SIZES, rates, median(bench.figures["peer optimal"]), RESULTS / "benchmark.png")
    method = (
        f"{hardware()}. The peer is yatzy-solver 1.0.0. Medians of {REPEATS} rounds, with the "
        "least and the most in brackets. [The method](../docs/performance.md)."
    )
    parts = [
        method,
        bench.targets(),
        bench.yardsticks(),
        "![Games a second](benchmark.png)",
        *bench.scaling(),
    ]
    save("benchmark", page("The benchmark", "benchmark", *parts))
