"""What is to be played, and where a job finds the players."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import numpy as np

from yatzy_sim.bots.error_messages import ErrorWriter, replay_call
from yatzy_sim.bots.parameters import Value
from yatzy_sim.bots.strategy import Bot, Strategy, ValueStrategy, games_at_once
from yatzy_sim.bots.view import View
from yatzy_sim.bots.views import States
from yatzy_sim.game import engine
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import load_rules, rules_words
from yatzy_sim.game.state import Answer, Cards, Decision
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.files import Files, is_authors
from yatzy_sim.plugins.host import Host, player_for
from yatzy_sim.solver.storage import check_listable
from yatzy_sim.solver.tables import table_for, target_table_for
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.text import command_line, shell_words
from yatzy_sim.workers.process import BotProcess

# The entrants that play together, by their places in the line-up: one, or all those of a match.
Group = tuple[int, ...]

_Result = TypeVar("_Result")

_JOB_MODULES = (
    "yatzy_sim.workers.jobs",
    "yatzy_sim.workers.repeatability",
    "yatzy_sim.workers.copies",
)


class HaltedError(Exception):
    """The job was called off."""


@dataclass(frozen=True)
class Setup:
    """What is to be played, and by whom."""

    rules: Rules
    seed: int
    entrants: tuple[Entrant, ...]
    optimum: float | None = None  # if the work needs the table

    @classmethod
    def prepare(
        cls,
        rules: Rules,
        seed: int,
        entrants: Sequence[Entrant],
        jobs: int | None = None,
        *,
        priced: bool = False,
    ) -> "Setup":
        """Make a set-up, and solve the rules first if a bot or the pricing of moves needs that."""
        for entrant in entrants:
            if entrant.description.is_value:
                check_listable(rules, f"{entrant.name} is a ValueStrategy, and so cannot play")
            if entrant.description.needs_target_table:
                target_table_for(rules, jobs=jobs)
        if not priced and not any(entrant.description.needs_table for entrant in entrants):
            return cls(rules, seed, tuple(entrants))
        table = table_for(rules, jobs=jobs)
        table.keep_policy_cache()
        return cls(rules, seed, tuple(entrants), table.expected_score)

    @property
    def is_built_in(self) -> bool:
        return all(entrant.is_built_in for entrant in self.entrants)

    def plays_on_thread(self, group: Group) -> bool:
        return all(self.entrants[place].plays_on_thread for place in group)

    def alone(self, place: int) -> "Setup":
        """The set-up of one entrant for its own process, which has its source already."""
        entrant = self.entrants[place]
        return replace(self, entrants=(entrant.with_source(entrant.source.outline()),))

    def errors(self, place: int, group: Group | None) -> ErrorWriter:
        """The writer of an entrant's errors. Without a `group`, its games cannot be replayed."""
        return ErrorWriter(self.entrants[place].name, self._replay_line(group) if group else None)

    def _replay_line(self, group: Group) -> tuple[str, str]:
        players = [self.entrants[place] for place in group]
        if all(player.spec for player in players):
            words = ["replay", *(player.spec for player in players), "--seed", self.seed, "--game"]
            rules = f" {shell_words(*rules_words(self.rules))}".rstrip()
            return f"{command_line(*words)} ", rules
        bots = ", ".join(player.expression for player in players)
        return replay_call(bots if len(group) == 1 else f"[{bots}]", self.seed, self.rules)


def seating(group: Group, game: int) -> Group:
    """[seat]: who sits there. Everyone moves one seat on with each game."""
    return tuple(group[(place - game) % len(group)] for place in range(len(group)))


