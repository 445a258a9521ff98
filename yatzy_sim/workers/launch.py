"""Starting clean Python processes, by forking from a server or as new interpreters.

On Linux, `ForkLauncher` forks each worker from a server that has done the slow imports and has run
no user's code, so a worker starts in milliseconds. Elsewhere `Launcher` starts a new Python.
`multiprocessing` is not used, because it runs the user's script again and cannot start under Dask.
"""

import atexit
import ctypes
import gc
import importlib
import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import IO, Any, NamedTuple

from yatzy_sim.support.errors import InputError, WorkerError
from yatzy_sim.support.files import cache_folder
from yatzy_sim.support.runtime import collect_rarely
from yatzy_sim.support.system import kill_descendants
from yatzy_sim.workers.worker import serve

# The function that a child runs. It reads requests from one stream, and replies on the other.
Serve = Callable[[IO[bytes], IO[bytes]], None]

_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from yatzy_sim.workers.launch import run_child; run_child(*sys.argv[2:])"
)

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_SECONDS_TO_CLEAR_UP = 0.1
_STDERR = 2

_IDLE_SECONDS = 15.0
_DEPTH, _MOST_DEPTH = "YATZY_SIM_DEPTH", 2

# There is a worker for each core already, so libraries get one thread each.
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# These variables are read when Python starts, so each setting of them needs its own launcher.
_READ_AT_START = (
    "PYTHON", "YATZY_SIM_CACHE", "NUMBA_", "NPY_", "OMP_", "OPENBLAS_", "MKL_", "LD_", "LC_",
)  # fmt: skip
_lock = threading.Lock()


def start_python(
    serve: Serve,
    environment: Mapping[str, str],
    stdin: int = subprocess.PIPE,
    stderr: int | None = None,
) -> "subprocess.Popen[bytes]":
    """Run `serve` in a new interpreter, in a process group that Ctrl-C does not reach."""
    paths = json.dumps(list(map(str, sys.path)))
    own_group: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        own_group = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, paths, serve.__module__, serve.__name__],
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env={**os.environ, **environment},
        **own_group,
    )


def run_child(module: str, function: str) -> None:
    """The main program of a new interpreter."""
    collect_rarely()
    # Move the pipes away from stdin and stdout, so that a bot's `print` and `input` miss them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    getattr(import_module(module), function)(requests, replies)
    os._exit(0)


@contextmanager
def reporting_errors(replies: IO[bytes]) -> Iterator[None]:
    """In a child, send any error to the parent as the next reply, so that no bot gets the blame."""
    try:
        yield
    except Exception:
        error = WorkerError(
            "yatzy-sim itself failed in a worker process. This is not an error in the bot.\n"
            + traceback.format_exc()
        )
        with suppress(OSError):  # the error may be that the parent has gone
            replies.write(pickle.dumps((error, [])))
            replies.flush()


def end_with_parent() -> None:
    """End this process, and those that it starts, soon after its parent."""
    import psutil

    parent = psutil.Process(os.getppid())

    def watch() -> None:
        with suppress(psutil.Error):
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        kill_descendants(os.getpid())
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class Surroundings(NamedTuple):
    """The working folder, import path and environment that a process starts with."""

    folder: str
    path: list[str]
    environment: dict[str, str]

    def enter(self) -> None:
        os.chdir(self.folder)
        sys.path[:] = self.path
        os.environ.clear()
        os.environ.update(self.environment)
        importlib.invalidate_caches()


class Child(NamedTuple):
    """A process that a launcher has started."""

    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    has_ended: Callable[[], bool]
    wait: Callable[[], int]  # returns the exit status; call it only once


class Launcher:
    """Starts each process as a new interpreter."""

    def __init__(self, serve: Serve, environment: Mapping[str, str]) -> None:
        self._serve = serve
        self._environment = environment
        self._warm_ups: list[bytes] = []

    def warm_up(self, function: Callable[[], object]) -> None:
        """Run `function` before any later process starts its work. Any error in it is ignored."""
        if (pickled := pickle.dumps(function)) not in self._warm_ups:
            self._warm_ups.append(pickled)

    def start(self, surroundings: Surroundings, output: int) -> Child:
        """Start a process that prints to the descriptor `output`."""
        process = start_python(_serve_alone, self._environment, stderr=output)
        assert process.stdin and process.stdout
        pickle.dump((self._serve, self._warm_ups, surroundings), process.stdin)
        return Child(
            process.pid,
            process.stdin,
            process.stdout,
            lambda: process.poll() is not None,
            process.wait,
        )

    @property
    def is_alive(self) -> bool:
        return True

    def close(self) -> None:
        """Stop any process that the launcher keeps for itself."""


