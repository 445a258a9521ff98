"""Matches, leagues and sweeps with the luck taken out of the wins."""

import itertools
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bot_files import HighDice, before_each_hold, divides_by_zero, holding_from, keep_high
from helpers import NO_VALUES, SMALL_RULES, parts_of, slow_case, snapshot, stored_rows
from hypothesis import given, settings
from pytest import approx
from random_rules import small_rules

from yatzy_sim import (
    InputError,
    StrategyError,
    evaluate,
    exact,
    league,
    load_run,
    match,
    replay,
    rerun,
    solve,
    sweep,
    tune,
    write_csv,
)
from yatzy_sim.runs.league_standings import load_league


@pytest.fixture
def rules(write):
    return write("small.toml", SMALL_RULES)


def exact_shares(bots, rules):
    """The true shares of bots that ignore each other, from their exact score distributions."""
    chances = [exact(bot, rules=rules).distribution for bot in bots]
    shares = np.zeros(len(bots))
    for top in {score for one in chances for score in one}:
        below = np.array([sum(one[score] for score in one if score < top) for one in chances])
        at = np.array([one.get(top, 0) for one in chances])
        for winners in map(np.array, itertools.product([0, 1], repeat=len(bots))):
            shares += np.where(winners, at, below).prod() * winners / max(winners.sum(), 1)
    return shares


@pytest.mark.parametrize(
    "bots",
    [
        ["optimal", "greedy"],
        ["greedy", "bonus-pace", "optimal"],
        slow_case(["optimal", "greedy", "bonus-pace", "optimal", "greedy:face_ties=high", "par"]),
    ],
)
def test_the_adjusted_shares_are_the_exact_ones(bots, rules):
    run = match(bots, games=60_000, rules=rules, luck_adjust=True)
    players = run.summary()
    errors = np.abs(players["adjusted_win_share"] - exact_shares(bots, rules))
    assert (errors < 1.7 * players["adjusted_ci95"]).all()
    assert (players["adjusted_ci95"] < 0.8 * players["ci95"]).all()
    assert run.games().groupby("game")["adjusted_win_share"].sum().to_numpy() == approx(1)


def test_bots_that_play_for_the_win_get_the_share_of_the_exact_game(rules):
    player, _ = match(["to-win"] * 2, games=40_000, rules=rules, luck_adjust=True).as_dict()[
        "players"
    ]
    first = player["by_seat"][0]
    assert first["adjusted_win_share"] == approx(solve(rules, players=2).win, abs=0.001)
    assert first["adjusted_ci95"] < 0.001 < first["ci95"] / 5


@settings(max_examples=12)
@given(small_rules())
@pytest.mark.slow
def test_the_luck_averages_zero_under_any_rules(rules):
    rows = match(["random", "bonus-pace"], games=4000, rules=rules, luck_adjust=True).games()
    totals = rows["total"].to_numpy().reshape(-1, 2)
    luck = (np.sign(totals[:, 0] - totals[:, 1]) + 1) / 2 - rows["adjusted_win_share"][::2]
    assert abs(luck.mean()) <= 4 * luck.std() / len(luck) ** 0.5 + 1e-6


@pytest.mark.parametrize(
    ("bots", "least_factor"), [slow_case(["to-win", "optimal"], 60), (["greedy", "optimal"], 1.5)]
)
def test_it_saves_games_in_a_close_match_and_in_a_one_sided_one(bots, least_factor):
    player = match(bots, games=4000, luck_adjust=True).summary().iloc[0]
    assert (player.ci95 / player.adjusted_ci95) ** 2 > least_factor


@pytest.mark.slow
def test_a_match_continues_to_the_same_rows_and_does_not_mix(cli, write, rules):
    bots, options = [write("bot.py", keep_high), "to-win"], {"rules": rules, "luck_adjust": True}
    match(bots, games=21, out="run", jobs=1, **options)
    parts_of("run")[0].unlink()
    with pytest.warns(UserWarning, match="--luck-adjust --out run"):
        load_run("run")
    run = match(bots, games=60, out="run", **options)
    afresh = match(bots, games=60, **options)
    pd.testing.assert_frame_equal(stored_rows("run"), stored_rows(afresh.path))
    plain = match(bots, games=60, rules=rules)
    assert stored_rows(plain.path).equals(stored_rows("run").drop(columns="adjusted_win_share"))
    assert "adjusted_win_share" not in plain.summary() and "luck-adjusted" in str(run)
    with pytest.raises(InputError, match="played with --luck-adjust"):
        match(bots, games=80, rules=rules, out="run")
    assert rerun("run").run.as_dict()["players"][1]["adjusted_win_share"] > 0.5
    assert len(replay("run", worst=2).games) == 2


def test_a_failure_is_shown_in_a_game_of_the_match(write, rules):
    bot = write("bot.py", divides_by_zero)
    with pytest.raises(StrategyError, match=r"--game \d "):
        match([bot, "greedy"], games=10, rules=rules, luck_adjust=True, out="run")


