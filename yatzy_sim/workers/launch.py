"""Starting workers, by forking them from a server or as new interpreters.

On Linux, `ForkLauncher` forks each worker from a server that has done the slow imports and has run
no user's code, so a worker starts in milliseconds. Elsewhere `SpawnLauncher` starts a new Python.
A worker hosts one bot with one set of values and then ends, so no bot meets what another has left.
`multiprocessing` is not used, because it runs the user's script again and cannot start under Dask.
"""

import atexit
import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from typing import IO, Any

from yatzy_sim.support import system
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import cache_folder
from yatzy_sim.workers.worker import Surroundings

# A function that takes what a worker prints.
Sink = Callable[[bytes], None]

_MAIN = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from yatzy_sim.workers.worker import main; main(sys.argv[2])"
)
_SECONDS_TO_CLEAR_UP, _SECONDS_TO_DRAIN, _IDLE_SECONDS = 0.1, 0.5, 15.0
_DEPTH, _MOST_DEPTH = "YATZY_SIM_DEPTH", 2

# There is a worker for each core already, so libraries get one thread each.
_THREAD_COUNTS = (
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS",
)  # fmt: skip
# These variables are read when Python starts, so each setting of them needs its own launcher.
_READ_AT_START = (
    "PYTHON", "YATZY_SIM_CACHE", "NUMBA_", "NPY_", "OMP_", "OPENBLAS_", "MKL_", "LD_", "LC_",
)  # fmt: skip


def discard(printed: bytes) -> None:
    """A sink that throws the output away."""


def to_stderr(printed: bytes) -> None:
    """A sink that shows the output among our own messages."""
    with suppress(OSError, ValueError):
        print(printed.decode(errors="replace"), end="", file=sys.stderr, flush=True)


class Output:
    """A pipe for what one worker prints, and a thread that passes that on to the `sink`."""

    def __init__(self) -> None:
        self.sink: Sink = to_stderr
        reading, self.descriptor = os.pipe()
        self._reader = threading.Thread(target=self._copy, args=[reading], daemon=True)
        self._reader.start()

    def __enter__(self) -> "Output":
        return self

    def __exit__(self, *exception: object) -> None:
        """Close our copy of the descriptor, once the worker has its own."""
        os.close(self.descriptor)

    def drain(self) -> None:
        """After the worker has ended, wait for the last of its output."""
        self._reader.join(_SECONDS_TO_DRAIN)

    def _copy(self, reading: int) -> None:
        while printed := os.read(reading, 65_536):
            self.sink(printed)
        os.close(reading)


@dataclass(eq=False)
class Child:
    """A worker process that a launcher has started."""

    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    output: Output
    has_ended: Callable[[], bool]
    kill: Callable[[], None]  # also kills whatever it has started
    wait: Callable[[], int]

    def send(self, request: object) -> None:
        with suppress(OSError):  # if it has ended, its last reply may say why
            self.requests.write(pickle.dumps(request))
            self.requests.flush()

    def close(self) -> int:
        """Kill it, and return its exit status. Call this only once."""
        self.kill()
        status = self.wait()
        self.output.drain()
        for pipe in (self.requests, self.replies):
            with suppress(OSError):
                pipe.close()
        return status


