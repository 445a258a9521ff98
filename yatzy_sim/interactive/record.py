"""All that it takes to go on with a game of people and bots, as plain data."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from yatzy_sim.analysis.single_game import Event
from yatzy_sim.game.limits import MAX_PLAYERS, check_player_count
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import built_in_names
from yatzy_sim.game.schema import MAX_NAME, RulesDocument
from yatzy_sim.support.errors import InputError, quote
from yatzy_sim.support.text import plain_name


@dataclass(frozen=True)
class Seat:
    """A person, or the bot of this name."""

    name: str
    bot: str | None = None


@dataclass
class Record:
    """A game's settings, and what has happened in it."""

    rules_content: dict[str, Any]
    rules_source: str  # a built-in name, or an absolute path
    seats: list[Seat]
    seed: int
    own_dice: bool
    file: str | None = None  # where the game is also kept as a game file
    saved: str = ""  # what was last written there
    events: list[Event] = field(default_factory=list)
    helped: bool = False  # has anybody had a hint or taken a move back?
    best_before: int | None = None  # the best score when the game ended
    version: int = 0  # rises with every change, so that a move can say which state it answers

    @classmethod
    def new(cls, rules: Rules, seats: Sequence[Seat], seed: int | None, own_dice: bool) -> "Record":
        check_player_count(len(seats))
        source = rules.source if rules.source in built_in_names() else Path(rules.source).resolve()
        seed = random.randrange(1_000_000) if seed is None else seed
        return cls(rules.as_dict(), str(source), _told_apart(seats), seed, own_dice)

    @property
    def names(self) -> list[str]:
        return [seat.name for seat in self.seats]

    def rules(self) -> Rules:
        source = self.rules_source
        return RulesDocument(self.rules_content, source).rules(name=source, source=source)


def person(name: str) -> Seat:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise InputError(f"A name has 1 to {MAX_NAME} printable characters, unlike {quote(name)}.")
    return Seat(name)


def _told_apart(seats: Sequence[Seat]) -> list[Seat]:
    """The seats, with a number after each name that an earlier one has."""
    named: dict[str, Seat] = {}
    for seat in seats:
        names = (seat.name, *(f"{seat.name} {count}" for count in range(2, MAX_PLAYERS + 1)))
        name = next(name for name in names if plain_name(name) not in named)
        named[plain_name(name)] = Seat(name, seat.bot)
    return list(named.values())
