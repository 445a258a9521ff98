"""The moves of a single game as they are made, each beside the best one."""

from dataclasses import dataclass

from yatzy_sim.analysis.advice import move_text, points_for, spoken_move
from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.state import Decision
from yatzy_sim.plugins.solution import solve
from yatzy_sim.plugins.view import View, view_at
from yatzy_sim.solver.prices import Prices, Verdicts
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
        verdicts = self._prices.judge_holds(decision.positions, holds) if self._prices else None
        self._add(decision, holds, verdicts)

    def see_boxes(self, decision: Decision, boxes: Ints) -> None:
        verdicts = self._prices.judge_boxes(decision.positions, boxes) if self._prices else None
        self._add(decision, boxes, verdicts)

    def _add(self, decision: Decision, moves: Ints, verdicts: Verdicts | None) -> None:
        assert decision.games is not None
        view, move = view_at(decision), move_of(decision, int(moves[0]))
        best, loss = None, None
        if verdicts:
            loss = float(verdicts.regret[0])
            best = (
                better_move(decision, view, int(verdicts.best[0]))
                if loss > ROUNDING
                else spoken_move(move, view)
            )
        made = move_text(move), points_for(move, view)
        self.steps.append(
            Step(decision.games.seat, view.turn, view.dice, view.rolls_left, *made, best, loss)
        )


def move_of(decision: Decision, number: int) -> str | Dice:
    rules = decision.rules
    return hands_of(rules.dice).holds[number] if decision.roll else rules.boxes[number]


def better_move(decision: Decision, view: View, best: int) -> str:
    """In words. Where the best hold keeps every die, the box is the news."""
    move = move_of(decision, best)
    return spoken_move(solve(view.rules).best_box(view) if move == view.dice else move, view)
