"""A vector of floats for compiled code, which lives in registers and has + - * /.

With it, code that reads as if for one number works on `LANES` at once. LLVM splits the vector to
suit the processor; no operation is fused, so every processor gets the same bits. A vector has
single precision if it comes from single-precision numbers, and otherwise double.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
_PLACE = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, number: Any) -> None:
        self.single = number == types.float32
        super().__init__(f"Lanes({'float32' if self.single else 'float64'})")

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.FloatType() if self.single else ir.DoubleType(), LANES)


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _define(function: Callable[[Any, Any], Any], instruction: str) -> None:
    def typer(left: Any, right: Any) -> Any:
        return left if isinstance(left, _Lanes) and left == right else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values)

    type_callable(function)(lambda context: typer)
    lower_builtin(function, _Lanes, _Lanes)(lower)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    pointer = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(pointer, vector.as_pointer())


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """A number in every lane."""
    lanes = _Lanes(number)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(lanes.vector(None), values[0], _PLACE(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_PLACE, LANES)(None))

    return lanes(types.float32 if lanes.single else types.float64), generate


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """`array.flat[at : at + LANES]`, of floats or unsigned numbers."""
    lanes, floats = _Lanes(array.dtype), isinstance(array.dtype, types.Float)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = builder.load(_vector_at(context, builder, array, *values), align=1)
        return vector if floats else builder.uitofp(vector, lanes.vector)

    return lanes(array, types.int64), generate


@intrinsic
def store(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """`array.flat[at : at + LANES] = lanes`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _vector_at(context, builder, array, *values[:2]), align=1)
        return context.get_dummy_value()

    return types.none(array, types.int64, _Lanes(array.dtype)), generate


@intrinsic
def if_above(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then if left > right else otherwise`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return then(left, left, then, then), generate


@intrinsic
def any_above(typing: Any, left: Any, right: Any) -> Any:
    """Whether `left > right` in some lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(left, left), generate
