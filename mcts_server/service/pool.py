"""Worker processes, and the bounded queue of calls that wait for them.

Work runs in processes so that it uses every core, never delays a health check, and can be killed if
it outgrows its time or memory.
"""

import asyncio
import socket
import time
from collections import deque
from contextlib import suppress
from typing import Any

from mcts_server import limits
from mcts_server.errors import Error
from mcts_server.processes import Worker
from mcts_server.service.frames import Done, Halt, Start
from mcts_server.service.intake import Intake
from mcts_server.service.logs import log
from mcts_server.service.pipes import Pipe, Ticket, WorkerHandle
from mcts_server.service.settings import ServerSettings
from mcts_server.service.status import ServerError
from mcts_server.service.worker import work

_PATROL_SECONDS = 0.1
_RESPITE_SECONDS = 1  # between attempts to start a worker


class Pool:
    """Workers for tasks, with one pipe each, or for streams, with many."""

    def __init__(self, settings: ServerSettings, *, streams: bool) -> None:
        self._settings = settings
        self._streams = streams
        # A stream spends most of its time waiting for the caller's simulator.
        self._size = (
            min(-(-settings.workers // 4), settings.max_streams) if streams else settings.workers
        )
        self._pipes = -(-settings.max_streams // max(self._size, 1)) if streams else 1
        self._workers: list[WorkerHandle] = []  # the one that worked last comes first
        self._waiting: deque[Ticket] = deque()
        self._tickets: set[Ticket] = set()
        self._keepers: list[asyncio.Task[None]] = []
        self.failure: Done | None = None  # of the last worker to start, while no other is left
        # Tasks leave some memory to streams, which never queue.
        budget = limits.QUEUE_BYTES - (0 if streams else 3 * limits.REQUEST_BYTES)
        self.intake = Intake(budget, self._waiting.__len__)

    async def start(self) -> None:
        """Start the workers. The first compiles, and the rest find its cache."""
        for count in (min(self._size, 1), self._size - 1):
            for worker in await asyncio.gather(*(self._spawn() for _ in range(count))):
                if worker.fate:
                    raise Error(f"the server could not start: {worker.fate.detail}")
                self._keepers.append(asyncio.create_task(self._keep(worker)))

    def close(self) -> None:
        """End the workers."""
        for keeper in self._keepers:
            keeper.cancel()
        for worker in self._workers:
            worker.kill(Done("UNAVAILABLE", "the server is shutting down"))
        for worker in self._workers:
            worker.process.join()

    async def receive(self, context: Any, streaming: bool) -> bytes:
        """A call's first message. A call for which there is no place is refused unread."""
        self._require_place(self.intake.unread)
        return await self.intake.read(context, streaming)

    def submit(self, start: Start) -> Ticket:
        """Begin a call, or queue it. The ticket must be handed back to `dismiss`."""
        self._require_place()
        ticket = Ticket(start)
        self._tickets.add(ticket)
        self._waiting.append(ticket)
        self._dispatch()
        return ticket

    def _require_place(self, unread: int = 0) -> None:
        settings, waiting = self._settings, len(self._waiting) + unread
        if self.failure:
            raise ServerError(self.failure.detail, "UNAVAILABLE")
        if self._streams:
            if len(self._tickets) + unread >= settings.max_streams:
                message = f"the server allows {settings.max_streams:,} streams at once"
                raise ServerError(f"{message} (--max-streams)", "RESOURCE_EXHAUSTED")
        elif waiting >= settings.max_queue + sum([len(worker.free) for worker in self._workers]):
            message = f"the server is busy, with {waiting:,} requests waiting"
            raise ServerError(f"{message} (--max-queue)", "RESOURCE_EXHAUSTED")

    def dismiss(self, ticket: Ticket) -> None:
        """Forget a call, and stop its work if that is still going on."""
        self._tickets.discard(ticket)
        self._halt(ticket, "gone")

    def halt_all(self) -> None:
        """Ask every call for its best answer so far."""
        for ticket in self._tickets:
            self._halt(ticket, "shutdown")

    def _halt(self, ticket: Ticket, reason: str) -> None:
        if ticket.pipe:
            ticket.pipe.write(Halt(reason))
            ticket.kill_at = min(ticket.kill_at, time.monotonic() + self._settings.grace_seconds)
        elif ticket in self._waiting:
            self._waiting.remove(ticket)
            ticket.replies.put_nowait(Done("UNAVAILABLE", "the server is shutting down"))

    def _dispatch(self) -> None:
        while self._waiting and any(worker.free for worker in self._workers):
            pipe = max(self._workers, key=lambda worker: len(worker.free)).free.pop()
            pipe.ticket = ticket = self._waiting.popleft()
            ticket.pipe, ticket.began, start = pipe, time.monotonic(), ticket.start
            ticket.kill_at = (
                ticket.began + self._settings.max_seconds + self._settings.grace_seconds
            )
            if start.seconds_left is not None:
                start = start._replace(
                    seconds_left=start.seconds_left - ticket.began + ticket.arrived
                )
            pipe.write(start)
            ticket.start = start._replace(message=b"")
            ticket.running.set()

    def _release(self, pipe: Pipe) -> None:
        if pipe.worker.fate is None:
            pipe.worker.free.append(pipe)
            # A caller who asks again then finds the worker that has just solved their duel.
            self._workers.remove(pipe.worker)
            self._workers.insert(0, pipe.worker)
            self._dispatch()

    async def _spawn(self) -> WorkerHandle:
        near, far = zip(*(socket.socketpair() for _ in range(self._pipes)), strict=True)
        process = Worker(target=work, args=(far, self._settings, self._streams))
        process.start()
        worker = WorkerHandle(process)
        self._workers.append(worker)
        for ours, theirs in zip(near, far, strict=True):
            theirs.close()
            _, pipe = await asyncio.get_running_loop().create_connection(
                lambda: Pipe(worker, self._release), sock=ours
            )
            worker.pipes.append(pipe)
        await worker.settled.wait()
        if worker.fate is None:
            worker.free = worker.pipes[::-1]  # they first come into use in order, as `work` expects
            self._dispatch()
        return worker

    async def _keep(self, worker: WorkerHandle) -> None:
        """Hold a worker to its limits, and replace it whenever it dies."""
        while True:
            await asyncio.sleep(_PATROL_SECONDS)
            if worker.fate is None:
                self._patrol(worker)
            elif not worker.process.is_alive():
                log.warning("worker lost", reason=worker.fate.detail, exit=worker.process.exitcode)
                with suppress(OSError):  # out of memory or processes for now, so try again
                    worker, lost = await self._spawn(), worker
                    self._workers.remove(lost)
                    self._note_replacement(worker)
                    await asyncio.sleep(_RESPITE_SECONDS if worker.fate else 0)

    def _note_replacement(self, worker: WorkerHandle) -> None:
        """While no worker can warm up, calls are turned away."""
        self.failure = worker.fate if all(other.fate for other in self._workers) else None
        while self.failure and self._waiting:
            self._waiting.popleft().replies.put_nowait(self.failure._replace(code="UNAVAILABLE"))

    def _patrol(self, worker: WorkerHandle) -> None:
        most = self._settings.max_memory_mib
        ticket = worker.pipes[0].ticket
        if len(worker.free) < len(worker.pipes) and worker.mebibytes() > most:
            detail = f"the work needs more than the {most:,} MiB that this server allows"
            worker.kill(Done("RESOURCE_EXHAUSTED", f"{detail} (--max-memory-mib)"))
        # Streams share a worker, and run no plugin's code that could fail to stop.
        elif ticket and not self._streams and time.monotonic() > ticket.kill_at:
            worker.kill(
                Done("DEADLINE_EXCEEDED", "the task did not stop when told (--max-seconds)")
            )
