"""A run continues from what it has stored, whatever stopped or damaged it."""

import errno
import os
import random
import shutil
import time
from pathlib import Path

import pandas as pd
import pytest
from bot_files import HighDice, before_each_box, divides_by_zero, keep_high
from helpers import SMALL_RULES, parts_of, snapshot, start_command, stored_rows, wait_until

from experiments.soak import soak
from yatzy_sim import InputError, load_run, tournament
from yatzy_sim.store.folder import gaps, joined, shared
from yatzy_sim.strategies import Greedy
from yatzy_sim.support.system import split_command

BOTS = ["greedy", "bonus-pace"]
GAMES = 40_000  # enough for several parts


@pytest.fixture(scope="module")
def played_once(tmp_path_factory):
    return tournament(BOTS, games=GAMES, out=tmp_path_factory.mktemp("resume") / "run").path


@pytest.fixture(scope="module")
def undisturbed(played_once):
    """The rows of a run that nothing interrupted."""
    return stored_rows(played_once)


@pytest.fixture
def finished_run(played_once):
    """Put a copy of that run in the folder "run"."""
    shutil.copytree(played_once, "run")


def test_ranges_against_sets():
    rng = random.Random(0)
    for _ in range(200):
        a, b = ([range(*sorted(rng.sample(range(30), 2))) for _ in range(3)] for _ in "ab")
        assert [game for games in joined(a) for game in games] == sorted(set().union(*a))
        assert set().union(*gaps(a, 20)) == set(range(20)).difference(*a)
        in_both = set().union(*a) & set().union(*b)
        assert set().union(*shared([a, b], 20)) == in_both & set(range(20))


def test_only_what_is_missing_is_played(undisturbed):
    tournament("greedy", games=3_000, out="run")
    before = snapshot("run/games")
    tournament(BOTS[::-1], games=GAMES, out="run")
    assert before.items() <= snapshot("run/games").items()
    pd.testing.assert_frame_equal(stored_rows("run"), undisturbed)

    finished = snapshot("run")
    assert tournament(BOTS, games=10, out="run").summary()["games"].tolist() == [GAMES] * 2
    assert snapshot("run") == finished


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["tournament", "x=greedy", "--seed", 1], "its seed is 0, not 1"),
        (["tournament", "x=greedy", "--rules", "forced"], "in forced_order, bonus.threshold"),
        (["tournament", "x=greedy", "--luck-adjust"], "without --luck-adjust"),
        (["tournament", "x=bonus-pace"], "x has changed"),
        (["tournament", "x=greedy:box_ties=first"], "box_ties=last, not first"),
        (["match", "x=greedy", "greedy"], "it is a tournament, not a match"),
    ],
)
def test_another_run_is_refused(cli, words, expected):
    tournament("x=greedy", games=10, out="run")
    before = snapshot("run")
    assert expected in cli(*words, "-n", 20, "--out", "run", status=2).stderr
    assert snapshot("run") == before


@pytest.mark.parametrize("changed", ["bot.py", "helpers.py", "weights.txt"])
def test_a_changed_plugin_is_refused(write, changed):
    def with_a_module_and_weights():
        import helpers  # noqa: F401

        class KeepHigh(HighDice):
            weights: Path = Path("weights.txt")

    write("helpers.py", "")
    write("weights.txt", "")
    bot = write("bot.py", with_a_module_and_weights)
    tournament(bot, games=1, out="run")
    write("unrelated.py", "")
    assert tournament(bot, games=2, out="run").finished
    write(changed, Path(changed).read_text() + "\nCHANGED = 1")
    with pytest.raises(InputError, match="keep-high has changed"):
        tournament(bot, games=3, out="run")


def test_a_bot_that_stored_nothing_may_be_fixed(cli, write):
    cli("tournament", "greedy", write("bot.py", divides_by_zero), "-n", 9, "--out", "run", status=1)
    with pytest.warns(UserWarning, match="keep-high is missing games 0 to 8"):
        assert load_run("run").summary()["games"].tolist() == [9]
    assert tournament(["greedy", write("bot.py", keep_high)], games=9, out="run").finished


def cut_off_the_end(data):
    return data[:-100]


def overwrite_two_bytes(data):
    return data[:500] + b"?!" + data[502:]


@pytest.mark.parametrize("damage", [cut_off_the_end, overwrite_two_bytes])
def test_a_damaged_part_is_noticed_and_replayed(cli, finished_run, undisturbed, damage):
    part = parts_of("run")[1]
    part.write_bytes(damage(part.read_bytes()))
    with pytest.raises(InputError, match=f"{part.name} is damaged") as error:
        load_run("run")
    suggested = str(error.value).partition("by: yatzy-sim")[2]
    assert "played again" in cli(*split_command(suggested)).stderr
    pd.testing.assert_frame_equal(stored_rows("run"), undisturbed)