class JobContext:
    """Where a job finds its bots, in whichever process it runs."""

    def __init__(
        self,
        setup: Setup,
        hosts: Mapping[int, Host] = {},
        processes: Mapping[int, BotProcess] = {},
        halt: threading.Event | None = None,
    ) -> None:
        """Each entrant that plays is in one of this process's `hosts`, or in one of `processes`."""
        self.setup = setup
        self.rules = setup.rules
        self._hosts = hosts
        self._processes = processes
        self._halt = halt or threading.Event()

    def bot(self, place: int) -> Bot:
        """The bot of an entrant that is in this process."""
        return self._hosts[place].bot(self.setup.entrants[place].arguments)

    def at_host(self, place: int, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Run `function(host, *arguments)` in the process that an entrant is in."""
        if place in self._hosts:
            return function(self._hosts[place], *arguments)
        return self._processes[place].call(function, *arguments)

    def files(self, place: int) -> Files:
        """The files that an entrant has used so far."""
        return (
            self._hosts[place].watcher.files
            if place in self._hosts
            else self._processes[place].files
        )

    def batch_size(self, group: Group) -> int:
        sizes = [games_at_once(self.bot(place)) for place in group if place in self._hosts]
        sizes += [self.setup.entrants[place].description.batch_size for place in self._processes]
        return min(max(sizes), engine.LARGEST_BATCH)

    def player(self, place: int, group: Group | None = None) -> engine.Player:
        """A bot as the engine's player. Without a `group`, its positions are from no game."""
        errors = self.setup.errors(place, group)
        if place in self._hosts:
            return self._hosts[place].player(self.setup.entrants[place].arguments, errors)
        return RemotePlayer(self._processes[place], self.setup.entrants[place].arguments, errors)

    def play(
        self,
        group: Group,
        games: range,
        watchers: Sequence[engine.Watcher] = (),
        batch_size: int = 0,
    ) -> Iterator[tuple[Group, list[Cards]]]:
        """Play in batches whose games share a seating, and yield that with each seat's cards."""
        size = batch_size or self.batch_size(group)
        for rotation in range(len(group)):
            alike = games[rotation :: len(group)]
            for first in range(0, len(alike), size):
                batch = alike[first : first + size]
                seated = seating(group, batch[0])
                players = [self.player(place, group) for place in seated]
                numbers = np.arange(batch.start, batch.stop, batch.step, dtype=np.int64)
                seen_by = (self._check_halt, *watchers)
                yield seated, engine.play(self.rules, players, self.setup.seed, numbers, seen_by)

    def _check_halt(self, decision: Decision, moves: Ints) -> None:
        """Stop between two moves if the job is called off, since a thread cannot be killed."""
        if self._halt.is_set():
            raise HaltedError


def play_games(context: JobContext, group: Group, games: range) -> None:
    """A job that plays the games and keeps nothing, to see whether a bot fails in them."""
    for _ in context.play(group, games):
        pass


class RemotePlayer:
    """Sends each decision of one batch of games over a pipe."""

    def __init__(
        self, process: BotProcess, values: Mapping[str, Value], errors: ErrorWriter
    ) -> None:
        self._process = process
        self._errors = errors
        process.errors = errors
        process.call(_begin, values, errors)

    def choose(self, decision: Decision) -> Answer:
        return self._process.call(_choose, decision)

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        self._errors.reject_box(decision, row, box)


def _begin(host: Host, values: Mapping[str, Value], errors: ErrorWriter) -> None:
    host.player(values, errors)


def _choose(host: Host, decision: Decision) -> Answer:
    assert host.latest_player
    return host.latest_player.choose(decision)


def warm_up(rules: Rules, priced: bool) -> None:
    """Load the kernels and fill the caches of play, so that no bot's clock runs meanwhile."""
    for module in _JOB_MODULES:
        import_module(module)
    load_rules()
    is_authors(Path.cwd())
    _play(_Exercise(), rules, [table_for(rules).judge] if priced else [])


def warm_up_values(rules: Rules) -> None:
    """Load the kernels that play a `ValueStrategy`."""
    _play(_ValueExercise(), rules)


def warm_up_move_cache(rules: Rules) -> None:
    """Load the kernels that look cached moves up."""
    _play(_CacheExercise(), rules)


def _play(bot: Bot, rules: Rules, watchers: Sequence[engine.Watcher] = ()) -> None:
    engine.play(rules, [player_for(bot, ErrorWriter("warm-up"))], 0, np.arange(16), watchers)


class _Exercise(Strategy):
    """Reads every field that takes a kernel, and stops rolling in some games before the others."""

    def choose_hold(self, view: View) -> Iterable[int]:
        return view.dice if view.rng.randrange(2 + view.upper_room) % 2 else ()

    def choose_box(self, view: View) -> str:
        return next(iter(view.options))


class _CacheExercise(_Exercise):
    """The same, by the position alone."""

    cache_moves = True

    def choose_hold(self, view: View) -> Iterable[int]:
        return ()


class _ValueExercise(ValueStrategy):
    """Reads the field that takes a kernel."""

    def value(self, states: States) -> Floats:
        return states.upper_room / 2
