"""A class of strangers' bots, as a teacher would meet it, in small."""

import csv
import json
import math
import os
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import (
    SMALL_RULES,
    bot_source,
    hold_from,
    parts_of,
    program_source,
    python_command,
    snapshot,
    start_command,
    wait_until,
)

from yatzy_sim import (
    CheckError,
    InputError,
    StrategyError,
    check,
    evaluate,
    load_run,
    replay,
    tournament,
    write_csv,
    write_feedback,
)
from yatzy_sim.runs.store import Store

RARELY = "if view.dice == (5, 5, 5) and view.turn == 4: "
SOUND = {
    "anna/bot.py": bot_source(top="import helper", hold=hold_from("helper.LOWEST")),
    "anna/helper.py": "LOWEST = 3",
    "anna/train.py": "raise SystemExit('a script, which is not to be run')",
    "bo/inner/bot.py": bot_source(top="import helper", hold=hold_from("helper.LOWEST")),
    "bo/inner/helper.py": "LOWEST = 6",
    "Åsa Öberg.py": bot_source(top="import shared", hold=hold_from("shared.LOWEST")),
    "shared.py": "LOWEST = 4",
    "=SUM(A1).py": bot_source(hold=hold_from(2)),
    "007.py": bot_source(hold=hold_from(2)),
    "chatty.py": bot_source(top="print('loading')", hold="print('thinking ' * 20)"),
    "cheat.py": bot_source(
        top="from yatzy_sim import solve", hold="return solve(view.rules).best_hold(view)"
    ),
    "heir/base.py": bot_source("Base"),
    "heir/bot.py": "from base import Base\nclass Heir(Base):\n    threshold: int = 1",
    "program/bot.py": program_source(),
    "program/command.txt": python_command("bot.py"),
    "notes.txt": "",
}
BROKEN = {
    "syntax": ("load", "def f(:"),
    "imports": ("load", bot_source(top="import no_such_library")),
    "nothing": ("load", "x = 1"),
    "several": ("load", bot_source("A") + bot_source("B")),
    "unfinished": ("load", "from yatzy_sim import Strategy\nclass Mine(Strategy): pass"),
    "rare": ("exception", bot_source(box=RARELY + "1 / 0")),
    "asks": ("exception", bot_source(box="input()")),
    "illegal": ("illegal", bot_source(box="return 'twos'")),
    "loop": ("timeout", bot_source(box=f"while {RARELY[3:]}pass")),
    "crash": ("crash", bot_source(box="os._exit(1)")),
    "slow": ("budget", bot_source(box="time.sleep(0.3)")),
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


def test_one_command_sorts_out_a_class_and_another_takes_its_resubmissions(
    cli, write, options, capfd
):
    for name, source in (SOUND | {f"{name}.py": one[1] for name, one in BROKEN.items()}).items():
        write(f"class/{name}", source)
    words = ["tournament", "class/", "-n", 200, "--rules", options["rules"], "--out", "run"]
    words += ["--keep-going", "--timeout", 3, "--budget", 5, "--csv", "marks.csv"]
    result = cli(*words, "--json", status=1)
    content, run = json.loads(result.stdout), load_run("run")
    kinds = {failure["name"]: failure["kind"] for failure in content["failures"]}
    assert kinds == {name: kind for name, (kind, _) in BROKEN.items()} and content["finished"]
    bots = {bot["name"]: bot for bot in content["strategies"]}
    assert {name: bot["games"] for name, bot in bots.items()} == dict.fromkeys(NAMES, 200)
    plain = write("plain.py", bot_source())
    for name, lowest in {"anna": 3, "bo": 6, "Åsa Öberg": 4, "heir": 1, "program": 5}.items():
        alone = evaluate(f"{plain}:threshold={lowest}", 200, rules=options["rules"])
        assert bots[name]["mean"] == alone.mean
    assert [name for name, bot in bots.items() if bot["used_solver"]] == ["cheat"]
    for name, bot in bots.items():
        wins = [one["win"] for one in content["pairs"] if one["a"] == name]
        wins += [1 - one["win"] - one["tie"] for one in content["pairs"] if one["b"] == name]
        assert bot["field_win"] == pytest.approx(sum(wins) / len(wins))

    (log,) = Path("run/logs").glob("*chatty.log")
    assert log.read_text().startswith("loading\nthinking") and log.stat().st_size < 101_000
    assert "thinking" not in result.output + capfd.readouterr().err and "notes.txt" in result.stderr
    text = str(run)
    assert "cheat +" in text and "too close to call" in text and "against  " not in text
    for failure in run.failures:
        assert f"{failure.name} ({failure.kind})\n    {failure.reason}\n    yatzy-sim " in text
        assert failure.kind != "timeout" or failure.command.endswith("--timeout 3")
        assert failure.kind != "budget" or "--budget 5" in failure.command
        if failure.name in ("rare", "illegal", "syntax"):
            shown = cli(*shlex.split(failure.command)[1:], status=1).output
            assert failure.reason.partition(": ")[2] in shown
    rows = list(csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines()))
    status = {row["name"]: (row["rank"], row["status"]) for row in rows}
    assert status["'=SUM(A1)"] == status["'007"] and status["rare"] == ("", "exception")
    assert status["Åsa Öberg"][1] == "ok" and (rows[0]["rank"], len(rows)) == ("1", 20)

    write("class/anna/helper.py", "LOWEST = 6")
    write("class/rare.py", bot_source())
    before = games_of()
    assert "--replace-changed" in cli(*words, status=2).stderr and games_of() == before
    cli(*words, "--replace-changed", status=1)
    after, means = games_of(), load_run("run").summary().set_index("name")["mean"]
    assert sorted(key[4:] for key in after if after[key] != before.get(key)) == ["anna", "rare"]
    assert (means["anna"], means["rare"]) == (means["bo"], means["program"]) and len(means) == 10
    assert not Path("run/replacing").exists()


