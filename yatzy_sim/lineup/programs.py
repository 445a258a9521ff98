"""Entering a program, from its command or from its folder."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path

from yatzy_sim.players.program import Program
from yatzy_sim.plugins.entrant import Entrant, describe
from yatzy_sim.plugins.files import MAX_FILES, file_digest, files_under
from yatzy_sim.plugins.sources import COMMAND_FILE, EXEC, Command, Source
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import read_text
from yatzy_sim.support.paths import relative_path
from yatzy_sim.support.system import split_command

_LOGS_AND_CHARTS = (".log", ".png", ".svg")  # these are no part of a program
_TYPESET_QUOTES = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''")


def command_file(folder: Path) -> Path | None:
    """A folder's command.txt, in any letter case and with or without .txt; or None."""
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []  # noqa: PTH112, PTH208
    wanted = (name for name in names if name.lower() in (COMMAND_FILE, Path(COMMAND_FILE).stem))
    return next((folder / name for name in wanted if (folder / name).is_file()), None)


def program_of_command(command: str) -> Entrant:
    """A program that starts in the working folder. Its files are those that the command names."""
    words, folder = _words(command, f"{EXEC}{command}"), Path.cwd()
    files = [folder / word for word in words if os.path.isfile(word)]  # noqa: PTH113
    return _loaded(Path(files[-1] if files else words[0]).stem, folder, words, files)


def program_in_folder(file: Path) -> Entrant:
    """The program that a command file names. It starts in that folder, and owns the files there."""
    lines = [line.strip() for line in read_text(file).translate(_TYPESET_QUOTES).split("\n")]
    commands = [line for line in lines if line and not line.startswith("#")]
    if len(commands) != 1:
        raise InputError(
            f"{file} must have one command, such as `node bot.js`, not {len(commands)}."
        )
    folder = file.parent.resolve()
    own = (one for one in files_under(folder) if one.suffix not in _LOGS_AND_CHARTS)
    files = list(islice(own, MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise InputError(f"{file.parent} holds more than {MAX_FILES:,} files.")
    return _loaded(folder.name, folder, _words(commands[0].removeprefix(EXEC), str(file)), files)


def _words(command: str, where: str) -> tuple[str, ...]:
    try:
        words = split_command(command)
    except ValueError as error:
        raise InputError(f"Cannot read the command of {where}: {str(error).lower()}.") from None
    if not words or not words[0]:
        raise InputError(f'{where} names no program. Write it as in "{EXEC}node bot.js".')
    return with_home(words)


def with_home(words: Iterable[str]) -> tuple[str, ...]:
    """The words of a command, with the home folder in place of a ~ that starts a path."""
    home = os.path.expanduser("~")  # noqa: PTH111 (Path's own can raise)
    return tuple(re.sub(r"(?<![\w.~/\\])~(?=[/\\]|$)", lambda _: home, word) for word in words)


def _loaded(name: str, folder: Path, words: tuple[str, ...], files: list[Path]) -> Entrant:
    digests = {relative_path(folder, file): file_digest(file) for file in files}
    source = Command(folder=folder, words=words)
    return program_entrant(name, source, {key: one for key, one in digests.items() if one})


def program_entrant(name: str, source: Source, digests: Mapping[str, str]) -> Entrant:
    description = replace(describe(Program), name=name, summary=f"The program `{source}`.")
    return Entrant(description, source, dict(digests))
