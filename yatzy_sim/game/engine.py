"""The one engine: a batch of games that is stepped a decision at a time, and checks every move."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NoReturn, Protocol

import numpy as np

from yatzy_sim.game import kernels
from yatzy_sim.game.dice import game_keys, stream_key
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Keys, Positions
from yatzy_sim.game.rules import ROLLS_A_TURN, Rules
from yatzy_sim.game.state import Answer, Cards, Decision, DecisionKind
from yatzy_sim.support.arrays import Bools, Ints, with_rows
from yatzy_sim.support.errors import InputError

# Raises an error about the box that was chosen in one row of a decision.
Reject = Callable[[Decision, int, int], NoReturn]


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
        self._lattice = hands_of(rules.dice).lattice
        self.cards = [
            Cards.blank(rules, numbers, seat, stream_key("choices", seed, seat))
            for seat in range(seats)
        ]
        self._dice_streams = [stream_key("dice", seed, seat) for seat in range(seats)]
        self._dice_keys = [game_keys(stream, numbers) for stream in self._dice_streams]
        self._rolls = np.empty(len(numbers), np.uint64)
        self._rows = np.arange(len(numbers))
        self._to_move = np.zeros((seats, len(numbers)), np.bool_)
        self._rolling = np.zeros_like(self._to_move)  # to move, and with a hold to choose
        self._offered: Decision | None = None
        self._asked = np.ones(len(numbers), np.bool_)  # the offered decision's rows, as flags
        self._start_turns(0, self._asked)

    @property
    def ended(self) -> Bools:
        """[row]: is the game over?"""
        return np.asarray(~self._to_move.any(axis=0))

    def decision(self, among: Bools | None = None) -> Decision | None:
        """The next decision, in all games or in those that `among` marks; None if they are over.

        Holds come before boxes, so games that start together stay in step unless `among` is used.
        """
        for seat, cards in enumerate(self.cards):
            waiting: dict[DecisionKind, Bools]
            waiting = {"hold": self._rolling[seat], "box": self._to_move[seat]}
            for kind, games in waiting.items():
                self._asked = games.copy() if among is None else games & among
                if self._asked.any():
                    rows = self._rows if self._asked.all() else np.flatnonzero(self._asked)
                    others = (*self.cards[seat + 1 :], *self.cards[:seat])
                    self._offered = Decision(self.rules, kind, cards.positions, rows, cards, others)
                    return self._offered
        self._offered = None
        return None

    def answer(self, decision: Decision, answer: Answer, reject: Reject = reject_box) -> Ints:
        """Make the moves, and return them by number. If one is illegal, none is made."""
        if decision is not self._offered or not decision.cards:
            raise InputError("Only the decision that was offered last can be answered, and once.")
        moves = legal_moves(decision, answer, reject)
        self._offered = None
        if decision.kind == "hold":
            self._reroll(decision.cards.seat, moves)
        else:
            self._write(decision.cards, decision, moves)
        return moves

    def restart(self, rows: Ints, numbers: Ints) -> None:
        """Replace the games in these `rows`, which must be distinct and rising, with new ones."""
        for seat, old in enumerate(self.cards):
            new = Cards.blank(self.rules, numbers)
            self.cards[seat] = replace(
                old,
                numbers=with_rows(old.numbers, rows, numbers),
                positions=_with_rows(old.positions, rows, new.positions),
                last_moments=with_rows(old.last_moments, rows, new.last_moments),
                scored=with_rows(old.scored, rows, new.scored),
                written=old.written.copy(),  # whoever has kept the old cards reads on in theirs
            )
            self._dice_keys[seat][rows] = game_keys(self._dice_streams[seat], numbers)
        self._to_move[:, rows] = self._rolling[:, rows] = False
        self._offered = None
        self._start_turns(0, np.isin(self._rows, rows))

    def _start_turns(self, seat: int, starting: Bools) -> None:
        cards = self._renew(seat, last_moments=self.cards[seat].last_moments.copy())
        kernels.start_turns(starting, ROLLS_A_TURN, cards.positions, cards.last_moments)
        kernels.first_roll(self._lattice, self._draw(cards), starting, cards.positions)
        self._to_move[seat] |= starting
        self._rolling[seat] |= starting

    def _reroll(self, seat: int, holds: Ints) -> None:
        cards, rolling = self._renew(seat), self._asked
        self._rolling[seat] ^= rolling
        kernels.reroll(self._lattice, self._draw(cards), holds, cards.positions, rolling)
        self._rolling[seat] |= rolling

    def _renew(self, seat: int, **arrays: Any) -> Cards:
        """Give a seat new cards, with copies of the arrays that a roll changes."""
        at = self.cards[seat].positions
        at = at._replace(hand=at.hand.copy(), rolls_left=at.rolls_left.copy())
        self.cards[seat] = replace(self.cards[seat], positions=at, **arrays)
        return self.cards[seat]

    def _draw(self, cards: Cards) -> Keys:
        keys, rolls_left = self._dice_keys[cards.seat], cards.positions.rolls_left
        kernels.draw_rolls(keys, cards.last_moments, rolls_left, self._rolls)
        return self._rolls

    def _write(self, cards: Cards, decision: Decision, boxes: Ints) -> None:
        """Fill the boxes, and start the next seat's turn in the games that go on."""
        rows = decision.rows
        after = Positions._make(column.copy() for column in decision.positions)
        written = np.empty(len(rows), np.int16)
        scored = cards.scored.copy() if rows is self._rows else cards.scored[rows]
        kernels.end_turn(self.rules.scoring, after, boxes, written, scored)
        kernels.fill_cards(cards.written, self._asked, boxes, written)
        self.cards[cards.seat] = replace(
            cards,
            positions=_with_rows(cards.positions, rows, after),
            scored=with_rows(cards.scored, rows, scored),
        )
        self._to_move[cards.seat] &= ~self._asked
        following = self.cards[(cards.seat + 1) % len(self.cards)]
        going_on = self._asked & (following.positions.filled != self.rules.scoring.all_boxes)
        if going_on.any():
            self._start_turns(following.seat, going_on)


def _with_rows(positions: Positions, rows: Ints, new: Positions) -> Positions:
    return Positions._make(with_rows(a, rows, b) for a, b in zip(positions, new, strict=True))
