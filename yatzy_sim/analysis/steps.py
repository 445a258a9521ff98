"""The moves of a single game as they are made, each beside the best one."""

from dataclasses import dataclass, replace

from yatzy_sim.analysis.advice import labelled, points_for, said, spoken
from yatzy_sim.bots.solving import solve
from yatzy_sim.bots.view import View, view_at
from yatzy_sim.game.actions import move_text
from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision
from yatzy_sim.solver.value_table import ValueTable
from yatzy_sim.support.arrays import Ints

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
