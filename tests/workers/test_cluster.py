import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd
import pytest
from helpers import (
    MEAN_FROM,
    ROOT,
    SMALL_RULES,
    bot_source,
    hold_from,
    means,
    parts_of,
    program_source,
    python_command,
    start_command,
    stored_rows,
    wait_until,
)

from yatzy_sim import InputError, StrategyError, compare, match, moves, replay, tournament, tune

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def serving(words, folder, **environment):
    folder.mkdir(exist_ok=True)
    variables = (
        os.environ | {"YATZY_SIM_CACHE": str(folder / "cache"), "TMPDIR": str(folder)} | environment
    )
    with subprocess.Popen(
        [*DASK, *words, *LOOPBACK], cwd=folder, env=variables, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler's address, and a function that adds a worker with its own folder and cache."""
    from distributed import Client

    home = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        stack.enter_context(
            serving(["scheduler", "--port", "0", "--scheduler-file", "at.json"], home)
        )
        wait_until(
            lambda: (home / "at.json").exists() and (home / "at.json").read_text().endswith("}")
        )
        address = json.loads((home / "at.json").read_text())["address"]
        client = stack.enter_context(Client(address, set_as_default=False))

        def add_worker(**environment):
            count = len(client.nthreads())
            words = ["worker", address, "--nthreads", "1", "--no-nanny"]
            worker = stack.enter_context(serving(words, home / f"worker-{count}", **environment))
            client.wait_for_workers(count + 1, timeout=60)
            return worker

        yield address, add_worker


def test_a_cluster_that_loses_a_worker_gives_the_rows_of_a_local_run(write, cluster):
    address, add_worker = cluster
    doomed, _ = add_worker(), add_worker()
    write("bots/weights.txt", "4")
    write("bots/helpers.py", "def read(path): return int(path.read_text())")
    fields = """
        weights: Path = Path(__file__).with_name('weights.txt')

        @functools.cached_property
        def lowest(self): return helpers.read(self.weights)
    """
    hold = "return [die for die in view.dice if die >= self.lowest]"
    bots = [
        write("bots/bot.py", bot_source(top="import helpers", fields=fields, hold=hold)),
        "optimal",
    ]
    local = stored_rows(tournament(bots, games=6_000, rules="forced").path)

    words = ["-n", 6_000, "--rules", "forced", "--scheduler", address, "--out", "run"]
    with start_command("tournament", *bots, *words) as command:
        wait_until(Path("run/run.json").exists)
        shutil.rmtree("bots")  # the workers have no way to the originals
        wait_until(lambda: len(parts_of("run")) >= 4 or command.poll() is not None)
        assert command.poll() is None, command.stderr.read()
        doomed.kill()
        assert command.wait(120) == 0, command.stderr.read()
    pd.testing.assert_frame_equal(stored_rows("run"), local)

    # A file that is opened in one game only, and two versions of a module, one far from its bot.
    rare = "if view.turn == 15 and view.total == TOTAL: open('seldom.txt').read()"
    write("seldom.txt", "")
    write("v2/tuning.py", "LOWEST = 6")
    write("v1/bots/tuning.py", "LOWEST = 3")
    late = replay(write("plain.py", bot_source()) + ":threshold=3", game=30)
    before_last = late.total - late.steps[-1].points
    top = f"sys.path.append(str(Path(__file__).parents[1])); import tuning; TOTAL = {before_last}"
    source = bot_source(top=top, hold=hold_from("tuning.LOWEST"), box=rare)
    versions = [write(f"{version}/bots/bot.py", source) for version in ("v1", "v2")]
    run = tournament(versions, games=500, scheduler=address, out="versions")
    assert means(run) == [MEAN_FROM[3], MEAN_FROM[6]] and run.summary()["repeatable"].all()
    assert (
        match(versions, games=9, scheduler=address).games().equals(match(versions, games=9).games())
    )
    write("seldom.txt", "changed")
    with pytest.raises(InputError, match=r"has changed.*seldom\.txt"):
        tournament(versions, games=600, scheduler=address, out="versions")

    small = {"games": 40, "rules": write("small.toml", SMALL_RULES)}
    for judge in (
        lambda **where: compare("plain.py", "optimal", **small, **where).as_dict(),
        lambda **where: tune("plain.py", trials=3, **small, **where).as_dict(),
        lambda **where: moves("plain.py", explore=0.1, **small, **where).to_dict(),
    ):
        assert judge(scheduler=address) == judge()

    with pytest.raises(StrategyError, match=r"keep-high ended its worker .* in game 0"):
        tournament(write("bad.py", bot_source(box="os._exit(1)")), games=1, scheduler=address)


def test_a_worker_with_another_version(cluster, tmp_path):
    address, add_worker = cluster
    shutil.copytree(ROOT / "yatzy_sim", tmp_path / "old" / "yatzy_sim")
    (tmp_path / "old/yatzy_sim/support/version.py").write_text('VERSION = "0.0.1"')
    add_worker(PYTHONPATH=str(tmp_path / "old"))
    with pytest.raises(InputError, match=r"cannot play: it has yatzy-sim version 0\.0\.1"):
        tournament("greedy", scheduler=address, out="run")
    assert not Path("run").exists()


def test_a_worker_with_another_python_is_sent_nothing(cluster, monkeypatch):
    address, add_worker = cluster
    worker = add_worker()
    monkeypatch.setattr("yatzy_sim.workers.cluster._PYTHON", "3.1")
    monkeypatch.setattr("distributed.Client.run", None)
    with pytest.raises(InputError, match=r"cannot play: it has Python 3\.\d+, not 3\.1\."):
        tournament("greedy", scheduler=address)
    assert worker.poll() is None


def test_a_dead_address(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        message = cli("tournament", "greedy", "--scheduler", address, status=2).stderr
    assert f"No Dask scheduler answers at {address}" in message


def test_a_missing_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert (
        "yatzy-sim[dask]"
        in cli("tournament", "greedy", "--scheduler", "127.0.0.1:1", status=2).stderr
    )


@pytest.mark.parametrize("missing", ["5", "1 / 0"], ids=["other games", "a failure"])
def test_a_program_whose_files_were_not_sent(write, cluster, missing):
    address, add_worker = cluster
    add_worker()
    write("lowest.txt", "3")
    read = f"int(open('lowest.txt').read()) if os.path.exists('lowest.txt') else {missing}"
    source = (
        program_source()
        .replace("rules =", f"LOWEST = {read}\nrules =")
        .replace(">= 5", ">= LOWEST")
    )
    command = python_command(write("bot.py", source))
    with pytest.raises(InputError, match=r"file that was not sent.*folder with a command\.txt"):
        tournament(f"exec:{command}", games=500, scheduler=address)
    write("command.txt", command)
    assert means(tournament(".", games=500, scheduler=address)) == [MEAN_FROM[3]]


def test_a_result_is_fetched_only_when_it_is_ready_and_with_no_timeout(cluster, monkeypatch):
    from distributed import Future

    address, add_worker = cluster
    add_worker()
    fetch, calls = Future.result, []

    def result(future, timeout=None):
        calls.append((future.done(), timeout))
        return fetch(future, timeout)

    monkeypatch.setattr(Future, "result", result)
    assert tournament("greedy", games=10, scheduler=address).finished
    assert set(calls) == {(True, None)}
