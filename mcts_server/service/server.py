"""The front of the server: it admits calls, relays their bytes to workers, and logs them."""

import asyncio
import os
import random
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from mcts_server import limits
from mcts_server.errors import Error, InputError
from mcts_server.registry import registry
from mcts_server.service import access, status
from mcts_server.service.frames import Done, HalfClose, Start
from mcts_server.service.intake import give_back_memory
from mcts_server.service.logs import RequestLog, configure_logging, log
from mcts_server.service.messages import SERVICE
from mcts_server.service.pipes import Ticket
from mcts_server.service.pool import Pool
from mcts_server.service.settings import ServerSettings, host_and_port
from mcts_server.service.status import ServerError
from mcts_server.service.worker import STOP_SIGNALS
from mcts_server.tasks import task_names
from mcts_server.validation import check_names

_OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would share the port in silence
    "grpc.max_receive_message_length": limits.REQUEST_BYTES,
    # A caller may send this much of a message that is not being read.
    "grpc.http2.lookahead_bytes": 64 * 1024,
    "grpc.http2.bdp_probe": 0,
    # Pings find a peer that has vanished, and keep a quiet stream open through firewalls.
    "grpc.keepalive_time_ms": 30_000,
    "grpc.keepalive_timeout_ms": 60_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.http2.min_ping_interval_without_data_ms": 5_000,
}
_PATROL_SECONDS = 0.05
_LAST_WORDS_SECONDS = 2  # for halted calls to send their best answers


def serve(settings: ServerSettings, ready: Callable[[str], None]) -> None:
    """Serve until a signal to stop. `ready` is told the address once the server is healthy."""
    headers = access.admitted_headers(settings)
    access.check_exposure(settings, bool(headers))
    check_names("task", settings.tasks, task_names())
    if settings.records:
        _prepare_folder(Path(settings.records))
    _allow_sockets()
    configure_logging()
    loop: Any = asyncio if sys.platform == "win32" else import_module("uvloop")
    loop.run(_Front(settings).run(headers, ready))


def _allow_sockets() -> None:
    """Each connection and each pipe is an open file, and the usual limit on those is low."""
    with suppress(ImportError, ValueError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_240)), hard))


def _prepare_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot keep records in {folder}: {error.strerror}") from error
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot keep records in {folder}: it is not writable")


