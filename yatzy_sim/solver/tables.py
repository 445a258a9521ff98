"""Solving a rule set's tables by backward induction, and keeping them in the cache on disk."""

import mmap
import shutil
import struct
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import rules_arguments
from yatzy_sim.game.state import Standing
from yatzy_sim.solver.columns.states import MAX_STATES, state_index, states_by_turn
from yatzy_sim.solver.columns.table import ColumnTable
from yatzy_sim.solver.goals.duel import Duel
from yatzy_sim.solver.goals.goal_kernels import follow_optimal_play
from yatzy_sim.solver.goals.planning import TargetTable
from yatzy_sim.solver.goals.target_kernels import new_links, solve_chances
from yatzy_sim.solver.layout import (
    LARGE_BYTES,
    MAX_FREE_BOXES,
    VALUE_BYTES,
    blank_chances,
    blank_values,
    bytes_by_turns,
    filled_sets,
    is_within,
    lay_out,
    lay_out_targets,
    table_bytes,
)
from yatzy_sim.solver.plan_kernels import new_workspace, solve_states
from yatzy_sim.solver.value_table import ValueTable
from yatzy_sim.solver.values import Values
from yatzy_sim.support.arguments import job_count
from yatzy_sim.support.arrays import Floats, Ints, read_only
from yatzy_sim.support.errors import InputError, NoTableError
from yatzy_sim.support.files import atomic_file, cache_folder, check_writable, clear_drafts
from yatzy_sim.support.runtime import log, progress_bar
from yatzy_sim.support.system import free_memory
from yatzy_sim.support.text import command_line, size_text

MAX_TABLE_BYTES = 8_000_000_000  # an int32 can index it

_KEPT_IN_MEMORY = 6
_SHARE_OF_MEMORY = 0.9  # of what is free, that solving for two players may take

_Table = TypeVar("_Table")

_locks: dict[Path, threading.Lock] = {}
_loaded: dict[Path, Any] = {}  # the least recently used first

# Sets of boxes for each task: few enough to balance the cores and react to Ctrl-C quickly, and
# enough to hide Python's overhead.
_SETS_A_TASK, _TARGET_SETS_A_TASK = 256, 4
_STATES_A_TASK = 4_096  # with columns

_BONUS_SCALE = 4096  # a chance is stored as so many more points, which float32 does not round away

TABLE_FORMAT = 1  # raise it when the layout or the meaning of the values changes

_HEADER = struct.Struct("<32sII24x")  # the rules' digest, the format, the values' CRC-32


class _Recipe(NamedTuple):
    """How to build a table, and how to describe it in messages."""

    title: str
    size: int
    compute: Callable[[int], tuple[Floats, float]]  # its argument is the number of cores
    options: tuple[str, ...] = ()  # the options of `yatzy-sim solve` that build it


def table_for(
    rules: Rules, *, force: bool = False, allow_large: bool = False, jobs: int | None = None
) -> ValueTable | ColumnTable:
    """The optimal table: from memory, else from the cache on disk, else newly solved."""

    def load(path: Path) -> ValueTable | ColumnTable:
        if rules.grid:
            size, compute = VALUE_BYTES * _state_count(rules), compute_column_values
        else:
            _check_solvable(rules)
            size, compute = table_bytes(rules), compute_values
        recipe = _Recipe("optimal table", size, partial(compute, rules))
        found = _read_or_build(rules, path, recipe, force, allow_large, jobs)
        return (ColumnTable if rules.grid else ValueTable)(rules, *found)

    return _from_memory(table_path(rules), force, load)


def _plain_table(rules: Rules, jobs: int | None = None) -> ValueTable:
    """The optimal table of rules without a grid."""
    table = table_for(rules, jobs=jobs)
    assert isinstance(table, ValueTable)
    return table


