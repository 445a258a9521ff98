"""Contests: a teacher runs a folder of bots that students have handed in."""

import csv
import json
import math
import os
import random
import shutil
import sys
import time
from pathlib import Path

import pytest
from bot_files import (
    HighDice,
    answering,
    before_each_box,
    high_dice_answers,
    hold_from,
    holding_from,
    holding_from_tuning,
    keep_high,
    keep_high_program,
    on_import,
    save,
    source_of,
)
from helpers import (
    SMALL_RULES,
    parts_of,
    python_command,
    run_command,
    snapshot,
    start_command,
    wait_until,
)

from yatzy_sim import (
    CheckError,
    InputError,
    Strategy,
    StrategyError,
    check,
    evaluate,
    load_run,
    replay,
    solve,
    tournament,
    write_csv,
    write_feedback,
)
from yatzy_sim.store.folder import Store
from yatzy_sim.support.system import IS_WINDOWS, split_command

SYNTAX_ERROR = "def f(:"


def is_rare(view):
    return view.dice == (5, 5, 5) and view.turn == 4


def fails_rarely():
    class KeepHigh(HighDice):
        def choose_box(self, view):
            if is_rare(view):
                return 1 / 0
            return super().choose_box(view)


def uses_a_shared_module():
    import shared

    class KeepHigh(HighDice):
        def choose_hold(self, view):
            return hold_from(shared.LOWEST, view)


def chatty():
    print("loading")

    class KeepHigh(HighDice):
        def choose_hold(self, view):
            print("thinking " * 20)
            return super().choose_hold(view)


def asks_the_solver():
    class KeepHigh(HighDice):
        def choose_hold(self, view):
            return solve(view.rules).best_hold(view)


def inherits_from_another_file():
    from base import KeepHigh

    class Heir(KeepHigh):
        threshold: int = 1


def several_bots():
    class A(HighDice):
        pass

    class B(HighDice):
        pass


def unfinished():
    class Mine(Strategy):
        pass


def always_scores_twos():
    class KeepHigh(HighDice):
        def choose_box(self, view):
            return "twos"


def import_a_missing_library():
    import no_such_library  # noqa: F401


def ask_for_input(view):
    input()


def loop_rarely(view):
    while is_rare(view):
        pass


def crash(view):
    os._exit(1)


def dawdle(view):
    time.sleep(0.3)


# The files of a whole class: those that work, and those that fail, each with its kind of failure.
SOUND = {
    "anna/bot.py": holding_from_tuning,
    "anna/tuning.py": "LOWEST = 3",
    "anna/train.py": "raise SystemExit('a script, which is not to be run')",
    "bo/inner/bot.py": holding_from_tuning,
    "bo/inner/tuning.py": "LOWEST = 6",
    "Åsa Öberg.py": uses_a_shared_module,
    "shared.py": "LOWEST = 4",
    "=SUM(A1).py": holding_from(2),
    "007.py": holding_from(2),
    "chatty.py": chatty,
    "cheat.py": asks_the_solver,
    "heir/base.py": keep_high,
    "heir/bot.py": inherits_from_another_file,
    "program/bot.py": keep_high_program,
    "program/command.txt": python_command("bot.py"),
    "notes.txt": "",
}
BROKEN = {
    "syntax": ("load", SYNTAX_ERROR),
    "imports": ("load", on_import(import_a_missing_library)),
    "nothing": ("load", "x = 1"),
    "several": ("load", several_bots),
    "unfinished": ("load", unfinished),
    "rare": ("exception", fails_rarely),
    "asks": ("exception", before_each_box(ask_for_input)),
    "illegal": ("illegal", always_scores_twos),
    "loop": ("timeout", before_each_box(loop_rarely)),
    "crash": ("crash", before_each_box(crash)),
    "slow": ("budget", before_each_box(dawdle)),
}
NAMES = {"anna", "bo", "Åsa Öberg", "=SUM(A1)", "007", "chatty", "cheat", "heir", "program"}


@pytest.fixture
def options(write):
    return {
        "rules": write("small.toml", SMALL_RULES),
        "games": 200,
        "out": "run",
        "keep_going": True,
    }


def games_of(run="run"):
    return {path.parent.name: snapshot(path.parent) for path in parts_of(run)}


