"""The decorators that compile kernels with numba, and the cache of the compiled code.

Importing numba takes a third of a second. Modules that a bot's file imports therefore import kernel
modules inside their functions.
"""

import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import config, njit
from numba.core.caching import FunctionCache
from numba.cpython.unsafe.numbers import trailing_zeros

from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import cache_folder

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
_PATTERNS = ("**/*kernels.py", "game/*.py", "solver/*.py", "support/arrays.py", "support/jit.py")
KERNEL_SOURCES = sorted({path for pattern in _PATTERNS for path in _PACKAGE.glob(pattern)})
_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in KERNEL_SOURCES))

lowest_bit: Callable[[int], int] = trailing_zeros

# Casting an argument to int64 stops numba from compiling a version for each literal or int width.
plain_int = cast(Callable[[Any], int], np.int64)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """numba's cache on disk, changed to treat any error as a cache miss."""

    def load_overload(self, *arguments: Any) -> Any:
        return load_or_miss(FunctionCache.load_overload, self, *arguments)

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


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
def _kernel_folder() -> str:
    """numba's cache setting. If it is unset and the package is read-only, our cache folder."""
    with suppress(OSError):
        beside = Path(__file__).with_name("__pycache__")
        beside.mkdir(exist_ok=True)
        tempfile.TemporaryFile(dir=beside).close()
        return str(config.CACHE_DIR)
    return str(config.CACHE_DIR or cache_folder() / "kernels")


def kernel(function: _Function) -> _Function:
    """Compile a function on its first call, and cache the result on disk if possible."""
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError), caching_in(_kernel_folder()):  # no folder may be writable
        compiled._cache = _KernelCache(function)
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """Compile a function that only kernels call, and inline it into them."""
    unwrapped = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, njit(forceinline=True, **unwrapped, **_OPTIONS)(function))
