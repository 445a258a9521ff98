"""Bots that are programs, which read questions and write answers as lines of JSON."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from bot_files import (
    MEAN_FROM,
    answering,
    high_dice_answers,
    keep_high,
    keep_high_program,
    serve,
)
from helpers import ROOT, SMALL_RULES, python_command, slow_case, wait_until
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
from yatzy_sim.bots.view import view_at
from yatzy_sim.game import engine
from yatzy_sim.lineup import programs
from yatzy_sim.lineup.entering import enter
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.players.protocol import QuestionWriter
from yatzy_sim.plugins.host import player_for
from yatzy_sim.strategies import Random
from yatzy_sim.support.arguments import JobOptions
from yatzy_sim.support.system import split_command
from yatzy_sim.support.text import shell_words
from yatzy_sim.workers.context import play_games
from yatzy_sim.workers.jobs import Workers

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")

FACTS = "rolls_left turn bonus_needed upper_room extra_yatzy_live upper_total total"


@pytest.fixture
def write_program(write):
    """Write a program to a file, and return the text that names it as a bot."""

    def write_and_name(name, content):
        return f"exec:{python_command(write(name, content))}"

    return write_and_name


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


@pytest.mark.slow
@needs_node
@needs_cc
def test_one_policy_gives_the_same_rows_in_python_javascript_and_c():
    subprocess.run(["cc", "-o", "bot", ROOT / "tests/programs/keep_high.c"], check=True)
    scripts = [f"exec:node {shell_words(path)}" for path in ROOT.glob("experiments/bots/*.js")]
    bots = [ROOT / "experiments/bots/keep_high.py", "exec:./bot", *scripts]
    python, *others = (rows_of(bot, games=300, rules="yahtzee") for bot in bots)
    assert list(map(python.equals, others)) == [True] * 3


@needs_node
def test_the_javascript_starter_plays_as_the_python_one(cli):
    cli("new", "my-bot")
    command = split_command(cli("new", "my bot", "--language", "JavaScript").stdout.splitlines()[1])
    assert rows_of(command[-1], games=50).equals(rows_of("my_bot.py", games=50))


def test_a_program_works_wherever_a_bot_does(write, write_program):
    def saves_its_greeting():
        greeting = serve(high_dice_answers)
        Path("ended").write_text(json.dumps(greeting))

    program = write_program("my bot.py", saves_its_greeting)
    bot, small = write("bot.py", keep_high), {"rules": write("small.toml", SMALL_RULES)}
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


def test_a_command_file_from_windows_is_read_and_its_whole_folder_is_the_bot(write):
    write("Anna B/my bot.py", keep_high_program)
    command = python_command("my bot.py").replace(shell_words("my bot.py"), "\u201cmy bot.py\u201d")
    Path("Anna B/COMMAND.TXT").write_text(f"# mine\r\n\r\n exec:{command} \r\n", "utf-16")
    assert tournament("Anna B", games=2, out="run").summary()["name"].tolist() == ["Anna B"]
    assert replay("Anna B").total == replay("run").total
    write("Anna B/lib/weights.txt", "new")
    with pytest.raises(InputError, match=r"has changed.*lib/weights\.txt"):
        tournament("Anna B", games=3, out="run")
    write("Anna B/COMMAND.TXT", "cc bot.c\n./a.out")
    with pytest.raises(InputError, match="must have one command"):
        replay("Anna B")


def exits():
    sys.exit(3)


def closes_its_output():
    os.close(1)
    time.sleep(99)


def never_reads():
    time.sleep(99)


def writes_an_endless_line():
    while True:
        print("x" * 999, end="")


def floods_its_log():
    while True:
        print("x" * 999, file=sys.stderr)


def thinks_aloud(questions):
    print("thinking")
    return high_dice_answers(questions)


def no_array(questions):
    return {}


def too_few(questions):
    return high_dice_answers(questions)[:-1]


def a_seven(questions):
    return [[7]]


def null(questions):
    return [None]


def too_late(questions):
    time.sleep(99)


def failure_of(program):
    """Play a program that fails. Check that the failure has its name and that its log is short."""
    run = tournament(f"mine={program}", games=1, timeout=2, keep_going=True, rules="forced")
    (failure,) = run.failures
    assert failure.name == "mine"
    assert all(path.stat().st_size < 101_000 for path in run.path.glob("logs/*"))
    return failure


def test_a_program_that_does_not_exist():
    failure = failure_of("exec:no-such-program")
    assert failure.kind == "load"
    assert "no-such-program cannot be started: " in failure.message


@pytest.mark.parametrize(
    ("misbehave", "kind", "expected"),
    [
        (exits, "crash", "ended (exit status 3) with no answer in game 0"),
        (answering(thinks_aloud), "illegal", "it wrote 'thinking', which is no JSON"),
        (answering(no_array), "illegal", "which is no JSON array"),
        (answering(too_few), "illegal", "it gave 0 answers to 1 question."),
        (answering(a_seven), "illegal", "it held 7, but the dice are"),
        (answering(null), "illegal", "it returned None, but must return"),
        (writes_an_endless_line, "illegal", "a line of over 1,000,000 bytes"),
        slow_case(closes_its_output, "crash", "closed its output"),
        slow_case(answering(too_late), "timeout", "must flush each line"),
        slow_case(never_reads, "timeout", "took more than 2 s"),
        slow_case(floods_its_log, "timeout", "more than 2 s"),
    ],
)
def test_a_bad_program_fails_by_name_and_leaves_no_process(
    write_program, misbehave, kind, expected
):
    def notes_its_process():
        Path(f"{os.getpid()}.pid").touch()
        misbehave()

    failure = failure_of(write_program("bad.py", notes_its_process))
    assert failure.kind == kind and expected in failure.message
    pids = [int(path.stem) for path in Path().glob("*.pid")]
    assert pids
    wait_until(lambda: not any(map(psutil.pid_exists, pids)), 10)


def test_a_program_that_never_reads_a_line_longer_than_the_pipe(write_program):
    deaf = write_program("deaf.py", never_reads)
    with (
        Workers([enter(deaf)], load_rules("forced"), 0, JobOptions(timeout=1)) as workers,
        pytest.raises(StrategyError, match="deaf took more than 1 s") as raised,
    ):
        workers.call(play_games, (0,), range(2_000))
    assert (raised.value.name, raised.value.kind, raised.value.game) == ("deaf", "timeout", None)


def test_a_rare_failure_is_traced_to_its_question(write_program):
    def fails_in_one_game(questions):
        assert all(view["game"] != 137 or view["turn"] < 3 for view in questions)
        return high_dice_answers(questions)

    with pytest.raises(StrategyError, match="with no answer in game 137, turn 3") as raised:
        evaluate(write_program("bot.py", answering(fails_in_one_game)), 200, rules="forced")
    assert (raised.value.kind, raised.value.game) == ("crash", 137)


def test_logs_do_not_count_toward_a_folders_limit_on_files(write, monkeypatch):
    monkeypatch.setattr(programs, "MAX_FILES", 2)
    for name in ("bot.js", "1.log", "2.log"):
        write(f"bot/{name}", "")
    command = Path(write("bot/command.txt", "node bot.js"))
    assert set(programs.program_in_folder(command).loaded_files) == {"bot.js", "command.txt"}
    write("bot/more.js", "")
    with pytest.raises(InputError, match="holds more than 2 files"):
        programs.program_in_folder(command)


def test_blank_lines_and_a_byte_order_mark_are_skipped(write_program):
    def with_padding(questions):
        sys.stdout.write(" \r\n\ufeff")
        return high_dice_answers(questions)

    assert evaluate(write_program("bot.py", answering(with_padding)), 500).mean == MEAN_FROM[5]


def test_stray_text_is_quoted_with_its_remedies(write_program):
    def started_by_npm():
        print("\n> bot@1.0.0 start", flush=True)
        serve(high_dice_answers)

    with pytest.raises(StrategyError, match=r"'> bot@1.0.0 start'.*stderr.*npm start --silent"):
        evaluate(write_program("bot.py", started_by_npm), 1)


@pytest.mark.parametrize(
    ("first_line", "command"),
    [("#!/bin/sh", "./run.sh"), ("#!/usr/bin/env sh", "./run.sh"), ("# mine", "sh run.sh")],
)
def test_a_script_with_windows_line_ends(write, first_line, command):
    start = python_command(write("bot.py", keep_high_program))
    Path("run.sh").write_text(f"{first_line}\n{start}\n", newline="\r\n")
    Path("run.sh").chmod(0o755)
    with pytest.raises(StrategyError, match=r"run\.sh has Windows line ends \(CRLF\)"):
        tournament(f"exec:{command}", games=1)


def test_results_in_a_programs_folder_are_not_part_of_it(cli, write):
    write("bot.py", keep_high_program)
    write("command.txt", python_command("bot.py"))
    write("results/weights.txt", "its own")
    small = ["-n", 2, "--rules", write("small.toml", SMALL_RULES)]
    run = json.loads(cli("tournament", ".", *small, "--json").stdout)["run"]
    cli("review", ".", *small)
    assert "the copy" not in cli("replay", run).stderr
    write("results/weights.txt", "changed")
    assert "the copy" in cli("replay", run).stderr
    assert "has changed" in cli("tournament", ".", *small, "--out", run, status=2).stderr


def test_evaluate_ends_what_a_program_has_started(write_program):
    def starts_a_child():
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"])
        Path("pid").write_text(str(child.pid))
        serve(high_dice_answers)

    evaluate(write_program("bot.py", starts_a_child), 1)
    wait_until(lambda: not psutil.pid_exists(int(Path("pid").read_text())), 10)


def test_the_hint_for_two_programs_of_one_name_can_be_pasted(cli, write_program):
    bots = [write_program(name, keep_high_program) for name in ("a/bot.py", "b/bot.py")]
    hint = cli("tournament", *bots, status=2).stderr.partition("as in: ")[2]
    cli("tournament", *split_command(hint), "-n", 1)
