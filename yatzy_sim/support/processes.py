"""Starting a Python process of our own, which does not outlive this one.

Not `multiprocessing`: it would run the caller's script again, and cannot start under Dask.
"""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import IO, Any

from yatzy_sim.support.collector import collect_rarely
from yatzy_sim.support.errors import WorkerError

# What a child runs. It is given the stream of requests, and that of replies.
Serve = Callable[[IO[bytes], IO[bytes]], None]

_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from yatzy_sim.support.processes import run_child; run_child(*sys.argv[2:])"
)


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
    # The pipes move out of the way, so that a bot's `print` and `input` cannot reach them.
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


def kill_group(pid: int) -> None:
    """Kill a child, and whatever it has started."""
    if sys.platform == "win32":
        kill_descendants(pid)
    else:
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    with suppress(OSError):
        os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))


def kill_descendants(pid: int) -> None:
    """Kill every process below this one, also those that have left its group."""
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def how_it_ended(status: int) -> tuple[str, str]:
    """A verb and the cause, such as "crashed" and "Segmentation fault"."""
    return (
        ("crashed", str(signal.strsignal(-status)))
        if status < 0
        else ("ended", f"exit status {status}")
    )
