"""The habits of a review: what each mistake is, when it happens, and some examples of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from yatzy_sim.analysis.mistakes import (
    CLEAR_POINTS,
    SHAPES,
    STOP,
    Case,
    Cell,
    ExamplePosition,
    PairTotals,
    hold_shapes,
    kinds_of,
    position_of,
)
from yatzy_sim.bots.view import View
from yatzy_sim.cheat_sheets.rule_search import Sample
from yatzy_sim.cheat_sheets.rules_of_thumb import conditions_of
from yatzy_sim.coach.judged_game import ROUNDING, box_if_stopping, numbered_move
from yatzy_sim.game.hands import FACES, hands_of
from yatzy_sim.game.kernel_types import FIRST_FACE
from yatzy_sim.game.moves import Hold, move_words
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision
from yatzy_sim.runs.measure import SHOWN_TIMES, Measure
from yatzy_sim.solver.values import Values
from yatzy_sim.support.arrays import Bools, Floats, Ints

ANY_TIME = "in no particular kind of position"

MOST_EXAMPLES = 3
_BOXES_NAMED = 3  # the most boxes that a habit's description calls better
_WORTH_NAMING = 0.25  # such a box must save this share of what the first one saves

# A condition's lift is its share of a habit's cost, minus its share of the similar positions. To be
# named, the first condition must have this much, and a second must add this much.
_LEAST_LIFT, _FURTHER_LIFT = 0.1, 0.08

_NEVER_RIGHT = 0.7  # a move counts as never right if this share of its uses belong to one habit

_NOUNS = {"one die": "die", "a pair": "pair", "three or more alike": "set"}


@dataclass(frozen=True)
class Example(ExamplePosition):
    """A position in which a bot made a mistake, with the better move.

    Attributes:
        move: The move that the bot made.
        better: The best move in that position.
        loss: The expected points, or share of the win, that this move lost against the best.
    """

    move: str
    better: str
    loss: float
    remark: str  # both moves and the loss, as they are printed


@dataclass(frozen=True)
class Habit:
    """One kind of mistake, with what it costs, when it happens, and examples.

    Attributes:
        habit: The mistake in words, as `review` prints it.
        loss: The points, or the share of the win, that it costs per game.
        times: How many times it happens per game.
        when: What the positions have in common, such as "when that pair's upper box is filled".
        when_share: The share of the loss that falls in such positions.
        examples: One to three such positions.
        lead: Against opponents, the middle of the leads at which it costs. A lead is the expected
            final score less the best opponent's, so it is negative when the bot is behind.
    """

    habit: str
    loss: float  # points per game
    times: float  # occurrences per game
    when: str
    when_share: float
    examples: list[Example] = field(hash=False)
    lead: float | None = None


def bonus_losses(
    without_bonus: Values | None, decision: Decision, moves: Ints, losses: Floats
) -> tuple[Floats, Bools]:
    """The part of each loss that is due to the bonus, and whether that is most of it."""
    for_bonus = np.zeros(len(losses))
    if without_bonus:
        for_bonus = np.maximum(losses - without_bonus.evaluate_moves(decision, moves).regret, 0)
    return for_bonus, for_bonus > losses / 2


def habits_in(
    mistakes: PairTotals,
    games: int,
    rules: Rules,
    samples: Sequence[Sample],
    table: Values,
    without_bonus: Values | None,
) -> list[Habit]:
    """The habits, the costliest first. The samples, if there are any, show when they happen."""
    evidence = {one.kind: _Evidence(one, mistakes, table, without_bonus) for one in samples}
    habits = []
    for cells in mistakes.grouped(_habit_key):
        of_kind = evidence.get("hold" if cells[0].first.verb == "hold" else "box")
        when, share, cases = of_kind.study(cells) if of_kind else (ANY_TIME, 1.0, [])
        examples = [_example(rules, case) for case in cases or [cells[0].case]]
        loss, times = sum(cell.points for cell in cells), sum(cell.times for cell in cells)
        figures = loss / games, times / games, when, share, examples
        habits.append(Habit(_habit_text(cells), *figures))
    return sorted(habits, key=lambda habit: -habit.loss)


def habits_against(mistakes: PairTotals, games: int, leads: Floats, rules: Rules) -> list[Habit]:
    """The habits that give away the win, when behind or when ahead, the costliest first.

    `leads` has a row for each mistake of a sample: its cell, the lead at the time, and its loss.
    """
    habits = []
    for cells in mistakes.grouped(_habit_key):
        own = leads[np.isin(leads[:, 0], [cell.number for cell in cells])]
        when, share, lead = ANY_TIME, 1.0, None
        if len(own):
            low, lead, high = np.quantile(
                own[:, 1], [0.15, 0.5, 0.85], weights=own[:, 2], method="inverted_cdf"
            ).tolist()
            share = float(own[(low <= own[:, 1]) & (own[:, 1] <= high), 2].sum() / own[:, 2].sum())
            span = " to ".join(map(str, sorted({round(abs(low)), round(abs(high))})))
            when = f"when it is on course to {'lose' if cells[0].is_marked else 'win'} by {span}"
        loss, times = sum(cell.points for cell in cells), sum(cell.times for cell in cells)
        examples = [_example(rules, cell.case, "win") for cell in cells[:MOST_EXAMPLES]]
        text = f"When {'behind' if cells[0].is_marked else 'ahead'}, {_mistake_text(cells)}"
        figures = loss / games / SHOWN_TIMES["win"], times / games, when, share, examples, lead
        habits.append(Habit(text, *figures))
    return sorted(habits, key=lambda habit: -habit.loss)


class _Evidence:
    """The holds or the boxes of a sample, each with the kind of mistake that it is."""

    def __init__(
        self,
        sample: Sample,
        mistakes: PairTotals,
        table: Values,
        without_bonus: Values | None,
    ) -> None:
        self._sample, self.rules = sample, sample.rules
        decision, moves = sample.decision, sample.moves.numbers
        values = table.evaluate_moves(decision, moves)
        self._best, self._losses = values.best, values.regret.astype(np.float64)
        _, marked = bonus_losses(without_bonus, decision, moves, self._losses)
        cells = mistakes.cell_indexes(decision, moves, values.best, marked)
        self._cells = np.where(self._losses > ROUNDING, cells, -1)
        self._kinds = kinds_of(decision, moves)

    def study(self, cells: list[Cell]) -> tuple[str, float, list[Case]]:
        """When a habit happens, the share of its cost that this covers, and examples from there."""
        is_habit = np.isin(self._cells, [cell.number for cell in cells])
        if not is_habit.any():
            return ANY_TIME, 1.0, []
        conditions_for = self._about_hold if self._sample.kind == "hold" else self._about_box
        similar, conditions = conditions_for(is_habit, cells[0])
        facts, general = self._sample.facts[similar], conditions_of(self.rules, self._sample.kind)
        conditions |= {one.words: one.holds_for(facts) for one in general}
        costs = self._losses[similar] * is_habit[similar]
        shares = costs / costs.sum()
        lifts = shares - 1 / len(similar)
        # With few mistakes, some condition would fit them by chance.
        least = max(_LEAST_LIFT, 1.25 * np.linalg.norm(shares))
        words, met = [], np.ones(len(similar), np.bool_)
        for needed in (least, max(_FURTHER_LIFT, least / 2)):
            broad = [text for text, one in conditions.items() if shares[met & one].sum() > 0.5]
            text = max(broad, key=lambda text: lifts[met & conditions[text]].sum(), default="")
            if not text or lifts[met & conditions[text]].sum() < lifts[met].sum() + needed:
                break
            words.append(text)
            met &= conditions[text]
        when = f"when {' and '.join(words)}" if words else ANY_TIME
        typical = similar[met & (self._cells[similar] == cells[0].number)]
        return when, float(shares[met].sum()), list(self._cases(typical))

    def _about_hold(self, is_habit: Bools, cell: Cell) -> tuple[Ints, dict[str, Bools]]:
        """The rows in which the bot chose between the two kinds of hold, and facts about those."""
        sample, hands = self._sample, hands_of(self.rules.dice)
        shapes = [SHAPES.index(kind.what) for kind in (cell.first, cell.second)]
        rows = np.flatnonzero(np.isin(self._kinds, shapes))
        holds = hands.lattice.hold_of[sample.moves.at.hand[rows]]
        has_shape = [hold_shapes(hands.dice)[holds] == shape for shape in shapes]
        regrets = sample.all_regrets[rows, : holds.shape[1]]
        held, better = (
            holds[np.arange(len(rows)), np.where(has, regrets, np.inf).argmin(axis=1)]
            for has in has_shape
        )
        held = np.where(self._kinds[rows] == shapes[0], sample.moves.numbers[rows], held)
        has_both = has_shape[0].any(axis=1) & has_shape[1].any(axis=1)
        # Where the bot's move is right shows when it is wrong. Only if it is almost never right,
        # the rows in which the bot makes the other move have to show that.
        is_held = has_both & (self._kinds[rows] == shapes[0])
        used = is_held if is_habit.sum() < _NEVER_RIGHT * is_held.sum() else has_both
        rows, conditions = rows[used], dict[str, Bools]()
        which = ("the held", "the better") if cell.first == cell.second else ("that", "that")
        for word, shape, hold in zip(which, shapes, (held, better), strict=True):
            counts = hands.counts[hold[used]]
            if noun := _NOUNS.get(SHAPES[shape]):
                conditions |= self._about_face(f"{word} {noun}", counts.argmax(axis=1) + 1, rows)
            elif hold is held:
                conditions |= _limits("the held dice add up to", counts @ FACES)
        return rows, conditions

    def _about_box(self, is_habit: Bools, cell: Cell) -> tuple[Ints, dict[str, Bools]]:
        """The rows in which the bot used the box in the same way, and facts about its points."""
        rows = np.flatnonzero(self._kinds == self._kinds[is_habit.argmax()])
        points = self._sample.views.points[rows, self._sample.moves.numbers[rows]]
        return rows, _limits("it scores", points)

    def _about_face(self, dice: str, faces: Ints, rows: Ints) -> dict[str, Bools]:
        is_open = self._sample.facts[rows] >> FIRST_FACE + faces - 1 & 1 == 1
        found = {f"{dice} shows 3 or less": faces <= 3, f"{dice} shows 4 or more": faces > 3}
        if self.rules.upper_faces.any():
            yes, no = ("next", "not next") if self.rules.forced_order else ("open", "filled")
            found[f"{dice}'s upper box is {yes}"] = is_open
            found[f"{dice}'s upper box is {no}"] = ~is_open
        return found

    def _cases(self, rows: Ints) -> Iterator[Case]:
        """The earliest clear mistakes, from different games. The largest are usually outliers."""
        moves, kind = self._sample.moves, self._sample.kind
        rows = rows[np.argsort(-np.minimum(self._losses[rows], CLEAR_POINTS), kind="stable")]
        firsts = np.sort(np.unique(moves.games[rows], return_index=True)[1])
        for row in rows[firsts[:MOST_EXAMPLES]].tolist():
            filled, written = int(moves.at.filled[row]), moves.written[row].tolist()
            card = {
                box: written[bit] for bit, box in enumerate(self.rules.boxes) if filled >> bit & 1
            }
            dice, rolls_left = self.rules.hands[moves.at.hand[row]], int(moves.at.rolls_left[row])
            view = View.of(dice, card=card, rolls_left=rolls_left, rules=self.rules)
            made, best = (
                numbered_move(view, kind, one[row]) for one in (moves.numbers, self._best)
            )
            yield Case(
                position_of(view, int(moves.games[row])), made, best, float(self._losses[row])
            )


def _limits(subject: str, values: Ints) -> dict[str, Bools]:
    """Conditions such as "it scores 12 or less", for every limit that divides the values."""
    limits = np.unique(values)[:-1].tolist()
    lower = {f"{subject} {limit} or less": values <= limit for limit in limits}
    return lower | {f"{subject} more than {limit}": values > limit for limit in limits}


def _habit_key(cell: Cell) -> tuple[object, ...]:
    """What the cells of a habit share. All the wrong uses of one box are one habit."""
    return cell.is_marked, cell.first, cell.second if cell.first.verb == "hold" else None


def _example(rules: Rules, case: Case, measure: Measure = "points") -> Example:
    made, better = case.first, case.second
    loss = f"{case.points:.{1 if case.points >= 1 else 2}f}"
    if measure == "win":
        loss += "% of the win"
    else:
        better = box_if_stopping(better, case.position.view(rules))
    return Example(
        **vars(case.position),
        move=str(made) if isinstance(made, Hold) else move_words(made),  # a hold lists its dice
        better=move_words(better),
        loss=case.points / SHOWN_TIMES[measure],
        remark=f"{move_words(better, rules)} beats {move_words(made, rules)} by {loss}",
    )


def _habit_text(cells: list[Cell]) -> str:
    text = _mistake_text(cells)
    return f"Neglects the bonus: {text}" if cells[0].is_marked else text[0].upper() + text[1:]


def _mistake_text(cells: list[Cell]) -> str:
    return _hold_text(cells[0]) if cells[0].first.verb == "hold" else _box_text(cells)


def _hold_text(cell: Cell) -> str:
    held, best = cell.first, cell.second
    if held == STOP:
        return f"stops rolling when holding {best.what} is better"
    if best == STOP:
        return f"rolls on with {held.what} when it should stop and score"
    if held == best:
        return f"holds {held.what}, but of the wrong faces"
    return f"holds {held.what} when holding {best.what} is better"


def _box_text(cells: list[Cell]) -> str:
    """Describe the wrong uses of one box, and name the better boxes that save the most."""
    top = cells[0]
    better = [cell for cell in cells[:_BOXES_NAMED] if cell.points >= _WORTH_NAMING * top.points]
    *others, last = dict.fromkeys(cell.second.what for cell in better)
    named = f"{', '.join(others)} or {last}" if others else last
    is_all = {cell.second.what for cell in cells} == {*others, last}
    verb = {"scratch": "scratches", "score": "uses", "announce": "announces"}[top.first.verb]
    named = f"announcing {named}" if top.first.verb == "announce" else named
    when = " when" if is_all else ", chiefly when"
    return f"{verb} {top.first.what}{when} {named} is better"
