"""Tasks that take as long as they are told to, or that fail in each way that a plugin might."""

import ctypes
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mcts_server import Document, Options, Task, hookimpl
from mcts_server.options import Progress


@dataclass(frozen=True)
class Count:
    """Count a millisecond at a time."""

    options: Options = field(default_factory=Options)


def count(request, watch):
    options, started = request.options.seeded(), time.monotonic()
    for done in range(1, options.most_iterations + 1):
        time.sleep(0.001)
        seconds = time.monotonic() - started
        stop = watch and watch(Progress(done, done / options.most_iterations, seconds))
        if stop or seconds > (options.seconds or 1e9):
            break
    return {"iterations": done, "seed": options.seed, "seconds": seconds}


@dataclass(frozen=True)
class Fault:
    """Go wrong."""

    kind: Literal["raise", "exit", "hang", "grow", "native"]
    text: str = ""


def fault(request, watch):
    if request.kind == "raise":
        raise KeyError(request.text)
    if request.kind == "exit":
        os._exit(3)
    if request.kind == "native":  # a call that keeps the GIL
        Path(request.text).touch()
        ctypes.PyDLL(None).sleep(60)
    ballast = b"x" * 300 * 2**20 if request.kind == "grow" else b""
    time.sleep(60)
    return {"size": len(ballast)}


@dataclass(frozen=True)
class Echo:
    """Say what was asked."""

    files: tuple[Document, ...] = field(metadata={"suffixes": (".csv",)})
    extra: Document | None = None
    rules: Literal["full", "report"] = "full"
    times: int = field(default=1, metadata={"help": "How often."})
    loud: bool = False
    names: tuple[str, ...] = ()
    weights: dict[str, float] | None = None


def echo(request, watch):
    files = {os.path.basename(file.name): file.data.hex() for file in request.files}
    extra = request.extra and len(request.extra.data)
    return {**vars(request), "names": list(request.names), "files": files, "extra": extra}


def save(request, result, path):
    path.write_text(request.rules)


@hookimpl
def mcts_tasks():
    return {
        "count": Task(Count, count),
        "fault": Task(Fault, fault),
        "echo": Task(Echo, echo, save=save),
    }
