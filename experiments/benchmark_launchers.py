"""The time of commands that start many workers, with fork and without it, in one run."""

import json
import shutil
import tempfile
from pathlib import Path
from statistics import median

from experiments.benchmark import REPEATS, Tables, hardware, megabytes
from experiments.benchmark_work import Benchmark, check_mean
from experiments.findings import KEEP_HIGH, page, save, table

BOTS, GAMES, TRIALS = 10, 1_000, 40
LAUNCHERS = {"fork": "", "no fork": "1"}  # the value of YATZY_SIM_NO_FORK
WORK = {
    "one": f"`keep-high` alone, {GAMES:,} games",
    "contest": f"A contest of {BOTS} such bots",
    "tune": f"`tune` of such a bot, {TRIALS} trials",
}


def one_round(bench: Benchmark, launcher: str) -> None:
    no_fork, folder = {"YATZY_SIM_NO_FORK": LAUNCHERS[launcher]}, bench.scratch / "class"
    bench.tournament(f"one {launcher}", GAMES, KEEP_HIGH, **no_fork)

    def run(name: str, *words: object) -> str:
        command = [
            "-m",
            "yatzy_sim",
            *words,
            "--out",
            tempfile.mkdtemp(dir=bench.scratch),
            "--json",
        ]
        return bench.python(f"{name} {launcher}", *command, **no_fork).output  # type: ignore[arg-type]

    for bot in json.loads(run("contest", "tournament", folder, "-n", GAMES))["strategies"]:
        check_mean("keep-high", bot)
    tuned = json.loads(run("tune", "tune", bench.scratch / "tunable.py", "--trials", TRIALS))
    check_mean("keep-high", {"mean": tuned["mean"], "sd": 26, "games": tuned["games"]})


def write_bots(scratch: Path) -> None:
    (scratch / "class").mkdir()
    for number in range(BOTS):
        shutil.copy(KEEP_HIGH, scratch / "class" / f"bot_{number}.py")
    # With a float, every trial is a different bot.
    tunable = KEEP_HIGH.read_text("utf-8").replace("threshold: int = 5", "threshold: float = 4.5")
    (scratch / "tunable.py").write_text(tunable, "utf-8")


def rows(bench: Benchmark) -> list[list[str]]:
    found = []
    for work, words in WORK.items():
        names = [f"{work} {launcher}" for launcher in LAUNCHERS]
        forked, spawned = (median(bench.figures[name]) for name in names)
        times = [Tables(bench).spread(name) for name in names]
        memory = " and ".join(megabytes(bench.peaks[name]) for name in names)
        found.append([words, *times, f"{spawned / forked:.1f}", memory])
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        bench = Benchmark(Path(scratch))
        write_bots(bench.scratch)
        bench.tournament("warm-up", GAMES, KEEP_HIGH, "--luck-adjust")
        for launcher in [*LAUNCHERS] * REPEATS:
            one_round(bench, launcher)
    method = (
        f"{hardware()}. Linux forks its workers. Windows and macOS start each as a new Python, "
        "which is measured here on Linux with `YATZY_SIM_NO_FORK=1`. "
        "[The method](../docs/performance.md)."
    )
    measured = table(["Work", "With fork", "Without fork", "Ratio", "Peak memory"], rows(bench))
    title = "The benchmark of starting workers"
    save("benchmark_launchers", page(title, "benchmark_launchers", method, measured))
