"""Vector (SIMD) operations on sixteen float32 values, which are called lanes.

The solver plans sixteen turns at once, one in each lane: neighbouring upper totals, neighbouring
targets, or different games. LLVM compiles each operation to what the CPU has, such as one AVX-512
instruction or four NEON ones. Each rounds exactly as its scalar form does.

Kernels call the names at the end of this file. The functions above them are numba intrinsics.
"""

from collections.abc import Callable
from typing import Any, NewType

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

from yatzy_sim.support.arrays import Floats

WIDTH = 16

Lanes = NewType("Lanes", object)

_INT = ir.IntType(32)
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


def _flags(builder: Any, bits: Any) -> Any:
    return builder.bitcast(
        builder.trunc(bits, ir.IntType(WIDTH)), ir.VectorType(ir.IntType(1), WIDTH)
    )


def _call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(get_or_insert_function(builder.module, kind, f"llvm.{name}"), args)


def _load(typing: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, args), align=4)

    return _LANES(array, row), emit


def _store(typing: Any, array: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _row_address(context, builder, signature, args), align=4)

    return types.void(array, row, lanes), emit


def _load_some(typing: Any, array: Any, first: Any, wanted: Any, otherwise: Any) -> Any:
    """Lane i is `array.flat[first + i]` if bit i of `wanted` is set. Nothing else is read."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        start = builder.gep(data, [context.cast(builder, args[1], signature.args[1], types.intp)])
        address, flags = builder.bitcast(start, _VECTOR.as_pointer()), _flags(builder, args[2])
        return _call(builder, "masked.load.v16f32.p0", _VECTOR, address, _INT(4), flags, args[3])

    return _LANES(array, first, wanted, otherwise), emit


def _where(typing: Any, wanted: Any, then: Any, otherwise: Any) -> Any:
    """Lane i comes from `then` if bit i of `wanted` is set, and from `otherwise` if not."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(_flags(builder, args[0]), args[1], args[2])

    return _LANES(wanted, then, otherwise), emit


def _fold(builder: Any, lanes: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine the lanes in pairs, until each has the result of all."""
    for distance in (8, 4, 2, 1):
        across = ir.VectorType(_INT, WIDTH)([lane ^ distance for lane in range(WIDTH)])
        lanes = combine(lanes, builder.shuffle_vector(lanes, lanes, across))
    return lanes


def _total(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(_fold(builder, args[0], builder.fadd), _INT(0))

    return types.float32(lanes), emit


def _greatest(typing: Any, lanes: Any) -> Any:
    """The greatest value, and a bit for each lane that has it. No lane may be NaN."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        top = _fold(
            builder, args[0], lambda a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a)
        )
        bits = builder.bitcast(builder.fcmp_ordered("==", args[0], top), ir.IntType(WIDTH))
        found = builder.extract_element(top, _INT(0)), builder.zext(bits, ir.IntType(64))
        return context.make_tuple(builder, signature.return_type, found)

    return types.Tuple([types.float32, types.int64])(lanes), emit


def _broadcast(typing: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = context.cast(builder, args[0], signature.args[0], types.float32)
        first = builder.insert_element(_VECTOR(None), value, _INT(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT, WIDTH)(None))

    return _LANES(number), emit


def _add(typing: Any, a: Any, b: Any) -> Any:
    return _LANES(a, b), lambda context, builder, signature, args: builder.fadd(*args)


def _multiply(typing: Any, a: Any, b: Any) -> Any:
    return _LANES(a, b), lambda context, builder, signature, args: builder.fmul(*args)


def _divide(typing: Any, a: Any, b: Any) -> Any:
    return _LANES(a, b), lambda context, builder, signature, args: builder.fdiv(*args)


def _if_greater(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """In each lane: `then if a > b else otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], args[1]), args[2], args[3])

    return _LANES(a, b, then, otherwise), emit


load: Callable[[Floats, Any], Lanes] = intrinsic(_load)
store: Callable[[Floats, Any, Lanes], None] = intrinsic(_store)
load_some: Callable[[Floats, Any, Any, Lanes], Lanes] = intrinsic(_load_some)
where: Callable[[Any, Lanes, Lanes], Lanes] = intrinsic(_where)
greatest: Callable[[Lanes], tuple[float, int]] = intrinsic(_greatest)
total: Callable[[Lanes], float] = intrinsic(_total)
broadcast: Callable[[Any], Lanes] = intrinsic(_broadcast)
add: Callable[[Lanes, Lanes], Lanes] = intrinsic(_add)
multiply: Callable[[Lanes, Lanes], Lanes] = intrinsic(_multiply)
divide: Callable[[Lanes, Lanes], Lanes] = intrinsic(_divide)
if_greater: Callable[[Lanes, Lanes, Lanes, Lanes], Lanes] = intrinsic(_if_greater)
