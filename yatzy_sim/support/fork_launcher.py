"""Starting clean Python processes cheaply, on Linux.

Each is forked from a server that has done the slow imports, and has run no user's code.
"""

import ctypes
import gc
import os
import pickle
import signal
import socket
import subprocess
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import IO, Any

from yatzy_sim.support.launcher import Child, Launcher, Surroundings, run_warm_up
from yatzy_sim.support.processes import Serve, kill_descendants, reporting_errors, start_python

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_SECONDS_TO_CLEAR_UP = 0.1
_STDERR = 2


class ForkLauncher(Launcher):
    """Forks each process from a server, which kills them all if this process goes."""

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
        return -signal.SIGKILL  # with the server


def _streams(descriptor: int) -> tuple[IO[bytes], IO[bytes]]:
    return os.fdopen(os.dup(descriptor), "rb"), os.fdopen(os.dup(descriptor), "wb")


def _serve_forks(requests: IO[bytes], replies: IO[bytes]) -> None:
    """The fork server. It adopts its children's orphans, so that it can kill those too."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    replies.close()
    _point_output_at(os.open(os.devnull, os.O_WRONLY))  # or whoever reads ours would wait for it
    control, living, done = Connection(requests.fileno()), 0, set()
    with suppress(EOFError, OSError):
        serve = control.recv()
        while True:
            request, argument = control.recv()
            if request == "warm up" and argument not in done:
                done.add(argument)
                run_warm_up(argument)
                gc.freeze()  # or a child's collector would copy every page
            elif request == "fork":
                living += 1
                control.send(_fork(serve, argument, control))
            elif request == "has ended":  # it is not reaped yet, so that its number stays its own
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
            os.dup2(0, control.fileno())  # closes it, and keeps its number taken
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
