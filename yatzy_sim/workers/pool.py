"""Running jobs on this machine, in a bounded pool of worker processes."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar, cast

import psutil

from yatzy_sim.bots.errors import ProcessEndedError
from yatzy_sim.plugins.files import Files
from yatzy_sim.plugins.host import Host
from yatzy_sim.support.system import free_memory
from yatzy_sim.workers.context import (
    Group,
    HaltedError,
    JobContext,
    Setup,
    warm_up,
    warm_up_move_cache,
    warm_up_values,
)
from yatzy_sim.workers.copies import copy_works
from yatzy_sim.workers.launch import Launcher, Surroundings, bot_launcher
from yatzy_sim.workers.process import BotProcess, Budget, Sink, discard

if TYPE_CHECKING:
    from yatzy_sim.plugins.objects import BotObject

_Result = TypeVar("_Result")

ENTRANTS_AT_ONCE = 3

_USUAL_BYTES = 150_000_000  # of a process, until one is seen to take more
_SHARE_OF_MEMORY = 0.7


class LocalWorkers:
    """Runs a job in its bot's process, or on the caller's thread if it has none or several."""

    def __init__(
        self, setup: Setup, timeout: float, threads: int, start_in: Surroundings | None = None
    ) -> None:
        self.setup = setup
        self.threads = threads
        self.files: list[Files] = [dict(entrant.files) for entrant in setup.entrants]
        """What each entrant has read so far."""
        self.logs: dict[int, Sink] = {}
        """By place, what takes an entrant's output, if that is not to be on the screen."""
        self.budgets: dict[int, Budget] = {}
        self._timeout, self._start_in = timeout, start_in
        self._halt = threading.Event()
        self._hosts = {
            place: Host(entrant.source)
            for place, entrant in enumerate(setup.entrants)
            if entrant.plays_on_thread
        }
        self._pool = ProcessPool(threads * ENTRANTS_AT_ONCE)
        self._launchers: dict[bool, Launcher] = {}
        self._starting = threading.Lock()
        self._exits = ExitStack()
        self._one_at_a_time = threading.Lock()
        self.live: set[int] = set()
        """The places of the bot objects that play in this process, because their copies differ."""

    def check_copies(self) -> None:
        """Decide for each bot object whether workers play a copy, or this process plays it."""
        for place, entrant in enumerate(self.setup.entrants):
            if entrant.source.data is None:
                continue
            source = cast("BotObject", entrant.source)
            if not copy_works(self.setup, place, source, partial(self.call, fresh=True)):
                self.live.add(place)
                self._hosts[place] = self._exits.enter_context(closing(Host(source)))

    @property
    def entrants_at_once(self) -> int:
        """How many users' bots can take turns without being loaded again for every chunk."""
        return max(1, self._pool.limit // self.threads)

    def prepare(self, job: Callable[..., Any], *, fresh_too: bool) -> None:
        """Have the slow imports of a job done now, in the background, and only once."""
        if len(self._hosts) < len(self.setup.entrants):
            for fresh in {False, fresh_too}:
                self._launcher(fresh).warm_up(partial(import_module, job.__module__))

    def call(
        self, job: Callable[..., _Result], group: Group, *arguments: Any, fresh: bool = False
    ) -> _Result:
        """Run `job(context, group, *arguments)`, if `fresh` in new processes that print nothing."""
        # A user's object need not be safe for threads.
        turn = nullcontext() if self.live.isdisjoint(group) else self._one_at_a_time
        with turn, self._lend(group, (), fresh) as processes, self._unless_halted():
            if len(group) == 1 and processes:
                process, alone = processes[group[0]], self.setup.alone(group[0])
                result: _Result = process.call(_run_job, job, alone, arguments)
                return result
            return job(
                JobContext(self.setup, self._hosts, processes, self._halt), group, *arguments
            )

    @contextmanager
    def context(self, group: Group, hosts: Mapping[int, Host] = {}) -> Iterator[JobContext]:
        """A context for playing on this thread. The bots in `hosts` play in this process."""
        with self._lend(group, hosts, fresh=False) as processes:
            yield JobContext(self.setup, {**self._hosts, **hosts}, processes, self._halt)

    def close(self) -> None:
        self._halt.set()
        self._pool.close()
        self._exits.close()

    @contextmanager
    def _unless_halted(self) -> Iterator[None]:
        """Keep a bot from being blamed for the end of a process that we have killed."""
        try:
            yield
        except ProcessEndedError:
            if self._halt.is_set():
                raise HaltedError from None
            raise

    def _lend(
        self, group: Group, here: Collection[int], fresh: bool
    ) -> AbstractContextManager[dict[int, BotProcess]]:
        def start(place: int) -> BotProcess:
            return BotProcess(
                self._launcher(fresh),
                self.setup.entrants[place].source,
                self._timeout,
                errors=self.setup.errors(place, group),
                rules=self.setup.rules,
                files=self.files[place],
                sink=discard if fresh else self.logs.get(place),
                budget=None if fresh else self.budgets.get(place),
                start_in=self._start_in,
            )

        places = [place for place in group if place not in self._hosts and place not in here]
        return self._pool.lend(places, start, fresh=fresh) if places else nullcontext({})

    def _launcher(self, fresh: bool) -> Launcher:
        with self._starting:
            if fresh not in self._launchers:
                libraries = _shared_libraries(self.setup)
                launcher = self._exits.enter_context(
                    bot_launcher(second=fresh, libraries=libraries)
                )
                launcher.warm_up(partial(warm_up, self.setup.rules, self.setup.optimum is not None))
                bots = [entrant.description for entrant in self.setup.entrants]
                if any(bot.is_value for bot in bots):
                    launcher.warm_up(partial(warm_up_values, self.setup.rules))
                if any(bot.caches_moves for bot in bots):
                    launcher.warm_up(partial(warm_up_move_cache, self.setup.rules))
                for library in sorted(libraries):
                    launcher.warm_up(partial(import_module, library))
                self._launchers[fresh] = launcher
            return self._launchers[fresh]


def _shared_libraries(setup: Setup) -> frozenset[str]:
    """What every user's bot of a large field imports, and so is worth importing only once."""
    libraries = [entrant.bot.libraries for entrant in setup.entrants if not entrant.is_built_in]
    return frozenset.intersection(*libraries) if len(libraries) > ENTRANTS_AT_ONCE else frozenset()


def _run_job(
    host: Host, job: Callable[..., _Result], setup: Setup, arguments: tuple[Any, ...]
) -> _Result:
    return job(JobContext(setup, {0: host}), (0,), *arguments)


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
        """How many processes may live at once. One group always gets its own."""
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
