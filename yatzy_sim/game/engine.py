"""The engine: it plays a batch of games one decision at a time, and checks every move."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, NoReturn, Protocol

import numpy as np

from yatzy_sim.game import column_kernels, kernels
from yatzy_sim.game.dice import game_keys, stream_key
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import (
    ANNOUNCING,
    ENDED,
    HOLDING,
    NO_BOX,
    ROLL_COUNTERS_PER_TURN,
    STEPS_PER_TURN,
    UNDECIDED,
    Positions,
    RollState,
)
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import (
    Answer,
    Cards,
    Decision,
    DecisionKind,
    announcers,
    filled_counts,
    full_rows,
    take_rows,
)
from yatzy_sim.support.arrays import Bools, Ints, with_rows
from yatzy_sim.support.errors import InputError

# Raises an error about the box that was chosen in one row of a decision.
Reject = Callable[[Decision, int, int], NoReturn]
# Is called after every decision, with the numbers of the holds or boxes that were chosen.
Watcher = Callable[[Decision, Ints], object]

LARGEST_BATCH = 1_000_000  # the most games played at once, whatever a bot's `batch_size`

_KINDS: tuple[DecisionKind, ...] = ("announce", "hold", "box")


class Player(Protocol):
    """Whoever makes the moves in one seat."""

    def choose(self, decision: Decision) -> Answer:
        """A move for each row."""

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        """Raise an error about a box that the rules do not allow."""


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
    """Convert an answer to the numbers of its holds or boxes. Call `reject` on an illegal box."""
    rules, at = decision.rules, decision.positions
    shape = (len(decision), rules.dice) if decision.kind == "hold" else (len(decision),)
    if answer.shape != shape:
        raise InputError(f"The answer must have the shape {shape}, not {answer.shape}.")
    if decision.kind == "hold":  # every pattern of flags is a legal hold
        kept = np.require(answer, np.bool_, ["C", "W"]).view(np.uint8).ravel()
        hands, holds = hands_of(rules.dice), np.empty(len(decision), np.uint16)
        kernels.number_holds(hands.lattice, hands.hands[0], at.hand, kept, holds)
        return holds
    boxes = np.require(answer, np.int64, ["C", "W"])
    if not rules.grid:
        row = kernels.first_illegal(rules.scoring, at, boxes)
    elif decision.kind == "box":
        row = column_kernels.first_illegal(rules.scoring, rules.grid.scoring, at, boxes)
    else:
        row = _first_illegal_announcement(rules, at, boxes)
    if row >= 0:
        reject(decision, row, int(boxes[row]))
    return boxes


def _first_illegal_announcement(rules: Rules, at: Positions, boxes: Ints) -> int:
    assert rules.grid
    is_illegal, rows = announcers(rules, at)[1], np.flatnonzero(boxes != NO_BOX)
    is_illegal[rows] = ~rules.grid.announces.take(boxes[rows], mode="clip")
    asked = take_rows(at, rows), boxes[rows]
    if (first := column_kernels.first_illegal(rules.scoring, rules.grid.scoring, *asked)) >= 0:
        is_illegal[rows[first]] = True
    return int(is_illegal.argmax()) if is_illegal.any() else -1


class Start(NamedTuple):
    """A position for games to start from."""

    cards: Sequence[Cards]  # of each seat, with one game
    seat: int = 0  # that is to move
    roll: Positions | None = None  # its hand, rolls left and announcement, if it has rolled already


class Batch:
    """Games in progress. Call `decision` and `answer` in turn until no decision is left.

    Each game has a next step, which says who moves and what is chosen: see `STEPS_PER_TURN`. A
    decision covers all the games that share the lowest step. If the rules have announcements, every
    turn starts with one, even if there is no box left to announce.
    """

    def __init__(self, rules: Rules, seed: int, numbers: Ints, seats: int = 1) -> None:
        self.rules = rules
        self.cards = [
            Cards.blank(rules, numbers, seat, stream_key("choices", seed, seat))
            for seat in range(seats)
        ]
        self._new_game = Start([Cards.blank(rules, np.zeros(1, np.int64))] * seats)
        self.reseed(seed)
        self._draws = np.empty(len(numbers), np.uint64)
        self._rows = np.arange(len(numbers))
        self._first_step = ANNOUNCING if rules.announces else HOLDING + (rules.rolls == 1)
        self._steps = np.full(len(numbers), self._first_step, np.uint8)
        self._offered: Decision | None = None
        self._asked = np.ones(len(numbers), np.bool_)  # the offered decision's rows, as flags
        self._start_turns(self.cards[0], self._asked)

    @property
    def ended(self) -> Bools:
        """[row]: true if the game is over."""
        return np.equal(self._steps, ENDED)

    @property
    def seats_to_move(self) -> Ints:
        """[row]: the seat whose turn it is. In a game that is over, it is no seat's number."""
        return self._steps // STEPS_PER_TURN

    def decision(self, among: Bools | None = None) -> Decision | None:
        """The next decision, in all games or in those that `among` marks; None if they are over.

        Holds come before boxes, so games that start together stay in step unless `among` is used.
        """
        self._asked[:] = True if among is None else among
        rows, self._offered = np.empty_like(self._rows), None
        step, count = kernels.find_next_step(self._steps, self._asked, rows)
        if step != ENDED:
            seat, kind = step // STEPS_PER_TURN, _KINDS[step % STEPS_PER_TURN]
            cards, others = self.cards[seat], (*self.cards[seat + 1 :], *self.cards[:seat])
            rows = self._rows if count == len(rows) else rows[:count]
            self._offered = Decision(self.rules, kind, cards.positions, rows, cards, others)
        return self._offered

    def answer(self, decision: Decision, answer: Answer, reject: Reject = reject_box) -> Ints:
        """Make the moves, and return their numbers. If one is illegal, none is made."""
        if decision is not self._offered or not decision.cards:
            raise InputError("Only the decision that was offered last can be answered, and once.")
        moves = legal_moves(decision, answer, reject)
        self._offered = None
        if decision.kind == "hold":
            self._roll(kernels.reroll, decision.cards, self._asked, moves, self._steps)
        elif decision.kind == "box":
            self._write(decision.cards, decision, moves)
        else:
            self._announce(decision.cards, decision.rows, moves)
        return moves

    def replace_dice(self, hands: Ints) -> None:
        """Set the dice of the offered decision, to real ones for example. Call `decision` again."""
        assert self._offered and self._offered.cards
        cards, rows, self._offered = self._offered.cards, self._offered.rows, None
        at = cards.positions._replace(hand=with_rows(cards.positions.hand, rows, hands))
        self.cards[cards.seat] = cards.moved(at, cards.last_roll_counters, cards.scored)

    def reseed(self, seed: int, seats: Sequence[int] | None = None) -> None:
        """Take all the dice that are still to be rolled from another seed, or other `seats`."""
        seats = seats or range(len(self.cards))
        self._dice_streams = [stream_key("dice", seed, seat) for seat in seats]
        streams = zip(self._dice_streams, self.cards, strict=True)
        self._dice_keys = [game_keys(stream, cards.numbers) for stream, cards in streams]

    def restart(self, rows: Ints, numbers: Ints, start: Start | None = None) -> None:
        """Replace the games in `rows`, which must be distinct and sorted, with new ones."""
        given, first_seat, roll = start or self._new_game
        for seat, (old, new) in enumerate(zip(self.cards, given, strict=True)):
            turns_played = int(filled_counts(new.positions)[0])
            at = Positions._make(field.repeat(len(rows), axis=0) for field in new.positions)
            counters = np.full(len(rows), turns_played * ROLL_COUNTERS_PER_TURN, np.uint16)
            self.cards[seat] = cards = replace(
                old,
                numbers=with_rows(old.numbers, rows, numbers),
                positions=_with_rows(old.positions, rows, at),
                last_roll_counters=with_rows(old.last_roll_counters, rows, counters),
                scored=with_rows(old.scored, rows, new.scored.repeat(len(rows))),
                written=old.written.copy(),  # earlier decisions still read the old array
            )
            if turns_played:
                cards.written[:, rows] = new.written
            self._dice_keys[seat][rows] = game_keys(self._dice_streams[seat], numbers)
        self._steps[rows] = STEPS_PER_TURN * first_seat + self._first_step
        self._offered = None
        self._asked[:] = False
        self._asked[rows] = True
        self._start_turns(self.cards[first_seat], self._asked)
        if roll:  # the arrays of the roll that was just made are not shared with any decision yet
            cards, rolls_left = self.cards[first_seat], int(roll.rolls_left[0])
            cards.last_roll_counters[rows] += max(rolls_left - self.rules.rerolls(), 0)
            cards.positions.hand[rows], cards.positions.rolls_left[rows] = roll.hand, rolls_left
            self._steps[rows] = STEPS_PER_TURN * first_seat + ANNOUNCING
            if roll.announced[0] != UNDECIDED:
                self._announce(cards, rows, roll.announced.repeat(len(rows)))

    def _announce(self, cards: Cards, rows: Ints, boxes: Ints) -> None:
        at = cards.positions
        at = at._replace(announced=with_rows(at.announced, rows, boxes.astype(np.int8)))
        self.cards[cards.seat] = cards.moved(at, cards.last_roll_counters, cards.scored)
        has_no_hold = at.rolls_left[rows] == 0
        self._steps[rows] = STEPS_PER_TURN * cards.seat + HOLDING + has_no_hold

    def _start_turns(self, cards: Cards, starting: Bools) -> None:
        self._roll(kernels.start_turns, cards, starting, self.rules.rolls)

    def _roll(
        self, kernel: Callable[..., None], cards: Cards, rolling: Bools, *more: object
    ) -> None:
        """Roll a seat's dice with `kernels.start_turns` or `kernels.reroll`."""
        filled, upper, live, hand, rolls_left, announced = cards.positions
        before = RollState(hand, rolls_left, cards.last_roll_counters)
        after, keys = RollState(*map(np.empty_like, before)), self._dice_keys[cards.seat]
        kernel(hands_of(self.rules.dice).lattice, keys, self._draws, rolling, before, after, *more)
        at = Positions(filled, upper, live, after.hand, after.rolls_left, announced)
        self.cards[cards.seat] = cards.moved(at, after.last_roll_counters, cards.scored)

    def _write(self, cards: Cards, decision: Decision, boxes: Ints) -> None:
        """Fill the boxes, and start the next seat's turn in the games that are not over."""
        rows, at = decision.rows, decision.positions
        after = Positions._make(map(np.empty_like, at))._replace(hand=at.hand)
        written: Ints = np.empty(len(boxes), np.int16)
        scored: Ints = np.empty(len(boxes), np.int32)
        results = after, written, scored
        if grid := self.rules.grid:
            column_kernels.end_turn(self.rules.scoring, grid.scoring, at, boxes, *results)
        else:
            kernels.end_turn(self.rules.scoring, at, boxes, *results)
        after.announced.fill(UNDECIDED if self.rules.announces else NO_BOX)
        scored += cards.scored if rows is self._rows else cards.scored[rows]
        kernels.fill_cards(cards.written, self._asked, boxes, written)
        after = _with_rows(cards.positions, rows, after)
        scored = with_rows(cards.scored, rows, scored)
        self.cards[cards.seat] = cards.moved(after, cards.last_roll_counters, scored)
        following = self.cards[(cards.seat + 1) % len(self.cards)]
        step = STEPS_PER_TURN * following.seat + self._first_step
        filled = full_rows(following.positions)
        if kernels.pass_turns(self.rules.scoring, step, filled, self._asked, self._steps):
            self._start_turns(following, self._asked)


def _with_rows(positions: Positions, rows: Ints, new: Positions) -> Positions:
    if len(rows) == len(positions.hand):
        return new
    return Positions._make(with_rows(a, rows, b) for a, b in zip(positions, new, strict=True))
