import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import bot_source, run_command, stored_rows
from jupyter_client.manager import start_new_kernel

from yatzy_sim import InputError, replay, tournament
from yatzy_sim.lineup.entering import Spec, enter, read_spec

# It marks each process that it plays in, and is slow enough for both workers to get a chunk.
SIGNS_IN = {"top": "import helpers", "box": "Path(f'{os.getpid()}.pid').touch(); helpers.rest()"}
HELPERS = "import time\ndef rest(): time.sleep(0.002)\n"


@pytest.fixture
def played_on_two_workers(write):
    def check(out="run", *, is_object=False):
        expected = tournament(write("plain.py", bot_source()), games=40).games()["total"]
        assert stored_rows(out)["total"].tolist() == expected.tolist()
        # One more plays some games again. An object and a copy of it also play a few at first.
        assert len(list(Path().glob("*.pid"))) == (5 if is_object else 3)

    return check


@pytest.mark.parametrize("way", ["file", "option", "variable"])
def test_a_file_or_a_folder(cli, write, monkeypatch, played_on_two_workers, way):
    write("mina bottar/helpers.py", HELPERS)
    words = [write("mina bottar/höga tärningar.py", bot_source(**SIGNS_IN))]
    if way == "option":
        words = ["keep-high", "--plugins", "mina bottar"]
    elif way == "variable":
        words = ["Keep_High"]
        monkeypatch.setenv("YATZY_SIM_PLUGINS", "mina bottar")
    cli("tournament", *words, "-n", 40, "-j", 2, "--out", "run")
    played_on_two_workers()


def test_an_installed_package(write, played_on_two_workers):
    write("source/dicebots/helpers.py", HELPERS)
    write("source/dicebots/__init__.py", bot_source(**SIGNS_IN | {"top": "from . import helpers"}))
    write(
        "source/pyproject.toml",
        """
        [project]
        name = "dicebots"
        version = "1"
        entry-points."yatzy_sim.strategies" = { a = "dicebots:KeepHigh", b = "dicebots:Absent" }
        """,
    )
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-build-isolation",
        "--no-index",
        "-t",
        "site",
        "./source",
    ]
    subprocess.run(install, check=True, capture_output=True)
    environment = os.environ | {"PYTHONPATH": str(Path("site").resolve())}
    result = run_command(
        "tournament", "keep-high", "-n", 40, "-j", 2, "--out", "run", env=environment
    )
    assert "Skipping a broken plugin. dicebots:Absent of package dicebots" in result.stderr
    played_on_two_workers()


PLAYS_ITSELF = (
    bot_source(
        top="import helpers, yatzy_sim\n@functools.cache\ndef five(): return 5",
        fields="@functools.cached_property\ndef weights(self): return five()",
        box=SIGNS_IN["box"] + "; assert self.weights == 5",
    )
    + "\nrun = yatzy_sim.tournament([KeepHigh()], games=40, jobs=2, out='run')"
)


def test_a_script_without_a_guard_and_its_identity(write, played_on_two_workers):
    write("helpers.py", HELPERS)

    def run_script(text):
        return subprocess.run(
            [sys.executable, write("script.py", text)], capture_output=True, text=True
        )

    assert all("cache_moves" in line for line in run_script(PLAYS_ITSELF).stderr.splitlines())
    played_on_two_workers(is_object=True)
    assert "0 games to play" in run_script(f"# a comment\n{PLAYS_ITSELF}").stderr
    assert (
        "keep-high has changed" in run_script(PLAYS_ITSELF.replace("return 5", "return 4")).stderr
    )


def test_a_notebook(write, played_on_two_workers):
    write("helpers.py", HELPERS)
    manager, client = start_new_kernel(cwd=Path.cwd())
    shown = []
    try:
        reply = client.execute_interactive(
            f"{PLAYS_ITSELF}\nrun", output_hook=shown.append, timeout=90
        )
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok", reply["content"]
    (result,) = (message for message in shown if message["msg_type"] == "execute_result")
    assert "<table>" in result["content"]["data"]["text/html"]
    played_on_two_workers(is_object=True)


