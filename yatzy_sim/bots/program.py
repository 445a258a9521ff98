"""A running program, as a bot."""

import codecs
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.strategy import Bot
from yatzy_sim.support.system import how_it_ended

_SECONDS_TO_STOP = 1.0
_PIPE_BYTES = 1 << 20  # about a line, which then goes without waiting for the program


class ProgramEndedError(Exception):
    """A program no longer reads or answers. Its arguments say what became of it, and any hint."""


class Program(Bot):
    """A program that answers questions in JSON."""

    # Shorter lines cost us more for each question.
    batch_size: ClassVar[int] = 2_000

    def __init__(self, words: tuple[str, ...], folder: Path) -> None:
        """Start it in `folder`. It is in this process's group, and so is killed with that."""
        self._words, self._folder = words, folder
        self._running = [self._start()]  # a list, since a bot in play cannot be set anything

    @property
    def _process(self) -> "subprocess.Popen[bytes]":
        return self._running[0]

    def restart(self) -> None:
        self.stop(seconds=0)
        self._running[0] = self._start()

    def _start(self) -> "subprocess.Popen[bytes]":
        words, folder = self._words, self._folder
        # Only a path is looked for in the folder, as a shell would have it.
        is_path = Path(words[0]).name != words[0]
        program = folder / words[0] if is_path else shutil.which(words[0]) or words[0]
        try:
            process = subprocess.Popen(
                [program, *words[1:]], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            hint = self._line_ends_hint()
            if not is_path and (folder / words[0]).is_file():
                hint = f" For the file, write ./{words[0]}."
            raise StrategyError(f"{words[0]} cannot be started: {cause}.{hint}") from None
        if sys.platform == "linux" and process.stdin:
            import fcntl

            with suppress(
                OSError
            ):  # Popen's own `pipesize` fails where the user's share is used up
                fcntl.fcntl(process.stdin, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        return process

    def exchange(self, lines: Iterable[bytes | memoryview], most_bytes: int) -> bytes:
        """Send lines, and return the one that answers them, or its start if it is too long."""
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):  # if it has ended, its last words may still be an answer
            self._process.stdin.writelines(lines)
            self._process.stdin.flush()
        while line := self._process.stdout.readline(most_bytes):
            if (answer := line.removeprefix(codecs.BOM_UTF8)).strip():
                return answer
        try:
            ending = "{} ({})".format(*how_it_ended(self._process.wait(_SECONDS_TO_STOP)))
        except subprocess.TimeoutExpired:
            ending = "closed its output"
        raise ProgramEndedError(ending, self._line_ends_hint().strip())

    def _line_ends_hint(self) -> str:
        """A sentence about a script in the command that has Windows line ends, if there is one."""
        for word in self._words:
            with suppress(OSError, ValueError), (self._folder / word).open("rb") as file:
                line = file.readline(1_000)
                if line.endswith(b"\r\n") and (line.startswith(b"#!") or word.endswith(".sh")):
                    return (
                        f" {word} has Windows line ends (CRLF), which a script cannot have on "
                        "this system. Save it with LF line ends."
                    )
        return ""

    def stop(self, seconds: float = _SECONDS_TO_STOP) -> None:
        """End its input, and kill it unless it soon stops."""
        assert self._process.stdin and self._process.stdout
        with suppress(OSError, subprocess.TimeoutExpired):
            self._process.stdin.close()
            self._process.wait(seconds)
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()
