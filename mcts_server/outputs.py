"""Writing files: never half-written, and never in place of one that somebody would miss.

A command replaces only a file that the user named, or one that it wrote itself and that nobody has
changed since. It never replaces an input, another of its outputs, or the only copy of a model.
"""

import hashlib
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import BinaryIO, Self

from mcts_server import limits
from mcts_server.errors import InputError

MANIFEST = ".mcts-written"
"""In a folder: a line with the digest of each file that a command wrote there unnamed."""

_MODEL = re.compile(rb'"format"\s*:\s*"mcts-server model"')
_active: ContextVar["Outputs | None"] = ContextVar("outputs", default=None)

Paths = Iterable[str | Path | None]


class Outputs:
    """The files that a command will write. Make it before the work: it refuses what would be lost.

    `named` are files that the user named, `derived` those whose names the command chose, and
    `inputs` those that it reads; None is skipped. `model` is where a model will be saved. Unless
    that one is being resumed, a file already there is first copied to `backup`.

    Inside `with`, `write_atomically` applies the rule to every file, listed here or not.
    """

    def __init__(
        self,
        command: str,
        *,
        named: Paths = (),
        derived: Paths = (),
        inputs: Paths = (),
        model: str | Path | None = None,
        resume: bool = False,
    ) -> None:
        named = list(named)
        self._command = command
        self._named = {_real(path) for path in (model, *named) if path}
        self._inputs = {_real(path) for path in inputs if path}
        self._model = _real(model) if model else None
        self.backup = (
            _backup_path(model) if model and os.path.isfile(model) and not resume else None
        )
        self._unsaved = self.backup
        claimed: list[Path] = []
        for path in filter(None, (model, *named, *derived)):
            real = _real(path)
            if _is_stream(path):
                continue
            if any(real.is_relative_to(other) or other.is_relative_to(real) for other in claimed):
                raise InputError(f"{path} is needed for another output: choose a different name")
            claimed.append(real)
            _require_writable(path)
            self._check(path)

    def __enter__(self) -> Self:
        self._token = _active.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _active.reset(self._token)

    def _check(self, path: str | Path) -> None:
        with _as_input_error(path):
            real = _real(path)
            if not real.is_file():
                return
            if any(other.exists() and real.samefile(other) for other in self._inputs):
                raise InputError(f"{path} is an input or another output: choose a different name")
            if real != self._model and _is_model(real):
                raise InputError(f"{path} is a trained model: choose a different name")
            if real not in self._named and not _listed(real, _entry(self._command, real, real)):
                raise InputError(
                    f"{path} would be lost: `mcts {self._command}` did not write it, or it has "
                    "been changed since. Move it away, or choose another --out"
                )

    def _prepare(self, path: str | Path, temporary: Path) -> None:
        """Do what must come before `temporary` takes the place of `path`."""
        self._check(path)
        real = _real(path)
        if real == self._model and (backup := self._unsaved):
            shutil.copy(real, copy := _temporary(real))
            copy.replace(backup)
            self._unsaved = None
        if real not in self._named:
            _add_to_manifest(self._command, real, temporary)


def write_atomically(path: str | Path, data: bytes | str) -> None:
    """Replace a file in one step, making its folder if need be. Text is written as UTF-8."""
    with writing(path) as file:
        file.write(data.encode() if isinstance(data, str) else data)


@contextmanager
def writing(path: str | Path) -> Iterator[BinaryIO]:
    """`write_atomically`, piece by piece. The file is replaced if the block ends with no error."""
    with _as_input_error(path):
        if _is_stream(path):
            with open(path, "wb") as file:
                yield file
            return
        target = _real(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = _temporary(target)
        try:
            with open(temporary, "xb") as file:
                if target.exists():
                    shutil.copymode(target, temporary)
                yield file
                file.flush()
                os.fsync(file.fileno())
            if outputs := _active.get():
                outputs._prepare(path, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def adopt(command: str, paths: Iterable[Path]) -> None:
    """Count files as the command's own, where they are known to be from before it kept a list.

    Nothing tells whether they have been edited since, so a copy of each is kept.
    """
    for path in filter(Path.is_file, paths):
        with _as_input_error(path):
            write_atomically(_backup_path(path), path.read_bytes())
            _add_to_manifest(command, _real(path), path)


def _temporary(target: Path) -> Path:
    return target.parent / f".{target.name}.{secrets.token_hex(4)}.tmp"


@contextmanager
def _as_input_error(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _is_stream(path: str | Path) -> bool:
    """Whether this is a pipe or a device, which has no content to lose."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _is_model(path: Path) -> bool:
    return path.stat().st_size <= limits.MODEL_BYTES and bool(_MODEL.search(path.read_bytes()))


def _require_writable(path: str | Path) -> None:
    if os.path.isdir(path):
        raise InputError(f"cannot write {path}: it is a folder. Name a file")
    if os.path.isfile(path) and sys.platform == "win32":  # it replaces no file that Excel has open
        with _as_input_error(path):
            os.rename(path, path)
    folder = next(filter(os.path.exists, _real(path).parents), Path(_real(path).anchor))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"cannot write {path}: {folder} is not a folder that may be written to")


def _backup_path(path: str | Path) -> Path:
    names = (f"{path}.previous" + (f".{n}" if n > 1 else "") for n in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))


def _entry(command: str, path: Path, content: Path) -> bytes:
    """The manifest's line for `path`, once that holds what the file `content` does."""
    with open(content, "rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return os.fsencode(f"{digest} {command} {path.name}\n")


def _listed(path: Path, entry: bytes) -> bool:
    manifest = path.with_name(MANIFEST)
    return manifest.is_file() and entry in manifest.read_bytes()


def _add_to_manifest(command: str, path: Path, content: Path) -> None:
    """Lines are only ever added, so neither a kill nor a second command loses one."""
    if not _listed(path, entry := _entry(command, path, content)):
        with open(path.with_name(MANIFEST), "ab") as manifest:
            manifest.write(entry)
