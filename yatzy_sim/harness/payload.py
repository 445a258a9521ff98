"""A set-up packed with its bots' files, for a machine that has only this package."""

import os
import pickle
import shutil
import sys
import tempfile
import threading
import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from yatzy_sim.harness.context import Setup
from yatzy_sim.harness.local import LocalWorkers
from yatzy_sim.plugins.authors_files import Files, is_authors, name_from
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.launchers import surroundings
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.numbers import job_count
from yatzy_sim.support.text import size_text

MAX_PAYLOAD_BYTES = 1_000_000_000


def pack(setup: Setup, timeout: float, used: Sequence[Files]) -> bytes:
    """The set-up, with the files that each entrant is known to have `used`."""
    modules: dict[Path, bytes] = {}
    paths: set[Path] = set()
    for entrant, files in zip(setup.entrants, used, strict=True):
        paths |= {_path(entrant, name) for name in files}
        modules |= {_path(entrant, name): text for name, text in entrant.source.modules.items()}
    paths = {path for path in paths - modules.keys() if path.is_file()}
    if (size := sum(path.stat().st_size for path in paths)) > MAX_PAYLOAD_BYTES:
        raise InputError(
            f"The bots' files take {size_text(size)}, and at most "
            f"{size_text(MAX_PAYLOAD_BYTES)} can be sent to a cluster."
        )
    content = {path: path.read_bytes() for path in paths} | modules
    folders = [
        folder for folder in (Path(entry).absolute() for entry in sys.path) if is_authors(folder)
    ]
    return pickle.dumps((setup, timeout, content, Path.cwd(), folders))


class Payload:
    """Unpacks itself on first use, and clears up when the cluster lets go of it."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed
        self._lock = threading.Lock()
        self._workers: LocalWorkers | None = None
        self._mirror = Path()

    def __reduce__(self) -> tuple[Any, ...]:
        return Payload, (self._packed,)

    def run(self, order: bytes) -> tuple[Any, list[Files]]:
        """Run a job as the sender's machine would, and also say what its bots have read."""
        job, party, arguments = pickle.loads(order)
        with self._lock:
            workers = self._workers = self._workers or self._unpack()
        result = workers.call(job, party, *arguments)
        return result, [self._as_at_home(workers, place) for place in party]

    def _unpack(self) -> LocalWorkers:
        """Lay the files out in a mirror of the sender's disk, so that they find each other."""
        setup, timeout, content, working_folder, folders = pickle.loads(self._packed)
        self._mirror = Path(tempfile.mkdtemp(prefix="yatzy-sim-bots-")).resolve()
        weakref.finalize(self, shutil.rmtree, self._mirror, ignore_errors=True)
        for folder in (working_folder, *(path.parent for path in content)):
            self._mirrored(folder).mkdir(parents=True, exist_ok=True)
        for path, data in content.items():
            self._mirrored(path).write_bytes(data)
            self._mirrored(path).chmod(0o700)  # it may be a program
        usual = surroundings()
        start_in = usual._replace(
            folder=str(self._mirrored(working_folder)),
            path=[
                *(str(self._mirrored(folder)) for folder in folders),
                *map(os.path.abspath, usual.path),
            ],
        )
        entrants = [self._moved(entrant, working_folder) for entrant in setup.entrants]
        setup = Setup.prepare(setup.rules, setup.seed, entrants, priced=setup.optimum is not None)
        workers = LocalWorkers(setup, timeout, job_count(None), start_in)
        weakref.finalize(self, workers.close)
        return workers

    def _mirrored(self, path: Path) -> Path:
        return self._mirror / path.relative_to(path.anchor)

    def _moved(self, entrant: Entrant, working_folder: Path) -> Entrant:
        located = {
            key: self._mirrored(Path(os.path.normpath(working_folder / path)))
            for key, path in {**entrant.values, **entrant.located}.items()
            if isinstance(path, Path)
        }
        source = replace(entrant.source, folder=self._mirrored(entrant.source.folder))
        return replace(entrant.with_source(source), located=located)

    def _as_at_home(self, workers: LocalWorkers, place: int) -> Files:
        """An entrant's files, with those outside the mirror named as the sender would name them."""
        entrant, named = workers.setup.entrants[place], {}
        for name, digest in dict(workers.files[place]).items():
            path = _path(entrant, name)
            inside = path if path.is_relative_to(self._mirror) else self._mirrored(path)
            named[name_from(entrant.source.folder, inside)] = digest
        return named


def run_job(payload: Payload, order: bytes) -> tuple[Any, list[Files]]:
    return payload.run(order)


def _path(entrant: Entrant, name: str) -> Path:
    return Path(os.path.normpath(entrant.source.folder / name))
