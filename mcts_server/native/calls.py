"""Calling compiled code by its address.

Every struct looks the same to the processor, so one compiled search can call any simulator.
"""

from functools import cache
from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic


def address_of(compilation: Any) -> int:
    """Where a compilation from `specialise` lives, for `call`."""
    return _linked(compilation.library, compilation.fndesc.llvm_func_name)


@cache
def _linked(library: Any, name: str) -> int:
    return int(library.get_pointer_to_function(name))


@intrinsic
def call(typing: Any, address: Any, result: Any, arguments: Any) -> Any:
    """Call the compiled function at `address` with a tuple of arguments, passing on its exception.

    What it returns is stored in the array `result`. A struct may be given by its address.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, list(arguments)
        prototype = convention.get_function_type(result.dtype, kinds)
        flat = context.get_arg_packer(kinds).as_arguments(
            builder, cgutils.unpack_tuple(builder, values[2])
        )
        target = context.make_array(result)(context, builder, values[1]).data
        exception = cgutils.alloca_once(builder, prototype.args[1].pointee)
        function = builder.inttoptr(values[0], prototype.as_pointer())
        code = builder.call(
            function, [builder.bitcast(target, prototype.args[0]), exception, *flat]
        )
        status = convention._get_return_status(builder, code, builder.load(exception))
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(address, result, arguments), generate
