"""Where the things go that a bot's process prints."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Takes what is printed. Where there is none, that goes to our own stderr.
Sink = Callable[[bytes], None]

_STDERR = 2
_SECONDS_TO_DRAIN = 0.5


def discard(printed: bytes) -> None:
    """The sink of a process that is to be silent."""


class Output:
    """The output of one process."""

    def __init__(self, sink: Sink | None) -> None:
        self._sink = sink
        self._reader: threading.Thread | None = None

    @contextmanager
    def descriptor(self) -> Iterator[int]:
        """What the process is to print to, open while it is being started."""
        if self._sink is None:
            yield _STDERR
            return
        if self._sink is discard:
            writing = os.open(os.devnull, os.O_WRONLY)
        else:
            reading, writing = os.pipe()
            self._reader = threading.Thread(target=_copy, args=(reading, self._sink), daemon=True)
            self._reader.start()
        try:
            yield writing
        finally:
            os.close(writing)

    def drain(self) -> None:
        """Once the process has ended, wait for its last words."""
        if self._reader:
            self._reader.join(_SECONDS_TO_DRAIN)


def _copy(descriptor: int, sink: Sink) -> None:
    while printed := os.read(descriptor, 65_536):
        sink(printed)
    os.close(descriptor)
