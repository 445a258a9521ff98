"""A review's mistakes as habits, each in words and with an example."""

from collections import defaultdict
from dataclasses import dataclass

from yatzy_sim.analysis.advice import spoken_move
from yatzy_sim.analysis.move_kinds import STOP, is_hold, is_scratch, object_of
from yatzy_sim.analysis.move_pairs import Case, Cell, PairTotals
from yatzy_sim.analysis.position import Position
from yatzy_sim.analysis.steps import box_if_stopping
from yatzy_sim.game.rules import Rules

_BOXES_NAMED = 3
_WORTH_NAMING = 0.25  # of what the box that is named first would have saved


@dataclass(frozen=True)
class Example(Position):
    """A position in which a bot made a mistake, with the better move."""

    move: str
    better: str
    loss: float


@dataclass(frozen=True)
class Habit:
    """One kind of mistake, with what it costs and a case of it."""

    habit: str
    loss: float
    """Points a game."""
    times: float
    """Occurrences a game."""
    example: Example


def habits_in(mistakes: PairTotals, rules: Rules, games: int) -> list[Habit]:
    """The habits, the costliest first. All the wrong uses of one box are one habit."""
    grouped: dict[object, list[Cell]] = defaultdict(list)
    for cell in mistakes.cells():
        grouped[cell.is_marked, cell.first, is_hold(cell.first) and cell.second].append(cell)
    habits = [
        Habit(
            _habit_text(rules, cells),
            sum(cell.points for cell in cells) / games,
            sum(cell.times for cell in cells) / games,
            _example(rules, cells[0].case),
        )
        for cells in grouped.values()
    ]
    return sorted(habits, key=lambda habit: -habit.loss)


def _example(rules: Rules, case: Case) -> Example:
    view = case.position.view(rules)
    move, better = (
        spoken_move(one, view) for one in (case.first, box_if_stopping(case.second, view))
    )
    return Example(**vars(case.position), move=move, better=better, loss=case.points)


def _habit_text(rules: Rules, cells: list[Cell]) -> str:
    top = cells[0]
    text = (
        _hold_text(rules, top.first, top.second) if is_hold(top.first) else _box_text(rules, cells)
    )
    return f"Neglects the bonus: {text}" if top.is_marked else text[0].upper() + text[1:]


def _hold_text(rules: Rules, held: int, best: int) -> str:
    shape, best_shape = object_of(rules, held), object_of(rules, best)
    if held == STOP:
        return f"stops rolling when holding {best_shape} is better"
    if best == STOP:
        return f"rolls on with {shape} when it should stop and score"
    if held == best:
        return f"holds {shape}, but of the wrong faces"
    return f"holds {shape} when holding {best_shape} is better"


def _box_text(rules: Rules, cells: list[Cell]) -> str:
    """The box that is chosen, and the better ones that matter most."""
    top = cells[0]
    better = [cell for cell in cells[:_BOXES_NAMED] if cell.points >= _WORTH_NAMING * top.points]
    *others, last = dict.fromkeys(object_of(rules, cell.second) for cell in better)
    named = f"{', '.join(others)} or {last}" if others else last
    is_all = {object_of(rules, cell.second) for cell in cells} == {*others, last}
    verb = "scratches" if is_scratch(top.first) else "uses"
    when = " when" if is_all else ", chiefly when"
    return f"{verb} {object_of(rules, top.first)}{when} {named} is better"
