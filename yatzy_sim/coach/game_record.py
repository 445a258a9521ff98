"""The record of a game that people play: its settings and its events. The page stores these."""

import json
import os
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from yatzy_sim.coach.judged_game import Event, JudgedGame
from yatzy_sim.game.limits import MAX_PLAYERS, check_player_count, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import built_in_names, rules_beside
from yatzy_sim.game.schema import RulesDocument
from yatzy_sim.solver.values import Values
from yatzy_sim.store.migrations import migrate_game
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.paths import relative_path
from yatzy_sim.support.stored_json import read_json
from yatzy_sim.support.text import plain_name

FORMAT_VERSION = 2

Help = Literal["the coach", "undo", "the coach or undo"]


class DamagedGameError(InputError):
    """A stored game cannot be parsed, or its content is impossible."""


@dataclass(frozen=True)
class Seat:
    """A person, or the bot of this name."""

    name: str
    bot: str | None = None


@dataclass(frozen=True)
class Summary:
    """How a game stands. It is stored, so that a list of games need not play each one again."""

    card: str
    round: int | None  # None once the game is over
    totals: list[int]
    costs: list[float] | None  # of each player's decisions; None without a value table


@dataclass
class Record:
    """A game's settings, and what has happened in it."""

    rules_content: dict[str, Any]
    rules_source: str  # a built-in name, an absolute path, or JSON text
    seats: list[Seat]
    seed: int
    own_dice: bool
    file: str | None = None  # the game file in which the game is also saved
    saved: str = ""  # the text that was last written to that file
    events: list[Event] = field(default_factory=list)
    helps: dict[str, list[Help]] = field(default_factory=dict)  # by name
    dice_seats: list[int] | None = None  # the seats at the start, if a bot has left since
    started: float | None = None  # in seconds since 1970
    summary: Summary | None = None
    version: int = 0  # rises with every change, so that a stale page's move can be refused
    format_version: int = FORMAT_VERSION

    @classmethod
    def new(cls, rules: Rules, seats: Sequence[Seat], seed: int | None, own_dice: bool) -> "Record":
        check_player_count(len(seats))
        is_file = rules.source not in built_in_names() and os.path.isfile(rules.source)  # noqa: PTH113
        source = Path(rules.source).resolve() if is_file else " ".join(rules.source.split())
        seed = random.randrange(1_000_000) if seed is None else seed
        named = _with_unique_names(seats)
        return cls(rules.as_dict(), str(source), named, seed, own_dice, started=time.time())

    @classmethod
    def read(cls, path: Path) -> "Record":
        try:
            return read_json(path, cls, FORMAT_VERSION, migrate_game)
        except InputError as error:
            if str(error).startswith(f"{path} is damaged"):
                raise DamagedGameError(str(error)) from None
            raise

    @property
    def names(self) -> list[str]:
        return [seat.name for seat in self.seats]

    def rules(self) -> Rules:
        source = self.rules_source
        try:
            return RulesDocument(self.rules_content, source).rules(name=source, source=source)
        except InputError as error:
            raise DamagedGameError(f"The stored game is damaged. {error}") from None

    def rules_line(self, folder: Path | None, names_files: bool = True) -> str:
        """How a game file in `folder`, or with None anywhere, names the game's rules.

        The rules are written out in full if their source does not give them from there, or is a
        file and may not be named.
        """
        source = self.rules_source
        if folder and Path(source).is_absolute():
            source = relative_path(folder, Path(source))
        with suppress(InputError):
            may_name = names_files or source in built_in_names()
            if may_name and rules_beside(Path(folder or "/", "game.txt"), source) == self.rules():
                return source
        return json.dumps(self.rules_content, ensure_ascii=False, separators=(",", ":"))

    def replayed(self, rules: Rules, values: Values | None) -> JudgedGame:
        """The game after all its events."""
        own_dice = [self.own_dice and not seat.bot for seat in self.seats]
        try:
            check_player_count(len(self.seats))
            if len(self.dice_seats or self.seats) != len(self.seats):
                raise InputError("Its lists of seats differ.")
            game = JudgedGame(rules, seed_number(self.seed), own_dice, values, self.dice_seats)
            for event in self.events:
                game.take(event)
        except InputError as error:
            raise DamagedGameError(f"The stored game is damaged. {error}") from None
        return game


def _with_unique_names(seats: Sequence[Seat]) -> list[Seat]:
    """The seats, with a number added to each name that an earlier seat has too."""
    named: dict[str, Seat] = {}
    for seat in seats:
        names = (seat.name, *(f"{seat.name} {count}" for count in range(2, MAX_PLAYERS + 1)))
        name = next(name for name in names if plain_name(name) not in named)
        named[plain_name(name)] = Seat(name, seat.bot)
    return list(named.values())
