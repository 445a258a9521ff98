"""The speed and memory of the tools around a tournament, each beside a yardstick in one run."""

import json
import shlex
import tempfile
from pathlib import Path
from statistics import median

import pandas as pd

from experiments.benchmark import REPEATS, Tables, hardware, megabytes
from experiments.benchmark_work import PLAIN_GAMES, RIGHT, Benchmark, check, check_mean
from experiments.findings import KEEP_HIGH, page, save, table

MOVE_GAMES, TRIALS = 1_000_000, 600
SCRIPTS = {
    "The same in JavaScript, parsing each question whole": "keep_high.js",
    "The same, parsing only the fields that it uses": "keep_high_picking.js",
}
ROUGH_PAR = "par:patience=0.6,upper_patience=0.3,yatzy_patience=0.2,bonus_patience=0.2,spread=2"


def time_moves(bench: Benchmark, games: int) -> None:
    file, name = bench.scratch / "moves.parquet", f"moves {games}"
    rows = bench.ours(name, "moves", "optimal", "-n", games, "--out", file)["rows"]
    totals = pd.read_parquet(file, columns=["game", "points"]).groupby("game")["points"].sum()
    check_mean("optimal", {"mean": totals.mean(), "sd": totals.std(), "games": games})
    bench.figures[f"{name} rate"].append(rows / bench.figures[name][-1])
    file.unlink()


def one_round(bench: Benchmark) -> None:
    peer = json.loads(bench.python("peer", "-m", "experiments.peer_timing", "--solve").output)
    check("optimal", peer["expected_score"], 0.001)
    bench.figures["peer solve"].append(peer["seconds"])
    time_moves(bench, MOVE_GAMES)
    bench.tournament("keep-high", PLAIN_GAMES, KEEP_HIGH)
    for script in SCRIPTS.values():
        command = shlex.join(["node", str(KEEP_HIGH.with_name(script))])
        bench.tournament(script, PLAIN_GAMES, f"keep-high=exec:{command}")


def rows(bench: Benchmark, tuned: dict[str, float]) -> list[list[str]]:
    spread, took = Tables(bench).spread, {key: median(one) for key, one in bench.figures.items()}

    def row(what: str, name: str, reached: str, target: str = "", met: bool = True) -> list[str]:
        verdict = "" if not target else "yes" if met else "**no**"
        return [what, spread(name), megabytes(bench.peaks[name]), reached, target, verdict]

    rate, solves = took[f"moves {MOVE_GAMES} rate"], took["tune"] / took["peer solve"]
    shares = {script: took["keep-high"] / took[script] for script in SCRIPTS.values()}
    more = f"moves {2 * MOVE_GAMES}"
    return [
        row(
            f"`moves optimal`, {MOVE_GAMES:,} games",
            f"moves {MOVE_GAMES}",
            f"{rate:,.0f} rows/s",
            "at least 300,000",
            rate >= 300_000,
        ),
        row(f"The same, {2 * MOVE_GAMES:,} games", more, f"{took[f'{more} rate']:,.0f} rows/s"),
        row(
            f"`tune`, {TRIALS} trials, of `par` from {tuned['mean'] - tuned['gain']:.1f} points to "
            f"{tuned['mean']:.1f}",
            "tune",
            f"{solves:.3g} peer solves",
            "at most 40",
            solves <= 40,
        ),
        row(
            f"`keep-high` in plain Python, {PLAIN_GAMES:,} games",
            "keep-high",
            f"{PLAIN_GAMES / took['keep-high']:,.0f} games/s",
        ),
        *(
            row(
                what,
                script,
                f"{shares[script]:.2f} of that rate",
                "at least 0.5",
                shares[script] >= 0.5,
            )
            for what, script in SCRIPTS.items()
        ),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        bench = Benchmark(Path(folder))
        bench.ours("warm-up", "moves", "par", "-n", 5_000, "--out", bench.scratch / "warm-up")
        for _ in range(REPEATS):
            one_round(bench)
        time_moves(bench, 2 * MOVE_GAMES)
        tuned = bench.ours(
            "tune", "tune", ROUGH_PAR, "--trials", TRIALS, "--out", bench.scratch / "tune"
        )
        if not RIGHT["par"] - 0.1 < tuned["mean"] < RIGHT["optimal"]:
            raise RuntimeError(f"Tuning did not bring par back to its strength: {tuned['mean']}.")
    method = (
        f"{hardware()}. A solve by the peer, yatzy-solver 1.0.0, takes "
        f"{Tables(bench).spread('peer solve')}. [The method](../docs/performance.md)."
    )
    measured = table(
        ["Work", "Time", "Peak memory", "Reached", "Target", "Met"], rows(bench, tuned)
    )
    save("benchmark_tools", page("The benchmark of the tools", "benchmark_tools", method, measured))
