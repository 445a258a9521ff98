"""The worker processes of a run's entrants, bounded by the cores and the memory."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import psutil

from yatzy_sim.harness.context import HaltedError
from yatzy_sim.plugins.process import BotProcess
from yatzy_sim.support.memory import free_memory

ENTRANTS_AT_ONCE = 3

_USUAL_BYTES = 150_000_000  # of a process, until one is seen to take more
_SHARE_OF_MEMORY = 0.7


class ProcessPool:
    """Lends out each entrant's processes, and closes the longest idle to make room for others."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._memory = _SHARE_OF_MEMORY * free_memory()
        self._largest = _USUAL_BYTES
        self._changed = threading.Condition()
        self._idle: list[tuple[int, BotProcess]] = []
        self._all: set[BotProcess] = set()
        self._lent = 0
        self._is_closed = False

    @property
    def limit(self) -> int:
        """How many processes may live at once. One party always gets its own."""
        return max(1, min(self._most, int(self._memory // self._largest)))

    @contextmanager
    def lend(
        self, places: Sequence[int], start: Callable[[int], BotProcess], *, fresh: bool
    ) -> Iterator[dict[int, BotProcess]]:
        """A process for each place. `fresh` ones have not played before, and will not again."""
        lent = self._reserve(places, fresh)
        reusable = False
        try:
            for place in places:
                if place not in lent:
                    lent[place] = start(place)
                    self._admit(lent[place])
            yield lent
            reusable = not fresh
        finally:
            sizes = [_size(process) for process in lent.values()]
            for process in [] if reusable else lent.values():
                self._close(process)
            with self._changed:
                self._largest = max([self._largest, *sizes])
                self._idle += lent.items() if reusable else []
                self._lent -= len(places)
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            processes, idle, self._idle = list(self._all), self._idle, []
        for _, process in idle:
            process.finish()
        for process in processes:
            self._close(process)

    def _reserve(self, places: Sequence[int], fresh: bool) -> dict[int, BotProcess]:
        """Wait for room, and return those of the places' processes that are idle."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._is_closed or not self._lent or self._lent + len(places) <= self.limit
            )
            if self._is_closed:
                raise HaltedError
            self._lent += len(places)
            found = {place: idle for place, idle in self._idle if place in places and not fresh}
            self._idle = [entry for entry in self._idle if entry not in found.items()]
            spare = max(0, self._lent + len(self._idle) - self.limit)
            unwanted, self._idle = self._idle[:spare], self._idle[spare:]
        for _, process in unwanted:
            process.finish()
            self._close(process)
        return found

    def _admit(self, process: BotProcess) -> None:
        with self._changed:
            if self._is_closed:
                raise HaltedError
            self._all.add(process)

    def _close(self, process: BotProcess) -> None:
        process.close()
        with self._changed:
            self._all.discard(process)


def _size(process: BotProcess) -> int:
    with suppress(psutil.Error):
        return int(psutil.Process(process.pid).memory_info().rss)
    return 0
