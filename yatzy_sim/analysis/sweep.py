"""A tournament over a grid of one bot's parameters."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from yatzy_sim.analysis.contests import MAX_ENTRANTS, check_lineup, play
from yatzy_sim.analysis.leaderboard import ranked
from yatzy_sim.analysis.run import Run
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.harness.manifest import Manifest
from yatzy_sim.plugins.entrants import Entrant, StrategyLike, enter
from yatzy_sim.plugins.parameters import Value, show
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out
from yatzy_sim.support.numbers import (
    DEFAULT_GAMES,
    DEFAULT_TIMEOUT,
    MAX_SEED,
    game_count,
    seed_number,
)


def sweep(
    strategy: StrategyLike,
    grid: Mapping[str, Iterable[object]],
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike = None,
    out: Out = None,
    jobs: int | None = None,
    luck_adjust: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
    scheduler: str | None = None,
) -> Run:
    """Play every combination of the values in `grid` on the same dice, and rank them.

    The winner then plays as many games of the next seed: the best of many figures is too high.
    """
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    base = replace(enter(strategy, plugins, timeout), label=None)
    axes = _axes(base, grid)
    entrants = [
        base.with_values(dict(zip(axes, point, strict=True))) for point in product(*axes.values())
    ]
    check_lineup(entrants)
    how: dict[str, Any] = {"jobs": jobs, "timeout": timeout, "scheduler": scheduler}
    how["luck_adjust"] = luck_adjust
    texts = {key: list(map(show, values)) for key, values in axes.items()}
    record: dict[str, object] = {"strategy": base.spec, "grid": texts}

    def confirm_winner(path: Path, manifest: Manifest) -> None:
        by_name = {entrant.name: entrant for entrant in entrants}
        order = ranked(Run(path, manifest).standings.entrants)
        winner = next(by_name[row["name"]] for row in order if row["name"] in by_name)
        fresh = play("tournament", rules, (seed + 1) % (MAX_SEED + 1), [winner], games, None, **how)
        record["winner"] = fresh.standings.entrants[0] | {
            "seed": fresh.seed,
            "values": {key: show(winner.values[key]) for key in axes},
        }

    return play(
        "tournament", rules, seed, entrants, games, out, sweep=record, finish=confirm_winner, **how
    )


def _axes(base: Entrant, grid: Mapping[str, Iterable[object]]) -> dict[str, list[Value]]:
    """The grid under the parameters' own names, with each value checked and listed once."""
    axes: dict[str, list[Value]] = {}
    for key, given in grid.items():
        values = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
        read = [base.read_values({key: value}).popitem() for value in values]
        if not read or read[0][0] in axes:
            raise InputError(f"The grid must list {key} once, with at least one value.")
        axes[read[0][0]] = list(dict.fromkeys(value for _, value in read))
    if not axes:
        known = ", ".join(base.values) or "none"
        raise InputError(
            f"A sweep needs a grid, as in --param key=a,b,c. "
            f"The parameters of {base.name}: {known}."
        )
    if (size := math.prod(map(len, axes.values()))) > MAX_ENTRANTS:
        raise InputError(f"The grid has {size:,} points, and a run takes at most {MAX_ENTRANTS}.")
    return axes