@pytest.mark.slow
class TestAWholeClass:
    """One command plays all the bots above. The tests share its results."""

    COMMAND = split_command(
        "tournament class/ -n 200 --rules small.toml --out run"
        " --keep-going --timeout 3 --budget 5 --csv marks.csv"
    )

    @pytest.fixture(scope="class")
    @classmethod
    def played(cls, tmp_path_factory):
        folder = tmp_path_factory.mktemp("contest")
        save(folder / "small.toml", SMALL_RULES)
        for name, content in SOUND.items():
            save(folder / "class" / name, content)
        for name, (_, content) in BROKEN.items():
            save(folder / "class" / f"{name}.py", content)
        environment = os.environ | {"YATZY_SIM_DATA": str(tmp_path_factory.mktemp("data"))}
        result = run_command(*cls.COMMAND, "--json", cwd=folder, env=environment)
        assert result.returncode == 1, result.stderr
        return folder, result

    @pytest.fixture(autouse=True)
    def result(self, played, tmp_path):
        """The finished command. Its files are copied to the working folder."""
        folder, result = played
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
        return result

    def test_each_broken_bot_fails_with_its_kind(self, result):
        content = json.loads(result.stdout)
        kinds = {failure["name"]: failure["kind"] for failure in content["failures"]}
        assert kinds == {name: kind for name, (kind, _) in BROKEN.items()} and content["finished"]

    def test_each_sound_bot_scores_as_it_does_alone(self, result):
        bots = {bot["name"]: bot for bot in json.loads(result.stdout)["strategies"]}
        assert {name: bot["games"] for name, bot in bots.items()} == dict.fromkeys(NAMES, 200)
        for name, lowest in {"anna": 3, "bo": 6, "Åsa Öberg": 4, "heir": 1, "program": 5}.items():
            alone = evaluate(HighDice(threshold=lowest), 200, rules="small.toml")
            assert bots[name]["mean"] == alone.mean
        assert [name for name, bot in bots.items() if bot["used_solver"]] == ["cheat"]

    def test_the_chance_against_the_field_is_the_mean_over_the_pairs(self, result):
        content = json.loads(result.stdout)
        for bot in content["strategies"]:
            name, pairs = bot["name"], content["pairs"]
            wins = [pair["win"] for pair in pairs if pair["a"] == name]
            wins += [1 - pair["win"] - pair["tie"] for pair in pairs if pair["b"] == name]
            assert bot["field_win"] == pytest.approx(sum(wins) / len(wins))

    def test_what_a_bot_prints_goes_to_its_log(self, result):
        (log,) = Path("run/logs").glob("*chatty.log")
        assert log.read_text().startswith("loading\nthinking") and log.stat().st_size < 101_000
        assert "thinking" not in result.stdout + result.stderr and "notes.txt" in result.stderr

    def test_the_leaderboard_gives_a_command_that_shows_each_failure(self, cli):
        run = load_run("run")
        text = str(run)
        assert "cheat +" in text and "too close to call" in text and "against  " not in text
        for failure in run.failures:
            assert f"{failure.name} ({failure.kind})\n    {failure.reason}\n    yatzy-sim " in text
        failures = {failure.name: failure for failure in run.failures}
        assert failures["loop"].command.endswith("--timeout 3")
        assert "--budget 5" in failures["slow"].command
        for name in ("rare", "illegal", "syntax"):
            shown = cli(*split_command(failures[name].command)[1:], status=1).output
            assert failures[name].reason.partition(": ")[2] in shown

    def test_the_csv_has_a_row_for_everyone(self):
        rows = list(csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines()))
        status = {row["name"]: (row["rank"], row["status"]) for row in rows}
        assert status["'=SUM(A1)"] == status["'007"] and status["rare"] == ("", "exception")
        assert status["Åsa Öberg"][1] == "ok" and (rows[0]["rank"], len(rows)) == ("1", 20)

    def test_a_second_command_plays_only_the_resubmissions(self, cli, write):
        write("class/anna/tuning.py", "LOWEST = 6")
        write("class/rare.py", keep_high)
        Path("marks.csv").unlink()  # it is a copy, which the command does not know as its own
        before = games_of()
        assert "--replace-changed" in cli(*self.COMMAND, status=2).stderr and games_of() == before
        cli(*self.COMMAND, "--replace-changed", status=1)
        after, means = games_of(), load_run("run").summary().set_index("name")["mean"]
        assert sorted(key[4:] for key in after if after[key] != before.get(key)) == ["anna", "rare"]
        assert (means["anna"], means["rare"]) == (means["bo"], means["program"])
        assert len(means) == 10 and not Path("run/replacing").exists()


