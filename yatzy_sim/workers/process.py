"""A bot's worker as the command sees it: calling it, timing it, and saying how it ended."""

import mmap
import os
import pickle
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from traceback import FrameSummary
from typing import Any, TypeVar

import psutil

from yatzy_sim.bots.error_messages import ErrorWriter, frames_text
from yatzy_sim.bots.errors import ProcessEndedError, StrategyError
from yatzy_sim.bots.heartbeat import GAMES_AT_ONCE, HEARTBEAT_BYTES, STAGE, Heartbeat, Stage
from yatzy_sim.game.rules import Rules
from yatzy_sim.plugins.files import Files, add_files
from yatzy_sim.plugins.host import Host
from yatzy_sim.plugins.sources import Command, Source
from yatzy_sim.support.errors import InputError, WorkerError
from yatzy_sim.support.files import writing_to
from yatzy_sim.support.system import how_it_ended, kill_group
from yatzy_sim.workers.launch import Launcher, Surroundings, surroundings
from yatzy_sim.workers.worker import STACK_SIGNAL, flush_files

# A function that takes what a worker prints. Without one, that goes to our own stderr.
Sink = Callable[[bytes], None]

_STDERR = 2
_SECONDS_TO_DRAIN = 0.5

_Result = TypeVar("_Result")

_TICK = 0.1
_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')
_ESCAPE = re.compile(r"\\(?:x(..)|u(....)|U(.{8}))")


def discard(printed: bytes) -> None:
    """A sink that throws the output away."""


class Output:
    """Carries what one process prints to a sink."""

    def __init__(self, sink: Sink | None) -> None:
        self._sink = sink
        self._reader: threading.Thread | None = None

    @contextmanager
    def descriptor(self) -> Iterator[int]:
        """The file descriptor that the process is to print to. It is open while that starts."""
        if self._sink is None:
            yield _STDERR
            return
        if self._sink is discard:
            writing = os.open(os.devnull, os.O_WRONLY)
        else:
            reading, writing = os.pipe()
            self._reader = threading.Thread(target=_copy, args=(reading, self._sink), daemon=True)
            self._reader.start()
        try:
            yield writing
        finally:
            os.close(writing)

    def drain(self) -> None:
        """After the process has ended, wait for the last of its output."""
        if self._reader:
            self._reader.join(_SECONDS_TO_DRAIN)


def _copy(descriptor: int, sink: Sink) -> None:
    while printed := os.read(descriptor, 65_536):
        sink(printed)
    os.close(descriptor)


class Budget:
    """The processor time that one entrant may use in all its processes, and has used so far."""

    def __init__(self, allowed: float, used: float = 0.0) -> None:
        self.allowed, self.used = allowed, used
        self._counted: dict[tuple[int, float], float] = {}  # by each process's id and start time
        self._lock = threading.Lock()

    @property
    def is_spent(self) -> bool:
        return self.used > self.allowed

    def charge(self, pid: int, awaited: float = 0.0) -> None:
        """Add the time that a process and its children have used since the last call.

        A process that sleeps while its answer is `awaited` is charged for those seconds, because it
        keeps other bots from using that core.
        """
        with suppress(psutil.Error), self._lock:
            process = psutil.Process(pid)
            family, key = [process, *process.children(recursive=True)], (pid, process.create_time())
            total = sum(sum(member.cpu_times()[:4]) for member in family)
            is_asleep = all(member.status() != psutil.STATUS_RUNNING for member in family)
            before = self._counted.get(key, 0.0)
            self._counted[key] = max(total, before)
            self.used += max(total - before, awaited if is_asleep else 0)

    def error(self, name: str) -> StrategyError:
        error = ProcessEndedError(
            f"{name} used up its budget of {self.allowed:g} s of processor time."
        )
        error.name, error.kind = name, "budget"
        return error


