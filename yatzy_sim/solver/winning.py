"""Playing to win against opponents, and the share of the win that each move leads to.

For a bot, a game has three stages. Early turns maximise the expected score. Middle turns estimate
the chance to win from each player's mean and variance. The last turns use a target table.

A share of the win counts a tie as a split win. It is estimated in the same two ways, or for two
players near the end is solved exactly by `duel`. A `Planner` has no target table, so it
stays in the middle stage to the end.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

import numpy as np

from yatzy_sim.game.kernel_types import NO_BOX, Positions
from yatzy_sim.game.moves import action_count, first_box_action
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.scoring import paid_by
from yatzy_sim.game.state import Cards, Decision, Standing, filled_counts, take_rows
from yatzy_sim.solver.goals import goal_kernels as kernels
from yatzy_sim.solver.goals.duel import Duel
from yatzy_sim.solver.goals.normal import highest_of_normals, normal_chance
from yatzy_sim.solver.goals.planning import (
    Goal,
    Rival,
    best_actions,
    goal_values,
    likeliest_actions,
    turn_luck,
)
from yatzy_sim.solver.layout import bytes_by_turns, lay_out
from yatzy_sim.solver.planner import Planner, Worth
from yatzy_sim.solver.tables import target_table_for, variances_for
from yatzy_sim.solver.value_table import ValueTable
from yatzy_sim.solver.values import MoveValues, Values, compared_moves
from yatzy_sim.support.arguments import job_count
from yatzy_sim.support.arrays import Bools, Floats, Ints, read_only

# With more states than this, exact variances would take minutes. Each open box is then assumed to
# have a standard deviation of this share of a box's mean score, as it has in smaller rule sets.
_MOST_VARIANCES = 4_000_000
_SPREAD_OF_A_BOX = 0.6

# The endgame is as many turns as a target table of this size covers, which takes seconds to build.
_ENDGAME_BYTES = 100_000_000

# The middle stage starts when this share of the turns is left. An earlier start gains few wins.
_MIDDLE_SHARE = 0.6

# In that stage the opponent's variance counts for more, since scores have longer tails than normal.
_TAIL_FACTOR = 1.5

# For a `Planner`, a point adds this to a chance, so that a bot plays on in a game that is decided.
_LEAN = 1e-5

# The most steps of an exact solve, as `Duel.within` counts them. Under the Scandinavian rules the
# first covers five boxes each, and is for one position. The second covers four, for whole games.
PATIENT_STEPS, QUICK_STEPS = 1.5e9, 1.5e8


class Risk:
    """The variance of every state under optimal play, and the moves that it suggests."""

    def __init__(self, values: Values) -> None:
        self._values = values
        rules = values.rules
        self._variances: Floats = read_only(np.zeros(0, np.float32))
        self._box_variance = (_SPREAD_OF_A_BOX * values.expected_score / len(rules.boxes)) ** 2
        if isinstance(values, Planner):  # each open box gets an equal part of a game's variance
            self._box_variance = values.variance / len(rules.boxes)
        elif len(self._table.arrays.values) <= _MOST_VARIANCES:
            self._variances, self._box_variance = read_only(variances_for(rules)), 0.0

    @property
    def _table(self) -> ValueTable:
        assert isinstance(self._values, ValueTable)
        return self._values

    def state_variances(self, between_turns: Positions) -> Floats:
        if len(self._variances):
            return self._variances.take(self._table.find_states(between_turns))
        return self._open_boxes(between_turns) * self._box_variance

    def chase(self, at: Positions, needed: Floats, variance: Floats, *, rolling: bool) -> Ints:
        """The actions most likely to beat a score with the mean `needed` and this `variance`."""
        rules = self._values.rules
        if isinstance(self._values, Planner):
            chances = self._values.action_values(at, self.worth(at, needed, variance, _LEAN))
            chances[:, : first_box_action(rules) * (not rolling)] = -np.inf
            return best_actions(rules, chances)[0]
        goal = self.goal(at, needed, variance, as_chances=False, rolling=rolling)
        return best_actions(rules, goal_values(rules, goal, rolling=rolling))[0]

    def goal(
        self, at: Positions, needed: Floats, variance: Floats, *, as_chances: bool, rolling: bool
    ) -> Goal:
        """The goal of beating such a score."""
        rules, arrays = self._table.rules, self._table.arrays
        unsettled = variance + (self._open_boxes(at) - 1) * self._box_variance

        def evaluate(some: Positions, rows: Ints, endings: Floats) -> None:
            goal = needed[rows], unsettled[rows], as_chances
            kernels.evaluate_odds(
                rules.scoring, arrays, self._variances, some, *goal, rolling, endings
            )

        return Goal(at, evaluate)

    def worth(self, at: Positions, needed: Floats, variance: Floats, lean: float = 0) -> Worth:
        """For a `Planner`, the chance of beating such a score, plus `lean` for each point."""
        spread = np.sqrt(variance + (self._open_boxes(at) - 1) * self._box_variance + 0.005)

        def chances(points: Floats, rows: Ints) -> Floats:
            is_legal = np.isfinite(points)
            margins = np.where(is_legal, points, 0).T - needed[rows]
            found = normal_chance(margins / spread[rows]) + lean * margins
            return np.where(is_legal, found.T, -np.inf).astype(np.float32)

        return chances

    def _open_boxes(self, at: Positions) -> Floats:
        return len(self._values.rules.boxes) - filled_counts(at).astype(np.float64)


@lru_cache(maxsize=2)
def risk_of(values: Values) -> Risk:
    return Risk(values)


def winning_actions(values: Values, decision: Decision, *, rolling: bool) -> Ints:
    """[row]: the action most likely to win against the decision's opponents."""
    cards, rules, rows = decision.cards, values.rules, decision.rows
    assert cards
    most_left = _most_turns_left(decision)
    is_late = most_left <= endgame_turns(values)
    is_early = ~is_late & (most_left > _MIDDLE_SHARE * len(rules.boxes))
    actions = np.empty(len(rows), np.intp)
    if is_early.any():
        at = take_rows(cards.positions, rows[is_early])
        actions[is_early] = values.optimal_actions(at, rolling=rolling)
    for wanted, choose in ((~is_early & ~is_late, _by_outlook), (is_late, _by_distributions)):
        if wanted.any():
            actions[wanted] = choose(values, cards, decision.opponents, rows[wanted], rolling)
    return actions


