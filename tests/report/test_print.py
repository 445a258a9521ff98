"""Charts for a paper: their width, their fonts, and that all their text can be read."""

import re
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import matplotlib
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.text import Text

import yatzy_sim
from yatzy_sim import InputError, plot_league, plot_means, write_report
from yatzy_sim.report import pages
from yatzy_sim.report.pages import CHARTS

HIGH = "greedy:face_ties=high"
COLUMN = {"figure.figsize": (3.4, 2)}
OWN_CHARTS = {
    "table": yatzy_sim.plot_win_shares,
    "swept": yatzy_sim.plot_sweep,
    "small_sweep": yatzy_sim.plot_sweep,
    "rated": plot_league,
    "reviewed": yatzy_sim.plot_review,
    "noted": yatzy_sim.plot_review,
    "tuned": yatzy_sim.plot_tuning,
}


@pytest.fixture
def noted(write):
    """The review of a game that has only the last dice, which gets a long note."""
    game = write("game.txt", "rules: yacht\nAnna: final 35555 ones\nAnna: final 12346 sixes\n")
    return yatzy_sim.review(game)


@pytest.fixture
def six():
    bots = {f"bonus-pace:pace={n}": f"bonus-pace:pace={n}" for n in range(5)} | {HIGH: HIGH}
    return yatzy_sim.tournament(bots, games=100, jobs=1)


@pytest.fixture
def pair():
    return yatzy_sim.tournament(["greedy", "bonus-pace"], games=100, jobs=1)


@pytest.fixture
def run(trio, monkeypatch):
    """A copy of a run, whose report has one chart of bots and one of pairs."""
    monkeypatch.setattr(pages, "CHARTS", [c for c in CHARTS if c.name in ("means", "differences")])
    return shutil.copytree(trio.path, Path("run"))


def drawn_texts(figure):
    """Each text that gets drawn."""
    FigureCanvasAgg(figure)
    figure.get_layout_engine().execute(figure)
    texts, draw = [], Text.draw
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(figure, "get_layout_engine", lambda: None)  # it is laid out already
        patch.setattr(Text, "draw", lambda text, to: (texts.append(text), draw(text, to)))
        figure.canvas.draw()
    return [text for text in texts if text.get_visible() and text.get_text()]


def faults(figure):
    """The axes with no label, and the texts that are tiny, leave the figure or overlap."""
    texts = drawn_texts(figure)
    assert texts
    boxes = {text: text.get_window_extent() for text in texts}
    # The boxes of slanted texts overlap harmlessly.
    level = [text for text in texts if text.get_rotation() % 90 == 0]
    return [
        *(ax for ax in figure.axes if not (ax.get_xlabel() and ax.get_ylabel())),
        *(text for text in texts if text.get_fontsize() < 6.5),
        *(text for text in texts if figure.bbox.count_contains(boxes[text].corners()) < 4),
        *((a, b) for a, b in combinations(level, 2) if boxes[a].overlaps(boxes[b])),
    ]


def check_charts(name, settings, request):
    result = request.getfixturevalue(name)
    own = OWN_CHARTS.get(name)
    for plot in [own] if own else [chart.plot for chart in CHARTS if chart.suits(result)]:
        with matplotlib.rc_context(settings):
            is_shared = not settings and isinstance(result, yatzy_sim.Run)
            figure = request.getfixturevalue("drawn")(plot, result) if is_shared else plot(result)
        assert figure.get_figwidth() == settings.get("figure.figsize", [9.5])[0]
        assert (plot.__name__, faults(figure)) == (plot.__name__, [])


@pytest.mark.parametrize("name", ["trio", *OWN_CHARTS])
def test_every_chart_is_legible_in_a_column(name, request):
    check_charts(name, COLUMN, request)


@pytest.mark.parametrize("name", ["trio", "table", "swept", "small_sweep"])
def test_every_chart_is_legible_at_the_default_width(name, request):
    check_charts(name, {}, request)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["adjusted", "pair", "trio", "six", "crowd", *OWN_CHARTS])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        COLUMN,
        COLUMN | {"font.family": "serif", "font.size": 9},
        {"figure.figsize": (3, 2), "font.family": "monospace"},
        {"figure.figsize": (6, 2)},
        {"figure.figsize": (20, 2), "font.size": 24},
    ],
    ids=["default", "column", "large-serif", "narrowest", "page", "poster"],
)
def test_every_chart_is_legible_with_any_bots_width_and_font(name, settings, request):
    check_charts(name, settings, request)


@pytest.mark.slow
@pytest.mark.parametrize("chart", CHARTS[2:], ids=lambda chart: chart.name)
def test_a_chart_is_legible_on_a_user_s_narrow_axes(chart, trio):
    ax = Figure((3.4, 3.6), layout="constrained").add_subplot()
    assert faults(chart.plot(trio, ax)) == []


