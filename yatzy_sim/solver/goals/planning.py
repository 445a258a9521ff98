"""Planning a turn for a goal other than the mean score, such as a hand or a target score.

Every goal uses the same turn planner, with its own values for the ways in which the turn can end.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.moves import first_box_action
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import take_rows
from yatzy_sim.solver import turn_kernels
from yatzy_sim.solver.goals import goal_kernels, target_kernels
from yatzy_sim.solver.lane_kernels import WIDTH, lane_rows
from yatzy_sim.solver.layout import SURE, lay_out, lay_out_targets, lay_out_turn
from yatzy_sim.solver.plan_kernels import new_workspace
from yatzy_sim.solver.values import Values
from yatzy_sim.support.arrays import Bools, Floats, Ints

# Takes some positions and their row numbers, and fills in the value of each way to end their turns:
# `endings[row, saved rolls, 1 if an extra Yatzy is paid, entry]`. Only the ends that the turn can
# have are read.
EvaluateEndings = Callable[[Positions, Ints, Floats], None]

_ENDINGS_AT_ONCE = 250_000  # so that they fit a core's cache

# A chance above this share of the best counts as a tie, to allow for float32 rounding.
_TIE_RATIO = 1 - 5e-7

_ONE_TARGET = np.empty((0, 0, WIDTH), np.float32)  # no weights


def roll_back(rules: Rules, final: Floats, reached: Floats, roll_cost: float = 0.0) -> Ints:
    """Update `reached[goal, hand]` for one more roll left, and return the best holds.

    `final[goal, hand]` is the value of stopping with the hand.
    """
    lattice = hands_of(rules.dice).lattice
    stop, work, choice = (lane_rows(len(lattice.more)) for _ in range(3))
    best = np.empty(final.shape, np.uint16)
    turn_kernels.roll_back(lattice, final, np.float32(roll_cost), stop, work, choice, reached, best)
    return best


def best_holds_for(rules: Rules, at: Positions, final: Floats) -> Ints:
    """The best holds, given the `final` value of each hand: one row for all, or one per game."""
    rows, chosen, reached = np.arange(len(at.hand)), at.hand.copy(), final.copy()
    is_shared = len(reached) < len(rows)
    for rolls in range(1, at.rolls_left.max() + 1):
        # With saved rolls the counts vary widely, so drop the games whose plan is complete.
        if not (is_shared or (going_on := at.rolls_left[rows] >= rolls).all()):
            rows, reached, final = rows[going_on], reached[going_on], final[going_on]
        best = roll_back(rules, final, reached)
        due = np.flatnonzero(at.rolls_left[rows] == rolls)
        chosen[rows[due]] = best[due % len(best), at.hand[rows[due]]]
    return chosen


class Goal(NamedTuple):
    """What some turns are played for."""

    at: Positions
    evaluate: EvaluateEndings
    unit: float = 1  # what `evaluate` gives for a value of 1


def _endings(rules: Rules, goal: Goal) -> Iterator[tuple[Ints, Positions, Floats]]:
    """A few rows at a time, in the order of their rolls left, with their positions and endings."""
    table, order = lay_out_turn(rules), np.argsort(goal.at.rolls_left, kind="stable")
    saved_counts = goal.at.rolls_left[order] * rules.saved_rolls + 1
    shape, end = (table.lives, len(table.entry_points)), len(order)
    while end:  # the games with the most rolls left come first, and need the most room
        saved = int(saved_counts[end - 1])
        size = max(_ENDINGS_AT_ONCE // (saved * math.prod(shape) * WIDTH), 1) * WIDTH
        rows, end = order[max(end - size, 0) : end], max(end - size, 0)
        some, endings = take_rows(goal.at, rows), np.empty((len(rows), saved, *shape), np.float32)
        goal.evaluate(some, rows, endings)
        yield rows, some, endings


def goal_values(rules: Rules, goal: Goal, *, rolling: bool) -> Floats:
    """[row, action]: the value of each legal box and, if `rolling`, of each distinct hold.

    All other actions get minus infinity, including repeats of a hold that has several patterns.
    """
    hands, table = hands_of(rules.dice), lay_out_turn(rules)
    space = new_workspace(hands.lattice, table)
    actions = first_box_action(rules) + len(rules.definitions)  # those of one column
    values = np.empty((len(goal.at.hand), actions), np.float32)
    for rows, some, endings in _endings(rules, goal):
        found = np.full((len(rows), values.shape[1]), -np.inf, np.float32)
        goal_kernels.value_boxes(rules.scoring, table, some, endings, found)
        if rolling:
            goal_kernels.value_holds(
                rules.scoring, hands.lattice, table, space, hands.pattern_of, some, endings, found
            )
        values[rows] = found
    if goal.unit != 1:
        values /= goal.unit
    return values


def turn_luck(rules: Rules, goal: Goal, held: Ints, rolled: Ints) -> Floats:
    """[row, 2]: what a turn was worth before its first roll, and the luck of all its rolls.

    The luck of a roll is the value of the hand `rolled[row, rolls left after it]`, less that of the
    hold in `held`. Its mean is zero whatever the goal. Where no roll was made, both are 0.
    """
    lattice, table = hands_of(rules.dice).lattice, lay_out_turn(rules)
    space, sums = new_workspace(lattice, table), np.empty((len(held), 2))
    for rows, some, endings in _endings(rules, goal):
        path, found = (held[rows], rolled[rows]), np.zeros((len(rows), 2))
        goal_kernels.add_luck(rules.scoring, lattice, table, space, some, endings, *path, found)
        sums[rows] = found
    return sums / goal.unit


def hand_values(rules: Rules, goal: Goal, owners: Ints, count: int) -> tuple[Floats, Floats]:
    """[owner, hand]: the value of a roll by the best of the goal's rows that have this owner.

    Second comes each owner's mean over a roll of all the dice.
    """
    lattice, table = hands_of(rules.dice).lattice, lay_out_turn(rules)
    space = new_workspace(lattice, table)
    values, means = (
        np.full((count, lattice.hands), -np.inf, np.float32),
        np.empty(count, np.float32),
    )
    for rows, some, endings in _endings(rules, goal):
        goal_kernels.value_hands(
            rules.scoring, lattice, table, space, some, endings, owners[rows], values
        )
    goal_kernels.average_hands(lattice, space, values, means)
    return values, means


def best_actions(rules: Rules, values: Floats) -> tuple[Ints, Floats]:
    """[row]: the action with the highest value, and the value of the second best."""
    actions, runners_up = np.empty(len(values), np.intp), np.empty(len(values), np.float32)
    goal_kernels.pick_actions(values, first_box_action(rules), actions, runners_up)
    return actions, runners_up


def likeliest_actions(table: Values, at: Positions, chances: Floats, *, rolling: bool) -> Ints:
    """[row]: the action with the best chance. A tie goes to the highest expected score."""
    actions, runners_up = best_actions(table.rules, chances)
    enough = chances[np.arange(len(actions)), actions] * _TIE_RATIO
    rows = np.flatnonzero(runners_up >= enough)
    actions[rows] = table.optimal_actions(take_rows(at, rows), rolling=rolling)
    rows = rows[chances[rows, actions[rows]] < enough[rows]]  # optimal would give up some chance
    means = table.action_values(take_rows(at, rows))
    means[chances[rows] < enough[rows, None]] = -np.inf
    actions[rows], _ = best_actions(table.rules, means)
    return actions


def are_likeliest(chances: Floats) -> Bools:
    """[row, action]: true if the action has the row's best chance, up to rounding."""
    least: Floats = chances.max(axis=1, keepdims=True) * _TIE_RATIO
    return chances >= least


