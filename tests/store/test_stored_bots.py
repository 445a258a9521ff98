"""A run keeps a copy of its bots, so that it can be played again and they can be named."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from bot_files import (
    MEAN_FROM,
    HighDice,
    before_each_box,
    hold_from,
    hold_from_in_game_0,
    holding_from,
    holding_from_tuning,
    keep_high,
    keep_high_program,
)
from helpers import (
    ROOT,
    SMALL_RULES,
    means,
    needs_git,
    parts_of,
    python_command,
    slow_case,
    snapshot,
    stored_rows,
)

from yatzy_sim import (
    InputError,
    compare,
    evaluate,
    league,
    load_rules,
    load_run,
    match,
    replay,
    rerun,
    sweep,
    tournament,
    write_feedback,
    write_report,
)
from yatzy_sim.store import stored_bots
from yatzy_sim.store.folder import Store


@pytest.fixture
def small(write):
    return {"rules": write("small.toml", SMALL_RULES), "games": 30}


@pytest.fixture
def move_away(tmp_path, tmp_path_factory, monkeypatch):
    """Copy "run" to an empty working folder, and delete everything else."""

    def move():
        elsewhere = tmp_path_factory.mktemp("elsewhere")
        shutil.copytree("run", elsewhere / "run")
        monkeypatch.chdir(elsewhere)
        shutil.rmtree(tmp_path)

    return move


@pytest.fixture
def history(write):
    """A run of two versions of bot.py, which has been edited once more since."""
    for name, lowest in (("v1", 3), ("v2", 5)):
        tournament({name: write("bot.py", holding_from(lowest))}, games=500, out="run")
    write("bot.py", holding_from(6))
    return "run"


def stored_contents():
    return sorted(path.read_bytes() for path in Path("run/bots").glob("*"))


def edit_stored(**changes):
    content = json.loads(Path("run/run.json").read_text("utf-8"))
    record = content["strategies"][0]
    for key, value in changes.items():
        (record if key == "files" else record["stored"])[key] = value
    Path("run/run.json").write_text(json.dumps(content), "utf-8")


def test_two_versions_of_one_file_play_again_after_the_run_has_moved(cli, history, move_away):
    move_away()
    before = snapshot("run")
    printed = json.loads(cli("rerun", "run", "--out", "again", "--json").stdout)
    assert (printed["same"], printed["run"], printed["games"]) == (True, "again", 1000)
    assert means(load_run("again")) == [MEAN_FROM[3], MEAN_FROM[5]]
    assert stored_rows("again").equals(stored_rows("run")) and snapshot("run") == before
    assert "holds a run already" in cli("rerun", "run", "--out", "run", status=2).stderr


def test_a_stored_bot_can_be_named_wherever_a_bot_can(cli, history):
    assert evaluate("run@v1", 500).mean == MEAN_FROM[3]
    result = compare("run@v2", "bot.py", games=300)
    assert (result.a, result.b) == ("v2", "keep-high") and result.difference > 0
    assert replay("run", entrant="v1", game=3).total == stored_rows("run")["total"][3]
    assert "Choose from: v1, v2" in cli("check", "run@v3", status=2).stderr
    assert "name one of its bots as run@NAME" in cli("tournament", "run", status=2).stderr
    assert "no run in the folder rnu" in cli("check", "rnu@v1", status=2).stderr


def test_a_run_continues_with_its_copies(cli, history):
    message = cli("tournament", "--out", "run", "--games", 501).stderr
    assert "v1 plays from the run's copy" in message and "Warning" not in message
    assert load_run("run").manifest.strategies[0].argument == "v1=bot.py"
    rows = stored_rows("run")
    assert len(rows) == 1002 and rows["total"][500] == replay("run@v1", game=500).total
    assert len(stored_contents()) == 2 and rerun("run").same


def test_a_stored_bot_keeps_its_parameters_and_takes_others(write):
    tournament([f"{write('bot.py', keep_high)}:threshold=3", "greedy"], games=2, out="run")
    name = "keep-high:threshold=3"
    bots = [f"run@{name}", f"run@{name}:threshold=6", "bot.py:threshold=3", "old=run@greedy"]
    summary = tournament(bots, games=500).summary()
    assert summary["name"].tolist() == [f"run@{name}", f"{name}:threshold=6", name, "old"]
    assert summary["mean"].tolist()[:3] == [MEAN_FROM[3], MEAN_FROM[6], MEAN_FROM[3]]


def uses_files_from_everywhere():
    from lib.tuning import LOWEST

    class KeepHigh(HighDice):
        beside: Path = Path("beside.txt")
        weights: Path

        def choose_hold(self, view):
            import late

            Path("bots/moves.log").write_text("written")
            parts = [late.PART, self.beside.read_text(), self.weights.read_text()]
            return hold_from(LOWEST + sum(map(int, parts)), view)


def test_code_and_data_are_stored_once_and_restored(write, small, move_away, monkeypatch):
    write("work/lib/tuning.py", "LOWEST = 1")
    Path(write("work/bots/late.py", "")).write_bytes(b"PART = 1\r\n")
    for name in ("work/bots/beside.txt", "far/w.txt"):
        write(name, "1")
    write("work/bots/bot.py", uses_files_from_everywhere)
    bot, rules = f"bots/bot.py:weights={Path('far/w.txt').absolute()}", load_rules(small["rules"])
    with contextlib.chdir("work"):
        tournament({"mine": bot}, out="../run", rules=rules, games=30)
    assert len(stored_contents()) == 4 and stored_contents().count(b"1") == 1
    move_away()
    again = rerun("run", out="again")
    assert again.same and not Path("bots").exists()
    shutil.rmtree("run")
    assert rerun("again").same


def test_a_copy_takes_the_files_that_were_not_stored_from_where_they_are(
    cli, write, small, monkeypatch
):
    def bot():
        Path("diary.txt").read_text()

        class KeepHigh(HighDice):
            large: Path = Path("large.txt")

    write("diary.txt", "3")
    write("bots/large.txt", "4" * 9_000)
    monkeypatch.setattr(stored_bots, "MAX_STORED_BYTES", 9_000)
    tournament([write("bots/bot.py", bot), "greedy"], out="run", **small)
    assert len(stored_contents()) == 1
    with contextlib.chdir("bots"):
        assert rerun("../run").same

    write("diary.txt", "changed")
    message = cli("rerun", "run", status=2).stderr
    assert "diary.txt is not stored" in message and "large.txt" not in message
    assert "run@greedy" in message and not Path("results").exists()


@pytest.mark.parametrize(
    "play",
    [
        lambda bot, **options: match([bot, "greedy", bot], **options),
        slow_case(lambda bot, **options: sweep(bot, {"threshold": [1, 5]}, **options)),
        slow_case(lambda bot, **options: tournament(bot, luck_adjust=True, **options)),
    ],
    ids=["match", "sweep", "luck-adjusted"],
)
def test_every_kind_of_run_plays_again(write, small, move_away, play):
    before = play(write("bot.py", keep_high), out="run", **small).as_dict().get("winner")
    move_away()
    again = rerun("run")
    assert (
        again.same and again.run.finished and stored_rows(again.run.path).equals(stored_rows("run"))
    )
    assert not before or again.run.as_dict()["winner"]["mean"] == before["mean"]


@pytest.mark.slow
def test_a_contest_with_a_helper_programs_and_a_failure(write, small, move_away):
    write("class/anna.py", holding_from_tuning)
    write("class/bo/bot.py", holding_from_tuning)
    write("class/tuning.py", "LOWEST = 3")
    write("class/cy/bot.py", keep_high_program)
    write("class/cy/command.txt", python_command("bot.py"))
    write("class/broken.py", "def f(:")
    program = python_command(Path(write("program.py", keep_high_program)).absolute())
    tournament(["class", f"exec:{program}"], keep_going=True, out="run", **small)
    move_away()
    again = rerun("run")
    assert again.same and again.left_out == ["broken"] and again.games == 4 * 30
    assert tournament(out="run", games=31).summary()["games"].tolist() == [31] * 4


def test_entrants_play_again_as_many_games_as_each_has(write, small):
    tournament("greedy", out="run", **small)
    tournament("bonus-pace", out="run", **small | {"games": 7})
    assert stored_rows(rerun("run").run.path).equals(stored_rows("run"))


@pytest.mark.filterwarnings("ignore:.*does not repeat")
def test_games_that_differ_are_named(cli, write, small, monkeypatch):
    def bot():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(int(os.environ["LOWEST"]), view)

    monkeypatch.setenv("LOWEST", "5")
    tournament([write("bot.py", bot), "greedy"], out="run", **small)
    monkeypatch.setenv("LOWEST", "1")
    printed = json.loads(cli("rerun", "run", "--out", "again", "--json", status=1).stdout)
    differs = (stored_rows("run") != stored_rows("again")).any(axis=1)
    first = int(stored_rows("run")["game"][differs].min())
    assert not printed["same"]
    assert printed["differences"] == [{"name": "keep-high", "games": differs.sum(), "first": first}]


@pytest.mark.parametrize("problem", ["damaged", "missing"])
def test_a_bad_stored_file_is_named_and_can_be_stored_again(cli, write, small, problem):
    tournament(write("bot.py", keep_high), out="run", **small)
    (copy,) = Path("run/bots").iterdir()
    copy.write_text("print('edited')") if problem == "damaged" else copy.unlink()
    before = snapshot(".")
    for words in (["rerun", "run"], ["check", "run@keep-high"]):
        message = cli(*words, status=2).stderr
        assert f"bot.py is {problem}" in message and copy.name in message
    assert snapshot(".") == before and load_run("run").finished
    assert tournament(out="run").finished and rerun("run").same


def test_a_stored_path_never_leads_outside(write, small, tmp_path):
    tournament(write("bot.py", keep_high), out="run", **small)
    (digest,) = (path.name for path in Path("run/bots").iterdir())
    original, up = Path("run/run.json").read_bytes(), "../" * 40
    for changes in (
        {"folder": up + "etc"},
        {"working_folder": up},
        {"import_path": [up]},
        {"paths": {"weights": up}},
        {"file": "../other.py"},
        {"depth": 99},
        {"files": {"bot.py": digest, f"{up}{tmp_path.as_posix()}/written.py": digest}},
        {"files": {"bot.py": "../run.json"}},
    ):
        Path("run/run.json").write_bytes(original)
        edit_stored(**changes)
        with pytest.raises(InputError, match=r"run\.json is damaged|does not belong"):
            evaluate("run@keep-high", 1)
    assert not Path("written.py").exists()


def tuned_if_flagged():
    class KeepHigh(HighDice):
        def choose_hold(self, view):
            return hold_from_in_game_0(1 if Path("tuned.flag").exists() else 5, view)


@pytest.mark.parametrize(
    "play",
    [
        tournament,
        match,
        slow_case(league),
        slow_case(lambda bots, **options: match([bots[0], HighDice()], **options)),
    ],
    ids=["tournament", "match", "league", "match with an object"],
)
def test_a_copy_that_does_not_play_its_stored_games_is_refused(cli, write, play):
    bots = [write("bot.py", tuned_if_flagged), "greedy"]
    play(bots, games=40, out="plain")
    write("tuned.flag", "")
    play(bots, games=40, out="tuned")
    assert evaluate("plain@keep-high", 500).mean == MEAN_FROM[5]
    message = cli("tournament", "tuned@keep-high", status=2).stderr
    assert "@keep-high is not the bot that played there" in message and "`Path`" in message


def test_a_copy_that_does_not_play_its_stored_games_gets_no_review(write):
    write("tuned.flag", "")
    run = tournament(write("bot.py", tuned_if_flagged), games=5, out="run")
    Path("bot.py").unlink()
    assert "There is no review" in write_feedback(run)[0].read_text("utf-8")
    with pytest.raises(InputError, match="is not the bot that played there"):
        replay(run, game=7)


@needs_git
def test_a_run_plays_again_after_git_has_changed_line_ends(write, small):
    def git(*words):
        settings = [
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@example.org",
            "-c",
            "core.autocrlf=true",
        ]
        subprocess.run(["git", *settings, *words], check=True, capture_output=True)

    write("w.txt", "5\n")
    tournament(write("bot.py", with_a_file_parameter), out="run", **small)
    for words in (["init"], ["add", "run"], ["commit", "-m", "A run"], ["clone", ".", "clone"]):
        git(*words)
    assert sorted(snapshot("clone/run/bots").values()) == stored_contents()
    assert rerun("clone/run").same


@pytest.mark.slow
def test_a_run_of_format_3_plays_again_from_the_files_that_it_holds():
    shutil.copytree(ROOT / "tests/stored_runs/format-3-data-and-sheet", "run")
    for path in Path("run/bots").iterdir():  # as in a clone on Windows
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert rerun("run").same and evaluate("run@reader", 500).mean == MEAN_FROM[3]
    assert tournament(out="run", games=60).finished and rerun("run").same


def test_a_cheat_sheet_is_known_by_its_file_and_the_revision(write, move_away):
    write("mine.txt", (ROOT / "results/cheat_sheet.txt").read_text("utf-8"))
    (record,) = tournament("sheet:file=mine.txt", games=5, out="run").manifest.strategies
    assert (record.code, list(record.files)) == ("Sheet revision 1", ["mine.txt"])
    assert stored_contents() == [Path("mine.txt").read_bytes()]
    write("mine.txt", Path("mine.txt").read_text("utf-8") + "# edited")
    with pytest.raises(InputError, match=r"has changed.*mine\.txt"):
        tournament("sheet:file=mine.txt", games=6, out="run")
    move_away()
    assert rerun("run").same


def test_a_rerun_that_was_interrupted_continues(cli, write, small, monkeypatch, caplog):
    def add_one_part(store, *arguments):
        if parts_of("again"):
            raise KeyboardInterrupt
        return add(store, *arguments)

    tournament(write("bot.py", keep_high), out="run", **small)
    tournament("bot.py", out="other", **small)
    add = Store.add
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as stopped:
        patch.setattr(Store, "add", add_one_part)
        rerun("run", out="again", jobs=1)
    assert stopped.value.__notes__[0].endswith("To continue: yatzy-sim rerun run --out again")
    before = snapshot("again/games")
    assert "holds a run already" in cli("rerun", "other", "--out", "again", status=2).stderr
    assert "Every game is the same as in run: 30" in cli("rerun", "run", "--out", "again").stdout
    assert before.items() < snapshot("again/games").items()


def with_a_file_parameter():
    class KeepHigh(HighDice):
        weights: Path = Path("w.txt")

        def choose_hold(self, view):
            return hold_from(int(self.weights.read_text()), view)


@pytest.mark.slow
def test_a_stored_bot_that_is_given_a_new_file_is_stored_with_it(write, move_away):
    write("w.txt", "5")
    tournament({"v1": write("bot.py", with_a_file_parameter)}, games=500, out="run")
    write("w.txt", "1")
    run = tournament("run@v1:weights=w.txt", games=500, out="run")
    assert run.summary()["name"].tolist() == ["v1", "v1:weights=w.txt"]
    move_away()
    assert means(rerun("run").run) == [MEAN_FROM[5], MEAN_FROM[1]]


def test_reading_and_reporting_run_no_code(write, small, monkeypatch):
    mark = str(Path("ran").absolute())

    def leave_a_mark(view):
        Path(mark).touch()

    tournament(write("bot.py", before_each_box(leave_a_mark)), out="run", **small)
    for name in ("ran", "bot.py"):
        Path(name).unlink()
    monkeypatch.setattr("yatzy_sim.report.pages.CHARTS", [])
    monkeypatch.setattr("yatzy_sim.workers.process.BotProcess.__init__", None)
    assert "yatzy-sim rerun run" in write_report(load_run("run")).read_text("utf-8")
    assert not Path("ran").exists()


def test_with_no_code_the_originals_must_be_unchanged(cli, write, small):
    words = ["--rules", small["rules"], "-n", 9, "--out", "run"]
    cli("tournament", f"v1={write('bot.py', keep_high)}", *words, "--no-code")
    cli("tournament", f"v2={write('other.py', holding_from(1))}", *words)
    assert not Path("run/bots").exists() and rerun("run").same
    write("bot.py", holding_from(1))
    Path("other.py").unlink()
    message = cli("rerun", "run", status=2).stderr
    assert "v1 has changed" in message and "There is no file other.py" in message


def test_an_object_is_not_stored(small):
    run = tournament(HighDice(), **small)
    with pytest.raises(InputError, match="an object from Python, which a run cannot store"):
        rerun(run)


def test_a_replaced_bot_leaves_only_its_new_copy(write, small):
    for lowest in (5, 1):
        write("bot.py", holding_from(lowest))
        tournament("bot.py", out="run", replace_changed=True, **small)
    assert [content.decode() for content in stored_contents()] == [Path("bot.py").read_text()]
    Path("bot.py").unlink()
    assert rerun("run").same


@pytest.mark.parametrize("name", ["format-1-file-bot", slow_case("format-2-sweep")])
def test_an_older_run_plays_again_from_its_unchanged_originals(write, name):
    shutil.copytree(ROOT / "tests/stored_runs/bots", "bots")
    shutil.copytree(ROOT / "tests/stored_runs" / name, "run")
    assert rerun("run").same
    write("bots/limits.py", "LOWEST = 99")
    if name == "format-1-file-bot":  # it has no hash of that file
        assert not rerun("run").same
    else:
        with pytest.raises(InputError, match=r"has no copy of its bot, and .* has changed"):
            rerun("run")


@pytest.mark.filterwarnings("ignore:.*does not repeat")
def test_a_random_opponent_does_not_excuse_a_copy_that_differs_in_a_few_games(write):
    def seldom_tuned():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                is_tuned = view.turn == 1 and Path("tuned.flag").exists()
                return hold_from(4 if is_tuned else 5, view)

    write("tuned.flag", "")
    erratic = "import os\nfrom bot_files import HighDice\nclass Erratic(HighDice):\n"
    erratic += "    def choose_hold(self, view): return view.dice[: os.urandom(1)[0] % 5]"
    match([write("bot.py", seldom_tuned), write("erratic.py", erratic)], games=30, out="run")
    with pytest.raises(InputError, match="is not the bot that played there"):
        evaluate("run@keep-high", 1)


def test_a_copy_plays_although_that_of_its_opponent_fails(write):
    def needy():
        class Needy(HighDice):
            def choose_hold(self, view):
                return hold_from(Path("five.txt").stat().st_size, view)

    write("five.txt", "12345")
    match([write("bot.py", keep_high), write("needy.py", needy)], games=5, out="run")
    assert evaluate("run@keep-high", 500).mean == MEAN_FROM[5]


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    return folder


def test_a_command_with_the_home_folder_inside_a_word_continues(cli, write, small, home):
    program = write("bot.py", keep_high_program)
    command = f"{python_command(program)} --data={home.as_posix()}/w.txt"
    tournament(f"exec:{command}", out="run", **small)
    cli("tournament", "--out", "run", "-n", "9")
    assert not rerun("run").differences


def test_a_full_path_names_one_entrant_from_any_folder(write, small, home, monkeypatch):
    bot = Path(write("bot.py", with_a_file_parameter)).absolute()
    name = f"{bot}:weights={Path(write('home/w.txt', '5')).absolute()}"
    small |= {"rules": Path(small["rules"]).absolute(), "out": Path("run").absolute()}
    tournament(name, **small)
    monkeypatch.chdir(home)
    assert tournament(name, **small).summary()["name"].tolist() == ["keep-high:weights=~/w.txt"]


@pytest.mark.parametrize(("folder", "working"), [("home/a", "b"), ("shared/a", "home/b")])
def test_a_file_is_found_again_across_the_edge_of_the_home_folder(
    write, small, home, monkeypatch, caplog, folder, working
):
    def bot():
        Path(__file__).with_name("t.txt").read_text()

        class KeepHigh(HighDice):
            pass

    write(f"{folder}/t.txt", "5")
    file, run = Path(write(f"{folder}/bot.py", bot)).absolute(), Path("runs/deep/run").absolute()
    small["rules"] = Path(small["rules"]).absolute()
    Path(working).mkdir()
    monkeypatch.chdir(working)
    tournament(file, out=run, **small)
    assert "/~/" not in caplog.text
    assert not rerun(run).differences
