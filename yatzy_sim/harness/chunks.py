"""Cutting games into chunks that take a couple of seconds each, or longer where that pays."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from threading import Event, Lock
from typing import Any, TypeVar

from yatzy_sim.harness.context import JobContext, Party
from yatzy_sim.harness.executor import Executor
from yatzy_sim.support.progress import progress_bar

MAX_CHUNK = 1_000_000  # rows, which bounds a worker's memory

_SECONDS = 2.0
_SECONDS_FOR_SHARING = 60.0
_WORTHWHILE_GAIN = 1.25
_MOST_GROWTH = 32
_FIRST_TRUSTED = 1_024
_WARM_UP_GAMES = 16

_Result = TypeVar("_Result")


class Backlog:
    """The games that one party has still to play, and how many to give it at a time."""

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
        size = min(self._size, max(share, self._size // 4, _FIRST_TRUSTED))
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
        target = max(_SECONDS, 2.5 * self._quickest) if self._batch else _SECONDS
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
    games: Mapping[Party, Iterable[range]],
    keep: Callable[[Party, range, _Result, float], None],
    job: Callable[..., _Result],
    arguments: Callable[[Party], tuple[Any, ...]] = lambda party: (),
    *,
    title: str = "Playing",
    largest: int = MAX_CHUNK,
    in_order: bool = False,
    replayable: bool = True,
    timed: bool = False,
    survives: Callable[[Party, Exception], bool] = lambda party, error: False,
) -> None:
    """Run `job(context, party, chunk, *arguments(party))` for all `games`; `keep` each result.

    With `in_order`, a result waits on its thread until those of earlier chunks have been kept. An
    error ends it all, unless the work `survives` it: then only that party plays no more. Only one
    thread at a time calls `keep`, and none does after this function has returned or raised.
    """
    backlogs = {}
    for party, ranges in games.items():
        bots = [executor.setup.entrants[place].description for place in party]
        backlogs[party] = Backlog(
            ranges,
            first_size=_FIRST_TRUSTED if executor.setup.is_trusted(party) else 1,
            largest=largest // len(party),
            batch=max(bot.batch_size * bot.is_batch for bot in bots) * len(party),
        )
    total = sum(len(games) for backlog in backlogs.values() for games in backlog.waiting)

    playing: list[Party] = []
    dropped: set[Party] = set()
    first_of: dict[tuple[int, ...], Party] = {}  # the points of a sweep share their source

    call = executor.call if replayable else executor.workers.call
    # Loading and compiling kernels must not count against the speed of a built-in bot.
    not_warmed_up = set(filter(executor.setup.is_trusted, games)) if timed else set()
    keeping, is_over = Lock(), Event()

    with progress_bar(title, total, "games") as advance:

        def play(party: Party, chunk: range, before: Event | None, done: Event) -> None:
            try:
                if party in not_warmed_up:
                    call(job, party, chunk[:_WARM_UP_GAMES], *arguments(party))
                    not_warmed_up.discard(party)
                result, seconds = call(_timed, party, job, chunk, *arguments(party))
                backlogs[party].learn(len(chunk), seconds)
                if before and in_order:
                    before.wait()
                with keeping:
                    if not is_over.is_set():
                        keep(party, chunk, result, seconds)
                advance(len(chunk))
            except Exception as error:
                if not survives(party, error):
                    raise
                dropped.add(party)
            finally:
                playing.remove(party)
                done.set()

        def tasks() -> Iterator[Callable[[], None]]:
            latest = None
            while waiting := [
                party
                for party, backlog in backlogs.items()
                if backlog.waiting and party not in dropped
            ]:
                due = _due(executor, waiting, playing)
                # Whoever is furthest behind goes next, so that a run cut short can be compared.
                party = min(due, key=lambda party: backlogs[party].waiting[0].start)
                code = tuple(id(executor.setup.entrants[place].source) for place in party)
                backlogs[party].follow(backlogs[first_of.setdefault(code, party)])
                playing.append(party)
                chunk = backlogs[party].take(-(-executor.threads // len(waiting)))
                before, latest = latest, Event()
                yield partial(play, party, chunk, before, latest)

        try:
            executor.drain(tasks())
        finally:
            # After Ctrl-C a thread may still finish its chunk, when the files are closed already.
            is_over.set()
            with keeping:
                pass


def _due(executor: Executor, waiting: list[Party], playing: list[Party]) -> list[Party]:
    """The parties that may play next: users' bots a few at a time, since each takes a process."""
    users = [party for party in waiting if not executor.setup.is_trusted(party)]
    at_once = executor.workers.entrants_at_once
    if len(users) > max(at_once, executor.threads):  # enough to go round with one process each
        users = [party for party in users[: executor.threads] if party not in playing]
    due = users[:at_once]
    return [party for party in waiting if party in due or executor.setup.is_trusted(party)]


def _timed(
    context: JobContext, party: Party, job: Callable[..., _Result], *arguments: Any
) -> tuple[_Result, float]:
    started = time.perf_counter()
    result = job(context, party, *arguments)
    return result, time.perf_counter() - started
