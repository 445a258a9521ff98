"""What each chart draws, against pandas on the raw rows."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.container import BarContainer, ErrorbarContainer
from pytest import approx

import yatzy_sim
from yatzy_sim.report.grid import sweep_grid
from yatzy_sim.report.tallies import RunningMeans, histogram, tallies

Z95 = 1.959964


def best_first(run):
    """Each entrant's rows. Of equal means, the one that was entered first comes first."""
    rows = pd.read_parquet(run.path / "games")
    means = rows.groupby("strategy").total.mean()
    names = sorted(run.summary()["name"], key=lambda name: -means[name])
    return {name: rows[rows.strategy == name].sort_values("game") for name in names}


def row_names(ax):
    return [label.get_text().replace("\n", "") for label in ax.get_yticklabels()]


def cells(ax, layer=0):
    return ax.collections[layer].get_array().filled(np.nan)


def whisker(errorbar):
    (low, _), (high, _) = errorbar.lines[2][0].get_segments()[0]
    return low, high


def test_means_and_their_intervals(trio):
    (ax,), bots = yatzy_sim.plot_means(trio).axes, best_first(trio)
    assert row_names(ax) == list(bots)
    for errorbar, rows in zip(ax.containers, bots.values(), strict=True):
        mean, margin = rows.total.mean(), Z95 * rows.total.sem()
        assert whisker(errorbar) == approx((mean - margin, mean + margin))
    assert "optimum 254.59" in [text.get_text() for text in ax.texts]


def test_means_are_luck_adjusted_where_the_run_is(adjusted):
    (rows,) = best_first(adjusted).values()
    mean = adjusted.manifest.optimum - rows.regret.mean()
    (ax,) = yatzy_sim.plot_means(adjusted).axes
    assert np.mean(whisker(ax.containers[0])) == approx(mean)
    assert ax.get_xlabel().startswith("Luck-adjusted")
    assert yatzy_sim.plot_convergence(adjusted).axes[0].lines[0].get_ydata()[-1] == approx(mean)


@pytest.mark.parametrize(
    ("plot", "column"),
    [(yatzy_sim.plot_distributions, "total"), (yatzy_sim.plot_upper_totals, "upper_total")],
)
def test_histograms_of_the_best_dozen(crowd, plot, column):
    (ax,), bots = plot(crowd).axes, dict(list(best_first(crowd).items())[:12])
    assert row_names(ax) == list(bots)
    steps = [patch.get_data() for patch in ax.patches[::2]]
    heights = np.array([step.values - step.baseline for step in steps])
    shares = [
        pd.cut(rows[column], steps[0].edges).value_counts(normalize=True, sort=False)
        for rows in bots.values()
    ]
    assert heights / heights.sum(axis=1, keepdims=True) == approx(np.array(shares))


def test_overlaid_histograms_peak_at_the_commonest_bin(trio):
    (ax,) = yatzy_sim.plot_distributions(trio).axes
    for outline, rows in zip(ax.collections[::-1], best_first(trio).values(), strict=True):
        x, y = outline.get_paths()[0].vertices.T
        assert y.max() == approx(
            pd.cut(rows.total, np.unique(x)).value_counts(normalize=True).max()
        )


@pytest.mark.parametrize("highest", [3, 80, 375, 1575, 60_000])
@pytest.mark.parametrize("games_a_score", [1, 10_000])
def test_bins_split_the_integers_evenly_and_at_the_threshold(highest, games_a_score):
    edges, shares = histogram(np.full((1, highest + 1), games_a_score), boundary=63)
    (width,) = set(np.diff(edges))
    assert width % 1 == 0
    assert (edges[0] - 62.5) % width == 0
    assert len(set(shares[0, 1:-1])) == 1
    assert shares.sum() == approx(1)


def test_chances_of_reaching_each_score(trio):
    (ax,) = yatzy_sim.plot_score_chances(trio).axes
    for line, rows in zip(ax.lines[::-1], best_first(trio).values(), strict=True):
        scores, chances = line.get_data()
        assert chances == approx([(rows.total >= score).mean() for score in scores])
        assert (chances[0], chances[-1]) == (1, 0)


def test_boxes_are_differences_from_the_best_bot(trio):
    (ax,), bots = yatzy_sim.plot_boxes(trio).axes, best_first(trio).values()
    sources = [label.get_text() for label in ax.get_xticklabels()]
    means = np.array([rows[sources].mean() for rows in bots])
    assert means.sum(axis=1) == approx([rows.total.mean() for rows in bots])
    assert sources[-2:] == ["bonus", "extra_yatzy"]
    assert cells(ax)[0] == approx(means[0])
    assert cells(ax, 1)[1:] == approx(means[1:] - means[0])


def test_a_lone_bot_gets_bars_and_a_card_without_a_bonus_gets_none(adjusted):
    (ax,), (rows,) = yatzy_sim.plot_boxes(adjusted).axes, best_first(adjusted).values()
    boxes = list(adjusted.rules.boxes)
    assert row_names(ax) == boxes
    assert ax.containers[0].datavalues == approx(rows[boxes].mean().to_numpy())


