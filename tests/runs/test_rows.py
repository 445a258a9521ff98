"""The rows that a run stores, and the sizes of the chunks in which it plays them."""

import json
import os
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import oracle
import pandas as pd
import pytest
from bot_files import keep_high
from helpers import UNDER_WINE, run_command, stored_rows

from yatzy_sim import BatchStrategy, InputError, best_boxes, load_rules, tournament
from yatzy_sim.lineup.entering import enter
from yatzy_sim.plugins.sources import Command
from yatzy_sim.workers.context import Setup
from yatzy_sim.workers.jobs import Chunking, Work, _Backlog


def gambler():
    class Gambler(BatchStrategy):
        def choose_holds(self, views):
            return views.random(5) < 0.5

        def choose_boxes(self, views):
            return best_boxes(views, 30 * views.random(15))


def test_the_rows_do_not_depend_on_the_jobs_or_the_order_of_the_bots(write):
    bots = ["greedy", "random", write("gambler.py", gambler)]
    tournament(bots, games=1_500, jobs=1, out="a")
    tournament(bots[::-1], games=1_500, jobs=3, out="b")
    pd.testing.assert_frame_equal(stored_rows("a"), stored_rows("b"))


@pytest.mark.slow
def test_a_seed_gives_the_same_rows_however_it_is_played(write):
    bots = ["greedy", "optimal", "random", write("gambler.py", gambler)]
    for out, words, hash_seed in (
        ("a", [*bots, "-n", 1500, "-j", 1], "1"),
        ("b", ["bonus-pace", *reversed(bots), "-n", 2500, "-j", 3], "2"),
    ):
        result = run_command(
            "tournament", *words, "--out", out, env=os.environ | {"PYTHONHASHSEED": hash_seed}
        )
        assert result.returncode == 0, result.stderr
    longer = stored_rows("b").query("game < 1500 and strategy != 'bonus-pace'")
    pd.testing.assert_frame_equal(stored_rows("a"), longer.reset_index(drop=True))


def test_seeds_differ_and_zero_is_one_of_them():
    zero, again, one = (tournament("greedy", games=50, seed=seed).games() for seed in (0, 0, 1))
    assert zero.equals(again) and not zero.equals(one)


def test_the_stored_rows_are_the_oracles(write):
    run = tournament("007=" + write("bot.py", keep_high), games=30, seed=5, rules="yahtzee")
    rules = load_rules("yahtzee")

    def hold(turn, dice, rolls_left):
        return [die for die in dice if die >= 5]

    def box(turn, dice, options):
        return max(options, key=options.get)

    rows = pd.read_parquet(run.path / "games")
    assert rows.to_dict("records") == [
        {"strategy": "007", "game": game, **oracle.play(rules.as_dict(), hold, box, 5, game)[1]}
        for game in range(30)
    ]
    first_columns = ["strategy", "game", "total", "upper_total", "bonus"]
    assert list(rows) == [*first_columns, *rules.boxes, "extra_yatzy"]
    assert all(kind.kind == "i" and kind.itemsize >= 2 for kind in rows.dtypes[1:])
    pd.testing.assert_frame_equal(rows, run.games())


@pytest.mark.skipif(UNDER_WINE, reason="DuckDB needs the driver that .ci/wine turns off in Wine")
def test_duckdb_reads_a_run():
    run = tournament(["greedy", "bonus-pace"], games=3_000, out="run")
    means = duckdb.sql(
        "select strategy, avg(total) from 'run/games/*/*.parquet' group by 1"
    ).fetchall()
    assert dict(means) == pytest.approx(dict(run.summary()[["name", "mean"]].to_numpy()))


def test_the_manifest_describes_the_run():
    tournament("greedy:box_ties=first", games=5, seed=3, out="run")
    manifest = json.loads(Path("run/run.json").read_text())
    assert (manifest["format_version"], manifest["seed"], manifest["games"]) == (4, 3, 5)
    assert manifest["rules"] == load_rules().as_dict() and "yatzy-sim" in manifest["versions"]
    (record,) = manifest["strategies"]
    assert record["parameters"] == {"face_ties": "low", "box_ties": "first"}
    assert record["identity"] == "Greedy revision 1"


def chunk_seconds(games, seconds_for, batch=0):
    """The seconds that each chunk of a user's bot takes. With a `batch` size it is a batch bot."""
    entrant = enter("greedy" if batch else "random")
    description = replace(entrant.description, batch_size=batch)
    entrant = replace(entrant, description=description, source=Command(folder=Path(), words=()))
    backlog = _Backlog(Work((0,), [range(games)]), Setup(load_rules(), 0, (entrant,)), Chunking())
    seconds = []
    while backlog.waiting:
        size = len(backlog.take(2))
        seconds.append(seconds_for(size))
        backlog.learn(size, seconds[-1])
    return np.array(seconds)


@pytest.mark.parametrize("seconds_a_game", [1e-4, 0.01, 0.7])
def test_a_chunk_takes_two_seconds_at_most(seconds_a_game):
    assert chunk_seconds(5_000, lambda size: size * seconds_a_game).max() <= 2


def test_fast_bots_get_few_chunks():
    assert len(chunk_seconds(10_000_000, lambda size: size * 1e-6)) < 20


@pytest.mark.parametrize("batch", [0, 1])
@pytest.mark.parametrize("cost", [1.1, 3])
def test_a_bot_with_a_large_cost_per_chunk_still_gets_large_chunks(batch, cost):
    assert len(chunk_seconds(100_000, lambda size: cost + size * 1e-4, batch=batch)) < 25


def test_a_batch_bot_whose_games_share_work_gets_whole_batches():
    """A chunk of two seconds would hold 2,500 games, and each would take ten times as long."""
    seconds = chunk_seconds(2_400_000, lambda size: 0.04 * size**0.5, batch=240_000)
    assert seconds.sum() < 1.5 * 10 * 0.04 * 240_000**0.5 and seconds.max() <= 60


def test_a_batch_bot_that_gains_nothing_from_size_keeps_short_chunks():
    seconds = chunk_seconds(500_000, lambda size: 0.01 + size / 2_000, batch=60_000)
    assert np.count_nonzero(seconds > 2.1) <= 1


def test_an_unknown_column_is_refused():
    with pytest.raises(InputError, match=r"Unknown column 'totl'\. Did you mean 'total'"):
        tournament("greedy", games=2).games(["game", "totl"])
