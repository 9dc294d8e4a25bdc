"""A task is a request type and a function. It gets a command, an RPC, records and replay."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcts_server import limits
from mcts_server.files import read_bytes
from mcts_server.options import Watch
from mcts_server.registry import registry, resolve

Result = dict[str, Any]
"""A JSON object."""


@dataclass(frozen=True)
class Document:
    """The content of a file. Requests carry content, never a path to open."""

    name: str  # for messages
    data: bytes


def read_document(path: str | Path, limit: int = limits.REQUEST_BYTES) -> Document:
    """A file of at most `limit` bytes, named by its path."""
    return Document(str(path), read_bytes(path, limit))


@dataclass(frozen=True)
class Task:
    """Work that can be asked for by name.

    `request` is a frozen dataclass. Its fields are JSON values, a `Document`, a tuple of
    documents (one file, or the files of a folder), or `options: Options`. A field without a default
    is an argument of the command, and any other an option, described by `metadata["help"]`. Its
    docstring is the command's help.

    A task with options returns the `seed` that it used and the `iterations` that it ran. With those
    two in place of the budget, it gives the same result again; only `seconds` may differ.
    """

    request: type
    run: Callable[[Any, Watch | None], Result]
    show: Callable[[Any, Result], None] | None = None  # prints a result for people
    save: Callable[[Any, Result, Path], None] | None = None  # gives the command `--out`
    warm_up: Callable[[], object] | None = None  # compiles all that `run` may need, for a server
    outputs: tuple[str, ...] = ()  # the files that `save` writes, if `--out` is a folder
    hidden: tuple[str, ...] = ()  # keys of the result that are for `save`, and not for `--json`

    @property
    def description(self) -> str:
        """What the task does, for people."""
        return inspect.getdoc(self.request) or ""


_BUILT_IN = {
    "allocate": "mcts_server.engagement.tasks.allocate:ALLOCATE",
    "compare": "mcts_server.analysis.compare.task:COMPARE",
    "decide": "mcts_server.engagement.tasks.decide:DECIDE",
}
LENT_SEARCH = "lent search"
"""The task in the record of a Search stream. It has no command."""


def task_names() -> list[str]:
    """The built-in tasks and those of plugins."""
    return sorted({*_BUILT_IN, *registry().names("task")})


def load_task(name: str) -> Task:
    """The task of this name."""
    if name == LENT_SEARCH:
        return resolve("mcts_server.service.goals:PLAYBACK")
    if name in _BUILT_IN:
        return resolve(_BUILT_IN[name])
    if name not in task_names():
        raise registry().unknown("task", name, task_names())
    return registry().get("task", name)
