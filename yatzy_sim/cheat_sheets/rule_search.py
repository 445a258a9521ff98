"""Finding the rule that removes the most regret from a sample of positions.

What a rule gains is a sum over the positions in which it would decide. For all patterns and
conditions at once, those sums are a matrix product.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from yatzy_sim.bots.views import Views
from yatzy_sim.cheat_sheets.rules_of_thumb import (
    NO_FIT,
    Condition,
    Pattern,
    RuleOfThumb,
    conditions_of,
    facts_of,
)
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.moves import first_box_action
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision, DecisionKind, take_rows
from yatzy_sim.solver.values import Values
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.lazy import lazy

# Regrets are whole numbers of this unit, and are added this many rows at a time. Every float32 sum
# is then exact, so the result does not depend on the order in which a processor adds.
UNIT, _MOST_UNITS, _ROWS_AT_ONCE = 1 / 16, 2_047, 4_096

_PATTERNS_PAIRED = 10  # only the most promising patterns are tried with two conditions
_CONDITION_COST = 0.04  # points a game: a condition that gains less is not worth remembering


class Moves(NamedTuple):
    """Some moves of one kind, with a row for each."""

    at: Positions
    numbers: Ints  # the engine's numbers of the holds or boxes
    games: Ints
    written: Ints  # [row, box]: the points, which mean something only in the filled boxes


class Sample:
    """The moves of one kind in some games, with the regret of every action in their positions."""

    def __init__(self, table: Values, rules: Rules, kind: DecisionKind, moves: Moves) -> None:
        self.rules, self.kind, self.moves, self._table = rules, kind, moves, table
        self.games, self._rows = len(np.unique(moves.games)), np.arange(len(moves.games))
        self.decision = Decision(rules, kind, moves.at, self._rows)
        self.views = Views(self.decision)
        self.facts = facts_of(self.views)

    @property
    def made(self) -> Ints:
        """[row]: the move as an action."""
        if self.kind == "box":
            return first_box_action(self.rules) + self.moves.numbers
        return hands_of(self.rules.dice).pattern_of[self.moves.at.hand, self.moves.numbers]

    @lazy
    def all_regrets(self) -> Ints:
        """[row, action]: the regret in `UNIT`s. Holding every die is as good as the best box."""
        at, first_box = self.moves.at, first_box_action(self.rules)
        if self.kind == "hold":
            values = self._table.action_values(at)
            values[:, first_box - 1] = values[:, first_box:].max(axis=1)
        else:
            holds = [(0, 0), (first_box, 0)]
            values = np.pad(self._table.box_values(at), holds, constant_values=-np.inf)
        regrets = (values.max(axis=1, keepdims=True) - values) / UNIT
        return np.asarray(np.minimum(regrets, _MOST_UNITS).round(), np.int16)

    def regrets(self, actions: Ints) -> Ints:
        """[row]: the regret of each action in `UNIT`s, and `NO_FIT` where that is the action."""
        return np.where(actions == NO_FIT, np.int16(NO_FIT), self.all_regrets[self._rows, actions])

    def points(self, units: float) -> float:
        """A sum of regrets, as points a game."""
        return float(units) * UNIT / self.games


class Recorder:
    """A watcher that keeps the moves of the games whose numbers are below `games`."""

    def __init__(self, games: int) -> None:
        self.games = games
        self._moves: list[tuple[DecisionKind, Moves]] = []

    def __call__(self, decision: Decision, numbers: Ints) -> None:
        assert decision.cards
        if decision.games[0] < self.games:
            count = np.searchsorted(decision.games, self.games)
            rows, games = decision.rows[:count], decision.games[:count]
            at, written = take_rows(decision.source, rows), decision.cards.written[:, rows].T
            self._moves.append((decision.kind, Moves(at, numbers[:count], games, written)))

    def __iadd__(self, other: "Recorder") -> "Recorder":
        self._moves += other._moves
        return self

    def samples(self, table: Values, rules: Rules) -> list[Sample]:
        """The holds, if there are any, and then the boxes. Each is in the order of the games."""
        samples = []
        for kind in sorted({kind for kind, _ in self._moves}, reverse=True):
            at, *rest = zip(*(moves for its, moves in self._moves if its == kind), strict=True)
            numbers, games, written = map(np.concatenate, rest)
            order = np.argsort(games, kind="stable")
            joined = take_rows(Positions._make(map(np.concatenate, zip(*at, strict=True))), order)
            moves = Moves(joined, numbers[order], games[order], written[order])
            samples.append(Sample(table, rules, kind, moves))
        return samples


def affordable(rules: Rules, games: int) -> int:
    """Fewer games for a rule set whose moves take longer to evaluate than the usual ones."""
    work = 2 ** max(rules.dice - 5, 0) * max(rules.rerolls() / 2, 1) * (1 + rules.saved_rolls)
    return max(int(games / work), min(games, 100))


class Found(NamedTuple):
    """A rule, where to put it among the others, and the regret that it removes from a game."""

    gain: float
    rank: int
    rule: RuleOfThumb


class RuleSearch:
    """Searches one sample for the best rule to add to a list of rules."""

    def __init__(self, sample: Sample, patterns: Sequence[Pattern], in_front: bool = False) -> None:
        """If no rule fits, all the dice are rolled. Or, with `in_front`, the sample's move is made.

        Rules that go in front of a bot keep their order, so a new one then always comes last.
        """
        self._sample, self._patterns, self._in_front = sample, patterns, in_front
        self._otherwise = sample.regrets(sample.made.astype(int) * in_front)
        self._conditions = conditions_of(sample.rules, sample.kind)
        met = [one.holds_for(sample.facts) for one in self._conditions[::2]]
        self._met = np.column_stack([np.ones(len(sample.facts), np.bool_), *met])
        self._of_pattern = [self._regrets_of(pattern) for pattern in patterns]
        self._by_row = np.column_stack(self._of_pattern)
        self._of_rule = cache(self._regrets_of)

    def best(self, rules: Sequence[RuleOfThumb]) -> list[Found]:
        """The best rule to add for each promising pattern, the best first."""
        deciders, regrets = np.full(len(self._met), len(rules), np.int8), self._otherwise
        for rank, rule in reversed(list(enumerate(rules))):
            fits = self._of_rule(rule) != NO_FIT
            deciders[fits], regrets = rank, np.where(fits, self._of_rule(rule), regrets)
        ranks = range(len(rules) * self._in_front, len(rules) + 1)
        groups = [np.flatnonzero(deciders == rank) for rank in ranks]
        singles = self._from_each_rank([self._single_sums(rows, regrets) for rows in groups])
        promise = (singles @ self._negations).max(axis=(0, 2))
        found = []
        for index in np.argsort(-promise, kind="stable")[:_PATTERNS_PAIRED].tolist():
            gains = (regrets - self._of_pattern[index]) * (self._of_pattern[index] != NO_FIT)
            sums = self._from_each_rank([self._pair_sums(rows, gains) for rows in groups])
            gain, rank, conditions, either = self._best_conditions(sums)
            found.append(
                Found(gain, ranks[rank], RuleOfThumb(self._patterns[index], conditions, either))
            )
        return sorted(found, key=lambda one: -one.gain)

    def _regrets_of(self, rule: RuleOfThumb | Pattern) -> Ints:
        return self._sample.regrets(rule.actions(self._sample.views, self._sample.facts))

    @staticmethod
    def _from_each_rank(sums: list[Floats]) -> Floats:
        """A new rule takes over from all the rules that come after it."""
        return np.cumsum(sums[::-1], axis=0)[::-1]

    @lazy
    def _negations(self) -> Floats:
        """Turns sums for the columns of `_met` into sums for "always" and for every condition."""
        count = self._met.shape[1]
        matrix = np.zeros((count, 2 * count - 1))
        matrix[0, ::2] = 1
        matrix[1:, 1::2], matrix[1:, 2::2] = np.eye(count - 1), -np.eye(count - 1)
        return matrix

    def _single_sums(self, rows: Ints, regrets: Ints) -> Floats:
        """[pattern, column of `_met`]: the regret removed in these rows."""
        sums = np.zeros((len(self._patterns), self._met.shape[1]))
        for some in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE)):
            new = self._by_row.take(some, axis=0)
            gains = (regrets[some, None] - new) * (new != NO_FIT)
            sums += gains.T.astype(np.float32) @ self._met.take(some, axis=0).astype(np.float32)
        return sums

    def _pair_sums(self, rows: Ints, gains: Ints) -> Floats:
        """[column, column]: the sum of the gains in those of these rows where both are true."""
        rows = rows[gains[rows] != 0]
        sums = np.zeros((self._met.shape[1],) * 2)
        for some in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE)):
            met = self._met.take(some, axis=0).astype(np.float32)
            sums += (met * gains[some, None]).T @ met
        return sums

    def _best_conditions(self, sums: Floats) -> tuple[float, int, tuple[Condition, ...], bool]:
        """The gain, the rank, the conditions and `either`, from [rank, column, column] sums."""
        both = self._negations.T @ sums @ self._negations
        single = both.diagonal(axis1=1, axis2=2)
        either = single[:, :, None] + single[:, None, :] - both
        is_used = np.arange(both.shape[1]) > 0
        costs = _CONDITION_COST * (is_used[:, None] + 1.0 * is_used)
        gains = np.array([both, either]) * self._sample.points(1) - costs
        is_either, rank, *pair = best = np.unravel_index(gains.argmax(), gains.shape)
        conditions = tuple(self._conditions[index - 1] for index in pair if index)
        return float(gains[best]), int(rank), conditions, bool(is_either)
