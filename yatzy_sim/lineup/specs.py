"""Reading the text that names a bot.

It has one of these forms, each with an optional `label=` in front: `name[:key=value,...]`,
`file.py[:Class][:key=value,...]`, `RUN@NAME[:key=value,...]`, `exec:COMMAND`, or the folder of
a program.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from yatzy_sim.lineup.programs import command_file
from yatzy_sim.plugins.sources import EXEC
from yatzy_sim.store.league_file import LEAGUE_FILE
from yatzy_sim.store.records import MANIFEST
from yatzy_sim.support.errors import InputError, quote

_FILE_END = re.compile(r"\.py(?=:|$)", re.IGNORECASE)
_LIKE_A_FILE = re.compile(r"(?:[A-Za-z]:(?=[\\/]))?[^:]*\.py(?=:|$)", re.IGNORECASE)


class Spec(NamedTuple):
    """The parts of a text that names a bot."""

    label: str | None
    name: str | None  # exactly one of name, file and command is set
    file: str | None
    class_name: str | None
    settings: dict[str, str]
    command: str | None = None
    run: str | None = None  # the folder of a run; `name` is then all that follows the @


def read_spec(text: str) -> Spec:
    label, rest = None, text.strip()
    is_path = _existing_file(rest) or command_file(Path(rest)) or _run_in(rest)
    if not is_path and (labelled := re.fullmatch(r"([^=:]*)=(.*)", rest, re.DOTALL)):
        label, rest = labelled[1].strip(), labelled[2].strip()
    if rest.lower().startswith(EXEC):
        return Spec(label, None, None, None, {}, rest[len(EXEC) :].strip())
    if command_file(Path(rest)):
        return Spec(label, rest, None, None, {})
    if not _existing_file(rest) and (run := _run_in(rest)):
        return Spec(label, rest[len(run) + 1 :].strip(), None, None, {}, run=run)
    looks = _LIKE_A_FILE.match(rest)
    file = _existing_file(rest) or (looks[0] if looks else None)
    if file is None:
        name, _, settings = rest.partition(":")
        return Spec(label, name.strip(), None, None, read_settings(settings))
    tail = rest[len(file) + 1 :]
    class_name, _, settings = tail.partition(":")
    if class_name.strip().isidentifier():
        return Spec(label, None, file, class_name.strip(), read_settings(settings))
    return Spec(label, None, file, None, read_settings(tail))


def _existing_file(text: str) -> str | None:
    """The start of the text, if that is a real file. Its path may then contain `=` or `:`."""
    starts = (text[: end.end()] for end in _FILE_END.finditer(text))
    return next((start for start in starts if os.path.isfile(start)), None)  # noqa: PTH113


def _run_in(text: str) -> str | None:
    """The start of the text, if that is the folder of a run or a league and an @ follows it."""
    starts = (text[: at.start()] for at in re.finditer("@", text) if at.start())
    files = ((start, Path(start, name)) for start in starts for name in (MANIFEST, LEAGUE_FILE))
    found = (start for start, file in files if os.path.isfile(os.path.expanduser(file)))  # noqa: PTH111, PTH113
    return next(found, None)


def read_settings(text: str) -> dict[str, str]:
    settings: dict[str, str] = {}
    # A comma belongs to a value unless a `key=` follows it.
    for setting in re.split(r",(?=\s*[\w -]+=)", text) if text.strip() else ():
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"Cannot read the parameter {quote(setting)}. Write it as key=value.")
        if key.strip() in settings:
            raise InputError(f"The parameter {key.strip()} is given twice.")
        settings[key.strip()] = value
    return settings
