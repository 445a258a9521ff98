"""The figures of tournaments, matches and sweeps."""

import numpy as np
import pytest
from helpers import SMALL_RULES, stored_rows

from yatzy_sim import load_run, match, replay, solve, sweep, tournament
from yatzy_sim.support.statistics import share_ci95, students_t
from yatzy_sim.support.text_tables import interval, percent


def ci95(values):
    return float(students_t(len(values))) * values.std(ddof=1) / len(values) ** 0.5


def test_the_figures_are_those_of_pandas_on_the_rows(write, monkeypatch):
    monkeypatch.setattr("yatzy_sim.store.folder._STRETCH_GAMES", 61_000)
    rules = write("small.toml", SMALL_RULES)
    run = tournament(["greedy", "bonus-pace"], games=130_001, rules=rules, luck_adjust=True)
    rows = dict(list(run.games().set_index("game").groupby("strategy")))
    for figures in run.summary().itertuples():
        games = rows[figures.name]
        total = games["total"]
        assert (figures.mean, figures.ci95, figures.sd) == pytest.approx(
            (total.mean(), ci95(total), total.std())
        )
        assert (figures.games, figures.median) == (130_001, total.median())
        assert (figures.bonus_rate, figures.yatzy_rate) == tuple(
            (games[["bonus", "yatzy"]] > 0).mean()
        )
        adjusted = solve(rules).expected_score - games["regret"]
        assert (figures.adjusted_mean, figures.adjusted_ci95) == pytest.approx(
            (adjusted.mean(), ci95(adjusted)), rel=1e-4
        )
        assert abs(figures.adjusted_mean - figures.mean) < 2 * figures.ci95
    assert figures.name == "bonus-pace" and figures.ci95 > 4 * figures.adjusted_ci95

    (pair,) = run.pairs().itertuples()
    difference = rows[pair.a].select_dtypes("number") - rows[pair.b].select_dtypes("number")
    assert (pair.difference, pair.ci95) == pytest.approx(
        (difference["total"].mean(), ci95(difference["total"])), rel=1e-4
    )
    assert pair.adjusted_difference == pytest.approx(-difference["regret"].mean())
    assert pair.adjusted_ci95 == pytest.approx(ci95(difference["regret"]), rel=1e-4)


@pytest.mark.slow
def test_a_match_that_is_read_in_stretches_has_the_same_figures(monkeypatch):
    run = match(["greedy", "random", "bonus-pace"], games=3_000, rules="yacht", luck_adjust=True)
    whole = str(run), run.standings.score_counts.tolist()
    monkeypatch.setattr("yatzy_sim.store.folder._STRETCH_GAMES", 71)
    again = load_run(run.path)
    assert (str(again), again.standings.score_counts.tolist()) == whole


def test_the_chance_to_win_sets_every_game_against_every_other():
    run = tournament(["greedy", "greedy:face_ties=high"], games=500)
    a, b = run.games()["total"].to_numpy().reshape(2, 500)
    (pair,) = run.pairs().itertuples()
    assert (pair.win, pair.tie) == pytest.approx(
        ((a[:, None] > b).mean(), (a[:, None] == b).mean())
    )


@pytest.mark.parametrize(
    ("value", "half", "text"),
    [
        (248.4412, 0.0755, "248.44 ± 0.08"),
        (248.4412, 0.24, "248.44 ± 0.24"),
        (248.4412, 7.6, "248 ± 8"),
        (-0.001, 0.5, "0.0 ± 0.5"),
        (248.0, None, "248"),
    ],
)
def test_no_more_digits_than_the_interval_supports(value, half, text):
    assert interval(value, half) == text


def test_a_rate_has_the_digits_of_its_sample():
    assert [percent(0.41234, games) for games in (100, 10_000, 10**6)] == ["41%", "41.2%", "41.23%"]


def test_copies_of_a_bot_share_the_wins():
    players = match(["greedy", "greedy"], games=100_000).summary()
    assert players["win_share"].sum() == pytest.approx(1)
    assert abs(players["win_share"][0] - 0.5) < players["ci95"][0]


@pytest.mark.slow
def test_a_match_agrees_with_the_tournaments_chance_to_win():
    bots = ["greedy:face_ties=high", "greedy"]
    (pair,) = tournament(bots, games=400_000, seed=1).pairs().itertuples()
    first = match(bots, games=100_000).summary().iloc[0]
    assert abs(first["win_share"] - pair.win - pair.tie / 2) < 1.5 * first["ci95"]


def test_seats_rotate_ties_split_and_a_game_replays():
    bots = ["greedy", "random", "greedy"]
    match(bots, games=200, out="run")
    run = match(bots, games=601, out="run")
    rows = stored_rows("run").sort_values(["game", "player"])
    assert (rows["seat"] == (rows["player"] + rows["game"]) % 3).all()
    assert rows["strategy"].tolist() == bots * 601
    won = rows["total"] == rows.groupby("game")["total"].transform("max")
    rows["share"] = won / won.groupby(rows["game"]).transform("sum")
    assert (rows["share"] == 0.5).any()
    for player in run.as_dict()["players"]:
        own = rows[rows["player"] == player["player"]]
        assert (player["win_share"], player["ci95"]) == pytest.approx(
            (
                own["share"].mean(),
                share_ci95(len(own), own["share"].sum(), (own["share"] ** 2).sum()).item(),
            )
        )
        by_seat = [seat["win_share"] for seat in player["by_seat"]]
        assert by_seat == pytest.approx(own.groupby("seat")["share"].mean().tolist())
    assert replay(bots, game=413).totals == rows.query("game == 413")["total"].tolist()


def test_a_sweep_ranks_the_grid_and_replays_its_winner_on_fresh_games():
    result = sweep(
        "greedy", {"face_ties": ["low", "high"], "box-ties": ["first", "last"]}, games=2_000
    ).as_dict()
    means = [bot["mean"] for bot in result["strategies"]]
    assert len(means) == 4 and np.all(np.diff(means) < 0)
    winner = result["winner"]
    assert winner["name"] == result["strategies"][0]["name"]
    assert winner["name"] == "greedy:face_ties=high,box_ties=first"
    fresh = tournament(winner["name"], games=2_000, seed=1).summary()["mean"][0]
    assert winner["mean"] == fresh != means[0]
