"""Learning which bots a source holds, by loading it in a process of its own."""

import sys
import threading
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from yatzy_sim.bots.heartbeat import Stage
from yatzy_sim.bots.parameters import Value
from yatzy_sim.bots.strategy import Bot
from yatzy_sim.plugins.authors_files import is_authors
from yatzy_sim.plugins.description import LoadedBot, describe
from yatzy_sim.plugins.host import Host
from yatzy_sim.plugins.launchers import bot_launcher
from yatzy_sim.plugins.output import Sink, discard
from yatzy_sim.plugins.process import BotProcess
from yatzy_sim.plugins.sources import Source
from yatzy_sim.support.text import same_name


def survey(
    source: Source, timeout: float, wanted: str | None, sink: Sink | None
) -> list[LoadedBot]:
    """Every bot of a source. Those that are `wanted` by name, or all for "", are tried out too."""
    with (
        bot_launcher() as launcher,
        closing(BotProcess(launcher, source, timeout, sink=sink)) as process,
    ):
        return process.call(_survey, wanted)


def try_creating(source: Source, values: Mapping[str, Value], timeout: float) -> None:
    """Raise the error, if any, that creating a bot with these values would meet in play."""
    with (
        bot_launcher() as launcher,
        closing(BotProcess(launcher, source, timeout, sink=discard)) as process,
    ):
        process.call(_create, values)


def _create(host: Host, values: Mapping[str, Value]) -> None:
    host.bot(values)


def _survey(host: Host, wanted: str | None) -> list[LoadedBot]:
    before, threads = set(sys.modules), threading.active_count()
    classes = host.load()
    host.watcher.settle()
    files, modules = dict(host.watcher.files), dict(host.watcher.sources)
    # A library must not be imported early if the bot sets it up first, or if it starts threads.
    sets_up = any(b"environ" in source or b"putenv" in source for source in modules.values())
    may_preload = not sets_up and threading.active_count() == threads
    libraries = frozenset(filter(_is_library, sys.modules.keys() - before) if may_preload else ())
    return [
        LoadedBot(
            describe(found, _example(host, found, wanted)),
            replace(host.source, class_name=found.__name__, modules=modules),
            files,
            libraries,
        )
        for found in classes
    ]


def _example(host: Host, bot_class: type[Bot], wanted: str | None) -> Bot | None:
    """A bot made with no values, if its own constructor may change its defaults."""
    is_wanted = wanted is not None and (not wanted or same_name(wanted, bot_class.__name__))
    if is_wanted and bot_class.__init__ is not Bot.__init__:
        with suppress(Exception, SystemExit), host.timed(Stage.CREATING):
            return bot_class()
    return None


def _is_library(name: str) -> bool:
    file = getattr(sys.modules[name], "__file__", None)
    return "." not in name and isinstance(file, str) and not is_authors(Path(file))