def target_table_for(
    rules: Rules,
    turns: int | None = None,
    *,
    force: bool = False,
    allow_large: bool = False,
    jobs: int | None = None,
) -> TargetTable:
    """The target table for the last `turns` of a game, or by default for the whole game."""
    last = turns or len(rules.boxes)

    def load(path: Path) -> TargetTable:
        rules.check_simple("The solver cannot play for a target on")
        _check_solvable(rules)
        if (size := int(bytes_by_turns(rules)[last])) > MAX_TABLE_BYTES:
            raise NoTableError(
                f"Targets on {rules.name} are beyond the solver: their table would take "
                f"{size_text(size)}, and the limit is {size_text(MAX_TABLE_BYTES)}."
            )
        compute = partial(compute_chances, rules, last)
        recipe = _Recipe("target table", size, compute, ("--target", "300"))
        chances, seconds = _read_or_build(rules, path, recipe, force, allow_large, jobs)
        return TargetTable(rules, last, chances, seconds)

    return _from_memory(table_path(rules, f"targets-{last}"), force, load)


def first_players_share(
    rules: Rules, *, force: bool, allow_large: bool, jobs: int | None
) -> tuple[float, float | None]:
    """The first player's share of the win if two play perfectly, and the seconds of solving."""

    def compute(cores: int) -> tuple[Floats, float]:
        new = Standing(Positions.blank(1), np.zeros(1, np.int64))
        if not (duel := Duel.within(rules, new, new, most_bytes=_SHARE_OF_MEMORY * free_memory())):
            raise NoTableError(
                f"{rules.name} is too large to solve for two players: it needs more than the "
                f"{size_text(free_memory())} of memory that is free. `advise --opponent` solves "
                "its endgames exactly, and estimates the rest."
            )
        if duel.size > LARGE_BYTES:
            if not allow_large:
                raise _not_requested(rules, "two-player table", duel.size, ("--players", "2"))
            log.info(
                f"Solving {rules.name} for two players takes {size_text(duel.size)} of memory."
            )
        with progress_bar(f"Solving {rules.name} for two", duel.shares, "positions") as advance:
            solved = duel.solve(cores, advance)
        return np.array([solved.share], np.float32), solved.seconds

    rules.check_simple("The solver cannot solve two players on")
    _check_solvable(rules)
    path, recipe = table_path(rules, "two-players"), _Recipe("share", VALUE_BYTES, compute)
    (share,), seconds = _read_or_build(rules, path, recipe, force, allow_large, jobs)
    return float(share), seconds


def is_at_hand(rules: Rules, *, for_targets: bool = False) -> bool:
    """True if a table is in the cache, or is small enough to be built without a request."""
    if rules.grid:
        return not for_targets and state_index(rules) is not None
    if not is_within(rules, MAX_TABLE_BYTES):
        return False
    size = bytes_by_turns(rules)[-1] if for_targets else table_bytes(rules)
    kind = f"targets-{len(rules.boxes)}" if for_targets else "table"
    return size <= LARGE_BYTES or table_path(rules, kind).is_file()


def table_if_any(rules: Rules, otherwise: str = "", jobs: int | None = None) -> Values | None:
    """The optimal table, or None if it is too large. Then log `otherwise` and the reason."""
    try:
        return table_for(rules, jobs=jobs)
    except NoTableError as error:
        if otherwise:
            log.warning(f"{otherwise} {error}")
        return None


def _check_solvable(rules: Rules) -> None:
    if not is_within(rules, MAX_TABLE_BYTES):
        size = table_bytes(rules)
        raise NoTableError(
            f"{rules.name} is beyond the solver: it has {len(rules.boxes)} boxes and its table "
            f"would take {size_text(size)}, and the limits are {MAX_FREE_BOXES} boxes and "
            f"{size_text(MAX_TABLE_BYTES)}. {_alternative(rules)}"
        )


def _state_count(rules: Rules) -> int:
    """The number of states of rules with a grid, or an error if there are too many to solve."""
    if not (index := state_index(rules)):
        raise NoTableError(
            f"{rules.name} is beyond the solver: it has {rules.complication}, and more than "
            f"{MAX_STATES:,} states. {_alternative(rules)}"
        )
    return int(index.start[-1])


def _from_memory(path: Path, force: bool, load: Callable[[Path], _Table]) -> _Table:
    with _locks.setdefault(path, threading.Lock()):  # solving one table keeps no other waiting
        table = _loaded.pop(path, None)
        if force or table is None:
            del table  # Windows cannot replace a file that is mapped
            table = load(path)
        _loaded[path] = table
    for oldest in list(_loaded)[:-_KEPT_IN_MEMORY]:
        _loaded.pop(oldest, None)
    return cast(_Table, table)


