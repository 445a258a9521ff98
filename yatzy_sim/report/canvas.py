"""The parts that charts share: rows, columns, legends, error bars and heat maps."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import QuadMesh
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy
from seaborn.utils import relative_luminance

from yatzy_sim.report.data import ShownEntrant
from yatzy_sim.report.layout import ROW_NOTE, figure_of, plot_width, size_of
from yatzy_sim.report.style import (
    INK,
    LETTER,
    MIN_FONT_SIZE,
    Look,
    chart_width,
    em,
    is_narrow,
    printable,
    small,
    wrapped,
)
from yatzy_sim.runs.measure import Measure
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.text_tables import interval

Bounds = tuple[Floats, Floats]  # the low and high ends of intervals

_LINE = 1.25  # ems
_SLANTED_LETTERS, _UPRIGHT_LETTERS = 24, 60


def label_rows(ax: Axes, labels: Sequence[str], positions: Sequence[float] | Floats) -> None:
    """Label the rows with text that is already wrapped."""
    ax.set_yticks(positions, labels)
    ax.tick_params(axis="y", length=0, pad=em(0.6), labelrotation=0)
    ax.grid(False, axis="y")


def name_rows(ax: Axes, names: Sequence[str], positions: Sequence[float] | Floats) -> None:
    label_rows(ax, [wrapped(name) for name in names], positions)


def name_columns(
    ax: Axes, names: Sequence[str], offset: float = 0, remarks: Sequence[str] = ()
) -> None:
    """Label the columns: level if the names fit between their words, or else slanted or upright.

    Each of the `remarks` is a line under its name. Label the rows first, as they take up width.
    """
    room = plot_width(ax) / len(names)
    letters, lines = int(room / LETTER), max(1, int(room / _LINE) - bool(remarks))
    longest = max(map(len, names))
    words = [word for name in names for word in re.split(r"(?<=[:, =-])", name)]
    turn: dict[str, Any] = {"rotation": 0}
    if max(map(len, [*words, *remarks])) > letters or longest > 4 * letters:
        names = [shortened(name, _UPRIGHT_LETTERS) for name in names]
        letters = _SLANTED_LETTERS
        while any(wrapped(name, letters).count("\n") >= lines for name in names):
            letters += 1
        turn = {"rotation": 90, "ma": "right"}
        if longest <= _SLANTED_LETTERS and room >= 1.5 * _LINE and not remarks:
            turn = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    texts = [wrapped(name, letters) for name in names]
    for index, remark in enumerate(remarks):
        texts[index] = f"{texts[index]}\n{remark}".strip()
    ax.set_xticks(np.arange(len(names)) + offset, texts, **turn)


def shortened(value: str, letters: int) -> str:
    """The end of a long value, which is where paths differ."""
    return printable(value if len(value) <= letters else f"…{value[1 - letters :]}")


def note_row(ax: Axes, position: float, *parts: str, **font: Any) -> None:
    """Write a note on a row, to the right of the axes. In a narrow chart, each part gets a line."""
    ax.annotate(
        ("\n" if is_narrow() else " ").join(parts),
        (1, position),
        xycoords=ax.get_yaxis_transform(),
        xytext=(em(0.7), 0),
        textcoords="offset points",
        va="center",
        label=ROW_NOTE,
        **font,
    )


def draw_mean(ax: Axes, row: int, mean: float, ci95: float | None, look: Look) -> None:
    """Draw a mean with its error bar, and write both to the right of the axes."""
    style: dict[str, Any] = {"color": look.colour, "marker": look.marker}
    ax.errorbar(mean, row, xerr=ci95, ms=em(0.8), lw=em(0.2), **style)
    note_row(ax, row, *split_interval(interval(mean, ci95)), weight="bold")


def split_interval(text: str) -> list[str]:
    """The parts of a figure such as "3.1 ± 0.2", for `note_row`."""
    return re.split(" (?=±)", text)


def mark_value(ax: Axes, value: float, text: str) -> None:
    """Draw a vertical dashed line, with a label above the axes."""
    ax.axvline(value, color=INK, linestyle=(0, (4, 3)), linewidth=em(0.1))
    ax.annotate(
        text,
        (value, 1),
        xycoords=ax.get_xaxis_transform(),
        xytext=(0, em(0.4)),
        textcoords="offset points",
        ha="center",
        va="bottom",
    )
    if ax.get_title("left"):
        ax.set_title(ax.get_title("left"), pad=em(2))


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
        style: dict[str, Any] = {"color": colour, "linestyle": dashes}
        own = marked[row :: len(bots)]
        ax.plot(x, curves[row], **style)
        ax.vlines(x[own], lows[row, own], highs[row, own], color=colour, lw=em(0.11), zorder=3)
        dots: dict[str, Any] = {"color": colour, "marker": marker, "ec": "white", "lw": 0.5}
        ax.scatter(x[own], curves[row, own], zorder=4, **dots)
        entries.append((Line2D([], [], marker=marker, ms=em(0.5), **style), bot.name))
    add_legend(ax, entries[::-1])


def add_legend(ax: Axes, entries: Sequence[tuple[Artist, str]]) -> None:
    """Put a legend beside the axes, or under them in a narrow chart."""
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "labelspacing": 0.7}
    labels = [wrapped(label) for _, label in entries]
    if is_narrow():
        room = chart_width() - 6  # the rest is for the y axis
        labels = [wrapped(label, int((room - 3) / LETTER)) for _, label in entries]
        columns = max(1, int(room / (LETTER * max(map(len, labels)) + 3.5)))
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": columns}
    # Some matplotlib versions drop labels that start with "_", so the texts are set afterwards.
    legend = ax.legend(
        [handle for handle, _ in entries],
        ["-"] * len(entries),
        borderaxespad=0,
        borderpad=0,
        columnspacing=1,
        handlelength=2.4,
        handletextpad=0.5,
        **place,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def heat_map(ax: Axes, values: Floats, **style: Any) -> QuadMesh:
    """Draw a cell for each value that is not NaN, with the first row at the top."""
    gap = min(em(0.15), em(3) / max(values.shape))
    mesh = ax.pcolormesh(np.ma.masked_invalid(values), edgecolors="white", linewidth=gap, **style)
    ax.set(xlim=(0, values.shape[1]), ylim=(len(values), 0))
    ax.grid(False)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return mesh


def write_cells(ax: Axes, texts: Sequence[Sequence[str]]) -> bool:
    """Write [row, column] `texts` into the heat maps' cells, and return False if they do not fit.

    Label the rows first, as they take up width.
    """
    room, cells = plot_width(ax) / len(texts[0]), []
    for mesh in ax.collections:
        if isinstance(mesh, QuadMesh):
            values: Any = mesh.get_array()
            for row, column in np.argwhere(~np.ma.getmaskarray(values)):
                is_pale = relative_luminance(mesh.to_rgba(values[row, column])) > 0.3
                font: dict[str, Any] = {"color": INK if is_pale else "white", "in_layout": False}
                place = column + 0.5, row + 0.5
                cells.append(ax.text(*place, texts[row][column], ha="center", va="center", **font))
    distinct = {cell.get_text(): cell for cell in cells}.values()
    widest = max((size_of(cell)[0] for cell in distinct), default=1)
    size = em(min(1, room / (widest + 0.25)))
    for cell in cells:
        if size < MIN_FONT_SIZE:
            cell.remove()
        cell.set_fontsize(size)
    return size >= MIN_FONT_SIZE


def colour_bar(ax: Axes, mesh: QuadMesh, label: str = "") -> None:
    """Show a heat map's scale to the right of it."""
    beside = ax.inset_axes((1.02, 0, 0.04 if is_narrow() else 0.02, 1))
    figure_of(ax).colorbar(mesh, beside, label=label, ticks=MaxNLocator(5), format="{x:g}")
    beside.spines[:].set_visible(False)
    beside.minorticks_off()
    beside.tick_params(length=0, pad=em(0.3), labelsize=em())


