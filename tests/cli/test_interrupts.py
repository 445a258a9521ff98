"""Ctrl-C at any moment ends a command with status 130, no traceback and no half-written file."""

import random
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from helpers import start_command, wait_until

from yatzy_sim import load_run, moves
from yatzy_sim.analysis.moves import MoveWriter

pytestmark = pytest.mark.slow

# Each command, and a file that shows that it has started its work.
COMMANDS = {
    "moves greedy -n 1B --out out/moves.parquet": "out/.draft*",
    "tournament greedy random -n 1B --out out": "out/run.json",
    "match greedy bonus-pace -n 1B --out out": "out/run.json",
    "sweep greedy --param face_ties=low,high -n 1B --out out": "out/run.json",
    "tune bonus-pace --minutes 9 --out out": "out/.lock",
    "review greedy -n 1B": "results/*",
    "tournament greedy bonus-pace -n 9 --report --out out": "out/charts",
}


@pytest.mark.filterwarnings("ignore:This run is unfinished")
@pytest.mark.parametrize("attempt", range(2))
@pytest.mark.parametrize("words", COMMANDS)
def test_ctrl_c(words, attempt):
    with start_command(*words.split(), "--rules", "yacht") as command:
        wait_until(lambda: any(Path().glob(COMMANDS[words])))
        time.sleep(random.Random(f"{words} {attempt}").random() * (0.5 if "report" in words else 2))
        command.send_signal(signal.SIGINT)
        message = command.communicate(timeout=60)[1]
    assert command.returncode == 130 and "Traceback" not in message and "Error" not in message
    assert not list(Path().rglob(".draft*")) and not Path("out/moves.parquet").exists()
    if Path("out/run.json").exists():
        assert load_run("out").seed == 0


IN_A_FINALISER = """
import signal, time
from yatzy_sim.support.runtime import stop_on_signals

class Broken:
    def __del__(self):
        raise ValueError("another fault")

class Interrupted:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

stop_on_signals()
Broken()
Interrupted()
time.sleep(50)
"""


def test_ctrl_c_where_python_cannot_raise_it_still_stops_without_a_traceback():
    ended = subprocess.run([sys.executable, "-c", IN_A_FINALISER], capture_output=True, text=True)
    assert ended.returncode == 130
    assert "another fault" in ended.stderr and "KeyboardInterrupt" not in ended.stderr


def test_the_file_of_moves_is_not_closed_while_a_thread_writes_it(monkeypatch):
    add, close, events = MoveWriter.add, MoveWriter.close, []
    # A process that a shell started in the background ignores Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupted_add(writer, columns):
        if not events:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        events.append("writing")
        time.sleep(0.3)
        add(writer, columns)
        events.append("written")

    monkeypatch.setattr(MoveWriter, "add", interrupted_add)
    monkeypatch.setattr(
        MoveWriter, "close", lambda writer: (events.append("closed"), close(writer))
    )
    with pytest.raises(KeyboardInterrupt):
        moves("greedy", games=10**6, rules="yacht", out="moves.parquet", jobs=2)
    assert events == ["writing", "written", "closed"] and not list(Path().iterdir())
