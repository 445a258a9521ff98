"""Asking the operating system for the free memory, and ending processes."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

# For cgroups v2 and v1: the folder, the file with the memory limit, and the key in memory.stat for
# the memory that cannot be reclaimed.
_VERSIONS = {
    "": ("", "memory.max", "anon"),
    "memory": ("memory", "memory.limit_in_bytes", "total_rss"),
}


def free_memory(root: Path = Path("/")) -> int:
    """The bytes that are free on the machine, or in this process's container if that is less."""
    return int(min([psutil.virtual_memory().available, *_free_in_groups(root)]))


def _free_in_groups(root: Path) -> Iterator[int]:
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller in _VERSIONS:
            mount, limit, used = _VERSIONS[controller]
            for folder in (Path(group), *Path(group).parents):
                files = root / "sys/fs/cgroup" / mount / folder.relative_to("/")
                with suppress(OSError, ValueError, KeyError):  # no such group here, or no limit
                    lines = (files / "memory.stat").read_text().splitlines()
                    yield int((files / limit).read_text()) - int(dict(map(str.split, lines))[used])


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
    """Kill every descendant of a process, including those that have left its process group."""
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def how_it_ended(status: int) -> tuple[str, str]:
    """A verb and the cause, such as "crashed" and "Segmentation fault"."""
    if status < 0:
        return "crashed", str(signal.strsignal(-status))
    return "ended", f"exit status {status}"
