"""One game, a move at a time, with each move beside the best one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from yatzy_sim.analysis.advice import labelled, points_for, said, spoken
from yatzy_sim.bots.solution import solve
from yatzy_sim.bots.view import View, view_at
from yatzy_sim.game.engine import Batch, Player, legal_moves
from yatzy_sim.game.hands import Dice, faces, hands_of
from yatzy_sim.game.moves import move_text
from yatzy_sim.game.rules import Rules, read_dice
from yatzy_sim.game.state import Answer, Cards, Decision
from yatzy_sim.solver.value_table import ValueTable
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.errors import InputError

# A smaller loss would be printed as 0.00, so it does not count as a mistake.
ROUNDING = 0.005


@dataclass(frozen=True)
class Step:
    """One move of a game, beside the best one."""

    seat: int
    turn: int
    dice: Dice
    rolls_left: int
    move: str
    points: int | None
    """What was written, if the move is a box."""
    best: str | None
    """The best move, worded as `move` is, or None if the card's table is not at hand."""
    loss: float | None
    best_points: int | None = None
    value: float | None = None
    """The expected final score after the move, with optimal play from there on."""

    def spoken(self, rules: Rules) -> str:
        return labelled(said(spoken(self.move, self.points), self.dice), rules)

    def spoken_best(self, rules: Rules) -> str:
        return labelled(spoken(self.best or "", self.best_points), rules)

    @property
    def is_mistake(self) -> bool:
        return self.loss is not None and self.loss > ROUNDING


class StepRecorder:
    """Watches an engine that plays one game."""

    def __init__(self, table: ValueTable | None) -> None:
        self.steps: list[Step] = []
        self._table = table

    def __call__(self, decision: Decision, moves: Ints) -> None:
        assert decision.cards
        view, move = view_at(decision), move_of(decision, int(moves[0]))
        where = decision.cards.seat, view.turn, view.dice, view.rolls_left
        step = Step(*where, move_text(move), points_for(move, view), None, None)
        if self._table:
            values = self._table.judge(decision, moves)
            value = float(decision.cards.scored[0] + values.value[0])
            step, best = replace(step, loss=float(values.regret[0]), value=value), move
            if step.is_mistake:
                best = box_if_stopping(move_of(decision, int(values.best[0])), view)
            step = replace(step, best=move_text(best), best_points=points_for(best, view))
        self.steps.append(step)


def move_of(decision: Decision, number: int) -> str | Dice:
    rules = decision.rules
    return hands_of(rules.dice).holds[number] if decision.kind == "hold" else rules.boxes[number]


def box_if_stopping(best: str | Dice, view: View) -> str | Dice:
    """The best move as a person would make it: a box, where the best hold keeps every die."""
    return solve(view.rules).best_box(view) if best == view.dice else best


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
