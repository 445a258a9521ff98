"""How well `learn` plays and advises."""

import os
import tempfile
from pathlib import Path

import numpy as np

from experiments.findings import hardware, save, section, table
from yatzy_sim import Ints, Learning, Rules, learn, solve
from yatzy_sim.game import engine
from yatzy_sim.game.state import Decision
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.plugins.host import player_for
from yatzy_sim.solver.learned.loading import network_for
from yatzy_sim.solver.tables import table_for
from yatzy_sim.strategies.greedy import Greedy
from yatzy_sim.support.text_tables import interval

SMALL_RULES = Path(__file__).parents[1] / "tests" / "column_rules"
SHIPPED = ["maxi", "triple", "yamb", "balut"]
SOLVABLE: list[str | Path] = [
    "scandinavian",
    "yahtzee",
    *(SMALL_RULES / f"{name}.toml" for name in ("announced", "four_columns", "doubled")),
]
HALF_BALUT, HALF_BALUT_OPTIMUM = SMALL_RULES / "half_balut.toml", 9.0286  # by a separate solver
ADVISED_GAMES = 2_000


def advice_losses(rules: Rules) -> tuple[float, float]:
    """What `greedy` loses in a game, and what the learned moves would lose in its positions."""
    exact, learned, losses = table_for(rules), network_for(rules), np.zeros(2)

    def add_losses(decision: Decision, moves: Ints) -> None:
        advised = engine.legal_moves(decision, learned.choose(decision))
        losses[:] += [exact.evaluate_moves(decision, one).regret.sum() for one in (moves, advised)]

    greedy = player_for(Greedy(), ErrorWriter("greedy"))
    engine.play(rules, [greedy], 0, np.arange(ADVISED_GAMES), [add_losses])
    return losses[0] / ADVISED_GAMES, losses[1] / ADVISED_GAMES


def row(result: Learning, optimum: float | None = None) -> list[str]:
    optimum, advice = optimum or result.optimum, ["", ""]
    if result.optimum:
        own, advised = advice_losses(result.rules)
        advice = [f"{advised:.3f}", f"{own:.0f}"]
    training = [
        f"{result.games:,}",
        "shipped" if result.seconds is None else f"{result.seconds:.0f} s",
    ]
    gap = [f"{optimum:.3f}", f"{result.mean / optimum:.3%}"] if optimum else ["", ""]
    return [f"`{result.rules.name}`", *training, interval(result.mean, result.ci95), *gap, *advice]


def findings() -> str:
    solve("maxi", allow_large=True)
    rows = [row(learn(name)) for name in SHIPPED]
    every: list[str | Path] = [*SHIPPED, *SOLVABLE, HALF_BALUT]
    for rules in every:
        result = learn(rules, force=True)
        rows.append(row(result, HALF_BALUT_OPTIMUM if rules == HALF_BALUT else None))
    header = ["Rules", "Games", "Training", "Mean", "Optimum", "Of the optimum"]
    return section(
        "Learned values",
        "learning",
        "The first rows are the weights that come with the package. Each of the others is one call "
        "of [`learn`](../docs/learned.md) with its defaults. A mean is of fresh games, with the "
        "luck taken out, and has its 95% interval. The last four rule sets are small ones from "
        "`tests/column_rules/`. The optimum of `half_balut`, which has awards, is from a separate "
        "solver.",
        "People ask about positions that a strong player never reaches. So the last two columns "
        f"take every position of {ADVISED_GAMES:,} games of `greedy`, and judge moves there by the "
        "exact table. They give the points a game that the learned advice loses, and that "
        "`greedy`'s own moves lose.",
        table([*header, "Advice loses", "`greedy` loses"], rows),
        f"The times are from {hardware()}. [The benchmark](benchmark.md#learned-values-on-yamb) "
        "compares them with another solver's.",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:  # so that it replaces no values of yours
        os.environ["YATZY_SIM_CACHE"] = cache
        save("learning", findings())
