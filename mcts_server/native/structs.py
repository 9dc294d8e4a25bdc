"""`Struct`: named numbers and arrays in one block, which is how data reaches compiled code."""

import struct
from ctypes import c_ssize_t
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numba
import numpy as np
from numba import types

from mcts_server.native.forward import ForwardArray
from mcts_server.native.layout import StructType

SCALARS = {bool: "?", int: "q", float: "d"}  # as `struct` spells them
_NUMBERS = {"?": types.boolean, "q": types.int64, "d": types.float64}
_HEAD = object.__basicsize__
_word_at = c_ssize_t.from_address


def data_address(array: np.ndarray) -> int:
    """`array.ctypes.data`, in a tenth of the time. numpy's ABI puts it first in the object."""
    return _word_at(id(array) + _HEAD).value


def field_kind(value: Any) -> Any:
    """What a struct would hold `value` as, or None if it cannot."""
    if kind := SCALARS.get(type(value)):
        return kind
    if isinstance(value, np.ndarray):
        return None if value.dtype.hasobject else (value.dtype, value.ndim)
    if isinstance(value, np.generic):
        return SCALARS.get(type(value.item()))
    kind = getattr(value, "_numba_type_", None)
    return kind if isinstance(kind, StructType) else "q" if isinstance(value, int) else None


class Struct:
    """Named numbers and arrays that Python and compiled code both read and write.

    `Struct(time=0.0, alive=np.ones(4, bool))` copies its fields into one block, and is copied,
    compared and hashed by content. `Struct.view(...)` refers to arrays and other structs where
    they are. Numbers can be assigned; arrays are changed in place.
    """

    __slots__ = ("_address", "_parts", "words")
    words: np.ndarray
    _address: int
    _parts: dict[str, Any]  # a view's arrays and structs; otherwise each array's shape and offset

    _forward: ClassVar[bool] = False  # compiled code never indexes its arrays from the end

    # Each set of fields has a subclass, with these and a property for each field.
    _numba_type_: StructType
    _header: struct.Struct
    _is_view: bool
    _offsets: np.ndarray  # the words that say how far each array is from the struct

    def __new__(cls, /, **fields: Any) -> "Struct":
        return new_struct(Struct, fields, _kinds(fields))

    @staticmethod
    def view(**fields: Any) -> "Struct":
        """A struct that shares these arrays and structs with their owner."""
        return new_view(Struct, fields, _kinds(fields))

    def fields(self) -> dict[str, Any]:
        """Every field, by name."""
        return {name: getattr(self, name) for name in self._numba_type_.fields}

    def copy(self, **structs: "Struct") -> Self:
        """A struct with the same content. A view's copy shares its parts, but for `structs`."""
        twin = object.__new__(type(self))
        twin._parts, twin.words = self._parts, self.words.copy()
        twin._address = data_address(twin.words)
        if self._is_view:
            twin.words[self._offsets] += self._address - twin._address
        for name, other in structs.items():
            at, kind = self._numba_type_.fields[name]
            if other._numba_type_ != kind:
                raise TypeError(f"field {name!r} can only be replaced by a struct like it")
            twin._parts, twin.words[at] = twin._parts | {name: other}, other._address
        return twin

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Struct) and self.words.tobytes() == other.words.tobytes()

    def __hash__(self) -> int:
        return hash(self.words.tobytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self).__base__, self._is_view, self.fields())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.fields().items())})"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...