@pytest.mark.parametrize(("size", "used"), [(10, 7), (8, 8), (30, 9.07), (2, 6.5)])
def test_the_font_follows_rc_params_as_far_as_it_fits(trio, size, used):
    font = {"font.family": "serif", "font.serif": ["No Such", "STIXGeneral"], "font.size": size}
    with matplotlib.rc_context(COLUMN | font):
        figure = plot_means(trio)
    assert {text.get_fontname() for text in drawn_texts(figure)} == {"STIXGeneral"}
    label = figure.axes[0].xaxis.label
    assert label.get_fontsize() == pytest.approx(used, abs=0.01)
    assert "DejaVu Sans" in label.get_fontfamily()  # for letters that the font lacks


def test_a_missing_font_gets_one_warning(trio, caplog):
    with matplotlib.rc_context({"font.family": "No Such Font"}):
        plot_means(trio).savefig("means.pdf")
    assert caplog.text.count("No Such Font") == 1
    assert b"/CIDFontType2" in Path("means.pdf").read_bytes()


def test_a_pdf_is_as_wide_as_asked_embeds_truetype_and_repeats(run):
    page = write_report(run, format="pdf", width=3.4)
    files = {path.name: path.read_bytes() for path in (run / "charts").iterdir()}
    assert set(files) == {"means.pdf", "differences.pdf"}
    for pdf in files.values():
        assert float(re.search(rb"/MediaBox \[ 0 0 (\S+)", pdf)[1]) == pytest.approx(72 * 3.4)
        assert b"/CIDFontType2" in pdf and b"/Type3" not in pdf and b"CreationDate" not in pdf
    assert page.read_text("utf-8").count("data:image/svg+xml") == 2
    write_report(run, format="pdf", width=3.4)
    assert {path.name: path.read_bytes() for path in (run / "charts").iterdir()} == files


@pytest.mark.slow
def test_a_matplotlibrc_in_the_working_folder_sets_the_font_of_the_command(run, write):
    write("matplotlibrc", "font.family: STIXGeneral\nsavefig.bbox: tight\n")
    subprocess.run([sys.executable, "-m", "yatzy_sim", "report", "run"], check=True)
    assert "font-family: 'STIXGeneral'" in (run / "charts/means.svg").read_text("utf-8")
    assert imread(run / "charts/means.png").shape[1] == 9.5 * 160


def svg_texts(path):
    return re.findall(r">([^<>]+)</text>", path.read_text("utf-8"))


def test_a_report_picks_and_labels_bots_and_leaves_out_the_caption(run):
    write_report(run, format="svg", caption=False, names=[f"{HIGH}=k=1", "greedy"])
    texts = svg_texts(run / "charts/means.svg")
    assert {"k=1", "greedy"} <= set(texts)
    assert not {"bonus-pace", HIGH, "Mean score"} & set(texts) and "seed" not in "".join(texts)


def test_a_report_of_one_bot_has_no_chart_of_pairs(run):
    write_report(run, format="png", width=3.4, names=[HIGH])
    (path,) = (run / "charts").iterdir()
    assert (path.name, imread(path).shape[1]) == ("means.png", 1020)


def test_a_league_s_report_picks_and_labels_bots(rated):
    folder = shutil.copytree(rated.path, Path("league"))
    write_report(folder, format="svg", names={"random": "Chance", "bonus-pace": "Mine"})
    texts = svg_texts(folder / "charts/league.svg")
    assert {"1. Mine", "3. Chance"} <= set(texts) and "pace=0" not in "".join(texts)
    with pytest.raises(InputError, match="Unknown bot 'greedy'"):
        write_report(folder, names=["greedy=Old"])


def test_texts_are_measured_without_a_picture_for_each(rated, monkeypatch):
    """A renderer holds a whole picture, and a league of 64 has 4,000 texts to measure."""
    sizes, create = [], RendererAgg.__init__
    monkeypatch.setattr(
        RendererAgg, "__init__", lambda self, *size: (sizes.append(size), create(self, *size))[1]
    )
    plot_league(rated)
    assert len(sizes) == len(set(sizes)) > 0


def test_a_hopeless_bot_does_not_squeeze_a_league_s_other_ratings(rated):
    ax, hopeless = plot_league(rated).axes[0], rated.strategies[-1]
    assert hopeless.bound == "at most" and hopeless.rating < ax.get_xlim()[0]
    assert ax.texts[-1].get_text() == f"at most {hopeless.rating:.0f}"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"width": width}, "from 3 to 20 inches") for width in (2.9, 21, float("nan"), "3.4")),
        ({"format": "jpg"}, "Unknown format 'jpg'.*png, svg, pdf"),
        ({"names": ["greedy", "gredy=Old"]}, "Unknown bot 'gredy'"),
        ({"names": ["greedy:face_ties=low"]}, "Unknown bot 'greedy:face_ties=low'"),
        ({"names": {"gredy": "Old"}}, "Unknown bot 'gredy'"),
    ],
)
def test_a_wrong_option_is_refused_before_anything_is_written(run, options, message):
    with pytest.raises(InputError, match=message):
        write_report(run, **options)
    assert not (run / "charts").exists() and not (run / "report.html").exists()