@pytest.mark.filterwarnings("ignore:This run is unfinished")
def test_without_keep_going_a_failure_is_stored_printed_and_not_ranked(cli, write, options):
    words = ["-n", 500, "--rules", options["rules"], "--out", "run", "--json"]
    bot = write("rare.py", fails_rarely)
    content = json.loads(cli("tournament", bot, "greedy", *words, status=1).stdout)
    assert [bot["name"] for bot in content["strategies"]] == ["greedy"]
    (failure,) = content["failures"]
    assert (failure["name"], failure["kind"]) == ("keep-high", "exception")
    assert not content["finished"] and "ZeroDivisionError" in str(load_run("run"))


@pytest.mark.filterwarnings("ignore:This run is unfinished")
def test_without_keep_going_a_bot_that_does_not_load_is_stored_and_printed(cli, write):
    write("class/syntax.py", SYNTAX_ERROR)
    with pytest.raises(StrategyError, match="give --keep-going") as raised:
        tournament("class", out="other")
    assert (raised.value.name, raised.value.kind, raised.value.game) == ("syntax", "load", None)
    assert "SyntaxError" in Path(cli("report", "other").stdout.strip()).read_text("utf-8")
    content = json.loads(cli("tournament", "class/syntax.py", "--json", status=1).stdout)
    assert [(one["name"], one["kind"]) for one in content["failures"]] == [("syntax", "load")]


def test_old_games_stay_until_the_new_ones_are_whole(write, options, monkeypatch):
    def resubmit(source):
        write("class/anna.py", source)
        return tournament("class", replace_changed=True, **options)

    def interrupt(*_):
        raise KeyboardInterrupt

    old, before = resubmit(keep_high).summary()["mean"][0], games_of()
    for source, kind in ((fails_rarely, "exception"), (SYNTAX_ERROR, "load")):
        run = resubmit(source)
        assert [one.kind for one in run.failures] == [kind] and run.summary().empty
        assert games_of() == before
    assert resubmit(keep_high).summary()["mean"][0] == old and games_of() == before

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "take_games", interrupt)
        resubmit(holding_from(1))
    new = evaluate("class/anna.py", 200, rules=options["rules"]).mean
    assert resubmit(holding_from(1)).summary()["mean"][0] == new != old


def test_a_failure_that_the_host_caused_is_tried_again_on_request(write, options, monkeypatch):
    def need_a_licence(view):
        assert not is_rare(view) or "LICENCE" in os.environ

    write("class/anna.py", before_each_box(need_a_licence))
    assert tournament("class", **options).failures
    monkeypatch.setenv("LICENCE", "")
    assert tournament("class", **options).failures
    assert tournament("class", replace_changed=True, **options).summary()["games"][0] == 200


@pytest.mark.slow
def test_a_contest_that_is_killed_and_continued_ends_the_same(write, options):
    def wait_to_be_killed(view):
        while view.total > 40 and "WAIT" in os.environ:
            Path("waiting").touch()

    write("class/rare.py", fails_rarely)
    write("class/a.py", keep_high)
    write("class/waits.py", before_each_box(wait_to_be_killed))
    words = ["class", "-n", 200, "--rules", options["rules"], "--keep-going", "--out", "run"]
    with start_command("tournament", *words, env=os.environ | {"WAIT": ""}) as command:
        wait_until(lambda: Path("waiting").exists() and parts_of("run"))
        command.kill()
    continued, calm = (tournament("class", **options | {"out": out}) for out in ("run", "calm"))
    figures = [run.summary().drop(columns="games_per_second") for run in (continued, calm)]
    assert figures[0].equals(figures[1]) and [one.name for one in continued.failures] == ["rare"]


def test_the_budget_counts_a_programs_work(write, options):
    def keep_busy(questions):
        while time.process_time() < 99:
            pass

    write("class/busy/bot.py", answering(keep_busy))
    write("class/busy/command.txt", python_command("bot.py"))
    (failure,) = tournament("class", budget=0.5, **options).failures
    assert (failure.kind, failure.game) == ("budget", None)


