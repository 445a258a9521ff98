"""Bots that are handed over as Python objects."""

import functools
import itertools
import os
import random
import sys
import threading
from dataclasses import dataclass
from importlib import import_module

import pytest
from helpers import MEAN_FROM, bot_source, hold_from, means, run_script

from yatzy_sim import (
    InputError,
    Strategy,
    StrategyError,
    View,
    load_rules,
    replay,
    solve,
    sweep,
    tournament,
)
from yatzy_sim.plugins.entering import enter
from yatzy_sim.strategies import Greedy


class Attributes(Strategy):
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
    means = sweep(bot, {"unused": [0, 1]}, games=50).summary()["mean"]
    assert means[0] == means[1] != tournament(Attributes, games=50).summary()["mean"][0]


def test_a_bot_may_hold_a_solution():
    assert tournament(with_attributes(solution=solve("yacht")), games=1).finished


def test_identity_tells_repeated_objects_apart():
    a, b = [1], [2]
    identities = [
        enter(with_attributes(plan=plan)).identity for plan in ([a, b, a], [a, b, b], [a, b, a])
    ]
    assert identities[0] == identities[2] != identities[1]


@pytest.fixture
def importable(monkeypatch, tmp_path):
    """Import modules of the working folder afresh."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for path in tmp_path.glob("*.py"):
            sys.modules.pop(path.stem, None)

    yield forget
    forget()


@pytest.mark.parametrize(
    "parts",
    [
        {"top": "import middle", "hold": "middle.lowest()"},
        {"hold": "import middle; middle.lowest()"},
    ],
    ids=["early", "late"],
)
def test_identity_follows_the_modules_that_a_bot_uses(write, importable, parts):
    write("middle.py", "import settings\ndef lowest(): return settings.LOWEST")
    write("imported_bot.py", bot_source(**parts))

    def play(lowest):
        write("settings.py", f"import time; STARTED = time.time(); LOWEST = {lowest}")
        importable()
        return tournament(import_module("imported_bot").KeepHigh, games=2, out="run")

    play(4)
    with pytest.raises(InputError, match="keep-high has changed"):
        play(5)
    assert play(4).finished


@pytest.mark.parametrize(
    ("parts", "training"),
    [
        (
            {
                "fields": "@functools.cached_property\ndef w(self): return [5]",
                "hold": hold_from("self.w[0]"),
            },
            "bot.w[0] = 1",
        ),
        (
            {
                "fields": "@functools.cache\ndef w(self): return [5]",
                "hold": hold_from("self.w()[0]"),
            },
            "bot.w()[0] = 1",
        ),
        ({"fields": "_w = [5]", "hold": hold_from("self._w[0]")}, "type(bot)._w[0] = 1"),
        (
            {"hold": f"import tuning\n{hold_from('tuning.LOWEST')}"},
            "import tuning; tuning.LOWEST = 1",
        ),
    ],
    ids=["cached property", "cached method", "class attribute", "module"],
)
def test_a_bot_plays_with_its_present_weights(write, importable, parts, training):
    write("tuning.py", "LOWEST = 5")
    write("trained.py", bot_source(**parts))
    bot = import_module("trained").KeepHigh()
    assert means(tournament(bot, games=500, out="run")) == [MEAN_FROM[5]]
    exec(training)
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


def test_a_sweep_constructs_each_point_as_the_bot_was():
    bot, thresholds = Weighted(-1), [3, 5, 6]
    bot.choose_hold(View.of("56666"))
    with pytest.warns(UserWarning, match="takes Weighted.noise as it is now"):
        swept = sweep(bot, {"threshold": thresholds}, games=100)
    by_hand = tournament([Weighted(-1, threshold=one) for one in thresholds], games=100)
    assert swept.games().equals(by_hand.games()) and len(set(means(swept))) == 3


def test_a_sweep_refuses_to_guess_which_of_two_values_is_meant():
    bot = Weighted()
    bot.kept.add(1)
    with pytest.raises(InputError, match="makes kept from threshold"), pytest.warns(UserWarning):
        sweep(bot, {"threshold": [3, 5]})


class Noisy(Attributes):
    threshold: int = 5

    def __init__(self, **values):
        super().__init__(**values)
        self.first = self.threshold - random.SystemRandom().random() / 2

    @functools.cached_property
    def second(self):
        return self.threshold - random.SystemRandom().random() / 2

    def choose_hold(self, view):
        return [die for die in view.dice if die >= max(self.first, self.second)]


def test_what_is_made_at_random_from_a_swept_parameter_is_made_for_each_point():
    bot, grid, expected = Noisy(), {"threshold": [1, 5]}, [MEAN_FROM[5], MEAN_FROM[1]]
    bot.choose_hold(View.of("56666"))
    with pytest.warns(UserWarning, match="is made from a parameter of the sweep") as warned:
        assert means(sweep(bot, grid, games=500)) == expected
    assert len(warned) == 2 and means(sweep(Noisy, grid, games=500)) == expected


@dataclass(slots=True)
class Slotted(Attributes):
    lowest: int = 5


def test_a_sweep_of_an_object_with_slots():
    assert means(sweep(Slotted(), {"lowest": [1, 5]}, games=500)) == [MEAN_FROM[5], MEAN_FROM[1]]


def test_a_large_cache_that_was_trained_in_place(write, importable):
    top = "@functools.cache\ndef table(dice, *, turn): return [5]"
    write("trained.py", bot_source(top=top, hold=hold_from("table(view.dice, turn=view.turn)[0]")))
    trained = import_module("trained")
    for dice, turn in itertools.product(load_rules().hands, range(1, 16)):
        trained.table(dice, turn=turn)[0] = 1
    assert means(tournament(trained.KeepHigh, games=500)) == [MEAN_FROM[1]]


def test_a_built_in_bot_with_a_method_replaced_is_played_as_given():
    bot = Greedy()
    bot.choose_holds = lambda views: views.dice > 0
    assert means(tournament(bot, games=500)) != means(tournament(Greedy(), games=500))


def test_using_a_bot_does_not_change_it():
    bot = Weighted()
    tournament(bot, games=2, out="run")
    replay(bot)
    bot.choose_hold(View.of("56666"))
    assert tournament(bot, games=4, out="run").finished


def test_a_bot_that_cannot_be_pickled_can_be_replayed():
    bot = with_attributes(lock=threading.Lock())
    assert replay(bot).total == replay(Attributes).total
    bot.lowest = 5  # it is not left frozen
    with pytest.raises(InputError, match="cannot be sent"):
        tournament(bot)


def test_an_objects_error_shows_its_line():
    with pytest.raises(StrategyError, match=r'test_objects.py", line \d+.*\n.*if die >= getattr'):
        tournament(with_attributes(lowest=None))


def test_an_unchanged_script_keeps_its_identity_in_every_process(write):
    top = """
        import collections, enum, types
        from yatzy_sim.plugins.entering import enter
        class Mood(enum.Enum): BOLD = 1; SHY = 2
        UPPER = {"ones", "twos", "threes", "fours", "fives", "sixes"}
        PAR = {box: 3 for box in UPPER}
        NESTED = types.SimpleNamespace(boxes=UPPER, moods={Mood.BOLD, Mood.SHY})
        threshold = options = time.time()
    """
    source = (
        bot_source(top=top, hold="Mood.BOLD, UPPER, PAR, NESTED")
        + "print(enter(KeepHigh).identity)"
    )

    def identity(text, hash_seed):
        return run_script(write("script.py", text), env=os.environ | {"PYTHONHASHSEED": hash_seed})

    assert identity(source, "1") == identity(source, "2")
    assert identity(source, "1") != identity(source.replace("SHY = 2", "SHY = 3"), "1")


def test_a_scripts_pickles_and_pools_find_its_classes_and_functions(write):
    top = """
        import multiprocessing, pickle, yatzy_sim
        class Model: pass
        def unchanged(number): return number
    """
    fields = """
        @functools.cached_property
        def lowest(self):
            model = pickle.loads(Path("model.pkl").read_bytes())
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                return pool.apply(unchanged, [model.lowest])
    """
    main = """
if __name__ == "__main__":
    model = Model()
    model.lowest = 5
    Path("model.pkl").write_bytes(pickle.dumps(model))
    print(yatzy_sim.tournament(KeepHigh, games=500, jobs=1).as_dict()["strategies"][0]["mean"])
"""
    script = write(
        "script.py", bot_source(top=top, fields=fields, hold=hold_from("self.lowest")) + main
    )
    assert float(run_script(script)) == MEAN_FROM[5]
