"""The engine: it plays a batch of games one decision at a time, and checks every move."""

from collections.abc import Callable, Sequence
from typing import NoReturn, Protocol

import numpy as np

from yatzy_sim.game import column_kernels, kernels
from yatzy_sim.game.dice import game_keys, stream_key
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import (
    ANNOUNCING,
    ENDED,
    HOLDING,
    NO_BOX,
    STEPS_PER_TURN,
    UNDECIDED,
    Keys,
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
    return play_on(Batch.new(rules, seed, numbers, len(players)), players, watchers)


def play_on(
    batch: "Batch", players: Sequence[Player], watchers: Sequence[Watcher] = ()
) -> list[Cards]:
    """Play a batch to the end, with a player for each seat."""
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


def decision_in(seats: Sequence[Cards], step: int, rows: Ints) -> Decision:
    """The decision of the games in `rows`, which are at this step."""
    seat, kind = divmod(step, STEPS_PER_TURN)
    cards, others = seats[seat], (*seats[seat + 1 :], *seats[:seat])
    return Decision(cards.rules, _KINDS[kind], cards.positions, rows, cards, others)


class Batch:
    """Games in progress. Call `decision` and `answer` in turn until no decision is left.

    Each game has a next step, which says who moves and what is chosen: see `STEPS_PER_TURN`. A
    decision covers all the games that share the lowest step. If the rules have announcements, every
    turn starts with one, even if there is no box left to announce.
    """

    def __init__(self, cards: list[Cards], dice_keys: list[Keys], steps: Ints) -> None:
        """The first two have an item for each seat."""
        self.rules, self.cards = cards[0].rules, cards
        self._dice_keys, self._steps = dice_keys, steps
        self._draws, self._rows = np.empty(len(steps), np.uint64), np.arange(len(steps))
        self._offered: Decision | None = None
        self._asked = np.ones(len(steps), np.bool_)  # the offered decision's rows, as flags

    @classmethod
    def new(cls, rules: Rules, seed: int, numbers: Ints, seats: int = 1) -> "Batch":
        """The games with these `numbers`, after their first roll."""
        each = range(seats)
        cards = [Cards.blank(rules, numbers, one, stream_key("choices", seed, one)) for one in each]
        keys = [game_keys(stream_key("dice", seed, one), numbers) for one in each]
        batch = cls(cards, keys, np.full(len(numbers), _first_step(rules), np.uint8))
        batch._start_turns(cards[0], batch._asked)
        return batch

    def decision(self) -> Decision | None:
        """The next decision, or None if the games are over.

        Holds come before boxes, so games that start together stay in step.
        """
        rows, self._offered = np.empty_like(self._rows), None
        step, count = kernels.find_next_step(self._steps, self._asked, rows)
        if step != ENDED:
            rows = self._rows if count == len(rows) else rows[:count]
            self._offered = decision_in(self.cards, step, rows)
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
        step = STEPS_PER_TURN * following.seat + _first_step(self.rules)
        filled = full_rows(following.positions)
        if kernels.pass_turns(self.rules.scoring, step, filled, self._asked, self._steps):
            self._start_turns(following, self._asked)


def _first_step(rules: Rules) -> int:
    return ANNOUNCING if rules.announces else HOLDING + (rules.rolls == 1)


def _with_rows(positions: Positions, rows: Ints, new: Positions) -> Positions:
    if len(rows) == len(positions.hand):
        return new
    return Positions._make(with_rows(a, rows, b) for a, b in zip(positions, new, strict=True))