@pytest.mark.slow
def test_the_budget_lasts_over_a_continuation(write, options):
    def pause(view):
        time.sleep(0.02)

    bot = write("bot.py", before_each_box(pause))
    used = tournament(bot, budget=99, **options | {"games": 10}).manifest.strategies[0].seconds
    assert used > 0.4 and tournament(bot, budget=used, **options | {"games": 11}).failures
    assert not tournament(bot, budget=99, **options | {"games": 11}).failures
    assert tournament(bot, budget=0.1, **options | {"games": 11}).failures


def test_feedback_has_a_review_or_a_failure_and_only_ones_own_code(write, options):
    def crashes_and_has_a_secret():
        def secret():
            return 1 / 0  # the secret

        class KeepHigh(HighDice):
            def choose_box(self, view):
                os._exit(1)

    def calls_a_classmates_code():
        import bo

        class KeepHigh(HighDice):
            def choose_box(self, view):
                bo.secret()  # my own line

    write("class/&lt.py" if IS_WINDOWS else "class/<b>.py", keep_high)
    write("class/anna.py", calls_a_classmates_code)
    write("class/bo.py", crashes_and_has_a_secret)
    pages = write_feedback(tournament("class", **options))
    sound, anna, _ = (page.read_text("utf-8") for page in pages)
    assert "number 1 of 1" in sound and "The habits that cost most" in sound
    assert "<b>" not in sound and ("&amp;lt" if IS_WINDOWS else "&lt;b&gt;") in sound
    assert "ZeroDivisionError" in anna and "my own line" in anna
    assert "the secret" not in anna and str(Path.cwd()) not in anna


def test_submissions_do_not_get_in_each_others_way(write, options):
    def imports_what_classmates_are_called():
        import statistics

        import shared

        assert hasattr(statistics, "mean") and hasattr(random, "Random")

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(shared.LOWEST, view)

    def logs_in_its_folder(questions):
        with Path("debug.log").open("a") as log:
            log.write(".")
        return high_dice_answers(questions)

    source = source_of(imports_what_classmates_are_called)
    write("class/anna.py", source)
    write("class/statistics.py", keep_high)
    write("class/shared.py", "LOWEST = 5")
    write("class/random.py", "")
    write("class/greedy.py", keep_high)
    write("class/bo/bot.py", source + "open('weights.txt').read()")
    write("class/bo/weights.txt", "")
    write("class/cy/unzipped/bot.py", answering(logs_in_its_folder))
    write("class/cy/unzipped/command.txt", python_command("bot.py"))
    # Only Linux allows a name that is not Unicode. The others get a letter that cannot be printed.
    write("class/b\udce5d.py" if sys.platform == "linux" else "class/b\u200bd.py", keep_high)
    names = {"anna", "statistics", "greedy", "greedy #2", "bo", "cy", "b?d"}
    run = tournament(["class", "greedy"], **options | {"games": 9})
    assert set(run.summary()["name"]) == names and [one.name for one in run.failures] == ["random"]
    assert replay(run, entrant="bo").total == replay(run, entrant="anna").total

    Path("class/anna.py").rename("class/annie.py")
    summary = tournament(["class", "greedy"], **options | {"games": 20}).summary()
    assert set(summary["name"]) == names ^ {"anna", "annie"} and set(summary["games"]) == {20}


def test_a_csv_replaces_only_a_csv_of_standings(cli, write):
    write("marks.csv", "rank,name,status,my own mark,reason")
    assert "exists already" in cli("tournament", "--csv", "marks.csv", status=2).stderr
    assert not Path("results").exists()
    for games in (2, 3):
        write_csv(tournament({"May 5": "greedy"}, games=games), "new.csv")
    assert Path("new.csv").read_text("utf-8-sig").splitlines()[1].startswith("1,'May 5,ok,3,")


def test_check_takes_a_folder_and_the_teachers_games(cli, write, options):
    for name in ("rare", "nothing"):
        write(f"class/{name}.py", BROKEN[name][1])
    write("class/sound.py", keep_high)
    with pytest.raises(CheckError) as raised:
        check("class", games=2_000, rules=options["rules"])
    report = raised.value.report
    assert [(one.name, one.games > 0 and not one.problems) for one in report.strategies] == [
        ("nothing", False),
        ("rare", False),
        ("sound", True),
    ]
    assert report.strategies[2].games == 2_000 and "1 of 3 are fit to run" in str(report)
    words = ["check", "class/sound.py", "-n", 1, "--rules", options["rules"], "--json"]
    assert json.loads(cli(*words).stdout)["games"] == 1