def _read_or_build(
    rules: Rules, path: Path, recipe: _Recipe, force: bool, allow_large: bool, jobs: int | None
) -> tuple[Floats, float | None]:
    """A table's values, and the seconds that solving took if they were not in the cache."""
    clear_drafts(path.parent)
    size = recipe.size
    if not force and (values := read_values(rules, path, size)) is not None:
        return values, None
    if size > LARGE_BYTES:
        if not allow_large:
            raise _not_requested(rules, recipe.title, size, recipe.options)
        log.info(f"The {recipe.title} takes {size_text(size)}, in memory and in {cache_folder()}.")
        _check_room(size)

    values, seconds = recipe.compute(job_count(jobs))
    try:
        write_values(rules, path, values)
    except OSError as error:
        log.warning(f"Cannot save the table in {cache_folder()} ({error.strerror}). Continuing.")
        return values, seconds
    if size <= LARGE_BYTES:
        return values, seconds
    del values  # before the file is mapped, or the table would be in memory twice
    if (mapped := read_values(rules, path, size)) is None:
        raise InputError(f"{path} changed just after it was written. Solve again.")
    return mapped, seconds


def _not_requested(rules: Rules, title: str, size: int, options: tuple[str, ...]) -> NoTableError:
    return NoTableError(
        f"The {title} for {rules.name} takes {size_text(size)}, so it is built only on request. "
        f"Run: {solve_command(rules, *options)}" + ("" if options else f"\n{_alternative(rules)}")
    )


def _alternative(rules: Rules) -> str:
    return f"The bot `learned` plays nearly as well, by the values from: {learn_command(rules)}"


def solve_command(rules: Rules, *options: str) -> str:
    return command_line("solve", "--rules", rules.source, *options)


def learn_command(rules: Rules) -> str:
    return command_line("learn", *rules_arguments(rules))


def _check_room(size: int) -> None:
    """Refuse a table that the disk or memory cannot hold, before minutes are spent on it."""
    folder = cache_folder()
    check_writable(folder)
    needed = size * 1.1
    on_disk = f"on the disk of {folder} (set YATZY_SIM_CACHE to use another)"
    for where, free in ((on_disk, shutil.disk_usage(folder).free), ("in memory", free_memory())):
        if free < needed:
            raise InputError(
                f"The table needs {size_text(needed)}, but only {size_text(free)} is free {where}."
            )


def turns_backward(rules: Rules) -> Iterator[Ints]:
    """The sets of filled boxes that the last turn starts from, then the one before, and so on."""
    sets = filled_sets(rules)
    turns_played = np.bitwise_count(sets)
    return (sets[turns_played == played] for played in reversed(range(len(rules.boxes))))


def bonus_chances_after(rules: Rules, at: Positions) -> Floats:
    """[row, box]: the chance of the bonus in optimal play after writing there; NaN if not legal."""

    def compute(cores: int) -> tuple[Floats, float]:
        return table.arrays.values + _BONUS_SCALE * bonus_chances(rules, cores), 0

    def load(path: Path) -> ValueTable:
        recipe = _Recipe("table of the bonus", table_bytes(rules), compute)
        return ValueTable(rules, *_read_or_build(rules, path, recipe, False, False, None))

    table = _plain_table(rules)
    with_chances = _from_memory(table_path(rules, "bonus-chances"), False, load)
    with np.errstate(invalid="ignore"):  # an illegal box is worth minus infinity in both
        return (with_chances.box_values(at) - table.box_values(at)) / _BONUS_SCALE


def bonus_chances(rules: Rules, jobs: int) -> Floats:
    """[state]: the chance of the bonus, or of any of its steps, in optimal play."""
    chances: Floats = np.sign(blank_values(rules))
    return _followed(rules, chances, "the bonus", jobs, is_variance=False)


def variances_for(rules: Rules) -> Floats:
    """[state]: the variance of the points to come in optimal play."""

    def compute(cores: int) -> tuple[Floats, float]:
        variances = np.zeros_like(blank_values(rules))
        return _followed(rules, variances, "its variances", cores, is_variance=True), 0

    def load(path: Path) -> ValueTable:
        recipe = _Recipe("table of variances", table_bytes(rules), compute)
        return ValueTable(rules, *_read_or_build(rules, path, recipe, False, False, None))

    return _from_memory(table_path(rules, "variances"), False, load).arrays.values


