"""A game with a person in the first seat, and what their choices and their luck came to."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

import numpy as np

from yatzy_sim.analysis.steps import Step, StepRecorder
from yatzy_sim.game.engine import Batch, Reject, reject_box
from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.limits import MAX_PLAYERS
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Answer, Cards
from yatzy_sim.harness.context import JobContext, Setup
from yatzy_sim.harness.local import LocalWorkers
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.solver.tables import table_if_any
from yatzy_sim.support.errors import InputError


@dataclass(frozen=True)
class Outcome:
    """A finished game's cards, with what the person's choices cost."""

    cards: list[Cards]
    mistakes: list[Step]
    """The costliest first."""
    optimum: float | None
    cost: float

    @property
    def totals(self) -> list[int]:
        return [int(card.total()[0]) for card in self.cards]

    @property
    def luck(self) -> float | None:
        """What luck gave: the score, less the optimum, plus the cost of the decisions."""
        return None if self.optimum is None else self.totals[0] - self.optimum + self.cost


class Session:
    """One game with a person in the first seat, which goes on whenever they move."""

    def __init__(self, context: JobContext) -> None:
        rules, seed, opponents = context.rules, context.setup.seed, context.setup.entrants
        self.setup = context.setup
        self.table = table_if_any(rules, "There will be no hints.")
        self._bots = [context.player(place) for place in range(len(opponents))]
        self._recorder = StepRecorder(self.table)
        self._batch = Batch(rules, seed, np.zeros(1, np.int64), 1 + len(opponents))
        self.decision = self._batch.decision()
        """The person's next decision, or None once the game is over."""

    @property
    def steps(self) -> list[Step]:
        """Everybody's moves so far."""
        return self._recorder.steps

    def move(self, move: Dice | str) -> None:
        """Make the person's move, and then the bots' until it is the person's turn again.

        A person may name a box while rolls are left, which to the engine is holding every die.
        """
        assert self.decision
        rules, hand = self.decision.rules, self.decision.positions.hand
        if self.decision.kind == "hold":
            hands = hands_of(rules.dice)
            hold = hand if isinstance(move, str) else np.array([hands.number[move]])
            self._answer(hands.kept_dice(hand, hold))
        if isinstance(move, str):
            self._answer(np.array([rules.box_number(move)]))
        while (decision := self.decision) and decision.cards and decision.cards.seat:
            bot = self._bots[decision.cards.seat - 1]
            self._answer(bot.choose(decision), bot.reject_box)

    def outcome(self) -> Outcome:
        own = _as_typed([step for step in self.steps if step.seat == 0])
        return Outcome(
            cards=self._batch.cards,
            mistakes=sorted(
                (step for step in own if step.is_mistake), key=lambda step: -(step.loss or 0)
            ),
            optimum=self.table.expected_score if self.table else None,
            cost=sum(step.loss or 0 for step in own),
        )

    def _answer(self, answer: Answer, reject: Reject = reject_box) -> None:
        assert self.decision
        self._recorder(self.decision, self._batch.answer(self.decision, answer, reject))
        self.decision = self._batch.decision()


@contextmanager
def open_session(rules: Rules, opponents: Sequence[Entrant], seed: int) -> Iterator[Session]:
    """A new game against bots, which have no time limit."""
    if len(opponents) >= MAX_PLAYERS:
        raise InputError(
            f"The table has room for {MAX_PLAYERS - 1} opponents, not {len(opponents)}."
        )
    workers = LocalWorkers(Setup.prepare(rules, seed, opponents), math.inf, threads=1)
    with closing(workers), workers.context(tuple(range(len(opponents)))) as context:
        yield Session(context)


def _as_typed(steps: list[Step]) -> list[Step]:
    """The steps as a person's moves: to them, stopping early and choosing the box are one."""
    merged: list[Step] = []
    for step in steps:
        if step.points is not None and step.rolls_left:
            stop = merged.pop()
            first, loss = stop if stop.is_mistake else step, (stop.loss or 0) + (step.loss or 0)
            step = replace(step, best=first.best, best_points=first.best_points, loss=loss)
        merged.append(step)
    return merged
