"""Python's cycle collector, in the processes that are ours alone."""

import atexit
import gc


def collect_rarely() -> None:
    """Imports make many objects and little garbage: scanning them is a fifth of a short command."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
