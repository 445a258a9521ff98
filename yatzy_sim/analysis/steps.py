"""The moves of a single game as they are made, each beside the best one."""

from dataclasses import dataclass

from yatzy_sim.analysis.advice import move_text
from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.state import Decision
from yatzy_sim.plugins.view import View, view_at
from yatzy_sim.solver.prices import Prices
from yatzy_sim.support.arrays import Ints

# Equal moves can differ by float32's rounding, which is no mistake.
ROUNDING = 1e-3


@dataclass(frozen=True)
class Step:
    seat: int
    turn: int
    dice: Dice
    rolls_left: int
    move: str
    points: int | None
    """What was written, if the move is a box."""
    best: str | None
    """The best move, or None if the card's table is not at hand."""
    loss: float | None

    @property
    def is_mistake(self) -> bool:
        return self.loss is not None and self.loss > ROUNDING


class StepRecorder:
    """Watches an engine that plays one game."""

    def __init__(self, prices: Prices | None) -> None:
        self.steps: list[Step] = []
        self._prices = prices

    def see_holds(self, decision: Decision, holds: Ints) -> None:
        view, best, loss = view_at(decision), None, None
        if self._prices:
            verdict = self._prices.judge_holds(decision.positions, holds)
            best, loss = (
                hold_text(self._prices, decision, int(verdict.best[0])),
                float(verdict.regret[0]),
            )
        held = hands_of(view.rules.dice).holds[int(holds[0])]
        self._add(decision, view, move_text(held), None, best, loss)

    def see_boxes(self, decision: Decision, boxes: Ints) -> None:
        view, best, loss = view_at(decision), None, None
        if self._prices:
            verdict = self._prices.judge_boxes(decision.positions, boxes)
            best, loss = move_text(view.rules.boxes[int(verdict.best[0])]), float(verdict.regret[0])
        box = view.rules.boxes[int(boxes[0])]
        self._add(decision, view, move_text(box), view.options[box], best, loss)

    def _add(
        self,
        decision: Decision,
        view: View,
        move: str,
        points: int | None,
        best: str | None,
        loss: float | None,
    ) -> None:
        assert decision.games is not None
        best = move if loss is not None and loss <= ROUNDING else best
        self.steps.append(
            Step(
                decision.games.seat, view.turn, view.dice, view.rolls_left, move, points, best, loss
            )
        )


def hold_text(prices: Prices, decision: Decision, hold: int) -> str:
    """A best hold in the first row, in words. Where it keeps every die, the box is the news."""
    if hold < len(prices.rules.hands):
        return move_text(prices.rules.boxes[int(prices.best_boxes(decision.positions)[0])])
    return move_text(hands_of(prices.rules.dice).holds[hold])
