"""`jit`, the way in which all code here is compiled."""

import time
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, TypeVar, overload

import numba
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from mcts_server.files import without_collection
from mcts_server.native.cache import Cache, forget_fingerprints
from mcts_server.native.linking import LinkOnlyCompiler
from mcts_server.native.listeners import compile_seconds

F = TypeVar("F", bound=Callable[..., Any])
_DEFAULTS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_compiling: list[Any] = []  # each function waits for the next


@overload
def jit(function: F, /) -> F: ...
@overload
def jit(*, inline: bool = False, **options: Any) -> Callable[[F], F]: ...
def jit(function: Any = None, /, *, inline: bool = False, **options: Any) -> Any:
    """Compile a function with numba on first use. It is cached on disk and holds no GIL."""
    if function is None:
        return partial(jit, inline=inline, **options)
    options.pop("cache", None)
    if not options.pop("allocates", True):  # then neither it nor what it calls counts references
        options["_nrt"] = False
    variables = options.pop("locals", {})
    return _Function(function, variables, {**_DEFAULTS, "forceinline": inline, **options})


def specialise(function: Any, *arguments: Any) -> Any:
    """numba's compilation of `function` for arguments like these.

    Its `entry_point` checks no types, and so costs a tenth of an ordinary call.
    """
    signature = tuple([getattr(a, "_numba_type_", None) or numba.typeof(a) for a in arguments])
    if signature not in function.overloads:
        function.compile(signature)
    return function.overloads[signature]


class _Function(CPUDispatcher):
    """numba's dispatcher, with our cache."""

    def __init__(self, function: Any, variables: Any, options: Any, *pipeline: Any) -> None:
        super().__init__(function, variables, options, *pipeline)
        self._cache = Cache(self, set())

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, without_collection():
            _compiling.append(self)
            started, misses = time.perf_counter(), self.stats.cache_misses.total()
            try:
                return super().compile(signature)
            finally:
                _compiling.pop()
                self.py_func.__qualname__ = self.__qualname__  # the cache renames it for the linker
                if not _compiling:
                    forget_fingerprints()
                    if self.stats.cache_misses.total() > misses:
                        compile_seconds.append(time.perf_counter() - started)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Or each constant argument, and each type tried on the way to the last, would compile anew.
        return super().get_call_template([*map(types.unliteral, args)], kws)

    @cached_property
    def _numba_type_(self) -> Any:
        """Compiled code calls a twin that Python cannot call, which is quicker to compile."""
        if "no_cpython_wrapper" in self.targetoptions:
            return types.Dispatcher(self)
        options = self.targetoptions | {"no_cpython_wrapper": True}
        self._twin = _Function(self.py_func, self.locals, options, LinkOnlyCompiler)
        self._twin._cache = Cache(self, self._cache.history, "twin")
        return self._twin._numba_type_
