"""Getting a card's table: from memory, from the cache, or by solving, but never by surprise."""

import shutil
import threading
from collections import OrderedDict
from pathlib import Path

from yatzy_sim.game.rules import Rules
from yatzy_sim.solver.cache import (
    LARGE_BYTES,
    MAX_FREE_BOXES,
    is_within,
    read_values,
    table_bytes,
    table_path,
    write_values,
)
from yatzy_sim.solver.errors import NoTableError
from yatzy_sim.solver.induction import compute_values
from yatzy_sim.solver.value_table import ValueTable
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import atomic_file, cache_folder, clear_drafts, writing_to
from yatzy_sim.support.log import log
from yatzy_sim.support.numbers import job_count
from yatzy_sim.support.text import command_line, size_text

MAX_TABLE_BYTES = 8_000_000_000  # an int32 can index it

_KEPT_IN_MEMORY = 4

_lock = threading.Lock()
_loaded: OrderedDict[Path, ValueTable] = OrderedDict()


def table_for(
    rules: Rules, *, force: bool = False, allow_large: bool = False, jobs: int | None = None
) -> ValueTable:
    path = table_path(rules)
    with _lock:
        if force or path not in _loaded:
            _check_reach(rules)
            clear_drafts(path.parent)
            values = None if force else read_values(rules)
            _loaded[path] = (
                _build(rules, allow_large, job_count(jobs))
                if values is None
                else ValueTable(rules, values)
            )
        _loaded.move_to_end(path)
        if len(_loaded) > _KEPT_IN_MEMORY:
            _loaded.popitem(last=False)
        return _loaded[path]


def table_if_any(rules: Rules, otherwise: str = "", jobs: int | None = None) -> ValueTable | None:
    """The table, for work that can do without it. If it must, say `otherwise`, and why."""
    try:
        return table_for(rules, jobs=jobs)
    except NoTableError as error:
        if otherwise:
            log.warning(f"{otherwise} {error}")
        return None


def _check_reach(rules: Rules) -> None:
    if not is_within(rules, MAX_TABLE_BYTES):
        size = table_bytes(rules)
        raise NoTableError(
            f"{rules.name} is beyond the solver: it has {len(rules.boxes)} boxes and its table "
            f"would take {size_text(size)}, and the limits are {MAX_FREE_BOXES} boxes and "
            f"{size_text(MAX_TABLE_BYTES)}. Bots that need no table can still play it."
        )


def _build(rules: Rules, allow_large: bool, jobs: int) -> ValueTable:
    size = table_bytes(rules)
    if size > LARGE_BYTES:
        if not allow_large:
            raise NoTableError(
                f"The optimal table for {rules.name} takes {size_text(size)}, so it is built only "
                f"on request. Run: {command_line('solve', '--rules', rules.source)}"
            )
        log.info(f"The table takes {size_text(size)}, in memory and in {cache_folder()}.")
        _check_room(size)

    values, seconds = compute_values(rules, jobs)
    try:
        write_values(rules, values)
    except OSError as error:
        log.warning(
            f"Cannot keep the table in {cache_folder()} ({error.strerror}); going on without."
        )
        return ValueTable(rules, values, seconds)
    if size <= LARGE_BYTES:
        return ValueTable(rules, values, seconds)
    del values  # before the file is mapped, or the table would be in memory twice
    if (mapped := read_values(rules)) is None:
        raise InputError(f"{table_path(rules)} changed just after it was written. Solve again.")
    return ValueTable(rules, mapped, seconds)


def _check_room(size: int) -> None:
    """Refuse a table that the disk or memory cannot hold, before minutes are spent on it."""
    from yatzy_sim.support.memory import free_memory

    folder = cache_folder()
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_file(folder / "writable"):
            pass
        (folder / "writable").unlink(missing_ok=True)
    for place, free in (
        (
            f"on the disk of {folder} (set YATZY_SIM_CACHE to use another)",
            shutil.disk_usage(folder).free,
        ),
        ("in memory", free_memory()),
    ):
        if free < size * 1.1:
            raise InputError(
                f"The table needs {size_text(size * 1.1)}, "
                f"but only {size_text(free)} is free {place}."
            )
