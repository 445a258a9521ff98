"""What differs between Linux, macOS and Windows. `.ci/run` also runs this file under Wine."""

import ctypes
import json
import mimetypes
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
import tomllib
import unicodedata
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from bot_files import HighDice, before_each_box, hold_from, keep_high
from helpers import (
    ROOT,
    SMALL_RULES,
    is_gone,
    means,
    page_client,
    parts_of,
    run_command,
    snapshot,
    start_command,
    wait_until,
)
from packaging.requirements import Requirement

from yatzy_sim import load_rules, load_run, replay, solve, tournament
from yatzy_sim.lineup.entering import enter_all
from yatzy_sim.play.session import Offer
from yatzy_sim.plugins.files import UsedFiles, is_authors
from yatzy_sim.solver import tables
from yatzy_sim.support import files, jit, system
from yatzy_sim.support.system import IS_WINDOWS, quote_for_shell, split_command
from yatzy_sim.support.text import shell_words
from yatzy_sim.workers.cluster import Payload, pack
from yatzy_sim.workers.context import Setup, play_games


@pytest.fixture(autouse=True)
def _without_fork(monkeypatch):
    monkeypatch.setenv("YATZY_SIM_NO_FORK", "1")


@pytest.fixture
def small(write):
    return write("small.toml", SMALL_RULES)


def crash(view):
    ctypes.c_int.from_address(8).value = 1


def sleep(view):
    time.sleep(999)


def stop_every_thread(view):
    Path("stuck").touch()
    re.fullmatch("(a+)+b", "a" * 99)


def speak_swedish(view):
    print("Tärning 🎲")


@pytest.mark.slow
def test_a_contest_with_a_crash_and_two_hangs(write, small, tmp_path):
    # In a dump of the stack, Å is an escape, and \Users and \xe4 look like escapes.
    folders = {r"Åsa\Users": [crash, stop_every_thread, speak_swedish], r"a\xe4": [sleep]}
    for folder, actions in folders.items():
        for action in actions:
            write(f"{folder}/{action.__name__}.py", before_each_box(action))
    (temp := tmp_path / "temp").mkdir()
    environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temp))
    words = ["--rules", small, "-n", 1, "--timeout", 3, "--keep-going", "--out", "run"]
    result = run_command("tournament", *folders, *words, env=environment)
    assert result.returncode == 1 and "Traceback" not in result.stderr

    run = load_run("run")
    failures = {failure.name: failure for failure in run.failures}
    assert run.summary()["name"].tolist() == ["speak_swedish"]
    for name, kind, line in [
        ("crash", "crash", "from_address(8)"),
        ("sleep", "timeout", "time.sleep(999)"),
        ("stop_every_thread", "timeout", "re.fullmatch("),
    ]:
        assert failures[name].kind == kind and line in failures[name].message
    (log,) = Path("run/logs").glob("*swedish.log")
    assert log.read_text("utf-8").splitlines() == ["Tärning 🎲"] * 4
    assert not list(temp.iterdir())


@pytest.mark.slow
def test_a_budget_counts_sleep_but_not_our_own_start(write, small, monkeypatch):
    def slow_start():
        while time.process_time() < 1.2:
            pass

    def doze(view):
        time.sleep(0.5)

    write("site/sitecustomize.py", slow_start)
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()))
    bots = [f"quick={write('quick.py', keep_high)}", write("slow.py", before_each_box(doze))]
    run = tournament(bots, rules=small, games=2, budget=1, keep_going=True)
    assert [(one.name, one.kind) for one in run.failures] == [("keep-high", "budget")]
    assert run.summary()["name"].tolist() == ["quick"]


@pytest.mark.slow
def test_a_killed_command_leaves_no_worker_and_its_run_continues(write, small):
    def hang_once(view):
        if not Path("stuck").exists():
            # Wait until it runs. Under Wine, a process that is killed as it starts never ends.
            script = "import time; print(flush=True); time.sleep(999)"
            child = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE)
            child.stdout.readline()
            stop_every_thread(view)

    bots = ["greedy", write("bot.py", before_each_box(hang_once))]
    words = ["--rules", small, "-n", 50, "-j", 1, "--timeout", 99, "--out", "run"]
    with start_command("tournament", *bots, *words) as command:
        wait_until(lambda: parts_of("run") and Path("stuck").exists(), 120)
        workers = psutil.Process(command.pid).children(recursive=True)
        command.kill()
    wait_until(lambda: all(map(is_gone, workers)), 30)
    calm = tournament(["greedy", write("calm.py", keep_high)], rules=small, games=50)
    assert len(workers) >= 2 and means(tournament(out="run")) == means(calm)


