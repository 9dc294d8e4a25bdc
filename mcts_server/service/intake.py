"""Reads the first message of each call, no faster than the front process has memory for.

gRPC tells a message's size only once it has all of it, but flow control keeps an unread message
with its caller. So a call waits, unread, until there is room for the largest message allowed.
"""

import asyncio
import ctypes
import sys
import time
from collections.abc import Callable
from typing import Any

import psutil

from mcts_server import limits
from mcts_server.service.status import ServerError

_RESERVED_SECONDS = 0.25  # then a read gives up its room, or silent callers could keep out the rest
_RETRY_SECONDS = 0.005
_SMALL = 192 * 2**20  # a process below this has nothing worth giving back
_PROCESS = psutil.Process()
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


class Intake:
    """The calls of one kind that are unread or being read, in a process of at most `budget` bytes.

    `holds_messages` says whether any that were read are still waiting for a worker.
    """

    def __init__(self, budget: int, holds_messages: Callable[[], object]) -> None:
        self.unread = 0
        self._budget, self._holds_messages = budget, holds_messages
        self._reads: dict[asyncio.Timeout, float] = {}  # each with the time at which it began
        self._line = asyncio.Lock()

    async def read(self, context: Any, seconds: float | None) -> bytes:
        """A call's first message, or an empty one if the caller has sent none after `seconds`."""
        self.unread += 1
        try:
            async with self._line:
                while not self._has_room():
                    await asyncio.sleep(_RETRY_SECONDS)
        finally:
            self.unread -= 1
        try:
            async with asyncio.timeout(seconds) as timeout:
                self._reads[timeout] = time.monotonic()
                message = await context.read()
        except TimeoutError:
            if timeout not in self._reads:
                detail = "the server is busy, and has no memory for this request now"
                raise ServerError(detail, "RESOURCE_EXHAUSTED") from None
            return b""
        finally:
            self._reads.pop(timeout, None)
        return message if isinstance(message, bytes) else b""

    def patrol(self) -> None:
        """Refuse the slow reads, which have no room kept for them, if memory has run out."""
        if self._reads and _resident() > limits.QUEUE_BYTES:
            for timeout in self._reads.keys() - self._reserved():
                del self._reads[timeout]
                if not timeout.expired():
                    timeout.reschedule(0)

    def _has_room(self) -> bool:
        if not self._reads and not self._holds_messages():
            return True  # whatever memory is in use, waiting would free none
        return _resident() + (len(self._reserved()) + 1) * limits.REQUEST_BYTES <= self._budget

    def _reserved(self) -> list[asyncio.Timeout]:
        recent = time.monotonic() - _RESERVED_SECONDS
        return [timeout for timeout, began in self._reads.items() if began > recent]


def give_back_memory() -> None:
    """Return freed memory to the system, which glibc's allocator does only when it is asked."""
    if _resident() > _SMALL and (trim := getattr(_LIBC, "malloc_trim", None)):
        trim(0)


def _resident() -> int:
    return int(_PROCESS.memory_info().rss)
