"""What each chart draws, against pandas on the raw rows."""

import re
from functools import partial
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from matplotlib.colors import same_color
from matplotlib.container import BarContainer, ErrorbarContainer
from pytest import approx

import yatzy_sim
from yatzy_sim.game.rules import box_label as label_on
from yatzy_sim.report.data import RunningMeans, histogram, shown_entrants, tallies
from yatzy_sim.report.sweep_chart import sweep_grid
from yatzy_sim.store.parts import MeanColumn
from yatzy_sim.support.statistics import share_ci95, students_t

box_label = partial(label_on, yatzy_sim.load_rules())


def best_first(run):
    """Each bot's rows, with the `score` that ranks them. Ties keep the order of entry."""
    rows = pd.read_parquet(run.path / "games")
    adjusted = run.manifest.luck_adjust
    rows["score"] = run.manifest.optimum - rows.regret.astype(float) if adjusted else rows.total
    means = rows.groupby("strategy").score.mean()
    names = sorted(run.summary()["name"], key=lambda name: -means[name])
    return {name: rows[rows.strategy == name].sort_values("game") for name in names}


def paired(a, b):
    """The mean of one bot's scores minus another's, and half the width of its interval."""
    gaps = pd.Series(a.score.to_numpy(float) - b.score.to_numpy(float))
    one_more_game = students_t(len(gaps)) * max(a.total.std(), b.total.std()) / len(gaps)
    return gaps.mean(), np.hypot(ci95_of(gaps), one_more_game)


def row_names(ax):
    return [label.get_text().replace("\n", "") for label in ax.get_yticklabels()]


def cells(ax, layer=0):
    return ax.collections[layer].get_array().filled(np.nan)


def whisker(errorbar):
    (low, _), (high, _) = errorbar.lines[2][0].get_segments()[0]
    return low, high


def vertical_whiskers(ax):
    """For each line in the order drawn, the x, low end and high end of each of its whiskers."""
    return [
        np.array([(*ends[0], ends[1, 1]) for ends in lines.get_segments() if len(ends)])
        for lines in ax.collections
        if isinstance(lines, LineCollection)
    ]


def notes(ax):
    return ax.figure.texts[1].get_text().replace("\n", " ")


def test_means_and_their_intervals(trio, drawn):
    (ax,), bots = drawn(yatzy_sim.plot_means, trio).axes, best_first(trio)
    assert row_names(ax) == list(bots)
    for errorbar, rows in zip(ax.containers, bots.values(), strict=True):
        mean, margin = rows.total.mean(), ci95_of(rows.total)
        assert whisker(errorbar) == approx((mean - margin, mean + margin))
    assert "optimum 254.59" in [text.get_text() for text in ax.texts]
    assert len(ax.collections) + len(ax.patches) == len(bots)  # a whisker each, and no bar


def test_means_are_luck_adjusted_where_the_run_is(adjusted, drawn):
    (rows,) = best_first(adjusted).values()
    mean = adjusted.manifest.optimum - rows.regret.mean()
    (ax,) = drawn(yatzy_sim.plot_means, adjusted).axes
    assert np.mean(whisker(ax.containers[0])) == approx(mean)
    assert ax.get_xlabel().startswith("Luck-adjusted")
    assert drawn(yatzy_sim.plot_convergence, adjusted).axes[0].lines[0].get_ydata()[-1] == approx(
        mean
    )


@pytest.mark.parametrize("name", ["trio", "small_sweep", "crowd"])
def test_differences_are_paired_and_close_calls_are_hollow(name, request, drawn):
    run = request.getfixturevalue(name)
    (ax,), bots = drawn(yatzy_sim.plot_differences, run).axes, best_first(run)
    pairs = list(combinations(bots, 2) if len(bots) <= 4 else pairwise(list(bots)[:12]))
    assert [row.replace(" ", "") for row in row_names(ax)] == [f"{a}over{b}" for a, b in pairs]
    for (a, b), errorbar, note in zip(pairs, ax.containers, ax.texts[:-1], strict=True):
        lead, margin = paired(bots[a], bots[b])
        assert whisker(errorbar) == approx((lead - margin, lead + margin), abs=1e-4)
        assert float(note.get_text().split()[0]) == approx(lead, abs=margin / 2)
        assert same_color(errorbar.lines[0].get_markerfacecolor(), "white") == (lead <= margin)
        assert ("too close to call" in note.get_text()) == (margin >= lead)
    assert ax.get_xlabel().startswith("Luck-adjusted") == run.manifest.luck_adjust


