"""The work that every bot's process would repeat, done once before they are forked."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path

import numpy as np

from yatzy_sim.bots.error_messages import ErrorWriter
from yatzy_sim.bots.players import player_for
from yatzy_sim.bots.states import States
from yatzy_sim.bots.strategy import Bot, Strategy
from yatzy_sim.bots.value_strategy import ValueStrategy
from yatzy_sim.bots.view import View
from yatzy_sim.game import engine
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import load_rules
from yatzy_sim.plugins.authors_files import is_authors
from yatzy_sim.solver.tables import table_for
from yatzy_sim.support.arrays import Floats

_JOB_MODULES = ("yatzy_sim.harness.chunks", "yatzy_sim.harness.repeats", "yatzy_sim.harness.trial")


def warm_up(rules: Rules, priced: bool) -> None:
    """Load the kernels and fill the caches of play, so that no bot's clock runs meanwhile."""
    for module in _JOB_MODULES:
        import_module(module)
    load_rules()
    is_authors(Path.cwd())
    _play(_Exercise(), rules, [table_for(rules).judge] if priced else [])


def warm_up_values(rules: Rules) -> None:
    """Load the kernels that play a `ValueStrategy`."""
    _play(_ValueExercise(), rules)


def warm_up_move_cache(rules: Rules) -> None:
    """Load the kernels that look cached moves up."""
    _play(_CacheExercise(), rules)


def _play(bot: Bot, rules: Rules, watchers: Sequence[engine.Watcher] = ()) -> None:
    engine.play(rules, [player_for(bot, ErrorWriter("warm-up"))], 0, np.arange(16), watchers)


class _Exercise(Strategy):
    """Reads every field that takes a kernel, and stops rolling in some games before the others."""

    def choose_hold(self, view: View) -> Iterable[int]:
        return view.dice if view.rng.randrange(2 + view.upper_room) % 2 else ()

    def choose_box(self, view: View) -> str:
        return next(iter(view.options))


class _CacheExercise(_Exercise):
    """The same, by the position alone."""

    cache_moves = True

    def choose_hold(self, view: View) -> Iterable[int]:
        return ()


class _ValueExercise(ValueStrategy):
    """Reads the field that takes a kernel."""

    def value(self, states: States) -> Floats:
        return states.upper_room / 2
