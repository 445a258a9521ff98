"""Running jobs on the workers of a Dask scheduler."""

import io
import logging
import pickle
import shutil
import sys
import tempfile
import threading
import time
import warnings
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from yatzy_sim.bots.errors import ProcessEndedError, StrategyError, UnusableBotError
from yatzy_sim.plugins.bundle import Bundle, Layout
from yatzy_sim.plugins.files import UsedFile, UsedFiles
from yatzy_sim.plugins.sources import COMMAND_FILE, Command, Source
from yatzy_sim.support.arguments import job_count
from yatzy_sim.support.errors import InputError, check_type
from yatzy_sim.support.paths import follow, relative_path
from yatzy_sim.support.runtime import log
from yatzy_sim.support.system import portable_path
from yatzy_sim.support.text import size_text
from yatzy_sim.support.version import VERSION
from yatzy_sim.workers.context import Group, HaltedError, Setup, play_games, trial_games
from yatzy_sim.workers.copies import plays_alike
from yatzy_sim.workers.pool import ENTRANTS_AT_ONCE, LocalWorkers

_CONNECT_SECONDS = 4
_POLL_SECONDS = 0.25
_PYTHON = "{}.{}".format(*sys.version_info)

# A Dask worker runs this first. It is text, since bytecode would crash another version of Python.
_GUARD = """
import importlib.util, sys
if (found := "{}.{}".format(*sys.version_info)) != python:
    raise ImportError(f"it has Python {found}, not {python}")
if not importlib.util.find_spec("yatzy_sim"):
    raise ImportError("yatzy-sim is not installed there")
if (found := importlib.import_module("yatzy_sim").__version__) != version:
    raise ImportError(f"it has yatzy-sim version {found}, not {version}")
payload = importlib.import_module("yatzy_sim.workers.cluster")
"""
_GUARDED_STEP = "exec(guard, globals()) or step and getattr(payload, step)(*arguments)"

_Result = TypeVar("_Result")

MAX_PAYLOAD_BYTES = 1_000_000_000


class Scheduler:
    """A connection to a Dask scheduler whose workers have been checked to be able to play."""

    def __init__(self, address: str) -> None:
        if not hasattr(address, "scheduler_address"):  # as a Dask cluster object has
            check_type(address, str, "scheduler", "an address, such as tcp://127.0.0.1:8786")
        try:
            import distributed
        except ImportError:
            raise InputError(
                "--scheduler needs Dask, which is the extra yatzy-sim[dask]. "
                'In a checkout, run: pip install ".[dask]"'
            ) from None
        self._address = address
        self._said_idle = False
        self.checked: list[Source] = []
        """The bots that have been seen to play on the cluster as they do here."""
        # Dask is silenced, because we report its errors and compare the versions ourselves.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            with warnings.catch_warnings(action="ignore"):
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

    def submit(self, step: str, *arguments: Any) -> Any:
        """Have a worker call the function or class of this module that is named `step`."""
        return self._client.submit(eval, _GUARDED_STEP, _names(step, arguments), pure=False)

    def run(self, halt: threading.Event, step: str, *arguments: Any) -> Any:
        """The result of `submit`. Waiting for it ends when `halt` is set."""
        try:
            future, done = self.submit(step, *arguments), threading.Event()
            future.add_done_callback(lambda _: done.set())
            while not done.wait(_POLL_SECONDS):
                if halt.is_set() or self._client.status != "running":
                    raise CancelledError
                self._warn_if_idle()
            return future.result()  # a timeout here could cancel the transfer half-way
        except ImportError as error:
            raise InputError(f"A worker that has joined cannot play: {error}.") from None
        except Exception as error:
            if halt.is_set():
                raise HaltedError from None
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise InputError(f"The Dask scheduler at {self._address} was lost.") from None
            raise

    def close(self) -> None:
        with suppress(Exception):
            self._client.close(timeout=1)

    def _warn_if_idle(self) -> None:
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


