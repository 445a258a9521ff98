"""A user's bot runs as it would in plain Python, and shares nothing with another."""

import dataclasses
import functools
import json
import math
import multiprocessing
import os
import pickle
import py_compile
import random
import sys
import threading
import time
from pathlib import Path

import pytest
from bot_files import (
    MEAN_FROM,
    HighDice,
    hold_from,
    holding_from_tuning,
    keep_high,
    on_import,
)
from helpers import means, run_command, run_script, slow_case, stored_rows

from yatzy_sim import InputError, Strategy, StrategyError, match, replay, sweep, tournament


def memo_on_the_class():
    class KeepHigh(HighDice):
        _memo = {}  # noqa: RUF012

        def choose_hold(self, view):
            return self._memo.setdefault(view.dice, super().choose_hold(view))


def memo_in_a_library():
    class KeepHigh(HighDice):
        def choose_hold(self, view):
            return vars(math).setdefault(view.dice, super().choose_hold(view))


@pytest.mark.parametrize("bot", [memo_on_the_class, slow_case(memo_in_a_library)])
def test_each_point_of_a_sweep_has_a_memo_of_its_own(write, bot):
    run = sweep(write("bot.py", bot), {"threshold": [1, 5]}, games=500, jobs=1)
    assert means(run) == [MEAN_FROM[5], MEAN_FROM[1]]


@pytest.fixture
def versions(write):
    """Two copies of a bot. Each imports its own `tuning` from the folder above it."""

    def bot():
        sys.path.insert(0, str(Path(__file__).parents[1]))
        import tuning

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(tuning.LOWEST, view)

    for version, lowest in (("v1", 3), ("v2", 6)):
        write(f"{version}/tuning.py", f"LOWEST = {lowest}")
        write(f"{version}/bots/bot.py", bot)
    return ["old=v1/bots/bot.py", "new=v2/bots/bot.py"]


def test_two_versions_that_set_their_own_path(versions):
    assert means(tournament(versions, games=500, jobs=1)) == [MEAN_FROM[3], MEAN_FROM[6]]


def test_two_versions_in_one_match_and_in_its_replay(write, versions):
    plain = write("plain.py", keep_high)
    expected = match([f"old={plain}:threshold=3", f"new={plain}:threshold=6"], games=8).games()
    assert match(versions, games=8).games().equals(expected)
    assert replay(versions, game=7).totals == expected.query("game == 7")["total"].tolist()


@pytest.mark.parametrize(
    "words",
    ["tournament bot.py -n 2", "match bot.py greedy -n 2", "list --plugins .", "play bot.py"],
)
def test_the_command_never_runs_a_bots_code(cli, write, words):
    def note_the_process():
        Path(f"{os.getpid()}.pid").touch()

    write("bot.py", on_import(note_the_process))
    cli(*words.split(), typed="chance\nquit\n")
    assert list(Path().glob("*.pid")) and not Path(f"{os.getpid()}.pid").exists()


def test_an_edit_that_keeps_the_files_size_and_time_is_played(write):
    bot = write("bot.py", holding_from_tuning)
    py_compile.compile(write("tuning.py", "LOWEST = 1"), doraise=True)
    stamp = Path("tuning.py").stat().st_mtime_ns
    os.utime(write("tuning.py", "LOWEST = 5"), ns=(stamp, stamp))
    assert means(tournament(bot, games=500)) == [MEAN_FROM[5]]


def test_compiled_code_follows_the_constants_that_it_froze(write):
    def bot():
        import numba
        import tuning

        @numba.njit(cache=True)
        def lowest():
            return tuning.LOWEST

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(lowest(), view)

    for lowest in (5, 1):
        write("tuning.py", f"LOWEST = {lowest}")
        assert means(tournament(write("bot.py", bot), games=500, jobs=1)) == [MEAN_FROM[lowest]]


def test_compiled_code_is_cached_for_the_next_run(write):
    def bot():
        import numba
        import tuning

        @numba.njit(cache=True)
        def lowest():
            return tuning.LOWEST

        class NeedsTheCache(HighDice):
            def choose_box(self, view):
                lowest()
                assert lowest.stats.cache_hits
                return super().choose_box(view)

    write("tuning.py", "LOWEST = 1")
    with pytest.raises(StrategyError, match="AssertionError"):
        tournament(write("bot.py", bot), games=1)
    assert tournament("bot.py", games=1).finished


