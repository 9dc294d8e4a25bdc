"""Arrays that are never indexed from the end.

numba tests each signed index for being negative, which takes a sixth of the time of code that
mostly looks things up. These arrays are given unsigned indices instead.
"""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model


class ForwardArray(types.Array):
    """The type of one, in compiled code."""

    def __init__(self, dtype: Any, ndim: int) -> None:
        super().__init__(dtype, ndim, "C", name=f"forward array({dtype}, {ndim}d)")

    def __repr__(self) -> str:  # by which a struct, and its code on disk, are named
        return str(self.name)

    @property
    def key(self) -> Any:
        return "forward", super().key


register_model(ForwardArray)(models.ArrayModel)


def _unsigned(context: Any, builder: Any, kind: Any, index: Any) -> tuple[Any, Any]:
    if isinstance(kind, types.BaseTuple):
        parts = zip(kind, cgutils.unpack_tuple(builder, index), strict=True)
        kinds, values = zip(*(_unsigned(context, builder, *part) for part in parts), strict=True)
        kind = types.Tuple(kinds)
        return kind, context.make_tuple(builder, kind, values)
    if isinstance(kind, types.Integer):
        return types.uintp, context.cast(builder, index, kind, types.intp)
    return kind, index


def _define(operation: Any, *more: Any) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, index, *rest = signature.args
        index, value = _unsigned(context, builder, index, values[1])
        plain = signature.return_type(types.Array(array.dtype, array.ndim, "C"), index, *rest)
        return context.get_function(operation, plain)(builder, [values[0], value, *values[2:]])

    for index in types.Integer, types.BaseTuple:
        lower_builtin(operation, ForwardArray, index, *more)(lower)


_define(operator.getitem)
_define(operator.setitem, types.Any)
