"""A sweep's results, arranged as a table of its parameters."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import numpy as np

from yatzy_sim.bots.parameters import show
from yatzy_sim.report.entrants import check_run, places_by_rank
from yatzy_sim.runs.differences import paired_differences
from yatzy_sim.runs.run import Run
from yatzy_sim.support.arrays import Bools, Floats
from yatzy_sim.support.errors import InputError


@dataclass(frozen=True)
class Grid:
    """A sweep's means in rows and columns. The parameter with the most values runs across."""

    across: str
    columns: list[str]
    down: list[str]
    rows: list[tuple[str, ...]]
    means: Floats  # [row, column]: NaN where nothing was played
    best: tuple[int, int]
    ci95: Floats  # of the paired difference from the best; NaN for the best, or after one game
    too_close: Bools  # to the best to call


def sweep_grid(run: Run) -> Grid:
    check_run(run)
    if not run.manifest.sweep:
        raise InputError(f"{run.path} is a {run.manifest.kind}, not a sweep.")
    axes = {key: _in_order(values) for key, values in run.manifest.sweep.grid.items()}
    across = max(axes, key=lambda key: len(axes[key]))
    down = [key for key in axes if key != across]
    rows = list(product(*(axes[key] for key in down)))
    ranking, places = places_by_rank(run), {}
    # A continued run may hold entrants from outside the grid, or two for a cell: the best stays.
    for place in reversed(ranking):
        record = run.manifest.strategies[place]
        point = {key: show(record.parameters.get(key)) for key in axes}
        if all(point[key] in values for key, values in axes.items()):
            cell = rows.index(tuple(point[key] for key in down)), axes[across].index(point[across])
            places[cell] = place
    if not places:
        raise InputError(f"{run.path} has no games to draw in its grid. {run.shortfall()}")
    cells = {cell: run.standings.entrants[place] for cell, place in places.items()}
    best = min(places, key=lambda cell: ranking.index(places[cell]))

    means, ci95 = np.full((2, len(rows), len(axes[across])), np.nan)
    too_close = np.zeros(means.shape, bool)
    for cell, figures in cells.items():
        means[cell] = figures.sharpest_mean[0]
    others = [cell for cell in cells if cell != best]
    gaps = paired_differences(
        run.standings, [(cells[cell].name, cells[best].name) for cell in others]
    )
    for cell, gap in zip(others, gaps, strict=True):
        ci95[cell], too_close[cell] = gap.ci95, gap.is_too_close
    return Grid(across, axes[across], down, rows, means, best, ci95, too_close)


def _in_order(values: list[str]) -> list[str]:
    """The values in the order drawn: numbers ascend, and words stay as they were given."""
    with suppress(ValueError):
        return sorted(values, key=float)
    return values
