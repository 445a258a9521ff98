"""Tournaments, in which each bot plays the same games alone."""

import re
from functools import partial
from typing import TYPE_CHECKING

from yatzy_sim.game.limits import DEFAULT_GAMES, game_count, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.plugins.entering import Lineup, enter_all
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.field import Field, enter_field
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.runs.lineup import check_lineup
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT, time_limit

if TYPE_CHECKING:
    from yatzy_sim.runs.run import Run

_DEFAULT_LINEUP = ("greedy", "bonus-pace", "optimal")


def tournament(
    strategies: Lineup = (),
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
    keep_going: bool = False,
    budget: float | None = None,
    replace_changed: bool = False,
) -> "Run":
    """Play every strategy through the same seeded games.

    Args:
        strategies: Names or files as on the command line, classes or instances; or a dict from
            labels to those. A folder enters each submission in it. By default greedy, bonus-pace
            and optimal.
        games: How many games to play, from game 0.
        seed: Picks the dice.
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        out: The run's folder. A run that is there is continued. By default, a temporary folder that
            lasts until Python exits.
        jobs: How many cores to use; by default all.
        luck_adjust: Also estimate the means with the luck of the dice taken out.
        timeout: The most seconds that one call to a user's bot may take.
        plugins: Folders of bots to know by name.
        scheduler: The address of a Dask scheduler whose workers are to play.
        keep_going: Let the others play on if a bot fails, and list it in the run's `failures`.
        budget: The most seconds of processor time that a user's bot may use in the whole run.
        replace_changed: In a stored run, play anew the bots that have changed or failed.

    Returns:
        The stored run.

    Raises:
        InputError: An argument is wrong, or `out` holds a different run.
        StrategyError: A bot failed. The message says where, and how to see it again.
    """
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    timeout = time_limit(timeout)
    options = JobOptions(jobs, timeout, scheduler)
    if budget is not None:
        budget = time_limit(budget, "The budget")
        if scheduler:
            raise InputError("A --budget cannot be kept on a cluster. Leave out one of the two.")
    field = enter_field(strategies, plugins, timeout, keep_going=keep_going)
    if not field.entrants and not field.unloaded:
        if field.has_folder:
            raise InputError("The folder holds only modules that import each other, and no bot.")
        field.entrants = _default_lineup(rules, jobs)
    check_lineup(field.entrants, [one.error.name for one in field.unloaded])

    # Late, so that a mistake in the input is reported at once.
    from yatzy_sim.harness.context import Setup
    from yatzy_sim.runs.manifest import ContestRecord
    from yatzy_sim.runs.playing import play_run
    from yatzy_sim.runs.run import load_run

    contest = None
    if keep_going or budget or replace_changed or field.has_folder:
        contest = ContestRecord(
            field.words, keep_going, budget, replace_changed, field.has_folder, timeout
        )
    if keep_going:
        field.refuse_unfit(partial(Setup.prepare, rules, seed, jobs=jobs))
    priced = luck_adjust or (contest is not None and _is_table_wanted(field, rules, jobs))
    setup = Setup.prepare(rules, seed, field.entrants, jobs, priced=priced)
    path = play_run(
        "tournament",
        setup,
        games,
        out,
        options,
        luck_adjust=luck_adjust,
        contest=contest,
        unloaded=field.unloaded,
    )
    return load_run(path)


def _is_table_wanted(field: Field, rules: Rules, jobs: int | None) -> bool:
    """Might a bot call `solve`? It should not pay for the solving out of its time."""
    from yatzy_sim.solver.tables import table_if_any

    modules = (code for entrant in field.entrants for code in entrant.source.modules.values())
    is_named = any(re.search(rb"\bsolve\b", code) for code in modules)
    return is_named and bool(table_if_any(rules, jobs=jobs))


def _default_lineup(rules: Rules, jobs: int | None) -> list[Entrant]:
    from yatzy_sim.solver.tables import table_if_any

    return [
        entrant
        for entrant in enter_all(_DEFAULT_LINEUP)
        if not entrant.description.needs_table
        or table_if_any(rules, f"Playing without {entrant.name}.", jobs)
    ]
