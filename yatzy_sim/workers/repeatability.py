"""Playing a few games again, to see whether a bot repeats them and asks only for real boxes.

`check_repeats` reports what it finds. Each caller decides whether to warn or to refuse.
"""

import difflib
import pickle
import random
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import get_state

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.strategy import Strategy
from yatzy_sim.bots.view import View
from yatzy_sim.bots.views import POSITION
from yatzy_sim.game import engine
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import built_in_names, load_rules
from yatzy_sim.plugins.entrant import BotKind, Entrant
from yatzy_sim.plugins.host import Host, player_for
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import plain_name
from yatzy_sim.workers.context import Group, JobContext, Setup, play_games
from yatzy_sim.workers.jobs import Workers

ROUNDING_ADVICE = "A float32 network rounds differently in batches of different sizes: use float64."

_MOST_GAMES = 1_000
_USUAL_GAMES = 32


@dataclass
class Repeats:
    """What was found by playing some games again."""

    differing: list[int]  # the indexes of the entrants whose points came out differently
    games: list[int]  # the games in which they did
    generators: list[str]  # the global random generators that were used, which no seed controls
    near_misses: list[str]  # a warning for each box name that is almost, but not quite, right
    reads: set[str]  # the fields of its views that a bot read, if it played alone

    def is_clean(self) -> bool:
        return not (self.differing or self.generators)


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
    found = workers.backend.call(
        play_again, group, games[::-1], points, fresh=True, is_good=Repeats.is_clean
    )
    # A worker knows its one entrant by the index 0.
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
        near_misses=_near_misses(context, group, games[:2]),
        reads=context.reads,
    )


def unrepeatable(workers: Workers, found: Repeats, games: range) -> list[int]:
    """The users' bots that are to blame for a difference. In a match, others may merely react."""
    users = [index for index in found.differing if not workers.setup.entrants[index].is_built_in]
    if len(users) < 2:
        return users
    return [index for index in users if check_repeats(workers, (index,), games).differing] or users


def warn_about_bot(workers: Workers, index: int, games: int) -> None:
    """Check a sample of the `games` that one bot plays alone, and warn of whatever is found."""
    entrant = workers.setup.entrants[index]
    if entrant.is_built_in:
        reads = workers.call(fields_read, (index,), range(1))
    else:
        found = check_repeats(workers, (index,), range(sample_size(games)))
        warn_of_faults([entrant.name] if found.differing else [], found.near_misses)
        reads = found.reads
    note_solitaire([(entrant, reads)])


def fields_read(context: JobContext, group: Group, games: range) -> set[str]:
    """A job that plays the games, and returns the fields of its views that the bot read."""
    play_games(context, group, games)
    return context.reads


def warn_of_faults(unrepeatable: Iterable[str], near_misses: Iterable[str]) -> None:
    """Warn of the bots, by name, that do not repeat, and of box names that are nearly right."""
    for name in dict.fromkeys(unrepeatable):
        warnings.warn(
            f"{name} does not repeat: it played the same dice differently a second time, so its "
            "figures can change with --jobs and from run to run. It keeps state between games, "
            "has randomness of its own, or loops over a set. Keep notes on a game in view.memory, "
            f"and draw from view.rng or views.random(k). {ROUNDING_ADVICE}",
            stacklevel=2,
        )
    for warning in dict.fromkeys(near_misses):
        warnings.warn(warning, stacklevel=2)


def note_solitaire(readers: Iterable[tuple[Entrant, set[str]]]) -> None:
    """Of bots that played alone, each with what it read, name those that looked for opponents."""
    # A program is sent every field, so there is no telling what it reads.
    bots = (one for one, reads in readers if "opponents" in reads and one.kind != BotKind.PROGRAM)
    for name in dict.fromkeys(bot.label or bot.bot_name for bot in bots):
        log.warning(
            f"Note: {name} reads its opponents' cards, but here every bot plays alone. "
            "To see it play against others, use `match`."
        )


