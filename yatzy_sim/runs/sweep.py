"""A tournament over a grid of one bot's parameters."""

import math
import os
import zlib
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import product
from pathlib import Path

from yatzy_sim.bots.parameters import Value, value_text
from yatzy_sim.game.limits import DEFAULT_GAMES, game_count, later_seed, seed_number
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.lineup.entering import Lineup, StrategyLike, enter
from yatzy_sim.lineup.registry import Folders, try_creating
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.runs.api import MAX_ENTRANTS, check_lineup
from yatzy_sim.runs.measure import (
    RAW_SCORES,
    check_plays_for_points,
    enter_opponents,
    luck_values,
    named_apart,
)
from yatzy_sim.runs.run import Run, load_run
from yatzy_sim.runs.runner import play_run, telling_how_to_continue
from yatzy_sim.solver.learned.loading import values_if_any
from yatzy_sim.store.figures import Winner
from yatzy_sim.store.folder import open_store
from yatzy_sim.store.manifest import SweepRecord, read_manifest
from yatzy_sim.store.records import MANIFEST
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, JobOptions, shared_arguments
from yatzy_sim.support.errors import InputError, check_type
from yatzy_sim.support.files import Out, as_path
from yatzy_sim.support.text import command_line, slug
from yatzy_sim.workers.copies import to_vary
from yatzy_sim.workers.jobs import Workers

CONFIRMING_FOLDER = "confirming"


@shared_arguments
def sweep(
    strategy: StrategyLike,
    grid: Mapping[str, Iterable[object]],
    *,
    against: Lineup = (),
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike = None,
    out: Out = None,
    jobs: int | None = None,
    luck_adjust: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
    scheduler: str | None = None,
    store_code: bool = True,
) -> Run:
    """Play every combination of the values in `grid` on the same dice, and rank them.

    The best of many means is usually too high, so the winner then plays as many fresh games, with
    the next seed. An instance is copied for each combination, and computes its cached properties
    anew. If the bot has an `__init__` of its own, give its class instead.

    Args:
        grid: A dict from each parameter's name to the values to try.
        out: The run's folder. A run that is there is continued. By default, a temporary folder that
            lasts until Python exits.

    Returns:
        The stored run, with the winner's figures on the fresh games.

    Raises:
        InputError: An argument is wrong, or `out` holds a different run.
        StrategyError: A bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import sweep
        >>> sweep("greedy", {"face_ties": ["low", "high"]}, games=1_000).as_dict()["winner"]["name"]
        'greedy:face_ties=high'
    """
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    base = to_vary(enter(strategy, plugins, timeout), rules, seed)
    axes = _axes(base, grid)
    entrants = [
        base.with_values(dict(zip(axes, point, strict=True))) for point in product(*axes.values())
    ]
    check_lineup(entrants)
    if base.description.has_constructor:  # a constructor may drop values, so try it first
        unusual = {
            key: values[-1] if values[0] == base.values.get(key) else values[0]
            for key, values in axes.items()
        }
        try_creating(base.source, base.with_values(unusual).arguments, timeout)
    options = JobOptions(jobs, timeout, scheduler)
    record = SweepRecord(
        base.spec, {key: list(map(value_text, values)) for key, values in axes.items()}
    )

    opponents = named_apart(enter_opponents(against, plugins, timeout), base)
    if opponents and not luck_adjust:
        luck_adjust = not _counts_plain_wins(out) and bool(values_if_any(rules, RAW_SCORES, jobs))
    words = ["sweep", base.spec, *record.options]

    judged_by = luck_values(rules, luck_adjust, jobs)
    workers = Workers(entrants, rules, seed, options, judged_by=judged_by, against=opponents)
    with workers:
        path = play_run(
            workers,
            "tournament",
            games,
            out,
            luck_adjust=luck_adjust,
            sweep=record,
            store_code=store_code,
            check_reads=partial(check_plays_for_points, workers.setup, command=words),
        )
    confirm_winner(path, workers, is_kept=out is not None)
    return load_run(path)


def _counts_plain_wins(out: Out) -> bool:
    """True if `out` holds a sweep that was begun before its rules had a table."""
    if out is None or not os.path.isfile(as_path(out, "out") / MANIFEST):  # noqa: PTH113
        return False
    stored = read_manifest(Path(out))
    return bool(stored.opponents) and not stored.luck_adjust


def confirm_winner(path: Path, played_by: Workers, *, is_kept: bool) -> None:
    """Have the best point play fresh games of the next seed, in a run inside the sweep's folder."""
    setup, options = played_by.setup, played_by.options
    against = setup.members(setup.opponents)
    with open_store(path) as store:
        manifest = store.stored
        assert manifest and manifest.sweep
        grid = Run(store.path, manifest)
        if manifest.sweep.winner or not grid.has_all_games:
            return
        best = manifest.strategies[grid.standings.ranking[0]]
        winner = next(entrant for entrant in setup.entrants if entrant.name == best.name)
        seed, luck_adjust = later_seed(setup.seed), manifest.luck_adjust
        version = slug(best.identity)[:8]
        if against:
            players = [(one.identity, one.parameters) for one in (best, *manifest.opponents)]
            version = f"{zlib.crc32(ascii(players).encode()):08x}"
        folder = store.path / CONFIRMING_FOLDER / f"{best.folder}-{version}"
        with (
            telling_how_to_continue(manifest, store, is_kept=is_kept),
            Workers(
                [winner], setup.rules, seed, options, judged_by=setup.judged_by, against=against
            ) as workers,
        ):
            play_run(
                workers,
                "tournament",
                manifest.games,
                folder,
                luck_adjust=luck_adjust,
                store_code=False,
            )
        figures = load_run(folder).standings.judged(0)
        values = {key: value_text(winner.values[key]) for key in manifest.sweep.grid}
        manifest.sweep.winner = Winner(**vars(figures), seed=seed, values=values)
        store.write_manifest(manifest)


def _axes(base: Entrant, grid: Mapping[str, Iterable[object]]) -> dict[str, list[Value]]:
    """Check the grid, and return it with the parameters' own names and each value once."""
    check_type(grid, Mapping, "grid", "a dict from parameters to the values to try")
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
        wanted = (word for key in axes for word in ("--param", key))
        how = command_line("tune", base.spec, *wanted) if base.spec else "yatzy_sim.tune(bot)"
        raise InputError(
            f"The grid has {size:,} points, and a run takes at most {MAX_ENTRANTS}. "
            f"To search so many, tune it: {how}"
        )
    return axes
