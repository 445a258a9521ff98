"""The speed and memory of playing for a target and for the win, beside the peer in one run."""

import tempfile
from pathlib import Path
from statistics import median

from experiments.benchmark import RATE, REPEATS, SOLVES, Tables, hardware
from experiments.benchmark_work import Benchmark, check
from experiments.findings import page, save, table

GAMES, TARGET = 1_000_000, 301


def one_round(bench: Benchmark) -> None:
    bench.peer()
    solved = bench.ours("targets", "solve", "--target", TARGET, "--force")
    check(f"chance of {TARGET}", solved["chance"], 0.0001)
    for command, name, *others in (("match", "to-win", "optimal"), ("tournament", "reach")):
        run = tempfile.mkdtemp(dir=bench.scratch)
        bench.ours(name, command, name, *others, "-n", GAMES, "--out", run)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        bench = Benchmark(Path(folder))
        bench.ours("warm-up", "match", "to-win", "optimal", "-n", 9_000, "--out", Path(folder, "a"))
        for _ in range(REPEATS):
            one_round(bench)
    tables, took = Tables(bench), {name: median(one) for name, one in bench.figures.items()}
    solves = took["targets"] / took["peer solve"]
    rows = [tables.row("The target table, whole command", "targets", solves, SOLVES, 8, 1.2)]
    for name, what in (("to-win", "`to-win` against `optimal`"), ("reach", "`reach`")):
        ratio = GAMES / took[name] / took["peer optimal"]
        rows.append(tables.row(f"{what}, {GAMES:,} games", name, ratio, RATE))
    method = (
        f"{hardware()}. The peer, yatzy-solver 1.0.0, solves in {tables.spread('peer solve')} and "
        f"plays {tables.spread('peer optimal', ' optimal games/s', ',.0f')}. "
        "[The method](../docs/performance.md)."
    )
    measured = table(["Work", "Time", "Peak memory", "Ratio", "Target", "Met"], rows)
    save(
        "benchmark_goals", page("The benchmark of other goals", "benchmark_goals", method, measured)
    )
