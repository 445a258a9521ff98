"""What `review` and `compare` share: kinds of move, sums for each pair of kinds, and examples."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from yatzy_sim.bots.view import View, announcement_of, view_at
from yatzy_sim.bots.views import Views
from yatzy_sim.coach.judged_game import numbered_move
from yatzy_sim.game.hands import Dice, faces, hands_of
from yatzy_sim.game.moves import Choice
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import rules_arguments
from yatzy_sim.game.state import OPEN, Decision
from yatzy_sim.game.typed_positions import ANNOUNCED
from yatzy_sim.runs.measure import SHOWN_TIMES, Measure
from yatzy_sim.solver.values import MoveValues, Values
from yatzy_sim.solver.winning import win_values
from yatzy_sim.support.arrays import Bools, Floats, Ints
from yatzy_sim.support.text import command_line, counted, listed

SHAPES = (
    "nothing",
    "one die",
    "a pair",
    "two pairs",
    "three or more alike",
    "part of a straight",
    "unmatched dice",
    "a set with other dice",
    "every die",
)
CLEAR_POINTS = 2.0  # a loss of at least this much makes a good example


class Judge(NamedTuple):
    """Values moves as they are shown: in points, or in percent of the win, which is an estimate."""

    values: Values
    measure: Measure = "points"

    def evaluate_moves(self, decision: Decision, moves: Ints) -> MoveValues:
        if self.measure == "points":
            return self.values.evaluate_moves(decision, moves)
        value, best, best_value = win_values(self.values, decision, moves)
        return MoveValues(SHOWN_TIMES["win"] * value, best, SHOWN_TIMES["win"] * best_value)


@dataclass(frozen=True)
class ExamplePosition:
    """A position of a game, with the `advise` command that evaluates every move there."""

    game: int
    turn: int
    dice: Dice
    rolls_left: int
    card: dict[str, int]
    upper_total: int
    total: int
    command: str
    opponent_totals: list[int]  # the next player's first
    announced: (
        str | None
    )  # as a typed card gives it: a box, or "none" if the turn has just declined

    def view(self, rules: Rules) -> View:
        """The position as a bot would see it."""
        card = self.card | ({ANNOUNCED: self.announced} if self.announced else {})
        return View.of(self.dice, card=card, rolls_left=self.rolls_left, rules=rules)

    def lines(self, rules: Rules, remark: str) -> list[str]:
        """Lines to print: the card, the dice with a `remark`, and the command."""
        unfilled = [rules.label(box) for box in rules.boxes if box not in self.card]
        card = f"open: {', '.join(unfilled)}"
        if len(self.card) < len(unfilled):
            card = f"filled: {', '.join(map(rules.label, self.card)) or 'nothing'}"
        title = f"Game {self.game}, turn {self.turn}"
        if rules.bonus_points and not rules.columns:
            title += f", upper total {self.upper_total} of {rules.bonus_threshold}"
        if self.opponent_totals:
            title += f", {self.total} points against {listed(map(str, self.opponent_totals))}"
        return [
            f"{title}; {card}",
            f"{faces(self.dice)}, {counted(self.rolls_left, 'roll')} left: {remark}",
            *filter(None, [self.command]),
        ]


def position_of(view: View, game: int, cards: Sequence[str] = ()) -> ExamplePosition:
    """`cards` is every player's card as `advise` takes it, if there are opponents."""
    own, *others = cards or [_card_text(view.card)]
    own = ",".join(filter(None, [own, _card_text(announcement := announcement_of(view))]))
    words = ["advise", "".join(map(str, view.dice)), "--rolls-left", view.rolls_left]
    words += ["--card", own] if own else []
    words += [f"--opponent={other}" for other in others]
    command = command_line(*words, *rules_arguments(view.rules))
    facts = view.turn, view.dice, view.rolls_left, dict(view.card), view.upper_total, view.total
    totals = [other.total for other in view.opponents]
    return ExamplePosition(game, *facts, command, totals, announcement.get(ANNOUNCED))


def _all_cards(decision: Decision, row: int) -> list[str]:
    """The cards of a game with opponents, the mover's first, with all that counts for the win."""
    game, texts = decision.rows[row], []
    for cards in (decision.cards, *decision.opponents) if decision.opponents else ():
        assert cards
        written = zip(decision.rules.boxes, cards.card[:, game].tolist(), strict=True)
        card = {box: points for box, points in written if points != OPEN}
        more = {"extra_yatzy": int(cards.extra_yatzys()[game])}
        if cards is not decision.cards:
            more["saved_rolls"] = int(cards.positions.rolls_left[game])
        texts.append(_card_text(card | {key: count for key, count in more.items() if count}))
    return texts


def _card_text(card: Mapping[str, object]) -> str:
    return ",".join(f"{box}={points}" for box, points in card.items())


def as_json(finding: Any) -> dict[str, Any]:
    """A habit or a disagreement as a dict, without its example's remark, which is only printed."""
    content = asdict(finding)
    for example in content.get("examples") or [content["example"]]:
        del example["remark"]
    return content


class Kind(NamedTuple):
    """A kind of move, such as "hold a pair" or "scratch full house"."""

    verb: Literal["hold", "score", "scratch", "announce"]
    what: str  # the shape of the hold, or the box

    def __str__(self) -> str:
        return "stop rolling" if self == STOP else f"{self.verb} {self.what}"


