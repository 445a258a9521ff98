"""The launchers of bots' processes, which are kept for a little while after their last use."""

import atexit
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from yatzy_sim.plugins.worker import serve
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import cache_folder
from yatzy_sim.support.fork_launcher import ForkLauncher
from yatzy_sim.support.launcher import Launcher, Surroundings

_IDLE_SECONDS = 15.0
_DEPTH, _MOST_DEPTH = "YATZY_SIM_DEPTH", 2

# There is a worker for each core already, so libraries get one thread each.
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# Python and its libraries read these as they start, so a launcher serves only one setting of them.
_READ_AT_START = (
    "PYTHON", "YATZY_SIM_CACHE", "NUMBA_", "NPY_", "OMP_", "OPENBLAS_", "MKL_", "LD_", "LC_",
)  # fmt: skip


@dataclass
class _Kept:
    launcher: Launcher
    users: int = 0
    timer: threading.Timer | None = None


_kept: dict[object, _Kept] = {}
_lock = threading.Lock()


def surroundings() -> Surroundings:
    """What a bot's process starts with: this one's folder, import path and environment."""
    depth = int(os.environ.get(_DEPTH, "0"))
    if depth >= _MOST_DEPTH:
        raise InputError(
            "Loading a bot starts a run, which loads the bot again. "
            'Put the call under `if __name__ == "__main__":`.'
        )
    ours = {_DEPTH: str(depth + 1), "YATZY_SIM_CACHE": str(cache_folder())}
    environment = {**dict.fromkeys(_THREAD_COUNTS, "1"), **os.environ, **ours}
    return Surroundings(os.getcwd(), list(map(str, sys.path)), environment)  # noqa: PTH109


@contextmanager
def bot_launcher(
    *, second: bool = False, libraries: frozenset[str] = frozenset()
) -> Iterator[Launcher]:
    """A launcher. The `second` has another hash seed; one for `libraries` may import those."""
    environment = surroundings().environment | ({"PYTHONHASHSEED": "random"} if second else {})
    settings = frozenset(item for item in environment.items() if item[0].startswith(_READ_AT_START))
    key = os.getpid(), second, libraries, settings
    with _lock:
        if key not in _kept or not _kept[key].launcher.is_alive:
            _kept[key] = _Kept(_kind()(serve, environment))
            atexit.register(_close_if_unused, key)
        kept = _kept[key]
        kept.users += 1
        if kept.timer:
            kept.timer.cancel()
    try:
        yield kept.launcher
    finally:
        with _lock:
            kept.users -= 1
            kept.timer = threading.Timer(_IDLE_SECONDS, _close_if_unused, [key])
            kept.timer.daemon = True
            kept.timer.start()


def _kind() -> type[Launcher]:
    return ForkLauncher if sys.platform == "linux" else Launcher


def _close_if_unused(key: tuple[object, ...]) -> None:
    with _lock:
        if key[0] == os.getpid() and key in _kept and not _kept[key].users:
            _kept.pop(key).launcher.close()