def run_warm_up(pickled: bytes) -> None:
    with suppress(Exception):  # the job meets the same error later, and reports it
        pickle.loads(pickled)()


def _serve_alone(requests: IO[bytes], replies: IO[bytes]) -> None:
    with reporting_errors(replies):
        end_with_parent()
        serve, warm_ups, surroundings = pickle.load(requests)
        for pickled in warm_ups:
            run_warm_up(pickled)
        surroundings.enter()
        serve(requests, replies)


class ForkLauncher(Launcher):
    """Forks each process from a server. The server kills them all if this process ends."""

    def __init__(self, serve: Serve, environment: Mapping[str, str]) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._server = start_python(_serve_forks, environment, theirs.fileno())
        self._control = Connection(os.dup(self._socket.fileno()))
        self._lock = threading.Lock()
        self._control.send(serve)

    def warm_up(self, function: Callable[[], object]) -> None:
        with self._lock, suppress(OSError):
            self._control.send(("warm up", pickle.dumps(function)))

    def start(self, surroundings: Surroundings, output: int) -> Child:
        ours, theirs = socket.socketpair()
        with ours, theirs, self._lock:
            self._control.send(("fork", surroundings))
            for descriptor in (theirs.fileno(), output):
                send_handle(self._control, descriptor, self._server.pid)
            pid = self._control.recv()
            return Child(
                pid,
                *_streams(ours.fileno())[::-1],
                lambda: bool(self._ask("has ended", pid)),
                lambda: self._ask("wait", pid),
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
            kill_descendants(self._server.pid)
            self._server.kill()
            self._server.communicate()

    def _ask(self, request: str, pid: int) -> int:
        with self._lock, suppress(OSError, EOFError):
            self._control.send((request, pid))
            return int(self._control.recv())
        return -signal.SIGKILL  # the server has died, and its children with it


def _streams(descriptor: int) -> tuple[IO[bytes], IO[bytes]]:
    return os.fdopen(os.dup(descriptor), "rb"), os.fdopen(os.dup(descriptor), "wb")


def _serve_forks(requests: IO[bytes], replies: IO[bytes]) -> None:
    """The fork server. It adopts its children's orphans, so that it can kill those too."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    replies.close()
    _point_output_at(os.open(os.devnull, os.O_WRONLY))  # so that it does not keep a pipe open
    control, living, done = Connection(requests.fileno()), 0, set()
    with suppress(EOFError, OSError):
        serve = control.recv()
        while True:
            request, argument = control.recv()
            if request == "warm up" and argument not in done:
                done.add(argument)
                run_warm_up(argument)
                gc.freeze()  # otherwise a child's collector would copy every page
            elif request == "fork":
                living += 1
                control.send(_fork(serve, argument, control))
            elif request == "has ended":  # without reaping it, so that its pid is not reused
                flags = os.WEXITED | os.WNOHANG | os.WNOWAIT
                control.send(os.waitid(os.P_PID, argument, flags) is not None)
            elif request == "wait":
                status, living = os.waitpid(argument, 0)[1], living - 1
                if not living:
                    _kill_all()
                control.send(os.waitstatus_to_exitcode(status))
    _kill_all()


def _kill_all() -> None:
    with suppress(ChildProcessError):
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                kill_descendants(os.getpid())


def _fork(serve: Serve, surroundings: Surroundings, control: "Connection[Any, Any]") -> int:
    channel, stderr = recv_handle(control), recv_handle(control)
    if (pid := os.fork()) == 0:
        try:
            os.setsid()
            _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
            os.dup2(0, control.fileno())  # this closes it, but keeps its number in use
            os.set_inheritable(channel, False)
            _point_output_at(stderr)
            requests, replies = _streams(channel)
            with reporting_errors(replies):
                surroundings.enter()
                serve(requests, replies)
        finally:
            os._exit(0)
    os.close(channel)
    os.close(stderr)
    return pid


def _point_output_at(descriptor: int) -> None:
    os.dup2(descriptor, 1)
    os.dup2(descriptor, _STDERR)
    os.close(descriptor)


def _prctl(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, value)


@dataclass
class _Kept:
    launcher: Launcher
    users: int = 0
    timer: threading.Timer | None = None


_kept: dict[object, _Kept] = {}


def surroundings() -> Surroundings:
    """The folder, import path and environment for a bot's process, taken from this one."""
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
    """A launcher for workers. It is kept for a little while, so that the next call is quick.

    The `second` launcher has another hash seed, which shows up bots that depend on the order of a
    set. A launcher that is to import `libraries` is kept apart from the others.
    """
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
