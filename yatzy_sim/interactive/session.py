"""A game of people and bots, of which the terminal and the page are two faces."""

import math
import os
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path

from yatzy_sim.analysis.advice import Move, moves_in
from yatzy_sim.analysis.replay.game_file import game_text
from yatzy_sim.analysis.single_game import Event, SingleGame
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game.engine import Player
from yatzy_sim.harness.context import Setup
from yatzy_sim.harness.local import LocalWorkers
from yatzy_sim.interactive.best_scores import best_score, keep_best_score
from yatzy_sim.interactive.record import Record
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.solver.tables import table_if_any
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import write_own_text


class Session:
    """Plays on from a record, and keeps it up to date. Close it to end the bots' processes."""

    def __init__(
        self, record: Record, bots: Mapping[str, Entrant], timeout: float = math.inf
    ) -> None:
        self.record, self.rules = record, record.rules()
        self._entrants, self._timeout = bots, timeout
        self._table = table_if_any(self.rules, "There will be no hints.")
        self._players: dict[int, Player] = {}
        self._exits = ExitStack()
        self.save_failure = ""
        self.game = self._replayed()

    @property
    def is_bots_turn(self) -> bool:
        return bool(self.game.decision and self.record.seats[self.game.seat].bot)

    @property
    def can_undo(self) -> bool:
        return self._last_of_a_person() is not None

    def take(self, event: Event) -> None:
        """Take what a person has rolled or chosen. A roll may leave out the dice that were held."""
        game = self.game
        if self.is_bots_turn:
            raise InputError(f"It is the turn of {self.record.names[game.seat]}.")
        if event.kind == "hold" and len(event.dice) == self.rules.dice:
            raise InputError("To keep every die, choose a box.")
        if event.kind == "roll" and len(event.dice) + len(game.held) == self.rules.dice:
            event = Event("roll", (*game.held, *event.dice))
        self._take(event)

    def let_bots_play(self) -> None:
        """Make the bots' moves until a person is to play. After a failure it can be tried again."""
        try:
            while self.is_bots_turn:
                self.start_bots()
                self._take(self.game.choice_of(self._players[self.game.seat]))
        except StrategyError:
            self.close()
            raise

    def undo(self) -> None:
        """Take back the last thing that a person did, and the bots' moves since."""
        if (last := self._last_of_a_person()) is None:
            raise InputError("There is nothing to undo.")
        self.close()  # a bot may have notes on the moves that are taken back
        del self.record.events[last:]
        self.record.helped = True
        self.record.version += 1
        self.game = self._replayed()

    def hints(self) -> list[Move]:
        """The moves of the person who is to play, best first."""
        if not self._table:
            raise InputError(
                "There are no hints without this card's table. `yatzy-sim solve` builds it."
            )
        if not self.game.decision or self.game.awaits_roll or self.is_bots_turn:
            raise InputError("There is no move to choose yet.")
        self.record.helped = True
        return moves_in(self.game.view)

    def text(self, folder: Path | None = None) -> str:
        """The game as a game file. One in a known `folder` names a rules file from there."""
        source = self.record.rules_source
        if folder and Path(source).is_absolute():
            source = os.path.relpath(source, folder)
        return game_text(self.game, self.record.names, source)

    def save(self) -> None:
        """Write the game file, if one is wanted, and keep a best score that has been earned."""
        if not self.game.decision and not self.record.helped:
            for seat, cards in zip(self.record.seats, self.game.cards, strict=True):
                if not seat.bot:
                    keep_best_score(self.rules, int(cards.total()[0]))
        if self.record.file:
            path, self.save_failure = Path(self.record.file), ""
            try:
                text = self.text(path.parent)
                self.record.file = str(write_own_text(path, text, self.record.saved))
                self.record.saved = text
            except OSError as error:
                self.save_failure = f"The game cannot be saved in {path}: {error.strerror}."

    def start_bots(self) -> None:
        """Have the bots ready to play, or say why one cannot."""
        bots = {place: seat.bot for place, seat in enumerate(self.record.seats) if seat.bot}
        if self._players or not bots:
            return
        for name in bots.values():
            if name not in self._entrants:
                raise InputError(f"{name} plays here. Start `play` again, and name that bot.")
        entrants = [self._entrants[name] for name in bots.values()]
        setup = Setup.prepare(self.rules, self.record.seed, entrants)
        workers = self._exits.enter_context(closing(LocalWorkers(setup, self._timeout, threads=1)))
        context = self._exits.enter_context(workers.context(tuple(range(len(entrants)))))
        self._players = {seat: context.player(place) for place, seat in enumerate(bots)}
        for decision in self.game.answered:  # so that a bot with notes on the game has them again
            if decision.cards and decision.cards.seat in bots:
                self._players[decision.cards.seat].choose(decision)

    def close(self) -> None:
        self._players = {}
        self._exits.close()

    def _take(self, event: Event) -> None:
        self.game.take(event)
        self.record.events.append(event)
        if not self.game.decision:
            self.record.best_before = best_score(self.rules)
        self.record.version += 1

    def _replayed(self) -> SingleGame:
        own_dice = [self.record.own_dice and not seat.bot for seat in self.record.seats]
        game = SingleGame(self.rules, self.record.seed, own_dice, self._table)
        for event in self.record.events:
            game.take(event)
        return game

    def _last_of_a_person(self) -> int | None:
        seats = enumerate(self.game.seats)
        return max((at for at, seat in seats if not self.record.seats[seat].bot), default=None)