def word_of(struct: Struct, name: str) -> int:
    """The place in `words` of a number, or of the start of an array that the struct owns."""
    owned = struct._parts.get(name)
    return int(owned[2] // 8 if owned else struct._numba_type_.fields[name][0])


def new_struct(base: type, fields: dict[str, Any], kinds: tuple[Any, ...]) -> Struct:
    """A `base` that holds copies of its fields, which are of these `field_kind`s."""
    self: Struct = object.__new__(_subclass(base, False, tuple(fields), kinds))
    self._parts = parts = {}
    header: list[Any] = []
    blocks, free = [], self._header.size
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            parts[name] = value.shape, value.dtype, free
            header += free, *value.shape
            blocks.append(value.tobytes() + bytes(-value.nbytes % 8))
            free += len(blocks[-1])
        else:
            header.append(value)
    self.words = np.frombuffer(bytearray().join([self._header.pack(*header), *blocks]), "i8")
    self._address = data_address(self.words)
    return self


def new_view(base: type, fields: dict[str, Any], kinds: tuple[Any, ...]) -> Struct:
    """The same, but it refers to its arrays and structs where they are."""
    self: Struct = object.__new__(_subclass(base, True, tuple(fields), kinds))
    self._parts = fields
    self.words = np.empty(self._numba_type_.size, "i8")
    self._address = address = data_address(self.words)
    header: list[Any] = []
    for name, value in fields.items():
        if type(value) in SCALARS:
            header.append(value)
        elif isinstance(value, np.ndarray):
            fields[name] = value = np.asarray(value, order="C")
            header.append(_word_at(id(value) + _HEAD).value - address)
            header += value.shape
        else:
            header.append(getattr(value, "_address", value))
    self._header.pack_into(self.words.data, 0, *header)
    return self


def _restore(base: type, is_view: bool, fields: dict[str, Any]) -> Struct:
    return (new_view if is_view else new_struct)(base, fields, _kinds(fields))


def _kinds(fields: dict[str, Any]) -> tuple[Any, ...]:
    """Each `field_kind`, without a call for the usual ones."""
    return tuple(
        [
            (v.dtype, v.ndim) if type(v) is np.ndarray else SCALARS.get(type(v)) or field_kind(v)
            for v in fields.values()
        ]
    )


@cache
def _subclass(
    base: type[Struct], is_view: bool, names: tuple[str, ...], kinds: tuple[Any, ...]
) -> type[Struct]:
    typed = [
        _numba_type(*field, is_view, base._forward) for field in zip(names, kinds, strict=True)
    ]
    layout = StructType(tuple(zip(names, typed, strict=True)))
    members: dict[str, Any] = {"__slots__": (), "_numba_type_": layout, "_is_view": is_view}
    formats = ""
    for name, kind in zip(names, kinds, strict=True):
        if isinstance(kind, str):
            members[name] = _number(kind, layout.fields[name][0])
            formats += "?7x" if kind == "?" else kind
        else:
            members[name] = _shared(name) if is_view else _owned(name)
            formats += "q" * (1 + kind[1]) if isinstance(kind, tuple) else "q"
    arrays = [at for at, kind in layout.fields.values() if isinstance(kind, types.Array)]
    members["_offsets"] = np.array(arrays, np.intp)
    return type(base.__name__, (base,), members | {"_header": struct.Struct(f"={formats}")})


def _numba_type(name: str, kind: Any, is_view: bool, forward: bool) -> Any:
    if hasattr(Struct, name):
        raise TypeError(f"a field cannot be called {name!r}, which every Struct has")
    if isinstance(kind, str):
        return _NUMBERS[kind]
    if isinstance(kind, tuple) and not kind[0].hasobject:
        element = numba.from_dtype(kind[0])
        return ForwardArray(element, kind[1]) if forward else types.Array(element, kind[1], "C")
    if isinstance(kind, StructType) and is_view:
        return kind
    raise TypeError(f"field {name!r} must be a number or a numpy array of numbers")


def _number(kind: str, at: int) -> property:
    get = {
        "q": lambda self: self.words.item(at),
        "?": lambda self: self.words.item(at) != 0,
        "d": lambda self: self.words.view("f8").item(at),
    }

    def put(self: Struct, value: Any) -> None:
        (self.words.view("f8") if kind == "d" else self.words)[at] = value

    return property(get[kind], put)


def _shared(name: str) -> property:
    return _array(lambda self: self._parts[name])


def _owned(name: str) -> property:
    def get(self: Struct) -> np.ndarray:
        shape, dtype, offset = self._parts[name]
        return np.ndarray(shape, dtype, self.words, offset)

    return _array(get)


def _array(get: Any) -> property:
    def put(self: Struct, value: Any) -> None:
        get(self)[...] = value

    return property(get, put)
