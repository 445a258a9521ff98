"""A run copies only what a bot's author has declared, and names no full path."""

import shutil
import subprocess
from pathlib import Path

import pytest
from bot_files import (
    MEAN_FROM,
    HighDice,
    divides_by_zero,
    hold_from,
    holding_from,
    holding_from_tuning,
    keep_high,
    keep_high_program,
    on_import,
)
from helpers import (
    ROOT,
    SMALL_RULES,
    link,
    means,
    needs_git,
    python_command,
    slow_case,
    snapshot,
)

from yatzy_sim import league, match, rerun, sweep, tournament

SECRET = "The password is swordfish."


@pytest.fixture
def small(write):
    return {"rules": write("small.toml", SMALL_RULES), "games": 3, "out": "run"}


def holds(text, folder="run"):
    """True if any file in the folder has the text."""
    return any(text.encode() in content for content in snapshot(folder).values())


def reading(*names):
    def read():
        for name in names:
            Path(name).read_text()

    return on_import(read)


def with_a_path():
    class KeepHigh(HighDice):
        data: Path = Path()


@pytest.mark.parametrize(
    "play",
    [
        tournament,
        slow_case(lambda bot, **options: match([bot, "greedy"], **options)),
        slow_case(lambda bot, **options: league([bot, "greedy"], **options)),
        slow_case(lambda bot, **options: sweep(bot, {"threshold": [1, 5]}, **options)),
    ],
    ids=["tournament", "match", "league", "sweep"],
)
def test_a_file_that_the_bot_merely_reads_is_not_copied(write, small, caplog, play):
    names = [write(name, SECRET) for name in ("secrets.json", "settings.py")]
    play(write("bot.py", reading(*names)), **small)
    assert not holds(SECRET) and holds("class KeepHigh")
    (line,) = (one for one in caplog.messages if "has a copy" in one)
    assert "a copy of bot.py. It has only a hash of secrets.json and settings.py. To have" in line


@pytest.mark.parametrize("name", [".env", ".keys/key.txt", "link.txt"])
def test_a_hidden_file_is_not_copied_even_if_it_is_declared(write, small, name):
    write(".keys/key.txt", SECRET)
    link(name, ".keys/key.txt") if name == "link.txt" else write(name, SECRET)
    tournament(f"{write('bot.py', with_a_path)}:data={name}", **small)
    assert not holds(SECRET)


@needs_git
def test_a_file_that_git_ignores_is_not_copied_even_if_it_is_declared(write, small, monkeypatch):
    subprocess.run(["git", "init", "-q"], check=True)
    write(".gitignore", "*.key\ntuning.py\nprivate/")
    write("tuning.py", f"LOWEST = 5  # {SECRET}")
    for name in ("my :file.key", "program/private/notes.txt"):
        write(name.replace(":", ""), SECRET)
    write("program/bot.py", keep_high_program)
    write("program/command.txt", python_command("bot.py"))
    write("weights.txt", "my weights")
    bot = write("bot.py", with_a_path)
    bots = [f"{bot}:data=my file.key", f"{bot}:data=weights.txt", "program"]
    tournament([*bots, f"tuned={write('tuned.py', holding_from_tuning)}"], **small)
    assert not holds(SECRET) and holds("my weights") and rerun("run").same

    monkeypatch.setenv("PATH", "")  # so that Git cannot say what it ignores
    tournament(bots[0], **small | {"out": "without-git"})
    assert not holds(SECRET, "without-git")


@pytest.mark.parametrize("setting", ["", ":data=private"])
def test_nothing_in_a_folder_that_a_parameter_names_is_copied(write, small, setting):
    write("private/marks.txt", SECRET)
    tournament(write("bot.py", with_a_path) + setting, **small)
    assert not holds(SECRET) and holds("marks.txt") == bool(setting)


def test_a_submissions_paths_start_from_the_submission(write):
    def bot():
        class KeepHigh(HighDice):
            folder: Path = Path()
            marks: Path = Path("marks.txt")
            above: Path = Path("../../marks.txt")

            def choose_hold(self, view):
                assert not self.marks.exists()
                return hold_from(int((self.folder / "lowest.txt").read_text()), view)

    for name in ("class/anna.py", "class/bo/bot.py"):
        write(name, bot)
    for folder, lowest in {".": 1, "class": 3, "class/bo": 6}.items():
        write(f"{folder}/lowest.txt", str(lowest))
    write("marks.txt", SECRET)
    assert means(tournament("class", games=500, out="run")) == [MEAN_FROM[3], MEAN_FROM[6]]
    assert not holds(SECRET)


