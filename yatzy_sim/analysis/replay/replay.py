"""Showing a game again, of bots that are named, of a stored run or of a game file."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, overload

from yatzy_sim.analysis.replay.game_file import read_game
from yatzy_sim.analysis.replay.playing import OnFailure, play_again
from yatzy_sim.analysis.replay.replayed import Replay, Replays
from yatzy_sim.analysis.replay.stored import RunGames
from yatzy_sim.game.limits import DEFAULT_SEED, MAX_GAMES, check_player_count, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.harness.context import Setup
from yatzy_sim.plugins.entering import Lineup, enter_all
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.registry import Folders, Registry
from yatzy_sim.runs.manifest import MANIFEST
from yatzy_sim.runs.run import Run, load_run
from yatzy_sim.solver.tables import table_if_any
from yatzy_sim.support.errors import InputError, check_type
from yatzy_sim.support.numbers import DefaultInt, whole_number

MAX_WORST = 100


@overload
def replay(strategies: Lineup | Run, *, worst: None = None, **options: Any) -> Replay: ...
@overload
def replay(strategies: Lineup | Run, *, worst: int, **options: Any) -> Replays: ...
def replay(  # type: ignore[misc]
    strategies: Lineup | Run,
    *,
    game: int = 0,
    seed: int = DEFAULT_SEED,
    rules: RulesLike = None,
    plugins: Folders = (),
    on_failure: OnFailure = None,
    worst: int | None = None,
    entrant: str | None = None,
) -> Replay | Replays:
    """Play one game of a tournament, or with several strategies one of their match.

    Args:
        strategies: Names or files as on the command line, classes or instances; or a dict from
            labels to those. Or a stored run or its folder, which has the bots, seed and rules.
            Or the path of a game file.
        game: Which game, from 0.
        seed: Picks the dice.
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        plugins: Folders of bots to know by name.
        on_failure: If a bot fails, this is given the game up to there before the error is raised.
        worst: Show so many of a stored run's worst games, in place of `game`.
        entrant: Whose games of a stored run to show; by default the first's, or a sweep's best's.

    Returns:
        The game, with each move priced if the table is at hand; or with `worst`, the games.

    Raises:
        InputError: An argument is wrong, or a stored run's bot has changed.
        StrategyError: A bot failed. The message says where, and how to see it again.
    """
    is_seed_given = not isinstance(seed, DefaultInt)
    game, seed = whole_number(game, "The game", 0, MAX_GAMES - 1), seed_number(seed)
    if worst is not None:
        worst = whole_number(worst, "The number of worst games", 1, MAX_WORST)
        if game:
            raise InputError("Choose one of --game and --worst.")
    check_type(entrant, str | None, "entrant", "a name")
    check_type(on_failure, Callable | None, "on_failure", "a function")
    if file := _game_file(strategies, plugins):
        if game or seed or worst or entrant:
            raise InputError(f"{file} is one game with its own dice. Only --rules can go with it.")
        return _written_game(file, rules)
    run = _stored_run(strategies, plugins, is_needed=worst is not None or entrant is not None)
    if run is None:
        assert not isinstance(strategies, Run)
        setup = _setup(load_rules(rules), seed, enter_all(strategies, plugins))
        return play_again(setup, game, on_failure)

    if (is_seed_given and seed != run.seed) or (
        rules is not None and load_rules(rules) != run.rules
    ):
        raise InputError(
            f"{run.path} was played under {run.rules.name} with seed {run.seed}. "
            "Leave out --rules and --seed, or name the bot itself."
        )
    stored = RunGames(run, entrant)
    numbers = [game] if worst is None else stored.worst(worst)
    setup = _setup(run.rules, run.seed, stored.entrants(numbers[0]))
    games = [stored.check(play_again(setup, number, on_failure)) for number in numbers]
    return games[0] if worst is None else Replays(stored.name, stored.ranked_by, games)


def _setup(rules: Rules, seed: int, entrants: list[Entrant]) -> Setup:
    check_player_count(len(entrants))
    setup = Setup.prepare(rules, seed, entrants)
    table_if_any(rules, "The moves are not priced.")
    return setup


def _stored_run(given: object, plugins: Folders, *, is_needed: bool) -> Run | None:
    """The run that is given, if any. A bot's name means the bot, although a run may have it too."""
    if isinstance(given := _only(given), Run):
        return given
    path = _path(given)
    is_run = path and os.path.isfile(Path(path, MANIFEST))  # noqa: PTH113 (Path's own can raise)
    if is_run and (is_needed or not Registry(plugins).knows(path)):
        return load_run(path)
    if is_needed:
        raise InputError("--worst and --entrant are for a stored run. Name its folder, and no bot.")
    return None


def _game_file(given: object, plugins: Folders) -> Path | None:
    """The game file that is given, if any: a file that is no bot, or what looks like one."""
    path = _path(given)
    is_file = os.path.isfile(path) or re.fullmatch(r"(?i)[^:=]*\.txt", path)  # noqa: PTH113
    is_game = is_file and not path.lower().endswith(".py") and not Registry(plugins).knows(path)
    return Path(path) if is_game else None


def _written_game(file: Path, rules: RulesLike) -> Replay:
    game, names = read_game(file, rules)
    return Replay(
        game.rules,
        seed=None,
        game=None,
        names=names,
        seats=list(range(len(names))),
        totals=[int(cards.total()[0]) for cards in game.cards],
        bonuses=[int(cards.bonus()[0]) for cards in game.cards],
        steps=game.steps,
        file=str(file),
        finished=not game.decision,
    )


def _only(given: object) -> object:
    return given[0] if isinstance(given, list | tuple) and len(given) == 1 else given


def _path(given: object) -> str:
    return os.fspath(one) if isinstance(one := _only(given), str | os.PathLike) else ""
