"""Backward induction: from the full card to the empty one, a turn at a time, on all cores."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.solver.layout import blank_values, filled_sets, lay_out
from yatzy_sim.solver.plan_kernels import new_workspace, solve_states
from yatzy_sim.support.arrays import Floats, Ints, read_only
from yatzy_sim.support.progress import progress_bar

# Small enough to keep the cores level and Ctrl-C prompt, large enough to hide Python's share.
_SETS_A_TASK = 256


def turns_backward(rules: Rules) -> Iterator[Ints]:
    """The sets of filled boxes that the last turn starts from, then the one before, and so on."""
    sets = filled_sets(rules)
    turns_played = np.bitwise_count(sets)
    return (sets[turns_played == played] for played in reversed(range(len(rules.boxes))))


def compute_values(rules: Rules, jobs: int) -> tuple[Floats, float]:
    """The table, and the seconds that solving took once the kernels were loaded."""
    values = blank_values(rules)
    table = lay_out(rules)._replace(values=read_only(values))
    lattice = hands_of(rules.dice).lattice

    def solve(sets: Ints) -> int:
        solve_states(rules.scoring, lattice, table, new_workspace(lattice, table), sets, values)
        return len(sets)

    with (
        progress_bar(f"Solving {rules.name}", len(table.rows) - 1, "cards") as advance,
        ThreadPoolExecutor(jobs) as threads,
    ):
        solve(filled_sets(rules)[:0])
        started = time.perf_counter()
        for layer in turns_backward(rules):
            tasks = np.array_split(layer, jobs * -(-len(layer) // (jobs * _SETS_A_TASK)))
            for solved in threads.map(solve, tasks):
                advance(solved)
    return table.values, time.perf_counter() - started
