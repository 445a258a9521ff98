"""Backward induction: from the full card to the empty one, a turn at a time, on all cores."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.solver.layout import blank_values, filled_sets, lay_out
from yatzy_sim.solver.plan_kernels import new_workspace, solve_states
from yatzy_sim.solver.target_kernels import solve_chances
from yatzy_sim.solver.target_layout import blank_chances, lay_out_targets
from yatzy_sim.support.arrays import Floats, Ints, read_only
from yatzy_sim.support.progress import progress_bar

# Small enough to keep the cores level and Ctrl-C prompt, large enough to hide Python's share.
_SETS_A_TASK, _TARGET_SETS_A_TASK = 256, 4


def turns_backward(rules: Rules) -> Iterator[Ints]:
    """The sets of filled boxes that the last turn starts from, then the one before, and so on."""
    sets = filled_sets(rules)
    turns_played = np.bitwise_count(sets)
    return (sets[turns_played == played] for played in reversed(range(len(rules.boxes))))


def compute_values(rules: Rules, jobs: int) -> tuple[Floats, float]:
    """The optimal table, and the seconds that solving took."""
    values = blank_values(rules)
    table = lay_out(rules)._replace(values=read_only(values))
    lattice = hands_of(rules.dice).lattice

    def solve(sets: Ints) -> None:
        solve_states(rules.scoring, lattice, table, new_workspace(lattice, table), sets, values)

    layers = list(turns_backward(rules))
    return table.values, _solve_layers(f"Solving {rules.name}", layers, solve, _SETS_A_TASK, jobs)


def compute_chances(rules: Rules, turns: int, jobs: int) -> tuple[Floats, float]:
    """The target table of the last `turns`, and the seconds that solving took."""
    chances = blank_chances(rules, turns)
    table, targets = lay_out(rules), lay_out_targets(rules, turns, read_only(chances))
    lattice = hands_of(rules.dice).lattice

    def solve(sets: Ints) -> None:
        space = new_workspace(lattice, table)
        solve_chances(rules.scoring, lattice, table, targets, space, sets, chances)

    title, layers = f"Solving {rules.name} for targets", list(turns_backward(rules))[:turns]
    return targets.chances, _solve_layers(title, layers, solve, _TARGET_SETS_A_TASK, jobs)


def _solve_layers(
    title: str, layers: list[Ints], solve: Callable[[Ints], None], at_once: int, jobs: int
) -> float:
    """Solve each layer's sets side by side. Return the seconds since the kernels were loaded."""
    with (
        progress_bar(title, sum(map(len, layers)), "cards") as advance,
        ThreadPoolExecutor(jobs) as threads,
    ):
        solve(layers[0][:0])
        started = time.perf_counter()
        for layer in layers:
            tasks = np.array_split(layer, jobs * -(-len(layer) // (jobs * at_once)))
            for sets, _ in zip(tasks, threads.map(solve, tasks), strict=True):
                advance(len(sets))
    return time.perf_counter() - started
