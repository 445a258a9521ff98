"""A user's bot runs as it would in plain Python, and shares nothing with another."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import MEAN_FROM, bot_source, hold_from, means, run_command, run_script, stored_rows

from yatzy_sim import InputError, StrategyError, match, replay, sweep, tournament
from yatzy_sim.workers import launch as launchers
from yatzy_sim.workers.launch import Launcher

REMEMBERED = "[die for die in view.dice if die >= self.threshold]"


@pytest.mark.parametrize(
    "parts",
    [
        {"fields": "_memo = {}", "hold": f"return self._memo.setdefault(view.dice, {REMEMBERED})"},
        {"top": "import math", "hold": f"return vars(math).setdefault(view.dice, {REMEMBERED})"},
    ],
    ids=["on the class", "in a library"],
)
def test_each_point_of_a_sweep_has_a_memo_of_its_own(write, parts):
    run = sweep(write("bot.py", bot_source(**parts)), {"threshold": [1, 5]}, games=500, jobs=1)
    assert means(run) == [MEAN_FROM[5], MEAN_FROM[1]]


@pytest.fixture
def versions(write):
    top = "sys.path.insert(0, str(Path(__file__).parents[1]))\nimport tuning"
    for version, lowest in (("v1", 3), ("v2", 6)):
        write(f"{version}/tuning.py", f"LOWEST = {lowest}")
        write(f"{version}/bots/bot.py", bot_source(top=top, hold=hold_from("tuning.LOWEST")))
    return ["old=v1/bots/bot.py", "new=v2/bots/bot.py"]


def test_two_versions_that_set_their_own_path(versions):
    assert means(tournament(versions, games=500, jobs=1)) == [MEAN_FROM[3], MEAN_FROM[6]]


def test_two_versions_at_one_table_and_in_its_replay(write, versions):
    plain = write("plain.py", bot_source())
    expected = match([f"old={plain}:threshold=3", f"new={plain}:threshold=6"], games=20).games()
    assert match(versions, games=20).games().equals(expected)
    assert replay(versions, game=7).totals == expected.query("game == 7")["total"].tolist()


def test_a_system_that_cannot_fork(versions, monkeypatch):
    monkeypatch.setattr(launchers, "_kind", lambda: Launcher)
    monkeypatch.setattr(launchers, "_kept", {})
    assert means(tournament(versions[0], games=500, jobs=1)) == [MEAN_FROM[3]]


@pytest.mark.parametrize(
    "words",
    ["tournament bot.py -n 2", "match bot.py greedy -n 2", "list --plugins .", "play bot.py"],
)
def test_the_command_never_runs_a_bots_code(cli, write, words):
    write("bot.py", bot_source(top="Path(f'{os.getpid()}.pid').touch()"))
    cli(*words.split(), typed="chance\nquit\n")
    assert list(Path().glob("*.pid")) and not Path(f"{os.getpid()}.pid").exists()


def test_an_edit_within_the_second_is_played(write):
    bot = write("bot.py", bot_source(top="import tuning", hold=hold_from("tuning.LOWEST")))
    write("tuning.py", "LOWEST = 1")
    subprocess.run([sys.executable, "-m", "py_compile", "tuning.py"], check=True)
    stamp = Path("tuning.py").stat().st_mtime_ns
    os.utime(write("tuning.py", "LOWEST = 5"), ns=(stamp, stamp))
    assert means(tournament(bot, games=500)) == [MEAN_FROM[5]]


def test_compiled_code_follows_the_constants_that_it_froze(write):
    top = """
        import numba, tuning
        @numba.njit(cache=True)
        def lowest(): return tuning.LOWEST
    """
    bot = write("bot.py", bot_source(top=top, hold=hold_from("lowest()")))
    for lowest in (5, 1):
        write("tuning.py", f"LOWEST = {lowest}")
        assert means(tournament(bot, games=500, jobs=1)) == [MEAN_FROM[lowest]]
    cached = write("cached.py", bot_source(top=top, box="lowest(); assert lowest.stats.cache_hits"))
    with pytest.raises(StrategyError, match="AssertionError"):
        tournament(cached, games=1)
    assert tournament(cached, games=1).finished


def test_compiled_code_follows_the_parameter_that_it_froze(write):
    top = "import numba\n@numba.njit(cache=True)\ndef lowest(): return LOWEST"
    hold = f"globals()['LOWEST'] = self.threshold\n{hold_from('lowest()')}"
    run = sweep(
        write("bot.py", bot_source(top=top, hold=hold)), {"threshold": [5, 1]}, games=500, jobs=1
    )
    assert means(run) == [MEAN_FROM[5], MEAN_FROM[1]]


@pytest.mark.parametrize("saver", ["train.py", "bot.py"])
def test_pickled_weights_find_their_class(write, saver):
    model = "import pickle\nclass Model:\n    lowest = 1\n"
    save = """
if __name__ == "__main__":
    model = Model()
    model.lowest = 5
    Path(__file__).with_name("model.pkl").write_bytes(pickle.dumps(model))