def test_an_empty_folder_and_a_budget_that_cannot_be_kept(dead_address):
    Path("class").mkdir()
    with pytest.raises(InputError, match="must hold 1 to 256 Python files or subfolders, not 0"):
        tournament("class")
    with pytest.raises(InputError, match="The budget must be a number of seconds above 0"):
        tournament("greedy", budget=0)
    with pytest.raises(InputError, match="cannot be kept on a cluster"):
        tournament("greedy", budget=1, scheduler=dead_address)


def test_a_submission_whose_name_is_taken_gets_a_number_that_is_free(write, options):
    write("class/greedy.py", keep_high)
    write("class/greedy #2.py", SYNTAX_ERROR)
    run = tournament(["class", "greedy"], **options)
    names = [record.name for record in run.manifest.strategies]
    assert len(set(names)) == len(names) == 3 and len(run.failures) == 1


def test_limits_of_infinity_leave_the_manifest_strict_json(write, options):
    def find_own_file():
        Path(__file__).resolve()

    write("class/anna.py", on_import(find_own_file))
    tournament("class", budget=math.inf, timeout=math.inf, **options)
    stored = json.loads(Path("run/run.json").read_text("utf-8"), parse_constant=pytest.fail)
    assert stored["optimum"] is None  # `resolve` is not `solve`, so no table was needed


def test_a_submission_that_goes_by_another_name_is_ranked_once(write, options):
    write("class/a.py", keep_high)
    write("class/a/bot.py", keep_high)
    assert set(tournament("class", **options).summary()["name"]) == {"a", "a.py"}
    shutil.rmtree("class/a")
    write("class/a.py", holding_from(1))
    summary = tournament("class", replace_changed=True, **options | {"games": 300}).summary()
    assert summary[["name", "games"]].values.tolist() == [["a", 300]]


def test_replacing_every_bot_plays_the_games_asked_for_and_deletes_only_games(write, options):
    tournament(write("bot.py", keep_high), **options | {"games": 50})
    mine = [
        write(f"run/{name}", "") for name in ("games/000-keep-high/_notes", "replacing/.DS_Store")
    ]
    write("bot.py", holding_from(1))
    run = tournament("bot.py", replace_changed=True, **options | {"games": 100})
    assert run.summary()["games"].tolist() == [100] and run.finished
    assert all(map(os.path.exists, mine))


def test_feedback_deletes_only_its_own_pages(write, options):
    for name in ("anna", "bo", "cy"):
        write(f"class/{name}.py", SYNTAX_ERROR)
    anna, bo, cy = write_feedback(tournament("class", **options))
    marks = Path(write("run/feedback/2026-marks.html", "mine"))
    copy = Path(shutil.copy(bo, "run/feedback/001-bo-old.html"))
    cy.write_bytes(cy.read_bytes().replace(b"SyntaxError", b"A comment by the teacher"))
    for name in ("bo", "cy"):
        Path(f"class/{name}.py").unlink()
    assert write_feedback(tournament("class", **options)) == [anna]
    assert set(Path("run/feedback").iterdir()) == {anna, cy, marks, copy}


def test_a_contest_continues_with_its_own_options(cli, write, options):
    write("class/anna.py", keep_high)
    write("class/syntax.py", SYNTAX_ERROR)
    tournament("class", **options)
    content = json.loads(cli("tournament", "--out", "run", "-n", 250, "--json", status=1).stdout)
    assert [(one["name"], one["games"]) for one in content["strategies"]] == [("anna", 250)]


def test_an_entrant_that_is_not_entered_again_cuts_nobodys_games_short(write, options):
    for name in ("week1/anna.py", "week1/bo.py", "week2/anna.py"):
        write(name, keep_high)
    tournament(["week1", "greedy"], **options)
    run = tournament("week2", **options | {"games": 300})
    assert run.summary()[["name", "games"]].values.tolist() == [["anna", 300]] and run.finished
    summary = tournament(["week1", "greedy"], **options | {"games": 300}).summary()
    assert summary["games"].tolist() == [300] * 3
