"""How a command ends on Ctrl-C or SIGTERM."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from yatzy_sim.support.files import remove_own_drafts

INTERRUPTED = 130

# Compiling cannot be interrupted. All files are written whole, so it is safe not to wait for it.
_SECONDS_TO_STOP = 1.2

_deadlines: list[threading.Timer] = []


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
