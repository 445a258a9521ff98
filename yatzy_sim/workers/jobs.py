"""Running a function over games, on every core or on a cluster.

    with Workers(entrants, rules, seed, options) as workers:
        workers.map_games(score_games, [Work((0,), [range(10_000)])], keep=print)

`map_games` cuts the games into chunks of about two seconds, and gives each to a free thread. The
thread runs the job through `pool.py` on this machine, or through `cluster.py` on a Dask cluster.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, NamedTuple, Self, TypeVar

from joblib import Parallel, delayed

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game.rules import Rules
from yatzy_sim.players.error_messages import explain_if_fine_alone
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.solver import ValuesKind
from yatzy_sim.support.arguments import JobOptions, job_count
from yatzy_sim.support.runtime import progress_bar
from yatzy_sim.workers.cluster import Cluster, Scheduler
from yatzy_sim.workers.context import Group, HaltedError, Setup, play_games, timed
from yatzy_sim.workers.launch import discard
from yatzy_sim.workers.pool import LocalWorkers, ProcessPool
from yatzy_sim.workers.scoring import Handicaps, find_handicaps

_GRACE_SECONDS = 5.0  # after a failure, the time that the other chunks get to finish and be kept
_CHUNK_SECONDS = 2.0
_LONGEST_CHUNK_SECONDS = 60.0  # for a batch bot that is faster in larger chunks
_WORTHWHILE_GAIN = 1.25  # how much faster such a bot must be to get larger chunks
_MOST_GROWTH = 32  # from one chunk to the next
_FIRST_THREAD_CHUNK = 1_024  # games; a bot that may be slow starts with one game

_Result = TypeVar("_Result")


class Work(NamedTuple):
    """The games that one group is to play, and the further arguments of its job."""

    group: Group
    games: Iterable[range]
    arguments: tuple[Any, ...] = ()
    speed: float = 0  # games a second, if the bots are known to reach that


class Chunk(NamedTuple, Generic[_Result]):
    """Some games that were played in one call of a job, with the result and the time taken."""

    group: Group
    games: range
    result: _Result
    seconds: float


@dataclass(frozen=True)
class Chunking:
    """How `map_games` cuts up the games."""

    largest: int = 1_000_000  # games times players, which bounds a worker's memory
    is_fixed: bool = False  # every chunk is the largest, so no result depends on speed or cores
    in_order: bool = False  # a chunk is kept only after all that started before it
    deadline: float = math.inf  # no chunk starts after this `time.monotonic()`


class Workers:
    """A context manager that runs jobs for some bots, and stops them all when it exits.

    Attributes:
        setup: The rules, the seed and the bots. It has the values that moves are `judged_by`.
        backend: What runs a single job. It also knows the files that each bot has read.
        threads: How many jobs run at once.
    """

    def __init__(
        self,
        entrants: Sequence[Entrant],
        rules: Rules,
        seed: int,
        options: JobOptions,
        *,
        judged_by: ValuesKind | None = None,
        against: Sequence[Entrant] = (),
    ) -> None:
        everyone = [*entrants, *against]
        setup = Setup.prepare(rules, seed, everyone, options.jobs, judged_by=judged_by)
        self.setup = replace(setup, opponent_count=len(against))
        self.options = options
        self._scheduler: Scheduler | None = None
        self._pool: ProcessPool | None = None
        self._others: set[Workers] = set()
        self._halt = threading.Event()

    @contextmanager
    def with_entrants(
        self, entrants: Sequence[Entrant], jobs: int | None = None, seed: int | None = None
    ) -> Iterator["Workers"]:
        """Workers for another line-up, with the same opponents, cluster and pool of processes.

        Several threads may each have such workers. They all stop when these do.
        """
        setup, options = self.setup, replace(self.options, jobs=jobs or self.options.jobs)
        seed, against = setup.seed if seed is None else seed, setup.members(setup.opponents)
        other = Workers(
            entrants, setup.rules, seed, options, judged_by=setup.judged_by, against=against
        )
        other._scheduler, other._pool = self._scheduler, self._pool
        with other:
            self._others.add(other)
            try:
                if self._halt.is_set():
                    raise HaltedError
                yield other
            finally:
                self._others.discard(other)

    def __enter__(self) -> Self:
        setup, options = self.setup, self.options
        with ExitStack() as exits:
            if options.scheduler is not None and not self._scheduler:
                self._scheduler = exits.enter_context(closing(Scheduler(options.scheduler)))
            self.backend: LocalWorkers | Cluster
            if self._scheduler:
                self.backend = Cluster(self._scheduler, setup, options.timeout)
            else:
                threads = job_count(options.jobs)
                self.backend = LocalWorkers(setup, options.timeout, threads, self._pool)
                self._pool = self.backend.pool
            if options.quiet:
                self.backend.logs.update(dict.fromkeys(range(len(setup.entrants)), discard))
            self.threads = self.backend.threads
            parallel = Parallel(self.threads, backend="threading", batch_size=1)
            self._parallel = exits.enter_context(parallel)
            exits.callback(self._stop)
            self.backend.preload(timed)
            self.backend.check_copies()
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._exits.close()

    def call(self, job: Callable[..., _Result], group: Group, *arguments: Any) -> _Result:
        """Run `job(context, group, *arguments)` once. If a game fails, try that game alone too."""
        try:
            return self.backend.call(job, group, *arguments)
        except StrategyError as error:
            play_alone = partial(self.backend.call, play_games, group, fresh=True)
            raise explain_if_fine_alone(error, play_alone) from None

    def handicaps(self, group: Group) -> Handicaps:
        """What `score_games` needs to take the luck out of the group's wins."""
        return find_handicaps(self.call, self.setup, group)

    def map_games(
        self,
        job: Callable[..., _Result],
        work: Iterable[Work],
        keep: Callable[[Chunk[_Result]], object],
        *,
        title: str = "Playing",
        chunking: Chunking = Chunking(),
        survives: Callable[[Group, Exception], bool] = lambda group, error: False,
    ) -> None:
        """Run `job(context, group, games, *arguments)` on every chunk of the work.

        `keep` gets each chunk that is finished. Only one thread calls it at a time, and none does
        after this method has returned or raised. An error ends all the work, unless `survives`
        returns true for it: then only that group stops playing.
        """
        self.backend.preload(job)
        backlogs = [_Backlog(one, self.setup, chunking) for one in work]
        keep_lock, is_over = threading.Lock(), threading.Event()

        def play(
            backlog: _Backlog, games: range, before: threading.Event | None, done: threading.Event
        ) -> None:
            group = backlog.group
            try:
                result, seconds = self.call(timed, group, job, games, *backlog.arguments)
                backlog.learn(len(games), seconds)
                if before and chunking.in_order:
                    before.wait()
                with keep_lock:
                    if not is_over.is_set():
                        keep(Chunk(group, games, result, seconds))
                advance(len(games))
            except Exception as error:
                if not survives(group, error):
                    raise
                backlog.has_failed = True
            finally:
                backlog.playing.remove(games)
                done.set()

        def tasks() -> Iterator[Callable[[], None]]:
            latest = None
            for backlog, games in self._chunks(backlogs, chunking.deadline):
                before, latest = latest, threading.Event()
                yield partial(play, backlog, games, before, latest)

        with progress_bar(title, sum(one.games_left for one in backlogs), "games") as advance:
            try:
                self.run_tasks(tasks())
            finally:
                # After Ctrl-C a thread may finish its chunk when the files are closed already.
                is_over.set()
                with keep_lock:
                    pass

    def run_tasks(self, tasks: Iterator[Callable[[], None]]) -> None:
        """Run the tasks on all threads. Each is taken when a thread is free, so none pile up."""
        lock = threading.Lock()
        failures: list[Exception] = []
        grace = threading.Timer(_GRACE_SECONDS, self._stop)
        grace.daemon = True

        def take_tasks() -> None:
            try:
                while not self._halt.is_set():
                    with lock:
                        task = None if failures else next(tasks, None)
                    if task is None:
                        return
                    task()
            except HaltedError:
                pass
            except Exception as error:
                with lock:
                    failures.append(error)
                    if len(failures) == 1:
                        grace.start()

        try:
            self._parallel(delayed(take_tasks)() for _ in range(self.threads))
        finally:
            grace.cancel()
        if failures:
            raise failures[0]
        if self._halt.is_set():
            raise HaltedError

    def _chunks(
        self, backlogs: list["_Backlog"], deadline: float
    ) -> Iterator[tuple["_Backlog", range]]:
        """Decide, each time that a thread is free, which group plays next and which games."""
        first_with_code: dict[tuple[int, ...], _Backlog] = {}  # a sweep's points share their code
        while time.monotonic() < deadline:
            waiting = [one for one in backlogs if one.waiting and not one.has_failed]
            if not waiting:
                return
            # Each user's bot needs processes of its own, so only a few of them take turns.
            users = [one for one in waiting if not one.plays_on_thread]
            at_once = self.backend.entrants_at_once
            if len(users) > max(at_once, self.threads):  # then one process each keeps all busy
                users = [one for one in users[: self.threads] if not one.playing]
            due = [one for one in waiting if one.plays_on_thread or one in users[:at_once]]
            # The group that is furthest behind goes next, so that a stopped run can be compared.
            backlog = min(due, key=lambda one: one.waiting[0].start)
            code = tuple(id(entrant.source) for entrant in self.setup.members(backlog.group))
            backlog.start_like(first_with_code.setdefault(code, backlog))
            yield backlog, backlog.take(math.ceil(self.threads / len(waiting)))

    def _stop(self) -> None:
        self._halt.set()
        for other in list(self._others):
            other._stop()
        self.backend.close()