def test_a_deleted_part_leaves_an_unfinished_run(finished_run, undisturbed):
    parts_of("run")[0].unlink()
    with pytest.warns(UserWarning, match="unfinished: greedy is missing games 0 to 1,023"):
        run = load_run("run")
    common = undisturbed.query("game >= 1024").groupby("strategy")["total"].mean()
    assert run.summary()["mean"].tolist() == pytest.approx(common[BOTS].tolist())
    assert "unfinished" in str(run) and not run.as_dict()["finished"]
    tournament(BOTS, games=GAMES, out="run")
    pd.testing.assert_frame_equal(stored_rows("run"), undisturbed)


def test_a_full_disk_loses_nothing(cli, monkeypatch, undisturbed):
    def fill_up(handle):
        if len(parts_of("run")) >= 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as full:
        full.setattr(os, "fsync", fill_up)
        message = cli("tournament", *BOTS, "-n", GAMES, "--out", "run", status=2).stderr
    assert "No space left on device" in message and "To continue: yatzy-sim tournament" in message
    assert 0 < len(stored_rows("run")) < 2 * GAMES and not list(Path("run").glob(".draft*"))
    tournament(BOTS, games=GAMES, out="run")
    pd.testing.assert_frame_equal(stored_rows("run"), undisturbed)


@pytest.mark.slow
def test_a_second_writer_is_turned_away(cli, write):
    def wait_for_go(view):
        while not Path("go").exists():
            time.sleep(0.01)

    bot = write("bot.py", before_each_box(wait_for_go))
    with start_command("tournament", bot, "-n", 5, "--out", "run") as first:
        wait_until(Path("run/run.json").exists)
        message = cli("tournament", "greedy", "--out", "run", status=2).stderr
        Path("go").touch()
        assert first.wait() == 0
    assert "Another command is writing to run" in message
    assert stored_rows("run")["game"].tolist() == [0, 1, 2, 3, 4]


@pytest.mark.slow
def test_a_run_survives_being_killed_at_random_moments(tmp_path):
    outcome = soak(tmp_path, kills=4, games_a_kill=2_000)
    assert outcome.identical and outcome.kills == 4


def test_a_run_opens_after_its_rules_file_has_gone(write):
    rules = write("house.toml", 'extends = "yacht"\n[boxes.yatzy]\npoints = 77')
    expected = tournament("greedy", games=100, rules=rules, out="run")
    Path(rules).unlink()
    assert load_run("run").rules == expected.rules and str(load_run("run")) == str(expected)


def test_an_unfinished_run_plays_nothing_if_it_has_the_games_asked_for():
    tournament("greedy", games=GAMES, out="run")
    parts_of("run")[-1].unlink()
    before = parts_of("run")
    with pytest.warns(UserWarning, match="unfinished"):
        tournament("greedy", games=1_000, out="run")
    assert parts_of("run") == before


def test_a_plugin_and_its_weights_may_move(write):
    def bot():
        class KeepHigh(HighDice):
            weights: Path = Path(__file__).with_name("weights.txt")

    write("a/weights.txt", "1")
    write("a/bot.py", bot)
    tournament("a/bot.py", games=1, out="run")
    Path("a").rename("b")
    assert tournament("b/bot.py", games=2, out="run").finished


def test_a_sweep_can_only_grow(cli):
    def sweep(values, status=0):
        words = ["bonus-pace", "--param", f"pace={values}", "-n", 200, "--out", "run"]
        return cli("sweep", *words, status=status)

    sweep("0,3")
    assert "can only grow" in sweep("0,1", status=2).stderr
    assert "it is a sweep" in cli("tournament", "greedy", "--out", "run", status=2).stderr
    assert "(pace=3.0)" in sweep("0,3,0.01").stdout


def test_with_no_bots_named_a_run_continues_as_it_is(cli, write):
    bots = {"a:b": write("bot.py", keep_high), "old": "greedy:face_ties=high"}
    settings = {"seed": 7, "rules": write("small.toml", SMALL_RULES), "luck_adjust": True}
    tournament(bots, games=50, out="run", **settings)
    parts_of("run")[0].unlink()
    cli("tournament", "--out", "run")
    summary = load_run("run").summary()
    assert summary[["name", "games"]].values.tolist() == [["a:b", 50], ["old", 50]]
    assert "its seed is 7, not 0" in cli("tournament", "--out", "run", "--seed", 0, status=2).stderr
    tournament(out="run", games=60)
    expected = tournament(bots, games=60, **settings)
    pd.testing.assert_frame_equal(stored_rows("run"), stored_rows(expected.path))


def test_a_run_that_cannot_be_continued_from_its_folder_says_how(cli):
    class Mine(Greedy):
        pass

    tournament(Mine, games=5, out="run")
    assert tournament(out="run").summary()["games"].tolist() == [5]
    assert "as an object from Python" in cli("tournament", "--out", "run", "-n", 6, status=2).stderr
    cli("match", "greedy", "greedy", "-n", 2, "--out", "table")
    assert "yatzy-sim match greedy greedy" in cli("tournament", "--out", "table", status=2).stderr
