"""What the entrants of a contest print, in a file of bounded size for each."""

import threading
from contextlib import suppress
from pathlib import Path

LOGS = "logs"
MAX_LOG_BYTES = 100_000

_ENDING_BYTES = 2_000
_CUT = b"\n[It printed more, which was left out.]\n"


class Log:
    """Appends to a file, which is made on first need. A log is not worth ending a run for."""

    def __init__(self, run: Path, folder: str) -> None:
        self.path = run.absolute() / LOGS / f"{folder}.log"
        self._lock = threading.Lock()
        self._is_full = False

    def __call__(self, printed: bytes) -> None:
        if self._is_full:
            return
        with self._lock, suppress(OSError):
            self.path.parent.mkdir(exist_ok=True)
            with self.path.open("ab") as file:
                room = MAX_LOG_BYTES - file.tell()
                self._is_full = len(printed) >= room
                file.write(printed[:room] + _CUT * self._is_full if room > 0 else b"")

    def ending(self) -> str:
        with suppress(OSError):
            return self.path.read_bytes()[-_ENDING_BYTES:].decode(errors="replace")
        return ""

    def clear(self) -> None:
        with suppress(OSError):
            self.path.unlink()
