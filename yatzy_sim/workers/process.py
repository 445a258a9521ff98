"""A bot's worker as the command sees it: calling it, timing it, and saying how it ended."""

import math
import mmap
import os
import pickle
import re
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from traceback import FrameSummary
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import psutil

from yatzy_sim.bots.errors import ProcessEndedError, StrategyError
from yatzy_sim.game.rules import Rules
from yatzy_sim.players.error_messages import ErrorWriter, frames_text
from yatzy_sim.players.heartbeat import (
    GAMES_AT_ONCE,
    HEARTBEAT_BYTES,
    STACK_WANTED,
    STAGE,
    Heartbeat,
    Stage,
)
from yatzy_sim.plugins.files import UsedFiles
from yatzy_sim.plugins.host import Host
from yatzy_sim.plugins.sources import Command, Source
from yatzy_sim.support import system
from yatzy_sim.support.errors import InputError, WorkerError
from yatzy_sim.support.files import writing_to
from yatzy_sim.support.paths import with_relative_paths
from yatzy_sim.workers.launch import Launcher, Sink, surroundings, to_stderr
from yatzy_sim.workers.worker import Assignment, flush_files

_Result = TypeVar("_Result")
_Error = TypeVar("_Error", bound=StrategyError | InputError | WorkerError)

_TICK = 0.1
_IDLE_SECONDS = 0.019  # of processor time in a tick: a process that sleeps is not wholly still
_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')
_ESCAPE = re.compile(r"\\(?:x([89a-f][0-9a-f])|u([0-9a-f]{4})|U(000[0-9a-f]{5}))")


class Budget:
    """The processor time that one bot may use in all its processes, and has used so far."""

    def __init__(self, allowed: float, used: float = 0.0) -> None:
        self.allowed, self.used = allowed, used
        self._counted: dict[int, float] = {}  # each process's time, as far as it has been charged
        self._lock = threading.Lock()

    @property
    def is_spent(self) -> bool:
        return self.used >= self.allowed

    def start_counting(self, pid: int) -> None:
        """Charge a process from now on. What it has used until now went on our own start-up."""
        self._counted[pid] = _processor_seconds(pid)

    def charge(self, pid: int) -> float:
        """Add the time that a process has used since the last call, and return its total."""
        total = _processor_seconds(pid)
        with self._lock:
            if total > self._counted[pid]:
                self.used += total - self._counted[pid]
                self._counted[pid] = total
        return total

    def charge_sleep(self, seconds: float) -> None:
        """Add time that a bot has slept in a move, which kept other bots from using its core."""
        with self._lock:
            self.used += seconds

    def error(self, name: str) -> StrategyError:
        error = ProcessEndedError(
            f"{name} used up its budget of {self.allowed:g} s of processor time."
        )
        error.name, error.kind = name, "budget"
        return error


