"""Tournaments, where each bot plays the same games alone, and matches, where they share a table."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from yatzy_sim.game.limits import DEFAULT_GAMES, MAX_PLAYERS, game_count, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.plugins.entrants import Entrant, Lineup, enter_all
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from yatzy_sim.runs.manifest import Kind
    from yatzy_sim.runs.run import Run

MAX_ENTRANTS = 256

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
) -> "Run":
    """Play every strategy through the same seeded games.

    Args:
        strategies: Names or files as on the command line, classes or instances; or a dict from
            labels to those. By default greedy, bonus-pace and optimal.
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

    Returns:
        The stored run.

    Raises:
        InputError: An argument is wrong, or `out` holds a different run.
        StrategyError: A bot failed. The message says where, and how to see it again.
    """
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    entrants = enter_all(strategies, plugins, timeout) or _default_lineup(rules, jobs)
    check_lineup(entrants)
    options = JobOptions(jobs, timeout, scheduler)
    return _play("tournament", rules, seed, entrants, games, out, options, luck_adjust)


def match(
    strategies: Lineup,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike = None,
    out: Out = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
    scheduler: str | None = None,
) -> "Run":
    """Seat two to six bots at one table. They see each other's cards, and the seats rotate.

    Args:
        strategies: Names or files as on the command line, classes or instances; or a dict from
            labels to those.
        games: How many games to play, from game 0.
        seed: Picks the dice.
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        out: The run's folder. A run that is there is continued. By default, a temporary folder that
            lasts until Python exits.
        jobs: How many cores to use; by default all.
        timeout: The most seconds that one call to a user's bot may take.
        plugins: Folders of bots to know by name.
        scheduler: The address of a Dask scheduler whose workers are to play.

    Returns:
        The stored run.

    Raises:
        InputError: An argument is wrong, or `out` holds a different run.
        StrategyError: A bot failed. The message says where, and how to see it again.
    """
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    entrants = enter_all(strategies, plugins, timeout)
    if not 2 <= len(entrants) <= MAX_PLAYERS:
        raise InputError(f"A match takes 2 to {MAX_PLAYERS} players, not {len(entrants)}.")
    # One bot may take several seats, but two bots may not share a name.
    distinct = {(bot.name, bot.identity, *bot.values.items()): bot for bot in entrants}
    check_lineup(list(distinct.values()))
    return _play("match", rules, seed, entrants, games, out, JobOptions(jobs, timeout, scheduler))


def _play(
    kind: "Kind",
    rules: Rules,
    seed: int,
    entrants: Sequence[Entrant],
    games: int,
    out: Out,
    options: JobOptions,
    luck_adjust: bool = False,
) -> "Run":
    """Play a run and open it. Imports late, so that a mistake in the input is reported at once."""
    from yatzy_sim.harness.context import Setup
    from yatzy_sim.runs.run import load_run
    from yatzy_sim.runs.runner import play_run

    setup = Setup.prepare(rules, seed, entrants, options.jobs, priced=luck_adjust)
    return load_run(play_run(kind, setup, games, out, options, luck_adjust=luck_adjust))


def check_lineup(entrants: Sequence[Entrant]) -> None:
    if len(entrants) > MAX_ENTRANTS:
        raise InputError(f"A run takes at most {MAX_ENTRANTS} entrants, not {len(entrants):,}.")
    name, count = Counter(entrant.name for entrant in entrants).most_common(1)[0]
    if count > 1:
        first, second, *_ = (entrant for entrant in entrants if entrant.name == name)
        example = (
            f"old={first.spec} new={second.spec}"
            if first.spec and second.spec
            else f'{{"old": {first.expression}, "new": {second.expression}}}'
        )
        raise InputError(f"Two entrants are called {name}. Give them labels, as in: {example}")


def _default_lineup(rules: Rules, jobs: int | None) -> list[Entrant]:
    from yatzy_sim.solver.tables import table_if_any

    return [
        entrant
        for entrant in enter_all(_DEFAULT_LINEUP)
        if not entrant.description.needs_table
        or table_if_any(rules, f"Playing without {entrant.name}.", jobs)
    ]
