"""What the server's front and its worker processes say to each other."""

import pickle
import struct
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


def pack(frame: object) -> bytes:
    """A frame as it crosses the socket. Both ends are ours, so pickle is safe."""
    body = pickle.dumps(frame, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(body)) + body
