"""The two tools of all compiled code here: `jit`, and `Struct` to hand it named fields.

A struct crosses into compiled code as one pointer. Nothing in it is reference-counted, so calls
cost next to nothing and threads never contend; and because every struct looks the same to the
machine, one cached search can call the functions of any simulator by address.
"""

import contextlib
from collections.abc import Callable
from functools import cache, partial
from struct import pack_into
from typing import Any, TypeVar, overload

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

from mcts_server.native.cache import Cache, digest, fingerprint

F = TypeVar("F", bound=Callable[..., Any])
_WORD = ir.IntType(64)


@overload
def jit(function: F, /) -> F: ...
@overload
def jit(*, inline: bool = False, **options: Any) -> Callable[[F], F]: ...
def jit(function: Any = None, /, *, inline: bool = False, **options: Any) -> Any:
    """Compile a function with numba on first use. It is cached on disk and holds no GIL."""
    if function is None:
        return partial(jit, inline=inline, **options)
    if function.__closure__:  # closures of one function would otherwise share a linker symbol
        function.__qualname__ += "_" + fingerprint(function)
    settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options
    compiled = numba.njit(forceinline=inline, **settings)(function)
    # Otherwise each constant argument, and each type tried on the way to the last, compiles anew.
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: template([*map(types.unliteral, args)], kws)
    with contextlib.suppress(RuntimeError):  # no source file, or nowhere to write: compile each run
        compiled._cache = Cache(function)
    return compiled


def specialise(function: Any, *arguments: Any) -> Any:
    """numba's compilation of `function` for arguments like these.

    Its `entry_point` checks no types, and so costs a tenth of an ordinary call.
    """
    signature = tuple(getattr(a, "_numba_type_", None) or numba.typeof(a) for a in arguments)
    if signature not in function.overloads:
        function.compile(signature)
    return function.overloads[signature]


class StructType(types.Type):
    """A pointer to 8-byte words. A number or a struct takes one; an array, its offset and shape."""

    def __init__(self, fields: tuple[tuple[str, Any], ...]) -> None:
        self.fields: dict[str, tuple[int, Any]] = {}
        self.format = ""  # of those words, for `struct.pack`
        for name, kind in fields:
            self.fields[name] = len(self.format), kind
            self.format += "d" if kind is types.float64 else "q" * (1 + getattr(kind, "ndim", 0))
        self.size = len(self.format)
        super().__init__(f"Struct#{digest(type(self).__name__, fields)}")


register_model(StructType)(models.OpaqueModel)
_SCALARS = {bool: "b", int: "i", float: "f"}
_NUMBERS = {"b": types.boolean, "i": types.int64, "f": types.float64}


@cache
def _struct_type(names: tuple[str, ...], kinds: tuple[Any, ...], share: bool) -> StructType:
    def typed(name: str, kind: Any) -> Any:
        if kind is None or (isinstance(kind, StructType) and not share):
            raise TypeError(f"field {name!r} must be a number or a numpy array of numbers")
        if hasattr(Struct, name):
            raise TypeError(f"a field cannot be called {name!r}, which every Struct has")
        if isinstance(kind, tuple):
            return types.Array(numba.from_dtype(kind[0]), kind[1], "C")
        return _NUMBERS.get(kind, kind)

    return StructType(
        tuple((name, typed(name, kind)) for name, kind in zip(names, kinds, strict=True))
    )


def field_kind(value: Any) -> Any:
    """What a struct would hold `value` as, or None if it cannot."""
    if kind := _SCALARS.get(type(value)):
        return kind
    if isinstance(value, np.ndarray):
        return None if value.dtype.hasobject else (value.dtype, value.ndim)
    if isinstance(value, np.generic):
        return _SCALARS.get(type(value.item()))
    kind = getattr(value, "_numba_type_", None)
    return kind if isinstance(kind, StructType) else "i" if isinstance(value, int) else None


