"""A name for all that goes into compiling a function: its code, and every value within its reach.

A value is either described in full or refused, and a function that can reach a refused value is
not cached. So a kind of value that nobody thought of costs a compilation, and never runs old code.
"""

import hashlib
import inspect
import re
import sys
import sysconfig
from dis import opmap
from enum import Enum
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.typing.templates import builtin_registry

_PLAIN = {type(None), type(...), bool, int, float, complex, str, bytes}
_DEFINITIONS = ModuleType, type, FunctionType, Dispatcher, _Intrinsic
_LOAD_GLOBAL = re.compile(re.escape(bytes([opmap["LOAD_GLOBAL"]])))
_ABSENT = object()


class Opaque(Exception):
    """Compiled code can reach a value that cannot be described."""


def digest(data: bytes) -> str:
    """A short name for some bytes."""
    return hashlib.blake2b(data, digest_size=12).hexdigest()


class Fingerprint:
    """The `digest` of some values, the same in every process, and the `functions` among them."""

    def __init__(self, *values: object) -> None:
        self.functions: list[Any] = []  # numba's dispatchers
        self._parts: list[object] = []
        self._seen: dict[int, tuple[int, object]] = {}  # by id; holding the value reserves its id
        self._namespaces: list[Any] = []  # modules and classes
        self._names: set[str] = set()  # any of which may be read from any of those
        self._add(values)
        self._add_members()
        self.digest = digest(repr(self._parts).encode())

    def _add(self, value: Any) -> None:
        kind, note = type(value), self._parts.append
        if kind in _PLAIN:
            note(value)
        elif kind is tuple or kind is list:
            note((kind.__name__, len(value)))
            for item in value:
                self._add(item)
        elif kind is CodeType:
            self._add_code(value)
        elif isinstance(value, _DEFINITIONS):
            if id(value) in self._seen:
                note(("again", self._seen[id(value)][0]))
            else:
                self._seen[id(value)] = len(self._seen), value
                self._add_definition(value)
        elif kind is set or kind is frozenset:  # compiled code meets the items in this order too
            texts = any(type(item) not in (int, float) for item in value)  # theirs is by chance
            self._add((kind.__name__, sorted(value, key=repr) if texts else list(value)))
        elif kind is dict:
            self._add(("dict", list(value.items())))
        elif kind is np.ndarray and not value.dtype.hasobject:
            note((value.dtype, value.shape, value.strides, digest(value.tobytes())))
        elif isinstance(value, np.generic | np.dtype | np.ufunc | ir.Type):
            note((kind.__name__, value, isinstance(value, np.generic) and value.tobytes()))
        elif isinstance(value, Enum):
            self._add((kind, value.name, value.value))
        elif isinstance(value, tuple):
            self._add((kind, tuple(value)))
        elif isinstance(value, types.Type):
            self._add((kind, value.key))
        else:
            self._add_pickled(value)

    def _add_definition(self, value: Any) -> None:
        if isinstance(value, Dispatcher):
            self.functions.append(value)
            self._add((value.targetoptions, value.locals))
            self._add_function(value.py_func)
        elif isinstance(value, _Intrinsic):
            self._add(value._defn)
        elif isinstance(value, ModuleType):
            self._parts.append(value.__name__)
            if not _is_library(value.__name__):
                self._namespaces.append(value)
        elif _is_library(value.__module__) and _is_library(_home(value)):
            self._parts.append((value.__module__, value.__qualname__))
        elif isinstance(value, type):
            self._add_class(value)
        else:
            self._add_function(value)

    def _add_function(self, function: FunctionType) -> None:
        self._add((function.__module__, function.__defaults__, function.__kwdefaults__))
        self._add_code(function.__code__)
        self._add([cell.cell_contents for cell in function.__closure__ or ()])
        known = function.__globals__
        self._add({name: known[name] for name in _globals(function.__code__) if name in known})

    def _add_code(self, code: CodeType) -> None:
        """All of a code object but where it stands in its file."""
        variables = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
        arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
        self._parts += code.co_qualname, code.co_code, code.co_exceptiontable, variables, arguments
        self._names.update(code.co_names, (c for c in code.co_consts if type(c) is str))
        self._add(code.co_consts)

    def _add_class(self, kind: Any) -> None:
        self._add((kind.__module__, kind.__qualname__, kind.__bases__))
        if issubclass(kind, types.Type):  # its module says how it is compiled
            self._parts.append(_source_digest(kind.__module__))
        elif issubclass(kind, Enum):
            self._add(dict(kind.__members__))
        elif issubclass(kind, tuple) and hasattr(kind, "_fields"):
            self._add((kind._fields, kind.__new__.__defaults__))
        elif type(kind) is type:
            self._namespaces.append(kind)
        else:
            raise Opaque(kind.__qualname__)

    def _add_pickled(self, value: Any) -> None:
        """Any other value is what pickle would make it again from."""
        if isinstance(value, BuiltinFunctionType) and _is_library(value.__module__):
            self._parts.append((value.__module__, value.__qualname__))
            return
        try:
            recipe = value.__reduce_ex__(2)
        except Exception:
            raise Opaque(f"a {type(value).__name__}") from None
        if not isinstance(recipe, str):
            self._add((recipe[:3], [list(items or ()) for items in recipe[3:5]]))
        elif _is_library(type(value).__module__):
            self._parts.append((getattr(value, "__module__", None), recipe))
        else:
            raise Opaque(recipe)

    def _add_members(self) -> None:
        """Add what is reached by name, from a module or through `overload`, until none is new."""
        done: set[object] = set()
        count = None
        while count != (count := len(done)):
            for space in self._namespaces:
                inherits = isinstance(space, type)  # from bases, which have their own turn
                for name in sorted(self._names & vars(space).keys() if inherits else self._names):
                    if (id(space), name) not in done and name[:2] != "__":
                        done.add((id(space), name))
                        if (member := getattr(space, name, _ABSENT)) is not _ABSENT:
                            self._add((name, member))
            for name, target, template in _overloads(
                len(builtin_registry.functions), len(builtin_registry.attributes)
            ):
                operator = getattr(target, "__module__", None) == "_operator"
                used = name in self._names or id(target) in self._seen or operator
                if used and template not in done:
                    done.add(template)
                    self._add((name, template._overload_func))


