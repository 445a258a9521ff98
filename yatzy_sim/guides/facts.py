"""What a strategy guide says about a rule set: its openings, its boxes, its bonus and its odds."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from yatzy_sim.analysis.mistakes import SHAPES, hold_shapes
from yatzy_sim.bots.toolkit import holds, outcomes, plan_turn
from yatzy_sim.bots.view import View
from yatzy_sim.cheat_sheets.rule_search import affordable
from yatzy_sim.coach.move_values import Move, advice_for
from yatzy_sim.game import engine
from yatzy_sim.game.hands import Dice, faces, hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.moves import Announce, Choice, Hold, Score
from yatzy_sim.game.rules import Rules, box_label
from yatzy_sim.game.state import Decision, take_rows
from yatzy_sim.solver.goals.planning import roll_back
from yatzy_sim.solver.values import Values
from yatzy_sim.support.arrays import Bools, Ints

_GAMES = 100_000
_FEWEST_GAMES = 200  # behind a figure, so that its error is at most a few percentage points
_PACE_STEPS = 3  # on each side of being level


@dataclass(frozen=True)
class Opening:
    """A move that is the best one for some first rolls of the game."""

    case: str  # the kind of move, such as "Keep a pair"
    move: str
    dice: Dice  # that are kept or scored
    rolls: list[str]
    chance: float


def openings(rules: Rules) -> list[Opening]:
    """The best first moves, in an order in which a roll's move is the first whose dice it has.

    Such an order exists because the value of a hold does not depend on the dice that are let go.
    """
    rolls, moves, cases = defaultdict(list), dict[Dice, Move](), {}
    for roll in (chances := outcomes((), rules)):
        best, move = next(iter(advice_for(View.of(roll, rules=rules)).items()))
        kept = best.dice if isinstance(best, Hold) else roll
        rolls[kept].append(roll)
        moves[kept], cases[kept] = move, _case(rules, best)
    ahead_of = defaultdict(set)  # the moves that beat this one in a roll which allows both
    for kept, its_rolls in rolls.items():
        for other in {hold for roll in its_rolls for hold in holds(roll)} - {kept}:
            ahead_of[other].add(kept)

    # Stay with one case for as long as the order allows, so that there are few of them.
    left, ordered = sorted(moves, key=lambda kept: -moves[kept].value), list[Dice]()
    while left:
        free = [kept for kept in left if ahead_of[kept].isdisjoint(left)] or left
        alike = [kept for kept in free if ordered and cases[kept] == cases[ordered[-1]]]
        ordered.append((alike or free)[0])
        left.remove(ordered[-1])
    return [
        Opening(
            cases[kept],
            moves[kept].move,
            kept,
            list(map(faces, rolls[kept])),
            sum(chances[roll] for roll in rolls[kept]),
        )
        for kept in ordered
    ]


def _case(rules: Rules, move: Choice) -> str:
    assert not isinstance(move, Announce)
    if isinstance(move, Score):
        return f"Stop, and {'score' if move.points else 'scratch'} {box_label(rules, move.box)}"
    shape = hold_shapes(rules.dice)[hands_of(rules.dice).number[move.dice]]
    return f"Keep {SHAPES[shape]}" if move.dice else "Roll all the dice again"


def by_case(moves: list[Opening]) -> list[tuple[str, list[Opening]]]:
    return [(case, list(group)) for case, group in groupby(moves, lambda move: move.case)]


@dataclass(frozen=True)
class BoxValue:
    """The expected points that are lost if a box gets a zero, at three times in the game."""

    box: str
    worth: float  # in the first turn that it can be used in
    halfway: float | None
    late: float | None


@dataclass(frozen=True)
class BonusChances:
    """The chance of the bonus, by the points ahead of pace and the upper boxes that are filled."""

    pace: list[str]
    filled: list[int]
    chances: list[list[float | None]]  # [pace][filled]


class OptimalGames:
    """The states between the turns of some games of optimal play, and their bonuses."""

    def __init__(self, rules: Rules, table: Values, seed: int) -> None:
        self._rules, self._table = rules, table
        self.count = affordable(rules, _GAMES) // (4 if rules.saved_rolls else 1)
        self._states: list[Positions] = []  # at the start of each turn

        def watch(decision: Decision, moves: Ints) -> None:
            if decision.kind == "box":  # all the games of a batch fill their boxes together
                at = decision.positions
                self._states.append(at._replace(rolls_left=at.rolls_left * 0))

        (cards,) = engine.play(rules, [table], seed, np.arange(self.count), [watch])
        self._has_bonus: Bools = cards.bonus() > 0

    @property
    def stages(self) -> tuple[int, int]:
        """The turns that count as halfway and as late."""
        halfway = (len(self._states) + 1) // 2 + (len(self._states) == 2)
        return halfway, min(max(len(self._states) - 1, halfway + 1), len(self._states))

    def box_values(self) -> list[BoxValue]:
        """The boxes in the order in which to scratch them at first: the cheapest comes first."""
        values = []
        for index, box in enumerate(self._rules.definitions):
            first = index + 1 if self._rules.forced_order else box.from_turn
            worth, *later = (self._worth(index, turn) for turn in (first, *self.stages))
            values.append(BoxValue(box.name, worth or 0.0, *later))
        return sorted(values, key=lambda one: one.worth)

    def _worth(self, box: int, turn: int) -> float | None:
        rules, table, at = self._rules, self._table, self._states[turn - 1]
        is_allowed = (
            box == turn - 1 if rules.forced_order else rules.definitions[box].from_turn <= turn
        )
        rows = np.flatnonzero(~at.filled >> box & is_allowed)
        if len(rows) < min(_FEWEST_GAMES, self.count):
            return None
        before = take_rows(at, rows)
        after = before._replace(filled=before.filled | 1 << box)
        now, then = (table.state_values(one) for one in (before, after))
        return float((now - then).mean(dtype=np.float64))

    def bonus_chances(self) -> BonusChances | None:
        rules = self._rules
        uppers = np.flatnonzero(rules.upper_faces)
        if not rules.bonus_points or len(uppers) < 2:
            return None
        step = max(round(pace_dice(rules)), 1)
        games, bonuses = np.zeros((2, 2 * _PACE_STEPS + 3, len(uppers) + 1))
        counted = np.zeros(self.count, np.int64)
        for at in self._states:  # each game counts once for each number of filled boxes
            is_filled = at.filled[:, None] >> uppers & 1
            ahead = np.round(at.upper - pace_dice(rules) * (is_filled @ rules.upper_faces[uppers]))
            steps = (np.sign(ahead) * np.ceil(np.abs(ahead) / step)).clip(
                -_PACE_STEPS - 1, _PACE_STEPS + 1
            )
            is_new, counted = is_filled.sum(axis=1) > counted, is_filled.sum(axis=1)
            cells = (_PACE_STEPS + 1 - steps).astype(int)[is_new], counted[is_new]
            np.add.at(games, cells, 1)
            np.add.at(bonuses, cells, self._has_bonus[is_new])
        chances = np.where(games < _FEWEST_GAMES, None, bonuses / games.clip(1))[:, 1:-1]  # type: ignore[call-overload]
        spans = [
            f"{n * step + 1} to {(n + 1) * step}" if step > 1 else f"{n + 1}"
            for n in range(_PACE_STEPS)
        ]
        spans.append(f"{_PACE_STEPS * step + 1} or more")
        pace = [
            *(f"{one} ahead" for one in spans[::-1]),
            "level",
            *(f"{one} behind" for one in spans),
        ]
        return BonusChances(pace, list(range(1, len(uppers))), chances.tolist())


def pace_dice(rules: Rules) -> float:
    """How many dice in every upper box just earn the bonus. Without a bonus, just over half."""
    if rules.bonus_points:
        return rules.bonus_threshold / int(rules.upper_faces.sum())
    return rules.dice // 2 + 1


@dataclass(frozen=True)
class Odds:
    """The chance to score at least `least` in a box, and its mean in a turn played for points."""

    box: str
    least: int
    one_roll: float
    turn: float
    mean: float


def odds(rules: Rules) -> list[Odds]:
    """The odds of every box. An upper box counts as made with enough dice to keep pace."""
    found, hands = [], hands_of(rules.dice)
    rolls, chances = hands.chances(hands.number[()])
    for box, points in zip(rules.definitions, rules.points.T, strict=True):
        least = box.face * min(math.ceil(pace_dice(rules)), rules.dice) or 1
        one_roll, turn = (
            plan_turn(points >= least, rules, rolls_left=left).expected
            for left in (0, rules.rerolls())
        )
        by_roll = [box.scores(hands, roll=roll + 1)[None] for roll in range(rules.rolls)]
        *earlier, reached = (one.astype(np.float32) for one in by_roll)
        for final in reversed(earlier):
            roll_back(rules, final, reached)
        mean = reached[0, rolls] @ chances
        found.append(Odds(box.name, least, one_roll, min(turn, 1), float(mean)))
    return found
