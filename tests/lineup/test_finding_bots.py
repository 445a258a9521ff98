"""The ways to name a bot: a file, a folder of plugins, a package, a script and a notebook."""

import functools
import importlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Literal

import pytest
from bot_files import MEAN_FROM, HighDice, hold_from, keep_high, on_import, source_of
from helpers import ROOT, means, run_command, slow_case, stored_rows

from yatzy_sim import InputError, evaluate, replay, tournament
from yatzy_sim.lineup.entering import Spec, enter, read_spec


def helpers_module():
    def sign_in():
        """Mark this process, and be slow enough that both workers get some of the games."""
        Path(f"{os.getpid()}.pid").touch()
        time.sleep(0.002)


def signs_in():
    import helpers

    class KeepHigh(HighDice):
        def choose_box(self, view):
            helpers.sign_in()
            return super().choose_box(view)


def assert_played_on_two_workers(*, is_object=False):
    assert stored_rows("run")["total"].tolist() == evaluate(HighDice, 40).totals.tolist()
    # A third process checks that the bot repeats. An object also plays a few games at the start,
    # and so does a copy of it.
    assert len(list(Path().glob("*.pid"))) == (5 if is_object else 3)


@pytest.mark.parametrize("way", [slow_case("file"), slow_case("option"), "variable"])
def test_a_file_or_a_folder(cli, write, monkeypatch, way):
    write("mina bottar/helpers.py", helpers_module)
    words = [write("mina bottar/höga tärningar.py", signs_in)]
    if way == "option":
        words = ["keep-high", "--plugins", "mina bottar"]
    elif way == "variable":
        words = ["Keep_High"]
        monkeypatch.setenv("YATZY_SIM_PLUGINS", "mina bottar")
    cli("tournament", *words, "-n", 40, "-j", 2, "--out", "run")
    assert_played_on_two_workers()