class Struct:
    """Named numbers and arrays that Python and compiled code both read and write.

    `Struct(time=0.0, alive=np.ones(4, bool))` copies its fields into one block, and is copied,
    compared and hashed by content. `Struct.view(...)` refers to arrays and other structs where
    they are. Numbers can be assigned; arrays are changed in place.
    """

    __slots__ = ("_address", "_arrays", "_numba_type_", "_shared", "words")
    words: np.ndarray

    def __init__(self, _share: bool = False, /, **fields: Any) -> None:
        kinds = [*map(field_kind, fields.values())]
        layout = _struct_type(tuple(fields), tuple(kinds), _share)
        size = layout.size
        if not _share:
            size += sum(-(-v.nbytes // 8) for v in fields.values() if isinstance(v, np.ndarray))
        arrays: dict[str, Any] = {}
        shared: dict[str, Any] = {}
        self._adopt(layout, np.zeros(size, np.int64), arrays, shared)
        header, free = [], 8 * layout.size
        for (name, value), kind in zip(fields.items(), kinds, strict=True):
            if type(kind) is str:
                header.append(int(value) if kind == "b" else value)
            elif type(kind) is not tuple:
                shared[name] = value
                header.append(value._address)
            elif _share:
                shared[name] = value = np.ascontiguousarray(value)
                header += value.ctypes.data - self._address, *value.shape
            else:
                arrays[name] = value.shape, value.dtype, free
                np.ndarray(value.shape, value.dtype, self.words, free)[...] = value
                header += free, *value.shape
                free += -(-value.nbytes // 8) * 8
        pack_into(layout.format, self.words.data, 0, *header)

    def _adopt(self, layout: StructType, words: np.ndarray, arrays: Any, shared: Any) -> "Struct":
        values = (words.ctypes.data, arrays, layout, shared, words)
        for name, value in zip(Struct.__slots__, values, strict=True):
            object.__setattr__(self, name, value)
        return self

    @classmethod
    def view(cls, **fields: Any) -> "Struct":
        """A struct that shares these arrays and structs with their owner."""
        return cls(True, **fields)

    def fields(self) -> dict[str, Any]:
        """Every field, by name."""
        return {name: getattr(self, name) for name in self._numba_type_.fields}

    def copy(self) -> "Struct":
        """A struct with the same content. A view's copy still shares its arrays."""
        if self._shared:
            return Struct.view(**self.fields())
        return object.__new__(Struct)._adopt(self._numba_type_, self.words.copy(), self._arrays, {})

    def __getattr__(self, name: str) -> Any:
        if name in Struct.__slots__ or name not in self._numba_type_.fields:
            raise AttributeError(f"the struct has no field {name!r}")
        if name in self._shared:
            return self._shared[name]
        if name in self._arrays:
            shape, dtype, offset = self._arrays[name]
            return np.ndarray(shape, dtype, self.words, offset)
        at, kind = self._numba_type_.fields[name]
        if kind is types.float64:
            return self.words.view(np.float64).item(at)
        return bool(self.words[at]) if kind is types.boolean else self.words.item(at)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._shared or name in self._arrays:
            self.__getattr__(name)[...] = value
            return
        at, kind = self._numba_type_.fields[name]
        (self.words.view(np.float64) if kind is types.float64 else self.words)[at] = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Struct) and self.words.tobytes() == other.words.tobytes()

    def __hash__(self) -> int:
        return hash(self.words.tobytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (bool(self._shared), self.fields())

    def __repr__(self) -> str:
        return f"Struct({', '.join(f'{k}={v!r}' for k, v in self.fields().items())})"


def _restore(share: bool, fields: dict[str, Any]) -> Struct:
    return Struct(share, **fields)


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
    if kind not in _NUMBERS.values():
        raise TypeError(f"field {name!r} cannot be replaced; assign to {name}[:] instead")
    value = context.cast(builder, arguments[1], signature.args[1], kind)
    slot = _slot(builder, arguments[0], at, context.get_data_type(kind))
    context.pack_value(builder, kind, value, slot)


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
