"""What a command line offers to play with, and the games that can be made of that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from yatzy_sim.game.rules import Rules
from yatzy_sim.interactive.record import Record, Seat, person
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.support.errors import InputError, unknown


@dataclass(frozen=True)
class Offer:
    """The cards and bots that may be chosen, and what is chosen to begin with."""

    rule_sets: Mapping[str, Rules]  # the first is chosen
    bots: Mapping[str, Entrant]
    seats: Sequence[Seat]
    own_dice: bool = False
    seed: int | None = None
    file: Path | None = None

    def record(self, card: str, seats: Sequence[Seat], own_dice: bool) -> Record:
        """A new game. The card and the bots are only looked up, so that no name can load one."""
        if card not in self.rule_sets:
            raise InputError(unknown("card", card, self.rule_sets))
        for seat in seats:
            if seat.bot and seat.bot not in self.bots:
                raise InputError(unknown("bot", seat.bot, self.bots))
        named = [Seat(seat.bot, seat.bot) if seat.bot else person(seat.name) for seat in seats]
        record = Record.new(self.rule_sets[card], named, self.seed, own_dice)
        record.file = str(self.file.absolute()) if self.file else None
        return record