def test_scratches(trio):
    rates = [(rows[list(trio.rules.boxes)] == 0).mean() for rows in best_first(trio).values()]
    assert cells(yatzy_sim.plot_scratches(trio).axes[0]) == approx(100 * np.array(rates))


def test_win_chances_compare_every_game_with_every_other(trio):
    totals = [rows.total.to_numpy() for rows in best_first(trio).values()]
    wins = [[np.nan if a is b else 100 * (a[:, None] > b).mean() for b in totals] for a in totals]
    assert cells(yatzy_sim.plot_win_chances(trio).axes[0]) == approx(np.array(wins), nan_ok=True)


def test_convergence(trio):
    (ax,) = yatzy_sim.plot_convergence(trio).axes
    for line, rows in zip(ax.lines[::2], best_first(trio).values(), strict=True):
        games, means = line.get_data()
        assert games[-1] == len(rows)
        assert means == approx(rows.total.expanding().mean().to_numpy()[games.astype(int) - 1])


def test_running_means_carry_over_from_window_to_window():
    scores = pd.Series(np.random.default_rng(0).integers(0, 400, 1000))
    running = RunningMeans(1, len(scores))
    for window in np.split(scores.to_numpy(), [1, 10, 999]):
        running.add(window[None])
    assert running.means[0] == approx([scores[:games].mean() for games in running.games])
    assert running.ci95[0, 1:] == approx([Z95 * scores[:n].sem() for n in running.games[1:]])


def test_tallies_add_up_over_several_windows():
    run = yatzy_sim.tournament(["greedy"], games=130_000, jobs=1)
    (rows,), tally = best_first(run).values(), tallies(run)
    assert tally.source_means[0] == approx(rows[tally.sources].mean().to_numpy())
    assert tally.upper_counts[0].tolist() == np.bincount(rows.upper_total).tolist()


def test_win_shares_overall_and_by_seat(table):
    rows = pd.read_parquet(table.path / "games")
    won = rows.total == rows.groupby("game").total.transform("max")
    rows["share"] = won / won.groupby(rows.game).transform("sum")
    order = rows.groupby("player").share.mean().sort_values(ascending=False).index
    groups = []
    for player in order:
        own = rows[rows.player == player]
        groups += [own.share, *(seat.share for _, seat in own.groupby("seat"))]

    (ax,) = yatzy_sim.plot_win_shares(table).axes
    names = ["greedy #1", "greedy:face_ties=high", "greedy #2"]
    assert row_names(ax) == [names[player] for player in order]
    bars = [bar.datavalues[0] for bar in ax.containers if isinstance(bar, BarContainer)]
    spans = [np.ptp(whisker(bar)) for bar in ax.containers if isinstance(bar, ErrorbarContainer)]
    assert bars == approx([shares.mean() for shares in groups])
    assert spans == approx([2 * Z95 * shares.sem() for shares in groups])
    totals = rows.groupby("player").total.mean()[order]
    assert tallies(table).source_means.sum(axis=1) == approx(totals.to_numpy())


def test_each_cell_of_a_sweep_is_the_mean_of_its_parameters(swept):
    bots, grid = best_first(swept), sweep_grid(swept)
    drawn = cells(yatzy_sim.plot_sweep(swept).axes[0])
    assert (grid.across, grid.columns) == ("pace", ["0.0", "1.0", "2.0"])
    for record in swept.manifest.strategies:
        row = grid.rows.index((str(record.parameters["patience"]), str(record.parameters["reach"])))
        assert drawn[row, int(record.parameters["pace"])] == approx(bots[record.name].total.mean())


def test_a_small_sweep_is_a_line_with_the_winner_on_fresh_games():
    run = yatzy_sim.sweep("greedy", {"face_ties": ["low", "high"]}, games=200, jobs=1)
    (ax,), bots = yatzy_sim.plot_sweep(run).axes, best_first(run)
    names = ["greedy", "greedy:face_ties=high"]
    assert ax.lines[0].get_ydata() == approx([bots[name].total.mean() for name in names])
    fresh = yatzy_sim.tournament(names[1:], games=200, seed=1, jobs=1).games().total.mean()
    assert ax.containers[0].lines[0].get_xydata()[0] == approx([1, fresh])


def test_a_review_s_bars_add_up_to_the_regret_in_the_rows(adjusted):
    review = yatzy_sim.review("greedy", games=200, rules="yacht", jobs=1)
    habits, turns, boxes = yatzy_sim.plot_review(review).axes
    by_turn = sum(bars.datavalues for bars in turns.containers)
    assert by_turn == approx(review.by_turn)
    assert by_turn.sum() == approx(adjusted.games().regret.mean(), rel=1e-4)
    by_box = dict(zip(row_names(boxes), boxes.containers[0].datavalues, strict=True))
    assert by_box == approx(review.by_box)
    assert habits.containers[0].datavalues == approx([habit.loss for habit in review.worst[:8]])
