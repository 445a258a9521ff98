"""Reading how a bot is named: `name[:key=value,...]`, `file.py[:Class][:key=value,...]`,
`exec:COMMAND` or a program's folder, each with an optional `label=` in front.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from yatzy_sim.plugins.programs import EXEC, command_file
from yatzy_sim.support.errors import InputError, quote

_FILE_END = re.compile(r"\.py(?=:|$)", re.IGNORECASE)
_LIKE_A_FILE = re.compile(r"(?:[A-Za-z]:(?=[\\/]))?[^:]*\.py(?=:|$)", re.IGNORECASE)


class Spec(NamedTuple):
    """A bot as it is named on a command line."""

    label: str | None
    name: str | None  # there is a name, a file or a command
    file: str | None
    class_name: str | None
    settings: dict[str, str]
    command: str | None = None


def read_spec(text: str) -> Spec:
    label, rest = None, text.strip()
    is_path = _existing_file(rest) or command_file(Path(rest))
    if not is_path and (labelled := re.fullmatch(r"([^=:]*)=(.*)", rest, re.DOTALL)):
        label, rest = labelled[1].strip(), labelled[2].strip()
    if rest.lower().startswith(EXEC):
        return Spec(label, None, None, None, {}, rest[len(EXEC) :].strip())
    if command_file(Path(rest)):
        return Spec(label, rest, None, None, {})
    looks = _LIKE_A_FILE.match(rest)
    file = _existing_file(rest) or (looks[0] if looks else None)
    if file is None:
        name, _, settings = rest.partition(":")
        return Spec(label, name.strip(), None, None, _settings(settings))
    tail = rest[len(file) + 1 :]
    class_name, _, settings = tail.partition(":")
    if class_name.strip().isidentifier():
        return Spec(label, None, file, class_name.strip(), _settings(settings))
    return Spec(label, None, file, None, _settings(tail))


def _existing_file(text: str) -> str | None:
    """The start of the text that is a real file, whose path may then have `=` or `:` in it."""
    starts = (text[: end.end()] for end in _FILE_END.finditer(text))
    return next((start for start in starts if os.path.isfile(start)), None)  # noqa: PTH113


def _settings(text: str) -> dict[str, str]:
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
