"""Bots that are handed over as Python objects."""

import sys
from importlib import import_module

import pytest
from helpers import bot_source

from yatzy_sim import Strategy, solve, sweep, tournament
from yatzy_sim.plugins.entrants import enter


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
        enter(with_attributes(plan=plan)).identity() for plan in ([a, b, a], [a, b, b], [a, b, a])
    ]
    assert identities[0] == identities[2] != identities[1]


@pytest.mark.parametrize(
    "parts",
    [{"top": "import middle", "hold": "middle.lowest()"}, {"hold": "import middle"}],
    ids=["early", "late"],
)
def test_identity_follows_the_modules_that_a_bot_uses(write, monkeypatch, tmp_path, parts):
    write("middle.py", "import settings\ndef lowest(): return settings.LOWEST")
    write("imported_bot.py", bot_source(**parts))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    identities = []
    for lowest in (4, 5, 4):
        write("settings.py", f"LOWEST = {lowest}")
        identities.append(enter(import_module("imported_bot").KeepHigh).identity())
        for name in ("imported_bot", "middle", "settings"):
            sys.modules.pop(name, None)
    assert identities[0] == identities[2] != identities[1]
