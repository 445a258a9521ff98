"""The copies of its bots that a run keeps: choosing their files, storing and restoring them.

A run copies only what a bot's author has declared: the Python files that the bot imports, the files
that its `Path` parameters name, and a program's files. Of any other file it keeps only a hash. Each
file is stored as `RUN/bots/HASH`, so equal files are stored once.
"""

import hashlib
import re
import subprocess
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from yatzy_sim.plugins.bundle import Bundle, Layout, is_full_way
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.files import file_digest
from yatzy_sim.plugins.sources import BotFile, BuiltIn, Command, Installed
from yatzy_sim.store.records import MANIFEST, EntrantRecord, StoredBot
from yatzy_sim.support.errors import InputError, quote
from yatzy_sim.support.files import atomic_file, remove_if_empty, temporary_folder, writing_to
from yatzy_sim.support.paths import follow, relative_path, without_home
from yatzy_sim.support.text import listed

BOTS_FOLDER = "bots"
MAX_STORED_BYTES = 100_000_000  # for one bot

HOW_TO_DECLARE = "To have a data file copied, name it in a `Path` parameter."

_HASH = re.compile("[0-9a-f]{64}")


def store_bot(
    run: Path, record: EntrantRecord, entrant: Entrant, modules: Collection[str], *, may_add: bool
) -> StoredBot | None:
    """Copy a bot's declared files into the run. `modules` are the files that it has imported.

    The copies that the record has already are kept. Without `may_add`, it gets no others.
    """
    source = entrant.source
    if source.code is None or not record.files or not (may_add or record.stored):
        return None  # an object cannot be stored, and most built-in bots have no files
    wanted = set(record.stored.files if record.stored else ())
    if may_add:
        wanted |= _shareable(entrant, _declared(entrant, modules) - wanted)
    stored, room = [], MAX_STORED_BYTES
    for name in sorted(record.files, key=lambda name: name not in modules):  # code comes first
        if (digest := record.files[name]) and name in wanted:
            copy, original = run / BOTS_FOLDER / digest, follow(source.folder, name)
            if may_add and file_digest(copy) != digest:
                _store_file(copy, source.modules.get(name, original), room)
            if copy.exists() and (size := copy.stat().st_size) <= room:
                stored.append(name)
                room -= size
    code = [name for name in record.files if name in modules or name.endswith(".py")]
    return StoredBot(
        **vars(Layout.of(entrant, code)),
        class_name=source.class_name,
        paths={key: relative_path(source.folder, path) for key, path in entrant.paths.items()},
        files=stored,
        file=source.file if isinstance(source, BotFile) else None,
        depth=source.depth if isinstance(source, BotFile) else None,
        entry_point=source.entry_point if isinstance(source, Installed) else None,
        command=_relative_words(source, stored) if isinstance(source, Command) else None,
        built_in=source.name if isinstance(source, BuiltIn) else None,
    )


def _declared(entrant: Entrant, modules: Collection[str]) -> set[str]:
    """The names of the files that a bot's author has declared. A folder declares no file."""
    folder = entrant.source.folder
    if isinstance(entrant.source, Command):
        return set(entrant.loaded_files)
    return {*modules, *(relative_path(folder, path) for path in entrant.paths.values())}


def _shareable(entrant: Entrant, names: Iterable[str]) -> set[str]:
    """Those of a bot's files that are not private. For a link, its target must pass too.

    A file is private if it is hidden, if Git ignores it, or if the run that the bot comes from has
    only its hash. A program or a contest's submission can share nothing outside its own folder.
    """
    source, paths = entrant.source, {}
    limit = source.folder if isinstance(source, Command) else source.contest_folder
    # An installed bot may well lie in a hidden environment, such as `.venv`.
    working = source.folder if isinstance(source, Installed) else source.working_folder
    way_in = relative_path(working or Path.cwd(), source.folder)
    for name in names:
        path = follow(source.folder, name)
        real = path.resolve()
        parts = f"{way_in}/{name}/{relative_path(source.folder, real)}".split("/")
        is_hidden = any(part.startswith(".") and part.strip(".") for part in parts)
        is_outside = limit is not None and not real.is_relative_to(limit)
        if path.is_file() and not (is_hidden or is_outside or path in entrant.withheld):
            paths[name] = {path.parent.resolve() / path.name, real}
    ignored = set(_ignored_by_git({path for both in paths.values() for path in both}))
    return {name for name, both in paths.items() if ignored.isdisjoint(both)}


def _ignored_by_git(files: Iterable[Path]) -> Iterator[Path]:
    """The files that Git ignores. If Git cannot say, that is every file in a repository."""
    repositories = defaultdict(list)
    for file in files:
        if top := next((up for up in file.parents if (up / ".git").exists()), None):
            repositories[top].append(file)
    for top, inside in repositories.items():
        by_name = {bytes(Path("./", file.relative_to(top))): file for file in inside}
        try:
            asked = subprocess.run(
                ["git", "-C", top, "check-ignore", "--stdin", "-z"],
                input=b"\0".join(by_name),
                capture_output=True,
            )
        except OSError:
            yield from inside
            continue
        has_answered, named = asked.returncode in (0, 1), set(asked.stdout.split(b"\0"))
        yield from (file for name, file in by_name.items() if name in named or not has_answered)


def _store_file(copy: Path, original: Path | bytes, room: int) -> None:
    """Store a file under its hash, unless it is too large or has changed since it was hashed."""
    fits = isinstance(original, bytes) or (original.is_file() and original.stat().st_size <= room)
    if fits and (content := _with_hash(copy.name, original)) is not None:
        with writing_to(run := copy.parents[1]):
            copy.parent.mkdir(exist_ok=True)
            with atomic_file(copy, drafts=run) as file:
                file.write(content)


