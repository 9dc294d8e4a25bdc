"""The Python client. It needs neither numba nor the server's plugins."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

import grpc

from mcts_server import limits
from mcts_server.engine.decision import Decision
from mcts_server.errors import InputError, LimitError, SimulatorError
from mcts_server.lending.replay import Replay, guarded_lender
from mcts_server.options import OPTION_NAMES, Options, Watch
from mcts_server.records import Record
from mcts_server.requests import RequestFields, split
from mcts_server.service import access, messages
from mcts_server.service.loan import Loan, RemoteReport
from mcts_server.service.settings import DEFAULT_ADDRESS, host_and_port, is_loopback
from mcts_server.service.status import ServerError, error_of
from mcts_server.simulators.deadline import OPEN_GRACE, RUN_GRACE
from mcts_server.tasks import Document, Result, read_document
from mcts_server.v1 import task_pb2
from mcts_server.validation import check_names

# gRPC repeats a call only until its first reply, and not when the server pushes back, which it does
# for any call that it has begun work on.
_RETRIES = {
    "maxAttempts": 5,
    "initialBackoff": "0.2s",
    "maxBackoff": "2s",
    "backoffMultiplier": 2,
    "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED"],
}
_CHANNEL = {
    "grpc.service_config": json.dumps({"methodConfig": [{"name": [{}], "retryPolicy": _RETRIES}]}),
    "grpc.service_config_disable_resolution": 1,
    "grpc.per_rpc_retry_buffer_size": limits.REQUEST_BYTES,
    "grpc.max_receive_message_length": -1,
    "grpc.initial_reconnect_backoff_ms": 200,
    "grpc.max_reconnect_backoff_ms": 1_000,
    "grpc.min_reconnect_backoff_ms": 5_000,  # in spite of its name, the time allowed to connect
    "grpc.keepalive_time_ms": 30_000,
    "grpc.keepalive_timeout_ms": 60_000,
    "grpc.http2.max_pings_without_data": 0,
}

Source = Document | bytes | Path | str
"""A document, its bytes, its text, or its path."""


class Client:
    """A connection to `mcts serve`, which threads may share.

    `ca` turns on TLS, and `cert` and `key` identify this client; all three are paths of PEM files.
    They and `token` default to MCTS_CA, MCTS_CLIENT_CERT, MCTS_CLIENT_KEY and MCTS_TOKEN; an
    empty string means none.

    Every call takes `timeout`, in seconds, just before which the server sends its best answer so
    far; and `watch`, which is given each `Progress` and returns true to ask for that answer now.
    """

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        token: str | None = None,
        ca: str | Path | None = None,
        cert: str | Path | None = None,
        key: str | Path | None = None,
    ) -> None:
        host, port = host_and_port(address)
        token = os.environ.get("MCTS_TOKEN") if token is None else token
        files = {"MCTS_CA": ca, "MCTS_CLIENT_CERT": cert, "MCTS_CLIENT_KEY": key}
        paths = [
            os.environ.get(name, "") if path is None else str(path) for name, path in files.items()
        ]
        credentials = access.client_credentials(host, token, *paths)
        options = [*_CHANNEL.items(), ("grpc.enable_http_proxy", int(not is_loopback(host)))]
        self.address = f"{host}:{port}"
        self._metadata = [("authorization", access.bearer(token, "token"))] if token else None
        if credentials:
            self._channel = grpc.secure_channel(f"dns:///{self.address}", credentials, options)
        else:
            self._channel = grpc.insecure_channel(f"dns:///{self.address}", options)
        self._methods = messages.stubs(self._channel)

    def close(self) -> None:
        """Hang up, cancelling any calls in progress."""
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def decide(self, scenario: Source, **fields: Any) -> Result:
        """Orders for one side of a scenario: what `mcts decide --json` prints, with its options."""
        if isinstance(kinds := fields.get("orders"), list | tuple):
            fields["orders"] = ",".join(kinds)
        return self.run("decide", document=_document(scenario, "scenario"), **_with_files(fields))

    def allocate(self, duel: Source | dict[str, Any], **fields: Any) -> Result:
        """Fire allocation for a duel or a scenario: what `mcts allocate --json` prints."""
        source = json.dumps(duel).encode() if isinstance(duel, dict) else duel
        return self.run("allocate", file=_document(source, "duel"), **_with_files(fields))

    def run(
        self,
        task: str,
        /,
        *,
        watch: Watch | None = None,
        timeout: float | None = None,
        **fields: Any,
    ) -> Result:
        """The result of any task. A file is given as a `Path`, `bytes` or a `Document`."""
        search = {name: fields.pop(name) for name in OPTION_NAMES & fields.keys()}
        documents = {}
        for name, value in list(fields.items()):
            files = value if isinstance(value, list | tuple) and value else [value]
            if all(isinstance(file, Document | bytes | Path) for file in files):
                documents[name] = [_document(file, name) for file in files]
                del fields[name]
        parts = RequestFields(fields, documents, Options(**search) if search else None)
        return _result(self._task(task, parts, watch, timeout))

    def record(self, task: str, request: Any, watch: Watch | None = None) -> Record:
        """Run a task's own request object, and return all that `write_record` needs."""
        response = self._task(task, split(request), watch, None)
        return Record(task, request, _result(response), dict(response.versions))

    def search(self, replay: Replay, **options: Any) -> Decision:
        """What `search(replay)` gives, without the tree. The simulator runs here, in a thread.

        `patience` is the seconds that it may stay silent before it is taken to hang.
        """
        waits = options.get("seconds"), options.get("patience"), limits.IDLE_SECONDS
        seconds = min(wait for wait in waits if isinstance(wait, int | float))
        loan = Loan(replay, guarded_lender(replay, seconds))
        return loan.decision(self._lend(loan, {}, **options).decision)

    def explain(
        self, replay: Replay, *, replications: int | None = None, **options: Any
    ) -> RemoteReport:
        """Which decisions of the run matter, and how much."""
        loan, goal = Loan(replay), {"explain": {"replications": replications}}
        return loan.report(self._lend(loan, goal, **options).report)

    def compare(
        self, replay: Replay, *, episodes: int | None = None, **options: Any
    ) -> RemoteReport:
        """How much search gains over the simulator's script."""
        loan, goal = Loan(replay), {"compare": {"episodes": episodes}}
        return loan.report(self._lend(loan, goal, **options).report)

    def check(self, replay: Replay, *, runs: int | None = None, **options: Any) -> RemoteReport:
        """Whether the simulator repeats itself, and whether anything outlives its reseed."""
        loan, goal = Loan(replay), {"check": {"runs": runs}}
        return loan.report(self._lend(loan, goal, **options).report)

    def _task(
        self, name: str, parts: RequestFields, watch: Watch | None, timeout: float | None
    ) -> Any:
        request = messages.from_parts(name, parts)
        if request.ByteSize() > limits.REQUEST_BYTES - 8:
            raise LimitError(f"the request is over the limit of {limits.REQUEST_BYTES:,} bytes")
        if watch:
            start = task_pb2.WatchTaskRequest(start=request)
            return self._converse("WatchTask", start, watch, timeout).result
        with self._translated():
            return self._methods["RunTask"](request, timeout=timeout, metadata=self._metadata)

    def _lend(
        self,
        loan: Loan,
        goal: dict[str, Any],
        *,
        watch: Watch | None = None,
        timeout: float | None = None,
        patience: float | None = None,
        **options: Any,
    ) -> Any:
        check_names("option", options, OPTION_NAMES)
        start = loan.start(Options(**options), patience_seconds=patience, **goal)
        try:
            last = self._converse("Search", start, watch, timeout, loan)
        except BaseException:
            loan.end(2 * RUN_GRACE)  # unless it hangs, hand the simulator back at rest
            if loan.failure is None:
                raise
        else:
            if loan.end(OPEN_GRACE if options.get("seconds") else None):
                return last
            raise SimulatorError(
                "time ran out, and the simulator seems to hang, so it cannot be put back at its "
                "present. Lend Copies of it, whose processes can be ended"
            )
        raise loan.failure

    def _converse(
        self, method: str, start: Any, watch: Watch | None, timeout: float | None, loan: Any = None
    ) -> Any:
        """The last response of a stream."""
        pending: SimpleQueue[Any] = SimpleQueue()
        stop = type(start)(stop={})

        def requests() -> Iterator[Any]:  # gRPC runs this, and so the simulator, in its own thread
            yield start
            while (item := pending.get()) is not None:
                yield item if item is stop else loan.answer(item)

        call = self._methods[method](requests(), timeout=timeout, metadata=self._metadata)
        last = None
        try:
            with self._translated():
                for response in call:
                    kind = response.WhichOneof("kind")
                    if kind in ("open", "jobs"):
                        pending.put(response)
                    elif kind != "progress":
                        last = response
                    elif watch and watch(messages.to_progress(response.progress)):
                        pending.put(stop)
        finally:
            call.cancel()
            pending.put(None)
        if last is None:
            raise ServerError(f"{self.address} ended the stream without an answer")
        return last

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as failure:
            raise error_of(failure, self.address) from None


def _result(response: Any) -> Result:
    cutoff = messages.to_cutoff(response.cutoff)
    return json.loads(response.result_json) | ({"cutoff": cutoff} if cutoff else {})


def _with_files(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields, with those that name a scenario's other files read."""
    files = (name for name in ("terrain", "weapons") if fields.get(name) is not None)
    return fields | {name: _document(fields[name], name) for name in files}


def _document(source: Source, name: str) -> Document:
    if isinstance(source, Document):
        return source
    if isinstance(source, str) and source.lstrip("\ufeff \t\r\n").startswith(("<", "{")):
        source = source.encode()
    if isinstance(source, bytes):
        return Document(name, source)
    if not isinstance(source, Path | str):
        raise InputError(f"{name} must be a path, text or bytes, not {type(source).__name__}")
    return read_document(source)
