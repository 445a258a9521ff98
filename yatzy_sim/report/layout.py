"""Fitting a chart to its width. The text is measured, and the figure grows as tall as it needs."""

import io
import math
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox, offset_copy

from yatzy_sim.report.style import MUTED, chart_width, em, house_style, is_narrow, printable
from yatzy_sim.support.errors import check_type

PLOT_HEIGHT = 28  # ems, for axes that have no rows
ROW_NOTE = "row note"  # the label of the texts that need a row to themselves

_DEFAULT_EMS = 68
_AXES_SHARE = 0.775  # of its room, which matplotlib gives to axes until they are laid out


class _ChartFigure(Figure):
    """A figure that embeds TrueType fonts, and that a notebook can show without pyplot."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with rc_context({"pdf.fonttype": 42}):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        with house_style():
            self.savefig(picture, format="png")
        return picture.getvalue()


def figure_of(ax: Axes) -> Figure:
    """The whole figure, also for axes in a subfigure."""
    return ax.figure.figure


def new_panels(*rows: Sequence[float]) -> list[Axes]:
    """The axes of a new figure, to draw on and then `finish`. It is not registered with pyplot.

    Each row lists the relative widths of its panels. In a narrow chart, they are all stacked.
    """
    if is_narrow():
        rows = tuple([width] for row in rows for width in row)
    figure = _ChartFigure()
    FigureCanvasAgg(figure)  # or else each text that is measured keeps a picture of its own
    grid = figure.add_gridspec(len(rows))
    # Each row has a grid of its own, so that its labels do not indent the other rows.
    grids = [grid[n].subgridspec(1, len(row), width_ratios=row) for n, row in enumerate(rows)]
    return [figure.add_subplot(own[n]) for own in grids for n in range(own.ncols)]


@contextmanager
def chart(
    ax: Axes | None,
    usual_title: str,
    notes: Sequence[str],
    height: float,
    title: str | None,
    caption: bool,
) -> Iterator[Axes]:
    """Yield axes to draw on in the report's style: `ax`, or those of a new figure.

    New axes are about `height` ems tall, or more if their rows need it. `title` and `caption` are
    what the user has asked for.
    """
    check_type(ax, Axes | None, "ax", "the Axes of a matplotlib figure")
    if ax is None:
        with house_style():
            (ax,) = new_panels([1])
            yield ax
            finish({ax: compact(height)}, usual_title, notes, title, caption)
    else:
        with borrowed(ax, title):
            yield ax


@contextmanager
def borrowed(ax: Axes, title: str | None = None) -> Iterator[None]:
    """Draw on a user's axes, in a font size that suits their width. Their height stays as it is."""
    check_type(title, str | None, "title", "text")
    figure = figure_of(ax)
    with house_style(min(ax.bbox.width / _AXES_SHARE, figure.bbox.width) / figure.dpi):
        ax.tick_params(labelsize=em(), labelfontfamily=rcParams["font.family"])
        for label in (ax.xaxis.label, ax.yaxis.label):
            label.set(size=em(), family=rcParams["font.family"], parse_math=False)
        if title:
            heading = ax.set_title(printable(title), parse_math=False)
            wrap(heading, plot_width(ax))
        yield
        _fit_across(ax)
        wrap(ax.yaxis.label, _ems(ax, ax.bbox.height))


def finish(
    heights: dict[Axes, float],
    usual_title: str,
    notes: Sequence[str],
    title: str | None,
    caption: bool,
) -> None:
    """Give a new figure its heading and its height. `heights` has the least for each panel."""
    check_type(title, str | None, "title", "text")
    figure, totals = figure_of(next(iter(heights))), []
    for row in _rows(figure.axes):
        for ax in row:
            _fit_across(ax)
        height = max(max(heights[ax], _height_needed(ax)) for ax in row)
        for ax in row:
            wrap(ax.yaxis.label, height + 2)
        totals.append(height + max(_margins(ax)[1] for ax in row) + 2 * _pad())
    place, total = figure.axes[0].get_subplotspec(), sum(totals)
    assert place
    place.get_topmost_subplotspec().get_gridspec().set_height_ratios(totals)

    if title is None:
        title = usual_title if caption else ""
    top = _write_heading(figure, title, notes if caption else [])
    figure.set_figheight(em(top + total) / 72)
    pad, rect = em(_pad()) / 72, (0, 0, 1, total / (top + total))
    figure.set_layout_engine(
        ConstrainedLayoutEngine(w_pad=pad, h_pad=pad, wspace=0, hspace=0, rect=rect)
    )