class Rival(NamedTuple):
    """Another player, between turns."""

    at: Positions
    behind: Ints  # [row]: how many points it is behind the leading rival


class TargetTable:
    """The best chance of each number of further points, for states with at most `turns` left."""

    def __init__(self, rules: Rules, turns: int, chances: Floats, seconds: float | None) -> None:
        self.rules, self.turns = rules, turns
        self.seconds = seconds  # how long solving took; None for a table from the cache
        self._arrays = rules.scoring, lay_out(rules), lay_out_targets(rules, turns, chances)
        self.longest_row = int(self._arrays[2].rows[:, 1].max())

    def state_chances(self, between_turns: Positions, firsts: Ints, count: int) -> Floats:
        """[row, k]: the best chance of at least `firsts[row] + k` more points."""
        found = np.empty((len(firsts), count), np.float32)
        target_kernels.read_chances(*self._arrays, between_turns, firsts.astype(np.int64), found)
        found /= SURE
        return found

    def goal(
        self,
        at: Positions,
        needed: Ints,
        rivals: Sequence[Rival] = (),
        *,
        rolling: bool,
        halves_ties: bool = False,
    ) -> Goal:
        """The goal of getting `needed` more points, whose value is the best chance of that.

        With `rivals` it is the share of the win, and `needed` is the gap to the leader. Each rival
        is assumed to reach any score with the best chance that it has of that score. With
        `halves_ties` any tie counts as half a win, which is quicker and will do to choose a move.
        """

        def evaluate(some: Positions, rows: Ints, endings: Floats) -> None:
            weigh = self._halving_ties if halves_ties or len(rivals) == 1 else self._splitting_ties
            weights = weigh(rivals, rows) if rivals else _ONE_TARGET
            target_kernels.evaluate_chances(
                *self._arrays, some, needed[rows].astype(np.int64), weights, rolling, endings
            )

        return Goal(at, evaluate, SURE)

    def _halving_ties(self, rivals: Sequence[Rival], rows: Ints) -> Floats:
        """[row, block, lane]: what each further point, from a tie up, adds to the share."""
        misses = self._misses(rivals, rows, 0.5)
        weights = np.zeros_like(misses)
        np.subtract(misses.ravel()[2:], misses.ravel()[:-2], out=weights.ravel()[:-2])
        return weights

    def _splitting_ties(self, rivals: Sequence[Rival], rows: Ints) -> Floats:
        """Like `_halving_ties`, but a tie is split among all who share it.

        That is the same as breaking ties by a random number from 0 to 1. Given our number, the
        chance to win is a polynomial in it, which three of Gauss's points average exactly.
        """
        misses = [self._misses([rival], rows, 1) for rival in rivals]
        steps = [(one.ravel()[:-1], np.diff(one.ravel())) for one in misses]
        shares = sum(
            weight / 2 * math.prod(below + (point + 1) / 2 * tied for below, tied in steps)
            for point, weight in zip(*np.polynomial.legendre.leggauss(3), strict=True)
        )
        weights = np.zeros_like(misses[0])
        weights.ravel()[:-2] = np.diff(shares)
        return weights

    def _misses(self, rivals: Sequence[Rival], rows: Ints, factor: float) -> Floats:
        """[row, block, lane]: the chance that all end below each score, from one under a tie."""
        shape = len(rows), (self.longest_row + 1) // WIDTH + 2, WIDTH  # with a block to spare
        misses = np.full(shape, factor, np.float32)
        for at, behind in rivals:
            firsts = behind[rows].astype(np.int64) - 1
            target_kernels.multiply_misses(*self._arrays, take_rows(at, rows), firsts, misses)
        return misses