@pytest.mark.slow
def test_compiled_code_follows_the_parameter_that_it_froze(write):
    def bot():
        import numba

        @numba.njit(cache=True)
        def lowest():
            return LOWEST

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                global LOWEST
                LOWEST = self.threshold
                return hold_from(lowest(), view)

    run = sweep(write("bot.py", bot), {"threshold": [5, 1]}, games=500, jobs=1)
    assert means(run) == [MEAN_FROM[5], MEAN_FROM[1]]


def save_model(model):
    model.lowest = 5
    Path(__file__).with_name("model.pkl").write_bytes(pickle.dumps(model))


def load_model():
    return pickle.loads(Path(__file__).with_name("model.pkl").read_bytes())


def test_weights_that_a_training_script_pickled_find_their_class(write):
    def train():
        from model import Model

        save_model(Model())

    def bot():
        from model import Model

        class KeepHigh(HighDice):
            @functools.cached_property
            def model(self):
                return load_model()

            def choose_hold(self, view):
                assert isinstance(self.model, Model)
                return hold_from(self.model.lowest, view)

    write("bots/model.py", "class Model:\n    lowest = 1")
    run_script(write("bots/train.py", train))
    assert means(tournament(write("bots/bot.py", bot), games=500)) == [MEAN_FROM[5]]


def test_weights_that_the_bots_file_pickled_as_a_script_find_their_class(write):
    def bot():
        class Model:
            lowest = 1

        class KeepHigh(HighDice):
            @functools.cached_property
            def model(self):
                return load_model()

            def choose_hold(self, view):
                assert isinstance(self.model, Model)
                return hold_from(self.model.lowest, view)

        if __name__ == "__main__":
            save_model(Model())

    run_script(write("bots/bot.py", bot))
    assert means(tournament("bots/bot.py", games=500)) == [MEAN_FROM[5]]


def absolute_import():
    from src.game import tuning

    class KeepHigh(HighDice):
        def choose_hold(self, view):
            return hold_from(tuning.LOWEST, view)


def relative_import():
    from ..game import tuning

    class KeepHigh(HighDice):
        def choose_hold(self, view):
            return hold_from(tuning.LOWEST, view)


PACKAGES = ["src", "src/game", "src/players"]


@pytest.mark.parametrize(
    ("bot", "packages"),
    [
        (absolute_import, PACKAGES),
        (relative_import, []),
        slow_case(absolute_import, []),
        slow_case(relative_import, PACKAGES),
    ],
)
def test_a_bot_in_a_package(write, bot, packages):
    for folder in packages:
        write(f"{folder}/__init__.py", "")
    write("src/game/tuning.py", "LOWEST = 5")
    assert means(tournament(write("src/players/bot.py", bot), games=500)) == [MEAN_FROM[5]]


def test_a_module_beside_the_bot_hides_a_library_unless_every_bot_needs_that_library(write):
    def bot():
        import statistics

        assert hasattr(random, "Random")

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(statistics.mean([1]), view)

    def bot_called_random():
        assert hasattr(random, "Random")

        class Other(HighDice):
            pass

    write("statistics.py", "def mean(numbers): return 5")
    bots = [write("bot.py", bot), write("random.py", bot_called_random)]
    assert means(tournament(bots, games=500)) == [MEAN_FROM[5]] * 2


@pytest.mark.slow
def test_a_bot_with_a_pool_of_new_interpreters(write):
    def bot():
        def five():
            return 5

        class KeepHigh(HighDice):
            @functools.cached_property
            def lowest(self):
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    return pool.apply(five)

            def choose_hold(self, view):
                return hold_from(self.lowest, view)

    assert means(tournament(write("bot.py", bot), games=500, jobs=1)) == [MEAN_FROM[5]]


@pytest.mark.parametrize(
    ("slots", "frozen"), [slow_case(True, False), slow_case(False, True), (True, True)]
)
def test_a_dataclass(write, slots, frozen):
    def bot():
        @dataclasses.dataclass(slots=slots, frozen=frozen)
        class KeepHigh(Strategy):
            threshold: int = 5

            def choose_hold(self, view):
                return hold_from(self.threshold, view)

            def choose_box(self, view):
                return max(view.options, key=view.options.get)

    run = tournament([write("bot.py", bot), "bot.py:threshold=1"], games=500)
    assert means(run) == [MEAN_FROM[5], MEAN_FROM[1]]


