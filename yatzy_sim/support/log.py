"""The package's logger, whose messages go to stderr unless the program sets up logging itself."""

import logging
import sys
from contextlib import suppress

log = logging.getLogger("yatzy_sim")


class _Fallback(logging.Handler):
    """Prints the bare message, as `logging.lastResort` does, but from INFO up."""

    def emit(self, record: logging.LogRecord) -> None:
        if log.handlers == [self] and not (log.propagate and logging.getLogger().handlers):
            with suppress(OSError):  # work goes on although nobody listens
                print(record.getMessage(), file=sys.stderr, flush=True)


log.addHandler(_Fallback())
log.setLevel(log.level or logging.INFO)
