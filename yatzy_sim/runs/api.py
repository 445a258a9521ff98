"""`tournament` and `match`: checking what is asked, and playing it into a run."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from yatzy_sim.game.limits import DEFAULT_GAMES, MAX_PLAYERS, game_count, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.lineup.entering import Lineup, enter_all, labelled
from yatzy_sim.lineup.registry import Folders
from yatzy_sim.lineup.submissions import Field, enter_field
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.store.stored_bots import argument_in
from yatzy_sim.support.arguments import (
    DEFAULT_TIMEOUT,
    JobOptions,
    shared_arguments,
    time_limit,
)
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out, as_path
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import shell_words

if TYPE_CHECKING:
    from yatzy_sim.runs.run import Run
    from yatzy_sim.store.manifest import Manifest
    from yatzy_sim.store.records import EntrantRecord

_DEFAULT_LINEUP = ("greedy", "bonus-pace", "optimal")

MAX_ENTRANTS = 256


@shared_arguments
def tournament(
    strategies: Lineup = (),
    *,
    games: int | None = None,
    seed: int | None = None,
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
    store_code: bool = True,
) -> "Run":
    """Play every bot through the same games, each bot alone, and store the results.

    Args:
        strategies: One bot, a list of bots, or a dict from labels to bots. A bot is a name or file
            as on the command line, a class or an instance. A folder enters every submission in it.
            By default greedy, bonus-pace and optimal play. But if `out` is a stored run, its own
            bots play, with its own settings.
        games: How many games to play. By default 100,000, or with no bots those of the stored run.
        seed: The seed of the dice. By default 0, or with no bots that of the stored run.
        out: The run's folder. A run that is there already is continued. By default, a temporary
            folder that lasts until Python exits.
        keep_going: If a bot fails, list it in the run's `failures` and let the others play on.
        budget: The most seconds of processor time that a user's bot may use in the whole run.
        replace_changed: Play the games of a stored run again for the bots that have changed, and
            give the bots that have failed another try.

    Returns:
        The stored run. It prints as its leaderboard.

    Raises:
        InputError: An argument is wrong, or `out` holds a different run.
        StrategyError: A bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import tournament
        >>> run = tournament(["greedy", "bonus-pace"], games=1_000)
        >>> run.summary()[["name", "mean"]].round()
                 name   mean
        0      greedy  136.0
        1  bonus-pace  236.0
    """
    strategies = list(strategies) if isinstance(strategies, Iterator) else strategies
    if not labelled(strategies) and out is not None and (stored := _stored_tournament(out)):
        from yatzy_sim.runs.run import load_run
        from yatzy_sim.store.manifest import ContestRecord

        games = stored.games if games is None else games
        seed = stored.seed if seed is None else seed
        rules, luck_adjust = rules or stored.rules, luck_adjust or stored.luck_adjust
        was = stored.contest or ContestRecord()
        keep_going, replace_changed = (
            keep_going or was.keep_going,
            replace_changed or was.replace_changed,
        )
        budget = was.budget if budget is None else budget
        timeout = was.timeout if timeout == DEFAULT_TIMEOUT else timeout
        strategies = _stored_lineup(Path(out), stored, game_count(games), replace_changed)
        if not strategies:
            return load_run(out)
    games = game_count(DEFAULT_GAMES if games is None else games)
    seed, rules = seed_number(0 if seed is None else seed), load_rules(rules)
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

    # These imports are slow, so they come after the input has been checked.
    from yatzy_sim.runs.measure import luck_values
    from yatzy_sim.runs.run import load_run
    from yatzy_sim.runs.runner import play_run
    from yatzy_sim.store.manifest import ContestRecord
    from yatzy_sim.workers.context import Setup
    from yatzy_sim.workers.jobs import Workers

    contest = None
    if keep_going or budget or replace_changed or field.has_folder:
        contest = ContestRecord(
            field.words, keep_going, budget, replace_changed, field.has_folder, timeout
        )
    if keep_going:
        field.refuse_unfit(partial(Setup.prepare, rules, seed, jobs=jobs))
    # A contest's bot that calls `solve` must not pay for the solving out of its own time.
    judged_by = luck_values(rules, luck_adjust, jobs)
    if contest is not None and _is_table_wanted(field, rules, jobs):
        judged_by = "exact"
    with Workers(field.entrants, rules, seed, options, judged_by=judged_by) as workers:
        path = play_run(
            workers,
            "tournament",
            games,
            out,
            luck_adjust=luck_adjust,
            contest=contest,
            unloaded=field.unloaded,
            store_code=store_code,
        )
    return load_run(path)


def _stored_tournament(out: str | os.PathLike[str]) -> "Manifest | None":
    """The description of the tournament in a folder, or None if the folder has no run."""
    from yatzy_sim.store.manifest import read_manifest
    from yatzy_sim.store.records import MANIFEST

    folder = as_path(out, "out")
    if not os.path.isfile(folder / MANIFEST):  # noqa: PTH113 (Path's own can raise)
        return None
    stored = read_manifest(folder)
    if stored.command_name != "tournament":
        how = stored.command(folder) or "the call that made it"
        raise InputError(
            f"{folder} holds a different run: it is a {stored.command_name}, not a tournament. "
            f"To continue it: {how}"
        )
    return stored


def _stored_lineup(folder: Path, stored: "Manifest", games: int, replace_changed: bool) -> Lineup:
    """The bots of a stored run, except objects from Python that have all their games."""
    from yatzy_sim.store.parts import find_parts

    contest = stored.contest
    if contest and contest.has_folder and contest.lineup and any(map(_is_there, stored.strategies)):
        return contest.lineup
    lineup = {}
    for record in stored.strategies:
        argument = record.argument if replace_changed else argument_in(folder, record)
        argument = argument or (record.submission if record.failure else None)
        if record.failure and record.submission and not _is_there(record):
            continue
        if argument and not record.withdrawn:
            if record.stored and argument != record.argument:
                log.info(f"{record.name} plays from the run's copy, not from its present files.")
            lineup[record.name] = argument
        elif (
            stored.is_ranked(record)
            and sum(len(part.games) for part in find_parts(folder, stored, record.folder)[0])
            < games
        ):
            raise InputError(
                f"{record.name} played in {folder} as an object from Python, so it cannot be "
                "found from the run. Give the object to `tournament`, with the run's settings."
            )
    return lineup


def _is_there(record: "EntrantRecord") -> bool:
    """True if the file or folder that was handed in still exists."""
    return os.path.exists(record.submission_path or "")  # noqa: PTH110 (Path's own can raise)


def _is_table_wanted(field: Field, rules: Rules, jobs: int | None) -> bool:
    """True if a bot's code mentions `solve` and the table can be built without asking."""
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


