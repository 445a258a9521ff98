"""`solve`, and the solutions that it returns: optimal play for the mean score or for a target."""

import threading
from itertools import compress
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from yatzy_sim.bots.toolkit import holds
from yatzy_sim.bots.view import View, as_views
from yatzy_sim.bots.views import (
    POSITION,
    States,
    Views,
    cards_of,
    check_views,
    decision_of,
    positions_of,
    positions_of_states,
)
from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.limits import MAX_TARGET, target_score
from yatzy_sim.game.moves import ANNOUNCE, action_of, first_box_action, hold_flags
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import announceable
from yatzy_sim.support.arguments import job_count, shared_arguments, whole_number
from yatzy_sim.support.arrays import Bools, Floats, Ints, as_array
from yatzy_sim.support.errors import InputError

if TYPE_CHECKING:
    from yatzy_sim.solver.goals.planning import TargetTable
    from yatzy_sim.solver.values import Values

# Set once this process has made a `Solution`. In a worker, that shows that the bot uses the solver.
consulted = threading.Event()


class Solution:
    """The optimal moves under a rule set, and the value of any move. Get one from `solve`.

    A value is the expected points still to come under optimal play, so `view.total` plus a value is
    an expected final score. Every method raises `InputError` for a view of other rules. In one from
    `load_learned`, every value is an estimate, and the best moves are the best by those.

    Example:
        >>> from yatzy_sim import View, solve
        >>> solve("yacht").best_hold(View.of("22555", rules="yacht"))
        (5, 5, 5)
    """

    def __init__(self, rules: Rules, table: "Values") -> None:
        if not consulted.is_set():
            consulted.set()
        self._table = table
        self.rules = rules  # not `table.rules`, which may be equal rules with another name
        """The rules that were solved."""
        self.expected_score = table.expected_score
        """The mean score of optimal play."""
        self.seconds = table.seconds
        """How long solving took, or None if the table came from the cache."""
        self.values = table.kind
        """The word "exact", or "learned" if the values are estimates."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the table, which a worker gets from the cache."""
        if self.values == "learned":
            return Solution, (self.rules, self._table)
        return _unpickled, (self.rules,)

    def __repr__(self) -> str:
        learned = ", learned" if self.values == "learned" else ""
        return f"<Solution of {self.rules.name}: {self.expected_score:.4f}{learned}>"

    def best_hold(self, view: View) -> Dice:
        """The optimal hold, as the faces to keep. With no roll left, all of them."""
        (kept,) = self.best_holds(as_views(view))
        return tuple(compress(view.dice, kept))

    def best_box(self, view: View) -> str:
        """The name of the optimal box for the dice as they are."""
        return self.rules.boxes[int(self.best_boxes(as_views(view))[0])]

    def move_values(self, view: View) -> dict[str | Dice, float]:
        """The value of every legal move, best first. A key is a box's name or the faces to hold.

        A key such as "announce yamb_announced" is an announcement. Holding every die is left out,
        because it has the same value as the best box.
        """
        rules, at = self.rules, self._positions(as_views(view))
        (values,) = (self._table.action_values(at) - self._table.earned(at)).tolist()
        announced = set(compress(rules.boxes, announceable(rules, at)[0]))
        boxes = [ANNOUNCE + box if box in announced else box for box in view.options]
        choices: list[str | Dice] = [*boxes, *holds(view.dice)[:-1]]
        moves = [(choice, values[action_of(rules, view.dice, choice)]) for choice in choices]
        return dict(
            sorted((move for move in moves if move[1] > -np.inf), key=lambda move: -move[1])
        )

    def best_announcements(self, views: Views) -> Ints:
        """(n,) the optimal boxes to announce, as indexes into `rules.boxes`, or -1 for none."""
        return self._table.best_announcements(self._positions(views)).astype(np.int64)

    def best_holds(self, views: Views) -> Bools:
        """(n, dice) the optimal holds, as flags on `views.dice`."""
        return self._table.best_holds(self._positions(views))

    def best_boxes(self, views: Views) -> Ints:
        """(n,) the optimal boxes, as indexes into `rules.boxes`."""
        return self._table.best_boxes(self._positions(views)).astype(np.int64)

    def hold_values(self, views: Views, kept: ArrayLike) -> Floats:
        """(n,) the value of each hold. `kept` is a bool array shaped like `views.dice`."""
        at, flags = self._positions(views), as_array(kept, np.bool_, "kept")
        if flags.shape != views.dice.shape or not at.rolls_left.all():
            raise InputError("hold_values needs a flag for each die, and a roll left in each game.")
        patterns = flags @ (1 << np.arange(self.rules.dice))
        numbers = hands_of(self.rules.dice).lattice.hold_of[at.hand, patterns]
        return self._table.evaluate_holds(at, numbers).value - self._table.earned(at)

    def box_values(self, views: Views) -> Floats:
        """(n, boxes) the value of writing the dice in each box; minus infinity if illegal."""
        at = self._positions(views)
        return self._table.box_values(at) - self._table.earned(at)[:, None]

    def state_values(self, states: States) -> Floats:
        """(n,) the value of each state: what a perfect `ValueStrategy` would return."""
        at = positions_of_states(states)
        self._check_rules(states.rules)
        return self._table.state_values(at) - self._table.earned(at)

    def opponent_outlook(self, views: Views) -> tuple[Floats, Floats]:
        """The mean and the variance of each opponent's final score, both (n, opponents)."""
        from yatzy_sim.solver.winning import outlook

        self._positions(views)
        cards_of(views, "opponents")
        return outlook(self._table, decision_of(views).opponents, decision_of(views).rows)

    def chase_holds(self, views: Views, score: ArrayLike, variance: ArrayLike = 0.0) -> Bools:
        """(n, dice) the holds most likely to end the game above `score`.

        Give a `variance` if that score is itself uncertain. This turn is planned exactly, and
        later turns are approximated by the mean and variance of optimal play.
        """
        return hold_flags(self.rules, self._chase(views, score, variance, rolling=True))

    def chase_boxes(self, views: Views, score: ArrayLike, variance: ArrayLike = 0.0) -> Ints:
        """(n,) the boxes most likely to end the game above `score`."""
        return self._chase(views, score, variance, rolling=False) - first_box_action(self.rules)

    def win_holds(self, views: Views) -> Bools:
        """(n, dice) the holds most likely to win, as in `to-win`. Solo, the optimal ones."""
        check_views(views)
        if not views.opponents:
            return self.best_holds(views)
        return hold_flags(self.rules, self._win(views, rolling=True))

    def win_boxes(self, views: Views) -> Ints:
        """(n,) the boxes most likely to win, as in `to-win`. Solo, the optimal ones."""
        check_views(views)
        if not views.opponents:
            return self.best_boxes(views)
        return self._win(views, rolling=False) - first_box_action(self.rules)

    def win_chances(self, views: Views) -> Floats:
        """(n,) an estimate of each game's share of the win, if the best move for the win is made.

        A tie counts as a split win, and the share is 1 in solitaire. `advise` gives the share
        after each move, and near the end of a game of two players its shares are exact.
        """
        from yatzy_sim.solver.winning import estimated_shares

        self._positions(views)
        if not views.opponents:
            return np.ones(len(views), np.float32)
        decision = decision_of(views)
        shares = estimated_shares(self._table, decision, rolling=decision.kind != "box")
        return np.asarray(shares.max(axis=1))

    def _chase(self, views: Views, score: ArrayLike, variance: ArrayLike, *, rolling: bool) -> Ints:
        from yatzy_sim.solver.winning import risk_of

        at, scored = self._positions(views), cards_of(views, "total").scored
        needed, spread = np.empty((2, len(views)))
        scores = as_array(score, np.float64, "score")
        variances = as_array(variance, np.float64, "variance")
        if not {scores.shape, variances.shape} <= {(), (1,), (len(views),)}:
            raise InputError("score and variance must each be one number, or one for each game.")
        needed[:], spread[:] = scores - scored[decision_of(views).rows], variances
        if not (np.isfinite(needed + spread).all() and spread.min() >= 0):
            raise InputError("score must be finite, and variance finite and not negative.")
        return risk_of(self._table).chase(at, needed, spread, rolling=rolling)

    def _win(self, views: Views, *, rolling: bool) -> Ints:
        from yatzy_sim.solver.winning import winning_actions

        self._positions(views)
        return winning_actions(self._table, decision_of(views), rolling=rolling)

    def _positions(self, views: Views) -> Positions:
        check_views(views)
        self._check_rules(views.rules)
        return positions_of(views, *POSITION)

    def _check_rules(self, rules: Rules) -> None:
        if rules.digest != self.rules.digest:
            raise InputError(
                f"This solution is for {self.rules.name}, but the game is {rules.name}. "
                "Use solve(view.rules)."
            )


