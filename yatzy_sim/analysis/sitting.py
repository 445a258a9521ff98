"""A game with a person in the first seat, and what their choices and their luck came to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from yatzy_sim.analysis.contests import MAX_PLAYERS
from yatzy_sim.analysis.steps import Step, StepRecorder
from yatzy_sim.game import engine
from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision, Games
from yatzy_sim.harness.bench import Bench, Setup
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.view import View, view_at
from yatzy_sim.solver.tables import prices_for, prices_if_any
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.errors import InputError

# Given the position and which roll it is: a legal box, or a hold that leaves something to roll.
Ask = Callable[[View, int], Dice | str]


@dataclass(frozen=True)
class Outcome:
    cards: list[Games]
    mistakes: list[Step]
    """The costliest first."""
    optimum: float | None
    cost: float

    @property
    def totals(self) -> list[int]:
        return [int(card.total()[0]) for card in self.cards]

    @property
    def luck(self) -> float | None:
        """The score is the optimum, less the cost of the decisions, plus this."""
        return None if self.optimum is None else self.totals[0] - self.optimum + self.cost


class Sitting:
    def __init__(self, rules: Rules, opponents: Sequence[Entrant], seed: int) -> None:
        if len(opponents) >= MAX_PLAYERS:
            raise InputError(
                f"The table has room for {MAX_PLAYERS - 1} opponents, not {len(opponents)}."
            )
        self._bench = Bench(Setup(rules, seed, tuple(opponents)))
        if self._bench.setup.needs_table:
            prices_for(rules)
        self.prices = prices_if_any(rules, "There will be no hints.")
        self._recorder = StepRecorder(self.prices)

    @property
    def steps(self) -> list[Step]:
        """Everybody's moves so far."""
        return self._recorder.steps

    def play(self, ask: Ask) -> Outcome:
        setup = self._bench.setup
        players = [_Person(ask), *map(self._bench.seat, range(len(setup.entrants)))]
        cards = engine.play(
            setup.rules, players, setup.seed, np.zeros(1, np.int64), [self._recorder]
        )
        own = _as_typed([step for step in self.steps if step.seat == 0])
        return Outcome(
            cards=cards,
            mistakes=sorted(
                (step for step in own if step.is_mistake), key=lambda step: -(step.loss or 0)
            ),
            optimum=self.prices.expected_score if self.prices else None,
            cost=sum(step.loss or 0 for step in own),
        )


class _Person:
    """A person may name a box while rolls are left, which to the engine is holding every die."""

    def __init__(self, ask: Ask) -> None:
        self._ask = ask
        self._box: str | None = None
        self._roll = 1

    def choose_holds(self, decision: Decision) -> Bools:
        view, hands = view_at(decision), hands_of(decision.rules.dice)
        move = self._ask(view, decision.roll)
        if isinstance(move, str):
            self._box, move = move, view.dice
        self._roll = decision.roll + 1
        return hands.kept_dice(decision.positions.hand, np.array([hands.number[move]]))

    def choose_boxes(self, decision: Decision) -> Ints:
        box, self._box = self._box or self._ask(view_at(decision), self._roll), None
        return np.array([decision.rules.boxes.index(box)])

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        raise InputError(f"{decision.rules.boxes[box]} cannot be used now.")


def _as_typed(steps: list[Step]) -> list[Step]:
    """Stopping early and choosing the box are two steps to the engine, but one move to a person."""
    merged: list[Step] = []
    for step in steps:
        if step.points is not None and step.rolls_left:
            stop = merged.pop()
            best = stop.best if stop.is_mistake else step.best
            step = replace(step, best=best, loss=(stop.loss or 0) + (step.loss or 0))
        merged.append(step)
    return merged