@shared_arguments
def match(
    strategies: Lineup,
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
    store_code: bool = True,
) -> "Run":
    """Play two to six bots against each other, and count the wins.

    Each bot rolls its own dice and sees the others' cards. The seats rotate from game to game.

    Args:
        strategies: A list of bots, or a dict from labels to bots. A bot is a name or file as on the
            command line, a class or an instance. One bot may take several seats.
        out: The run's folder. A run that is there already is continued. By default, a temporary
            folder that lasts until Python exits.

    Returns:
        The stored run. It prints as its leaderboard.

    Raises:
        InputError: An argument is wrong, or `out` holds a different run.
        StrategyError: A bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import match
        >>> match(["greedy", "bonus-pace"], games=1_000).summary()["win_share"].round(1).tolist()
        [0.0, 1.0]
    """
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    entrants = enter_all(strategies, plugins, timeout)
    if not 2 <= len(entrants) <= MAX_PLAYERS:
        more = " To rate more bots, use `league`, which plays every pair." if entrants[1:] else ""
        raise InputError(f"A match takes 2 to {MAX_PLAYERS} players, not {len(entrants)}.{more}")
    # One bot may take several seats, but two bots may not share a name.
    distinct = {(bot.name, bot.identity, *bot.values.items()): bot for bot in entrants}
    check_lineup(list(distinct.values()))
    options = JobOptions(jobs, timeout, scheduler)

    # These imports are slow, so they come after the input has been checked.
    from yatzy_sim.runs.measure import luck_values
    from yatzy_sim.runs.run import load_run
    from yatzy_sim.runs.runner import play_run
    from yatzy_sim.workers.jobs import Workers

    judged_by = luck_values(rules, luck_adjust, jobs)
    with Workers(entrants, rules, seed, options, judged_by=judged_by) as workers:
        path = play_run(
            workers, "match", games, out, luck_adjust=luck_adjust, store_code=store_code
        )
    return load_run(path)


def check_lineup(entrants: Sequence[Entrant], unloaded: Sequence[str] = ()) -> None:
    names = [*(entrant.name for entrant in entrants), *unloaded]
    if len(names) > MAX_ENTRANTS:
        raise InputError(f"A run takes at most {MAX_ENTRANTS} bots, not {len(names):,}.")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        first, second, *_ = (entrant for entrant in entrants if entrant.name == name)
        example = (
            shell_words(f"old={first.spec}", f"new={second.spec}")
            if first.spec and second.spec
            else f'{{"old": {first.expression}, "new": {second.expression}}}'
        )
        raise InputError(f"Two bots are called {name}. Give them labels, as in: {example}")