def ignores_its_values():
    class KeepHigh(HighDice):
        def __init__(self, **values):
            super().__init__()


def overwrites_its_value():
    class KeepHigh(HighDice):
        def __init__(self, **values):
            super().__init__(**values)
            self.threshold = 5


@pytest.mark.parametrize("bot", [ignores_its_values, overwrites_its_value])
def test_a_value_that_the_bot_drops_is_refused_before_play(cli, write, bot):
    message = cli("sweep", write("bot.py", bot), "--param", "threshold=3,5,6", status=2).stderr
    assert "did not take the value threshold=3" in message and not Path("results").exists()
    with pytest.raises(InputError, match="did not take the value threshold=6"):
        tournament("bot.py:threshold=6")


def test_the_default_that_is_reported_is_the_one_that_plays(write):
    def bot():
        class KeepHigh(HighDice):
            def __init__(self, threshold=1):
                super().__init__(threshold=threshold)

    run = tournament([write("bot.py", bot), "bot.py:threshold=5"], games=500)
    assert means(run) == [MEAN_FROM[1], MEAN_FROM[5]]
    assert [one.parameters["threshold"] for one in run.manifest.strategies] == [1, 5]


def test_a_default_path_is_found_beside_the_bot(write):
    def bot():
        class KeepHigh(HighDice):
            weights: Path = Path("w.txt")

            @functools.cached_property
            def lowest(self):
                return int(self.weights.read_text())

            def choose_hold(self, view):
                return hold_from(self.lowest, view)

    write("bots/w.txt", "5")
    run = tournament(write("bots/bot.py", bot), games=500)
    assert means(run) == [MEAN_FROM[5]] and run.summary()["name"][0] == "keep-high"


def test_bots_whose_classes_share_a_name_are_named_after_their_files(cli, write):
    bots = [write(name, keep_high) for name in ("v2.py", "v3.py", "a/bot.py", "b/bot.py")]
    printed = json.loads(cli("tournament", *bots, "v2.py:threshold=4", "-n", 2, "--json").stdout)
    names = [bot["name"] for bot in printed["strategies"]]
    assert names == ["v2", "v3", "a/bot", "b/bot", "v2:threshold=4"]


@pytest.mark.slow
def test_a_bot_that_changes_folder_and_leaves_a_thread_running(write):
    def bot():
        threading.Thread(target=time.sleep, args=[999]).start()
        os.chdir(Path(__file__).parent)

        class KeepHigh(HighDice):
            weights: Path

            @functools.cached_property
            def lowest(self):
                return int(self.weights.read_text())

            def choose_hold(self, view):
                return hold_from(self.lowest, view)

    write("w.txt", "5")
    write("bots/w.txt", "1")
    write("bots/bot.py", bot)
    result = run_command("tournament", "bots/bot.py:weights=w.txt", "-n", 500, "--out", "run")
    assert result.returncode == 0
    assert stored_rows("run")["total"].mean() == MEAN_FROM[5]


def ask_for_input():
    input("Name? ")


def interrupt():
    raise KeyboardInterrupt


def start_a_tournament():
    tournament(__file__)


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (ask_for_input, "cannot be loaded: EOFError"),
        (interrupt, "cannot be loaded: it raised KeyboardInterrupt"),
        (start_a_tournament, "__main__"),
    ],
)
def test_an_import_that_would_never_end(cli, write, action, expected):
    assert expected in cli("tournament", write("bot.py", on_import(action)), status=1).stderr


@pytest.mark.parametrize("name", ["greedy", "keep-high"])
def test_naming_one_bot_runs_no_other_plugin(cli, write, name):
    def other():
        Path("ran").touch()

        class Other(HighDice):
            pass

    write("bots/good.py", keep_high)
    write("bots/other.py", other)
    cli("tournament", name, "--plugins", "bots", "-n", 2)
    assert not Path("ran").exists()


def test_a_plugin_cannot_be_mistaken_for_a_built_in_bot(cli, write):
    def bot():
        class Greedy(HighDice):
            pass

    write("bots/mine.py", bot)
    assert "More than one" in cli("tournament", "greedy", "--plugins", "bots", status=2).stderr