class Cluster:
    """Runs jobs on a scheduler's workers. It has the methods and attributes of `LocalWorkers`."""

    entrants_at_once = ENTRANTS_AT_ONCE

    def __init__(self, scheduler: Scheduler, setup: Setup, timeout: float) -> None:
        self._scheduler, self._setup, self._timeout = scheduler, setup, timeout
        self._here = LocalWorkers(setup, timeout, threads=1)
        self._halt, self._send_lock = threading.Event(), threading.Lock()
        self._sent: list[UsedFiles] = []
        self.threads = scheduler.threads
        self.used, self.logs, self.budgets = self._here.used, self._here.logs, self._here.budgets

    def preload(self, job: Callable[..., Any], *, fresh: bool = False) -> None:
        """Do nothing: a Dask worker imports a job's module when it first gets that job."""

    def check_copies(self) -> None:
        """Send the bots to the cluster, and refuse any that plays differently there."""
        self._here.check_copies()
        entrants = enumerate(self._setup.entrants)
        by_source = {id(one.source): index for index, one in entrants if not one.is_built_in}
        groups = [(index,) for index in by_source.values() if index not in self._here.live]
        here = partial(self._here.call, fresh=True)
        for group in groups:  # one game shows which files the bot opens
            with suppress(StrategyError):  # it fails in the run too, which reports that
                here(play_games, group, range(1))
        self._send()
        for group in groups:
            source = self._setup.entrants[group[0]].source
            if source in self._scheduler.checked:
                continue
            if not plays_alike(self.call, here, group) and plays_alike(here, here, group):
                raise self._missing_files(group)
            self._scheduler.checked.append(source)

    def call(
        self, job: Callable[..., _Result], group: Group, *arguments: Any, fresh: bool = False
    ) -> _Result:
        """Run `job(context, group, *arguments)` on a worker. A `fresh` job runs on this machine."""
        import distributed

        if fresh or self._here.live.intersection(group):
            return self._here.call(job, group, *arguments, fresh=fresh)
        payload, entrants = self._payload, self._setup.members(group)
        # The job goes as bytes, because a Dask worker dies if it fails to unpickle a task.
        order = pickle.dumps((job, group, arguments))
        result: _Result
        try:
            result, read = self._scheduler.run(self._halt, "run_job", payload, order)
        except distributed.KilledWorker:
            names = ", ".join(entrant.name for entrant in entrants)
            lost = ProcessEndedError(f"One worker after another was lost while playing {names}.")
            lost.name, lost.kind = entrants[0].name, "crash"
            raise lost from None
        except ProcessEndedError:
            raise
        except StrategyError as error:
            # The bot may lack a file that it seldom opens. Playing here shows which, if so.
            result = self._here.call(job, group, *arguments)
            if job is trial_games and error.game is not None:  # here it may have stopped sooner
                self._here.call(play_games, group, range(error.game, error.game + 1))
            with self._send_lock:
                if self._payload is payload and not self._send():
                    raise self._missing_files(group, error) from None
            return result
        for index, entrant, files in zip(group, entrants, read, strict=True):
            for file in files:
                name = relative_path(entrant.source.folder, Path(file.name))
                self.used[index].add(file._replace(name=name), entrant.name)
        return result

    def close(self) -> None:
        self._halt.set()
        self._here.close()

    def _missing_files(self, group: Group, error: StrategyError | None = None) -> UnusableBotError:
        """The error for a bot that plays well here, but fails or differs on the cluster."""
        entrants = self._setup.members(group)
        entrant = next((one for one in entrants if error and one.name == error.name), entrants[0])
        remedy = "Name each such file in a `Path` parameter, and install the same libraries there."
        if isinstance(entrant.source, Command):
            remedy = (
                f"Put the program in a folder with a {COMMAND_FILE} and name the folder, which is "
                "then sent whole."
            )
        return UnusableBotError(
            f"{entrant.name} {'fails' if error else 'plays other games'} on the cluster, unlike on "
            "this machine. It probably reads or imports a file that was not sent to the workers. "
            f"{remedy}{f' The failure: {error}' if error else ''}"
        )

    def _send(self) -> bool:
        """Send the set-up with the files that are known by now. False if none of them is new."""
        known = [UsedFiles(dict(one.hashes)) for one in self.used]
        if known == self._sent:
            return False
        self._sent = known
        with warnings.catch_warnings(action="ignore"):  # Dask warns of large tasks
            # Unlike data from `scatter`, a task's result is made again if its workers are lost.
            packed = pack(self._setup, self._timeout, known)
            self._payload = self._scheduler.submit("Payload", packed)
        return True


