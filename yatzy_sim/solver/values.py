"""`Values`: what states and moves are worth, wherever those figures come from.

A value is the expected points still to come. It counts what the bonus and any other terms have paid
so far as still to come, so `Cards.scored` plus a value is an expected final score.

`ValueTable` reads its values from a table. A `Planner` needs only a function for the value of a
state: the table of rules with columns, a `ValueStrategy`, or a learned network.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, NoReturn

import numpy as np

from yatzy_sim.game import engine
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import NO_BOX, Positions
from yatzy_sim.game.moves import first_box_action
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Answer, Decision, announceable, term_totals
from yatzy_sim.solver import ValuesKind
from yatzy_sim.support.arrays import Bools, Floats, Ints

ESTIMATES = "These rules have no table, so the figures are estimates, from learned values."


class MoveValues(NamedTuple):
    """For each move: its value, the best move in the same position, and that move's value."""

    value: Floats
    best: Ints
    best_value: Floats

    @property
    def regret(self) -> Floats:
        return self.best_value - self.value


class Values(ABC):
    """The values of a rule set's states, with methods that choose and evaluate moves by them."""

    kind: ClassVar[ValuesKind] = "exact"
    batch_size: int  # how many games to play side by side while their moves are evaluated
    expected_score: float

    def __init__(self, rules: Rules, seconds: float | None = None) -> None:
        self.rules = rules
        self.seconds = seconds  # how long solving took; None for values from the cache

    def choose(self, decision: Decision) -> Answer:
        """The best moves. With this method and the next, values are a player for the engine."""
        if decision.kind == "hold":
            return self.best_holds(decision.positions)
        best = self.best_boxes if decision.kind == "box" else self.best_announcements
        return best(decision.positions)

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        engine.reject_box(decision, row, box)

    def evaluate_moves(self, decision: Decision, moves: Ints) -> MoveValues:
        """Evaluate the moves that answer a decision, and compare them with the best moves."""
        judge = self.evaluate_holds if decision.kind == "hold" else self.evaluate_boxes
        return judge(decision.positions, moves)

    def evaluate_boxes(self, at: Positions, boxes: Ints) -> MoveValues:
        values, rows = self.box_values(at), np.arange(len(boxes))
        best = values.argmax(axis=1)
        return MoveValues(values[rows, boxes], best, values[rows, best])

    def earned(self, at: Positions) -> Floats:
        """[row]: what the bonus and any other terms pay so far."""
        return term_totals(self.rules, at).astype(np.float32)

    def turn_errors(self, last_decision: Decision) -> Floats:
        """[row]: what this turn's plan expected, less the value of the state that it started from.

        For exact values those two are the same.
        """
        return np.zeros(len(last_decision))

    def keep_policy_cache(self) -> None:  # noqa: B027 (only a table has one)
        """Keep the plans that are made from now on, if that pays off."""

    @abstractmethod
    def state_values(self, between_turns: Positions) -> Floats:
        """[row]: the value of each state."""

    @abstractmethod
    def box_values(self, at: Positions) -> Floats:
        """[row, box]: the value of writing there; minus infinity if it is not legal."""

    @abstractmethod
    def action_values(self, at: Positions) -> Floats:
        """[row, action]: the value of every action; minus infinity if it is not legal."""

    @abstractmethod
    def evaluate_holds(self, at: Positions, holds: Ints) -> MoveValues:
        """The values of holds. Holding every die ends the turn, and is worth the best box."""

    @abstractmethod
    def evaluate_actions(self, at: Positions, actions: Ints) -> MoveValues:
        """Evaluate legal actions, and compare them with the best actions."""

    @abstractmethod
    def best_announcements(self, at: Positions) -> Ints:
        """[row]: the best box to announce, or `NO_BOX`."""

    @abstractmethod
    def best_holds(self, at: Positions) -> Bools:
        """[row, die]: true for the dice to keep. With no roll left, that is every die."""

    @abstractmethod
    def best_boxes(self, at: Positions) -> Ints:
        """[row]: the best box. A tie goes to the first box."""

    @abstractmethod
    def optimal_actions(self, at: Positions, *, rolling: bool) -> Ints:
        """[row]: the best action. If `rolling` is false, only boxes are considered."""


def compared_moves(decision: Decision, values: Floats, moves: Ints) -> MoveValues:
    """Compare the moves that answer a decision with the best ones, by `values[row, action]`."""
    rules, at, rows = decision.rules, decision.positions, np.arange(len(moves))
    holds, boxes = np.split(values, [first_box_action(rules)], axis=1)
    if decision.kind == "box":
        return MoveValues(boxes[rows, moves], boxes.argmax(axis=1), boxes.max(axis=1))
    if decision.kind == "announce":
        flags = announceable(rules, at)
        declined = np.maximum(holds.max(axis=1), np.where(flags, -np.inf, boxes).max(axis=1))
        choices = np.column_stack([declined, np.where(flags, boxes, -np.inf)])
        best = choices.argmax(axis=1) + NO_BOX
        return MoveValues(choices[rows, moves - NO_BOX], best, choices.max(axis=1))
    hands, holds = hands_of(rules.dice), holds.copy()
    holds[:, -1] = boxes.max(axis=1)  # holding every die
    best = hands.lattice.hold_of[at.hand, -1 - holds[:, ::-1].argmax(axis=1)]
    return MoveValues(holds[rows, hands.pattern_of[at.hand, moves]], best, holds.max(axis=1))


class Regrets:
    """A watcher that sums each game's regret: the expected points that its moves have lost."""

    def __init__(self, values: Values, games: range) -> None:
        self.values = values
        self._first = games.start
        self.sums, self._errors = np.zeros((2, len(games)))

    def __call__(self, decision: Decision, moves: Ints) -> None:
        self.note(decision, moves, self.values.evaluate_moves(decision, moves))

    def note(self, decision: Decision, moves: Ints, values: MoveValues) -> None:
        self.sums[decision.games - self._first] += values.regret
        if decision.kind == "box" and self.values.kind != "exact":
            self._errors[decision.games - self._first] += self.values.turn_errors(decision)

    @property
    def adjusted(self) -> Floats:
        """[game]: its score less the luck of each roll. That is unbiased with any values.

        It follows from the score being the first state's value plus every change in value since:
        each roll's luck, each move's regret, and each turn's error.
        """
        return self.values.expected_score + self._errors - self.sums
