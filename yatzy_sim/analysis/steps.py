"""The moves of a single game as they are made, each beside the best one."""

from dataclasses import dataclass

from yatzy_sim.analysis.advice import move_text, points_for, spoken_move
from yatzy_sim.bots.solution import solve
from yatzy_sim.bots.view import View, view_at
from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.state import Decision
from yatzy_sim.solver.value_table import ValueTable
from yatzy_sim.support.arrays import Ints

# Equal moves can differ by float32's rounding, which is no mistake.
ROUNDING = 1e-3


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
    """The best move, or None if the card's table is not at hand."""
    loss: float | None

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
        best, loss = None, None
        if self._table:
            values = self._table.judge(decision, moves)
            loss = float(values.regret[0])
            best = (
                better_move(decision, view, int(values.best[0]))
                if loss > ROUNDING
                else spoken_move(move, view)
            )
        made = move_text(move), points_for(move, view)
        self.steps.append(
            Step(decision.cards.seat, view.turn, view.dice, view.rolls_left, *made, best, loss)
        )


def move_of(decision: Decision, number: int) -> str | Dice:
    rules = decision.rules
    return hands_of(rules.dice).holds[number] if decision.kind == "hold" else rules.boxes[number]


def better_move(decision: Decision, view: View, best: int) -> str:
    """The best move in words: a box, where the best hold keeps every die."""
    move = move_of(decision, best)
    return spoken_move(solve(view.rules).best_box(view) if move == view.dice else move, view)
