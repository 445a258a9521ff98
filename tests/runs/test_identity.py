"""A changed bot never continues a run, and an unchanged one always does."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from helpers import ROOT, bot_source, hold_from, run_script, snapshot

from yatzy_sim import InputError, load_run, tournament

RARE = "view.turn == 1 and view.dice == (2, 3, 4, 4, 5)"  # the first roll of game 0


def assert_refused_naming(file, bot, games=200):
    before = snapshot("run")
    with pytest.raises(InputError, match=f"has changed.*{file}"):
        tournament(bot, games=games, out="run")
    assert snapshot("run") == before


@pytest.mark.parametrize(
    ("parts", "file"),
    [
        ({"top": "sys.path.insert(0, 'far'); import tuning"}, "far/tuning.py"),
        ({"top": "import importlib; importlib.import_module('tun' + 'ing')"}, "bots/tuning.py"),
        ({"top": "import runpy; runpy.run_path('far/tuning.py')"}, "far/tuning.py"),
        ({"hold": f"if {RARE}: import tuning"}, "bots/tuning.py"),
        ({"top": "open('far/notes.txt').read()"}, "far/notes.txt"),
        ({"hold": f"if {RARE}: os.open('far/notes.txt', os.O_RDONLY)"}, "far/notes.txt"),
    ],
)
def test_every_file_that_a_bot_uses_counts(write, parts, file):
    """The edit changes no move, so only the file's hash can tell."""
    write(file, "A = 1")
    bot = write("bots/bot.py", bot_source(**parts))
    tournament(bot, games=100, out="run")
    write("bots/unused.py", "")
    assert tournament(bot, games=110, out="run").finished
    write(file, "A = 2")
    assert_refused_naming(Path(file).name, bot)


@pytest.mark.parametrize("change", ["content", "target"])
def test_files_count_through_links(write, change):
    write("a/w.txt", "1")
    write("b/w.txt", "2")
    bot = write("bots/bot.py", bot_source(top="open('bots/data/w.txt').read()"))
    Path("bots/data").symlink_to("../a")
    tournament(bot, games=2, out="run")
    if change == "content":
        write("a/w.txt", "3")
    else:
        Path("bots/data").unlink()
        Path("bots/data").symlink_to("../b")
    assert_refused_naming("w.txt", bot)


def test_a_file_that_appears_or_goes(write):
    bot = write("bot.py", bot_source(box="[path.read_text() for path in Path().glob('*.cfg')]"))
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

    bot = write("bot.py", bot_source(top="import sqlite3; sqlite3.connect('book.db')"))
    store(1)
    tournament(bot, games=2, out="run")
    store(2)
    assert_refused_naming("book.db", bot)


def test_a_file_that_compiled_code_opens_shows_in_the_play(write):
    top = "import pyarrow; LOWEST = int(pyarrow.OSFile('w.bin').read())"
    bot = write("bot.py", bot_source(top=top, hold=hold_from("LOWEST")))
    write("w.bin", "5")
    tournament(bot, games=20, out="run")
    write("w.bin", "4")
    assert_refused_naming("w.bin", bot)


def test_what_a_bot_writes_is_no_part_of_it(write):
    top = """
        cache = Path("table.cache")
        LOWEST = int(cache.read_text()) if cache.exists() else cache.write_text("5") * 5
        with open("bot.log", "a") as log: log.write("loaded")
    """
    bot = write("bot.py", bot_source(top=top, hold=hold_from("LOWEST")))
    for games in (2, 4, 6):
        assert tournament(bot, games=games, out="run").finished
        if games == 4:
            Path("table.cache").unlink()


def test_weights_that_the_bot_once_wrote_count_when_it_reads_them(write):
    top = "file = Path('w.txt'); file.exists() or file.write_text('1'); file.read_text()"
    bot = write("bot.py", bot_source(top=top))
    for games in (2, 4):
        tournament(bot, games=games, out="run")
    write("w.txt", "2")
    assert_refused_naming("w.txt", bot)


@pytest.mark.parametrize(
    "line",
    [
        "with open('count.txt', 'r+') as file: file.read(); file.write('.')",
        "import sqlite3; sqlite3.connect('log.db').execute(f'pragma user_version = {os.getpid()}')",
        "LOG.write('.')",
    ],
)
def test_a_bot_may_keep_a_log(write, line):
    write("count.txt", "")
    bot = write(
        "bot.py",
        bot_source(top="LOG = open('moves.log', 'a')", box=f"if view.turn == 1:\n    {line}"),
    )
    for games in (3, 6):
        assert tournament(bot, games=games, out="run", jobs=1).finished
    assert len(Path("moves.log").read_text()) >= 6 * ("LOG" in line)


def test_a_file_that_is_replaced_has_not_moved_to_its_backup(write):
    write("models/best.txt", "1")
    bot = write("bot.py", bot_source(fields="models: Path = Path('models')"))
    tournament(bot, games=2, out="run")
    shutil.copy("models/best.txt", "models/previous.txt")
    write("models/best.txt", "2")
    assert_refused_naming("best.txt", bot)


def test_clutter_a_new_name_and_other_line_ends_change_nothing(write):
    write("data/w.txt", "1")
    bot = write("bot.py", bot_source(fields="weights: Path = Path('data')"))
    tournament(bot, games=2, out="run")
    write("data/.DS_Store", "clutter")
    Path("mine.py").write_bytes(Path(bot).read_bytes().replace(b"\n", b"\r\n"))
    Path(bot).unlink()
    assert tournament("mine.py", games=4, out="run").finished
    write("data/more.txt", "2")
    assert_refused_naming("more.txt", "mine.py")


def test_code_may_be_edited_during_a_run_but_data_may_not(write):
    edit = "os.system('echo LOWEST = 1 > {}')"
    write("tuning.py", "LOWEST = 5")
    parts = {"top": "import tuning", "hold": hold_from("tuning.LOWEST")}
    bot = write(
        "bot.py", bot_source(**parts, box=f"if view.turn == 15: {edit.format('tuning.py')}")
    )
    run = tournament([f"{n}={bot}" for n in "abcd"], games=2, jobs=1).summary()
    assert run["mean"].nunique() == 1 and run["repeatable"].all()

    write("w.txt", "5")
    bot = write("reads.py", bot_source(box=f"open('w.txt').read(); {edit.format('w.txt')}"))
    with pytest.raises(InputError, match=r"w\.txt changed while keep-high was playing"):
        tournament(bot, games=1, out="run")
    assert not list(Path("run/games").iterdir())


@pytest.fixture
def released(request):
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
    assert json.loads(Path("run/run.json").read_text())["format_version"] == 2
    assert tournament("bots/file_bot.py", games=70, seed=2, out="run").finished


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


@pytest.mark.parametrize("released", ["format-1-script-bot"], indirect=True)
def test_a_script_bot_of_format_1_cannot_be_verified(released):
    before = snapshot("run/games")
    with pytest.raises(AssertionError, match="can no longer be verified"):
        run_script("bots/script.py", 60, "run")
    assert snapshot("run/games") == before and len(load_run("run").games()) == 100
