"""Commands with full disks, closed streams, little memory or a read-only install."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import COMMAND, ROOT, run_command, run_script

from yatzy_sim import advise, load_run


def in_shell(line):
    command = ["bash", "-o", "pipefail", "-c", f'y() {{ {" ".join(COMMAND)} "$@"; }}; {line}']
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_results_that_cannot_be_printed(write):
    with Path(write("full.txt", "")).open() as unwritable:
        streams = {"stdout": unwritable, "stderr": subprocess.PIPE, "text": True}
        result = subprocess.run([*COMMAND, "list"], **streams)
    assert result.returncode == 2 and result.stderr.startswith("Error: Cannot print the results")


@pytest.mark.slow
def test_the_work_is_finished_after_a_broken_pipe():
    result = in_shell("y tournament greedy -n 10 --rules yacht --out run --report 2>&1 | true")
    assert result.returncode == 0 and Path("run/report.html").exists()


@pytest.mark.slow
def test_closed_streams():
    result = in_shell("y tournament random -n 10 --out run --json 2>&- <&-")
    assert result.returncode == 0 and json.loads(result.stdout)["finished"]
    assert in_shell("y list >&-").returncode == 0 and load_run("run").finished


def test_numba_switched_off_gets_one_line():
    result = run_command("tournament", "greedy", env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert result.returncode == 2 and result.stderr.count("\n") == 1 and "Unset it" in result.stderr


def test_advice_reserves_no_memory_for_the_policy_cache(write):
    def script():
        import psutil

        advise("12345", rolls_left=1, rules="yacht")
        room = psutil.Process().memory_info().vms + 400_000_000
        print(advise("22555", rolls_left=0)[0])
        assert psutil.Process().memory_info().vms < room

    assert run_script(write("tight.py", script)) == "score full_house\n"


def run_a_kernel():
    import resource
    import signal
    import sys

    import numpy as np

    from yatzy_sim.game import kernels

    if "--full-disk" in sys.argv:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
    keys = np.zeros(1, np.uint64)
    kernels.key_games(np.uint64(1), np.arange(1), keys)
    print(keys[0] > 0, sum(kernels.key_games.stats.cache_hits.values()))


@pytest.mark.slow
def test_a_damaged_or_full_kernel_cache_is_a_miss(write):
    environment = os.environ | {"NUMBA_CACHE_DIR": "kernels"}
    script = write("plain.py", run_a_kernel)
    assert run_script(script, "--full-disk", env=environment) == "True 0\n"
    assert run_script(script, env=environment) == "True 0\n"
    (index,) = Path("kernels").rglob("*.nbi")
    index.write_bytes(b"")
    assert [run_script(script, env=environment) for _ in "12"] == ["True 0\n", "True 1\n"]


@pytest.mark.slow
def test_a_read_only_install_keeps_its_kernels_in_our_cache(write):
    shutil.copytree(ROOT / "yatzy_sim", "yatzy_sim", ignore=shutil.ignore_patterns("__pycache__"))
    for package in Path("yatzy_sim").rglob("__init__.py"):
        package.with_name("__pycache__").touch()  # a file in its way stops even root
    environment = os.environ | {"HOME": "/dev/null", "YATZY_SIM_CACHE": "cache"}
    environment.pop("NUMBA_CACHE_DIR", None)
    assert run_script(write("plain.py", run_a_kernel), env=environment) == "True 0\n"
    assert list(Path("cache").rglob("*.nbi"))
