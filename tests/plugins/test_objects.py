"""Bots that are handed over as Python objects."""

import enum
import functools
import itertools
import multiprocessing
import os
import pickle
import random
import sys
import threading
import types
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pytest
from bot_files import MEAN_FROM, HighDice, hold_from, source_of
from helpers import means, run_script, slow_case

from yatzy_sim import (
    InputError,
    Strategy,
    StrategyError,
    View,
    evaluate,
    load_rules,
    replay,
    solve,
    sweep,
    tournament,
    tune,
)
from yatzy_sim.strategies import Greedy


class Attributes(Strategy):
    """Hold the dice from `self.lowest` up, or all of them if that attribute is not set."""

    unused: int = 0

    def choose_hold(self, view):
        return [die for die in view.dice if die >= getattr(self, "lowest", 1)]

    def choose_box(self, view):
        return max(view.options, key=view.options.get)


def with_attributes(**attributes):
    bot = Attributes()
    vars(bot).update(attributes)
    return bot


def test_a_sweep_keeps_what_was_set_on_the_instance():
    bot = with_attributes(lowest=5)
    first, second = means(sweep(bot, {"unused": [0, 1]}, games=50))
    assert first == second != evaluate(Attributes, 50).mean


def test_a_bot_may_hold_a_solution():
    assert tournament(with_attributes(solution=solve("yacht")), games=1).finished


