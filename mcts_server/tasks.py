"""A task is a request type and a function. It gets a command, an RPC, records and replay."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcts_server.options import Watch

Result = dict[str, Any]
"""A JSON object."""


@dataclass(frozen=True)
class Document:
    """The content of a file. Requests carry content, never a path to open."""

    name: str  # for messages
    data: bytes


@dataclass(frozen=True)
class Task:
    """Work that can be asked for by name.

    `request` is a frozen dataclass. Its fields are JSON values, a `Document`, a tuple of
    documents (one file, or the files of a folder), or `options: Options`. A field without a default
    is an argument of the command, and any other an option, described by `metadata["help"]`.

    A task with options returns the `seed` that it used and the `iterations` that it ran. With those
    two in place of the budget, it gives the same result again; only `seconds` may differ.
    """

    request: type
    run: Callable[[Any, Watch | None], Result]
    show: Callable[[Any, Result], None] | None = None  # prints a result for people
    save: Callable[[Any, Result, Path], None] | None = None  # gives the command `--out`