def test_a_wide_gap_beside_a_narrow_one_gets_a_log_scale(trio, drawn):
    bots = ["greedy", "bonus-pace", "bonus-pace:reach=0.7"]
    (ax,) = yatzy_sim.plot_differences(yatzy_sim.tournament(bots, games=500, jobs=1)).axes
    assert (ax.get_xscale(), "log scale" in ax.get_xlabel()) == ("symlog", True)
    assert drawn(yatzy_sim.plot_differences, trio).axes[0].get_xscale() == "linear"


@pytest.mark.parametrize(
    ("plot", "column"),
    [(yatzy_sim.plot_distributions, "total"), (yatzy_sim.plot_upper_totals, "upper_total")],
)
def test_histograms_of_the_best_dozen(crowd, plot, column, drawn):
    (ax,), bots = drawn(plot, crowd).axes, dict(list(best_first(crowd).items())[:12])
    assert row_names(ax) == list(bots)
    steps = [patch.get_data() for patch in ax.patches if patch.get_fill()]
    shares = [
        pd.cut(rows[column], steps[0].edges).value_counts(normalize=True, sort=False)
        for rows in bots.values()
    ]
    level = next(text for text in ax.texts if re.fullmatch(r"[\d.]+%", text.get_text()))
    scale = (level.get_position()[1] - steps[0].baseline) / (float(level.get_text()[:-1]) / 100)
    heights = np.array([step.values - step.baseline for step in steps])
    assert heights / scale == approx(np.array(shares))
    assert all(lower.values.max() < upper.baseline for upper, lower in pairwise(steps))
    outlines = [patch.get_data() for patch in ax.patches if not patch.get_fill()]
    assert np.array([o.values - o.baseline for o in outlines]) == approx(heights[[0] * 11])


@pytest.mark.parametrize("highest", [3, 80, 375, 1575, 60_000])
@pytest.mark.parametrize("games_a_score", [1, 10_000])
def test_bins_split_the_integers_evenly_and_at_the_threshold(highest, games_a_score):
    edges, shares = histogram(np.full((1, highest + 1), games_a_score), boundary=63)
    (width,) = set(np.diff(edges))
    assert width % 1 == 0
    assert (edges[0] - 62.5) % width == 0
    assert len(set(shares[0, 1:-1])) == 1
    assert shares.sum() == approx(1)


def test_chances_of_reaching_each_score(trio, drawn):
    (ax,) = drawn(yatzy_sim.plot_score_chances, trio).axes
    for line, rows in zip(ax.lines[::-1], best_first(trio).values(), strict=True):
        scores, chances = line.get_data()
        assert chances == approx([(rows.total >= score).mean() for score in scores])
        assert (chances[0], chances[-1]) == (1, 0)


def ci95_of(values):
    return float(students_t(len(values))) * values.sem() * (1.1 if len(values) < 5 else 1)


def interval_of(share):
    margin = share_ci95(30, 30 * share)
    return np.clip([share - margin, share + margin], 0, 1)


def test_chances_have_whiskers_that_never_share_a_score(crowd, drawn):
    (ax,), bots = (
        drawn(yatzy_sim.plot_score_chances, crowd).axes,
        list(best_first(crowd).values())[:12],
    )
    lines = vertical_whiskers(ax)[::-1]
    for whiskers, rows in zip(lines, bots, strict=True):
        bounds = [interval_of((rows.total >= score).mean()) for score in whiskers[:, 0]]
        assert whiskers[:, 1:] == approx(np.array(bounds), abs=1e-6)
    scores = np.concatenate(lines)[:, 0]
    assert len(set(scores)) == len(scores)
    assert "±19 percentage points" in notes(ax)


