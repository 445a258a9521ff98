"""Charts for a post: a title, no caption, some of the bots, a history, and exact results."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import yatzy_sim
from yatzy_sim import InputError, exact, plot_distributions, plot_history, plot_means, tournament
from yatzy_sim.report.pages import CHARTS

HIGH = "greedy:face_ties=high"
LABELS = {"greedy": "Old", HIGH: "New"}


def all_text(figure):
    ticks = [label for ax in figure.axes for label in ax.get_xticklabels() + ax.get_yticklabels()]
    legends = [text for ax in figure.axes if ax.get_legend() for text in ax.get_legend().texts]
    return " ".join(text.get_text() for text in [*figure.texts, *ticks, *legends])


@pytest.mark.parametrize("chart", CHARTS, ids=lambda chart: chart.name)
def test_every_chart_takes_a_folder_a_title_no_caption_and_names(chart, request):
    runs = {"win_shares": "table", "sweep": "small_sweep"}
    run = request.getfixturevalue(runs.get(chart.name, "trio"))
    names = {"win_shares": {HIGH: "New"}, "sweep": ["greedy", HIGH]}.get(chart.name, LABELS)
    figure = chart.plot(str(run.path), title="My $bots$", caption=False, names=names)
    assert [text.get_text() for text in figure.texts] == ["My $bots$"]
    text = " ".join(one.get_text() for one in figure.findobj(Text))
    assert not any(word in text for word in ("bonus-pace", "greedy", "#1"))
    assert chart.name == "sweep" or all(label in text for label in names.values())
    with pytest.raises(InputError, match="Unknown bot 'gredy'"):
        chart.plot(run, names=["gredy"])


def test_the_charts_of_one_bot_take_a_title_and_no_caption(reviewed, tuned):
    for plot, result in ((yatzy_sim.plot_review, reviewed), (yatzy_sim.plot_tuning, tuned)):
        figure = plot(result, title="Mine", caption=False)
        assert [text.get_text() for text in figure.texts] == ["Mine"]


def test_a_subset_keeps_its_figures_and_its_colour(trio):
    def marks(**options):
        ax = Figure().add_subplot()
        plot_means(trio, ax, **options)
        return {(bars[0].get_xdata()[0], bars[0].get_color()) for bars in ax.containers}

    assert len(marks(names=[HIGH])) == 1 and marks(names=[HIGH]) < marks()
    bars = yatzy_sim.plot_boxes(trio, names=[HIGH]).axes[0].patches
    assert sum(bar.get_width() for bar in bars) == pytest.approx(trio.summary()["mean"][2])


def test_a_history_is_in_the_order_of_entry(trio, drawn):
    ax = drawn(plot_history, trio).axes[0]
    assert list(ax.containers[0][0].get_ydata()) == trio.summary()["mean"].tolist()
    labels = [label.get_text().splitlines() for label in ax.get_xticklabels()]
    assert [label[0] for label in labels] == ["greedy", "bonus-pace", HIGH]
    gain = trio.summary()["mean"][1] - trio.summary()["mean"][0]
    assert float(labels[1][1].split()[0]) == pytest.approx(gain, abs=0.5)


def test_a_history_shows_more_than_twelve(crowd):
    assert len(plot_history(crowd).axes[0].containers[0][0].get_ydata()) == 13


def test_exact_results_are_drawn_as_a_long_run_is():
    results = [exact(bot, rules="yacht") for bot in ("greedy", "bonus-pace")]
    figure = plot_distributions(results)
    assert "yacht, computed exactly" in all_text(figure)
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == [
        "bonus-pace",
        "greedy",
    ]

    heights, edges, _ = plot_distributions(results[0]).axes[0].patches[0].get_data()
    middles = (edges[1:] + edges[:-1]) / 2
    assert np.average(middles, weights=heights) == pytest.approx(results[0].mean, abs=0.05)
    assert "greedy" not in all_text(plot_distributions(results, names="bonus-pace"))
    with pytest.raises(InputError, match="or what `exact` returns"):
        plot_distributions([tournament("greedy", games=1)])
