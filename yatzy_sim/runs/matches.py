"""Matches, in which bots share a table."""

from typing import TYPE_CHECKING

from yatzy_sim.game.limits import DEFAULT_GAMES, MAX_PLAYERS, game_count, seed_number
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.plugins.entering import Lineup, enter_all
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.runs.lineup import check_lineup
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from yatzy_sim.runs.run import Run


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
    options = JobOptions(jobs, timeout, scheduler)

    # Late, so that a mistake in the input is reported at once.
    from yatzy_sim.harness.context import Setup
    from yatzy_sim.runs.playing import play_run
    from yatzy_sim.runs.run import load_run

    return load_run(
        play_run("match", Setup.prepare(rules, seed, entrants, jobs), games, out, options)
    )
