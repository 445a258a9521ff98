"""Running a function over games, in chunks, on every core or on a cluster."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from threading import Event, Lock
from typing import Any, Self, TypeVar

from joblib import Parallel, delayed

from yatzy_sim.bots.error_messages import explain_if_fine_alone
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.support.numbers import job_count
from yatzy_sim.support.runtime import progress_bar
from yatzy_sim.workers.cluster import Cluster
from yatzy_sim.workers.context import Group, HaltedError, JobContext, Setup, play_games
from yatzy_sim.workers.options import JobOptions
from yatzy_sim.workers.pool import LocalWorkers
from yatzy_sim.workers.process import discard

_GRACE = 5.0  # after a failure, the seconds that other chunks get to finish and be kept

_Result = TypeVar("_Result")

MAX_CHUNK = 1_000_000  # rows, which bounds a worker's memory

_CHUNK_SECONDS = 2.0
_SECONDS_FOR_SHARING = 60.0
_WORTHWHILE_GAIN = 1.25
_MOST_GROWTH = 32
_FIRST_THREAD_CHUNK = 1_024
_WARM_UP_GAMES = 16


class Executor:
    """A joblib thread for each core. It runs a job itself, or sees it through a worker."""

    def __init__(
        self, setup: Setup, options: JobOptions, job: Callable[..., Any], *, checks: bool = False
    ) -> None:
        """Get ready for `job`, and with `checks` for playing games again in fresh processes."""
        self.setup, self.options = setup, options
        self._halt = threading.Event()
        self.workers: LocalWorkers | Cluster
        if options.scheduler is None:
            self.workers = LocalWorkers(setup, options.timeout, job_count(options.jobs))
            self.workers.prepare(job, fresh_too=checks and not setup.is_built_in)
        else:
            self.workers = Cluster(options.scheduler, setup, options.timeout)
        if options.quiet:
            self.workers.logs.update(dict.fromkeys(range(len(setup.entrants)), discard))
        self.threads = self.workers.threads
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        parallel = Parallel(self.threads, backend="threading", batch_size=1)
        self._parallel = self._exits.enter_context(parallel)
        self._exits.callback(self._stop)
        try:
            self.workers.check_copies()
        except BaseException:
            self._exits.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._exits.close()

    def call(self, job: Callable[..., _Result], group: Group, *arguments: Any) -> _Result:
        """Run `job(context, group, *arguments)`. If a game fails, try that game alone too."""
        try:
            return self.workers.call(job, group, *arguments)
        except StrategyError as error:
            play_alone = partial(self.workers.call, play_games, group, fresh=True)
            raise explain_if_fine_alone(error, play_alone) from None

    def drain(self, tasks: Iterator[Callable[[], None]]) -> None:
        """Do the tasks on all threads. Each is taken when a thread is free, so none pile up."""
        lock = threading.Lock()
        failures: list[Exception] = []
        deadline = threading.Timer(_GRACE, self._stop)
        deadline.daemon = True

        def work() -> None:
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
                        deadline.start()

        try:
            self._parallel(delayed(work)() for _ in range(self.threads))
        finally:
            deadline.cancel()
        if failures:
            raise failures[0]

    def _stop(self) -> None:
        self._halt.set()
        self.workers.close()


class Backlog:
    """The games that one group has still to play, and how many to give it at a time."""

    def __init__(
        self, games: Iterable[range], *, first_size: int, largest: int, batch: int
    ) -> None:
        """`batch` is how many games its batch bots take at once, or 0 if it has none."""
        self.waiting = deque(filter(None, games))
        self._size = min(first_size, largest)
        self._largest = largest
        self._batch = batch
        self._quickest = float("inf")
        self._rates: dict[int, float] = {}  # the best games a second, by the size of the chunk

    def take(self, threads: int) -> range:
        # Near the end, smaller chunks let the threads finish together.
        share = -(-sum(map(len, self.waiting)) // threads)
        size = min(self._size, max(share, self._size // 4, _FIRST_THREAD_CHUNK))
        games = self.waiting.popleft()
        if games[size:]:
            self.waiting.appendleft(games[size:])
        return games[:size]

    def follow(self, other: "Backlog") -> None:
        """Skip the smallest chunks if the same code with other values has proved quick."""
        if self._size == 1 and self._quickest == float("inf"):
            self._size = min(other._size, _MOST_GROWTH * 2)

    def learn(self, games: int, seconds: float) -> None:
        # A batch bot may take seconds however few games it gets, and then needs more, not fewer.
        self._quickest = min(self._quickest, seconds)
        target = max(_CHUNK_SECONDS, 2.5 * self._quickest) if self._batch else _CHUNK_SECONDS
        rate = games / max(seconds, 1e-6)
        wanted = max(
            rate * target, min(self._efficient_size(games, rate), rate * _SECONDS_FOR_SHARING)
        )
        fitting = min(int(wanted), games * _MOST_GROWTH, self._largest)
        self._size = max(fitting, self._size if seconds < target else 1)

    def _efficient_size(self, games: int, rate: float) -> int:
        """The least size at which a batch bot is about at its fastest, or a larger one to try.

        Its games may share work, and then a chunk cut to the clock is slower, and is cut again.
        """
        if not self._batch:
            return 0
        self._rates[games] = max(rate, self._rates.get(games, 0))
        enough = max(self._rates.values()) / _WORTHWHILE_GAIN
        size = min(size for size, reached in self._rates.items() if reached >= enough)
        return min(size * 8 if size * 2 > max(self._rates) else size, self._batch)


def play_chunks(
    executor: Executor,
    games: Mapping[Group, Iterable[range]],
    keep: Callable[[Group, range, _Result, float], None],
    job: Callable[..., _Result],
    arguments: Callable[[Group], tuple[Any, ...]] = lambda group: (),
    *,
    title: str = "Playing",
    largest: int = MAX_CHUNK,
    in_order: bool = False,
    replayable: bool = True,
    timed: bool = False,
    survives: Callable[[Group, Exception], bool] = lambda group, error: False,
) -> None:
    """Run `job(context, group, chunk, *arguments(group))` for all `games`; `keep` each result.

    With `in_order`, a result waits on its thread until those of earlier chunks have been kept. An
    error ends it all, unless the work `survives` it: then only that group plays no more. Only one
    thread at a time calls `keep`, and none does after this function has returned or raised.
    """
    backlogs = {}
    for group, ranges in games.items():
        bots = [executor.setup.entrants[place].description for place in group]
        backlogs[group] = Backlog(
            ranges,
            first_size=_FIRST_THREAD_CHUNK if executor.setup.plays_on_thread(group) else 1,
            largest=largest // len(group),
            batch=max(bot.batch_size * bot.is_batch for bot in bots) * len(group),
        )
    total = sum(len(games) for backlog in backlogs.values() for games in backlog.waiting)

    playing: list[Group] = []
    dropped: set[Group] = set()
    first_of: dict[tuple[int, ...], Group] = {}  # the points of a sweep share their source

    call = executor.call if replayable else executor.workers.call
    # Loading and compiling kernels must not count against the speed of a built-in bot.
    not_warmed_up = set(filter(executor.setup.plays_on_thread, games)) if timed else set()
    keeping, is_over = Lock(), Event()

    with progress_bar(title, total, "games") as advance:

        def play(group: Group, chunk: range, before: Event | None, done: Event) -> None:
            try:
                if group in not_warmed_up:
                    call(job, group, chunk[:_WARM_UP_GAMES], *arguments(group))
                    not_warmed_up.discard(group)
                result, seconds = call(_timed, group, job, chunk, *arguments(group))
                backlogs[group].learn(len(chunk), seconds)
                if before and in_order:
                    before.wait()
                with keeping:
                    if not is_over.is_set():
                        keep(group, chunk, result, seconds)
                advance(len(chunk))
            except Exception as error:
                if not survives(group, error):
                    raise
                dropped.add(group)
            finally:
                playing.remove(group)
                done.set()

        def tasks() -> Iterator[Callable[[], None]]:
            latest = None
            while waiting := [
                group
                for group, backlog in backlogs.items()
                if backlog.waiting and group not in dropped
            ]:
                due = _due(executor, waiting, playing)
                # Whoever is furthest behind goes next, so that a run cut short can be compared.
                group = min(due, key=lambda group: backlogs[group].waiting[0].start)
                code = tuple(id(executor.setup.entrants[place].source) for place in group)
                backlogs[group].follow(backlogs[first_of.setdefault(code, group)])
                playing.append(group)
                chunk = backlogs[group].take(-(-executor.threads // len(waiting)))
                before, latest = latest, Event()
                yield partial(play, group, chunk, before, latest)

        try:
            executor.drain(tasks())
        finally:
            # After Ctrl-C a thread may still finish its chunk, when the files are closed already.
            is_over.set()
            with keeping:
                pass


def _due(executor: Executor, waiting: list[Group], playing: list[Group]) -> list[Group]:
    """The groups that may play next: users' bots a few at a time, since each takes a process."""
    users = [group for group in waiting if not executor.setup.plays_on_thread(group)]
    at_once = executor.workers.entrants_at_once
    if len(users) > max(at_once, executor.threads):  # enough to go round with one process each
        users = [group for group in users[: executor.threads] if group not in playing]
    due = users[:at_once]
    return [group for group in waiting if group in due or executor.setup.plays_on_thread(group)]


def _timed(
    context: JobContext, group: Group, job: Callable[..., _Result], *arguments: Any
) -> tuple[_Result, float]:
    started = time.perf_counter()
    result = job(context, group, *arguments)
    return result, time.perf_counter() - started
