"""How kernels are compiled.

Importing numba takes a third of a second, so code that a bot's file imports reaches the kernel
modules through imports inside its functions.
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
        "debug a function of yours, call its .py_func or take its @njit away."
    )

_Function = TypeVar("_Function", bound=Callable[..., Any])

# No fastmath: sums keep their order, so every CPU breaks ties alike. No runtime (`_nrt`): kernels
# allocate nothing, and so pay for no reference counts.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}

# numba notices a change only in a kernel's own file, not in the kernels that it calls nor in the
# constants and types that it freezes. Kernels take all those from these files.
_PACKAGE = Path(__file__).parents[1]
_FROZEN = ("**/*kernels.py", "game/*.py", "solver/*.py", "support/arrays.py", "support/jit.py")
KERNEL_SOURCES = sorted({path for pattern in _FROZEN for path in _PACKAGE.glob(pattern)})
_STAMP = zlib.crc32(b"".join(path.read_bytes() for path in KERNEL_SOURCES))

lowest_bit: Callable[[int], int] = trailing_zeros

# numba compiles a kernel anew for each literal and each width of integer that it is called with.
plain_int = cast(Callable[[Any], int], np.int64)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """numba's cache on disk, in which an error is a miss."""

    def load_overload(self, *arguments: Any) -> Any:
        return load_or_miss(FunctionCache.load_overload, self, *arguments)

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def load_or_miss(load: Callable[..., Any], cache: Any, *arguments: Any) -> Any:
    """What numba's `load` finds in a cache. A damaged one is emptied, to be written anew."""
    try:
        return load(cache, *arguments)
    except Exception:
        with suppress(OSError):
            cache.flush()
        return None


@contextmanager
def caching_in(folder: Path | str) -> Iterator[None]:
    """Have numba put the caches that are opened meanwhile in `folder`."""
    usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        yield
    finally:
        config.CACHE_DIR = usual


@cache
def _kernel_folder() -> str:
    """Where kernels are cached: as numba is told, else beside their source, else in our cache."""
    with suppress(OSError):
        beside = Path(__file__).with_name("__pycache__")
        beside.mkdir(exist_ok=True)
        tempfile.TemporaryFile(dir=beside).close()
        return str(config.CACHE_DIR)
    return str(config.CACHE_DIR or cache_folder() / "kernels")


def kernel(function: _Function) -> _Function:
    """Compile on first call, and keep the result on disk where there is room for it."""
    function.__qualname__ += f"_{_STAMP:08x}"
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError), caching_in(_kernel_folder()):  # no folder may be writable
        compiled._cache = _KernelCache(function)
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """Compile a piece of a kernel, which Python itself never calls."""
    unwrapped = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, njit(forceinline=True, **unwrapped, **_OPTIONS)(function))
