"""A set-up packed with its bots' files, for a machine that has only this package."""

import pickle
import shutil
import tempfile
import threading
import weakref
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from yatzy_sim.harness.context import Setup
from yatzy_sim.harness.process import LocalWorkers
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.sources import Installed, PluginFile
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text import size_text

MAX_PAYLOAD_BYTES = 1_000_000_000


def pack(setup: Setup, timeout: float) -> bytes:
    paths = [_files_of(entrant) for entrant in setup.entrants]
    distinct = {path for files in paths for path in files.values()}
    if (size := sum(path.stat().st_size for path in distinct)) > MAX_PAYLOAD_BYTES:
        raise InputError(
            f"The bots' files take {size_text(size)}, and at most "
            f"{size_text(MAX_PAYLOAD_BYTES)} can be sent to a cluster."
        )
    content = {path: path.read_bytes() for path in distinct}  # pickled once, however often named
    files = [{name: content[path] for name, path in named.items()} for named in paths]
    return pickle.dumps((setup, timeout, files))


class Payload:
    """Unpacks itself on first use, and clears up when the cluster lets go of it."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed
        self._lock = threading.Lock()
        self._ready: LocalWorkers | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Payload, (self._packed,)

    def opened(self) -> LocalWorkers:
        with self._lock:
            self._ready = self._ready or self._unpack()
        return self._ready

    def _unpack(self) -> LocalWorkers:
        setup, timeout, files = pickle.loads(self._packed)
        home = Path(tempfile.mkdtemp(prefix="yatzy-sim-bots-"))
        weakref.finalize(self, shutil.rmtree, home, ignore_errors=True)
        entrants = tuple(
            _moved(entrant, files[place], home / str(place))
            for place, entrant in enumerate(setup.entrants)
        )
        workers = LocalWorkers(Setup.prepare(setup.rules, setup.seed, entrants), timeout)
        weakref.finalize(self, workers.close)
        return workers


def run_job(payload: Payload, order: bytes) -> Any:
    """Run a job as a local executor would: a user's bot still gets a process and a time limit."""
    job, party, arguments = pickle.loads(order)
    return payload.opened().call(job, party, *arguments)


def _files_of(entrant: Entrant) -> dict[str, Path]:
    """By where they go. A plugin file's code is in its source already."""
    files = {
        f"data/{key}/{Path(str(entrant.values[key])).name}/{name}": path
        for key, named in entrant.data_files().items()
        for name, path in named.items()
    }
    if isinstance(entrant.source, Installed):
        files |= {f"code/{name}": path for name, path in entrant.source.files().items()}
    return files


def _moved(entrant: Entrant, files: Mapping[str, bytes], home: Path) -> Entrant:
    source = entrant.source
    if isinstance(source, PluginFile):
        files = {**files, **{f"code/{name}": text for name, text in source.sources.items()}}
        source = replace(source, folder=home / "code")
    elif isinstance(source, Installed):
        source = replace(source, root=home / "code")
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content)
    paths = {
        key: home / "data" / key / value.name
        for key, value in entrant.values.items()
        if isinstance(value, Path)
    }
    return replace(entrant, source=source, moved=paths)
