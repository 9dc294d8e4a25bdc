"""A `Struct` as compiled code sees it: one pointer, to a block of 8-byte words.

Nothing in it is reference-counted, so calls cost next to nothing and threads never contend.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

from mcts_server.native.fingerprint import digest

_WORD = ir.IntType(64)


class StructType(types.Type):
    """A pointer to 8-byte words. A number or a struct takes one; an array, its offset and shape."""

    def __init__(self, fields: tuple[tuple[str, Any], ...]) -> None:
        self.fields: dict[str, tuple[int, Any]] = {}  # each one's first word, and its type
        self.size = 0  # in words
        for name, kind in fields:
            self.fields[name] = self.size, kind
            self.size += 1 + getattr(kind, "ndim", 0)
        super().__init__(f"Struct#{digest(repr((type(self).__name__, fields)).encode())}")


register_model(StructType)(models.OpaqueModel)


@unbox(StructType)
def _unbox(struct: StructType, value: Any, c: Any) -> Any:
    """Take a struct, or from a bare entry point its address, which is quicker."""
    builder, api = c.builder, c.pyapi
    pointer = cgutils.alloca_once_value(builder, cgutils.voidptr_t(None))
    bare = builder.icmp_unsigned("==", api.get_type(value), api.get_c_object("PyLong_Type"))
    with builder.if_else(bare) as (then, otherwise):
        with then:
            builder.store(api.long_as_voidptr(value), pointer)
        with otherwise:
            address = api.object_getattr_string(value, "_address")
            with builder.if_then(cgutils.is_not_null(builder, address), likely=True):
                builder.store(api.long_as_voidptr(address), pointer)
                api.decref(address)
    found = builder.load(pointer)
    return NativeValue(found, is_error=cgutils.is_null(builder, found))


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return struct.fields[name][1] if name in struct.fields else None


def _slot(builder: Any, pointer: Any, at: int, kind: Any = _WORD) -> Any:
    return builder.bitcast(builder.gep(pointer, [_WORD(8 * at)]), kind.as_pointer())


@lower_getattr_generic(StructType)
def _get(context: Any, builder: Any, struct: StructType, pointer: Any, name: str) -> Any:
    def fixed(at: int, kind: Any = _WORD) -> Any:
        """A word that never changes, so that LLVM may keep it in a register."""
        word = builder.load(_slot(builder, pointer, at, kind))
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word

    at, kind = struct.fields[name]
    if isinstance(kind, StructType):
        return fixed(at, cgutils.voidptr_t)
    if not isinstance(kind, types.Array):
        return context.unpack_value(
            builder, kind, _slot(builder, pointer, at, context.get_data_type(kind))
        )
    array = context.make_array(kind)(context, builder)
    itemsize = _WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    shape = [fixed(at + 1 + axis) for axis in range(kind.ndim)]
    strides = [itemsize]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.inttoptr(
        builder.add(builder.ptrtoint(pointer, _WORD), fixed(at)), array.data.type
    )
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=None
    )
    return imputils.impl_ret_untracked(context, builder, kind, array._getvalue())


@lower_setattr_generic(StructType)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    at, kind = signature.args[0].fields[name]
    if isinstance(kind, StructType | types.Array):
        raise TypeError(f"field {name!r} cannot be replaced; assign to {name}[:] instead")
    value = context.cast(builder, arguments[1], signature.args[1], kind)
    slot = _slot(builder, arguments[0], at, context.get_data_type(kind))
    context.pack_value(builder, kind, value, slot)
