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

# Sampling takes time from the command's own cores, so it slows down as the command goes on.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.02, 0.25


class Measured(NamedTuple):
    """What a command took and printed."""

    seconds: float
    peak_bytes: int
    output: str


def measure(words: Sequence[object], environment: Mapping[str, str]) -> Measured:
    """Run Python with these arguments, and raise an error if it fails."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        cwd=Path(__file__).parents[2],
        env=os.environ | dict(environment) | {"PYTHONDONTWRITEBYTECODE": ""},
    )
    sizes, has_ended = [0], threading.Event()

    def sample_memory() -> None:
        pause = _SHORTEST_PAUSE
        while not has_ended.wait(pause):
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
                sizes.append(sum(member.memory_info().rss for member in family))
            pause = min(1.1 * pause, _LONGEST_PAUSE)

    sampler = threading.Thread(target=sample_memory, daemon=True)
    sampler.start()
    output, messages = process.communicate()
    seconds = time.perf_counter() - started
    has_ended.set()
    sampler.join()
    if process.returncode:
        raise RuntimeError(f"{words} failed:\n{messages[-2000:]}")
    return Measured(seconds, max(sizes), output)
