"""The one engine: a batch of games that is stepped a decision at a time, and checks every move."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NoReturn, Protocol

import numpy as np

from yatzy_sim.game import kernels
from yatzy_sim.game.dice import game_keys, stream_key
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import ENDED, Positions, Throws
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Answer, Cards, Decision, DecisionKind
from yatzy_sim.support.arrays import Bools, Ints, with_rows
from yatzy_sim.support.errors import InputError

# Raises an error about the box that was chosen in one row of a decision.
Reject = Callable[[Decision, int, int], NoReturn]

LARGEST_BATCH = 1_000_000  # games to play side by side, whatever a bot asks for

_KINDS: tuple[DecisionKind, ...] = ("hold", "box")


class Player(Protocol):
    """Whoever makes the moves in one seat."""

    def choose(self, decision: Decision) -> Answer:
        """A move for each row."""

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        """Raise an error about a box that the rules do not allow."""


# Is shown every decision with the moves that were made, by number.
Watcher = Callable[[Decision, Ints], object]


def play(
    rules: Rules,
    players: Sequence[Player],
    seed: int,
    numbers: Ints,
    watchers: Sequence[Watcher] = (),
) -> list[Cards]:
    """Play the games with these `numbers` to the end, and return each seat's cards."""
    batch = Batch(rules, seed, numbers, len(players))
    while decision := batch.decision():
        assert decision.cards
        player = players[decision.cards.seat]
        moves = batch.answer(decision, player.choose(decision), player.reject_box)
        for watch in watchers:
            watch(decision, moves)
    return batch.cards


def reject_box(decision: Decision, row: int, box: int) -> NoReturn:
    raise InputError(f"Box {box} cannot be used now in game {decision.games[row]}.")


def legal_moves(decision: Decision, answer: Answer, reject: Reject = reject_box) -> Ints:
    """The answer as numbers of holds or boxes. An illegal box is handed to `reject`."""
    rules, at = decision.rules, decision.positions
    shape = (len(decision), rules.dice) if decision.kind == "hold" else (len(decision),)
    if answer.shape != shape:
        raise InputError(f"The answer must have the shape {shape}, not {answer.shape}.")
    if decision.kind == "hold":  # flags cannot name a die that is not there
        kept = np.require(answer, np.bool_, ["C", "W"]).view(np.uint8).ravel()
        hands, holds = hands_of(rules.dice), np.empty(len(decision), np.uint16)
        kernels.number_holds(hands.lattice, hands.hands[0], at.hand, kept, holds)
        return holds
    boxes = np.require(answer, np.int64, ["C", "W"])
    if (row := kernels.first_illegal(rules.scoring, at, boxes)) >= 0:
        reject(decision, row, int(boxes[row]))
    return boxes