def _followed(rules: Rules, values: Floats, what: str, jobs: int, *, is_variance: bool) -> Floats:
    """Fill `values` backward from the full cards, as `follow_optimal_play` does."""
    table, lattice = _plain_table(rules, jobs).arrays, hands_of(rules.dice).lattice

    def solve(sets: Ints) -> None:
        spaces = new_workspace(lattice, table), new_workspace(lattice, table)
        follow_optimal_play(rules.scoring, lattice, table, *spaces, sets, is_variance, values)

    title = f"Solving {rules.name} for {what}"
    _solve_layers(title, list(turns_backward(rules)), solve, _SETS_A_TASK, jobs)
    return values


def compute_values(rules: Rules, jobs: int) -> tuple[Floats, float]:
    """The optimal table, and the seconds that solving took."""
    values = blank_values(rules)
    table = lay_out(rules)._replace(values=read_only(values))
    lattice = hands_of(rules.dice).lattice

    def solve(sets: Ints) -> None:
        solve_states(rules.scoring, lattice, table, new_workspace(lattice, table), sets, values)

    layers = list(turns_backward(rules))
    return table.values, _solve_layers(f"Solving {rules.name}", layers, solve, _SETS_A_TASK, jobs)


def compute_column_values(rules: Rules, jobs: int) -> tuple[Floats, float]:
    """The optimal table of rules with a grid, and the seconds that solving took."""
    values, index = np.zeros(_state_count(rules), np.float32), state_index(rules)
    assert index
    solve = partial(ColumnTable(rules, read_only(values)).solve, values=values)
    layers = list(states_by_turn(index))
    return read_only(values), _solve_layers(
        f"Solving {rules.name}", layers, solve, _STATES_A_TASK, jobs
    )


def compute_chances(rules: Rules, turns: int, jobs: int) -> tuple[Floats, float]:
    """The target table of the last `turns`, and the seconds that solving took."""
    chances = blank_chances(rules, turns)
    table, targets = lay_out(rules), lay_out_targets(rules, turns, read_only(chances))
    lattice = hands_of(rules.dice).lattice

    def solve(sets: Ints) -> None:
        scratch = new_workspace(lattice, table), new_links(rules)
        solve_chances(rules.scoring, lattice, table, targets, *scratch, sets, chances)

    title, layers = f"Solving {rules.name} for targets", list(turns_backward(rules))[:turns]
    return targets.chances, _solve_layers(title, layers, solve, _TARGET_SETS_A_TASK, jobs)


def _solve_layers(
    title: str, layers: list[Ints], solve: Callable[[Ints], None], at_once: int, jobs: int
) -> float:
    """Solve the layers in order, each on all threads. Return the seconds, without compiling."""
    with (
        progress_bar(title, sum(map(len, layers)), "cards") as advance,
        ThreadPoolExecutor(jobs) as threads,
    ):
        solve(layers[0][:1])  # compiles or loads the kernels
        started = time.perf_counter()
        for layer in layers:
            tasks = np.array_split(layer, jobs * -(-len(layer) // (jobs * at_once)))
            for sets, _ in zip(tasks, threads.map(solve, tasks), strict=True):
                advance(len(sets))
    return time.perf_counter() - started


def table_path(rules: Rules, kind: str = "table") -> Path:
    return cache_folder() / f"{kind}-{TABLE_FORMAT}-{rules.digest[:24]}.bin"


def read_values(rules: Rules, path: Path, size: int) -> Floats | None:
    try:
        with path.open("rb") as file:
            content = (
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                if size > LARGE_BYTES
                else file.read(_HEADER.size + size + 1)
            )
    except (OSError, ValueError):
        return None
    if len(content) != _HEADER.size + size:
        return None
    values = np.frombuffer(content, np.float32, offset=_HEADER.size)
    return values if content[: _HEADER.size] == _header(rules, values) else None


def write_values(rules: Rules, path: Path, values: Floats) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_file(path) as file:
        file.write(_header(rules, values))
        file.write(values.data)


def _header(rules: Rules, values: Floats) -> bytes:
    return _HEADER.pack(bytes.fromhex(rules.digest), TABLE_FORMAT, zlib.crc32(values.data))
