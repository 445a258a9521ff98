"""What a plain `Strategy` sees: one row of a `Views`, in Python's own types."""

import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import compress, islice
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.bots.views import ColumnTotals, ReadOnly, Views, cards_of, choice_keys, options_of
from yatzy_sim.game.hands import FACES, Dice
from yatzy_sim.game.kernel_types import NO_BOX
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import OPEN, Decision
from yatzy_sim.game.typed_positions import ANNOUNCED, NOTHING, CardLike, decision_at
from yatzy_sim.support.arguments import shared_arguments
from yatzy_sim.support.errors import check_type
from yatzy_sim.support.lazy import lazy


class View(ReadOnly):
    """What a `Strategy` sees: one decision in one game. It is read-only, and never changes.

    `exact` and `cache_moves` let a bot read only *the position*. That is every field except
    `card`, `upper_total`, `total`, `opponents`, `rng` and `memory`.

    With columns, `upper_total`, `bonus_needed` and `upper_room` are the sums of those in `columns`.

    Example:
        >>> from yatzy_sim import View
        >>> view = View.of("52525", card={"sixes": 18})
        >>> view.dice, view.turn, view.options["full_house"]
        ((2, 2, 5, 5, 5), 2, 19)
    """

    dice: Dice
    """The faces, sorted."""

    _columns: "ViewColumns"
    _row: int

    @classmethod
    @shared_arguments
    def of(
        cls,
        dice: Iterable[int] | str,
        *,
        card: CardLike = None,
        rolls_left: int | None = None,
        rules: RulesLike = None,
        opponents: Iterable[CardLike] = (),
    ) -> "View":
        """Make a position, for testing a bot.

        Args:
            dice: The faces, as numbers or as text such as "22555".
            card: The filled boxes and their points, as a dict or as text such as "sixes=18". Or
                what is left of the card, as in "open=ones+chance,upper=60,total=202".
            rolls_left: The rolls left, including saved ones. By default, a turn's rerolls.
            opponents: The other players' cards, the next player first.

        Returns:
            The view that a bot would get.

        Raises:
            InputError: No game can reach the position.
        """
        return view_at(decision_at(load_rules(rules), dice, card, rolls_left, opponents))

    def __repr__(self) -> str:
        if self._columns.decision.cards is None:
            return (  # the whole position, because a bot may use the text as a key
                f"<View of {self.dice}: rolls_left={self.rolls_left}, open={self.open}, "
                f"bonus_needed={self.bonus_needed}, extra_yatzy_live={self.extra_yatzy_live}>"
            )
        opponents = self.opponents if self._columns.decision.opponents else ()  # not a read
        others = [dict(opponent.card) for opponent in opponents]
        card = {**self.card, **announcement_of(self)}
        return (
            f"View.of({self.dice}, card={card}, rolls_left={self.rolls_left}, "
            f"rules={self.rules.source!r}{f', opponents={others}' if others else ''})"
        )

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        """It never changes, so it is its own copy. To try a move, use `Game.at`."""
        return self

    @property
    def rules(self) -> Rules:
        """The rules of the game."""
        return self._columns.rules

    @property
    def counts(self) -> Mapping[int, int]:
        """Face -> how many dice show it, for all six faces."""
        return self._columns.counts[self.dice]

    @property
    def rolls_left(self) -> int:
        """The rolls left, including saved ones. In `choose_box`, the rolls that were not used."""
        return self._columns.rolls_left[self._row]

    @property
    def turn(self) -> int:
        """The turn, from 1."""
        return self._columns.turn[self._row]

    @lazy
    def open(self) -> tuple[str, ...]:
        """The unfilled boxes from top to bottom, including any that open in a later turn."""
        return tuple(compress(self._columns.rules.boxes, self._columns.open[self._row]))

    @lazy
    def options(self) -> Mapping[str, int]:
        """Legal box -> the points that the dice score there now, from top to bottom.

        In `announce` it also has the boxes that may be announced, and afterwards only that box.
        """
        columns, row = self._columns, self._row
        return MappingProxyType(dict(compress(columns.scores[row], columns.legal[row])))

    @property
    def bonus_needed(self) -> int:
        """The upper points still missing for the bonus or its next step; 0 if there is no more."""
        return self._columns.bonus_needed[self._row]

    @property
    def upper_room(self) -> int:
        """The most that the open upper boxes can still add."""
        return int(self._columns.views.upper_room[self._row])

    @property
    def extra_yatzy_live(self) -> bool:
        """True if a Yatzy would now earn the extra points."""
        return bool(self._columns.views.extra_yatzy_live[self._row])

    @property
    def announced(self) -> str | None:
        """The box that this turn has announced, or None."""
        box = self._columns.views.announced[self._row]
        return self.rules.boxes[box] if box >= 0 else None

    @lazy
    def columns(self) -> Mapping[str, ColumnTotals[int]]:
        """The name of each of `rules.columns` -> its totals."""
        figures = (one[self._row].tolist() for one in vars(self._columns.views.columns).values())
        names = (column.name for column in self.rules.columns)
        return MappingProxyType(dict(zip(names, map(ColumnTotals, *figures), strict=True)))

    @lazy
    def card(self) -> Mapping[str, int]:
        """Filled box -> its points, from top to bottom."""
        return _filled_boxes(self.rules, self._columns.views.card[self._row].tolist())

    @property
    def upper_total(self) -> int:
        """The points in the upper boxes."""
        return int(self._columns.views.upper_total[self._row])

    @property
    def total(self) -> int:
        """The score so far, with the bonus once it is earned."""
        return int(self._columns.views.total[self._row])

    @lazy
    def opponents(self) -> tuple["Opponent", ...]:
        """The other players' cards, the next player first. Empty in solitaire."""
        others, row = self._columns.views.opponents, self._row
        cards = others.card[row], others.upper_total[row], others.total[row]
        return tuple(
            Opponent(_filled_boxes(self.rules, card), upper_total, total)
            for card, upper_total, total in zip(*(one.tolist() for one in cards), strict=True)
        )

    @lazy
    def rng(self) -> random.Random:
        """A random generator for this game. It repeats with the seed and never affects the dice."""
        key = self._columns.rng_keys[self._row]
        row, rngs = self._columns.game_rows[self._row], self._columns.notes.rngs
        if row not in rngs or rngs[row][0] != key:
            rngs[row] = key, random.Random(key)
        return rngs[row][1]

    @lazy
    def memory(self) -> dict[Any, Any]:
        """A dict for the bot's own notes. Each game has its own."""
        game = self._columns.games[self._row]
        row, memories = self._columns.game_rows[self._row], self._columns.notes.memories
        if row not in memories or memories[row][0] != game:
            memories[row] = game, {}
        return memories[row][1]