STOP = Kind("hold", "every die")


def _all_kinds(rules: Rules) -> list[Kind]:
    """The shapes of holds, and then each box twice: scored, and scratched. Last, announcements."""
    kinds = [Kind("hold", shape) for shape in SHAPES]
    labels = [rules.label(box, box.replace("_", " ")) for box in rules.boxes]
    for label in labels:
        kinds += [Kind("score", label), Kind("scratch", label)]
    return kinds + [Kind("announce", what) for what in (*labels, "nothing") if rules.announces]


def kinds_of(decision: Decision, moves: Ints) -> Ints:
    """[row]: the index in `_all_kinds` of each move's kind."""
    if decision.kind == "hold":
        return hold_shapes(decision.rules.dice).take(moves)
    if decision.kind == "announce":
        boxes = len(decision.rules.boxes)
        return np.asarray(len(SHAPES) + 2 * boxes + moves % (boxes + 1))
    scratched = Views(decision).points[np.arange(len(moves)), moves] == 0
    kinds: Ints = len(SHAPES) + 2 * moves + scratched
    return kinds


@cache
def hold_shapes(dice: int) -> Ints:
    """[hold]: the index of its shape in `SHAPES`."""
    return np.array([SHAPES.index(_shape(hold, dice)) for hold in hands_of(dice).holds])


def _shape(hold: Dice, dice: int) -> str:
    groups = sorted(map(hold.count, set(hold)))
    if len(hold) == dice:
        return "every die"
    if len(groups) <= 1:
        return ("nothing", "one die", "a pair", "three or more alike")[min(len(hold), 3)]
    if groups == [2, 2]:
        return "two pairs"
    if groups[-1] > 1:
        return "a set with other dice"
    return "part of a straight" if len(hold) >= 3 and hold[-1] - hold[0] <= 4 else "unmatched dice"


class Case(NamedTuple):
    """One position, two moves in it, and the difference between their values."""

    position: ExamplePosition
    first: Choice
    second: Choice
    points: float


class Cell(NamedTuple):
    """The sums over all the positions whose two moves are of the kinds `first` and `second`."""

    is_marked: bool
    first: Kind
    second: Kind
    points: float
    times: int
    case: Case
    number: int  # as `PairTotals.cell_indexes` gives it


class PairTotals:
    """The points, the count and one example for each pair of kinds of move.

    The caller may mark positions, which are then added up separately from the others.
    """

    def __init__(self, rules: Rules) -> None:
        self._kinds = _all_kinds(rules)
        self._shape = 2, len(self._kinds), len(self._kinds)
        self._points = np.zeros(np.prod(self._shape))
        self._times = np.zeros(len(self._points), np.int64)
        self._cases: dict[int, Case] = {}

    def note(
        self, decision: Decision, first: Ints, second: Ints, points: Floats, marked: Bools
    ) -> None:
        """Add every row of a decision."""
        cells, games = self.cell_indexes(decision, first, second, marked), decision.games
        self._points += np.bincount(cells, points, len(self._points))
        self._times += np.bincount(cells, minlength=len(self._times))

        # For each cell, find the first row with the best rank by points.
        clarity = np.minimum(abs(points), CLEAR_POINTS, dtype=np.float64)
        clearest = np.zeros(len(self._points))
        np.maximum.at(clearest, cells, clarity)
        rows = np.flatnonzero(clarity == clearest[cells])
        found, firsts = np.unique(
            cells[rows].astype(np.min_scalar_type(len(self._points))), return_index=True
        )
        for cell, row in zip(found.tolist(), rows[firsts].tolist(), strict=True):
            gap, game = float(points[row]), int(games[row])
            if self._prefers(cell, gap, game):
                view = view_at(decision, row)
                a, b = (numbered_move(view, decision.kind, moves[row]) for moves in (first, second))
                self._cases[cell] = Case(
                    position_of(view, game, _all_cards(decision, row)), a, b, gap
                )

    def cell_indexes(self, decision: Decision, first: Ints, second: Ints, marked: Bools) -> Ints:
        kinds = marked, kinds_of(decision, first), kinds_of(decision, second)
        return np.ravel_multi_index(kinds, self._shape)

    def __iadd__(self, other: "PairTotals") -> "PairTotals":
        self._points += other._points
        self._times += other._times
        for cell, case in other._cases.items():
            if self._prefers(cell, case.points, case.position.game):
                self._cases[cell] = case
        return self

    def grouped(self, key: Callable[[Cell], Hashable]) -> list[list[Cell]]:
        """The cells that have any positions, grouped by `key`, most points won or lost first."""
        groups = defaultdict(list)
        for index in sorted(self._cases, key=lambda index: (-abs(self._points[index]), index)):
            marked, first, second = np.unravel_index(index, self._shape)
            kinds = self._kinds[first], self._kinds[second]
            sums = float(self._points[index]), int(self._times[index])
            cell = Cell(bool(marked), *kinds, *sums, self._cases[index], index)
            groups[key(cell)].append(cell)
        return list(groups.values())

    def _prefers(self, cell: int, points: float, game: int) -> bool:
        kept = self._cases.get(cell)
        return not kept or _rank(points, game) < _rank(kept.points, kept.position.game)


def _rank(points: float, game: int) -> tuple[float, int]:
    """Prefer the earliest game with a clear loss, because the largest is usually an outlier."""
    return -min(abs(points), CLEAR_POINTS), game
