import json
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import (
    MEAN_FROM,
    ROOT,
    SMALL_RULES,
    bot_source,
    program_source,
    python_command,
    wait_until,
)
from hypothesis import given, settings
from random_rules import small_rules

from yatzy_sim import (
    InputError,
    StrategyError,
    Views,
    check,
    compare,
    evaluate,
    exact,
    load_rules,
    match,
    replay,
    review,
    tournament,
)
from yatzy_sim.analysis.evaluation import play_scores
from yatzy_sim.bots.error_messages import ErrorWriter
from yatzy_sim.bots.protocol import QuestionWriter
from yatzy_sim.bots.view import view_at
from yatzy_sim.game import engine
from yatzy_sim.lineup import entering as programs
from yatzy_sim.lineup.entering import enter
from yatzy_sim.plugins.host import player_for
from yatzy_sim.strategies import Random
from yatzy_sim.workers.context import Setup
from yatzy_sim.workers.jobs import Executor
from yatzy_sim.workers.options import JobOptions

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")

FACTS = "rolls_left turn bonus_needed upper_room extra_yatzy_live upper_total total"


def rows_of(bot, **options):
    return tournament(bot, **options).games().drop(columns="strategy")


@settings(max_examples=12)
@given(small_rules())
def test_a_question_has_the_facts_of_a_view(rules):
    writer = QuestionWriter(rules)

    def watch(decision, moves):
        views = Views(decision)
        for row, question in enumerate(json.loads(bytes(writer.line(views)))):
            view = view_at(decision, row)
            assert question.pop("random") == pytest.approx(views.random()[row, 0], abs=1e-14)
            assert question == {name: getattr(view, name) for name in FACTS.split()} | {
                "ask": decision.kind,
                "game": decision.games[row],
                "dice": list(view.dice),
                "counts": {str(face): count for face, count in view.counts.items()},
                "open": list(view.open),
                "options": view.options,
                "card": view.card,
                "opponents": list(map(vars, view.opponents)),
            }

    players = [player_for(Random(), ErrorWriter("")) for _ in range(3)]
    engine.play(rules, players, 0, np.array([0, 10, 9_999_999_999]), [watch])


@needs_node
@needs_cc
def test_one_policy_gives_the_same_rows_in_python_javascript_and_c():
    subprocess.run(["cc", "-o", "bot", ROOT / "tests/programs/keep_high.c"], check=True)
    scripts = [f"exec:node {shlex.quote(str(path))}" for path in ROOT.glob("experiments/*.js")]
    bots = [ROOT / "experiments/keep_high.py", "exec:./bot", *scripts]
    python, *others = (rows_of(bot, games=300, rules="yahtzee") for bot in bots)
    assert list(map(python.equals, others)) == [True] * 3


@needs_node
def test_the_javascript_starter_plays_as_the_python_one(cli):
    cli("new", "my-bot")
    command = shlex.split(cli("new", "my bot", "--language", "JavaScript").stdout.splitlines()[1])
    assert rows_of(command[-1], games=50).equals(rows_of("my_bot.py", games=50))


def test_a_program_works_wherever_a_bot_does(write):
    source = program_source(end="open('ended', 'w').write(json.dumps(rules))")
    program = f"exec:{python_command(write('my bot.py', source))}"
    bot, small = write("bot.py", bot_source()), {"rules": write("small.toml", SMALL_RULES)}
    run = match([f"it={program}", bot, "greedy"], games=30, **small)
    assert run.games()["total"].equals(
        match([bot, bot, "greedy"], games=30, **small).games()["total"]
    )
    greeting = {"protocol": 1, "rules": load_rules(small["rules"]).as_dict()}
    assert json.loads(Path("ended").read_text()) == greeting
    assert replay(run, game=7).total == run.games()["total"][3 * 7]
    assert review(program, games=50, **small).loss == review(bot, games=50, **small).loss
    assert evaluate(program, 50, **small).mean == evaluate(bot, 50, **small).mean
    assert compare(program, bot, games=50, **small).difference == 0
    assert check(program, games=20, **small).name == "my bot"
    with pytest.raises(InputError, match="it is a program"):
        exact(program)


def test_a_command_file_as_people_save_it_and_its_folder_as_its_identity(write):
    write("Anna B/my bot.py", program_source())
    command = python_command("my bot.py").replace("'my bot.py'", "\u201cmy bot.py\u201d")
    Path("Anna B/COMMAND.TXT").write_text(f"# mine\r\n\r\n exec:{command} \r\n", "utf-16")
    assert tournament("Anna B", games=2, out="run").summary()["name"].tolist() == ["Anna B"]
    assert replay("Anna B").total == replay("run").total
    write("Anna B/lib/weights.txt", "new")
    with pytest.raises(InputError, match=r"has changed.*lib/weights\.txt"):
        tournament("Anna B", games=3, out="run")
    write("Anna B/COMMAND.TXT", "cc bot.c\n./a.out")
    with pytest.raises(InputError, match="must have one command"):
        replay("Anna B")


