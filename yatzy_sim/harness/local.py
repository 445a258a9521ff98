"""Running jobs on this machine, with each user's bot in a process of its own."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar, cast

from yatzy_sim.bots.errors import ProcessEndedError
from yatzy_sim.harness.context import HaltedError, JobContext, Party, Setup
from yatzy_sim.harness.copies import copy_works
from yatzy_sim.harness.pool import ENTRANTS_AT_ONCE, ProcessPool
from yatzy_sim.harness.warm_up import warm_up, warm_up_move_cache, warm_up_values
from yatzy_sim.plugins.authors_files import Files
from yatzy_sim.plugins.budget import Budget
from yatzy_sim.plugins.host import Host
from yatzy_sim.plugins.launchers import bot_launcher
from yatzy_sim.plugins.output import Sink, discard
from yatzy_sim.plugins.process import BotProcess
from yatzy_sim.support.launcher import Launcher, Surroundings

if TYPE_CHECKING:
    from yatzy_sim.plugins.objects import BotObject

_Result = TypeVar("_Result")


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
            if entrant.is_trusted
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
        self, job: Callable[..., _Result], party: Party, *arguments: Any, fresh: bool = False
    ) -> _Result:
        """Run `job(context, party, *arguments)`, if `fresh` in new processes that print nothing."""
        # A user's object need not be safe for threads.
        turn = nullcontext() if self.live.isdisjoint(party) else self._one_at_a_time
        with turn, self._lend(party, (), fresh) as processes, self._unless_halted():
            if len(party) == 1 and processes:
                process, alone = processes[party[0]], self.setup.alone(party[0])
                result: _Result = process.call(_run_job, job, alone, arguments)
                return result
            return job(
                JobContext(self.setup, self._hosts, processes, self._halt), party, *arguments
            )

    @contextmanager
    def context(self, party: Party, hosts: Mapping[int, Host] = {}) -> Iterator[JobContext]:
        """A context for playing on this thread. The bots in `hosts` play in this process."""
        with self._lend(party, hosts, fresh=False) as processes:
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
        self, party: Party, here: Collection[int], fresh: bool
    ) -> AbstractContextManager[dict[int, BotProcess]]:
        def start(place: int) -> BotProcess:
            return BotProcess(
                self._launcher(fresh),
                self.setup.entrants[place].source,
                self._timeout,
                errors=self.setup.errors(place, party),
                rules=self.setup.rules,
                files=self.files[place],
                sink=discard if fresh else self.logs.get(place),
                budget=None if fresh else self.budgets.get(place),
                start_in=self._start_in,
            )

        places = [place for place in party if place not in self._hosts and place not in here]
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