class BotProcess:
    """A worker process for one bot. It is killed if a call to the bot takes too long."""

    def __init__(
        self,
        launcher: Launcher,
        source: Source,
        timeout: float,
        *,
        errors: ErrorWriter | None = None,
        rules: Rules | None = None,
        files: Files | None = None,
        sink: Sink | None = None,
        budget: "Budget | None" = None,
        start_in: Surroundings | None = None,
    ) -> None:
        """Start the process. Playing needs `errors` and `rules`. `files` gets the bot's files."""
        self.files = {} if files is None else files
        self._source, self._timeout, self._rules = source, timeout, rules
        self.errors = errors or ErrorWriter(str(source))
        self._timed_out = False
        self._closed = threading.Event()
        self._closing = threading.Lock()
        self._status = 0
        self._output, self._budget = Output(sink), budget
        try:
            with self._output.descriptor() as output:
                self._child = launcher.start(start_in or surroundings(), output)
        except (OSError, EOFError) as error:
            raise InputError(
                f"No process can be started for {self.errors.name}: {error}."
            ) from None
        with writing_to(Path(tempfile.gettempdir())):
            self._shared, self._shared_path = tempfile.mkstemp(prefix="yatzy-sim-")
            os.write(self._shared, bytes(HEARTBEAT_BYTES))
        self._heartbeat = Heartbeat(mmap.mmap(self._shared, HEARTBEAT_BYTES))
        self._unsent = pickle.dumps((source, self._shared_path))
        self._stack = ""
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def pid(self) -> int:
        return self._child.pid

    def call(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Run `function(host, *arguments)` in the worker, and return its result."""
        try:
            with suppress(OSError):  # if it has ended, its last reply may say why
                self._child.requests.write(self._unsent + pickle.dumps((function, arguments)))
                self._child.requests.flush()
            self._unsent = b""
            reply: _Result
            reply, news = pickle.load(self._child.replies)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise self._error_for_exit() from None
        except KeyboardInterrupt as interrupt:
            self._ask_for_stack()
            self.close()
            if self._heartbeat.cells[STAGE] == Stage.CHOOSING:
                interrupt.add_note(str(self._error_in_play("was interrupted")))
            raise
        for name, digest in sorted(news, key=lambda file: file[1] is not None):
            add_files(self.files, {name: digest}, self.errors.name)
        if isinstance(reply, StrategyError):
            reply.name = reply.name or self.errors.name
        if isinstance(reply, Exception):
            raise reply
        if self._budget and self._is_over_budget(awaited=0):
            raise self._budget.error(self.errors.name)
        return reply

    def finish(self) -> None:
        """Close an idle worker gently: flush the files that its bot writes, and end its program."""
        with suppress(StrategyError, InputError, WorkerError):
            if None in self.files.values():
                self.call(flush_files)
            if isinstance(self._source, Command):
                self.call(Host.close)
        self.close()

    def close(self) -> None:
        with self._closing:
            if self._closed.is_set():
                return
            self._closed.set()
            kill_group(self.pid)
            self._status = self._child.wait()
            self._output.drain()
            os.lseek(self._shared, HEARTBEAT_BYTES, os.SEEK_SET)
            self._stack = _stack_text(os.read(self._shared, 100_000).decode(errors="replace"))
            os.close(self._shared)
            for release in (
                self._child.requests.close,
                self._child.replies.close,
                Path(self._shared_path).unlink,
            ):
                with suppress(OSError):
                    release()

    def _watch(self) -> None:
        """Time the bot's calls. It counts ticks, so that a laptop's sleep is not a hang."""
        last, still, cells = b"", 0, self._heartbeat.cells
        while not self._closed.wait(_TICK):
            now = cells.tobytes()
            still = still + 1 if now == last and cells[STAGE] != Stage.OURS else 0
            last = now
            if still * _TICK >= self._timeout:
                self._timed_out = True
                self._ask_for_stack()
            is_over = self._is_over_budget(0 if cells[STAGE] == Stage.OURS else _TICK)
            # A call that may be a hang runs on to its timeout, so that it is reported as one.
            may_hang = still and self._budget and self._timeout <= self._budget.allowed
            must_end = self._timed_out or (is_over and not may_hang)
            with self._closing:
                # The children of a dead worker may hold its pipe open, so they are killed too.
                if not self._closed.is_set() and (must_end or self._child.has_ended()):
                    kill_group(self.pid)
                    return

    def _is_over_budget(self, awaited: float) -> bool:
        if self._budget:
            self._budget.charge(self.pid, awaited)
        return bool(self._budget and self._budget.is_spent)

    def _ask_for_stack(self) -> None:
        if STACK_SIGNAL and self._heartbeat.cells[STAGE] != Stage.OURS:
            with suppress(OSError):
                os.kill(self.pid, STACK_SIGNAL)
                for _ in range(10):  # on a busy machine it may have to wait for a core
                    was_written = os.fstat(self._shared).st_size > HEARTBEAT_BYTES
                    time.sleep(_TICK / 2)
                    if was_written:
                        return

    def _error_for_exit(self) -> StrategyError:
        self._closed.wait(_TICK)  # its pipe closes a moment before it has an exit status
        self.close()
        if self._budget and self._budget.is_spent and not self._timed_out:
            return self._budget.error(self.errors.name)
        stage, (verb, cause) = self._heartbeat.cells[STAGE], how_it_ended(self._status)
        limit, advice = (
            f"took more than {self._timeout:g} s",
            "If it needs longer, raise --timeout.",
        )
        if isinstance(self._source, Command):
            advice = f"A program must flush each line of answers. {advice}"
        action = f"{limit} over one call" if self._timed_out else f"{verb} its worker ({cause})"
        error = StrategyError()
        if stage == Stage.CHOOSING:
            lines = [str(error := self._error_in_play(action))]
        elif stage == Stage.IMPORTING:
            action = limit if self._timed_out else f"{verb} the process ({cause})"
            lines = [f"{self._source} cannot be loaded: importing it {action}.", self._stack]
        else:
            when = " while it was being loaded" if stage == Stage.CREATING else ""
            lines = [f"{self.errors.name} {action}{when}.", self._stack]
        error.name = self.errors.name
        if stage in (Stage.CHOOSING, Stage.OURS):
            error.kind = "timeout" if self._timed_out else "crash"
        message = "\n".join(filter(None, [*lines, advice if self._timed_out else ""]))
        return ProcessEndedError.copy_of(error, message)

    def _error_in_play(self, action: str) -> StrategyError:
        assert self._rules
        asked = self._heartbeat.last_asked(self._rules, with_game=bool(self.errors.replay))
        games = self._heartbeat.cells[GAMES_AT_ONCE]
        if games == 1:
            return self.errors.error(asked, 0, action, "", self._stack)
        detail = f"it was asked about {games:,} games at once, and this is the first."
        return self.errors.error(asked, 0, action, detail, self._stack).without_game()


def _stack_text(dump: str) -> str:
    """The user's part of a stack dump. `faulthandler` writes the latest call first, in ASCII."""
    text = _ESCAPE.sub(lambda code: chr(int("".join(code.groups("")), 16)), dump)
    frames = reversed(_FRAME.findall(text))
    return frames_text(FrameSummary(file, int(line), name) for file, line, name in frames)
