"""What a running command needs: its log, progress bars, threads, and a clean end on Ctrl-C."""

import atexit
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager, suppress
from typing import NoReturn, TypeVar

from yatzy_sim.support.files import remove_own_drafts

log = logging.getLogger("yatzy_sim")

INTERRUPTED = 130

_MOST_BARS = 2  # a league shows its own, and that of one of the matches that are being played

# numba's compiler cannot be interrupted, so after Ctrl-C the process exits within this time anyway.
# That is safe because all files are written atomically.
_SECONDS_TO_STOP = 1.2

_In = TypeVar("_In")
_Out = TypeVar("_Out")

_deadlines: list[threading.Timer] = []
_bars: set[threading.Event] = set()  # each is set when its bar is finished
_bar_lock = threading.RLock()


class _Fallback(logging.Handler):
    """Prints messages from INFO up to stderr, unless the program has set up logging itself."""

    def emit(self, record: logging.LogRecord) -> None:
        if log.handlers == [self] and not (log.propagate and logging.getLogger().handlers):
            with suppress(OSError):  # a closed stderr must not stop the work
                print(record.getMessage(), file=sys.stderr, flush=True)


log.addHandler(_Fallback())
log.setLevel(log.level or logging.INFO)


@contextmanager
def progress_bar(
    title: str, total: int, unit: str, done: int = 0
) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a bar, which shows only in a terminal or a notebook."""
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    if not (in_notebook or (sys.stderr and sys.stderr.isatty())) or len(_bars) >= _MOST_BARS:
        yield lambda steps: None
        return

    from tqdm import tqdm

    # tqdm's default lock is a system semaphore, which a killed process would leak.
    tqdm.set_lock(_bar_lock)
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
            with _bar_lock:
                bar.update(steps)

        def keep_the_clock_running() -> None:
            while not finished.wait(1):
                bar.refresh()

        clock = threading.Thread(target=keep_the_clock_running, daemon=True)
        clock.start()
        _bars.add(finished)
        try:
            yield advance
        finally:
            _bars.remove(finished)
            finished.set()
            clock.join()


def on_all_cores(function: Callable[[_In], _Out], items: Sequence[_In]) -> Iterator[_Out]:
    """Like `map`, with a thread for each core. It suits work in NumPy, pyarrow or a kernel."""
    from joblib import cpu_count

    with futures.ThreadPoolExecutor(cpu_count()) as threads:
        yield from threads.map(function, items)


def stop_on_signals() -> None:
    """Make SIGINT and SIGTERM raise `KeyboardInterrupt`, and force an exit shortly afterwards."""
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, _interrupt)
    sys.unraisablehook = _show_unless_interrupt


def _show_unless_interrupt(ignored: "sys.UnraisableHookArgs") -> None:
    """Ctrl-C may come where Python cannot raise it, as in `__del__`. The forced exit follows."""
    if ignored.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(ignored)


def cancel_forced_exit() -> None:
    """Cancel the forced exit after an interrupt, to leave time for reporting a result."""
    if _deadlines:
        _deadlines.pop().cancel()
        stop_on_signals()


@contextmanager
def errors_after_interrupt_ignored() -> Iterator[None]:
    """Raise `KeyboardInterrupt` for any error after Ctrl-C, because libraries often wrap it."""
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


def exit_now() -> NoReturn:
    """Exit without waiting for threads that are still in a kernel."""
    remove_own_drafts()
    with suppress(OSError, ValueError):
        sys.stdout.flush()
    os._exit(INTERRUPTED)


def _interrupt(number: int, frame: object) -> NoReturn:
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, signal.SIG_IGN)
    _deadlines.append(deadline := threading.Timer(_SECONDS_TO_STOP, exit_now))
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt


def collect_rarely() -> None:
    """Run the garbage collector rarely. By default it takes a fifth of a short command's time."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
