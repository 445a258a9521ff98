"""Saving charts, each as a PNG and an SVG."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from yatzy_sim.report.style import house_style
from yatzy_sim.support.files import atomic_file, writing_to

_DOTS_AN_INCH = 160


def svg_of(figure: Figure) -> bytes:
    with house_style():
        figure.savefig(
            picture := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": "yatzy-sim"}
        )
    return picture.getvalue()


def save_chart(figure: Figure, folder: Path, name: str) -> Path:
    """Save a PNG and an SVG in `folder`/charts, and return the path of the PNG."""
    png = folder / "charts" / f"{name}.png"
    with house_style(), writing_to(png.parent):
        png.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(png) as file:
            figure.savefig(
                file, format="png", dpi=_DOTS_AN_INCH, metadata={"Software": "yatzy-sim"}
            )
        figure.set_layout_engine(None)  # laying out is most of the work, and once is enough
        with atomic_file(png.with_suffix(".svg")) as file:
            file.write(svg_of(figure))
    return png
