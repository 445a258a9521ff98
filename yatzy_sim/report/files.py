"""Saving charts, each as a PNG and an SVG."""

from pathlib import Path

from matplotlib.figure import Figure

from yatzy_sim.analysis.review import Review
from yatzy_sim.analysis.run import Run
from yatzy_sim.report.review_chart import plot_review
from yatzy_sim.report.style import house_style
from yatzy_sim.report.sweep_chart import plot_sweep
from yatzy_sim.support.files import atomic_file, writing_to

_DOTS_AN_INCH = 160


def save_chart(figure: Figure, folder: Path, name: str) -> Path:
    """Into `folder`/charts. Returns the path of the PNG; the SVG is beside it."""
    png = folder / "charts" / f"{name}.png"
    with house_style(), writing_to(png.parent):
        png.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(png) as file:
            figure.savefig(file, format="png", dpi=_DOTS_AN_INCH)
        figure.set_layout_engine(None)  # laying out is most of the work, and once is enough
        with atomic_file(png.with_suffix(".svg")) as file:
            figure.savefig(file, format="svg", metadata={"Date": None})
    return png


def save_sweep_chart(run: Run) -> Path:
    return save_chart(plot_sweep(run), run.path, "sweep")


def save_review_chart(review: Review, folder: Path) -> Path:
    return save_chart(plot_review(review), folder, "review")
