"""Keeping every core, or a cluster, busy with jobs, and stopping them all at once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any, Protocol, Self, TypeVar

from joblib import Parallel, delayed

from yatzy_sim.harness.bench import Bench, HaltedError, Party, Setup
from yatzy_sim.harness.process import ProcessPool
from yatzy_sim.solver.tables import prices_for
from yatzy_sim.support.numbers import job_count, time_limit

_Result = TypeVar("_Result")

_GRACE = 5.0  # after a failure, the seconds that other chunks get to finish and be kept


class Workers(Protocol):
    def call(self, job: Callable[..., _Result], party: Party, *arguments: Any) -> _Result: ...

    def close(self) -> None: ...


class Crew:
    """A joblib thread for each core. It runs a job itself, or sees it through a worker."""

    def __init__(
        self,
        setup: Setup,
        *,
        jobs: int | None,
        timeout: float,
        scheduler: str | None = None,
    ) -> None:
        self.setup = setup
        self.lanes = job_count(jobs)
        timeout = time_limit(timeout)
        if setup.needs_table:
            prices_for(setup.rules, jobs=self.lanes)
        self._halt = threading.Event()
        self._bench: Bench | None = None
        self._workers: Workers
        if scheduler is None:
            self._workers = ProcessPool(setup, timeout)
            self._bench = Bench(setup, halt=self._halt)
        else:
            from yatzy_sim.harness.cluster import Cluster

            self._workers = Cluster(scheduler, setup, timeout)
            self.lanes = self._workers.threads
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        # The threads last as long as the crew: on Linux a worker dies with the one that started it.
        parallel = Parallel(self.lanes, backend="threading", batch_size=1)
        self._parallel = self._exits.enter_context(parallel)
        self._exits.callback(self._stop)
        return self

    def __exit__(self, *exception: object) -> None:
        self._exits.close()

    def call(self, job: Callable[..., _Result], party: Party, *arguments: Any) -> _Result:
        """Run `job(bench, party, *arguments)` wherever these bots belong."""
        if self._bench and self.setup.is_trusted(party):
            return job(self._bench, party, *arguments)
        return self._workers.call(job, party, *arguments)

    def drain(self, tasks: Iterator[Callable[[], None]]) -> None:
        """Do the tasks on every lane. Each is taken only when a lane is free, so none pile up."""
        lock = threading.Lock()
        failures: list[Exception] = []
        deadline = threading.Timer(_GRACE, self._stop)
        deadline.daemon = True

        def lane() -> None:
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
            self._parallel(delayed(lane)() for _ in range(self.lanes))
        finally:
            deadline.cancel()
        if failures:
            raise failures[0]

    def _stop(self) -> None:
        self._halt.set()
        self._workers.close()