@pytest.mark.filterwarnings("ignore:This run is unfinished")
def test_without_keep_going_a_failure_is_stored_printed_and_not_ranked(cli, write, options):
    words = ["-n", 500, "--rules", options["rules"], "--out", "run", "--json"]
    bot = write("rare.py", BROKEN["rare"][1])
    content = json.loads(cli("tournament", bot, "greedy", *words, status=1).stdout)
    assert [bot["name"] for bot in content["strategies"]] == ["greedy"]
    assert [(one["name"], one["kind"]) for one in content["failures"]] == [
        ("keep-high", "exception")
    ]
    assert not content["finished"] and "ZeroDivisionError" in str(load_run("run"))

    write("class/syntax.py", "def f(:")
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

    old, before = resubmit(bot_source()).summary()["mean"][0], games_of()
    for source, kind in (BROKEN["rare"][::-1], BROKEN["syntax"][::-1]):
        run = resubmit(source)
        assert [one.kind for one in run.failures] == [kind] and run.summary().empty
        assert games_of() == before
    assert resubmit(bot_source()).summary()["mean"][0] == old and games_of() == before

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "take_games", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        resubmit(bot_source(hold=hold_from(1)))
    new = evaluate("class/anna.py", 200, rules=options["rules"]).mean
    assert resubmit(bot_source(hold=hold_from(1))).summary()["mean"][0] == new != old


def test_a_failure_that_was_the_hosts_is_tried_again_on_request(write, options, monkeypatch):
    write("class/anna.py", bot_source(box=RARELY + "os.environ['LICENCE']"))
    assert tournament("class", **options).failures
    monkeypatch.setenv("LICENCE", "")
    assert tournament("class", **options).failures
    assert tournament("class", replace_changed=True, **options).summary()["games"][0] == 200


