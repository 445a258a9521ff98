"""Pricing every decision of a chunk of games, and adding up the losses."""

from dataclasses import dataclass, field

import numpy as np

from yatzy_sim.analysis.advice import spoken_move
from yatzy_sim.analysis.habits import box_habits, habit_count, hold_habits
from yatzy_sim.analysis.steps import ROUNDING, better_move, move_of
from yatzy_sim.game.hands import Dice
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision
from yatzy_sim.harness.bench import Bench, Party
from yatzy_sim.harness.rows import PRICED_BATCH, Regrets
from yatzy_sim.plugins.view import view_at
from yatzy_sim.plugins.views import Views
from yatzy_sim.solver.prices import Prices, Verdicts
from yatzy_sim.solver.tables import prices_for
from yatzy_sim.support.arrays import Floats, Ints

DECISIONS = ("first_hold", "later_holds", "box")

_CLEAR_LOSS = 2.0


@dataclass(frozen=True)
class Example:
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
    """A habit's example is its first clear case, which is typical where the worst is a freak."""
    return loss < _CLEAR_LOSS, game


@dataclass
class Ledger:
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
    def blank(cls, rules: Rules) -> "Ledger":
        boxes, habits = len(rules.boxes), habit_count(rules)
        return cls(
            np.zeros((boxes, len(DECISIONS))),
            np.zeros(boxes),
            np.zeros(habits),
            np.zeros(habits, np.int64),
        )

    def add(self, other: "Ledger") -> None:
        for name in (
            "by_turn",
            "by_box",
            "by_habit",
            "habit_times",
            "games",
            "score",
            "squared_loss",
        ):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for habit, example in other.examples.items():
            if self.prefers(habit, example.rank):
                self.examples[habit] = example

    def prefers(self, habit: int, rank: tuple[bool, int]) -> bool:
        return habit not in self.examples or rank < self.examples[habit].rank


def review_chunk(bench: Bench, party: Party, games: range) -> Ledger:
    auditor = _Auditor(prices_for(bench.rules), games)
    ledger = auditor.ledger
    for _, (cards,) in bench.play(party, games, [auditor], PRICED_BATCH):
        ledger.score += int(cards.total().sum())
    ledger.games, ledger.squared_loss = len(games), float(auditor.sums @ auditor.sums)
    return ledger


class _Auditor(Regrets):
    def __init__(self, prices: Prices, games: range) -> None:
        super().__init__(prices, games)
        self.ledger = Ledger.blank(prices.rules)

    def note(self, decision: Decision, moves: Ints, verdicts: Verdicts) -> None:
        super().note(decision, moves, verdicts)
        ledger, losses = self.ledger, verdicts.regret.astype(np.float64)
        kind = DECISIONS.index(
            "box" if not decision.roll else "first_hold" if decision.roll == 1 else "later_holds"
        )
        ledger.by_turn[decision.turn - 1, kind] += losses.sum()
        if decision.roll:
            habits = hold_habits(decision.rules, moves, verdicts.best)
        else:
            ledger.by_box += np.bincount(moves, losses, len(ledger.by_box))
            habits = box_habits(moves, Views(decision).points[np.arange(len(moves)), moves])

        wrong = np.flatnonzero(losses > ROUNDING)
        ledger.by_habit += np.bincount(habits[wrong], losses[wrong], len(ledger.by_habit))
        ledger.habit_times += np.bincount(habits[wrong], minlength=len(ledger.by_habit))
        self._keep_examples(decision, moves, verdicts, habits, wrong)

    def _keep_examples(
        self, decision: Decision, moves: Ints, verdicts: Verdicts, habits: Ints, wrong: Ints
    ) -> None:
        assert decision.games is not None
        losses = verdicts.regret
        clear_first = np.concatenate([wrong[losses[wrong] >= _CLEAR_LOSS], wrong])
        kinds, firsts = np.unique(habits[clear_first].astype(np.uint8), return_index=True)
        for habit, row in zip(kinds.tolist(), clear_first[firsts].tolist(), strict=True):
            game = int(decision.games.numbers[decision.rows[row]])
            if self.ledger.prefers(habit, _rank(float(losses[row]), game)):
                self.ledger.examples[habit] = self._example(
                    decision, row, game, int(moves[row]), verdicts
                )

    def _example(
        self, decision: Decision, row: int, game: int, move: int, verdicts: Verdicts
    ) -> Example:
        view = view_at(decision, row)
        made = spoken_move(move_of(decision, move), view)
        better = better_move(decision, view, int(verdicts.best[row]))
        return Example(
            game,
            view.turn,
            view.dice,
            view.rolls_left,
            dict(view.card),
            made,
            better,
            float(verdicts.best_value[row] - verdicts.value[row]),
        )
