"""What a worker is told, and the bots that it builds from that."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from yatzy_sim.game import engine
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import load_rules
from yatzy_sim.game.state import Decision, Games
from yatzy_sim.plugins.blame import Blame
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.seats import BEATS, GAME, INSIDE, PLAYER, PULSE_SIZE, TURN, Pulse, seat
from yatzy_sim.plugins.strategy import Bot
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.text import command_line

# The entrants at one table, by their places in the line-up: one alone, or all those of a match.
Party = tuple[int, ...]

_LARGEST_BATCH = 1_000_000


class HaltedError(Exception):
    """The job was called off."""


@dataclass(frozen=True)
class Setup:
    rules: Rules
    seed: int
    entrants: tuple[Entrant, ...]

    @property
    def needs_table(self) -> bool:
        return any(entrant.needs_table for entrant in self.entrants)

    def is_trusted(self, party: Party) -> bool:
        return all(self.entrants[player].is_trusted for player in party)

    def replay_line(self, party: Party, game: int) -> str:
        players = [self.entrants[player] for player in party]
        usual_card = self.rules == load_rules()
        if all(player.spec for player in players):
            options = ["--seed", self.seed, "--game", game]
            options += [] if usual_card else ["--rules", self.rules.source]
            return f"See the game: {command_line('replay', *(p.spec for p in players), *options)}"
        bots = ", ".join(player.code for player in players)
        card = "" if usual_card else f", rules={self.rules.source!r}"
        call = f"{bots if len(party) == 1 else f'[{bots}]'}, seed={self.seed}, game={game}{card}"
        return f"See the game: yatzy_sim.replay({call})"


def seating(party: Party, game: int) -> Party:
    """[seat]: who sits there. Everyone moves one seat on with each game."""
    return tuple(party[(place - game) % len(party)] for place in range(len(party)))


class Bench:
    """Where a job finds its bots, in whichever process it runs."""

    def __init__(
        self, setup: Setup, pulse: Pulse | None = None, halt: threading.Event | None = None
    ) -> None:
        self.setup = setup
        self.rules = setup.rules
        self._pulse = [0] * PULSE_SIZE if pulse is None else pulse
        self._watchers = () if halt is None else (_Brake(halt),)
        self._bots: dict[int, Bot] = {}

    def bot(self, player: int) -> Bot:
        if player not in self._bots:
            pulse = self._pulse
            pulse[BEATS] += 1
            pulse[PLAYER], pulse[GAME], pulse[TURN], pulse[INSIDE] = player, -1, 0, 1
            try:
                self._bots[player] = self.setup.entrants[player].build()
            finally:
                pulse[INSIDE] = 0
        return self._bots[player]

    def batch_size(self, party: Party) -> int:
        return min(max(self.bot(player).batch_size for player in party), _LARGEST_BATCH)

    def seat(self, player: int, party: Party | None = None) -> engine.Player:
        """Without a `party`, the player is asked about positions that are from no game."""
        name = self.setup.entrants[player].name
        blame = Blame(name, (lambda game: self.setup.replay_line(party, game)) if party else None)
        return seat(self.bot(player), blame, self._pulse, player)

    def play(
        self,
        party: Party,
        games: range,
        watchers: Sequence[engine.Watcher] = (),
        batch_size: int = 0,
    ) -> Iterator[tuple[Party, list[Games]]]:
        """Play in batches whose games share a seating, and yield that with each seat's cards."""
        size = batch_size or self.batch_size(party)
        for rotation in range(len(party)):
            alike = games[rotation :: len(party)]
            for first in range(0, len(alike), size):
                batch = alike[first : first + size]
                seated = seating(party, batch[0])
                players = [self.seat(player, party) for player in seated]
                numbers = np.arange(batch.start, batch.stop, batch.step, dtype=np.int64)
                seen_by = (*self._watchers, *watchers)
                yield seated, engine.play(self.rules, players, self.setup.seed, numbers, seen_by)


class _Brake:
    """A thread cannot be killed, so it looks between moves whether it should stop."""

    def __init__(self, halt: threading.Event) -> None:
        self._halt = halt

    def see_holds(self, decision: Decision, moves: Ints) -> None:
        if self._halt.is_set():
            raise HaltedError

    see_boxes = see_holds
