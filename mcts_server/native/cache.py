"""A disk cache for compiled functions that does not go stale.

numba's own cache misses a change to a function in another file, and two processes that save to it
at once can swap their entries. Here each entry has its own file, named by all that went into it.
"""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import config
from numba.core.caching import FunctionCache, IndexDataCacheFile

from mcts_server.native.listeners import compile_listeners

# Compiled code reaches these two through types, where `_ingredients` cannot follow.
_FOUNDATION = b"".join(Path(__file__).with_name(f).read_bytes() for f in ("structs.py", "rng.py"))


def digest(*parts: object) -> str:
    """A short name for some values, the same in every process."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


_FOUNDATION_DIGEST = digest(_FOUNDATION)


def _ingredients(value: Any, names: tuple[str, ...], seen: set[int]) -> Iterator[object]:
    """The code and constants that compiling `value` takes in. `names` are those its user reads."""
    if isinstance(value, ModuleType):
        if not value.__name__.startswith(("numpy", "numba")):
            for member in filter(vars(value).__contains__, names):
                if not isinstance(vars(value)[member], ModuleType):
                    yield from _ingredients(vars(value)[member], (), seen)
        return
    value = getattr(value, "py_func", getattr(value, "_defn", value))
    if isinstance(value, FunctionType):
        if id(value) not in seen:
            seen.add(id(value))
            code = value.__code__
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            read = [value.__globals__[n] for n in code.co_names if n in value.__globals__]
            for part in (code, value.__defaults__, *cells, *read):
                yield from _ingredients(part, code.co_names, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _ingredients(value.co_consts, (), seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from _ingredients(item, (), seen)
    elif isinstance(value, np.ndarray):
        yield value.shape, value.dtype, value.tobytes()
    elif isinstance(value, int | float | str | bytes | np.generic | np.dtype):
        yield value


def fingerprint(function: Callable[..., Any]) -> str:
    """A name that changes whenever the function, or anything that it calls or reads, changes."""
    return digest(_FOUNDATION_DIGEST, config.BOUNDSCHECK, *_ingredients(function, (), set()))


class Cache(FunctionCache):
    """numba's cache, with one file for each fingerprint and signature."""

    def _index_key(self, sig: Any, codegen: Any) -> str:
        key = digest(fingerprint(self._py_func), str(sig), codegen.magic_tuple())
        name = f"{self._impl.filename_base}.{key}"
        self._file = IndexDataCacheFile(self._cache_path, name, source_stamp=key)
        return key

    def _load_overload(self, sig: Any, target_context: Any) -> Any:
        key = self._index_key(sig, target_context.codegen())
        if (data := self._file.load(key)) is not None:
            return self._impl.rebuild(target_context, data)
        for listener in compile_listeners:
            listener()
        return None

    def _save_overload(self, sig: Any, data: Any) -> None:
        if self._impl.check_cachable(data):
            self._impl.locator.ensure_cache_path()
            key = self._index_key(sig, data.codegen)
            self._file.save(key, self._impl.reduce(data))
