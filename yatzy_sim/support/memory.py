"""How much more memory this process may use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

# For each version of control groups: its folder, its file of the limit, and its key for the memory
# that cannot be given back.
_VERSIONS = {
    "": ("", "memory.max", "anon"),
    "memory": ("memory", "memory.limit_in_bytes", "total_rss"),
}


def free_memory(root: Path = Path("/")) -> int:
    """The bytes that are free on the machine, or in this process's container if that is less."""
    return int(min([psutil.virtual_memory().available, *_free_in_groups(root)]))


def _free_in_groups(root: Path) -> Iterator[int]:
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller in _VERSIONS:
            mount, limit, used = _VERSIONS[controller]
            for folder in (Path(group), *Path(group).parents):
                files = root / "sys/fs/cgroup" / mount / folder.relative_to("/")
                with suppress(OSError, ValueError, KeyError):  # no such group here, or no limit
                    lines = (files / "memory.stat").read_text().splitlines()
                    yield int((files / limit).read_text()) - int(dict(map(str.split, lines))[used])