def _processor_seconds(pid: int) -> float:
    """The processor time that a process and its children have used, or 0 if it has ended."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        family = [process, *process.children(recursive=True)]
        return sum(sum(member.cpu_times()[:4]) for member in family)
    return 0.0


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
        used: UsedFiles | None = None,
        sink: Sink | None = None,
        budget: Budget | None = None,
    ) -> None:
        """Start the process. Playing needs `errors` and `rules`. `used` gets the bot's files."""
        self.used = used or UsedFiles()
        self.players: WeakValueDictionary[int, Any] = WeakValueDictionary()
        """The players that ask this worker for moves, by their keys in its `Host.players`."""
        self._source, self._timeout, self._rules = source, timeout, rules
        self.errors = errors or ErrorWriter(str(source))
        self._is_ready = self._timed_out = False
        self._closed = threading.Event()
        self._closing = threading.Lock()
        self._status, self._stack, self._budget = 0, "", budget
        start_in = surroundings()
        try:
            self._child = launcher.start()
        except (OSError, EOFError) as error:
            raise InputError(
                f"No process can be started for {self.errors.name}: {error}."
            ) from None
        self._child.output.sink = sink or to_stderr
        with writing_to(Path(tempfile.gettempdir())):
            self._shared = tempfile.NamedTemporaryFile(buffering=0, prefix="yatzy-sim-")  # noqa: SIM115
            self._shared.write(bytes(HEARTBEAT_BYTES))
        self._heartbeat = Heartbeat(mmap.mmap(self._shared.fileno(), HEARTBEAT_BYTES))
        self._assignment = Assignment(source, start_in, self._shared.name, timeout)
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def pid(self) -> int:
        return self._child.pid

    def call(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Run `function(host, *arguments)` in the worker, and return its result."""
        if not self._is_ready:
            self._ask(self._assignment)
            if self._budget:
                self._budget.start_counting(self.pid)
            self._is_ready = True
        result: _Result = self._ask((function, arguments))
        if self._budget:
            self._budget.charge(self.pid)
            if self._budget.is_spent:
                raise self._budget.error(self.errors.name)
        return result

    def finish(self) -> None:
        """Close an idle worker gently: flush the files that its bot writes, and end its program."""
        with suppress(StrategyError, InputError, WorkerError):
            if None in self.used.hashes.values():
                self.call(flush_files)
            if isinstance(self._source, Command):
                self.call(Host.close)
        self.close()

    def close(self) -> None:
        with self._closing:
            if self._closed.is_set():
                return
            self._closed.set()
            self._status = self._child.close()
            self._shared.seek(HEARTBEAT_BYTES)
            self._stack = _stack_text(self._shared.read().decode(errors="replace"))
            with suppress(OSError):  # the worker has usually deleted it
                self._shared.close()

    def _ask(self, request: object) -> Any:
        """Send the worker a request, and return its reply or raise its error."""
        try:
            self._child.send(request)
            reply, news = system.interruptible(partial(pickle.load, self._child.replies))
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise self._blamed(self._error_for_exit()) from None
        except KeyboardInterrupt as interrupt:
            self._ask_for_stack()
            self.close()
            if self._heartbeat.cells[STAGE] == Stage.CHOOSING:
                interrupt.add_note(str(self._error_in_play("was interrupted")))
            raise
        try:
            for file in sorted(news, key=lambda file: file.digest is not None):
                self.used.add(file, self.errors.name)
            if isinstance(reply, Exception):
                raise reply
        except (StrategyError, InputError, WorkerError) as error:
            raise self._blamed(error) from None
        return reply

    def _blamed(self, error: _Error) -> _Error:
        """Give an error the bot's name, and relative paths, since a run may store its message."""
        error.name = error.name or self.errors.name
        relative = partial(with_relative_paths, working=self._source.working_folder)
        error.args = (relative(str(error), self._source.folder),)
        if isinstance(error, StrategyError):
            error.what_happened = relative(error.what_happened, self._source.folder)
        return error

    def _watch(self) -> None:
        """Time the bot's calls. It counts ticks, so that a laptop's sleep is not a hang."""
        last, still, seconds, cells = b"", 0, -math.inf, self._heartbeat.cells
        while not self._closed.wait(_TICK):
            now, is_bots_turn = cells.tobytes(), cells[STAGE] != Stage.OURS
            still = still + 1 if now == last and is_bots_turn else 0
            last = now
            if still * _TICK >= self._timeout:
                self._timed_out = True
                self._ask_for_stack()
            must_end = self._timed_out
            if self._budget and self._is_ready:
                before, seconds = seconds, self._budget.charge(self.pid)
                if is_bots_turn and seconds - before < _IDLE_SECONDS:
                    self._budget.charge_sleep(_TICK)
                # A call that may be a hang runs on to its timeout, so that it is reported as one.
                may_hang = still and self._timeout <= self._budget.allowed
                must_end |= self._budget.is_spent and not may_hang
            with self._closing:
                # The children of a dead worker may hold its pipe open, so they are killed too.
                if not self._closed.is_set() and (must_end or self._child.has_ended()):
                    self._child.kill()
                    return

    def _ask_for_stack(self) -> None:
        if self._heartbeat.cells[STAGE] != Stage.OURS:
            with suppress(OSError, ValueError):
                self._heartbeat.cells[STACK_WANTED] = 1
                system.signal_for_stack(self.pid)
                for _ in range(10):  # on a busy machine it may have to wait for a core
                    was_written = os.fstat(self._shared.fileno()).st_size > HEARTBEAT_BYTES
                    time.sleep(_TICK / 2)
                    if was_written:
                        return

    def _error_for_exit(self) -> StrategyError:
        self._closed.wait(_TICK)  # its pipe closes a moment before it has an exit status
        self.close()
        if self._budget and self._budget.is_spent and not self._timed_out:
            return self._budget.error(self.errors.name)
        stage, (verb, cause) = self._heartbeat.cells[STAGE], system.how_it_ended(self._status)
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


def _stack_text(dumps: str) -> str:
    """The user's part of the last stack that `faulthandler` wrote, which is the main thread's."""
    stacks = [_FRAME.findall(part) for part in dumps.split("(most recent call first)")]
    frames = []
    for file, line, name in next((stack for stack in reversed(stacks) if stack), []):
        # A real backslash is not escaped, so a path may only look as if it had an escape.
        is_real = os.path.exists(file)  # noqa: PTH110 (Path's own can raise)
        frames.append(
            FrameSummary(file if is_real else _unescaped(file), int(line), _unescaped(name))
        )
    return frames_text(reversed(frames))


def _unescaped(text: str) -> str:
    """Restore the letters outside ASCII, which `faulthandler` writes as escapes."""
    return _ESCAPE.sub(lambda code: chr(int("".join(code.groups("")), 16)), text)
