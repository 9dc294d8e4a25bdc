"""A vector of floats for compiled code, which lives in registers and has + - * /.

With it, code that reads as if for one state of a duel solves `LANES` states at once. LLVM splits
the vector to suit the processor; no operation is fused, so every processor gets the same bits.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_PLACE = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(f"Lanes{LANES}")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define(function: Callable[[Any, Any], Any], instruction: str) -> None:
    def typer(left: Any, right: Any) -> Any:
        return _LANES if left == right == _LANES else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values)

    type_callable(function)(lambda context: typer)
    lower_builtin(function, _LanesType, _LanesType)(lower)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [at])


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(_pointer(context, builder, kind, array, at), vector.as_pointer())


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """A number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), values[0], _PLACE(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_PLACE, LANES)(None))

    return _LANES(types.float64), generate


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """`array.flat[at : at + LANES]`, of floats or unsigned numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = builder.load(_vector_at(context, builder, array, *values), align=1)
        return vector if array.dtype == types.float64 else builder.uitofp(vector, _VECTOR)

    return _LANES(array, types.int64), generate


@intrinsic
def store(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """`array.flat[at : at + LANES] = lanes`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _vector_at(context, builder, array, *values[:2]), align=1)
        return context.get_dummy_value()

    return types.none(array, types.int64, _LANES), generate


@intrinsic
def if_above(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then if left > right else otherwise`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return _LANES(_LANES, _LANES, _LANES, _LANES), generate


@intrinsic
def any_above(typing: Any, left: Any, right: Any) -> Any:
    """Whether `left > right` in some lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_LANES, _LANES), generate
