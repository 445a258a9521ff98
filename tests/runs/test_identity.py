"""A changed bot never continues a run, and an unchanged one always does."""

import importlib
import json
import os
import random
import runpy
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from bot_files import (
    HighDice,
    before_each_box,
    before_each_hold,
    hold_from,
    hold_from_in_game_0,
    on_import,
)
from helpers import ROOT, link, run_script, slow_case, snapshot

from yatzy_sim import InputError, load_run, moves, tournament, tune


def assert_refused_naming(file, bot, games=200):
    before = snapshot("run")
    with pytest.raises(InputError, match=f"has changed.*{file}"):
        tournament(bot, games=games, out="run")
    assert snapshot("run") == before


def is_first_roll_of_game_0(view):
    return view.turn == 1 and view.dice == (2, 3, 4, 4, 5)


def import_from_another_folder():
    sys.path.insert(0, "far")
    import tuning  # noqa: F401


def import_a_computed_name():
    importlib.import_module("tun" + "ing")


def run_a_file():
    runpy.run_path("far/tuning.py")


def read_a_file():
    Path("far/notes.txt").read_text()


def import_rarely(view):
    if is_first_roll_of_game_0(view):
        import tuning  # noqa: F401


def open_a_file_rarely(view):
    if is_first_roll_of_game_0(view):
        os.open("far/notes.txt", os.O_RDONLY)


@pytest.mark.parametrize(
    ("when", "action", "file"),
    [
        (on_import, import_from_another_folder, "far/tuning.py"),
        slow_case(on_import, import_a_computed_name, "bots/tuning.py"),
        slow_case(on_import, run_a_file, "far/tuning.py"),
        (on_import, read_a_file, "far/notes.txt"),
        slow_case(before_each_hold, import_rarely, "bots/tuning.py"),
        (before_each_hold, open_a_file_rarely, "far/notes.txt"),
    ],
)
def test_every_file_that_a_bot_uses_counts(write, when, action, file):
    """The edit changes no move, so only the file's hash can reveal it."""
    write(file, "A = 1")
    bot = write("bots/bot.py", when(action))
    tournament(bot, games=100, out="run")
    write("bots/unused.py", "")
    assert tournament(bot, games=110, out="run").finished
    write(file, "A = 2")
    assert_refused_naming(Path(file).name, bot)


@pytest.mark.parametrize("change", ["content", "target"])
def test_files_count_through_links(write, change):
    def read_weights():
        Path("bots/data/w.txt").read_text()

    write("a/w.txt", "1")
    write("b/w.txt", "2")
    bot = write("bots/bot.py", on_import(read_weights))
    link("bots/data", Path("../a"))
    tournament(bot, games=2, out="run")
    if change == "content":
        write("a/w.txt", "3")
    else:
        Path("bots/data").unlink()
        link("bots/data", Path("../b"))
    assert_refused_naming("w.txt", bot)


def test_a_file_that_appears_or_goes(write):
    def bot():
        lowest = 5 - len([path.read_text() for path in Path().glob("*.cfg")])

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from_in_game_0(lowest, view)

    write("a.cfg", "a")
    tournament(write("bot.py", bot), games=60, out="run")
    write("b.cfg", "b")
    assert_refused_naming("b.cfg", "bot.py")
    for name in ("a.cfg", "b.cfg"):
        Path(name).unlink()
    assert_refused_naming("plays its stored games differently", "bot.py")


def read_with_pyarrow():
    import pyarrow

    return int(pyarrow.OSFile("data/w.bin").read())


def read_with_sqlite():
    with closing(sqlite3.connect("data/w.bin")) as database:
        return database.execute("pragma user_version").fetchone()[0]


def read_for_writing_too():
    with Path("data/w.bin").open("r+") as file:
        return int(file.read())


def look_at_the_size():
    return Path("data/w.bin").stat().st_size


def make_and_read():
    if not (file := Path("data/w.bin")).exists():
        file.write_text("5")
    return int(file.read_text())


@pytest.mark.parametrize(
    "read",
    [
        read_with_pyarrow,
        read_with_sqlite,
        slow_case(read_for_writing_too),
        slow_case(look_at_the_size),
        make_and_read,
    ],
)
def test_a_change_that_no_hash_shows_is_found_in_one_game(write, monkeypatch, read):
    def bot():
        lowest = read()

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from_in_game_0(lowest, view)

    def store(lowest):
        if read is read_with_sqlite:
            with closing(sqlite3.connect("data/w.bin")) as database:
                database.execute(f"pragma user_version = {lowest}")
        else:
            write("data/w.bin", str(lowest).zfill(lowest))

    Path("data").mkdir()
    if read is not make_and_read:
        store(5)
    for games in (50, 60):
        tournament(write("bots/bot.py", bot), games=games, out="run")
    store(1)
    monkeypatch.setattr("yatzy_sim.runs.resume.CHECK_SECONDS", 0)  # as if the run were very long
    assert_refused_naming("plays its stored games differently", "bots/bot.py")