@pytest.mark.parametrize("kind", ["python", "program"])
def test_a_copy_of_a_copy_has_no_more_files(write, small, kind):
    if kind == "python":
        bot = write("bots/bot.py", reading("bots/key.txt"))
    else:
        write("bots/bot.py", keep_high_program)
        bot = str(Path(write("bots/command.txt", python_command("bot.py"))).parent)
    link("bots/key.txt", Path(write("secret.txt", SECRET)).absolute())
    tournament({"mine": bot}, **small)
    assert rerun("run", out="again").same
    tournament("again@mine", **small | {"out": "third"})
    assert not any(holds(SECRET, run) for run in ("run", "again", "third"))


@pytest.mark.slow
def test_a_league_remembers_that_it_stores_no_code(write, small):
    bots = [f"{name}={write(f'{name}.py', keep_high)}" for name in ("anna", "bo", "cy")]
    league(bots[:2], store_code=False, **small)
    league(bots, **small)
    write("anna.py", holding_from(1))
    league(bots, replace_changed=True, **small)
    assert not holds("class KeepHigh")


def test_a_league_of_format_1_remembers_it_too(write):
    shutil.copytree(ROOT / "tests/stored_runs/league-format-1", "run")
    (match_file,) = Path("run").glob("matches/*/run.json")
    match_file.write_text(match_file.read_text().replace('_code": true', '_code": false'))
    league(["random", "greedy", write("bot.py", keep_high)], games=2, rules="yacht", out="run")
    assert not holds("class KeepHigh")


def test_with_no_code_a_run_does_not_copy_again_what_was_deleted(write, small):
    tournament(write("bot.py", keep_high), **small)
    shutil.rmtree("run/bots")
    tournament("bot.py", store_code=False, **small | {"games": 4})
    assert not holds("class KeepHigh")


@pytest.mark.parametrize(
    ("working", "is_home"), [("teacher/school", True), slow_case("usb", True), ("teacher", False)]
)
@pytest.mark.slow
def test_no_full_path_is_stored_or_shown(cli, write, tmp_path, monkeypatch, working, is_home):
    def read_a_missing_file():
        Path(__file__).with_name("missing.txt").read_text()

    def beside():
        print(Path.cwd())

        class KeepHigh(HighDice):
            weights: Path = Path(__file__).with_name("weights.txt")

    home = tmp_path / "teacher"
    write("teacher/class/syntax.py", "def f(:")
    write("teacher/class/missing.py", on_import(read_a_missing_file))
    write("teacher/class/zero/bot.py", divides_by_zero)
    write("teacher/class/nothing.py", "")
    write("teacher/class/sound.py", beside)
    write("teacher/class/weights.txt", "")
    write("teacher/small.toml", SMALL_RULES)
    for name in ("HOME", "USERPROFILE") if is_home else ():
        monkeypatch.setenv(name, str(home))
    monkeypatch.setattr("yatzy_sim.report.pages.CHARTS", [])
    (tmp_path / working).mkdir(exist_ok=True)
    monkeypatch.chdir(tmp_path / working)
    words = [home / "class", "--rules", home / "small.toml", "-n", 3, "--keep-going"]
    outputs = ["--out", Path("out/run").absolute(), "--csv", "out/marks.csv"]
    shown = cli("tournament", *words, *outputs, "--report", "--feedback", status=1).stdout
    shown += cli("league", *words, "greedy", "--out", "out/club", status=1).stdout
    assert "missing.txt" in shown and holds("ZeroDivisionError", "out")
    assert "teacher" not in shown and not holds("teacher", "out")
    assert not holds(tmp_path.name, "out")
    assert rerun("out/run").same and tournament(out="out/run", games=4).finished


def test_a_bot_in_a_hidden_folder_is_not_copied(write, small):
    tournament(write(".private/bot.py", keep_high), **small)
    assert not holds("class KeepHigh")
