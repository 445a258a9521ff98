"""Playing on a Dask cluster. The tests share one scheduler and one worker on this machine."""

import functools
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from bot_files import (
    MEAN_FROM,
    HighDice,
    before_each_box,
    high_dice_answers,
    hold_from,
    keep_high,
    serve,
)
from helpers import (
    ROOT,
    SMALL_RULES,
    means,
    parts_of,
    python_command,
    start_command,
    stored_rows,
    wait_until,
)

from yatzy_sim import (
    InputError,
    StrategyError,
    compare,
    league,
    match,
    moves,
    replay,
    tournament,
    tune,
)

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def running_dask(words, folder, **environment):
    """Run a Dask command with a working folder, a cache and temporary files of its own."""
    own = {"YATZY_SIM_CACHE": folder / "cache", "YATZY_SIM_DATA": folder / "data", "TMPDIR": folder}
    variables = os.environ | own | environment
    command = [*DASK, *words, *LOOPBACK]
    with subprocess.Popen(command, cwd=folder, env=variables, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """A client of a new scheduler."""
    from distributed import Client

    file = tmp_path_factory.mktemp("scheduler") / "at.json"
    with running_dask(["scheduler", "--port", "0", "--scheduler-file", file], file.parent):
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        with Client(json.loads(file.read_text())["address"], set_as_default=False) as client:
            yield client


@pytest.fixture(scope="module")
def new_worker(client, tmp_path_factory):
    """A context manager that adds a worker to the cluster, and removes it at the end."""

    @contextmanager
    def running_worker(**environment):
        count = len(client.nthreads())
        words = ["worker", client.scheduler.address, "--nthreads", "1", "--no-nanny"]
        try:
            with running_dask(words, tmp_path_factory.mktemp("worker"), **environment) as process:
                client.wait_for_workers(count + 1, timeout=60)
                yield process
        finally:
            wait_until(lambda: len(client.nthreads()) == count)

    return running_worker


@pytest.fixture(scope="module")
def worker(new_worker):
    with new_worker() as process:
        yield process


@pytest.fixture
def address(client, worker):
    """The address of the scheduler, which has one worker."""
    return client.scheduler.address


def test_a_missing_extra(cli, monkeypatch, dead_address):
    monkeypatch.setitem(sys.modules, "distributed", None)
    message = cli("tournament", "greedy", "--scheduler", dead_address, status=2).stderr
    assert "yatzy-sim[dask]" in message


@pytest.mark.slow
def test_a_dead_address(cli, dead_address):
    message = cli("tournament", "greedy", "--scheduler", dead_address, status=2).stderr
    assert f"No Dask scheduler answers at {dead_address}" in message


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_rows_of_a_local_run(write, address, new_worker):
    def reader():
        def read(path):
            return int(path.read_text())

    def bot():
        import helpers

        class KeepHigh(HighDice):
            weights: Path = Path(__file__).with_name("weights.txt")

            @functools.cached_property
            def lowest(self):
                return helpers.read(self.weights)

            def choose_hold(self, view):
                return hold_from(self.lowest, view)

    write("bots/weights.txt", "4")
    write("bots/helpers.py", reader)
    bots = [write("bots/bot.py", bot), "optimal"]
    local = stored_rows(tournament(bots, games=6_000, rules="forced").path)

    words = ["-n", 6_000, "--rules", "forced", "--scheduler", address, "--out", "run"]
    with new_worker() as doomed, start_command("tournament", *bots, *words) as command:
        wait_until(Path("run/run.json").exists)
        shutil.rmtree("bots")  # so that the workers cannot use the originals
        wait_until(lambda: len(parts_of("run")) >= 4 or command.poll() is not None)
        assert command.poll() is None, command.stderr.read()
        doomed.kill()
        assert command.wait(120) == 0, command.stderr.read()
    pd.testing.assert_frame_equal(stored_rows("run"), local)


@pytest.mark.slow
def test_each_bots_modules_are_sent_and_so_is_a_file_that_it_seldom_opens(write, address):
    game_30 = replay(HighDice(threshold=3), game=30)
    rare_total = game_30.total - game_30.steps[-1].points

    def bot():
        sys.path.append(str(Path(__file__).parents[1]))
        import tuning

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(tuning.LOWEST, view)

            def choose_box(self, view):
                if view.turn == 15 and view.total == rare_total:
                    Path("seldom.txt").read_text()
                return super().choose_box(view)

    write("seldom.txt", "")
    write("v1/bots/tuning.py", "LOWEST = 3")
    write("v2/tuning.py", "LOWEST = 6")  # not beside its bot
    versions = [write(f"{version}/bots/bot.py", bot) for version in ("v1", "v2")]
    run = tournament(versions, games=500, scheduler=address, out="run")
    assert means(run) == [MEAN_FROM[3], MEAN_FROM[6]] and run.summary()["repeatable"].all()
    local = match(versions, games=9).games()
    assert match(versions, games=9, scheduler=address).games().equals(local)
    write("seldom.txt", "changed")
    with pytest.raises(InputError, match=r"has changed.*seldom\.txt"):
        tournament(versions, games=600, scheduler=address, out="run")


@pytest.mark.slow
def test_compare_tune_league_and_moves_give_the_results_of_a_local_run(write, address):
    bot = write("bot.py", keep_high)
    small = {"games": 40, "rules": write("small.toml", SMALL_RULES)}

    def results(**where):
        return (
            compare(bot, "optimal", **small, **where).as_dict(),
            tune(bot, trials=3, **small, **where).as_dict(),
            league([bot, "greedy", "optimal"], **small, **where).pairs,
            moves(bot, explore=0.1, **small, **where).to_dict(),
        )

    assert results(scheduler=address) == results()


@pytest.mark.slow
def test_a_bot_that_crashes_is_named_with_its_game(write, address):
    def crash(view):
        os._exit(1)

    with pytest.raises(StrategyError, match=r"keep-high ended its worker .* in game 0"):
        tournament(write("bad.py", before_each_box(crash)), games=1, scheduler=address)


@pytest.mark.slow
def test_a_worker_with_another_version(address, new_worker, tmp_path):
    shutil.copytree(ROOT / "yatzy_sim", tmp_path / "old" / "yatzy_sim")
    (tmp_path / "old/yatzy_sim/support/version.py").write_text('VERSION = "0.0.1"')
    with (
        new_worker(PYTHONPATH=str(tmp_path / "old")),
        pytest.raises(InputError, match=r"cannot play: it has yatzy-sim version 0\.0\.1"),
    ):
        tournament("greedy", scheduler=address, out="run")
    assert not Path("run").exists()


@pytest.mark.slow
def test_a_worker_with_another_python_is_sent_nothing(address, worker, monkeypatch):
    monkeypatch.setattr("yatzy_sim.workers.cluster._PYTHON", "3.1")
    monkeypatch.setattr("distributed.Client.run", None)
    with pytest.raises(InputError, match=r"cannot play: it has Python 3\.\d+, not 3\.1\."):
        tournament("greedy", scheduler=address)
    assert worker.poll() is None


@pytest.mark.slow
@pytest.mark.parametrize("default", ["5", "no number"], ids=["other games", "a failure"])
def test_a_program_whose_files_were_not_sent(write, address, default):
    def program():
        file = Path("lowest.txt")
        lowest = int(file.read_text() if file.exists() else default)
        serve(lambda questions: high_dice_answers(questions, lowest))

    write("lowest.txt", "3")
    command = python_command(write("bot.py", program))
    with pytest.raises(InputError, match=r"file that was not sent.*folder with a command\.txt"):
        tournament(f"exec:{command}", games=500, scheduler=address)
    write("command.txt", command)
    assert means(tournament(".", games=500, scheduler=address)) == [MEAN_FROM[3]]


@pytest.mark.slow
def test_a_result_is_fetched_only_when_it_is_ready_and_with_no_timeout(address, monkeypatch):
    from distributed import Future

    fetch, calls = Future.result, []

    def result(future, timeout=None):
        calls.append((future.done(), timeout))
        return fetch(future, timeout)

    monkeypatch.setattr(Future, "result", result)
    assert tournament("greedy", games=10, scheduler=address).finished
    assert set(calls) == {(True, None)}


@pytest.mark.slow
def test_a_cluster_takes_the_same_luck_out_of_the_wins(write, address):
    bots, options = [write("bot.py", keep_high), "to-win"], {"games": 60, "rules": "yacht"}
    there, here = (match(bots, luck_adjust=True, scheduler=at, **options) for at in (address, None))
    pd.testing.assert_frame_equal(stored_rows(there.path), stored_rows(here.path))
    there, here = (compare(*bots, against=bots, scheduler=at, **options) for at in (address, None))
    assert there.as_dict() == here.as_dict()
