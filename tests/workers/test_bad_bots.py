import signal
from pathlib import Path

import psutil
import pytest
from helpers import bot_source, parts_of, start_command, stored_rows, wait_until

from yatzy_sim import replay, tournament
from yatzy_sim.workers import launch as launchers
from yatzy_sim.workers.launch import ForkLauncher, Launcher

ACTIONS = {
    "while True: pass": "took more than 1 s over one call",
    "10 ** 10 ** 10": "took more than 1 s over one call",  # and never lets another thread run
    "sys.exit(0)": "tried to exit",
    "os._exit(0)": "ended its worker (exit status 0)",
    "import ctypes; ctypes.string_at(0)": "crashed its worker (Segmentation fault",
}


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("action", ACTIONS)
def test_a_bad_bot_is_named_with_its_game(cli, write, action, jobs):
    steps = replay(write("good.py", bot_source()), game=7).steps
    dice = next(step.dice for step in steps if step.turn == 4)
    bot = write(
        "bot.py", bot_source(hold=f"if (view.turn, view.dice) == (4, {dice}):\n    {action}")
    )
    words = ["greedy", bot, "-n", 8, "-j", jobs, "--timeout", 1, "--out", "run"]
    message = cli("tournament", *words, status=1).stderr
    assert f"keep-high {ACTIONS[action]}" in message and "in game 7, turn 4" in message
    assert "yatzy-sim replay bot.py --seed 0 --game 7" in message
    assert f"Dice: {' '.join(map(str, dice))}, with 2 rolls left" in message
    assert action == "os._exit(0)" or action in message.partition('bot.py", line')[2]
    assert (stored_rows("run")["strategy"] == "greedy").sum() == 8


def test_the_timeout_is_for_one_call_not_a_game(write):
    bot = write("bot.py", bot_source(box="time.sleep(0.1)"))
    assert tournament(bot, games=1, timeout=1).finished


def test_the_guilty_player_of_a_match_is_named(cli, write):
    bad = write("bad.py", bot_source("Bad", box="os._exit(3)"))
    message = cli("match", write("good.py", bot_source()), bad, "-n", 1, status=1).stderr
    assert message.startswith("bad ended its worker") and "replay good.py bad.py" in message


def test_ctrl_c_in_a_replay_shows_the_position_and_the_line(write):
    bot = write("bot.py", bot_source(hold="while view.turn == 2: Path('stuck').touch()"))
    with start_command("replay", bot) as command:
        wait_until(Path("stuck").exists)
        command.send_signal(signal.SIGINT)
        message = command.communicate(timeout=30)[1]
    assert command.returncode == 130 and "interrupted in game 0, turn 2" in message
    assert "while view.turn == 2" in message and "Dice: " in message


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_leaves_no_worker(write, stop):
    top = """
        import subprocess
        children = [subprocess.Popen(["sleep", "999"], start_new_session=new) for new in (0, 1)]
    """
    bot = write("bot.py", bot_source(top=top, box="Path('stuck').touch(); 10 ** 10 ** 10"))
    with start_command(
        "tournament", "greedy", bot, "-n", "1e9", "-j", 2, "--out", "run"
    ) as command:
        wait_until(lambda: parts_of("run") and Path("stuck").exists())
        workers = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(stop)
        message = command.communicate(timeout=30)[1]
    wait_until(lambda: all(map(is_gone, workers)), 30)
    assert len(workers) >= 4 and "Traceback" not in message and len(stored_rows("run")) > 0
    if stop != signal.SIGKILL:
        assert command.returncode == 130
        assert "yatzy-sim tournament greedy bot.py --games 1000000000 --seed 0 --out run" in message


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"top": "os._exit(0)"}, "bot.py cannot be loaded: importing it ended the process"),
        ({"top": "while True: pass"}, "bot.py cannot be loaded: importing it took more than 1 s"),
        ({"fields": "def __init__(self): time.sleep(999)"}, "while it was being loaded"),
    ],
)
def test_a_bot_that_never_gets_to_play(cli, write, parts, expected):
    bot = write("bot.py", bot_source(**parts))
    assert expected in cli("tournament", bot, "--timeout", 1, status=1).stderr


@pytest.mark.parametrize("launcher", [ForkLauncher, Launcher])
def test_our_own_error_in_a_worker_is_not_blamed_on_the_bot(cli, write, monkeypatch, launcher):
    monkeypatch.setattr(launchers, "_kind", lambda: launcher)
    monkeypatch.setattr(launchers, "_kept", {})
    broken = launchers.surroundings()._replace(path=None)
    monkeypatch.setattr("yatzy_sim.workers.process.surroundings", lambda: broken)
    message = cli("tournament", write("bot.py", bot_source()), status=3).stderr
    assert message.startswith("yatzy-sim itself failed") and "TypeError" in message
    assert "launcher.py" in message and "ended" not in message