@pytest.mark.slow
def test_an_installed_package(write):
    write("source/dicebots/helpers.py", helpers_module)
    package = source_of(signs_in).replace("import helpers", "from . import helpers")
    write("source/dicebots/__init__.py", package)
    write(
        "source/pyproject.toml",
        """
        [project]
        name = "dicebots"
        version = "1"
        entry-points."yatzy_sim.strategies" = { a = "dicebots:KeepHigh", b = "dicebots:Absent" }
        """,
    )
    install = [sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-index"]
    subprocess.run([*install, "-t", "site", "./source"], check=True, capture_output=True)
    environment = os.environ | {"PYTHONPATH": f"{Path('site').resolve()}{os.pathsep}{ROOT}"}
    result = run_command(
        "tournament", "keep-high", "-n", 40, "-j", 2, "--out", "run", env=environment
    )
    assert "Skipping a broken plugin. dicebots:Absent of package dicebots" in result.stderr
    assert_played_on_two_workers()


def plays_itself():
    import helpers

    @functools.cache
    def five():
        return 5

    class KeepHigh(HighDice):
        @functools.cached_property
        def weights(self):
            return five()

        def choose_box(self, view):
            helpers.sign_in()
            assert self.weights == 5
            return super().choose_box(view)

    tournament([KeepHigh()], games=40, jobs=2, out="run")


@pytest.mark.slow
def test_a_script_without_a_main_guard_plays_and_continues_until_it_changes(write):
    def stderr_of(text):
        command = [sys.executable, write("script.py", text)]
        return subprocess.run(command, capture_output=True, text=True).stderr

    write("helpers.py", helpers_module)
    script = source_of(plays_itself)
    assert all("cache_moves" in line for line in stderr_of(script).splitlines())
    assert_played_on_two_workers(is_object=True)
    assert "0 games to play" in stderr_of(f"# a comment\n{script}")
    assert "keep-high has changed" in stderr_of(script.replace("return max(", "return min("))


@pytest.mark.slow
def test_a_notebook(write):
    from jupyter_client.manager import start_new_kernel

    write("helpers.py", helpers_module)
    manager, client = start_new_kernel(cwd=Path.cwd())
    shown = []
    try:
        cell = source_of(plays_itself)
        reply = client.execute_interactive(cell, output_hook=shown.append, timeout=90)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok", reply["content"]
    (result,) = (message for message in shown if message["msg_type"] == "execute_result")
    assert "<table>" in result["content"]["data"]["text/html"]
    assert_played_on_two_workers(is_object=True)


def test_two_versions_keep_their_own_modules(write):
    def bot():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                import helpers

                return hold_from(helpers.LOWEST, view)

    for folder, threshold in (("v1", 4), ("v2", 6)):
        write(f"{folder}/tools/limits.py", f"LOWEST = {threshold}")
        write(f"{folder}/helpers.py", "from tools.limits import LOWEST")
        write(f"{folder}/bot.py", bot)
    plain = write("plain.py", keep_high)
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
    bot = write("lr=0.1/bot.py", keep_high)
    assert enter(f"{bot}:threshold=4").name == "keep-high:threshold=4"


def test_parameters_of_every_type(write):
    def every_type():
        class KeepHigh(HighDice):
            rate: float = 1
            bold: bool = False
            note: str = ""
            mode: Literal["a", 2] = "a"
            weights: Path = Path("w")

    bot = write("bot.py", "from __future__ import annotations\n" + source_of(every_type))
    assert enter(f"{bot}:rate=1,threshold=5").name == "keep-high"
    entrant = enter(f"{bot}:weights=bot.py,mode=2,note=x,y,bold=Yes,rate=0.5")
    assert entrant.name == "keep-high:rate=0.5,bold=true,note=x,y,mode=2,weights=bot.py"
    assert enter(entrant.spec).values == entrant.values


def test_a_broken_plugin_hides_no_other(cli, write):
    write("bots/a_broken.py", "def (")
    write("bots/b_exits.py", "raise SystemExit")
    write("bots/good.py", keep_high)
    result = cli("list", "--plugins", "bots", "--json")
    assert "keep-high" in [bot["name"] for bot in json.loads(result.stdout)["strategies"]]
    assert "a_broken.py" in result.stderr and "b_exits.py" in result.stderr


def test_two_plugins_with_one_name_are_refused(cli, write):
    write("bots/a.py", keep_high)
    write("bots/b.py", keep_high)
    for words in (["list"], ["tournament", "keep-high"]):
        message = cli(*words, "--plugins", "bots", status=2).stderr
        assert "a.py" in message and "b.py" in message


def test_a_file_in_the_working_folder_runs_only_if_it_is_named_as_a_file(write):
    def leave_a_mark():
        Path("ran").touch()

    write("keep_high.py", on_import(leave_a_mark))
    with pytest.raises(InputError, match=r"For the file, write keep_high\.py"):
        enter("keep_high")
    assert not Path("ran").exists()


@pytest.mark.slow
def test_a_numba_bot_caches_for_us_and_for_a_plain_import(write):
    def compiled():
        import numba

        @numba.njit(cache=True)
        def same(number):
            return number

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(same(5), view)

    bot = write("bot.py", compiled)
    assert tournament(bot, games=1).games()["total"][0] == replay(bot).total
    assert subprocess.run([sys.executable, "-c", "import bot; bot.same(1)"]).returncode == 0


def reads_its_weights():
    class KeepHigh(HighDice):
        weights: Path = Path("weights.txt")

        def choose_hold(self, view):
            return hold_from(int(self.weights.read_text()), view)


def test_a_default_path_is_looked_for_beside_the_bot_first(write, monkeypatch):
    for folder, lowest in {"v1": 3, "v2": 6, ".": 1}.items():
        write(f"{folder}/weights.txt", str(lowest))
    bots = {name: write(f"{name}/bot.py", reads_its_weights) for name in ("v1", "v2", "v3")}
    bots["given"] = "v1/bot.py:weights=weights.txt"
    assert means(tournament(bots, games=500)) == [MEAN_FROM[lowest] for lowest in (3, 6, 1, 1)]

    monkeypatch.syspath_prepend(Path.cwd())
    bot = importlib.import_module("v2.bot").KeepHigh()
    assert evaluate(bot, 500).mean == means(tournament(bot, games=500))[0] == MEAN_FROM[6]
