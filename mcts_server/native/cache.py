"""Machine code on disk. Each entry is a file named by all that went into it, so none goes stale.

numba's own cache misses a change in another file, and two processes that save to it at once can
swap their entries.
"""

import os
import pickle
import secrets
import sys
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from mcts_server import __version__
from mcts_server.native.fingerprint import Fingerprint, Opaque, digest
from mcts_server.native.listeners import compile_listeners

_VERSIONS = __version__, sys.version, numba.__version__, llvmlite.__version__, np.__version__
_NOT_SETTINGS = ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")


_fingerprint = cache(Fingerprint)


def forget_fingerprints() -> None:
    """Call this when a compilation ends, since the program may now change what functions read."""
    _fingerprint.cache_clear()


class Cache:
    """The cache of one function. numba calls `load_overload` and, after a miss, `save_overload`."""

    cache_path = None  # numba's `stats` asks

    def __init__(self, function: Any, history: set[str], variant: str = "") -> None:
        self._function, self._variant = function, variant
        self._keys: dict[str, str] = {}  # by signature, while it is being compiled
        self.history = history  # the function's fingerprint each time that it got code

    def load_overload(self, signature: Any, context: Any) -> Any:
        source = self._function.py_func
        try:
            own = _fingerprint(self._function).digest
            parts = own, self._variant, _types(signature), _VERSIONS, _settings()
            key = Fingerprint(*parts, context.codegen().magic_tuple()).digest
        except (Opaque, RecursionError) as cause:
            warnings.warn(f"{source.__name__} reads {cause}, so it is not cached", stacklevel=1)
        else:
            self.history.add(own)
            for file in self._files(key):
                if compilation := _load(file, context):
                    return compilation
            self._keys[str(signature)] = key
            # The linker takes functions of one name for the same code, whoever compiled them.
            source.__qualname__ = f"{source.__code__.co_qualname}_{key}"
        for listener in compile_listeners:
            listener()
        return None

    def save_overload(self, signature: Any, compilation: Any) -> None:
        key = self._keys.pop(str(signature), None)
        portable = not (compilation.lifted or compilation.library.has_dynamic_globals)
        if key and portable and all(map(_is_current, _fingerprint(self._function).functions)):
            data = dumps(compilation._reduce())
            any(_save(file, digest(data).encode() + b"\n" + data) for file in self._files(key))

    def _files(self, key: str) -> list[Path]:
        """Where an entry may be. It is saved in the first place that can be written to."""
        source = Path(self._function.py_func.__code__.co_filename)
        folders = [source.parent / "__pycache__"] if source.is_file() else []
        folders.append(Path(user_cache_dir("numba", False), "mcts-server"))
        if numba.config.CACHE_DIR:
            folders = [Path(numba.config.CACHE_DIR)]
        return [folder / f"{self._function.__name__.strip('<>')}.{key}.nbc" for folder in folders]


def _types(signature: Any) -> Any:
    if isinstance(signature, tuple | str):
        return signature
    return signature.args, signature.return_type


def _settings() -> list[object]:
    names = sorted(name for name in os.environ if name.startswith("NUMBA_"))
    given = [(name, os.environ[name]) for name in names if name not in _NOT_SETTINGS]
    return [numba.config.BOUNDSCHECK, *given]


def _is_current(function: Any) -> bool:
    """False once something that a function read has changed since this process compiled it."""
    history = getattr(function._cache, "history", None)
    return not history or history == {_fingerprint(function).digest}


def _load(file: Path, context: Any) -> Any:
    """The compilation in a file, or None if that is missing or damaged."""
    with suppress(Exception):
        checksum, _, data = file.read_bytes().partition(b"\n")
        if checksum.decode() == digest(data):
            # Loading all of the compiler takes longer than the rest of a small command. Finished
            # code needs only its runtime, and the secret with which Python hashes text.
            rtsys.initialize(context)
            if b"_numba_hashsecret" in data:
                context.refresh()
            return CompileResult._rebuild(context, *pickle.loads(data))
    return None


def _save(file: Path, data: bytes) -> bool:
    draft = file.with_suffix(f".{secrets.token_hex(4)}.tmp")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        draft.replace(file)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        return False
    return True
