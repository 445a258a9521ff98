"""Everything that differs between Linux, macOS and Windows: limits, folders, shells and processes.

psutil is imported inside functions, because every command loads this module.
"""

import errno
import faulthandler
import os
import re
import shlex
import signal
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent import futures
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import psutil

_Result = TypeVar("_Result")

IS_WINDOWS = sys.platform == "win32"

# On Windows, two processes can share a temporary file only if both open it with these flags.
TEMPORARY_FILE_FLAGS = getattr(os, "O_TEMPORARY", 0) | getattr(os, "O_BINARY", 0)

CLOSED_PIPE_ERRORS = (errno.EPIPE, errno.EINVAL) if IS_WINDOWS else (errno.EPIPE,)

# For cgroups v2 and v1: the folder, the file with the memory limit, and the key in memory.stat for
# the memory that cannot be reclaimed.
_CGROUP_VERSIONS = {
    "": ("", "memory.max", "anon"),
    "memory": ("memory", "memory.limit_in_bytes", "total_rss"),
}
_PIPE_BYTES = 1 << 20
_POLL_SECONDS = 0.1

_KILL_JOB_ON_CLOSE, _NO_CRASH_DIALOG, _EXTENDED_JOB_LIMITS = 0x2000, 0x400, 9
_FIRST_WINDOWS_FAULT = 0xC000_0000
_WINDOWS_FAULTS = {0xC000_0005: "Access violation", 0xC000_00FD: "Stack overflow"}


def can_fork() -> bool:
    """True if workers are forked. Setting YATZY_SIM_NO_FORK makes Linux work as the others do."""
    return sys.platform == "linux" and not os.environ.get("YATZY_SIM_NO_FORK")


# Limits and folders


def free_memory(root: Path = Path("/")) -> int:
    """The bytes that are free on the machine, or in this process's container if that is less."""
    import psutil

    return int(min([psutil.virtual_memory().available, *_free_in_cgroups(root)]))


def _free_in_cgroups(root: Path) -> Iterator[int]:
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller in _CGROUP_VERSIONS:
            mount, limit, used = _CGROUP_VERSIONS[controller]
            for folder in (Path(group), *Path(group).parents):
                files = root / "sys/fs/cgroup" / mount / folder.relative_to("/")
                with suppress(OSError, ValueError, KeyError):  # no such group here, or no limit
                    lines = (files / "memory.stat").read_text().splitlines()
                    yield int((files / limit).read_text()) - int(dict(map(str.split, lines))[used])


def open_file_limit() -> int:
    """How many files this process may have open. On macOS that is only 256 by default."""
    limit = -1 if IS_WINDOWS else os.sysconf("SC_OPEN_MAX")
    return limit if limit > 0 else 8_192


def system_folders() -> list[Path]:
    """The folders of the operating system, of Python's own files and of programs' caches."""
    prefixes = sys.prefix, sys.base_prefix
    folders = ["~/.cache", "~/.matplotlib"]
    if IS_WINDOWS:
        variables = "SystemRoot", "ProgramFiles", "ProgramFiles(x86)", "ProgramData"
        folders += filter(None, map(os.environ.get, variables))
        folders += [sys.base_prefix, "~/AppData/Local/matplotlib"]
        parts = ["Lib", "Library", "Scripts", "share"]
    else:
        folders += ["/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share", "/var/cache"]
        folders += ["/Library", "/System", "/private/etc", "/opt/homebrew", "~/Library/Caches"]
        parts = ["bin", "lib", "share", "ssl"]
    folders += [f"{prefix}/{part}" for prefix in prefixes for part in parts]
    return [Path(os.path.expanduser(folder)) for folder in folders]  # noqa: PTH111 (never raises)


def portable_path(path: Path) -> tuple[type[Path], tuple[str]]:
    """How to pickle a path so that every system can load it. Linux cannot load a `WindowsPath`."""
    return Path, (path.as_posix(),)


# Shells


def is_windows_console(stream: IO[str]) -> bool:
    """True for a stream that only Python's own console class can write Unicode to."""
    return IS_WINDOWS and stream.isatty() and getattr(stream, "encoding", "") == "utf-8"


def quote_for_shell(word: str) -> str:
    """Quote a word, if necessary, so that the user's shell passes it on as it is.

    On Windows the result suits both PowerShell and cmd, except that `$name` is escaped for
    PowerShell, which would run it as code. Git Bash, which sets MSYSTEM, quotes as Linux does.
    """
    if not IS_WINDOWS or "MSYSTEM" in os.environ:
        return shlex.quote(word)
    if re.fullmatch(r"[\w./:=+-]+", word):
        return word
    # Windows programs read backslashes before a double quote as escapes.
    word = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return '"' + re.sub(r"([`\u201c\u201d\u201e]|\$(?=[^\\ ]))", r"`\1", word) + '"'


