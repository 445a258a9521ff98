"""The colours, fonts and text wrapping of the charts, and saving a chart.

A chart is drawn within `house_style`, which puts its width and its font size into `rcParams`. All
other sizes follow from those two. Lengths are in ems, which are multiples of the font size.
"""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, cast

import matplotlib.style
import numpy as np
import seaborn as sns
from matplotlib import rcParams, rcParamsDefault
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from yatzy_sim.support.outputs import write_output
from yatzy_sim.support.runtime import log

INK, MUTED, FAINT, ACCENT = "#1f2933", "#616e7c", "#e4e7eb", "#D55E00"
DIVERGING = sns.blend_palette(["#b8480a", "#f3b983", "#f7f7f7", "#92c5de", "#0b5c9c"], as_cmap=True)
SHADES = sns.blend_palette(["#f7f7f7", "#f3b983", "#a33d05"], as_cmap=True)

# Six of Okabe and Ito's colours, then six of Paul Tol's. Not everyone can tell twelve colours
# apart, so each also has its own marker, and the last six have dashed lines.
_COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#44AA99", "#555555", "#CC6677"),
)
_MARKERS = "osD^vPX<>ph*"
_DASHES = ("-",) * 6 + ("--", ":", "-.") * 2

# Fallbacks for characters that matplotlib's own font lacks. They are used if they are installed.
_FALLBACK_FONTS = (
    "Noto Sans CJK JP",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
)

_GENERIC_FONTS = ("serif", "sans-serif", "monospace", "cursive", "fantasy")

FORMATS = ("png", "svg", "pdf")
MIN_WIDTH, MAX_WIDTH = 3, 20  # inches
MIN_FONT_SIZE = 6.5
LETTER = 0.6  # the width of a fairly wide letter, in ems

_WIDTH, _COLUMN_WIDTH = 9.5, 3.4  # inches: the default, and one column of a paper
_FEWEST_EMS, _NARROW_EMS = 27, 50
_NAME_SHARE = 0.28  # of the chart's width
_NAME_LETTERS = 16  # at least, so that every built-in box fits on one line
_NAME_LINES = 6
_METADATA: dict[str, dict[str, str | None]] = {  # with no dates, so a chart gives the same file
    "png": {"Software": "yatzy-sim"},
    "svg": {"Creator": "yatzy-sim", "Date": None},
    "pdf": {"Creator": "yatzy-sim", "CreationDate": None},
}


class Look(NamedTuple):
    """How one bot is drawn in the charts."""

    colour: str
    marker: str
    dashes: str


LOOKS = tuple(map(Look, _COLOURS, _MARKERS, _DASHES))


def tint(colour: str) -> str:
    """A paler shade of a colour. It is opaque, so grid lines do not show through it."""
    red, green, blue = ((part + 1) / 2 for part in to_rgb(colour))
    return to_hex((red, green, blue))


@contextmanager
def house_style(width: float | None = None) -> Iterator[None]:
    """Draw in the report's style, in the caller's font, and leave their settings as they were.

    Without a `width` in inches, that of the caller's `figure.figsize` is used if they have set it.
    """
    if width is None:
        is_set = rcParams["figure.figsize"] != rcParamsDefault["figure.figsize"]
        width = np.clip(rcParams["figure.figsize"][0], MIN_WIDTH, MAX_WIDTH) if is_set else _WIDTH
    settings = _settings(width, _font_size(width))
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support|cmr10")
        yield


def _font_size(width: float) -> float:
    """The caller's `font.size` if they have set it and it fits, or else one to suit the width."""
    size = rcParams["font.size"]
    if size == rcParamsDefault["font.size"]:
        size = round(np.interp(width, [_COLUMN_WIDTH, _WIDTH], [7, 10]), 1)
    return float(max(MIN_FONT_SIZE, min(size, 72 * width / _FEWEST_EMS)))


def _font_family() -> list[str]:
    """The caller's fonts by name, so that later settings cannot change them, and the fallbacks."""
    families = []
    for family in rcParams["font.family"]:
        if family in _GENERIC_FONTS:
            families += [*_installed(rcParams[cast(Any, f"font.{family}")])[:1], family]
        elif _installed([family]):
            families.append(family)
        else:
            _warn_of_missing(family)
    return list(
        dict.fromkeys([*families, "DejaVu Sans", *_installed(_FALLBACK_FONTS), "sans-serif"])
    )


