"""Calls from compiled code into Python."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def call_python(typing: Any, function: Any, argument: Any) -> Any:
    """Call the Python function whose `id` is `function`, with an integer and for an integer.

    The caller holds the GIL and keeps the function alive. An exception passes on unchanged.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        api = context.get_python_api(builder)
        boxed = api.long_from_longlong(values[1])
        prototype = ir.FunctionType(api.pyobj, [api.pyobj, api.pyobj])
        call = cgutils.get_or_insert_function(builder.module, prototype, "PyObject_CallOneArg")
        result = builder.call(call, [builder.inttoptr(values[0], api.pyobj), boxed])
        api.decref(boxed)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
            context.call_conv.return_exc(builder)
        number = api.long_as_longlong(result)
        api.decref(result)
        return number

    return types.int64(types.int64, types.int64), generate
