"""What a running command needs: its log, progress bars, and a clean end on Ctrl-C."""

import atexit
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from yatzy_sim.support.files import remove_own_drafts

log = logging.getLogger("yatzy_sim")

INTERRUPTED = 130

# Compiling cannot be interrupted. All files are written whole, so it is safe not to wait for it.
_SECONDS_TO_STOP = 1.2

_deadlines: list[threading.Timer] = []


class _Fallback(logging.Handler):
    """Prints the bare message, as `logging.lastResort` does, but from INFO up."""

    def emit(self, record: logging.LogRecord) -> None:
        if log.handlers == [self] and not (log.propagate and logging.getLogger().handlers):
            with suppress(OSError):  # work goes on although nobody listens
                print(record.getMessage(), file=sys.stderr, flush=True)


log.addHandler(_Fallback())

log.setLevel(log.level or logging.INFO)


@contextmanager
def progress_bar(
    title: str, total: int, unit: str, done: int = 0
) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a bar, which shows only in a terminal or a notebook."""
    if not (
        (sys.stderr and sys.stderr.isatty()) or type(sys.stderr).__module__.startswith("ipykernel")
    ):
        yield lambda steps: None
        return

    from tqdm import tqdm

    # tqdm's own lock is a semaphore of the system's, which a killed process would leak.
    lock = threading.RLock()
    tqdm.set_lock(lock)
    finished = threading.Event()
    with tqdm(
        desc=title,
        total=total,
        initial=done,
        unit=f" {unit}",
        unit_scale=True,
        leave=False,
        smoothing=0,
    ) as bar:

        def advance(steps: int) -> None:
            with lock:
                bar.update(steps)

        def keep_the_clock_running() -> None:
            while not finished.wait(1):
                bar.refresh()

        clock = threading.Thread(target=keep_the_clock_running, daemon=True)
        clock.start()
        try:
            yield advance
        finally:
            finished.set()
            clock.join()


def stop_on_signals() -> None:
    """Have either signal raise `KeyboardInterrupt`, and end the process soon whatever happens."""
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, _interrupt)


def carry_on() -> None:
    """After an interrupt, take the time to hand over a result, unless there is another."""
    if _deadlines:
        _deadlines.pop().cancel()
        stop_on_signals()


@contextmanager
def errors_after_interrupt_ignored() -> Iterator[None]:
    """Treat any error after Ctrl-C as the interrupt. Libraries turn it into errors of their own."""
    try:
        yield
    except Exception as error:
        if not _deadlines:
            raise
        interrupt = KeyboardInterrupt()
        interrupt.__notes__ = getattr(error, "__notes__", [])
        raise interrupt from None
    if _deadlines:  # a library has swallowed it
        raise KeyboardInterrupt


def leave_now() -> NoReturn:
    """Exit without waiting for threads that are still in a kernel."""
    remove_own_drafts()
    with suppress(OSError, ValueError):
        sys.stdout.flush()
    os._exit(INTERRUPTED)


def _interrupt(number: int, frame: object) -> NoReturn:
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, signal.SIG_IGN)
    _deadlines.append(deadline := threading.Timer(_SECONDS_TO_STOP, leave_now))
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt


def collect_rarely() -> None:
    """Make collections rare. Imports leave little garbage, and scanning is a fifth of a command."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