@pytest.fixture
def importable(monkeypatch, tmp_path):
    """Let tests import from the working folder. Call the result to forget what was imported."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for path in tmp_path.glob("*.py"):
            sys.modules.pop(path.stem, None)

    yield forget
    forget()


def imports_at_the_top():
    import middle

    class KeepHigh(HighDice):
        def choose_hold(self, view):
            return hold_from(middle.lowest(), view)


def imports_during_play():
    class KeepHigh(HighDice):
        def choose_hold(self, view):
            import middle

            return hold_from(middle.lowest(), view)


@pytest.mark.parametrize("bot", [slow_case(imports_at_the_top), imports_during_play])
def test_a_change_in_a_module_that_an_object_uses_is_found(write, importable, bot):
    def middle():
        import settings

        def lowest():
            return settings.LOWEST

    write("middle.py", middle)
    write("imported_bot.py", bot)

    def play(lowest):
        write("settings.py", f"import time; STARTED = time.time(); LOWEST = {lowest}")
        importable()
        return tournament(import_module("imported_bot").KeepHigh, games=2, out="run")

    play(4)
    with pytest.raises(InputError, match="keep-high has changed"):
        play(5)
    assert play(4).finished


def weights_in_a_cached_property():
    class KeepHigh(HighDice):
        @functools.cached_property
        def weights(self):
            return [5]

        def choose_hold(self, view):
            return hold_from(self.weights[0], view)

        def train(self):
            self.weights[0] = 1


def weights_in_a_cached_method():
    class KeepHigh(HighDice):
        @functools.cache  # noqa: B019
        def weights(self):
            return [5]

        def choose_hold(self, view):
            return hold_from(self.weights()[0], view)

        def train(self):
            self.weights()[0] = 1


def weights_on_the_class():
    class KeepHigh(HighDice):
        _weights = [5]  # noqa: RUF012

        def choose_hold(self, view):
            return hold_from(self._weights[0], view)

        def train(self):
            self._weights[0] = 1


def weights_in_a_module():
    class KeepHigh(HighDice):
        def choose_hold(self, view):
            import tuning

            return hold_from(tuning.LOWEST, view)

        def train(self):
            import tuning

            tuning.LOWEST = 1


@pytest.mark.parametrize(
    "learner",
    [
        weights_in_a_cached_property,
        slow_case(weights_in_a_cached_method),
        slow_case(weights_on_the_class),
        slow_case(weights_in_a_module),
    ],
)
def test_a_bot_plays_with_its_present_weights(write, importable, learner):
    write("tuning.py", "LOWEST = 5")
    write("trained.py", learner)
    bot = import_module("trained").KeepHigh()
    assert means(tournament(bot, games=500, out="run")) == [MEAN_FROM[5]]
    bot.train()
    assert means(tournament(bot, games=500)) == [MEAN_FROM[1]]
    with pytest.raises(InputError, match="has changed"):
        tournament(bot, games=500, out="run")


class Weighted(Strategy):
    threshold: int = 5

    def __init__(self, sign=1, **values):
        super().__init__(**values)
        self.sign = sign
        self.kept = set(range(self.threshold, 7))
        self.noise = os.urandom(4)

    @functools.cached_property
    def lowest(self):
        return self.threshold

    def choose_hold(self, view):
        return [die for die in view.dice if die in self.kept and die >= self.lowest]

    def choose_box(self, view):
        return max(view.options, key=lambda box: self.sign * view.options[box])


def test_a_bot_with_a_constructor_is_swept_as_a_class_and_not_as_an_instance():
    swept = sweep(Weighted, {"threshold": [3, 5, 6]}, games=500)
    assert means(swept) == [MEAN_FROM[5], MEAN_FROM[6], MEAN_FROM[3]]
    for vary in (lambda bot: sweep(bot, {"threshold": [3, 5]}), tune):
        with pytest.raises(InputError, match="Pass the class itself: Weighted"):
            vary(Weighted(-1))


class Memoising(HighDice):
    @functools.cached_property
    def lowest(self):
        return [self.threshold]

    def choose_hold(self, view):
        return hold_from(self.lowest[0], view)


def test_each_point_of_a_sweep_computes_its_own_cached_properties():
    bot = Memoising()
    bot.choose_hold(View.of("56666"))
    assert means(sweep(bot, {"threshold": [1, 5]}, games=500)) == [MEAN_FROM[5], MEAN_FROM[1]]
    bot.lowest[0] = 3
    with pytest.raises(InputError, match="computes lowest anew, and plays differently"):
        sweep(bot, {"threshold": [1, 5]})


def test_the_points_of_a_sweep_in_this_process_share_no_memo():
    class Mine(HighDice):
        def choose_hold(self, view):
            return self.memo.setdefault(view.dice, super().choose_hold(view))

    bot = Mine()
    bot.memo, bot.lock = {}, threading.Lock()
    swept = sweep(bot, {"threshold": [5, 1, 3]}, games=500)
    assert means(swept) == [MEAN_FROM[5], MEAN_FROM[3], MEAN_FROM[1]]


@pytest.mark.parametrize("where", ["mine.py", "site-packages/mine.py"])
def test_a_cached_table_that_differs_in_one_position_is_played(write, monkeypatch, caplog, where):
    def bot():
        @functools.cache
        def table():
            return {}

        class Learner(HighDice):
            def choose_box(self, view):
                box = table().get((view.turn, view.dice))
                return box if box in view.options else super().choose_box(view)

    monkeypatch.syspath_prepend(Path(write(where, bot)).parent.absolute())
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    mine = import_module("mine")
    tournament(mine.Learner(), games=2)
    assert "plays in this process" not in caplog.text and not mine.table.cache_info().currsize
    mine.table()[1, (1, 1, 1, 5, 5)] = mine.table()[1, (2, 2, 2, 6, 6)] = "ones"
    real = evaluate(mine.Learner(), games=4_000).totals.tolist()
    assert real != evaluate(HighDice(), games=4_000).totals.tolist()
    assert tournament(mine.Learner(), games=4_000).games()["total"].tolist() == real


@pytest.mark.filterwarnings("ignore:.*does not repeat")
def test_an_object_that_does_not_repeat_cannot_continue_a_run():
    class Erratic(HighDice):
        def choose_hold(self, view):
            return view.dice[: random.randrange(5)]

    tournament(Erratic(), games=20, out="run")
    with pytest.raises(InputError, match="does not repeat its games, so nothing can show"):
        tournament(Erratic(), games=30, out="run")


@dataclass(slots=True)
class Slotted(Attributes):
    lowest: int = 5


def test_a_sweep_of_a_class_with_slots():
    assert means(sweep(Slotted, {"lowest": [1, 5]}, games=500)) == [MEAN_FROM[5], MEAN_FROM[1]]


@pytest.mark.slow
def test_a_large_cache_that_was_trained_in_place(write, importable):
    def bot():
        @functools.cache
        def table(dice, *, turn):
            return [5]

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(table(view.dice, turn=view.turn)[0], view)

    write("trained.py", bot)
    trained = import_module("trained")
    for dice, turn in itertools.product(load_rules().hands, range(1, 16)):
        trained.table(dice, turn=turn)[0] = 1
    assert means(tournament(trained.KeepHigh, games=500)) == [MEAN_FROM[1]]


def test_a_built_in_bot_with_a_method_replaced_is_played_as_given():
    bot = Greedy()
    bot.choose_holds = lambda views: views.dice > 0
    assert means(tournament(bot, games=500)) != [evaluate(Greedy(), 500).mean]


def test_using_a_bot_does_not_change_it():
    bot = Weighted()
    tournament(bot, games=2, out="run")
    replay(bot)
    bot.choose_hold(View.of("56666"))
    assert tournament(bot, games=4, out="run").finished


def test_a_bot_that_cannot_be_pickled_plays_in_this_process(caplog):
    bot = with_attributes(lock=threading.Lock())
    assert replay(bot).total == replay(Attributes).total
    bot.lowest = 5  # it is not left frozen
    assert means(tournament(bot, games=500, jobs=2)) == [MEAN_FROM[5]]
    assert "plays in this process" in caplog.text and "cannot be sent" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"typed": True}, {"maxsize": 4}, {"maxsize": None}])
def test_weights_in_a_cache_give_the_same_figures_everywhere(caplog, options):
    @functools.lru_cache(**options)
    def weights(size):
        return [1] * size

    class Learner(Attributes):
        def choose_hold(self, view):
            return [die for die in view.dice if die >= weights(2)[0]]

    weights(2)[0] = 5
    assert means(tournament(Learner(), games=500)) == [evaluate(Learner(), 500).mean]
    assert means(sweep(Learner(), {"unused": [0, 1]}, games=500)) == [MEAN_FROM[5]] * 2
    assert replay(Learner()).total == evaluate(Learner(), 1).mean
    assert "a copy would lack what" in caplog.text and "weights has cached" in caplog.text


def test_a_copy_that_differs_for_any_other_reason_is_not_played(monkeypatch):
    class Patched(Attributes):
        def choose_hold(self, view):
            return [die for die in view.dice if die >= getattr(os, "lowest", 1)]

    monkeypatch.setattr(os, "lowest", 5, raising=False)
    assert means(tournament(Patched, games=500)) == [MEAN_FROM[5]]


def test_cached_functions_are_not_run_again():
    calls = []

    @functools.cache
    def table(number):
        calls.append(number)
        return [number]

    class Cached(Attributes):
        @functools.cached_property
        def lowest(self):
            calls.append("lowest")
            return table(5)[0]

    bot = Cached()
    assert [table(number)[0] for number in range(100)][5] == bot.lowest
    assert means(tournament(bot, games=500)) == [MEAN_FROM[5]]
    assert len(calls) == 101


def test_data_that_changes_one_stored_game_is_a_change():
    bot = with_attributes(lowest=5, rare={})
    first_roll = replay(bot, game=0).steps[0].dice

    def choose_hold(view):
        lowest = bot.rare.get((view.turn, view.dice), 5)
        return [die for die in view.dice if die >= lowest]

    bot.choose_hold = choose_hold
    tournament(bot, games=100, out="run")
    bot.rare["never", "met"] = 1
    assert tournament(bot, games=110, out="run").finished
    bot.rare[1, first_roll] = 1
    with pytest.raises(InputError, match="attributes has changed"):
        tournament(bot, games=120, out="run")


def test_a_memo_that_fills_during_play_is_no_change():
    class Memo(Attributes):
        def __init__(self):
            super().__init__()
            self.memo = {}

        def choose_hold(self, view):
            return self.memo.setdefault(view.dice, [die for die in view.dice if die >= 5])

    bot = Memo()
    for games in (20, 500):
        run = tournament(bot, games=games, out="run")
    assert means(run) == [MEAN_FROM[5]]


def test_an_objects_error_shows_its_line():
    with pytest.raises(StrategyError, match=r'test_objects.py", line \d+.*\n.*if die >= getattr'):
        tournament(with_attributes(lowest=None))


@pytest.mark.slow
def test_an_unchanged_script_continues_its_run_in_every_process(write):
    def script():
        class Mood(enum.Enum):
            BOLD = 1
            SHY = 2

        # The order of these sets depends on the hash seed.
        upper = {"ones", "twos", "threes", "fours", "fives", "sixes"}
        par = dict.fromkeys(upper, 3)
        nested = types.SimpleNamespace(boxes=upper, moods={Mood.BOLD, Mood.SHY})

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                assert Mood.BOLD and upper and par and nested
                return hold_from(3 + Mood.SHY.value, view)

        print(tournament(KeepHigh, games=2, out="run").finished)

    def play(text, hash_seed):
        return run_script(write("script.py", text), env=os.environ | {"PYTHONHASHSEED": hash_seed})

    source = source_of(script)
    assert play(source, "1") == play(source, "2") == "True\n"
    with pytest.raises(AssertionError, match="keep-high has changed"):
        play(source.replace("SHY = 2", "SHY = 3"), "1")


@pytest.mark.slow
def test_a_scripts_pickles_and_pools_find_its_classes_and_functions(write):
    def script():
        class Model:
            pass

        def unchanged(number):
            return number

        class KeepHigh(HighDice):
            @functools.cached_property
            def lowest(self):
                model = pickle.loads(Path("model.pkl").read_bytes())
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    return pool.apply(unchanged, [model.lowest])

            def choose_hold(self, view):
                return hold_from(self.lowest, view)

        if __name__ == "__main__":
            model = Model()
            model.lowest = 5
            Path("model.pkl").write_bytes(pickle.dumps(model))
            print(tournament(KeepHigh, games=500, jobs=1).as_dict()["strategies"][0]["mean"])

    assert float(run_script(write("script.py", script))) == MEAN_FROM[5]


def with_a_memo(place):
    """A bot's module, whose memo is wrong for any other value of the parameter."""
    return f"""
import numpy as np
from bot_files import HighDice, hold_from
in_dict, in_array, in_global = {{}}, np.zeros(1), None
class Memo(HighDice):
    in_class = None
    def in_dict(self):
        return in_dict.setdefault(0, self.threshold)
    def in_array(self):
        in_array[0] = in_array[0] or self.threshold
        return in_array[0]
    def in_global(self):
        global in_global
        in_global = in_global or self.threshold
        return in_global
    def in_its_class(self):
        Memo.in_class = Memo.in_class or self.threshold
        return Memo.in_class
    def choose_hold(self, view):
        return hold_from(self.{place}(), view)
"""


