"""What a command line offers to play with, and the games that can be made of that."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from yatzy_sim.game.rules import Rules
from yatzy_sim.interactive.record import Record, Seat, person
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.support.errors import InputError, unknown


@dataclass(frozen=True)
class Offer:
    """The cards and bots that may be chosen, and what is chosen to begin with."""

    cards: Mapping[str, Rules]  # the first is chosen
    bots: Mapping[str, Entrant]
    seats: Sequence[Seat]
    own_dice: bool = False
    seed: int | None = None
    file: Path | None = None

    def record(self, card: str, seats: Sequence[Seat], own_dice: bool) -> Record:
        """A new game. The card and the bots are only looked up, so that no name can load one."""
        if card not in self.cards:
            raise InputError(unknown("card", card, self.cards))
        for bot in {seat.bot for seat in seats if seat.bot} - self.bots.keys():
            raise InputError(unknown("bot", bot, self.bots))
        named = [Seat(seat.bot, seat.bot) if seat.bot else person(seat.name) for seat in seats]
        record = Record.new(self.cards[card], named, self.seed, own_dice)
        record.file = str(_unused(self.file.absolute())) if self.file else None
        return record


def _unused(file: Path) -> Path:
    """The file, or if that is there, the first like game-2.txt that is not."""
    others = (file.with_stem(f"{file.stem}-{number}") for number in count(2))
    return (
        next(one for one in others if not os.path.lexists(one)) if os.path.lexists(file) else file
    )
