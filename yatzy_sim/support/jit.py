"""The decorators that compile kernels with numba, and the cache of the compiled code.

Importing numba takes a third of a second. Modules that a bot's file imports therefore import kernel
modules inside their functions.
"""

import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import config, njit, typeof
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import cache_folder, check_writable

if config.DISABLE_JIT:
    raise InputError(
        "NUMBA_DISABLE_JIT is set, but yatzy-sim's own kernels must be compiled. Unset it, and to "
        "debug a function of yours, call its .py_func or remove its @njit."
    )

_Function = TypeVar("_Function", bound=Callable[..., Any])

# fastmath is off so that every CPU rounds alike and breaks ties alike. numba's runtime (`_nrt`) is
# off because kernels allocate nothing, which saves the cost of reference counting.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}

# numba recompiles a kernel only when its own file changes, and misses changes to imported kernels,
# constants and types. So each kernel's name gets a checksum of every file that it may import from.
_PACKAGE = Path(__file__).parents[1]
_PATTERNS = ("**/*kernels.py", "game/*.py", "solver/**/*.py", "support/arrays.py", "support/jit.py")
KERNEL_SOURCES = sorted({path for pattern in _PATTERNS for path in _PACKAGE.glob(pattern)})
_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in KERNEL_SOURCES))

lowest_bit: Callable[[int], int] = trailing_zeros
zeros_in_front: Callable[[int], int] = leading_zeros

# Casting an argument to int64 stops numba from compiling a version for each literal or int width.
plain_int = cast(Callable[[Any], int], np.int64)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """numba's cache on disk, changed so that errors are misses, and only one process compiles."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._lock_file = Path(self.cache_path, f"{function.__module__}.{function.__name__}.lock")
        self._locks = ExitStack()

    def load_overload(self, *arguments: Any) -> Any:
        # numba's own method first sets up the whole compiler, which takes a fifth of a second.
        load = partial(load_or_miss, FunctionCache._load_overload, self, *arguments)
        if loaded := load():
            return loaded
        from filelock import FileLock

        with suppress(OSError):  # it may have been compiled while this process waited
            self._locks.enter_context(FileLock(self._lock_file))
        return load()

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)

    def unlocking_after(self, load_or_compile: Callable[[Any], Any], signature: Any) -> Any:
        with global_compiler_lock, self._locks:
            return load_or_compile(signature)


def load_or_miss(load: Callable[..., Any], cache: Any, *arguments: Any) -> Any:
    """Call numba's `load`. If the cache is damaged, empty it and return None."""
    try:
        return load(cache, *arguments)
    except Exception:
        with suppress(OSError):
            cache.flush()
        return None


@contextmanager
def caching_in(folder: Path | str) -> Iterator[None]:
    """Make numba use `folder` for the caches that are opened inside this context."""
    usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        yield
    finally:
        config.CACHE_DIR = usual


@cache
def _kernel_folder() -> str | None:
    """The first writable place for compiled code: numba's setting, the package, or our cache."""
    beside = Path(__file__).with_name("__pycache__")
    for folder in filter(None, (config.CACHE_DIR, beside, cache_folder() / "kernels")):
        with suppress(InputError):
            check_writable(Path(folder))
            return "" if folder is beside else str(folder)
    return None


def kernel(function: _Function) -> _Function:
    """Compile a function on its first call, and cache the result on disk if possible."""
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    compiled = njit(**_OPTIONS)(function)
    if (folder := _kernel_folder()) is not None:
        with suppress(RuntimeError), caching_in(folder):  # numba may find no folder all the same
            compiled._cache = _KernelCache(function)
            compiled.compile = partial(compiled._cache.unlocking_after, compiled.compile)
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """Compile a function that only kernels call, and inline it into them."""
    unwrapped = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, njit(forceinline=True, **unwrapped, **_OPTIONS)(function))


def bound(compiled: Any, *first: object) -> Callable[..., Any]:
    """A kernel with its `first` arguments, whose other arguments must always have the same types.

    It skips numba's check of the types, which takes ten times as long as a move in one game.
    """
    call: Callable[..., Any] | None = None

    def run(*arguments: object) -> Any:
        nonlocal call
        if not call:
            call = partial(compiled.compile(tuple(map(typeof, first + arguments))), *first)
        return call(*arguments)

    return run
