"""Pricing every decision of a chunk of games, and adding up the losses."""

from dataclasses import dataclass, field

import numpy as np

from yatzy_sim.analysis.advice import spoken_move
from yatzy_sim.analysis.review.habits import box_habits, habit_count, hold_habits
from yatzy_sim.analysis.steps import ROUNDING, better_move, move_of
from yatzy_sim.bots.view import view_at
from yatzy_sim.bots.views import Views
from yatzy_sim.game.hands import Dice
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision
from yatzy_sim.harness.context import JobContext, Party
from yatzy_sim.solver.regrets import PRICED_BATCH, Regrets
from yatzy_sim.solver.tables import table_for
from yatzy_sim.solver.value_table import MoveValues, ValueTable
from yatzy_sim.support.arrays import Floats, Ints

DECISIONS = ("first_hold", "later_holds", "box")

_CLEAR_LOSS = 2.0


@dataclass(frozen=True)
class Example:
    """A position in which a bot made a mistake, with the better move."""

    game: int
    turn: int
    dice: Dice
    rolls_left: int
    card: dict[str, int]
    move: str
    better: str
    loss: float

    @property
    def rank(self) -> tuple[bool, int]:
        return _rank(self.loss, self.game)


def _rank(loss: float, game: int) -> tuple[bool, int]:
    """The sort key of examples: the first clear case is typical, where the worst is a freak."""
    return loss < _CLEAR_LOSS, game


@dataclass
class ReviewTotals:
    """Sums over games. Losses are differences of float32s, so their order hardly matters."""

    by_turn: Floats  # [turn - 1, kind of decision]
    by_box: Floats
    by_habit: Floats
    habit_times: Ints
    games: int = 0
    score: int = 0
    squared_loss: float = 0.0
    examples: dict[int, Example] = field(default_factory=dict)

    @classmethod
    def blank(cls, rules: Rules) -> "ReviewTotals":
        boxes, habits = len(rules.boxes), habit_count(rules)
        return cls(
            np.zeros((boxes, len(DECISIONS))),
            np.zeros(boxes),
            np.zeros(habits),
            np.zeros(habits, np.int64),
        )

    def add(self, other: "ReviewTotals") -> None:
        for name in vars(self).keys() - {"examples"}:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for habit, example in other.examples.items():
            if self.prefers(habit, example.rank):
                self.examples[habit] = example

    def prefers(self, habit: int, rank: tuple[bool, int]) -> bool:
        return habit not in self.examples or rank < self.examples[habit].rank


def review_chunk(context: JobContext, party: Party, games: range) -> ReviewTotals:
    watcher = _TotalsWatcher(table_for(context.rules), games)
    totals = watcher.totals
    for _, (cards,) in context.play(party, games, [watcher], PRICED_BATCH):
        totals.score += int(cards.total().sum())
    totals.games, totals.squared_loss = len(games), float(watcher.sums @ watcher.sums)
    return totals


class _TotalsWatcher(Regrets):
    """Adds each move's loss to a review's totals."""

    def __init__(self, table: ValueTable, games: range) -> None:
        super().__init__(table, games)
        self.totals = ReviewTotals.blank(table.rules)

    def note(self, decision: Decision, moves: Ints, values: MoveValues) -> None:
        super().note(decision, moves, values)
        totals, losses = self.totals, values.regret.astype(np.float64)
        if decision.kind == "hold":
            kinds = np.minimum(decision.rolls_made, 2) - 1  # their places in DECISIONS
            habits = hold_habits(decision.rules, moves, values.best)
        else:
            kinds = np.full(len(moves), DECISIONS.index("box"))
            totals.by_box += np.bincount(moves, losses, len(totals.by_box))
            habits = box_habits(moves, Views(decision).points[np.arange(len(moves)), moves])

        cells = (decision.turns.astype(np.intp) - 1) * len(DECISIONS) + kinds
        totals.by_turn += np.bincount(cells, losses, totals.by_turn.size).reshape(
            -1, len(DECISIONS)
        )
        wrong = np.flatnonzero(losses > ROUNDING)
        totals.by_habit += np.bincount(habits[wrong], losses[wrong], len(totals.by_habit))
        totals.habit_times += np.bincount(habits[wrong], minlength=len(totals.by_habit))
        self._keep_examples(decision, moves, values, habits, wrong)

    def _keep_examples(
        self, decision: Decision, moves: Ints, values: MoveValues, habits: Ints, wrong: Ints
    ) -> None:
        losses, games = values.regret, decision.games
        clear_first = np.concatenate([wrong[losses[wrong] >= _CLEAR_LOSS], wrong])
        kinds, firsts = np.unique(habits[clear_first].astype(np.uint8), return_index=True)
        for habit, row in zip(kinds.tolist(), clear_first[firsts].tolist(), strict=True):
            game, loss = int(games[row]), float(losses[row])
            if self.totals.prefers(habit, _rank(loss, game)):
                view = view_at(decision, row)
                made = spoken_move(move_of(decision, int(moves[row])), view)
                better = better_move(decision, view, int(values.best[row]))
                position = view.turn, view.dice, view.rolls_left, dict(view.card)
                self.totals.examples[habit] = Example(game, *position, made, better, loss)
