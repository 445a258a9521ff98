"""Python's cycle collector, in the processes that are ours alone."""

import atexit
import gc


def collect_rarely() -> None:
    """Make collections rare. Imports leave little garbage, and scanning is a fifth of a command."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
