"""One game on the engine, in the terms of people at a table: roll, hold and score."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from yatzy_sim.analysis.steps import Step, StepRecorder, move_of
from yatzy_sim.bots.view import View, view_at
from yatzy_sim.game.engine import Batch, Player, legal_moves
from yatzy_sim.game.hands import Dice, faces, hands_of
from yatzy_sim.game.rules import Rules, read_dice
from yatzy_sim.game.state import Answer, Cards, Decision
from yatzy_sim.solver.value_table import ValueTable
from yatzy_sim.support.errors import InputError


@dataclass(frozen=True)
class Event:
    """What happens next: real dice have been rolled, some are held, or a box is filled."""

    kind: Literal["roll", "hold", "score"]
    dice: Dice = ()  # of a roll, with those that were held
    box: str = ""

    @classmethod
    def of_move(cls, move: Dice | str) -> "Event":
        return cls("score", box=move) if isinstance(move, str) else cls("hold", move)


class SingleGame:
    """A game that takes one event at a time, and says why if one is impossible."""

    def __init__(
        self, rules: Rules, seed: int, own_dice: Sequence[bool], table: ValueTable | None
    ) -> None:
        """A new game. A seat with `own_dice` enters its rolls, and the others roll by `seed`."""
        self.rules, self.table, self._own_dice = rules, table, own_dice
        self._recorder = StepRecorder(table)
        self._batch = Batch(rules, seed, np.zeros(1, np.int64), len(own_dice))
        self.decision = self._batch.decision()
        """The next one, or None once the game is over."""
        self.answered: list[Decision] = []
        self.seats: list[int] = []
        """Whose each event so far was."""
        self.held: Dice = ()
        """The dice that were kept out of this roll."""
        self.awaits_roll = own_dice[0]
        """Is a roll to be entered? The decision's own dice then mean nothing."""

    @property
    def steps(self) -> list[Step]:
        return self._recorder.steps

    @property
    def cards(self) -> list[Cards]:
        return self._batch.cards

    @property
    def seat(self) -> int:
        """Whose turn it is."""
        assert self.decision and self.decision.cards
        return self.decision.cards.seat

    @property
    def view(self) -> View:
        assert self.decision
        return view_at(self.decision)

    def take(self, event: Event) -> None:
        """Go on by one event. If it is impossible, nothing changes."""
        if not self.decision:
            raise InputError("The game is over: every box is filled.")
        if self.awaits_roll != (event.kind == "roll"):
            raise InputError("Enter the roll first." if self.awaits_roll else "No roll is due.")
        seat = self.seat
        if event.kind == "roll":
            self._roll(read_dice(event.dice))
        elif event.kind == "hold":
            self._hold(read_dice(event.dice))
        else:
            self._score(self.rules.box_number(event.box))
        self.seats.append(seat)

    def choice_of(self, bot: Player) -> Event:
        assert self.decision
        moves = legal_moves(self.decision, bot.choose(self.decision), bot.reject_box)
        return Event.of_move(move_of(self.decision, int(moves[0])))

    def _roll(self, dice: Dice) -> None:
        hand = self.rules.hand_number(dice)
        if Counter(self.held) - Counter(dice):
            raise InputError(f"{faces(self.held)} was kept, but is not among {faces(dice)}.")
        self._batch.replace_dice(np.array([hand], np.uint16))
        self.decision, self.awaits_roll = self._batch.decision(), False

    def _hold(self, hold: Dice) -> None:
        assert self.decision
        dice, hands = self.view.dice, hands_of(self.rules.dice)
        if self.decision.kind != "hold":
            raise InputError("No roll is left, so the dice must go in a box.")
        if Counter(hold) - Counter(dice):
            raise InputError(f"You cannot hold {faces(hold)}: the dice are {faces(dice)}.")
        self._answer(hands.kept_dice(self.decision.positions.hand, np.array([hands.number[hold]])))
        if hold != dice:
            self.held, self.awaits_roll = hold, self._own_dice[self.seat]

    def _score(self, place: int) -> None:
        assert self.decision
        view, box, label = self.view, self.rules.boxes[place], self.rules.label
        if box not in view.open:
            raise InputError(f"{label(box)} is filled already.")
        if box not in view.options:
            raise InputError(f"The rules now allow only {', '.join(map(label, view.options))}.")
        if self.decision.kind == "hold":  # to the engine, stopping early is holding every die
            self._hold(view.dice)
        self._answer(np.array([place]))
        self.held, self.awaits_roll = (), bool(self.decision and self._own_dice[self.seat])

    def _answer(self, answer: Answer) -> None:
        assert self.decision
        self._recorder(self.decision, self._batch.answer(self.decision, answer))
        self.answered.append(self.decision)
        self.decision = self._batch.decision()
