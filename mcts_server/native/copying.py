"""Copies that compiled code cannot make by itself."""

from typing import Any

from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.unsafe.ndarray import to_fixed_tuple as to_fixed_tuple


@intrinsic
def copy_into(typing: Any, struct: Any, buffer: Any) -> Any:
    """Copy a struct into an array of as many words, and return the struct that is now there."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = context.make_array(buffer)(context, builder, values[1])
        cgutils.raw_memcpy(builder, words.data, values[0], words.nitems, 8)
        return builder.bitcast(words.data, values[0].type)

    return struct(struct, buffer), generate