def _installed(families: Sequence[str]) -> list[str]:
    known = {font.name.lower() for font in fontManager.ttflist}
    return [family for family in families if family.lower() in known]


@cache
def _warn_of_missing(family: str) -> None:
    """Warn once, where matplotlib would warn for every text."""
    log.warning(f"The font {family} is not installed, so the charts use another.")


def _settings(width: float, size: float) -> dict[str, Any]:
    return {
        **sns.axes_style("whitegrid"),
        **dict.fromkeys(("text.color", "xtick.color", "ytick.color"), INK),
        **{f"axes.spines.{side}": False for side in ("left", "right", "top")},
        **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 0),
        **dict.fromkeys(("xtick.major.pad", "ytick.major.pad", "axes.labelpad"), 0.6 * size),
        "figure.figsize": (width, width),  # the height is set once the chart is drawn
        "font.family": _font_family(),
        "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
        "font.size": size,
        "lines.linewidth": 0.15 * size,
        "lines.markersize": 0.6 * size,
        "grid.linewidth": 0.08 * size,
        "axes.edgecolor": "#9aa5b1",
        "axes.labelcolor": MUTED,
        "axes.titlesize": 1.1 * size,
        "axes.titlelocation": "left",
        "axes.formatter.useoffset": False,
        "grid.color": FAINT,
        "legend.frameon": False,
        "text.hinting": "no_hinting",  # so a text measures the same at every resolution
        "text.parse_math": False,  # a $ in a name is a dollar sign
        "svg.fonttype": "none",  # text stays text, which a browser can draw in any script
        "svg.hashsalt": "yatzy-sim",  # the same chart gives the same file
        "pdf.fonttype": 42,  # TrueType, because publishers refuse Type 3 fonts
    }


def em(length: float = 1) -> float:
    """A length in ems as points."""
    return length * float(rcParams["font.size"])


def small() -> float:
    """The font size of minor text."""
    return max(MIN_FONT_SIZE, em(0.87))


def chart_width() -> float:
    """The width of the chart that is being drawn, in ems."""
    return 72 * float(rcParams["figure.figsize"][0]) / em()


def is_narrow() -> bool:
    """True if the chart has no room for panels side by side, or for a legend beside its axes."""
    return chart_width() < _NARROW_EMS


def printable(text: str) -> str:
    """The text without the control characters that an SVG may not hold."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def wrapped(name: str, width: int | None = None) -> str:
    """A name on a few lines of `width` letters, broken between its parameters where possible.

    By default, the lines are as long as the chart has room for beside its axes.
    """
    width = width or max(_NAME_LETTERS, round(_NAME_SHARE * chart_width() / LETTER))
    lines = [""]
    for word in re.split(r"(?<=[:, ])", printable(name)):
        for part in re.split(r"(?<=[=_/-])", word) if len(word.rstrip()) > width else [word]:
            for piece in textwrap.wrap(part, width, drop_whitespace=False, break_on_hyphens=False):
                if len((lines[-1] + piece).rstrip()) > width:
                    lines.append("")
                lines[-1] += piece
    if len(lines) > _NAME_LINES:
        lines = [lines[0] + "…", *lines[1 - _NAME_LINES :]]
    return "\n".join(line.rstrip() for line in lines)


def whole_percent(rate: float) -> str:
    """A percentage with no decimals. It is never rounded to 0 or 100, but is "<1" or ">99"."""
    return "<1" if 0 < rate < 1 else ">99" if 99 < rate < 100 else f"{rate:.0f}"


def rendered(figure: Figure, format: str) -> bytes:
    """The content of a chart's file."""
    picture = io.BytesIO()
    dpi = 160 if figure.get_figwidth() >= _WIDTH else 300  # a smaller chart is meant for print
    with house_style():
        figure.savefig(picture, format=format, dpi=dpi, metadata=_METADATA[format])
    figure.set_layout_engine(None)  # laying out is most of the work, and once is enough
    return picture.getvalue()


def write_chart(content: bytes, folder: Path, name: str, format: str) -> Path:
    return write_output(folder / "charts" / f"{name}.{format}", content)


class SavedChart(NamedTuple):
    png: Path
    svg: Path


def save_chart(figure: Figure, folder: Path, name: str) -> SavedChart:
    """Save a PNG and an SVG in `folder`/charts."""
    return SavedChart(
        *(write_chart(rendered(figure, one), folder, name, one) for one in SavedChart._fields)
    )
