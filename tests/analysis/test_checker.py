import json
import random

import numpy as np
import pytest
from bot_files import HighDice
from helpers import SMALL_RULES

from yatzy_sim import CheckError, View, check
from yatzy_sim.analysis import check as checker


@pytest.fixture(autouse=True)
def _short_trials(monkeypatch):
    monkeypatch.setattr(checker, "_TRIAL_SECONDS", 0.02)


@pytest.mark.parametrize("flags", [[], ["--batch"]])
def test_a_new_bot_passes_and_is_never_overwritten(cli, tmp_path, flags):
    cli("new", "My Bot", *flags)
    report = json.loads(cli("check", "my_bot.py", "--json").stdout)
    assert report["ok"] and report["name"] == "my-bot" and report["games_per_second"] > 0
    (tmp_path / "my_bot.py").write_text("precious")
    assert "exists already" in cli("new", "my-bot", *flags, status=2).stderr
    assert (tmp_path / "my_bot.py").read_text() == "precious"


def test_a_bot_that_relies_on_its_memory_passes(write):
    def bot():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                view.memory["held"] = random.Random(1).random()
                return super().choose_hold(view)

            def choose_box(self, view):
                if not view.memory["held"]:
                    raise AssertionError
                return super().choose_box(view)

    assert check(write("bot.py", bot), rules=write("small.toml", SMALL_RULES)).positions > 100


def uses_random():
    class Faulty(HighDice):
        def choose_hold(self, view):
            return [] if random.random() < 0.5 else super().choose_hold(view)


def uses_numpy_random():
    class Faulty(HighDice):
        def choose_hold(self, view):
            np.random.rand()
            return super().choose_hold(view)


def keeps_state():
    seen = []

    class Faulty(HighDice):
        def choose_hold(self, view):
            seen.append(1)
            return [] if len(seen) % 7 == 0 else super().choose_hold(view)


def loops_over_a_set():
    class Faulty(HighDice):
        def choose_box(self, view):
            return next(iter(set(view.options)))


def fills_a_box_twice():
    class Faulty(HighDice):
        def choose_box(self, view):
            return "chance"


def hangs():
    class Faulty(HighDice):
        def choose_box(self, view):
            while True:
                pass


def imports_a_missing_module():
    import no_such_module  # noqa: F401


@pytest.mark.parametrize(
    ("bot", "expected"),
    [
        (uses_random, "uses the global `random`"),
        pytest.param(uses_numpy_random, "the global `numpy.random`", marks=pytest.mark.slow),
        (keeps_state, "does not repeat"),
        (loops_over_a_set, "does not repeat"),
        (fills_a_box_twice, "already filled"),
        (hangs, "took more than 1 s"),
        (imports_a_missing_module, "cannot be loaded"),
    ],
)
def test_problems_are_reported(cli, write, bot, expected):
    assert expected in cli("check", write("bot.py", bot), "--timeout", 1, status=1).stdout


def test_an_awkward_position_is_shown_as_code(write):
    def bot():
        class KeepHigh(HighDice):
            def choose_box(self, view):
                if view.turn == 15 and not view.total:
                    raise AssertionError
                return super().choose_box(view)

    with pytest.raises(CheckError) as failure:
        check(write("bot.py", bot))
    view = eval(str(failure.value).rpartition("See the position: ")[2], {"View": View})
    assert (view.total, view.turn) == (0, 15)
