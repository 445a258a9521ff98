"""The colours, fonts and text wrapping of the charts, and saving a chart."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
import seaborn as sns
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from yatzy_sim.support.outputs import write_output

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

_NAME_WIDTH = 32
_NAME_LINES = 6
_DPI = 160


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
def house_style() -> Iterator[None]:
    """Draw in the report's style, and leave the caller's settings as they were."""
    with matplotlib.style.context(["default", _settings()]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        yield


@cache
def _settings() -> dict[str, Any]:
    installed = {font.name for font in fontManager.ttflist}
    fallbacks = [name for name in _FALLBACK_FONTS if name in installed]
    return {
        **sns.axes_style("whitegrid"),
        **dict.fromkeys(("text.color", "xtick.color", "ytick.color"), INK),
        **{f"axes.spines.{side}": False for side in ("left", "right", "top")},
        "font.family": ["DejaVu Sans", *fallbacks, "sans-serif"],
        "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
        "font.size": 10,
        "axes.edgecolor": "#9aa5b1",
        "axes.labelcolor": MUTED,
        "axes.labelpad": 8,
        "axes.titlesize": 11,
        "axes.titlelocation": "left",
        "axes.formatter.useoffset": False,
        "grid.color": FAINT,
        "legend.frameon": False,
        "text.parse_math": False,  # a $ in a name is a dollar sign
        "svg.fonttype": "none",  # text stays text, which a browser can draw in any script
        "svg.hashsalt": "yatzy-sim",  # the same chart gives the same file
    }


def printable(text: str) -> str:
    """The text without the control characters that an SVG may not hold."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def wrapped(name: str, width: int = _NAME_WIDTH) -> str:
    """A name on a few short lines, broken between its parameters where that is possible."""
    lines = [""]
    for word in re.split(r"(?<=[:, ])", printable(name)):
        for piece in textwrap.wrap(word, width, drop_whitespace=False, break_on_hyphens=False):
            if len(lines[-1] + piece.rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    if len(lines) > _NAME_LINES:
        lines = [lines[0] + "…", *lines[1 - _NAME_LINES :]]
    return "\n".join(line.rstrip() for line in lines)


def whole_percent(rate: float) -> str:
    """A percentage with no decimals. It is never rounded to 0 or 100, but is "<1" or ">99"."""
    return "<1" if 0 < rate < 1 else ">99" if 99 < rate < 100 else f"{rate:.0f}"


def svg_of(figure: Figure) -> bytes:
    picture = io.BytesIO()
    with house_style():
        figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": "yatzy-sim"})
    return picture.getvalue()


class SavedChart(NamedTuple):
    png: Path
    svg: Path


def save_chart(figure: Figure, folder: Path, name: str) -> SavedChart:
    """Save a PNG and an SVG in `folder`/charts."""
    path, picture = folder / "charts" / f"{name}.png", io.BytesIO()
    with house_style():
        figure.savefig(picture, format="png", dpi=_DPI, metadata={"Software": "yatzy-sim"})
    figure.set_layout_engine(None)  # laying out is most of the work, and once is enough
    png = write_output(path, picture.getvalue())
    return SavedChart(png, write_output(path.with_suffix(".svg"), svg_of(figure)))
