"""What a job is given: the rules, the seed and the bots. Also the jobs that many commands share.

A job is a function `job(context, group, *arguments)`. It runs wherever its bots are: on a thread of
the command, in a bot's worker process, or on a cluster. `jobs.py` hands the jobs out.
"""

import copy
import itertools
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self, TypeVar

import numpy as np

from yatzy_sim.bots.parameters import Value
from yatzy_sim.bots.strategy import Bot, Strategy, ValueStrategy, games_at_once
from yatzy_sim.bots.view import View
from yatzy_sim.bots.views import States
from yatzy_sim.game import engine
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import load_rules, rules_arguments
from yatzy_sim.game.state import Answer, Cards, Decision
from yatzy_sim.players.error_messages import ErrorWriter, replay_call
from yatzy_sim.plugins.entrant import BotKind, Entrant
from yatzy_sim.plugins.files import Files, library_folders
from yatzy_sim.plugins.host import Host, player_for
from yatzy_sim.solver import ValuesKind
from yatzy_sim.solver.layout import LARGE_BYTES, is_within
from yatzy_sim.solver.learned.loading import StoredNetwork, network_for
from yatzy_sim.solver.planner import Planner
from yatzy_sim.solver.tables import table_for, target_table_for
from yatzy_sim.solver.values import Regrets, Values
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.text import command_line, shell_words

if TYPE_CHECKING:
    from yatzy_sim.workers.process import BotProcess

# The bots that play a game together, as indexes into the line-up. It is one bot in a
# tournament, and all of them in a match.
Group = tuple[int, ...]

_TRIAL_STEPS = (1, 4, 15, 80, 400, 1_500, 8_000)  # games

_Result = TypeVar("_Result")

_player_keys = itertools.count()


class HaltedError(Exception):
    """The job was stopped, because of Ctrl-C or because another job failed."""


@dataclass(frozen=True)
class Setup:
    """What is to be played, and by whom."""

    rules: Rules
    seed: int
    entrants: tuple[Entrant, ...]
    optimum: float | None = None  # the optimal expected score, if the work needs the table
    opponent_count: int = 0  # so many of the last bots are the opponents of each of the others
    judged_by: ValuesKind | None = None  # the values that the work evaluates moves by, if it does
    network: StoredNetwork | None = None  # the learned values, if the work or a bot needs them

    @classmethod
    def prepare(
        cls,
        rules: Rules,
        seed: int,
        entrants: Sequence[Entrant],
        jobs: int | None = None,
        *,
        judged_by: ValuesKind | None = None,
    ) -> "Setup":
        """Make a set-up. It first solves or loads the values that the work or a bot needs."""
        for entrant in entrants:
            if entrant.sheet_file:  # so that a mistake in it is refused, and is no failure in play
                from yatzy_sim.cheat_sheets.cheat_sheet import load_sheet

                load_sheet(entrant.sheet_file, rules)
            if entrant.description.needs_target_table:
                target_table_for(rules, jobs=jobs)
        optimum = network = None
        if judged_by == "exact" or any(one.description.needs_table for one in entrants):
            table = table_for(rules, jobs=jobs)
            table.keep_policy_cache()
            optimum = table.expected_score
        if judged_by == "learned" or any(one.description.needs_learned_values for one in entrants):
            network = network_for(rules)
            entrants = [
                replace(one, weights=network.digest)
                if one.description.needs_learned_values
                else one
                for one in entrants
            ]
        return cls(rules, seed, tuple(entrants), optimum, 0, judged_by, network)

    @property
    def values(self) -> Values:
        """What the work evaluates moves by."""
        assert self.judged_by
        return network_for(self.rules) if self.judged_by == "learned" else table_for(self.rules)

    @property
    def opponents(self) -> Group:
        return tuple(range(len(self.entrants) - self.opponent_count, len(self.entrants)))

    def group_of(self, index: int) -> Group:
        """A bot, followed by its opponents if there are any."""
        return index, *self.opponents

    def members(self, group: Group) -> list[Entrant]:
        return [self.entrants[index] for index in group]

    def plays_on_thread(self, group: Group) -> bool:
        return all(entrant.plays_on_thread for entrant in self.members(group))

    def plans(self, group: Group) -> bool:
        """True if a `Planner` takes part in the group's games. It is quickest in small batches."""
        has_grid, is_listable = bool(self.rules.grid), is_within(self.rules, LARGE_BYTES)
        return (
            self.judged_by == "learned"
            or bool(self.judged_by and has_grid)
            or any(
                bot.description.needs_learned_values
                or (bot.description.needs_table and has_grid)
                or (bot.kind is BotKind.VALUE and not is_listable)
                for bot in self.members(group)
            )
        )

    def alone(self, index: int) -> "Setup":
        """The set-up to send to one bot's worker, which has that bot's code already."""
        entrant = self.entrants[index]
        outline = replace(entrant, source=entrant.source.outline())
        return replace(self, entrants=(outline,), opponent_count=0)

    def errors(self, index: int, group: Group | None) -> ErrorWriter:
        """The writer of a bot's errors. With a `group`, they say how to replay the game."""
        name = self.entrants[index].name
        if not group:
            return ErrorWriter(name)
        players = self.members(group)
        if all(player.spec for player in players):
            words = ["replay", *(player.spec for player in players), "--seed", self.seed, "--game"]
            rules = f" {shell_words(*rules_arguments(self.rules))}".rstrip()
            return ErrorWriter(name, (f"{command_line(*words)} ", rules))
        bots = ", ".join(player.expression for player in players)
        call = replay_call(bots if len(group) == 1 else f"[{bots}]", self.seed, self.rules)
        return ErrorWriter(name, call)