def _names(step: str, arguments: tuple[Any, ...]) -> dict[str, Any]:
    """The globals of `_GUARDED_STEP`."""
    return {
        "guard": _GUARD,
        "python": _PYTHON,
        "version": VERSION,
        "step": step,
        "arguments": list(arguments),
    }


class _Packed(NamedTuple):
    """The files of the bots that have one source, such as the points of a sweep."""

    indexes: list[int]
    layout: Layout
    content: dict[str, bytes | None]  # None for a file that the bot writes
    paths: list[dict[str, str]]  # of each bot: the ways to its `Path` parameters


def pack(setup: Setup, timeout: float, used: Sequence[UsedFiles]) -> bytes:
    """Pickle the set-up together with the files that each bot is known to have `used`."""
    by_source: dict[int, list[int]] = defaultdict(list)
    for index, entrant in enumerate(setup.entrants):
        if entrant.files or not entrant.is_built_in:
            by_source[id(entrant.source)].append(index)
    packs, size = [], 0
    for indexes in by_source.values():
        entrants = setup.members(tuple(indexes))
        source, content = entrants[0].source, dict[str, bytes | None]()
        for name in {name for index in indexes for name in used[index].hashes}:
            content[name] = source.modules.get(name)
            if content[name] is None and (path := follow(source.folder, name)).is_file():
                if (size := size + path.stat().st_size) > MAX_PAYLOAD_BYTES:
                    raise InputError(
                        f"The bots' files take more than {size_text(MAX_PAYLOAD_BYTES)}, which is "
                        "the most that can be sent to a cluster."
                    )
                content[name] = path.read_bytes()
        paths = [
            {key: relative_path(source.folder, path) for key, path in entrant.paths.items()}
            for entrant in entrants
        ]
        packs.append(_Packed(indexes, Layout.of(entrants[0], content), content, paths))
    _PortablePickler(packed := io.BytesIO()).dump((setup, timeout, packs))
    return packed.getvalue()


class _PortablePickler(pickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        return portable_path(thing) if isinstance(thing, Path) else NotImplemented


class Payload:
    """A packed set-up on a Dask worker. It is unpacked on first use, and deleted afterwards."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed
        self._lock = threading.Lock()
        self._workers: LocalWorkers | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Payload, (self._packed,)

    def run(self, order: bytes) -> tuple[Any, list[list[UsedFile]]]:
        """Run a job. Return its result, and the files that each bot has used but was not sent."""
        job, group, arguments = pickle.loads(order)
        with self._lock:
            workers = self._workers = self._workers or self._unpack()
        result = workers.call(job, group, *arguments)
        return result, [list(self._outside_files(workers, index)) for index in group]

    def _unpack(self) -> LocalWorkers:
        setup, timeout, packs = pickle.loads(self._packed)
        self._root = Path(tempfile.mkdtemp(prefix="yatzy-sim-bots-")).resolve()
        weakref.finalize(self, shutil.rmtree, self._root, ignore_errors=True)
        entrants = list(setup.entrants)
        for indexes, layout, content, paths in packs:
            names = [*content, *(way for ways in paths for way in ways.values())]
            bundle = Bundle(layout, names, self._root / str(indexes[0]))
            for name in content:
                bundle.add(name, content[name])
            source = bundle.holding(entrants[indexes[0]].source)
            for index, ways in zip(indexes, paths, strict=True):
                located = {key: bundle.path(way) for key, way in ways.items()}
                entrants[index] = replace(entrants[index], source=source, located=located)
        setup = Setup.prepare(setup.rules, setup.seed, entrants, judged_by=setup.judged_by)
        workers = LocalWorkers(setup, timeout, job_count(None))
        weakref.finalize(self, workers.close)
        return workers

    def _outside_files(self, workers: LocalWorkers, index: int) -> Iterator[UsedFile]:
        """The files of this machine's own that a bot has read, by their full paths."""
        for name, digest in dict(workers.used[index].hashes).items():
            path = follow(workers.setup.entrants[index].source.folder, name)
            if digest and not path.is_relative_to(self._root):
                yield UsedFile(path.as_posix(), digest, is_module=False)


def run_job(payload: Payload, order: bytes) -> tuple[Any, list[list[UsedFile]]]:
    return payload.run(order)
