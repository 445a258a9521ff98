"""Running jobs on this machine, in a bounded pool of worker processes."""

import math
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import psutil

from yatzy_sim.bots.errors import ProcessEndedError
from yatzy_sim.plugins.files import UsedFiles
from yatzy_sim.plugins.host import Host, debugging
from yatzy_sim.plugins.objects import BotObject
from yatzy_sim.support.system import free_memory, open_file_limit
from yatzy_sim.workers.context import Group, HaltedError, JobContext, Setup, run_alone, warm_up
from yatzy_sim.workers.copies import copy_works
from yatzy_sim.workers.launch import Launcher, Sink, bot_launcher, discard
from yatzy_sim.workers.process import BotProcess, Budget

_Result = TypeVar("_Result")

ENTRANTS_AT_ONCE = 3  # users' bots that are kept loaded, for each core

_USUAL_BYTES = 150_000_000  # of a process, until one is seen to take more
_SHARE_OF_MEMORY = 0.7
_FILES_PER_WORKER = 12  # about twice what a worker keeps open, so that other work has room


class LocalWorkers:
    """Runs jobs on this machine.

    A built-in batch bot plays on the calling thread. Any other bot has worker processes of its own.
    If it plays alone, its whole job runs in a worker. In a match, the job runs on the calling
    thread and asks each worker for its bot's moves.

    Attributes:
        used: For each bot, the files that it has used so far.
        logs: For some bots, the function that takes what they print, in place of stderr.
        budgets: For some bots, the processor time that they may use.
        live: The indexes of the bot objects that play in this process: see `check_copies`.
        pool: The processes. Line-ups that play at the same time share one, and so its limits.
    """

    def __init__(
        self, setup: Setup, timeout: float, threads: int, pool: "ProcessPool | None" = None
    ) -> None:
        self.setup, self.threads = setup, threads
        self.used = [UsedFiles(dict(one.files), set(one.source.modules)) for one in setup.entrants]
        self.logs: dict[int, Sink] = {}
        self.budgets: dict[int, Budget] = {}
        self.live: set[int] = set()
        self._timeout = timeout
        self._hosts = {
            index: Host(entrant.source)
            for index, entrant in enumerate(setup.entrants)
            if entrant.plays_on_thread
        }
        self.pool = pool or ProcessPool(threads * ENTRANTS_AT_ONCE)
        self._launchers: dict[bool, Launcher] = {}  # by whether its workers are `fresh`
        self._halt = threading.Event()
        self._launcher_lock, self._live_lock = threading.Lock(), threading.Lock()
        self._exits = ExitStack()

    @property
    def entrants_at_once(self) -> int:
        """How many users' bots can take turns without being loaded again for every chunk."""
        return max(1, self.pool.limit // self.threads)

    def preload(self, job: Callable[..., Any], *, fresh: bool = False) -> None:
        """Have a launcher import a job's module in the background, so that no worker has to."""
        if len(self._hosts) < len(self.setup.entrants):
            self._launcher(fresh).warm_up(partial(import_module, job.__module__))

    def check_copies(self) -> None:
        """Decide for each bot object whether workers play a copy, or this process plays it."""
        for index, entrant in enumerate(self.setup.entrants):
            source, in_worker = entrant.source, partial(self.call, fresh=True)
            if isinstance(source, BotObject) and not copy_works(self.setup, index, in_worker):
                self.live.add(index)
                self._hosts[index] = self._exits.enter_context(closing(Host(source)))

    def call(
        self, job: Callable[..., _Result], group: Group, *arguments: Any, fresh: bool = False
    ) -> _Result:
        """Run `job(context, group, *arguments)`.

        With `fresh`, it runs in new processes, which have another hash seed and print nothing.
        """
        # A user's object need not be safe for threads.
        lock = nullcontext() if self.live.isdisjoint(group) else self._live_lock
        try:
            with lock, self._lend(group, fresh) as processes:
                return self._run(job, group, arguments, processes)
        except ProcessEndedError:
            if self._halt.is_set():
                raise HaltedError from None  # we killed the process, so the bot is not to blame
            raise

    def _run(
        self,
        job: Callable[..., _Result],
        group: Group,
        arguments: tuple[Any, ...],
        processes: dict[int, BotProcess],
    ) -> _Result:
        if len(group) == 1 and processes:
            alone = self.setup.alone(group[0])
            result: _Result = processes[group[0]].call(run_alone, job, alone, arguments)
            return result
        return job(JobContext(self.setup, self._hosts, processes, self._halt), group, *arguments)

    @contextmanager
    def context(self, debugged: Collection[int] = ()) -> Iterator[JobContext]:
        """A context for playing all the bots on this thread, with the `debugged` ones here."""
        for index in debugged:
            entrant = self.setup.entrants[index]
            self._hosts[index] = host = Host(entrant.source)
            self._exits.enter_context(debugging(host, entrant.arguments))
        everyone = tuple(range(len(self.setup.entrants)))
        with self._lend(everyone, fresh=False) as processes:
            yield JobContext(self.setup, self._hosts, processes, self._halt)

    def close(self) -> None:
        self._halt.set()
        self.pool.close(self._halt)
        self._exits.close()

    def _lend(self, group: Group, fresh: bool) -> AbstractContextManager[dict[int, BotProcess]]:
        def start(index: int) -> BotProcess:
            return BotProcess(
                self._launcher(fresh),
                self.setup.entrants[index].source,
                self._timeout,
                errors=self.setup.errors(index, group),
                rules=self.setup.rules,
                used=self.used[index],
                sink=discard if fresh else self.logs.get(index),
                budget=None if fresh else self.budgets.get(index),
            )

        indexes = [index for index in group if index not in self._hosts]
        return self.pool.lend(self._halt, indexes, start, fresh) if indexes else nullcontext({})

    def _launcher(self, fresh: bool) -> Launcher:
        with self._launcher_lock:
            if fresh not in self._launchers:
                setup, libraries = self.setup, _shared_libraries(self.setup)
                launcher = self._exits.enter_context(
                    bot_launcher(second=fresh, libraries=libraries)
                )
                kinds = frozenset(entrant.kind for entrant in setup.entrants)
                launcher.warm_up(partial(warm_up, replace(setup, entrants=()), kinds))
                for module in sorted(libraries):
                    launcher.warm_up(partial(import_module, module))
                self._launchers[fresh] = launcher
            return self._launchers[fresh]


@contextmanager
def open_context(
    setup: Setup, timeout: float = math.inf, debugged: Collection[int] = ()
) -> Iterator[JobContext]:
    """A context for playing games on this thread, one move at a time, as `replay` and `play` do.

    The bots with the indexes in `debugged` are loaded in this process, and the others as usual.
    """
    with closing(LocalWorkers(setup, timeout, threads=1)) as workers:
        workers.check_copies()
        with workers.context(debugged) as context:
            yield context


def _shared_libraries(setup: Setup) -> frozenset[str]:
    """The libraries that every user's bot of a large line-up imports, to be imported only once."""
    libraries = [entrant.libraries for entrant in setup.entrants if not entrant.is_built_in]
    return frozenset.intersection(*libraries) if len(libraries) > ENTRANTS_AT_ONCE else frozenset()


class ProcessPool:
    """Lends out each bot's processes, and closes the longest idle to make room for others.

    An `owner` is the event that halts one line-up. Its processes are lent to no other.
    """

    def __init__(self, most: int) -> None:
        self._most = min(most, open_file_limit() // _FILES_PER_WORKER)
        self._memory = _SHARE_OF_MEMORY * free_memory()
        self._largest = _USUAL_BYTES
        self._changed = threading.Condition()
        self._idle: list[tuple[int, BotProcess]] = []
        self._owners: dict[BotProcess, threading.Event] = {}
        self._lent = 0

    @property
    def limit(self) -> int:
        """How many processes may live at once. One group always gets its own."""
        return max(1, min(self._most, int(self._memory // self._largest)))

    @contextmanager
    def lend(
        self,
        owner: threading.Event,
        indexes: Sequence[int],
        start: Callable[[int], BotProcess],
        fresh: bool,
    ) -> Iterator[dict[int, BotProcess]]:
        """A process for each index. `fresh` ones have not played before, and will not again."""
        lent = self._reserve(owner, indexes, fresh)
        reusable = False
        try:
            for index in indexes:
                if index not in lent:
                    lent[index] = start(index)
                    self._admit(owner, lent[index])
            yield lent
            reusable = not fresh
        finally:
            sizes = [_size(process) for process in lent.values()]
            for process in [] if reusable else lent.values():
                self._close(process)
            with self._changed:
                self._largest = max([self._largest, *sizes])
                self._idle += lent.items() if reusable and not owner.is_set() else []
                self._lent -= len(indexes)
                self._changed.notify_all()

    def close(self, owner: threading.Event) -> None:
        """End the processes of an owner that has been set."""
        with self._changed:
            self._changed.notify_all()
            processes = [process for process, its in self._owners.items() if its is owner]
            idle = [process for _, process in self._idle if process in processes]
            self._idle = [entry for entry in self._idle if entry[1] not in idle]
        for process in idle:
            process.finish()
        for process in processes:
            self._close(process)

    def _reserve(
        self, owner: threading.Event, indexes: Sequence[int], fresh: bool
    ) -> dict[int, BotProcess]:
        """Wait for room, and return those of the indexes' processes that are idle."""
        with self._changed:
            self._changed.wait_for(
                lambda: owner.is_set() or not self._lent or self._lent + len(indexes) <= self.limit
            )
            if owner.is_set():
                raise HaltedError
            self._lent += len(indexes)
            own = (entry for entry in self._idle if self._owners[entry[1]] is owner)
            found = {index: idle for index, idle in own if index in indexes and not fresh}
            self._idle = [entry for entry in self._idle if entry not in found.items()]
            spare = max(0, self._lent + len(self._idle) - self.limit)
            unwanted, self._idle = self._idle[:spare], self._idle[spare:]
        for _, process in unwanted:
            process.finish()
            self._close(process)
        return found

    def _admit(self, owner: threading.Event, process: BotProcess) -> None:
        with self._changed:
            if owner.is_set():
                raise HaltedError
            self._owners[process] = owner

    def _close(self, process: BotProcess) -> None:
        process.close()
        with self._changed:
            self._owners.pop(process, None)


def _size(process: BotProcess) -> int:
    with suppress(psutil.Error):
        return int(psutil.Process(process.pid).memory_info().rss)
    return 0