def test_killed_and_continued_it_ends_the_same(write, options):
    write("class/rare.py", BROKEN["rare"][1])
    write("class/a.py", bot_source())
    write(
        "class/waits.py",
        bot_source(box="while view.total > 40 and 'WAIT' in os.environ: Path('waiting').touch()"),
    )
    words = ["class", "-n", 200, "--rules", options["rules"], "--keep-going", "--out", "run"]
    with start_command("tournament", *words, env=os.environ | {"WAIT": ""}) as command:
        wait_until(lambda: Path("waiting").exists() and parts_of("run"))
        command.kill()
    continued, calm = (tournament("class", **options | {"out": out}) for out in ("run", "calm"))
    figures = [run.summary().drop(columns="games_per_second") for run in (continued, calm)]
    assert figures[0].equals(figures[1]) and [one.name for one in continued.failures] == ["rare"]


def test_the_budget_counts_a_programs_work_and_lasts_over_a_continuation(write, options):
    write("class/busy/bot.py", program_source("while time.process_time() < 99: pass"))
    write("class/busy/command.txt", python_command("bot.py"))
    (failure,) = tournament("class", budget=0.5, **options).failures
    assert (failure.kind, failure.game) == ("budget", None)
    bot, options["out"] = write("bot.py", bot_source(box="time.sleep(0.02)")), "other"
    used = tournament(bot, budget=99, **options | {"games": 10}).manifest.strategies[0].seconds
    assert used > 0.4 and tournament(bot, budget=used, **options | {"games": 11}).failures
    assert not tournament(bot, budget=99, **options | {"games": 11}).failures
    assert tournament(bot, budget=0.1, **options | {"games": 11}).failures


def test_feedback_has_a_review_or_a_failure_and_only_ones_own_code(write, options):
    write("class/<b>.py", bot_source(top="def secret(): return 1 / 0  # the secret"))
    thief = bot_source(top="import bo", box="bo.secret()  # my own line")
    write("class/anna.py", thief)
    write(
        "class/bo.py", bot_source(top="def secret(): return 1 / 0  # the secret", box="os._exit(1)")
    )
    sound, anna, _ = (
        page.read_text("utf-8") for page in write_feedback(tournament("class", **options))
    )
    assert "number 1 of 1" in sound and "The habits that cost most" in sound and "<b>" not in sound
    assert "ZeroDivisionError" in anna and "my own line" in anna
    assert "the secret" not in anna and str(Path.cwd()) not in anna


def test_submissions_do_not_get_in_each_others_way(write, options):
    uses = bot_source(top="import statistics, shared", hold="statistics.mean(view.dice)")
    write("class/anna.py", uses)
    write("class/statistics.py", bot_source())
    write("class/shared.py", "")
    write("class/random.py", "")
    write("class/greedy.py", bot_source())
    write("class/bo/bot.py", uses + "open('weights.txt').read()")
    write("class/bo/weights.txt", "")
    write("class/cy/unzipped/bot.py", program_source("open('debug.log', 'a').write('.')"))
    write("class/cy/unzipped/command.txt", python_command("bot.py"))
    write(os.fsdecode(b"class/b\xe5d.py"), bot_source())
    names = {"anna", "statistics", "greedy", "greedy #2", "bo", "cy", "b?d"}
    run = tournament(["class", "greedy"], **options | {"games": 9})
    assert set(run.summary()["name"]) == names and [one.name for one in run.failures] == ["random"]
    assert replay(run, entrant="bo").total == replay(run, entrant="anna").total

    Path("class/anna.py").rename("class/annie.py")
    summary = tournament(["class", "greedy"], **options | {"games": 20}).summary()
    assert set(summary["name"]) == names ^ {"anna", "annie"} and set(summary["games"]) == {20}


def test_a_csv_replaces_only_its_like(cli, write):
    write("marks.csv", "rank,name,status,my own mark,reason")
    assert "exists already" in cli("tournament", "--csv", "marks.csv", status=2).stderr
    assert not Path("results").exists()
    for games in (2, 3):
        write_csv(tournament({"May 5": "greedy"}, games=games), "new.csv")
    assert Path("new.csv").read_text("utf-8-sig").splitlines()[1].startswith("1,'May 5,ok,3,")


