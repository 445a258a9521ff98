"""How the charts name and colour the bots, and how they treat the caller's matplotlib."""

import matplotlib
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import yatzy_sim
from yatzy_sim.game.rules import box_label
from yatzy_sim.report.pages import CHARTS
from yatzy_sim.report.style import wrapped


def test_a_chart_says_when_it_leaves_bots_out(crowd, drawn):
    assert "The best 12 of 13 bots." in drawn(yatzy_sim.plot_means, crowd).texts[1].get_text()


def test_a_bot_keeps_its_colour(crowd, drawn):
    dots = [bar.lines[0] for bar in drawn(yatzy_sim.plot_means, crowd).axes[0].containers]
    colours = [to_hex(dot.get_color()) for dot in dots]
    assert len(set(colours)) == len({dot.get_marker() for dot in dots}) == 12
    lines = drawn(yatzy_sim.plot_score_chances, crowd).axes[0].get_legend().get_lines()
    steps = [
        step
        for step in drawn(yatzy_sim.plot_distributions, crowd).axes[0].patches
        if step.get_fill()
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


def test_every_chart_draws_on_given_axes(trio, swept, table):
    figure = Figure()
    for chart, ax in zip(CHARTS, figure.subfigures(2)[0].subplots(len(CHARTS)), strict=True):
        run = {"sweep": swept, "win_shares": table}.get(chart.name, trio)
        assert chart.plot(run, ax) is figure
        assert ax.has_data() and ax.get_xlabel() and ax.get_ylabel()
        assert not figure.texts and not any(map(ax.get_title, ["left", "center", "right"]))


def test_given_axes_get_only_the_title_that_is_asked_for(trio):
    mine, asked = Figure().subplots(2)
    mine.set_title("Mine")
    yatzy_sim.plot_means(trio, mine)
    yatzy_sim.plot_means(trio, asked, title="Asked")
    assert (mine.get_title(), mine.get_title("left")) == ("Mine", "")
    assert asked.get_title("left") == "Asked"


@pytest.mark.parametrize(
    ("plot", "name", "message"),
    [
        (yatzy_sim.plot_win_chances, "adjusted", "need two bots"),
        (yatzy_sim.plot_win_chances, "table", "plot_win_shares"),
        (yatzy_sim.plot_differences, "adjusted", "need two bots"),
        (yatzy_sim.plot_differences, "table", "plot_win_shares"),
        (yatzy_sim.plot_win_shares, "trio", "not a match"),
        (yatzy_sim.plot_sweep, "trio", "not a sweep"),
    ],
)
def test_a_chart_that_does_not_suit_the_run_says_why(plot, name, message, request):
    with pytest.raises(yatzy_sim.InputError, match=message):
        plot(request.getfixturevalue(name))


def test_box_names_read_as_words_and_keep_a_user_s_capitals(write):
    names = ["three_of_a_kind", "extra_yatzy", "åtta_XL"]
    rules = yatzy_sim.load_rules(write("a.toml", 'extends = "yacht"\nboxes.ones.label = "ettor_1"'))
    shown = [box_label(rules, name) for name in [*names, "ones"]]
    assert shown == ["Three of a kind", "Extra Yatzy", "Åtta XL", "ettor_1"]


def test_names_break_between_parameters_and_endless_ones_keep_both_ends():
    assert wrapped("bot:first=1,second=2", 12) == "bot:first=1,\nsecond=2"
    lines = wrapped("start" + "x" * 1000 + "end").split("\n")
    assert (lines[0][:5], lines[0][-1], lines[-1][-3:], len(lines)) == ("start", "…", "end", 6)


def test_a_result_in_the_place_of_a_bot_is_named_by_its_type():
    with pytest.raises(yatzy_sim.InputError, match="a Run is not a bot"):
        yatzy_sim.moves(yatzy_sim.tournament("greedy", games=2))
