"""Pricing every decision of a chunk of games, and adding up the losses."""

from dataclasses import dataclass, replace

import numpy as np

from yatzy_sim.analysis.move_pairs import PairTotals
from yatzy_sim.analysis.steps import ROUNDING
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision
from yatzy_sim.harness.context import JobContext, Party
from yatzy_sim.solver.regrets import PRICED_BATCH, Regrets
from yatzy_sim.solver.tables import table_for, table_if_any
from yatzy_sim.solver.value_table import MoveValues, ValueTable
from yatzy_sim.support.arrays import Floats, Ints

DECISIONS = ("first_hold", "later_holds", "box")


@dataclass
class ReviewTotals:
    """Sums over games. Losses are differences of float32s, so their order hardly matters."""

    by_turn: Floats  # [turn - 1, kind of decision]
    by_box: Floats
    mistakes: PairTotals  # the move made against the best; marked if mostly about the bonus
    score: int = 0
    squared_loss: float = 0.0
    bonus_loss: float = 0.0

    @classmethod
    def blank(cls, rules: Rules) -> "ReviewTotals":
        boxes = len(rules.boxes)
        return cls(np.zeros((boxes, len(DECISIONS))), np.zeros(boxes), PairTotals(rules))

    def add(self, other: "ReviewTotals") -> None:
        for name, sums in vars(other).items():
            vars(self)[name] += sums


def table_without_bonus(rules: Rules, jobs: int | None = None) -> ValueTable | None:
    """The table of the same rules with no bonus, if they have one and it can be built unasked."""
    plain = replace(rules, bonus_threshold=0, bonus_points=0)
    return table_if_any(plain, jobs=jobs) if rules.bonus_points else None


def review_chunk(context: JobContext, party: Party, games: range) -> ReviewTotals:
    watcher = _TotalsWatcher(table_for(context.rules), games)
    totals = watcher.totals
    for _, (cards,) in context.play(party, games, [watcher], PRICED_BATCH):
        totals.score += int(cards.total().sum())
    totals.squared_loss = float(watcher.sums @ watcher.sums)
    return totals


class _TotalsWatcher(Regrets):
    """Adds each move's loss to a review's totals."""

    def __init__(self, table: ValueTable, games: range) -> None:
        super().__init__(table, games)
        self.totals = ReviewTotals.blank(table.rules)
        self._without_bonus = table_without_bonus(table.rules)

    def note(self, decision: Decision, moves: Ints, values: MoveValues) -> None:
        super().note(decision, moves, values)
        totals, losses = self.totals, values.regret.astype(np.float64)
        if decision.kind == "hold":
            kinds = np.minimum(decision.rolls_made, 2) - 1  # their places in DECISIONS
        else:
            kinds = np.full(len(moves), DECISIONS.index("box"))
            totals.by_box += np.bincount(moves, losses, len(totals.by_box))
        cells = (decision.turns.astype(np.intp) - 1) * len(DECISIONS) + kinds
        totals.by_turn += np.bincount(cells, losses, totals.by_turn.size).reshape(
            -1, len(DECISIONS)
        )
        if (wrong := np.flatnonzero(losses > ROUNDING)).size:
            mistakes = replace(decision, rows=decision.rows[wrong])
            self._note_mistakes(mistakes, moves[wrong], values.best[wrong], losses[wrong])

    def _note_mistakes(self, decision: Decision, moves: Ints, best: Ints, losses: Floats) -> None:
        """Add mistakes, with the part of each that it would not cost if there were no bonus."""
        anyway = (
            self._without_bonus.judge(decision, moves).regret if self._without_bonus else losses
        )
        for_bonus = np.maximum(losses - anyway, 0)
        self.totals.bonus_loss += float(for_bonus.sum())
        self.totals.mistakes.note(decision, moves, best, losses, for_bonus > losses / 2)
