"""Names for array types, arrays that nobody can change, and lists as kernels read them."""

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
    """A copy for tables that bots can reach: backed by bytes, it cannot be made writable again."""
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def read_only(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    view = array.view()
    view.flags.writeable = False
    return view


def with_rows(array: NDArray[_Scalar], rows: Ints, new: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """The array with `new` in its `rows`, which are distinct and rising. It is not changed."""
    if len(rows) == len(array):
        return new
    changed = array.copy()
    changed[rows] = new
    return changed


class Lists(NamedTuple):
    """Short lists of indices, padded to whole fours so that a loop can take four at a time."""

    items: Ints
    first: Ints  # [list]
    goes_on: Ints  # [item]: is there more of its list after its four?


def lists_of(table: Ints, wanted: Bools, if_empty: Ints) -> Lists:
    """The `wanted` entries of each row of `table`, in order, padded with the first of them."""
    lengths = wanted.sum(axis=1)
    fours = np.maximum(-(-lengths // 4), 1)
    places = np.arange(4 * fours.max())
    order = np.argsort(~wanted, axis=1, kind="stable")
    columns = np.take_along_axis(order, np.where(places < lengths[:, None], places, 0), axis=1)
    items = np.where(
        lengths[:, None] > 0, np.take_along_axis(table, columns, axis=1), if_empty[:, None]
    )
    used = places < 4 * fours[:, None]
    return Lists(
        items=frozen(items[used].astype(np.uint16)),
        first=frozen((4 * (fours.cumsum() - fours)).astype(np.uint32)),
        goes_on=frozen((places + 4 < 4 * fours[:, None])[used].astype(np.uint8)),
    )


def is_list_like(answer: object) -> bool:
    """Is it a series of items? A mapping is not: its keys alone would be another hold."""
    is_single = isinstance(answer, str | Mapping) or getattr(answer, "ndim", 1) == 0
    return isinstance(answer, Iterable) and not is_single


def array_text(answer: Any) -> str:
    """What should have been an array, in a few words."""
    array = np.asarray(answer)
    return f"{array.dtype} of shape {array.shape}" if array.ndim else quote(answer)
