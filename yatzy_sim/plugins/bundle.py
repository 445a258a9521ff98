"""Moving a bot to another folder: that of a run's copy, or one on a machine of a cluster.

A `Layout` says where the bot's folders lie in relation to each other. A `Bundle` lays its files out
in the same way under a new root, so that every relative path in the bot's code still works.
"""

import os
import posixpath
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.sources import Source
from yatzy_sim.support.errors import quote
from yatzy_sim.support.paths import follow, relative_path

_MOST_LEVELS_UP = 32


@dataclass(frozen=True)
class Layout:
    """A bot's folders, as paths from the nearest folder that holds them all."""

    folder: str
    working_folder: str
    import_path: list[str]

    @staticmethod
    def of(entrant: Entrant, modules: Iterable[str]) -> "Layout":
        """The layout of a bot that has imported these of its files."""
        folder, working = entrant.source.folder, entrant.source.working_folder or Path.cwd()
        code = [follow(folder, name) for name in modules]
        roots = [root for root in entrant.import_path if any(root in one.parents for one in code)]
        on_drive = [path for path in (folder, working, *roots) if path.anchor == working.anchor]
        top = Path(os.path.commonpath(on_drive))
        ways = [relative_path(top, path) for path in (folder, working, *roots)]
        return Layout(ways[0], ways[1], ways[2:])

    def place(self, name: str) -> str:
        """Where one of the bot's files lies. `name` is the way to it from the bot's folder."""
        return posixpath.normpath(name if is_full_way(name) else f"{self.folder}/{name}")

    def way_from_working_folder(self, name: str) -> str:
        """The way to one of the bot's files from the folder in which the bot was started."""
        places = self.place(name), self.working_folder
        if places[0].startswith("~") != places[1].startswith("~"):
            return places[0]  # no way leads into or out of the home folder without naming it
        return posixpath.relpath(*(_under("/" + "_/" * _MOST_LEVELS_UP, one) for one in places))


def is_full_way(way: str) -> bool:
    """True if a way starts at a root, a drive or the home folder, on any system."""
    return bool(re.match("/|[A-Za-z]:/|~(/|$)", way))


def _under(root: str, place: str) -> str:
    """A place as a path under a root. A drive becomes a folder."""
    return posixpath.normpath(root + re.sub("^([A-Za-z]):", r"\1", place).lstrip("/"))


class Bundle:
    """A bot's files under a new root. A path that would lead out of it raises `ValueError`."""

    def __init__(self, layout: Layout, names: Iterable[str], root: Path) -> None:
        """Create the bot's folders. `names` are all the files and paths that it will hold."""
        self._layout, self._root = layout, root.resolve()
        places = list(map(layout.place, names))
        levels_up = max((f"{place}/".count("../") for place in places), default=0)
        self._top = "_/" * min(levels_up, _MOST_LEVELS_UP)
        for place in (*places, *layout.import_path):
            self._placed(place)  # so that a wrong one is refused before anything is written
        for folder in (layout.folder, layout.working_folder):
            self._placed(folder).mkdir(parents=True, exist_ok=True)

    def path(self, name: str) -> Path:
        return self._placed(self._layout.place(name))

    def add(self, name: str, content: bytes | Path | None) -> None:
        """Add a file. With None, the bot writes that file itself, so only its folder is made."""
        (path := self.path(name)).parent.mkdir(parents=True, exist_ok=True)
        if content is not None:
            path.write_bytes(content) if isinstance(content, bytes) else shutil.copy(content, path)
            path.chmod(0o700)  # it may be a program

    def holding(self, source: Source) -> Source:
        """The source, to be loaded from this bundle."""
        layout = self._layout
        return replace(
            source,
            folder=self._placed(layout.folder),
            working_folder=self._placed(layout.working_folder),
            import_path=tuple(map(self._placed, layout.import_path)),
        )

    def _placed(self, place: str) -> Path:
        path = Path(os.path.normpath(self._root / _under(self._top, place)))
        if "\0" in place or not path.is_relative_to(self._root):
            raise ValueError(f"the path {quote(place)} leads outside its copy")
        return path