def _write_heading(figure: Figure, title: str, notes: Sequence[str]) -> float:
    """Write the title and the notes at the top of the figure, and return their height."""
    top = 0.0
    fonts: list[dict[str, Any]] = [
        {"size": em(1.2 if is_narrow() else 1.4), "weight": "bold"},
        {"color": MUTED, "linespacing": 1.3},
    ]
    for lines, font in zip(([title], notes), fonts, strict=True):
        if words := "\n".join(map(printable, lines)):
            corner = offset_copy(
                figure.transFigure, figure, em(_pad()), -em(_pad() + top), "points"
            )
            text = figure.text(0, 1, words, transform=corner, va="top", **font)
            wrap(text, chart_width() - 3 * _pad())
            top += size_of(text)[1] + 0.6
    return top and top + _pad()


def compact(height: float) -> float:
    """What a height in a chart of the default width becomes in this one."""
    return height * min(1, math.sqrt(chart_width() / _DEFAULT_EMS))


def _pad() -> float:
    return 0.5 if is_narrow() else 1.3


def _ems(artist: Artist, pixels: float) -> float:
    assert artist.figure
    return 72 * pixels / artist.figure.dpi / em()


def size_of(artist: Artist) -> tuple[float, float]:
    """The width and the height of a text or a legend."""
    box = artist.get_window_extent()
    return _ems(artist, box.width), _ems(artist, box.height)


def _margins(ax: Axes) -> tuple[float, float]:
    """The width and the height that the labels and legend around the axes take."""
    box = ax.get_tightbbox(for_layout_only=True) or ax.bbox
    return _ems(ax, box.width - ax.bbox.width), _ems(ax, box.height - ax.bbox.height)


def _rows(axes: Sequence[Axes]) -> list[list[Axes]]:
    levels = dict.fromkeys(ax.bbox.y0 for ax in axes)
    return [[ax for ax in axes if ax.bbox.y0 == level] for level in levels]


def plot_width(ax: Axes) -> float:
    """The width that is left for the axes, beside the labels that they have so far."""
    figure = figure_of(ax)
    panels = figure.axes if isinstance(figure, _ChartFigure) else [ax]
    row = next(row for row in _rows(panels) if ax in row)
    left = chart_width() - sum(_margins(one)[0] + 2 * _pad() for one in row)
    return max(1, left * ax.bbox.width / sum(one.bbox.width for one in row))


def wrap(text: Text, length: float) -> None:
    """Break a text's lines until none is longer than `length`."""
    lines = text.get_text().splitlines()
    letters = max(map(len, lines), default=0)
    while letters > 10 and (longest := size_of(text)[text.get_rotation() == 90]) > length:
        letters = max(10, int(letters * length / longest))
        text.set_text("\n".join(textwrap.fill(line, letters) for line in lines))


def _fit_across(ax: Axes) -> None:
    """Thin out the x ticks if they collide, wrap the x label, and move a legend out of its way."""
    width, (low, high) = plot_width(ax), sorted(ax.get_xlim())
    labels = [one for one in ax.get_xticklabels() if low <= one.get_position()[0] <= high]
    if len(labels) > 1 and labels[0].get_rotation() != 45:
        ticks = [one.get_position()[0] for one in labels]
        places = ax.get_xaxis_transform().transform([(tick, 0) for tick in ticks])[:, 0]
        gap = width * np.diff(places).min() / ax.bbox.width
        needed = max(size_of(a)[0] + size_of(b)[0] for a, b in pairwise(labels)) / 2 + 0.25
        if (step := math.ceil(needed / gap)) > 1:
            ax.set_xticks(ticks[::step], [one.get_text() for one in labels[::step]])
    # The label is centred under the axes, and may reach under the narrower of their margins.
    box = ax.get_tightbbox(for_layout_only=True) or ax.bbox
    wrap(ax.xaxis.label, width + 2 * _ems(ax, min(ax.bbox.x0 - box.x0, box.x1 - ax.bbox.x1)) - 1)
    if (legend := ax.get_legend()) and is_narrow():
        below = ax.xaxis.get_tightbbox() or Bbox.unit()
        legend.borderaxespad = _ems(ax, ax.bbox.y0 - below.y0) + 0.8


def _height_needed(ax: Axes) -> float:
    """The height at which no row's name or note touches the next, and a side legend fits."""
    names = ax.get_yticklabels() if isinstance(ax.yaxis.get_major_locator(), FixedLocator) else []
    notes = [one for one in ax.texts if isinstance(one, Annotation) and one.get_label() == ROW_NOTE]
    legend, span = ax.get_legend(), abs(np.subtract(*ax.get_ylim()))
    needed = [size_of(legend)[1] if legend and not is_narrow() else 0]
    for column in (
        [(name.get_position()[1], size_of(name)[1]) for name in names],
        [(note.xy[1], size_of(note)[1]) for note in notes],
    ):
        for (a, one), (b, other) in pairwise(sorted(column)):
            needed.append(((one + other) / 2 + min(0.8, 0.15 * (one + other))) * span / (b - a))
    return max(needed)
