"""The number of cores and the free memory limit how many workers live at once."""

import os
import subprocess
from pathlib import Path

import psutil
import pytest
from bot_files import before_each_box, keep_high
from helpers import COMMAND, SMALL_RULES, slow_case

from yatzy_sim import league, load_run, sweep
from yatzy_sim.support.system import free_memory


def count_the_workers(view):
    """Note how many of the processes that have played are still alive."""
    if view.turn == 1:
        Path(f"{os.getpid()}.pid").touch()
        alive = sum(psutil.pid_exists(int(path.stem)) for path in Path().glob("*.pid"))
        Path(f"{alive}.alive").touch()


@pytest.mark.parametrize(("memory", "most"), [(10**12, 6), slow_case(10**8, 1)])
def test_a_large_field_plays_a_few_at_a_time(write, monkeypatch, memory, most):
    monkeypatch.setattr("yatzy_sim.workers.pool.free_memory", lambda: memory)
    bot = write("bot.py", before_each_box(count_the_workers))
    assert sweep(bot, {"threshold": range(10)}, games=3, jobs=2).finished
    assert len(list(Path().glob("*.pid"))) > 10
    assert max(int(path.stem) for path in Path().glob("*.alive")) <= most


@pytest.mark.slow
def test_the_matches_of_a_league_share_the_memory(write, monkeypatch):
    monkeypatch.setattr("yatzy_sim.workers.pool.free_memory", lambda: 10**8)
    for name in "abcd":
        write(f"class/{name}.py", before_each_box(count_the_workers))
    assert len(league("class", games=3, jobs=6).pairs) == 6
    assert max(int(path.stem) for path in Path().glob("*.alive")) == 2


@pytest.mark.slow
def test_a_large_contest_with_few_open_files(write, monkeypatch):
    monkeypatch.setenv("YATZY_SIM_NO_FORK", "1")
    small = write("small.toml", SMALL_RULES)
    for number in range(60):
        write(f"class/{number}.py", keep_high)
    words = ["tournament", "class", "--rules", small, "-n", "2", "-j", "16", "--out", "run"]
    command = ["sh", "-c", 'ulimit -n 256; exec "$@"', "sh", *COMMAND, *words, "--timeout", "60"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and len(load_run("run").summary()) == 60, result.stderr


@pytest.mark.parametrize(
    ("listing", "folder", "limit", "used"),
    [
        ("0::/pod/job", "pod", "memory.max", "anon"),
        ("4:memory:/docker/gone", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_containers_limit_is_respected(write, tmp_path, listing, folder, limit, used):
    write("proc/self/cgroup", listing)
    write(f"sys/fs/cgroup/{folder}/memory.stat", f"file 700\n{used} 300")
    write(f"sys/fs/cgroup/{folder}/{limit}", "1000\n")
    assert free_memory(tmp_path) == 700
    write(f"sys/fs/cgroup/{folder}/{limit}", "max\n")
    assert free_memory(tmp_path) > 1000