@dataclass(frozen=True)
class Opponent:
    """Another player's `card`, `upper_total` and `total`, which mean the same as in a `View`."""

    card: Mapping[str, int]
    upper_total: int
    total: int


@dataclass
class Notes:
    """The `view.memory` and `view.rng` of each row of a batch that has used them.

    Each is stored with the number or the key of its game, because a row may start another game.
    """

    memories: dict[int, tuple[int, dict[Any, Any]]] = field(default_factory=dict)
    rngs: dict[int, tuple[int, random.Random]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.memories or self.rngs)


class ViewColumns:
    """The arrays of a `Views` as Python lists, converted once for the `View` of every game."""

    def __init__(self, decision: Decision, notes: Notes | None = None) -> None:
        self.decision, self.rules = decision, decision.rules
        self.views = Views(decision)
        self.notes = Notes() if notes is None else notes
        self.tables = _hand_tables(self.rules)
        self.counts = self.tables.counts
        self.dice: list[Dice] = self.tables.dice.take(self.views.hand).tolist()

    def __iter__(self) -> Iterator[View]:
        views = self.views_of(View)
        return self._with_options(views) if self.decision.kind == "box" else views

    def _with_options(self, views: Iterator[View]) -> Iterator[View]:
        """If the bot reads the first view's `options`, make all the others', which is faster."""
        for first in islice(views, 1):
            yield first
            if "options" in vars(first):
                pairs = map(compress, self.scores[1:], self.legal[1:])
                for view, options in zip(views, map(dict, pairs), strict=True):
                    view.__dict__["options"] = MappingProxyType(options)
                    yield view
        yield from views

    def one_row(self, row: int) -> Decision:
        """The decision of one view, for the toolkit."""
        return replace(self.decision, rows=self.decision.rows[row : row + 1])

    def views_of(self, view_class: type[View]) -> Iterator[View]:
        for row, dice in enumerate(self.dice):
            view = view_class()
            fields = view.__dict__
            fields["dice"] = dice
            fields["_columns"] = self
            fields["_row"] = row
            yield view

    @lazy
    def turn(self) -> list[int]:
        return list(self.views.turn.tolist())

    @lazy
    def rolls_left(self) -> list[int]:
        return list(self.views.rolls_left.tolist())

    @lazy
    def bonus_needed(self) -> list[int]:
        return list(self.views.bonus_needed.tolist())

    @lazy
    def open(self) -> list[bytes]:
        return _rows_as_bytes(self.views.open)

    @lazy
    def legal(self) -> list[bytes]:
        return _rows_as_bytes(self.views.legal)

    @lazy
    def scores(self) -> list[list[tuple[str, int]]]:
        return list(self.tables.scores.take(options_of(self.views)[1]).tolist())

    @lazy
    def rng_keys(self) -> list[int]:
        return list(choice_keys(self.views, "rng").tolist())

    @lazy
    def games(self) -> list[int]:
        cards_of(self.views, "memory")
        return list(self.decision.games.tolist())

    @lazy
    def game_rows(self) -> list[int]:
        return list(self.decision.rows.tolist())


