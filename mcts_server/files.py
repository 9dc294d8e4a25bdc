"""Reading users' files, and writing files that are never seen half-written."""

import gc
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcts_server.errors import InputError, LimitError


def read_bytes(path: str | Path, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes."""
    try:
        with open(path, "rb") as file:
            data = (
                b"" if (size := os.fstat(file.fileno()).st_size) > limit else file.read(limit + 1)
            )
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if max(size, len(data)) > limit:
        raise LimitError(f"{path}: larger than the limit of {limit:,} bytes")
    return data


@contextmanager
def without_collection() -> Iterator[None]:
    """Reading makes many objects and no cycles; looking for them would take a third of its time."""
    if collecting := gc.isenabled():  # else another thread, or the caller, will turn it on
        gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def write_atomically(path: str | Path, data: bytes | str) -> None:
    """Replace a file in one step, making its folder if need be. Text is written as UTF-8."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{target.name}.{secrets.token_hex(4)}.tmp"
    content = data.encode() if isinstance(data, str) else data
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or device has no draft
            Path(path).write_bytes(content)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
