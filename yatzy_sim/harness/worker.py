"""A worker process, from the inside: it runs the jobs that it is sent, until its parent is gone."""

import ctypes
import mmap
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from yatzy_sim.support.collector import collect_rarely
from yatzy_sim.support.errors import InputError, StrategyError

if TYPE_CHECKING:
    from yatzy_sim.game.rules import Rules

_PR_SET_PDEATHSIG = 1


def serve(parent: int, pulse_file: str) -> None:
    _die_with(parent)
    collect_rarely()
    # The pipes move out of the way, so that a bot's `print` and `input` cannot reach them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.breakpointhook = _no_debugger
    with Path(pulse_file).open("r+b") as file:
        pulse = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
    with suppress(OSError):
        Path(pulse_file).unlink()

    from yatzy_sim.harness.bench import Bench
    from yatzy_sim.solver.prices import Prices

    Prices.keep_books = False

    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        bench = Bench(pickle.load(requests), pulse)  # type: ignore[arg-type]
        _compile_views(bench.rules)
        while True:
            job, arguments = pickle.load(requests)
            try:
                reply = job(bench, *arguments)
            except (StrategyError, InputError) as error:
                reply = error
            except Exception:
                reply = RuntimeError(f"A worker failed:\n{traceback.format_exc()}")
            pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
    os._exit(0)


def _compile_views(rules: "Rules") -> None:
    """Now, so that the time is not held against a bot's first call."""
    from yatzy_sim.plugins.view import View

    view = View.of(rules.hands[0], rules=rules)
    _ = view.options, view.upper_room, view.rng


def _no_debugger(*arguments: object, **options: object) -> None:
    raise RuntimeError("breakpoint() has no terminal in a worker. It works in the replay below.")


def _die_with(parent: int) -> None:
    if sys.platform == "linux":  # this holds even if a bot never lets go of the interpreter lock
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
