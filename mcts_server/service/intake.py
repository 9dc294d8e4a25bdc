"""Reads the first message of each call, no faster than the front process has memory for.

gRPC tells a message's size only once it has all of it, but flow control keeps an unread message
with its caller. So a call waits, unread, until room can be kept for the largest message allowed.
"""

import asyncio
import ctypes
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from mcts_server import limits
from mcts_server.service.status import ServerError

_OPENING_SECONDS = 120  # for the first message of a stream to arrive
_KEPT_SECONDS = 2  # that room is kept for a single request, while nothing is arriving
_RETRY_SECONDS = 0.005
_LITTLE = 2**20  # bytes that make no difference
_SMALL_PROCESS = 192 * 2**20  # has nothing worth giving back
_PROCESS = psutil.Process()
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


class Intake:
    """The calls of one kind that are unread or being read, in a process of at most `budget` bytes.

    `holds_messages` says whether any that were read are still waiting for a worker.
    """

    def __init__(self, budget: int, holds_messages: Callable[[], object]) -> None:
        self.unread = 0
        self._budget, self._holds_messages = budget, holds_messages
        self._kept: dict[asyncio.Timeout, float] = {}  # reads that have room, and until when
        self._stalled: set[asyncio.Timeout] = set()  # and those that have lost it
        self._line = asyncio.Lock()
        self._last_resident = 0

    async def read(self, context: Any, streaming: bool) -> bytes:
        """A call's first message, or an empty one if its caller sends none."""
        if self.unread or not self._has_room():
            await self._wait_for_room()
        read = asyncio.timeout(_OPENING_SECONDS if streaming else None)
        self._kept[read] = time.monotonic() + (0 if streaming else _KEPT_SECONDS)
        try:
            async with read:
                message = await context.read() or b""
            if read in self._stalled and len(message) > _LITTLE:
                self._shed()
        except TimeoutError:
            message = b""
        finally:
            wanted = read in self._kept or read in self._stalled
            self._kept.pop(read, None)
            self._stalled.discard(read)
        if not wanted:
            del message
            raise ServerError("the server is busy, and short of memory", "RESOURCE_EXHAUSTED")
        return message

    def patrol(self) -> None:
        """Call this often. While nothing arrives, reads lose their room, so as to let others in."""
        if self._kept:
            before, self._last_resident = self._last_resident, _resident()
            if abs(self._last_resident - before) < _LITTLE:
                now = time.monotonic()
                self._stalled.update(read for read, end in self._kept.items() if end < now)
                self._kept = {read: end for read, end in self._kept.items() if end >= now}
        self._shed()

    def _shed(self) -> None:
        """If memory has run out, refuse the reads for which no room was kept."""
        if self._stalled and _resident() > limits.QUEUE_BYTES:
            for read in self._stalled:
                with suppress(RuntimeError):  # it has just ended
                    read.reschedule(0)
            self._stalled.clear()

    async def _wait_for_room(self) -> None:
        self.unread += 1
        try:
            async with self._line:
                while not self._has_room():
                    await asyncio.sleep(_RETRY_SECONDS)
        finally:
            self.unread -= 1

    def _has_room(self) -> bool:
        if not (self._kept or self._stalled or self._holds_messages()):
            return True  # whatever memory is in use, waiting would free none
        return _resident() + (len(self._kept) + 1) * limits.REQUEST_BYTES <= self._budget


def give_back_memory() -> None:
    """Return freed memory to the system, which glibc's allocator does only when it is asked."""
    if _resident() > _SMALL_PROCESS and (trim := getattr(_LIBC, "malloc_trim", None)):
        trim(0)


def _resident() -> int:
    return int(_PROCESS.memory_info().rss)
