"""Starting clean Python processes, each as a new interpreter."""

import importlib
import os
import pickle
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, NamedTuple

from yatzy_sim.support.processes import (
    Serve,
    end_with_parent,
    reporting_errors,
    start_python,
)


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
    wait: Callable[[], int]  # for its exit status, once


class Launcher:
    """Starts each process as a new interpreter."""

    def __init__(self, serve: Serve, environment: Mapping[str, str]) -> None:
        self._serve = serve
        self._environment = environment
        self._warm_ups: list[bytes] = []

    def warm_up(self, function: Callable[[], object]) -> None:
        """Have `function` run before any later process starts to serve. It may fail unnoticed."""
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
        """Let go of whatever the launcher itself keeps running."""


def run_warm_up(pickled: bytes) -> None:
    with suppress(Exception):  # whoever needs it meets the same error, and can report it
        pickle.loads(pickled)()


def _serve_alone(requests: IO[bytes], replies: IO[bytes]) -> None:
    with reporting_errors(replies):
        end_with_parent()
        serve, warm_ups, surroundings = pickle.load(requests)
        for pickled in warm_ups:
            run_warm_up(pickled)
        surroundings.enter()
        serve(requests, replies)