@pytest.mark.parametrize(
    ("source", "kind", "expected"),
    [
        (None, "load", "no-such-program cannot be started: No such file"),
        ("raise SystemExit(3)", "crash", "ended (exit status 3) with no answer in game 0"),
        ("import os, time; os.close(1); time.sleep(99)", "crash", "closed its output"),
        (program_source("print('thinking')"), "illegal", "it wrote 'thinking', which is no JSON"),
        (program_source("answers = {}"), "illegal", "which is no JSON array"),
        (program_source("answers.pop()"), "illegal", "it gave 0 answers to 1 question."),
        (program_source("answers[0] = [7]"), "illegal", "it held 7, but the dice are"),
        (program_source("answers[0] = None"), "illegal", "it returned None, but must return"),
        (program_source("time.sleep(99)"), "timeout", "must flush each line"),
        ("import time; time.sleep(99)", "timeout", "took more than 2 s"),
        ("while True: print('x' * 999, end='')", "illegal", "a line of over 1,000,000 bytes"),
        ("import sys\nwhile True: print('x' * 999, file=sys.stderr)", "timeout", "more than 2 s"),
    ],
)
def test_a_bad_program_fails_by_name_and_leaves_no_process(write, source, kind, expected):
    note = "import os; open('pids', 'a').write(f'{os.getpid()} ')\n"
    command = python_command(write("bad.py", note + source)) if source else "no-such-program"
    options = {"games": 1, "timeout": 2, "keep_going": True, "rules": "forced"}
    run = tournament(f"mine=exec:{command}", **options)
    (failure,) = run.failures
    assert (failure.name, failure.kind) == ("mine", kind) and expected in failure.message
    assert all(path.stat().st_size < 101_000 for path in run.path.glob("logs/*"))
    for pid in Path("pids").read_text().split() if source else ():
        wait_until(lambda pid=int(pid): not psutil.pid_exists(pid), 10)


def test_a_program_that_never_reads_a_line_longer_than_the_pipe(write):
    deaf = f"exec:{python_command(write('deaf.py', 'import time; time.sleep(99)'))}"
    setup = Setup.prepare(load_rules("forced"), 0, [enter(deaf)])
    with (
        Executor(setup, JobOptions(timeout=1), play_scores) as executor,
        pytest.raises(StrategyError, match="deaf took more than 1 s") as raised,
    ):
        executor.workers.call(play_scores, (0,), range(2_000))
    assert (raised.value.name, raised.value.kind, raised.value.game) == ("deaf", "timeout", None)


def test_a_rare_failure_is_traced_to_its_question(write):
    source = program_source(
        "assert all(view['game'] != 137 or view['turn'] < 3 for view in questions)"
    )
    with pytest.raises(StrategyError, match="with no answer in game 137, turn 3") as raised:
        evaluate(f"exec:{python_command(write('bot.py', source))}", 200, rules="forced")
    assert (raised.value.kind, raised.value.game) == ("crash", 137)


def test_logs_do_not_count_toward_a_folders_limit_on_files(write, monkeypatch):
    monkeypatch.setattr(programs, "MAX_FILES", 2)
    for name in ("bot.js", "1.log", "2.log"):
        write(f"bot/{name}", "")
    command = Path(write("bot/command.txt", "node bot.js"))
    assert set(programs.program_in_folder(command).files) == {"bot.js", "command.txt"}
    write("bot/more.js", "")
    with pytest.raises(InputError, match="holds more than 2 files"):
        programs.program_in_folder(command)


def test_blank_lines_and_a_byte_order_mark_are_skipped(write):
    source = program_source("print(' \\r'); sys.stdout.write('\\ufeff')")
    program = f"exec:{python_command(write('bot.py', source))}"
    assert evaluate(program, 500).mean == MEAN_FROM[5]


def test_stray_text_is_quoted_with_its_remedies(write):
    source = "print('\\n> bot@1.0.0 start', flush=True)\n" + program_source()
    with pytest.raises(StrategyError, match=r"'> bot@1.0.0 start'.*stderr.*npm start --silent"):
        evaluate(f"exec:{python_command(write('bot.py', source))}", 1)


@pytest.mark.parametrize(
    ("first_line", "command"),
    [("#!/bin/sh", "./run.sh"), ("#!/usr/bin/env sh", "./run.sh"), ("# mine", "sh run.sh")],
)
def test_a_script_with_windows_line_ends(write, first_line, command):
    start = python_command(write("bot.py", program_source()))
    Path("run.sh").write_text(f"{first_line}\n{start}\n", newline="\r\n")
    Path("run.sh").chmod(0o755)
    with pytest.raises(StrategyError, match=r"run\.sh has Windows line ends \(CRLF\)"):
        tournament(f"exec:{command}", games=1)


def test_results_in_a_programs_folder_are_no_part_of_it(cli, write):
    write("bot.py", program_source())
    write("command.txt", python_command("bot.py"))
    write("results/weights.txt", "its own")
    small = ["-n", 2, "--rules", "yacht"]
    run = json.loads(cli("tournament", ".", *small, "--csv", "marks.csv", "--json").stdout)["run"]
    cli("review", ".", *small)
    cli("moves", ".", *small, "--out", "moves.parquet")
    cli("replay", run)
    write("results/weights.txt", "changed")
    assert "has changed" in cli("replay", run, status=2).stderr


def test_evaluate_ends_what_a_program_has_started(write):
    child = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)'])"
    source = f"import subprocess, sys\nopen('pid', 'w').write(str({child}.pid))\n"
    evaluate(f"exec:{python_command(write('bot.py', source + program_source()))}", 1)
    wait_until(lambda: not psutil.pid_exists(int(Path("pid").read_text())), 10)


def test_the_hint_for_two_programs_of_one_name_can_be_pasted(cli, write):
    bots = [f"exec:{python_command(write(f'{v}/bot.py', program_source()))}" for v in "ab"]
    hint = cli("tournament", *bots, status=2).stderr.partition("as in: ")[2]
    cli("tournament", *shlex.split(hint), "-n", 1)
