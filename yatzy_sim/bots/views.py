"""What a `BatchStrategy` and a `ValueStrategy` see: many positions at once, as arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Generic, NoReturn, TypeVar

import numpy as np

from yatzy_sim.game.dice import game_keys, uniforms
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import NO_BOX, ROLL_COUNTERS_PER_TURN, Keys, Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.scoring import needed_for
from yatzy_sim.game.state import (
    Cards,
    Decision,
    box_flags,
    box_options,
    sum_of_columns,
    upper_totals,
)
from yatzy_sim.game.typed_positions import CardLike, decision_at, state_at
from yatzy_sim.support.arguments import shared_arguments, whole_number
from yatzy_sim.support.arrays import Bools, Floats, Ints, read_only
from yatzy_sim.support.errors import InputError, check_type
from yatzy_sim.support.lazy import lazy

# The parts of a position, by the names that `Decision.reads` records.
POSITION = ("filled", "upper", "live", "rolls_left")

_MAX_DRAWS = 10**9

IntOrInts = TypeVar("IntOrInts", int, Ints)


@dataclass(frozen=True)
class ColumnTotals(Generic[IntOrInts]):
    """How a column stands. In a `Views`, each attribute is an (n, columns) array.

    Attributes:
        upper_total: The points in its upper boxes.
        bonus_needed: The upper points still missing for its bonus, or for the next step of that.
        upper_room: The most that its open upper boxes can still add.
        total: What it adds to the score so far, with its bonus, difference and multiplier.
    """

    upper_total: IntOrInts
    bonus_needed: IntOrInts
    upper_room: IntOrInts
    total: IntOrInts


class ReadOnly:
    """An object whose attributes cannot be set. Its arrays are copies of the game's."""

    if not TYPE_CHECKING:  # with these, a type checker would accept any attribute

        def __setattr__(self, name: str, value: object) -> NoReturn:
            raise AttributeError(f"A view is read-only: {name} cannot be set.")

        def __delattr__(self, name: str) -> NoReturn:
            raise AttributeError(f"A view is read-only: {name} cannot be deleted.")


class _OfDecision(ReadOnly):
    """A read-only wrapper around a `Decision`."""

    _decision: Decision

    def __init__(self, decision: Decision) -> None:
        vars(self)["_decision"] = decision


