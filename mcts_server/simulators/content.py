"""Compares states and observations by what they hold, never by identity."""

import marshal
from collections.abc import Mapping, Set
from enum import Enum
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from mcts_server.errors import SimulatorError
from mcts_server.native import Struct

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
_CODE = (type, FunctionType, BuiltinFunctionType, MethodType, ModuleType)
_UNSHARED = 2  # the last version of marshal that does not mark repeated objects
_DICT = ord("{")  # how marshal begins one


def content(value: Any) -> bytes:
    """Bytes that are the same for values with the same content."""
    try:
        data = marshal.dumps(value, _UNSHARED)
        if _DICT not in data:  # equal dicts may be in different orders
            return data
    except ValueError:  # it holds more than built-in types
        pass
    return marshal.dumps(_plain(value, ()), _UNSHARED)


def content_hash(value: Any) -> int:
    """A 64-bit hash of a value's content, for use within one process."""
    return hash(content(value))


def leaves(value: Any, depth: int = 8) -> list[Any]:
    """The numbers, texts and other atoms in a value, in an order that its content fixes."""
    if type(value) in _ATOMS:
        return [value]
    if isinstance(value, np.ndarray | np.generic):
        return value.ravel().tolist()
    if isinstance(value, Mapping):
        value = [value[key] for key in sorted(value, key=repr)]
    elif not isinstance(value, tuple | list):
        if isinstance(value, (Set, Struct, Enum, *_CODE)):
            return [content(value)]
        slots = getattr(value, "__slots__", ())
        value = [getattr(value, "__dict__", {}), *(getattr(value, name, None) for name in slots)]
    return [leaf for item in value for leaf in leaves(item, depth - 1)] if depth else []


def _plain(value: Any, within: tuple[int, ...]) -> Any:
    """`value` in built-in types. `within` lists the objects that it is part of."""
    kind = type(value)
    if kind in _ATOMS:
        return value
    if id(value) in within:
        return "cycle", within.index(id(value))
    within = (*within, id(value))
    if isinstance(value, tuple | list):
        return [item if type(item) in _ATOMS else _plain(item, within) for item in value]
    if isinstance(value, Mapping | Set):
        items = value.items() if isinstance(value, Mapping) else value
        return "set", sorted(marshal.dumps(_plain(item, within), _UNSHARED) for item in items)
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.shape, value.tobytes()
    if isinstance(value, Struct):
        return value.words.tobytes()
    if isinstance(value, _CODE):
        return getattr(value, "__qualname__", value.__name__)
    try:  # what a copy of it would be made from
        recipe = value.__reduce_ex__(4)
    except TypeError:
        raise SimulatorError(
            f"a state holds a {kind.__name__}, which cannot be compared by content. "
            "Give the simulator an observe(state, player) that returns what matters"
        ) from None
    if isinstance(recipe, str):
        return recipe
    return _plain((*recipe[1:3], *(list(rest or ()) for rest in recipe[3:5])), within)
