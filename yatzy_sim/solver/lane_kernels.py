"""Sixteen float32 values as one vector: the only explicit vector code in the package.

The operations are LLVM's portable ones, which it splits into whatever a CPU has: one AVX-512
instruction, or four SSE or NEON ones. Each rounds exactly as its scalar form does.
"""

from collections.abc import Callable
from typing import Any, NewType

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from yatzy_sim.support.arrays import Floats

WIDTH = 16

Lanes = NewType("Lanes", object)

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_LANES = type("LanesType", (types.Type,), {"__module__": __name__})("Lanes")
LanesType = type(_LANES)  # numba's cache pickles it by this name
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def lane_rows(rows: int) -> Floats:
    """A [rows, WIDTH] array for `load` and `store`, each row on a cache line of its own."""
    memory = np.zeros((rows + 1) * WIDTH, np.float32)
    skip = -memory.ctypes.data % (4 * WIDTH) // 4
    return memory[skip : skip + rows * WIDTH].reshape(rows, WIDTH)


def _row_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


def _load(typing: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, args), align=4)

    return _LANES(array, row), emit


def _store(typing: Any, array: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _row_address(context, builder, signature, args), align=4)

    return types.void(array, row, lanes), emit


def _spread(typing: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        index = ir.IntType(32)
        value = context.cast(builder, args[0], signature.args[0], types.float32)
        first = builder.insert_element(_VECTOR(None), value, index(0))
        return builder.shuffle_vector(first, first, ir.VectorType(index, WIDTH)(None))

    return _LANES(number), emit


def _add(typing: Any, a: Any, b: Any) -> Any:
    return _LANES(a, b), lambda context, builder, signature, args: builder.fadd(*args)


def _divide(typing: Any, a: Any, b: Any) -> Any:
    return _LANES(a, b), lambda context, builder, signature, args: builder.fdiv(*args)


def _if_greater(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], args[1]), args[2], args[3])

    return _LANES(a, b, then, otherwise), emit


load: Callable[[Floats, Any], Lanes] = intrinsic(_load)
store: Callable[[Floats, Any, Lanes], None] = intrinsic(_store)
spread: Callable[[Any], Lanes] = intrinsic(_spread)
add: Callable[[Lanes, Lanes], Lanes] = intrinsic(_add)
divide: Callable[[Lanes, Lanes], Lanes] = intrinsic(_divide)
if_greater: Callable[[Lanes, Lanes, Lanes, Lanes], Lanes] = intrinsic(_if_greater)
