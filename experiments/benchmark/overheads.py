"""The benchmark of the work around the games: leagues, reading a run, and starting up."""

import shutil
from math import comb
from pathlib import Path
from statistics import median

from joblib import cpu_count

from experiments.benchmark.commands import ROUNDS, Commands, rounded
from experiments.findings import KEEP_HIGH, table

PAIR_GAMES, READ_ROWS = 1_000, 30_000_000

# It prints the seconds that the leaderboard of a run takes, without the imports.
READ = """
import sys, time
from yatzy_sim import load_run
started = time.perf_counter()
str(load_run(sys.argv[1]))
print(time.perf_counter() - started)
"""


def class_of(commands: Commands, size: int) -> Path:
    """A folder with this many copies of `keep-high`."""
    folder = commands.scratch / f"class of {size}"
    folder.mkdir(exist_ok=True)
    for number in range(size):
        shutil.copy(KEEP_HIGH, folder / f"bot_{number}.py")
    return folder


def leagues(commands: Commands) -> list[str]:
    small, large, alone = "A league of 8", "A league of 64", "A tournament of 8, with as many cards"
    for _ in range(3 * ROUNDS):
        commands.write(small, "league", class_of(commands, 8), "--games", PAIR_GAMES)
        commands.write(alone, "tournament", class_of(commands, 8), "--games", 7 * PAIR_GAMES)
    commands.write(large, "league", class_of(commands, 64), "--games", PAIR_GAMES)
    rows = [[name, commands.time(name), commands.memory(name)] for name in (alone, small, large)]
    each = commands.ratio(large, small) * comb(8, 2) / comb(64, 2)
    return [
        "### Leagues",
        f"The bots are copies of `keep-high`, and each pair plays {PAIR_GAMES:,} games. A league's "
        "time includes its chart.",
        table(["Work", "Time", "Memory"], rows),
        f"The league of 8 takes {commands.ratio(small, alone):.2f} times as long as the "
        f"tournament. For each match, that of 64 takes {each:.2f} times as long as that of 8.",
    ]


def reading(commands: Commands) -> list[str]:
    commands.play("warm-up", READ_ROWS // 3, "tournament")
    cores = {"one core": {"LOKY_MAX_CPU_COUNT": "1"}, "all cores": {}}
    for _ in range(3 * ROUNDS):
        for name, limit in cores.items():
            commands.run(f"command, {name}", "tournament", "--out", commands.out, environment=limit)
            printed = commands.python(f"read, {name}", "-c", READ, commands.out, environment=limit)
            commands.seconds[f"read, {name}"][-1] = float(printed)
    labels = {
        "read": "Reading it for the leaderboard",
        "command": "The whole of `tournament --out`",
    }
    rows = [
        [
            label,
            *(f"{rounded(median(commands.seconds[f'{work}, {name}']))} s" for name in cores),
            f"{commands.ratio(f'{work}, one core', f'{work}, all cores'):.2f}",
        ]
        for work, label in labels.items()
    ]
    header = [f"A finished run of {READ_ROWS:,} rows", "On one core", f"On {cpu_count()}", "Gain"]
    return ["### Reading a run", table(header, rows)]


def starting_up(commands: Commands) -> list[str]:
    work: dict[str, list[object]] = {
        "`keep-high`, 1,000 games": ["tournament", KEEP_HIGH, "-n", 1_000],
        "A contest of 10 such bots": ["tournament", class_of(commands, 10), "-n", 1_000],
        "A contest of 100 such bots": ["tournament", class_of(commands, 100), "-n", 1_000],
        "A league of 8 such bots": ["league", class_of(commands, 8), "-n", 1_000],
        "`tune` of such a bot, 40 trials": [
            "tune",
            commands.scratch / "tunable.py",
            "--trials",
            40,
        ],
    }
    rows = []
    for label, words in work.items():
        row = [label]
        for name, no_fork in ((f"{label}, fork", ""), (f"{label}, no fork", "1")):
            commands.write(name, *words, environment={"YATZY_SIM_NO_FORK": no_fork})
            row += [commands.time(name), commands.memory(name)]
        rows.append([*row, f"{commands.ratio(f'{label}, no fork', f'{label}, fork'):.1f}"])
    for _ in range(ROUNDS):
        commands.python("help", "-m", "yatzy_sim", "--help")
    empty = dict.fromkeys(("YATZY_SIM_CACHE", "NUMBA_CACHE_DIR"), str(commands.scratch / "empty"))
    commands.play("first", 1_000_000, "tournament", environment=empty)
    return [
        "### Starting up",
        f"`yatzy-sim --help` takes {commands.time('help')}. The first `make run` after installing "
        f"takes {commands.time('first')}, because it compiles the kernels and solves the game.",
        "Linux starts a bot's worker with `fork`. Windows and macOS start a new Python, which is "
        "measured here on Linux with `YATZY_SIM_NO_FORK=1`.",
        table(["Work", "With fork", "Memory", "Without fork", "Memory", "Times as long"], rows),
    ]