class TargetSolution(Solution):
    """A `Solution` whose best moves are those most likely to reach a final score of `target`.

    Between equally likely moves it takes the one with the highest mean, so it plays for the mean
    once the target is certain or out of reach. Get one from `solve(target=...)`.

    Example:
        >>> from yatzy_sim import solve
        >>> round(solve("yacht", target=200).chance, 3)
        0.218
    """

    def __init__(self, rules: Rules, table: "Values", targets: "TargetTable", target: int) -> None:
        super().__init__(rules, table)
        self._targets, self.seconds = targets, targets.seconds
        self.target = target
        """The final score to reach."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the tables, which a worker gets from the cache."""
        return _unpickled, (self.rules, self.target)

    def __repr__(self) -> str:
        return f"<Solution of {self.rules.name} for {self.target}: {self.chance:.5f}>"

    @property
    def chance(self) -> float:
        """The best chance of reaching the target, before the first roll."""
        return self._targets.state_chances(Positions.blank(1), np.array([self.target]), 1).item()

    def best_holds(self, views: Views, target: ArrayLike | None = None) -> Bools:
        """(n, dice) the holds most likely to reach the target, or another `target` per game."""
        return hold_flags(self.rules, self._best(views, target, rolling=True))

    def best_boxes(self, views: Views, target: ArrayLike | None = None) -> Ints:
        """(n,) the boxes most likely to reach the target, or another `target` per game."""
        return self._best(views, target, rolling=False) - first_box_action(self.rules)

    def move_chances(self, view: View) -> dict[str | Dice, float]:
        """The best chance of reaching the target after each move of `move_values`, best first."""
        from yatzy_sim.solver.goals.planning import are_likeliest

        chances = self._chances(as_views(view), None, rolling=True)
        (line,) = np.where(are_likeliest(chances), chances.max(), chances).tolist()
        moves = {
            move: line[action_of(self.rules, view.dice, move)] for move in self.move_values(view)
        }
        return dict(sorted(moves.items(), key=lambda move: -move[1]))

    def state_chances(self, states: States) -> Floats:
        """(n, t) each state's best chance of at least t more points. The last column is 0."""
        at, zeros = positions_of_states(states), np.zeros(len(states), np.int64)
        self._check_rules(states.rules)
        return self._targets.state_chances(at, zeros, self._targets.longest_row)

    def _best(self, views: Views, target: ArrayLike | None, *, rolling: bool) -> Ints:
        from yatzy_sim.solver.goals.planning import likeliest_actions

        chances = self._chances(views, target, rolling=rolling)
        return likeliest_actions(self._table, self._positions(views), chances, rolling=rolling)

    def _chances(self, views: Views, target: ArrayLike | None, *, rolling: bool) -> Floats:
        from yatzy_sim.solver.goals.planning import goal_values

        at, scores = self._positions(views), np.asarray(self.target if target is None else target)
        if scores.shape not in ((), (len(views),)) or scores.dtype.kind not in "iu":
            raise InputError("target must be a whole number, or one for each game.")
        needed = scores.astype(float).clip(0, MAX_TARGET).astype(np.int64) - views.total
        goal = self._targets.goal(at, needed, rolling=rolling)
        return goal_values(self.rules, goal, rolling=rolling)