def test_two_versions_keep_their_own_modules(write):
    for folder, threshold in (("v1", 4), ("v2", 6)):
        write(f"{folder}/tools/limits.py", f"LOWEST = {threshold}")
        write(f"{folder}/helpers.py", "from tools.limits import LOWEST")
        write(
            f"{folder}/bot.py",
            bot_source(hold="import helpers\nreturn [d for d in view.dice if d >= helpers.LOWEST]"),
        )
    plain = write("plain.py", bot_source())
    bots = [
        "old=v1/bot.py",
        "new=v2/bot.py",
        f"{plain}:threshold=4",
        f"{plain}:KeepHigh:threshold=6",
    ]
    old, new, four, six = tournament(bots, games=100, jobs=1).summary()["mean"]
    assert old == four != new == six


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        ("greedy", (None, "greedy", None, None, {})),
        ("a b=greedy:x=1, y=2", ("a b", "greedy", None, None, {"x": "1", "y": "2"})),
        (r"C:\bots\bot.py", (None, None, r"C:\bots\bot.py", None, {})),
        (
            r"old=C:\my bots\a.py:Bot:w=D:\w,1.py",
            ("old", None, r"C:\my bots\a.py", "Bot", {"w": r"D:\w,1.py"}),
        ),
        ("c:/bots/BOT.PY:x=1", (None, None, "c:/bots/BOT.PY", None, {"x": "1"})),
        ("neural:model=net.py", (None, "neural", None, None, {"model": "net.py"})),
    ],
)
def test_naming_a_strategy(text, spec):
    assert read_spec(text) == Spec(*spec)


def test_a_file_with_an_equals_sign_in_its_path(write):
    assert (
        enter(write("lr=0.1/bot.py", bot_source()) + ":threshold=4").name == "keep-high:threshold=4"
    )


def test_parameters_of_every_type(write):
    fields = "rate: float = 1\nbold: bool = False\nnote: str = ''\n"
    fields += "mode: Literal['a', 2] = 'a'\nweights: Path = Path('w')"
    source = "from __future__ import annotations\n" + bot_source(
        top="from typing import Literal", fields=fields
    )
    bot = write("bot.py", source)
    assert enter(f"{bot}:rate=1,threshold=5").name == "keep-high"
    entrant = enter(f"{bot}:weights=bot.py,mode=2,note=x,y,bold=Yes,rate=0.5")
    assert entrant.name == "keep-high:rate=0.5,bold=true,note=x,y,mode=2,weights=bot.py"
    assert enter(entrant.spec).values == entrant.values


def test_a_broken_plugin_hides_no_other(cli, write):
    write("bots/a_broken.py", "def (")
    write("bots/b_exits.py", "raise SystemExit")
    write("bots/good.py", bot_source())
    result = cli("list", "--plugins", "bots", "--json")
    assert "keep-high" in [bot["name"] for bot in json.loads(result.stdout)["strategies"]]
    assert "a_broken.py" in result.stderr and "b_exits.py" in result.stderr


def test_two_with_one_name(cli, write):
    write("bots/a.py", bot_source())
    write("bots/b.py", bot_source())
    for words in (["list"], ["tournament", "keep-high"]):
        message = cli(*words, "--plugins", "bots", status=2).stderr
        assert "a.py" in message and "b.py" in message


def test_nothing_runs_from_the_current_folder_unasked(write):
    write("keep_high.py", bot_source(top="Path('ran').touch()"))
    with pytest.raises(InputError, match=r"For the file, write keep_high\.py"):
        enter("keep_high")
    assert not Path("ran").exists()


def test_a_numba_bot_caches_for_us_and_for_a_plain_import(write):
    top = "import numba\n@numba.njit(cache=True)\ndef same(x): return x"
    bot = write("bot.py", bot_source(top=top, box="same(1)"))
    assert tournament(bot, games=1).games()["total"][0] == replay(bot).total
    assert subprocess.run([sys.executable, "-c", "import bot; bot.same(1)"]).returncode == 0