def test_ctrl_c_stops_a_replay_while_the_bot_thinks(write):
    def think(view):
        Path("stuck").touch()
        time.sleep(999)

    def press_ctrl_c():
        wait_until(Path("stuck").exists, 120)
        time.sleep(0.2)
        if IS_WINDOWS:
            signal.raise_signal(signal.SIGINT)
        else:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    # A process that a shell started in the background ignores Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press_ctrl_c, daemon=True).start()
    with pytest.raises(KeyboardInterrupt) as raised:
        replay(write("bot.py", before_each_box(think)))
    assert "time.sleep(999)" in raised.value.__notes__[0]


# Files and folders


@pytest.fixture
def held_open(monkeypatch):
    """Open a file, as another program would. Outside Windows, pretend that this locks it."""

    @contextmanager
    def holding(name):
        def replace(draft, target, usual=Path.replace):
            if file.closed or target.resolve() != Path(name).resolve():
                return usual(draft, target)
            raise PermissionError

        with Path(name).open("rb") as file:
            if not IS_WINDOWS:
                monkeypatch.setattr(Path, "replace", replace)
            yield file

    return holding


def test_a_file_that_is_open_in_another_program(cli, small, held_open, monkeypatch):
    words = ["tournament", "greedy", "--rules", small, "--out", "run", "--csv", "marks.csv"]
    cli(*words, "-n", 2)
    with held_open("run/run.json") as file:
        threading.Timer(0.3, file.close).start()
        cli(*words, "-n", 3)

    monkeypatch.setattr(files, "_RETRY_SECONDS", (0, 0.01))
    before = snapshot(".")
    with held_open("run/run.json"):
        assert "run.json is open in another program" in cli(*words, "-n", 4, status=2).stderr
    assert snapshot(".") == before
    with held_open("marks.csv"):
        message = cli(*words, "-n", 4, "--feedback", status=2).stderr
    assert "marks.csv is open in another program" in message
    assert load_run("run").finished and list(Path("run/feedback").iterdir())


def test_solving_again_while_the_table_is_mapped(small, held_open, monkeypatch, caplog):
    monkeypatch.setenv("YATZY_SIM_CACHE", "cache")
    monkeypatch.setattr(tables, "LARGE_BYTES", 100)
    monkeypatch.setattr(files, "_RETRY_SECONDS", (0, 0.01))
    scores = {solve(small, force=True, allow_large=True).expected_score for _ in range(2)}
    assert "Cannot save" not in caplog.text
    with held_open(tables.table_path(load_rules(small))):
        scores.add(solve(small, force=True, allow_large=True).expected_score)
    assert "is open in another program" in caplog.text and len(scores) == 1


def test_a_denied_folder_is_tried_once_and_the_kernels_go_to_our_cache(monkeypatch):
    def deny_the_package(path, *arguments, usual=os.open, **options):
        if Path(path).is_relative_to(Path(jit.__file__).parent):
            attempts.append(path)
            raise PermissionError
        return usual(path, *arguments, **options)

    attempts = []
    monkeypatch.setattr(os, "open", deny_the_package)
    monkeypatch.setattr(jit.config, "CACHE_DIR", "")
    assert jit._kernel_folder.__wrapped__() == str(files.cache_folder() / "kernels")
    assert len(attempts) == 1


def test_of_several_processes_only_one_compiles(write):
    def run_a_kernel_together():
        import numpy as np

        from yatzy_sim.game import kernels

        print("ready", flush=True)
        input()
        kernels.key_games(np.uint64(1), np.arange(1), np.zeros(1, np.uint64))
        print(sum(kernels.key_games.stats.cache_hits.values()))

    command = [sys.executable, write("script.py", run_a_kernel_together)]
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"NUMBA_CACHE_DIR": "kernels"}
    processes = [subprocess.Popen(command, env=environment, **options) for _ in range(3)]
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * 3
    for process in processes:
        print(file=process.stdin, flush=True)
    assert sorted(int(process.communicate()[0]) for process in processes) == [0, 1, 1]