def view_at(decision: Decision, row: int = 0) -> View:
    """Make a view for the package's own use. Reading it is not recorded as a read by the bot."""
    alone = replace(decision, rows=decision.rows[row : row + 1], reads=set())
    return next(iter(ViewColumns(alone)))


def announcement_of(view: View) -> dict[str, str]:
    """What a typed card needs besides its boxes, to say what the turn has announced."""
    decision = view._columns.decision
    if view.announced:
        return {ANNOUNCED: view.announced}
    could_have = view.rules.announces and view.rolls_left >= view.rules.rerolls()
    has_declined = could_have and decision.positions.announced[view._row] == NO_BOX
    return {ANNOUNCED: NOTHING} if has_declined else {}


def as_views(view: View) -> Views:
    """The same decision as a batch of one."""
    check_type(view, View, "view", "the View of a Strategy, or from View.of")
    return Views(view._columns.one_row(view._row))


def _rows_as_bytes(flags: Any) -> list[bytes]:
    """Each row of flags as bytes, which are quicker to make than lists and work with `compress`."""
    return list(flags.view(f"V{flags.shape[1]}").ravel().tolist())


def _filled_boxes(rules: Rules, points: list[int]) -> Mapping[str, int]:
    entries = zip(rules.boxes, points, strict=True)
    return MappingProxyType({box: written for box, written in entries if written != OPEN})


class _HandTables(NamedTuple):
    """The parts of a view that depend only on the dice. The arrays hold Python objects."""

    dice: NDArray[np.object_]  # [hand]: its tuple
    counts: dict[Dice, Mapping[int, int]]
    scores: NDArray[np.object_]  # [variant * hands + hand]: a list of each box and its points


@lru_cache(maxsize=8)
def _hand_tables(rules: Rules) -> _HandTables:
    counts = {hand: {face: hand.count(face) for face in FACES} for hand in rules.hands}
    lines = rules.variant_points.reshape(-1, len(rules.boxes)).tolist()
    return _HandTables(
        np.fromiter(rules.hands, object),
        {hand: MappingProxyType(count) for hand, count in counts.items()},
        np.fromiter((list(zip(rules.boxes, line, strict=True)) for line in lines), object),
    )
