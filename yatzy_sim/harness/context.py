"""What a worker is told, and the bots that it builds from that."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from yatzy_sim.bots.error_messages import ErrorWriter
from yatzy_sim.bots.players import (
    BEATS,
    GAME,
    HEARTBEAT_SIZE,
    INSIDE,
    PLAYER,
    TURN,
    Heartbeat,
    player_for,
)
from yatzy_sim.bots.strategy import Bot
from yatzy_sim.game import engine
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import load_rules
from yatzy_sim.game.state import Cards, Decision
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.solver.tables import table_for
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.text import command_line

# The entrants at one table, by their places in the line-up: one alone, or all those of a match.
Party = tuple[int, ...]

_LARGEST_BATCH = 1_000_000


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
        if not priced and not any(entrant.needs_table for entrant in entrants):
            return cls(rules, seed, tuple(entrants))
        table = table_for(rules, jobs=jobs)
        table.keep_book()
        return cls(rules, seed, tuple(entrants), table.expected_score)

    def is_trusted(self, party: Party) -> bool:
        return all(self.entrants[player].is_trusted for player in party)

    def replay_line(self, party: Party, game: int) -> str:
        players = [self.entrants[player] for player in party]
        usual_rules = self.rules == load_rules()
        if all(player.spec for player in players):
            options = ["--seed", self.seed, "--game", game]
            options += [] if usual_rules else ["--rules", self.rules.source]
            return f"See the game: {command_line('replay', *(p.spec for p in players), *options)}"
        bots = ", ".join(player.code for player in players)
        card = "" if usual_rules else f", rules={self.rules.source!r}"
        call = f"{bots if len(party) == 1 else f'[{bots}]'}, seed={self.seed}, game={game}{card}"
        return f"See the game: yatzy_sim.replay({call})"


def seating(party: Party, game: int) -> Party:
    """[seat]: who sits there. Everyone moves one seat on with each game."""
    return tuple(party[(place - game) % len(party)] for place in range(len(party)))


class JobContext:
    """Where a job finds its bots, in whichever process it runs."""

    def __init__(
        self, setup: Setup, heartbeat: Heartbeat | None = None, halt: threading.Event | None = None
    ) -> None:
        self.setup = setup
        self.rules = setup.rules
        self._heartbeat = [0] * HEARTBEAT_SIZE if heartbeat is None else heartbeat
        self._halt = halt or threading.Event()
        self._bots: dict[int, Bot] = {}

    def bot(self, player: int) -> Bot:
        if player not in self._bots:
            heartbeat = self._heartbeat
            heartbeat[BEATS] += 1
            heartbeat[PLAYER], heartbeat[GAME], heartbeat[TURN], heartbeat[INSIDE] = (
                player,
                -1,
                0,
                1,
            )
            try:
                self._bots[player] = self.setup.entrants[player].build()
            finally:
                heartbeat[INSIDE] = 0
        return self._bots[player]

    def batch_size(self, party: Party) -> int:
        return min(max(self.bot(player).batch_size for player in party), _LARGEST_BATCH)

    def player(self, player: int, party: Party | None = None) -> engine.Player:
        """A bot as the engine's player. Without a `party`, its positions are from no game."""
        name = self.setup.entrants[player].name
        errors = ErrorWriter(
            name, (lambda game: self.setup.replay_line(party, game)) if party else None
        )
        return player_for(self.bot(player), errors, self._heartbeat, player)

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
                players = [self.player(player, party) for player in seated]
                numbers = np.arange(batch.start, batch.stop, batch.step, dtype=np.int64)
                seen_by = (self._check_halt, *watchers)
                yield seated, engine.play(self.rules, players, self.setup.seed, numbers, seen_by)

    def _check_halt(self, decision: Decision, moves: Ints) -> None:
        """Stop between two moves if the job is called off, since a thread cannot be killed."""
        if self._halt.is_set():
            raise HaltedError
