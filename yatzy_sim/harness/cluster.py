"""Sending jobs to the workers of a Dask scheduler."""

import logging
import pickle
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib import import_module
from typing import Any, TypeVar

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.harness.context import HaltedError, Party, Setup
from yatzy_sim.harness.payload import pack
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.log import log
from yatzy_sim.support.version import VERSION

_CONNECT_SECONDS = 4
_POLL_SECONDS = 0.25

_Result = TypeVar("_Result")


class Cluster:
    def __init__(self, address: str, setup: Setup, timeout: float) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                "--scheduler needs Dask, which is the extra yatzy-sim[dask]. "
                'In a checkout, run: pip install ".[dask]"'
            ) from None
        self._address = address
        self._setup = setup
        self._closed = threading.Event()
        self._said_idle = False
        packed = pack(setup, timeout)
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # our own messages say it
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}: {str(error).rstrip('.')}."
            ) from None
        try:
            self.threads = self._check_workers()
        except BaseException:
            self.close()
            raise
        with warnings.catch_warnings(action="ignore"):  # that the weights make a large graph
            # Not `scatter`: the scheduler can make this again when its holders are lost.
            self._payload = self._client.submit(_guarded(), VERSION, "Payload", packed, pure=False)

    def call(self, job: Callable[..., _Result], party: Party, *arguments: Any) -> _Result:
        import distributed

        try:
            # As bytes: a worker that fails to unpickle a task goes down with it.
            order = pickle.dumps((job, party, arguments))
            future = self._client.submit(
                _guarded(), VERSION, "run_job", self._payload, order, pure=False
            )
            while True:
                with suppress(TimeoutError):
                    result: _Result = future.result(timeout=_POLL_SECONDS)
                    return result
                self._check_connection()
        except distributed.KilledWorker:
            names = ", ".join(self._setup.entrants[player].name for player in party)
            raise StrategyError(
                f"One worker after another was lost while playing {names}."
            ) from None
        except (InputError, StrategyError):
            raise
        except ImportError as error:
            raise InputError(f"A worker that has joined cannot play: {error}.") from None
        except Exception as error:
            if self._closed.is_set():
                raise HaltedError from None
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise InputError(f"The Dask scheduler at {self._address} was lost.") from None
            raise

    def close(self) -> None:
        self._closed.set()
        with suppress(Exception):
            self._client.close(timeout=1)

    def _check_connection(self) -> None:
        if self._closed.is_set() or self._client.status != "running":
            raise CancelledError
        idle = not self._client.nthreads()
        if idle and not self._said_idle:
            log.warning(
                f"The scheduler at {self._address} has no workers left. Waiting for one to join."
            )
        self._said_idle = idle

    def _check_workers(self) -> int:
        """How many threads they have between them."""
        deadline = time.monotonic() + _CONNECT_SECONDS
        while not (threads := self._client.nthreads()):
            if time.monotonic() > deadline:
                raise InputError(f"The Dask scheduler at {self._address} has no workers.")
            time.sleep(_POLL_SECONDS)
        for worker, answer in self._client.run(
            _guarded(), VERSION, None, on_error="return"
        ).items():
            if isinstance(answer, ImportError):
                raise InputError(f"The worker at {worker} cannot play: {answer}.")
        return int(sum(threads.values()))


def _guarded() -> Callable[..., Any]:
    """A nested function travels as code, so it runs on a worker with another version, or none."""

    def run(version: str, step: str | None, *arguments: Any) -> Any:
        try:
            found = import_module("yatzy_sim").__version__
        except ImportError:
            raise ImportError("yatzy-sim is not installed there") from None
        if found != version:
            raise ImportError(f"it has yatzy-sim version {found}, not {version}")
        from yatzy_sim.harness import payload

        return step and getattr(payload, step)(*arguments)

    return run
