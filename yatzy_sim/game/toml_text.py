"""Reading a small TOML file as people really type and save it."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text_files import read_text

# What a word processor makes of quotes, spaces and hyphens.
_TYPESET = str.maketrans("\u201c\u201d\u201e\u2018\u2019\u00a0\u2013\u2212", '"""\'\' --')
_BARE_NAME = re.compile(r"[^\W\d][\w -]*\w")


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    with suppress(ValueError, RecursionError):
        return tomllib.loads(text)
    try:
        return tomllib.loads("\n".join(map(_mended, text.split("\n"))))
    except (ValueError, RecursionError) as error:
        at = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        line = text.split("\n")[int(at[1]) - 1].strip()[:80] if at else ""
        raise InputError(f"{path} is not valid TOML: {error}{line and f': {line}'}") from None


def _mended(line: str) -> str:
    """Slips with only one reading: True for true, and a name with spaces that lacks its quotes."""
    line = re.sub(r"(?i)=\s*(true|false)\b", lambda word: word[0].lower(), line.translate(_TYPESET))
    if keys := re.match(r"\s*\[?([^\"'#=\[\]]+)[]=]", line):
        quoted = _BARE_NAME.sub(lambda name: f'"{name[0]}"', keys[1])
        return line[: keys.start(1)] + quoted + line[keys.end(1) :]
    return line