def suggest_caching(readers: Iterable[tuple[Entrant, set[str]]]) -> None:
    """Of bots that played alone, each with what it read, name those that could cache moves."""
    bots = (one for one, reads in readers if one.kind is BotKind.PLAIN and reads <= set(POSITION))
    if names := dict.fromkeys(bot.label or bot.bot_name for bot in bots):
        log.info(
            f"{', '.join(names)} {'reads' if len(names) == 1 else 'read'} only the position: for "
            "more speed in long runs, put `cache_moves = True` in the class."
        )


def _generator_states() -> dict[str, object]:
    return {
        "the global `random`": random.getstate(),
        "the global `numpy.random`": pickle.dumps(get_state()),
    }


def _near_misses(context: JobContext, group: Group, games: range) -> list[str]:
    found = []
    for index, entrant in zip(group, context.setup.members(group), strict=True):
        if entrant.kind.is_plain and not entrant.is_built_in:
            found += context.at_host(index, _watch_names, context.setup.alone(index), games)
    return found


def _watch_names(host: Host, setup: Setup, games: range) -> list[str]:
    (entrant,) = setup.entrants
    bot = host.bot(entrant.arguments)
    assert isinstance(bot, Strategy)
    watcher, errors = NameWatcher(bot), replace(setup.errors(0, None), in_worker=True)
    with suppress(StrategyError):  # it played these games well, so our watching is at fault
        player = player_for(watcher, errors, host.heartbeat)
        engine.play(setup.rules, [player], setup.seed, np.array(games))
    return [
        f"{entrant.label or entrant.bot_name} asks for the box {asked!r}, which {setup.rules.name} "
        f"does not have, so it never gets it. Did you mean {meant!r}?"
        for asked, meant in watcher.near_misses(setup.rules).items()
    ]


class NameWatcher(Strategy):
    """Wraps a bot, and records each name that it looks up in a view or compares with a box."""

    def __init__(self, bot: Strategy) -> None:
        self._bot = bot
        self._asked: set[str] = set()

    def choose_hold(self, view: View) -> Iterable[int]:
        return self._bot.choose_hold(self._watched(view))

    def choose_box(self, view: View) -> str:
        box = self._bot.choose_box(self._watched(view))
        return str(box) if isinstance(box, _Name) else box

    def near_misses(self, rules: Rules) -> dict[str, str]:
        """Map each misspelt name to the likely box. Names from other rule sets are not reported."""
        return {
            name: nearest
            for name in sorted(self._asked.difference(rules.boxes))
            for nearest in difflib.get_close_matches(plain_name(name), rules.boxes, n=1)
            if nearest not in self._asked
            and not any(name in load_rules(other).boxes for other in built_in_names())
        }

    def _watched(self, view: View) -> View:
        vars(view).update(
            open=tuple(_Name.of(box, self._asked) for box in view.open),
            options=_Boxes(view.options, self._asked),
            card=_Boxes(view.card, self._asked),
        )
        return view


def _record(name: object, asked: set[str]) -> None:
    if type(name) is str:  # the bot's own text, and not a name that it took from a view
        asked.add(name)


class _Name(str):
    """A box's name that records what it is compared with."""

    asked: set[str]

    @classmethod
    def of(cls, box: str, asked: set[str]) -> "_Name":
        name = cls(box)
        name.asked = asked
        return name

    def __eq__(self, other: object) -> bool:
        _record(other, self.asked)
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class _Boxes(Mapping[str, int]):
    """A mapping from boxes to points that records the keys that are looked up."""

    def __init__(self, points: Mapping[str, int], asked: set[str]) -> None:
        self._points = points
        self._asked = asked

    def __getitem__(self, box: Any) -> int:
        _record(box, self._asked)
        return self._points[str(box)]

    def __iter__(self) -> Iterator[str]:
        return (_Name.of(box, self._asked) for box in self._points)

    def __len__(self) -> int:
        return len(self._points)
