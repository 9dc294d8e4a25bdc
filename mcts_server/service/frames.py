"""What the server's front and its worker processes say to each other."""

import pickle
import struct
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

LENGTH = struct.Struct("!Q")


class Start(NamedTuple):
    """To a worker: begin a call. Its later messages, each way, are plain `bytes`."""

    method: str
    request_id: str
    seconds_left: float | None  # to the caller's deadline
    message: bytes


class Halt(NamedTuple):
    """To a worker: finish now, with the best answer so far."""

    reason: str


class HalfClose(NamedTuple):
    """To a worker: the caller will send no more."""


class Done(NamedTuple):
    """From a worker: the call is over, or the worker has warmed up."""

    code: str
    detail: str = ""
    facts: dict[str, Any] | None = None  # for the log
    message: bytes | None = None


_KINDS: list[Any] = [Start, Halt, HalfClose, Done]


def write_frame(frame: Any, write: Callable[[Any], object]) -> None:
    """Send a frame, without copying a large message. Both ends are ours, so pickle is safe."""
    plain = frame if type(frame) is bytes else (_KINDS.index(type(frame)), *frame)  # quicker
    chunks: list[bytes] = []
    pickle.dump(plain, SimpleNamespace(write=chunks.append), pickle.HIGHEST_PROTOCOL)
    write(LENGTH.pack(sum(map(len, chunks))) + chunks[0])
    for chunk in chunks[1:]:
        write(memoryview(chunk))


def parse_frame(data: bytearray) -> Any:
    """The frame in the bytes that follow a `LENGTH`."""
    plain = pickle.loads(data)
    return plain if type(plain) is bytes else _KINDS[plain[0]]._make(plain[1:])
