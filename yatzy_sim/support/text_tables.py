"""Formatting numbers to the precision that their intervals support, and printing tables."""

import html
import math
from dataclasses import dataclass
from typing import Any

from yatzy_sim.support.statistics import share_ci95

NO_FIGURE = "-"


def decimals(ci95: float | None) -> int:
    """How many decimals to show: up to the interval's first digit, or second if that is 1 or 2."""
    if ci95 is None:
        return 0
    return min(5, max(0, -math.floor(math.log10(ci95 / 3)))) if ci95 else 3


def interval(value: float | None, ci95: float | None, *, sign: str = "", unit: str = "") -> str:
    if value is None:
        return NO_FIGURE
    if not ci95:  # one game, or games that are all alike
        return f"{value:{sign}z.6g}{unit}" if ci95 == 0 else f"{value:{sign}z.0f}{unit}"
    places = decimals(ci95)
    return f"{value:{sign}z.{places}f} ± {ci95:.{places}f}{unit}"


def rate_text(rate: float | None) -> str:
    """A speed, rounded to two significant digits."""
    return NO_FIGURE if rate is None else f"{float(f'{rate:.2g}'):,.10g}"


def percent(rate: float | None, count: int) -> str:
    if rate is None:
        return NO_FIGURE
    return f"{rate:.{min(2, decimals(100 * float(share_ci95(count, rate * count))))}%}"


@dataclass(frozen=True)
class TextTable:
    """A table of text. The first `text_columns` columns are left-aligned, the others right."""

    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1

    def __str__(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(text_width, column)) for column in zip(*lines, strict=True)]

        def padded(column: int, cell: str) -> str:
            space = " " * (widths[column] - text_width(cell))
            return cell + space if column < self.text_columns else space + cell

        return "\n".join("  ".join(map(padded, range(len(line)), line)).rstrip() for line in lines)

    def as_html(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            sides = ["left"] * self.text_columns + ["right"] * len(cells)
            return "".join(
                f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=False)
            )

        body = "".join(f"<tr>{line('td', row)}</tr>" for row in self.rows)
        return (
            f"<table><thead><tr>{line('th', self.header)}</tr></thead><tbody>{body}</tbody></table>"
        )


Section = str | TextTable


class Printable:
    """A result that prints as text, and shows as HTML in a notebook."""

    def sections(self) -> list[Section]:
        """Paragraphs and tables, in order."""
        raise NotImplementedError

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        raise NotImplementedError

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.sections()))

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return sections_html(self.sections())


def sections_html(sections: list[Section]) -> str:
    """Paragraphs and tables as HTML, for a notebook."""
    return "\n".join(
        part.as_html()
        if isinstance(part, TextTable)
        else f'<p style="white-space: pre-wrap">{html.escape(part)}</p>'
        for part in sections
    )


def text_width(text: str) -> int:
    """The width of text in a terminal's cells."""
    if max(text, default="") < "\u0300":  # skip a slow import for plain Latin text
        return len(text)
    from wcwidth import width

    return width(text)


def chance_text(chance: float) -> str:
    """An exact chance as text. It is never rounded to 0% or 100%."""
    if 0 < chance < 1e-4:
        return f"1 in {1 / chance:,.0f}" if chance > 1e-9 else f"1 in {1 / chance:.1e}"
    return f"{min(chance, 0.99999):.3%}" if 0 < chance < 1 else f"{chance:.0%}"


def share_text(share: float, is_exact: bool) -> str:
    """A share of the win. Only an exact one is ever shown as 0% or 100%."""
    places = 2 if is_exact else 1
    if is_exact and share in (0, 1):
        return f"{share:.0%}"
    least = 0.01 / 10**places
    sign = "<" if share < least else ">" if share > 1 - least else ""
    return f"{sign}{min(max(share, least), 1 - least):.{places}%}"


def rough_chance(chance: float) -> str:
    """A chance in whole percent. What can happen is never 0%, and what can fail is never 100%."""
    return "<1%" if 0 < chance < 0.01 else ">99%" if 0.99 < chance < 1 - 1e-6 else f"{chance:.0%}"
