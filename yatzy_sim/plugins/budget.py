"""The processor time that one entrant may use, in all its processes together."""

import threading
from contextlib import suppress

import psutil

from yatzy_sim.bots.errors import ProcessEndedError, StrategyError


class Budget:
    """Seconds that are allowed, and those that have been used."""

    def __init__(self, allowed: float, used: float = 0.0) -> None:
        self.allowed, self.used = allowed, used
        self._counted: dict[tuple[int, float], float] = {}  # of each process, by its id and start
        self._lock = threading.Lock()

    @property
    def is_spent(self) -> bool:
        return self.used > self.allowed

    def charge(self, pid: int, awaited: float = 0.0) -> None:
        """Add what a process and its children have used since they were last charged for.

        If its answer has been `awaited` for some seconds, and it is asleep, it pays at least those:
        it keeps others off a core all the same.
        """
        with suppress(psutil.Error), self._lock:
            process = psutil.Process(pid)
            family, key = [process, *process.children(recursive=True)], (pid, process.create_time())
            total = sum(sum(member.cpu_times()[:4]) for member in family)
            is_asleep = all(member.status() != psutil.STATUS_RUNNING for member in family)
            before = self._counted.get(key, 0.0)
            self._counted[key] = max(total, before)
            self.used += max(total - before, awaited * is_asleep)

    def error(self, name: str) -> StrategyError:
        error = ProcessEndedError(
            f"{name} used up its budget of {self.allowed:g} s of processor time."
        )
        error.name, error.kind = name, "budget"
        return error
