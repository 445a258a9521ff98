"""Progress bars, which go to stderr so that stdout holds results alone."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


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
