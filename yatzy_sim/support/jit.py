"""How kernels are compiled.

Importing numba takes a third of a second, so code that a bot's file imports reaches the kernel
modules through imports inside its functions.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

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


def kernel(function: _Function) -> _Function:
    """Compile on first call, and keep the result on disk where there is room for it."""
    function.__qualname__ += f"_{_STAMP:08x}"
    try:
        return cast(_Function, njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no writable folder
        return cast(_Function, njit(**_OPTIONS)(function))


def inlined(function: _Function) -> _Function:
    """Compile a piece of a kernel, which Python itself never calls."""
    unwrapped = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, njit(forceinline=True, **unwrapped, **_OPTIONS)(function))
