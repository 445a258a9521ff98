"""Writing a page from one of the templates beside this file."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from yatzy_sim.support.files import atomic_file, writing_to

_TEMPLATES = Environment(
    loader=PackageLoader("yatzy_sim.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


def write_page(path: Path, template: str, **content: object) -> Path:
    page = (
        _TEMPLATES.get_template(f"{template}.html.jinja").render(content).encode(errors="replace")
    )
    with writing_to(path):
        path.parent.mkdir(exist_ok=True)
        with atomic_file(path) as file:
            file.write(page + _signature(path, page))
    return path


def is_written_page(path: Path) -> bool:
    """True if `write_page` wrote this file, and nobody has renamed or edited it since."""
    with suppress(OSError):
        page, separator, rest = path.read_bytes().rpartition(b"\n<!--")
        return separator + rest == _signature(path, page)
    return False


def _signature(path: Path, page: bytes) -> bytes:
    return b"\n<!-- Written by yatzy-sim: %08x -->\n" % zlib.crc32(os.fsencode(path.name) + page)