"""
    top = model if saver == "bot.py" else "from model import *"
    fields = """
        @functools.cached_property
        def model(self):
            return pickle.loads(Path(__file__).with_name("model.pkl").read_bytes())
    """
    hold = f"assert isinstance(self.model, Model)\n{hold_from('self.model.lowest')}"
    write("bots/model.py", model)
    write("bots/train.py", f"from pathlib import Path\nfrom model import *\n{save}")
    bot = write("bots/bot.py", bot_source(top=top, fields=fields, hold=hold) + save)
    run_script(f"bots/{saver}")
    assert means(tournament(bot, games=500)) == [MEAN_FROM[5]]


@pytest.mark.parametrize("marked", [True, False], ids=["with __init__.py", "without"])
@pytest.mark.parametrize("line", ["from src.game import tuning", "from ..game import tuning"])
def test_a_bot_in_a_package(write, line, marked):
    for folder in ("src", "src/game", "src/players") * marked:
        write(f"{folder}/__init__.py", "")
    write("src/game/tuning.py", "LOWEST = 5")
    bot = write("src/players/bot.py", bot_source(top=line, hold=hold_from("tuning.LOWEST")))
    assert means(tournament(bot, games=500)) == [MEAN_FROM[5]]


def test_a_module_beside_the_bot_wins_unless_every_bot_needs_the_real_one(write):
    write("statistics.py", "def mean(numbers): return 5")
    write("random.py", bot_source("Other"))
    top = "import statistics; random.Random"
    bot = write("bot.py", bot_source(top=top, hold=hold_from("statistics.mean([1])")))
    assert means(tournament([bot, "random.py"], games=500)) == [MEAN_FROM[5]] * 2


def test_a_bot_with_a_pool_of_new_interpreters(write):
    fields = """
        @functools.cached_property
        def lowest(self):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                return pool.apply(five)
    """
    top = "import multiprocessing\ndef five(): return 5"
    bot = write("bot.py", bot_source(top=top, fields=fields, hold=hold_from("self.lowest")))
    assert means(tournament(bot, games=500, jobs=1)) == [MEAN_FROM[5]]


@pytest.mark.parametrize("options", ["slots=True", "frozen=True", "slots=True, frozen=True"])
def test_a_dataclass(write, options):
    source = bot_source(top="from dataclasses import dataclass")
    bot = write("bot.py", source.replace("\nclass ", f"\n@dataclass({options})\nclass "))
    assert means(tournament([bot, f"{bot}:threshold=1"], games=500)) == [MEAN_FROM[5], MEAN_FROM[1]]


@pytest.mark.parametrize(
    "body", ["super().__init__()", "super().__init__(**values); self.threshold = 5"]
)
def test_a_value_that_the_bot_drops_is_refused_before_play(cli, write, body):
    bot = write("bot.py", bot_source(fields=f"def __init__(self, **values): {body}"))
    message = cli("sweep", bot, "--param", "threshold=3,5,6", status=2).stderr
    assert "did not take the value threshold=3" in message and not Path("results").exists()
    with pytest.raises(InputError, match="did not take the value threshold=6"):
        tournament(f"{bot}:threshold=6")


def test_the_default_that_is_reported_is_the_one_that_plays(write):
    fields = "def __init__(self, threshold=1): super().__init__(threshold=threshold)"
    bot = write("bot.py", bot_source(fields=fields))
    run = tournament([bot, f"{bot}:threshold=5"], games=500)
    assert means(run) == [MEAN_FROM[1], MEAN_FROM[5]]
    assert [one.parameters["threshold"] for one in run.manifest.strategies] == [1, 5]


def test_a_default_path_is_found_beside_the_bot(write):
    write("bots/w.txt", "5")
    top = "read = functools.cache(lambda path: int(path.read_text()))"
    fields = "weights: Path = Path('w.txt')"
    bot = write(
        "bots/bot.py", bot_source(top=top, fields=fields, hold=hold_from("read(self.weights)"))
    )
    run = tournament(bot, games=500)
    assert means(run) == [MEAN_FROM[5]] and run.summary()["name"][0] == "keep-high"


def test_files_whose_classes_share_a_name_are_named_for_the_files(cli, write):
    bots = [write(name, bot_source()) for name in ("v2.py", "v3.py", "a/bot.py", "b/bot.py")]
    printed = json.loads(cli("tournament", *bots, "v2.py:threshold=4", "-n", 2, "--json").stdout)
    names = [bot["name"] for bot in printed["strategies"]]
    assert names == ["v2", "v3", "a/bot", "b/bot", "v2:threshold=4"]


def test_a_bot_that_changes_folder_and_leaves_a_thread_running(write):
    top = """
        import threading
        read = functools.cache(lambda path: int(path.read_text()))
        threading.Thread(target=time.sleep, args=[999]).start()
        os.chdir(Path(__file__).parent)
    """
    write("w.txt", "5")
    write("bots/w.txt", "1")
    hold = hold_from("read(self.weights)")
    bot = write("bots/bot.py", bot_source(top=top, fields="weights: Path", hold=hold))
    assert (
        run_command("tournament", f"{bot}:weights=w.txt", "-n", 500, "--out", "run").returncode == 0
    )
    assert stored_rows("run")["total"].mean() == MEAN_FROM[5]


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ("input('Name? ')", "cannot be loaded: EOFError"),
        ("raise KeyboardInterrupt", "cannot be loaded: it raised KeyboardInterrupt"),
        ("import yatzy_sim; yatzy_sim.tournament(__file__)", "__main__"),
    ],
)
def test_an_import_that_would_never_end(cli, write, top, expected):
    assert expected in cli("tournament", write("bot.py", bot_source(top=top)), status=1).stderr


@pytest.mark.parametrize("name", ["greedy", "keep-high"])
def test_naming_one_bot_runs_no_other_plugin(cli, write, name):
    write("bots/good.py", bot_source())
    write("bots/slow.py", bot_source("Slow", top="Path('ran').touch()"))
    cli("tournament", name, "--plugins", "bots", "-n", 2)
    assert not Path("ran").exists()


def test_a_plugin_cannot_be_mistaken_for_a_built_in_bot(cli, write):
    write("bots/mine.py", bot_source("Greedy"))
    assert "More than one" in cli("tournament", "greedy", "--plugins", "bots", status=2).stderr
