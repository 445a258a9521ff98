"""A bot that is a program: named as `exec:COMMAND`, or by a folder that has a command file."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from yatzy_sim.bots.parameters import Value
from yatzy_sim.bots.programs.program import Program
from yatzy_sim.bots.strategy import Bot
from yatzy_sim.plugins.authors_files import MAX_FILES, file_digest, files_under, name_from
from yatzy_sim.plugins.description import LoadedBot, describe
from yatzy_sim.plugins.file_watcher import FileWatcher
from yatzy_sim.plugins.sources import Source
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text_files import read_text

EXEC = "exec:"
COMMAND_FILE = "command.txt"

_TYPESET_QUOTES = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''")


@dataclass(frozen=True, kw_only=True)
class Command(Source):
    """The words that start a program in the folder."""

    words: tuple[str, ...]

    def __str__(self) -> str:
        return shlex.join(self.words)

    def classes(self, watcher: FileWatcher) -> list[type[Bot]]:
        return [Program]

    @property
    def code(self) -> str:
        return EXEC + str(self)

    def create(self, classes: list[type[Bot]], values: Mapping[str, Value]) -> Bot:
        return Program(self.words, self.folder)


def command_file(folder: Path) -> Path | None:
    """The file in which a folder names its command, in any letter case and with or without .txt."""
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []  # noqa: PTH112, PTH208
    wanted = (name for name in names if name.lower() in (COMMAND_FILE, Path(COMMAND_FILE).stem))
    return next((folder / name for name in wanted if (folder / name).is_file()), None)


def program_of_command(command: str) -> LoadedBot:
    """A program that starts in the working folder. Its files are those that the command names."""
    words, folder = _words(command, f"{EXEC}{command}"), Path.cwd()
    files = [folder / word for word in words if os.path.isfile(word)]  # noqa: PTH113
    return _loaded(Path(files[-1] if files else words[0]).stem, folder, words, files)


def program_in_folder(file: Path) -> LoadedBot:
    """The program of a command file. It starts in that folder, and owns the files there."""
    lines = [line.strip() for line in read_text(file).translate(_TYPESET_QUOTES).split("\n")]
    commands = [line for line in lines if line and not line.startswith("#")]
    if len(commands) != 1:
        raise InputError(
            f"{file} must have one command, such as `node bot.js`, not {len(commands)}."
        )
    folder = file.parent.resolve()
    files = list(
        islice((one for one in files_under(folder) if one.suffix != ".log"), MAX_FILES + 1)
    )
    if len(files) > MAX_FILES:
        raise InputError(f"{file.parent} holds more than {MAX_FILES:,} files.")
    return _loaded(folder.name, folder, _words(commands[0].removeprefix(EXEC), str(file)), files)


def _words(command: str, where: str) -> tuple[str, ...]:
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise InputError(f"Cannot read the command of {where}: {str(error).lower()}.") from None
    if not words or not words[0]:
        raise InputError(f'{where} names no program. Write it as in "{EXEC}node bot.js".')
    return tuple(words)


def _loaded(name: str, folder: Path, words: tuple[str, ...], files: list[Path]) -> LoadedBot:
    source = Command(folder=folder, words=words)
    description = replace(describe(Program), name=name, summary=f"The program `{source}`.")
    digests = {name_from(folder, file): file_digest(file) for file in files}
    return LoadedBot(description, source, {key: one for key, one in digests.items() if one})
