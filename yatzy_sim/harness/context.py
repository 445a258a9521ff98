"""What is to be played, and where a job finds the players."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from yatzy_sim.bots.error_messages import ErrorWriter, replay_call
from yatzy_sim.bots.strategy import Bot, games_at_once
from yatzy_sim.game import engine
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import rules_words
from yatzy_sim.game.state import Cards, Decision
from yatzy_sim.harness.remote_player import RemotePlayer
from yatzy_sim.plugins.authors_files import Files
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.host import Host
from yatzy_sim.plugins.process import BotProcess
from yatzy_sim.solver.cache import check_listable
from yatzy_sim.solver.tables import table_for, target_table_for
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.text import command_line, shell_words

# The entrants that play together, by their places in the line-up: one, or all those of a match.
Party = tuple[int, ...]

_Result = TypeVar("_Result")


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
        table.keep_book()
        return cls(rules, seed, tuple(entrants), table.expected_score)

    @property
    def is_built_in(self) -> bool:
        return all(entrant.is_built_in for entrant in self.entrants)

    def is_trusted(self, party: Party) -> bool:
        return all(self.entrants[place].is_trusted for place in party)

    def alone(self, place: int) -> "Setup":
        """The set-up of one entrant for its own process, which has its source already."""
        entrant = self.entrants[place]
        return replace(self, entrants=(entrant.with_source(entrant.source.outline()),))

    def errors(self, place: int, party: Party | None) -> ErrorWriter:
        """The writer of an entrant's errors. Without a `party`, its games cannot be replayed."""
        return ErrorWriter(self.entrants[place].name, self._replay_line(party) if party else None)

    def _replay_line(self, party: Party) -> tuple[str, str]:
        players = [self.entrants[place] for place in party]
        if all(player.spec for player in players):
            words = ["replay", *(player.spec for player in players), "--seed", self.seed, "--game"]
            rules = f" {shell_words(*rules_words(self.rules))}".rstrip()
            return f"{command_line(*words)} ", rules
        bots = ", ".join(player.expression for player in players)
        return replay_call(bots if len(party) == 1 else f"[{bots}]", self.seed, self.rules)


def seating(party: Party, game: int) -> Party:
    """[seat]: who sits there. Everyone moves one seat on with each game."""
    return tuple(party[(place - game) % len(party)] for place in range(len(party)))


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

    def batch_size(self, party: Party) -> int:
        sizes = [games_at_once(self.bot(place)) for place in party if place in self._hosts]
        sizes += [self.setup.entrants[place].description.batch_size for place in self._processes]
        return min(max(sizes), engine.LARGEST_BATCH)

    def player(self, place: int, party: Party | None = None) -> engine.Player:
        """A bot as the engine's player. Without a `party`, its positions are from no game."""
        errors = self.setup.errors(place, party)
        if place in self._hosts:
            return self._hosts[place].player(self.setup.entrants[place].arguments, errors)
        return RemotePlayer(self._processes[place], self.setup.entrants[place].arguments, errors)

    def play(
        self,
        party: Party,
        games: range,
        watchers: Sequence[engine.Watcher] = (),
        batch_size: int = 0,
    ) -> Iterator[tuple[Party, list[Cards]]]:
        """Play in batches whose games share a seating, and yield that with each seat's cards."""
        size = batch_size or self.batch_size(party)
        for rotation in range(len(party)):
            alike = games[rotation :: len(party)]
            for first in range(0, len(alike), size):
                batch = alike[first : first + size]
                seated = seating(party, batch[0])
                players = [self.player(place, party) for place in seated]
                numbers = np.arange(batch.start, batch.stop, batch.step, dtype=np.int64)
                seen_by = (self._check_halt, *watchers)
                yield seated, engine.play(self.rules, players, self.setup.seed, numbers, seen_by)

    def _check_halt(self, decision: Decision, moves: Ints) -> None:
        """Stop between two moves if the job is called off, since a thread cannot be killed."""
        if self._halt.is_set():
            raise HaltedError


def play_games(context: JobContext, party: Party, games: range) -> None:
    """A job that plays the games and keeps nothing, to see whether a bot fails in them."""
    for _ in context.play(party, games):
        pass