class Views(_OfDecision):
    """What a `BatchStrategy` sees: one decision in each of n games, where n is `len(views)`.

    Every array is read-only, and has a row per game. The fields match those of `View`.

    Example:
        >>> from yatzy_sim import Views
        >>> Views.of("52525").counts.tolist()
        [[0, 2, 0, 0, 3, 0]]
    """

    @classmethod
    def of(
        cls,
        dice: Iterable[int] | str,
        *,
        card: CardLike = None,
        rolls_left: int | None = None,
        rules: RulesLike = None,
        opponents: Iterable[CardLike] = (),
    ) -> "Views":
        """Make a position as one row, for testing a bot. It works as `View.of` does."""
        return cls(decision_at(load_rules(rules), dice, card, rolls_left, opponents))

    def __len__(self) -> int:
        return len(self._decision)

    def __repr__(self) -> str:
        return f"<Views of {len(self):,} games of {self.rules.name}>"

    @property
    def rules(self) -> Rules:
        """The rules of the games."""
        return self._decision.rules

    @lazy
    def hand(self) -> Ints:
        """(n,) the index of the dice in `rules.hands`, for looking them up in a table."""
        return read_only(positions_of(self).hand.astype(np.intp))

    @lazy
    def dice(self) -> Ints:
        """(n, dice) the faces, sorted."""
        return read_only(hands_of(self.rules.dice).faces.take(self.hand, axis=0))

    @lazy
    def counts(self) -> Ints:
        """(n, 6) how many dice show each face; column 0 is the ones."""
        return read_only(hands_of(self.rules.dice).counts.take(self.hand, axis=0))

    @lazy
    def rolls_left(self) -> Ints:
        """(n,) the rolls left: usually 2 after the first roll, plus any saved rolls."""
        return read_only(positions_of(self, "rolls_left").rolls_left.astype(np.int32))

    @lazy
    def turn(self) -> Ints:
        """(n,) the turn, from 1."""
        return read_only(self._decision.turns.astype(np.int32))

    @lazy
    def open(self) -> Bools:
        """(n, boxes) true for the unfilled boxes."""
        return read_only(box_flags(self.rules, ~positions_of(self, "filled").filled))

    @lazy
    def legal(self) -> Bools:
        """(n, boxes) true for the boxes that these dice may be written in."""
        return read_only(box_flags(self.rules, options_of(self)[0]))

    @lazy
    def points(self) -> Ints:
        """(n, boxes) what the dice score now in each legal box, and 0 in the others."""
        table, (_, lines) = self.rules.variant_points, options_of(self)
        return read_only(table.reshape(-1, table.shape[2]).take(lines, axis=0) * self.legal)

    @lazy
    def bonus_needed(self) -> Ints:
        """(n,) the upper points missing for the bonus or its next step; 0 if there is no more."""
        upper = upper_totals(self.rules, positions_of(self, "upper")).astype(np.int32)
        return read_only(sum_of_columns(needed_for(self.rules.bonus, upper)))

    @lazy
    def upper_room(self) -> Ints:
        """(n,) the most that the open upper boxes can still add."""
        return read_only(sum_of_columns(_upper_rooms(self)))

    @lazy
    def announced(self) -> Ints:
        """(n,) the box that this turn has announced, or -1."""
        return read_only(np.maximum(positions_of(self).announced, NO_BOX, dtype=np.int32))

    @lazy
    def columns(self) -> ColumnTotals[Ints]:
        """The totals of each of `rules.columns`, as (n, columns) arrays."""
        rules = self.rules
        figures: list[Ints] = [np.zeros((len(self), 0), np.int32)] * 4
        if rules.columns:
            upper = upper_totals(rules, positions_of(self))
            totals = cards_of(self, "columns").column_totals().T[self._decision.rows]
            figures = [upper, needed_for(rules.bonus, upper), _upper_rooms(self), totals]
        return ColumnTotals(*(read_only(figure.astype(np.int32)) for figure in figures))

    @lazy
    def extra_yatzy_live(self) -> Bools:
        """(n,) true if a Yatzy would now earn the extra points."""
        return read_only(positions_of(self, "live").live.copy())

    @lazy
    def card(self) -> Ints:
        """(n, boxes) the points written, and -1 in open boxes."""
        return read_only(cards_of(self, "card").card.T[self._decision.rows])

    @lazy
    def upper_total(self) -> Ints:
        """(n,) the points in the upper boxes."""
        upper = upper_totals(self.rules, cards_of(self, "upper_total").positions)
        return read_only(sum_of_columns(upper.take(self._decision.rows, axis=0).astype(np.int32)))

    @lazy
    def total(self) -> Ints:
        """(n,) the score so far, with the bonus once it is earned."""
        return read_only(cards_of(self, "total").total().take(self._decision.rows))

    @lazy
    def opponents(self) -> "Opponents":
        """The other players' cards, the next player first."""
        cards_of(self, "opponents")
        return Opponents(self._decision)

    def random(self, k: int = 1) -> Floats:
        """(n, k) random numbers in [0, 1) that depend only on the seed, game, seat and decision."""
        k = whole_number(k, "k", 0, _MAX_DRAWS)
        keys, decision = choice_keys(self, "random()"), self._decision
        unused = ROLL_COUNTERS_PER_TURN - 1 if decision.kind == "announce" else 0
        rolls_made = decision.rolls_made if decision.kind == "hold" else unused
        return uniforms(keys, decision.turns * np.int32(ROLL_COUNTERS_PER_TURN) + rolls_made, k)


class Opponents(_OfDecision):
    """The other players in each game. `len` is how many there are: 0 in solitaire."""

    def __len__(self) -> int:
        return len(self._decision.opponents)

    @lazy
    def card(self) -> Ints:
        """(n, opponents, boxes) the points written, and -1 in open boxes."""
        boxes = len(self._decision.rules.boxes)
        return self._stack([cards.card.T for cards in self._decision.opponents], boxes)

    @lazy
    def upper_total(self) -> Ints:
        """(n, opponents) the points in the upper boxes."""
        totals = (upper_totals(cards.rules, cards.positions) for cards in self._decision.opponents)
        return self._stack(list(map(sum_of_columns, totals)))

    @lazy
    def total(self) -> Ints:
        """(n, opponents) the score so far, with the bonus once it is earned."""
        return self._stack([cards.total() for cards in self._decision.opponents])

    def _stack(self, arrays: list[Ints], *shape: int) -> Ints:
        stacked = np.empty((len(self._decision), len(self), *shape), np.int32)
        for index, array in enumerate(arrays):
            stacked[:, index] = array[self._decision.rows]
        return read_only(stacked)