def split_command(command: str) -> list[str]:
    """The words of a command. On Windows, backslashes and apostrophes are ordinary characters."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if IS_WINDOWS:
        lexer.quotes, lexer.escape = '"', ""
    return list(lexer)


# Starting and ending processes


def start_python(
    arguments: list[str], environment: Mapping[str, str], **streams: Any
) -> "subprocess.Popen[bytes]":
    """Start this Python, in a process group that Ctrl-C does not reach."""
    if sys.platform != "win32":
        command = [sys.executable, *arguments]
        return subprocess.Popen(command, env=environment, start_new_session=True, **streams)
    # A virtual environment's python.exe only starts the real one, in a process that we cannot see.
    # So do what it does, as `multiprocessing` does too.
    return subprocess.Popen(
        [sys._base_executable, *arguments],
        env={**environment, "__PYVENV_LAUNCHER__": sys.executable},
        creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,
        **streams,
    )


def kill_on_exit(process: "subprocess.Popen[bytes]") -> Callable[[], None]:
    """Have a child and all that it starts killed when this process ends, however that happens.

    Returns a function that kills them now. It may be called more than once.
    """
    killing = ExitStack()
    if sys.platform == "win32":
        import ctypes

        windows = ctypes.WinDLL("kernel32")
        job = windows.CreateJobObjectW(None, None)
        limits = struct.pack("16xI124x", _KILL_JOB_ON_CLOSE | _NO_CRASH_DIALOG)
        windows.SetInformationJobObject(job, _EXTENDED_JOB_LIMITS, limits, len(limits))
        windows.AssignProcessToJobObject(job, int(process._handle))
        killing.callback(windows.CloseHandle, job)
    else:
        # A shell waits for its input to close, as it does when we end, and then runs this file.
        # The child cannot watch for that itself, since a bot may stop all its threads.
        script = ["/bin/sh", "-c", 'read _; exec "$@"', "sh"]
        guard = subprocess.Popen(
            [*script, sys.executable, "-P", __file__, str(process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        killing.enter_context(guard)
        killing.callback(guard.kill)
    killing.callback(kill_group, process.pid)
    return killing.close


def kill_group(pid: int) -> None:
    """Kill a child, and then whatever it has started, even if that has left its process group."""
    started = descendants(pid)  # the child goes first, or it would report the end of its program
    with suppress(OSError):
        os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    if not IS_WINDOWS:
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    kill_each(started)


def descendants(pid: int) -> list["psutil.Process"]:
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(pid).children(recursive=True)
    return []


def kill_each(processes: Iterable["psutil.Process"]) -> None:
    import psutil

    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def how_it_ended(status: int) -> tuple[str, str]:
    """A verb and the cause, such as "crashed" and "Segmentation fault"."""
    if status < 0:
        return "crashed", str(signal.strsignal(-status))
    if status >= _FIRST_WINDOWS_FAULT:
        return "crashed", _WINDOWS_FAULTS.get(status, f"Windows error {status:#x}")
    return "ended", f"exit status {status}"


# Talking to a process


def widen_pipe(pipe: IO[bytes]) -> None:
    """Give a pipe room for a megabyte, on Linux, unless the user's quota for pipes is used up."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def interruptible(read: Callable[[], _Result]) -> _Result:
    """Call `read` so that Ctrl-C ends the wait. On Windows, it does not interrupt a pipe."""
    if not IS_WINDOWS or threading.current_thread() is not threading.main_thread():
        return read()
    reading = futures.ThreadPoolExecutor(1).submit(read)
    while not reading.done():
        futures.wait([reading], _POLL_SECONDS)
    return reading.result()


def signal_for_stack(pid: int) -> None:
    """Ask a process that is in `dumping_stack` to dump it. Windows has no signal for that."""
    if not IS_WINDOWS:
        os.kill(pid, signal.SIGUSR1)


@contextmanager
def dumping_stack(descriptor: int, is_wanted: Callable[[], bool], timeout: float) -> Iterator[None]:
    """Write this process's stack to a file if it crashes, or gets `signal_for_stack`.

    On Windows a thread checks `is_wanted` instead. If compiled code keeps that thread from running
    for most of the `timeout`, the stack is written unasked.
    """
    is_over = threading.Event()

    def watch() -> None:
        seconds, due = min(0.8 * timeout, 86_400) + 0.1, 0.0
        while not is_wanted():
            if time.monotonic() >= due:  # each call starts a thread, and the bot pays for that
                faulthandler.dump_traceback_later(seconds, file=descriptor)
                due = time.monotonic() + seconds / 4
            if is_over.wait(_POLL_SECONDS):
                return
        faulthandler.dump_traceback(descriptor)

    with ExitStack() as exits:
        faulthandler.enable(descriptor, all_threads=False)
        if IS_WINDOWS:
            (watcher := threading.Thread(target=watch, daemon=True)).start()
            for step in (faulthandler.cancel_dump_traceback_later, watcher.join, is_over.set):
                exits.callback(step)
        else:
            faulthandler.register(signal.SIGUSR1, descriptor, all_threads=False)
        yield


if __name__ == "__main__":  # as the guard of `kill_on_exit`
    kill_group(int(sys.argv[1]))
