"""A worker process, from outside. Users' bots run there, so that a hang or crash can be named."""

import mmap
import os
import pickle
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.players import GAME, GAMES_AT_ONCE, HEARTBEAT_SIZE, INSIDE, PLAYER, TURN
from yatzy_sim.harness.context import HaltedError, JobContext, Party, Setup
from yatzy_sim.support.files import writing_to
from yatzy_sim.support.processes import how_it_ended, kill_child, start_child

_Result = TypeVar("_Result")

# There is a worker for each core already, so libraries get one thread each.
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_TICK = 0.1


class WorkerProcess:
    def __init__(self, setup: Setup, timeout: float, environment: Mapping[str, str] = {}) -> None:
        self._setup = setup
        self._timeout = timeout
        self._unsent = pickle.dumps(setup)
        self._timed_out = False
        self._closed = threading.Event()
        with writing_to(Path(tempfile.gettempdir())):
            handle, self._heartbeat_file = tempfile.mkstemp(prefix="yatzy-sim-")
            with os.fdopen(handle, "r+b", buffering=0) as file:
                file.write(bytes(8 * HEARTBEAT_SIZE))
                self._heartbeat = memoryview(mmap.mmap(handle, 0)).cast("q")
        limits = {name: "1" for name in _THREAD_COUNTS if name not in os.environ}
        self._process = start_child(
            "yatzy_sim.harness.worker", self._heartbeat_file, environment={**limits, **environment}
        )
        threading.Thread(target=self._watch, daemon=True).start()

    def call(self, job: Callable[..., _Result], party: Party, *arguments: Any) -> _Result:
        """Run `job(context, party, *arguments)` over there."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        self._heartbeat[PLAYER], self._heartbeat[TURN] = party[0], 0
        try:
            requests.write(self._unsent + pickle.dumps((job, (party, *arguments))))
            requests.flush()
            self._unsent = b""
            reply: _Result = pickle.load(replies)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise self._error_for_exit(party) from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            kill_child(self._process)
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()
        with suppress(OSError):
            Path(self._heartbeat_file).unlink()

    def _watch(self) -> None:
        """Count ticks rather than read a clock, so that a laptop's sleep is nobody's hang."""
        last, still = b"", 0
        while not self._closed.wait(_TICK):
            now = self._heartbeat.tobytes()
            still = still + 1 if now == last and self._heartbeat[INSIDE] else 0
            last = now
            self._timed_out = still * _TICK >= self._timeout
            # A dead worker's own children may hold its pipe open, so they go as well.
            if self._timed_out or not self.alive:
                kill_child(self._process)
                return

    def _error_for_exit(self, party: Party) -> StrategyError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.close()
        heartbeat, (verb, cause) = self._heartbeat, how_it_ended(self._process.returncode)
        action, advice = f"{verb} its worker ({cause})", ""
        if self._timed_out:
            action = f"took more than {self._timeout:g} s over one call"
            advice = "If it needs longer, raise --timeout."

        place, replay = "", ""
        if heartbeat[INSIDE] and not heartbeat[TURN]:
            place = " while it was being loaded"
        elif heartbeat[INSIDE] and heartbeat[GAME] < 0:
            place = f" in turn {heartbeat[TURN]}"
        elif heartbeat[INSIDE] and heartbeat[GAMES_AT_ONCE] > 1:
            games = f"{heartbeat[GAMES_AT_ONCE]:,} games from game {heartbeat[GAME]} on"
            place = f" in turn {heartbeat[TURN]} of {games}"
        elif heartbeat[INSIDE]:
            place = f" in game {heartbeat[GAME]}, turn {heartbeat[TURN]}"
            replay = self._setup.replay_line(party, heartbeat[GAME])
        name = self._setup.entrants[heartbeat[PLAYER]].name
        return StrategyError("\n".join(filter(None, [f"{name} {action}{place}.", advice, replay])))


class LocalWorkers:
    """Runs jobs on this machine: for trusted bots on the caller's thread, else in a process."""

    def __init__(self, setup: Setup, timeout: float) -> None:
        self._setup = setup
        self._timeout = timeout
        self._halt = threading.Event()
        self._context = JobContext(setup, halt=self._halt)
        self._lock = threading.Lock()
        self._idle: list[WorkerProcess] = []
        self._all: list[WorkerProcess] | None = []

    def call(self, job: Callable[..., _Result], party: Party, *arguments: Any) -> _Result:
        if self._setup.is_trusted(party):
            return job(self._context, party, *arguments)
        with self._lock:
            if self._all is None:
                raise HaltedError
            if not self._idle:
                self._idle.append(WorkerProcess(self._setup, self._timeout))
                self._all.append(self._idle[0])
            worker = self._idle.pop()
        result = worker.call(job, party, *arguments)
        with self._lock:
            self._idle.append(worker)
        return result

    def close(self) -> None:
        self._halt.set()
        with self._lock:
            workers, self._all = self._all or [], None
        for worker in workers:
            worker.close()
