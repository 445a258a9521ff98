"""Starting, talking to and stopping a bot that is a separate program."""

import codecs
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.strategy import Bot, set_attribute
from yatzy_sim.support.system import how_it_ended, widen_pipe

_SECONDS_TO_STOP = 1.0


class ProgramEndedError(Exception):
    """A program has stopped answering. The arguments are how it ended, and a hint or ""."""


class Program(Bot):
    """A program that answers questions in JSON."""

    batch_size: ClassVar[int] = 2_000  # smaller batches cost more per question

    def __init__(self, words: tuple[str, ...], folder: Path) -> None:
        """Start the program in `folder`. It joins this process group, and is killed with it."""
        self._words, self._folder = words, folder
        self._process = self._start()

    def restart(self) -> None:
        self.stop(seconds=0)
        set_attribute(self, "_process", self._start())  # a plain assignment is refused in play

    def _start(self) -> "subprocess.Popen[bytes]":
        words, folder = self._words, self._folder
        # As in a shell, a bare name is looked up in PATH, and only a path in the folder.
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
        assert process.stdin
        widen_pipe(process.stdin)  # so that sending a line does not block
        return process

    def exchange(self, lines: Iterable[bytes | memoryview], max_bytes: int) -> bytes:
        """Send lines, and return the line that answers them, cut off at `max_bytes`."""
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):  # a program that has ended may still have written an answer
            self._process.stdin.writelines(lines)
            self._process.stdin.flush()
        while line := self._process.stdout.readline(max_bytes):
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
        """Close the program's input, and kill it if it has not exited after `seconds`."""
        assert self._process.stdin and self._process.stdout
        with suppress(OSError, subprocess.TimeoutExpired):
            self._process.stdin.close()
            self._process.wait(seconds)
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()
