"""The main loop of a bot's worker process. It hosts one bot, and runs the calls that it is sent."""

import faulthandler
import gc
import io
import mmap
import os
import pickle
import signal
import sys
from bdb import BdbQuit
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.heartbeat import HEARTBEAT_BYTES, Heartbeat, Stage
from yatzy_sim.plugins.host import Host, hosting
from yatzy_sim.support.errors import InputError

# The parent sends this to learn which line the bot is on. Windows has no such signal.
STACK_SIGNAL: int | None = getattr(signal, "SIGUSR1", None)


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """Run `function(host, *arguments)` for each request; reply with its result and new files."""
    source, shared_file = pickle.load(requests)
    host = Host(source, _share(Path(shared_file)))
    _become_plain_python()
    host.watcher.watch()
    with hosting(host):
        while True:
            function, arguments = pickle.load(requests)
            reply = _reply(function, host, arguments)
            replies.write(pickle.dumps((reply, host.watcher.news()), pickle.HIGHEST_PROTOCOL))
            replies.flush()


def flush_files(host: Host) -> None:
    with host.timed(Stage.CREATING):
        for thing in gc.get_objects():
            if issubclass(type(thing), io.TextIOWrapper | io.BufferedWriter | io.BufferedRandom):
                with suppress(OSError, ValueError):
                    thing.flush()


def _share(path: Path) -> Heartbeat:
    """Map the parent's heartbeat file. On a signal or a crash, the stack is appended to it."""
    descriptor = os.open(path, os.O_RDWR | os.O_APPEND)
    with suppress(OSError):
        path.unlink()
    faulthandler.enable(descriptor, all_threads=False)
    if STACK_SIGNAL:
        faulthandler.register(STACK_SIGNAL, descriptor, all_threads=False)
    return Heartbeat(mmap.mmap(descriptor, HEARTBEAT_BYTES))


def _become_plain_python() -> None:
    """Undo what a bot could inherit from the fork server, such as its random state."""
    sys.argv[:] = [""]
    sys.breakpointhook = _no_debugger
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # for any processes that the bot starts
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()


def _reply(function: Callable[..., Any], host: Host, arguments: tuple[Any, ...]) -> Any:
    try:
        return function(host, *arguments)
    except (StrategyError, InputError) as error:
        return error
    except KeyboardInterrupt:
        return StrategyError(f"{host.source} cannot be loaded: it raised KeyboardInterrupt.")


def _no_debugger(*arguments: object, **options: object) -> None:
    raise BdbQuit("breakpoint() has no terminal in a worker. It works in the replay below.")
