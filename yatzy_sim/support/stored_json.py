"""Reading and writing the JSON files that describe a run, a tuning or a game of the page."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import atomic_file, writing_to
from yatzy_sim.support.paths import short_path
from yatzy_sim.support.version import VERSION

_Stored = TypeVar("_Stored")


@dataclass
class _Versioned:
    format_version: int = 1


def read_json(
    path: Path,
    kind: type[_Stored],
    newest_format: int,
    prepare: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> _Stored:
    """Read a file as the dataclass `kind`, and check the type of every value.

    A file in a format after `newest_format` is refused. `prepare` may change the content first.
    """
    try:
        content = json.loads(path.read_bytes())
        if (found := msgspec.convert(content, _Versioned).format_version) > newest_format:
            raise InputError(
                f"{path} is in format {found}, and this yatzy-sim ({VERSION}) reads up to format "
                f"{newest_format}. Upgrade yatzy-sim to open it."
            )
        return msgspec.convert(prepare(content), kind)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except KeyError as error:  # as a migration raises it
        raise InputError(f"{path} is damaged: it lacks the key {error}.") from None
    except (
        ValueError,
        TypeError,
        AttributeError,
        RecursionError,
        msgspec.ValidationError,
    ) as error:
        raise InputError(f"{path} is damaged: {error}.") from None


def write_json(path: Path, content: dict[str, Any]) -> None:
    """Write a file whole or not at all."""
    text = json.dumps(content, indent=2, default=short_path)
    with writing_to(path.parent), atomic_file(path) as file:
        file.write(text.encode() + b"\n")
