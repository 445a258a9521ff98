"""How the charts are laid out, and how they treat the caller's matplotlib."""

from itertools import combinations

import matplotlib
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

import yatzy_sim
from yatzy_sim.game.rules import box_label
from yatzy_sim.report.pages import CHARTS
from yatzy_sim.report.style import wrapped


def drawn_texts(figure, monkeypatch):
    """Each text that gets drawn, and its box. The boxes of slanted texts overlap harmlessly."""
    FigureCanvasAgg(figure)
    figure.get_layout_engine().execute(figure)
    figure.set_layout_engine(None)
    drawn, draw = [], Text.draw
    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", lambda text, to: (drawn.append(text), draw(text, to)))
        figure.canvas.draw()
    return [
        (text.get_text(), text.get_window_extent())
        for text in drawn
        if text.get_visible() and text.get_text() and text.get_rotation() % 90 == 0
    ]


def misplaced_texts(figure, monkeypatch):
    """The texts that leave the figure, and the pairs that overlap."""
    texts = drawn_texts(figure, monkeypatch)
    assert texts
    cut = [text for text, box in texts if figure.bbox.count_contains(box.corners()) < 4]
    return cut + [(a, b) for (a, one), (b, other) in combinations(texts, 2) if one.overlaps(other)]


@pytest.mark.parametrize(
    "name", ["adjusted", "trio", pytest.param("crowd", marks=pytest.mark.slow)]
)
def test_no_text_overlaps_another_or_leaves_the_figure(name, request, monkeypatch):
    run = request.getfixturevalue(name)
    for chart in filter(lambda chart: chart.suits(run), CHARTS):
        assert (chart.name, misplaced_texts(chart.plot(run), monkeypatch)) == (chart.name, [])


@pytest.mark.parametrize(
    ("plot", "name"),
    [
        (yatzy_sim.plot_win_shares, "table"),
        (yatzy_sim.plot_sweep, "swept"),
        (yatzy_sim.plot_sweep, "small_sweep"),
    ],
)
def test_no_text_is_misplaced_in_matches_and_sweeps(plot, name, request, monkeypatch):
    assert misplaced_texts(plot(request.getfixturevalue(name)), monkeypatch) == []


def test_a_chart_says_when_it_leaves_entrants_out(crowd):
    assert "The best 12 of 13 entrants." in yatzy_sim.plot_means(crowd).texts[1].get_text()


def test_a_bot_keeps_its_colour(crowd):
    dots = [bar.lines[0] for bar in yatzy_sim.plot_means(crowd).axes[0].containers]
    colours = [to_hex(dot.get_color()) for dot in dots]
    assert len(set(colours)) == len({dot.get_marker() for dot in dots}) == 12
    lines = yatzy_sim.plot_score_chances(crowd).axes[0].get_legend().get_lines()
    steps = [
        step for step in yatzy_sim.plot_distributions(crowd).axes[0].patches if step.get_fill()
    ]
    assert [to_hex(line.get_color()) for line in lines] == colours
    assert [to_hex(step.get_edgecolor()) for step in steps] == colours


def test_the_caller_s_matplotlib_is_left_alone(trio):
    with matplotlib.rc_context({"font.size": 33, "text.usetex": True}):
        before = dict(matplotlib.rcParams.copy())
        figure = yatzy_sim.plot_scratches(trio)
        assert figure._repr_png_().startswith(b"\x89PNG")
        assert dict(matplotlib.rcParams.copy()) == before
    assert not pyplot.get_fignums()


def test_every_chart_draws_on_given_axes(swept, table):
    figure = Figure()
    for chart, ax in zip(CHARTS, figure.subfigures(2)[0].subplots(len(CHARTS)), strict=True):
        assert chart.plot(swept if chart.suits(swept) else table, ax) is figure
        assert ax.has_data()


@pytest.mark.parametrize(
    ("plot", "name", "message"),
    [
        (yatzy_sim.plot_win_chances, "adjusted", "need two entrants"),
        (yatzy_sim.plot_win_chances, "table", "plot_win_shares"),
        (yatzy_sim.plot_differences, "adjusted", "need two entrants"),
        (yatzy_sim.plot_differences, "table", "plot_win_shares"),
        (yatzy_sim.plot_win_shares, "trio", "not a match"),
        (yatzy_sim.plot_sweep, "trio", "not a sweep"),
    ],
)
def test_a_chart_that_does_not_suit_the_run_says_why(plot, name, message, request):
    with pytest.raises(yatzy_sim.InputError, match=message):
        plot(request.getfixturevalue(name))


def test_box_names_read_as_on_a_card_and_keep_a_user_s_capitals(write):
    names = ["three_of_a_kind", "extra_yatzy", "åtta_XL"]
    rules = yatzy_sim.load_rules(write("a.toml", 'extends = "yacht"\nboxes.ones.label = "ettor_1"'))
    shown = [box_label(rules, name) for name in [*names, "ones"]]
    assert shown == ["Three of a kind", "Extra Yatzy", "Åtta XL", "ettor_1"]


def test_names_break_between_parameters_and_endless_ones_keep_both_ends():
    assert wrapped("bot:first=1,second=2", 12) == "bot:first=1,\nsecond=2"
    lines = wrapped("start" + "x" * 1000 + "end").split("\n")
    assert (lines[0][:5], lines[0][-1], lines[-1][-3:], len(lines)) == ("start", "…", "end", 6)


@pytest.mark.parametrize("chart", CHARTS[2:], ids=lambda chart: chart.name)
def test_a_chart_takes_a_folder_and_labels(chart):
    yatzy_sim.tournament(["greedy", "bonus-pace"], games=20, out="run")
    figure = chart.plot("run", names={"greedy": "Old", "bonus-pace": "New"})
    texts = " ".join(text.get_text() for text in figure.findobj(Text))
    assert "Old" in texts and "New" in texts and "greedy" not in texts


def test_a_result_in_the_place_of_a_bot_is_named_by_its_type():
    with pytest.raises(yatzy_sim.InputError, match="a Run is no strategy"):
        yatzy_sim.moves(yatzy_sim.tournament("greedy", games=2))
