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

from yatzy_sim.harness.bench import HaltedError, Party, Setup
from yatzy_sim.plugins.seats import GAME, GAMES_AT_ONCE, INSIDE, PLAYER, PULSE_SIZE, TURN
from yatzy_sim.support.errors import StrategyError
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
            handle, self._pulse_file = tempfile.mkstemp(prefix="yatzy-sim-")
            with os.fdopen(handle, "r+b", buffering=0) as file:
                file.write(bytes(8 * PULSE_SIZE))
                self._pulse = memoryview(mmap.mmap(handle, 0)).cast("q")
        limits = {name: "1" for name in _THREAD_COUNTS if name not in os.environ}
        self._process = start_child(
            "yatzy_sim.harness.worker", self._pulse_file, environment={**limits, **environment}
        )
        threading.Thread(target=self._watch, daemon=True).start()

    def call(self, job: Callable[..., _Result], party: Party, *arguments: Any) -> _Result:
        """Run `job(bench, party, *arguments)` over there."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        self._pulse[PLAYER], self._pulse[TURN] = party[0], 0
        try:
            requests.write(self._unsent + pickle.dumps((job, (party, *arguments))))
            requests.flush()
            self._unsent = b""
            reply: _Result = pickle.load(replies)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise self._cause_of_death(party) from None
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
            Path(self._pulse_file).unlink()

    def _watch(self) -> None:
        """Count ticks rather than read a clock, so that a laptop's sleep is nobody's hang."""
        last, still = b"", 0
        while not self._closed.wait(_TICK):
            now = self._pulse.tobytes()
            still = still + 1 if now == last and self._pulse[INSIDE] else 0
            last = now
            self._timed_out = still * _TICK >= self._timeout
            # A dead worker's own children may hold its pipe open, so they go as well.
            if self._timed_out or not self.alive:
                kill_child(self._process)
                return

    def _cause_of_death(self, party: Party) -> StrategyError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.close()
        pulse, (verb, cause) = self._pulse, how_it_ended(self._process.returncode)
        deed, advice = f"{verb} its worker ({cause})", ""
        if self._timed_out:
            deed = f"took more than {self._timeout:g} s over one call"
            advice = "If it needs longer, raise --timeout."

        place, replay = "", ""
        if pulse[INSIDE] and not pulse[TURN]:
            place = " while it was being loaded"
        elif pulse[INSIDE] and pulse[GAME] < 0:
            place = f" in turn {pulse[TURN]}"
        elif pulse[INSIDE] and pulse[GAMES_AT_ONCE] > 1:
            games = f"{pulse[GAMES_AT_ONCE]:,} games from game {pulse[GAME]} on"
            place = f" in turn {pulse[TURN]} of {games}"
        elif pulse[INSIDE]:
            place = f" in game {pulse[GAME]}, turn {pulse[TURN]}"
            replay = self._setup.replay_line(party, pulse[GAME])
        name = self._setup.entrants[pulse[PLAYER]].name
        return StrategyError("\n".join(filter(None, [f"{name} {deed}{place}.", advice, replay])))


class ProcessPool:
    """Starts a worker whenever a caller finds none idle."""

    def __init__(self, setup: Setup, timeout: float) -> None:
        self._setup = setup
        self._timeout = timeout
        self._lock = threading.Lock()
        self._idle: list[WorkerProcess] = []
        self._all: list[WorkerProcess] | None = []

    def call(self, job: Callable[..., _Result], party: Party, *arguments: Any) -> _Result:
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
        with self._lock:
            workers, self._all = self._all or [], None
        for worker in workers:
            worker.close()
