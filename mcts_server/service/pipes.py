"""The front process's end of a worker: the sockets to it, and the calls on them."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from mcts_server.service.frames import LENGTH, Done, Start, parse_frame, write_frame


class Ticket:
    """One call, from its place in the queue to its `Done`."""

    def __init__(self, start: Start) -> None:
        self.start = start
        self.replies: asyncio.Queue[Any] = asyncio.Queue()  # messages, and then a Done
        self.arrived = time.monotonic()
        self.began: float | None = None
        self.kill_at = float("inf")
        self.pipe: Pipe | None = None
        self.running = asyncio.Event()

    async def send(self, frame: object) -> None:
        """Pass a frame to the worker, no faster than it reads."""
        await self.running.wait()
        if pipe := self.pipe:
            pipe.write(frame)
            await pipe.writable.wait()


class Pipe(asyncio.Protocol):
    """A socket to one thread of a worker. It carries one call at a time."""

    def __init__(self, worker: "WorkerHandle", release: Callable[["Pipe"], None]) -> None:
        self.worker = worker
        self.ticket: Ticket | None = None
        self.writable = asyncio.Event()
        self.writable.set()
        self._release = release
        self._buffer = bytearray()

    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def write(self, frame: object) -> None:
        if not self.transport.is_closing():  # or `connection_lost` is about to end the call
            write_frame(frame, self.transport.write)

    def pause_writing(self) -> None:
        self.writable.clear()

    def resume_writing(self) -> None:
        self.writable.set()

    def data_received(self, data: bytes) -> None:
        buffer = self._buffer
        buffer += data
        while len(buffer) >= LENGTH.size:
            end = LENGTH.size + LENGTH.unpack_from(buffer)[0]
            if len(buffer) < end:
                return
            frame = parse_frame(buffer[LENGTH.size : end])
            del buffer[:end]
            if self.ticket is None:
                self.worker.settle(frame)
            elif isinstance(frame, Done):  # the pipe is free even if its caller is slow to read
                self._finish(frame)
                self._release(self)
            else:
                self.ticket.replies.put_nowait(frame)

    def connection_lost(self, exc: Exception | None) -> None:
        self.worker.kill(Done("INTERNAL", "the worker process died"))
        self.writable.set()
        self._finish(self.worker.fate)

    def _finish(self, done: Any) -> None:
        if ticket := self.ticket:
            self.ticket = ticket.pipe = None
            ticket.replies.put_nowait(done)


class WorkerHandle:
    """A worker process and its pipes."""

    def __init__(self, process: Any) -> None:
        self.process = process
        self.usage = psutil.Process(process.pid)
        self.pipes: list[Pipe] = []
        self.free: list[Pipe] = []
        self.settled = asyncio.Event()  # warmed up, or dead
        self.fate: Done | None = None  # what its calls are told, once it is dead

    def settle(self, warm_up: Done) -> None:
        if warm_up.code != "OK":
            self.kill(warm_up)
        self.settled.set()

    def kill(self, fate: Done) -> None:
        if self.fate is None:
            self.fate = fate
            self.free.clear()
            self.process.kill()
            self.settled.set()

    def mebibytes(self) -> float:
        with suppress(psutil.Error):
            return self.usage.memory_info().rss / 2**20
        return 0.0
