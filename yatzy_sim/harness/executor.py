"""Keeping every core, or a cluster, busy with jobs, and stopping them all at once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, Self, TypeVar

from joblib import Parallel, delayed

from yatzy_sim.bots.error_messages import explain_if_fine_alone
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.harness.cluster import Cluster
from yatzy_sim.harness.context import HaltedError, Party, Setup, play_games
from yatzy_sim.harness.local import LocalWorkers
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.plugins.output import discard
from yatzy_sim.support.numbers import job_count

_GRACE = 5.0  # after a failure, the seconds that other chunks get to finish and be kept

_Result = TypeVar("_Result")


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

    def call(self, job: Callable[..., _Result], party: Party, *arguments: Any) -> _Result:
        """Run `job(context, party, *arguments)`. If a game fails, try that game alone too."""
        try:
            return self.workers.call(job, party, *arguments)
        except StrategyError as error:
            play_alone = partial(self.workers.call, play_games, party, fresh=True)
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