def test_a_change_far_from_the_bot_is_found_before_games_are_added(write, monkeypatch):
    def bot():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from_in_game_0(int(os.environ["LOWEST"]), view)

    monkeypatch.setenv("LOWEST", "5")
    tournament(write("bot.py", bot), games=60, out="run")
    monkeypatch.setenv("LOWEST", "1")
    assert_refused_naming("plays its stored games differently", "bot.py")


def test_a_bot_that_is_seldom_random_is_not_taken_for_another(write):
    def bot():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                with Path("calls.txt").open("a") as file:
                    is_first = view.turn == 1 and view.dice == (2, 3, 4, 4, 5)
                    calls = file.tell() + file.write("." * is_first)
                return hold_from_in_game_0([5, 1, 4][calls % 3], view)

    tournament(write("bot.py", bot), games=60, out="run")
    assert tournament("bot.py", games=61, out="run").finished


def test_all_games_are_played_again_only_if_there_is_a_doubt(write, caplog):
    def keep_a_log(view):
        with Path("turns.txt").open("a") as log:
            log.write(".")

    bot = write("bot.py", before_each_box(keep_a_log))
    tournament(bot, games=20, out="run")
    write("other_bot.py", "")
    assert tournament(bot, games=21, out="run").finished and "again" not in caplog.text
    write("notes.txt", "")
    assert tournament(bot, games=22, out="run").finished
    assert tournament(bot, games=23, out="run").finished
    assert caplog.text.count("again") == caplog.text.count("Playing the 21 stored games of") == 1


@pytest.mark.slow
def test_a_tuning_finds_a_change_that_no_hash_shows(write):
    def bot():
        lowest = read_with_pyarrow()

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from_in_game_0(lowest, view)

    write("data/w.bin", "5")
    tune(write("bot.py", bot), trials=2, games=60, out="run")
    write("notes.txt", "")
    assert tune("bot.py", trials=3, games=60, out="run").trials == 3
    write("data/w.bin", "1")
    with pytest.raises(InputError, match="keep-high has changed"):
        tune("bot.py", trials=4, games=60, out="run")


@pytest.mark.filterwarnings("ignore:.*does not repeat")
def test_a_bot_that_does_not_repeat_is_known_by_its_mean(write):
    def bot():
        lowest = read_with_pyarrow()

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return [] if random.random() < 0.1 else hold_from(lowest, view)

    write("data/w.bin", "5")
    tournament(write("bot.py", bot), games=100, out="run")
    write("notes.txt", "")
    assert tournament("bot.py", games=110, out="run").finished
    write("data/w.bin", "1")
    assert_refused_naming("plays its stored games differently", "bot.py")


def test_what_a_bot_writes_is_not_part_of_it(write):
    def keep_a_cache_and_a_log():
        cache = Path("table.cache")
        if cache.exists():
            cache.read_text()
        else:
            cache.write_text("5")
        with Path("bot.log").open("a") as log:
            log.write("loaded")

    bot = write("bot.py", on_import(keep_a_cache_and_a_log))
    for games in (2, 4, 6):
        assert tournament(bot, games=games, out="run").finished
        if games == 4:
            Path("table.cache").unlink()


def log_to_a_file_that_it_also_reads(open_log):
    with Path("count.txt").open("r+") as file:
        file.read()
        file.write(".")


def log_to_a_database(open_log):
    sqlite3.connect("log.db").execute(f"pragma user_version = {os.getpid()}")


def log_to_a_file_that_stays_open(open_log):
    open_log.write(".")


@pytest.mark.parametrize(
    "log", [log_to_a_file_that_it_also_reads, log_to_a_database, log_to_a_file_that_stays_open]
)
def test_a_bot_may_keep_a_log(write, log):
    def bot():
        open_log = Path("moves.log").open("a")  # noqa: SIM115

        class KeepHigh(HighDice):
            def choose_box(self, view):
                if view.turn == 1:
                    log(open_log)
                return super().choose_box(view)

    write("count.txt", "")
    write("bot.py", bot)
    for games in (3, 6):
        assert tournament("bot.py", games=games, out="run", jobs=1).finished
    if log is log_to_a_file_that_stays_open:
        assert len(Path("moves.log").read_text()) >= 6


