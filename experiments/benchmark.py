"""Our speed and memory beside yatzy-solver's, taking turns in one run."""

import platform
import tempfile
from itertools import product
from pathlib import Path
from statistics import median

import psutil
from joblib import cpu_count

from experiments import benchmark_work as work
from experiments.benchmark_chart import draw
from experiments.benchmark_work import BOTS, FIELD, FIELD_GAMES, SIZES, Benchmark
from experiments.findings import KEEP_HIGH, RESULTS, page, save, table

REPEATS = 3

RATE, SOLVES, IMPORTS = "times the peer's rate", "peer solves", "pandas imports"

# What the work is, its name in the measurements, its games, the target, and the memory in GB.
RATES = [
    ("`optimal`", "optimal", work.MANY, 150, 1.5),
    ("`greedy`", "greedy", work.MANY, 350, 0),
    ("`bonus-pace`", "bonus-pace", work.MANY, 150, 0),
    ("`optimal` with saved rolls", "optimal with saved rolls", work.SAVED_GAMES, 2, 0),
    ("`par`, as a user's file", "par", work.VALUE_GAMES, 80, 1.5),
    ("`rule-list` with `cache_moves`", "rule-list", work.CACHED_GAMES, 5, 2),
    ("`keep-high` with `cache_moves`", "cached keep-high", work.CACHED_GAMES, 20, 0),
]
# The same, with a yardstick and its unit in place of the games.
TIMES = [
    ("`exact optimal`", "exact", "peer solve", SOLVES, 1, 0),
    ("`exact` of `par`, as a user's file", "exact par", "peer solve", SOLVES, 2, 0),
    ("`exact` of `rule-list`", "exact rule-list", "peer solve", SOLVES, 15, 0),
    ("The `maxi` solve, whole command", "maxi", "peer solve", SOLVES, 40, 6),
    ("The first `make run`, with empty caches", "first run", "peer solve", SOLVES, 4, 0),
    ("`evaluate`, 1,000 games", "evaluate call", "tournament call", "`tournament` calls", 0.05, 0),
    ("`--help`", "help", "import pandas", IMPORTS, 1, 0),
    ("`list`", "list", "import pandas", IMPORTS, 1, 0),
    ("A misspelt strategy", "usage error", "import pandas", IMPORTS, 1, 0),
    ("The default tournament, 1,000 games", "small", "import pandas", IMPORTS, 4, 0),
]


class Tables:
    """The tables of the page, from a run's measurements."""

    def __init__(self, bench: Benchmark) -> None:
        self.figures, self.peaks = bench.figures, bench.peaks

    def spread(self, name: str, unit: str = " s", digits: str = ".2f") -> str:
        values = self.figures[name]
        extremes = f" ({min(values):{digits}} to {max(values):{digits}})" if values[1:] else ""
        return f"{median(values):{digits}}{unit}{extremes}"

    def targets(self) -> str:
        took = {name: median(values) for name, values in self.figures.items()}
        plain = work.PLAIN_GAMES / took["keep-high"] / took["peer keep-high"]
        rows = [
            self.row(
                "The solve alone", "solve", took["peer solve"] / took["solve"], "times as fast", 30
            ),
            *(
                self.row(
                    f"{what}, {games:,} games",
                    name,
                    games / took[name] / took["peer optimal"],
                    RATE,
                    *goals,
                )
                for what, name, games, *goals in RATES
            ),
            self.row(
                f"`keep-high`, plain Python, {work.PLAIN_GAMES:,} games",
                "keep-high",
                plain,
                "times its rate as the peer's policy",
                5,
            ),
            *(
                self.row(what, name, took[name] / took[yardstick], unit, *goals)
                for what, name, yardstick, unit, *goals in TIMES
            ),
        ]
        return table(["Work", "Time", "Peak memory", "Ratio", "Target", "Met"], rows)

    def row(
        self, what: str, name: str, ratio: float, unit: str, target: float = 0, memory: float = 0
    ) -> list[str]:
        at_least = unit.startswith("times")
        peak = self.peaks["solve command" if name == "solve" else name]
        met = (ratio >= target if at_least else ratio <= target) and not 0 < memory * 1e9 < peak
        wanted = f"{'at least' if at_least else 'at most'} {target:g}"
        goal = [wanted + (f", in {memory:g} GB" if memory else ""), "yes" if met else "**no**"]
        return [
            what,
            self.spread(name, digits=".3f" if name == "evaluate call" else ".2f"),
            megabytes(peak) if peak else "",
            f"{ratio:.3g} {unit}",
            *(goal if target else ["", ""]),
        ]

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
            ["A warm `tournament` call, 1,000 games", self.spread("tournament call")],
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
        speeds = [
            [f"`{Path(card).stem}`"]
            + [
                f"{found[0]:,.0f}" if (found := self.figures[f"{bot} {card} speed"]) else "refused"
                for bot in work.CARD_GAMES
            ]
            for card in work.CARDS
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
            "## Every bot on every card",
            "Games a second on one core, in the largest chunk of a run of a few seconds. Bots that "
            "plan are faster in longer runs. `to-win` plays against `optimal`.",
            table(["Rules", *(f"`{bot}`" for bot in work.CARD_GAMES)], speeds),
        ]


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
        bench.tournament("warm-up", 1_000, "par", work.RULE_LIST)
        bench.ours("warm-up", "exact", "optimal", "--rules", "yacht")
        bench.ours("warm-up", "solve", "--rules", work.SAVED_ROLLS)
        for _ in range(REPEATS):
            bench.one_round()
        bench.once()
    tables = Tables(bench)
    rates = {bot: [tables.rate(f"{bot} {games}", games) for games in SIZES] for bot in BOTS}
    draw(SIZES, rates, median(bench.figures["peer optimal"]), RESULTS / "benchmark.png")
    method = (
        f"{hardware()}. The peer is yatzy-solver 1.0.0. Medians of {REPEATS} rounds, with the "
        "least and the most in brackets. [The method](../docs/performance.md)."
    )
    parts = [
        method,
        tables.targets(),
        tables.yardsticks(),
        "![Games a second](benchmark.png)",
        *tables.scaling(),
    ]
    save("benchmark", page("The benchmark", "benchmark", *parts))
