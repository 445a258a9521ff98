"""Sending jobs to the workers of a Dask scheduler."""

import logging
import pickle
import sys
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, TypeVar

from yatzy_sim.bots.errors import ProcessEndedError, StrategyError
from yatzy_sim.harness.context import HaltedError, JobContext, Party, Setup
from yatzy_sim.harness.local import LocalWorkers
from yatzy_sim.harness.payload import pack
from yatzy_sim.harness.pool import ENTRANTS_AT_ONCE
from yatzy_sim.plugins.authors_files import Files, add_files
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.log import log
from yatzy_sim.support.version import VERSION

_CONNECT_SECONDS = 4
_POLL_SECONDS = 0.25
_PYTHON = "{}.{}".format(*sys.version_info)

# What a worker runs first. It travels as text, since bytecode kills a worker with another Python.
_GUARD = """
import importlib.util, sys
if (found := "{}.{}".format(*sys.version_info)) != python:
    raise ImportError(f"it has Python {found}, not {python}")
if not importlib.util.find_spec("yatzy_sim"):
    raise ImportError("yatzy-sim is not installed there")
if (found := importlib.import_module("yatzy_sim").__version__) != version:
    raise ImportError(f"it has yatzy-sim version {found}, not {version}")
payload = importlib.import_module("yatzy_sim.harness.payload")
"""
_GUARDED_STEP = "exec(guard, globals()) or step and getattr(payload, step)(*arguments)"

_Result = TypeVar("_Result")


class Cluster:
    """Runs jobs on a scheduler's workers, which are sent the files that the bots use."""

    entrants_at_once = ENTRANTS_AT_ONCE

    def __init__(self, address: str, setup: Setup, timeout: float) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                "--scheduler needs Dask, which is the extra yatzy-sim[dask]. "
                'In a checkout, run: pip install ".[dask]"'
            ) from None
        self._address, self._setup, self._timeout = address, setup, timeout
        self._closed = threading.Event()
        self._sending = threading.Lock()
        self._said_idle = False
        self._sent: list[Files] = []
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # our own messages say it
        try:
            with warnings.catch_warnings(action="ignore"):  # and which versions differ
                self._client = distributed.Client(
                    address, timeout=_CONNECT_SECONDS, set_as_default=False
                )
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}: {str(error).rstrip('.')}."
            ) from None
        self._here = LocalWorkers(setup, timeout, threads=1)
        self.files, self.logs, self.budgets = self._here.files, self._here.logs, self._here.budgets
        try:
            self.threads = self._check_workers()
            self._try_here()
            self._send()
        except BaseException:
            self.close()
            raise

    def call(
        self, job: Callable[..., _Result], party: Party, *arguments: Any, fresh: bool = False
    ) -> _Result:
        """Run `job(context, party, *arguments)` on a worker, or if `fresh`, with the real files."""
        if fresh:
            return self._here.call(job, party, *arguments, fresh=True)
        payload = self._payload
        result: _Result
        try:
            # As bytes: a worker that fails to unpickle a task goes down with it.
            result, read = self._run(party, payload, pickle.dumps((job, party, arguments)))
        except ProcessEndedError:
            raise
        except StrategyError:
            # It may have missed a file that it seldom opens. Played here, it shows which.
            result = self._here.call(job, party, *arguments)
            with self._sending:
                if self._payload is payload and not self._send():
                    raise
            return result
        for place, files in zip(party, read, strict=True):
            add_files(self.files[place], files, self._setup.entrants[place].name)
        return result

    def close(self) -> None:
        self._closed.set()
        self._here.close()
        with suppress(Exception):
            self._client.close(timeout=1)

    def _try_here(self) -> None:
        """Have each user's bot play a game here, to see which files it opens."""
        places = {entrant.source.code: place for place, entrant in enumerate(self._setup.entrants)}
        for place in places.values():
            if not self._setup.entrants[place].is_built_in:
                with suppress(StrategyError):  # it will fail in the run too, where that is told
                    self._here.call(_play_one_game, (place,), fresh=True)

    def _send(self) -> bool:
        """Send the set-up with the files known by now, unless those have been sent already."""
        known = [dict(files) for files in self.files]
        if known == self._sent:
            return False
        self._sent = known
        with warnings.catch_warnings(action="ignore"):  # that the weights make a large graph
            # Not `scatter`: the scheduler can make this again when its holders are lost.
            self._payload = self._submit("Payload", pack(self._setup, self._timeout, known))
        return True

    def _submit(self, step: str, *arguments: Any) -> Any:
        return self._client.submit(eval, _GUARDED_STEP, _names(step, arguments), pure=False)

    def _run(self, party: Party, payload: Any, order: bytes) -> Any:
        import distributed

        try:
            future = self._submit("run_job", payload, order)
            while True:
                with suppress(TimeoutError):
                    return future.result(timeout=_POLL_SECONDS)
                self._check_connection()
        except distributed.KilledWorker:
            names = ", ".join(self._setup.entrants[place].name for place in party)
            lost = ProcessEndedError(f"One worker after another was lost while playing {names}.")
            lost.name, lost.kind = self._setup.entrants[party[0]].name, "crash"
            raise lost from None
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
        """Refuse workers that cannot play, and return how many threads they have between them."""
        deadline = time.monotonic() + _CONNECT_SECONDS
        while not (threads := self._client.nthreads()):
            if time.monotonic() > deadline:
                raise InputError(f"The Dask scheduler at {self._address} has no workers.")
            time.sleep(_POLL_SECONDS)
        everyones: Any = self._client.get_versions()
        for worker, versions in everyones["workers"].items():
            found = ".".join(versions["packages"]["python"].split(".")[:2])
            if found != _PYTHON:
                raise InputError(
                    f"The worker at {worker} cannot play: it has Python {found}, not {_PYTHON}."
                )
        answers = self._client.run(eval, _GUARDED_STEP, _names("", ()), on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, ImportError):
                raise InputError(f"The worker at {worker} cannot play: {answer}.")
        return int(sum(threads.values()))


def _names(step: str, arguments: tuple[Any, ...]) -> dict[str, Any]:
    """The globals of `_GUARDED_STEP`."""
    return {
        "guard": _GUARD,
        "python": _PYTHON,
        "version": VERSION,
        "step": step,
        "arguments": list(arguments),
    }


def _play_one_game(context: JobContext, party: Party) -> None:
    list(context.play(party, range(1)))
