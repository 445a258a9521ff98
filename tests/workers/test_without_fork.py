"""Without fork, a worker hosts several bots in turn. None of them may change another's results."""

import math
import multiprocessing
import os
import random
import threading
import time
from pathlib import Path

import pytest
from bot_files import MEAN_FROM, HighDice, hold_from, on_import
from helpers import SMALL_RULES, means, slow_case

from yatzy_sim import solve, sweep, tournament
from yatzy_sim.workers import pool


@pytest.fixture(autouse=True)
def _one_worker_at_a_time(monkeypatch):
    monkeypatch.setenv("YATZY_SIM_NO_FORK", "1")
    monkeypatch.setattr(pool, "ENTRANTS_AT_ONCE", 1)


def note_the_process():
    with Path("imports.log").open("a") as log:
        print(os.getpid(), file=log)


def imports_by_process():
    pids = Path("imports.log").read_text().split()
    return sorted(map(pids.count, set(pids)))


def test_the_points_of_a_sweep_share_a_worker_but_no_module(write):
    def bot():
        from helpers_of_mine import memo

        note_the_process()

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return memo.holds.setdefault(view.dice, super().choose_hold(view))

    write("helpers_of_mine/memo.py", "holds = {}")
    run = sweep(write("bot.py", bot), {"threshold": [1, 3, 5, 6]}, games=500, jobs=1)
    assert sorted(means(run)) == sorted(MEAN_FROM.values())
    assert len(imports_by_process()) <= 4 and sum(imports_by_process()) >= 11


def leave_a_thread():
    threading.Thread(target=time.sleep, args=[999], daemon=True).start()


def leave_data_in_a_library():
    math.memo = {}


@pytest.mark.parametrize("leave", [slow_case(leave_a_thread), leave_data_in_a_library])
def test_a_worker_in_which_a_bot_leaves_something_is_not_used_again(write, leave):
    def load():
        note_the_process()
        leave()

    rules = write("small.toml", SMALL_RULES)
    sweep(write("bot.py", on_import(load)), {"threshold": [1, 5]}, games=2, jobs=1, rules=rules)
    assert set(imports_by_process()) == {1}


@pytest.mark.slow
def test_a_bot_that_cannot_be_imported_twice_gets_a_new_worker(write):
    def only_once():
        multiprocessing.set_start_method("spawn")

    run = sweep(write("bot.py", on_import(only_once)), {"threshold": [1, 5]}, games=500, jobs=1)
    assert means(run) == [MEAN_FROM[5], MEAN_FROM[1]]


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
