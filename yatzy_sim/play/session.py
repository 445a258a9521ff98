"""A game of people and bots in progress, and what a new one may have."""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.coach.game_file import game_text
from yatzy_sim.coach.game_record import Help, Record, Seat, Summary
from yatzy_sim.coach.judged_game import Event
from yatzy_sim.coach.move_values import Move, advice_for, win_shares
from yatzy_sim.game.engine import Player
from yatzy_sim.game.moves import Choice
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.schema import MAX_NAME
from yatzy_sim.lineup.registry import Registry
from yatzy_sim.play.best_scores import keep_scores
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.sources import BotFile
from yatzy_sim.solver.learned.loading import network_if_any, no_values_reason, values_if_any
from yatzy_sim.solver.tables import is_at_hand
from yatzy_sim.support.errors import InputError, quote, unknown
from yatzy_sim.support.outputs import write_output
from yatzy_sim.support.text import is_printable
from yatzy_sim.support.text_tables import share_text
from yatzy_sim.workers.context import Setup
from yatzy_sim.workers.pool import open_context


def person(name: str) -> Seat:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME or not is_printable(name):
        raise InputError(
            f"Enter a name of 1 to {MAX_NAME} printable characters, not {quote(name)}."
        )
    return Seat(name)


@dataclass(frozen=True)
class Offer:
    """The rule sets and bots that a new game may have, and its default settings."""

    rule_sets: Mapping[str, Rules]  # the first is the default
    bots: Mapping[str, Entrant]
    seats: Sequence[Seat]
    own_dice: bool = False
    seed: int | None = None
    file: Path | None = None
    is_shared: bool = False  # with phones

    def record(self, rules: str, seats: Sequence[Seat], own_dice: bool) -> Record:
        """A new game. Names are only looked up, so that a request can never load a file."""
        if rules not in self.rule_sets:
            raise InputError(unknown("rule set", rules, self.rule_sets))
        for seat in seats:
            if seat.bot and seat.bot not in self.bots:
                raise InputError(unknown("bot", seat.bot, self.bots))
        named = [Seat(seat.bot, seat.bot) if seat.bot else person(seat.name) for seat in seats]
        record = Record.new(self.rule_sets[rules], named, self.seed, own_dice)
        record.file = str(self.file.absolute()) if self.file else None
        return record


class Hint(NamedTuple):
    """One of the coach's moves."""

    choice: Choice
    move: Move
    win_text: str | None  # with opponents, the share of the win. A "~" marks an estimate.