class Batch:
    """Games in progress. It offers its next decision, and takes the answer.

    >>> batch = Batch(load_rules(), seed=0, numbers=np.arange(1000))
    >>> while decision := batch.decision():
    ...     batch.answer(decision, choose(decision))
    >>> batch.cards[0].total()
    """

    def __init__(self, rules: Rules, seed: int, numbers: Ints, seats: int = 1) -> None:
        self.rules = rules
        self.cards = [
            Cards.blank(rules, numbers, seat, stream_key("choices", seed, seat))
            for seat in range(seats)
        ]
        self.reseed(seed)
        self._rolls = np.empty(len(numbers), np.uint64)
        self._rows = np.arange(len(numbers))
        self._first_step = int(rules.rolls == 1)  # of a turn: with one roll, a box is due at once
        self._due = np.full(len(numbers), self._first_step, np.uint8)  # each game's next step
        self._offered: Decision | None = None
        self._asked = np.ones(len(numbers), np.bool_)  # the offered decision's rows, as flags
        self._start_turns(self.cards[0], self._asked)

    @property
    def ended(self) -> Bools:
        """[row]: is the game over?"""
        return np.equal(self._due, ENDED)

    def decision(self, among: Bools | None = None) -> Decision | None:
        """The next decision, in all games or in those that `among` marks; None if they are over.

        Holds come before boxes, so games that start together stay in step unless `among` is used.
        """
        self._asked[:] = True if among is None else among
        rows, self._offered = np.empty_like(self._rows), None
        step, count = kernels.find_due(self._due, self._asked, rows)
        if step != ENDED:
            seat, kind = step // 2, _KINDS[step % 2]
            cards, others = self.cards[seat], (*self.cards[seat + 1 :], *self.cards[:seat])
            rows = self._rows if count == len(rows) else rows[:count]
            self._offered = Decision(self.rules, kind, cards.positions, rows, cards, others)
        return self._offered

    def answer(self, decision: Decision, answer: Answer, reject: Reject = reject_box) -> Ints:
        """Make the moves, and return them by number. If one is illegal, none is made."""
        if decision is not self._offered or not decision.cards:
            raise InputError("Only the decision that was offered last can be answered, and once.")
        moves = legal_moves(decision, answer, reject)
        self._offered = None
        if decision.kind == "hold":
            self._roll(kernels.reroll, decision.cards, self._asked, moves, self._due)
        else:
            self._write(decision.cards, decision, moves)
        return moves

    def replace_dice(self, hands: Ints) -> None:
        """Give the games of the offered decision other dice, such as real ones, and withdraw it."""
        assert self._offered and self._offered.cards
        cards, rows, self._offered = self._offered.cards, self._offered.rows, None
        at = cards.positions._replace(hand=with_rows(cards.positions.hand, rows, hands))
        self.cards[cards.seat] = cards.moved(at, cards.last_roll_counters, cards.scored)

    def reseed(self, seed: int) -> None:
        """Take all the dice that are still to be rolled from another seed."""
        self._dice_streams = [stream_key("dice", seed, cards.seat) for cards in self.cards]
        streams = zip(self._dice_streams, self.cards, strict=True)
        self._dice_keys = [game_keys(stream, cards.numbers) for stream, cards in streams]

    def restart(self, rows: Ints, numbers: Ints) -> None:
        """Replace the games in these `rows`, which must be distinct and rising, with new ones."""
        for seat, old in enumerate(self.cards):
            new = Cards.blank(self.rules, numbers)
            self.cards[seat] = replace(
                old,
                numbers=with_rows(old.numbers, rows, numbers),
                positions=_with_rows(old.positions, rows, new.positions),
                last_roll_counters=with_rows(old.last_roll_counters, rows, new.last_roll_counters),
                scored=with_rows(old.scored, rows, new.scored),
                written=old.written.copy(),  # whoever has kept the old cards reads on in theirs
            )
            self._dice_keys[seat][rows] = game_keys(self._dice_streams[seat], numbers)
        self._due[rows] = self._first_step
        self._offered = None
        self._asked[:] = False
        self._asked[rows] = True
        self._start_turns(self.cards[0], self._asked)

    def _start_turns(self, cards: Cards, starting: Bools) -> None:
        self._roll(kernels.start_turns, cards, starting, self.rules.rolls)

    def _roll(
        self, kernel: Callable[..., None], cards: Cards, rolling: Bools, *more: object
    ) -> None:
        """Give a seat new cards, with the dice that one of the two rolling kernels makes."""
        filled, upper, live, hand, rolls_left = cards.positions
        before = Throws(hand, rolls_left, cards.last_roll_counters)
        after, keys = Throws(*map(np.empty_like, before)), self._dice_keys[cards.seat]
        kernel(hands_of(self.rules.dice).lattice, keys, self._rolls, rolling, before, after, *more)
        at = Positions(filled, upper, live, after.hand, after.rolls_left)
        self.cards[cards.seat] = cards.moved(at, after.last_roll_counters, cards.scored)

    def _write(self, cards: Cards, decision: Decision, boxes: Ints) -> None:
        """Fill the boxes, and start the next seat's turn in the games that go on."""
        rows, at = decision.rows, decision.positions
        after = Positions._make(map(np.empty_like, at))._replace(hand=at.hand)
        written: Ints = np.empty(len(boxes), np.int16)
        scored: Ints = np.empty(len(boxes), np.int32)
        kernels.end_turn(self.rules.scoring, at, boxes, after, written, scored)
        scored += cards.scored if rows is self._rows else cards.scored[rows]
        kernels.fill_cards(cards.written, self._asked, boxes, written)
        after, scored = (
            _with_rows(cards.positions, rows, after),
            with_rows(cards.scored, rows, scored),
        )
        self.cards[cards.seat] = cards.moved(after, cards.last_roll_counters, scored)
        following = self.cards[(cards.seat + 1) % len(self.cards)]
        step, filled = 2 * following.seat + self._first_step, following.positions.filled
        if kernels.pass_turns(self.rules.scoring, step, filled, self._asked, self._due):
            self._start_turns(following, self._asked)


def _with_rows(positions: Positions, rows: Ints, new: Positions) -> Positions:
    if len(rows) == len(positions.hand):
        return new
    return Positions._make(with_rows(a, rows, b) for a, b in zip(positions, new, strict=True))