def test_a_league_is_rated_by_the_adjusted_shares(rules):
    bots, options = ["optimal", "to-win", "greedy"], {"games": 2000, "rules": rules}
    plain, adjusted = league(bots, **options), league(bots, luck_adjust=True, out="l", **options)
    for before, after in zip(plain.strategies, adjusted.strategies, strict=True):
        assert after.ci95 < before.ci95
    for pair in adjusted.pairs:
        assert pair.win_share == load_run(Path("l", pair.run)).summary()["adjusted_win_share"][0]
    assert load_league(Path("l")).as_dict()["luck_adjusted"] and "luck-adjusted" in str(adjusted)
    assert rerun("l").run.strategies == adjusted.strategies
    with pytest.raises(InputError, match="was played with --luck-adjust"):
        league(bots, out="l", **options)


@pytest.mark.slow
def test_a_sweep_ranks_by_wins_and_grows_reports_and_plays_again(cli, write, rules):
    bot, against = write("bot.py", keep_high), ["bot.py", "greedy"]
    options = {"against": against, "games": 90, "rules": rules}
    sweep(bot, {"threshold": [1, 6]}, out="run", **options)
    run = sweep(bot, {"threshold": [1, 5, 6]}, out="run", **options)
    printed = run.as_dict()
    assert (printed["measure"], printed["against"]) == ("win", ["keep-high (opponent 1)", "greedy"])
    shares = run.summary().set_index("name")["mean"]
    assert shares.is_monotonic_decreasing and len(shares) == 3
    assert shares["keep-high:threshold=6"] == approx(evaluate(f"{bot}:threshold=6", **options).mean)
    winner = evaluate(
        f"{bot}:threshold={printed['winner']['values']['threshold']}", seed=1, **options
    )
    assert (printed["winner"]["mean"], printed["winner"]["ci95"]) == approx(
        (winner.mean, winner.ci95)
    )
    pair = printed["pairs"][0]
    assert pair["difference"] == approx(shares[pair["a"]] - shares[pair["b"]])

    again = json.loads(cli(*shlex.split(run.manifest.command(Path("new")))[1:], "--json").stdout)
    assert again["winner"]["mean"] == approx(winner.mean)
    assert rerun("run").same and len(replay("run", game=3).names) == 3
    assert (
        evaluate("run@keep-high (opponent 1)", 9, rules=rules).mean
        == evaluate(bot, 9, 0, rules).mean
    )
    cli("report", "run", "--format", "svg")
    assert "share of the win (%)" in Path("run/charts/sweep.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("against", "reason"),
    [([], "played against other"), (["greedy"], "against other"), (["other=x.py"], "has changed")],
)
def test_a_sweep_does_not_continue_against_another_opponent(write, rules, against, reason):
    options = {"rules": rules, "out": "run", "grid": {"face_ties": ["low", "high"]}}
    sweep("greedy", against=["other=" + write("x.py", holding_from(5))], games=20, **options)
    write("x.py", holding_from(3))
    before = snapshot("run")
    with pytest.raises(InputError, match=reason):
        sweep("greedy", against=against, games=40, **options)
    assert snapshot("run") == before


@pytest.mark.slow
def test_a_sweep_of_objects_keeps_no_code_and_counts_plain_wins_without_a_table():
    against = [HighDice(threshold=1)]
    run = sweep(HighDice, {"threshold": [2, 5]}, against=against, games=40, rules=NO_VALUES)
    assert not run.manifest.luck_adjust and "adjusted_mean" not in run.summary()
    assert run.summary()["name"][0] == "high-dice" and run.summary()["mean"][0] > 0.8


def test_a_sweep_starts_again_once_the_games_of_a_changed_opponent_are_deleted(write, rules):
    options = {"rules": rules, "out": "run", "games": 20, "against": ["x.py"]}
    write("x.py", holding_from(5))
    sweep("greedy", {"face_ties": ["low"]}, **options)
    write("x.py", holding_from(3))
    with pytest.raises(InputError, match=r"its games are in games/\*"):
        sweep("greedy", {"face_ties": ["low"]}, **options)
    shutil.rmtree("run/games")
    run = sweep("greedy", {"face_ties": ["low"]}, **options)
    (row,) = pd.read_csv(write_csv(run, "wins.csv")).itertuples()
    assert run.finished and row.measure == "win" and row.win_share < 1 < row.mean_score


def test_the_folder_of_a_refused_sweep_takes_the_sweep_with_opponents(write, rules):
    def look(view):
        assert len(view.opponents) < 2

    bot, options = write("bot.py", before_each_hold(look)), {"rules": rules, "out": "run"}
    with pytest.raises(InputError, match="--against optimal"):
        sweep(bot, {"threshold": [5]}, games=9, **options)
    assert sweep(bot, {"threshold": [5]}, games=9, against=["optimal"], **options).finished


@pytest.mark.parametrize("tool", [sweep, tune])
def test_work_that_was_begun_without_a_table_continues_without_it(rules, monkeypatch, tool):
    options = {"against": ["random"], "rules": rules, "out": "run", "games": 20}
    options |= {"trials": 2} if tool is tune else {}
    with monkeypatch.context() as patch:
        patch.setattr(f"{tool.__module__}.values_if_any", lambda *arguments: None)
        before = tool("greedy", {"face_ties": ["low", "high"]}, **options)
    assert str(tool("greedy", {"face_ties": ["low", "high"]}, **options)) == str(before)