def test_boxes_are_differences_from_the_best_bot(trio, drawn):
    (ax,), bots = drawn(yatzy_sim.plot_boxes, trio).axes, best_first(trio).values()
    sources = [*trio.rules.boxes, "bonus", "extra_yatzy"]
    assert [label.get_text() for label in ax.get_xticklabels()] == list(map(box_label, sources))
    means = np.array([rows[sources].mean() for rows in bots])
    assert means.sum(axis=1) == approx([rows.total.mean() for rows in bots])
    assert cells(ax)[0] == approx(means[0])
    assert cells(ax, 1)[1:] == approx(means[1:] - means[0])


def test_a_lone_bot_gets_bars_and_rules_without_a_bonus_get_none(adjusted, drawn):
    (ax,), (rows,) = drawn(yatzy_sim.plot_boxes, adjusted).axes, best_first(adjusted).values()
    boxes = list(adjusted.rules.boxes)
    assert row_names(ax) == list(map(box_label, boxes))
    assert ax.containers[0].datavalues == approx(rows[boxes].mean().to_numpy())


def test_scratches(trio, drawn):
    rates = [(rows[list(trio.rules.boxes)] == 0).mean() for rows in best_first(trio).values()]
    assert cells(drawn(yatzy_sim.plot_scratches, trio).axes[0]) == approx(100 * np.array(rates))


def test_win_chances_compare_every_game_with_every_other(trio, drawn):
    totals = [rows.total.to_numpy() for rows in best_first(trio).values()]
    wins = [[np.nan if a is b else 100 * (a[:, None] > b).mean() for b in totals] for a in totals]
    assert cells(drawn(yatzy_sim.plot_win_chances, trio).axes[0]) == approx(
        np.array(wins), nan_ok=True
    )


def test_convergence(trio, drawn):
    (ax,) = drawn(yatzy_sim.plot_convergence, trio).axes
    bots = list(best_first(trio).values())[::-1]
    for line, whiskers, rows in zip(ax.lines, vertical_whiskers(ax), bots, strict=True):
        games, means = line.get_data()
        assert games[-1] == len(rows)
        assert means == approx(rows.total.expanding().mean().to_numpy()[games.astype(int) - 1])
        for count, *ends in whiskers:
            first = rows.total.iloc[: int(count)]
            assert ends == approx(first.mean() + ci95_of(first) * np.array([-1, 1]))


def test_running_means_carry_over_from_window_to_window():
    scores = pd.Series(np.random.default_rng(0).integers(0, 400, 1000))
    running = RunningMeans(1, len(scores), MeanColumn())
    for window in np.split(scores.to_numpy(), [1, 10, 999]):
        running.add(window[None])
    assert running.means[0] == approx([scores[:games].mean() for games in running.games])
    assert running.ci95[0, 1:] == approx([ci95_of(scores[:n]) for n in running.games[1:]])


def test_tallies_add_up_over_several_windows():
    run = yatzy_sim.tournament(["greedy"], games=130_000, jobs=1)
    (rows,), tally = best_first(run).values(), tallies(run, shown_entrants(run))
    assert tally.source_means[0] == approx(rows[tally.sources].mean().to_numpy())
    assert tally.upper_counts[0].tolist() == np.bincount(rows.upper_total).tolist()


def test_win_shares_overall_and_by_seat(table, drawn):
    rows = pd.read_parquet(table.path / "games")
    won = rows.total == rows.groupby("game").total.transform("max")
    rows["share"] = won / won.groupby(rows.game).transform("sum")
    order = rows.groupby("player").share.mean().sort_values(ascending=False).index
    groups = []
    for player in order:
        own = rows[rows.player == player]
        groups += [own.share, *(seat.share for _, seat in own.groupby("seat"))]

    (ax,) = drawn(yatzy_sim.plot_win_shares, table).axes
    names = ["greedy #1", "greedy:face_ties=high", "greedy #2"]
    assert row_names(ax) == [names[player] for player in order]
    bars = [bar.datavalues[0] for bar in ax.containers if isinstance(bar, BarContainer)]
    spans = [np.ptp(whisker(bar)) for bar in ax.containers if isinstance(bar, ErrorbarContainer)]
    assert bars == approx([shares.mean() for shares in groups])
    assert spans == approx(
        [2 * share_ci95(len(shares), shares.sum(), (shares**2).sum()) for shares in groups]
    )
    totals = rows.groupby("player").total.mean()[order]
    assert tallies(table, shown_entrants(table)).source_means.sum(axis=1) == approx(
        totals.to_numpy()
    )


