"""A file that yatzy-sim did not write, or that was edited since, is never replaced."""

from pathlib import Path

import pytest
from helpers import SMALL_RULES, snapshot
from matplotlib.image import imread

from yatzy_sim import (
    InputError,
    guide,
    plot_means,
    tournament,
    write_csv,
    write_feedback,
    write_report,
)
from yatzy_sim.report import pages


@pytest.fixture
def run(write, monkeypatch):
    monkeypatch.setattr(pages, "CHARTS", [pages.Chart(plot_means, "")])
    return tournament("greedy", games=20, rules=write("small.toml", SMALL_RULES), out="run", jobs=1)


def write_all(run):
    return [write_report(run), *write_feedback(run, jobs=1)]


def test_files_that_nobody_has_touched_are_replaced(run):
    first, before = [*write_all(run), write_csv(run, "marks.csv")], snapshot(".")
    run = tournament("greedy", games=30, rules="small.toml", out="run", jobs=1)
    assert [*write_all(run), write_csv(run, "marks.csv")] == first
    after = snapshot(".")
    outputs = [name for name in after if str(name).endswith((".html", ".png", ".svg", ".csv"))]
    assert len(outputs) == 5 and all(before[name] != after[name] for name in outputs)
    assert imread("run/charts/means.png").ndim == 3


@pytest.mark.slow
def test_an_edited_file_is_kept(run, caplog):
    write_all(run)
    names = ["report.html", "charts/means.png", "charts/means.svg", "feedback/*.html"]
    edited = {path: b" " + path.read_bytes() for name in names for path in Path("run").glob(name)}
    assert len(edited) == len(names)
    for path, content in edited.items():
        path.write_bytes(content)
    for _ in range(2):
        write_all(run)
    for path, content in edited.items():
        assert path.read_bytes() == content
        assert f"{path.name} is not as yatzy-sim wrote it, so it is kept" in caplog.text
        assert len(list(path.parent.glob(f"{path.stem}*{path.suffix}"))) == 2


def test_an_edited_pdf_is_kept(run):
    write_report(run, format="pdf")
    path = Path("run/charts/means.pdf")
    path.write_bytes(edited := path.read_bytes() + b"%")
    write_report(run, format="pdf")
    assert path.read_bytes() == edited and path.with_stem("means-2").exists()


def test_an_edited_table_is_kept(run):
    path = write_csv(run, "marks.csv")
    path.write_bytes(edited := path.read_bytes().replace(b"ok", b"late"))
    with pytest.raises(InputError, match="exists already, and is left as it is"):
        write_csv(run, "marks.csv")
    assert path.read_bytes() == edited


@pytest.mark.slow
def test_a_guide_keeps_a_page_of_ones_own(write):
    own = Path(write("site/guide.html", "<p>My guide</p>"))
    made = guide({"boxes": {"sixes": {"face": 6}}}, size=1, out="site")
    assert own.read_text() == "<p>My guide</p>" and made.page.name == "guide-2.html"
    assert "How to play" in made.page.read_text("utf-8")
