"""Array type aliases, read-only arrays, and lists of indices in a form that kernels can read."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.support.errors import InputError, quote

Bools = NDArray[np.bool_]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]

_Scalar = TypeVar("_Scalar", bound=np.generic)


def as_array(values: object, dtype: type[_Scalar], name: str) -> NDArray[_Scalar]:
    """An argument as an array of numbers. `name` is what an error calls the argument."""
    try:
        return np.asarray(values, dtype)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be numbers, not {quote(values)}.") from None


def frozen(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """A copy that can never be made writable, for tables that bots can reach."""
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def read_only(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    view = array.view()
    view.flags.writeable = False
    return view


def with_rows(array: NDArray[_Scalar], rows: Ints, new: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """A copy of `array` with `new` in its `rows`, which must be distinct and sorted."""
    if len(rows) == len(array):
        return new
    changed = array.copy()
    changed[rows] = new
    return changed


class Lists(NamedTuple):
    """Short lists of indices, each padded to a multiple of four so that loops can be unrolled."""

    items: Ints
    first: Ints  # [list]: where it starts in `items`
    goes_on: Ints  # [item]: nonzero if its list continues after its chunk of four


def lists_of(table: Ints, wanted: Bools, if_empty: Ints) -> Lists:
    """The `wanted` entries of each row of `table`, in order, padded with the first of them."""
    lengths = wanted.sum(axis=1)
    chunks = np.maximum(-(-lengths // 4), 1)
    indices = np.arange(4 * chunks.max())
    order = np.argsort(~wanted, axis=1, kind="stable")
    columns = np.take_along_axis(order, np.where(indices < lengths[:, None], indices, 0), axis=1)
    items = np.where(
        lengths[:, None] > 0, np.take_along_axis(table, columns, axis=1), if_empty[:, None]
    )
    used = indices < 4 * chunks[:, None]
    return Lists(
        items=frozen(items[used].astype(np.uint16)),
        first=frozen((4 * (chunks.cumsum() - chunks)).astype(np.uint32)),
        goes_on=frozen((indices + 4 < 4 * chunks[:, None])[used].astype(np.uint8)),
    )


def is_list_like(answer: object) -> bool:
    """True for an iterable of items, but not for text, a mapping or a scalar array."""
    is_single = isinstance(answer, str | Mapping) or getattr(answer, "ndim", 1) == 0
    return isinstance(answer, Iterable) and not is_single


def array_text(answer: Any) -> str:
    """Describe a value that should have been an array, for an error message."""
    array = np.asarray(answer)
    return f"{array.dtype} of shape {array.shape}" if array.ndim else quote(answer)