def with_a_folder_of_data():
    class KeepHigh(HighDice):
        weights: Path = Path("data")


def test_a_replaced_file_is_a_change_although_a_backup_has_its_old_content(write):
    write("data/best.txt", "1")
    bot = write("bot.py", with_a_folder_of_data)
    tournament(bot, games=2, out="run")
    shutil.copy("data/best.txt", "data/previous.txt")
    write("data/best.txt", "2")
    assert_refused_naming("best.txt", bot)


def test_a_file_of_moves_in_a_folder_of_data_counts_like_any_other(write):
    moves("greedy", games=1, rules="yacht", out="data/moves.parquet")
    bot = write("bot.py", with_a_folder_of_data)
    tournament(bot, games=2, out="run")
    Path("data/moves.parquet").unlink()
    moves("greedy", games=2, rules="yacht", out="data/moves.parquet")
    assert_refused_naming("moves.parquet", bot)


def test_clutter_a_new_name_and_other_line_ends_change_nothing(write):
    write("data/w.txt", "1")
    bot = write("bot.py", with_a_folder_of_data)
    tournament(bot, games=2, out="run")
    write("data/.DS_Store", "clutter")
    Path("mine.py").write_bytes(Path(bot).read_bytes().replace(b"\n", b"\r\n"))
    Path(bot).unlink()
    assert tournament("mine.py", games=4, out="run").finished
    write("data/more.txt", "2")
    assert_refused_naming("more.txt", "mine.py")


# The bots below edit files through the shell, so that the edit does not count as their own writing.


def test_code_may_be_edited_during_a_run(write):
    def bot():
        import tuning

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(tuning.LOWEST, view)

            def choose_box(self, view):
                if view.turn == 15:
                    os.system("echo LOWEST = 1 > tuning.py")
                return super().choose_box(view)

    write("tuning.py", "LOWEST = 5")
    write("bot.py", bot)
    summary = tournament([f"{name}=bot.py" for name in "abcd"], games=2, jobs=1).summary()
    assert summary["mean"].nunique() == 1 and summary["repeatable"].all()


def test_data_may_not_be_edited_during_a_run(write):
    def read_and_edit(view):
        Path("w.txt").read_text()
        os.system("echo 1 > w.txt")

    write("w.txt", "5")
    bot = write("reads.py", before_each_box(read_and_edit))
    with pytest.raises(InputError, match=r"w\.txt changed while keep-high was playing"):
        tournament(bot, games=1, out="run")
    assert not list(Path("run/games").iterdir())


@pytest.fixture
def released(request):
    """Copy a run that an earlier release stored, and its bots, to the working folder."""
    stored = ROOT / "tests" / "stored_runs"
    shutil.copytree(stored / "bots", "bots")
    shutil.copytree(stored / request.param, "run")


@pytest.mark.parametrize("released", ["format-1-file-bot"], indirect=True)
def test_a_changed_bot_does_not_continue_a_run_of_format_1(write, released):
    write("bots/limits.py", "LOWEST = 3")
    with pytest.raises(InputError, match="file-bot has changed"):
        tournament("bots/file_bot.py", games=60, seed=2, out="run")
    write("bots/limits.py", "LOWEST = 4\n")
    tournament("bots/file_bot.py", games=60, seed=2, out="run")
    assert json.loads(Path("run/run.json").read_text())["format_version"] == 4
    assert tournament("bots/file_bot.py", games=70, seed=2, out="run").finished


@pytest.mark.slow
@pytest.mark.parametrize(
    ("released", "script"),
    [
        ("format-1-script-bot", "script.py"),
        ("format-2-script-bot", "script.py"),
        ("tuning-format-1-script-bot", "script_tuning.py"),
    ],
    indirect=["released"],
)
def test_an_object_that_an_earlier_release_stored_continues_unless_it_has_changed(
    write, released, script
):
    source, before = Path("bots", script).read_text(), snapshot("run")
    with pytest.raises(AssertionError, match="-bot has changed"):
        run_script(write("changed.py", source.replace("return max(", "return min(")), 5, "run")
    assert before.items() <= snapshot("run").items()
    run_script(f"bots/{script}", 60 if script == "script.py" else 9, "run")
    if script == "script.py":
        assert len(load_run("run").games()) == 120
    else:
        stored = json.loads(before[Path("run/tune.json")])["trials"]
        now = json.loads(Path("run/tune.json").read_text())["trials"]
        assert now[: len(stored)] == stored != now
