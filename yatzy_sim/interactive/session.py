"""A game of people and bots: its settings, what has happened in it, and best scores."""

import math
import random
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from yatzy_sim.analysis.advice import Move, advice_for
from yatzy_sim.analysis.game_file import game_text
from yatzy_sim.analysis.single_game import Event, SingleGame
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game.engine import Player
from yatzy_sim.game.limits import MAX_PLAYERS, check_player_count
from yatzy_sim.game.moves import Hold, Score
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import built_in_names
from yatzy_sim.game.schema import MAX_NAME, RulesDocument
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.solver.tables import table_if_any
from yatzy_sim.support.errors import InputError, quote, unknown
from yatzy_sim.support.files import atomic_file, data_folder, relative_path, write_own_text
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import plain_name
from yatzy_sim.workers.context import Setup
from yatzy_sim.workers.pool import open_context

FORMAT_VERSION = 1  # of a stored `Record`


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
    file: str | None = None  # the game file in which the game is also saved
    saved: str = ""  # the text that was last written to that file
    events: list[Event] = field(default_factory=list)
    helped: bool = False  # true if anybody has had a hint or undone a move
    best_before: int | None = None  # the best score when the game ended
    version: int = 0  # rises with every change, so that a stale page's move can be refused
    format_version: int = FORMAT_VERSION

    @classmethod
    def new(cls, rules: Rules, seats: Sequence[Seat], seed: int | None, own_dice: bool) -> "Record":
        check_player_count(len(seats))
        source = rules.source if rules.source in built_in_names() else Path(rules.source).resolve()
        seed = random.randrange(1_000_000) if seed is None else seed
        return cls(rules.as_dict(), str(source), _with_unique_names(seats), seed, own_dice)

    @property
    def names(self) -> list[str]:
        return [seat.name for seat in self.seats]

    def rules(self) -> Rules:
        source = self.rules_source
        return RulesDocument(self.rules_content, source).rules(name=source, source=source)


def person(name: str) -> Seat:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise InputError(
            f"Enter a name of 1 to {MAX_NAME} printable characters, not {quote(name)}."
        )
    return Seat(name)


def _with_unique_names(seats: Sequence[Seat]) -> list[Seat]:
    """The seats, with a number added to each name that an earlier seat has too."""
    named: dict[str, Seat] = {}
    for seat in seats:
        names = (seat.name, *(f"{seat.name} {count}" for count in range(2, MAX_PLAYERS + 1)))
        name = next(name for name in names if plain_name(name) not in named)
        named[plain_name(name)] = Seat(name, seat.bot)
    return list(named.values())


@dataclass(frozen=True)
class Offer:
    """The rule sets and bots that a new game may have, and its default settings."""

    rule_sets: Mapping[str, Rules]  # the first is the default
    bots: Mapping[str, Entrant]
    seats: Sequence[Seat]
    own_dice: bool = False
    seed: int | None = None
    file: Path | None = None

    def record(self, card: str, seats: Sequence[Seat], own_dice: bool) -> Record:
        """A new game. Names are only looked up, so that a request can never load a file."""
        if card not in self.rule_sets:
            raise InputError(unknown("card", card, self.rule_sets))
        for seat in seats:
            if seat.bot and seat.bot not in self.bots:
                raise InputError(unknown("bot", seat.bot, self.bots))
        named = [Seat(seat.bot, seat.bot) if seat.bot else person(seat.name) for seat in seats]
        record = Record.new(self.rule_sets[card], named, self.seed, own_dice)
        record.file = str(self.file.absolute()) if self.file else None
        return record


class Session:
    """Continues a recorded game, and updates the record. Close it to end the bots' processes."""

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
        return self._last_human_event() is not None

    def take(self, event: Event) -> None:
        """Play a person's roll or move. A roll may leave out the dice that were held."""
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
        if (last := self._last_human_event()) is None:
            raise InputError("There is nothing to undo.")
        self.close()  # a bot may remember the moves that are taken back
        del self.record.events[last:]
        self.record.helped = True
        self.record.version += 1
        self.game = self._replayed()

    def hints(self) -> dict[Hold | Score, Move]:
        """The moves of the person who is to play, best first."""
        if not self._table:
            raise InputError(
                "There are no hints without this card's table. `yatzy-sim solve` builds it."
            )
        if not self.game.decision or self.game.awaits_roll or self.is_bots_turn:
            raise InputError("There is no move to choose yet.")
        self.record.helped = True
        return advice_for(self.game.view)

    def text(self, folder: Path | None = None) -> str:
        """The game as a game file. With `folder`, a rules file's path is relative to it."""
        source = self.record.rules_source
        if folder and Path(source).is_absolute():
            source = relative_path(folder, Path(source))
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
        """Start the bots unless they are running, or raise an error if one cannot play."""
        bots = {index: seat.bot for index, seat in enumerate(self.record.seats) if seat.bot}
        if self._players or not bots:
            return
        for name in bots.values():
            if name not in self._entrants:
                raise InputError(f"{name} plays here. Start `play` again, and name that bot.")
        entrants = [self._entrants[name] for name in bots.values()]
        setup = Setup.prepare(self.rules, self.record.seed, entrants)
        context = self._exits.enter_context(open_context(setup, self._timeout))
        self._players = {seat: context.player(index) for index, seat in enumerate(bots)}
        for decision in self.game.answered:  # asking again restores each bot's `view.memory`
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

    def _last_human_event(self) -> int | None:
        """The index of the last event that a person entered."""
        events = enumerate(self.game.seats)
        return max(
            (index for index, seat in events if not self.record.seats[seat].bot), default=None
        )


def best_score(rules: Rules) -> int | None:
    try:
        return int(_best_score_file(rules).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return None


def keep_best_score(rules: Rules, score: int) -> None:
    best, path = best_score(rules), _best_score_file(rules)
    if best is None or score > best:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_file(path) as file:
                file.write(b"%d\n" % score)
        except OSError as error:
            log.warning(f"Cannot keep the best score in {path.parent}: {error.strerror}.")


def _best_score_file(rules: Rules) -> Path:
    return data_folder() / f"best-{rules.digest[:24]}.txt"
