"""Without fork, as with it, a worker plays one bot with one set of values."""

import math
import os
import random
import string
from pathlib import Path

import pytest
from bot_files import MEAN_FROM, HighDice, hold_from, on_import
from helpers import SMALL_RULES, means

from yatzy_sim import solve, sweep, tournament
from yatzy_sim.workers import pool


@pytest.fixture(autouse=True)
def _one_worker_at_a_time(monkeypatch):
    monkeypatch.setenv("YATZY_SIM_NO_FORK", "1")
    monkeypatch.setattr(pool, "ENTRANTS_AT_ONCE", 1)


def test_a_value_that_one_point_of_a_sweep_leaves_in_a_library_reaches_no_other(write):
    def bot():
        with Path("imports.log").open("a") as log:
            print(os.getpid(), file=log)

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                lowest = vars(string.capwords).setdefault("lowest", self.threshold)
                return hold_from(lowest, view)

    run = sweep(write("bot.py", bot), {"threshold": [1, 3, 5]}, games=500, jobs=1)
    assert means(run) == [MEAN_FROM[5], MEAN_FROM[3], MEAN_FROM[1]]
    pids = Path("imports.log").read_text().split()
    assert len(set(pids)) == len(pids) or os.name == "nt"  # Windows soon uses a number again


def test_a_bot_that_patches_a_library_does_not_make_another_seem_random(write):
    def patch():
        math.floor = lambda number: 1

    def innocent():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(math.floor(5.5), view)

    bots = [write("patches.py", on_import(patch)), write("innocent.py", innocent)]
    run = tournament(bots, games=500, jobs=1)
    assert means(run) == [MEAN_FROM[5]] * 2
    assert [record.repeatable for record in run.manifest.strategies] == [True, True]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*does not repeat")
def test_what_is_recorded_of_one_point_is_not_carried_to_the_next(write):
    def bot():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                if self.threshold == 1:
                    solve(view.rules)
                    return view.dice[: random.randrange(3)]
                return super().choose_hold(view)

    rules = write("small.toml", SMALL_RULES)
    run = sweep(write("bot.py", bot), {"threshold": [1, 5]}, games=50, jobs=1, rules=rules)
    found = [(record.used_solver, record.repeatable) for record in run.manifest.strategies]
    assert found == [(True, False), (False, True)]
