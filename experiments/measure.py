"""Timing a command from the outside, with the peak memory of all its processes."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_SAMPLE_SECONDS = 0.05


class Measured(NamedTuple):
    """What a command took and printed."""

    seconds: float
    peak_bytes: int
    longest_silence: float
    output: str


def measure(words: Sequence[object], environment: Mapping[str, str], status: int = 0) -> Measured:
    """Run Python with these arguments. Its stderr is a terminal, so that progress bars show."""
    screen, terminal = os.openpty()
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=terminal,
        text=True,
        cwd=Path(__file__).parents[1],
        env=os.environ
        | dict(environment)
        | {"TQDM_NCOLS": "80", "TQDM_NROWS": "24", "PYTHONDONTWRITEBYTECODE": ""},
    )
    os.close(terminal)
    signs_of_life, sizes, messages = [started], [0], []

    def listen() -> None:
        with suppress(OSError):
            while text := os.read(screen, 4096):
                signs_of_life.append(time.perf_counter())
                messages.append(text)

    def weigh() -> None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            while process.returncode is None:
                with suppress(psutil.Error):
                    family = [parent, *parent.children(recursive=True)]
                    sizes.append(sum(member.memory_info().rss for member in family))
                time.sleep(_SAMPLE_SECONDS)

    watchers = [threading.Thread(target=watch) for watch in (listen, weigh)]
    for watcher in watchers:
        watcher.start()
    output, _ = process.communicate()
    ended = time.perf_counter()
    for watcher in watchers:
        watcher.join()
    os.close(screen)
    if process.returncode != status:
        raise RuntimeError(
            f"{words} failed:\n{b''.join(messages)[-2000:].decode(errors='replace')}"
        )
    silences = (
        later - earlier
        for earlier, later in zip(signs_of_life, [*signs_of_life[1:], ended], strict=True)
    )
    return Measured(ended - started, max(sizes), max(silences), output)