def test_the_files_of_python_and_of_the_system_are_no_part_of_a_bot(tmp_path):
    others = ["/etc/localtime", "/System/Library/Fonts/a.ttf", "/Library/Fonts/a.ttf"]
    if IS_WINDOWS:
        others = [Path(os.environ[name], "a.dll") for name in ("SYSTEMROOT", "PROGRAMFILES")]
    others += [unicodedata.__file__, Path.home() / ".matplotlib" / "fontlist.json"]
    assert [path for path in others if is_authors(Path(path), tmp_path)] == []
    assert is_authors(tmp_path.parent / "weights.npy", tmp_path)


@pytest.mark.slow
def test_files_that_may_be_on_two_drives(cli, write):
    """Under Wine, the working folder is on C: and the project is on Z:."""
    bots = [ROOT / "experiments/bots/keep_high.py", write("keep_high.py", keep_high)]
    names = [entrant.name for entrant in enter_all(bots)]
    assert len(set(names)) == 2 and all(name.endswith("/keep_high") for name in names)
    rules = ROOT / "experiments/rules/saved-rolls.toml"
    cli("play", "--rules", rules, "--save", "game.txt", typed="chance\nquit\n")
    assert replay("game.txt").rules == load_rules(rules)


def test_the_pages_files_have_their_types_whatever_the_system_says():
    for suffix in (".js", ".css", ".html", ".svg"):
        mimetypes.add_type("text/plain", suffix)
    client = page_client(Offer({}, {}, []), None)
    paths = ["/", "/page/main.js", "/page/base.css", "/page/icon.svg"]
    kinds = [client.get(path, buffered=True).mimetype for path in paths]
    assert kinds == ["text/html", "text/javascript", "text/css", "image/svg+xml"]


def test_what_a_cluster_is_sent_can_be_loaded_on_any_system(write):
    class FromFile(HighDice):
        weights: Path

        def choose_hold(self, view):
            return hold_from(int(self.weights.read_text()), view)

    entrants = enter_all([FromFile(weights=Path(write("data/w.txt", "5")))])
    packed = pack(
        Setup(load_rules(), 0, tuple(entrants)), 60, [UsedFiles(one.files) for one in entrants]
    )
    assert type(Path()).__name__.encode() not in packed
    points, _ = Payload(packed).run(pickle.dumps((play_games, (0,), [range(2)])))
    assert points.sum(axis=(0, 1)).tolist() == [replay(HighDice, game=n).total for n in (0, 1)]


def test_an_intel_mac_gets_the_last_numba_that_was_built_for_it():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    numba = [one for one in map(Requirement, listed) if one.name == "numba"]

    def allows(version, machine):
        mac = {"sys_platform": "darwin", "platform_machine": machine}
        return all(
            version in one.specifier for one in numba if not one.marker or one.marker.evaluate(mac)
        )

    assert allows("0.62.1", "x86_64") and not allows("0.63", "x86_64") and allows("0.63", "arm64")


# Shells


def test_a_command_is_split_as_windows_does(monkeypatch):
    monkeypatch.setattr(system, "IS_WINDOWS", True)
    words = split_command(r"""node C:\Users\O'Brien\bot.js "\\host\my bots\#1" """)
    assert words == ["node", r"C:\Users\O'Brien\bot.js", r"\\host\my bots\#1"]


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("bot.py:threshold=4", "bot.py:threshold=4"),
        ("par:a=1,b=2", '"par:a=1,b=2"'),
        (r"O'Brien&Co\bot (1).py", '"' + r"O'Brien&Co\bot (1).py" + '"'),
        ("my class\\", r'"my class\\"'),
        ("$(calc).py", '"`$(calc).py"'),
        (r"\\wsl$\home", r'"\\wsl$\home"'),
    ],
)
def test_a_word_is_quoted_for_powershell_and_cmd(monkeypatch, word, quoted):
    monkeypatch.setattr(system, "IS_WINDOWS", True)
    monkeypatch.delenv("MSYSTEM", raising=False)
    assert quote_for_shell(word) == quoted


def test_this_systems_shell_gives_back_the_words_that_were_quoted(write):
    words = ["a b", "O'Brien", "a&b|c>d", "(x);y,z=^", "C:\\my class\\", 'say "hi"', "Åsa", ""]
    script = write("show.py", "import json, sys; print(json.dumps(sys.argv[1:]))")
    command = shell_words(sys.executable, script, *words)
    assert json.loads(subprocess.check_output(command, shell=True)) == words