def test_a_sweep_s_cells_are_means_with_a_ring_for_each_close_call(swept, drawn):
    bots, grid = best_first(swept), sweep_grid(swept)
    (ax,), best = drawn(yatzy_sim.plot_sweep, swept).axes, next(iter(bots.values()))
    texts = np.reshape([text.get_text() for text in ax.texts], grid.means.shape)
    assert (grid.across, grid.columns) == ("pace", ["0.0", "1.0", "2.0"])
    for record in swept.manifest.strategies:
        row = grid.rows.index((str(record.parameters["patience"]), str(record.parameters["reach"])))
        cell, rows = (row, int(record.parameters["pace"])), bots[record.name]
        lead, margin = paired(best, rows)
        assert cells(ax)[cell] == approx(rows.total.mean())
        assert float(texts[cell].lstrip("○")) == approx(rows.total.mean(), abs=0.051)
        assert ("○" in texts[cell]) == (rows is not best and lead <= margin)
        assert (ax.patches[0].get_xy() == cell[::-1]) == (rows is best)
    assert 0 < grid.too_close.sum() < grid.means.size - 1


def test_a_heat_map_with_no_room_for_figures_keeps_its_rings(swept, monkeypatch):
    monkeypatch.setattr("yatzy_sim.report.canvas.plot_width", lambda ax: 5)
    (ax,) = yatzy_sim.plot_sweep(swept).axes
    rings = ax.lines[0].get_xydata()[:, ::-1] - 0.5
    assert not ax.texts and rings.tolist() == np.argwhere(sweep_grid(swept).too_close).tolist()


def test_a_small_sweep_s_whiskers_are_paired_with_its_best_point(small_sweep, drawn):
    (ax,), bots = drawn(yatzy_sim.plot_sweep, small_sweep).axes, best_first(small_sweep)
    best, points, close = next(iter(bots.values())), {}, set()
    for record in small_sweep.manifest.strategies:
        shift = 0.04 if record.parameters["box_ties"] == "last" else -0.04
        x, rows = (record.parameters["face_ties"] == "high") + shift, bots[record.name]
        if rows is not best:
            lead, margin = paired(best, rows)
            points[x] = rows.score.mean() - margin, rows.score.mean() + margin
            close |= {x} if lead <= margin else set()
    ends = np.array(sorted(np.concatenate(vertical_whiskers(ax)).tolist()))
    assert ends == approx(np.array([(x, *points[x]) for x in sorted(points)]))
    hollow = [line for line in ax.lines if line.get_markerfacecolor() == "white"]
    assert sorted(x for line in hollow for x in line.get_xdata()) == approx(sorted(close))
    (level,) = (line for line in ax.lines if line.get_linestyle() == "--")
    assert level.get_ydata() == approx([best.score.mean()] * 2)


def test_the_winner_s_fresh_games_are_in_the_notes_and_leave_the_axis_alone(small_sweep):
    run = yatzy_sim.load_run(small_sweep.path)
    run.manifest.sweep.winner.adjusted_mean = 1000.0
    (ax,) = yatzy_sim.plot_sweep(run).axes
    assert "On 200 fresh games it scores 1000" in notes(ax)
    assert ax.get_ylim()[1] < run.manifest.optimum


def test_a_review_s_bars_add_up_to_the_regret_in_the_rows(adjusted, reviewed):
    review = reviewed
    habits, turns, boxes = yatzy_sim.plot_review(review).axes
    by_turn = sum(bars.datavalues for bars in turns.containers)
    assert by_turn == approx(review.by_turn)
    assert by_turn.sum() == approx(adjusted.games().regret.mean(), rel=1e-4)
    by_box = dict(
        zip(map(box_label, row_names(boxes)), boxes.containers[0].datavalues, strict=True)
    )
    assert by_box == approx({box_label(box): loss for box, loss in review.by_box.items()})
    assert habits.containers[0].datavalues == approx([habit.loss for habit in review.worst[:8]])