@pytest.mark.parametrize("place", ["in_dict", "in_array", "in_global", "in_its_class"])
def test_one_call_leaves_no_memo_for_the_next(write, importable, place):
    write(f"memo_{place}.py", with_a_memo(place))
    kind = import_module(f"memo_{place}").Memo
    assert means(tournament(kind(threshold=1), games=500)) == [MEAN_FROM[1]]
    assert means(sweep(kind, {"threshold": [3, 5]}, games=500)) == [MEAN_FROM[5], MEAN_FROM[3]]
    (bot := kind()).lock = threading.Lock()
    with pytest.raises(InputError, match=r"changes a variable outside itself.*cannot be sent"):
        sweep(bot, {"threshold": [3, 5]}, games=500)


def test_a_sweep_reaches_a_method_that_the_bot_holds():
    class Delegating(HighDice):
        def choose_hold(self, view):
            return self.policy(view)

        def high(self, view):
            return hold_from(self.threshold, view)

    bot = Delegating()
    bot.policy = bot.high
    assert means(sweep(bot, {"threshold": [1, 5]}, games=500)) == [MEAN_FROM[5], MEAN_FROM[1]]
    bot.policy = lambda view: bot.high(view)
    with pytest.raises(InputError, match="its function policy would still use the old ones"):
        sweep(bot, {"threshold": [1, 5]})