class _Front:
    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._tasks = Pool(settings, streams=False)
        self._streams = Pool(settings, streams=True)
        self._health = health.aio.HealthServicer()
        self._requests = RequestLog()
        self._active = 0
        self._signals = 0

    async def run(self, headers: list[str], ready: Callable[[str], None]) -> None:
        server = grpc.aio.server(
            interceptors=[access.TokenCheck(headers, self._refuse)] if headers else [],
            options=list(_OPTIONS.items()),
            maximum_concurrent_rpcs=2 * (self._settings.max_queue + self._settings.max_streams)
            + 1000,
        )
        server.add_generic_rpc_handlers([self._handlers()])
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        names = (SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(names, server)
        address = self._bind(server)
        await self._report(healthy=False)
        await server.start()
        log.info("starting", address=address, workers=self._settings.workers)
        for plugin, cause in registry().broken.items():
            log.warning("plugin failed to load", plugin=plugin, cause=cause)

        life = asyncio.create_task(self._live(address, ready))
        patrol = asyncio.create_task(self._patrol())
        loop = asyncio.get_running_loop()

        def on_signal(*_: object) -> None:
            self._signals += 1
            loop.call_soon_threadsafe(life.cancel)

        for number in STOP_SIGNALS:
            signal.signal(number, on_signal)
        try:
            await life
        except asyncio.CancelledError:
            await self._drain()
        finally:
            await server.stop(_LAST_WORDS_SECONDS)
            patrol.cancel()
            self._tasks.close()
            self._streams.close()
            self._requests.flush()
        log.info("stopped")

    async def _live(self, address: str, ready: Callable[[str], None]) -> None:
        pools = self._tasks, self._streams
        await asyncio.gather(*(pool.start() for pool in pools))
        await self._report(healthy=True)
        log.info("serving", address=address)
        ready(address)
        healthy = True
        while True:
            await asyncio.sleep(_PATROL_SECONDS)
            if healthy != (healthy := not any(pool.failure for pool in pools)):
                await self._report(healthy)

    async def _patrol(self) -> None:
        while True:  # waking now and then also lets a signal that reached another thread be handled
            await asyncio.sleep(_PATROL_SECONDS)
            give_back_memory()
            self._tasks.intake.patrol()
            self._streams.intake.patrol()

    async def _drain(self) -> None:
        """Let the calls in hand finish. A second signal, or the end of the grace, hurries them."""
        await self._health.enter_graceful_shutdown()
        log.info("draining", calls=self._active)
        end = time.monotonic() + self._settings.grace_seconds
        while self._active and self._signals < 2 and time.monotonic() < end:
            await asyncio.sleep(0.01)
        self._tasks.halt_all()
        self._streams.halt_all()
        end = time.monotonic() + _LAST_WORDS_SECONDS
        while self._active and time.monotonic() < end:
            await asyncio.sleep(0.01)

    async def _report(self, healthy: bool) -> None:
        state = health_pb2.HealthCheckResponse.ServingStatus.Value(
            "SERVING" if healthy else "NOT_SERVING"
        )
        for service in ("", SERVICE.full_name):
            await self._health.set(service, state)

    def _bind(self, server: grpc.aio.Server) -> str:
        host, port = host_and_port(self._settings.listen)
        # gRPC would be content with one of localhost's two addresses, were the other taken.
        host = "127.0.0.1" if host.lower() == "localhost" else host
        credentials = access.server_credentials(self._settings)
        try:
            if credentials:
                return f"{host}:{server.add_secure_port(f'{host}:{port}', credentials)}"
            return f"{host}:{server.add_insecure_port(f'{host}:{port}')}"
        except RuntimeError:
            raise Error(
                f"cannot listen on {self._settings.listen}: the port is taken or reserved, or the "
                "address is not this machine's. Choose another with --listen."
            ) from None

    def _handlers(self) -> grpc.GenericRpcHandler:
        """Handlers of raw bytes: parsing a large message is work for a worker.

        Every request is taken as a stream, since gRPC would read a single one at once.
        """
        handlers = {}
        for method in SERVICE.methods:
            if method.client_streaming:
                handler = grpc.stream_stream_rpc_method_handler(partial(self._stream, method.name))
            else:
                handler = grpc.stream_unary_rpc_method_handler(partial(self._call, method.name))
            handlers[method.name] = handler
        return grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)

    async def _stream(self, method: str, messages: Any, context: Any) -> None:
        await context.write(await self._call(method, messages, context, streaming=True))

    async def _call(
        self, method: str, _messages: Any, context: Any, streaming: bool = False
    ) -> bytes:
        pool = self._streams if method == "Search" else self._tasks
        request_id, arrived = random.randbytes(8).hex(), time.monotonic()
        entry = {"request_id": request_id, "method": method, "peer": context.peer()}
        done = Done("CANCELLED")
        ticket, size = None, 0
        self._active += 1
        try:
            if self._signals:
                raise ServerError("the server is shutting down", "UNAVAILABLE")
            message = await pool.receive(context, streaming)
            ticket = pool.submit(Start(method, request_id, context.time_remaining(), message))
            size = len(message)
            del message  # it is freed as soon as a worker has it
            done = await (_relay(ticket, context) if streaming else ticket.replies.get())
        except ServerError as error:
            done = Done(error.code, str(error))
        finally:
            self._active -= 1
            if ticket:
                pool.dismiss(ticket)
            now = time.monotonic()
            began = (ticket and ticket.began) or now
            timing = {"queued_ms": _ms(began - arrived), "worked_ms": _ms(now - began)}
            facts = done.facts or {}
            entry |= {"status": done.code, "bytes": size, **timing, **facts}
            self._requests.add(entry)
        trailers = [(status.REQUEST_ID, request_id)]
        if done.message is not None:
            context.set_trailing_metadata(trailers)
            return done.message
        if "error" in facts:
            trailers.append((status.KIND, facts["error"]))
        if ticket and ticket.began:  # it would fail the same way again
            trailers.append((status.PUSHBACK, "-1"))
        return await context.abort(grpc.StatusCode[done.code], done.detail, tuple(trailers))

    async def _refuse(self, _messages: Any, context: Any) -> None:
        request_id = random.randbytes(8).hex()
        log.warning("request", request_id=request_id, peer=context.peer(), status="UNAUTHENTICATED")
        await context.abort(
            grpc.StatusCode.UNAUTHENTICATED,
            "this server needs a valid bearer token: set MCTS_TOKEN",
            ((status.REQUEST_ID, request_id),),
        )


async def _relay(ticket: Ticket, context: Any) -> Any:
    """Carry a stream's messages both ways until the worker is done."""

    async def inward() -> None:
        while isinstance(message := await context.read(), bytes):
            await ticket.send(message)
        await ticket.send(HalfClose())

    reader = asyncio.create_task(inward())
    try:
        while isinstance(reply := await ticket.replies.get(), bytes):
            await context.write(reply)
        return reply
    finally:
        reader.cancel()


def _ms(seconds: float) -> float:
    return round(seconds * 1000, 2)