@cache
def _globals(code: CodeType) -> tuple[str, ...]:
    """The global names that some code reads, in its comprehensions and inner functions too."""
    names: Any = code.co_names
    if len(names) <= 128:  # or an index would not fit the instruction's one byte
        loads = _LOAD_GLOBAL.finditer(code.co_code[::2])
        names = [names[code.co_code[2 * load.start() + 1] >> 1] for load in loads]
    inner = [name for c in code.co_consts if type(c) is CodeType for name in _globals(c)]
    return tuple(sorted({*names, *inner}))


@cache
def _overloads(*_registered: int) -> list[tuple[str, Any, Any]]:
    """The name, target and template of each `overload` or `overload_method` from outside numba."""
    found = [
        (getattr(template, "_attr", None) or template.key.__name__, template.key, template)
        for template in (*builtin_registry.functions, *builtin_registry.attributes)
        if hasattr(template, "_overload_func") and not _is_library(_home(template._overload_func))
    ]
    return sorted(found, key=lambda entry: entry[0])


def _home(definition: Any) -> str | None:
    """The module whose code a function really is, whatever `functools.wraps` has made it claim."""
    return getattr(definition, "__globals__", {}).get("__name__", definition.__module__)


@cache
def _is_library(module: str | None) -> bool:
    """Whether a module changes only with the versions that are part of every cache key."""
    package = (module or "").partition(".")[0]
    if package not in sys.stdlib_module_names:
        return package in ("numba", "numpy", "llvmlite")
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return not file.endswith(".py") or file.startswith(sysconfig.get_path("stdlib"))


@cache
def _source_digest(module: str) -> str:
    try:
        return digest(Path(inspect.getfile(sys.modules[module])).read_bytes())
    except (KeyError, TypeError, OSError):
        raise Opaque(f"a numba type of {module}") from None