class _Backlog:
    """The games that one group has still to play, and how many to give it at a time."""

    def __init__(self, work: Work, setup: Setup, chunking: Chunking) -> None:
        self.group, self.arguments = work.group, work.arguments
        self.waiting = deque(filter(None, work.games))
        self.playing: list[range] = []
        self.has_failed = False
        self.plays_on_thread = setup.plays_on_thread(work.group)
        self._is_fixed, self._largest = chunking.is_fixed, chunking.largest // len(work.group)
        first = _FIRST_THREAD_CHUNK if self.plays_on_thread else 1
        self._size = min(max(first, int(work.speed * _CHUNK_SECONDS)), self._largest)
        batch_bots = [one for one in setup.members(work.group) if not one.kind.is_plain]
        sizes = [bot.description.batch_size for bot in batch_bots]
        self._batch_size = max(sizes, default=0) * len(work.group)
        self._fewest_seconds = math.inf  # that any chunk has taken
        self._speeds: dict[int, float] = {}  # the most games a second, by the size of the chunk

    @property
    def games_left(self) -> int:
        return sum(map(len, self.waiting))

    def take(self, threads: int) -> range:
        """The next chunk. Near the end it is smaller, so that the `threads` finish together."""
        share = math.ceil(self.games_left / threads)
        size = min(self._size, max(share, self._size // 4, _FIRST_THREAD_CHUNK))
        size = self._largest if self._is_fixed else size
        games = self.waiting.popleft()
        if games[size:]:
            self.waiting.appendleft(games[size:])
        self.playing.append(games[:size])
        return games[:size]

    def start_like(self, other: "_Backlog") -> None:
        """Skip the smallest chunks if the same code with other parameters has proved quick."""
        if self._size == 1 and self._fewest_seconds == math.inf:
            self._size = min(other._size, _MOST_GROWTH * 2)

    def learn(self, games: int, seconds: float) -> None:
        """Choose the size of the next chunk from the time that this one took."""
        self._fewest_seconds = min(self._fewest_seconds, seconds)
        # A chunk may take seconds however few games it has. It then needs more, not fewer.
        speed, target = games / max(seconds, 1e-6), max(_CHUNK_SECONDS, 2.5 * self._fewest_seconds)
        efficient = self._efficient_size(games, speed) if self._batch_size else 0
        wanted = max(speed * target, min(efficient, speed * _LONGEST_CHUNK_SECONDS))
        size = min(int(wanted), games * _MOST_GROWTH, self._largest)
        self._size = max(size, self._size if seconds < target else 1)

    def _efficient_size(self, games: int, speed: float) -> int:
        """The smallest chunk at which a batch bot is about at its fastest, or a larger one to try.

        Its games may share work. Cutting its chunks to the clock would then make it ever slower.
        """
        self._speeds[games] = max(speed, self._speeds.get(games, 0))
        enough = max(self._speeds.values()) / _WORTHWHILE_GAIN
        size = min(size for size, reached in self._speeds.items() if reached >= enough)
        return min(size * 8 if size * 2 > max(self._speeds) else size, self._batch_size)
