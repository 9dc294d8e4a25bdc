"""Reading users' files."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcts_server.errors import InputError, LimitError


def read_bytes(path: str | Path, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes."""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            data = b"" if size > limit else file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if max(size, len(data)) > limit:
        raise LimitError(f"{path}: larger than the limit of {limit:,} bytes")
    return data


@contextmanager
def without_collection() -> Iterator[None]:
    """For work that makes many objects: looking for cycles would take up to a third of its time."""
    if collecting := gc.isenabled():  # else another thread, or the caller, will turn it on
        gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