class States(ReadOnly):
    """What a `ValueStrategy` sees: n positions between turns, where n is `len(states)`.

    Every array is read-only, and has a row per state. Every state has an open box.

    Example:
        >>> from yatzy_sim import States
        >>> states = States.of({"sixes": 24})
        >>> states.turn.tolist(), states.bonus_needed.tolist()
        ([2], [39])
    """

    _views: Views

    def __init__(self, rules: Rules, positions: Positions) -> None:
        rows = np.arange(len(positions.hand))
        vars(self)["_views"] = Views(Decision(rules, "hold", positions, rows))

    @classmethod
    @shared_arguments
    def of(
        cls, card: CardLike = None, rules: RulesLike = None, *, saved_rolls: int = 0
    ) -> "States":
        """Make one state, for testing a bot.

        Args:
            card: The filled boxes and their points, as a dict or as text such as "sixes=18".
            saved_rolls: The rolls saved so far, if the rules allow that.

        Returns:
            The state before the next turn.

        Raises:
            InputError: No game can reach the state, or every box is filled.
        """
        rules = load_rules(rules)
        return cls(rules, state_at(rules, card, saved_rolls))

    @classmethod
    @shared_arguments
    def every(cls, rules: RulesLike = None) -> "States":
        """List all the states that a game can reach, starting with the empty card.

        Returns:
            Each state once.

        Raises:
            InputError: There are too many, as in `maxi`.
        """
        from yatzy_sim.solver.layout import LARGE_BYTES, is_within, reachable_states

        rules = load_rules(rules)
        rules.check_simple("States.every cannot list")
        if not is_within(rules, LARGE_BYTES):
            raise InputError(f"States.every cannot list {rules.name}: it has too many states.")
        return cls(rules, reachable_states(rules))

    def __len__(self) -> int:
        return len(self._views)

    def __repr__(self) -> str:
        about = describe_state(self, 0) if len(self) == 1 else f"{len(self):,} rows"
        return f"<States of {self.rules.name}: {about}>"

    @property
    def rules(self) -> Rules:
        """The rules of the game."""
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
        """(n,) the upper points still missing: 0 once earned, `upper_room + 1` if out of reach.

        With columns, this and the next two are sums over them.
        """
        return read_only(np.minimum(self._views.bonus_needed, self.upper_room + 1))

    @lazy
    def upper_total(self) -> Ints:
        """(n,) the upper total, to tell steps apart. One total stands for all with its future."""
        if self.rules.grid:
            return read_only(sum_of_columns(upper_totals(self.rules, positions_of(self._views))))
        lowest = self.rules.bonus_threshold - self.upper_room - 1
        upper = positions_of(self._views).upper.astype(np.int32)
        return read_only(upper.clip(lowest, self.rules.highest_threshold))

    @property
    def upper_room(self) -> Ints:
        """(n,) the most that the open upper boxes can still add."""
        return self._views.upper_room

    @property
    def extra_yatzy_live(self) -> Bools:
        """(n,) true if a Yatzy would now earn the extra points."""
        return self._views.extra_yatzy_live

    @property
    def saved_rolls(self) -> Ints:
        """(n,) the rolls saved so far, not counting the next turn's own."""
        return self._views.rolls_left

    @lazy
    def tallies(self) -> Mapping[str, Ints]:
        """With columns, a difference or awards: the (n,) running sums that the score depends on.

        Each column has an upper total, such as "upper_down". For a difference it also has
        "gap_down", which is high - low so far, and "times_down". An award has its sum or its count,
        such as "award_fours". With extra Yatzys, "yatzys" counts the Yatzy boxes that have scored.
        """
        names = [tally.name for tally in self.rules.grid.tallies] if self.rules.grid else []
        return dict(zip(names, read_only(positions_of(self._views).upper.T.copy()), strict=False))


def check_views(views: Views) -> None:
    check_type(views, Views, "views", "the Views of a BatchStrategy, or from Views.of")


def decision_of(views: Views) -> Decision:
    return views._decision


def positions_of(views: Views, *reading: str) -> Positions:
    """The positions behind the views. `reading` is recorded, because `exact` relies on it."""
    views._decision.reads.update(reading)
    return views._decision.positions


def cards_of(views: Views, reading: str) -> Cards:
    """The cards behind the views. `reading` is the field to record as read."""
    views._decision.reads.add(reading)
    if views._decision.cards is None:
        raise AttributeError(f"{reading} is not part of the position.")
    return views._decision.cards


def choice_keys(views: Views, reading: str) -> Keys:
    return game_keys(cards_of(views, reading).choice_key, views._decision.games)


def options_of(views: Views) -> tuple[Ints, Ints]:
    return box_options(views.rules, positions_of(views, "filled"))


def _upper_rooms(views: Views) -> Ints:
    """[row], or with a grid [row, column]: the most that the open upper boxes can still add."""
    from yatzy_sim.game import kernels

    filled = positions_of(views, "filled").filled
    faces = np.zeros(filled.shape, np.int32)
    kernels.sum_open_faces(views.rules.scoring, filled.ravel(), faces.ravel())
    return faces * views.rules.dice


def positions_of_states(states: States) -> Positions:
    check_type(states, States, "states", "the States of a ValueStrategy, or from States.of")
    return decision_of(states._views).positions


def describe_state(states: States, row: int) -> str:
    """Describe one state for a message, using the names of its fields."""
    fields = ["turn", "bonus_needed", "upper_room"]
    if states.rules.extra_yatzy:
        fields.append("extra_yatzy_live")
    if states.rules.saved_rolls:
        fields.append("saved_rolls")
    values = ", ".join(f"{field}={getattr(states, field)[row]}" for field in fields)
    return f"{values}, open: {', '.join(compress(states.rules.boxes, states.open[row]))}"
