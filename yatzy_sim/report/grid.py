"""A sweep's results, arranged as a table of its parameters."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import numpy as np

from yatzy_sim.bots.parameters import show
from yatzy_sim.report.entrants import places_by_rank
from yatzy_sim.runs.run import Run
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError


@dataclass(frozen=True)
class Grid:
    """A sweep's means in rows and columns. The parameter with the most values runs across."""

    across: str
    columns: list[str]
    down: list[str]
    rows: list[tuple[str, ...]]
    means: Floats  # [row, column]: NaN where nothing was played
    ci95: Floats  # likewise, and NaN after a single game
    cells: dict[str, tuple[int, int]]  # by the entrant's name


def sweep_grid(run: Run) -> Grid:
    if not run.manifest.sweep:
        raise InputError(f"{run.path} is a {run.manifest.kind}, not a sweep.")
    axes = {key: _in_order(values) for key, values in run.manifest.sweep.grid.items()}
    across = max(axes, key=lambda key: len(axes[key]))
    down = [key for key in axes if key != across]
    rows = list(product(*(axes[key] for key in down)))
    means, ci95 = np.full((2, len(rows), len(axes[across])), np.nan)
    cells = {}
    # A continued run may hold entrants from outside the grid, or two for a cell: the best stays.
    for place in reversed(places_by_rank(run)):
        record = run.manifest.strategies[place]
        point = {key: show(record.parameters.get(key)) for key in axes}
        if all(point[key] in values for key, values in axes.items()):
            cell = rows.index(tuple(point[key] for key in down)), axes[across].index(point[across])
            means[cell], ci95[cell] = run.standings.entrants[place].sharpest_mean
            cells[record.name] = cell
    return Grid(across, axes[across], down, rows, means, ci95, cells)


def _in_order(values: list[str]) -> list[str]:
    """The values in the order drawn: numbers ascend, and words stay as they were given."""
    with suppress(ValueError):
        return sorted(values, key=float)
    return values