def _most_turns_left(decision: Decision) -> Ints:
    """[row]: the most turns that any player has left after the present one."""
    played = [filled_counts(one.positions)[decision.rows] for one in decision.opponents]
    most_left: Ints = len(decision.rules.boxes) - np.min([decision.turns, *played], axis=0)
    return most_left


def endgame_turns(values: Values) -> int:
    """How many of the last turns have a target table, or -1."""
    return -1 if isinstance(values, Planner) else _turns_with_targets(values.rules)


@lru_cache(maxsize=8)
def _turns_with_targets(rules: Rules) -> int:
    return max(int(np.sum(bytes_by_turns(rules) <= _ENDGAME_BYTES)) - 1, 1)


def outlook(values: Values, opponents: Sequence[Cards], rows: Ints) -> tuple[Floats, Floats]:
    """[row, opponent]: the mean and the variance of its final score under optimal play."""
    means, variances = np.empty((2, len(rows), len(opponents)))
    for index, cards in enumerate(opponents):
        at = take_rows(cards.positions, rows)
        means[:, index] = cards.scored[rows] + values.state_values(at)
        variances[:, index] = risk_of(values).state_variances(at)
    return means, variances


def _by_outlook(
    values: Values, cards: Cards, opponents: Sequence[Cards], rows: Ints, rolling: bool
) -> Ints:
    """Try to beat the opponent with the highest expected final score."""
    means, variances = outlook(values, opponents, rows)
    leader = np.arange(len(rows)), means.argmax(axis=1)
    at, needed = take_rows(cards.positions, rows), means[leader] - cards.scored[rows]
    return risk_of(values).chase(at, needed, _TAIL_FACTOR * variances[leader], rolling=rolling)


def _by_distributions(
    values: Values, cards: Cards, opponents: Sequence[Cards], rows: Ints, rolling: bool
) -> Ints:
    goal = _endgame_goal(values, cards, opponents, rows, rolling, halves_ties=True)
    chances = goal_values(values.rules, goal, rolling=rolling)
    return likeliest_actions(values, goal.at, chances, rolling=rolling)


def _endgame_goal(
    values: Values,
    cards: Cards,
    opponents: Sequence[Cards],
    rows: Ints,
    rolling: bool,
    *,
    halves_ties: bool = False,
) -> Goal:
    """The chance of each target, weighted by how likely it is to be needed."""
    targets = target_table_for(values.rules, endgame_turns(values), allow_large=True)
    own, others = cards.standing(rows), [other.standing(rows) for other in opponents]
    best = np.max([other.total for other in others], axis=0)
    rivals = [Rival(other.at, best - other.total) for other in others]
    return targets.goal(own.at, best - own.total, rivals, rolling=rolling, halves_ties=halves_ties)


def _normal_goal(
    values: Values, cards: Cards, opponents: Sequence[Cards], rows: Ints, rolling: bool
) -> Goal:
    """The chance to win if every final score is normally distributed."""
    at, to_beat = take_rows(cards.positions, rows), _score_to_beat(values, cards, opponents, rows)
    return risk_of(values).goal(at, *to_beat, as_chances=True, rolling=rolling)


def _normal_worth(values: Planner, decision: Decision) -> Worth:
    """For a `Planner`, what takes the place of `_normal_goal`."""
    assert decision.cards
    to_beat = _score_to_beat(values, decision.cards, decision.opponents, decision.rows)
    return risk_of(values).worth(decision.positions, *to_beat)


