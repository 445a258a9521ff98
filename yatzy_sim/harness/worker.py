"""A worker process, from the inside: it runs the jobs that it is sent."""

import mmap
import pickle
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.view import View
from yatzy_sim.game.rules import Rules
from yatzy_sim.harness.context import JobContext
from yatzy_sim.support.errors import InputError


def serve(requests: BinaryIO, replies: BinaryIO, heartbeat_file: str) -> None:
    sys.breakpointhook = _no_debugger
    with Path(heartbeat_file).open("r+b") as file:
        heartbeat = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
    with suppress(OSError):
        Path(heartbeat_file).unlink()

    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        context = JobContext(pickle.load(requests), heartbeat)  # type: ignore[arg-type]
        _compile_views(context.rules)
        while True:
            job, arguments = pickle.load(requests)
            try:
                reply = job(context, *arguments)
            except (StrategyError, InputError) as error:
                reply = error
            except Exception:
                reply = RuntimeError(f"A worker failed:\n{traceback.format_exc()}")
            pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()


def _compile_views(rules: Rules) -> None:
    """Now, so that the time is not held against a bot's first call."""
    view = View.of(rules.hands[0], rules=rules)
    _ = view.options, view.upper_room, view.rng


def _no_debugger(*arguments: object, **options: object) -> None:
    raise RuntimeError("breakpoint() has no terminal in a worker. It works in the replay below.")
