"""Starting a Python process of our own, which does not outlive this one.

Not `multiprocessing`: it would run the caller's script again, and cannot start under Dask.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module

from yatzy_sim.support.collector import collect_rarely

_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from yatzy_sim.support.processes import run_child; run_child(*sys.argv[2:])"
)
_PR_SET_PDEATHSIG = 1


def start_child(
    module: str, *arguments: str, environment: Mapping[str, str] = {}, quiet: bool = False
) -> "subprocess.Popen[bytes]":
    """Run `module.serve(requests, replies, *arguments)`, whose two streams are pipes to here."""
    paths = json.dumps(list(map(str, sys.path)))
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, paths, str(os.getpid()), module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL if quiet else None,
        env={**os.environ, **environment},
        start_new_session=True,  # Ctrl-C is the parent's to handle
    )


def kill_child(child: "subprocess.Popen[bytes]") -> None:
    """The child, and whatever it has started."""
    with suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)


def how_it_ended(status: int) -> tuple[str, str]:
    """A verb and the cause, such as "crashed" and "Segmentation fault"."""
    return (
        ("crashed", str(signal.strsignal(-status)))
        if status < 0
        else ("ended", f"exit status {status}")
    )


def run_child(parent: str, module: str, *arguments: str) -> None:
    _die_with(int(parent))
    collect_rarely()
    # The pipes move out of the way, so that a bot's `print` and `input` cannot reach them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    import_module(module).serve(requests, replies, *arguments)
    os._exit(0)


def _die_with(parent: int) -> None:
    if sys.platform == "linux":  # this holds even if a bot never lets go of the interpreter lock
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
