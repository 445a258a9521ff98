"""Writing paths for storing and showing, so that a shared result names nobody's home folder."""

import os
import re
from pathlib import Path


def relative_path(folder: Path, path: Path) -> str:
    """The way from a folder to a path, with forward slashes. Links are not followed.

    A way that would lead into the home folder from outside starts with "~" instead.
    """
    folder, path = full_path(folder), full_path(path)
    if (home := _home_around(path)) and not folder.is_relative_to(home):
        return Path("~", path.relative_to(home)).as_posix()
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def follow(folder: Path, way: str) -> Path:
    """Where a way from `relative_path` leads."""
    return full_path(folder / (os.path.expanduser(way) if f"{way}/".startswith("~/") else way))  # noqa: PTH111


def full_path(path: Path) -> Path:
    """An absolute path with no "..". Unlike `Path.resolve`, this does not follow links."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def short_path(path: str | os.PathLike[str]) -> str:
    """A path that can be typed in the working folder. A full one is made relative, or gets a ~."""
    if not Path(path).is_absolute():
        return path if isinstance(path, str) else Path(path).as_posix()
    path = Path(path)
    is_near = full_path(path).is_relative_to(Path.cwd())
    return relative_path(Path.cwd() if is_near or not _home_around(path) else Path("/"), path)


def without_home(text: str) -> str:
    """A text with ~ for the home folder, wherever a path starts with that."""
    return _with_ways(text, {_home(): "~"}) if _home().name else text


def with_relative_paths(text: str, *folders: Path, working: Path | None = None) -> str:
    """A message whose paths in the working folder, or in or beside `folders`, start from there."""
    working = working or Path.cwd()
    near = [working, *(one for folder in folders for one in (folder, folder.parent))]
    return without_home(_with_ways(text, {one: relative_path(working, one) for one in near}))


def _with_ways(text: str, ways: dict[Path, str]) -> str:
    """Replace each folder in a text with the way to it, the deepest folder first."""
    for folder in sorted((one for one in ways if one.name), key=lambda one: -len(one.parts)):
        # On Windows a path may have either kind of slash, and an error's message doubles them.
        spelling = r"[\\/]+".join(map(re.escape, folder.as_posix().split("/")))
        pattern, way = rf"(?<![\w.~/\\]){spelling}", ways[folder].replace("\\", r"\\")
        text = re.sub(rf"{pattern}[\\/]+", "" if way == "." else f"{way}/", text)
        text = re.sub(rf"{pattern}(?![\w-]|\.\w)", way, text)
    return text


def _home() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111 (Path's own can raise)


def _home_around(path: Path) -> Path | None:
    """The home folder, if the path is in it. It may be known by a link, or by its real path."""
    homes = (home for home in (_home(), _home().resolve()) if home.name)
    return next((home for home in homes if path.is_relative_to(home)), None)
