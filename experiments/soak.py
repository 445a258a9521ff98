"""Kill a run with SIGKILL at random moments, resume it each time, and compare with a calm run."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from experiments.findings import save, section
from yatzy_sim import tournament

BOTS = ["greedy", "optimal", "random"]  # on threads, with a table, and in worker processes


class Outcome(NamedTuple):
    """How often a run was killed, and whether it ended like an undisturbed one."""

    kills: int
    games: int
    identical: bool


def soak(folder: Path, kills: int, games_a_kill: int) -> Outcome:
    """Kill and resume a run, which grows at each start so that there is something to interrupt."""
    rng, run = random.Random(0), folder / "killed"
    games = killed = stored = 0
    while killed < kills:
        games += games_a_kill
        words = ["tournament", *BOTS, "--games", str(games), "--out", str(run)]
        command = [sys.executable, "-m", "yatzy_sim", *words]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            time.sleep(rng.uniform(0.3, 2.5))
            if process.poll() not in (None, 0):
                raise RuntimeError(f"Resuming failed: yatzy-sim {' '.join(words)}")
            killed += process.poll() is None
            process.kill()
        if (run / "games").exists():
            rows = pd.read_parquet(run / "games")
            if len(rows) < stored or (len(rows) and rows.duplicated(["strategy", "game"]).any()):
                raise RuntimeError("Stored games were lost or repeated.")
            stored = len(rows)
    resumed = tournament(BOTS, games=games, out=run).games()
    return Outcome(killed, games, resumed.equals(tournament(BOTS, games=games).games()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        outcome = soak(Path(scratch), kills=50, games_a_kill=10_000)
    text = (
        f"A tournament of {', '.join(BOTS)} was killed with SIGKILL {outcome.kills} times, at "
        "seeded random moments, and resumed. After each kill pandas read the folder, and found no "
        f"game lost or repeated. In the end its {outcome.games:,} games a bot "
        f"{'equal' if outcome.identical else '**differ from**'} those of an undisturbed run."
    )
    save("benchmark", section("Killed and resumed", "soak", text))
    sys.exit(not outcome.identical)
