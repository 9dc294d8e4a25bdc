"""One call as its worker sees it: the caller's messages, the clock, and the reasons to stop."""

import math
import socket
import time
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import wait
from typing import Any

from mcts_server.errors import InputError
from mcts_server.options import Progress
from mcts_server.service.frames import LENGTH, HalfClose, Halt, Start, parse_frame, write_frame
from mcts_server.service.settings import ServerSettings
from mcts_server.service.status import ServerError

_PROGRESS_SECONDS = 0.2
_LISTEN_SECONDS = 0.002
_MOST_UNREAD = 64  # messages; more than a caller is ever asked for at once


def read_frame(pipe: socket.socket) -> Any:
    """The next frame. Nothing is read ahead, so that polling the socket tells the truth."""
    return parse_frame(_read(pipe, *LENGTH.unpack(_read(pipe, LENGTH.size))))


def _read(pipe: socket.socket, size: int) -> bytearray:
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        if not (count := pipe.recv_into(rest)):
            raise ConnectionError
        rest = rest[count:]
    return data


class Call:
    """A call in progress."""

    def __init__(self, pipe: socket.socket, start: Start, settings: ServerSettings) -> None:
        self.method = start.method
        self.request_id = start.request_id
        self.message = start.message
        self.settings = settings
        self.facts: dict[str, Any] = {}  # for the log
        self.cutoff: str | None = None  # why the work was told to stop
        self.closed = False  # the caller will send no more
        self.unread: deque[Any] = deque()
        self._pipe = pipe
        self._gone = False
        self._streams: tuple[Any, Callable[[Progress], Any]] | None = None
        self._reported = self._listened = now = time.monotonic()
        searching = start.method == "Search"
        most = settings.max_stream_seconds if searching else settings.max_seconds
        left = math.inf if start.seconds_left is None else start.seconds_left
        # Before a deadline, leave time to stop, to write the answer and to send it.
        left -= min(max(0.15, left / 10), left / 2, 1)
        self._end, self._end_reason = min((now + most, "time_limit"), (now + left, "deadline"))

    def stream(self, request_type: Any, report: Callable[[Progress], Any]) -> Any:
        """Treat the call as a stream, and return its `start`. `report` makes a progress message."""
        self._streams = request_type, report
        first = request_type.FromString(self.message)
        if not first.HasField("start"):
            raise InputError("the first message of a stream must be `start`")
        return first.start

    def send(self, message: Any) -> None:
        """Send a message that is not the last."""
        write_frame(message.SerializeToString(), self._pipe.sendall)

    def watch(self, progress: Progress) -> bool:
        """The `Watch` of the call's work."""
        if (now := time.monotonic()) - self._listened >= _LISTEN_SECONDS:
            self._listened = now
            while not self.cutoff and self.listen(0):
                pass
        if self._streams and time.monotonic() - self._reported >= _PROGRESS_SECONDS:
            self._reported = time.monotonic()
            self.send(self._streams[1](progress))
        return self.cutoff is not None

    def require_caller(self) -> None:
        """End the call if nobody is left to answer."""
        if self._gone:
            raise ServerError("the caller has gone", "CANCELLED")

    def listen(self, seconds: float) -> bool:
        """Take in one frame, if one comes within this time and before the work must stop."""
        left = math.inf if self.cutoff else self._end - time.monotonic()
        if left <= 0 or not wait([self._pipe], min(seconds, left)):
            if time.monotonic() >= self._end:
                self._cut(self._end_reason)
            return False
        frame = read_frame(self._pipe)
        if isinstance(frame, Halt):
            self._gone |= frame.reason == "gone"
            self._cut(frame.reason)
        elif isinstance(frame, HalfClose):
            self.closed = True
        elif self._streams:
            message = self._streams[0].FromString(frame)
            if message.HasField("stop"):
                self._cut("cancel")
            elif message.WhichOneof("kind") in (None, "start") or len(self.unread) >= _MOST_UNREAD:
                raise InputError("the caller sent a message that was not asked for")
            else:
                self.unread.append(message)
        return True

    def _cut(self, reason: str) -> None:
        self.cutoff = self.facts["cutoff"] = self.cutoff or reason
