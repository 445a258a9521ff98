"""Playing a few games again, to see whether a bot repeats them, and warning of a bot's faults.

`check_repeats` reports what it finds. Each caller decides whether to warn or to refuse.
"""

import pickle
import random
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.random import get_state

from yatzy_sim.bots.views import POSITION
from yatzy_sim.game.rules import Rules
from yatzy_sim.plugins.entrant import BotKind, Entrant
from yatzy_sim.plugins.misspelt_boxes import misspelt_boxes
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.runtime import log
from yatzy_sim.workers.context import Group, JobContext, Setup, play_games
from yatzy_sim.workers.jobs import Workers

ROUNDING_ADVICE = "A float32 network rounds differently in batches of different sizes: use float64."

_MOST_GAMES = 1_000
_USUAL_GAMES = 32


@dataclass
class Repeats:
    """What was found by playing some games again."""

    differing: list[int]  # the indexes of the bots whose points came out differently
    games: list[int]  # the games in which they did
    generators: list[str]  # the global random generators that were used, which no seed controls
    reads: set[str]  # the fields of its views that a bot read, if it played alone


def sample_size(games: int, games_per_second: float | None = None) -> int:
    """How many games to play again: a fiftieth, or a few dozen if that takes about a second."""
    quick = min(_USUAL_GAMES, int(games_per_second or _USUAL_GAMES))
    return min(games, _MOST_GAMES, max(games // 50, quick, 2))


def start_checker(workers: Workers) -> None:
    """Get the fresh processes of `check_repeats` ready in the background, while the bots play."""
    if not all(entrant.is_built_in for entrant in workers.setup.entrants):
        workers.backend.preload(play_again, fresh=True)


def check_repeats(
    workers: Workers, group: Group, games: range, points: Ints | None = None
) -> Repeats:
    """Play the games backward in a fresh process, and compare them with how they went before.

    `points` is what `play_games` returned for them. Without it, they are first played as usual.
    """
    if points is None:
        points = workers.call(play_games, group, games)
    found = workers.backend.call(play_again, group, games[::-1], points, fresh=True)
    # A worker knows its one bot by the index 0.
    found.differing = [group[player] for player in found.differing]
    return found


def play_again(context: JobContext, group: Group, games: range, points: Ints) -> Repeats:
    """The job of `check_repeats`. Here `differing` counts the players of the group from 0."""
    before = _generator_states()
    differs = play_games(context, group, games) != points
    if _generator_states() != before:  # loading a bot may use them once, so look again
        before = _generator_states()
        play_games(context, group, games)
    return Repeats(
        differing=np.flatnonzero(differs.any(axis=(1, 2))).tolist(),
        games=(np.flatnonzero(differs.any(axis=(0, 1))) + min(games)).tolist(),
        generators=[name for name, state in _generator_states().items() if state != before[name]],
        reads=context.reads,
    )


def unrepeatable(workers: Workers, found: Repeats, games: range) -> list[int]:
    """The users' bots that are to blame for a difference. In a match, others may merely react."""
    users = [index for index in found.differing if not workers.setup.entrants[index].is_built_in]
    if len(users) < 2:
        return users
    return [index for index in users if check_repeats(workers, (index,), games).differing] or users


def warn_about_bot(workers: Workers, index: int, games: int) -> set[str]:
    """Check a sample of a bot's `games`, warn of any fault, and return the fields that it read."""
    setup, sample = workers.setup, range(sample_size(games))
    group = setup.group_of(index)
    if all(entrant.is_built_in for entrant in setup.members(group)):
        return workers.call(fields_read, group, range(1))
    found = check_repeats(workers, group, sample)
    erratic = setup.members(tuple(unrepeatable(workers, found, sample)))
    warn_of_faults(setup, group, (entrant.name for entrant in erratic))
    return found.reads


def fields_read(context: JobContext, group: Group, games: range) -> set[str]:
    """A job that plays the games, and returns the fields of its views that the bot read."""
    play_games(context, group, games)
    return context.reads


def warn_of_faults(setup: Setup, indexes: Iterable[int], unrepeatable: Iterable[str] = ()) -> None:
    """Warn of the misspelt boxes of these bots, and of the named bots that do not repeat."""
    for name in dict.fromkeys(unrepeatable):
        warnings.warn(
            f"{name} does not repeat: it played the same dice differently a second time, so its "
            "figures can change with --jobs and from run to run. It keeps state between games, "
            "has randomness of its own, or loops over a set. Keep notes on a game in view.memory, "
            f"and draw from view.rng or views.random(k). {ROUNDING_ADVICE}",
            stacklevel=2,
        )
    entrants, rules = [setup.entrants[index] for index in indexes], setup.rules
    cached = (one for one in entrants if one.kind is BotKind.CACHED and rules.grid)
    for name in dict.fromkeys(one.label or one.bot_name for one in cached):
        why = f"{rules.name} has {rules.complication}"
        log.warning(f"Note: {name} plays without `cache_moves`, because {why}.")
    for name, source in {one.label or one.bot_name: one.source for one in entrants}.items():
        for asked, meant in misspelt_boxes(source.python_code(), setup.rules).items():
            warnings.warn(
                f"{name} asks for the box {asked!r}, which {setup.rules.name} does not have, so "
                f"it never gets it. Did you mean {meant!r}?",
                stacklevel=2,
            )


def reads_opponents(bot: Entrant, reads: set[str]) -> bool:
    """True if a bot has looked for opponents. A program is sent every field, so it may not have."""
    return "opponents" in reads and bot.kind is not BotKind.PROGRAM


def note_solitaire(readers: Iterable[tuple[Entrant, set[str]]]) -> None:
    """Of bots that played alone, each with what it read, name those that looked for opponents."""
    bots = (one for one, reads in readers if reads_opponents(one, reads))
    for name in dict.fromkeys(bot.label or bot.bot_name for bot in bots):
        log.warning(
            f"Note: {name} reads its opponents' cards, but here every bot plays alone. "
            "To see it play against others, use `match`."
        )


def suggest_caching(rules: Rules, readers: Iterable[tuple[Entrant, set[str]]]) -> None:
    """Of bots that played alone, each with what it read, name those that could cache moves."""
    bots = (one for one, reads in readers if one.kind is BotKind.PLAIN and reads <= set(POSITION))
    if (names := dict.fromkeys(bot.label or bot.bot_name for bot in bots)) and not rules.grid:
        log.info(
            f"{', '.join(names)} {'reads' if len(names) == 1 else 'read'} only the position: for "
            "more speed in long runs, put `cache_moves = True` in the class."
        )


def _generator_states() -> dict[str, object]:
    return {
        "the global `random`": random.getstate(),
        "the global `numpy.random`": pickle.dumps(get_state()),
    }