class TwoPlayerSolution(Solution):
    """A `Solution` that also has the value of the two-player game, from `solve(players=2)`.

    Its best moves are still those for the mean. `advise` with `opponents` gives moves for the win.

    Example:
        >>> from yatzy_sim import solve
        >>> boxes = {"sixes": {"face": 6}, "chance": {"needs": "anything"}}
        >>> round(solve({"boxes": boxes}, players=2).win, 3)
        0.492
    """

    def __init__(self, rules: Rules, table: "Values", win: float, seconds: float | None) -> None:
        super().__init__(rules, table)
        self.seconds = seconds
        self.win = win
        """The first player's share of the win if both play perfectly. A tie counts as half."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the table, which a worker gets from the cache."""
        return _unpickled, (self.rules, None, 2)

    def __repr__(self) -> str:
        return f"<Solution of {self.rules.name} for two players: {self.win:.6f}>"


@overload
def solve(rules: RulesLike = None, *, players: Literal[2], **options: Any) -> TwoPlayerSolution: ...


@overload
def solve(rules: RulesLike = None, *, target: int, **options: Any) -> TargetSolution: ...


@overload
def solve(rules: RulesLike = None, *, target: None = None, **options: Any) -> Solution: ...


@shared_arguments  # type: ignore[misc]
def solve(
    rules: RulesLike = None,
    *,
    target: int | None = None,
    players: int = 1,
    force: bool = False,
    allow_large: bool = False,
    jobs: int | None = None,
) -> Solution:
    """Solve a rule set for optimal play. The result is cached, so a bot may call it at every move.

    Args:
        target: Play for at least this final score instead of the mean. This needs a second,
            larger table, which serves every target.
        players: With 2, also solve the game of two players who both play for the win. Only a
            small rule set fits in memory: `yacht` takes 1.7 GB and some minutes.
        force: Solve again, even if the table is cached.
        allow_large: Build the table even if it takes more than 128 MB.

    Returns:
        A `Solution`. It is a `TargetSolution` with a `target`, and a `TwoPlayerSolution` with
        `players=2`.

    Raises:
        InputError: The table needs `allow_large`, or is too large to build at all.

    Example:
        >>> from yatzy_sim import solve
        >>> round(solve("yacht").expected_score, 2)
        166.96
    """
    from yatzy_sim.solver.tables import first_players_share, table_for, target_table_for

    rules, jobs = load_rules(rules), None if jobs is None else job_count(jobs)
    if players != 1 and whole_number(players, "The number of players to solve for", 1, 2) == 2:
        if target is not None:
            raise InputError("Solve for a target or for two players, not for both.")
        share = first_players_share(rules, force=force, allow_large=allow_large, jobs=jobs)
        return TwoPlayerSolution(
            rules, table_for(rules, allow_large=allow_large, jobs=jobs), *share
        )
    if target is None:
        return Solution(rules, table_for(rules, force=force, allow_large=allow_large, jobs=jobs))
    target = target_score(target)
    # The larger table comes first, so that a refusal comes before any work.
    targets = target_table_for(rules, force=force, allow_large=allow_large, jobs=jobs)
    return TargetSolution(rules, table_for(rules, jobs=jobs), targets, target)


@shared_arguments
def load_learned(rules: RulesLike = None) -> Solution:
    """Load the learned values of a rule set. They are cached, so a bot may call it at every move.

    Returns:
        A `Solution` whose values are estimates: those from `learn`, or else those that come with
        `yamb`, `balut`, `triple` and `maxi`.

    Raises:
        InputError: The rules have no learned values yet.

    Example:
        >>> from yatzy_sim import View, load_learned
        >>> load_learned("balut").best_box(View.of("66666", rolls_left=0, rules="balut"))
        'balut_1'
    """
    from yatzy_sim.solver.learned.loading import network_for

    rules = load_rules(rules)
    return Solution(rules, network_for(rules))


def best_solution(rules: Rules) -> Solution:
    """The exact solution if its table is at hand, and otherwise the learned one."""
    from yatzy_sim.solver.learned.loading import values_for

    return Solution(rules, values_for(rules))


def _unpickled(rules: Rules, target: int | None = None, players: int = 1) -> Solution:
    return solve(rules, target=target, players=players)