def fill_cells(ax: Axes, mesh: QuadMesh, values: Floats, text: Callable[[float], str]) -> None:
    """Write the values into a heat map's cells, or show its scale if they do not fit."""
    if not write_cells(ax, [list(map(text, row)) for row in values.tolist()]):
        colour_bar(ax, mesh)


def name_heat_rows(ax: Axes, bots: Sequence[ShownEntrant], names: Sequence[str] = ()) -> None:
    """Label a heat map's rows with each bot's name, and its coloured marker if there is room."""
    middles = np.arange(len(bots)) + 0.5
    name_rows(ax, names or [bot.name for bot in bots], middles)
    ax.set_ylabel("Bot")
    if is_narrow():
        return
    ax.tick_params(axis="y", pad=em(2))
    beside = offset_copy(ax.get_yaxis_transform(), figure_of(ax), x=-em(), units="points")
    for bot, middle in zip(bots, middles, strict=True):
        colour, marker, _ = bot.look
        dot = Line2D([0], [middle], color=colour, marker=marker, ms=em(0.8), clip_on=False)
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
    ax.bar_label(bars, [text(value) for value in values], padding=em(0.4), size=small())
    name_rows(ax, names, rows)
    room = 1.25 if is_narrow() else 1.15
    ax.set(xlim=(0, room * max(values, default=0) or 1), ylim=(len(names) - 0.4, -0.6))


def show_shares(axis: Axis, measure: Measure) -> None:
    """If the figures on an axis are shares of the win, label its ticks in percent."""
    if measure == "win":
        axis.set_major_formatter(
            lambda tick, _: f"{100 * tick:z.4g}%".replace("-", "\N{MINUS SIGN}")
        )
