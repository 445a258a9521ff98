"""Play for a target, for bots and people to consult."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from yatzy_sim.bots.solution import Solution
from yatzy_sim.bots.states import States, positions_of_states
from yatzy_sim.bots.view import View, as_views
from yatzy_sim.bots.views import Views
from yatzy_sim.game.actions import action_of, first_box_action, hold_flags
from yatzy_sim.game.hands import Dice
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.limits import MAX_TARGET
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.arrays import Bools, Floats, Ints
from yatzy_sim.support.errors import InputError

if TYPE_CHECKING:
    from yatzy_sim.solver.target_table import TargetTable
    from yatzy_sim.solver.value_table import ValueTable


class TargetSolution(Solution):
    """A `Solution` whose best moves are those most likely to reach a final score of `target`.

    Of moves that are as likely to, it takes the one with the highest mean, and so it plays for the
    mean where the target is sure or lost. Get one from `solve(target=)`.
    """

    def __init__(
        self, rules: Rules, table: "ValueTable", targets: "TargetTable", target: int
    ) -> None:
        super().__init__(rules, table)
        self._targets, self.target, self.seconds = targets, target, targets.seconds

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
        """(n, dice) the holds most likely to reach the target, or (n,) other targets."""
        return hold_flags(self.rules, self._best(views, target, rolling=True))

    def best_boxes(self, views: Views, target: ArrayLike | None = None) -> Ints:
        """(n,) the boxes most likely to reach the target, or (n,) other targets."""
        return self._best(views, target, rolling=False) - first_box_action(self.rules)

    def move_chances(self, view: View) -> dict[str | Dice, float]:
        """Each move of `move_values`, with the best chance of the target after it, best first."""
        from yatzy_sim.solver.goals import are_likeliest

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
        from yatzy_sim.solver.goals import likeliest_actions

        chances = self._chances(views, target, rolling=rolling)
        return likeliest_actions(self._table, self._positions(views), chances, rolling=rolling)

    def _chances(self, views: Views, target: ArrayLike | None, *, rolling: bool) -> Floats:
        at, scores = self._positions(views), np.asarray(self.target if target is None else target)
        if scores.shape not in ((), (len(views),)) or scores.dtype.kind not in "iu":
            raise InputError("target must be a whole number, or one for each game.")
        needed = scores.astype(float).clip(0, MAX_TARGET).astype(np.int64) - views.total
        return self._targets.action_chances(at, needed, rolling=rolling)


def _unpickled(rules: Rules, target: int) -> TargetSolution:
    from yatzy_sim.solver.tables import table_for, target_table_for

    return TargetSolution(rules, table_for(rules), target_table_for(rules), target)
