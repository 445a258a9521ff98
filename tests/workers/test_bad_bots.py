"""A bot that hangs, exits or crashes is stopped and named, and no worker outlives the command."""

import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from bot_files import HighDice, before_each_box, before_each_hold, keep_high, on_import
from helpers import is_gone, parts_of, slow_case, start_command, stored_rows, wait_until

from yatzy_sim import replay, tournament
from yatzy_sim.support.system import IS_WINDOWS
from yatzy_sim.workers import launch as launchers

SEGFAULT = "Access violation" if IS_WINDOWS else "Segmentation fault"


def loop_forever():
    while True: pass  # fmt: skip  # noqa: E701 (on one line, so that a traceback always shows it)


def block_every_thread():
    return 10**10**10


def exit_python():
    sys.exit(0)


def end_the_process():
    os._exit(0)


def segfault():
    ctypes.c_int.from_address(8).value = 1


@pytest.mark.parametrize("jobs", [1, slow_case(2)])
@pytest.mark.parametrize(
    ("misbehave", "expected", "line"),
    [
        (loop_forever, "took more than 1 s over one call", "while True: pass"),
        slow_case(block_every_thread, "took more than 1 s over one call", "10**10**10"),
        (exit_python, "tried to exit", "sys.exit(0)"),
        (end_the_process, "ended its worker (exit status 0)", None),
        (segfault, f"crashed its worker ({SEGFAULT}", "from_address(8)"),
    ],
)
def test_a_bad_bot_is_named_with_its_game(cli, write, misbehave, expected, line, jobs):
    dice = next(step.dice for step in replay(HighDice, game=7).steps if step.turn == 4)

    def misbehave_in_game_7(view):
        if (view.turn, view.dice) == (4, dice):
            misbehave()

    bot = write("bot.py", before_each_hold(misbehave_in_game_7))
    words = ["greedy", bot, "-n", 8, "-j", jobs, "--timeout", 1, "--out", "run"]
    message = cli("tournament", *words, status=1).stderr
    assert f"keep-high {expected}" in message and "in game 7, turn 4" in message
    assert "yatzy-sim replay bot.py --seed 0 --game 7" in message
    assert f"Dice: {' '.join(map(str, dice))}, with 2 rolls left" in message
    if line:
        assert line in message.partition('bot.py", line')[2]
    assert (stored_rows("run")["strategy"] == "greedy").sum() == 8


@pytest.mark.slow
def test_the_timeout_is_for_one_call_not_a_game(write):
    def pause(view):
        time.sleep(0.1)

    bot = write("bot.py", before_each_box(pause))
    assert tournament(bot, games=1, timeout=1).finished


def test_the_player_that_crashes_a_match_is_named(cli, write):
    def bad():
        class Bad(HighDice):
            def choose_box(self, view):
                os._exit(3)

    bots = write("good.py", keep_high), write("bad.py", bad)
    message = cli("match", *bots, "-n", 1, status=1).stderr
    assert message.startswith("bad ended its worker") and "replay good.py bad.py" in message


@pytest.mark.slow
def test_ctrl_c_in_a_replay_shows_the_position_and_the_line(write):
    def get_stuck(view):
        while view.turn == 2: Path("stuck").touch()  # fmt: skip  # noqa: E701

    bot = write("bot.py", before_each_hold(get_stuck))
    with start_command("replay", bot) as command:
        wait_until(Path("stuck").exists)
        command.send_signal(signal.SIGINT)
        message = command.communicate(timeout=30)[1]
    assert command.returncode == 130 and "interrupted in game 0, turn 2" in message
    assert "while view.turn == 2" in message and "Dice: " in message


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_stopping_leaves_no_worker(write, stop):
    def starts_children_and_hangs():
        for new_session in (False, True):
            subprocess.Popen(["sleep", "999"], start_new_session=new_session)

        class KeepHigh(HighDice):
            def choose_box(self, view):
                Path("stuck").touch()
                block_every_thread()

    words = ["greedy", write("bot.py", starts_children_and_hangs), "-n", "1e9", "-j", 2]
    with start_command("tournament", *words, "--out", "run") as command:
        wait_until(lambda: parts_of("run") and Path("stuck").exists())
        workers = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(getattr(signal, stop))
        message = command.communicate(timeout=30)[1]
    wait_until(lambda: all(map(is_gone, workers)), 30)
    assert len(workers) >= 4 and "Traceback" not in message and len(stored_rows("run")) > 0
    if stop != "SIGKILL":
        assert command.returncode == 130
        assert "yatzy-sim tournament greedy bot.py --games 1000000000 --seed 0 --out run" in message


def hangs_in_its_constructor():
    class KeepHigh(HighDice):
        def __init__(self):
            time.sleep(999)


@pytest.mark.parametrize(
    ("bot", "expected"),
    [
        (on_import(end_the_process), "bot.py cannot be loaded: importing it ended the process"),
        slow_case(
            on_import(loop_forever), "bot.py cannot be loaded: importing it took more than 1 s"
        ),
        slow_case(hangs_in_its_constructor, "while it was being loaded"),
    ],
)
def test_a_bot_that_never_gets_to_play(cli, write, bot, expected):
    assert expected in cli("tournament", write("bot.py", bot), "--timeout", 1, status=1).stderr


def test_our_own_error_in_a_worker_is_not_blamed_on_the_bot(cli, write, monkeypatch):
    broken = launchers.surroundings()._replace(path=None)
    monkeypatch.setattr("yatzy_sim.workers.process.surroundings", lambda: broken)
    message = cli("tournament", write("bot.py", keep_high), status=3).stderr
    assert message.startswith("yatzy-sim itself failed") and "TypeError" in message
    assert str(Path("yatzy_sim", "workers")) in message
    assert not re.search(r"\bended\b", message) and "its worker" not in message