def _score_to_beat(
    values: Values, cards: Cards, opponents: Sequence[Cards], rows: Ints
) -> tuple[Floats, Floats]:
    """[row]: the mean and the variance of the further points that tie with the best opponent."""
    mean, variance = highest_of_normals(*outlook(values, opponents, rows))
    return mean - cards.scored[rows], variance


def _win_goals(
    values: Values, decision: Decision, *, rolling: bool, halves_ties: bool = False
) -> Iterator[tuple[Bools, Goal]]:
    """The rows of a decision that are at each stage, with the goal that estimates their share."""
    assert decision.cards
    is_late = _most_turns_left(decision) <= endgame_turns(values)
    late_goal = partial(_endgame_goal, halves_ties=halves_ties)
    for wanted, goal_of in ((~is_late, _normal_goal), (is_late, late_goal)):
        if wanted.any():
            rows = decision.rows[wanted]
            yield wanted, goal_of(values, decision.cards, decision.opponents, rows, rolling)


def estimated_shares(values: Values, decision: Decision, *, rolling: bool) -> Floats:
    """[row, action]: an estimate of the share of the win, laid out as by `goal_values`."""
    if isinstance(values, Planner):
        return values.action_values(decision.positions, _normal_worth(values, decision))
    shares = np.empty((len(decision), action_count(values.rules)), np.float32)
    for wanted, goal in _win_goals(values, decision, rolling=rolling):
        shares[wanted] = goal_values(values.rules, goal, rolling=rolling)
    return np.minimum(shares, 1)


def win_values(values: Values, decision: Decision, moves: Ints) -> MoveValues:
    """Like `table.evaluate_moves`, but in estimated shares of the win."""
    shares = estimated_shares(values, decision, rolling=decision.kind != "box")
    return compared_moves(decision, shares, moves)


def win_luck(values: Values, start: Decision, announced: Ints, held: Ints, rolled: Ints) -> Floats:
    """`turn_luck` in estimated shares of the win, for turns whose first decision was `start`."""
    if isinstance(values, Planner):
        return values.turn_luck(
            start.positions, announced, held, rolled, _normal_worth(values, start)
        )
    found = np.empty((len(start), 2))
    for rows, goal in _win_goals(values, start, rolling=True, halves_ties=True):
        found[rows] = turn_luck(start.rules, goal, held[rows], rolled[rows])
    return found


def move_shares(
    values: Values, decision: Decision, most_steps: float, *, rolling: bool
) -> tuple[Floats, bool]:
    """[action]: the shares of the win in a decision of one game, and true if they are exact."""
    assert decision.cards
    rules, (other, *more) = values.rules, decision.opponents
    own = decision.cards.standing(decision.rows)
    if isinstance(values, Planner):
        known: Floats | None = None
    elif more and not _most_turns_left(decision)[0]:
        known = _last_endings(decision)
    else:
        saved = max(int(own.at.rolls_left[0]) - rules.rerolls(), 0)
        players = _as_key(own, saved), _as_key(other.standing(decision.rows), None)
        known = None if more else _exact_endings(rules, *players, most_steps)
    if known is None:
        return estimated_shares(values, decision, rolling=rolling)[0], False

    def evaluate(some: Positions, rows: Ints, endings: Floats) -> None:
        endings[0] = known[: endings.shape[1]]

    return goal_values(rules, Goal(own.at, evaluate), rolling=rolling)[0], True


def _last_endings(decision: Decision) -> Floats:
    """The share of the win after each way to end the last turn of a game."""
    assert decision.cards
    rules, table, (row,) = decision.rules, lay_out(decision.rules), decision.rows
    points, is_upper = table.entry_points, rules.upper_faces.repeat(np.diff(table.first_entry)) > 0
    bonuses = paid_by(rules.bonus, decision.positions.upper[0] + points * is_upper)
    extras = np.arange(table.lives)[:, None] * rules.extra_yatzy
    totals = decision.cards.scored[row] + points + bonuses + extras
    others = np.array([cards.total()[row] for cards in decision.opponents])
    ties = np.sum(totals[None, :, :, None] == others, axis=3)
    return np.asarray((totals >= others.max()) / (1 + ties))


def _as_key(standing: Standing, saved: int | None) -> tuple[int, ...]:
    """A player between turns, in a form that a cache can keep."""
    at = standing.at
    saved = int(at.rolls_left[0]) if saved is None else saved
    return int(standing.total[0]), int(at.filled[0]), int(at.upper[0]), int(at.live[0]), 0, saved


@lru_cache(maxsize=256)  # the moves of a turn share one solve
def _exact_endings(
    rules: Rules, mover: tuple[int, ...], waiting: tuple[int, ...], most_steps: float
) -> Floats | None:
    standings = []
    for total, *values in (mover, waiting):
        at = Positions.blank(1)
        for column, value in zip(at, (*values, NO_BOX), strict=True):
            column[0] = value
        standings.append(Standing(at, np.array([total])))
    duel = Duel.within(rules, *standings, most_steps=most_steps)
    return duel.solve(job_count(None)).endings if duel else None