class Session:
    """Continues a recorded game, and updates the record. Close it to end the bots' processes."""

    def __init__(
        self, record: Record, bots: Mapping[str, Entrant], timeout: float = math.inf
    ) -> None:
        self.record, self.rules = record, record.rules()
        self._entrants, self._timeout = bots, timeout
        self._values = values_if_any(self.rules, "There will be no hints.")
        self._players: dict[int, Player] = {}
        self._exits = ExitStack()
        self.save_failure = ""
        self.game = record.replayed(self.rules, self._values)

    @property
    def is_bots_turn(self) -> bool:
        return bool(self.game.decision and self.record.seats[self.game.player].bot)

    @property
    def can_undo(self) -> bool:
        return self._last_human_event() is not None

    def take(self, event: Event) -> None:
        """Play a person's roll or move. A roll may leave out the dice that were held."""
        game = self.game
        if self.is_bots_turn:
            raise InputError(f"It is the turn of {self.record.names[game.player]}.")
        if event.kind == "final":
            raise InputError("Enter each roll.")
        if event.kind == "hold" and len(event.dice) == self.rules.dice:
            raise InputError("To keep every die, choose a box.")
        if event.kind == "roll" and len(event.dice) + len(game.held) == self.rules.dice:
            event = Event("roll", (*game.held, *event.dice))
        self._take(event)

    def let_bots_play(self) -> None:
        """Make the bots' moves until a person is to play. After a failure it can be tried again."""
        try:
            while self.is_bots_turn:
                self._take(self.game.choice_of(self._bot_at(self.game.player)))
        except StrategyError:
            self.close()
            raise

    def undo(self) -> None:
        """Take back the last thing that a person did, and the bots' moves since."""
        if (last := self._last_human_event()) is None:
            raise InputError("There is nothing to undo.")
        self.close()  # a bot may remember the moves that are taken back
        if self.record.own_dice:  # it shows no dice in advance, and is needed to correct typing
            keep_scores(self.rules, self.record, None)
        else:
            self._note_help(self.game.seats[last], "undo")
        del self.record.events[last:]
        self.record.version += 1
        self.game = self.record.replayed(self.rules, self._values)

    def drop_bot(self) -> None:
        """Take the bot whose turn it is out of the game, as if it had never been in it."""
        record, game = self.record, self.game
        if not self.is_bots_turn or len(record.seats) == 1:
            raise InputError("Only a bot that is to move can be left out, if another player stays.")
        self.close()
        events = zip(record.events, game.seats, strict=True)
        record.events = [event for event, seat in events if seat != game.player]
        record.dice_seats = record.dice_seats or list(range(len(record.seats)))
        del record.seats[game.player], record.dice_seats[game.player]
        record.version += 1
        self.game = record.replayed(self.rules, self._values)

    def hints(self) -> list[Hint]:
        """The moves of the person who is to play, best first: for the win if there are rivals."""
        if not self._values:
            raise InputError(f"There are no hints. {no_values_reason(self.rules)}")
        if not self.game.decision or self.game.awaits_roll or self.is_bots_turn:
            raise InputError("There is no move to choose yet.")
        self._note_help(self.game.player, "the coach")
        moves = advice_for(view := self.game.view)
        if not view.opponents:
            return [Hint(choice, move, None) for choice, move in moves.items()]
        shares, is_exact = win_shares(view)
        mark = "" if is_exact else "~"
        return [
            Hint(choice, replace(moves[choice], win=share), mark + share_text(share, is_exact))
            for choice, share in shares.items()
        ]

    def summary(self) -> Summary:
        game, costs = self.game, [0.0] * len(self.record.seats)
        for played in game.played:
            costs[played.seat] += played.loss or 0
        totals, turn = (
            [int(cards.total()[0]) for cards in game.cards],
            game.view.turn if game.decision else None,
        )
        return Summary(self.rules.name, turn, totals, costs if game.values else None)

    def text(self, folder: Path | None = None, *, names_files: bool = True) -> str:
        """The game as a game file. With `folder`, a rules file's path is relative to it."""
        return game_text(self.game, self.record.names, self.record.rules_line(folder, names_files))

    def save(self) -> None:
        """Write the game file, if one is wanted, and keep a best score that has been earned."""
        if not self.game.decision:
            keep_scores(self.rules, self.record, self.summary().totals)
        if self.record.file:
            path, self.save_failure = Path(self.record.file), ""
            try:
                text = self.text(path.parent)
                self.record.file = str(
                    write_output(path, text.encode(), self.record.saved.encode())
                )
                self.record.saved = text
            except InputError as error:
                self.save_failure = f"The game cannot be saved. {error}"

    def start_bots(self) -> None:
        """Start the bots unless they are running, or raise an error if one cannot play."""
        for index, seat in enumerate(self.record.seats):
            if seat.bot:
                self._bot_at(index)

    def close(self) -> None:
        self._players = {}
        self._exits.close()

    def _bot_at(self, seat: int) -> Player:
        """A seat's bot. Each starts on its own, so that a failure is that of the bot to move."""
        if seat not in self._players:
            if (name := self.record.seats[seat].bot or "") not in self._entrants:
                raise InputError(f"{name} plays here. Start `play` again, and name that bot.")
            entrant = _as_it_is_now(self._entrants[name])
            setup = Setup.prepare(self.rules, self.record.seed, [entrant])
            player = self._exits.enter_context(open_context(setup, self._timeout)).player(0)
            for decision in self.game.answered:  # asking again restores the bot's `view.memory`
                if decision.cards and decision.cards.seat == seat:
                    player.choose(decision)
            self._players[seat] = player
        return self._players[seat]

    def _take(self, event: Event) -> None:
        self.game.take(event)
        self.record.events.append(event)
        self.record.version += 1

    def _note_help(self, seat: int, kind: Help) -> None:
        if kind not in (kinds := self.record.helps.setdefault(self.record.names[seat], [])):
            kinds.append(kind)

    def _last_human_event(self) -> int | None:
        """The index of the last event that a person entered."""
        events = enumerate(self.game.seats)
        return max(
            (index for index, seat in events if not self.record.seats[seat].bot), default=None
        )


def can_play(bot: Entrant, rules: Rules) -> bool:
    """False if the bot needs one column, or values that must first be solved or learned."""
    if bot.sheet_file and rules.grid:
        return False
    if bot.description.needs_learned_values and not network_if_any(rules):
        return False
    if bot.description.needs_target_table and not is_at_hand(rules, for_targets=True):
        return False
    return not bot.description.needs_table or is_at_hand(rules)


def _as_it_is_now(bot: Entrant) -> Entrant:
    """The bot with the code that its file has now, so that a repair needs no restart."""
    if not isinstance(bot.source, BotFile) or bot.is_stored:
        return bot
    found = Registry().find_in_file(str(bot.source), bot.source.class_name)
    return replace(found.with_values(bot.given), label=bot.name)
