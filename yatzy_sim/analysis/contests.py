"""Tournaments, where each bot plays the same games alone, and matches, where they share a table."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.plugins.entrants import Entrant, Lineup, enter_all
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out
from yatzy_sim.support.numbers import DEFAULT_GAMES, DEFAULT_TIMEOUT, game_count, seed_number

if TYPE_CHECKING:
    from yatzy_sim.analysis.run import Run
    from yatzy_sim.harness.manifest import Kind

MAX_ENTRANTS = 256
MAX_PLAYERS = 6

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

    `strategies` lists names, files, classes and instances, or maps labels to them. A run that is
    already in `out` is continued. Without `out`, the run lasts until Python exits.
    """
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    entrants = enter_all(strategies, plugins, timeout) or _default_lineup(rules, jobs)
    check_lineup(entrants)
    how: dict[str, Any] = {"jobs": jobs, "timeout": timeout, "scheduler": scheduler}
    return play("tournament", rules, seed, entrants, games, out, luck_adjust=luck_adjust, **how)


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
    """Seat two to six bots at one table. They see each other's cards, and the seats rotate."""
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    entrants = enter_all(strategies, plugins, timeout)
    if not 2 <= len(entrants) <= MAX_PLAYERS:
        raise InputError(f"A match takes 2 to {MAX_PLAYERS} players, not {len(entrants)}.")
    # One bot may take several seats, but two bots may not share a name.
    distinct = {(bot.name, bot.identity(), *bot.values.items()): bot for bot in entrants}
    check_lineup(list(distinct.values()))
    how: dict[str, Any] = {"jobs": jobs, "timeout": timeout, "scheduler": scheduler}
    return play("match", rules, seed, entrants, games, out, **how)


def play(
    kind: "Kind",
    rules: Rules,
    seed: int,
    entrants: Sequence[Entrant],
    games: int,
    out: Out,
    **how: Any,
) -> "Run":
    """The slow imports wait until here, so that a mistake in the input is reported at once."""
    from yatzy_sim.analysis.run import load_run
    from yatzy_sim.harness.bench import Setup
    from yatzy_sim.harness.runner import play_run

    return load_run(play_run(kind, Setup(rules, seed, tuple(entrants)), games, out, **how))


def check_lineup(entrants: Sequence[Entrant]) -> None:
    if len(entrants) > MAX_ENTRANTS:
        raise InputError(f"A run takes at most {MAX_ENTRANTS} entrants, not {len(entrants):,}.")
    name, count = Counter(entrant.name for entrant in entrants).most_common(1)[0]
    if count > 1:
        first, second, *_ = (entrant for entrant in entrants if entrant.name == name)
        example = (
            f"old={first.spec} new={second.spec}"
            if first.spec and second.spec
            else f'{{"old": {first.code}, "new": {second.code}}}'
        )
        raise InputError(f"Two entrants are called {name}. Give them labels, as in: {example}")


def _default_lineup(rules: Rules, jobs: int | None) -> list[Entrant]:
    from yatzy_sim.solver.tables import prices_if_any

    return [
        entrant
        for entrant in enter_all(_DEFAULT_LINEUP)
        if not entrant.needs_table or prices_if_any(rules, f"Playing without {entrant.name}.", jobs)
    ]