def seating(group: Group, game: int) -> Group:
    """The group in the order of play. Everyone moves on by one seat with each game."""
    return tuple(group[(seat - game) % len(group)] for seat in range(len(group)))


def place_of(decision: Decision) -> int:
    """The place in its group of the bot that is to move, by the `seating` of the batch."""
    assert decision.cards
    return (decision.cards.seat - int(decision.cards.numbers[0])) % (1 + len(decision.opponents))


class JobContext:
    """Gives a job its bots and plays games with them, in whichever process the job runs."""

    def __init__(
        self,
        setup: Setup,
        hosts: Mapping[int, Host] = {},
        processes: Mapping[int, "BotProcess"] = {},
        halt: threading.Event | None = None,
    ) -> None:
        """Each bot that plays is in one of this process's `hosts`, or in one of `processes`."""
        self.setup = setup
        self.rules = setup.rules
        self.reads: set[str] = set()
        """The fields of their views that the bots have read in this job's games."""
        self._hosts = hosts
        self._processes = processes
        self._halt = halt or threading.Event()

    @classmethod
    def joined(cls, first: "JobContext", *opponents: "JobContext") -> "JobContext":
        """A context for the one bot of each of these contexts."""
        each = dict(enumerate((first, *opponents)))
        entrants = tuple(one.setup.entrants[0] for one in each.values())
        hosts = {index: one._hosts[0] for index, one in each.items() if one._hosts}
        processes = {index: one._processes[0] for index, one in each.items() if one._processes}
        setup = replace(first.setup, entrants=entrants, opponent_count=len(opponents))
        return cls(setup, hosts, processes)

    def bot(self, index: int) -> Bot:
        """The object of a bot that is in this process."""
        return self._hosts[index].bot(self.setup.entrants[index].arguments)

    def at_host(self, index: int, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Run `function(host, *arguments)` in the process that a bot is in."""
        if index in self._hosts:
            return function(self._hosts[index], *arguments)
        return self._processes[index].call(function, *arguments)

    def files(self, index: int) -> Files:
        """The files that a bot has used so far."""
        if index in self._hosts:
            return self._hosts[index].watcher.files
        return self._processes[index].used.hashes

    def batch_size(self, group: Group) -> int:
        """How many games the group plays side by side."""
        sizes = [games_at_once(self.bot(index)) for index in group if index in self._hosts]
        sizes += [self.setup.entrants[index].description.batch_size for index in self._processes]
        return min(
            max(sizes), Planner.batch_size if self.setup.plans(group) else engine.LARGEST_BATCH
        )

    def player(self, index: int, group: Group | None = None) -> engine.Player:
        """A bot as a player for one batch. Leave out `group` for positions that are in no game."""
        values, errors = self.setup.entrants[index].arguments, self.setup.errors(index, group)
        if index in self._hosts:
            return self._hosts[index].player(values, errors)
        return _RemotePlayer(self._processes[index], values, errors)

    def play(
        self,
        group: Group,
        games: range,
        watchers: Sequence[engine.Watcher] = (),
        *,
        regrets: Regrets | None = None,
        batch_size: int = 0,
    ) -> Iterator[tuple[Group, list[Cards]]]:
        """Play the games in batches, and yield the seating and the final cards of each batch.

        The `watchers` see every move, and `regrets` adds up what the moves of each game lose.
        """
        size = regrets.values.batch_size if regrets else batch_size or self.batch_size(group)
        seen_by: list[engine.Watcher] = [self._after_move, *watchers]
        if regrets:
            seen_by.append(regrets)
        for rotation in range(len(group)):
            same_seating = games[rotation :: len(group)]
            for first in range(0, len(same_seating), size):
                batch = same_seating[first : first + size]
                seated = seating(group, batch[0])
                players = [self.player(index, group) for index in seated]
                numbers = np.arange(batch.start, batch.stop, batch.step, dtype=np.int64)
                yield seated, engine.play(self.rules, players, self.setup.seed, numbers, seen_by)

    def _after_move(self, decision: Decision, moves: Ints) -> None:
        self.reads |= decision.reads
        if self._halt.is_set():  # a thread cannot be killed, so it has to stop by itself
            raise HaltedError


class _RemotePlayer:
    """A player whose bot is in another process. Each decision goes there over a pipe."""

    def __init__(
        self, process: "BotProcess", values: Mapping[str, Value], errors: ErrorWriter
    ) -> None:
        self._process = process
        self._errors = errors
        process.errors = errors
        self._place(Host.player, values, errors)

    def __deepcopy__(self, memo: object) -> Self:
        """A player in the same process, with its own copy of the bot's notes on the games."""
        twin = copy.copy(self)
        twin._place(_copied_player, self._key)
        return twin

    def choose(self, decision: Decision) -> Answer:
        return self._process.call(_choose, self._key, decision)

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        self._errors.reject_box(decision, row, box)

    def _place(self, make: Callable[..., engine.Player], *arguments: Any) -> None:
        self._key: int = next(_player_keys)
        self._process.call(_add_player, list(self._process.players), self._key, make, arguments)
        self._process.players[self._key] = self


def _add_player(
    host: Host, in_use: list[int], key: int, make: Callable[..., Any], arguments: tuple[Any, ...]
) -> None:
    """Add a player to the host, and drop those that the command no longer uses."""
    host.players = {one: host.players[one] for one in in_use} | {key: make(host, *arguments)}


def _copied_player(host: Host, key: int) -> engine.Player:
    return copy.deepcopy(host.players[key])


def _choose(host: Host, key: int, decision: Decision) -> Answer:
    return host.players[key].choose(decision)


def run_alone(
    host: Host, job: Callable[..., _Result], setup: Setup, arguments: tuple[Any, ...]
) -> _Result:
    """Run a job in the worker of its one bot."""
    return job(JobContext(setup, {0: host}), (0,), *arguments)


def timed(
    context: JobContext, group: Group, job: Callable[..., _Result], *arguments: Any
) -> tuple[_Result, float]:
    """A job that runs another, and returns its result with the seconds that it took."""
    started = time.perf_counter()
    result = job(context, group, *arguments)
    return result, time.perf_counter() - started


def play_games(
    context: JobContext, group: Group, games: range, watchers: Sequence[engine.Watcher] = ()
) -> Ints:
    """Play the games, and return their points as [player, box, game], the lowest game first."""
    points = np.empty((len(group), len(context.rules.boxes), len(games)), np.int16)
    for seated, seats in context.play(group, games, watchers):
        for index, cards in zip(seated, seats, strict=True):
            points[group.index(index)][:, cards.numbers - min(games[0], games[-1])] = cards.written
    return points


class TrialGames(NamedTuple):
    """A bot's first few games, and how fast it played them."""

    points: Ints  # as `play_games` returns them
    games_per_second: float

    @property
    def games(self) -> range:
        return range(self.points.shape[-1])


def trial_games(
    context: JobContext,
    group: Group,
    seconds: float,
    most: int | None = None,
    watchers: Sequence[engine.Watcher] = (),
) -> TrialGames:
    """Play games from 0 in growing steps, until a step takes `seconds` or `most` are played."""
    points = []
    for step, size in enumerate(_TRIAL_STEPS):
        first, started = sum(_TRIAL_STEPS[:step]), time.perf_counter()
        games = range(first, min(first + size, most or first + size))
        points.append(play_games(context, group, games, watchers))
        taken = time.perf_counter() - started
        if games.stop == most or (step and taken > seconds):  # the first step also loads the bot
            break
    return TrialGames(np.concatenate(points, axis=-1), len(games) / taken)


def warm_up(setup: Setup, kinds: frozenset[BotKind]) -> None:
    """Load the kernels that bots of these kinds need, so that no bot is timed for that.

    The fork server does this once, and every worker then starts with the kernels loaded.
    """
    load_rules()
    library_folders()
    used: list[Values] = [setup.network] if setup.network else []
    used += [] if setup.optimum is None else [table_for(setup.rules)]
    exercises = {BotKind.CACHED: _CachedExercise, BotKind.VALUE: _ValueExercise}
    for bot_class in [_Exercise, *(exercises[kind] for kind in kinds & exercises.keys())]:
        player = player_for(bot_class(), ErrorWriter("warm-up"))
        engine.play(setup.rules, [player], 0, np.arange(16), [one.evaluate_moves for one in used])


class _Exercise(Strategy):
    """Reads each field that a kernel computes, and stops rolling sooner in some games."""

    def choose_hold(self, view: View) -> Iterable[int]:
        return view.dice if view.rng.randrange(2 + view.upper_room) % 2 else ()

    def choose_box(self, view: View) -> str:
        return next(iter(view.options))


class _CachedExercise(_Exercise):
    """Makes the kernels of the move cache run."""

    cache_moves = True

    def choose_hold(self, view: View) -> Iterable[int]:
        return ()


class _ValueExercise(ValueStrategy):
    """Makes the kernels that play a `ValueStrategy` run."""

    def value(self, states: States) -> Floats:
        return states.upper_room / 2