def test_check_takes_a_folder_and_the_teachers_games(cli, write, options):
    for name in ("rare", "nothing"):
        write(f"class/{name}.py", BROKEN[name][1])
    write("class/sound.py", bot_source())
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


def test_an_empty_folder_and_a_budget_that_cannot_be_kept():
    Path("class").mkdir()
    with pytest.raises(InputError, match="must hold 1 to 256 Python files or subfolders, not 0"):
        tournament("class")
    with pytest.raises(InputError, match="The budget must be a number of seconds above 0"):
        tournament("greedy", budget=0)
    with pytest.raises(InputError, match="cannot be kept on a cluster"):
        tournament("greedy", budget=1, scheduler="127.0.0.1:1")


def test_a_namesake_gets_a_number_that_is_free(write, options):
    write("class/greedy.py", bot_source())
    write("class/greedy #2.py", "def f(:")
    run = tournament(["class", "greedy"], **options)
    names = [record.name for record in run.manifest.strategies]
    assert len(set(names)) == len(names) == 3 and len(run.failures) == 1


def test_limits_of_infinity_leave_the_manifest_strict_json(write, options):
    write("class/anna.py", bot_source(top="HERE = Path(__file__).resolve()"))
    tournament("class", budget=math.inf, timeout=math.inf, **options)
    stored = json.loads(Path("run/run.json").read_text("utf-8"), parse_constant=pytest.fail)
    assert stored["optimum"] is None  # `resolve` is not `solve`, so no table was wanted


def test_a_submission_that_goes_by_another_name_is_ranked_once(write, options):
    write("class/a.py", bot_source())
    write("class/a/bot.py", bot_source())
    assert set(tournament("class", **options).summary()["name"]) == {"a", "a.py"}
    shutil.rmtree("class/a")
    write("class/a.py", bot_source(hold=hold_from(1)))
    summary = tournament("class", replace_changed=True, **options | {"games": 300}).summary()
    assert summary[["name", "games"]].values.tolist() == [["a", 300]]


def test_replacing_every_bot_plays_the_games_asked_for_and_deletes_only_games(write, options):
    tournament(write("bot.py", bot_source()), **options | {"games": 50})
    mine = [
        write(f"run/{name}", "") for name in ("games/000-keep-high/_notes", "replacing/.DS_Store")
    ]
    write("bot.py", bot_source(hold=hold_from(1)))
    run = tournament("bot.py", replace_changed=True, **options | {"games": 100})
    assert run.summary()["games"].tolist() == [100] and run.finished
    assert all(map(os.path.exists, mine))


def test_feedback_deletes_only_its_own_pages(write, options):
    for name in ("anna", "bo", "cy"):
        write(f"class/{name}.py", BROKEN["syntax"][1])
    anna, bo, cy = write_feedback(tournament("class", **options))
    marks = Path(write("run/feedback/2026-marks.html", "mine"))
    copy = Path(shutil.copy(bo, "run/feedback/001-bo-old.html"))
    cy.write_bytes(cy.read_bytes().replace(b"SyntaxError", b"A comment by the teacher"))
    for name in ("bo", "cy"):
        Path(f"class/{name}.py").unlink()
    assert write_feedback(tournament("class", **options)) == [anna]
    assert set(Path("run/feedback").iterdir()) == {anna, cy, marks, copy}


def test_a_contest_continues_with_its_own_options(cli, write, options):
    write("class/anna.py", bot_source())
    write("class/syntax.py", BROKEN["syntax"][1])
    tournament("class", **options)
    content = json.loads(cli("tournament", "--out", "run", "-n", 250, "--json", status=1).stdout)
    assert [(one["name"], one["games"]) for one in content["strategies"]] == [("anna", 250)]