def _with_hash(digest: str, file: Path | bytes) -> bytes | None:
    """A file's content if it has this hash, as it is or with LF in place of CRLF; or else None."""
    with suppress(OSError):
        content = file if isinstance(file, bytes) else file.read_bytes()
        for version in (content, content.replace(b"\r\n", b"\n")):
            if hashlib.sha256(version).hexdigest() == digest:
                return version
    return None


def _relative_words(source: Command, stored: list[str]) -> list[str]:
    """A program's command, with a relative path for each stored file that has an absolute one."""
    names = {word: relative_path(source.folder, source.folder / word) for word in source.words}
    return [
        f"./{names[word]}"
        if Path(word).is_absolute() and names[word] in stored
        else without_home(word)
        for word in source.words
    ]


def copies_note(records: Iterable[EntrantRecord], kind: str) -> str:
    """A line that says which of the bots' files a run or a league has copied, and which not."""
    copied, hashed = dict[str, None](), dict[str, None]()
    for record in records:
        for name, digest in record.files.items():
            if record.stored and digest:
                way = name if is_full_way(name) else record.stored.way_from_working_folder(name)
                (copied if name in record.stored.files else hashed)[way] = None
    sentences = [f"The {kind} has a copy of {listed(copied)}."] if copied else []
    if hashed:
        sentences += [
            f"{'It' if copied else f'The {kind}'} has only a hash of {listed(hashed)}.",
            HOW_TO_DECLARE,
            "Hidden files, and files that Git ignores, are never copied.",
        ]
    return " ".join(sentences)


def copy_stored_files(source: Path, target: Path) -> None:
    """Add the stored files of one run to those of another."""
    for path in _stored_files(source):
        _store_file(target / BOTS_FOLDER / path.name, path, MAX_STORED_BYTES)


def remove_unused(run: Path, records: Iterable[EntrantRecord]) -> None:
    """Delete the stored files that no bot uses any more, such as those of a replaced bot."""
    used = {one.files.get(name) for one in records if one.stored for name in one.stored.files}
    for path in _stored_files(run):
        if path.name not in used:
            with suppress(OSError):
                path.unlink()
    remove_if_empty(run / BOTS_FOLDER)


def _stored_files(run: Path) -> list[Path]:
    return [path for path in (run / BOTS_FOLDER).glob("*") if _HASH.fullmatch(path.name)]


def is_in_place(record: EntrantRecord) -> bool:
    """True if a stored bot's `argument` still names its original files, and none has changed."""
    return "@" not in (record.argument or "") and all(
        _original(record, name, [Path.cwd()]) for name, digest in record.files.items() if digest
    )


def argument_in(run: Path, record: EntrantRecord) -> str | None:
    """What names a run's bot on a command line: its stored copy, if the original has changed.

    A bot that has failed keeps its own name, so that it can be mended.
    """
    if record.stored and not record.failure and not is_in_place(record):
        return f"{run}@{record.name}"
    return record.argument


def _original(record: EntrantRecord, name: str, working_folders: Iterable[Path]) -> Path | None:
    """A bot's own file, if it is unchanged and the bot was started in one of these folders."""
    assert record.stored
    place = record.stored.place(name)
    way = place if place.startswith("~/") else record.stored.way_from_working_folder(name)
    if record.stored.working_folder.startswith("~"):  # other places start above the home folder
        working_folders = [*working_folders, *follow(Path(), "~").parents]
    paths = (follow(folder, way) for folder in working_folders)
    return next((path for path in paths if file_digest(path) == record.files[name]), None)


def restore(run: Path, record: EntrantRecord) -> Bundle:
    """Lay a stored bot's files out in a temporary folder, which lasts until Python exits.

    A file of which the run has only a hash is taken from where it was, if it is unchanged.
    """
    stored = record.stored
    assert stored
    root, problems = temporary_folder("yatzy-sim-"), []
    # The run may have been made here or in a folder around it. Format 3 has the folder's full path.
    working_folders = [Path.cwd(), *run.resolve().parents, Path(stored.working_folder)]
    try:
        with writing_to(root):
            contest_folder = "../" * min(stored.depth or 0, 999) + "."
            ways = [*stored.paths.values(), contest_folder]
            bundle = Bundle(stored, [*record.files, *ways], root)
            for name, digest in record.files.items():
                if digest and not _HASH.fullmatch(digest):
                    raise ValueError(f"{quote(digest)} is no hash")
                content: bytes | Path | None = None
                if digest and name in stored.files:
                    content = _with_hash(digest, run / BOTS_FOLDER / digest)
                elif digest:
                    content = _original(record, name, working_folders)
                bundle.add(name, content)
                if digest and content is None:
                    problems.append(_why_missing(run, record, name))
            if stored.file is not None and stored.file not in record.files:
                raise ValueError("it names no file to load")
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{run / MANIFEST} is damaged at {record.name}: {error}.") from None
    if problems:
        more = " There are more." if problems[5:] else ""
        raise InputError(f"{record.name} cannot be restored. {' '.join(problems[:5])}{more}")
    return bundle


def _why_missing(run: Path, record: EntrantRecord, name: str) -> str:
    assert record.stored
    if name not in record.stored.files:
        return f"Its file {name} is not stored in the run, and is gone or has changed."
    copy = run / BOTS_FOLDER / str(record.files[name])
    return (
        f"Its stored {name} is {'damaged' if copy.exists() else 'missing'}: {copy}. If you have "
        "the original, continue the run with it, which stores it again."
    )
