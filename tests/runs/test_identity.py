"""A changed bot never continues a run, and an unchanged one always does."""

import importlib
import json
import os
import runpy
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from bot_files import HighDice, before_each_box, before_each_hold, hold_from, on_import
from helpers import ROOT, link, run_script, slow_case, snapshot

from yatzy_sim import InputError, load_run, tournament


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
    def read_all_settings(view):
        for path in Path().glob("*.cfg"):
            path.read_text()

    bot = write("bot.py", before_each_box(read_all_settings))
    write("a.cfg", "a")
    tournament(bot, games=2, out="run")
    write("b.cfg", "b")
    assert_refused_naming("b.cfg", bot)
    for name in ("a.cfg", "b.cfg"):
        Path(name).unlink()
    assert_refused_naming("a.cfg", bot)


def test_a_database(write):
    def store(value):
        with closing(sqlite3.connect("book.db")) as database:
            database.execute(f"pragma user_version = {value}")

    def connect():
        sqlite3.connect("book.db")

    bot = write("bot.py", on_import(connect))
    store(1)
    tournament(bot, games=2, out="run")
    store(2)
    assert_refused_naming("book.db", bot)


def test_a_file_that_compiled_code_opens_shows_in_the_play(write):
    def reads_with_pyarrow():
        import pyarrow

        lowest = int(pyarrow.OSFile("w.bin").read())

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(lowest, view)

    bot = write("bot.py", reads_with_pyarrow)
    write("w.bin", "5")
    tournament(bot, games=20, out="run")
    write("w.bin", "4")
    assert_refused_naming("w.bin", bot)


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


def test_weights_that_the_bot_once_wrote_count_when_it_reads_them(write):
    def make_and_read_weights():
        file = Path("w.txt")
        if not file.exists():
            file.write_text("1")
        file.read_text()

    bot = write("bot.py", on_import(make_and_read_weights))
    for games in (2, 4):
        tournament(bot, games=games, out="run")
    write("w.txt", "2")
    assert_refused_naming("w.txt", bot)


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
    assert json.loads(Path("run/run.json").read_text())["format_version"] == 3
    assert tournament("bots/file_bot.py", games=70, seed=2, out="run").finished


@pytest.mark.slow
@pytest.mark.parametrize(
    ("released", "script"),
    [("format-2-script-bot", "script.py"), ("tuning-format-1-script-bot", "script_tuning.py")],
    indirect=["released"],
)
def test_an_object_that_version_1_1_stored_continues_unless_it_has_changed(write, released, script):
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


@pytest.mark.slow
@pytest.mark.parametrize("released", ["format-1-script-bot"], indirect=True)
def test_a_script_bot_of_format_1_cannot_be_verified(released):
    before = snapshot("run/games")
    with pytest.raises(AssertionError, match="can no longer be verified"):
        run_script("bots/script.py", 60, "run")
    assert snapshot("run/games") == before and len(load_run("run").games()) == 100
