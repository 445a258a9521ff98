"""What a `ValueStrategy` sees: positions between turns, as arrays."""

from itertools import compress

import numpy as np

from yatzy_sim.bots.views import ReadOnly, Views, decision_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.setup_position import CardLike, state_at
from yatzy_sim.game.state import Decision
from yatzy_sim.support.arrays import Bools, Ints, read_only
from yatzy_sim.support.errors import check_type
from yatzy_sim.support.lazy import lazy


class States(ReadOnly):
    """What a `ValueStrategy` sees: n positions between turns, where n is `len(states)`.

    Every array is read-only, and has a row per state. No card is full.
    """

    _views: Views

    def __init__(self, rules: Rules, positions: Positions) -> None:
        rows = np.arange(len(positions.hand))
        vars(self)["_views"] = Views(Decision(rules, "hold", positions, rows))

    @classmethod
    def of(
        cls, card: CardLike = None, rules: RulesLike = None, *, saved_rolls: int = 0
    ) -> "States":
        """Make one state, for testing a bot.

        Args:
            card: The filled boxes and their points, as a dict or as text such as "sixes=18".
            rules: A `Rules`, a built-in name or the path of a rules file; by default the usual
                rules.
            saved_rolls: The rolls in stock, where rolls can be saved.

        Returns:
            The state before the card's next turn.

        Raises:
            InputError: No game can reach the state, or the card is full.
        """
        rules = load_rules(rules)
        return cls(rules, state_at(rules, card, saved_rolls))

    @classmethod
    def every(cls, rules: RulesLike = None) -> "States":
        """List all the states that a game can reach, the empty card first.

        Args:
            rules: A `Rules`, a built-in name or the path of a rules file; by default the usual
                rules.

        Returns:
            Each state once.

        Raises:
            InputError: There are too many, as in `maxi`.
        """
        from yatzy_sim.solver.cache import check_listable
        from yatzy_sim.solver.state_lists import reachable_states

        rules = load_rules(rules)
        check_listable(rules, "States.every cannot list")
        return cls(rules, reachable_states(rules))

    def __len__(self) -> int:
        return len(self._views)

    def __repr__(self) -> str:
        about = describe_state(self, 0) if len(self) == 1 else f"{len(self):,} rows"
        return f"<States of {self.rules.name}: {about}>"

    @property
    def rules(self) -> Rules:
        return self._views.rules

    @property
    def open(self) -> Bools:
        """(n, boxes) true for the unfilled boxes."""
        return self._views.open

    @property
    def turn(self) -> Ints:
        """(n,) the turn that comes next, from 1."""
        return self._views.turn

    @lazy
    def bonus_needed(self) -> Ints:
        """(n,) the upper points still missing: 0 once earned, `upper_room + 1` if out of reach."""
        return read_only(np.minimum(self._views.bonus_needed, self.upper_room + 1))

    @property
    def upper_room(self) -> Ints:
        """(n,) the most that the open upper boxes can still add."""
        return self._views.upper_room

    @property
    def extra_yatzy_live(self) -> Bools:
        """(n,) would a Yatzy now earn the extra points?"""
        return self._views.extra_yatzy_live

    @property
    def saved_rolls(self) -> Ints:
        """(n,) the rolls in stock, on top of the turn's own."""
        return self._views.rolls_left


def positions_of_states(states: States) -> Positions:
    check_type(states, States, "states", "the States of a ValueStrategy, or from States.of")
    return decision_of(states._views).positions


def describe_state(states: States, row: int) -> str:
    """One row, by the names of its fields."""
    fields = ["turn", "bonus_needed", "upper_room"]
    fields += ["extra_yatzy_live"] * bool(states.rules.extra_yatzy)
    fields += ["saved_rolls"] * states.rules.saved_rolls
    facts = ", ".join(f"{field}={getattr(states, field)[row]}" for field in fields)
    return f"{facts}, open: {', '.join(compress(states.rules.boxes, states.open[row]))}"