class Launcher(ABC):
    """Starts workers in one environment."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._lock = threading.Lock()
        self.users = 0
        self.idle_timer: threading.Timer | None = None

    @abstractmethod
    def warm_up(self, function: Callable[[], object]) -> None:
        """Run `function` before any later worker loads its bot. Any error in it is ignored."""

    @abstractmethod
    def start(self) -> Child:
        """Return a new worker, which is waiting for its bot."""

    @abstractmethod
    def close(self) -> None:
        """Stop any process that the launcher keeps for itself."""

    def rest(self) -> None:  # noqa: B027 (only one kind has something to do)
        """Forget the work that has just ended."""

    @property
    def is_alive(self) -> bool:
        return True

    def _start_python(self, function: str, **streams: Any) -> "subprocess.Popen[bytes]":
        paths = json.dumps(list(map(os.path.abspath, sys.path)))
        arguments = ["-P", "-c", _MAIN, paths, function]
        return system.start_python(arguments, self._environment, stdout=subprocess.PIPE, **streams)


class SpawnLauncher(Launcher):
    """Starts workers as new interpreters.

    That takes half a second or more, so the next worker is always started ahead of time.
    """

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        self._warm_ups: list[bytes] = []
        self._next: Child | None = None

    def warm_up(self, function: Callable[[], object]) -> None:
        with self._lock, suppress(OSError):
            self._next = self._next or self._spawn()
            if (pickled := pickle.dumps(function)) not in self._warm_ups:
                self._warm_ups.append(pickled)
                self._next.send(pickled)

    def start(self) -> Child:
        with self._lock:
            child, self._next = self._next or self._spawn(), None
            with suppress(OSError):
                self._next = self._spawn()
        return child

    def rest(self) -> None:
        with self._lock:
            self._warm_ups.clear()

    def close(self) -> None:
        with self._lock:
            if self._next:
                self._next.close()
            self._next = None

    @property
    def is_alive(self) -> bool:
        return not (self._next and self._next.has_ended())

    def _spawn(self) -> Child:
        with Output() as output:
            process = self._start_python(
                "run_worker", stdin=subprocess.PIPE, stderr=output.descriptor
            )
        assert process.stdin and process.stdout
        child = Child(
            process.pid,
            process.stdin,
            process.stdout,
            output,
            has_ended=lambda: process.poll() is not None,
            kill=system.kill_on_exit(process),
            wait=process.wait,
        )
        for pickled in self._warm_ups:
            child.send(pickled)
        return child


class ForkLauncher(Launcher):
    """Forks each worker from a server. The server kills them all if this process ends."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._server = self._start_python("run_fork_server", stdin=theirs.fileno())
        self._control = Connection(os.dup(self._socket.fileno()))

    def warm_up(self, function: Callable[[], object]) -> None:
        with self._lock, suppress(OSError):
            self._control.send(("warm up", pickle.dumps(function)))

    def start(self) -> Child:
        ours, theirs = socket.socketpair()
        with ours, theirs, Output() as output, self._lock:
            self._control.send(("fork", None))
            for descriptor in (theirs.fileno(), output.descriptor):
                send_handle(self._control, descriptor, self._server.pid)
            pid = self._control.recv()
            return Child(
                pid,
                os.fdopen(os.dup(ours.fileno()), "wb"),
                os.fdopen(os.dup(ours.fileno()), "rb"),
                output,
                has_ended=lambda: bool(self._ask("has ended", pid)),
                kill=partial(system.kill_group, pid),
                wait=lambda: self._ask("wait", pid),
            )

    @property
    def is_alive(self) -> bool:
        return self._server.poll() is None

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
        try:
            self._server.communicate(timeout=_SECONDS_TO_CLEAR_UP)
        except subprocess.TimeoutExpired:  # it is still warming up
            system.kill_group(self._server.pid)
            self._server.communicate()

    def _ask(self, request: str, pid: int) -> int:
        with self._lock, suppress(OSError, EOFError):
            self._control.send((request, pid))
            return int(self._control.recv())
        return -signal.SIGKILL  # the server has died, and its children with it


_launchers: dict[tuple[object, ...], Launcher] = {}
_lock = threading.Lock()


def surroundings() -> Surroundings:
    """The folder, import path and environment for a bot's process, taken from this one."""
    depth = int(os.environ.get(_DEPTH, "0"))
    if depth >= _MOST_DEPTH:
        raise InputError(
            "Loading a bot starts a run, which loads the bot again. "
            'Put the call under `if __name__ == "__main__":`.'
        )
    ours = {
        _DEPTH: str(depth + 1),
        "YATZY_SIM_CACHE": str(cache_folder()),
        "PYTHONIOENCODING": "utf-8",  # for what bots print
    }
    environment = {**dict.fromkeys(_THREAD_COUNTS, "1"), **os.environ, **ours}
    return Surroundings(os.getcwd(), list(map(str, sys.path)), environment)  # noqa: PTH109


@contextmanager
def bot_launcher(
    *, second: bool = False, libraries: frozenset[str] = frozenset()
) -> Iterator[Launcher]:
    """A launcher for workers. It is kept for a little while, so that the next call is quick.

    The `second` launcher has another hash seed, which shows up bots that depend on the order of a
    set. A launcher that is to import `libraries` is kept apart from the others.
    """
    environment = surroundings().environment | ({"PYTHONHASHSEED": "random"} if second else {})
    settings = frozenset(item for item in environment.items() if item[0].startswith(_READ_AT_START))
    kind = ForkLauncher if system.can_fork() else SpawnLauncher
    key = os.getpid(), kind, second, libraries, settings
    with _lock:
        if key not in _launchers or not _launchers[key].is_alive:
            _launchers[key] = kind(environment)
            atexit.register(_close_if_unused, key)
        launcher = _launchers[key]
        launcher.users += 1
        if launcher.idle_timer:
            launcher.idle_timer.cancel()
    try:
        yield launcher
    finally:
        with _lock:
            launcher.users -= 1
            if not launcher.users:
                launcher.rest()
                launcher.idle_timer = threading.Timer(_IDLE_SECONDS, _close_if_unused, [key])
                launcher.idle_timer.daemon = True
                launcher.idle_timer.start()


def _close_if_unused(key: tuple[object, ...]) -> None:
    with _lock:
        if key[0] == os.getpid() and key in _launchers and not _launchers[key].users:
            _launchers.pop(key).close()
