"""The command's standard streams, which may be closed, full, or read by nobody."""

import io
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class PatientStream(io.FileIO):
    """A stream whose failure is kept for the end, so that the work gets finished."""

    failure: OSError | None = None

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if not isinstance(error, BrokenPipeError):  # the reader has seen enough
                self.failure = error
            return len(memoryview(data))


def open_streams() -> PatientStream | None:
    """Move results to a descriptor of their own, where not even a bot's C code can print."""
    while (unused := os.open(os.devnull, os.O_RDWR)) <= 2:  # a closed stream's number is reused
        os.set_inheritable(unused, True)
    os.close(unused)
    sys.stdout = sys.stdout or os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.stderr or os.fdopen(2, "w", closefd=False)
    if os.name != "posix":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # for a name that the terminal lacks
        return None
    results = PatientStream(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = _as_text(results, sys.stdout.encoding)
    sys.stderr = _as_text(PatientStream(2, "w", closefd=False), sys.stderr.encoding)
    return results


def _as_text(stream: PatientStream, encoding: str) -> io.TextIOWrapper:
    buffered = io.BufferedWriter(stream)
    return io.TextIOWrapper(buffered, encoding, "backslashreplace", line_buffering=True)
