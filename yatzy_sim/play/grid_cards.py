"""A card with columns as plain rows and cells, which the terminal and the page both draw."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from yatzy_sim.game.box_words import box_rule
from yatzy_sim.game.columns import ALL_BOXES, Grid, award_rule
from yatzy_sim.game.rules import Rules, box_label
from yatzy_sim.game.scoring import steps_text
from yatzy_sim.game.state import OPEN, Cards, upper_totals


class Cell(NamedTuple):
    """A box, whose `figure` is None while it is open, or else a figure that follows from boxes."""

    figure: int | None
    box: str | None = None


class Line(NamedTuple):
    """One row. If it has fewer cells than there are titles, its first cell takes up the rest."""

    kind: Literal["box", "sum", "total"]
    label: str
    cells: list[Cell]
    rule: str = ""


def column_titles(rules: Rules) -> list[str]:
    assert rules.grid
    names = [column.name.replace("_", " ").capitalize() for column in rules.grid.columns]
    return names + ["Award"] * bool(rules.awards)


def grid_lines(cards: Cards, row: int = 0) -> list[Line]:
    """One game's card, from top to bottom."""
    rules, grid = cards.rules, cards.rules.grid
    assert grid
    terms = {name: int(points[row]) for name, points in cards.terms().items()}
    written = dict(zip(rules.boxes, cards.card[:, row].tolist(), strict=True))
    upper = [box for box in grid.rows if box.face]
    lines = []
    for box in [*upper, *(box for box in grid.rows if not box.face)]:
        names = [column.named(box.name) for column in grid.columns]
        cells = [Cell(None if written[name] == OPEN else written[name], name) for name in names]
        award, rule = _award(grid, box.name, terms)
        label = box_label(rules.one_column, box.name)
        lines.append(Line("box", label, cells + award, box_rule(box) + rule))
    if rules.bonus:
        totals = upper_totals(rules, cards.positions)[row].tolist()
        rule = f"For the upper total: {steps_text(rules.bonus)}."
        bonus = Line("sum", "Bonus", _by_column(grid, "bonus", terms), rule)
        lines[len(upper) : len(upper)] = Line("sum", "Upper total", _cells(totals)), bonus
    return [*lines, *_last_lines(cards, row, terms)]


def _last_lines(cards: Cards, row: int, terms: dict[str, int]) -> Iterator[Line]:
    rules, grid = cards.rules, cards.rules.grid
    assert grid
    if grid.difference:
        high, low, times = (box_label(rules.one_column, name) for name in grid.difference)
        rule = f"({high} - {low}) x {times}, or 0 if negative. {high} and {low} score only here."
        yield Line("sum", "Difference", _by_column(grid, "difference", terms), rule)
    if grid.awards:
        award, rule = _award(grid, ALL_BOXES, terms)
        yield Line(
            "sum", "All the boxes", [Cell(int(cards.card[:, row].clip(0).sum())), *award], rule
        )
    elif grid.columns[1:]:
        yield Line("sum", "Column total", _cells(cards.column_totals()[:, row].tolist()))
    if rules.extra_yatzy:
        yield Line("sum", "Extra Yatzys", [Cell(int(cards.extra_yatzys()[row]))])
    yield Line("total", "Total", [Cell(int(cards.total()[row]))])


def _award(grid: Grid, name: str, terms: dict[str, int]) -> tuple[list[Cell], str]:
    """A row's cell under "Award", if the rules have that title, and a sentence about it."""
    rules = [f" Award: {award_rule(award)}." for award in grid.awards if award.row == name]
    return [Cell(terms.get(f"award_{name}"))] * bool(grid.awards), "".join(rules)


def _by_column(grid: Grid, term: str, terms: dict[str, int]) -> list[Cell]:
    return _cells(terms[column.named(term)] for column in grid.columns)


def _cells(figures: Iterable[int]) -> list[Cell]:
    return list(map(Cell, figures))
