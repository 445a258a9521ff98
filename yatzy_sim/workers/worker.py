"""What runs in the child processes: the fork server, and a worker that hosts a bot."""

import ctypes
import gc
import importlib
import io
import mmap
import os
import pickle
import random
import signal
import sys
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path
from typing import IO, Any, NamedTuple

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.players.heartbeat import HEARTBEAT_BYTES, STACK_WANTED, Heartbeat, Stage
from yatzy_sim.plugins.host import Host, hosting
from yatzy_sim.plugins.sources import Source
from yatzy_sim.support.errors import InputError, WorkerError
from yatzy_sim.support.runtime import collect_rarely
from yatzy_sim.support.system import TEMPORARY_FILE_FLAGS, descendants, dumping_stack, kill_each

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


class Surroundings(NamedTuple):
    """The working folder, import path and environment that a bot starts with."""

    folder: str
    path: list[str]
    environment: dict[str, str]

    def enter(self) -> None:
        os.chdir(self.folder)
        sys.path[:] = self.path
        os.environ.clear()
        os.environ.update(self.environment)
        importlib.invalidate_caches()


class Assignment(NamedTuple):
    """The bot that a worker is to host."""

    source: Source
    surroundings: Surroundings
    heartbeat_file: str
    timeout: float


def main(function: str) -> None:
    """The main program of a new interpreter. `function` is "run_worker" or "run_fork_server"."""
    collect_rarely()
    # Move the pipes away from stdin and stdout, so that a bot's `print` and `input` miss them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    globals()[function](requests, replies)
    os._exit(0)


def run_worker(requests: IO[bytes], replies: IO[bytes]) -> None:
    """Run warm-ups, then host a bot. An error of our own is sent on, so the bot gets no blame."""
    try:
        os.chdir(sys.prefix)  # Windows cannot delete a folder that a process is waiting in
        while not isinstance(order := pickle.load(requests), Assignment):
            _warm_up(order)
        _serve(order, requests, replies)
    except Exception:
        error = WorkerError(
            "yatzy-sim itself failed in a worker process. This is not an error in the bot.\n"
            + traceback.format_exc()
        )
        with suppress(OSError):  # the error may be that the parent has gone
            _send(replies, error)


def _warm_up(pickled: bytes) -> None:
    with suppress(Exception):  # the job meets the same error later, and reports it
        pickle.loads(pickled)()
    gc.freeze()  # the collector then skips what is loaded, and a forked child copies fewer pages


def _serve(assignment: Assignment, requests: IO[bytes], replies: IO[bytes]) -> None:
    """Run `function(host, *arguments)` for each request, until the process is killed."""
    assignment.surroundings.enter()
    _become_plain_python()
    with _sharing(assignment) as heartbeat:
        host = Host(assignment.source, heartbeat)
        host.watcher.watch_opens()
        with hosting(host):
            _send(replies, "ready")
            while True:
                _send(replies, _result(host, *pickle.load(requests)), host.watcher.news())


def _send(replies: IO[bytes], result: object, new_files: object = ()) -> None:
    replies.write(pickle.dumps((result, new_files), pickle.HIGHEST_PROTOCOL))
    replies.flush()


def _result(host: Host, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return function(host, *arguments)
    except (StrategyError, InputError) as error:
        return error
    except KeyboardInterrupt:
        return StrategyError(f"{host.source} cannot be loaded: it raised KeyboardInterrupt.")


def flush_files(host: Host) -> None:
    with host.timed(Stage.CREATING):
        for thing in gc.get_objects():
            if issubclass(type(thing), io.TextIOWrapper | io.BufferedWriter | io.BufferedRandom):
                with suppress(OSError, ValueError):
                    thing.flush()


@contextmanager
def _sharing(assignment: Assignment) -> Iterator[Heartbeat]:
    """Map the parent's heartbeat file. On request or in a crash, the stack is appended to it."""
    descriptor = os.open(assignment.heartbeat_file, os.O_RDWR | os.O_APPEND | TEMPORARY_FILE_FLAGS)
    with suppress(OSError):
        Path(assignment.heartbeat_file).unlink()
    heartbeat = Heartbeat(mmap.mmap(descriptor, HEARTBEAT_BYTES))
    with dumping_stack(descriptor, lambda: heartbeat.cells[STACK_WANTED] > 0, assignment.timeout):
        yield heartbeat


def _become_plain_python() -> None:
    """Undo what a bot could inherit from the fork server, such as random state."""
    sys.argv[:] = [""]
    sys.breakpointhook = _no_debugger
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # for any processes that the bot starts
    random.seed()
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()


def _no_debugger(*arguments: object, **options: object) -> None:
    raise BdbQuit("breakpoint() has no terminal in a worker. It works in the replay below.")


def run_fork_server(requests: IO[bytes], replies: IO[bytes]) -> None:
    """Fork workers on request. The server adopts their orphans, so that it can kill those too."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    replies.close()
    _point_output_at(os.open(os.devnull, os.O_WRONLY))  # so that it does not keep a pipe open
    control, living, done = Connection(requests.fileno()), 0, set()
    with suppress(EOFError, OSError):
        while True:
            request, argument = control.recv()
            if request == "warm up" and argument not in done:
                done.add(argument)
                _warm_up(argument)
            elif request == "fork":
                living += 1
                control.send(_fork(control))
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
                kill_each(descendants(os.getpid()))


def _fork(control: "Connection[Any, Any]") -> int:
    channel, output = recv_handle(control), recv_handle(control)
    if (pid := os.fork()) == 0:
        try:
            os.setsid()
            _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
            os.dup2(0, control.fileno())  # this closes it, but keeps its number in use
            os.set_inheritable(channel, False)
            _point_output_at(output)
            run_worker(os.fdopen(channel, "rb"), os.fdopen(os.dup(channel), "wb"))
        finally:
            os._exit(0)
    os.close(channel)
    os.close(output)
    return pid


def _point_output_at(descriptor: int) -> None:
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.close(descriptor)


def _prctl(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, value)
