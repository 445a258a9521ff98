"""The parts that charts share: a titled figure, rows, legends, error bars and heat maps."""

import io
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from yatzy_sim.report.data import ShownEntrant
from yatzy_sim.report.style import INK, MUTED, house_style, printable, wrapped
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.errors import check_type

Bounds = tuple[Floats, Floats]  # the low and high ends of intervals

# Lengths are in inches.
_WIDTH = 9.5
_MARGIN = 0.2
_LINE, _TITLE_LINE = 0.17, 0.24
_NOTE_LETTERS, _TITLE_LETTERS = 112, 70
_TITLE_LETTERS_PER_INCH = 10


class _NotebookFigure(Figure):
    """A figure that a notebook can show even though pyplot has no backend."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        with house_style():
            self.savefig(picture, format="png")
        return picture.getvalue()


def _note_lines(notes: Sequence[str], letters: int) -> list[str]:
    return [line for note in notes for line in textwrap.wrap(printable(note), letters)]


def heading(
    usual_title: str, notes: Sequence[str], title: str | None, caption: bool
) -> tuple[str, Sequence[str]]:
    """The title and the notes to show, given the `title` and `caption` that the user asked for."""
    check_type(title, str | None, "title", "text")
    lines = textwrap.wrap(printable(usual_title if title is None else title), _TITLE_LETTERS)
    return "\n".join(lines), notes if caption else []


def titled_figure(title: str, notes: Sequence[str], height: float) -> Figure:
    """A figure with `height` inches of room under its heading. It is not registered with pyplot."""
    lines = _note_lines(notes, _NOTE_LETTERS)
    title_height = 0.06 + _TITLE_LINE * len(title.splitlines())
    total = _MARGIN + title_height + 0.03 + _LINE * len(lines) + height
    layout = ConstrainedLayoutEngine(w_pad=_MARGIN, h_pad=0.16, rect=(0, 0, 1, height / total))
    figure = _NotebookFigure((_WIDTH, total), layout=layout)
    left = _MARGIN / _WIDTH
    figure.text(left, 1 - _MARGIN / total, title, size=14, weight="bold", va="top")
    top = 1 - (_MARGIN + title_height) / total
    figure.text(left, top, "\n".join(lines), color=MUTED, va="top", linespacing=1.3)
    return figure


@contextmanager
def chart(
    ax: Axes | None,
    usual_title: str,
    notes: Sequence[str],
    height: float,
    title: str | None,
    caption: bool,
) -> Iterator[Axes]:
    """Yield titled axes to draw on in the report's style: `ax`, or those of a new figure.

    `title` and `caption` are what the user has asked for.
    """
    title, notes = heading(usual_title, notes, title, caption)
    check_type(ax, Axes | None, "ax", "the Axes of a matplotlib figure")
    with house_style():
        if ax is None:
            ax = titled_figure(title, notes, height).add_subplot()
        else:
            letters = round(_TITLE_LETTERS_PER_INCH * ax.bbox.width / figure_of(ax).dpi)
            ax.set_title("\n".join([title, *_note_lines(notes, max(letters, 30))]))
        yield ax


def figure_of(ax: Axes) -> Figure:
    """The whole figure, also for axes in a subfigure."""
    return ax.figure.figure


def rows_height(bots: Sequence[ShownEntrant], minimum: float = 0.42) -> float:
    """The height of one row per bot, where every row has room for the longest wrapped name."""
    return labels_height([wrapped(bot.name) for bot in bots], minimum)


def labels_height(labels: Sequence[str], minimum: float) -> float:
    """The height of one row per label, where every row has room for the tallest label."""
    lines = max(label.count("\n") + 1 for label in labels)
    return len(labels) * max(minimum, _LINE * lines + 0.12)


def plot_height(bots: Sequence[ShownEntrant]) -> float:
    """The height of axes that have a legend beside them."""
    return max(4.6, rows_height(bots, minimum=0) + 1.5)


def label_rows(ax: Axes, labels: Sequence[str], positions: Sequence[float] | Floats) -> None:
    """Label the rows with text that is already wrapped."""
    ax.set_yticks(positions, labels)
    ax.tick_params(axis="y", length=0, pad=8, labelrotation=0)
    ax.grid(False, axis="y")


def name_rows(ax: Axes, names: Sequence[str], positions: Sequence[float] | Floats) -> None:
    label_rows(ax, [wrapped(name) for name in names], positions)


def note_row(ax: Axes, position: float, text: str, **font: Any) -> None:
    """Write a note on a row, in a column to the right of the axes."""
    ax.annotate(
        text,
        (1, position),
        xycoords=ax.get_yaxis_transform(),
        xytext=(8, 0),
        textcoords="offset points",
        va="center",
        **font,
    )


def mark_value(ax: Axes, value: float, text: str) -> None:
    """Draw a vertical dashed line, with a label above the axes."""
    ax.axvline(value, color=INK, linestyle=(0, (4, 3)), linewidth=1)
    ax.annotate(
        text,
        (value, 1),
        xycoords=ax.get_xaxis_transform(),
        xytext=(0, 4),
        textcoords="offset points",
        ha="center",
        va="bottom",
    )
    if ax.get_title("left"):
        ax.set_title(ax.get_title("left"), pad=20)


def draw_curves(
    ax: Axes, bots: Sequence[ShownEntrant], x: Ints, curves: Floats, bounds: Bounds, marked: Ints
) -> None:
    """Draw a line per bot from [bot, x] `curves`, with error bars at the `marked` indexes of `x`.

    Each index goes to one bot, so the error bars are staggered and do not overlap.
    """
    lows, highs = bounds
    entries: list[tuple[Artist, str]] = []
    for row, bot in reversed(list(enumerate(bots))):  # the best bot is drawn last, on top
        colour, marker, dashes = bot.look
        style: dict[str, Any] = {"color": colour, "linestyle": dashes, "linewidth": 1.5}
        own = marked[row :: len(bots)]
        ax.plot(x, curves[row], **style)
        ax.vlines(x[own], lows[row, own], highs[row, own], color=colour, linewidth=1.1, zorder=3)
        ax.scatter(
            x[own], curves[row, own], 34, color=colour, marker=marker, ec="white", lw=0.5, zorder=4
        )
        entries.append((Line2D([], [], marker=marker, ms=5, **style), wrapped(bot.name)))
    side_legend(ax, entries[::-1])


def side_legend(ax: Axes, entries: Sequence[tuple[Artist, str]]) -> None:
    # Some matplotlib versions drop labels that start with "_", so the texts are set afterwards.
    legend = ax.legend(
        [handle for handle, _ in entries],
        ["-"] * len(entries),
        loc="upper left",
        bbox_to_anchor=(1.02, 1),
        borderaxespad=0,
        borderpad=0,
        handlelength=2.4,
        labelspacing=0.7,
    )
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label)


def heat_map(ax: Axes, values: Floats, text: Callable[[float], str] | None, **style: Any) -> None:
    """Draw a heat map. Cells that are NaN stay empty, and `text` writes a value into its cell."""
    size = 10 if values.shape[1] <= 12 else 8.5 if values.shape[1] <= 17 else 7
    defaults: dict[str, Any] = {
        "annot": [list(map(text, row)) for row in values.tolist()] if text else False,
        "annot_kws": {"size": size},
        "cbar": False,
        "linewidths": 1.5,
    }
    sns.heatmap(values, ax=ax, fmt="", xticklabels=False, yticklabels=False, **defaults | style)
    ax.grid(False)
    ax.tick_params(length=0)


def name_heat_rows(ax: Axes, bots: Sequence[ShownEntrant], names: Sequence[str] = ()) -> None:
    """Label a heat map's rows with each bot's name and coloured marker."""
    middles = np.arange(len(bots)) + 0.5
    name_rows(ax, names or [bot.name for bot in bots], middles)
    ax.tick_params(axis="y", pad=20)
    beside = offset_copy(ax.get_yaxis_transform(), figure_of(ax), x=-10, units="points")
    for bot, middle in zip(bots, middles, strict=True):
        colour, marker, _ = bot.look
        dot = Line2D([0], [middle], color=colour, marker=marker, markersize=8, clip_on=False)
        dot.set_transform(beside)
        ax.add_artist(dot)


def draw_bars(
    ax: Axes,
    names: Sequence[str],
    values: Sequence[float] | Floats,
    text: Callable[[float], str],
    colour: str,
    thickness: float = 0.72,
) -> None:
    """Draw a horizontal bar for each name, with its value at the end."""
    rows = range(len(names))
    bars = ax.barh(rows, values, height=thickness, color=colour, linewidth=0)
    ax.bar_label(bars, [text(value) for value in values], padding=4, size=9)
    name_rows(ax, names, rows)
    ax.set(xlim=(0, 1.15 * max(values, default=0) or 1), ylim=(len(names) - 0.4, -0.6))
