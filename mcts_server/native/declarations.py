"""Structs and rows whose fields are declared once, so that mypy checks compiled code against them.

class Shot(StructRow):
    time: float
    weapon: Int32

class Log(TypedStruct, view=True):
    shots: StructArray[Shot]
    count: int = 0  # of those that are filled

log = Log(shots=Shot.zeros(100))
log.shots[0] = Shot(time=1.5, weapon=2)
"""

import inspect
from collections.abc import Iterable, Iterator
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Generic,
    Self,
    TypeVar,
    cast,
    dataclass_transform,
    get_args,
    get_origin,
    overload,
)

import numpy as np
from numba import from_dtype, types

from mcts_server.native.structs import SCALARS, Struct, field_kind, new_struct, new_view

Int16 = Annotated[int, "i2"]
Int32 = Annotated[int, "i4"]
UInt8 = Annotated[int, "u1"]
UInt16 = Annotated[int, "u2"]
UInt32 = Annotated[int, "u4"]
Float32 = Annotated[float, "f4"]

_REQUIRED = object()


def _declared(cls: type) -> dict[str, Any]:
    """The type of each field, a base class's first."""
    ours = [base for base in reversed(cls.__mro__) if "_defaults" in vars(base) or base is cls]
    hints = (inspect.get_annotations(base, eval_str=True) for base in ours)
    return {name: kind for own in hints for name, kind in own.items()}


def _number_kind(hint: Any) -> str | None:
    """How a struct holds a number of this type, or None if it is no number."""
    hint = get_args(hint)[0] if get_origin(hint) is Annotated else hint
    is_numpy = isinstance(hint, type) and issubclass(hint, np.generic)
    return field_kind(hint()) if is_numpy else SCALARS.get(hint)


def _check_layout(cls: Any, layout: Any) -> None:
    """Refuse a value that is not what its field was declared to be."""
    for name, hint in _declared(cls).items():
        kind = layout.fields[name][1]
        if isinstance(kind, types.Number | types.Boolean) and not _number_kind(hint):
            raise TypeError(f"{cls.__name__}.{name} is a number: declare it int, float or bool")
        rows = get_args(hint)[0] if get_origin(hint) is StructArray else None
        if rows and getattr(kind, "dtype", None) != from_dtype(rows.dtype):
            raise TypeError(f"{cls.__name__}.{name} needs an array from {rows.__name__}.zeros")


def _filled(cls: Any, given: dict[str, Any]) -> dict[str, Any]:
    """Every field's value, in the order of their declaration."""
    fields = cls._defaults | given
    if len(fields) > len(cls._defaults) or not cls._required <= given.keys():
        wrong = (given.keys() - cls._defaults.keys()) | (cls._required - given.keys())
        raise TypeError(f"{cls.__name__} has unknown or missing fields: {sorted(wrong)}")
    return fields


def _declare(cls: Any) -> dict[str, Any]:
    """Note the defaults of a new class, and give the types of its fields."""
    declared = _declared(cls)
    cls._defaults = {name: getattr(cls, name, _REQUIRED) for name in declared}
    cls._required = {name for name, value in cls._defaults.items() if value is _REQUIRED}
    return declared


@dataclass_transform(kw_only_default=True, eq_default=False)
class TypedStruct(Struct):
    """A `Struct` with the fields that a subclass annotates. With `view=True`, a `Struct.view`.

    With `forward=True`, compiled code is quicker, and may give its arrays no negative index.
    """

    __slots__ = ()
    _scalars: ClassVar[list[str | None]]  # the kind of each field that is a number

    def __init_subclass__(cls, view: bool = False, forward: bool = False) -> None:
        if "_numba_type_" in vars(cls):  # which marks the class made for one layout of it
            _check_layout(cls.__base__, cls._numba_type_)
        else:
            cls._is_view, cls._forward = view, forward
            cls._scalars = [_number_kind(hint) for hint in _declare(cls).values()]

    def __new__(cls, /, **given: Any) -> Self:
        fields = _filled(cls, given)
        pairs = zip(cls._scalars, fields.values(), strict=True)
        kinds = tuple([scalar or field_kind(value) for scalar, value in pairs])
        return cast(Self, (new_view if cls._is_view else new_struct)(cls, fields, kinds))

    def replace(self, **changes: Any) -> Self:
        """One like it with other values, which may be arrays of other sizes."""
        return type(self).__base__(**self.fields() | changes)  # type: ignore[misc]

    if TYPE_CHECKING:  # a plain struct may have any field, but this only those declared
        __getattr__: None  # type: ignore[assignment, misc]
        __setattr__: None  # type: ignore[assignment, misc]


@dataclass_transform(kw_only_default=True)
class StructRow:
    """The fields of a numpy structured array. Calling a subclass gives the tuple for one row."""

    dtype: ClassVar[np.dtype]

    def __init_subclass__(cls) -> None:
        kinds = {name: get_args(kind)[1:] or (kind,) for name, kind in _declare(cls).items()}
        cls.dtype = np.dtype([(name, *kind) for name, kind in kinds.items()])

    def __new__(cls, /, **given: Any) -> Self:
        return cast(Self, tuple(_filled(cls, given).values()))

    @classmethod
    def zeros(cls, shape: int | tuple[int, ...]) -> "StructArray[Self]":
        """An array of such rows. Memory that is never written to costs nothing."""
        return cast("StructArray[Self]", np.zeros(shape, cls.dtype))

    @classmethod
    def empty(cls, shape: int | tuple[int, ...]) -> "StructArray[Self]":
        """An array of such rows that are yet to be filled."""
        return cast("StructArray[Self]", np.empty(shape, cls.dtype))

    @classmethod
    def array(cls, rows: Iterable[Self]) -> "StructArray[Self]":
        """An array of these rows."""
        return cast("StructArray[Self]", np.array(list(rows), cls.dtype))


R = TypeVar("R", bound=StructRow)


class StructArray(np.ndarray, Generic[R]):
    """For annotations alone. A row's fields are attributes in compiled code, and keys in Python."""

    if TYPE_CHECKING:

        @overload  # type: ignore[override]
        def __getitem__(self, index: int | tuple[int, ...]) -> R: ...
        @overload
        def __getitem__(self, index: str) -> np.ndarray: ...
        @overload
        def __getitem__(self, index: slice | np.ndarray) -> Self: ...
        def __getitem__(self, index: Any) -> Any: ...
        def __setitem__(self, index: Any, value: Any) -> None: ...
        def __iter__(self) -> Iterator[R]: ...  # type: ignore[override]
